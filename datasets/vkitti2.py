"""Virtual KITTI 2 (Cabon, Murray and Humenberger 2020), with the labels of Fig. 5."""

import collections
import dataclasses
import logging
from collections.abc import Sequence
from typing import NamedTuple

import imagecodecs
import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.files import Layout, check_sizes
from bojax.datasets.labelled import StreetRecipe
from bojax.datasets.recipe import split_in_order
from bojax.errors import UserError, naming

CATEGORIES = ("vehicle",)

# The focal length in pixels times the baseline in centimetres, and the depth of the sky.
FOCAL_BASELINE, SKY_DEPTH = 725.0087 * 53.2725, 65535
CLASSES = {
    "undefined": 0x000000,
    "terrain": 0xD200C8,
    "sky": 0x5AC8FF,
    "tree": 0x00C700,
    "vegetation": 0x5AF000,
    "building": 0x8C8C8C,
    "road": 0x643C64,
    "guard rail": 0xFA64FF,
    "traffic sign": 0xFFFF00,
    "traffic light": 0xC8C800,
    "pole": 0xFF8200,
    "misc": 0x505050,
    "truck": 0xA03C3C,
    "car": 0xFF7F50,
    "van": 0x008B8B,
}
FIRST_VEHICLE = list(CLASSES).index("truck")
# A label is its class's index, plus this times its instance.
INSTANCE = 16

PARTS = {
    ("rgb", "0"): "left views",
    ("depth", "0"): "depth maps",
    ("classsegmentation", "0"): "class maps",
    ("rgb", "1"): "right views",
    ("instancesegmentation", "0"): "instance maps",
    ("forwardflow", "0"): "flow maps",
}
LEFT, DEPTH, CLASS, RIGHT, INSTANCES, FLOW = PARTS.values()
# The test and then the validation split take the first of these that are there.
HELD_OUT = ("18", "06", "02", "01", "20")
# The flow, in pixels, that `layers` holds as 1.
FLOW_UNIT = 10.0

_log = logging.getLogger(__name__)


class Frame(NamedTuple):
    scene: str
    number: int
    variation: str
    paths: dict[str, str]


def _complete(frames: list[Frame], source: str | None) -> list[Frame]:
    """Keeps the optional parts that most frames have, and the frames that have all kept parts."""
    counts = collections.Counter(part for frame in frames for part in frame.paths)
    needed = {LEFT, DEPTH, CLASS}
    usable = [frame for frame in frames if needed <= frame.paths.keys()]
    if not usable:
        found = ", ".join(f"{counts[part]} {part}" for part in (LEFT, DEPTH, CLASS))
        raise UserError(
            f"no frame in {source} has its left view, depth and classes (it has {found}). "
            f"{Vkitti2Recipe.LAYOUT.advice}"
        )
    for part in (RIGHT, INSTANCES, FLOW):
        having = [frame for frame in usable if part in frame.paths]
        if 2 * len(having) > len(usable):
            needed.add(part)
            usable = having
        else:
            _log.warning(
                f"vkitti2: {len(having)} of {len(usable)} frames have {part}: going without"
            )
    if len(usable) < len(frames):
        lacking = ", ".join(
            part for part in PARTS.values() if part in needed and counts[part] < len(frames)
        )
        _log.warning(
            f"vkitti2: {len(frames) - len(usable)} frames are left out for lack of {lacking}"
        )
    return [f._replace(paths={part: f.paths[part] for part in needed}) for f in usable]


