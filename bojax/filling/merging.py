"""Merges regions whose shared border is mostly guesswork."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from bojax.components.bits import marks
from bojax.components.forest import Nodes, join, single_nodes
from bojax.components.loops import Chunk, new_list, put, repeat, sweep, take, tally
from bojax.filling.binding import Binding
from bojax.filling.borders import FULL, MOST_PIXELS, OUTSIDE
from bojax.filling.cracks import AGREEMENT, clear_lead, regions_at
from bojax.filling.pairs import EMPTY, Table, fold_pairs, new_table

# The mean evidence that a border needs to stand. A speck's needs more, which fades with its area.
NEEDED, NEEDED_BY_SPECK, SPECK_AREA = 0.315, 0.82, 60.0
# A short border says little. Each gets area ** DOUBT more pixels, of PRIOR evidence.
DOUBT, PRIOR = 0.33, 0.44
# There is no doubt about a border with this mean evidence. All the sides of a cell in a fine
# checkerboard cannot face one way, so for a square as small as that less will do.
CERTAIN, CERTAIN_FOR_CELL, CELL_AREA = 0.99, 0.94, 4.0


class _Round(NamedTuple):
    root: Nodes
    regions: Int[Array, ""]
    areas: Nodes
    choices: Nodes
    leads: Float[Array, " cracks"]
    table: Table


def _support(sums: Float[Array, "3 n"], area: Float[Array, " n"]) -> Float[Array, " n"]:
    """Returns a border's evidence over what it needs, given the smaller region's area."""
    length, presence, lead = sums
    evidence, doubt = (presence + AGREEMENT * abs(lead)) / FULL, area**DOUBT
    needed = NEEDED + (NEEDED_BY_SPECK - NEEDED) / (1 + area / SPECK_AREA)
    support = jnp.where(presence > 0, (evidence + PRIOR * doubt) / (length + doubt) / needed, 0)
    certain = jnp.where(area <= jnp.minimum(length**2, CELL_AREA), CERTAIN_FOR_CELL, CERTAIN)
    return jnp.where(evidence >= certain * length, 1, support)


def merge_regions(binding: Binding) -> tuple[Nodes, Float[Array, " cracks"]]:
    """Joins regions across their weakest borders, until all borders stand.

    A region joins only a neighbour that is at least as large. It thus gathers its own pieces before
    it is judged, and a speck cannot tie two surfaces together.

    Returns:
      The first region of the surface that each is part of. And, at one crack of each pair of
      surfaces, the evidence that the crack's own pixel is in front (or, if negative, behind),
      in units of 64.
    """
    cracks = marks(binding.cracks)

    def one_round(now: _Round) -> tuple[_Round, Array]:
        def choose(crack: Array, sums: Array, found: tuple[Nodes, Array]) -> tuple[Nodes, Array]:
            sides = take(now.root, regions_at(binding, crack))
            sums = sums.T.astype(jnp.float32)
            area = jnp.minimum(*take(now.areas, sides)).astype(jnp.float32)
            support = jnp.where(crack == EMPTY, 1, _support(sums, area))
            choice = (63 * support).astype(jnp.int32)[None] * MOST_PIXELS + sides[::-1]
            lead = (clear_lead(sums[1], sums[2]) / 64).clip(-6e4, 6e4)
            return (
                put(found[0], sides, (support < 1)[None]).min(choice),
                found[1].at[crack].set(lead.astype(jnp.float16)),
            )

        # The last round merges nothing, so the leads that it records are final.
        found = now.choices, jnp.zeros_like(now.leads)
        (choices, leads), table = fold_pairs(
            choose, found, binding, cracks, now.root, now.regions, now.table
        )

        def chosen(chunk: Chunk) -> tuple[Array, Array]:
            choice = chunk.read(choices)
            partner = choice & MOST_PIXELS - 1
            joins = (choice != EMPTY) & (take(now.areas, partner) >= chunk.read(now.areas))
            return chunk.items, jnp.where(joins, partner, chunk.items)

        root = join(now.root, binding.total, chosen, binding.total)

        def pool(chunk: Chunk, carry: tuple[Nodes, Nodes, Array]) -> tuple[Nodes, Nodes, Array]:
            areas, choices, regions = carry
            area, from_and_to = chunk.read(areas), jnp.stack([chunk.items, chunk.read(root)])
            areas = areas.at[from_and_to].add(jnp.stack([-area, area]))
            regions += tally(chunk.live & (chunk.read(root) == chunk.items))
            return areas, chunk.write(choices, jnp.full(chunk.size, EMPTY)), regions

        areas, choices, regions = sweep(pool, (now.areas, choices, jnp.int32(0)), binding.total)
        return _Round(root, regions, areas, choices, leads, table), regions < now.regions

    pixels = binding.code.size
    start = _Round(
        root=single_nodes(pixels),
        regions=binding.total,
        areas=put(new_list(pixels), binding.region, binding.code & OUTSIDE == 0).add(1),
        choices=new_list(pixels, EMPTY),
        leads=jnp.zeros(32 * cracks.bits.size, jnp.float16),
        table=new_table(binding, binding.total),
    )
    end = repeat(one_round, start, binding.total > 1)
    return end.root, end.leads
