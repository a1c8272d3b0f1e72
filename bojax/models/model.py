"""The wiring of Figs. 6 and 7: input stage, disparity networks, border network."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, ArrayLike

from bojax.coding.channels import as_probability
from bojax.components.grid import shifted
from bojax.errors import UserError, check_map, check_shape
from bojax.models import dinov2
from bojax.models.config import FIRST_STAGES, ModelConfig
from bojax.models.contrast import contrast_channels
from bojax.models.matching import match_views
from bojax.models.stereo.search import CANDIDATES, search_views
from bojax.models.tcnet import TcNet

Params = dict[str, Any]
# The key of a pretrained encoder's weights, which are neither trained nor saved.
FROZEN = "dinov2"

# Borders are rare. Starting from this logit spares the first steps from learning that.
BORDER_PRIOR = -4.0
# The slope of a probe's nearness is taken over this many pixels either way.
SLOPE_REACH = 6


def _network(config: ModelConfig, name: str) -> TcNet:
    if name == "borders":
        # The contour branch also chooses among the search stage's candidate disparities.
        contour = ("contour", 1 + CANDIDATES * bool(config.search))
        owner = ("direction", 2) if config.directed else ("ownership", config.channels)
        branches = (contour, owner, *((f"category_{i}", 1) for i in range(len(config.categories))))
    else:
        branches = (("disparity", len(FIRST_STAGES[config.via][name])),)  # type: ignore[assignment]
    # Stacked views can be compared only if the first layer spans their shifts.
    stem = (
        (1, 1)
        if config.matching or config.search
        else (1, 15)
        if config.views == "both"
        else (3, 3)
    )
    return TcNet(config.widths, branches, stem, 2 * (config.pretrained and config.directed))


def _input_stage(
    config: ModelConfig, inputs: dict[str, Array]
) -> tuple[Array, dict[int, Array], dict[str, Array]]:
    """Returns the networks' input channels, their guides, and outputs that need no network."""

    def view(name: str) -> Array:
        image = as_probability(inputs[name])
        if image.shape[-1] != config.colours:
            image = jnp.repeat(image.mean(-1, keepdims=True), config.colours, -1)
        return 2 * image - 1

    views = [view(name) for name in ("left", "right") if config.views in (name, "both")]
    guides, outputs = {}, {}
    if config.matching:
        views[1] = match_views(views[0], views[1], config.shifts)
    if config.search:
        guides[0], outputs["candidates"] = search_views(views[0], views.pop(), config.search)
    if config.pretrained:
        guides[3] = inputs["features"]
    if config.contrast:
        views[0] = contrast_channels(views[0])
    layers = [inputs["layers"].astype(jnp.float32)] if config.all_layers else []
    return jnp.concatenate(views + layers, -1), guides, outputs


def _probed_direction(probe: Array) -> Array:
    """Points up the slope of the first channel, a nearness, and downwards by the second."""
    near = probe[..., 0]
    dy, dx = (
        shifted(near, *step) - shifted(near, -step[0], -step[1])
        for step in ((SLOPE_REACH, 0), (0, SLOPE_REACH))
    )
    return jnp.stack([dy + probe[..., 1] / 2, dx], -1)


def _run(
    config: ModelConfig, inputs: dict[str, Array], call: Any, last: str = "borders"
) -> dict[str, Array]:
    """Passes `inputs` through the networks up to `last`. `call(name, maps, guides)` runs one."""
    maps, guides, outputs = _input_stage(config, inputs)
    predicted = []
    for name, kinds in FIRST_STAGES[config.via].items():
        predicted.append(call(name, maps, guides)["disparity"])
        outputs |= {kind: predicted[-1][..., i] * config.unit(kind) for i, kind in enumerate(kinds)}
        if name == last:
            return outputs
    branches = call("borders", jnp.concatenate([maps, *predicted], -1), guides)
    outputs["contour"] = branches["contour"][..., 0] + BORDER_PRIOR
    if config.search:
        outputs["choice"] = branches["contour"][..., 1:]
    if config.directed:
        outputs["direction"] = branches["direction"]
    else:
        outputs["ownership"] = branches["ownership"] + BORDER_PRIOR
    if "probe" in branches:
        outputs["probe"] = _probed_direction(branches["probe"])
    if config.categories:
        categories = [branches[f"category_{i}"] for i in range(len(config.categories))]
        outputs["categories"] = jnp.concatenate(categories, -1) + BORDER_PRIOR
    return outputs


def init_params(config: ModelConfig, key: Array) -> Params:
    """Returns fresh weights, under the name of each network."""
    params: Params = {}

    def create(name: str, maps: Array, guides: dict[int, Array]) -> Any:
        own_key = jax.random.fold_in(key, len(params))
        outputs, variables = _network(config, name).init_with_output(own_key, maps, guides)
        params[name] = variables["params"]
        return outputs

    image, layers = (jnp.zeros((1, 2, 2, n)) for n in (config.colours, config.all_layers))
    features = jnp.zeros((1, 1, 1, dinov2.FEATURES))
    _run(config, {"left": image, "right": image, "layers": layers, "features": features}, create)
    return params


def forward(
    config: ModelConfig,
    params: Params,
    inputs: dict[str, Array],
    last: str = "borders",
    dtype: DTypeLike = jnp.float32,
) -> dict[str, Array]:
    """Returns disparities and logits for one batch axis, from the networks up to `last`.

    The networks compute in `dtype`. Their weights and outputs are float32 all the same.
    """

    def call(name: str, maps: Array, guides: dict[int, Array]) -> Any:
        weights, *given = jax.tree.map(lambda x: x.astype(dtype), (params[name], maps, guides))
        branches = _network(config, name).apply({"params": weights}, *given)
        return jax.tree.map(lambda x: x.astype(jnp.float32), branches)

    return _run(config, inputs, call, last)


def _readable(outputs: dict[str, Array]) -> dict[str, Array]:
    """Turns logits into probabilities, and a choice among candidates into a disparity."""
    found = {name: maps for name, maps in outputs.items() if name in ("near", "far", "direction")}
    for name in ("contour", "ownership", "categories"):
        if name in outputs:
            found[name] = jax.nn.sigmoid(outputs[name])
    if "probe" in outputs:
        # The two learn apart, so that their mistakes differ.
        found["direction"] = (outputs["direction"] + outputs["probe"]) / 2
    if "direction" in found:
        red = found["direction"][..., 0] - found["direction"][..., 1]
        found["ownership"] = found["contour"][..., None] * jax.nn.sigmoid(
            jnp.stack([red, -red], -1)
        )
    if "choice" in outputs:
        best, found["near"] = outputs["choice"][..., 0], outputs["candidates"][..., 0]
        for k in range(1, CANDIDATES):
            better = outputs["choice"][..., k] > best
            best = jnp.where(better, outputs["choice"][..., k], best)
            found["near"] = jnp.where(better, outputs["candidates"][..., k], found["near"])
    return found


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
      has them, also `categories` `[..., H, W, K]`, the disparities `near` and `far`, and
      `direction` `[..., H, W, 2]`, which is longer where the model is surer of the owner.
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
    if config.pretrained:
        image = jnp.broadcast_to(as_probability(flat["left"]), (*flat["left"].shape[:3], 3))
        flat["features"] = dinov2.features_of(params[FROZEN], image)
    found = _readable(forward(config, params, flat))
    return {name: maps.reshape(*batch, *maps.shape[1:]) for name, maps in found.items()}
