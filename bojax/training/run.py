"""A run's folder: its config, checkpoints and weights."""

import dataclasses
from pathlib import Path

import jax
import orbax.checkpoint as ocp

from bojax.errors import UserError
from bojax.training.config import Config, differences, from_json
from bojax.training.step import State

CONFIG_FILE = "config.json"
METRICS_FILE = "metrics.json"

# A run can go on with other values of these: they do not change what it learns.
_FREE_FIELDS = {"log_every", "save_every", "data_dir", "version"}


def read_config(workdir: Path) -> Config:
    if not (workdir / CONFIG_FILE).is_file():
        raise UserError(f"{workdir} holds no run: train one first, or name it with --workdir")
    return from_json((workdir / CONFIG_FILE).read_text())


def claim(workdir: Path, config: Config) -> None:
    """Records the config in a new folder, or checks that it continues the run in an old one."""
    if (workdir / CONFIG_FILE).exists():
        old = read_config(workdir)
        # More steps extend a run, unless they would move the point where the next network starts.
        if config.steps > old.steps and len(config.model.networks) == 1:
            old = dataclasses.replace(old, steps=config.steps)
        changes = [
            f"{name} is {before} there, not {after}"
            for name, (before, after) in differences(old, config).items()
            if name not in _FREE_FIELDS
        ]
        if changes:
            raise UserError(
                f"{workdir} holds a run with another config ({'; '.join(changes[:3])}): "
                "choose another --workdir"
            )
    workdir.mkdir(parents=True, exist_ok=True)
    partial = workdir / f"{CONFIG_FILE}.partial"
    partial.write_text(config.to_json())
    partial.replace(workdir / CONFIG_FILE)


def checkpoints(workdir: Path) -> ocp.CheckpointManager:
    options = ocp.CheckpointManagerOptions(max_to_keep=3, cleanup_tmp_directories=True)
    return ocp.CheckpointManager((workdir / "checkpoints").resolve(), options=options)


def restore(manager: ocp.CheckpointManager, fresh: State) -> tuple[int, State]:
    """Returns the newest step and its state, laid out on the devices as `fresh` is."""
    step = manager.latest_step()
    if step is None:
        return 0, fresh
    layout = jax.tree.map(ocp.utils.to_shape_dtype_struct, fresh)
    return step, manager.restore(step, args=ocp.args.StandardRestore(layout))
