"""The `bojax` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import importlib
import logging
import sys
from collections.abc import Sequence

from bojax.errors import Interrupted, UserError

COMMANDS = {
    "train": "train a model, or resume its training",
    "eval": "score a run on its test splits",
    "segment": "find ownership and masks in a picture or a stereo pair",
    "data": "build, show or export a data set",
    "benchmark": "score contours and ownership as the field does: ODS, OIS and AP",
    "reproduce": "train, score and tabulate the paper's experiments",
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="bojax", description="Border ownership in JAX.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    known, rest = parser.parse_known_args(argv)
    logging.getLogger("absl").setLevel(logging.ERROR)
    try:
        importlib.import_module(f"bojax.commands.{known.command}").main(rest)
    except (UserError, OSError) as error:
        sys.exit(f"bojax {known.command}: {' '.join(str(error).split())}")
    except Interrupted as stop:
        print(f"bojax {known.command}: {stop}", file=sys.stderr)
        sys.exit(128 + stop.signal)
    except KeyboardInterrupt:
        sys.exit(130)
