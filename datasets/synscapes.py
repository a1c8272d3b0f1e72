"""Synscapes (Wrenninge and Unger 2018), with the labels of Fig. 13."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np

from bojax.datasets.builder import Builder
from bojax.datasets.example import Stimulus
from bojax.datasets.files import Layout, check_sizes
from bojax.datasets.labelled import StreetRecipe
from bojax.datasets.recipe import split_in_order
from bojax.errors import UserError

# The Cityscapes label ids of each category.
CATEGORIES = {
    "person": (24, 25, 33),  # person, rider, bicycle
    "vehicle": (26, 27, 28, 31, 32),  # car, truck, bus, train, motorcycle
    "traffic": (19, 20),  # traffic light, traffic sign
}
SKY, CLASS_COUNT = 23, 64
PARTS = ("rgb", "class", "instance", "depth")


@dataclasses.dataclass(frozen=True)
class SynscapesRecipe(StreetRecipe):
    LAYOUT = Layout(
        r"/(rgb|class|instance|depth)/(\d+)\.(?:png|exr)",
        r"synscapes",
        "Ask for Synscapes at https://synscapes.on.liu.se, and name the folder that holds "
        "img/rgb/1.png, img/class/1.png, img/instance/1.png, img/depth/1.exr and so on.",
    )

    owners: Literal["all", "categories"] = "categories"
    """Whose borders the ownership map holds. The contour map always holds all."""

    def list_items(self) -> dict[str, Sequence[dict[str, str]]]:
        scenes: dict[int, dict[str, str]] = collections.defaultdict(dict)
        for path, (part, number) in self.files.matches():
            scenes[int(number)][part.lower()] = path
        for paths in scenes.values():
            if missing := [part for part in PARTS if part not in paths]:
                raise UserError(
                    f"{min(paths.values())} has no {' or '.join(missing)} file. "
                    f"{self.LAYOUT.advice}"
                )
        return split_in_order([scenes[number] for number in sorted(scenes)])

    def read(self, item: dict[str, str]) -> Stimulus:
        left, file = self.files.view(item["rgb"])
        classes, depth = self.files.pixels(item["class"]), self.files.exr_depth(item["depth"])
        colours = self.files.pixels(item["instance"], "RGB").astype(np.int32)
        check_sizes(
            dict(zip(map(item.get, PARTS, PARTS), (left, classes, colours, depth), strict=True))
        )
        if (
            np.ptp(channels := np.atleast_3d(classes)[..., :3], -1).any()
            or channels.max() >= CLASS_COUNT
        ):
            raise UserError(f"{item['class']} does not hold Cityscapes label ids")
        classes = channels[..., 0].astype(np.int32)
        instances = colours[..., 0] | colours[..., 1] << 8 | colours[..., 2] << 16
        category = np.full(CLASS_COUNT, -1, np.int32)
        for index, ids in enumerate(CATEGORIES.values()):
            category[list(ids)] = index
        # The sky is a dome at a finite distance, which would own its border with a farther hill.
        depth[classes == SKY] = np.inf
        labels = classes + CLASS_COUNT * instances
        return self.labelled(
            Stimulus(left, labels, depth, category=category[classes], files={"left": file})
        )


class Synscapes(Builder):
    """Synscapes by Wrenninge and Unger (2018), with ownership. It may not be passed on."""

    RECIPE = SynscapesRecipe()
