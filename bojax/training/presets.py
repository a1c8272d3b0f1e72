"""The named configs. docs/results.md gives what each costs and scores."""

from bojax.datasets.rds import RdsRecipe
from bojax.errors import UserError
from bojax.models.config import ModelConfig
from bojax.training.config import Config

PRESETS: dict[str, Config] = {
    "rds": Config(
        RdsRecipe(),
        ModelConfig(views="both", matching=True),
        steps=1500,
        augment=("flip_y", "invert"),
    ),
}


def preset(name: str) -> Config:
    if name not in PRESETS:
        raise UserError(f"unknown config {name!r}; the configs are: {', '.join(PRESETS)}")
    return PRESETS[name]
