"""Finds ownership and masks in depth order, and writes STEM.npz and a picture, STEM.png."""

from pathlib import Path

from bojax.commands import Parser


def main(argv: list[str]) -> None:
    parser = Parser("bojax segment", description=__doc__)
    parser.add_argument("image", type=Path, help="a picture, or the left view")
    parser.add_argument("--right", type=Path, help="the right view")
    parser.add_argument("--model", help="illusions, a training run's folder or a weight file")
    parser.add_argument("--context", help="for a model with contexts, such as faces or vase")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write into")
    args = parser.parse_args(argv)
    arrays, picture = (args.out / f"{args.image.stem}.{kind}" for kind in ("npz", "png"))
    for view in (args.image, args.right):
        if view and picture.exists() and picture.samefile(view):
            parser.error(f"the picture would overwrite the input {view}: choose another --out")

    from bojax.inference import segment

    scene = segment(args.image, args.right, model=args.model, context=args.context)
    args.out.mkdir(parents=True, exist_ok=True)
    scene.save(arrays)
    scene.draw(args.image, args.right).save(picture)
    print(f"Found {scene.labels.max()} surfaces. Wrote {arrays} and {picture}")
