"""Connection initiation: border pixels bind towards their owner, and all others to each other.

A border pixel binds to one neighbour only, so however wrong it is, nothing leaks through it.
"""

from typing import NamedTuple

import jax.numpy as jnp

from bojax.coding.channels import SIDES
from bojax.components.bits import Bits, grow, neighbour
from bojax.components.labelling import Regions, connect_pixels
from bojax.filling.borders import FULL, Code, plane


class Cracks(NamedTuple):
    """The pixel sides that may part two regions: all left sides, then all upper sides below them.

    Attributes:
      bits: The sides across which nothing is bound.
      ours: Those where this pixel owns the border.
      theirs: Those where the neighbour does.
      mouths: Those that lie across a thin surface, and so are no border.
    """

    bits: Bits
    ours: Bits
    theirs: Bits
    mouths: Bits


def _runs_upright(border: Bits) -> Bits:
    """Returns where a border is nearer to vertical than to horizontal, as the encoder sees it.

    The nearest sign of either decides, and an exact diagonal is vertical.
    """
    left, right, below, above = (border & neighbour(border, dy, dx) for dy, dx in SIDES)
    upright, level = (below | above) & ~(left | right), (left | right) & ~(below | above)
    signs = [(below & above, left & right), (upright, level)]
    for _ in range(2):
        signs.append((grow(signs[-1][0]) & border, grow(signs[-1][1]) & border))
    verdict = border
    for upright, level in reversed(signs):
        verdict = (verdict | upright & ~level) & ~(level & ~upright)
    return verdict


def bind_pixels(code: Code, inside: Bits) -> tuple[Regions, Cracks]:
    border = plane(code, FULL << 4)
    free = inside & ~border
    left, right, below, above = (plane(code, 1 << side) for side in range(4))
    owned = left | right | below | above

    # Two channels leave the axis open. The contour's own direction settles it.
    sideways = (left | right) & (_runs_upright(border) | ~(below | above))
    left, right, below, above = (
        left & sideways,
        right & sideways,
        below & ~sideways,
        above & ~sideways,
    )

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

    def cracks(dy: int, dx: int, bound: Bits, away: Bits, towards: Bits, across: Bits) -> Cracks:
        def beyond(bits: Bits) -> Bits:
            return neighbour(bits, dy, dx)

        return Cracks(
            bits=inside & beyond(inside) & ~bound,
            ours=owned & (away | ~beyond(border)),
            theirs=beyond(owned) & (beyond(towards) | ~border),
            mouths=across & beyond(free) | free & beyond(across),
        )

    sides = cracks(0, -1, to_left, right, left, flat), cracks(-1, 0, to_above, below, above, narrow)
    to_left &= inside & neighbour(inside, 0, -1)
    to_above &= inside & neighbour(inside, -1, 0)
    regions = connect_pixels(inside, to_left, to_above, code.size)
    return regions, Cracks(*map(jnp.concatenate, zip(*sides, strict=True)))
