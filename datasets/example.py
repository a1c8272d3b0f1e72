"""The one example schema that every builder yields."""

import dataclasses
from typing import Any

import jax
import numpy as np
import tensorflow_datasets as tfds
from jaxtyping import Array, Float, Int, UInt8

from bojax.coding.disparity import far_disparity
from bojax.coding.edges import contour_of, find_edges, ownership_of
from bojax.coding.encoders import encode_categories

Example = dict[str, Any]

# The maps of an example, with their types and channel axes. Each data set has the first three.
MAPS: dict[str, tuple[type, tuple[int | None, ...]]] = {
    "left": (np.uint8, (None,)),
    "labels": (np.int32, ()),
    "edges": (np.uint8, (4,)),
    "right": (np.uint8, (None,)),
    "disparity": (np.float32, (2,)),
    "category": (np.int32, ()),
    "layers": (np.float32, (None,)),
}

_find_edges = jax.jit(find_edges)
_far_disparity = jax.jit(far_disparity)


@dataclasses.dataclass(frozen=True)
class Stimulus:
    """A picture and its truth.

    Attributes:
      left: The picture, or the left view.
      labels: The surface at each pixel.
      depth: Orders the surfaces. Smaller is nearer.
      right: The right view.
      near: Near disparity in pixels.
      category: Each pixel's category from 0, or -1.
      layers: Further input channels, such as optic flow.
    """

    left: UInt8[np.ndarray, "h w c"]
    labels: Int[np.ndarray, "h w"]
    depth: Float[np.ndarray, "h w"]
    right: UInt8[np.ndarray, "h w c"] | None = None
    near: Float[np.ndarray, "h w"] | None = None
    category: Int[np.ndarray, "h w"] | None = None
    layers: Float[np.ndarray, "h w k"] | None = None

    def example(self) -> Example:
        maps = vars(self) | {"edges": _find_edges(self.labels, self.depth)}
        if self.near is not None:
            maps["disparity"] = np.stack([self.near, _far_disparity(self.near)], -1)
        return {
            name: np.asarray(maps[name], dtype)
            for name, (dtype, _) in MAPS.items()
            if maps.get(name) is not None
        }


def features(example: Example) -> tfds.features.FeaturesDict:
    """Returns the TFDS features of a data set whose examples have the maps of this one."""
    tensors = {
        name: tfds.features.Tensor(shape=(None, None, *axes), dtype=dtype, encoding="zlib")
        for name, (dtype, axes) in MAPS.items()
        if name in example
    }
    return tfds.features.FeaturesDict({"id": np.int64, **tensors})


def targets(example: Example, *, channels: int = 2, categories: int = 0) -> dict[str, Array]:
    """Returns the paper's `contour`, `ownership` and `categories` maps of an example or a batch."""
    contour = contour_of(example["edges"])
    codes = {"contour": contour, "ownership": ownership_of(example["edges"], channels)}
    if categories:
        codes["categories"] = encode_categories(contour, example["category"], categories)
    return codes
