"""A quick, wide match of large blocks, which tells the range of disparity and the exposure."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt32

from bojax.components.grid import shifted

BLOCK = 16
# Disparities of up to this many pixels either way are tried.
REACH = 256
# A block is trusted if its cost is under this share of that of any distant disparity.
UNIQUE, DISTANT = 0.85, 4


class Survey(NamedTuple):
    """The first of the disparities to search, the range that blocks showed, and an evened view."""

    first: Int[Array, ""]
    least: Int[Array, ""]
    greatest: Int[Array, ""]
    right: Float[Array, "c h w"]


def grey_of(view: Float[Array, "3 *n"]) -> Float[Array, "*n"]:
    return (view[0] + view[1] + view[2]) / 3  # many times as fast as a mean over this axis


def _slopes(view: Float[Array, "c h w"]) -> UInt32[Array, "bands w"]:
    """Packs whether brightness rises rightwards and downwards, a block's column to a word."""
    grey = grey_of(view)
    across, down = (shifted(grey, dy, dx) > shifted(grey, -dy, -dx) for dy, dx in ((0, 1), (1, 0)))
    bands = (across + 2 * down.astype(jnp.uint32)).reshape(-1, BLOCK, grey.shape[1])
    return (bands << 2 * jnp.arange(BLOCK, dtype=jnp.uint32)[None, :, None]).sum(
        1, dtype=jnp.uint32
    )


def _match_blocks(
    left: Array, right: Array, reach: int
) -> tuple[Array, Bool[Array, "bands blocks"]]:
    """Returns each block's disparity, and whether it is clear and a neighbour's agrees."""
    width = left.shape[1]
    padded = jnp.pad(right, ((0, 0), (reach, reach)))

    def costs(disparity: Array) -> Array:
        moved = lax.dynamic_slice_in_dim(padded, reach - disparity, width, 1)
        column = jnp.arange(width)[None] - disparity
        cost = jnp.where(
            (column >= 0) & (column < width), lax.population_count(left ^ moved), BLOCK
        )
        return cost.astype(jnp.float32).reshape(len(left), -1, BLOCK) @ jnp.ones(BLOCK)

    tried = jnp.arange(-reach, reach + 1)
    volume = lax.map(costs, tried)
    best = volume.argmin(0) - reach
    rival = jnp.where(abs(tried[:, None, None] - best[None]) > DISTANT, volume, jnp.inf).min(0)
    clear = volume.min(0) + 8 < UNIQUE * rival
    backed = jnp.zeros_like(clear)
    for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        backed |= shifted(clear, dy, dx, False) & (abs(shifted(best, dy, dx) - best) <= 2)
    return best, clear & backed


def _evened(left: Array, right: Array, disparity: Array, trusted: Array) -> Array:
    """Gives the right view the left one's mean and spread, over the blocks that both show."""
    colours, _, width = left.shape
    rows = [
        view[:, BLOCK // 4 :: BLOCK // 2].reshape(colours, -1, 2, width) for view in (left, right)
    ]
    column = jnp.arange(width)[None] - disparity.repeat(BLOCK, 1)
    matched = jnp.take_along_axis(rows[1], column[None, :, None], 3, mode="clip")
    weight = (trusted.repeat(BLOCK, 1) + 1e-4)[None, :, None] + 0 * rows[0]

    def moments(values: Array) -> tuple[Array, Array]:
        mean = jnp.average(values, (1, 2, 3), weight, keepdims=True)
        variance = jnp.average(jnp.square(values - mean), (1, 2, 3), weight, keepdims=True)
        return mean[..., 0], jnp.sqrt(variance[..., 0] + 1e-4)

    (goal, goal_spread), (mean, spread) = moments(rows[0]), moments(matched)
    return goal + (right - mean) * goal_spread / spread


def survey(left: Float[Array, "c h w"], right: Float[Array, "c h w"], span: int) -> Survey:
    """Places `span` disparities where they cover most of a pair whose sides are whole blocks."""
    reach = min(REACH, left.shape[2] // 2)
    disparity, trusted = _match_blocks(_slopes(left), _slopes(right), reach)
    votes = jnp.zeros(2 * reach + 1).at[disparity + reach].add(trusted.astype(jnp.float32))
    start = jnp.convolve(votes, jnp.ones(span))[span - 1 :].argmax() - reach
    covered = trusted & (disparity >= start) & (disparity < start + span)
    least = jnp.where(covered.any(), disparity.min(initial=reach, where=covered), -span // 4)
    greatest = jnp.where(covered.any(), disparity.max(initial=-reach, where=covered), span // 2)
    # Most of the room to spare goes to the near side, since small things lie in front.
    first = least - (span - 1 - (greatest - least)) // 3
    return Survey(first, least, greatest, _evened(left, right, disparity, covered))
