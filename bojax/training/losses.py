"""The losses. The paper names none."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from bojax.coding.channels import smooth
from bojax.coding.edges import ACROSS, owner_normals
from bojax.components.grid import shifted
from bojax.datasets.example import Example, counted, targets
from bojax.models.config import FIRST_STAGES, ModelConfig

# Borders cover a few pixels in a hundred, so their mean cross-entropy is small beside Dice.
CROSS_ENTROPY_WEIGHT = 10.0
# For a directed model: the weight of a contour pixel, and that of a direction along the contour.
CONTOUR_WEIGHT, SIDEWAYS_WEIGHT = 2.25, 0.05
# A candidate disparity is right within about this many pixels.
CLOSE = 1.5


def _mean(values: Array, weights: Array) -> Float[Array, ""]:
    weights = jnp.broadcast_to(weights, values.shape).astype(jnp.float32)
    return (values * weights).sum() / jnp.maximum(weights.sum(), 1)


@jax.custom_jvp
def _softplus(logits: Array) -> Array:
    """JAX's own calls `log1p`, which XLA does not vectorise on a CPU."""
    return jnp.maximum(logits, 0) + jnp.log(1 + jnp.exp(-abs(logits)))


_softplus.defjvps(lambda change, _, logits: change * jax.nn.sigmoid(logits))


def _planes(*maps: Array) -> list[Array]:
    """Puts the channels first, if there are any, since a short last axis is not vectorised."""
    return [jnp.moveaxis(x.reshape(*x.shape[:3], -1), -1, 0) for x in maps]


def border_loss(logits: Array, truth: Array, weights: Array) -> Float[Array, ""]:
    """Cross-entropy, plus Dice over the batch, which pushes doubtful pixels under the threshold."""
    logits, truth, weights = _planes(logits, truth, weights)
    probability = jax.nn.sigmoid(logits)
    overlap, mass = ((x * weights).sum() for x in (probability * truth, probability + truth))
    cross_entropy = _mean(_softplus(logits) - truth * logits, weights)
    return CROSS_ENTROPY_WEIGHT * cross_entropy + 1 - (2 * overlap + 1) / (mass + 1)


def nearly_right_loss(logits: Array, truth: Array, weights: Array) -> Float[Array, ""]:
    """One less a soft F-score with a tolerance of a pixel.

    It keeps a border strong where its exact place is in doubt, which the exact losses would not.
    """

    def grown(maps: Array) -> Array:
        for dy, dx in ACROSS:
            maps = jnp.maximum(maps, jnp.maximum(shifted(maps, dy, dx), shifted(maps, -dy, -dx)))
        return maps

    logits, truth, weights = _planes(logits, truth, weights)
    ours, theirs = jax.nn.sigmoid(logits) * weights, truth * weights
    precision, recall = _mean(grown(theirs), ours), _mean(grown(ours), theirs)
    return 1 - 2 * precision * recall / (precision + recall + 1e-6)


def drawn_contour_loss(logits: Array, truth: Array, weights: Array) -> Float[Array, ""]:
    """Cross-entropy with a blurred contour, since people draw a pixel or two off the edge."""
    soft = jnp.minimum(3 * smooth(truth, 3), 1)
    missed, false = _softplus(-logits), _softplus(logits)
    return 4 * _mean(CONTOUR_WEIGHT * soft * missed + (1 - soft) * false, weights)


def direction_loss(direction: Array, edges: Array, weights: Array) -> Float[Array, ""]:
    """Makes the component across a contour the logit of its owner's side, in a band around it."""
    dy, dx = smooth(owner_normals(edges).astype(jnp.float32), 6)
    length = jnp.sqrt(dy**2 + dx**2 + 1e-12)
    across = (direction[..., 0] * dy + direction[..., 1] * dx) / length
    along = (direction[..., 0] * dx - direction[..., 1] * dy) / length
    return _mean(_softplus(-across) + SIDEWAYS_WEIGHT * along**2, weights * length)


def disparity_loss(predicted: Array, truth: Array, weights: Array) -> Float[Array, ""]:
    """The mean absolute error where the truth is known, which keeps steps sharp."""
    return _mean(abs(predicted - jnp.nan_to_num(truth)), weights & jnp.isfinite(truth))


def choice_loss(logits: Array, candidates: Array, truth: Array, weights: Array) -> Float[Array, ""]:
    """The log-probability of choosing a candidate near the true disparity."""
    closeness = 1 / (1 + ((candidates - jnp.nan_to_num(truth)[..., None]) / CLOSE) ** 4)
    odds = jnp.exp(logits.clip(-30, 30))
    right = sum(odds[..., k] * closeness[..., k] for k in range(logits.shape[-1]))
    either = sum(odds[..., k] for k in range(logits.shape[-1]))
    return _mean(-jnp.log(right / either + 0.01), weights & jnp.isfinite(truth))


def losses(
    config: ModelConfig, network: str, outputs: dict[str, Array], batch: Example
) -> dict[str, Array]:
    """Returns the loss of each of a network's branches."""
    valid = batch["valid"]
    if network != "borders":
        truth = {"near": batch["disparity"][..., 0], "far": batch["disparity"][..., 1]}
        return {
            kind: disparity_loss(outputs[kind], truth[kind], valid) / config.unit(kind)
            for kind in FIRST_STAGES[config.via][network]
        }
    truth = targets(batch, channels=config.channels, categories=len(config.categories))
    parts = {
        name: border_loss(outputs[name], code, counted(batch, name))
        for name, code in truth.items()
        if name in outputs
    }
    if config.directed:
        parts["contour"] = drawn_contour_loss(outputs["contour"], truth["contour"], valid)
        for name in ("direction", "probe")[: 1 + config.pretrained]:
            parts[name] = direction_loss(outputs[name], batch["edges"], valid)
    if config.search:
        for name in ("contour",) if config.directed else ("contour", "ownership"):
            near_miss = nearly_right_loss(outputs[name], truth[name], counted(batch, name))
            parts[name] = parts[name] / 2 + 1.5 * near_miss
    if config.search and "disparity" in batch:
        near = batch["disparity"][..., 0]
        parts["choice"] = choice_loss(outputs["choice"], outputs["candidates"], near, valid)
    return parts
