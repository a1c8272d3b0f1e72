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
from bojax.components.forest import Nodes
from bojax.components.loops import Chunk, new_list, put, repeat, settled, sweep, take
from bojax.filling.binding import Binding
from bojax.filling.borders import ABOVE, BELOW, LEFT, RIGHT, strength_of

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


def _read_cracks(binding: Binding, merged: Nodes, crack: Array) -> Pairs:
    """Returns each crack as a pair of length 1."""
    (height, width), row = binding.code.shape, 32 * binding.cracks.shape[1]
    upper = (crack >= height * row)[None]
    # The two rows are the pixel, and its left or upper neighbour.
    beyond = jnp.arange(2, dtype=jnp.int32)[:, None] == 1
    position = (
        crack[None]
        - jnp.where(upper, height * row, 0)
        - jnp.where(beyond, jnp.where(upper, row, 1), 0)
    )
    pixel = position - lax.div(position, row) * (row - width)
    code = take(binding.code.ravel(), pixel).astype(jnp.int32)
    across = bit_at(binding.sideways, position) != upper
    away = jnp.where(upper, jnp.where(beyond, ABOVE, BELOW), jnp.where(beyond, LEFT, RIGHT))
    region, code, faces_away, thin_end = settled(
        [
            take(merged, take(binding.region.ravel(), pixel)),
            code,
            across & (code & away != 0),
            bit_at(binding.thin, position) & ~across,
        ]
    )
    strength, other_free = strength_of(code), code[::-1] == 0
    owned = jnp.where((code & 15 != 0) & (faces_away | other_free), strength, 0)
    # Where a thin surface opens into a wide one, the crack lies across it and is no border.
    is_border = ~(thin_end[0] & other_free[0] | thin_end[1] & other_free[1])
    lead = jnp.where(region[0] < region[1], owned[0] - owned[1], owned[1] - owned[0])
    return Pairs(
        real=region[0] != region[1],
        first=jnp.minimum(*region),
        second=jnp.maximum(*region),
        length=jnp.ones_like(crack),
        strength=jnp.where(is_border, jnp.maximum(*strength), 0),
        lead=jnp.where(is_border, lead, 0),
    )


def fold_pairs(
    visit: Callable[[Pairs, State], State], state: State, binding: Binding, merged: Nodes
) -> State:
    """Calls `visit` once with every pair of touching regions, in no particular order.

    `merged` gives the number that each of the binding's regions has now.
    """
    capacity = len(new_list(binding.code.size // 16 + 1))
    slots = jnp.minimum(32 * jnp.minimum(binding.total, capacity) + 1, capacity)

    def one_pass(carry: tuple[State, Bits]) -> tuple[tuple[State, Bits], Array]:
        state, waiting = carry[0], marks(carry[1])

        def enter(chunk: Chunk, tables: tuple[Array, ...]) -> tuple[Array, ...]:
            claims, regions_of, sums, later = tables
            crack = waiting.position(chunk.items)
            pair = _read_cracks(binding, merged, crack)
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
            jnp.zeros(binding.cracks.size, jnp.uint32),
        )
        _, regions_of, sums, later = sweep(enter, empty, waiting.length)
        state = sweep(leave, state, slots)
        return (state, later.reshape(binding.cracks.shape)), jnp.any(later != 0)

    return repeat(one_pass, (state, binding.cracks), binding.total > 1)[0]
