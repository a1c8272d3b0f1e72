"""Scores a model on a split: the network, the filling-in and the counting run as one step."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import tqdm
from jax.sharding import Mesh
from PIL import Image

from bojax import pictures
from bojax.components.labelling import split_labels
from bojax.datasets import catalog
from bojax.datasets.example import Example, targets
from bojax.inference import fill_prediction
from bojax.metrics.criterion import count_points, summarise
from bojax.metrics.panoptic import panoptic_quality
from bojax.models.config import ModelConfig
from bojax.models.model import Params, predict
from bojax.models.weights import load_model
from bojax.training.inputs import evaluation_batches
from bojax.training.run import METRICS_FILE, read_config
from bojax.training.step import by_example, device_mesh

BATCH_SIZE = 16
PICTURED = 4

Step = Callable[[Params, Example], dict[str, Any]]


class Report(NamedTuple):
    metrics: dict[str, Any]
    picture: Image.Image


def make_evaluation_step(config: ModelConfig, mesh: Mesh) -> Step:
    def step(params: Params, batch: Example) -> dict[str, Any]:
        found = predict(config, params, batch["left"], batch.get("right"), batch.get("layers"))
        truth = targets(batch, channels=config.channels, categories=len(config.categories))
        counts = {
            name: count_points(
                *(jnp.reshape(x, (*code.shape[:3], -1)) for x in (found[name], code))
            )
            for name, code in truth.items()
        }
        return {
            "counts": counts,
            "ownership": found["ownership"],
            "surfaces": fill_prediction(found),
            "true_ownership": truth["ownership"],
            "true_labels": split_labels(batch["labels"]),
        }

    # The filling-in goes image by image, so each device must be handed its own images.
    shards = by_example(mesh).spec
    return jax.jit(jax.shard_map(step, mesh=mesh, in_specs=(jax.P(), shards), out_specs=shards))


def _panels(example: Example, result: dict[str, Any]) -> dict[str, Image.Image]:
    return pictures.views(example["left"], example.get("right")) | {
        "true ownership": pictures.ownership(result["true_ownership"]),
        "ownership": pictures.ownership(result["ownership"]),
        "masks by layer": pictures.masks(result["surfaces"].labels, result["surfaces"].layer),
    }


def score_split(
    step: Step, config: ModelConfig, params: Params, source: Sequence[Example]
) -> Report:
    """Returns a split's scores, and a picture of its first examples."""
    counts, qualities, rows = [], [], {}
    with tqdm.tqdm(total=len(source), desc="evaluating", unit="example", leave=False) as bar:
        for batch in evaluation_batches(source, BATCH_SIZE, jax.device_count()):
            results = jax.device_get(step(params, batch))
            for row in np.flatnonzero(batch["real"]):
                example, result = jax.tree.map(lambda x, row=row: x[row], (batch, results))
                counts.append(result["counts"])
                qualities.append(panoptic_quality(result["surfaces"].labels, result["true_labels"]))
                if example["id"] < PICTURED:
                    rows[int(example["id"])] = _panels(example, result)
                bar.update()
    stacked = jax.tree.map(lambda *images: np.stack(images), *counts)
    metrics: dict[str, Any] = {name: summarise(stacked[name]) for name in ("ownership", "contour")}
    if config.categories:
        metrics["categories"] = {
            name: summarise(stacked["categories"][:, [i]])
            for i, name in enumerate(config.categories)
        }
    metrics["surfaces"] = {"pq": fmean(qualities)}
    return Report(metrics, pictures.sheet([rows[i] for i in sorted(rows)]))


def evaluate(workdir: Path, data_dir: str | None = None) -> dict[str, Any]:
    """Scores a run on its test splits, and writes `metrics.json` and a picture of each.

    The scores of the split `test` stand at the top level, and those of others under `splits`.
    """
    config, model = read_config(workdir), load_model(workdir)
    step = make_evaluation_step(model.config, device_mesh())
    scores = {}
    for split, source in catalog.load(config.data, data_dir or config.data_dir).items():
        if split.startswith("test"):
            scores[str(split)], picture = score_split(step, model.config, model.params, source)
            picture.save(workdir / f"{split}.png")
    metrics = scores.pop("test") | ({"splits": scores} if scores else {})
    (workdir / METRICS_FILE).write_text(json.dumps(metrics, indent=2) + "\n")
    return metrics


def table(metrics: dict[str, Any]) -> str:
    columns = ("precision", "recall", "f", "empty", "pq")
    lines = []
    for split, scores in {"test": metrics, **metrics.get("splits", {})}.items():
        lines.append(f"{split:<20}" + "".join(f"{column:>10}" for column in columns))
        rows = {name: scores[name] for name in ("ownership", "contour", "surfaces")}
        for name, row in (rows | scores.get("categories", {})).items():
            cells = (f"{row[column]:10.3f}" if column in row else " " * 10 for column in columns)
            lines.append(f"  {name:<18}{''.join(cells)}".rstrip())
    return "\n".join(lines)
