"""Procedural textures, from blank walls to print and foliage."""

import functools

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw, ImageFont

TILE, TILES = 256, 120


def _noise(rng: np.random.Generator, power: float) -> np.ndarray:
    """Returns periodic noise whose amplitude falls with frequency, drawn out in some direction."""
    waves = (np.fft.rfftfreq(TILE)[None] + 1j * np.fft.fftfreq(TILE)[:, None]) * 1j ** rng.uniform(
        0, 4
    )
    frequency = np.hypot(waves.real, waves.imag * rng.choice([1, 1, 2, 6])) + rng.uniform(
        0.004, 0.05
    )
    values = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(TILE, TILE))) * frequency**-power)
    return values / values.std()


def _marks(rng: np.random.Generator, kind: str) -> np.ndarray:
    """Scatters discs, boxes, strokes or letters, at twice the size for smooth outlines."""
    page = Image.new("L", (2 * TILE, 2 * TILE), 128)
    draw, size = ImageDraw.Draw(page), np.exp(rng.uniform(2, 4.6))
    for _ in range(min(int(rng.uniform(0.2, 3) * (2 * TILE / size) ** 2), 1500)):
        corner, grey = rng.uniform(-size, 2 * TILE, 2), int(rng.integers(256))
        extent = size * rng.uniform(0.1, 2, 2)
        if kind == "line":
            end = corner + 2 * size * rng.normal(size=2)
            draw.line([*corner, *end], grey, int(rng.integers(1, 8)))
        elif kind == "text":
            letters = "".join(map(chr, rng.integers(65, 123, 3)))
            draw.text(tuple(corner), letters, grey, _font(int(size) // 8 * 4 + 12))
        else:
            getattr(draw, kind)([*corner, *corner + extent], grey)
    return np.asarray(page.reduce(2), float)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def _tile(index: int) -> Float[np.ndarray, "tile tile"]:
    rng, kind = np.random.default_rng(index), index % 10
    if kind < 4:
        values = _noise(rng, rng.uniform(0.4, 2))
    elif kind == 4:
        values = np.tanh(rng.uniform(3, 20) * (_noise(rng, rng.uniform(1.8, 3)) - rng.normal()))
    elif kind == 5:
        cycles = rng.integers(-24, 25, (2, 2)) + np.array([0, 0.5])
        phases = 2 * np.pi * np.tensordot(cycles, np.indices((TILE, TILE)) / TILE, 1)
        waves = np.tanh(rng.uniform(1, 6) * (np.sin(phases + 0.3 * _noise(rng, 3)) - rng.random()))
        values = waves[0] + rng.integers(2) * waves[1]
    else:
        values = _marks(rng, ("ellipse", "rectangle", "line", "text")[kind - 6])
    return np.clip((values - values.mean()) / (values.std() + 1e-6), -3, 3).astype(np.float32)


def pattern(
    rng: np.random.Generator, y: np.ndarray, x: np.ndarray, *, noise: bool = False
) -> Float[np.ndarray, "h w"]:
    """Samples a random pattern, of about unit variance, at coordinates that broadcast."""
    kind = rng.integers(4 if noise else 10)
    tile = _tile(int(10 * rng.integers(TILES // 10) + kind))
    rows, columns = ((axis + rng.integers(TILE)).astype(np.intp) % TILE for axis in (y, x))
    return tile.take(rows * TILE + columns if rng.random() < 0.5 else columns * TILE + rows)


def random_colour(rng: np.random.Generator) -> Float[np.ndarray, " 3"]:
    return np.clip(
        rng.uniform(0.08, 0.9) + rng.normal(0, rng.choice([0.03, 0.1, 0.22]), 3), 0.03, 0.97
    )


def texture(
    rng: np.random.Generator, y: np.ndarray, x: np.ndarray, colour: np.ndarray, rough: float = 1.0
) -> Float[np.ndarray, "3 h w"]:
    """Returns a colour under a grain and up to two bolder patterns, `rough` times as strong."""
    strengths = rough * np.exp(rng.uniform([-5.8, -4.5, -4.5], [-2.6, -1.6, -2]))
    count = rng.integers(1, 4)
    patterns = np.stack([pattern(rng, y, x, noise=i == 0) for i in range(count)])
    tints = strengths[:count] * (1 + rng.normal(0, rng.choice([0.1, 0.7]), (3, count)))
    return (
        np.tensordot(tints.astype(np.float32), patterns, 1)
        + colour.astype(np.float32)[:, None, None]
    )
