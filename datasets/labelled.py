"""What the data sets with masks and depth share: how their borders are labelled and shown."""

import dataclasses
from typing import Literal

import numpy as np

from bojax.coding.edges import OUTLINES, OWNS
from bojax.coding.segments import nearer_side_edges
from bojax.datasets.example import Stimulus, compiled_find_edges
from bojax.datasets.recipe import FileRecipe


@dataclasses.dataclass(frozen=True)
class StreetRecipe(FileRecipe):
    """A rendered driving data set."""

    rule: Literal["surfaces", "paper"] = "surfaces"
    """Whether surfaces are compared where they meet, or each segment goes to its nearer side."""
    contours: bool = False
    """Whether the input is a line drawing of all the contours, in place of the colours."""
    owners: Literal["all", "categories"] = "all"
    """Whose borders the ownership map holds. The contour map always holds all."""

    def labelled(self, drawn: Stimulus) -> Stimulus:
        """Adds the edges to a stimulus that has depth and categories, and applies the options."""
        assert drawn.depth is not None and drawn.category is not None
        rule = nearer_side_edges if self.rule == "paper" else compiled_find_edges
        edges = np.asarray(rule(drawn.labels, drawn.depth))
        if self.owners == "categories":
            edges = np.where((edges == OWNS) & (drawn.category < 0)[..., None], OUTLINES, edges)
        drawn = dataclasses.replace(drawn, edges=edges)
        if not self.contours:
            return drawn
        # A line always lies left of or above its border, so that its place hides the owner.
        drawing = np.where(edges[..., [0]] | edges[..., [3]], 0, 255).astype(np.uint8).repeat(3, -1)
        return dataclasses.replace(drawn, left=drawing, right=None, files={})
