"""The paper's criterion: threshold, thin, and count points within one pixel of the truth."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from bojax.components.bits import Bits, grow, pack
from bojax.components.loops import per_image
from bojax.components.thinning import thin

THRESHOLD = 0.1


@jax.jit
def count_points(
    predicted: Float[Array, "*batch h w c"], truth: Float[Array, "*batch h w c"]
) -> Int[Array, "*batch c 4"]:
    """Counts each channel's correct, predicted, found and true points, after thinning."""

    def count(predicted: Bool[Array, "h w"], truth: Bool[Array, "h w"]) -> Array:
        ours, theirs = thin(pack(predicted)), thin(pack(truth))
        sets: list[Bits] = [ours & grow(theirs), ours, theirs & grow(ours), theirs]
        return lax.population_count(jnp.stack(sets)).sum((1, 2), dtype=jnp.int32)

    maps = (jnp.moveaxis(values > THRESHOLD, -1, -3) for values in (predicted, truth))
    return per_image(count, predicted.ndim - 2)(*maps)


def summarise(counts: Int[np.ndarray, "images c 4"]) -> dict[str, float]:
    """Averages over images, with each image's channels pooled.

    Returns:
      `precision` (the paper's mAP), `recall` and their harmonic mean `f`, over the images that
      have borders. Predicting nothing there scores 0. `empty` is the share of the other images
      that were predicted empty. A score with no image to stand on is left out.
    """
    correct, predicted, found, true = counts.sum(1).T
    scores = {}
    if (figures := true > 0).any():
        precision = float(np.mean(correct[figures] / np.maximum(predicted[figures], 1)))
        recall = float(np.mean(found[figures] / true[figures]))
        f = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        scores = {"precision": precision, "recall": recall, "f": f}
    if not figures.all():
        scores["empty"] = float(np.mean(predicted[~figures] == 0))
    return scores
