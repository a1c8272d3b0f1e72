"""Milliseconds for each image of the kernels and their rivals, on noisy maps."""

import argparse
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    columns = [interleaved(calls(shape), args.rounds) for shape in SHAPES]
    print("| ms an image |", *(f"{h} x {w} |" for h, w in SHAPES), "first call, s |")
    for name in columns[0]:
        images = BATCH if "batch" in name else 1
        cells = (f"{1e3 * column[name][1] / images:.1f} |" for column in columns)
        print(f"| {name} |", *cells, f"{columns[1][name][0]:.1f} |")


if __name__ == "__main__":
    main()
