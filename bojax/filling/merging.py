"""Merges regions whose shared border is mostly guesswork."""

import jax.numpy as jnp
from jaxtyping import Array, Int

from bojax.components.forest import Nodes, join, number_trees
from bojax.components.loops import Chunk, new_list, put, repeat, settled, sweep, take
from bojax.filling.binding import Binding
from bojax.filling.borders import FULL, MOST_PIXELS, OUTSIDE
from bojax.filling.order import Occlusions, no_occlusions
from bojax.filling.pairs import Pairs, fold_pairs

# The mean strength that a border needs to stand. A speck needs more, which fades with its area.
NEEDED = 0.33
NEEDED_BY_SPECK = 0.8
SPECK_AREA = 30.0

_STAYS = jnp.iinfo(jnp.int32).max

_State = tuple[Nodes, Int[Array, ""], Occlusions]


def merge_regions(binding: Binding) -> _State:
    """Joins each region to the larger neighbour across its weakest border, until all borders stand.

    Only the smaller of two chooses, so a speck cannot tie two surfaces together. Two rounds at
    least halve the regions that have a weak border.

    Returns:
      The new number of each region, the count of those, and which of them occlude which.
    """
    capacity = binding.code.size
    first_areas = put(new_list(capacity), binding.region, binding.code & OUTSIDE == 0).add(1)

    def one_round(state: _State) -> tuple[_State, Array]:
        merged, total, occlusions = state

        def pool(chunk: Chunk, areas: Nodes) -> Nodes:
            return areas.at[chunk.read(merged)].add(chunk.read(first_areas))

        areas = sweep(pool, new_list(capacity), binding.total)

        def choose(pairs: Pairs, found: tuple[Nodes, Occlusions]) -> tuple[Nodes, Occlusions]:
            first, second = take(areas, pairs.first), take(areas, pairs.second)
            chooser = jnp.where(first < second, pairs.first, pairs.second)
            area = jnp.minimum(first, second).astype(jnp.float32)
            needed = NEEDED + (NEEDED_BY_SPECK - NEEDED) / (1 + area / SPECK_AREA)
            mean = pairs.strength.astype(jnp.float32) / (FULL * pairs.length).astype(jnp.float32)
            choice = (
                (63 * mean / needed).astype(jnp.int32) * MOST_PIXELS
                + pairs.first
                + pairs.second
                - chooser
            )
            weak = pairs.real & (mean < needed)
            return put(found[0], chooser, weak).min(choice), found[1].extended(pairs)

        # The last round merges nothing, so the occlusions that it lists are final.
        fresh = new_list(capacity, _STAYS), occlusions._replace(length=0 * total)
        choices, occlusions = fold_pairs(choose, fresh, binding, merged)

        def chosen(chunk: Chunk) -> tuple[Array, Array]:
            choice = chunk.read(choices)
            return chunk.items, jnp.where(choice == _STAYS, chunk.items, choice & MOST_PIXELS - 1)

        numbers, fewer = number_trees(join(capacity, total, chosen, total), total)

        def renumber(chunk: Chunk, merged: Nodes) -> Nodes:
            return chunk.write(merged, *settled([take(numbers, chunk.read(merged))]))

        return (sweep(renumber, merged, binding.total), fewer, occlusions), fewer < total

    start = jnp.arange(len(first_areas), dtype=jnp.int32), binding.total, no_occlusions(capacity)
    return repeat(one_round, start, binding.total > 1)
