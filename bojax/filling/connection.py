"""Contour connection: bridges the gaps in borders.

An open end has a heading, and a hand: whether its owner lies to the left or the right of that
heading. The two ends of a gap face each other and have opposite hands. Ends that choose each other
are joined, and one that is left over runs on to the nearest contour, as at a T-junction. A neck
has no open ends, so it is never cut. A bridge is a weak border, which merging may take away again.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from bojax.coding.channels import SIDES, channel_of
from bojax.components.bits import RING, Bits, Marks, marks
from bojax.components.loops import Chunk, new_list, put, repeat, sweep, take
from bojax.filling.borders import LINE, OUTSIDE, Code, coded, plane
from bojax.filling.endings import open_ends

REACH = 31  # the longest bridge along either axis, in pixels
TRACE = 6  # the pixels behind an end that give its heading and hand
RAYS = np.radians([0, -18, 18, -36, 36, -56, 56, -78, 78])
ROUNDS = 3  # ends only pair up in all but the last

# A bridge costs its length, times a factor that grows by these for each fault.
PAIR_TURN = 1.0  # each end's 1 - cos(turn)
SAME_HAND = 0.8
RAY_TURN = 2.4
RAY_COST = 4.0  # running on to a contour, against joining an end
PAIR_OFFSET = 7.0
RAY_OFFSET = 1.35
MOST_COST = 90.0
# A bridge's strength falls from this with its cost.
BRIDGE_STRENGTH = 0.08

POINTED = 1.0
STUB_HAND = 0.3
STUB_GAP = 50.0
STUB = 3.0

_BATCH, _CANDIDATES = 256, 4
_NONE = np.iinfo(np.int32).max


class _Ends(NamedTuple):
    """The open ends, listed by strips 32 pixels wide, so that those near a point lie together."""

    marks: Marks
    height: int

    def point(self, index: Int[Array, " n"]) -> tuple[Array, Array]:
        position = self.marks.position(index)
        strip, y = lax.div(position >> 5, self.height), lax.rem(position >> 5, self.height)
        return y, 32 * strip + (position & 31)

    def before(self, y: Array, x: Array) -> Array:
        """Counts the ends that are listed before the pixel."""
        position = ((x >> 5) * self.height + y) * 32 + (x & 31)
        return jnp.where(position > 0, self.marks.rank(position - 1) + 1, 0)


def _code_at(code: Code, y: Array, x: Array) -> Array:
    height, width = code.shape
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    return jnp.where(inside, take(code.ravel(), y * width + x), OUTSIDE).astype(jnp.int32)


def _trace(code: Code, y: Array, x: Array) -> tuple[Array, Array, Array]:
    """Walks back from each end. Returns the offset from there to the end, and the end's hand."""
    ring_y, ring_x = (jnp.array(axis, jnp.int32)[:, None] for axis in zip(*RING, strict=True))

    def step(_: Array, walk: tuple[Array, ...]) -> tuple[Array, ...]:
        away_y, away_x, last_y, last_x, hand = walk
        around = _code_at(code, (y + away_y)[None] + ring_y, (x + away_x)[None] + ring_x)
        onward = ring_y * last_y[None] + ring_x * last_x[None]
        merit = 8 + 2 * onward - abs(ring_y * ring_x)
        # The best way on carries its own step and owner sides in its low bits.
        key = merit << 8 | (ring_y + 1) << 6 | (ring_x + 1) << 4 | around & 15
        best = jnp.where((around & LINE != 0) & (onward >= 0), key, 0b0101_0000).max(0)
        dy, dx = (best >> 6 & 3) - 1, (best >> 4 & 3) - 1
        hand += sum((best >> side & 1) * (dy * ox - dx * oy) for side, (oy, ox) in enumerate(SIDES))
        return away_y + dy, away_x + dx, dy, dx, hand

    away_y, away_x, _, _, hand = lax.fori_loop(0, TRACE, step, (0 * y,) * 5)
    return -away_y, -away_x, jnp.clip(hand, -3, 3)


def _pack_trace(dy: Array, dx: Array, hand: Array) -> Array:
    return ((dy + 16) << 8 | (dx + 16) << 3 | hand + 3).astype(jnp.int16)


