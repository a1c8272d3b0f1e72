"""Semi-global matching (Hirschmüller 2008) on bytes, with disparity on the slowest axis."""

import functools

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int, UInt8

Volume = UInt8[Array, "span rows columns"]

# Within these limits a byte cannot overflow.
MOST_COST, MOST_JUMP = 100, 110


def _lowest(values: UInt8[Array, "span lanes"]) -> UInt8[Array, " lanes"]:
    """Takes the minimum row by row, since XLA does not vectorise a reduction over bytes."""
    halves = functools.reduce(jnp.minimum, jnp.split(values, 16))
    return functools.reduce(jnp.minimum, halves)


def path_costs(
    cost: UInt8[Array, "steps span lanes"], jump: UInt8[Array, "steps+1 lanes"], slide: int
) -> Array:
    """Returns the mean of what the best paths from both ends of axis 0 bring to each entry.

    Args:
      cost: At most `MOST_COST`.
      jump: What a larger change costs on the way to each step, at most `MOST_JUMP`.
      slide: What a change by 1 costs, at most 20. One by 2 costs twice that.
    """
    steps, span, _ = cost.shape

    def sweep(total: Array, backwards: bool) -> Array:
        def advance(i: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
            total, behind, lowest = carry
            at = steps - 1 - i if backwards else i
            best = behind[2:-2]
            for k in (1, 2):
                best = jnp.minimum(
                    best, jnp.minimum(behind[2 - k :][:span], behind[2 + k :][:span]) + k * slide
                )
            brought = jnp.minimum(best - lowest[None], jump[at + backwards][None])
            here = cost[at] + brought
            total = total.at[at].set((total[at] + brought) >> 1 if backwards else brought)
            return total, behind.at[2:-2].set(here), _lowest(here)

        start = jnp.pad(0 * cost[0], ((2, 2), (0, 0)), constant_values=MOST_COST + MOST_JUMP)
        return lax.fori_loop(0, steps, advance, (total, start, 0 * cost[0, 0]))[0]

    return sweep(sweep(0 * cost, False), True)


def winners(
    volume: UInt8[Array, "rows span columns"],
) -> tuple[Int[Array, "rows columns"], Bool[Array, "rows columns"]]:
    """Returns each cell's cheapest index, and whether the right view's cell would choose it too."""
    _, span, columns = volume.shape

    def consider(k: Array, best: tuple[Array, Array]) -> tuple[Array, Array]:
        key = volume[:, k].astype(jnp.uint16) << 8 | k.astype(jnp.uint16)
        start = (span - k) // 2
        seen = jnp.minimum(lax.dynamic_slice_in_dim(best[1], start, columns, 1), key)
        return jnp.minimum(best[0], key), lax.dynamic_update_slice_in_dim(best[1], seen, start, 1)

    worst = volume[:, 0].astype(jnp.uint16) | 0xFFFF
    left, right = lax.fori_loop(
        0, span, consider, (worst, jnp.pad(worst, ((0, 0), (0, span // 2)), "edge"))
    )
    own = (left & 0xFF).astype(jnp.int32)
    other = jnp.take_along_axis(
        right, jnp.arange(columns)[None] + (span - own) // 2, 1, mode="clip"
    )
    return own, abs((other & 0xFF).astype(jnp.int32) - own) <= 1
