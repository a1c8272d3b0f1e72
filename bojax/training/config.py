"""An experiment's settings, and their file in the run's folder."""

import dataclasses
import json
import math
from typing import Any, Literal

from bojax.datasets.catalog import BUILDERS, name_of
from bojax.datasets.recipe import FileRecipe, Recipe
from bojax.errors import UserError
from bojax.models.config import ModelConfig, with_tuples

FORMAT_VERSION = 2

Symmetry = Literal["flip_y", "flip_x", "transpose", "invert", "swap_colours"]


@dataclasses.dataclass(frozen=True)
class Config:
    """Trains a model, or resumes its training."""

    data: Recipe
    model: ModelConfig
    steps: int = 3000
    """Updates in all. A model of several networks gives each an equal share, in turn."""
    batch_size: int = 8
    """Examples in a step, over all devices."""
    learning_rate: float = 0.003
    """The peak of the schedule."""
    seed: int = 0
    """Seeds the weights, the order of the examples and their augmentation."""
    augment: tuple[Symmetry, ...] = ()
    """Changes that each training example gets with probability 1/2."""
    zooms: tuple[float, ...] = (1.0,)
    """Scales, of which each training example gets one."""
    crop: tuple[int, int] | None = None
    """The height and width of the random part of an example that is learned from. None is all."""
    dropout: float = 0.0
    """The share of a pretrained encoder's features that each training example loses."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """What the networks compute in while they train. auto is bfloat16 except on a CPU."""
    init: str | None = None
    """Trained weights to start from: a shipped model's name, a run's folder or a weight file."""
    log_every: int = 50
    """Steps between records of the loss."""
    save_every: int = 500
    """Steps between validations and checkpoints."""
    data_dir: str | None = None
    """Where TFDS keeps what it built. By default $TFDS_DATA_DIR or ~/tensorflow_datasets."""

    def __post_init__(self) -> None:
        least = {"steps": len(self.model.networks), "seed": 0}
        for name in ("steps", "batch_size", "seed", "log_every", "save_every"):
            if (value := getattr(self, name)) < least.get(name, 1):
                raise UserError(f"{name} must be at least {least.get(name, 1)}, got {value}")
        if not 0 < self.learning_rate < math.inf or not 0 <= self.dropout < 1:
            raise UserError("learning_rate must be positive, and dropout from 0 to under 1")
        if min(self.zooms, default=0) <= 0 or (self.zooms != (1.0,) and self.crop is None):
            raise UserError(f"zooms must be positive and need a crop, got {self.zooms}")
        if self.crop is None and (isinstance(self.data, FileRecipe) or self.model.pretrained):
            raise UserError("this config needs a crop, since its pictures can differ in size")
        if any(side < 16 or side % 16 for side in self.crop or ()):
            raise UserError(f"a crop's sides must be multiples of 16, got {self.crop}")
        if self.model.views != "left" and {"flip_x", "transpose"} & set(self.augment):
            raise UserError("flip_x and transpose would break a stereo pair's geometry")
        if self.model.layers and set(self.augment) - {"invert", "swap_colours"}:
            raise UserError(
                "layers such as flow cannot be mirrored or turned: augment the colours only"
            )

    def stages(self) -> dict[str, range]:
        """Returns the steps in which each network learns."""
        names = self.model.networks
        ends = [self.steps * i // len(names) for i in range(len(names) + 1)]
        return {name: range(ends[i], ends[i + 1]) for i, name in enumerate(names)}

    def to_json(self) -> str:
        header = {"version": FORMAT_VERSION, "dataset": name_of(self.data)}
        return json.dumps(header | dataclasses.asdict(self), indent=2) + "\n"


def from_json(text: str) -> Config:
    fields = with_tuples(json.loads(text))
    if (version := fields.pop("version")) > FORMAT_VERSION:
        raise UserError(f"the run has format version {version}: upgrade bojax to read it")
    fields["data"] = type(BUILDERS[fields.pop("dataset")].RECIPE)(**with_tuples(fields["data"]))
    fields["model"] = ModelConfig(**with_tuples(fields["model"]))
    return Config(**fields)


def differences(old: Config, new: Config) -> dict[str, tuple[Any, Any]]:
    """Returns the fields that differ, by dotted name."""

    def flat(config: Config) -> dict[str, Any]:
        fields = json.loads(config.to_json())
        nested = {f"{k}.{n}": v for k in ("data", "model") for n, v in fields.pop(k).items()}
        return fields | nested

    before, after = flat(old), flat(new)
    return {k: (before.get(k), v) for k, v in after.items() if before.get(k) != v}
