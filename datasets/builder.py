"""What the TFDS builders of drawn stimuli share."""

import abc
import dataclasses
import hashlib
import zlib
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
import tqdm

from bojax.datasets.example import Example, Stimulus, features
from bojax.errors import UserError


@dataclasses.dataclass(frozen=True)
class Recipe(abc.ABC):
    """The parameters of a data set. With a split and an index they fix each example."""

    seed: int = 0
    """Seeds the examples."""
    train: int = 8000
    """The number of training examples."""
    validation: int = 64
    """The number of validation examples."""
    test: int = 500
    """The number of examples in each test split."""

    def __post_init__(self) -> None:
        if min(self.splits.values()) < 1 or self.seed < 0:
            raise UserError(f"a data set needs examples in each split and a seed >= 0, got {self}")

    @property
    def splits(self) -> dict[str, int]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    @abc.abstractmethod
    def draw(self, split: str, rng: np.random.Generator) -> Stimulus:
        """Draws a random stimulus of a split."""

    def example(self, split: str, index: int) -> Example:
        rng = np.random.default_rng([self.seed, zlib.crc32(split.encode()), index])
        return {"id": index, **self.draw(split, rng).example()}


@dataclasses.dataclass(eq=False, kw_only=True)
class RecipeConfig(tfds.core.BuilderConfig):
    recipe: Recipe


class Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Stores a recipe's examples on ArrayRecord."""

    VERSION = tfds.core.Version("1.0.0")
    RECIPE: ClassVar[Recipe]

    def __init__(self, recipe: Recipe | None = None, **options: Any) -> None:
        recipe = recipe or self.RECIPE
        # The parameters name the folder, so other parameters never find stale examples.
        name = hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
        config = RecipeConfig(name=name, description=repr(recipe), recipe=recipe)
        super().__init__(**options | {"config": config, "file_format": "array_record"})

    def _info(self) -> tfds.core.DatasetInfo:
        sample = self.builder_config.recipe.example("train", 0)
        return tfds.core.DatasetInfo(
            builder=self, description=self.__doc__, features=features(sample)
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Example]]]:
        return {name: self._generate_examples(name) for name in self.builder_config.recipe.splits}

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Example]]:
        recipe = self.builder_config.recipe
        for index in tqdm.trange(recipe.splits[split], desc=f"{self.name} {split}", unit="example"):
            yield index, recipe.example(split, index)
