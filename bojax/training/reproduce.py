"""Trains, scores and tabulates the rows of the paper's tables."""

import dataclasses
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from etils import epath
from PIL import Image

from bojax import pictures
from bojax.coding.edges import BEHIND, OWNS
from bojax.datasets.catalog import with_source
from bojax.datasets.example import targets
from bojax.datasets.recipe import Recipe
from bojax.metrics.criterion import count_points, summarise
from bojax.models.weights import load_model
from bojax.training import checkpoints, run
from bojax.training.config import Config
from bojax.training.evaluation import Scorer, evaluate, panels
from bojax.training.experiments import Row, Table
from bojax.training.inputs import load_splits
from bojax.training.loop import train
from bojax.training.presets import preset

COLUMNS = {
    "precision": "ownership/precision",
    "recall": "ownership/recall",
    "F": "ownership/f",
    "contour F": "contour/f",
}


def _scores(config: Config, workdir: Path) -> dict[str, Any]:
    """Returns a run's metrics, after doing whatever it still lacks."""
    run.check(folder := epath.Path(workdir), config)
    if checkpoints.saved_steps(folder)[:1] != [config.steps]:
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


def _line(label: str, config: str, seeds: Sequence[dict[str, Any]], columns: Sequence[str]) -> str:
    def cell(column: str) -> str:
        *kinds, name = column.split("/")
        return _cell(
            [functools.reduce(lambda d, k: d.get(k, {}), kinds, s).get(name) for s in seeds]
        )

    return f"| {label} | {config} | {' | '.join(map(cell, columns))} |"


def _panels(row: Row, config: Config, workdir: Path) -> dict[str, Image.Image]:
    """Draws the first test example that has borders, and what the model makes of it."""
    source = load_splits(config, scoring=True)[row.split]
    first = next(index for index in range(len(source)) if source[index]["edges"].any())
    model = load_model(workdir)
    drawn = panels(*next(Scorer(model.config, 1).results(model.params, source, [first])))
    return {row.label: drawn.pop("input", None) or drawn.pop("left")} | {
        k: v for k, v in drawn.items() if k != "right"
    }


def reproduce(
    table: Table, runs: Path, *, seeds: int = 1, source: str | None = None, **overrides: Any
) -> tuple[str, Image.Image]:
    """Returns a table as Markdown, and a picture of its rows. `overrides` change every config."""
    rows, drawn = [], []
    for row in table.rows:
        config, scores = preset(row.config), []
        config = dataclasses.replace(config, data=with_source(config.data, source), **overrides)
        for seed in range(seeds):
            workdir = runs / (f"{row.config}_seed{seed}" if seed else row.config)
            metrics = _scores(dataclasses.replace(config, seed=seed), workdir)
            scores.append(metrics if row.split == "test" else metrics["splits"][row.split])
        rows.append((row.label, f"`{row.config}`", scores))
        if row.split == "test_opposite":
            floor = {"ownership": inverted_truth_scores(config.data, row.split)}
            rows.append(("the exactly inverted truth", "", [floor]))
        drawn.append(_panels(row, config, runs / row.config))
    columns = COLUMNS | {f"{name} F": f"categories/{name}/f" for name in config.model.categories}
    if not config.model.categories and any("empty" in s[0]["ownership"] for *_, s in rows):
        columns["false cases empty"] = "ownership/empty"
    lines = [
        f"### {table.title}\n",
        f"| | config | {' | '.join(columns)} |",
        "| --- " * (2 + len(columns)) + "|",
    ]
    lines += [_line(*row, list(columns.values())) for row in rows]
    return "\n".join(lines) + "\n", pictures.sheet(drawn)
