"""The one example schema that every builder yields."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, UInt8

from bojax.coding.disparity import far_disparity
from bojax.coding.edges import contour_of, owner_is_known, ownership_of
from bojax.coding.encoders import encode_categories
from bojax.coding.occlusion import find_edges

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
    "second_edges": (np.uint8, (4,)),
}
VIEWS, EDGES = ("left", "right"), ("edges", "second_edges")

compiled_find_edges = jax.jit(find_edges)
_near_and_far = jax.jit(lambda near: jnp.stack([near, far_disparity(near)], -1))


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
      edges: The borders and their owners, if they are not to be found from labels and depth.
      second_edges: Those of a second labeller.
      files: For a view that came from an RGB file, that file, to be stored as it is.
    """

    left: UInt8[np.ndarray, "h w c"]
    labels: Int[np.ndarray, "h w"]
    depth: Float[np.ndarray, "h w"] | None = None
    right: UInt8[np.ndarray, "h w c"] | None = None
    near: Float[np.ndarray, "h w"] | None = None
    category: Int[np.ndarray, "h w"] | None = None
    layers: Float[np.ndarray, "h w k"] | None = None
    edges: UInt8[np.ndarray, "h w 4"] | None = None
    second_edges: UInt8[np.ndarray, "h w 4"] | None = None
    files: Mapping[str, bytes] = dataclasses.field(default_factory=dict, repr=False)

    def example(self) -> Example:
        maps = dict(vars(self))
        if self.edges is None:
            maps["edges"] = compiled_find_edges(self.labels, self.depth)
        if self.near is not None:
            maps["disparity"] = _near_and_far(np.asarray(self.near, np.float32))
        return {
            name: np.asarray(maps[name], dtype)
            for name, (dtype, _) in MAPS.items()
            if maps.get(name) is not None
        }


def targets(example: Example, *, channels: int = 2, categories: int = 0) -> dict[str, Array]:
    """Returns the paper's `contour`, `ownership` and `categories` maps of an example or a batch."""
    contour = contour_of(example["edges"])
    codes = {"contour": contour, "ownership": ownership_of(example["edges"], channels)}
    if categories:
        codes["categories"] = encode_categories(contour, example["category"], categories)
    return codes


def counted(example: Example, target: str) -> Array:
    """Returns the pixels at which a target is learned and scored, with its channel axis if any."""
    valid = example.get("valid", jnp.ones(example["edges"].shape[:-1], bool))
    if target == "ownership":
        valid &= owner_is_known(example["edges"])
    return valid if target == "contour" else valid[..., None]
