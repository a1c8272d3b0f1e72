"""How people get masks from a contour map without bojax. None looks at the owner's side."""

import cv2
import numpy as np
from scipy import ndimage
from skimage import feature, graph, segmentation

THRESHOLD = 0.3


def scipy_label(ownership: np.ndarray) -> np.ndarray:
    """Labels the space between the borders, and grows the labels over them."""
    return segmentation.expand_labels(ndimage.label(ownership.max(-1) < THRESHOLD)[0], 8)


def opencv_watershed(ownership: np.ndarray, clearance: float = 3) -> np.ndarray:
    """Floods from the places that are `clearance` pixels from any border."""
    space = (np.maximum(ownership[..., 0], ownership[..., 1]) < THRESHOLD).astype(np.uint8)
    room = cv2.distanceTransform(space, cv2.DIST_L2, cv2.DIST_MASK_3)
    basins = cv2.connectedComponents((room > clearance).astype(np.uint8))[1]
    cv2.watershed(cv2.merge([cv2.convertScaleAbs(room, alpha=16)] * 3), basins)
    filler = cv2.dilate(basins.astype(np.float32), np.ones((3, 3), np.uint8))
    return np.where(basins > 0, basins, filler.astype(np.int32))


def _pool(rag: graph.RAG, old: int, new: int, other: int) -> dict[str, float]:
    links = [rag.edges[end, other] for end in (old, new) if rag.has_edge(end, other)]
    lengths = [link["count"] for link in links]
    mean = np.average([link["weight"] for link in links], weights=lengths)
    return {"count": sum(lengths), "weight": mean}


def skimage_merge(ownership: np.ndarray, needed: float = 0.5) -> np.ndarray:
    """Cuts at every narrow place, then merges the pieces across borders weaker than `needed`."""
    strength = ownership.max(-1).astype(float)
    room = ndimage.gaussian_filter(ndimage.distance_transform_edt(strength < THRESHOLD), 1)
    peaks = feature.peak_local_max(room, 1, exclude_border=False)
    seeds = np.zeros(room.shape, bool)
    seeds[tuple(peaks.T)] = True
    pieces = segmentation.watershed(-room, ndimage.label(seeds, np.ones((3, 3)))[0])
    rag = graph.rag_boundary(pieces, ndimage.grey_dilation(strength, 3), connectivity=1)
    return graph.merge_hierarchical(
        pieces,
        rag,
        needed,
        rag_copy=False,
        in_place_merge=True,
        merge_func=lambda *_: None,
        weight_func=_pool,
    )
