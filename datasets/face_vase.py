"""Rubin's faces and vase (Fig. 11), with the percept as a context input."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import interpolate

from bojax.datasets.builder import Builder
from bojax.datasets.canvas import Canvas
from bojax.datasets.example import Stimulus
from bojax.datasets.recipe import DrawnRecipe

CONTEXTS = ("faces", "vase")

# A profile from the top of the image (0) to the bottom (1), and its distance from the vase's axis
# as a share of the image's width: crown, brow, eye, nose, lips, chin, throat and chest.
LEVELS = (0.0, 0.12, 0.27, 0.34, 0.48, 0.53, 0.58, 0.62, 0.65, 0.69, 0.76, 0.84, 0.92, 1.0)
PROFILE = (0.32, 0.19, 0.15, 0.17, 0.06, 0.13, 0.10, 0.14, 0.11, 0.15, 0.12, 0.24, 0.29, 0.27)


def draw_face_vase(
    *,
    context: Literal["faces", "vase"] = "vase",
    size: int = 64,
    profile: Sequence[float] = PROFILE,
    axis: float = 0.5,
    extent: tuple[float, float] = (0.0, 1.0),
    vase: float = 1.0,
    faces: float = 0.0,
) -> Stimulus:
    """Draws two facing profiles. The picture is the same in both contexts; the truth is not.

    Args:
      context: Which owns the profiles. `layers` holds it, as one channel for each of `CONTEXTS`.
      size: The side of the image.
      profile: The vase's half-width at each of `LEVELS`, as a share of the image's side.
      axis: Where its axis lies across the image, from 0 to 1.
      extent: Where it starts and ends down the image.
      vase: Its grey level.
      faces: The grey level around it.
    """
    canvas = Canvas(size, faces)
    x, y = canvas.points.real + 0.5, canvas.points.imag + 0.5
    top, bottom = np.multiply(extent, size)
    half_width = interpolate.PchipInterpolator(LEVELS, profile)(
        ((y - top) / (bottom - top)).clip(0, 1)
    )
    shape = np.max([abs(x - axis * size) - half_width * size, top - y, y - bottom], 0)
    canvas.fill(shape, vase)
    canvas.surface(shape)
    drawn = canvas.stimulus()
    layers = np.tile(np.float32(np.array(CONTEXTS) == context), (size, size, 1))
    depth = drawn.depth if context == "vase" else 1 + drawn.labels.astype(np.float32)
    return dataclasses.replace(drawn, depth=depth, layers=layers)


@dataclasses.dataclass(frozen=True)
class FaceVaseRecipe(DrawnRecipe):
    """Random profiles in either polarity, each in a random context."""

    size: int = 64
    """The side of the images."""
    jitter: float = 0.02
    """The spread of each point of the profile, as a share of the image's side."""

    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        profile = np.multiply(PROFILE, rng.uniform(0.6, 1.2)) + rng.uniform(0, 0.06)
        profile = (profile + rng.normal(0, self.jitter, len(PROFILE))).clip(0.04, 0.42)
        vase, faces = rng.permutation([rng.uniform(0, 0.35), rng.uniform(0.65, 1)])
        return draw_face_vase(
            context="vase" if rng.random() < 0.5 else "faces",
            size=self.size,
            profile=list(profile),
            axis=rng.uniform(0.45, 0.55),
            extent=(rng.uniform(-0.1, 0.1), rng.uniform(0.9, 1.1)),
            vase=vase,
            faces=faces,
        )


class FaceVase(Builder):
    """Two faces or a vase, as a context input says."""

    RECIPE = FaceVaseRecipe()
