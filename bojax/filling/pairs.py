"""Sums the evidence along the border that each pair of regions shares, in a hash table.

Usually all pairs fit into the table, and after a merge it is summed again in place of the cracks.
If they do not, the rest wait for further passes. The table's size thus bears on time alone.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int

from bojax.components.bits import Bits, Marks, marks
from bojax.components.forest import Nodes
from bojax.components.loops import CHUNK, Chunk, put, repeat, sweep, take, tally
from bojax.filling.binding import Binding
from bojax.filling.cracks import evidence_at, regions_at

State = TypeVar("State")

EMPTY = jnp.iinfo(jnp.int32).max


class Table(NamedTuple):
    """One crack of each pair stands for it, with the sums of `evidence_at` as seen from there."""

    crack: Int[Array, " capacity"]
    sums: Int[Array, "capacity 3"]
    slots: Int[Array, ""]
    newest: Int[Array, ""]  # the highest region entered: a full table is not searched for others
    complete: Bool[Array, ""]


_Pass = tuple[State, Table, Marks, Array]


def new_table(binding: Binding, regions: Array) -> Table:
    capacity = max(4 * CHUNK, 1 << (binding.code.size // 8).bit_length())
    # A map of n regions has under 3n pairs.
    slots = jnp.clip(1 << 32 - lax.clz(6 * regions), CHUNK, capacity)
    return Table(
        jnp.full(capacity, EMPTY),
        jnp.zeros((capacity, 3), jnp.int32),
        slots,
        0 * slots,
        regions < 0,
    )


def _enter(
    table: Table, crack: Array, evidence: Array, has_room: Array, roots_at: Callable[[Array], Array]
) -> tuple[Table, Array, Array]:
    """Adds evidence to the table. Also returns the cracks that found no room, and the new pairs."""
    ours = roots_at(crack)
    first, second = jnp.minimum(*ours), jnp.maximum(*ours)
    mixed = first * 0x3779B1 + second * 0x61C88647
    mixed = (mixed ^ mixed >> 15) * 0x2545F491

    # A crack's status is the slot to try, or below 0 its end: NOWHERE, REFUSED or -3 - its slot.
    nowhere, refused = -1, -2

    def probe(carry: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
        claims, slot = carry
        vacant = (slot >= 0) & has_room & (take(claims, slot) == EMPTY)
        claims = put(claims, slot, vacant).min(crack)
        holder = take(claims, slot)
        theirs = roots_at(holder)
        same = (jnp.minimum(*theirs) == first) & (jnp.maximum(*theirs) == second)
        onward = slot + (mixed >> 4 | 1) & table.slots - 1
        status = jnp.where(holder == EMPTY, refused, jnp.where(same, -3 - slot, onward))
        slot = jnp.where(slot < 0, slot, status)
        return (claims, slot), tally(slot >= 0) > 0

    start = jnp.where(has_room | (second <= table.newest), mixed >> 9 & table.slots - 1, refused)
    start = jnp.where((crack != EMPTY) & (first != second), start, nowhere)
    newest = jnp.maximum(jnp.where(has_room & (start >= 0), second, 0).max(), table.newest)
    claims, status = repeat(probe, (table.crack, start), table.slots > 0)
    slot, placed = -3 - status, status < refused
    holder = take(claims, slot)
    reverse = (roots_at(holder)[0] != ours[0])[:, None] & (jnp.arange(3) == 2)[None]
    sums = put(table.sums, slot, placed).add(jnp.where(reverse, -evidence, evidence))
    table = table._replace(crack=claims, sums=sums, newest=newest)
    return table, status == refused, tally(placed & (holder == crack))


def fold_pairs(
    visit: Callable[[Array, Array, State], State],
    state: State,
    binding: Binding,
    cracks: Marks,
    root: Nodes,
    regions: Int[Array, ""],
    earlier: Table,
) -> tuple[State, Table]:
    """Calls `visit(crack, sums, state)` on chunks of table rows that hold every pair once.

    Args:
      visit: Must pass over rows whose crack is `EMPTY`, and not depend on their order.
      state: What it starts from.
      binding: The regions before any merge.
      cracks: The list of its cracks.
      root: The region that each of those is now part of.
      regions: How many are left.
      earlier: The table that the last call returned.
    """

    def one_pass(carry: _Pass[State]) -> tuple[_Pass[State], Array]:
        state, _, waiting, first = carry

        def enter(chunk: Chunk, carry: tuple[Table, Bits, Array]) -> tuple[Table, Bits, Array]:
            table, later, filled = carry

            def read_cracks() -> tuple[Array, Array]:
                crack = jnp.where(chunk.live, waiting.position(chunk.items), EMPTY)
                return crack, evidence_at(binding, crack)

            crack, evidence = lax.cond(
                earlier.complete,
                lambda: (chunk.read(earlier.crack), chunk.read(earlier.sums)),
                read_cracks,
            )
            has_room = earlier.complete | (2 * filled < table.slots)
            table, refused, new = _enter(
                table, crack, evidence, has_room, lambda at: take(root, regions_at(binding, at))
            )
            bit = jnp.uint32(1) << (crack & 31).astype(jnp.uint32)
            return table, put(later, crack >> 5, refused).add(bit), filled + new

        fresh = new_table(binding, regions), jnp.zeros(cracks.bits.size, jnp.uint32), jnp.int32(0)
        length = jnp.where(earlier.complete, earlier.slots, waiting.length)
        table, later, filled = sweep(enter, fresh, length)
        state = sweep(
            lambda c, s: visit(c.read(table.crack), c.read(table.sums), s), state, table.slots
        )
        closed = ~earlier.complete & (2 * filled >= table.slots)
        waiting = lax.cond(closed, lambda: marks(later.reshape(cracks.bits.shape)), lambda: waiting)
        table = table._replace(complete=first & ~closed)
        return (state, table, waiting, jnp.zeros_like(closed)), closed

    return repeat(one_pass, (state, earlier, cracks, regions > 0), regions > 1)[:2]
