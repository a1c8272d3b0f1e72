"""The matching input stage: from two views to channels that describe local changes of disparity.

Nothing here is learned. A cost volume is smoothed along rows and along columns, which gives three
estimates of disparity. The network then gets, for these and for the estimates of nearby pixels,
how they differ from the pixel's own and how well the pixel matches at each. Such channels look the
same at every disparity, so what is learned at one holds at all.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from bojax.components.grid import shifted

# Costs are small integers, which are quick to move. A full mismatch costs MISMATCH, a pixel that
# leaves the right view UNSEEN, and a path pays SLIDE to change disparity by 1 and JUMP by more.
MISMATCH, UNSEEN, SLIDE, JUMP = 16, 5, 24, 48

# Where a pixel borrows rival estimates. The wide ones reach across a strip that one eye misses.
RIVALS = ((0, -3), (0, 3), (-3, 0), (3, 0), (0, -12), (0, 12), (-8, 0), (8, 0))


def _standardise(view: Array) -> Array:
    centred = view - view.mean((-3, -2), keepdims=True)
    return centred * lax.rsqrt(jnp.square(centred).mean((-3, -2, -1), keepdims=True) + 1e-6)


def _cost(left: Array, right: Array, column: Array, width: int) -> Array:
    """Compares pixels, whose colours lie along axis 0. `column` is that of the right one."""
    cost = MISMATCH * jnp.minimum(abs(left - right).mean(0), 1) + 0.5
    return jnp.where((column >= 0) & (column < width), cost, UNSEEN).astype(jnp.int16)


def _paths(cost: Int[Array, "steps b lanes d"]) -> Int[Array, "steps b lanes d"]:
    """Returns the cost of the best path along axis 0 through each entry, less a constant."""

    def advance(behind: Array, here: Array) -> tuple[Array, Array]:
        padded = jnp.pad(behind, ((0, 0), (0, 0), (1, 1)), constant_values=2**14)
        slide = jnp.minimum(padded[..., :-2], padded[..., 2:]) + SLIDE
        best = jnp.minimum(jnp.minimum(behind, slide) - behind.min(-1, keepdims=True), JUMP)
        return here + best, best

    start = 0 * cost[0]
    return cost + sum(lax.scan(advance, start, cost, reverse=back)[1] for back in (False, True))


def _cheapest(volume: Int[Array, "h b w d"]) -> Int[Array, "b h w"]:
    """Returns argmin over disparities by a plain minimum, which is several times as fast."""
    index = lax.broadcasted_iota(jnp.int32, volume.shape, 3)
    return (volume.astype(jnp.int32) << 16 | index).min(-1).swapaxes(0, 1) & 0xFFFF


def _estimates(left: Array, right: Array, shifts: tuple[int, int]) -> tuple[Array, ...]:
    """Returns the disparities that whole surfaces, rows alone and columns alone suggest."""
    width = left.shape[-1]
    column = jnp.arange(width)[:, None] - jnp.arange(shifts[0], shifts[1] + 1)[None]
    left, right = (view.swapaxes(1, 2) for view in (left, right))
    moved = jnp.take(right, column, axis=3, mode="clip")
    cost = _cost(left[..., None], moved, column[None, None], width)
    rows, columns = _paths(cost.swapaxes(0, 2)).swapaxes(0, 2), _paths(cost)
    # Smoothing the rows' result down the columns pools evidence from the whole surface.
    surfaces = _paths(3 * (rows + columns) >> 4)
    return tuple(_cheapest(volume) + shifts[0] for volume in (surfaces, rows, columns))


def match_views(
    left: Float[Array, "b h w c"], right: Float[Array, "b h w c"], shifts: tuple[int, int]
) -> Float[Array, "b h w features"]:
    left, right = (jnp.moveaxis(_standardise(view), -1, 0) for view in (left, right))
    own, by_row, by_column = _estimates(left, right, shifts)
    rivals = [by_row, by_column, *(shifted(own, dy, dx) for dy, dx in RIVALS)]

    steps = jnp.stack([*rivals, shifted(own, 0, 1), shifted(own, 1, 0)], -1) - own[..., None]
    steps = steps.astype(jnp.float32)

    tried = jnp.stack([own, own - 1, own + 1, *rivals], -1)
    column = lax.broadcasted_iota(jnp.int32, tried.shape, 2) - tried
    seen = jnp.take_along_axis(right[..., None], column[None], 3, mode="clip")
    costs = _cost(left[..., None], seen, column, left.shape[-1]).astype(jnp.float32)

    disparity = own[..., None].astype(jnp.float32)
    channels = [2 * steps / (1 + abs(steps)), 2 * costs / MISMATCH - 0.5, disparity / 8]
    return jnp.concatenate(channels, -1)
