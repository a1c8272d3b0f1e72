"""What the TFDS builders share."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import jax
import tensorflow_datasets as tfds
import tqdm
from tensorflow_datasets.core.dataset_builder import ShardBasedBuilder
from tensorflow_datasets.core.utils import gcs_utils

from bojax.datasets import records
from bojax.datasets.example import Example
from bojax.datasets.recipe import FileRecipe, Recipe
from bojax.parallel import in_order

# Otherwise TFDS asks its public bucket about each data set that is not built yet.
gcs_utils._is_gcs_disabled = True

# Each thread holds a frame's maps, and beyond this many the one that writes is the limit.
MOST_THREADS = 16
# TFDS keeps a shard in memory until it is written.
SHARD_BYTES = 100 << 20


@dataclasses.dataclass(eq=False, kw_only=True)
class RecipeConfig(tfds.core.BuilderConfig):
    recipe: Recipe


class Builder(ShardBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Stores a recipe's examples on ArrayRecord."""

    VERSION = tfds.core.Version("1.0.0")
    RECIPE: ClassVar[Recipe]

    def __init__(self, recipe: Recipe | None = None, **options: Any) -> None:
        self.recipe = recipe or self.RECIPE
        self.photographs = isinstance(self.recipe, FileRecipe)
        config = RecipeConfig(
            name=self.recipe.folder_name(), description=repr(self.recipe), recipe=self.recipe
        )
        super().__init__(**options | {"config": config, "file_format": "array_record"})

    def _info(self) -> tfds.core.DatasetInfo:
        kinds = records.features(self.recipe.example("train", 0), photographs=self.photographs)
        return tfds.core.DatasetInfo(builder=self, description=self.__doc__, features=kinds)

    def _record(self, split: str, index: int) -> tuple[int, Example]:
        stimulus = self.recipe.stimulus(split, index)
        example = {"id": index, **stimulus.example()}
        return index, records.encode(example, stimulus.files, photographs=self.photographs)

    def _records(self, split: str) -> Iterator[tuple[int, Example]]:
        count, threads = self.recipe.splits[split], min(os.cpu_count() or 1, MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            encoded = in_order(
                pool, functools.partial(self._record, split), range(count), threads + 2
            )
            yield from tqdm.tqdm(encoded, f"{self.name} {split}", count, unit="example")

    def _shard_iterators_per_split(
        self, dl_manager: Any
    ) -> dict[str, list[Callable[[], Iterator]]]:
        """Writes the examples in order, since TFDS needs TensorFlow to shuffle more than 1 GB."""
        parts = jax.tree.leaves(self._record("train", 0))
        length = max(SHARD_BYTES // sum(len(part) for part in parts if isinstance(part, bytes)), 1)
        shards = {}
        for split, count in self.recipe.splits.items():
            stream = self._records(split)
            # The last shard takes all that is left, which also ends the stream.
            lengths = [length] * ((count - 1) // length) + [None]
            shards[split] = [functools.partial(itertools.islice, stream, n) for n in lengths]
        return shards  # type: ignore[return-value]
