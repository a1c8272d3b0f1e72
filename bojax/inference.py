"""From a picture or a pair to ownership and masks in depth order."""

import dataclasses
import os
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int
from PIL import Image

from bojax import pictures
from bojax.coding.channels import convert_channels, owner_direction
from bojax.errors import UserError, check_shape
from bojax.filling.surfaces import Surfaces, fill_surfaces
from bojax.framing import Window, content_window
from bojax.images import Picture, read_image
from bojax.models.model import Model
from bojax.models.weights import load_model


@dataclasses.dataclass(frozen=True, eq=False)
class Scene:
    """What a model sees, at the input's size.

    Attributes:
      contour: The probability of a border.
      ownership: The probabilities that its owner lies (left or below, right or above).
      direction: The unit vector (dy, dx) towards the owner. Off the borders it is a best guess.
      labels: The surfaces, from 1 in raster order.
      layer: Their depth order. 0 is in front of nothing.
      disparity: In the input's pixels, if the model predicts Near disparity.
      categories: The probability of each category's contour, if the model has categories.
      category_names: Their names.
    """

    contour: Float[np.ndarray, "h w"]
    ownership: Float[np.ndarray, "h w 2"]
    direction: Float[np.ndarray, "h w 2"]
    labels: Int[np.ndarray, "h w"]
    layer: Int[np.ndarray, "h w"]
    disparity: Float[np.ndarray, "h w"] | None = None
    categories: Float[np.ndarray, "h w k"] | None = None
    category_names: tuple[str, ...] | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fields that are present to a `.npz` file."""
        np.savez_compressed(path, **{k: v for k, v in vars(self).items() if v is not None})

    def draw(self, left: Picture, right: Picture | None = None) -> Image.Image:
        """Draws the input, the red and green ownership, and the masks by layer."""
        results = {
            "ownership": pictures.ownership(self.ownership),
            "masks by layer": pictures.masks(self.labels, self.layer),
        }
        return pictures.sheet([pictures.views(left, right) | results])


def fill_prediction(found: dict[str, Array]) -> Surfaces:
    """Fills in a model's output, with the cues at hand."""
    cues = found["near"][..., None] if "near" in found else None
    return fill_surfaces(found["ownership"], contour=found["contour"], cues=cues)


@jax.jit
def _direction(ownership: ArrayLike) -> Array:
    # The floor keeps a direction where a probability has rounded to 0.
    return owner_direction(jnp.maximum(ownership, 1e-30))


@jax.jit
def _scene_fields(found: dict[str, Array]) -> dict[str, Any]:
    surfaces = fill_prediction(found)
    return {
        "contour": found["contour"],
        "ownership": convert_channels(found["ownership"], 2),
        "direction": _direction(found["ownership"]),
        "labels": surfaces.labels,
        "layer": surfaces.layer,
        "disparity": found.get("near"),
        "categories": found.get("categories"),
    }


def _enlarged(fields: dict[str, Any], window: Window) -> dict[str, Any]:
    """Maps a scene from a window back to the picture."""
    small = fields["labels"]
    layer_of = np.zeros(small.max() + 1, np.int32)
    layer_of[small] = fields["layer"]
    labels = window.enlarge_labels(small)
    # Surfaces can vanish or change places, so they are numbered in raster order again.
    present, first = np.unique(labels, return_index=True)
    number = np.zeros_like(layer_of)
    number[present[first.argsort()]] = np.arange(1, len(present) + 1)
    soft = {k: v for k, v in fields.items() if v is not None and v.dtype.kind == "f"}
    soft = {name: window.enlarge(values) for name, values in soft.items()}
    soft["direction"] = np.array(_direction(soft["ownership"]))
    if "disparity" in soft:
        soft["disparity"] *= window.step
    return soft | {"labels": number[labels], "layer": layer_of[labels]}


def _layers(
    model: Model, shape: tuple[int, ...], layers: ArrayLike | None, context: str | None
) -> np.ndarray:
    """Returns the further input channels: the caller's, and then one for each context."""
    names = model.config.contexts
    if context not in (names or [None]):
        wanted = f"one of the contexts {', '.join(names)}" if names else "no context"
        raise UserError(f"this model takes {wanted}, got {context!r}")
    given = np.zeros((*shape, 0)) if layers is None else np.asarray(layers)
    check_shape("for this model, layers", given.shape, (*shape, model.config.layers))
    chosen = np.broadcast_to([name == context for name in names], (*shape, len(names)))
    return np.concatenate([given, chosen], -1, dtype=np.float32)


def segment(
    left: Picture,
    right: Picture | None = None,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    context: str | None = None,
    layers: ArrayLike | None = None,
) -> Scene:
    """Finds the borders of one picture or rectified pair, their owners, and the surfaces.

    Args:
      left: A path, a PIL image, or a grey or colour array (uint8, uint16, or from 0 to 1).
      right: The right view, for a binocular model.
      model: `"illusions"`, a training run's folder, a weight file or a loaded model.
      context: For a model with contexts, the one to see in, such as `"faces"` or `"vase"`.
      layers: `[H, W, K]`, for a model that takes further input channels.
    """
    if model is None:
        raise UserError('name a model: "illusions", the folder of a training run, or a weight file')
    if not isinstance(model, Model):
        model = load_model(model)
    if right is not None and model.config.views == "left":
        raise UserError("this model takes one image, but a right view was given")
    views = [read_image(view) for view in (left, right) if view is not None]
    if views[0].shape != views[-1].shape:
        sizes = " and ".join(f"{view.shape[1]} x {view.shape[0]}" for view in views)
        raise UserError(f"the two views differ in size: {sizes}")
    inputs = [*views, _layers(model, views[0].shape[:2], layers, context)]

    size = model.config.working_size
    window = content_window(views[0], size) if size and views[0][..., 0].size > size**2 else None
    if window:
        inputs = [window.shrink(maps, is_view=maps is not inputs[-1]) for maps in inputs]
    found = model.apply(model.params, *inputs[:-1], layers=inputs[-1])
    fields = jax.tree.map(np.array, _scene_fields(found))
    if window:
        fields = _enlarged(fields, window)
    return Scene(**fields, category_names=model.config.categories or None)
