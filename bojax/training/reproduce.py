"""Trains, scores and tabulates the rows of the paper's tables."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from bojax import pictures
from bojax.coding.edges import BEHIND, OWNS
from bojax.datasets.builder import Recipe
from bojax.datasets.example import targets
from bojax.inference import fill_prediction
from bojax.metrics.criterion import count_points, summarise
from bojax.models.weights import load_model
from bojax.training import run
from bojax.training.config import Config
from bojax.training.evaluation import evaluate
from bojax.training.experiments import Row, Table
from bojax.training.loop import train
from bojax.training.presets import preset

COLUMNS = ("precision", "recall", "f")


def _scores(config: Config, workdir: Path) -> dict[str, Any]:
    """Returns a run's metrics, after doing whatever it still lacks."""
    run.claim(workdir, config)
    with run.checkpoints(workdir) as manager:
        trained = manager.latest_step() == config.steps
    if not trained:
        train(config, workdir)
    if (workdir / run.METRICS_FILE).exists():
        return json.loads((workdir / run.METRICS_FILE).read_text())
    return evaluate(workdir)


def inverted_truth_scores(recipe: Recipe, split: str) -> dict[str, float]:
    """Scores the truth with every owner exchanged. Corners keep that above 0."""
    edges = np.stack([recipe.example(split, i)["edges"] for i in range(recipe.splits[split])])
    inverted = np.where(edges >= BEHIND, BEHIND + OWNS - edges, edges)
    counts = count_points(*(targets({"edges": e})["ownership"] for e in (inverted, edges)))
    return summarise(np.asarray(counts))


def _cell(values: Sequence[float | None]) -> str:
    """Gives the mean over seeds, and half of their range if there are several."""
    known = [value for value in values if value is not None]
    if not known:
        return ""
    spread = f" ± {(max(known) - min(known)) / 2:.3f}" if len(known) > 1 else ""
    return f"{fmean(known):.3f}{spread}"


def _line(label: str, config: str, seeds: Sequence[dict[str, Any]]) -> str:
    wanted = [*(("ownership", c) for c in COLUMNS), ("contour", "f"), ("ownership", "empty")]
    cells = (_cell([scores.get(kind, {}).get(name) for scores in seeds]) for kind, name in wanted)
    return f"| {label} | {config} | {' | '.join(cells)} |"


def _panels(row: Row, recipe: Recipe, workdir: Path) -> dict[str, Image.Image]:
    """Draws the first test example that has borders, and what the model makes of it."""
    examples = (recipe.example(row.split, index) for index in range(recipe.splits[row.split]))
    example = next(example for example in examples if example["edges"].any())
    model = load_model(workdir)
    found = model.apply(
        model.params, example["left"], example.get("right"), layers=example.get("layers")
    )
    surfaces = fill_prediction(found)
    return {
        row.label: pictures.views(example["left"])["input"],
        "true ownership": pictures.ownership(targets(example)["ownership"]),
        "ownership": pictures.ownership(found["ownership"]),
        "masks by layer": pictures.masks(np.asarray(surfaces.labels), np.asarray(surfaces.layer)),
    }


def reproduce(
    table: Table, runs: Path, *, seeds: int = 1, **overrides: Any
) -> tuple[str, Image.Image]:
    """Returns a table as Markdown, and a picture of its rows. `overrides` change every config."""
    lines = [
        f"### {table.title}\n",
        "| | config | precision | recall | F | contour F | false cases empty |",
        "| --- " * 7 + "|",
    ]
    panels = []
    for row in table.rows:
        config, scores = dataclasses.replace(preset(row.config), **overrides), []
        for seed in range(seeds):
            workdir = runs / (f"{row.config}_seed{seed}" if seed else row.config)
            metrics = _scores(dataclasses.replace(config, seed=seed), workdir)
            scores.append(metrics if row.split == "test" else metrics["splits"][row.split])
        lines.append(_line(row.label, f"`{row.config}`", scores))
        if row.split == "test_opposite":
            floor = {"ownership": inverted_truth_scores(config.data, row.split)}
            lines.append(_line("the exactly inverted truth", "", [floor]))
        panels.append(_panels(row, config.data, runs / row.config))
    return "\n".join(lines) + "\n", pictures.sheet(panels)
