"""Checkpoints: an Orbax state in `checkpoints/STEP/default`, beside a manifest of its files.

Orbax works in a scratch folder, and whole checkpoints are copied to and from the run's. That is
the same for a disk and a bucket, and a failed save cannot touch an older checkpoint.
"""

import json
import logging
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any

import orbax.checkpoint as ocp
from etils import epath

from bojax import storage
from bojax.errors import UserError

# Version 1 had no manifest, and Orbax's own file marked it as finished.
FORMAT_VERSION, MANIFEST, ORBAX_MARK = 2, "manifest.json", "_CHECKPOINT_METADATA"
KEPT = 3

_log = logging.getLogger(__name__)


def _orbax() -> ocp.Checkpointer:
    alone = ocp.options.MultiprocessingOptions(primary_host=0, active_processes={0})
    handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _checksums(folder: Path) -> dict[str, int]:
    return {name: zlib.crc32((folder / name).read_bytes()) for name in storage.files_in(folder)}


def saved_steps(workdir: epath.Path) -> list[int]:
    """Returns the steps of the finished checkpoints, the newest first."""
    marks = (m for name in (MANIFEST, ORBAX_MARK) for m in workdir.glob(f"checkpoints/*/{name}"))
    return sorted({int(m.parent.name) for m in marks if m.parent.name.isdigit()}, reverse=True)


def save(workdir: epath.Path, step: int, state: Any) -> None:
    """Saves NumPy arrays, and only then deletes the oldest checkpoints."""
    target = workdir / "checkpoints" / str(step)
    with tempfile.TemporaryDirectory(prefix="bojax-") as scratch:
        try:
            _orbax().save(Path(scratch, "default"), args=ocp.args.StandardSave(state))
        except ValueError as error:  # what TensorStore makes of a full disk
            raise OSError(str(error).split(" [")[0]) from error
        manifest = {"version": FORMAT_VERSION, "files": _checksums(Path(scratch, "default"))}
        Path(scratch, MANIFEST).write_text(json.dumps(manifest, indent=2))
        target.rmtree(missing_ok=True)
        storage.copy_folder(scratch, target, last=MANIFEST)
    for old in saved_steps(workdir)[KEPT:]:
        (workdir / "checkpoints" / str(old)).rmtree()


def _open(folder: epath.Path, like: Any) -> Any:
    with tempfile.TemporaryDirectory(prefix="bojax-") as scratch:
        storage.copy_folder(folder, copy := Path(scratch, "copy"))
        try:
            if (copy / MANIFEST).exists():
                manifest = json.loads((copy / MANIFEST).read_bytes())
                if manifest["version"] > FORMAT_VERSION:
                    raise UserError(
                        f"{folder} has format version {manifest['version']}: "
                        "upgrade bojax to read it"
                    )
                if manifest["files"] != _checksums(copy / "default"):
                    return None
            return _orbax().restore(copy / "default", args=ocp.args.StandardRestore(like))
        except UserError:
            raise
        except Exception:  # Orbax passes on whatever its parsers raise
            return None


def restore(workdir: epath.Path, like: Any) -> tuple[int, Any] | None:
    """Returns the newest step that opens and its state, and sets aside damaged newer ones."""
    steps = saved_steps(workdir)
    for index, step in enumerate(steps):
        if (state := _open(workdir / "checkpoints" / str(step), like)) is None:
            continue
        for damaged in steps[:index]:
            folder = workdir / "checkpoints" / str(damaged)
            aside = folder.with_name(f"{damaged}.damaged.{int(time.time())}")
            folder.rename(aside)
            _log.warning(
                f"the checkpoint of step {damaged} is damaged, and is now {aside}: "
                f"going on from step {step}"
            )
        return step, state
    if steps:
        raise UserError(
            f"every checkpoint in {workdir / 'checkpoints'} is damaged: "
            "move that folder away to start again"
        )
    return None
