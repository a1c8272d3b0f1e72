"""Runs the field's benchmark on a model or on a folder of predictions."""

import functools
import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

import jax
import numpy as np

from bojax.coding.channels import smooth
from bojax.coding.edges import OWNS, owner_normals
from bojax.errors import UserError
from bojax.metrics import formats
from bojax.metrics.boundaries import (
    CURVES,
    Contours,
    count_matches,
    figure_ground_accuracy,
    summarise_curve,
    suppress,
    theta_of,
    thinned,
)
from bojax.parallel import in_order

Case = tuple[str, Contours, Sequence[Contours]]

_normals = jax.jit(lambda edges: smooth(owner_normals(edges).astype("float32"), 3))


def truths_of(example: Mapping[str, Any]) -> list[Contours]:
    """Returns each labeller's owned borders as the field has them: thin lines, with angles."""
    truths = []
    for edges in (example[name] for name in ("edges", "second_edges") if name in example):
        edge = thinned((edges == OWNS).any(-1))[0]
        truths.append(
            Contours(edge, edge * theta_of(np.moveaxis(np.asarray(_normals(edges)), 0, -1)))
        )
    return truths


def files_by_stem(folder: Path, suffixes: Sequence[str]) -> dict[str, Path]:
    paths = sorted(p for p in folder.iterdir() if not p.name.startswith("."))
    return {p.stem: p for suffix in reversed(suffixes) for p in paths if p.suffix.lower() == suffix}


def stored_predictions(folder: Path, names: Iterable[str]) -> Callable[[str], Contours]:
    """Returns a reader of predictions by name, after checking that none is missing."""
    paths = files_by_stem(folder, formats.PREDICTIONS)
    if missing := [name for name in names if name not in paths]:
        raise UserError(
            f"{folder} has no prediction for {len(missing)} pictures, such as {missing[0]}"
        )
    return lambda name: formats.read_prediction(paths[name])


def _score_case(case: Case, levels: int, nms: bool | None) -> tuple[np.ndarray, list[float | None]]:
    name, predicted, truths = case
    if shapes := {truth.edge.shape for truth in truths} - {predicted.edge.shape}:
        raise UserError(
            f"the prediction for {name} has shape {predicted.edge.shape}, not {shapes.pop()}"
        )
    if predicted.theta is not None if nms is None else nms:
        predicted = predicted._replace(edge=suppress(predicted.edge))
    return count_matches(predicted, truths, levels), [
        figure_ground_accuracy(predicted, t) for t in truths
    ]


def _on_cpu() -> None:
    jax.config.update("jax_platforms", "cpu")


def score_cases(
    cases: Iterator[Case], *, levels: int = 99, nms: bool | None = None
) -> dict[str, Any]:
    """Returns the scores of each curve, and the figure/ground accuracy where there are angles.

    Args:
      cases: Each picture's name, prediction and truths.
      levels: The number of thresholds.
      nms: Whether ridges are suppressed first. By default those of predictions with angles are,
        as in the occlusion benchmark, and others are only thinned, as in the plain one.
    """
    # SciPy's matching holds the interpreter lock.
    workers = min(os.cpu_count() or 1, 8)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _on_cpu) as pool:
        scored = list(
            in_order(
                pool, functools.partial(_score_case, levels=levels, nms=nms), cases, 2 * workers
            )
        )
    counts = np.stack([counts for counts, _ in scored])
    shares = [share for _, own in scored for share in own if share is not None]
    scores: dict[str, Any] = {
        name: summarise_curve(counts, name) for name in CURVES if shares or name == "boundary"
    }
    return {"images": len(scored), "curves": scores} | (
        {"figure_ground": fmean(shares)} if shares else {}
    )


def table(scores: dict[str, Any]) -> str:
    lines = [f"{scores['images']} images".ljust(32) + "    ODS    OIS     AP"]
    for name, curve in scores["curves"].items():
        lines.append(f"{name:32}" + "".join(f"{curve[key]:7.3f}" for key in ("ods", "ois", "ap")))
    if "figure_ground" in scores:
        lines.append(f"{'figure/ground accuracy':32}{scores['figure_ground']:7.3f}")
    return "\n".join(lines)


def plot(scores: dict[str, Any], path: Path) -> None:
    """Draws precision against recall, over lines of equal F."""
    from matplotlib.figure import Figure

    axes = (figure := Figure((5.5, 5.5), layout="constrained")).subplots()
    recall, precision = np.meshgrid(*[np.linspace(0.01, 1, 100)] * 2)
    levels = axes.contour(
        recall,
        precision,
        2 * recall * precision / (recall + precision),
        np.arange(1, 10) / 10,
        colors="0.85",
    )
    axes.clabel(levels, fmt="F %.1f", colors="0.6", fontsize=7)
    for name, curve in scores["curves"].items():
        points = np.array([curve["recall"], curve["precision"]])
        axes.plot(*points[:, points[0] > 0], label=f"{name}: ODS {curve['ods']:.3f}")
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="recall", ylabel="precision", aspect=1)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=120)
