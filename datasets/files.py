"""The files of a downloaded data set, in folders or archives, and errors that name them."""

import functools
import io
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from bojax.errors import UserError, naming

ARCHIVE = re.compile(r"\.(tar|tgz|tar\.gz|tar\.xz|tar\.bz2)$", re.IGNORECASE)
# Hidden files, such as the twins that macOS leaves, are no part of a data set.
HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX)")


class Layout(NamedTuple):
    """How to tell a data set's files.

    Attributes:
      files: Matches the end of a wanted file's path.
      archives: Matches the names of archives to look into.
      advice: Where to get the data, and how to lay it out.
    """

    files: str
    archives: str
    advice: str


class _Place(NamedTuple):
    path: str
    offset: int = 0
    size: int = -1


def _walk(root: str) -> list[str]:
    walk = os.walk(root, followlinks=True)
    paths = (Path(folder, name) for folder, _, names in walk for name in names)
    return sorted(p.as_posix() for p in paths if not HIDDEN.search(p.as_posix()[len(root) :]))


class Files:
    """The wanted files under a source, by path. An archive counts as a folder."""

    def __init__(self, source: str | None, layout: Layout) -> None:
        if source is None or not os.path.exists(source):
            cause = "give --source" if source is None else f"{source} does not exist"
            raise UserError(f"{cause}. {layout.advice}")
        self.source, self.layout = source, layout
        self._pattern = re.compile(f"{layout.files}$", re.IGNORECASE)
        paths = _walk(source)
        self._loose = [path for path in paths if self._pattern.search(path)]
        self._archives = (
            [source]
            if os.path.isfile(source)
            else [
                path
                for path in paths
                if ARCHIVE.search(path)
                and re.match(layout.archives, Path(path).name, re.IGNORECASE)
            ]
        )

    @functools.cached_property
    def stamps(self) -> list[tuple[str, int, int]]:
        """The path, size and time of each file on disk, which change when the data does."""
        states = ((path, os.stat(path)) for path in self._loose + self._archives)
        return [(path, state.st_size, state.st_mtime_ns) for path, state in states]

    @functools.cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="bojax-")

    def _members(self, path: str) -> Iterator[tuple[str, _Place]]:
        with naming(path), tarfile.open(path) as archive:
            for member in archive:
                name = f"{path}/{member.name}"
                if not member.isfile() or HIDDEN.search(member.name):
                    continue
                if not self._pattern.search(name):
                    continue
                if isinstance(archive.fileobj, io.BufferedReader):
                    yield name, _Place(path, member.offset_data, member.size)
                    continue
                # A compressed archive has no random access, so its members are set aside.
                handle, copy = tempfile.mkstemp(dir=self._scratch.name)
                with open(handle, "wb") as file:
                    file.write(archive.extractfile(member).read())  # type: ignore[union-attr]
                yield name, _Place(copy)

    @functools.cached_property
    def _places(self) -> dict[str, _Place]:
        members = (member for path in self._archives for member in self._members(path))
        return dict(members) | {path: _Place(path) for path in self._loose}

    def matches(self) -> list[tuple[str, tuple[str, ...]]]:
        """Returns each file's path, and the groups of the layout's pattern."""
        found = [(p, match.groups()) for p in self._places if (match := self._pattern.search(p))]
        if not found:
            raise UserError(f"{self.source} holds none of the expected files. {self.layout.advice}")
        return sorted(found)

    def read(self, name: str) -> bytes:
        place = self._places[name]
        with naming(name), open(place.path, "rb") as file:
            file.seek(place.offset)
            return file.read(place.size)

    def pixels(self, name: str, mode: str | None = None) -> np.ndarray:
        """Returns an image's values as stored (a palette's raw indices), or in a Pillow mode."""
        with naming(name), Image.open(io.BytesIO(self.read(name))) as image:
            return np.asarray(image if mode in (None, image.mode) else image.convert(mode))

    def view(self, name: str) -> tuple[np.ndarray, bytes]:
        """Returns a photograph as RGB, and its file if that can be stored as it is."""
        file = self.read(name)
        with naming(name), Image.open(io.BytesIO(file)) as image:
            plain = image.mode == "RGB" and image.format in ("JPEG", "PNG")
            return np.asarray(image if plain else image.convert("RGB")), file if plain else b""

    def exr_depth(self, name: str) -> np.ndarray:
        """Returns an EXR file's channel Z, or its only one."""
        import OpenEXR

        with (
            naming(name),
            OpenEXR.File(io.BytesIO(self.read(name)), separate_channels=True) as file,
        ):
            channels = {key: channel.pixels for key, channel in file.channels().items()}
            if "Z" not in channels and len(channels) != 1:
                raise ValueError(f"it has no channel Z, only {', '.join(channels)}")
            return np.array(channels.get("Z", next(iter(channels.values()))), np.float32)


def check_sizes(maps: dict[str, np.ndarray]) -> None:
    """Raises unless the maps of one example, by file name, are all as large as the first."""
    (first, shape), *others = ((name, values.shape[1::-1]) for name, values in maps.items())
    for name, size in others:
        if size != shape:
            raise UserError(
                f"{name} is {size[0]} x {size[1]}, but {first} is {shape[0]} x {shape[1]}"
            )
