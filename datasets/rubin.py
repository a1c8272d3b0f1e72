"""Rectangles and windows (Fig. 12), whose owner depends on a context."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.shapes import rectangle, to_image

Context = Literal["darker", "lighter"]


def draw_rectangles(
    boxes: Sequence[tuple[int, int, int, int]],
    greys: Sequence[float],
    *,
    size: int = 64,
    ground: float = 0.5,
    context: Context = "darker",
) -> Stimulus:
    """Draws grey rectangles. Each is an object or a window, according to the context.

    Args:
      boxes: Each rectangle's (top, left, height, width).
      greys: Their grey levels, from 0 to 1.
      size: The side of the image.
      ground: The grey level around them.
      context: Whether the darker or the lighter side of a border is the object.
    """
    labels = np.zeros((size, size), np.int32)
    for label, box in enumerate(boxes, 1):
        labels[rectangle((size, size), *box)] = label
    image = np.array([ground, *greys], np.float32)[labels]
    return Stimulus(to_image(image), labels, 1 + image if context == "darker" else 2 - image)


@dataclasses.dataclass(frozen=True)
class RubinRecipe(DrawnRecipe):
    """The split `test_opposite` is labelled in the other context."""

    size: int = 64
    """The side of the images."""
    rectangles: int = 4
    """The most rectangles in an image. They do not touch."""
    context: Context = "darker"
    """Which side of a border is the object."""

    @property
    def splits(self) -> dict[str, int]:
        return super().splits | {"test_opposite": self.test}

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        taken = np.zeros((self.size, self.size), bool)
        boxes: list[tuple[int, int, int, int]] = []
        count = rng.integers(1, self.rectangles + 1)
        for _ in range(8 * count):
            height, width = rng.integers(self.size // 8, self.size // 2, 2)
            top, left = (int(rng.integers(2, self.size - side - 1)) for side in (height, width))
            around = rectangle(taken.shape, top - 4, left - 4, height + 8, width + 8)
            if len(boxes) < count and not (taken & around).any():
                boxes.append((top, left, height, width))
                taken |= rectangle(taken.shape, *boxes[-1])
        ground = rng.uniform(0.35, 0.65)
        greys = ground + rng.choice([-1, 1], len(boxes)) * rng.uniform(0.12, 0.35, len(boxes))
        darker = (self.context == "darker") != (split == "test_opposite")
        context: Context = "darker" if darker else "lighter"
        return draw_rectangles(boxes, list(greys), size=self.size, ground=ground, context=context)


class Rubin(Builder):
    """Rectangles and windows, with the darker or the lighter region as the object."""

    RECIPE = RubinRecipe()
