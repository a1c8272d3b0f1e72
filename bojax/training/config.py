"""An experiment's settings, and their file in the run's folder."""

import dataclasses
import json
from typing import Any, Literal

from bojax.datasets.builder import Recipe
from bojax.datasets.catalog import BUILDERS, name_of
from bojax.errors import UserError
from bojax.models.config import ModelConfig, with_tuples

FORMAT_VERSION = 1

Symmetry = Literal["flip_y", "flip_x", "transpose", "invert"]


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
    init: str | None = None
    """Trained weights to start from: a run's folder or a weight file."""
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
        if self.model.views != "left" and {"flip_x", "transpose"} & set(self.augment):
            raise UserError("flip_x and transpose would break a stereo pair's geometry")
        if self.model.layers and set(self.augment) - {"invert"}:
            raise UserError(
                "layers such as flow cannot be mirrored or turned: augment by invert only"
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
