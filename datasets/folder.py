"""A user's own pictures, with depth, disparity, masks or an order of objects."""

import collections
import dataclasses
import hashlib
import io
import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageOps
from scipy import ndimage

from bojax.coding.disparity import layered_disparity
from bojax.coding.edges import SAME, TOUCHES
from bojax.components.grid import canvas_shape
from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus, compiled_find_edges
from bojax.datasets.files import Layout, check_sizes
from bojax.datasets.recipe import FileRecipe, split_in_order
from bojax.errors import UserError, naming
from bojax.images import read_bytes

Paths = dict[str, str]

# Disparity that was stored in whole pixels has steps of 1 on any slope.
LEAST_DISPARITY_STEP = 1.01


def depth_layers(depth: Float[np.ndarray, "h w"]) -> Float[np.ndarray, "h w 2"]:
    """Returns measured depth as the input channels Near and Far, with 0 where it is unknown.

    Near is 1 at the median depth, so the unit does not matter.
    """
    finite = depth[np.isfinite(depth) & (depth > 0)]
    k = float(np.median(finite)) if finite.size else 1.0
    return np.nan_to_num(np.asarray(layered_disparity(depth, k=k, offset=0.1)))


def _edges(labels: np.ndarray | None, depth: np.ndarray, resolution: float) -> np.ndarray:
    """Pads with unknown depth, so that pictures of many sizes share compiled code."""
    height, width = depth.shape
    margins = [
        (0, more - now) for more, now in zip(canvas_shape(depth.shape), depth.shape, strict=True)
    ]
    labels = None if labels is None else np.pad(labels, margins, "edge")
    depth = np.pad(depth.astype(np.float32), margins, constant_values=np.nan)
    edges = np.array(compiled_find_edges(labels, depth, resolution))[:height, :width]
    if labels is None:
        # A hole in the depth may hide a border, so ownership is not learned around it.
        edges[np.isnan(depth[:height, :width]), 1] = TOUCHES
    return edges


def _regions(edges: np.ndarray) -> np.ndarray:
    """Returns the patches that borders enclose, which stand in for masks."""
    linked = np.zeros((2 * edges.shape[0], 2 * edges.shape[1]), bool)
    linked[::2, ::2] = True
    linked[::2, 1::2], linked[1::2, ::2] = edges[..., 0] == SAME, edges[..., 3] == SAME
    return ndimage.label(linked)[0][::2, ::2]


