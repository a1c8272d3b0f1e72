"""Flax's dense and convolutional layers, written so that XLA has quick gradients for them."""

import flax.linen as nn
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float


def _biased(layer: nn.Module, rows: Float[Array, "n c"]) -> Float[Array, "n c"]:
    """Adds the bias as a product, whose gradient takes a fraction of the time of a sum's."""
    bias = layer.param("bias", nn.initializers.zeros, rows.shape[1:])
    return rows + jnp.ones((len(rows), 1), rows.dtype) @ bias[None]


class Dense(nn.Module):
    features: int
    kernel_init: nn.initializers.Initializer = nn.linear.default_kernel_init

    @nn.compact
    def __call__(self, maps: Float[Array, "b h w c"]) -> Float[Array, "b h w features"]:
        kernel = self.param("kernel", self.kernel_init, (maps.shape[-1], self.features))
        # With more than two axes, the gradient would begin by transposing the maps.
        rows = maps.reshape(-1, maps.shape[-1]) @ kernel
        return _biased(self, rows).reshape(*maps.shape[:-1], -1)


class Conv(nn.Module):
    features: int
    window: tuple[int, int]
    kernel_init: nn.initializers.Initializer = nn.linear.default_kernel_init

    @nn.compact
    def __call__(self, maps: Float[Array, "b h w c"]) -> Float[Array, "b h w features"]:
        shape = (*self.window, maps.shape[-1], self.features)
        kernel, axes = self.param("kernel", self.kernel_init, shape), ("NHWC", "HWIO", "NHWC")
        maps = lax.conv_general_dilated(maps, kernel, (1, 1), "SAME", dimension_numbers=axes)
        return _biased(self, maps.reshape(-1, self.features)).reshape(maps.shape)
