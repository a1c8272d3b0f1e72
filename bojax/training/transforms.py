"""Changes to an example that keep its truth right."""

from collections.abc import Collection

import numpy as np
from PIL import Image

from bojax.coding.disparity import far_disparity
from bojax.coding.edges import reorient_edges, resample_edges
from bojax.datasets.example import EDGES, MAPS, VIEWS, Example
from bojax.models.dinov2 import STRIDE


def transform(example: Example, changes: Collection[str]) -> Example:
    """Mirrors, transposes or recolours an example. A flip and a transposition turn it."""
    flip_y, flip_x, transpose = (name in changes for name in ("flip_y", "flip_x", "transpose"))
    changed = dict(example)
    for name in MAPS.keys() & example.keys():
        maps = example[name][:: -1 if flip_y else 1, :: -1 if flip_x else 1]
        if name in VIEWS:
            maps = maps[..., :: -1 if "swap_colours" in changes else 1]
            maps = ~maps if "invert" in changes else maps
        if name in EDGES:
            maps = reorient_edges(maps, flip_y=flip_y, flip_x=flip_x, transpose=transpose)
        changed[name] = maps.swapaxes(0, 1) if transpose else maps
    return changed


def resize(example: Example, shape: tuple[int, ...]) -> Example:
    """Resamples the views, and takes the other maps from the nearest pixel."""
    old = example["left"].shape[:2]
    if shape == old:
        return example
    rows, columns = (
        ((np.arange(n) + 0.5) * o / n).astype(int) for n, o in zip(shape, old, strict=True)
    )
    changed = dict(example)
    for name in MAPS.keys() & example.keys():
        maps = example[name]
        if name in VIEWS:
            image = Image.fromarray(maps if maps.shape[2] == 3 else maps[..., 0])
            image = image.resize((shape[1], shape[0]), Image.Resampling.BICUBIC)
            changed[name] = np.atleast_3d(np.asarray(image))
        else:
            changed[name] = (
                resample_edges(maps, rows, columns) if name in EDGES else maps[rows][:, columns]
            )
    if "disparity" in changed:
        near = changed["disparity"][..., 0] * np.float32(shape[1] / old[1])
        changed["disparity"] = np.stack([near, far_disparity(near)], -1)
    return changed


def window(example: Example, top: int, left: int, shape: tuple[int, ...]) -> Example:
    """Cuts a part out. Past the frame it repeats the last pixels, which are not `valid`."""

    def cut(maps: np.ndarray, stride: int = 1, mode: str = "edge") -> np.ndarray:
        height, width = shape[0] // stride, shape[1] // stride
        part = maps[top // stride :, left // stride :][:height, :width]
        margins = [(0, height - part.shape[0]), (0, width - part.shape[1]), (0, 0)][: part.ndim]
        return part if part.shape[:2] == (height, width) else np.pad(part, margins, mode)  # type: ignore[call-overload]

    changed = {name: cut(maps) if name in MAPS else maps for name, maps in example.items()}
    if "features" in example:
        changed["features"] = cut(example["features"], STRIDE)
    return changed | {"valid": cut(np.ones(example["left"].shape[:2], bool), mode="constant")}
