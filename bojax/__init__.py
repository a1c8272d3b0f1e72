"""Border ownership in JAX: from images to instance masks in depth order.

Arrays are `[..., H, W, C]` with y pointing down, and every map refers to the left view.
"""

import importlib
from typing import TYPE_CHECKING, Any

from bojax.coding.channels import (
    channel_angles,
    convert_channels,
    owner_direction,
    ownership_from_direction,
)
from bojax.coding.disparity import far_disparity, layered_disparity, near_disparity
from bojax.coding.encoders import (
    category_ownership,
    encode_categories,
    encode_contour,
    encode_ownership,
)
from bojax.components.labelling import connected_components
from bojax.filling.end_stops import EndStops, end_stopped_points
from bojax.filling.surfaces import Surfaces, fill_surfaces
from bojax.filling.tables import SurfaceTables, describe_surfaces

if TYPE_CHECKING:
    from bojax.inference import Scene, segment
    from bojax.models.model import Model
    from bojax.models.weights import load_model

__all__ = [
    "EndStops",
    "Model",
    "Scene",
    "SurfaceTables",
    "Surfaces",
    "category_ownership",
    "channel_angles",
    "connected_components",
    "convert_channels",
    "describe_surfaces",
    "encode_categories",
    "encode_contour",
    "encode_ownership",
    "end_stopped_points",
    "far_disparity",
    "fill_surfaces",
    "layered_disparity",
    "load_model",
    "near_disparity",
    "owner_direction",
    "ownership_from_direction",
    "segment",
]

# These need Flax, which a caller of the kernels should not wait for.
_LAZY = {
    "Model": "bojax.models.model",
    "Scene": "bojax.inference",
    "load_model": "bojax.models.weights",
    "segment": "bojax.inference",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bojax' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
