"""Trains a named config, or resumes its run. With --config, --help lists that config's flags."""

import contextlib
import io
from pathlib import Path

import tyro

from bojax.commands import RUNS, Parser
from bojax.errors import UserError
from bojax.training.config import Config
from bojax.training.presets import PRESETS, preset


def main(argv: list[str]) -> None:
    parser = Parser("bojax train", description=__doc__, add_help=False, allow_abbrev=False)
    parser.add_argument("--config", metavar="NAME", help=f"one of: {', '.join(PRESETS)}")
    parser.add_argument("--workdir", type=Path, help="the run's folder (default: runs/NAME)")
    args, overrides = parser.parse_known_args(argv)
    if {"-h", "--help"} & set(overrides):
        parser.print_help()
        if args.config is None:
            return
    if args.config is None:
        parser.error(f"give --config, one of: {', '.join(PRESETS)}")
    config = _override(preset(args.config), overrides, parser)

    from bojax.training.loop import train

    workdir = args.workdir or RUNS / args.config
    train(config, workdir)
    print(f"The trained model is in {workdir}")


def _override(config: Config, flags: list[str], parser: Parser) -> Config:
    try:
        # Tyro reports a mistake as a box of many lines.
        with contextlib.redirect_stderr(io.StringIO()):
            changed, unknown = tyro.cli(
                Config,
                default=config,
                args=flags,
                prog=parser.prog,
                return_unknown_args=True,
                config=(tyro.conf.AvoidSubcommands,),
            )
    except SystemExit as stop:
        if not stop.code:
            raise
        cause: BaseException | None = stop
        while cause and not isinstance(cause, UserError):
            cause = cause.__context__
        parser.error(str(cause or f"a value is not valid in: {' '.join(flags)} (see --help)"))
    if unknown:
        parser.error(f"unknown flag: {' '.join(unknown)} (see --help)")
    return changed
