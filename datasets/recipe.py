"""Recipes: the parameters of a data set, from which each of its examples follows."""

import abc
import dataclasses
import functools
import hashlib
import os
import zlib
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from bojax.datasets.example import Example, Stimulus
from bojax.datasets.files import Files, Layout
from bojax.errors import UserError

Item = TypeVar("Item")


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


@dataclasses.dataclass(frozen=True)
class Recipe(abc.ABC):
    @property
    @abc.abstractmethod
    def splits(self) -> dict[str, int]:
        """The number of examples in each split."""

    @abc.abstractmethod
    def stimulus(self, split: str, index: int) -> Stimulus:
        """Draws or reads one picture and its truth."""

    def example(self, split: str, index: int) -> Example:
        return {"id": index, **self.stimulus(split, index).example()}

    def folder_name(self) -> str:
        """Names the built folder by all that the examples depend on, so that none are stale."""
        return _digest(self)


@dataclasses.dataclass(frozen=True)
class DrawnRecipe(Recipe):
    """A data set that is drawn from a seed."""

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

    def stimulus(self, split: str, index: int) -> Stimulus:
        return self.draw(
            split, np.random.default_rng([self.seed, zlib.crc32(split.encode()), index])
        )


@dataclasses.dataclass(frozen=True)
class FileRecipe(Recipe):
    """A data set that is read from files."""

    LAYOUT: ClassVar[Layout]

    source: str | None = None
    """The folder or archive that holds the files. The flag --source sets it too."""

    def __post_init__(self) -> None:
        if self.source is not None:
            object.__setattr__(self, "source", os.path.abspath(os.path.expanduser(self.source)))

    @abc.abstractmethod
    def list_items(self) -> dict[str, Sequence[Any]]:
        """Sorts `files` into the items of each split."""

    @abc.abstractmethod
    def read(self, item: Any) -> Stimulus:
        """Reads one item."""

    @functools.cached_property
    def files(self) -> Files:
        return Files(self.source, self.LAYOUT)

    @functools.cached_property
    def items(self) -> dict[str, Sequence[Any]]:
        items = self.list_items()
        if not all(items.values()):
            counts = ", ".join(f"{len(found)} for {split}" for split, found in items.items())
            raise UserError(f"{self.source} has too few examples to fill each split: {counts}")
        return items

    @property
    def splits(self) -> dict[str, int]:
        return {split: len(items) for split, items in self.items.items()}

    def stimulus(self, split: str, index: int) -> Stimulus:
        return self.read(self.items[split][index])

    def folder_name(self) -> str:
        """Leaves a * for what cannot be known because the source is not named, or is gone."""
        options = _digest(dataclasses.replace(self, source=None))
        if self.source is None:
            return f"{options}_*"
        present = os.path.exists(self.source)
        return f"{options}_{_digest(self.source)}_{_digest(self.files.stamps) if present else '*'}"


def split_in_order(items: Sequence[Item], gap: int = 0) -> dict[str, Sequence[Item]]:
    """Gives the last tenth to the test, the one before to validation, and skips `gap` between."""
    tenth = max(1, len(items) // 10)
    return {
        "train": items[: -2 * (tenth + gap)],
        "validation": items[-2 * tenth - gap : -tenth - gap],
        "test": items[-tenth:],
    }
