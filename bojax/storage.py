"""Files on a disk or in a bucket, written so that an interruption leaves nothing half done."""

import os
import shutil
from pathlib import Path

from etils import epath

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bojax"


def is_remote(path: PathLike) -> bool:
    return "://" in os.fspath(path)


def write_file(path: PathLike, contents: bytes | str) -> None:
    """Replaces a file whole, or leaves the earlier one. A bucket does that by itself."""
    contents = contents.encode() if isinstance(contents, str) else contents
    if is_remote(path):
        epath.Path(path).write_bytes(contents)
        return
    partial = Path(f"{os.fspath(path)}.partial")
    try:
        partial.write_bytes(contents)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def files_in(folder: PathLike) -> list[str]:
    """Returns the paths of all files under a folder, relative to it."""
    return sorted(
        name
        for entry in epath.Path(folder).iterdir()
        for name in (
            [f"{entry.name}/{n}" for n in files_in(entry)] if entry.is_dir() else [entry.name]
        )
    )


def copy_folder(source: PathLike, target: PathLike, last: str = "") -> None:
    """Copies a folder. On a disk it appears whole, and in a bucket the file `last` appears last."""
    local = not is_remote(target)
    staging = epath.Path(f"{os.fspath(target)}.partial" if local else target)
    staging.rmtree(missing_ok=True)
    try:
        for name in sorted(files_in(source), key=lambda name: name == last):
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            with epath.Path(source, name).open("rb") as old, (staging / name).open("wb") as new:
                shutil.copyfileobj(old, new, 1 << 24)
        if local:
            staging.rename(target)
    finally:
        if local:
            staging.rmtree(missing_ok=True)
