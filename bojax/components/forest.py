"""Parallel union-find: each round hooks roots to smaller ones, then jumps pointers to the roots.

Two rounds at least halve the number of trees that can still merge, so rounds grow with the
logarithm of the number of nodes, whatever the shape of the graph.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, Int

from bojax.components.loops import (
    Chunk,
    new_list,
    put,
    repeat,
    running_sum,
    sweep,
    take,
    tally,
)

Nodes = Int[Array, " capacity"]


def single_nodes(capacity: int) -> Nodes:
    """Returns a forest in which each node is a root."""
    return jnp.arange(len(new_list(capacity)), dtype=jnp.int32)


def flatten(parent: Nodes, nodes: Int[Array, ""]) -> Nodes:
    """Points each node at its root."""

    def visit(chunk: Chunk, parent: Nodes) -> Nodes:
        def jump(carry: tuple[Nodes, Array]) -> tuple[tuple[Nodes, Array], Array]:
            parent = chunk.write(*carry)
            higher = take(parent, carry[1])
            return (parent, higher), tally(higher != carry[1]) > 0

        return repeat(jump, (parent, chunk.read(parent)), nodes > 0)[0]

    return sweep(visit, parent, nodes)


def join(
    parent: Nodes,
    nodes: Int[Array, ""],
    ends: Callable[[Chunk], tuple[Array, Array]],
    links: Int[Array, ""],
) -> Nodes:
    """Unites linked trees under their smallest root, and returns the forest flat, as it must come.

    `ends` gives the nodes at the two ends of a chunk of links.
    """

    def one_round(parent: Nodes) -> tuple[Nodes, Array]:
        def hook(chunk: Chunk, carry: tuple[Nodes, Array]) -> tuple[Nodes, Array]:
            parent, changed = carry
            a, b = (take(parent, end) for end in ends(chunk))
            apart = chunk.live & (a != b)
            # An earlier chunk may have hooked the larger already. Overwriting that splits its
            # tree, but only along a link that the next round sees again.
            parent = put(parent, jnp.maximum(a, b), apart).min(jnp.minimum(a, b))
            return parent, changed | (tally(apart) > 0)

        parent, changed = sweep(hook, (parent, jnp.bool_(False)), links)
        return flatten(parent, jnp.where(changed, nodes, 0)), changed

    return repeat(one_round, parent, links > 0)


def number_trees(parent: Nodes, nodes: Int[Array, ""]) -> tuple[Nodes, Int[Array, ""]]:
    """Numbers the trees from 0 in the order of their roots, which are their smallest nodes."""

    def visit(chunk: Chunk, carry: tuple[Nodes, Array]) -> tuple[Nodes, Array]:
        table, count = carry
        root = chunk.read(table)
        fresh = count + running_sum(chunk.live & (root == chunk.items))
        numbers = jnp.where(
            root < chunk.start, take(table, root), take(fresh, root - chunk.start) - 1
        )
        return chunk.write(table, numbers), fresh[-1]

    return sweep(visit, (parent, jnp.int32(0)), nodes)
