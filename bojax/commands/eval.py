"""Scores a run on its test splits, and writes metrics.json and pictures into its folder."""

from bojax.commands import RUNS, Parser, start_jax


def main(argv: list[str]) -> None:
    parser = Parser("bojax eval", description=__doc__)
    parser.add_argument("--config", metavar="NAME", help="score the run in runs/NAME")
    parser.add_argument("--workdir", metavar="DIR", help="score the run in this folder")
    parser.add_argument(
        "--batch-size", type=int, default=16, help="examples at once in each process"
    )
    parser.add_source()
    parser.add_data_dir()
    parser.add_encoder()
    parser.add_processes()
    args = parser.parse_args(argv)
    if not (args.config or args.workdir):
        parser.error("give --config or --workdir")
    start_jax(args)

    from bojax.training import hosts
    from bojax.training.evaluation import evaluate, table
    from bojax.training.presets import preset

    if args.config:
        preset(args.config)
    workdir = args.workdir or f"{RUNS}/{args.config}"
    metrics = evaluate(
        workdir, args.data_dir, source=args.source, encoder=args.encoder, batch_size=args.batch_size
    )
    if hosts.is_first():
        print(table(metrics))
        print(f"Wrote metrics.json and test.png into {workdir}")
