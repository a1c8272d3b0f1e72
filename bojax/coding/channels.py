"""Ownership channels: which owner directions each one stands for, and conversions.

The red half of the circle runs anticlockwise on screen from up-left, through left and below, to
down-right. It is cut into equal sectors, which are the even channels. Channel 2k + 1 is opposite
to channel 2k.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, Real

from bojax.components.grid import shifted
from bojax.errors import UserError, check_map

CHANNEL_COUNTS = (2, 4, 8, 16)

# (dy, dx) towards the owner, for the four channels left, right, below and above.
SIDES = ((0, -1), (0, 1), (1, 0), (-1, 0))


def check_channels(channels: int) -> None:
    if channels not in CHANNEL_COUNTS:
        raise UserError(f"ownership has 2, 4, 8 or 16 channels, got {channels}")


def as_probability(values: ArrayLike) -> Array:
    """Returns float32 from 0 to 1. uint8 runs from 0 to 255, and NaN is 0."""
    values = jnp.asarray(values)
    scaled = values.astype(jnp.float32) / (255 if values.dtype == jnp.uint8 else 1)
    return jnp.where(scaled > 0, jnp.minimum(scaled, 1), 0)


def as_ownership(ownership: ArrayLike) -> Float[Array, "*batch h w c"]:
    ownership = as_probability(ownership)
    check_map("ownership", ownership, channels=True)
    check_channels(ownership.shape[-1])
    return ownership


def channel_angles(channels: int) -> Float[np.ndarray, " channels"]:
    """Returns the middle of each channel's sector, in degrees anticlockwise from the right.

    >>> channel_angles(4).tolist()
    [180.0, 0.0, 270.0, 90.0]
    """
    check_channels(channels)
    pair, green = np.divmod(np.arange(channels), 2)
    return (135 + (pair + 0.5) * 360 / channels + 180 * green) % 360


def channel_of(dy: Real[Array, "*n"], dx: Real[Array, "*n"], channels: int) -> Int[Array, "*n"]:
    """Returns the channel of an owner direction. Comparisons keep axes and diagonals exact."""
    sideways = abs(dx) >= abs(dy)
    green = jnp.where(sideways, dx > 0, dy < 0)
    along = abs(jnp.where(sideways, dx, dy)).astype(jnp.float32)
    across = jnp.where(sideways, dy, dx).astype(jnp.float32) * jnp.where(green, -1.0, 1.0)
    limit = along * float(np.tan(np.pi / 8))
    quarter = sum((across >= edge).astype(jnp.int32) for edge in (-limit, 0, limit))
    pair = (jnp.where(sideways, 0, 4) + quarter) // (16 // channels)
    return 2 * pair + green.astype(jnp.int32)


def one_hot(channel: Int[Array, "*n"], channels: int) -> Float[Array, "*n channels"]:
    return jnp.stack([channel == c for c in range(channels)], -1).astype(jnp.float32)


def ownership_from_direction(
    direction: ArrayLike, contour: ArrayLike | None = None, *, channels: int = 2
) -> Float[Array, "*batch h w channels"]:
    """Returns the ownership code of (dy, dx) vectors that point towards the owner.

    Args:
      direction: `[..., H, W, 2]`, of any length. A zero vector has no owner.
      contour: `[..., H, W]`, the strength to give each pixel. By default 1.
      channels: 2, 4, 8 or 16.
    """
    direction = jnp.asarray(direction, jnp.float32)
    check_channels(channels)
    if direction.shape[-1:] != (2,):
        raise UserError(f"direction must be [..., H, W, 2], got shape {direction.shape}")
    strength = 1.0 if contour is None else as_probability(contour)
    strength = jnp.where(abs(direction).sum(-1) > 0, strength, 0)
    channel = channel_of(direction[..., 0], direction[..., 1], channels)
    return one_hot(channel, channels) * strength[..., None]


def smooth(maps: Array, passes: int) -> Array:
    """Blurs `[..., H, W]` like a Gaussian whose variance is half of `passes`."""
    for dy, dx in ((0, 1), (1, 0)) * passes:
        maps = (shifted(maps, dy, dx) + 2 * maps + shifted(maps, -dy, -dx)) / 4
    return maps


def _place_in_sector(ownership: Array) -> Array:
    """Returns where the contour's normal lies in each pair's sector, from 0 to 1.

    The normal is the main axis of the structure tensor. Without one, it is the sector's middle.
    """
    ridge = smooth(ownership.max(-1), 1)
    dy = shifted(ridge, 1, 0) - shifted(ridge, -1, 0)
    dx = shifted(ridge, 0, 1) - shifted(ridge, 0, -1)
    cosine, sine = smooth(jnp.stack([dx * dx - dy * dy, -2 * dx * dy]), 3)
    normal = jnp.degrees(jnp.arctan2(sine, cosine)) / 2
    channels = ownership.shape[-1]
    offset = jnp.stack([normal - float(a) for a in channel_angles(channels)[::2]], -1)
    place = jnp.clip(0.5 + ((offset + 90) % 180 - 90) * channels / 360, 0, 1)
    return jnp.where((jnp.hypot(sine, cosine) > 1e-12)[..., None], place, 0.5)


def owner_direction(ownership: ArrayLike) -> Float[Array, "*batch h w 2"]:
    """Returns unit vectors (dy, dx) towards the owner, and zeros where no channel is set.

    The strongest channel gives the sector, and the contour's shape the angle within it.
    """
    ownership = as_ownership(ownership)
    channels = ownership.shape[-1]
    channel = ownership.argmax(-1).astype(jnp.int32)
    place = (_place_in_sector(ownership) * one_hot(channel // 2, channels // 2)).sum(-1)
    # Staying off the sector's edges keeps the vector in its own channel.
    turns = (channel // 2).astype(jnp.float32) + jnp.clip(place, 1e-3, 1 - 1e-3)
    angle = jnp.radians(135 + turns * 360 / channels + jnp.where(channel % 2 == 1, 180, 0))
    direction = jnp.stack([-jnp.sin(angle), jnp.cos(angle)], -1)
    return jnp.where(ownership.max(-1, keepdims=True) > 0, direction, 0)


def convert_channels(ownership: ArrayLike, channels: int) -> Float[Array, "*batch h w channels"]:
    """Returns the same ownership in another number of channels.

    Folding to fewer is exact. Unfolding to more takes the angle from the contour's shape, and
    folds back to the original.
    """
    ownership = as_ownership(ownership)
    check_channels(channels)
    *grid, given = ownership.shape
    if channels <= given:
        folded = ownership.reshape(*grid, channels // 2, given // channels, 2).max(-2)
        return folded.reshape(*grid, channels)
    parts = channels // given
    part = jnp.minimum((_place_in_sector(ownership) * parts + 1e-3).astype(jnp.int32), parts - 1)
    unfolded = ownership.reshape(*grid, given // 2, 1, 2) * one_hot(part, parts)[..., None]
    return unfolded.reshape(*grid, channels)
