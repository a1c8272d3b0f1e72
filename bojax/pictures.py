"""Draws inputs, ownership and masks."""

from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from bojax.coding.channels import convert_channels
from bojax.errors import UserError
from bojax.images import Picture, read_image

# The colours of the four channels: the paper's, and some that colour-blind readers tell apart.
PALETTES = {
    "paper": np.array([(220, 20, 30), (0, 160, 40), (30, 70, 230), (235, 190, 0)]),
    "safe": np.array([(230, 130, 0), (0, 90, 180), (204, 121, 167), (86, 180, 233)]),
}
UNOWNED = 110

# From the back to the front. Lightness rises all the way, so the order also reads in grey.
LAYER_COLOURS = np.array([(40, 45, 80), (45, 115, 160), (90, 190, 150), (250, 225, 110)])

SMALLEST_PANEL, WIDEST_ROW, MARGIN, CAPTION = 192, 2000, 6, 20


def _image(rgb: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(rgb).astype(np.uint8))


def _colours(palette: str) -> np.ndarray:
    if palette not in PALETTES:
        raise UserError(f"unknown palette {palette!r}; the palettes are: {', '.join(PALETTES)}")
    return PALETTES[palette]


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    stops = np.linspace(low, max(high, low + 1), len(LAYER_COLOURS))
    return np.stack([np.interp(values, stops, colour) for colour in LAYER_COLOURS.T], -1)


def _faded(picture: Picture) -> np.ndarray:
    return 255 - 130 * (1 - read_image(picture).mean(-1, keepdims=True))


def strongest(maps: np.ndarray, stride: int) -> np.ndarray:
    """Shrinks maps of borders without losing thin ones."""
    for axis in (0, 1):
        maps = np.maximum.reduceat(maps, np.arange(0, maps.shape[axis], stride), axis)
    return maps


def views(left: Picture, right: Picture | None = None, stride: int = 1) -> dict[str, Image.Image]:
    named = {"input": left} if right is None else {"left": left, "right": right}
    return {name: _image(255 * read_image(view)).reduce(stride) for name, view in named.items()}


def anaglyph(left: Image.Image, right: Image.Image) -> Image.Image:
    """Draws a pair for glasses that are red on the left and cyan on the right."""
    return Image.merge("RGB", [view.convert("L") for view in (left, right, right)])


def ownership(
    code: ArrayLike,
    contour: ArrayLike | None = None,
    under: Picture | None = None,
    *,
    palette: str = "paper",
) -> Image.Image:
    """Draws each pixel in its strongest channel's colour. Over 4 channels are folded.

    Args:
      code: The ownership.
      contour: Adds, in grey, the borders that have no owner.
      under: A picture to draw on, in place of white.
      palette: `"paper"` or `"safe"`.
    """
    code = np.asarray(convert_channels(code, 4) if np.shape(code)[-1] > 4 else code)
    rgb, strength = 255 if under is None else _faded(under), code.max(-1, keepdims=True)
    if contour is not None:
        rgb = rgb + (UNOWNED - rgb) * (
            np.asarray(contour)[..., None] - code.sum(-1, keepdims=True)
        ).clip(0)
    return _image(rgb + (_colours(palette)[code.argmax(-1)] - rgb) * strength)


def arrows(
    code: np.ndarray, direction: np.ndarray, under: Picture | None, palette: str
) -> Image.Image:
    """Draws the ownership, and from its borders arrows that point at the owner."""
    zoom = -(-480 // max(code.shape[:2]))
    picture = ownership(code, None, under, palette=palette)
    picture = picture.resize(
        (zoom * picture.width, zoom * picture.height), Image.Resampling.NEAREST
    )
    strength, length = code.max(-1), max(picture.size) // 45
    taken, room = strength < 0.4, max(3 * length // 2 // zoom, 1)
    points = np.argwhere(~taken)
    for y, x in points[np.argsort(-strength[~taken])]:
        if taken[y, x]:
            continue
        taken[max(y - room, 0) : y + room, max(x - room, 0) : x + room] = True
        start, way = zoom * complex(x + 0.5, y + 0.5), length * complex(*direction[y, x, ::-1])
        for tail in (start, start + way * (0.65 + 0.25j), start + way * (0.65 - 0.25j)):
            ends = [(point.real, point.imag) for point in (tail, start + way)]
            ImageDraw.Draw(picture).line(ends, "black", 1 + length // 16)
    return picture


def disparity(near: np.ndarray) -> Image.Image:
    return _image(_ramp(near, *np.quantile(near, [0.01, 0.99])))


def masks(labels: np.ndarray, layer: np.ndarray) -> Image.Image:
    """Draws nearer surfaces lighter, and outlines them, since two can share a layer."""
    rgb = _ramp(np.arange(layer.max() + 1), 0, layer.max())[layer]
    rgb[:, :-1][labels[:, 1:] != labels[:, :-1]] = 15
    rgb[:-1][labels[1:] != labels[:-1]] = 15
    return _image(rgb)


def sheet(rows: Sequence[Mapping[str, Image.Image]]) -> Image.Image:
    """Lays out rows of panels. A caption is written where it differs from the one above."""
    sizes = np.array([panel.size for row in rows for panel in row.values()])
    cell = sizes.max(0) * -(-SMALLEST_PANEL // int(sizes.max()))
    width, height = (cell + MARGIN).tolist()
    titled = [i == 0 or list(row) != list(rows[i - 1]) for i, row in enumerate(rows)]
    extent = width * max(map(len, rows)), height * len(rows) + CAPTION * sum(titled)
    page = Image.new("RGB", (extent[0] + MARGIN, extent[1] + MARGIN), (232, 232, 232))
    top = MARGIN
    for row, captions in zip(rows, titled, strict=True):
        for column, (caption, panel) in enumerate(row.items()):
            left = MARGIN + column * width
            if captions:
                ImageDraw.Draw(page).text((left, top), caption, "black", ImageFont.load_default(14))
            zoom = int((cell // panel.size).min())
            large = panel.resize(
                (panel.width * zoom, panel.height * zoom), Image.Resampling.NEAREST
            )
            page.paste(large, (left, top + CAPTION * captions))
        top += height + CAPTION * captions
    return page


def wrapped_sheet(panels: Mapping[str, Image.Image]) -> Image.Image:
    """Lays panels out in as many rows of equal length as their width needs."""
    items = list(panels.items())
    rows = -(-len(items) // max(WIDEST_ROW // max(panel.width for panel in panels.values()), 1))
    length = -(-len(items) // rows)
    return sheet([dict(items[i : i + length]) for i in range(0, len(items), length)])
