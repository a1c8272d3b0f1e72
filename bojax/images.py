"""Pictures as people have them, turned into arrays."""

import os

import numpy as np
from jaxtyping import ArrayLike, Float
from PIL import Image, ImageOps

from bojax.errors import UserError

Picture = ArrayLike | Image.Image | str | os.PathLike[str]


def _pixels(image: Image.Image) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        return np.asarray(image).clip(0, 65535).astype(np.uint16)
    return np.asarray(image if image.mode == "F" else image.convert("RGBA"))


def read_image(picture: Picture) -> Float[np.ndarray, "h w 3"]:
    """Returns RGB from 0 to 1, upright, with anything transparent laid over white."""
    if isinstance(picture, str | os.PathLike):
        try:
            with Image.open(picture) as image:
                picture = _pixels(image)
        except (OSError, Image.DecompressionBombError) as error:
            raise UserError(f"cannot read {picture}: {error}") from error
    values = _pixels(picture) if isinstance(picture, Image.Image) else np.asarray(picture)
    if values.ndim not in (2, 3) or not values.size or np.atleast_3d(values).shape[2] > 4:
        raise UserError(f"an image must be [H, W] or [H, W, 1 to 4], got shape {values.shape}")
    full = np.iinfo(values.dtype).max if values.dtype.kind == "u" and values.itemsize < 4 else 1
    unit = np.atleast_3d(values).astype(np.float32) / np.float32(full)
    # The margin lets through what resampling leaves just outside the range.
    if not -0.1 <= unit.min() <= unit.max() <= 1.1:
        raise UserError(
            f"an image must be uint8, uint16 or from 0 to 1, got {values.dtype} "
            f"from {values.min()} to {values.max()}"
        )
    if unit.shape[2] % 2 == 0:
        unit = unit[..., :-1] * unit[..., -1:] + (1 - unit[..., -1:])
    return np.broadcast_to(unit, (*unit.shape[:2], 3)).clip(0, 1)
