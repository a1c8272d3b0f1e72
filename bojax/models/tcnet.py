"""TcNet (Fig. 3): one encoder pyramid, and a decoder pyramid for each branch."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float


def _to_depth(maps: Array) -> Array:
    batch, height, width, _ = maps.shape
    blocks = maps.reshape(batch, height // 2, 2, width // 2, 2, -1)
    return blocks.swapaxes(2, 3).reshape(batch, height // 2, width // 2, -1)


def _to_space(maps: Array) -> Array:
    batch, height, width, _ = maps.shape
    blocks = maps.reshape(batch, height, width, 2, 2, -1)
    return blocks.swapaxes(2, 3).reshape(batch, 2 * height, 2 * width, -1)


class Block(nn.Module):
    """A residual 3 x 3 convolution. It has no normalisation, so no pixel depends on image size."""

    @nn.compact
    def __call__(self, maps: Array) -> Array:
        start_small = nn.initializers.variance_scaling(0.5, "fan_in", "normal")
        return maps + nn.Conv(maps.shape[-1], (3, 3), kernel_init=start_small)(nn.relu(maps))


class Encoder(nn.Module):
    widths: tuple[int, ...]
    stem: tuple[int, int]

    @nn.compact
    def __call__(self, maps: Array) -> list[Array]:
        pyramid: list[Array] = []
        for width in self.widths:
            # Moving pixels into channels loses nothing, and avoids narrow layers, which are slow.
            maps = _to_depth(maps)
            maps = nn.Dense(width)(maps) if pyramid else nn.Conv(width, self.stem)(maps)
            maps = Block()(Block()(maps))
            pyramid.append(maps)
        return pyramid


class Decoder(nn.Module):
    channels: int

    @nn.compact
    def __call__(self, pyramid: list[Array]) -> Array:
        *skips, maps = pyramid
        for skip in reversed(skips):
            maps = Block()(skip + _to_space(nn.Dense(4 * skip.shape[-1])(nn.relu(maps))) / 2)
        head = nn.Dense(4 * self.channels, kernel_init=nn.initializers.zeros, name="head")
        return _to_space(head(nn.relu(maps)))


class TcNet(nn.Module):
    """Maps input channels of any size to each branch's output at that size.

    Attributes:
      widths: The channels at each level of the pyramids.
      branches: The name of each decoder, and its output channels.
      stem: The first convolution's height and width, in steps of two pixels.
    """

    widths: tuple[int, ...]
    branches: tuple[tuple[str, int], ...]
    stem: tuple[int, int] = (3, 3)

    @nn.compact
    def __call__(self, inputs: Float[Array, "b h w c"]) -> dict[str, Float[Array, "b h w _"]]:
        _, height, width, _ = inputs.shape
        stride = 2 ** len(self.widths)
        margins = ((0, 0), (0, -height % stride), (0, -width % stride), (0, 0))
        pyramid = Encoder(self.widths, self.stem, name="encoder")(jnp.pad(inputs, margins, "edge"))
        return {
            name: Decoder(channels, name=name)(pyramid)[:, :height, :width]
            for name, channels in self.branches
        }
