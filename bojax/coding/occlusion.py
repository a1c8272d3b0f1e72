"""Finds which surface hides which, from masks and depth or from depth alone.

All is worked out in nearness, 1 / depth, in which a plane is linear and the sky is 0.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Real

from bojax.coding.edges import ACROSS, Edges, edges_of
from bojax.components.grid import shifted

Map = Float[Array, "*batch h w"]

# The least jump that is a border, as a share of the depth. Noise raises it, up to the second.
LEAST_JUMP, LEAST_JUMP_IN_NOISE = 0.02, 0.15
# A slope is measured over up to so many pixels each way.
CHORD = 3
# A floor's nearness would grow by at least this share over the height of the image.
FLOOR = 0.25
# A doubtful crack is decided by so many cracks each way along its contour, if enough agree.
STRETCH, MAJORITY = 8, 0.4


def _least_jump(nearness: Map) -> Float[Array, "*batch 1 1"]:
    """Sets the threshold by the median roughness, on a sample of pixels."""
    stride = max(1, int((nearness.shape[-2] * nearness.shape[-1] / 2000) ** 0.5))
    left, here, right = (shifted(nearness, 0, dx)[..., ::stride, ::stride] for dx in (-1, 0, 1))
    noise = jnp.nanmedian(abs((left + right) / here - 2), (-2, -1), keepdims=True)
    return jnp.clip(4 * jnp.nan_to_num(noise), LEAST_JUMP, LEAST_JUMP_IN_NOISE)


def _jumps(step: Map, least: Map, dy: int, dx: int) -> Map:
    """Returns the part of each step that neither side's slope explains, where that is a border."""

    def along(values: Map, k: int) -> Map:
        return shifted(values, k * dy, k * dx, jnp.nan)

    # The gentler of two steps, since a sensor's mixed pixel spreads a jump over two.
    before, after = (
        jnp.where(abs(along(step, 2 * k)) < abs(along(step, k)), along(step, 2 * k), along(step, k))
        for k in (-1, 1)
    )
    # At the frame or a hole one side is missing, and the slope may go on steepening.
    before = jnp.where(jnp.isnan(before), 3 * along(step, 1), before)
    after = jnp.where(jnp.isnan(after), 3 * along(step, -1), after)
    low, high = (jnp.nan_to_num(f(before, after)) for f in (jnp.fmin, jnp.fmax))
    excess = step - jnp.clip(step, low, high)
    earlier, later = (along(excess, k) * jnp.sign(excess) for k in (-1, 1))
    lesser = (earlier >= abs(excess)) | (later > abs(excess))
    return jnp.where((abs(excess) > least) & ~lesser, excess, 0)


def _slope(step: Map, smooth: Bool[Array, "*batch h w"], dy: int, dx: int) -> Map:
    """Returns the mean of the unbroken steps around each pixel, or NaN if it has none."""
    total, count = jnp.zeros_like(step), jnp.zeros_like(step)
    for offsets in (range(CHORD), range(-1, -CHORD - 1, -1)):
        unbroken = jnp.ones_like(smooth)
        for k in offsets:
            unbroken &= shifted(smooth, k * dy, k * dx, False)
            total += jnp.where(unbroken, shifted(step, k * dy, k * dx), 0)
            count += unbroken.astype(jnp.float32)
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
    nearness: Map, slopes: list[Map], inner_jumps: Map, least: Map, axis: int
) -> tuple[Map, Bool[Array, "*batch h w"]]:
    """Returns 1 where a pixel leads the next, -1 where it trails, and whether that is certain."""
    dy, dx = ACROSS[axis]

    def both(values: Array) -> tuple[Array, Array]:
        return values, shifted(values, dy, dx)

    (own, other), (own_slope, other_slope) = both(nearness), both(jnp.nan_to_num(slopes[axis]))
    gap = (own + own_slope / 2) - (other - other_slope / 2)
    # Two surfaces can meet anywhere between the two pixels, and a slope is never exact.
    steepness = jnp.maximum(*both(abs(jnp.nan_to_num(slopes[0])) + abs(jnp.nan_to_num(slopes[1]))))
    doubt = 0.6 * abs(own_slope - other_slope) + jnp.minimum(least, 2 * steepness)

    own_fall, other_fall = both(slopes[1])
    own_floor, other_floor = both(slopes[1] * nearness.shape[-2] > FLOOR * nearness)
    stands = jnp.where(other_floor & (2 * own_fall < other_fall), 1.0, 0.0)
    stands = jnp.where(own_floor & (2 * other_fall < own_fall), -1.0, stands)
    # A mask that is a pixel or two off has its jump beside it.
    beside = -jnp.sign(sum(shifted(inner_jumps, k * dy, k * dx, 0) for k in (-2, -1, 1, 2)))
    vote = jnp.where(abs(gap) > doubt, jnp.sign(gap), jnp.where(stands != 0, stands, beside))

    speck = jnp.logical_or(*both(jnp.isnan(slopes[0]) & jnp.isnan(slopes[1])))
    sky = (own == 0) | (other == 0)
    return jnp.where(sky, jnp.sign(own - other), vote), sky | (abs(gap) > 3 * doubt) & ~speck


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
    share = _least_jump(nearness)
    steps = [shifted(nearness, dy, dx, jnp.nan) - nearness for dy, dx in ACROSS]
    least = [jnp.maximum(share * (nearness + jnp.maximum(s, 0)), resolution) for s in steps]
    jumps = [_jumps(steps[i], least[i], *ACROSS[i]) for i in (0, 1)]
    if labels is None:
        return edges_of([jump != 0 for jump in jumps], [-step for step in steps])

    borders = [labels != shifted(labels, dy, dx) for dy, dx in ACROSS]
    known = [~jnp.isnan(step) for step in steps]
    slopes = [
        _slope(steps[i], known[i] & ~borders[i] & (jumps[i] == 0), *ACROSS[i]) for i in (0, 1)
    ]
    votes = [
        _vote(nearness, slopes, jnp.where(borders[i], 0, jumps[i]), least[i], i) for i in (0, 1)
    ]
    # Along a contour the votes are for the lower label, whichever side that is on. Each also
    # carries a 1 in its low bits, which counts the voters.
    lower = [jnp.where(labels < shifted(labels, dy, dx), 1.0, -1.0) for dy, dx in ACROSS]
    ballots = [
        jnp.where(borders[i] & known[i], 32 * votes[i][0] * lower[i] + 1, 0).astype(jnp.int16)
        for i in (0, 1)
    ]
    leads = []
    for i, tally in enumerate(_along_contours(ballots, borders)):
        margin, voters = (part.astype(jnp.float32) for part in (tally >> 5, tally & 31))
        agreed = jnp.where(abs(margin) > MAJORITY * voters, margin * lower[i], 0)
        leads.append(jnp.where(known[i], jnp.where(votes[i][1], votes[i][0], agreed), 0))
    return edges_of(borders, leads)
