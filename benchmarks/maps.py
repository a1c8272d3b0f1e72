"""Ownership maps with known surfaces, as they are and as a network might damage them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage import measure

import bojax
from bojax.datasets.shapes import random_figure

CONDITIONS = ("clean", "gaps", "noisy")


class Case(NamedTuple):
    ownership: np.ndarray
    surfaces: np.ndarray
    order: np.ndarray


def pile(rng: np.random.Generator, shape: tuple[int, int], figures: int) -> np.ndarray:
    """Returns the order of a pile of figures, some of them hollow and some tied by thin necks."""
    order = np.zeros(shape, np.int32)
    y, x = np.indices(shape)
    for level in range(1, figures + 1):
        radius = rng.uniform(0.08, 0.28) * min(shape)
        mask = random_figure(rng, shape, radius)
        kind = rng.random()
        if kind < 0.2:
            mask &= ndimage.distance_transform_edt(mask) < rng.uniform(0.15, 0.4) * radius
        elif kind < 0.45 and mask.any():
            (cy, cx), angle = ndimage.center_of_mass(mask), rng.uniform(0, 2 * np.pi)
            offset = (x - cx + 1j * (y - cy)) * np.exp(1j * angle)
            neck = (abs(offset.real - radius) < radius) & (abs(offset.imag) < rng.uniform(1.5, 4))
            mask |= neck | (abs(offset - 2 * radius) < radius / 2)
        order[mask] = level
    return order


def _encode(order: np.ndarray) -> np.ndarray:
    return np.array(bojax.encode_ownership(order, 1 / (1 + order)))


def _field(rng: np.random.Generator, shape: tuple[int, ...], scale: float) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.standard_normal(shape), scale)
    return field / field.std()


def damage(rng: np.random.Generator, ownership: np.ndarray, condition: str) -> np.ndarray:
    """`gaps` erases a fifth of the contour. `noisy` erases a tenth, adds clutter and blurs."""
    if condition == "clean":
        return ownership
    shape = ownership.shape[:2]
    erased = _field(rng, shape, rng.uniform(2, 3.2)) > (0.84 if condition == "gaps" else 1.28)
    ownership = ownership * ~erased[..., None]
    if condition == "gaps":
        return ownership
    clutter = _encode(pile(rng, shape, 7)) * (_field(rng, shape, 3.5) > 1)[..., None]
    ownership = np.maximum(ownership, rng.uniform(0.5, 0.8) * clutter)
    blur = rng.uniform(0.55, 0.95)
    confidence = np.clip(0.8 + 0.15 * _field(rng, shape, 7), 0.25, 1)[..., None]
    soft = 2.5 * blur * ndimage.gaussian_filter(ownership, blur, axes=(0, 1)) * confidence
    return np.clip(soft + 0.05 * rng.random(soft.shape), 0, 1).astype(np.float32)


def case(seed: int, condition: str, shape: tuple[int, int] = (256, 256), figures: int = 14) -> Case:
    rng = np.random.default_rng(seed)
    order = pile(rng, shape, figures)
    surfaces = measure.label(order + 1, connectivity=1)
    return Case(damage(rng, _encode(order), condition), surfaces, order)
