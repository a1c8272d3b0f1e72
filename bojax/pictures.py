"""Draws inputs, ownership and masks."""

from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from bojax.coding.channels import convert_channels
from bojax.images import Picture, read_image

# The paper's red, green, blue and yellow.
CHANNEL_COLOURS = np.array([(220, 20, 30), (0, 160, 40), (30, 70, 230), (235, 190, 0)])

# From the back to the front. Lightness rises all the way, so the order also reads in grey.
LAYER_COLOURS = np.array([(40, 45, 80), (45, 115, 160), (90, 190, 150), (250, 225, 110)])

SMALLEST_PANEL, MARGIN, CAPTION = 192, 6, 20


def _image(rgb: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(rgb).astype(np.uint8))


def views(left: Picture, right: Picture | None = None) -> dict[str, Image.Image]:
    named = {"input": left} if right is None else {"left": left, "right": right}
    return {name: _image(255 * read_image(view)) for name, view in named.items()}


def ownership(code: ArrayLike) -> Image.Image:
    """Draws each pixel in its strongest channel's colour, on white. Over 4 channels are folded."""
    code = np.asarray(convert_channels(code, min(np.shape(code)[-1], 4)))
    strength = code.max(-1, keepdims=True)
    return _image(255 * (1 - strength) + CHANNEL_COLOURS[code.argmax(-1)] * strength)


def masks(labels: np.ndarray, layer: np.ndarray) -> Image.Image:
    """Draws nearer surfaces lighter, and outlines them, since two can share a layer."""
    stops = np.linspace(0, max(layer.max(), 1), len(LAYER_COLOURS))
    rgb = np.stack([np.interp(layer, stops, colour) for colour in LAYER_COLOURS.T], -1)
    rgb[:, :-1][labels[:, 1:] != labels[:, :-1]] = 15
    rgb[:-1][labels[1:] != labels[:-1]] = 15
    return _image(rgb)


def sheet(rows: Sequence[Mapping[str, Image.Image]]) -> Image.Image:
    """Lays out rows of panels. A caption is written where it differs from the one above."""
    sizes = np.array([panel.size for row in rows for panel in row.values()])
    zoom = -(-SMALLEST_PANEL // int(sizes.max()))
    width, height = (sizes.max(0) * zoom + MARGIN).tolist()
    titled = [i == 0 or list(row) != list(rows[i - 1]) for i, row in enumerate(rows)]
    extent = width * max(map(len, rows)), height * len(rows) + CAPTION * sum(titled)
    page = Image.new("RGB", (extent[0] + MARGIN, extent[1] + MARGIN), (232, 232, 232))
    top = MARGIN
    for row, captions in zip(rows, titled, strict=True):
        for column, (caption, panel) in enumerate(row.items()):
            left = MARGIN + column * width
            if captions:
                ImageDraw.Draw(page).text((left, top), caption, "black", ImageFont.load_default(14))
            large = panel.resize(
                (panel.width * zoom, panel.height * zoom), Image.Resampling.NEAREST
            )
            page.paste(large, (left, top + CAPTION * captions))
        top += height + CAPTION * captions
    return page
