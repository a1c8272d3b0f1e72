"""Connection initiation: border pixels bind towards their owner, and all others to each other.

A border pixel binds to one neighbour only, so however wrong it is, nothing leaks through it.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Int, UInt32

from bojax.coding.channels import SIDES
from bojax.components.bits import Bits, grow, neighbour
from bojax.components.labelling import connect_pixels
from bojax.filling.borders import ABOVE, BELOW, FULL, LEFT, OUTSIDE, RIGHT, Code, planes


class Binding(NamedTuple):
    """The regions that the pixels bind into, and what parts them.

    Attributes:
      code: The borders.
      region: Each pixel's region, from 0 in raster order.
      total: The number of regions.
      cracks: The pixel sides across which nothing is bound: left sides, and below them upper ones.
      mouths: The cracks that lie across a surface one or two pixels thick, and so are no border.
      sideways: The border pixels whose owner lies to the left or right, not below or above.
    """

    code: Code
    region: Int[Array, "h w"]
    total: Int[Array, ""]
    cracks: UInt32[Array, "2*h words"]
    mouths: UInt32[Array, "2*h words"]
    sideways: Bits


def _settle(verdict: Array, signs: Array) -> Array:
    """Takes up a pair of signs, for upright and for level, where the verdict's two are tied."""
    decided = (verdict[0] ^ verdict[1])[None]
    return verdict & decided | signs & ~decided


def _by_colour(signs: Array, red: Bits) -> Array:
    """Turns signs for (upright, level) into those for an owner (up-left, down-right), or back."""
    return signs & red[None] | signs[::-1] & ~red[None]


def _runs_upright(border: Bits, red: Bits) -> Bits:
    """Returns where a border is nearer to vertical than to horizontal, as the encoder sees it.

    The nearest sign of either decides, and an exact diagonal is vertical.
    """
    left, right, below, above = (border & neighbour(border, dy, dx) for dy, dx in SIDES)
    upright, level = (below | above) & ~(left | right), (left | right) & ~(below | above)
    # At a corner, the way to the owner leads along the border.
    corner = (left | right) & (below | above)
    inward = corner & (red & left | ~red & right), corner & (red & below | ~red & above)

    def look_further(_: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        sides, verdict = jax.vmap(grow)(carry[0]) & border[None], carry[1]
        return sides, _settle(verdict, _by_colour(sides, red))

    straight, nearest = jnp.stack([below & above, left & right]), jnp.stack([upright, level])
    verdict = _settle(_settle(straight, jnp.stack(inward)), nearest)
    # On a surface two pixels thick, every pixel has neighbours both ways.
    verdict = _settle(verdict, jax.vmap(grow)(straight) & corner[None])
    # Further off, a sign tells on which side of a rising contour the owner lies, in either colour.
    upright, level = lax.fori_loop(0, 3, look_further, (_by_colour(nearest, red), verdict))[1]
    return upright | ~level


def bind_pixels(code: Code) -> Binding:
    border, outside, left, right, below, above = planes(
        code, FULL << 4, OUTSIDE, LEFT, RIGHT, BELOW, ABOVE
    )
    inside, free = ~outside, ~outside & ~border
    owned = left | right | below | above

    # Two channels leave the axis open. The contour's own direction settles it.
    sideways = (left | right) & (_runs_upright(border, left | below) | ~(below | above))
    left, right = left & sideways, right & sideways
    below, above = below & ~sideways, above & ~sideways

    # Where red and green face each other with nothing between, they are one thin surface (Fig. 15).
    narrow = left & (right | neighbour(right, 0, -1)) | right & neighbour(left, 0, 1)
    flat = above & (below | neighbour(below, -1, 0)) | below & neighbour(above, 1, 0)
    thin = narrow | flat

    # A border without an owner lies on the left or upper pixel, so a free pixel there is its own.
    unowned = border & ~owned
    beside_free = neighbour(free, 0, -1) | ~neighbour(free, -1, 0) & ~neighbour(unowned, -1, 0)
    to_left = free & neighbour(free, 0, -1) | thin & neighbour(thin, 0, -1)
    to_left |= left & ~thin | neighbour(right & ~thin, 0, -1) | unowned & beside_free
    to_above = free & neighbour(free, -1, 0) | thin & neighbour(thin, -1, 0)
    to_above |= above & ~thin | neighbour(below & ~thin, -1, 0) | unowned & ~beside_free

    has_left, has_above = inside & neighbour(inside, 0, -1), inside & neighbour(inside, -1, 0)
    to_left, to_above = to_left & has_left, to_above & has_above
    regions = connect_pixels(inside, to_left, to_above, code.shape[1])
    cracks = jnp.concatenate([has_left & ~to_left, has_above & ~to_above])

    def mouths(thin: Bits, parallel: Bits, dy: int, dx: int) -> Bits:
        # A free pixel with such a surface at its side as well is a cell of a fine checkerboard.
        way_on = parallel | free & ~neighbour(thin, dx, dy) & ~neighbour(thin, -dx, -dy)
        return thin & neighbour(way_on, dy, dx) | way_on & neighbour(thin, dy, dx)

    across = [mouths(flat, below | above, 0, -1), mouths(narrow, left | right, -1, 0)]
    return Binding(code, *regions, cracks, jnp.concatenate(across), sideways)