def _split(frames: list[Frame]) -> dict[str, Sequence[Frame]]:
    """Separates scenes. Where there are too few, it separates stretches of one drive."""
    present = {frame.scene for frame in frames}
    scenes = [s for s in HELD_OUT if s in present] + sorted(present - set(HELD_OUT))
    if len(scenes) > 2:
        parts = {"train": scenes[2:], "validation": scenes[1:2], "test": scenes[:1]}
        return {split: [f for f in frames if f.scene in part] for split, part in parts.items()}
    _log.warning(
        f"vkitti2: with {len(scenes)} of 5 scenes, Scene{scenes[-1]} is split into stretches"
    )
    drive = [frame for frame in frames if frame.scene == scenes[-1]]
    numbers = sorted({frame.number for frame in drive})
    stretches = split_in_order(numbers, gap=len(numbers) // 20)
    splits: dict[str, Sequence[Frame]] = {
        split: [f for f in drive if f.number in part] for split, part in stretches.items()
    }
    if len(scenes) == 2:
        splits["test"] = [frame for frame in frames if frame.scene == scenes[0]]
    return splits


def _classes(colours: np.ndarray, path: str) -> np.ndarray:
    red, green, blue = (colours[..., i].astype(np.int32) for i in range(3))
    packed, table = red << 16 | green << 8 | blue, np.zeros(1 << 24, np.uint8)
    table[list(CLASSES.values())] = np.arange(1, len(CLASSES) + 1)
    classes = table.take(packed).astype(np.int32) - 1
    if classes.min() < 0:
        raise UserError(f"{path} has the colour #{packed[classes < 0][0]:06X}, which is no class's")
    return classes


def _flow(file: bytes, path: str) -> np.ndarray:
    """Returns (dy, dx), and 0 where the flow is not valid."""
    with naming(path):
        raw = imagecodecs.png_decode(file)
    if raw.dtype != np.uint16 or raw.shape[2:] != (3,):
        raise UserError(f"{path} is not a 16-bit PNG of 3 channels")
    extent = (np.array(raw.shape[:2], np.float32) - 1) / FLOW_UNIT
    return (raw[..., [1, 0]] * np.float32(2 / 65535) - 1) * extent * (raw[..., 2:] > 0)


@dataclasses.dataclass(frozen=True)
class Vkitti2Recipe(StreetRecipe):
    LAYOUT = Layout(
        r"Scene(\d+)/([^/]+)/frames/(\w+)/Camera_([01])/[a-z]+_(\d{5})\.(?:jpg|png)",
        r"vkitti_2",
        "Download the rgb, depth, classSegmentation and instanceSegmentation archives from "
        "https://download.europe.naverlabs.com/virtual_kitti_2.0.3/vkitti_2.0.3_<name>.tar "
        "into one folder, as they are or unpacked to "
        "SceneXX/<variation>/frames/rgb/Camera_0/rgb_00000.jpg "
        "and so on. Version 1.3.1 will not do.",
    )

    def list_items(self) -> dict[str, Sequence[Frame]]:
        paths: dict[tuple[str, int, str], dict[str, str]] = collections.defaultdict(dict)
        for path, (scene, variation, kind, camera, number) in self.files.matches():
            if part := PARTS.get((kind.lower(), camera)):
                paths[scene, int(number), variation][part] = path
        return _split(_complete([Frame(*key, paths[key]) for key in sorted(paths)], self.source))

    def read(self, item: Frame) -> Stimulus:
        paths, maps, files = item.paths, {}, {}
        for name, part in (("left", LEFT), ("right", RIGHT)):
            if part in paths:
                maps[part], files[name] = self.files.view(paths[part])
        maps[CLASS] = _classes(self.files.pixels(paths[CLASS], "RGB"), paths[CLASS])
        maps |= {
            part: self.files.pixels(paths[part]) for part in (DEPTH, INSTANCES) if part in paths
        }
        if FLOW in paths:
            maps[FLOW] = _flow(self.files.read(paths[FLOW]), paths[FLOW])
        check_sizes({paths[part]: values for part, values in maps.items()})
        if maps[DEPTH].dtype != np.uint16:
            raise UserError(f"{paths[DEPTH]} is not a 16-bit PNG of depth in centimetres")
        instances = maps.get(INSTANCES, np.zeros((1, 1)))
        if instances.ndim != 2:
            raise UserError(f"{paths[INSTANCES]} is not a palette PNG of instances")
        depth = maps[DEPTH].astype(np.float32)
        depth[depth == SKY_DEPTH], depth[depth == 0] = np.inf, np.nan
        drawn = Stimulus(
            maps[LEFT],
            maps[CLASS] + INSTANCE * instances.astype(np.int32),
            depth,
            right=maps.get(RIGHT),
            near=FOCAL_BASELINE / depth,
            category=(maps[CLASS] >= FIRST_VEHICLE).astype(np.int32) - 1,
            layers=maps.get(FLOW),
            files=files,
        )
        return self.labelled(drawn)


class Vkitti2(Builder):
    """Virtual KITTI 2 by Cabon, Murray and Humenberger (2020), CC BY-NC-SA 3.0, with ownership."""

    RECIPE = Vkitti2Recipe()
