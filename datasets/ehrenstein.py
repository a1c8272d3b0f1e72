"""The Ehrenstein illusion and neon colour spreading (Fig. 9, e to h)."""

import dataclasses

import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.canvas import Canvas, Colour, cover, heading, stroke_cover
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe


def spokes(
    canvas: Canvas,
    centre: complex,
    directions: np.ndarray,
    radii: tuple[float, float],
    width: float,
    disrupt: np.random.Generator | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the cover of radial lines inside and outside the inner of two radii.

    With `disrupt`, each line is turned about its middle and moved along its radius.
    """
    inner, outer = radii
    inside, outside = np.zeros((2, *canvas.labels.shape), np.float32)
    for direction in directions:
        start, along = centre + inner * direction, direction
        if disrupt is not None:
            along = direction * np.exp(1j * disrupt.choice([-1, 1]) * disrupt.uniform(0.5, 1.5))
            middle = centre + (inner + outer) / 2 * disrupt.uniform(0.55, 1.25) * direction
            start = middle - (outer - inner) / 2 * along
        line = stroke_cover(
            canvas.line(start - inner * along, start + (outer - inner) * along), width
        )
        within = cover(canvas.disc(start - inner * along, inner))
        inside, outside = (
            np.maximum(inside, line * within),
            np.maximum(outside, line * (1 - within)),
        )
    return inside, outside


def draw_ehrenstein(
    *,
    size: int | tuple[int, int] = 64,
    centre: tuple[float, float] | None = None,
    radius: float = 12.0,
    length: float = 14.0,
    lines: int = 12,
    phase: float = 0.0,
    width: float = 1.5,
    transparency: float = 0.0,
    tint: Colour = (1.0, 0.0, 0.0),
    disrupt: np.random.Generator | None = None,
) -> Stimulus:
    """Draws black radial lines on white. The truth is the illusory disc at their centre.

    Args:
      size: The image's side, or its (height, width).
      centre: The disc's (x, y). By default the middle of the image.
      radius: The disc's radius.
      length: The length of the lines outside it.
      lines: Their number.
      phase: The angle of the first one, in degrees.
      width: Their width.
      transparency: How much of the lines shows through the disc. 0 is Ehrenstein's figure, and
        more is neon colour spreading.
      tint: The RGB colour, from 0 to 1, that shows.
      disrupt: If given, this turns and moves each line at random: a false case, with no border.
    """
    canvas = Canvas(size, (1.0, 1.0, 1.0))
    middle = canvas.centre if centre is None else complex(*centre)
    directions = np.exp(1j * np.radians(phase + 360 * np.arange(lines) / lines))
    inside, outside = spokes(canvas, middle, directions, (radius, radius + length), width, disrupt)
    canvas.paint(transparency * inside, tint)
    canvas.paint(outside, 0.0)
    if disrupt is None:
        canvas.surface(canvas.disc(middle, radius))
    return canvas.stimulus()


@dataclasses.dataclass(frozen=True)
class EhrensteinRecipe(DrawnRecipe):
    """The split `test` mixes all transparencies, and each also has a test split of its own."""

    size: int = 64
    """The side of the images."""
    lines: tuple[int, int] = (6, 16)
    """The fewest and the most lines."""
    transparencies: tuple[float, ...] = (0.0, 0.25, 0.5, 0.75, 1.0)
    """The transparencies. 0 is the opaque Ehrenstein figure."""
    false_share: float = 0.3
    """The share of false cases, whose lines are disrupted."""

    @property
    def _levels(self) -> dict[str, float]:
        return {f"test_transparency_{100 * level:.0f}": level for level in self.transparencies}

    @property
    def splits(self) -> dict[str, int]:
        return super().splits | dict.fromkeys(self._levels, self.test)

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        radius, length = rng.uniform(0.11, 0.26) * self.size, rng.uniform(0.12, 0.22) * self.size
        offset = heading(rng) * rng.uniform(0, self.size / 2 - radius - length)
        return draw_ehrenstein(
            size=self.size,
            centre=(self.size / 2 + offset.real, self.size / 2 + offset.imag),
            radius=radius,
            length=length,
            lines=int(rng.integers(*self.lines, endpoint=True)),
            phase=rng.uniform(0, 360),
            width=rng.uniform(1, 2) * self.size / 64,
            transparency=self._levels.get(split, rng.choice(self.transparencies)),
            tint=rng.random(3),
            disrupt=rng if rng.random() < self.false_share else None,
        )


class Ehrenstein(Builder):
    """Ehrenstein and neon figures, and false cases whose radial lines are disrupted."""

    RECIPE = EhrensteinRecipe()
