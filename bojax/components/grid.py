"""Neighbours on the pixel grid."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array


def shifted(maps: Array, dy: int, dx: int, fill: float | None = None) -> Array:
    """Returns, at each pixel of `[..., H, W]`, the value at offset (dy, dx).

    Outside the frame that is `fill`, or by default the nearest pixel's value.
    """
    for axis, step in ((maps.ndim - 2, dy), (maps.ndim - 1, dx)):
        length = maps.shape[axis]
        margin = min(abs(step), length)
        kept, edge = ((margin, length), length - 1) if step > 0 else ((0, length - margin), 0)
        beyond = lax.slice_in_dim(maps, edge, edge + 1, axis=axis)
        beyond = beyond if fill is None else jnp.full_like(beyond, fill)
        parts = [lax.slice_in_dim(maps, *kept, axis=axis), *[beyond] * margin]
        maps = jnp.concatenate(parts if step > 0 else parts[::-1], axis)
    return maps


def canvas_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Rounds sides up to one of few lengths, so that maps of many sizes share compiled code.

    >>> canvas_shape((64, 100)), canvas_shape((375, 1242))
    ((64, 128), (384, 1280))
    """
    lengths = (32, 48, 64, 96, 128, 256, 384, 512, 768, 1024, 1280)
    return tuple(next((n for n in lengths if n >= side), side + -side % 512) for side in shape)
