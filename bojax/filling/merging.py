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
SPECK_AREA = 60.0
AGREEMENT = 0.2
DOUBT = 1.0
DOUBT_POWER = 0.3
PRIOR = 0.44

_STAYS = jnp.iinfo(jnp.int32).max

_State = tuple[Nodes, Int[Array, ""], Occlusions]


def _support(pairs: Pairs, area: Array) -> Array:
    """Returns a border's evidence over what it needs, given the area of the smaller region."""
    length, area = pairs.length.astype(jnp.float32), area.astype(jnp.float32)
    evidence = (
        (1 - AGREEMENT) * pairs.strength.astype(jnp.float32)
        + AGREEMENT * abs(pairs.lead).astype(jnp.float32)
    ) / FULL
    doubt = DOUBT * area**DOUBT_POWER
    needed = NEEDED + (NEEDED_BY_SPECK - NEEDED) / (1 + area / SPECK_AREA)
    return (evidence + PRIOR * doubt) / (length + doubt) / needed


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
            sides = jnp.stack([pairs.first, pairs.second])
            support = _support(pairs, take(areas, sides).min(0))
            choice = (63 * support).astype(jnp.int32)[None] * MOST_PIXELS + sides[::-1]
            weak = pairs.real & (support < 1)
            return put(found[0], sides, weak[None]).min(choice), found[1].extended(pairs)

        # The last round merges nothing, so the occlusions that it lists are final.
        fresh = new_list(capacity, _STAYS), occlusions._replace(length=0 * total)
        choices, occlusions = fold_pairs(choose, fresh, binding, merged)

        def chosen(chunk: Chunk) -> tuple[Array, Array]:
            choice = chunk.read(choices)
            partner = jnp.where(choice == _STAYS, chunk.items, choice & MOST_PIXELS - 1)
            return chunk.items, jnp.where(
                take(areas, partner) >= chunk.read(areas), partner, chunk.items
            )

        numbers, fewer = number_trees(join(capacity, total, chosen, total), total)

        def renumber(chunk: Chunk, merged: Nodes) -> Nodes:
            return chunk.write(merged, *settled([take(numbers, chunk.read(merged))]))

        return (sweep(renumber, merged, binding.total), fewer, occlusions), fewer < total

    start = jnp.arange(len(first_areas), dtype=jnp.int32), binding.total, no_occlusions(capacity)
    return repeat(one_round, start, binding.total > 1)
