"""Maps with known answers. All have one shape, so that each kernel compiles once."""

import numpy as np
from skimage import measure

import bojax
from bojax.datasets.shapes import random_figure

SHAPE = (72, 100)


def boxes(*corners, shape=SHAPE):
    """Returns the order of rectangles (top, left, bottom, right), the last in front."""
    order = np.zeros(shape, np.int32)
    for level, (top, left, bottom, right) in enumerate(corners, 1):
        order[top:bottom, left:right] = level
    return order


def pile(seed, figures=6, shape=SHAPE):
    rng = np.random.default_rng(seed)
    order = np.zeros(shape, np.int32)
    for level in range(1, figures + 1):
        order[random_figure(rng, shape, rng.uniform(14, 30))] = level
    return order


def spiral(shape=SHAPE, width=1):
    """Returns a mask of one arm that winds to the centre, as wide as the way between its turns."""
    mask = np.zeros((shape[0] // width, shape[1] // width), bool)
    view = mask[1:-1, 1:-1]
    view[0] = True
    while min(view.shape) > 2:
        view = np.rot90(view)
        view[0] = True
        view = view[:, 2:]
    mask = mask.repeat(width, 0).repeat(width, 1)
    return np.pad(mask, [(0, a - b) for a, b in zip(shape, mask.shape, strict=True)])


def encode(order, channels=2):
    return np.array(bojax.encode_ownership(order, 1 / (1.0 + order), channels=channels))


def surfaces_of(order):
    return measure.label(order + 1, connectivity=1)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()
