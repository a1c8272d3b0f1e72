"""What the model "stereo" learns from: cluttered rooms, streets and random dots."""

import dataclasses
import io
import math

import numpy as np
from PIL import Image
from scipy import ndimage

from bojax.coding.edges import BEHIND, OUTLINES, OWNS, SAME
from bojax.datasets.builder import Builder
from bojax.datasets.canvas import cover, heading
from bojax.datasets.example import Stimulus
from bojax.datasets.rds import draw_stereogram, varied_stereogram
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.rendering import Card, distance, grid, render
from bojax.datasets.scenes import draw_scene
from bojax.datasets.shapes import to_image
from bojax.datasets.textures import pattern, random_colour, texture

# A smaller step in disparity, in pixels, shows no order: it is a contour with empty ownership.
LEAST_STEP = 1.25
# How far outside the frame a card can lie and still be seen by the right eye.
MARGIN = 64


def _outline(rng: np.random.Generator, y: np.ndarray, x: np.ndarray, radius: float) -> np.ndarray:
    """Returns a random shape about the origin: solid, hollow, thin or ragged."""
    turn = (
        heading(rng)
        if rng.random() < 0.6
        else 1j ** int(rng.integers(2)) * (1 + rng.normal(0, 0.05) * 1j)
    )
    point = (x + 1j * y) * np.complex64(turn / radius)
    u, v, kind = point.real, point.imag, rng.random()
    squashed = u + 1j * v / rng.uniform(0.3, 1)
    thickness = math.exp(rng.uniform(-0.2, 1.9)) / radius
    if kind < 0.22:
        field = np.maximum(abs(u), abs(squashed.imag)) - 0.7
    elif kind < 0.34:
        sector = 2 * np.pi / int(rng.integers(3, 7))
        field = abs(squashed) * np.cos(np.angle(squashed) % sector - sector / 2) - 0.5
    elif kind < 0.62:
        angle, lobes = np.angle(squashed), rng.integers(2, 9, 3)
        waves = sum(
            rng.uniform(0, 0.5 / k) * np.sin(int(k) * angle + rng.uniform(0, 7)) for k in lobes
        )
        field = abs(squashed) - 0.7 * (1 + waves)
    elif kind < 0.7:
        field = abs(abs(squashed) - 0.7) - min(thickness * rng.uniform(1, 3), 0.28)
    elif kind < 0.88:
        field = np.maximum(abs(v - 0.3 * int(rng.integers(2)) * u**2) - thickness, abs(u) - 0.95)
        if rng.random() < 0.3:
            field = np.minimum(field, abs(point - 0.6) - rng.uniform(0.1, 0.35))
    elif kind < 0.94:
        bars = abs(v % (pitch := thickness * rng.uniform(5, 10)) - pitch / 2) - thickness
        field = np.maximum(bars, abs(point) - 0.9)
    else:
        holes = ndimage.gaussian_filter(rng.normal(size=u.shape), rng.uniform(2.5, 6))
        field = abs(point) ** 2 - 0.45 + 0.25 * holes / holes.std()
    return distance(np.maximum(field, abs(point) - 0.99)).astype(np.float32)


def _paint(
    rng: np.random.Generator, y: np.ndarray, x: np.ndarray, palette: list[np.ndarray], prints: float
) -> np.ndarray:
    """Returns a surface's colours, with shading, and prints and shadows that are no borders."""

    def colour() -> np.ndarray:
        like = palette[rng.integers(len(palette))] + rng.normal(0, 0.04, 3)
        return like if rng.random() < 0.45 else random_colour(rng)

    painted = texture(rng, y, x, colour())
    for _ in range(rng.poisson(prints * min(y.size * x.size / 3000, 4))):
        row, column, radius = (
            int(rng.integers(y.size)),
            int(rng.integers(x.size)),
            int(rng.integers(10, 60)),
        )
        rows, columns = (slice(max(at - radius - 3, 0), at + radius + 3) for at in (row, column))
        outline = _outline(rng, y[rows] - y[row], x[:, columns] - x[:, column], radius)
        patch = painted[:, rows, columns]
        if rng.random() < 0.3:
            patch *= 1 - rng.uniform(0.1, 0.6) * cover(outline / rng.uniform(1, 6))
        else:
            patch += cover(outline) * (texture(rng, y[rows], x[:, columns], colour()) - patch)
    dy, dx = rng.normal(0, 0.15, 2).tolist()
    return painted * (1 + dy * (y - y.mean()) / y.size + dx * (x - x.mean()) / x.size)


