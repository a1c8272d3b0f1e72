"""Layered disparity: Near resolves what is close, and Far keeps distant surfaces apart."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float


def near_disparity(depth: ArrayLike, *, k: float = 1.0) -> Float[Array, "*shape"]:
    """Returns k / depth (Eq. 3.1): 0 for the sky, and NaN where depth is unknown.

    Args:
      depth: Distance from the camera.
      k: Focal length times baseline gives pixels.
    """
    depth = jnp.asarray(depth, jnp.float32)
    return jnp.where(depth > 0, k / depth, jnp.nan)


def far_disparity(near: ArrayLike, *, offset: float = 1.0) -> Float[Array, "*shape"]:
    """Returns logarithmic disparity (Eq. 3.2) from Near disparity.

    It is log(1 + near / offset), which is C - log(depth) well above `offset`. Unlike that, it is
    finite and in order at zero, and is mirrored for the negative disparities of a stereogram.

    >>> far_disparity(jnp.array([-3.0, 0.0, 3.0])).round(2).tolist()  # doctest: +ELLIPSIS
    [-1.38..., 0.0, 1.38...]
    """
    near = jnp.asarray(near, jnp.float32)
    return jnp.sign(near) * jnp.log1p(abs(near) / offset)


def layered_disparity(
    depth: ArrayLike, *, k: float = 1.0, offset: float = 1.0
) -> Float[Array, "*shape 2"]:
    """Returns the channels (Near, Far). See `near_disparity` and `far_disparity`."""
    near = near_disparity(depth, k=k)
    return jnp.stack([near, far_disparity(near, offset=offset)], -1)