def _unpack_trace(packed: Array) -> tuple[Array, Array, Array]:
    """Returns the unit heading, and the hand from -1 to 1."""
    dy, dx, hand = (v.astype(jnp.float32) for v in (packed >> 8, packed >> 3 & 31, packed & 7))
    scale = lax.rsqrt(jnp.maximum((dy - 16) ** 2 + (dx - 16) ** 2, 1))
    return (dy - 16) * scale, (dx - 16) * scale, hand / 3 - 1


def _offer(cost: Float[Array, "*n"], dy: Array, dx: Array, allowed: Array) -> Array:
    """Packs a bridge into an integer, so that the minimum is the cheapest and breaks all ties."""
    key = (16 * cost).astype(jnp.int32) << 12 | (dy + 32) << 6 | dx + 32
    return jnp.where(allowed & (cost < MOST_COST), key, _NONE)


def _offset(offer: Array) -> tuple[Array, Array]:
    return (offer >> 6 & 63) - 32, (offer & 63) - 32


def _best_contour(code: Code, y: Array, x: Array, trace: Array) -> Array:
    """Casts a fan of rays from each end, and returns the best offer of a line or the frame."""
    head_y, head_x, _ = (v[None, None] for v in _unpack_trace(trace))
    cos, sin = (jnp.asarray(f(RAYS), jnp.float32)[:, None, None] for f in (np.cos, np.sin))
    ray_y, ray_x = head_y * cos + head_x * sin, head_x * cos - head_y * sin
    # A ray steps through 4-neighbours, so it cannot slip through a diagonal line.
    steps = jnp.arange(2, 24, dtype=jnp.int32)[None, :, None]
    slope = ray_y / jnp.maximum(abs(ray_y) + abs(ray_x), 1e-3)
    dy = jnp.rint(steps.astype(jnp.float32) * slope).astype(jnp.int32)
    dx = (steps - abs(dy)) * jnp.where(ray_x < 0, -1, 1)
    met = _code_at(code, y[None, None] + dy, x[None, None] + dx) & (LINE | OUTSIDE) != 0
    square = dy * dy + dx * dx
    cost = (
        RAY_COST * (jnp.sqrt(square.astype(jnp.float32)) + RAY_OFFSET) * (1 + RAY_TURN * (1 - cos))
    )
    return _offer(cost, dy, dx, met & (square > 2)).min((0, 1))


def _best_partner(ends: _Ends, points: Array, traces: Array, chunk: Chunk) -> Array:
    """Returns the best offer of another end within reach."""
    width = 32 * len(ends.marks.bits)
    y, x = (v[None, None] for v in jnp.divmod(chunk.read(points), width))
    head_y, head_x, hand = (v[None, None] for v in _unpack_trace(chunk.read(traces)))
    column = (x & ~31) + 32 * jnp.arange(-1, 2, dtype=jnp.int32)[:, None, None]
    first = ends.before(jnp.maximum(y - REACH, 0), column)
    stop = ends.before(jnp.minimum(y + REACH + 1, ends.height), column)
    stop = jnp.where((column >= 0) & (column < width) & chunk.live[None, None], stop, 0)

    def consider(some: Chunk, best: Array) -> Array:
        other = first + some.items[None, :, None]
        point = take(points, other)
        dy, dx = lax.div(point, width) - y, lax.rem(point, width) - x
        other_y, other_x, other_hand = _unpack_trace(take(traces, other))
        along_y, along_x = dy.astype(jnp.float32), dx.astype(jnp.float32)
        length = jnp.sqrt(jnp.maximum(along_y**2 + along_x**2, 1))
        ours = (head_y * along_y + head_x * along_x) / length
        theirs = -(other_y * along_y + other_x * along_x) / length
        faults = PAIR_TURN * (2 - (ours + theirs)) + SAME_HAND * (1 + hand * other_hand)
        # The two ends of one short piece point away from each other.
        allowed = (other < stop) & (abs(dx) <= REACH) & (dy | dx != 0) & (ours + theirs > FACING)
        cost = (length + PAIR_OFFSET) * (1 + faults)
        return jnp.minimum(best, _offer(cost, dy, dx, allowed).min((0, 1)))

    return sweep(consider, jnp.full(chunk.size, _NONE), (stop - first).max(), _CANDIDATES)


FACING = -1.0


