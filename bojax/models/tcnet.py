"""TcNet (Fig. 3): one encoder pyramid, and a decoder pyramid for each branch."""

from collections.abc import Mapping

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from bojax.models.layers import Conv, Dense


def _to_depth(maps: Array) -> Array:
    batch, height, width, _ = maps.shape
    blocks = maps.reshape(batch, height // 2, 2, width // 2, 2, -1)
    return blocks.swapaxes(2, 3).reshape(batch, height // 2, width // 2, -1)


def _to_space(maps: Array) -> Array:
    batch, height, width, _ = maps.shape
    blocks = maps.reshape(batch, height, width, 2, 2, -1)
    return blocks.swapaxes(2, 3).reshape(batch, 2 * height, 2 * width, -1)


def _fitted(maps: Array, height: int, width: int) -> Array:
    """Cuts maps to a size, or repeats their last row and column."""
    maps = maps[:, :height, :width]
    margins = ((0, 0), (0, height - maps.shape[1]), (0, width - maps.shape[2]), (0, 0))
    return jnp.pad(maps, margins, "edge")


class Block(nn.Module):
    """A residual 3 x 3 convolution. It has no normalisation, so no pixel depends on image size."""

    @nn.compact
    def __call__(self, maps: Array) -> Array:
        start_small = nn.initializers.variance_scaling(0.5, "fan_in", "normal")
        return maps + Conv(maps.shape[-1], (3, 3), kernel_init=start_small)(nn.relu(maps))


class Encoder(nn.Module):
    widths: tuple[int, ...]
    stem: tuple[int, int]

    @nn.compact
    def __call__(self, maps: Array, guides: Mapping[int, Array]) -> list[Array]:
        pyramid: list[Array] = []
        for level, width in enumerate(self.widths):
            # Moving pixels into channels loses nothing, and avoids narrow layers, which are slow.
            maps = _to_depth(maps)
            maps = Dense(width)(maps) if pyramid else Conv(width, self.stem)(maps)
            if level in guides:
                guide = Dense(width, name=f"guide_{level}")(guides[level])
                maps += _fitted(guide, *maps.shape[1:3])
            maps = Block()(Block()(maps))
            pyramid.append(maps)
        return pyramid


class Decoder(nn.Module):
    channels: int

    @nn.compact
    def __call__(self, pyramid: list[Array]) -> Array:
        *skips, maps = pyramid
        for skip in reversed(skips):
            maps = Block()(skip + _to_space(Dense(4 * skip.shape[-1])(nn.relu(maps))) / 2)
        head = Dense(4 * self.channels, kernel_init=nn.initializers.zeros, name="head")
        return _to_space(head(nn.relu(maps)))


class Probe(nn.Module):
    """A linear reading of a guide, interpolated to the input's size."""

    channels: int
    stride: int

    @nn.compact
    def __call__(self, guide: Array) -> Array:
        # Scaled down, since each step moves all of a thousand weights one way.
        read = Dense(self.channels, kernel_init=nn.initializers.zeros, name="head")(guide) / 20
        batch, rows, columns, _ = read.shape
        shape = (batch, self.stride * rows, self.stride * columns, self.channels)
        return jax.image.resize(read, shape, "linear")


class TcNet(nn.Module):
    """Maps input channels of any size to each branch's output at that size.

    `guides` are further channels by level, which join the encoder there. Level 0 has half the size.

    Attributes:
      widths: The channels at each level of the pyramids.
      branches: The name of each decoder, and its output channels.
      stem: The first convolution's height and width, in steps of two pixels.
      probes: The channels of a further output, `probe`, that is linear in the coarsest guide.
    """

    widths: tuple[int, ...]
    branches: tuple[tuple[str, int], ...]
    stem: tuple[int, int] = (3, 3)
    probes: int = 0

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "b h w c"], guides: Mapping[int, Array]
    ) -> dict[str, Float[Array, "b h w _"]]:
        _, height, width, _ = inputs.shape
        stride = 2 ** len(self.widths)
        padded = _fitted(inputs, height + -height % stride, width + -width % stride)
        pyramid = Encoder(self.widths, self.stem, name="encoder")(padded, guides)
        outputs = {name: Decoder(channels, name=name)(pyramid) for name, channels in self.branches}
        if self.probes:
            level = max(guides)
            outputs["probe"] = Probe(self.probes, 2 << level, name="probe")(guides[level])
        return {name: maps[:, :height, :width] for name, maps in outputs.items()}
