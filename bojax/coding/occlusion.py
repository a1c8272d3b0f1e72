"""Finds which surface hides which, from masks and depth or from depth alone.

All is worked out in nearness, 1 / depth, in which a plane is linear and the sky is 0.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int, Real

from bojax.coding.edges import ACROSS, Edges, edges_of
from bojax.components.grid import shifted

Map = Float[Array, "*batch h w"]
Further = Callable[[int], Map]

# The least jump that is a border, as a share of the depth. Noise raises it, up to the second.
LEAST_JUMP, LEAST_JUMP_IN_NOISE = 0.02, 0.15
# A slope is measured over up to so many pixels each way.
CHORD = 3
# A floor's nearness would grow by at least this share over the height of the image.
FLOOR = 0.25
# A doubtful crack is decided by so many cracks each way along its contour, if one side leads
# by so many percent of them.
STRETCH, MAJORITY = 8, 40


def _known(values: Array, otherwise: ArrayLike = 0.0) -> Array:
    return jnp.where(jnp.isnan(values), otherwise, values)


def _median(maps: Array) -> Array:
    """Is `nanmedian` over each map, without its gather, which a sharded batch does not allow."""
    ranked = jnp.sort(maps.reshape(*maps.shape[:-2], -1))
    known = (~jnp.isnan(ranked)).sum(-1, keepdims=True)
    middle = abs(2 * jnp.ones_like(ranked, jnp.int32).cumsum(-1) - known - 1) <= 1
    return jnp.nanmean(jnp.where(middle, ranked, jnp.nan), -1)[..., None, None]


def _least_jump(nearness: Map) -> Float[Array, "*batch 1 1"]:
    """Sets the threshold by the median roughness, on a sample of pixels."""
    stride = max(1, int((nearness.shape[-2] * nearness.shape[-1] / 2000) ** 0.5))
    left, here, right = (
        shifted(nearness[..., ::stride, :], 0, dx)[..., ::stride] for dx in (-1, 0, 1)
    )
    noise = _median(abs((left + right) / here - 2))
    return jnp.clip(4 * _known(noise), LEAST_JUMP, LEAST_JUMP_IN_NOISE)


def _on_both_axes(work: Callable[..., Any], *maps: Array) -> Any:
    """Runs `work` across the image and then down it, and stacks the results.

    Each of `maps` has a leading axis for the two directions, of length 1 if they share it. `work`
    gets, for each, a function that returns the values k pixels further on, NaN past the frame. As
    a loop this is compiled once, and XLA vectorises it, which it does not do for many `shifted`.
    """
    shape = maps[0].shape[1:]
    margins = [(0, 0)] * (len(shape) - 1) + [(CHORD, CHORD)] * 2
    padded = [jnp.pad(values, margins, constant_values=jnp.nan) for values in maps]

    def on_axis(down: Array) -> Any:
        def further(values: Array, k: int) -> Array:
            start = (
                down % len(values),
                *[0] * (len(shape) - 2),
                CHORD + k * down,
                CHORD + k * (1 - down),
            )
            return lax.dynamic_slice(values, [jnp.int32(at) for at in start], (1, *shape))[0]

        return work(*(functools.partial(further, values) for values in padded))

    return lax.map(on_axis, jnp.arange(2, dtype=jnp.int32))


def _excess(step: Further) -> Map:
    """Returns the part of each step that neither side's slope explains."""
    # The gentler of two steps, since a sensor's mixed pixel spreads a jump over two.
    before, after = (
        jnp.where(abs(step(2 * k)) < abs(step(k)), step(2 * k), step(k)) for k in (-1, 1)
    )
    # At the frame or a hole one side is missing, and the slope may go on steepening.
    before = _known(before, _known(3 * step(1)))
    after = _known(after, _known(3 * step(-1)))
    return step(0) - jnp.clip(step(0), jnp.minimum(before, after), jnp.maximum(before, after))


def _jump(excess: Further, least: Further) -> Map:
    """Keeps an excess that is large enough for a border, and larger than those beside it."""
    size, sign = abs(excess(0)), jnp.where(excess(0) < 0, -1.0, 1.0)
    lesser = (sign * excess(-1) >= size) | (sign * excess(1) > size)
    return jnp.where((size > least(0)) & ~lesser, excess(0), 0)


def _slope(step: Further) -> Map:
    """Returns the mean of the unbroken steps around each pixel, or NaN if it has none."""
    total = count = jnp.zeros_like(step(0))
    for offsets in (range(CHORD), range(-1, -CHORD - 1, -1)):
        unbroken = jnp.ones_like(total, bool)
        for k in offsets:
            unbroken &= ~jnp.isnan(step(k))
            total, count = (
                total + jnp.where(unbroken, step(k), 0),
                count + jnp.where(unbroken, 1.0, 0.0),
            )
    return total / count


