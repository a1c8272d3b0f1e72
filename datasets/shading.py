"""Illusory shading (Fig. 10): letters of which only the shaded sides are drawn."""

import dataclasses
import functools
import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bojax.coding.encoders import encode_ownership
from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe
from bojax.datasets.shapes import Mask, to_image

# Pillow ships this font, Aileron.
_font = functools.cache(ImageFont.load_default)


def letter_mask(
    text: str, shape: tuple[int, int], centre: tuple[float, float], height: int, bold: int
) -> Mask:
    """Returns spaced letters about a centre (x, y). `bold` widens their strokes on each side."""
    page, font = Image.new("L", shape[::-1]), _font(height)
    widths = np.array([font.getlength(letter) + 2 * bold + 2 for letter in text])
    middles = centre[0] + np.cumsum(widths) - (widths + widths.sum()) / 2
    for letter, x in zip(text, middles, strict=True):
        ImageDraw.Draw(page).text((x, centre[1]), letter, 255, font, "mm", stroke_width=bold)
    return np.asarray(page) > 127


def random_text(rng: np.random.Generator, most: int) -> str:
    return "".join(rng.choice(list(string.ascii_uppercase), rng.integers(1, most + 1)))


def draw_shading(
    text: str,
    *,
    shape: tuple[int, int] = (48, 128),
    centre: tuple[float, float] | None = None,
    height: int = 36,
    bold: int = 1,
) -> Stimulus:
    """Draws the second (green) channel of some letters' ownership map, in black on white.

    Args:
      text: The letters.
      shape: The image's height and width.
      centre: The text's (x, y). By default the middle of the image.
      height: The font size in pixels.
      bold: Pixels added to each side of a stroke.
    """
    centre = centre or (shape[1] / 2, shape[0] / 2)
    labels = letter_mask(text, shape, centre, height, bold).astype(np.int32)
    depth = (2 - labels).astype(np.float32)
    return Stimulus(
        to_image(1 - np.asarray(encode_ownership(labels, depth))[..., 1]), labels, depth
    )


@dataclasses.dataclass(frozen=True)
class ShadingRecipe(DrawnRecipe):
    """Capital letters at random sizes and places."""

    shape: tuple[int, int] = (48, 128)
    """The height and width of the images."""
    letters: int = 4
    """The most letters in an image."""
    heights: tuple[int, int] = (26, 38)
    """The range of font sizes."""

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        text, height = (
            random_text(rng, self.letters),
            int(rng.integers(*self.heights, endpoint=True)),
        )
        slack = np.maximum(np.subtract(self.shape[::-1], (0.85 * height * len(text), height)), 0)
        x, y = (self.shape[::-1] + rng.uniform(-slack, slack)) / 2
        bold = int(rng.integers(1, 3))
        return draw_shading(text, shape=self.shape, centre=(x, y), height=height, bold=bold)


class Shading(Builder):
    """1 to 4 letters, given as the second channel of their ownership map."""

    RECIPE = ShadingRecipe()
