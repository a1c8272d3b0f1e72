"""Anti-aliased drawing with distance fields.

A point is a complex number x + iy in pixels, and the centre of the first pixel is 0. A shape is
its signed distance at each pixel, negative inside.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from bojax.datasets.example import Stimulus
from bojax.datasets.shapes import to_image

Shape = Float[np.ndarray, "h w"]
Colour = float | Sequence[float] | np.ndarray


class Canvas:
    """A picture and its truth, painted from back to front."""

    def __init__(self, size: int | tuple[int, int], ground: Colour = 1.0) -> None:
        height, width = (size, size) if isinstance(size, int) else size
        self.ground = np.atleast_1d(np.asarray(ground, np.float32))
        self.points = (np.arange(width)[None] + 1j * np.arange(height)[:, None]).astype("complex64")
        self.image = np.tile(self.ground, (height, width, 1))
        self.labels = np.zeros((height, width), np.int32)
        self.centre = complex(width - 1, height - 1) / 2

    def disc(self, centre: complex, radius: float) -> Shape:
        return abs(self.points - complex(centre)) - float(radius)

    def wedge(self, corner: complex, first: complex, second: complex) -> Shape:
        """Returns the angle, under 180 degrees, between two directions from a corner."""
        if (second / first).imag < 0:
            first, second = second, first
        return np.maximum(self._beside(corner, first), self._beside(corner, -second))

    def polygon(self, corners: Sequence[complex] | np.ndarray) -> Shape:
        """Returns a convex polygon."""
        points = np.asarray(corners, complex)
        sides = np.roll(points, -1) - points
        turn = np.sign((sides[1] / sides[0]).imag)
        return np.max([self._beside(p, turn * s) for p, s in zip(points, sides, strict=True)], 0)

    def line(self, start: complex, end: complex) -> Shape:
        """Returns the unsigned distance to a straight line with square ends, for `stroke`."""
        length = abs(end - start)
        local = (self.points - complex(start + end) / 2) * complex(length / (end - start))
        return np.where(abs(local.real) <= length / 2, abs(local.imag), np.float32(np.inf))

    def _beside(self, point: complex, direction: complex) -> Shape:
        return -((self.points - complex(point)) * complex(abs(direction) / direction)).imag

    def paint(self, cover: np.ndarray, colour: Colour) -> None:
        """Blends a colour in, by each pixel's cover from 0 to 1."""
        self.image += cover[..., None] * (np.asarray(colour, np.float32) - self.image)

    def fill(self, shape: Shape, colour: Colour) -> None:
        self.paint(cover(shape), colour)

    def stroke(self, shape: Shape, colour: Colour, width: float) -> None:
        self.paint(stroke_cover(shape, width), colour)

    def surface(self, shape: Shape) -> None:
        """Enters a shape in the truth, in front of all before it."""
        self.labels[shape < 0] = self.labels.max() + 1

    def stimulus(self) -> Stimulus:
        return Stimulus(to_image(self.image), self.labels, 1 / (1 + self.labels.astype(np.float32)))


def cover(shape: Shape) -> np.ndarray:
    return np.clip(0.5 - shape, 0, 1)


def stroke_cover(shape: Shape, width: float) -> np.ndarray:
    """Returns the cover of a line along a shape's outline. Under a pixel wide, it is faint."""
    return cover(abs(shape) - float(width) / 2) - cover(abs(shape) + float(width) / 2)


def heading(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def random_polygon(rng: np.random.Generator, corners: int, regularity: float = 0.55) -> np.ndarray:
    """Returns a convex polygon on the unit circle. At a `regularity` of 1 its sides are equal."""
    arcs = regularity / corners + (1 - regularity) * rng.dirichlet(np.ones(corners))
    return np.exp(2j * np.pi * np.cumsum(arcs)) * heading(rng)


def sides_of(corners: np.ndarray) -> np.ndarray:
    return abs(corners - np.roll(corners, 1))
