"""Panoptic quality of `fill_surfaces` at its defaults, beside each rival at its best setting."""

import argparse
from collections.abc import Callable
from functools import partial
from statistics import fmean

import maps
import numpy as np
import rivals
from scanline import scanline_fill

import bojax
from bojax.metrics.panoptic import panoptic_quality

Method = Callable[[np.ndarray], np.ndarray]

RIVALS: dict[str, list[Method]] = {
    "scanline (the paper)": [scanline_fill],
    "SciPy label": [rivals.scipy_label],
    "OpenCV watershed": [partial(rivals.opencv_watershed, clearance=c) for c in (1.5, 3, 5)],
    "skimage merge": [partial(rivals.skimage_merge, needed=n) for n in (0.35, 0.55, 0.75)],
}


def ordered_pairs(case: maps.Case, layer: np.ndarray) -> list[bool]:
    """Says for each touching pair of true surfaces of 64 pixels or more if its order is right."""
    truth = case.surfaces
    order, found = (
        np.array([0, *(np.bincount(v[truth == i + 1]).argmax() for i in range(truth.max()))])
        for v in (case.order, layer)
    )
    sides = [np.stack([t[1:].ravel(), t[:-1].ravel()]) for t in (truth, truth.T)]
    pairs = np.unique(np.sort(np.concatenate(sides, 1), 0), axis=1)
    first, second = pairs[
        :, (pairs[0] != pairs[1]) & (np.bincount(truth.ravel())[pairs] >= 64).all(0)
    ]
    return list(np.sign(found[first] - found[second]) == np.sign(order[first] - order[second]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40, help="maps in each condition")
    parser.add_argument("--no-rivals", action="store_true")
    args = parser.parse_args()
    sets = [[maps.case(seed, c) for seed in range(args.count)] for c in maps.CONDITIONS]

    def row(name: str, *settings: Callable[[maps.Case], np.ndarray]) -> None:
        best = (
            max(
                fmean(panoptic_quality(np.asarray(f(c)), c.surfaces) for c in cases)
                for f in settings
            )
            for cases in sets
        )
        print(f"| {name} |", *(f"{score:.3f} |" for score in best), flush=True)

    print("| Panoptic quality |", *(f"{c} |" for c in maps.CONDITIONS))
    for name, settings in {}.items() if args.no_rivals else RIVALS.items():
        row(name, *(lambda c, f=f: f(c.ownership) for f in settings))
    row("bojax", lambda c: bojax.fill_surfaces(c.ownership).labels)
    row(
        "bojax, true disparity as a cue",
        lambda c: bojax.fill_surfaces(c.ownership, cues=c.order[..., None]).labels,
    )
    right = (
        fmean(
            ok
            for c in cases
            for ok in ordered_pairs(c, np.asarray(bojax.fill_surfaces(c.ownership).layer))
        )
        for cases in sets
    )
    print("| touching pairs in the right order |", *(f"{share:.3f} |" for share in right))


if __name__ == "__main__":
    main()
