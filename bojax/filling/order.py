"""Depth order: peels off the surfaces that occlude nothing that is left, layer by layer."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Int

from bojax.components.bits import marks, pack
from bojax.components.forest import Nodes
from bojax.components.loops import (
    Chunk,
    new_list,
    put,
    repeat,
    sweep,
    take,
    tally,
)
from bojax.filling.binding import Binding
from bojax.filling.cracks import regions_at

_BATCH = 256


class Occlusions(NamedTuple):
    """A list of rows (front, back, evidence). Evidence 0 strikes a row out."""

    rows: Int[Array, "capacity 3"]
    length: Int[Array, ""]


def list_occlusions(binding: Binding, surface: Nodes, leads: Array) -> Occlusions:
    """Lists the leads that `merge_regions` recorded. `surface` is that of each region."""
    cracks = marks(pack(leads.reshape(-1, binding.code.shape[1]) != 0))

    def describe(chunk: Chunk, rows: Array) -> Array:
        crack = cracks.position(chunk.items)
        lead = jnp.where(chunk.live, take(leads, crack), 0)[:, None]
        sides, column = take(surface, regions_at(binding, crack))[..., None], jnp.arange(3)[None]
        pair = jnp.where((lead > 0) == (column == 0), sides[0], sides[1])
        return chunk.write(
            rows,
            jnp.where(column < 2, pair, (64 * abs(lead).astype(jnp.float32)).astype(jnp.int32)),
        )

    rows = jnp.zeros((len(new_list(len(leads))), 3), jnp.int32)
    return Occlusions(sweep(describe, rows, cracks.length, _BATCH), cracks.length)


def _peel(found: Occlusions, layer: Nodes, level: Array) -> tuple[Nodes, Array, Array]:
    """Raises every surface that occludes one at `level` above it, level after level.

    Returns:
      The layers, the last level, and the number of occlusions left there, which lead into cycles.
    """

    def rise(carry: tuple[Nodes, Array, Array]) -> tuple[tuple[Nodes, Array, Array], Array]:
        layer, level, before = carry

        def visit(chunk: Chunk, carry: tuple[Nodes, Array]) -> tuple[Nodes, Array]:
            front, back, evidence = chunk.read(found.rows).T
            behind = take(carry[0], back)
            pushed = (evidence > 0) & (behind >= level)
            return put(carry[0], front, pushed).set(level + 1), carry[1] + tally(pushed)

        layer, left = sweep(visit, (layer, jnp.int32(0)), found.length, _BATCH)
        return (layer, level + 1, left), (left > 0) & (left != before)

    return repeat(rise, (layer, level, jnp.int32(0)), found.length > 0)


def _break_cycles(found: Occlusions, layer: Nodes, level: Array, nodes: Array) -> Occlusions:
    """Strikes out the weakest occlusion of at least one cycle, and usually of many.

    Each surface at `level` follows one of its occlusions to another at `level`. Every such path
    ends in a cycle, whose weakest step pointer jumping finds.
    """

    def ticket(rows: Array) -> Array:
        """Draws lots among a surface's occlusions, anew at each level. 0 is out of the draw."""
        front, back, evidence = rows.T
        lot = (back + front * 0x3779B1 + level * 0x61C88647) * 0x2545F491 & 0x3FFFFFFF
        return jnp.where((evidence > 0) & (take(layer, back) >= level), lot + 1, 0)

    def draw(chunk: Chunk, lots: Nodes) -> Nodes:
        rows = chunk.read(found.rows)
        return lots.at[rows[:, 0]].max(ticket(rows))

    lots = sweep(draw, jnp.zeros_like(layer), found.length, _BATCH)

    def followed(rows: Array) -> Array:
        return ticket(rows) == jnp.maximum(take(lots, rows[:, 0]), 1)

    # A path's row holds who starts its weakest step, where it ends, and that step's evidence.
    def start(chunk: Chunk, paths: Array) -> Array:
        rows = chunk.read(found.rows)
        return put(paths, rows[:, 0], followed(rows)).set(rows)

    def double(chunk: Chunk, paths: Array) -> Array:
        near = chunk.read(paths)
        far = take(paths, near[:, 1])
        weaker = (far[:, 2] < near[:, 2]) | (far[:, 2] == near[:, 2]) & (far[:, 0] < near[:, 0])
        return chunk.write(
            paths, jnp.where(weaker[:, None] | (jnp.arange(3) == 1)[None], far, near)
        )

    def strike(chunk: Chunk, all_rows: Array) -> Array:
        rows = chunk.read(all_rows)
        weakest = take(paths, take(paths, rows[:, 0])[:, 1])[:, 0]
        return chunk.write(
            all_rows, jnp.where((followed(rows) & (weakest == rows[:, 0]))[:, None], 0, rows)
        )

    paths = sweep(start, jnp.zeros((len(layer), 3), jnp.int32), found.length, _BATCH)
    paths = lax.fori_loop(
        0, 32 - lax.clz(nodes), lambda _, p: sweep(double, p, nodes, _BATCH), paths
    )
    return Occlusions(sweep(strike, found.rows, found.length, _BATCH), found.length)


def order_regions(found: Occlusions, nodes: Int[Array, ""], capacity: int) -> Nodes:
    """Returns each region's layer: the length of the longest chain of surfaces behind it."""

    def attempt(
        carry: tuple[Occlusions, Nodes, Array],
    ) -> tuple[tuple[Occlusions, Nodes, Array], Array]:
        found, layer, level = carry
        layer, reached, left = _peel(found, layer, level)
        # Levels that passed while cycles stood count no surface, so the last attempt starts afresh.
        carry = lax.cond(
            left > 0,
            lambda: (_break_cycles(found, layer, reached, nodes), layer, reached),
            lambda: (found, jnp.where(level > 0, 0, layer), 0 * level),
        )
        return carry, (left > 0) | (level > 0)

    return repeat(attempt, (found, new_list(capacity), jnp.int32(0)), found.length > 0)[1]
