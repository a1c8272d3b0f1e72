"""Finds ownership and masks in depth order, and writes STEM.npz and a picture, STEM.png."""

import argparse
import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bojax.commands import Parser, start_jax
from bojax.errors import UserError

if TYPE_CHECKING:
    from bojax.models.model import Model

SUFFIXES = {
    "npz": ".npz",
    "png": ".png",
    "labels": ".labels.png",
    "coco": ".coco.json",
    "mat": ".mat",
}
PICTURES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".tif",
    ".tiff",
    ".webp",
    ".bmp",
    ".gif",
    ".ppm",
    ".pgm",
    ".avif",
}
PANELS = ("input", "anaglyph", "ownership", "arrows", "masks", "disparity")


class Job(NamedTuple):
    left: Path
    right: Path | None
    outputs: dict[str, Path]


def _listed(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(p for p in path.iterdir() if p.suffix.lower() in PICTURES and p.name[0] != ".")
    if not found:
        raise UserError(f"{path} holds no pictures")
    return found


def _jobs(args: argparse.Namespace) -> list[Job]:
    """Pairs the views, and numbers a stem whose files another input has taken."""
    lefts = list(dict.fromkeys(path for given in args.images for path in _listed(given)))
    if args.right and not args.right.is_dir() and len(lefts) > 1:
        raise UserError(
            "for several left views, --right must be a folder of files with their names"
        )
    kinds, taken, jobs = ["npz", "png", *args.also], set[str](), []
    for left in lefts:
        stems = itertools.chain([left.stem], (f"{left.stem}-{n}" for n in itertools.count(2)))
        named = ({kind: args.out / f"{stem}{SUFFIXES[kind]}" for kind in kinds} for stem in stems)
        outputs = next(
            paths for paths in named if taken.isdisjoint(p.name.casefold() for p in paths.values())
        )
        taken |= {path.name.casefold() for path in outputs.values()}
        jobs.append(
            Job(
                left,
                args.right / left.name if args.right and args.right.is_dir() else args.right,
                outputs,
            )
        )

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    inputs = {
        identity(view)
        for job in jobs
        for view in job[:2]
        if isinstance(view, Path) and view.exists()
    }
    for path in (path for job in jobs for path in job.outputs.values()):
        if path.exists() and identity(path) in inputs:
            raise UserError(f"the results would overwrite the input {path}: choose another --out")
    return jobs


def _views(job: Job, side_by_side: bool, crossed: bool) -> list[Any]:
    from bojax.images import read_image

    views = [read_image(view) for view in (job.left, job.right) if view]
    if side_by_side:
        if (half := views[0].shape[1] // 2) == 0:
            raise UserError("it is too narrow to hold two views")
        views = [views[0][:, :half], views[0][:, -half:]]
    return views[::-1] if crossed else views


def _parse(argv: list[str]) -> argparse.Namespace:
    def some_of(choices: Any) -> Any:
        def split(text: str) -> list[str]:
            if unknown := set(text.split(",")) - set(choices):
                raise argparse.ArgumentTypeError(
                    f"{unknown.pop()!r} is not one of {', '.join(choices)}"
                )
            return text.split(",")

        return split

    parser = Parser("bojax segment", description=__doc__)
    parser.add_argument(
        "images",
        type=Path,
        nargs="+",
        metavar="IMAGE",
        help="pictures or left views, or folders of them",
    )
    pair = parser.add_mutually_exclusive_group()
    pair.add_argument(
        "--right", type=Path, help="the right view, or a folder of them with the same names"
    )
    pair.add_argument(
        "--side-by-side", action="store_true", help="each image holds the left and the right view"
    )
    parser.add_argument(
        "--crossed", action="store_true", help="exchange the views, as for cross-eyed viewing"
    )
    parser.add_argument(
        "--model",
        help="photo (for one view), stereo (for two), illusions, a run's folder or a weight file",
    )
    parser.add_argument("--context", help="for a model with contexts, such as faces or vase")
    parser.add_argument(
        "--also",
        type=some_of(list(SUFFIXES)[2:]),
        default=[],
        metavar="labels,coco,mat",
        help="further files: a 16-bit PNG, COCO JSON, the field's .mat",
    )
    parser.add_argument(
        "--panels",
        type=some_of(PANELS),
        metavar="A,B",
        help=f"what the picture shows, of: {', '.join(PANELS)}",
    )
    parser.add_argument(
        "--palette",
        choices=("paper", "safe"),
        default="paper",
        help="red and green, or colour-blind-safe orange and blue",
    )
    parser.add_encoder()
    parser.add_out("the folder to write into")
    args = parser.parse_intermixed_args(argv)
    if not (args.right or args.side_by_side) and (
        args.crossed or "anaglyph" in (args.panels or ())
    ):
        parser.error("--crossed and an anaglyph need --right or --side-by-side")
    return args


def _write(job: Job, views: list[Any], model: "Model", args: argparse.Namespace) -> str:
    """Segments one input, writes its files, and returns a line about them."""
    from bojax import exports
    from bojax.inference import segment

    scene = segment(*views, model=model, context=args.context)
    picture = scene.draw(*views, panels=args.panels, palette=args.palette)
    args.out.mkdir(parents=True, exist_ok=True)
    writers: dict[str, Callable[[Path], None]] = {
        "npz": scene.save,
        "png": lambda path: picture.save(path, compress_level=1),
        "labels": lambda path: exports.write_labels(scene.labels, path),
        "coco": lambda path: exports.write_coco(scene, job.left.name, path),
        "mat": lambda path: exports.write_mat(scene, path),
    }
    for kind, path in job.outputs.items():
        writers[kind](path)
    written = ", ".join(map(str, job.outputs.values()))
    return f"{job.left}: {scene.labels.max()} surfaces, in {written}"


def main(argv: list[str]) -> None:
    args = _parse(argv)
    jobs = _jobs(args)
    start_jax(args)

    import tqdm

    from bojax.inference import default_model
    from bojax.models.weights import load_model

    is_pair = bool(args.right or args.side_by_side)
    model = load_model(args.model or default_model(is_pair), encoder=args.encoder)
    failures = 0
    for job in tqdm.tqdm(jobs, unit="image", leave=False, disable=len(jobs) == 1):
        try:
            tqdm.tqdm.write(_write(job, _views(job, args.side_by_side, args.crossed), model, args))
        except UserError as error:
            message = str(error) if str(job.left) in str(error) else f"{job.left}: {error}"
            if len(jobs) == 1:
                raise UserError(message) from error
            tqdm.tqdm.write(f"bojax segment: {message}", sys.stderr)
            failures += 1
    if failures:
        raise UserError(f"{failures} of {len(jobs)} inputs failed")
