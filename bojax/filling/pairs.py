"""Sums the evidence along the border that each pair of regions shares.

The sums go through a hash table. Pairs that find their slot taken wait for another pass, so the
table's size bears on time alone.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int

from bojax.components.bits import Bits, bit_at, marks
from bojax.components.labelling import Regions
from bojax.components.loops import Chunk, new_list, put, repeat, sweep, take
from bojax.filling.binding import Cracks
from bojax.filling.borders import Code, strength_of

State = TypeVar("State")

_EMPTY = jnp.iinfo(jnp.int32).max


class Pairs(NamedTuple):
    """A chunk of pairs of touching regions.

    Attributes:
      real: Which entries hold a pair.
      first: The region with the smaller number.
      second: The other one.
      length: The pixel sides that they share.
      strength: The summed strength of the border on those.
      lead: The summed strength that `first` owns, less that which `second` owns.
    """

    real: Bool[Array, " n"]
    first: Int[Array, " n"]
    second: Int[Array, " n"]
    length: Int[Array, " n"]
    strength: Int[Array, " n"]
    lead: Int[Array, " n"]


def _read_cracks(code: Code, regions: Regions, cracks: Cracks, crack: Array) -> Pairs:
    """Returns each crack as a pair of length 1."""
    (height, width), row = code.shape, 32 * cracks.bits.shape[1]
    upper = crack >= height * row
    here = jnp.where(upper, crack - height * row, crack)
    ours, theirs = regions.at(here), regions.at(here - jnp.where(upper, row, 1))
    pixel = here - lax.div(here, row) * (row - width)
    own, other = (
        strength_of(take(code.ravel(), pixel - back)) for back in (0, jnp.where(upper, width, 1))
    )
    lead = jnp.where(bit_at(cracks.ours, crack), own, 0) - jnp.where(
        bit_at(cracks.theirs, crack), other, 0
    )
    is_border = ~bit_at(cracks.mouths, crack)
    return Pairs(
        real=ours != theirs,
        first=jnp.minimum(ours, theirs),
        second=jnp.maximum(ours, theirs),
        length=jnp.ones_like(crack),
        strength=jnp.where(is_border, jnp.maximum(own, other), 0),
        lead=jnp.where(is_border, jnp.where(ours < theirs, lead, -lead), 0),
    )


def fold_pairs(
    visit: Callable[[Pairs, State], State],
    state: State,
    code: Code,
    regions: Regions,
    cracks: Cracks,
) -> State:
    """Calls `visit` with every pair of touching regions once, in no particular order."""
    capacity = len(new_list(code.size // 16 + 1))
    slots = jnp.minimum(16 * jnp.minimum(regions.total, capacity) + 1, capacity)

    def one_pass(carry: tuple[State, Bits]) -> tuple[tuple[State, Bits], Array]:
        state, waiting = carry[0], marks(carry[1])

        def enter(chunk: Chunk, tables: tuple[Array, ...]) -> tuple[Array, ...]:
            claims, regions_of, sums, later = tables
            crack = waiting.position(chunk.items)
            pair = _read_cracks(code, regions, cracks, crack)
            real, key = pair.real & chunk.live, jnp.stack([pair.first, pair.second], -1)
            # The salt parts pairs that met in the last pass.
            mixed = (pair.first * 0x3779B1 + waiting.length) * 0x2545F491 + pair.second * 0x61C88647
            slot = lax.rem((mixed ^ mixed >> 15) & _EMPTY, slots)
            claims = put(claims, slot, real).min(crack)
            regions_of = put(regions_of, slot, take(claims, slot) == crack).set(key)
            placed = (take(regions_of, slot) == key).all(-1)
            evidence = jnp.stack([pair.length, pair.strength, pair.lead], -1)
            sums = put(sums, slot, real & placed).add(evidence)
            bit = jnp.uint32(1) << (crack & 31).astype(jnp.uint32)
            return claims, regions_of, sums, put(later, crack >> 5, real & ~placed).add(bit)

        def leave(chunk: Chunk, state: State) -> State:
            length, strength, lead = chunk.read(sums).T
            first, second = chunk.read(regions_of).T
            return visit(Pairs(length > 0, first, second, length, strength, lead), state)

        empty = (
            jnp.full(capacity, _EMPTY),
            jnp.zeros((capacity, 2), jnp.int32),
            jnp.zeros((capacity, 3), jnp.int32),
            jnp.zeros(cracks.bits.size, jnp.uint32),
        )
        _, regions_of, sums, later = sweep(enter, empty, waiting.length)
        state = sweep(leave, state, slots)
        return (state, later.reshape(cracks.bits.shape)), jnp.any(later != 0)

    return repeat(one_pass, (state, cracks.bits), regions.total > 1)[0]
