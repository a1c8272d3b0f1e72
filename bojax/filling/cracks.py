"""Cracks: the pixel sides across which nothing is bound, and the evidence at each.

A crack is named by its position in `Binding.cracks`. Arrays with a leading axis of 2 hold the
crack's own pixel, and then the neighbour to its left or above it.
"""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bojax.components.bits import bit_at
from bojax.components.loops import take
from bojax.filling.binding import Binding
from bojax.filling.borders import ABOVE, BELOW, LEFT, RIGHT, strength_of

# This share of an owned border's strength counts only as far as the border agrees on its owner.
AGREEMENT = 0.4
# A surface occludes another if its lead is this share of their border's presence. A stray owned
# pixel at the end of a border without an owner is then no occlusion.
CLEAR_LEAD = 0.3


def clear_lead(presence: Float[Array, "*n"], lead: Float[Array, "*n"]) -> Float[Array, "*n"]:
    return jnp.where(abs(lead) > CLEAR_LEAD * presence, lead, 0)


def _locate(binding: Binding, crack: Array) -> tuple[Bool[Array, "1 n"], Int[Array, "2 n"]]:
    """Returns whether each crack is an upper side, and the positions of its pixels."""
    upper = (crack >= binding.code.size)[None]
    step = jnp.arange(2, dtype=jnp.int32)[:, None] * jnp.where(upper, binding.code.shape[1], 1)
    return upper, crack[None] - jnp.where(upper, binding.code.size, 0) - step


def regions_at(binding: Binding, crack: Int[Array, " n"]) -> Int[Array, "2 n"]:
    return take(binding.region.ravel(), _locate(binding, crack)[1])


def evidence_at(binding: Binding, crack: Int[Array, " n"]) -> Int[Array, "n 3"]:
    """Returns the length 1, the border's presence, and the lead of the crack's own pixel.

    Presence is the part of the strength that counts whoever the owner is.
    The lead is the strength with which that pixel owns the crack, less its neighbour's.
    """
    upper, position = _locate(binding, crack)
    own = jnp.arange(2)[:, None] == 0
    away = jnp.where(upper, jnp.where(own, BELOW, ABOVE), jnp.where(own, RIGHT, LEFT))
    code = take(binding.code.ravel(), position).astype(jnp.int32)
    faces_away = (bit_at(binding.sideways, position) != upper) & (code & away != 0)
    strength = strength_of(code)
    # Beside a free pixel a border pixel owns its other sides too, as on a stair, if less surely.
    owned = jnp.where(faces_away, strength, jnp.where(code[::-1] == 0, 7 * strength >> 3, 0))
    owned = jnp.where(code & 15 != 0, owned, 0)
    presence = jnp.where(code & 15 != 0, 1 - AGREEMENT, 1) * strength.astype(jnp.float32) + 0.5
    strongest, lead = (
        jnp.where(bit_at(binding.mouths, crack), 0, value)[:, None]
        for value in (jnp.maximum(*presence).astype(jnp.int32), owned[0] - owned[1])
    )
    column = jnp.arange(3)[None]
    return jnp.where(column == 0, 1, jnp.where(column == 1, strongest, lead))
