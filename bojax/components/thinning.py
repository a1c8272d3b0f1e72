"""Thinning to lines one pixel wide (Guo and Hall 1989), on packed bits."""

import jax.numpy as jnp
from jaxtyping import Array

from bojax.components.bits import RING, Bits, neighbour
from bojax.components.loops import repeat


def at_least(*terms: Bits) -> list[Bits]:
    """Returns the pixels at which at least 1, at least 2, ... of the terms are set."""
    levels: list[Bits] = []
    for term in terms:
        raised = [term, *(level & term for level in levels)]
        levels = [*(a | b for a, b in zip(levels, raised, strict=False)), raised[-1]]
    return levels


def thin(bits: Bits) -> Bits:
    """Peels pixels off opposite sides in turn, until none can go without cutting or shortening."""

    def peel(carry: tuple[Bits, Array, Array]) -> tuple[tuple[Bits, Array, Array], Array]:
        bits, turned, peeled_last = carry
        ring = [neighbour(bits, dy, dx) for dy, dx in RING] * 2
        arcs = at_least(*(~ring[i] & (ring[i + 1] | ring[i + 2]) for i in (0, 2, 4, 6)))
        a, b = (at_least(*(ring[i] | ring[i + 1] for i in range(s, 8, 2))) for s in (0, 1))
        east, west = ((ring[i + 1] | ring[i + 2] | ~ring[i + 7]) & ring[i] for i in (0, 4))
        spare = arcs[0] & ~arcs[1] & a[1] & b[1] & ~(a[3] & b[3]) & ~jnp.where(turned, west, east)
        thinner = bits & ~spare
        peeled = jnp.any(thinner != bits)
        return (thinner, ~turned, peeled), peeled | peeled_last

    return repeat(peel, (bits, jnp.bool_(False), jnp.bool_(True)), jnp.any(bits != 0))[0]
