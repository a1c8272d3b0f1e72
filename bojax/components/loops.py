"""Loops over lists whose length is known only at run time.

A list lives in a buffer that holds the worst case, and is visited a chunk at a time. Work then
follows the list's real length, and no capacity can change a result.

XLA updates a buffer in place only if every read of the old contents feeds the write. Otherwise it
copies the buffer for each chunk, which takes quadratic time: benchmarks/scaling.py shows that.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int

CHUNK = 2048

State = TypeVar("State")


def repeat(
    step: Callable[[State], tuple[State, Bool[Array, ""]]], state: State, go: Bool[Array, ""]
) -> State:
    """While `go`, calls `step`, which returns the next state and whether to go on."""
    # Under `shard_map` a carry must vary across devices from the start if it does later. This
    # no-op, which XLA removes, passes that property from `go` to constants in the state.
    if jax.sharding.get_abstract_mesh().manual_axes:
        state = jax.tree.map(lambda leaf: jnp.where(go, leaf, leaf), state)
    return lax.while_loop(lambda carry: carry[1], lambda carry: step(carry[0]), (state, go))[0]


def new_list(capacity: int, fill: int = 0, dtype: Any = jnp.int32) -> Array:
    """Returns a buffer of whole chunks."""
    return jnp.full(-(-capacity // CHUNK) * CHUNK, fill, dtype)


def take(buffer: Array, index: Array) -> Array:
    """Gathers along the first axis. An index out of range reads the nearest element."""
    rest = tuple(range(index.ndim, index.ndim + buffer.ndim - 1))
    axes, sizes = lax.GatherDimensionNumbers(rest, (0,), (0,)), (1, *buffer.shape[1:])
    return lax.gather(buffer, lax.expand_dims(index, [index.ndim]), axes, sizes, mode="clip")


def put(buffer: Array, index: Array, where: Array) -> Any:
    """Returns `buffer.at[index]` with the entries outside `where` out of range, and so dropped."""
    return buffer.at[jnp.where(where, index, len(buffer))]


@jax.jit(inline=True)
def running_sum(values: Array) -> Int[Array, " n"]:
    """Returns `cumsum`, by a loop that compiles to a third as many kernels."""
    size = len(values)

    def widen(level: Array, sums: Array) -> Array:
        padded = jnp.pad(sums, (size, 0))
        starts = (jnp.maximum(size - (k << 2 * level), 0) for k in range(4))
        a, b, c, d = (Chunk(start, size, start).read(padded) for start in starts)
        return a + b + c + d

    levels = jnp.int32(((size - 1).bit_length() + 1) // 2)
    return lax.fori_loop(jnp.int32(0), levels, widen, values.astype(jnp.int32))


def tally(flags: Bool[Array, " chunk"]) -> Int[Array, ""]:
    """Counts the flags of a chunk, as a product, for which XLA has no kernels to compile."""
    return jnp.dot(flags.astype(jnp.float32), jnp.ones(len(flags))).astype(jnp.int32)


class Chunk(NamedTuple):
    """A stretch of a list. Its tail may lie past the list's end."""

    start: Int[Array, ""]
    size: int
    length: Int[Array, ""]

    @property
    def items(self) -> Int[Array, " chunk"]:
        return self.start + jnp.arange(self.size, dtype=jnp.int32)

    @property
    def live(self) -> Bool[Array, " chunk"]:
        return self.items < self.length

    def read(self, buffer: Array) -> Array:
        return lax.dynamic_slice_in_dim(buffer, self.start, self.size, allow_negative_indices=False)

    def write(self, buffer: Array, values: Array) -> Array:
        return lax.dynamic_update_slice_in_dim(
            buffer, values, self.start, 0, allow_negative_indices=False
        )


def sweep(
    visit: Callable[[Chunk, State], State], state: State, length: Int[Array, ""], size: int = CHUNK
) -> State:
    """Folds `visit` over the chunks of a list, in order. `size` divides `CHUNK`."""

    def step(carry: tuple[Array, State]) -> tuple[tuple[Array, State], Array]:
        start, state = carry
        return (start + size, visit(Chunk(start, size, length), state)), start + size < length

    return repeat(step, (jnp.int32(0), state), length > 0)[1]


def per_image(kernel: Callable[..., State], batch_rank: int) -> Callable[..., State]:
    """Maps a kernel over leading axes, and over those of an enclosing `vmap`, image by image.

    Vectorising would make each image wait for the slowest, and copy every buffer at every turn of
    every loop. A batch that is sharded over explicit mesh axes stays on its devices.
    """

    def over_images(inner: Callable[..., State], *maps: Any) -> State:
        spec = jax.typeof(jax.tree.leaves(maps)[0]).sharding
        if spec.spec and spec.spec[0] is not None:
            shards = jax.P(spec.spec[0])
            local = functools.partial(over_images, inner)
            return jax.shard_map(local, mesh=spec.mesh, in_specs=shards, out_specs=shards)(*maps)
        return lax.map(lambda image: inner(*image), maps)

    def batchable(inner: Callable[..., State]) -> Callable[..., State]:
        wrapped = jax.custom_batching.custom_vmap(inner)

        @wrapped.def_vmap
        def _(size: int, batched: list[Any], *maps: Any) -> tuple[State, Any]:
            leaves, tree = jax.tree.flatten(maps)
            flags = jax.tree.leaves(batched)

            def with_shared(*own: Array) -> State:
                rest = iter(own)
                whole = [next(rest) if f else leaf for leaf, f in zip(leaves, flags, strict=True)]
                return wrapped(*jax.tree.unflatten(tree, whole))

            own = [leaf for leaf, flag in zip(leaves, flags, strict=True) if flag]
            results = over_images(with_shared, *own)
            return results, jax.tree.map(lambda _: True, results)

        return wrapped

    def in_32_bits(*maps: Any) -> State:
        with jax.enable_x64(False):
            return kernel(*maps)

    mapped = batchable(in_32_bits)
    for _ in range(batch_rank):
        mapped = jax.vmap(mapped)

    def call(*maps: Any) -> State:
        first = jax.typeof(jax.tree.leaves(maps)[0]).sharding
        if first.mesh.explicit_axes:
            # Each image has to lie whole on a device, with all of its maps.
            maps = jax.reshard(maps, first.update(spec=jax.P(*first.spec[:batch_rank])))
        return mapped(*lax.stop_gradient(maps))

    return call
