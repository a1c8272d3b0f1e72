"""Scores a run on its test splits, and writes metrics.json and pictures into its folder."""

from pathlib import Path

from bojax.commands import RUNS, Parser


def main(argv: list[str]) -> None:
    parser = Parser("bojax eval", description=__doc__)
    parser.add_argument("--config", metavar="NAME", help="score the run in runs/NAME")
    parser.add_argument("--workdir", type=Path, help="score the run in this folder")
    parser.add_argument(
        "--data-dir", help="where TFDS keeps what it built (default: as in training)"
    )
    args = parser.parse_args(argv)
    if not (args.config or args.workdir):
        parser.error("give --config or --workdir")

    from bojax.training.evaluation import evaluate, table
    from bojax.training.presets import preset

    if args.config:
        preset(args.config)
    workdir = args.workdir or RUNS / args.config
    print(table(evaluate(workdir, args.data_dir)))
    print(f"Wrote {workdir / 'metrics.json'} and {workdir / 'test.png'}")
