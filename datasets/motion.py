"""Motion-defined dots, with optic flow and relative disparity as layered input (Fig. 16)."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.shapes import Mask, random_figure, to_image

# The flow and the disparity, in pixels, that `layers` holds as 1.
LAYER_UNIT = 4.0


def draw_moving_dots(
    rng: np.random.Generator,
    figures: Sequence[tuple[Mask, tuple[int, int], float]],
    *,
    drift: tuple[int, int] = (0, 0),
    noise: float = 0.0,
) -> Stimulus:
    """Draws two frames of dots, as `left` and `right`. Neither alone shows the figures.

    `layers` holds the flow (dy, dx) and the disparity relative to the ground, over `LAYER_UNIT`.

    Args:
      rng: The source of the dots and the noise.
      figures: From back to front, each one's mask, motion (dy, dx) and relative disparity.
      drift: The ground's motion.
      noise: The standard deviation, in pixels, of the noise on the layers.
    """
    shape = figures[0][0].shape
    labels = np.zeros(shape, np.int32)
    for label, (mask, _, _) in enumerate(figures, 1):
        labels[mask] = label
    table = np.array([(*drift, 0), *((*motion, disparity) for _, motion, disparity in figures)])
    first, second = rng.random((2, *shape)) < 0.5
    for label, motion in enumerate(table[:, :2].astype(int)):
        source = np.argwhere(labels == label)
        source = source[((source + motion >= 0) & (source + motion < shape)).all(1)]
        second[tuple((source + motion).T)] = first[tuple(source.T)]
    layers = (table[labels] + rng.normal(0, noise, (*shape, 3))) / LAYER_UNIT
    depth = 1 / (1 + labels.astype(np.float32))
    return Stimulus(to_image(first), labels, depth, right=to_image(second), layers=layers)


@dataclasses.dataclass(frozen=True)
class MotionRecipe(DrawnRecipe):
    """Overlapping figures, each with a motion of its own."""

    train: int = 4000
    size: int = 64
    """The side of the images."""
    figures: int = 4
    """The most figures in an image."""
    speed: int = 4
    """The fastest motion along each axis, in pixels a frame."""
    noise: float = 0.5
    """The noise on flow and disparity, in pixels. One step in depth is about one pixel."""

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        count, speeds = rng.integers(1, self.figures + 1), 2 * self.speed + 1
        dy, dx = np.divmod(rng.choice(speeds**2, count + 1, replace=False), speeds)
        drift, *motions = zip(dy - self.speed, dx - self.speed, strict=True)
        masks = [
            random_figure(rng, (self.size, self.size), rng.uniform(0.15, 0.4) * self.size)
            for _ in motions
        ]
        figures = list(zip(masks, motions, np.cumsum(rng.uniform(0.5, 1.5, count)), strict=True))
        return draw_moving_dots(rng, figures, drift=drift, noise=self.noise)


class Motion(Builder):
    """Figures of moving dots, with noisy optic flow and relative disparity."""

    RECIPE = MotionRecipe()
