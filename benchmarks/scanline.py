"""The paper's sequential method (Fig. 15), as a plain baseline. It closes no gaps."""

import itertools

import numpy as np


def scanline_fill(ownership: np.ndarray, threshold: float = 0.3) -> np.ndarray:
    """Scans each row and each column, and binds each pixel to the last unless a border parts them.

    A row is cut after a red pixel and before a green one, and a column likewise, read upwards.
    Border pixels bind only once, so that the two scans cannot leak round a corner.
    """
    red, green = np.moveaxis(ownership > threshold, -1, 0).reshape(2, -1).tolist()
    index = np.arange(len(red)).reshape(ownership.shape[:2])
    parent = list(range(len(red)))
    bound = [False] * len(red)

    def find(pixel: int) -> int:
        while parent[pixel] != pixel:
            parent[pixel] = parent[parent[pixel]]
            pixel = parent[pixel]
        return pixel

    for line in index.tolist() + index.T[:, ::-1].tolist():
        for before, after in itertools.pairwise(line):
            if red[before] or green[after]:
                continue
            borders = [pixel for pixel in (before, after) if red[pixel] or green[pixel]]
            if len(borders) == 2 or any(bound[pixel] for pixel in borders):
                continue
            for pixel in borders:
                bound[pixel] = True
            parent[find(after)] = find(before)
    return np.array([find(pixel) for pixel in range(len(red))]).reshape(index.shape)
