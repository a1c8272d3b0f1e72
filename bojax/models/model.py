"""The wiring of Figs. 6 and 7: input stage, disparity networks, border network."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from bojax.coding.channels import as_probability
from bojax.errors import UserError, check_map, check_shape
from bojax.models.config import FIRST_STAGES, ModelConfig
from bojax.models.contrast import contrast_channels
from bojax.models.matching import match_views
from bojax.models.tcnet import TcNet

Params = dict[str, Any]

# Borders are rare. Starting from this logit spares the first steps from learning that.
BORDER_PRIOR = -4.0


def _network(config: ModelConfig, name: str) -> TcNet:
    if name == "borders":
        categories = ((f"category_{i}", 1) for i in range(len(config.categories)))
        branches = (("contour", 1), ("ownership", config.channels), *categories)
    else:
        branches = (("disparity", len(FIRST_STAGES[config.via][name])),)
    # Stacked views can be compared only if the first layer spans their shifts.
    stem = (1, 1) if config.matching else (1, 15) if config.views == "both" else (3, 3)
    return TcNet(config.widths, branches, stem)


def _input_stage(config: ModelConfig, inputs: dict[str, Array]) -> Array:
    def view(name: str) -> Array:
        image = as_probability(inputs[name])
        if image.shape[-1] != config.colours:
            image = jnp.repeat(image.mean(-1, keepdims=True), config.colours, -1)
        return 2 * image - 1

    views = [view(name) for name in ("left", "right") if config.views in (name, "both")]
    if config.matching:
        views[1] = match_views(views[0], views[1], config.shifts)
    if config.contrast:
        views[0] = contrast_channels(views[0])
    layers = [inputs["layers"].astype(jnp.float32)] if config.all_layers else []
    return jnp.concatenate(views + layers, -1)


def _run(
    config: ModelConfig, inputs: dict[str, Array], call: Any, last: str = "borders"
) -> dict[str, Array]:
    """Passes `inputs` through the networks up to `last`. `call(name, maps)` runs one of them."""
    maps = _input_stage(config, inputs)
    outputs: dict[str, Array] = {}
    predicted = []
    for name, kinds in FIRST_STAGES[config.via].items():
        predicted.append(call(name, maps)["disparity"])
        outputs |= {kind: predicted[-1][..., i] * config.unit(kind) for i, kind in enumerate(kinds)}
        if name == last:
            return outputs
    branches = call("borders", jnp.concatenate([maps, *predicted], -1))
    logits = {name: branch + BORDER_PRIOR for name, branch in branches.items()}
    outputs |= {"contour": logits.pop("contour")[..., 0], "ownership": logits.pop("ownership")}
    if logits:
        outputs["categories"] = jnp.concatenate(list(logits.values()), -1)
    return outputs


def init_params(config: ModelConfig, key: Array) -> Params:
    """Returns fresh weights, under the name of each network."""
    params: Params = {}

    def create(name: str, maps: Array) -> Any:
        own_key = jax.random.fold_in(key, len(params))
        outputs, variables = _network(config, name).init_with_output(own_key, maps)
        params[name] = variables["params"]
        return outputs

    image, layers = (jnp.zeros((1, 2, 2, n)) for n in (config.colours, config.all_layers))
    _run(config, {"left": image, "right": image, "layers": layers}, create)
    return params


def forward(
    config: ModelConfig, params: Params, inputs: dict[str, Array], last: str = "borders"
) -> dict[str, Array]:
    """Returns disparities and logits for one batch axis, from the networks up to `last`."""

    def call(name: str, maps: Array) -> Any:
        return _network(config, name).apply({"params": params[name]}, maps)

    return _run(config, inputs, call, last)


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """Trained weights, and the pure function that they belong to."""

    config: ModelConfig
    params: Params = dataclasses.field(repr=False)

    def apply(
        self,
        params: Params,
        left: ArrayLike,
        right: ArrayLike | None = None,
        *,
        layers: ArrayLike | None = None,
    ) -> dict[str, Array]:
        """Runs the model. See `predict`."""
        return predict(self.config, params, left, right, layers)


@jax.jit(static_argnames="config")
def predict(
    config: ModelConfig,
    params: Params,
    left: ArrayLike,
    right: ArrayLike | None = None,
    layers: ArrayLike | None = None,
) -> dict[str, Array]:
    """Runs a model on images `[..., H, W, 1 or 3]`, uint8 or from 0 to 1.

    Returns:
      The probabilities `contour` `[..., H, W]` and `ownership` `[..., H, W, C]`. Where the model
      has them, also `categories` `[..., H, W, K]` and the disparities `near` and `far`.
    """
    inputs = {"left": jnp.asarray(left)}
    check_map("left", inputs["left"], channels=True)
    *batch, height, width, colours = shape = inputs["left"].shape
    if colours not in (1, 3):
        raise UserError(f"left must be [..., H, W, 1 or 3], got shape {shape}")
    if config.views != "left":
        if right is None:
            raise UserError("this model needs a right view too")
        inputs["right"] = jnp.asarray(right)
        check_shape("right", inputs["right"].shape, shape)
    if config.all_layers:
        if layers is None:
            raise UserError(
                f"this model needs {config.all_layers} further input channels as `layers`"
            )
        inputs["layers"] = jnp.asarray(layers)
        check_shape("layers", inputs["layers"].shape, (*shape[:-1], config.all_layers))
    flat = {name: maps.reshape(-1, height, width, maps.shape[-1]) for name, maps in inputs.items()}
    return {
        name: (maps if name in ("near", "far") else jax.nn.sigmoid(maps)).reshape(
            *batch, *maps.shape[1:]
        )
        for name, maps in forward(config, params, flat).items()
    }
