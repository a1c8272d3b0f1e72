"""Times each part of bojax on small and large inputs. Nothing else should be running."""

import argparse
import contextlib
import dataclasses
import functools
import importlib.util
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import kernels
import numpy as np
from PIL import Image
from timing import interleaved, seconds

import bojax
from bojax.commands import keep_freed_memory
from bojax.datasets import catalog
from bojax.datasets.clutter import ClutterRecipe
from bojax.datasets.example import targets
from bojax.datasets.rds import RdsRecipe
from bojax.datasets.rubin import RubinRecipe
from bojax.datasets.scenes import ScenesRecipe
from bojax.datasets.vkitti2 import Vkitti2Recipe
from bojax.models.config import ModelConfig
from bojax.training.config import Config
from bojax.training.evaluation import Scorer
from bojax.training.inputs import load_splits, training_batches
from bojax.training.presets import preset
from bojax.training.step import by_example, device_mesh, initial_state, make_step, on_devices

FEW = {"validation": 1, "test": 1}


def row(name: str, figure: str, first: float | None = None) -> None:
    print(f"| {name} | {figure} | {'' if first is None else f'{first:.1f} s'} |", flush=True)


def command(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def time_startup(args: argparse.Namespace) -> None:
    root = Path(__file__).parent.parent
    lines = ("import jax", "import bojax", "import bojax; bojax.fill_surfaces")
    calls = {f"`{line}`": functools.partial(command, "-c", line) for line in lines}
    calls["`train.py --help`"] = lambda: command(root / "train.py", "--help")
    calls["`train.py --config=rds --help`"] = lambda: command(
        root / "train.py", "--config=rds", "--help"
    )
    for name, (_, usual) in interleaved(calls, args.rounds).items():
        row(name, f"{usual:.2f} s")


def time_building(args: argparse.Namespace) -> None:
    recipes = [RdsRecipe(train=1000, **FEW), ClutterRecipe(train=200, **FEW)]
    for recipe in recipes + ([Vkitti2Recipe(args.source)] if args.source else []):
        with tempfile.TemporaryDirectory() as data_dir, contextlib.redirect_stdout(sys.stderr):
            warm_up = seconds(lambda recipe=recipe: [recipe.example(s, 0) for s in recipe.splits])
            rate = sum(recipe.splits.values()) / seconds(
                functools.partial(catalog.build, recipe, data_dir)
            )
        row(f"building `{catalog.name_of(recipe)}`", f"{rate:.0f} examples/s", warm_up)


def time_input(args: argparse.Namespace) -> None:
    for name in ("rds", "stereo"):
        config = preset(name)
        data = dataclasses.replace(config.data, train=200, **FEW)
        config = dataclasses.replace(config, data=data, data_dir=args.scratch)
        with contextlib.redirect_stdout(sys.stderr):
            source = load_splits(config, scoring=False)["train"]
        batches, start = training_batches(source, config, 0, 1), time.process_time()
        count = sum(len(batch["left"]) for batch in itertools.islice(batches, 400))
        row(f"input of `{name}`", f"{count / (time.process_time() - start):.0f} examples/s a core")

        mesh, batches = device_mesh(), training_batches(source, config, 0, jax.device_count())
        step, state, waits, totals = (
            make_step(config, "borders", mesh),
            initial_state(config),
            [],
            [],
        )
        for _ in range(4 * args.rounds + 2):
            start = time.perf_counter()
            batch = on_devices(next(batches), by_example(mesh))
            waits.append(time.perf_counter() - start)
            state, _ = jax.block_until_ready(
                step(jax.device_get(state) if not totals else state, batch)
            )
            totals.append(time.perf_counter() - start)
        rate, waiting = config.batch_size / np.median(totals[2:]), sum(waits[2:]) / sum(totals[2:])
        row(
            f"training `{name}`", f"{rate:.0f} images/s, waiting {waiting:.1%} for input", totals[0]
        )


def rival_steps(config: Config) -> dict:
    mesh = device_mesh()
    source = [config.data.example("train", index) for index in range(config.batch_size)]
    batch = next(training_batches(source, config, 0, mesh.size))
    step, states = make_step(config, "borders", mesh), [jax.device_get(initial_state(config))]
    stored = on_devices(batch, by_example(mesh))

    def ours() -> object:
        states[0], losses = step(states[0], stored)
        return losses

    ours()
    if not importlib.util.find_spec("torch"):
        return {"bojax": ours}
    import torch_tcnet

    truth = [
        np.reshape(maps, (*batch["valid"].shape, -1))
        for maps in jax.device_get(list(targets(batch).values()))
    ]
    theirs, weights = torch_tcnet.make_step(
        batch["left"] / np.float32(255), truth, config.model.widths
    )
    assert weights == sum(leaf.size for leaf in jax.tree.leaves(states[0].params))
    return {"bojax": ours, "PyTorch": theirs}


def time_step(args: argparse.Namespace) -> None:
    for size, batch, widths in (
        (64, 8, (32, 48, 64, 96)),
        (128, 8, (32, 48, 64, 96)),
        (256, 2, (64, 128, 192, 256)),
    ):
        config = Config(RubinRecipe(size=size), ModelConfig(widths=widths), batch_size=batch)
        for name, (_, usual) in interleaved(rival_steps(config), 2 * args.rounds).items():
            row(
                f"step of {batch} at {size} x {size}, {widths[0]} wide, {name}",
                f"{batch / usual:.1f} images/s",
            )


def time_evaluation(args: argparse.Namespace) -> None:
    model = bojax.load_model("stereo")
    scorer = Scorer(model.config)
    for shape, count in (((128, 128), 32), ((375, 1242), 2)):
        source = [ScenesRecipe(shape=shape).example("test", index) for index in range(count)]
        first, usual = interleaved({"": functools.partial(scorer.score, model.params, source)}, 2)[
            ""
        ]
        row(
            f"evaluating `stereo` at {shape[0]} x {shape[1]}",
            f"{count / usual:.1f} images/s",
            first,
        )


def time_segment(args: argparse.Namespace) -> None:
    cases = {
        "photo": ((321, 481), (3000, 4000)),
        "stereo": ((128, 128), (375, 1242)),
        "illusions": ((500, 500),),
    }
    for name, shape in ((name, shape) for name, shapes in cases.items() for shape in shapes):
        drawn = ScenesRecipe(
            shape=np.minimum(shape, 1280).tolist(), nearest=shape[1] / 12
        ).stimulus("test", 0)
        views = [Image.fromarray(v).resize(shape[::-1]) for v in (drawn.left, drawn.right)][
            : 1 + (name == "stereo")
        ]
        call = functools.partial(bojax.segment, *map(np.asarray, views), model=name)
        first, usual = interleaved({"": call}, args.rounds)[""]
        row(f"`segment`, `{name}`, {shape[0]} x {shape[1]}", f"{usual:.2f} s", first)
        paths = [Path(args.scratch, f"{eye}.jpg") for eye in range(len(views))]
        for view, path in zip(views, paths, strict=True):
            view.save(path)
        flags = [
            paths[0],
            *(f"--right={p}" for p in paths[1:]),
            f"--model={name}",
            f"--out={args.scratch}/out",
        ]
        whole = functools.partial(
            command, "-c", "from bojax.cli import main; main()", "segment", *flags
        )
        first, usual = interleaved({"": whole}, 2)[""]
        row("the same as a command", f"{usual:.1f} s", first)


PARTS = {
    "startup": time_startup,
    "building": time_building,
    "input": time_input,
    "step": time_step,
    "evaluation": time_evaluation,
    "segment": time_segment,
    "kernels": lambda args: kernels.report(args.rounds),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--source", help="a sample of Virtual KITTI 2, to time its conversion")
    args = parser.parse_args()
    if len(args.only) > 1:
        print("| | speed | first call |\n| --- | --- | --- |", flush=True)
        # A process for each part, so that none inherits another's heap or compiled programs.
        for part in args.only:
            subprocess.run([sys.executable, *sys.argv, "--only", part], check=True)
        return
    if args.only[0] in ("input", "step"):
        keep_freed_memory()  # as the command `train` does
    with tempfile.TemporaryDirectory() as args.scratch:
        # The commands start from an empty compilation cache.
        os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{args.scratch}/xla"
        PARTS[args.only[0]](args)


if __name__ == "__main__":
    main()
