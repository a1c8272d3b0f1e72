"""`fill_surfaces`: the active pixel's four functions, one after another."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Int

from bojax.components.forest import number_trees
from bojax.components.loops import per_image, take
from bojax.filling.binding import bind_pixels
from bojax.filling.borders import LINE, centre_lines, checked_maps, plane, read_borders
from bojax.filling.connection import connect_contours
from bojax.filling.ends import open_places
from bojax.filling.merging import merge_regions
from bojax.filling.order import list_occlusions, order_regions
from bojax.filling.similarity import follow_cues


class Surfaces(NamedTuple):
    """Masks in depth order.

    Attributes:
      labels: The object pointers, 1 to `count` in raster order. 0 only outside `valid`.
      count: The number of surfaces.
      layer: 0 is in front of nothing, and a surface lies above all that it occludes.
    """

    labels: Int[Array, "*batch h w"]
    count: Int[Array, "*batch"]  # type: ignore[assignment]  # hides tuple.count
    layer: Int[Array, "*batch h w"]


def _fill(
    ownership: Array, contour: Array | None, cues: Array | None, valid: Array | None
) -> Surfaces:
    ridges = read_borders(ownership, contour, valid)
    code = centre_lines(ridges)
    places = open_places(ridges, plane(code, LINE))
    if cues is not None:
        code = centre_lines(follow_cues(code, cues, places))
    binding = bind_pixels(connect_contours(code, places))
    root, leads = merge_regions(binding)
    surface, count = number_trees(root, binding.total)
    layers = order_regions(list_occlusions(binding, surface, leads), count, code.size)
    labels = take(surface, binding.region[:, : ownership.shape[1]]) + 1
    layer = take(layers, labels - 1)
    if valid is not None:
        labels, layer = jnp.where(valid, labels, 0), jnp.where(valid, layer, 0)
    return Surfaces(labels, count, layer)


@jax.jit
def fill_surfaces(
    ownership: ArrayLike,
    *,
    contour: ArrayLike | None = None,
    cues: ArrayLike | None = None,
    valid: ArrayLike | None = None,
) -> Surfaces:
    """Fills in the surfaces between borders, and orders them in depth.

    The borders may be soft, thick, broken and cluttered. The result has no gradient.

    >>> from bojax import encode_ownership
    >>> square = jnp.zeros((5, 6), int).at[1:4, 1:5].set(1)
    >>> surfaces = fill_surfaces(encode_ownership(square, 2 - square))
    >>> int(surfaces.count), surfaces.labels[2].tolist(), surfaces.layer[2].tolist()
    (2, [1, 2, 2, 2, 2, 1], [0, 1, 1, 1, 1, 0])

    Args:
      ownership: `[..., H, W, C]` with 2, 4, 8 or 16 channels, from 0 to 1, or uint8 from 0 to 255.
      contour: `[..., H, W]`. Adds the borders that have no owner.
      cues: `[..., H, W, F]`, such as disparity, colour or features, in any units. Where a border
        stops, a step in the cues carries it on.
      valid: `[..., H, W]`, the real pixels of a padded map. Its edge acts as the image frame.
    """
    maps = checked_maps(ownership, contour, cues, valid)
    return per_image(_fill, maps[0].ndim - 3)(*maps)
