"""The contrast input stage, with which a drawing looks the same in any ink on any ground."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from bojax.components.grid import shifted


def contrast_channels(image: Float[Array, "b h w c"]) -> Float[Array, "b h w c+4"]:
    """Returns the colours about their mean, and how much they change in four directions.

    Both are scaled by the image's own range. A root lifts faint lines towards strong ones.
    """
    centred = image - image.mean((1, 2), keepdims=True)
    centred /= jnp.maximum(abs(centred).max((1, 2, 3), keepdims=True), 0.05)
    planes = [centred[..., colour] for colour in range(image.shape[-1])]
    steps = [
        jnp.sqrt(sum(abs(shifted(p, dy, dx) - p) for p in planes) / len(planes) + 0.01) - 0.1
        for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    return jnp.concatenate([centred, 3 * jnp.stack(steps, -1)], -1)
