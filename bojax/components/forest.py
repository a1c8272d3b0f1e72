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
    settled,
    sweep,
    take,
    tally,
)

Nodes = Int[Array, " capacity"]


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
    capacity: int,
    nodes: Int[Array, ""],
    ends: Callable[[Chunk], tuple[Array, Array]],
    links: Int[Array, ""],
) -> Nodes:
    """Returns the smallest node that links lead to from each. `ends` gives a chunk of links."""

    def one_round(parent: Nodes) -> tuple[Nodes, Array]:
        def hook(chunk: Chunk, carry: tuple[Nodes, Array]) -> tuple[Nodes, Array]:
            parent, changed = carry
            a, b = settled(take(parent, end) for end in ends(chunk))
            apart = chunk.live & (a != b)
            # An earlier chunk may have hooked the larger already. Overwriting that splits its
            # tree, but only along a link that the next round sees again.
            parent = put(parent, jnp.maximum(a, b), apart).min(jnp.minimum(a, b))
            return parent, changed | (tally(apart) > 0)

        parent, changed = sweep(hook, (parent, jnp.bool_(False)), links)
        return flatten(parent, jnp.where(changed, nodes, 0)), changed

    return repeat(one_round, jnp.arange(len(new_list(capacity)), dtype=jnp.int32), links > 0)


def number_trees(parent: Nodes, nodes: Int[Array, ""]) -> tuple[Nodes, Int[Array, ""]]:
    """Numbers the trees from 0 in the order of their roots, which are their smallest nodes."""

    def visit(chunk: Chunk, carry: tuple[Nodes, Array]) -> tuple[Nodes, Array]:
        table, count = carry
        (root,) = settled([chunk.read(table)])
        fresh = count + running_sum(chunk.live & (root == chunk.items))
        table = chunk.write(table, fresh - 1)
        return chunk.write(table, take(table, root)), fresh[-1]

    return sweep(visit, (parent, jnp.int32(0)), nodes)
