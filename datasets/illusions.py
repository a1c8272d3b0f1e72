"""Illusory and plain figures as people draw them: what the model "illusions" learns from.

Unlike in the paper's sets, whatever is plainly a figure is in the truth too, such as a Kanizsa
figure's inducers. Radial lines and shadows are not.
"""

import dataclasses
import io

import numpy as np
from PIL import Image
from scipy import ndimage

from bojax.datasets.builder import Builder
from bojax.datasets.canvas import Canvas, Shape, heading, random_polygon, sides_of, stroke_cover
from bojax.datasets.ehrenstein import spokes
from bojax.datasets.example import Stimulus
from bojax.datasets.kanizsa import inducers
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.shading import letter_mask, random_text
from bojax.datasets.shapes import to_image

Generator = np.random.Generator


def _colour(rng: Generator, *others: np.ndarray) -> np.ndarray:
    """Returns black, white, a grey or a colour, as far as a few tries allow unlike the others."""
    for _ in range(20):
        colour = np.ones(3) * (rng.integers(2), rng.random(), rng.random(3))[rng.integers(3)]
        if all(abs(colour - other).mean() > 0.2 for other in others):
            break
    return colour


def _line_width(rng: Generator, most: float) -> float:
    """Lines under a pixel wide stand for thin ones in a large picture that was scaled down."""
    return float(np.exp(rng.uniform(np.log(0.2), np.log(most))))


def _upright(rng: Generator, corners: int) -> np.ndarray:
    """Returns a polygon that is, more often than not, as regular and upright as people draw it."""
    if rng.random() < 0.35:
        return random_polygon(rng, corners, 0.6)
    turn = heading(rng) if rng.random() < 0.4 else np.exp(0.25j * np.pi * rng.integers(8))
    points = np.exp(2j * np.pi * np.arange(corners) / corners) * turn
    stretch = rng.choice([1, rng.uniform(0.6, 1)])
    return (
        points.real + 1j * stretch * points.imag
        if rng.random() < 0.5
        else stretch * points.real + 1j * points.imag
    )


def _kanizsa(canvas: Canvas, rng: Generator, centre: complex, room: float) -> None:
    count = rng.choice([3, 4, 5, 6], p=[0.42, 0.42, 0.1, 0.06])
    unit, support = _upright(rng, count), rng.uniform(0.28, 0.85)
    reach = support * sides_of(unit).min() / 2
    corners = centre + unit * room / (1 + reach)
    radii = reach * room / (1 + reach) * rng.uniform(1 - 0.3 * (rng.random() < 0.2), 1, count)
    real, polygon = rng.random() < 0.7, canvas.polygon(corners)
    away = (np.full(count, 180), np.full(count, rng.choice([-90, 90])), rng.uniform(50, 310, count))
    turns = np.zeros(count) if real else away[rng.integers(3)]
    inks = [_colour(rng, canvas.ground) for _ in range(2)]
    width = _line_width(rng, 1 + room / 20)
    if count < 5 and rng.random() < 0.4:
        # The classic outline behind, of which only the corners show.
        behind = centre + (corners - centre) * np.exp(1j * np.pi / count) * rng.uniform(0.9, 1.15)
        outline = canvas.polygon(behind)
        canvas.paint(stroke_cover(outline, width) * (polygon + 0.5).clip(0, 1), inks[0])
        if real:
            canvas.surface(outline)
    style, mixed = (
        rng.choice(["solid", "outline", "rings"], p=[0.72, 0.18, 0.1]),
        rng.random() < 0.3,
    )
    for i, shape in enumerate(inducers(canvas, corners, list(radii), list(turns))):
        ink, disc = inks[mixed and i % 2], canvas.disc(corners[i], radii[i])
        if style == "solid":
            canvas.fill(shape, ink)
        elif style == "outline":
            canvas.stroke(shape, ink, min(width, 1.5))
        else:
            period = max(radii[i] / rng.integers(2, 5), 2.5)
            rings = stroke_cover((disc + period) % period - period / 2, min(width, period / 2))
            canvas.paint(rings * (0.5 - shape).clip(0, 1), ink)
        if style != "rings":
            canvas.surface(shape)
    if real:
        canvas.surface(polygon)


