"""A run's folder: whose it is, and what may go on in it."""

import contextlib
import dataclasses
import threading
import time
import uuid
from collections.abc import Iterator

import filelock
from etils import epath

from bojax import storage
from bojax.errors import UserError
from bojax.training.config import Config, differences, from_json

CONFIG_FILE = "config.json"
METRICS_FILE = "metrics.json"
LOCK_FILE = "job.lock"

# A bucket has no locks. There a job rewrites its lock file at this interval, in seconds.
HEARTBEAT = 10.0

# A run can go on with other values of these: they do not change what it learns.
_FREE_FIELDS = {"log_every", "save_every", "data_dir", "version"}


def read_config(workdir: storage.PathLike) -> Config:
    path = epath.Path(workdir, CONFIG_FILE)
    if not path.exists():
        raise UserError(f"{workdir} holds no run: train one first, or name it with --workdir")
    try:
        return from_json(path.read_text())
    except UserError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error!r})") from error


def check(workdir: epath.Path, config: Config) -> None:
    """Raises if the folder holds a run that this config does not continue."""
    if not (workdir / CONFIG_FILE).exists():
        return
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


@contextlib.contextmanager
def _lease(path: epath.Path) -> Iterator[None]:
    """Takes over a lock file that has stopped changing, and keeps it changing."""

    def read() -> bytes | None:
        return path.read_bytes() if path.exists() else None

    if (before := read()) is not None:
        time.sleep(2.5 * HEARTBEAT)
        if read() not in (before, None):
            raise filelock.Timeout(str(path))
    # Of two jobs that start together, the one that wrote last goes on.
    path.write_text(token := uuid.uuid4().hex)
    time.sleep(HEARTBEAT / 5)
    if path.read_text() != token:
        raise filelock.Timeout(str(path))

    def beat() -> None:
        while not ended.wait(HEARTBEAT):
            with contextlib.suppress(OSError):
                path.write_text(uuid.uuid4().hex)

    ended, thread = threading.Event(), threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def claim(workdir: epath.Path, config: Config) -> Iterator[None]:
    """Keeps other jobs out of the folder, and records the config in it."""
    workdir.mkdir(parents=True, exist_ok=True)
    lock = workdir / LOCK_FILE
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(
                _lease(lock) if storage.is_remote(lock) else filelock.FileLock(lock, timeout=0)
            )
        except filelock.Timeout:
            raise UserError(
                f"another job is training in {workdir}: stop it, or choose another --workdir"
            ) from None
        check(workdir, config)
        storage.write_file(workdir / CONFIG_FILE, config.to_json())
        yield
