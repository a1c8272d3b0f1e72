"""Border ownership in JAX: from images to instance masks in depth order.

Arrays are `[..., H, W, C]` with y pointing down, and every map refers to the left view.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
    from bojax.inference import segment
    from bojax.models.model import Model
    from bojax.models.weights import load_model
    from bojax.scene import Scene

# Each name is imported at its first use. A caller of the kernels thus does not wait for Flax, nor
# `bojax --help` for JAX.
_NAMES = {
    "coding.channels": (
        "channel_angles",
        "convert_channels",
        "owner_direction",
        "ownership_from_direction",
    ),
    "coding.disparity": ("far_disparity", "layered_disparity", "near_disparity"),
    "coding.encoders": (
        "category_ownership",
        "encode_categories",
        "encode_contour",
        "encode_ownership",
    ),
    "components.labelling": ("connected_components",),
    "filling.end_stops": ("EndStops", "end_stopped_points"),
    "filling.surfaces": ("Surfaces", "fill_surfaces"),
    "filling.tables": ("SurfaceTables", "describe_surfaces"),
    "inference": ("segment",),
    "models.model": ("Model",),
    "models.weights": ("load_model",),
    "scene": ("Scene",),
}
_HOMES = {name: f"bojax.{module}" for module, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bojax' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
