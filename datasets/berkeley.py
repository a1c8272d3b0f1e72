"""The Berkeley figure/ground labels.

People segmented the photographs (Martin et al. 2001), and two others marked the figure side of each
contour (Fowlkes, Martin and Malik 2007).
"""

import collections
import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bojax.coding.edges import ACROSS, edges_of
from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.files import Layout, check_sizes
from bojax.datasets.recipe import FileRecipe, split_in_order
from bojax.errors import UserError, naming

# An archive or a folder with such a name holds the test split.
HELD_OUT = re.compile(r"berkeley[_-](val|test)", re.IGNORECASE)


class Photograph(NamedTuple):
    name: str
    image: str
    segments: str
    labellings: list[str]


def _segments(file: bytes) -> np.ndarray:
    head, runs = re.split(rb"^data\s*$", file, maxsplit=1, flags=re.MULTILINE)
    header = dict(line.split(maxsplit=1) for line in head.splitlines() if b" " in line)
    segments = np.full((int(header[b"height"]), int(header[b"width"])), -1, np.int32)
    for segment, row, first, last in np.array(runs.split(), int).reshape(-1, 4):
        segments[row, first : last + 1] = segment
    if segments.min() < 0:
        raise ValueError("some pixels are in no segment")
    return segments


def _sides(file: bytes) -> np.ndarray:
    """Returns 1 on the figure side of a contour, -1 on its ground side, and 0 elsewhere."""
    title, data = file.split(b"\n", 1)
    if not title.startswith(b"MATRIX ARRAY"):
        raise ValueError("it is no figure/ground file")
    rows, columns = np.frombuffer(data, "<i4", 2).tolist()
    return np.sign(np.frombuffer(data, "<f8", rows * columns, 8).reshape(columns, rows).T)


def _edges(segments: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """A border that the labeller left open, or marked alike on both sides, has no owner."""
    height, width = segments.shape

    def step(maps: np.ndarray, dy: int, dx: int) -> np.ndarray:
        return maps - np.pad(maps, (0, 1), "edge")[dy:, dx:][:height, :width]

    borders = [step(segments, *across) != 0 for across in ACROSS]
    return np.asarray(edges_of(borders, [np.fix(step(sides, *across) / 2) for across in ACROSS]))


@dataclasses.dataclass(frozen=True)
class BerkeleyRecipe(FileRecipe):
    LAYOUT = Layout(
        r"/(?:images/\w+|color/(\d+))/(\d+)(?:-\d+)?\.(jpg|seg|fg)",
        r"berkeley|BSDS300|fgdata",
        "Get BSDS300's images and segmentations and the figure/ground labels from the Berkeley "
        "vision group (https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/), "
        "and name the folder that holds BSDS300/ and fgdata/, or their archives.",
    )

    def photographs(self) -> list[Photograph]:
        """Returns those that have figure/ground labels, in the order of their numbers."""
        paths: dict[tuple[str, str, str | None], list[str]] = collections.defaultdict(list)
        for path, (person, name, kind) in self.files.matches():
            paths[kind.lower(), name, person].append(path)
        found: dict[int, Photograph] = {}
        for _, name, segmenter in [key for key in paths if key[0] == "fg"]:
            labellings = paths["fg", name, segmenter]
            image, segments = paths["jpg", name, None], paths["seg", name, segmenter]
            if not (image and segments):
                raise UserError(
                    f"{labellings[0]} has no {name}.{'seg' if image else 'jpg'}. "
                    f"{self.LAYOUT.advice}"
                )
            # An archive and its unpacked copy hold each file twice.
            distinct = list({path.rsplit("/", 1)[1]: path for path in labellings}.values())
            found.setdefault(int(name), Photograph(name, image[0], segments[0], distinct))
        if not found:
            raise UserError(f"{self.source} holds no .fg file. {self.LAYOUT.advice}")
        return [found[number] for number in sorted(found)]

    def list_items(self) -> dict[str, Sequence[Photograph]]:
        photographs, inside = self.photographs(), len(self.source or "")
        test = [p for p in photographs if HELD_OUT.search(p.labellings[0][inside:])]
        rest = [p for p in photographs if p not in test]
        if not (test and rest):
            return split_in_order(photographs)
        tenth = max(1, len(rest) // 10)
        return {"train": rest[:-tenth], "validation": rest[-tenth:], "test": test}

    def read(self, item: Photograph) -> Stimulus:
        left, file = self.files.view(item.image)
        maps = {item.image: left}
        for path in (item.segments, *item.labellings):
            with naming(path):
                maps[path] = (_segments if path == item.segments else _sides)(self.files.read(path))
        check_sizes(maps)
        first, last = (_edges(maps[item.segments], maps[item.labellings[i]]) for i in (0, -1))
        return Stimulus(
            left, maps[item.segments], edges=first, second_edges=last, files={"left": file}
        )


class Berkeley(Builder):
    """The figure/ground labels of Fowlkes, Martin and Malik (2007), for non-commercial research."""

    RECIPE = BerkeleyRecipe()
