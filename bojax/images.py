"""Pictures as people have them, turned into arrays."""

import os
import warnings

import numpy as np
from jaxtyping import ArrayLike, Float, UInt8
from PIL import Image, ImageOps

from bojax.errors import naming

Picture = ArrayLike | Image.Image | str | os.PathLike[str]


# `segment` needs about 80 bytes a pixel.
MOST_PIXELS = 52_000_000


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ValueError(
            f"it has {width} x {height} pixels, and the limit is {MOST_PIXELS // 10**6} million"
        )


def _pixels(image: Image.Image) -> np.ndarray:
    _check_size(*image.size)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        return np.asarray(image).clip(0, 65535).astype(np.uint16)
    return np.asarray(
        image
        if image.mode == "F"
        else image.convert("RGBA" if image.has_transparency_data else "RGB")
    )


def _unit(values: np.ndarray) -> Float[np.ndarray, "h w 3"]:
    if values.ndim not in (2, 3) or not values.size or np.atleast_3d(values).shape[2] > 4:
        raise ValueError(f"it must be [H, W] or [H, W, 1 to 4], got shape {values.shape}")
    _check_size(*values.shape[1::-1])
    unit = np.atleast_3d(values).astype(np.float32, copy=False)
    if values.dtype.kind == "u" and values.itemsize < 4:
        unit /= np.iinfo(values.dtype).max
    elif not 0 <= unit.min() <= unit.max() <= 1:
        # The margin lets through what resampling leaves just outside the range.
        if not -0.1 <= unit.min() <= unit.max() <= 1.1:
            raise ValueError(
                f"it must be uint8, uint16 or from 0 to 1, got {values.dtype} "
                f"from {values.min()} to {values.max()}"
            )
        unit = unit.clip(0, 1)
    if unit.shape[2] % 2 == 0:
        unit = unit[..., :-1] * unit[..., -1:] + (1 - unit[..., -1:])
    return np.broadcast_to(unit, (*unit.shape[:2], 3))


def read_image(picture: Picture) -> Float[np.ndarray, "h w 3"]:
    """Returns RGB from 0 to 1, upright, with anything transparent laid over white."""
    if not isinstance(picture, str | os.PathLike):
        with naming("the image"):
            return _unit(
                _pixels(picture) if isinstance(picture, Image.Image) else np.asarray(picture)
            )
    with naming(picture), warnings.catch_warnings(action="ignore"), Image.open(picture) as image:
        return _unit(_pixels(image))


def read_bytes(picture: Picture) -> UInt8[np.ndarray, "h w 3"]:
    """Returns what `read_image` does, from 0 to 255."""
    return np.rint(255 * read_image(picture)).astype(np.uint8)
