"""Builds a data set, or draws some of its examples with their truth."""

from pathlib import Path

from PIL import Image

from bojax import pictures
from bojax.commands import Parser
from bojax.datasets import catalog
from bojax.datasets.builder import Recipe
from bojax.datasets.example import targets
from bojax.training.presets import PRESETS

SHOWN = 4


def _sheet(recipe: Recipe) -> Image.Image:
    rows = []
    for split in (split for split in recipe.splits if split != "validation"):
        examples = [recipe.example(split, index) for index in range(SHOWN)]
        row: dict[str, Image.Image] = {}
        for example in examples:
            panels = pictures.views(example["left"], example.get("right"))
            panels["ownership"] = pictures.ownership(targets(example)["ownership"])
            row |= {f"{split} {example['id']}: {name}": panel for name, panel in panels.items()}
            if len(row) >= 6 or example is examples[-1]:
                rows.append(row)
                row = {}
    return pictures.sheet(rows)


def main(argv: list[str]) -> None:
    recipes = {name: config.data for name, config in PRESETS.items()}
    recipes |= {name: builder.RECIPE for name, builder in catalog.BUILDERS.items()}
    parser = Parser("bojax data", description=__doc__)
    parser.add_argument("action", choices=("build", "show"))
    parser.add_argument("name", choices=recipes, metavar="NAME", help="a data set, or a config's")
    parser.add_argument("--data-dir", help="where TFDS keeps what it built")
    parser.add_argument(
        "--out", type=Path, default=Path("out"), help="where `show` writes NAME.png"
    )
    args = parser.parse_args(argv)
    if args.action == "build":
        print(f"{args.name} is in {catalog.build(recipes[args.name], args.data_dir).data_dir}")
        return
    args.out.mkdir(parents=True, exist_ok=True)
    _sheet(recipes[args.name]).save(args.out / f"{args.name}.png")
    print(f"Wrote {args.out / f'{args.name}.png'}")
