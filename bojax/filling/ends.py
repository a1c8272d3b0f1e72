"""The open ends of contours as a list, with the heading and the hand of each."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from bojax.coding.channels import SIDES
from bojax.components.bits import RING, Bits, Marks, grow, marks, neighbour, shrink
from bojax.components.loops import Chunk, new_list, sweep, take
from bojax.components.thinning import at_least
from bojax.filling.borders import LINE, Code, code_at, plane, ridge_planes

TRACE = 6  # the pixels behind an end that give its heading and hand
BROKEN = 250.0  # a map is broken if it has an open end in every so many pixels of line
BATCH = 256


def branches(lines: Bits) -> list[Bits]:
    """Returns the pixels of thin lines from which at least 1, 2, ... branches leave."""
    ring = [neighbour(lines, dy, dx) for dy, dx in RING]
    return [lines & level for level in at_least(*(ring[i] & ~ring[i - 1] for i in range(8)))]


def open_ends(lines: Bits, places: Bits) -> Bits:
    one, two, *_ = branches(lines)
    return one & ~two & places


def open_places(ridges: Code, lines: Bits) -> Bits:
    """Returns where the end of a line is open: not at the frame, or at a thin surface's tip."""
    _, red, green, outside = ridge_planes(ridges)
    tips = red & (green | neighbour(green, 0, -1) | neighbour(green, 1, 0))
    tips |= green & (neighbour(red, 0, 1) | neighbour(red, -1, 0))
    inner = shrink(~outside)
    # A sharp corner is a tip too, but a short one. In a broken map a contour may be missing there.
    counts = lax.population_count(jnp.stack([open_ends(lines, inner & ~tips), lines]))
    ends, length = counts.sum((1, 2), dtype=jnp.float32)
    corners = jnp.where(ends * BROKEN > length, grow(grow((red | green) & ~tips)), 0)
    return inner & (~tips | corners)


class End(NamedTuple):
    """Where ends lie and point. `hand` is +1 if the owner is on the right of the heading, -1 if on
    the left, and between if the contour hardly tells.
    """

    y: Int[Array, "*n"]
    x: Int[Array, "*n"]
    head_y: Float[Array, "*n"]
    head_x: Float[Array, "*n"]
    hand: Float[Array, "*n"]


class Ends(NamedTuple):
    """Listed by strips 32 pixels wide, and down each strip, so that neighbours lie together."""

    strips: Marks
    points: Int[Array, " capacity"]
    traces: Int[Array, " capacity"]

    def before(self, y: Array, x: Array) -> Array:
        """Counts the ends that are listed before a pixel."""
        position = ((x >> 5) * self.strips.bits.shape[1] + y) * 32 + (x & 31)
        return jnp.where(position > 0, self.strips.rank(position - 1) + 1, 0)

    def _unpack(self, point: Array, trace: Array) -> End:
        row = 32 * len(self.strips.bits)
        dy, dx, hand = (v.astype(jnp.float32) for v in (trace >> 8, trace >> 3 & 31, trace & 7))
        scale = lax.rsqrt(jnp.maximum((dy - 16) ** 2 + (dx - 16) ** 2, 1))
        heading = (dy - 16) * scale, (dx - 16) * scale
        return End(lax.div(point, row), lax.rem(point, row), *heading, (hand - 3) / 3)

    def read(self, chunk: Chunk) -> End:
        return self._unpack(chunk.read(self.points), chunk.read(self.traces))

    def at(self, index: Array) -> End:
        return self._unpack(take(self.points, index), take(self.traces, index))


def _trace(code: Code, y: Array, x: Array) -> Array:
    """Walks back from each end, and packs the offset from there to the end with the end's hand."""
    ring_y, ring_x = (jnp.array(axis, jnp.int32)[:, None] for axis in zip(*RING, strict=True))

    def step(_: Array, walk: Array) -> Array:
        away_y, away_x, last_y, last_x, hand = _fields(walk)
        around = code_at(code, (y + away_y)[None] + ring_y, (x + away_x)[None] + ring_x)
        onward = ring_y * last_y[None] + ring_x * last_x[None]
        turn = sum(
            (around >> i & 1) * (ring_y * ox - ring_x * oy) for i, (oy, ox) in enumerate(SIDES)
        )
        moved = _walk(
            away_y[None] + ring_y, away_x[None] + ring_x, ring_y, ring_x, hand[None] + turn
        )
        # The straightest way on wins, by its merit in the bits above the walk.
        merit = 8 + 2 * onward - abs(ring_y * ring_x)
        open_way = (around & LINE != 0) & (onward >= 0)
        return jnp.where(open_way, merit << 25 | moved, walk[None]).max(0) & (1 << 25) - 1

    away_y, away_x, _, _, hand = _fields(lax.fori_loop(0, TRACE, step, _walk(*[0 * y] * 5)))
    return ((16 - away_y) << 8 | (16 - away_x) << 3 | jnp.clip(hand, -3, 3) + 3).astype(jnp.int16)


def _walk(*fields: Array) -> Array:
    """Packs five small numbers, which keeps a step of the walk to one kernel."""
    return sum((field + 16 << 5 * i for i, field in enumerate(fields)), jnp.int32(0))


def _fields(walk: Array) -> list[Array]:
    return [(walk >> 5 * i & 31) - 16 for i in range(5)]


def list_ends(code: Code, places: Bits) -> Ends:
    height, width = code.shape
    strips = marks(open_ends(plane(code, LINE), places).T)

    def describe(chunk: Chunk, lists: tuple[Array, Array]) -> tuple[Array, Array]:
        position = strips.position(chunk.items)
        y, x = lax.rem(position >> 5, height), 32 * lax.div(position >> 5, height) + (position & 31)
        point = y * width + x
        return chunk.write(lists[0], point), chunk.write(lists[1], _trace(code, y, x))

    # No block of 2 x 2 pixels holds more than two ends.
    capacity = (height + 1) // 2 * (width + 1)
    lists = new_list(capacity), new_list(capacity, dtype=jnp.int16)
    return Ends(strips, *sweep(describe, lists, strips.length, BATCH))
