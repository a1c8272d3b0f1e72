"""Contour connection: bridges the gaps in borders.

The two ends of a gap face each other and have opposite hands. Ends that choose each other are
joined first. One that is left over then runs on to the nearest contour, as at a T-junction. A neck
has no open ends, so it is never cut. A bridge is a weak border, which merging may take away again.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from bojax.coding.channels import channel_of
from bojax.components.bits import Bits
from bojax.components.loops import Chunk, put, repeat, sweep, take
from bojax.filling.borders import LINE, OUTSIDE, Code, code_at, coded
from bojax.filling.ends import BATCH, End, Ends, list_ends

REACH = 31  # the longest bridge along either axis, in pixels
RAYS = np.radians([0, -18, 18, -36, 36, -56, 56, -78, 78])
RAY_STEPS = 24
ROUNDS = 3  # each sees the bridges of those before it

# A bridge costs its length plus an offset, times 1 plus its faults. A turn's fault is 1 - cosine.
PAIR_OFFSET, PAIR_TURN, SAME_HAND = 7.0, 1.0, 0.5
RAY_OFFSET, RAY_TURN, RAY_COST = 1.35, 2.4, 4.0
BLIND = 200.0  # the cost of going straight on with nothing in sight
FACING = -1.0  # the least sum of a pair's two cosines
BRIDGE_STRENGTH = 0.08

# Two ends meet in a point if their summed headings, plus STUB_HAND if their hands are the same, are
# longer than POINTED, across at most POINT_GAP pixels. A stub of STUB pixels goes on from there.
POINTED, STUB_HAND, POINT_GAP, STUB = 1.0, 0.3, 10.0, 3.0

_NONE = np.iinfo(np.int32).max


def _offer(cost: Float[Array, "*n"], dy: Array, dx: Array, allowed: Array) -> Array:
    """Packs a bridge into an integer, so that the minimum is the cheapest and breaks all ties."""
    return jnp.where(allowed, (16 * cost).astype(jnp.int32) << 12 | (dy + 32) << 6 | dx + 32, _NONE)


def _offset(offer: Array) -> tuple[Array, Array]:
    return (offer >> 6 & 63) - 32, (offer & 63) - 32


def _nearest(values: Array) -> Array:
    return jnp.floor(values + 0.501).astype(jnp.int32)


def _length(dy: Array, dx: Array) -> Array:
    return jnp.sqrt((dy * dy + dx * dx).astype(jnp.float32))


def _best_contour(code: Code, end: End) -> Array:
    """Casts a fan of rays, and returns the best offer of a line or the frame, or of going on."""
    cos, sin = (jnp.asarray(f(RAYS), jnp.float32)[:, None, None] for f in (np.cos, np.sin))
    ray_y, ray_x = end.head_y * cos + end.head_x * sin, end.head_x * cos - end.head_y * sin
    # A ray steps through 4-neighbours, so it cannot slip through a diagonal line.
    steps = jnp.arange(2, RAY_STEPS, dtype=jnp.int32)[None, :, None]
    slope = ray_y / jnp.maximum(abs(ray_y) + abs(ray_x), 1e-3)
    dy = _nearest(steps.astype(jnp.float32) * slope)
    dx = (steps - abs(dy)) * jnp.where(ray_x < 0, -1, 1)
    met = (code_at(code, end.y + dy, end.x + dx) & (LINE | OUTSIDE) != 0) & (_length(dy, dx) > 1.5)
    cost = RAY_COST * (_length(dy, dx) + RAY_OFFSET) * (1 + RAY_TURN * (1 - cos))
    straight_on = (cos == 1) & (steps == RAY_STEPS - 1)
    return _offer(jnp.where(met, cost, BLIND), dy, dx, met | straight_on).min((0, 1))


def _best_partner(ends: Ends, end: End, live: Array, best: Array) -> Array:
    """Returns the best offer of another end within reach, unless `best` is better."""
    strips, height = ends.strips.bits.shape
    column = (end.x & ~31) + 32 * jnp.arange(-1, 2, dtype=jnp.int32)[:, None, None]
    first = ends.before(jnp.maximum(end.y - REACH, 0), column)
    stop = ends.before(jnp.minimum(end.y + REACH + 1, height), column)
    stop = jnp.where((column >= 0) & (column < 32 * strips) & live[None, None], stop, first)

    def consider(some: Chunk, best: Array) -> Array:
        index = first + some.items[None, :, None]
        other = ends.at(index)
        dy, dx = other.y - end.y, other.x - end.x
        length = _length(dy, dx)
        facing = dy.astype(jnp.float32) * (end.head_y - other.head_y)
        facing = (facing + dx.astype(jnp.float32) * (end.head_x - other.head_x)) / length
        faults = PAIR_TURN * (2 - facing) + SAME_HAND * (1 + end.hand * other.hand)
        # The two ends of one short piece point away from each other.
        allowed = (index < stop) & (abs(dx) <= REACH) & (length > 0) & (facing > FACING)
        offers = _offer((length + PAIR_OFFSET) * (1 + faults), dy, dx, allowed)
        return jnp.minimum(best, offers.min((0, 1)))

    return sweep(consider, best, (stop - first).reshape(-1, 8, 32).max(), 4)


def _draw(code: Code, y: Array, x: Array, dy: Array, dx: Array, hand: Array) -> Code:
    """Draws the pixels strictly between (y, x) and that plus (dy, dx), owned on the hand's side."""
    turn = jnp.sign(hand).astype(jnp.int32)
    value = (
        coded(jnp.where(turn == 0, 0, 1 << channel_of(turn * dx, -turn * dy, 4)), BRIDGE_STRENGTH)
        | LINE
    )
    y, x, dy, dx, value = (v[:, None] for v in (y, x, dy, dx, value))
    steps, length = jnp.arange(1, REACH, dtype=jnp.int32)[None], jnp.maximum(abs(dy), abs(dx))
    share = steps.astype(jnp.float32) / jnp.maximum(length, 1).astype(jnp.float32)
    y, x = (
        start + _nearest(share * span.astype(jnp.float32)) for start, span in ((y, dy), (x, dx))
    )
    drawn = (steps < length) & (y >= 0) & (x >= 0) & (x < code.shape[1])
    values = jnp.broadcast_to(value, y.shape)
    return put(code.ravel(), y * code.shape[1] + x, drawn).max(values).reshape(code.shape)


