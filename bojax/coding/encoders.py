"""From masks and depth to the paper's codes for ownership, contours and categories."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from bojax.coding.channels import as_ownership, as_probability, one_hot
from bojax.coding.edges import Edges, contour_of, ownership_of
from bojax.coding.occlusion import find_edges
from bojax.errors import check_map, check_shape


def _checked_edges(labels: ArrayLike | None, depth: ArrayLike) -> Edges:
    depth = jax.lax.stop_gradient(jnp.asarray(depth))
    check_map("depth", depth)
    if labels is None:
        return find_edges(None, depth)
    check_shape("labels", jnp.shape(labels), depth.shape)
    return find_edges(jnp.asarray(labels), depth)


@functools.partial(jax.jit, static_argnames="channels")
def encode_ownership(
    labels: ArrayLike | None, depth: ArrayLike, *, channels: int = 2
) -> Float[Array, "*batch h w channels"]:
    """Draws each occluding border on its owner's outermost pixel, in the owner side's channel.

    >>> bar = jnp.array([[0, 1, 1, 1, 0]])
    >>> encode_ownership(bar, 2.0 - bar)[0].T.tolist()  # red on the right, green on the left
    [[0.0, 0.0, 0.0, 1.0, 0.0], [0.0, 1.0, 0.0, 0.0, 0.0]]

    Args:
      labels: `[..., H, W]` integers, 0 among them. `None` takes the borders from jumps in depth.
      depth: `[..., H, W]` in any unit. Smaller is nearer, +inf is the sky, and NaN or <= 0 is
        unknown. Surfaces are compared where they meet, and an object owns the line on which it
        stands. Where they merely touch, or next to an unknown depth, a border has no owner.
      channels: 2, 4, 8 or 16.
    """
    return ownership_of(_checked_edges(labels, depth), channels)


@jax.jit
def encode_contour(labels: ArrayLike | None, depth: ArrayLike) -> Float[Array, "*batch h w"]:
    """Draws every border: on its owner, or on its left or upper pixel where it has none.

    The arguments are those of `encode_ownership`.
    """
    return contour_of(_checked_edges(labels, depth))


def encode_categories(
    contour: ArrayLike, category: ArrayLike, count: int
) -> Float[Array, "*batch h w count"]:
    """Splits a contour map into one channel for each category.

    Args:
      contour: `[..., H, W]`, as from `encode_contour`.
      category: `[..., H, W]`, each pixel's category from 0. Any other integer means none.
      count: The number of categories.
    """
    check_shape("category", jnp.shape(category), jnp.shape(contour))
    return one_hot(jnp.asarray(category), count) * as_probability(contour)[..., None]


def category_ownership(
    categories: ArrayLike, ownership: ArrayLike
) -> Float[Array, "*batch h w count channels"]:
    """Returns each category's own ownership map: the product of the two codes (Fig. 3)."""
    categories, ownership = as_probability(categories), as_ownership(ownership)
    check_shape("categories", categories.shape, (*ownership.shape[:-1], *categories.shape[-1:]))
    return categories[..., :, None] * ownership[..., None, :]
