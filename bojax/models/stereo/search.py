"""From two views to candidate disparities, and channels that say how well each fits.

Nothing here is learned. Semi-global matching gives each cell of 2 x 2 pixels a disparity. It and
some rivals are the candidates, which are compared with the right view pixel by pixel. The channels
hold only differences between disparities, so what is learned at one range holds at all.
"""

import functools

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from bojax.components.grid import shifted
from bojax.models.stereo import costs, paths
from bojax.models.stereo.survey import BLOCK, grey_of, survey

CANDIDATES = 9
# What a path pays to change disparity by one pixel. Floors slope down the image, so less there.
SLIDE_ACROSS, SLIDE_DOWN = 14, 5
# What it pays for a jump at a strong change of colour and at none, for a fine and a smooth result.
FINE, SMOOTH, COLOUR_EDGE = (14, 80), (30, 110), 0.08


def _jump_costs(cells: Float[Array, "c steps lanes"], prices: tuple[int, int]) -> Array:
    change = jnp.pad(grey_of(abs(jnp.diff(cells, axis=1))), ((1, 1), (0, 0)))
    return (prices[0] + (prices[1] - prices[0]) / (1 + change / COLOUR_EDGE)).astype(jnp.uint8)


def _refined(volume: Array, index: Array) -> tuple[Array, Array]:
    """Adds the fraction at which a V through three costs has its tip. Returns the cost too."""
    around = index[:, None] + jnp.arange(-1, 2)[None, :, None]
    before, here, after = (
        jnp.take_along_axis(volume, around, 1, mode="clip").astype(jnp.float32).swapaxes(0, 1)
    )
    return index + (before - after) / (2 * jnp.maximum(jnp.maximum(before, after) - here, 1)), here


def _filled(disparity: Array, agreed: Bool[Array, "rows columns"]) -> Array:
    """Gives a cell that one eye misses the farther of the agreed cells beside it."""

    def carry_on(last: Array, column: Array) -> tuple[Array, Array]:
        return (jnp.where(jnp.isinf(column), last, column),) * 2

    known = jnp.where(agreed, disparity, jnp.inf).T
    sides = (
        lax.scan(carry_on, known[0] + jnp.inf, known, reverse=back)[1] for back in (False, True)
    )
    farther = jnp.minimum(*sides).T
    return jnp.where(jnp.isinf(farther), disparity, farther)


def _extremes(disparity: Array, side: int) -> list[Array]:
    found = []
    for start, keep in ((-jnp.inf, lax.max), (jnp.inf, lax.min)):
        rows = lax.reduce_window(disparity, start, keep, (1, side), (1, 1), "SAME")
        found.append(lax.reduce_window(rows, start, keep, (side, 1), (1, 1), "SAME"))
    return found


def _candidates(volume: paths.Volume, cells: Array) -> tuple[Array, list[Array]]:
    """Returns the candidates' indices, and how far the fine and the smooth one are trusted."""
    cost, across = volume.swapaxes(0, 1), _jump_costs(cells.swapaxes(1, 2), FINE)
    by_row = cost + paths.path_costs(cost.swapaxes(0, 2), across, SLIDE_ACROSS).swapaxes(0, 2)
    by_column = cost + paths.path_costs(cost, _jump_costs(cells, FINE), SLIDE_DOWN)
    # Smoothing the rows' result down the columns pools evidence from the whole surface.
    pooled = (by_row >> 1) + paths.path_costs(
        by_row >> 1, _jump_costs(cells, SMOOTH), 2 * SLIDE_DOWN
    )
    raw, filled, trust = [], [], []
    for total in ((by_row >> 1) + (by_column >> 1), pooled):
        index, agreed = paths.winners(total)
        refined, price = _refined(total, index)
        raw.append(refined)
        filled.append(_filled(refined, agreed))
        trust += [agreed - 0.5, price / 24 - 1]
    thin = [paths.winners(one_way)[0].astype(jnp.float32) for one_way in (by_row, by_column)]
    return jnp.stack(
        [*filled, raw[0], *thin, *_extremes(filled[0], 3), *_extremes(filled[1], 9)]
    ), trust


def _search(
    left: Float[Array, "3 h w"], right: Float[Array, "3 h w"], span: int
) -> tuple[Array, Array]:
    found = survey(left, right, span)
    mean, spread = left.mean((1, 2), keepdims=True), jnp.maximum(left.std((1, 2)).mean(), 0.15)
    left, right = (left - mean) / spread, (found.right - mean) / spread
    ours = costs.to_cells(costs.encode(left))
    theirs = costs.aligned(costs.encode(right), found.first, span)
    volume = costs.cost_volume(ours, costs.to_cells(theirs), found, span)
    rows = left[:, ::2] + left[:, 1::2]
    candidates, trust = _candidates(volume, (rows[..., ::2] + rows[..., 1::2]) / 4)

    own, width = candidates[0], theirs.shape[2]
    a, b, row, cell = jnp.indices((2, 2, *own.shape), sparse=True)
    y, x = 2 * row + a, 2 * cell + b
    place = (y * width + x + span)[None] - jnp.rint(candidates).astype(jnp.int32)[:, None, None]
    seen = [plane.ravel().at[place].get(mode="clip") for plane in theirs]
    census, _, colour = (
        gap.astype(jnp.float32) for gap in costs.differences(list(ours[:, None]), seen)
    )
    fits = jnp.stack([census / 5 - 1, jnp.sqrt(colour) / 2 - 1]).reshape(-1, *own.shape)

    onwards = [shifted(candidates[:2], dy, dx) - candidates[:2] for dy, dx in ((0, 1), (1, 0))]
    steps = jnp.concatenate([candidates[1:] - own[None], *onwards])
    column = x[0, 0] - own - found.first
    unseen = ((column < 0) | (column >= left.shape[2])).astype(jnp.float32)
    channels = [
        fits,
        3 * steps / (2 + abs(steps)),
        steps[-4:].clip(-32, 32) / 8,
        jnp.stack([*trust, unseen]),
    ]
    return jnp.concatenate(channels), candidates + found.first


def search_views(
    left: Float[Array, "b h w 3"], right: Float[Array, "b h w 3"], span: int
) -> tuple[Float[Array, "b rows columns channels"], Float[Array, "b h w candidates"]]:
    """Returns the channels of each cell, and each pixel's candidate disparities.

    Args:
      left: From -1 to 1.
      right: Likewise.
      span: The most disparities to try. A narrow pair gets half its width.
    """
    _, height, width, _ = left.shape
    margins = ((0, 0), (0, 0), (0, -height % BLOCK), (0, -width % BLOCK))
    views = (jnp.pad(jnp.moveaxis(view, -1, 1), margins, "edge") for view in (left, right))
    span = min(span, max(width // 32 * 16, 16))
    channels, candidates = (
        jnp.moveaxis(maps, 1, -1)
        for maps in jax.vmap(functools.partial(_search, span=span))(*views)
    )
    return channels, candidates.repeat(2, 1).repeat(2, 2)[:, :height, :width]
