"""Binary maps packed 32 pixels to a word, so that one operation acts on 32 of them.

Bit `i` of word `j` is column `32 j + i`. A pixel's *position* is its index among all the bits.
"""

import functools
import operator
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int, UInt32

from bojax.components.loops import running_sum, take

Bits = UInt32[Array, "h words"]

# The eight neighbours (dy, dx), anticlockwise from the right.
RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


@jax.jit(inline=True)
def pack(mask: Bool[Array, "h w"]) -> Bits:
    height, width = mask.shape
    octets = jnp.pad(mask, ((0, 0), (0, -width % 32))).astype(jnp.uint8).reshape(height, -1, 8, 4)
    # The product moves the low bit of each of four bytes into the top four bits.
    nibbles = (lax.bitcast_convert_type(octets, jnp.uint32) * jnp.uint32(0x10204080)) >> 28
    return (nibbles << jnp.arange(0, 32, 4, dtype=jnp.uint32)[None, None]).sum(-1, dtype=jnp.uint32)


def to_pixels(per_bit: Array, width: int) -> Array:
    """Turns `[H, words, 32]` into `[H, W]`."""
    return per_bit.reshape(len(per_bit), -1)[:, :width]


def _lanes() -> UInt32[Array, "1 1 32"]:
    return jnp.arange(32, dtype=jnp.uint32)[None, None]


def unpack(bits: Bits, width: int) -> Bool[Array, "h w"]:
    return to_pixels((bits[..., None] >> _lanes()) & 1 == 1, width)


@jax.jit(static_argnums=(1, 2), inline=True)
def neighbour(bits: Bits, dy: int, dx: int) -> Bits:
    """Returns, at each pixel, the bit of one of its eight neighbours, and 0 outside."""
    height, words = bits.shape
    padded = lax.pad(bits, jnp.uint32(0), ((1, 1, 0), (1, 1, 0)))
    here, beside = (padded[1 + dy :, 1 + step :][:height, :words] for step in (0, dx))
    if dx == 0:
        return here
    return here >> 1 | beside << 31 if dx > 0 else here << 1 | beside >> 31


def _ones(words: Array) -> Array:
    return lax.population_count(words).astype(jnp.int32)


def _ones_through(words: Array, lane: Array) -> Array:
    return _ones(words << (31 - lane).astype(jnp.uint32))


def bit_at(bits: Bits, position: Int[Array, "*n"]) -> Bool[Array, "*n"]:
    return (take(bits.ravel(), position >> 5) >> (position & 31).astype(jnp.uint32)) & 1 == 1


class Marks(NamedTuple):
    """The set pixels of a map as a list in raster order, which is never written out."""

    bits: Bits
    before: Int[Array, " h*words"]
    length: Int[Array, ""]

    def rank(self, position: Int[Array, "*n"]) -> Int[Array, "*n"]:
        """Returns the index of the last mark at or before each position."""
        word = position >> 5
        within = _ones_through(take(self.bits.ravel(), word), position & 31)
        return take(self.before, word) + within - 1

    def ranks(self, width: int) -> Int[Array, "h w"]:
        """Returns `rank` at every pixel."""
        within = _ones_through(self.bits[..., None], _lanes())
        return to_pixels(self.before.reshape(self.bits.shape)[..., None] + within - 1, width)

    def position(self, index: Int[Array, " n"]) -> Int[Array, " n"]:
        """Returns where the marks with these indices lie, by two binary searches."""
        depth = len(self.before).bit_length()

        def descend(level: Array, word: Array) -> Array:
            probe = jnp.minimum(word + (1 << depth - 1 >> level), len(self.before) - 1)
            return jnp.where(take(self.before, probe) <= index, probe, word)

        word = lax.fori_loop(jnp.int32(0), jnp.int32(depth), descend, index * 0)
        bits, skip = take(self.bits.ravel(), word), index - take(self.before, word)
        lane = jnp.zeros_like(index)
        for stride in (16, 8, 4, 2, 1):
            lane += stride * (_ones_through(bits, lane + stride - 1) <= skip).astype(jnp.int32)
        return word * 32 + lane


def marks(bits: Bits) -> Marks:
    ones = _ones(bits.ravel())
    through = running_sum(ones)
    return Marks(bits, through - ones, through[-1])


def grow(bits: Bits) -> Bits:
    """Dilates by one pixel, diagonals included."""
    return functools.reduce(operator.or_, (neighbour(bits, *step) for step in RING), bits)


def shrink(bits: Bits) -> Bits:
    """Erodes by one pixel, diagonals included."""
    return functools.reduce(operator.and_, (neighbour(bits, *step) for step in RING), bits)
