"""Neighbours on the pixel grid."""

import jax.numpy as jnp
from jaxtyping import Array


def shifted(maps: Array, dy: int, dx: int, fill: float | None = None) -> Array:
    """Returns, at each pixel of `[..., H, W]`, the value at offset (dy, dx).

    Outside the frame that is `fill`, or by default the nearest pixel's value.
    """
    height, width = maps.shape[-2:]
    top, left = max(dy, 0), max(dx, 0)
    margins = [(0, 0)] * (maps.ndim - 2) + [(top - dy, top), (left - dx, left)]
    if fill is None:
        padded = jnp.pad(maps, margins, mode="edge")
    else:
        padded = jnp.pad(maps, margins, constant_values=fill)
    return padded[..., top : top + height, left : left + width]
