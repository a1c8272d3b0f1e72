"""Runs `bojax eval` from a checkout."""

import sys

from bojax.cli import main

if __name__ == "__main__":
    main(["eval", *sys.argv[1:]])
