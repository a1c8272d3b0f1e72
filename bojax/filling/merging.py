"""Merges regions whose shared border is mostly guesswork."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from bojax.components.bits import Bits, marks
from bojax.components.forest import Nodes, join, number_trees
from bojax.components.labelling import Regions
from bojax.components.loops import Chunk, new_list, put, repeat, sweep, take
from bojax.filling.binding import Cracks
from bojax.filling.borders import FULL, MOST_PIXELS, Code
from bojax.filling.pairs import Pairs, fold_pairs

# The mean strength that a border needs to stand. A speck needs more, which fades with its area.
NEEDED = 0.25
NEEDED_BY_SPECK = 0.7
SPECK_AREA = 30.0

_STAYS = np.uint32(0xFFFFFFFF)


def _areas(regions: Regions, inside: Bits) -> Nodes:
    pixels = marks(inside)

    def add(chunk: Chunk, areas: Nodes) -> Nodes:
        runs = jnp.append(chunk.items, chunk.start + chunk.size)
        before = pixels.rank(regions.runs.position(runs))
        lengths = jnp.diff(jnp.where(runs < chunk.length, before, pixels.length))
        return put(areas, chunk.read(regions.of_run), chunk.live).add(lengths)

    return sweep(add, new_list(len(regions.of_run)), regions.runs.length)


def merge_regions(code: Code, regions: Regions, cracks: Cracks, inside: Bits) -> Regions:
    """Lets each region join the larger neighbour across its weakest border, until all borders stand.

    Only the smaller of two chooses, so a speck cannot tie two surfaces together. Two rounds at least
    halve the regions that have a weak border.
    """
    capacity = len(regions.of_run)

    def one_round(regions: Regions) -> tuple[Regions, Array]:
        areas = _areas(regions, inside)

        def choose(pairs: Pairs, choices: Array) -> Array:
            first, second = take(areas, pairs.first), take(areas, pairs.second)
            chooser = jnp.where(first < second, pairs.first, pairs.second)
            area = jnp.minimum(first, second).astype(jnp.float32)
            needed = NEEDED + (NEEDED_BY_SPECK - NEEDED) / (1 + area / SPECK_AREA)
            mean = pairs.strength.astype(jnp.float32) / (FULL * pairs.length).astype(jnp.float32)
            rank = (15 * mean / needed).astype(jnp.uint32)
            choice = rank * MOST_PIXELS + (pairs.first + pairs.second - chooser).astype(jnp.uint32)
            return put(choices, chooser, pairs.real & (mean < needed)).min(choice)

        choices = fold_pairs(choose, jnp.full(capacity, _STAYS), code, regions, cracks)

        def chosen(chunk: Chunk) -> tuple[Array, Array]:
            choice = chunk.read(choices)
            partner = (choice & MOST_PIXELS - 1).astype(jnp.int32)
            return chunk.items, jnp.where(choice == _STAYS, chunk.items, partner)

        merged, total = number_trees(
            join(capacity, regions.total, chosen, regions.total), regions.total
        )

        def renumber(chunk: Chunk, of_run: Nodes) -> Nodes:
            return chunk.write(of_run, take(merged, chunk.read(of_run)))

        of_run = sweep(renumber, regions.of_run, regions.runs.length)
        return Regions(regions.runs, of_run, total), total < regions.total

    return repeat(one_round, regions, regions.total > 1)
