"""Scores a model, or a folder of anyone's predictions, by boundary and oriented ODS, OIS and AP."""

import argparse
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bojax.commands import Parser, start_jax
from bojax.errors import UserError


def _pictures(args: argparse.Namespace) -> dict[str, Callable[[], dict[str, Any]]]:
    """Returns a reader of each picture's truths, and of its views if they are at hand."""
    from bojax import benchmark
    from bojax.metrics import formats

    def from_file(path: Path) -> dict[str, Any]:
        return {"truths": formats.read_truths(path), "left": images.get(path.stem)}

    def from_example(read: Callable[..., Any], *item: Any) -> dict[str, Any]:
        example = read(*item).example()
        return example | {"truths": benchmark.truths_of(example)}

    if (
        args.truth
        and args.truth.is_dir()
        and (paths := benchmark.files_by_stem(args.truth, formats.TRUTHS))
    ):
        images = benchmark.files_by_stem(args.images or args.truth, (".png", ".jpg", ".jpeg"))
        return {name: functools.partial(from_file, path) for name, path in paths.items()}
    if args.truth:
        from bojax.datasets.berkeley import BerkeleyRecipe

        berkeley = BerkeleyRecipe(source=str(args.truth))
        return {
            p.name: functools.partial(from_example, berkeley.read, p)
            for p in berkeley.photographs()
        }
    from bojax.training.run import read_config

    recipe = read_config(args.model).data
    return {
        str(i): functools.partial(from_example, recipe.stimulus, "test", i)
        for i in range(recipe.splits["test"])
    }


def _predictor(args: argparse.Namespace, names: list[str]) -> Callable[[str, dict[str, Any]], Any]:
    from bojax import benchmark

    if args.predictions:
        read = benchmark.stored_predictions(args.predictions, names)
        return lambda name, _: read(name)
    from bojax.inference import segment
    from bojax.models.weights import load_model

    model = load_model(args.model, encoder=args.encoder)

    def predict(name: str, picture: dict[str, Any]) -> Any:
        if picture["left"] is None:
            raise UserError(f"there is no picture {name}.jpg or .png: give its folder as --images")
        right = picture.get("right") if model.config.views != "left" else None
        layers = picture.get("layers") if model.config.layers else None
        return segment(picture["left"], right, model=model, layers=layers).contours()

    return predict


def main(argv: list[str]) -> None:
    parser = Parser("bojax benchmark", description=__doc__)
    scored = parser.add_mutually_exclusive_group(required=True)
    scored.add_argument("--model", metavar="NAME_OR_DIR", help="a shipped model or a run")
    scored.add_argument(
        "--predictions", type=Path, metavar="DIR", help="NAME.mat, .npz, .h5 or .png"
    )
    parser.add_argument(
        "--truth",
        type=Path,
        metavar="DIR",
        help="NAME.mat or .h5, or Berkeley's layout or archive (default: the run's test split)",
    )
    parser.add_argument(
        "--images", type=Path, metavar="DIR", help="the pictures of .mat or .h5 truth"
    )
    parser.add_argument("--thresholds", type=int, default=99, metavar="N", help="(default: 99)")
    parser.add_argument(
        "--nms",
        action=argparse.BooleanOptionalAction,
        help="suppress all but ridges (default: if there are angles)",
    )
    parser.add_encoder()
    parser.add_out("the folder for benchmark.json and benchmark.png")
    args = parser.parse_args(argv)
    if args.predictions and not args.truth:
        parser.error("give --truth to score --predictions against")
    if args.thresholds < 1:
        parser.error(f"--thresholds must be at least 1, got {args.thresholds}")
    start_jax(args)

    import tqdm

    from bojax import benchmark

    pictures = _pictures(args)
    predict = _predictor(args, list(pictures))
    with tqdm.tqdm(pictures.items(), unit="image", leave=False) as bar:
        read = ((name, reader()) for name, reader in bar)
        cases = ((name, predict(name, picture), picture["truths"]) for name, picture in read)
        scores = benchmark.score_cases(cases, levels=args.thresholds, nms=args.nms)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "benchmark.json").write_text(json.dumps(scores, indent=2) + "\n")
    benchmark.plot(scores, args.out / "benchmark.png")
    print(benchmark.table(scores))
    print(f"Wrote benchmark.json and benchmark.png into {args.out}")
