"""Connected components over horizontal runs of pixels."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Int

from bojax.components.bits import Bits, marks, neighbour, pack
from bojax.components.forest import Nodes, join, number_trees, single_nodes
from bojax.components.loops import Chunk, new_list, per_image, sweep, take
from bojax.errors import UserError, check_map


def connect_runs(starts: Bits, links: Bits, width: int, capacity: int) -> tuple[Array, Array]:
    """Returns each pixel's region, from 0 in raster order, and the number of regions.

    A pixel outside all runs gets the region of the run before it.

    Args:
      starts: The first pixel of each horizontal run.
      links: Where the latest run to start in this row joins the latest one in the row above.
      width: The map's width.
      capacity: The most runs or links that a map of this size can have.
    """
    runs, joints = marks(starts), marks(links)

    def find_ends(chunk: Chunk, ends: tuple[Nodes, Nodes]) -> tuple[Nodes, Nodes]:
        position = joints.position(chunk.items)
        upper, lower = runs.rank(position - 32 * starts.shape[1]), runs.rank(position)
        return chunk.write(ends[0], upper), chunk.write(ends[1], lower)

    def ends(chunk: Chunk) -> tuple[Array, Array]:
        return chunk.read(upper), chunk.read(lower)

    upper, lower = sweep(find_ends, (new_list(capacity), new_list(capacity)), joints.length)
    parent = join(single_nodes(capacity), runs.length, ends, joints.length)
    of_run, total = number_trees(parent, runs.length)
    return take(of_run, runs.ranks(width)), total


def connect_pixels(pixels: Bits, to_left: Bits, to_above: Bits, width: int) -> tuple[Array, Array]:
    """Groups `pixels`, given which of them are bound to their left and to their upper neighbour."""
    same_pair = neighbour(to_above, 0, -1) & to_left & neighbour(to_left, -1, 0)
    return connect_runs(pixels & ~to_left, to_above & ~same_pair, width, len(pixels) * width)


def _label(mask: Array, connectivity: int) -> tuple[Array, Array]:
    bits = pack(mask)
    reach = bits | neighbour(bits, 0, -1) if connectivity == 8 else bits
    starts = bits & ~neighbour(bits, 0, -1)
    # Two runs that touch do so where the later one starts.
    links = starts & neighbour(reach, -1, 0) | neighbour(starts, -1, 0) & reach
    most = len(mask) * ((mask.shape[1] + 1) // 2) * (connectivity // 4)
    region, count = connect_runs(starts, links, mask.shape[1], most)
    return jnp.where(mask, region + 1, 0), count


@functools.partial(jax.jit, static_argnames="connectivity")
def connected_components(
    mask: ArrayLike, *, connectivity: int = 4
) -> tuple[Int[Array, "*batch h w"], Int[Array, "*batch"]]:
    """Labels the connected parts of a mask exactly, as `scipy.ndimage.label` does.

    >>> labels, count = connected_components(jnp.array([[1, 0, 1], [1, 0, 0]]))
    >>> labels.tolist(), int(count)
    ([[1, 0, 2], [1, 0, 0]], 2)

    Args:
      mask: `[..., H, W]`. Every value but 0 is foreground.
      connectivity: 4, or 8 to connect across corners too.

    Returns:
      The labels, 1 to `count` in raster order and 0 on the background, and `count`.
    """
    mask = jnp.asarray(mask).astype(bool)
    check_map("mask", mask)
    if connectivity not in (4, 8):
        raise UserError(f"connectivity must be 4 or 8, got {connectivity}")
    return per_image(lambda one: _label(one, connectivity), mask.ndim - 2)(mask)


@jax.jit
def split_labels(labels: Int[Array, "*batch h w"]) -> Int[Array, "*batch h w"]:
    """Gives each 4-connected patch of equal labels a number of its own, from 1."""

    def split(labels: Array) -> Array:
        to_left = jnp.pad(labels[:, 1:] == labels[:, :-1], ((0, 0), (1, 0)))
        to_above = jnp.pad(labels[1:] == labels[:-1], ((1, 0), (0, 0)))
        pixels = pack(jnp.ones(labels.shape, bool))
        return connect_pixels(pixels, pack(to_left), pack(to_above), labels.shape[1])[0] + 1

    return per_image(split, labels.ndim - 2)(labels.astype(jnp.int32))
