"""Panoptic quality of the masks of "photo", beside skimage merge on the very same contours."""

import argparse

import numpy as np
import rivals

import bojax
from bojax.components.labelling import split_labels
from bojax.datasets.berkeley import BerkeleyRecipe
from bojax.metrics.panoptic import panoptic_quality

NEEDED = (0.4, 0.5, 0.6, 0.7, 0.8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", required=True, help="the Berkeley figure/ground data")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="photo")
    args = parser.parse_args()
    recipe, model = BerkeleyRecipe(source=args.source), bojax.load_model(args.model)
    scores = []
    for index in range(recipe.splits[args.split]):
        drawn = recipe.stimulus(args.split, index)
        scene, truth = bojax.segment(drawn.left, model=model), split_labels(drawn.labels)
        merged = (rivals.skimage_merge(scene.contour[..., None], needed) for needed in NEEDED)
        scores.append([panoptic_quality(m, np.asarray(truth)) for m in (scene.labels, *merged)])
    ours, *theirs = np.mean(scores, 0)
    print(f"bojax {ours:.3f}")
    for needed, score in zip(NEEDED, theirs, strict=True):
        print(f"skimage merge below {needed} {score:.3f}")


if __name__ == "__main__":
    main()