def _room(rng: np.random.Generator, shape: tuple[int, int], prints: float) -> Stimulus:
    """Draws a wall, often a floor, and slanted, curved and thin things in front of them."""
    (height, width), palette = shape, [random_colour(rng) for _ in range(2)]
    y, x = grid(0, height, -MARGIN // 2, width + MARGIN)
    back, spread = rng.uniform(-14, 14), math.exp(rng.uniform(1.6, 3.7))
    dy, dx = rng.normal(0, 0.03, 2).tolist()
    wall = back + dy * (y - height / 2) + dx * (x - width / 2)
    if rng.random() < 0.4:
        wall = wall + rng.normal(0, 0.06) * abs(x - rng.uniform(0, width))
    behind = wall
    if rng.random() < 0.5:
        slope = math.exp(rng.uniform(-2.3, 0))
        start = max(rng.uniform(0.3, 0.9) * height, height - 40 / slope)
        behind = np.maximum(wall, back + slope * (y - start + rng.normal(0, 0.1) * (x - width / 2)))
    colour = _paint(rng, y, x, palette, prints)
    if (floor := behind > wall).any():
        colour = np.where(floor, _paint(rng, y, x, palette, prints), colour)
    cards = [Card(y, x, 0 * behind - 1, behind, colour, ground=True)]

    things = []
    for _ in range(rng.integers(2, 15) * height * width // 18000 + 1):
        radius = math.exp(rng.uniform(2.4, 4.6))
        row, column = rng.uniform(0, height), rng.uniform(-10, width + 20)
        sides = np.clip([column - radius, column + radius + 1], -MARGIN // 2, width + MARGIN)
        y, x = grid(max(row - radius, 0), min(row + radius + 1, height), *sides)
        outline = _outline(rng, y - row, x - column, radius)
        under = behind[int(row), int(column) + MARGIN // 2]
        level = max(under + 1.5, back + 1.5 + spread * rng.random() ** 1.3)
        dy, dx = np.clip(rng.normal(0, rng.choice([0.005, 0.04, 0.1]), 2), -0.25, 0.25).tolist()
        disparity, colour = (
            level + dy * (y - row) + dx * (x - column),
            _paint(rng, y, x, palette, prints),
        )
        if rng.random() < 0.4:
            inside = ndimage.uniform_filter(cover(outline), int(radius / 3) + 2, mode="nearest")
            disparity = disparity + rng.uniform(0, 0.08) * radius * (inside - 0.5)
            colour = colour * (1 - rng.uniform(-0.3, 0.9) * (1 - inside))
        gloss = (
            rng.normal(0, 0.03) * pattern(rng, y / 2, x / 2, noise=True)
            if rng.random() < 0.15
            else 0.0
        )
        things.append((level, Card(y, x, outline, disparity, colour, gloss=gloss)))
    return render(cards + [card for _, card in sorted(things, key=lambda thing: thing[0])], shape)


def _photographed(rng: np.random.Generator, drawn: Stimulus) -> Stimulus:
    """Adds what two cameras do: blur, misalignment, unequal exposure, noise and JPEG."""
    assert drawn.right is not None
    blur, noise, unequal = (
        rng.uniform(0.15, 0.7),
        np.exp(rng.uniform(-6.5, -3.8)),
        rng.choice([0.01, 0.03, 0.2]),
    )
    quality, grey = int(rng.integers(40, 96)) if rng.random() < 0.25 else None, rng.random() < 0.1
    views = []
    for eye, image in enumerate((drawn.left, drawn.right)):
        view = ndimage.gaussian_filter(image / np.float32(255), blur + 0.1 * (1 - eye), axes=(0, 1))
        view[1:] += eye * rng.uniform(0, 0.35) * (view[:-1] - view[1:])
        gain = np.exp(rng.normal(0, unequal) + rng.normal(0, unequal / 4, 3)).astype(np.float32)
        view = gain * view ** float(np.exp(rng.normal(0, unequal / 2)))
        view = view + noise * rng.standard_normal(view.shape, np.float32)
        picture = Image.fromarray(to_image(view)).convert("L" if grey else "RGB")
        if quality:
            picture.save(file := io.BytesIO(), "JPEG", quality=quality)
            picture = Image.open(file)
        views.append(np.asarray(picture.convert("RGB")))
    return dataclasses.replace(drawn, left=views[0], right=views[1])


def _dots(rng: np.random.Generator, shape: tuple[int, int]) -> Stimulus:
    if rng.random() < 0.25:
        return varied_stereogram(rng, shape)
    y, x = grid(0, shape[0], 0, shape[1])
    ground, count = int(rng.choice([0, int(rng.integers(-8, 9))])), rng.integers(2, 8)
    steps = np.cumsum(rng.integers(2, rng.choice([4, 8]), count)) * rng.choice([1, 1, 1, -1])
    figures = []
    for step in steps:
        row, column = (rng.random(2) * shape).tolist()
        figures.append((_outline(rng, y - row, x - column, rng.uniform(16, 64)) < 0, ground + step))
    dot, density = int(rng.choice([1, 1, 2, 2, 3, 3, 4])), rng.uniform(0.15, 0.85)
    return draw_stereogram(
        rng, figures, dot=dot, density=density, ground=ground, fresh=rng.random() < 0.85
    )


def _owned_by_steps(edges: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Makes a border owned exactly where disparity steps, and only a contour elsewhere."""
    padded = np.pad(near, 1, "edge")
    beyond = np.stack(
        [padded[1:-1, 2:], padded[1:-1, :-2], padded[:-2, 1:-1], padded[2:, 1:-1]], -1
    )
    step = near[..., None] - beyond
    kinds = np.select(
        [step >= LEAST_STEP, step <= -LEAST_STEP, edges == OWNS],
        [OWNS, BEHIND, OUTLINES],
        edges.astype(int),
    )
    return np.where(edges == SAME, SAME, kinds).astype(np.uint8)


@dataclasses.dataclass(frozen=True)
class ClutterRecipe(DrawnRecipe):
    """Pairs with disparities of either sign, in which a step of 1.25 pixels or more is owned."""

    shape: tuple[int, int] = (96, 192)
    """The height and width of the images."""
    dots: float = 0.3
    """The share of random-dot stereograms."""
    streets: float = 0.08
    """The share of street scenes. The rest are rooms."""
    prints: float = 1.0
    """Scales the number of prints and shadows in a room, which look like borders to one eye."""

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        kind = rng.random()
        if kind < self.dots:
            drawn = _dots(rng, self.shape)
        elif kind < self.dots + self.streets:
            drawn = _photographed(rng, draw_scene(rng, self.shape, nearest=rng.uniform(15, 45)))
        else:
            drawn = _photographed(rng, _room(rng, self.shape, self.prints))
        assert drawn.right is not None and drawn.near is not None
        left, right = (np.broadcast_to(v, (*self.shape, 3)) for v in (drawn.left, drawn.right))
        # A sixteenth of a pixel is exact enough, and compresses far better.
        near = np.rint(16 * drawn.near) / 16
        edges = _owned_by_steps(drawn.example()["edges"], near)
        return Stimulus(left, drawn.labels, right=right, near=near, edges=edges)


class Clutter(Builder):
    """Rendered stereo pairs of cluttered rooms, of streets and of random dots."""

    RECIPE = ClutterRecipe()
