"""Turns soft, thick maps into the border code that the rest of the filling-in works on.

The code is one uint16 a pixel. From the low bits up it holds the sides on which the owner may lie
(in the order of the four channels; none for a border without an owner), the strength, and flags.
"""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, UInt16

from bojax.coding.channels import as_ownership, as_probability, convert_channels
from bojax.components.bits import Bits, grow, pack, shrink, unpack
from bojax.components.loops import take
from bojax.components.thinning import thin
from bojax.errors import UserError, check_shape

Code = UInt16[Array, "h w"]

LEFT, RIGHT, BELOW, ABOVE = 1, 2, 4, 8
RED, GREEN = LEFT | BELOW, RIGHT | ABOVE
FULL = 63  # the greatest strength
LINE = 1 << 10  # on the centre line of a border
OUTSIDE = 1 << 11

# The strength along one border, at up to FULL for each pixel, has to fit into an int32.
MOST_PIXELS = 1 << 25

# A border pixel is at least this strong, and at least this share of its strongest neighbour.
FAINTEST = 0.3
RIDGE = 0.75
# A second channel counts as set if it has this share of the first.
BOTH = 0.8


def coded(sides: Array | int, strength: Array | float) -> Array:
    return (sides | jnp.asarray(FULL * strength + 0.5).astype(jnp.int32) << 4).astype(jnp.uint16)


def strength_of(code: Array) -> Array:
    return (code >> 4 & FULL).astype(jnp.int32)


def code_at(code: Code, y: Array, x: Array) -> Array:
    height, width = code.shape
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    return jnp.where(inside, take(code.ravel(), y * width + x), OUTSIDE).astype(jnp.int32)


def plane(code: Code, bits: int) -> Bits:
    return pack(code & bits != 0)


def planes(code: Code, *bits: int) -> list[Bits]:
    """Returns several planes from one kernel, which is quicker to compile."""
    return list(jax.vmap(lambda mask: pack(code & mask != 0))(jnp.array(bits, jnp.uint16)))


def ridge_planes(ridges: Code) -> list[Bits]:
    """Returns the border, red, green and outside pixels."""
    return planes(ridges, FULL << 4, RED, GREEN, OUTSIDE)


def _ridge(code: Code) -> Code:
    """Keeps the pixels that are not far below a neighbour. `code` has a margin of one pixel."""
    beside = jnp.maximum(code[1:-1, :-2], code[1:-1, 2:])
    peak = jnp.maximum(beside, jnp.maximum(code[:-2, 1:-1], code[2:, 1:-1]))
    own, peak = (strength_of(c).astype(jnp.float32) for c in (code[1:-1, 1:-1], peak))
    return jnp.where(own >= jnp.maximum(FAINTEST * FULL, RIDGE * peak), code[1:-1, 1:-1], 0)


def read_borders(
    ownership: Float[Array, "h w c"],
    contour: Float[Array, "h w"] | None,
    valid: Bool[Array, "h w"] | None,
) -> Code:
    """Keeps the ridges of the maps, and widens them to whole words with pixels that are outside."""
    if ownership.shape[-1] > 4:
        ownership = convert_channels(ownership, 4)
    channels = [ownership[..., c] for c in range(ownership.shape[-1])]
    strength = functools.reduce(jnp.maximum, channels)
    # A network may be surer of a border than of its owner. Well under half sure, it names none.
    either = strength if contour is None else jnp.maximum(strength, contour)
    least = jnp.maximum(BOTH * strength, either / 4)
    names = (RED, GREEN) if len(channels) == 2 else (LEFT, RIGHT, BELOW, ABOVE)
    sides = sum(jnp.where(c >= least, name, 0) for c, name in zip(channels, names, strict=True))
    code = (
        coded(sides, either) if valid is None else jnp.where(valid, coded(sides, either), OUTSIDE)
    )
    code = jnp.pad(code, ((1, 1), (1, 1 + -code.shape[1] % 32)), constant_values=OUTSIDE)
    return _ridge(code & OUTSIDE - 1) | code[1:-1, 1:-1] & OUTSIDE


def centre_lines(code: Code) -> Code:
    """Flags the borders' skeleton. Of a band three or more pixels thick only that is kept."""
    width = code.shape[1]
    border, red, green, _ = ridge_planes(code)
    lines = thin(border)
    # Opposite owners side by side are thin surfaces, not a thick border.
    thick = grow(shrink(border) & ~(grow(red) & grow(green)))
    return jnp.where(unpack(lines, width), code | LINE, jnp.where(unpack(thick, width), 0, code))


def checked_maps(
    ownership: ArrayLike, contour: ArrayLike | None, cues: ArrayLike | None, valid: ArrayLike | None
) -> tuple[Array, Array | None, Array | None, Array | None]:
    """Checks the shapes of a caller's maps, and gives each its one type."""
    ownership = as_ownership(ownership)
    grid = ownership.shape[:-1]
    if grid[-2] * max(grid[-1], 32) > MOST_PIXELS:
        raise UserError(f"a map can have up to {MOST_PIXELS:,} pixels, got {grid[-2:]}")
    if contour is not None:
        contour = as_probability(contour)
        check_shape("contour", contour.shape, grid)
    if cues is not None:
        cues = jnp.asarray(cues).astype(jnp.float32)
        if cues.shape[:-1] != grid or not cues.shape[-1]:
            raise UserError(f"cues must have shape {grid} and a feature axis, got {cues.shape}")
    if valid is not None:
        valid = jnp.asarray(valid).astype(bool)
        check_shape("valid", valid.shape, grid)
    return ownership, contour, cues, valid