def _draw(code: Code, y: Array, x: Array, offer: Array, trace: Array, wanted: Array) -> Code:
    """Draws bridges, with the owner on the side on which each end has it."""
    dy, dx = _offset(offer)
    hand = (trace & 7).astype(jnp.int32) - 3
    side = jnp.where(hand == 0, 0, 1 << channel_of(hand * dx, -hand * dy, 4))
    value = coded(side, BRIDGE_STRENGTH) | LINE
    steps, length = jnp.arange(1, REACH, dtype=jnp.int32)[:, None], jnp.maximum(abs(dy), abs(dx))
    share = steps.astype(jnp.float32) / jnp.maximum(length, 1).astype(jnp.float32)[None]
    at_y, at_x = (
        start[None] + jnp.rint(share * span[None].astype(jnp.float32)).astype(jnp.int32)
        for start, span in ((y, dy), (x, dx))
    )
    drawn = put(code.ravel(), at_y * code.shape[1] + at_x, wanted[None] & (steps < length[None]))
    return drawn.max(jnp.broadcast_to(value[None], at_y.shape)).reshape(code.shape)


def connect_contours(code: Code, inside: Bits) -> Code:
    """Returns the code with bridges drawn in."""
    height, width = code.shape[0], 32 * inside.shape[1]
    # No block of 2 x 2 pixels holds more than two ends.
    capacity = (height + 1) // 2 * (code.shape[1] + 1)

    def one_round(carry: tuple[Code, Array]) -> tuple[tuple[Code, Array], Array]:
        code, rounds_left = carry
        ends = _Ends(marks(open_ends(plane(code, LINE), inside).T), height)

        def describe(chunk: Chunk, lists: tuple[Array, Array]) -> tuple[Array, Array]:
            y, x = ends.point(chunk.items)
            trace = _pack_trace(*_trace(code, y, x))
            return chunk.write(lists[0], y * width + x), chunk.write(lists[1], trace)

        def choose(chunk: Chunk, offers: Array) -> Array:
            y, x = jnp.divmod(chunk.read(points), width)
            contour = _best_contour(code, y, x, chunk.read(traces))
            partner = _best_partner(ends, points, traces, chunk)
            return chunk.write(offers, jnp.minimum(contour, partner))

        def bridge(chunk: Chunk, code: Code) -> Code:
            (y, x), offer = jnp.divmod(chunk.read(points), width), chunk.read(offers)
            dy, dx = _offset(offer)
            other = ends.before(y + dy, x + dx)
            back_y, back_x = _offset(take(offers, other))
            mutual = take(points, other) == (y + dy) * width + x + dx
            mutual &= (back_y == -dy) & (back_x == -dx)
            trace = chunk.read(traces)
            wanted = chunk.live & (offer != _NONE) & (mutual | (rounds_left == 1))
            # One end of a pair draws the bridge. Where the two meet in a point, a third contour
            # may be missing, so the other draws a stub on from there: an end for the next round.
            (our_y, our_x, our_hand), (their_y, their_x, their_hand) = map(
                _unpack_trace, (trace, take(traces, other))
            )
            on_y, on_x = our_y + their_y, our_x + their_x
            second = mutual & (dy * width + dx < 0)
            pointed = (jnp.hypot(on_y, on_x) + STUB_HAND * our_hand * their_hand > POINTED) & (
                dy * dy + dx * dx < STUB_GAP
            )
            scale = STUB / jnp.maximum(jnp.maximum(abs(on_y), abs(on_x)), 1e-3)
            stub = _offer(
                0 * scale,
                *(jnp.rint(v * scale).astype(jnp.int32) for v in (on_y, on_x)),
                second,
            )
            y, x = (
                jnp.where(second, y + lax.div(dy, 2), y),
                jnp.where(second, x + lax.div(dx, 2), x),
            )
            return _draw(
                code,
                y,
                x,
                jnp.where(second, stub, offer),
                jnp.where(second, 3, trace),
                wanted & (~second | pointed & (rounds_left > 1)),
            )

        count = ends.marks.length
        lists = new_list(capacity), new_list(capacity, dtype=jnp.int16)
        points, traces = sweep(describe, lists, count, _BATCH)
        offers = sweep(choose, new_list(capacity), count, _BATCH)
        code = sweep(bridge, code, count, _BATCH)
        return (code, rounds_left - 1), (rounds_left > 1) & (count > 0)

    return repeat(one_round, (code, jnp.int32(ROUNDS)), jnp.any(code[0] | 1 != 0))[0]
