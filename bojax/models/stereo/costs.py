"""How unlike two pixels are, by census, slope and colour. Bytes keep the cost volume quick."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, UInt8

from bojax.components.bits import RING
from bojax.components.grid import shifted
from bojax.models.stereo.survey import Survey, grey_of

# Two bytes of census, the slope and three colours, for each place in a cell of 2 x 2 pixels.
Codes = UInt8[Array, "6 2 2 rows columns"]

# A cell costs about 12 where it matches and 40 where not. Off the right view it costs UNSEEN, and
# more than RANGE_MARGIN outside the surveyed range, UNLIKELY more.
UNSEEN, UNLIKELY, RANGE_MARGIN = 26, 4, 8
# Greater differences than these say no more.
MOST_SLOPE, MOST_COLOUR = 11, 24


def to_cells(maps: Array) -> Array:
    """Turns `[..., H, W]` into `[..., 2, 2, H / 2, W / 2]`."""
    rows = [jnp.stack([maps[..., a::2, b::2] for b in (0, 1)], -3) for a in (0, 1)]
    return jnp.stack(rows, -4)


def encode(view: Float[Array, "3 h w"]) -> UInt8[Array, "6 h w"]:
    """Encodes a view whose values have about unit variance."""
    height, width = view.shape[1:]
    grey = grey_of(view)
    padded = jnp.pad(grey, 2, "edge")
    census = [
        sum(
            (padded[2 + radius * dy :, 2 + radius * dx :][:height, :width] > grey).astype(jnp.uint8)
            << bit
            for bit, (dy, dx) in enumerate(RING)
        )
        for radius in (1, 2)
    ]
    slope = shifted(grey, 0, 1) - shifted(grey, 0, -1)
    levels = jnp.concatenate([40 * slope[None], 36 * view])
    return jnp.concatenate([jnp.stack(census), (128.5 + levels).clip(0, 255).astype(jnp.uint8)])


def differences(left: Sequence[Array], right: Sequence[Array]) -> tuple[Array, ...]:
    """Returns the census distance (0 to 16), and the differences in slope and colour (0 to 63)."""
    census = sum(lax.population_count(left[i] ^ right[i]) for i in (0, 1))
    gaps = [
        jnp.minimum(jnp.maximum(a, b) - jnp.minimum(a, b), 63)
        for a, b in zip(left[2:], right[2:], strict=True)
    ]
    return jnp.asarray(census), gaps[0], (gaps[1] + gaps[2] + gaps[2] + gaps[3]) >> 2


def aligned(
    right: UInt8[Array, "6 h w"], first: Int[Array, ""], span: int
) -> UInt8[Array, "6 h _"]:
    """Returns the right view such that disparity `first + k` at column x is at `x + span - k`."""
    width = right.shape[2]
    reach = width // 2 + 2 * span
    padded = jnp.pad(right, ((0, 0), (0, 0), (reach, reach)))
    return lax.dynamic_slice_in_dim(padded, reach - first - span, width + span + 2, 2)


def cost_volume(
    left: Codes, right: Codes, found: Survey, span: int
) -> UInt8[Array, "span rows columns"]:
    """Pools each cell's four pixels, at every whole disparity. `right` is `aligned`."""
    columns = left.shape[-1]

    def costs(k: Array) -> Array:
        # XLA vectorises one place of the cell at a time, but not all four together.
        def add(place: Array, total: Array) -> Array:
            a, b = divmod(place, 2)
            start, phase = divmod(b + span - k, 2)
            moved = [
                lax.dynamic_slice(right, (i, a, phase, 0, start), (1, 1, 1, *total.shape))[0, 0, 0]
                for i in range(len(right))
            ]
            census, slope, colour = differences([left[i, a, b] for i in range(len(left))], moved)
            return (
                total
                + census
                + jnp.minimum(slope, MOST_SLOPE)
                + (jnp.minimum(colour, MOST_COLOUR) >> 1)
            )

        total = lax.fori_loop(0, 4, add, 0 * left[0, 0, 0])
        disparity = found.first + k
        column = 2 * jnp.arange(columns)[None] - disparity
        cost = jnp.where((column >= 0) & (column < 2 * columns - 1), total >> 1, UNSEEN)
        likely = (disparity >= found.least - RANGE_MARGIN) & (
            disparity <= found.greatest + RANGE_MARGIN
        )
        return cost + jnp.where(likely, 0, UNLIKELY).astype(jnp.uint8)

    return lax.map(costs, jnp.arange(span))
