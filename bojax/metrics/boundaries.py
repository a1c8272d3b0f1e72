"""The field's benchmark: contours are cut at many thresholds, and matched one to one with people's.

The protocol is that of BSDS (Arbeláez et al. 2011), with the oriented scores of DOC (Wang and
Yuille 2016).
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from scipy import ndimage, sparse, spatial
from scipy.sparse import csgraph

from bojax.components.bits import pack
from bojax.components.grid import canvas_shape
from bojax.components.thinning import thin

# Pixels match within this share of the image's diagonal.
REACH = 0.0075

# What `count_matches` gives at each threshold.
FOUND, TRUE, CORRECT, PREDICTED, FOUND_ORIENTED, CORRECT_ORIENTED = range(6)
# The counts that make each curve's recall and precision.
CURVES = {
    "boundary": (FOUND, CORRECT),
    "oriented": (FOUND, CORRECT_ORIENTED),
    "oriented, with oriented recall": (FOUND_ORIENTED, CORRECT_ORIENTED),
}


class Contours(NamedTuple):
    """A prediction, or one labeller's truth.

    Attributes:
      edge: The strength of a contour, from 0 to 1. In the truth it is 1 on thin lines.
      theta: The contour's tangent with the owner on its left, which is towards (x, y) =
        (sin θ, -cos θ). NaN is a contour without an owner, and None a map without any.
    """

    edge: Float[np.ndarray, "h w"]
    theta: Float[np.ndarray, "h w"] | None = None


def theta_of(direction: Float[np.ndarray, "h w 2"]) -> Float[np.ndarray, "h w"]:
    """Returns the field's angle for (dy, dx) vectors towards the owner."""
    return np.arctan2(direction[..., 1], -direction[..., 0])


def thresholds(count: int) -> Float[np.ndarray, " count"]:
    return np.arange(1, count + 1) / (count + 1)


def suppress(edge: Float[np.ndarray, "h w"]) -> Float[np.ndarray, "h w"]:
    """Keeps the pixels that are strongest across their ridge, and fades those at the frame."""
    edge = ndimage.gaussian_filter(edge.astype(np.float32), 0.7)
    yy, xy, xx = (ndimage.gaussian_filter(edge, 2, order) for order in ((2, 0), (1, 1), (0, 2)))
    # The normal is the axis along which the map curves most: down on a crest, and up beside it.
    bend = np.sign(xx + yy)
    angle = np.arctan2(2 * xy * bend, (xx - yy) * bend) / 2
    normal, place = np.stack([np.sin(angle), np.cos(angle)]), np.indices(edge.shape)
    beside = [
        ndimage.map_coordinates(edge, place + k * normal, order=1, mode="nearest") for k in (-1, 1)
    ]
    inside = np.minimum(place, np.array(edge.shape)[:, None, None] - 1 - place).min(0)
    return edge * (1.01 * edge >= np.maximum(*beside)) * np.minimum(inside / 5, 1)


@jax.jit
def _thin_levels(level: Int[Array, "h w"], wanted: Int[Array, " n"]) -> Array:
    return jax.lax.map(lambda n: thin(pack(level > n)), wanted)


def thinned(level: Int[np.ndarray, "h w"], count: int = 1) -> Bool[np.ndarray, "count h w"]:
    """Returns `level > n` for each n under `count`, as lines one pixel wide."""
    margins = [
        (0, more - now) for more, now in zip(canvas_shape(level.shape), level.shape, strict=True)
    ]
    words = np.asarray(
        _thin_levels(np.pad(level.astype(np.int32), margins), np.arange(count, dtype=np.int32))
    )
    bits = np.unpackbits(words.view(np.uint8), -1, bitorder="little")
    return bits[:, : level.shape[0], : level.shape[1]].view(bool)


