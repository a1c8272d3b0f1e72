"""How often labels from masks and depth name the right owner, by our rule and by the paper's."""

import argparse

import numpy as np

from bojax.coding.edges import OWNS, SAME, TOUCHES
from bojax.coding.segments import nearer_side_edges
from bojax.datasets import vkitti2
from bojax.datasets.example import compiled_find_edges
from bojax.datasets.scenes import ScenesRecipe

RULES = {"ours": compiled_find_edges, "the paper's": nearer_side_edges}


def shares(stimuli, questions):
    """Prints, for each question, the share of its pixel sides at which a rule finds its kind."""
    counts = {}
    for stimulus in stimuli:
        found = [np.asarray(rule(stimulus.labels, stimulus.depth)) for rule in RULES.values()]
        for name, (asked, kind) in questions(stimulus).items():
            right = [(edges[asked] == kind).sum() for edges in found]
            counts[name] = counts.get(name, 0) + np.array([*right, asked.sum()])
    for name, (*right, total) in counts.items():
        print(f"| {name} | {' | '.join(f'{n / total:.2%}' for n in right)} |")


def street_questions(frame):
    classes = np.pad(frame.labels % vkitti2.INSTANCE, 1, "edge")
    own = classes[1:-1, 1:-1, None]
    other = np.stack(
        [classes[1:-1, 2:], classes[1:-1, :-2], classes[:-2, 1:-1], classes[2:, 1:-1]], -1
    )
    sky, road, terrain = (list(vkitti2.CLASSES).index(name) for name in ("sky", "road", "terrain"))
    return {
        "Virtual KITTI: vehicles own against the road": (
            (own >= vkitti2.FIRST_VEHICLE) & (other == road),
            OWNS,
        ),
        "Virtual KITTI: the sky owns": ((own == sky) & (frame.edges != SAME), OWNS),
        "Virtual KITTI: road and terrain only touch": ((own == road) & (other == terrain), TOUCHES),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", help="a folder with Virtual KITTI 2")
    args = parser.parse_args()
    print(f"| | {' | '.join(RULES)} |\n| --- | --- | --- |")
    for shape, count in (((64, 128), 200), ((256, 512), 30)):
        name, recipe = f"scenes at {shape[0]} x {shape[1]}", ScenesRecipe(shape=shape)
        shares(
            (recipe.stimulus("test", index) for index in range(count)),
            lambda scene, name=name: {
                f"{name}: the right owner": (scene.edges == OWNS, OWNS),
                f"{name}: no owner where there is none": (scene.edges == TOUCHES, TOUCHES),
            },
        )
    if args.source:
        recipe = vkitti2.Vkitti2Recipe(source=args.source)
        frames = [frame for split in recipe.items.values() for frame in split]
        shares(map(recipe.read, frames[:: 1 + len(frames) // 100]), street_questions)


if __name__ == "__main__":
    main()
