"""The data sets by name, built on first use."""

from collections.abc import Sequence

import tensorflow_datasets as tfds

from bojax.datasets.builder import Builder, Recipe
from bojax.datasets.ehrenstein import Ehrenstein
from bojax.datasets.example import Example
from bojax.datasets.face_vase import FaceVase
from bojax.datasets.illusions import Illusions
from bojax.datasets.kanizsa import Kanizsa
from bojax.datasets.motion import Motion
from bojax.datasets.rds import Rds
from bojax.datasets.rubin import Rubin
from bojax.datasets.shading import Shading

BUILDERS: dict[str, type[Builder]] = {
    builder.name: builder
    for builder in (Rds, Kanizsa, Ehrenstein, Shading, Rubin, FaceVase, Motion, Illusions)
}


def name_of(recipe: Recipe) -> str:
    return next(name for name, b in BUILDERS.items() if type(b.RECIPE) is type(recipe))


def build(recipe: Recipe, data_dir: str | None = None) -> Builder:
    """Returns the recipe's builder, after building its examples unless they are there."""
    builder = BUILDERS[name_of(recipe)](recipe, data_dir=data_dir)
    tfds.disable_progress_bar()  # the builder's own bars know their totals
    try:
        builder.download_and_prepare()
    finally:
        tfds.enable_progress_bar()
    return builder


def load(recipe: Recipe, data_dir: str | None = None) -> dict[str, Sequence[Example]]:
    """Returns a random-access source for each split."""
    return build(recipe, data_dir).as_data_source()
