"""Plain figures that several data sets draw."""

import numpy as np
from jaxtyping import Bool, UInt8

Mask = Bool[np.ndarray, "h w"]


def rectangle(shape: tuple[int, int], top: int, left: int, height: int, width: int) -> Mask:
    mask = np.zeros(shape, bool)
    mask[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)] = True
    return mask


def random_figure(rng: np.random.Generator, shape: tuple[int, int], radius: float) -> Mask:
    """Returns a turned ellipse, convex polygon or blob whose centre lies in the frame."""
    y, x = np.indices(shape, np.float32)
    turn = np.exp(1j * rng.uniform(0, 2 * np.pi))
    offset = (x - rng.uniform(0, shape[1]) + 1j * (y - rng.uniform(0, shape[0]))) * turn
    point = (offset.real + 1j * offset.imag / rng.uniform(0.4, 1)) / radius
    angle, kind = np.angle(point), rng.integers(3)
    if kind == 0:
        return abs(point) < 1
    if kind == 1:
        sector = 2 * np.pi / rng.integers(3, 7)
        return abs(point) * np.cos(angle % sector - sector / 2) < 0.8
    lobes = rng.integers(2, 6)
    return abs(point) < 1 + rng.uniform(0.1, 0.4) * np.sin(lobes * angle + rng.uniform(0, 7))


def to_image(values: np.ndarray) -> UInt8[np.ndarray, "h w c"]:
    """Rounds grey levels or colours from 0 to 1 into bytes with a channel axis."""
    return np.atleast_3d(np.rint(255 * np.clip(values, 0, 1))).astype(np.uint8)