def _ehrenstein(canvas: Canvas, rng: Generator, centre: complex, room: float) -> None:
    count = rng.choice([4, 4, 6, 8, 8, 12, 16, int(rng.integers(5, 33))])
    radius = max(room * rng.uniform(0.15, 0.6), 4)
    phase = heading(rng) if rng.random() < 0.5 else np.exp(0.25j * np.pi * rng.integers(2))
    directions = np.exp(2j * np.pi * np.arange(count) / count) * phase
    width, real = (
        _line_width(rng, min(3.2 * radius / count, radius / 2, 5) + 0.2),
        rng.random() < 0.82,
    )
    inside, outside = spokes(
        canvas, centre, directions, (radius, room), width, None if real else rng
    )
    ink = _colour(rng, canvas.ground)
    if rng.random() < 0.35:
        canvas.paint(inside * rng.uniform(0.5, 1), _colour(rng, canvas.ground, ink))
    if rng.random() < 0.15:
        lighter = _colour(rng, canvas.ground)
        sector = np.angle((canvas.points - centre) / phase) * count / (2 * np.pi)
        ink = np.where((np.rint(sector) % 2 == 0)[..., None], ink, lighter)
    canvas.paint(outside, ink)
    if real:
        canvas.surface(canvas.disc(centre, radius))