def _bridge(code: Code, ends: Ends, offers: Array, chunk: Chunk, pairs_only: Array) -> Code:
    end, (dy, dx) = ends.read(chunk), _offset(chunk.read(offers))
    index = ends.before(end.y + dy, end.x + dx)
    other, (back_y, back_x) = ends.at(index), _offset(take(offers, index))
    mutual = (other.y == end.y + dy) & (other.x == end.x + dx) & (back_y == -dy) & (back_x == -dx)

    # One end of a pair draws the bridge. Where the two meet in a point a third contour may be
    # missing, so the other draws a stub on from there, which is an open end in the next round.
    stub = mutual & (64 * dy + dx < 0)
    on_y, on_x = end.head_y + other.head_y, end.head_x + other.head_x
    sharpness = jnp.sqrt(on_y**2 + on_x**2) + STUB_HAND * end.hand * other.hand
    pointed = (sharpness > POINTED) & (_length(dy, dx) < POINT_GAP)
    scale = STUB / jnp.maximum(jnp.maximum(abs(on_y), abs(on_x)), 1e-3)

    wanted = chunk.live & jnp.where(stub, pointed, mutual | ~pairs_only)
    y, x = (at + jnp.where(stub, lax.div(span, 2), 0) for at, span in ((end.y, dy), (end.x, dx)))
    dy, dx = (
        jnp.where(wanted, jnp.where(stub, _nearest(on * scale), span), 0)
        for on, span in ((on_y, dy), (on_x, dx))
    )
    return _draw(code, y, x, dy, dx, jnp.where(stub, 0, end.hand))


def connect_contours(code: Code, places: Bits) -> Code:
    """Returns the code with bridges drawn in, from the ends that lie in `places`."""

    def one_round(carry: tuple[Code, Array]) -> tuple[tuple[Code, Array], Array]:
        code, done = carry
        ends = list_ends(code, places)
        count = ends.strips.length

        def choose(chunk: Chunk, offers: Array) -> Array:
            end = jax.tree.map(lambda field: field[None, None], ends.read(chunk))
            return chunk.write(
                offers, _best_partner(ends, end, chunk.live, _best_contour(code, end))
            )

        offers = sweep(choose, jnp.zeros_like(ends.points), count, BATCH)
        code = sweep(
            lambda chunk, code: _bridge(code, ends, offers, chunk, done == 0), code, count, BATCH
        )
        return (code, done + 1), (done + 1 < ROUNDS) & (count > 0)

    return repeat(one_round, (code, jnp.int32(0)), code[0, 0] | 1 > 0)[0]
