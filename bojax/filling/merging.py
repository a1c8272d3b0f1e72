"""Merges regions whose shared border is mostly guesswork."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from bojax.components.bits import marks
from bojax.components.forest import Nodes, join, single_nodes
from bojax.components.loops import Chunk, new_list, put, repeat, sweep, take, tally
from bojax.filling.binding import Binding
from bojax.filling.borders import FULL, MOST_PIXELS, OUTSIDE
from bojax.filling.cracks import clear_lead, regions_at
from bojax.filling.pairs import EMPTY, Table, fold_pairs, new_table

# The mean evidence that a border needs to stand. A speck's needs more, which fades with its area.
NEEDED, NEEDED_BY_SPECK, SPECK_AREA = 0.315, 0.82, 60.0
# This share of the evidence counts only as far as the border agrees on its owner.
AGREEMENT = 0.4
# A short border says little. Each gets area ** DOUBT more pixels, of PRIOR evidence.
DOUBT, PRIOR = 0.33, 0.44
CERTAIN, CELL = 0.97, 4.0


class _Round(NamedTuple):
    root: Nodes
    regions: Int[Array, ""]
    areas: Nodes
    choices: Nodes
    leads: Float[Array, " cracks"]
    table: Table


def _support(sums: Float[Array, "3 n"], areas: Float[Array, "2 n"]) -> Float[Array, " n"]:
    """Returns a border's evidence over what it needs, given the areas of its two regions."""
    (length, strength, lead), area = sums, jnp.minimum(*areas)
    evidence = ((1 - AGREEMENT) * strength + AGREEMENT * abs(lead)) / FULL
    doubt = area**DOUBT
    needed = NEEDED + (NEEDED_BY_SPECK - NEEDED) / (1 + area / SPECK_AREA)
    support = (evidence + PRIOR * doubt) / (length + doubt) / needed
    # There is no doubt about a border that is surely owned throughout, or about none at all. All
    # the sides of a cell in a fine checkerboard cannot face one way, so it gets some slack.
    certain = (
        abs(lead) >= jnp.where(jnp.maximum(*areas) > CELL, CERTAIN, CERTAIN * 7 / 8) * FULL * length
    )
    return jnp.where(certain, 1, jnp.where(strength == 0, 0, support))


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
            areas = take(now.areas, sides).astype(jnp.float32)
            support = jnp.where(crack == EMPTY, 1, _support(sums, areas))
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
            partner = chunk.read(choices) & MOST_PIXELS - 1
            joins = (chunk.read(choices) != EMPTY) & (
                take(now.areas, partner) >= chunk.read(now.areas)
            )
            return chunk.items, jnp.where(joins, partner, chunk.items)

        root = join(now.root, binding.total, chosen, binding.total)

        def pool(chunk: Chunk, carry: tuple[Nodes, Nodes, Array]) -> tuple[Nodes, Nodes, Array]:
            areas, choices, regions = carry
            area = chunk.read(areas)
            areas = areas.at[jnp.stack([chunk.items, chunk.read(root)])].add(
                jnp.stack([-area, area])
            )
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