def _lattice(canvas: Canvas, rng: Generator, centre: complex, room: float) -> None:
    """Ehrenstein's grid, whose lines stop short of their crossings or change colour there."""
    cells = int(rng.integers(2, max(int(room // 9), 2) + 1))
    period = 2 * room / cells
    local = canvas.points - centre + room * (1 + 1j)
    nearest = np.clip([local.real // period, local.imag // period], 0, cells - 1)
    offset = local - ((nearest[0] + 0.5) + 1j * (nearest[1] + 0.5)) * period
    width, ink = _line_width(rng, period / 9), _colour(rng, canvas.ground)
    lines = np.maximum(stroke_cover(offset.real, width), stroke_cover(offset.imag, width))
    lines *= np.maximum(abs(offset.real), abs(offset.imag)) <= period / 2 + 0.01
    discs = abs(offset) - max(period * rng.uniform(0.14, 0.33), 3)
    if rng.random() < 0.15:
        canvas.paint(lines, ink)
        return
    canvas.paint(lines * (discs + 0.5).clip(0, 1), ink)
    if rng.random() < 0.35:
        canvas.paint(lines * (0.5 - discs).clip(0, 1), _colour(rng, canvas.ground, ink))
    canvas.surface(discs)


def _neon_rings(canvas: Canvas, rng: Generator, centre: complex, room: float) -> None:
    """Concentric rings at a polygon's corners, which change colour under a transparent figure."""
    unit = _upright(rng, 4)
    corners, radius = (
        centre + 0.62 * room * unit,
        0.62 * room * sides_of(unit).min() * rng.uniform(0.3, 0.48),
    )
    figure = canvas.polygon(corners) if rng.random() < 0.5 else canvas.disc(centre, 0.62 * room)
    period = max(radius / rng.integers(2, 6), 2.5)
    distance = np.min([canvas.disc(corner, 0) for corner in corners], 0)
    rings = stroke_cover(distance % period - period / 2, _line_width(rng, period / 2)) * (
        distance < radius
    )
    ink = _colour(rng, canvas.ground)
    canvas.paint(rings * (figure + 0.5).clip(0, 1), ink)
    canvas.paint(rings * (0.5 - figure).clip(0, 1), _colour(rng, canvas.ground, ink))
    canvas.surface(figure)


def _shading(canvas: Canvas, rng: Generator, centre: complex, room: float) -> None:
    text = random_text(rng, int(np.clip(room // 12, 1, 4)))
    height = int(min(2.1 * room, 2.5 * room / len(text)) * rng.uniform(0.8, 1))
    bold = int(rng.integers(1, 2 + height // 22))
    mask = letter_mask(text, canvas.labels.shape, (centre.real, centre.imag), height, bold)
    shadow, sideways = np.zeros_like(mask), rng.choice([-1, 1])
    for step in range(1, rng.integers(2, 3 + height // 20)):
        shadow |= ndimage.shift(mask, (step, sideways * step), order=0)
    canvas.paint((shadow & ~mask) * np.float32(rng.uniform(0.5, 1)), _colour(rng, canvas.ground))
    canvas.surface(np.where(mask, -1, 1))


def _plain_shape(canvas: Canvas, rng: Generator, centre: complex, radius: float) -> Shape:
    if rng.random() < 0.6:
        return canvas.polygon(centre + radius * _upright(rng, rng.choice([3, 4, 4, 4, 5, 6])))
    local, squash = (canvas.points - centre) * heading(rng), rng.choice([1, rng.uniform(0.5, 1)])
    return (abs(local.real + 1j * local.imag / squash) - 0.85 * radius) * squash**0.5


def _plain(canvas: Canvas, rng: Generator, centre: complex, room: float) -> None:
    filled, outlined = ((True, False), (False, True), (True, True))[
        rng.choice(3, p=[0.45, 0.35, 0.2])
    ]
    colours, ink, width = [canvas.ground], _colour(rng, canvas.ground), _line_width(rng, 2.5)
    count, start = rng.integers(1, 5), heading(rng)
    for i in rng.permutation(count):
        radius = room * (rng.uniform(0.45, 0.75) if count > 1 else 1)
        place = centre + (room - radius) * start * np.exp(
            2j * np.pi * i / count + rng.normal(0, 0.3) * 1j
        )
        shape = _plain_shape(canvas, rng, place, radius)
        colours.append(_colour(rng, *colours) if filled else canvas.ground)
        canvas.fill(shape, colours[-1])
        if outlined:
            canvas.stroke(shape, ink, width)
        canvas.surface(shape)


_FIGURES = {
    _kanizsa: 0.44,
    _ehrenstein: 0.17,
    _lattice: 0.05,
    _neon_rings: 0.04,
    _shading: 0.1,
    _plain: 0.2,
}


def _places(rng: Generator, size: int) -> list[tuple[complex, float]]:
    """Returns the centres and radii of one large figure, or of up to four small ones."""
    if rng.random() < 0.7:
        cells, side = [0.5 + 0.5j], float(size)
    else:
        quarters = [0.25 + 0.25j, 0.75 + 0.25j, 0.25 + 0.75j, 0.75 + 0.75j]
        cells, side = list(rng.permutation(quarters)[: rng.integers(2, 5)]), size / 2
    places = []
    for cell in cells:
        room = side / 2 * (rng.uniform(0.6, 1.15) if len(cells) == 1 else rng.uniform(0.8, 1))
        places.append((cell * size + abs(side / 2 - room) * rng.random() * heading(rng), room))
    return places


def _as_saved(rng: Generator, image: np.ndarray) -> np.ndarray:
    if rng.random() < 0.3:
        image = ndimage.gaussian_filter(image, rng.uniform(0.3, 0.7), axes=(0, 1))
    pixels = to_image(image)
    if rng.random() < 0.25:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=int(rng.integers(60, 98)))
        pixels = np.asarray(Image.open(file))
    return pixels


@dataclasses.dataclass(frozen=True)
class IllusionsRecipe(DrawnRecipe):
    """Kanizsa, Ehrenstein, neon and shading figures, plain shapes and line drawings."""

    train: int = 40000
    size: int = 96
    """The side of the images."""

    def draw(self, split: str, rng: Generator) -> Stimulus:
        canvas = Canvas(self.size, np.ones(3) if rng.random() < 0.3 else _colour(rng))
        for centre, room in _places(rng, self.size):
            figure = list(_FIGURES)[rng.choice(len(_FIGURES), p=list(_FIGURES.values()))]
            figure(canvas, rng, centre, room)
        return dataclasses.replace(canvas.stimulus(), left=_as_saved(rng, canvas.image))


class Illusions(Builder):
    """Illusory and plain figures in many styles, colours and sizes."""

    RECIPE = IllusionsRecipe()
