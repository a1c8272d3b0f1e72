"""Random-dot stereograms (Fig. 8)."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.shapes import Mask, random_figure, rectangle, to_image
from bojax.errors import UserError

PAPER_SHIFTS = (2, 4, 6, 8, 10, 12)


def draw_stereogram(
    rng: np.random.Generator,
    figures: Sequence[tuple[Mask, float]],
    *,
    dot: float = 1,
    density: float = 0.5,
    ground: float = 0,
    fresh: bool = True,
) -> Stimulus:
    """Draws a stereogram whose left view is pure noise.

    Args:
      rng: The source of the dots.
      figures: Masks in the left view, each with its disparity. Where they overlap the larger
        disparity is seen, and equal ones merge. A disparity under the ground's makes a window.
      dot: The side of a dot in pixels.
      density: The share of white dots.
      ground: The disparity outside the figures.
      fresh: Whether pixels that a shift uncovers get new dots. Otherwise they keep the left
        view's, as in many published stereograms, and the right view alone shows the repetition.
    """
    height, width = figures[0][0].shape

    def dots() -> np.ndarray:
        rows, columns = (((np.arange(n) + rng.random() * dot) / dot) for n in (height, width))
        cells = rng.random((int(rows[-1]) + 1, int(columns[-1]) + 1)) < density
        return cells[rows.astype(int)][:, columns.astype(int)].astype(np.float32)

    def moved(values: np.ndarray, shift: float) -> np.ndarray:
        whole, part = int(shift // 1), float(shift % 1)
        margin = abs(whole) + 1
        padded = np.zeros((height, width + 2 * margin), np.float32)
        padded[:, margin:-margin] = values
        at = padded[:, margin + whole :]
        return (1 - part) * at[:, :width] + part * at[:, 1 : width + 1]

    disparity = np.full((height, width), ground, np.float32)
    for mask, shift in sorted(figures, key=lambda figure: figure[1]):
        disparity[mask] = shift
    left = dots()
    right = dots() if fresh else moved(left, ground)
    shifts = np.unique(disparity)
    for shift in shifts:
        mask = disparity == shift
        right = right * (1 - moved(mask, shift)) + moved(left * mask, shift)
    labels = np.searchsorted(shifts, disparity).astype(np.int32)
    depth = (len(shifts) - labels).astype(np.float32)
    return Stimulus(to_image(left), labels, depth, right=to_image(right), near=disparity)


def _paper_stereogram(rng: np.random.Generator, size: int, sides: tuple[int, int]) -> Stimulus:
    figures = []
    for shift in rng.choice(PAPER_SHIFTS, rng.integers(1, 7)):
        height, width = rng.integers(*sides, 2, endpoint=True)
        top, left = rng.integers(size - height + 1), rng.integers(shift, size - width + 1)
        figures.append((rectangle((size, size), top, left, height, width), shift))
    return draw_stereogram(rng, figures)


def varied_stereogram(rng: np.random.Generator, shape: tuple[int, int]) -> Stimulus:
    """Draws what other people's stereograms have and the paper's lack."""
    exact, size = rng.random() < 0.5, min(shape)
    ground = rng.choice([0, int(rng.integers(-6, 7))]) + (0 if exact else rng.uniform(-0.5, 0.5))
    steps = np.arange(-10, 13) if exact else np.arange(-10, 13, 2)
    figures = []
    for step in rng.choice(steps[steps != 0], rng.integers(1, 5), replace=False):
        height, width = rng.integers(size // 6, int(1.2 * size), 2)
        top, left = rng.integers(shape) - (height // 2, width // 2)
        mask = rectangle(shape, top, left, height, width)
        if rng.random() < 0.4:
            mask = random_figure(rng, shape, rng.uniform(0.15, 0.5) * size)
        figures.append((mask, ground + step + (0 if exact else rng.uniform(-0.3, 0.3))))
    dot = rng.choice([1, 2, 3, 4, rng.uniform(1, 5)], p=[0.25, 0.25, 0.15, 0.1, 0.25])
    drawn = draw_stereogram(
        rng,
        figures,
        dot=dot,
        density=rng.choice([0.5, rng.uniform(0.1, 0.9)]),
        ground=ground,
        fresh=rng.random() < 0.7,
    )
    assert drawn.right is not None and drawn.near is not None
    views = np.stack([drawn.left[..., 0], drawn.right[..., 0]]) / np.float32(255)
    near = drawn.near
    if not exact:
        # A scanned pair is a little out of register: in scale, in shear and vertically.
        stretch, shear = rng.normal(0, 0.005, 2)
        warp, lift = [[1, 0], [shear, 1 + stretch]], (rng.normal(0, 0.25), 0)
        views[1] = ndimage.affine_transform(views[1], warp, lift, order=1, mode="nearest")
        near = near + np.tensordot([shear, stretch], np.indices(near.shape), 1).astype(np.float32)
    if rng.random() < 0.6:
        views = ndimage.gaussian_filter(views, rng.uniform(0.3, 1.2), axes=(1, 2))
        views = 0.1 + 0.8 * views + rng.normal(0, rng.uniform(0, 0.05), views.shape)
    return dataclasses.replace(drawn, left=to_image(views[0]), right=to_image(views[1]), near=near)


@dataclasses.dataclass(frozen=True)
class RdsRecipe(DrawnRecipe):
    """Validation and test examples always follow the paper's recipe."""

    size: int = 128
    """The side of validation and test images."""
    train_size: int = 96
    """The side of training images."""
    sides: tuple[int, int] = (16, 64)
    """The shortest and the longest side of a rectangle."""
    varied: float = 0.5
    """The share of training examples with other dots, figures and shifts than the paper's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        least = self.sides[1] + max(PAPER_SHIFTS)
        if min(self.size, self.train_size) < least:
            raise UserError(f"rectangles with sides {self.sides} need images of {least} pixels")

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        if split != "train":
            return _paper_stereogram(rng, self.size, self.sides)
        if rng.random() < self.varied:
            return varied_stereogram(rng, (self.train_size, self.train_size))
        return _paper_stereogram(rng, self.train_size, self.sides)


class Rds(Builder):
    """Random-dot stereograms of 1 to 6 overlapping rectangles, shifted by 2 to 12 pixels."""

    RECIPE = RdsRecipe()
