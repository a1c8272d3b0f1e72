"""The subcommands of `bojax`, each with a `main(argv)`."""

import argparse
from pathlib import Path
from typing import NoReturn

from bojax.errors import UserError

RUNS = Path("runs")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, without the usage."""

    def error(self, message: str) -> NoReturn:
        raise UserError(message)
