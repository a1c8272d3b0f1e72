"""End-stopped points: where contours end, turn and meet."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool

from bojax.components.bits import RING, grow, neighbour, unpack
from bojax.components.grid import shifted
from bojax.components.loops import per_image
from bojax.filling.borders import LINE, centre_lines, checked_maps, plane, read_borders
from bojax.filling.ends import branches, open_ends, open_places

# How far smoothing along a contour must move a point, in pixels, for it to be a corner.
CORNER_SHIFT = 0.85


class EndStops(NamedTuple):
    """Boolean maps of the points where a contour stops, turns sharply, or meets others."""

    ends: Bool[Array, "*batch h w"]
    corners: Bool[Array, "*batch h w"]
    junctions: Bool[Array, "*batch h w"]


def _corners(lines: Bool[Array, "h w"], elsewhere: Bool[Array, "h w"]) -> Bool[Array, "h w"]:
    """Finds where averaging a point with its neighbours along the line moves it the most."""
    beside = [shifted(lines, dy, dx, False).astype(jnp.float32)[None] for dy, dx in RING]

    def smooth(_: Array, moved: Array) -> Array:
        pulls = (
            on * (shifted(moved, dy, dx, 0) + jnp.array([dy, dx], jnp.float32)[:, None, None])
            for on, (dy, dx) in zip(beside, RING, strict=True)
        )
        return (moved + sum(pulls)) / (1 + sum(beside))

    moved = lax.fori_loop(0, 8, smooth, 0 * jnp.concatenate(beside[:2]))
    bend = jnp.where(lines, jnp.round(jnp.hypot(*moved), 3), 0)
    peak = (bend > CORNER_SHIFT) & ~elsewhere
    for dy, dx in RING:
        other = shifted(bend, dy, dx, 0)
        peak &= bend > other if (dy, dx) < (0, 0) else bend >= other
    return peak


@jax.jit
def end_stopped_points(
    ownership: ArrayLike, *, contour: ArrayLike | None = None, valid: ArrayLike | None = None
) -> EndStops:
    """Finds the ends, corners and junctions of the borders' centre lines.

    A change of channel along a contour is none of these. The arguments are as in `fill_surfaces`.
    """
    ownership, contour, _, valid = checked_maps(ownership, contour, None, valid)

    def find(ownership: Array, contour: Array | None, valid: Array | None) -> EndStops:
        code = centre_lines(read_borders(ownership, contour, valid))
        width = ownership.shape[1]
        lines = plane(code, LINE)
        one, two, three, *_ = branches(lines)
        # Four lines can also meet in a block of 2 x 2, in which no pixel has three branches.
        pairs = lines & neighbour(lines, 0, 1)
        junctions = three | pairs & neighbour(pairs, 1, 0)
        near_others = unpack(grow(grow(grow(junctions | one & ~two))), width)
        corners = _corners(unpack(lines, width), near_others)
        return EndStops(
            unpack(open_ends(lines, open_places(code, lines)), width),
            corners,
            unpack(junctions, width),
        )

    return per_image(find, ownership.ndim - 3)(ownership, contour, valid)