def _match(
    ours: np.ndarray, theirs: np.ndarray, distance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Picks as many candidate pairs as can be without sharing a pixel, and the nearest such."""
    if not len(ours):
        return ours, theirs
    sides = [np.unique(side, return_inverse=True) for side in (ours, theirs)]
    swapped = len(sides[0][0]) > len(sides[1][0])
    (few, row), (many, column) = sides[:: -1 if swapped else 1]
    # Each pixel of the smaller side also has a partner of its own, as a last resort.
    spare = np.arange(len(few))
    weights = np.concatenate(
        [np.rint(100 * distance) + 1, np.full(len(few), 1e4 * (distance.max() + 1))]
    )
    graph = sparse.csr_array(
        (weights, (np.append(row, spare), np.append(column, len(many) + spare)))
    )
    row, column = csgraph.min_weight_full_bipartite_matching(graph)
    real = column < len(many)
    pairs = few[row[real]], many[column[real]]
    return (pairs[1], pairs[0]) if swapped else pairs


def count_matches(
    predicted: Contours, truths: Sequence[Contours], levels: int = 99
) -> Int[np.ndarray, "levels 6"]:
    """Counts one image's pixels. Recall sums over labellers, and any of them makes a hit."""
    lines = thinned(np.searchsorted(thresholds(levels), predicted.edge, "right"), levels)
    points = np.nonzero(lines.any(0))
    present, tree = lines[:, points[0], points[1]], spatial.KDTree(np.transpose(points))
    reach = REACH * float(np.hypot(*predicted.edge.shape))
    counts = np.zeros((levels, 6), np.int64)
    correct, oriented = np.zeros((2, *present.shape), bool)
    for truth in truths:
        true = np.nonzero(truth.edge)
        pairs = tree.sparse_distance_matrix(
            spatial.KDTree(np.transpose(true)), reach, output_type="ndarray"
        )
        angles = [
            np.full(len(at[0]), np.nan) if maps.theta is None else maps.theta[at]
            for maps, at in ((predicted, points), (truth, true))
        ]
        counts[:, TRUE] += len(true[0])
        for level in range(levels):
            live = pairs[present[level, pairs["i"]]]
            ours, theirs = _match(live["i"], live["j"], live["v"])
            agrees = np.cos(angles[0][ours] - angles[1][theirs]) > 0
            correct[level, ours] = oriented[level, ours[agrees]] = True
            counts[level, [FOUND, FOUND_ORIENTED]] += len(ours), agrees.sum()
    counts[:, [CORRECT, PREDICTED, CORRECT_ORIENTED]] = np.stack(
        [correct, present, oriented], -1
    ).sum(1)
    return counts


def figure_ground_accuracy(predicted: Contours, truth: Contours) -> float | None:
    """Returns the share of a labeller's owned contour at which the predicted side is right."""
    if predicted.theta is None or truth.theta is None:
        return None
    turn = (predicted.theta - truth.theta)[(truth.edge > 0) & np.isfinite(truth.theta)]
    return float(np.mean(np.cos(turn) > 0)) if turn.size else None


def _f(recall: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return 2 * recall * precision / np.maximum(recall + precision, 1e-12)


def summarise_curve(counts: Int[np.ndarray, "images levels 6"], curve: str) -> dict[str, object]:
    """Returns `ods`, its `threshold`, `ois` and `ap`, and each level's `recall` and `precision`."""
    found, correct = CURVES[curve]

    def rates(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (
            counts[..., found] / np.maximum(counts[..., TRUE], 1),
            counts[..., correct] / np.maximum(counts[..., PREDICTED], 1),
        )

    recall, precision = rates(counts.sum(0))
    cuts = thresholds(len(recall))
    fine = np.linspace(cuts[0], cuts[-1], 99 * (len(cuts) - 1) + 1)
    between = _f(np.interp(fine, cuts, recall), np.interp(fine, cuts, precision))
    best = counts[np.arange(len(counts)), _f(*rates(counts)).argmax(1)]
    steps, first = np.unique(recall, return_index=True)
    area = np.interp(np.arange(101) / 100, steps, precision[first], left=0, right=0).sum() / 100
    return {
        "ods": float(between.max()),
        "threshold": float(fine[between.argmax()]),
        "ois": float(_f(*rates(best.sum(0)))),
        "ap": float(area) if len(steps) > 1 else 0.0,
        "recall": recall.tolist(),
        "precision": precision.tolist(),
    }