def _depth_by_order(labels: np.ndarray, file: bytes, path: str) -> np.ndarray:
    """Masks that the order leaves out lie behind all others, and only touch each other."""
    with naming(path):
        text = file.decode("utf-16" if file[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        words = re.findall(r"[^\s,;]+", text)
        order = [int(word[1:], 16) if word[0] == "#" else int(word) for word in words]
    if len(set(order)) < len(order) or not np.isin(order, labels).any():
        raise UserError(
            f"{path} must list values of its mask, each once, from the front to the back"
        )
    depth = np.full(labels.shape, np.inf, np.float32)
    for place, label in enumerate(order, 1):
        depth[labels == label] = place
    return depth


@dataclasses.dataclass(frozen=True)
class FolderRecipe(FileRecipe):
    LAYOUT = Layout(
        r"/(?:(train|validation|val|test)/)?(images|left|right|depth|disparity|masks|order)/"
        r"([^/]+)\.(?:png|jpe?g|tiff?|webp|bmp|p[bgpf]m|npy|exr|txt)",
        r"$",
        "Name a folder with images/NAME.png, and for each picture one of depth/NAME.png, "
        "disparity/NAME.pfm and order/NAME.txt. The last needs masks/NAME.png, which the others "
        "may have too. right/NAME.png makes it a pair.",
    )

    disparity_scale: float = 1.0
    """What the values of a disparity file are divided by to give pixels: 256 for KITTI."""
    focal_baseline: float | None = None
    """The focal length in pixels times the baseline in the depth's unit. It gives disparity."""
    depth_input: bool = False
    """Whether the measured depth is also an input, as two `layers`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.disparity_scale <= 0 or (self.focal_baseline or 1) <= 0:
            raise UserError("disparity_scale and focal_baseline must be positive")

    def _grouped(self) -> dict[tuple[str, str], Paths]:
        """Returns the files of each split and name."""
        groups: dict[tuple[str, str], Paths] = collections.defaultdict(dict)
        for path, (split, part, name) in self.files.matches():
            part = part.lower().replace("images", "left")
            # The source's own name is no split, even if that is "train".
            split = (
                split.lower() if split and f"/{split}/" in path[len(self.source or "") :] else ""
            )
            other = groups["validation" if split == "val" else split, name].setdefault(part, path)
            if other != path:
                raise UserError(f"{other} and {path} are both the {part} file of {name}")
        return groups

    def list_items(self) -> dict[str, Sequence[Paths]]:
        groups = self._grouped()
        parts = {"left"}.union(*groups.values())
        for paths in groups.values():
            if missing := sorted(parts - paths.keys()):
                raise UserError(
                    f"{min(paths.values())} has no {' or '.join(missing)} file of the same name"
                )
        if len(parts & {"depth", "disparity", "order"}) != 1 or (
            "order" in parts and "masks" not in parts
        ):
            raise UserError(f"{self.source} has {', '.join(sorted(parts))}. {self.LAYOUT.advice}")
        if self.depth_input and "order" in parts:
            raise UserError(f"depth_input needs depth or disparity, which {self.source} lacks")
        # Hashing mixes the names, in a way that more files hardly change.
        keys = sorted(
            groups, key=lambda key: hashlib.sha256(key[1].encode(errors="replace")).digest()
        )
        chosen = {s: [groups[key] for key in keys if key[0] == s] for s in ("validation", "test")}
        free = [groups[key] for key in keys if key[0] not in chosen]
        if not any(chosen.values()):
            return split_in_order(free)
        for split in [split for split in chosen if not chosen[split]]:
            tenth = max(1, len(free) // 10)
            free, chosen[split] = free[:-tenth], free[-tenth:]
        return {"train": free, **chosen}

    def _values(self, path: str) -> np.ndarray:
        """Returns a map as it is stored, upright, and with one channel if all are alike."""
        file, suffix = io.BytesIO(self.files.read(path)), path.lower().rsplit(".", 1)[1]
        if suffix in ("jpg", "jpeg"):
            raise UserError(f"{path} is a JPEG, which blurs borders: save it as PNG")
        with naming(path):
            if suffix == "npy":
                values = np.load(file, allow_pickle=False)
            elif suffix == "exr":
                values = self.files.exr_depth(path)
            else:
                values = np.asarray(ImageOps.exif_transpose(Image.open(file)))
        if values.ndim not in (2, 3) or values.dtype.kind not in "biuf":
            raise UserError(f"{path} must hold a map of numbers, got shape {values.shape}")
        colours = np.atleast_3d(values)
        colours = colours[..., : 1 if colours.shape[2] == 2 else 3]
        alike = (colours == colours[..., :1]) | (colours != colours)
        return colours[..., 0] if alike.all() else colours

    def _labels(self, path: str) -> np.ndarray:
        values = self._values(path)
        if (values != np.rint(values.astype(float))).any():
            raise UserError(f"{path} must hold whole numbers")
        labels = values.astype(np.int32)
        return labels if labels.ndim == 2 else labels @ np.array([1 << 16, 1 << 8, 1], np.int32)

    def _depth(self, item: Paths) -> tuple[np.ndarray, np.ndarray | None, float]:
        """Returns depth, disparity if it is known, and the resolution of 1 / depth."""
        path = item.get("depth") or item["disparity"]
        stored = self._values(path)
        if stored.ndim != 2:
            raise UserError(f"{path} is a coloured picture, not a map of measurements")
        values = stored.astype(np.float32)
        if "depth" in item:
            depth = np.where(values > 0, values, np.nan)
            near = self.focal_baseline / depth if self.focal_baseline else None
            return depth, near, 0.0
        known = values != 0 if stored.dtype.kind == "u" else np.isfinite(values)
        near = np.where(known, values, np.nan) / self.disparity_scale
        if (largest := abs(near).max(initial=0, where=known)) >= near.shape[1]:
            raise UserError(
                f"{path} has a disparity of {largest:g}, which is more than its width: "
                "give --data.disparity-scale"
            )
        # The offset keeps zero and negative disparities in order, at a finite depth.
        return 1 / (near - near.min(initial=1, where=known) + 1), near, LEAST_DISPARITY_STEP

    def read(self, item: Paths) -> Stimulus:
        maps: dict[str, np.ndarray] = {}
        for part in [part for part in ("left", "right") if part in item]:
            with naming(item[part]):
                maps[part] = read_bytes(Image.open(io.BytesIO(self.files.read(item[part]))))
        if "masks" in item:
            maps["masks"] = self._labels(item["masks"])
        if "order" in item:
            depth = _depth_by_order(maps["masks"], self.files.read(item["order"]), item["order"])
            near, resolution = None, 0.0
        else:
            depth, near, resolution = self._depth(item)
            maps["depth" if "depth" in item else "disparity"] = depth
        check_sizes({item[part]: values for part, values in maps.items()})
        edges = _edges(maps.get("masks"), depth, resolution * ("masks" not in item))
        return Stimulus(
            maps["left"],
            maps["masks"] if "masks" in item else _regions(edges),
            right=maps.get("right"),
            near=near,
            layers=depth_layers(depth) if self.depth_input else None,
            edges=edges,
        )


class Folder(Builder):
    """A user's own pictures or stereo pairs."""

    RECIPE = FolderRecipe()
