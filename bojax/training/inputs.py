"""Batches from Grain. The batch of a step depends on the config and the step alone."""

from collections.abc import Collection, Iterator, Sequence

import grain
import numpy as np

from bojax.coding.edges import reorient_edges
from bojax.datasets.example import MAPS, Example
from bojax.training.config import Config

# Decoding holds the interpreter lock, so more threads would only slow the training loop.
_READ = grain.ReadOptions(num_threads=1, prefetch_buffer_size=4)


def transform(example: Example, changes: Collection[str]) -> Example:
    """Mirrors, transposes or inverts an example. A flip and a transposition make a quarter turn."""
    flip_y, flip_x, transpose = (name in changes for name in ("flip_y", "flip_x", "transpose"))
    changed = dict(example)
    for name in MAPS.keys() & example.keys():
        maps = example[name][:: -1 if flip_y else 1, :: -1 if flip_x else 1]
        if "invert" in changes and name in ("left", "right"):
            maps = 255 - maps
        changed[name] = maps.swapaxes(0, 1) if transpose else maps
    changed["edges"] = reorient_edges(
        changed["edges"], flip_y=flip_y, flip_x=flip_x, transpose=transpose
    )
    return changed


def _padded(batch: Example, size: int, devices: int) -> Example:
    """Repeats the last example until the devices have equal shares. `real` marks the others."""
    rows, count = np.arange(size + -size % devices), len(batch["id"])
    padded = {name: values[np.minimum(rows, count - 1)] for name, values in batch.items()}
    return padded | {"real": rows < count}


def training_batches(
    source: Sequence[Example], config: Config, start: int, devices: int
) -> Iterator[Example]:
    def augment(example: Example, rng: np.random.Generator) -> Example:
        return transform(example, [name for name in config.augment if rng.random() < 0.5])

    examples = grain.MapDataset.source(source).seed(config.seed).shuffle().repeat()
    batches = examples.random_map(augment).batch(config.batch_size)
    batches = batches.map(lambda batch: _padded(batch, config.batch_size, devices))
    return iter(batches[start : config.steps].to_iter_dataset(_READ))


def evaluation_batches(source: Sequence[Example], size: int, devices: int) -> Iterator[Example]:
    batches = grain.MapDataset.source(source).batch(size)
    return iter(batches.map(lambda batch: _padded(batch, size, devices)).to_iter_dataset(_READ))
