"""Rendered street scenes in stereo: a stand-in for the driving data sets that needs no download."""

import dataclasses
from typing import NamedTuple

import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.rendering import Card, distance, grid, render
from bojax.datasets.textures import pattern, random_colour, texture
from bojax.errors import UserError

CATEGORIES = ("vehicle", "person", "pole")

# The camera's height and the end of the ground, in metres.
EYE_LEVEL, FARTHEST = 1.5, 400.0
# Each kind of object's width and height in metres, and how common it is.
KINDS = {
    "vehicle": (3.6, 1.6, 0.27),
    "person": (0.7, 1.8, 0.2),
    "pole": (0.7, 3.2, 0.2),
    "tree": (3.0, 4.5, 0.15),
    "building": (10.0, 7.0, 0.18),
}


class _Camera(NamedTuple):
    shape: tuple[int, int]
    focal: float
    horizon: float
    baseline: float

    def frame(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the grid of a card that fills the view of both eyes."""
        reach = self.baseline * (self.shape[0] - self.horizon) / EYE_LEVEL
        return grid(0, self.shape[0], 0, self.shape[1] + reach + 2)


def _box(u: np.ndarray, v: np.ndarray, half: float, low: float, high: float) -> np.ndarray:
    return np.maximum(abs(u) - half, abs(v - (low + high) / 2) - (high - low) / 2)


def _silhouette(rng: np.random.Generator, kind: str, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Returns a field that is negative inside, for u from -1 to 1 across and v from 0 to 1 up."""
    if kind == "vehicle":
        cabin = _box((u - rng.uniform(-0.2, 0.2)) * (0.4 + v), v, rng.uniform(0.5, 0.7), 0.5, 1)
        wheels = np.hypot((abs(u) - 0.6) * 1.1, v - 0.18) - 0.22
        return np.minimum(np.minimum(_box(u, v, 1, 0.2, 0.62), cabin), wheels)
    if kind == "person":
        legs = _box(abs(u) - 0.25 - rng.uniform(0, 0.8) * (0.5 - v), v, 0.26, -1, 0.5)
        head, trunk = np.hypot(u / 0.4, (v - 0.91) / 0.09), np.hypot(u / 0.8, (v - 0.6) / 0.25)
        return np.minimum(legs, np.minimum(head, trunk) - 1)
    if kind == "pole":
        return np.minimum(_box(u, v, rng.uniform(0.12, 0.3), -1, 0.9), _box(u, v, 1, 0.8, 1))
    if kind == "tree":
        crown = u + 1j * (v - 0.65) / 0.35
        lobes = 0.12 * np.sin(rng.integers(4, 11) * np.angle(crown) + rng.uniform(0, 7))
        return np.minimum(abs(crown) - 0.88 - lobes, _box(u, v, 0.12, -1, 0.5))
    return np.maximum(_box(u, v, 1, -1, 1), v - 1 + rng.choice([0, 0.3]) * abs(u))


def _standing(rng: np.random.Generator, camera: _Camera, kind: str, depth: float) -> Card:
    """Returns an upright plane, turned about its vertical axis, that reaches into the ground."""
    width, height = np.array(KINDS[kind][:2]) * rng.uniform(0.8, 1.25, 2)
    scale, centre = camera.focal / depth, rng.uniform(0, camera.shape[1])
    half = scale * width / 2
    # Nearness is linear across a plane. It changes by this share from the middle to a side.
    turn = rng.uniform(-1, 1) * min(width / depth / 2, 0.4)
    top, foot = (camera.horizon + (EYE_LEVEL - level) * scale for level in (height, 0))
    reach = abs(turn) * scale * max(height, EYE_LEVEL) + 2
    top, foot = np.clip([top - reach, foot + reach], 0, [camera.shape[0] - 2, camera.shape[0]])
    y, x = grid(top, foot, centre - half - 2, centre + half + 3)
    nearness = (1 + turn * np.clip((x - centre) / half, -1.5, 1.5)) / depth
    v = (EYE_LEVEL - (y - camera.horizon) / (camera.focal * nearness)) / height
    outline = distance(_silhouette(rng, kind, (x - centre) / half, v))
    category = CATEGORIES.index(kind) if kind in CATEGORIES else -1
    colour = texture(rng, y, x, random_colour(rng), rough=1.5)
    return Card(y, x, outline, camera.focal * camera.baseline * nearness, colour, category)


def _land(rng: np.random.Generator, camera: _Camera) -> list[Card]:
    """Returns the sky, the terrain and a road across it."""
    y, x = camera.frame()
    clouds = 0.03 * pattern(rng, y, x / 2, noise=True)
    blue = np.array([0.55, 0.7, 0.9]) + rng.normal(0, 0.08, 3)
    cards = [Card(y, x, 0 * clouds - 1, 0 * clouds, clouds + blue[:, None, None])]
    fall = np.maximum(y - camera.horizon, 0.01)
    across = (x - camera.shape[1] * rng.uniform(0.3, 0.7)) * EYE_LEVEL / fall
    terrain = camera.horizon + camera.focal * EYE_LEVEL / FARTHEST - y + 0 * x
    road = np.maximum(
        terrain, distance((abs(across - rng.normal(0, 1.5)) - rng.uniform(2, 5)) * fall)
    )
    for outline in (terrain, road):
        colour = texture(rng, 60 * np.log(fall), 20 * across, random_colour(rng), rough=1.5)
        cards.append(Card(y, x, outline, camera.baseline * fall / EYE_LEVEL, colour, ground=True))
    return cards


def draw_scene(
    rng: np.random.Generator,
    shape: tuple[int, int] = (64, 128),
    *,
    objects: int = 10,
    depths: tuple[float, float] = (2.5, 100.0),
    nearest: float = 14.0,
) -> Stimulus:
    """Draws objects that stand on a ground plane, with exact `edges`.

    Args:
      rng: The source of the layout and the textures.
      shape: The image's height and width.
      objects: How many objects there are, some of them hidden.
      depths: The least and the greatest distance of an object, in metres.
      nearest: The disparity of the ground in the last row, in pixels.
    """
    horizon = rng.uniform(0.3, 0.5) * shape[0]
    camera = _Camera(shape, 1.4 * shape[0], horizon, nearest * EYE_LEVEL / (shape[0] - horizon))
    kinds = rng.choice(list(KINDS), objects, p=[share for *_, share in KINDS.values()])
    # Half lie in the nearest third of the logarithmic range, where they are large enough to see.
    places = depths[0] * (depths[1] / depths[0]) ** rng.random(objects) ** 1.6
    placed = [
        (max(at, 1.2 * KINDS[k][0]) * rng.uniform(1, 1.3), k)
        for at, k in zip(places, kinds, strict=True)
    ]
    standing = [_standing(rng, camera, kind, depth) for depth, kind in sorted(placed)[::-1]]
    return render(_land(rng, camera) + standing, shape)


@dataclasses.dataclass(frozen=True)
class ScenesRecipe(DrawnRecipe):
    """Vehicles, persons, poles, trees and buildings, from 2.5 to 130 metres away."""

    train: int = 4000
    shape: tuple[int, int] = (64, 128)
    """The height and width of the images."""
    objects: int = 10
    """The most objects in a scene."""
    nearest: float = 14.0
    """The disparity of the ground in the last row, in pixels."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.shape) < 16 or self.objects < 1 or self.nearest <= 0:
            raise UserError(f"a scene needs 16 x 16 pixels, an object and a disparity, got {self}")

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        count = int(rng.integers((self.objects + 1) // 2, self.objects + 1))
        return draw_scene(rng, self.shape, objects=count, nearest=self.nearest)


class Scenes(Builder):
    """Rendered stereo scenes of textured, slanted and thin objects on a ground plane."""

    RECIPE = ScenesRecipe()
