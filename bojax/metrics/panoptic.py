"""Panoptic quality without classes (Kirillov et al. 2019)."""

import numpy as np
from jaxtyping import Int


def panoptic_quality(
    predicted: Int[np.ndarray, "h w"], truth: Int[np.ndarray, "h w"], *, min_area: int = 64
) -> float:
    """Returns the summed IoU of matched masks, over matches plus half of the unmatched masks.

    Masks match if their IoU is over 0.5. So that slivers do not decide the score, a true mask
    under `min_area` pixels is not counted, and an unmatched predicted one counts by its share of
    that area.
    """
    ours, our_area = np.unique(predicted.ravel(), return_inverse=True, return_counts=True)[1:]
    theirs, their_area = np.unique(truth.ravel(), return_inverse=True, return_counts=True)[1:]
    keys, shared = np.unique(ours * len(their_area) + theirs, return_counts=True)
    our, their = np.divmod(keys, len(their_area))
    iou = shared / (our_area[our] + their_area[their] - shared)
    match, counted = iou > 0.5, their_area >= min_area
    spurious = np.minimum(our_area / min_area, 1)
    spurious[our[match]] = 0
    hit = match & counted[their]
    total = (hit.sum() + counted.sum() + spurious.sum()) / 2
    return float(iou[hit].sum() / total) if total else 1.0
