"""Batches from Grain. The batch of a step depends on the config and the step alone."""

import collections
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import grain
import jax
import numpy as np

from bojax.components.grid import canvas_shape
from bojax.datasets import catalog
from bojax.datasets.example import Example
from bojax.datasets.records import Records
from bojax.errors import UserError
from bojax.framing import working_shape
from bojax.models import dinov2
from bojax.models.config import FIRST_STAGES, ModelConfig
from bojax.training.config import Config
from bojax.training.transforms import resize, transform, window

# Examples that are cropped stay in memory, ready to crop, if they all fit into so many bytes.
MOST_KEPT = 4 << 30
# An evaluation batch has at most this many pixels for each device, or else one example.
MOST_PIXELS = 16 * 128 * 128


def load_splits(config: Config, *, scoring: bool) -> dict[str, Records]:
    """Builds the data if need be, and returns its splits with just the maps that are used."""
    model = config.model
    needed = {
        "right": model.views != "left",
        "disparity": bool(FIRST_STAGES[model.via]) and not scoring,
        "category": bool(model.categories),
        "layers": bool(model.all_layers),
    }
    wants = ["left", "edges", "labels" if scoring else "second_edges"]
    wants += ["disparity"] * bool(model.search and not scoring)
    splits = catalog.load(config.data, config.data_dir, [n for n in needed if needed[n]], wants)
    if model.all_layers and (found := splits["train"][0]["layers"].shape[-1]) != model.all_layers:
        raise UserError(f"the model takes {model.all_layers} layers, but the data has {found}")
    return splits


def _read_options(pixels: int) -> grain.ReadOptions:
    """Small examples hold the interpreter lock, so more threads would only slow the loop."""
    threads = 1 if pixels < 1 << 16 or jax.default_backend() == "cpu" else 16
    return grain.ReadOptions(num_threads=threads, prefetch_buffer_size=max(threads, 4))


def _stacked(examples: Sequence[Example], size: int) -> Example:
    """Fills a batch up with copies of its last example, none of whose pixels are `valid`."""
    filled = [*examples, *[examples[-1]] * (size - len(examples))]
    batch = {name: np.stack([example[name] for example in filled]) for name in filled[0]}
    batch["valid"][len(examples) :] = False
    return batch


def _augmenter(
    source: Sequence[Example], config: Config, encoder: Any
) -> Callable[[int, np.random.Generator], Example]:
    def whole(index: int, changes: tuple[str, ...], zoom: float) -> Example:
        example = source[index]
        shape = working_shape(config.model, example["left"].shape[:2])
        example = transform(resize(example, tuple(max(round(zoom * n), 1) for n in shape)), changes)
        if config.model.pretrained:
            image = np.broadcast_to(example["left"], (1, *example["left"].shape[:2], 3))
            features = dinov2.features_of(encoder, image / np.float32(255))
            example["features"] = np.asarray(features)[0].astype(np.float16)
        return example

    if config.crop:
        size = sum(np.asarray(maps).nbytes for maps in whole(0, (), 1.0).values())
        forms = 2 ** len(config.augment) * sum(zoom**2 for zoom in config.zooms)
        if len(source) * forms * size < MOST_KEPT:
            whole = functools.cache(whole)

    def augment(index: int, rng: np.random.Generator) -> Example:
        changes = tuple(name for name in config.augment if rng.random() < 0.5)
        zoom = config.zooms[int(rng.random() * len(config.zooms))]
        example = dict(whole(index, changes, zoom))
        if (second := example.pop("second_edges", None)) is not None and rng.random() < 0.5:
            example["edges"] = second
        shape = example["left"].shape[:2]
        if not config.crop:
            return example | {"valid": np.ones(shape, bool)}
        step = dinov2.STRIDE if config.model.pretrained else 1
        room = np.maximum(np.subtract(shape, config.crop), 0)
        # Crops that would start outside are moved in, so that the rim is seen as often as the rest.
        corner = np.clip(rng.integers(-room // 4, room + room // 4 + 1), 0, room)
        top, left = (corner + step // 2) // step * step
        example = window(example, top, left, config.crop)
        if config.model.pretrained:
            kept = rng.random(dinov2.FEATURES) >= config.dropout
            example["features"] = example["features"] * np.float32(kept / (1 - config.dropout))
        return example

    return augment


def training_batches(
    source: Sequence[Example],
    config: Config,
    start: int,
    devices: int,
    *,
    share: tuple[int, int] = (0, 1),
    encoder: Any = None,
) -> Iterator[Example]:
    """Yields one process's part of each batch from step `start` on.

    Args:
      source: The training split.
      config: The experiment.
      start: The number of steps already done.
      devices: The devices of all processes. A batch is filled up until they have equal parts.
      share: This process's index, and the number of processes.
      encoder: The weights of the model's pretrained encoder, if it has one.
    """
    order = grain.MapDataset.range(len(source)).seed(config.seed).shuffle().repeat()
    examples = order.random_map(_augmenter(source, config, encoder))
    size = config.batch_size
    part = (size + -size % devices) // share[1]
    rows = range(size)[share[0] * part :][:part]

    def batch(step: int) -> Example:
        stacked = _stacked([examples[step * size + row] for row in rows or [0]], part)  # type: ignore[misc]
        stacked["valid"] &= bool(rows)
        del stacked["id"]
        return stacked

    steps = grain.MapDataset.range(config.steps)[start:]
    return iter(steps.map(batch).to_iter_dataset(_read_options(source[0]["left"].size)))


def evaluation_batches(
    source: Sequence[Example], model: ModelConfig, indices: Sequence[int], size: int, devices: int
) -> Iterator[Example]:
    """Yields each of some examples once, at the model's working size, among others of its shape."""

    def prepare(index: int) -> Example:
        example = source[index]
        example = resize(example, shape := working_shape(model, example["left"].shape[:2]))
        return window(example, 0, 0, shape if model.framing == "stretch" else canvas_shape(shape))

    def capacity(shape: tuple[int, ...]) -> int:
        return min(size, devices * max(MOST_PIXELS // (shape[0] * shape[1]), 1))

    waiting: dict[tuple[int, ...], list[Example]] = collections.defaultdict(list)
    for example in grain.MapDataset.source(indices).map(prepare).to_iter_dataset(_read_options(0)):
        waiting[shape := example["valid"].shape].append(example)
        if len(waiting[shape]) == (full := capacity(shape)):
            yield _stacked(waiting.pop(shape), full + -full % devices)
    for shape, examples in waiting.items():
        yield _stacked(examples, capacity(shape) + -capacity(shape) % devices)
