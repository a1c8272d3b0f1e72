"""Milliseconds for each image of the kernels and their rivals, on noisy maps."""

from collections.abc import Callable

import cv2
import jax
import maps
import numpy as np
import rivals
from scanline import scanline_fill
from scipy import ndimage
from timing import interleaved

import bojax

SHAPES = ((128, 128), (375, 1242), (1024, 2048))
BATCH = 8


def calls(shape: tuple[int, int]) -> dict[str, Callable[[], object]]:
    ownership = maps.case(0, "noisy", shape, figures=min(40, shape[1] // 12)).ownership
    mask = ownership.max(-1) < rivals.THRESHOLD
    one, many, stored_mask = jax.device_put((ownership, np.stack([ownership] * BATCH), mask))
    labels = jax.jit(lambda maps: bojax.fill_surfaces(maps).labels)
    return {
        "`fill_surfaces`, labels only, in `jit`": lambda: labels(one),
        "the same in a batch": lambda: labels(many),
        "`fill_surfaces` with `layer`, eager": lambda: bojax.fill_surfaces(one),
        "skimage merge": lambda: rivals.skimage_merge(ownership),
        "OpenCV watershed": lambda: rivals.opencv_watershed(ownership),
        "scanline (the paper)": lambda: scanline_fill(ownership),
        "`connected_components`": lambda: bojax.connected_components(stored_mask),
        "SciPy `label`": lambda: ndimage.label(mask),
        "OpenCV `connectedComponents`": lambda: cv2.connectedComponents(np.uint8(mask), None, 4),
    }


def gpu_calls(shape: tuple[int, int]) -> dict[str, Callable[[], object]]:
    """A batch on the GPU. CuPy labels it as one volume whose images do not connect."""
    import cupy
    from cupyx.scipy.ndimage import label

    ownership = np.stack([maps.case(seed, "noisy", shape).ownership for seed in range(BATCH)])
    masks, structure = ownership.max(-1) < rivals.THRESHOLD, np.zeros((3, 3, 3), bool)
    structure[1] = ndimage.generate_binary_structure(2, 1)
    (ours, our_masks), theirs = jax.device_put((ownership, masks)), cupy.asarray(masks)
    return {
        "`fill_surfaces`, in a batch": lambda: bojax.fill_surfaces(ours),
        "`connected_components`, in a batch": lambda: bojax.connected_components(our_masks),
        "CuPy `label`, in a batch": lambda: (
            label(theirs, structure),
            cupy.cuda.Device().synchronize(),
        ),
    }


def report(rounds: int) -> None:
    rivalry = gpu_calls if jax.default_backend() == "gpu" else calls
    columns = [interleaved(rivalry(shape), rounds) for shape in SHAPES]
    print("| ms an image |", *(f"{h} x {w} |" for h, w in SHAPES), "first call, s |")
    for name in columns[0]:
        images = BATCH if "batch" in name else 1
        cells = (f"{1e3 * column[name][1] / images:.1f} |" for column in columns)
        print(f"| {name} |", *cells, f"{columns[1][name][0]:.1f} |")
