"""Edges: what lies across each of a pixel's four sides. All the other codes derive from them.

An edge map is uint8 `[..., H, W, 4]`, in the order of the four ownership channels. Entry 0 is thus
the pixel's *right* side, where a border that the pixel owns has its owner on the left. Unlike the
channel code it has no ties and no smoothing, so it can be mirrored and turned without loss.
"""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, UInt8

from bojax.coding.channels import SIDES, channel_of, check_channels, one_hot
from bojax.components.grid import shifted

# OUTLINES is OWNS for a border that the ownership code leaves empty, such as an uncategorised one.
SAME, TOUCHES, BEHIND, OWNS, OUTLINES = range(5)

Edges = UInt8[Array, "*batch h w 4"]

# The (dy, dx) across a pixel's right and lower sides. Between them they hold every crack once.
ACROSS = ((0, 1), (1, 0))


def edges_of(
    borders: ArrayLike | Sequence[ArrayLike], leads: ArrayLike | Sequence[ArrayLike]
) -> Edges:
    """Returns the edges of cracks, which are given for each direction in `ACROSS`.

    Args:
      borders: Whether a border runs between a pixel and the next.
      leads: Positive if the pixel is in front, negative if the next one is, and else 0.
    """
    leads = jnp.asarray(leads)
    kinds = jnp.where(leads > 0, OWNS, jnp.where(leads < 0, BEHIND, TOUCHES))
    right, lower = jnp.where(jnp.asarray(borders), kinds, SAME).astype(jnp.uint8)
    # Seen from the other pixel, OWNS and BEHIND change places. They differ in the lowest bit.
    left, upper = (
        shifted(k ^ (k >> 1), -dy, -dx, SAME)
        for k, (dy, dx) in zip((right, lower), ACROSS, strict=True)
    )
    return jnp.stack([right, left, upper, lower], -1)


def owner_is_known(edges: Edges) -> Bool[Array, "*batch h w"]:
    """Returns where ownership is learned and scored: all but around borders without an owner."""

    def around(kind: int) -> Array:
        mask = (edges == kind).any(-1)
        for dy, dx in ACROSS:
            mask |= shifted(mask, dy, dx) | shifted(mask, -dy, -dx)
        return mask

    return ~around(TOUCHES) | around(OWNS)


def contour_of(edges: Edges) -> Float[Array, "*batch h w"]:
    """Draws each border on its owner, or on its left or upper pixel if it has none."""
    shared = (edges[..., 0] == TOUCHES) | (edges[..., 3] == TOUCHES)
    return ((edges >= OWNS).any(-1) | shared).astype(jnp.float32)


def owner_normals(edges: Edges) -> Int[Array, "2 *batch h w"]:
    """Returns (dy, dx) towards the owner, on both pixels of each owned crack."""
    lead = (edges == OWNS).astype(jnp.int32) - (edges == BEHIND).astype(jnp.int32)
    return jnp.stack([lead[..., 2] - lead[..., 3], lead[..., 1] - lead[..., 0]])


def ownership_of(edges: Edges, channels: int) -> Float[Array, "*batch h w channels"]:
    """Puts each owned edge into the channel of its contour's smoothed normal."""
    check_channels(channels)
    kinds = jnp.moveaxis(edges, -1, 0)
    owns = (kinds == OWNS).astype(jnp.int32)

    # Normals diffuse within a surface only, so other contours at a junction do not bend them.
    # Integers keep an exact diagonal exact. Six steps smooth as a Gaussian of 1.5 pixels does.
    def diffuse(_: Array, normal: Array) -> Array:
        return normal + sum(
            jnp.where(kind[None] == SAME, shifted(normal, -dy, -dx), normal)
            for kind, (dy, dx) in zip(kinds, SIDES, strict=True)
        )

    ny, nx = lax.fori_loop(0, 6, diffuse, jnp.stack([owns[2] - owns[3], owns[1] - owns[0]]))
    # A normal that suits none of a pixel's edges comes from a corner or a neck nearby. So does a
    # faint one at a pixel with a single edge.
    along = jnp.stack([ny * dy + nx * dx for dy, dx in SIDES]) * owns
    faint = jnp.where(owns.sum(0) == 1, 5**6 // 4, 0)
    suits = 2 * along.max(0) > jnp.maximum(jnp.maximum(abs(ny), abs(nx)), faint)
    code = jnp.zeros((*edges.shape[:-1], channels), jnp.float32)
    for side, (dy, dx) in enumerate(SIDES):
        # On a thin surface the two sides' normals cancel, and the edge keeps its own.
        agrees = suits & (along[side] > 0) & (owns[side ^ 1] == 0)
        channel = channel_of(jnp.where(agrees, ny, dy), jnp.where(agrees, nx, dx), channels)
        code = jnp.maximum(code, one_hot(jnp.where(owns[side] == 1, channel, -1), channels))
    return code


def reorient_edges(
    edges: UInt8[np.ndarray, "h w 4"], *, flip_y: bool, flip_x: bool, transpose: bool
) -> UInt8[np.ndarray, "h w 4"]:
    """Renames the sides after the pixels were flipped, and then transposed."""
    left, right = (1, 0) if flip_x else (0, 1)
    below, above = (3, 2) if flip_y else (2, 3)
    return edges[..., [above, below, right, left] if transpose else [left, right, below, above]]


def resample_edges(
    edges: UInt8[np.ndarray, "h w 4"], rows: Int[np.ndarray, " m"], columns: Int[np.ndarray, " n"]
) -> UInt8[np.ndarray, "m n 4"]:
    """Returns the edges among rows and columns that may repeat or skip. Contours stay closed."""

    def between(cracks: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Returns, for each chosen row, what it and the next one have between them."""
        # Of several cracks the one that the first pixel leads most is kept, with its other side.
        packed = np.maximum.reduceat(cracks[0] << 3 | cracks[1], chosen)
        packed[np.diff(chosen, append=chosen[-1]) == 0] = SAME
        return np.stack([packed >> 3, np.roll(packed & 7, 1, 0)])

    down, across = edges[:, columns], edges[rows].swapaxes(0, 1)
    lower, upper = between(np.stack([down[..., 3], np.roll(down[..., 2], -1, 0)]), rows)
    right, left = between(np.stack([across[..., 0], np.roll(across[..., 1], -1, 0)]), columns)
    return np.stack([right.T, left.T, upper, lower], -1)
