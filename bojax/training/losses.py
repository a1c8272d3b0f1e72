"""The losses. The paper names none."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float

from bojax.datasets.example import Example, targets
from bojax.models.config import FIRST_STAGES, ModelConfig

# Borders cover a few pixels in a hundred, so their mean cross-entropy is small beside Dice.
CROSS_ENTROPY_WEIGHT = 10.0


def _counted(real: Bool[Array, " b"], like: Array) -> Array:
    return jnp.broadcast_to(jnp.expand_dims(real, range(1, like.ndim)), like.shape)


def border_loss(logits: Array, truth: Array, counted: Array) -> Float[Array, ""]:
    """Cross-entropy, plus Dice over the batch, which pushes doubtful pixels under the threshold."""
    probability = jax.nn.sigmoid(logits)
    overlap, mass = (x.sum(where=counted) for x in (probability * truth, probability + truth))
    cross_entropy = optax.sigmoid_binary_cross_entropy(logits, truth).mean(where=counted)
    return CROSS_ENTROPY_WEIGHT * cross_entropy + 1 - (2 * overlap + 1) / (mass + 1)


def disparity_loss(predicted: Array, truth: Array, counted: Array) -> Float[Array, ""]:
    """The mean absolute error where the truth is known, which keeps steps sharp."""
    known = counted & jnp.isfinite(truth)
    error = abs(predicted - jnp.where(known, truth, 0))
    return error.sum(where=known) / jnp.maximum(known.sum(dtype=jnp.float32), 1)


def losses(
    config: ModelConfig, network: str, outputs: dict[str, Array], batch: Example
) -> dict[str, Array]:
    """Returns the loss of each of a network's branches."""
    if network == "borders":
        truth = targets(batch, channels=config.channels, categories=len(config.categories))
        return {
            name: border_loss(outputs[name], code, _counted(batch["real"], code))
            for name, code in truth.items()
        }
    truth = {"near": batch["disparity"][..., 0], "far": batch["disparity"][..., 1]}
    counted = _counted(batch["real"], truth["near"])
    return {
        kind: disparity_loss(outputs[kind], truth[kind], counted) / config.unit(kind)
        for kind in FIRST_STAGES[config.via][network]
    }
