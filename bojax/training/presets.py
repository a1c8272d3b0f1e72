"""The named configs. docs/results.md gives what each costs and scores."""

import dataclasses
from typing import Any, Literal

from bojax.datasets.ehrenstein import EhrensteinRecipe
from bojax.datasets.face_vase import CONTEXTS, FaceVaseRecipe
from bojax.datasets.illusions import IllusionsRecipe
from bojax.datasets.kanizsa import KanizsaRecipe
from bojax.datasets.motion import MotionRecipe
from bojax.datasets.rds import RdsRecipe
from bojax.datasets.rubin import RubinRecipe
from bojax.datasets.shading import ShadingRecipe
from bojax.errors import UserError
from bojax.models.config import ModelConfig
from bojax.training.config import Config, Symmetry

_ROWS_KEPT: tuple[Symmetry, ...] = ("flip_y", "invert")
_TURNED: tuple[Symmetry, ...] = ("flip_y", "flip_x", "transpose")


def _table_1(views: Literal["right", "both"] = "both", **model: Any) -> Config:
    """All rows have the paper's stereograms alone, and the same steps."""
    recipe = RdsRecipe(varied=0.0, train_size=80)
    return Config(recipe, ModelConfig(views, **model), steps=3000, augment=_ROWS_KEPT)


def _kanizsa(near: float = 0.0, **model: Any) -> Config:
    """Only a flip from top to bottom is open to a pair, so all three tables have just that."""
    recipe = KanizsaRecipe(near=near, train=16000)
    return Config(recipe, ModelConfig(working_size=64, **model), steps=4000, augment=("flip_y",))


_RUBIN = Config(RubinRecipe(train=2000), ModelConfig(), steps=600, augment=_TURNED)

PRESETS: dict[str, Config] = {
    "rds": Config(
        RdsRecipe(), ModelConfig(views="both", matching=True), steps=1500, augment=_ROWS_KEPT
    ),
    "rds_direct": _table_1(),
    "rds_near": _table_1(via="near"),
    "rds_far": _table_1(via="far"),
    "rds_joint": _table_1(via="joint"),
    "rds_separate": _table_1(via="separate"),
    "rds_right_only": _table_1(views="right"),
    "rds_matching": _table_1(matching=True),
    "kanizsa": _kanizsa(),
    "kanizsa_near_monocular": _kanizsa(2.0, via="near", near_unit=2.0),
    "kanizsa_near_binocular": _kanizsa(2.0, via="near", near_unit=2.0, views="both"),
    "ehrenstein": Config(
        EhrensteinRecipe(), ModelConfig(colours=3, working_size=64), steps=2500, augment=_TURNED
    ),
    "shading": Config(ShadingRecipe(), ModelConfig(), steps=1000),
    "rubin_darker": _RUBIN,
    "rubin_lighter": dataclasses.replace(_RUBIN, data=RubinRecipe(train=2000, context="lighter")),
    "face_vase": Config(
        FaceVaseRecipe(train=4000),
        ModelConfig(contexts=CONTEXTS, working_size=64),
        steps=1000,
        augment=("flip_x",),
    ),
    "motion": Config(MotionRecipe(), ModelConfig(layers=3), steps=1000, augment=("invert",)),
    "illusions": Config(
        IllusionsRecipe(),
        ModelConfig(colours=3, contrast=True, widths=(32, 48, 64, 96, 64), working_size=96),
        steps=12000,
        learning_rate=0.002,
        augment=("invert",),
        save_every=1000,
    ),
}


def preset(name: str) -> Config:
    if name not in PRESETS:
        raise UserError(f"unknown config {name!r}; the configs are: {', '.join(PRESETS)}")
    return PRESETS[name]
