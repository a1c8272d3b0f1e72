"""Kanizsa figures (Fig. 9, a to d)."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.canvas import Canvas, Shape, random_polygon, sides_of
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe

TEST_CORNERS = {"test_pentagon": 5, "test_hexagon": 6}


def inducers(
    canvas: Canvas, corners: np.ndarray, radii: Sequence[float], turns: Sequence[float]
) -> list[Shape]:
    """Returns a notched disc at each corner, turned by so many degrees from facing the polygon."""
    shapes = []
    for i, (corner, radius, turn) in enumerate(zip(corners, radii, turns, strict=True)):
        sides = (np.roll(corners, -i)[[1, -1]] - corner) * np.exp(1j * np.radians(turn))
        shapes.append(np.maximum(canvas.disc(corner, radius), -canvas.wedge(corner, *sides)))
    return shapes


def draw_kanizsa(
    corners: Sequence[tuple[float, float]] | np.ndarray,
    *,
    size: int | tuple[int, int] = 64,
    support: float = 0.6,
    turn: float = 0.0,
    ink: float = 0.0,
    ground: float = 1.0,
    near: float = 0.0,
) -> Stimulus:
    """Draws a Kanizsa figure. Its truth is the illusory polygon alone.

    Args:
      corners: The (x, y) of a convex polygon's corners, in order.
      size: The image's side, or its (height, width).
      support: The support ratio: the share of the shortest side that the inducers cover.
      turn: Degrees by which each inducer is turned. Any turn makes a false case, with no border.
      ink: The inducers' grey level, from 0 to 1.
      ground: The ground's.
      near: A synthetic Near disparity for the polygon. If it is not 0, the stimulus also has
        a right view, which equals the left.
    """
    canvas, points = Canvas(size, ground), np.asarray(corners) @ (1, 1j)
    radius = support * sides_of(points).min() / 2
    for shape in inducers(canvas, points, [radius] * len(points), [turn] * len(points)):
        canvas.fill(shape, ink)
    if turn % 360 == 0:
        canvas.surface(canvas.polygon(points))
    drawn = canvas.stimulus()
    if not near:
        return drawn
    return dataclasses.replace(drawn, right=drawn.left, near=near * drawn.labels.astype(np.float32))


@dataclasses.dataclass(frozen=True)
class KanizsaRecipe(DrawnRecipe):
    """Triangles and quadrilaterals. Pentagons and hexagons have test splits of their own."""

    size: int = 64
    """The side of the images."""
    support: tuple[float, float] = (0.5, 0.85)
    """The range of the support ratio."""
    false_share: float = 0.3
    """The share of false cases, whose inducers are turned by 90 degrees."""
    near: float = 0.0
    """The polygon's synthetic Near disparity. 0 leaves out the disparity and the right view."""

    @property
    def splits(self) -> dict[str, int]:
        return super().splits | dict.fromkeys(TEST_CORNERS, self.test)

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        count = TEST_CORNERS.get(split) or int(rng.integers(3, 5))
        unit, support = (
            random_polygon(rng, count, 0.8 if count > 4 else 0.5),
            rng.uniform(*self.support),
        )
        room = self.size / 2 - 1
        radius = (
            rng.uniform(0.85 if count > 4 else 0.6, 1)
            * room
            / (1 + support * sides_of(unit).min() / 2)
        )
        slack = room - radius * (1 + support * sides_of(unit).min() / 2)
        points = radius * unit + (self.size / 2 + rng.uniform(-slack, slack, 2)) @ (1, 1j)
        return draw_kanizsa(
            np.stack([points.real, points.imag], -1),
            size=self.size,
            support=support,
            turn=rng.choice([-90, 90]) * (rng.random() < self.false_share),
            near=self.near,
        )


class Kanizsa(Builder):
    """Kanizsa figures, and false cases whose inducers are turned by 90 degrees."""

    RECIPE = KanizsaRecipe()
