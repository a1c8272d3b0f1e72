"""Trains what the paper's tables still lack, scores it, and writes each table with a picture."""

from pathlib import Path

from bojax.commands import RUNS, Parser, keep_freed_memory, start_jax
from bojax.training.experiments import TABLES


def main(argv: list[str]) -> None:
    parser = Parser("bojax reproduce", description=__doc__)
    parser.add_argument(
        "tables",
        nargs="*",
        metavar="TABLE",
        help=f"{', '.join(TABLES)} (default: all that need no download)",
    )
    parser.add_argument(
        "--workdir", type=Path, default=Path(RUNS), help="the folder of the runs' folders"
    )
    parser.add_argument("--seeds", type=int, default=1, help="runs for each row")
    parser.add_argument("--steps", type=int, help="another budget for every row")
    parser.add_source()
    parser.add_data_dir()
    parser.add_out("the folder to write into")
    args = parser.parse_args(argv)
    names = [name.lower().removeprefix("table").strip(" _-") for name in args.tables]
    if unknown := set(names) - set(TABLES):
        parser.error(
            f"unknown table {', '.join(sorted(unknown))}; the tables are: {', '.join(TABLES)}"
        )
    if args.seeds < 1:
        parser.error(f"--seeds must be at least 1, got {args.seeds}")
    if args.source and not any(TABLES[name].needs_source for name in names):
        reading = ", ".join(name for name, table in TABLES.items() if table.needs_source)
        parser.error(f"name the tables that are to read --source: {reading}")
    keep_freed_memory()
    start_jax(args)

    from bojax.training.reproduce import reproduce

    overrides = {k: v for k in ("steps", "data_dir") if (v := getattr(args, k)) is not None}
    for name in names or [name for name, table in TABLES.items() if not table.needs_source]:
        source = args.source if TABLES[name].needs_source else None
        text, picture = reproduce(
            TABLES[name], args.workdir, seeds=args.seeds, source=source, **overrides
        )
        args.out.mkdir(parents=True, exist_ok=True)
        (args.out / f"table_{name}.md").write_text(text, encoding="utf-8")
        picture.save(args.out / f"table_{name}.png")
        print(text)
    print(f"Wrote the tables and their pictures into {args.out}")
