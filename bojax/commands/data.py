"""Builds a data set, draws some of its examples, or exports it in the field's formats."""

from pathlib import Path
from typing import TYPE_CHECKING

from bojax.commands import Parser, start_jax

if TYPE_CHECKING:
    from bojax.datasets.recipe import Recipe

SHOWN = 4


def _show(recipe: "Recipe", path: Path) -> None:
    from bojax import pictures
    from bojax.datasets.example import targets

    rows: list[dict] = [{}]
    for split, count in recipe.splits.items():
        for index in range(0, count, max(count // SHOWN, 1))[: SHOWN * (split != "validation")]:
            example = recipe.example(split, index)
            truth, large = targets(example), example["left"].shape[1] > 256
            panels = pictures.views(example["left"], None if large else example.get("right"))
            under = example["left"] if large else None
            panels["ownership"] = pictures.ownership(truth["ownership"], truth["contour"], under)
            if sum(panel.width for panel in rows[-1].values()) > 900 or len(rows[-1]) >= 6:
                rows.append({})
            rows[-1] |= {f"{split} {index}: {name}": panel for name, panel in panels.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures.sheet(rows).save(path)


def _export(recipe: "Recipe", out: Path) -> None:
    import tqdm

    from bojax import benchmark, pictures
    from bojax.metrics.formats import write_truths

    for split, count in recipe.splits.items():
        (folder := out / split).mkdir(parents=True, exist_ok=True)
        for index in tqdm.trange(count, desc=split, unit="example"):
            example = recipe.example(split, index)
            truths = benchmark.truths_of(example)
            pictures.views(example["left"])["input"].save(folder / f"{index}.png")
            for suffix in ("mat", "h5"):
                write_truths(folder / f"{index}.{suffix}", truths)


def main(argv: list[str]) -> None:
    parser = Parser("bojax data", description=__doc__)
    parser.add_argument("action", choices=("build", "show", "export"))
    parser.add_argument("name", metavar="NAME", help="a data set, or a config's")
    parser.add_source()
    parser.add_data_dir()
    parser.add_out("where `show` writes NAME.png, and `export` NAME/SPLIT/")
    parser.epilog = "A recipe's fields are flags too, as in `train`: --data.rule=paper."
    args, flags = parser.parse_known_args(argv)
    start_jax(args)

    from bojax.datasets import catalog
    from bojax.training.presets import PRESETS

    recipes = {name: config.data for name, config in PRESETS.items()}
    recipes |= {name: builder.RECIPE for name, builder in catalog.BUILDERS.items()}
    if args.name not in recipes:
        parser.error(f"unknown data set {args.name!r}; they are: {', '.join(catalog.BUILDERS)}")
    recipe = parser.overridden(
        recipes[args.name], [flag.replace("--data.", "--", 1) for flag in flags]
    )
    recipe = catalog.with_source(recipe, args.source)
    if args.action == "build":
        print(f"{args.name} is in {catalog.build(recipe, args.data_dir)}")
    elif args.action == "show":
        _show(recipe, path := args.out / f"{args.name}.png")
        print(f"Wrote {path}")
    else:
        _export(recipe, args.out / args.name)
        print(f"Wrote pictures, .mat and .h5 files into {args.out / args.name}")
