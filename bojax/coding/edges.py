"""Edges: what lies across each of a pixel's four sides. All the other codes derive from them.

An edge map is uint8 `[..., H, W, 4]`, in the order of the four ownership channels. Entry 0 is thus
the pixel's *right* side, where a border that the pixel owns has its owner on the left. Unlike the
channel code it has no ties and no smoothing, so it can be mirrored and turned without loss.
"""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Real, UInt8

from bojax.coding.channels import SIDES, channel_of, check_channels, one_hot
from bojax.components.grid import shifted

SAME, TOUCHES, BEHIND, OWNS = range(4)

Edges = UInt8[Array, "*batch h w 4"]

# Without labels, the least jump in depth that is a border, as a share of the depth.
MIN_JUMP = 0.02


def find_edges(labels: Int[Array, "*batch h w"] | None, depth: Real[Array, "*batch h w"]) -> Edges:
    """Returns the edges between labels, or at jumps in depth if there are none. The nearer owns."""
    depth = depth.astype(jnp.float32)
    depth = jnp.where(depth > 0, depth, jnp.nan)
    sides = []
    for dy, dx in SIDES:
        beyond = shifted(depth, -dy, -dx)
        if labels is None:
            border = _jumps(1 / depth, -dy, -dx)
        else:
            border = labels != shifted(labels, -dy, -dx)
        kind = jnp.where(depth < beyond, OWNS, jnp.where(depth > beyond, BEHIND, TOUCHES))
        sides.append(jnp.where(border, kind, SAME))
    return jnp.stack(sides, -1).astype(jnp.uint8)


def _jumps(nearness: Array, dy: int, dx: int) -> Array:
    """Finds steps that neither side's slope explains. A plane is linear in inverse depth."""
    beyond = shifted(nearness, dy, dx)
    step = beyond - nearness
    before, after = (shifted(step, k * dy, k * dx, jnp.nan) for k in (-1, 1))
    # The last step along an axis is 0 only because the frame is there.
    after = jnp.where(shifted(jnp.ones_like(step, bool), 2 * dy, 2 * dx, False), after, jnp.nan)
    low, high = (jnp.nan_to_num(f(before, after)) for f in (jnp.fmin, jnp.fmax))
    return abs(step - jnp.clip(step, low, high)) > MIN_JUMP * jnp.maximum(nearness, beyond)


def contour_of(edges: Edges) -> Float[Array, "*batch h w"]:
    """Draws each border on its owner, or on its left or upper pixel if it has none."""
    shared = (edges[..., 0] == TOUCHES) | (edges[..., 3] == TOUCHES)
    return ((edges == OWNS).any(-1) | shared).astype(jnp.float32)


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
