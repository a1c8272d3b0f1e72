"""`describe_surfaces`: a row for each surface, and who occludes whom."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from bojax.coding.channels import as_probability
from bojax.components.bits import marks, pack
from bojax.components.grid import shifted
from bojax.components.loops import Chunk, per_image, put, sweep
from bojax.errors import UserError, check_shape
from bojax.filling.binding import bind_pixels
from bojax.filling.borders import FULL, checked_maps, read_borders
from bojax.filling.cracks import clear_lead, evidence_at, regions_at
from bojax.filling.surfaces import Surfaces


class SurfaceTables(NamedTuple):
    """Row `i` is the surface with label `i + 1`. Rows past `count` are zero, with category -1.

    Attributes:
      area: In pixels.
      box: (top, left, bottom, right). The last two are one past the surface, as in a slice.
      centroid: (y, x).
      layer: As in `Surfaces`.
      category: The category of most of the surface's contour, or -1.
      occludes: `[i, j]` says that `i` is in front of `j` where they touch. Unlike `layer`, this
        keeps every step of a cycle.
      evidence: How much of their border says so, in pixels at full strength.
      overflow: Whether there are more surfaces than rows. The rows are then still right.
    """

    area: Int[Array, "*batch rows"]
    box: Int[Array, "*batch rows 4"]
    centroid: Float[Array, "*batch rows 2"]
    layer: Int[Array, "*batch rows"]
    category: Int[Array, "*batch rows"]
    occludes: Bool[Array, "*batch rows rows"]
    evidence: Float[Array, "*batch rows rows"]
    overflow: Bool[Array, "*batch"]


def _occlusion(labels: Array, ownership: Array, contour: Array | None, rows: int) -> Array:
    code = read_borders(ownership, contour, labels > 0)
    labels = jnp.pad(labels, ((0, 0), (0, -labels.shape[1] % 32)))
    binding = bind_pixels(code)._replace(region=labels - 1)
    beyond = jnp.concatenate([shifted(labels, 0, -1), shifted(labels, -1, 0)])
    cracks = marks(pack(beyond != jnp.concatenate([labels, labels])))

    def add(chunk: Chunk, sums: Array) -> Array:
        crack = cracks.position(chunk.items)
        ours, theirs = regions_at(binding, crack)
        listed = chunk.live & (jnp.minimum(ours, theirs) >= 0) & (jnp.maximum(ours, theirs) < rows)
        return put(sums, ours * rows + theirs, listed).add(evidence_at(binding, crack))

    sums = sweep(add, jnp.zeros((rows * rows, 3), jnp.int32), cracks.length)
    _, presence, lead = sums.T.reshape(3, rows, rows).astype(jnp.float32)
    return jnp.maximum(clear_lead(presence + presence.T, lead - lead.T), 0) / FULL


def _describe(
    surfaces: Surfaces, ownership: Array, contour: Array | None, categories: Array | None, rows: int
) -> SurfaceTables:
    labels = surfaces.labels
    row = jnp.where(labels > 0, labels - 1, rows)
    extents = []
    for axis, length in enumerate(labels.shape):
        along = lax.broadcasted_iota(jnp.int32, labels.shape, axis)
        counts = jnp.zeros((rows, length), jnp.int32).at[row, along].add(1)
        area, place = counts.sum(1, dtype=jnp.int32), jnp.arange(length, dtype=jnp.int32)[None]
        share = counts.astype(jnp.float32) / jnp.maximum(area, 1).astype(jnp.float32)[:, None]
        first = jnp.where(area > 0, jnp.where(counts > 0, place, length).min(1), 0)
        stop = jnp.where(counts > 0, place + 1, 0).max(1)
        extents.append((first, stop, (share * place.astype(jnp.float32)).sum(1)))
    (top, bottom, y), (left, right, x) = extents

    category = jnp.full(rows, -1, jnp.int32)
    if categories is not None:
        maps = jnp.concatenate([ownership.max(-1, keepdims=True), categories], -1)
        sums = jnp.zeros((rows, maps.shape[-1]), jnp.float32).at[row].add(maps)
        named = sums[:, 1:].max(1) > sums[:, 0] / 2
        category = jnp.where(named, sums[:, 1:].argmax(1).astype(jnp.int32), category)

    evidence = _occlusion(labels, ownership, contour, rows)
    return SurfaceTables(
        area=area,
        box=jnp.stack([top, left, bottom, right], -1),
        centroid=jnp.stack([y, x], -1),
        layer=jnp.zeros(rows, jnp.int32).at[row].max(surfaces.layer),
        category=category,
        occludes=evidence > 0,
        evidence=evidence,
        overflow=surfaces.count > rows,
    )


@jax.jit(static_argnames="max_surfaces")
def describe_surfaces(
    surfaces: Surfaces,
    ownership: ArrayLike,
    *,
    max_surfaces: int,
    contour: ArrayLike | None = None,
    categories: ArrayLike | None = None,
) -> SurfaceTables:
    """Measures the first `max_surfaces` surfaces, and finds which of them occludes which.

    Args:
      surfaces: From `fill_surfaces`.
      ownership: The map that they were filled from.
      max_surfaces: The number of rows. Two of the tables grow with its square.
      contour: The contour map that they were filled from, if any.
      categories: `[..., H, W, K]`, each category's contour channel.
    """
    ownership, contour, _, _ = checked_maps(ownership, contour, None, None)
    grid = ownership.shape[:-1]
    check_shape("surfaces.labels", surfaces.labels.shape, grid)
    if not 1 <= max_surfaces <= 1 << 14:
        raise UserError(f"max_surfaces must be from 1 to {1 << 14}, got {max_surfaces}")
    if categories is not None:
        categories = as_probability(categories)
        check_shape("categories", categories.shape, (*grid, *categories.shape[-1:]))
    describe = per_image(functools.partial(_describe, rows=max_surfaces), len(grid) - 2)
    return describe(surfaces, ownership, contour, categories)
