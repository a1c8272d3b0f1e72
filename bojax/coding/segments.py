"""The paper's own rule for labels from masks and depth, for comparison with ours."""

import numpy as np
from jaxtyping import Float, Int

from bojax.coding.edges import ACROSS, Edges, edges_of
from bojax.components.labelling import split_labels


def nearer_side_edges(labels: Int[np.ndarray, "h w"], depth: Float[np.ndarray, "h w"]) -> Edges:
    """Gives each border segment, between two connected patches, to its nearer side on average."""
    patches = np.asarray(split_labels(labels), np.int64)
    depth = np.where(depth > 0, np.minimum(depth, 1e30), np.nan)

    def beyond(maps: np.ndarray) -> np.ndarray:
        padded = np.pad(maps, ((0, 1), (0, 1)), "edge")
        return np.stack([padded[dy:, dx:][: len(maps), : maps.shape[1]] for dy, dx in ACROSS])

    others = beyond(patches)
    borders, lower = patches != others, np.sign(others - patches)
    pairs = np.minimum(patches, others) * (patches.max() + 1) + np.maximum(patches, others)
    segment = np.unique(pairs[borders], return_inverse=True)[1]
    lower_leads = np.bincount(segment, np.nan_to_num(((beyond(depth) - depth) * lower)[borders]))
    leads = np.zeros(borders.shape, np.float32)
    leads[borders] = np.sign(lower_leads)[segment] * lower[borders]
    return edges_of(list(borders), list(leads))