def _along_contours(values: list[Array], borders: list[Array]) -> list[Array]:
    """Sums int16 values over each crack's stretch of contour, which a junction ends."""

    def at_corners(top: Array, bottom: Array, left: Array, right: Array) -> Array:
        """Sums, at each pixel's lower right corner, what the four cracks that end there hold."""
        return bottom + shifted(top, 1, 0, 0) + right + shifted(left, 0, 1, 0)

    upright, level = (border.astype(jnp.int16) for border in borders)
    passes = (at_corners(upright, upright, level, level) == 2).astype(jnp.int16)

    def advance(_: Array, arrived: tuple[Array, ...]) -> tuple[Array, ...]:
        # A crack sends out of each end its own value and what came in at the other.
        top, bottom = values[0] + arrived[1], values[0] + arrived[0]
        left, right = values[1] + arrived[3], values[1] + arrived[2]
        corner = at_corners(top, bottom, left, right)
        return (
            upright * shifted(passes, -1, 0, 0) * (shifted(corner, -1, 0, 0) - top),
            upright * passes * (corner - bottom),
            level * shifted(passes, 0, -1, 0) * (shifted(corner, 0, -1, 0) - left),
            level * passes * (corner - right),
        )

    top, bottom, left, right = lax.fori_loop(0, STRETCH, advance, (0 * passes,) * 4)
    return [values[0] + top + bottom, values[1] + left + right]


def _vote(
    nearness: Further,
    slope: Further,
    fall: Further,
    steepness: Further,
    jump: Further,
    least: Further,
) -> Int[Array, "*batch h w"]:
    """Returns 1 where a pixel leads the next and -1 where it trails, or twice that if certain."""
    own, other, own_slope, other_slope = (
        nearness(0),
        nearness(1),
        _known(slope(0)),
        _known(slope(1)),
    )
    gap = (own + own_slope / 2) - (other - other_slope / 2)
    # Two surfaces can meet anywhere between the two pixels, and a slope is never exact.
    inexact = jnp.minimum(least(0), 2 * jnp.maximum(_known(steepness(0)), _known(steepness(1))))
    doubt = 0.6 * abs(own_slope - other_slope) + inexact

    def stands_on(thing: int, floor: int) -> Array:
        return (fall(floor) * own.shape[-2] > FLOOR * nearness(floor)) & (
            2 * fall(thing) < fall(floor)
        )

    # A mask that is a pixel or two off has its jump beside it.
    lead = -(_known(jump(-2)) + _known(jump(-1)) + _known(jump(1)) + _known(jump(2)))
    lead = jnp.where(stands_on(0, 1), 1.0, jnp.where(stands_on(1, 0), -1.0, lead))
    sky = (own == 0) | (other == 0)
    lead = jnp.where(sky, own - other, jnp.where(abs(gap) > doubt, gap, lead))
    # A speck has no slope, and may be a spike of noise.
    certain = sky | (abs(gap) > 3 * doubt) & ~jnp.isnan(steepness(0) + steepness(1))
    return (jnp.where(lead > 0, 1, jnp.where(lead < 0, -1, 0)) * jnp.where(certain, 2, 1)).astype(
        jnp.int16
    )


def find_edges(
    labels: Int[Array, "*batch h w"] | None,
    depth: Real[Array, "*batch h w"],
    resolution: ArrayLike = 0.0,
) -> Edges:
    """Returns the edges between labels, or at jumps in depth if there are none.

    Args:
      labels: The surface at each pixel.
      depth: Smaller is nearer, +inf is the sky, and NaN or <= 0 is unknown.
      resolution: A step in 1 / depth of up to this size is never a jump.
    """
    depth = depth.astype(jnp.float32)
    nearness = jnp.where(depth > 0, 1 / depth, jnp.nan)
    steps = jnp.stack([shifted(nearness, dy, dx, jnp.nan) - nearness for dy, dx in ACROSS])
    nearness = nearness[None]
    least = jnp.maximum(_least_jump(nearness) * (nearness + jnp.maximum(steps, 0)), resolution)
    jumps = _on_both_axes(_jump, _on_both_axes(_excess, steps), least)
    if labels is None:
        return edges_of(jumps != 0, -steps)

    others = jnp.stack([shifted(labels, dy, dx) for dy, dx in ACROSS])
    borders, known = labels[None] != others, ~jnp.isnan(steps)
    slopes = _on_both_axes(_slope, jnp.where(borders | (jumps != 0), jnp.nan, steps))
    across, down = abs(slopes[:1]), abs(slopes[1:])
    steepness = _known(across + _known(down), down)
    inner_jumps = jnp.where(borders, 0, jumps)
    votes = _on_both_axes(_vote, nearness, slopes, slopes[1:], steepness, inner_jumps, least)
    # Along a contour the votes are for the lower label, whichever side that is on. Each also
    # carries a 1 in its low bits, which counts the voters.
    lower = jnp.where(labels[None] < others, 1, -1).astype(jnp.int16)
    ballots = jnp.where(borders & known, 32 * votes.clip(-1, 1) * lower + 1, 0)
    tally = jnp.stack(_along_contours(list(ballots), list(borders)))
    margin, voters = tally >> 5, tally & 31
    agreed = jnp.where(100 * abs(margin) > MAJORITY * voters, margin * lower, 0)
    return edges_of(borders, jnp.where(known, jnp.where(abs(votes) == 2, votes, agreed), 0))
