"""The subcommands of `bojax`, each with a `main(argv)`, and the flags that they share.

A command parses its flags before it imports JAX, so that help and mistakes are quick.
"""

import argparse
import contextlib
import ctypes
import io
import os
import sys
from pathlib import Path
from typing import NoReturn, TypeVar

from bojax.errors import UserError

RUNS = "runs"

Settings = TypeVar("Settings")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, without the usage."""

    def error(self, message: str) -> NoReturn:
        raise UserError(message)

    def overridden(self, settings: Settings, flags: list[str]) -> Settings:
        """Returns a dataclass with the fields changed that the flags name."""
        import tyro

        try:
            # Tyro reports a mistake as a box of many lines.
            with contextlib.redirect_stderr(io.StringIO()):
                changed, unknown = tyro.cli(
                    type(settings),
                    default=settings,
                    args=flags,
                    prog=self.prog,
                    return_unknown_args=True,
                    config=(tyro.conf.AvoidSubcommands,),
                )
        except SystemExit as stop:
            if not stop.code:
                raise
            cause: BaseException | None = stop
            while cause and not isinstance(cause, UserError):
                cause = cause.__context__
            self.error(str(cause or f"a value is not valid in: {' '.join(flags)} (see --help)"))
        if unknown:
            self.error(f"unknown flag: {' '.join(unknown)} (see --help)")
        return changed

    def add_source(self) -> None:
        self.add_argument("--source", metavar="DIR", help="where a downloaded data set lies")

    def add_data_dir(self) -> None:
        self.add_argument("--data-dir", metavar="DIR", help="where TFDS keeps what it built")

    def add_encoder(self) -> None:
        self.add_argument(
            "--encoder", metavar="DIR", help="a folder with DINOv2-small, for use offline"
        )

    def add_out(self, summary: str) -> None:
        self.add_argument(
            "--out", type=Path, default=Path("out"), metavar="DIR", help=f"{summary} (default: out)"
        )

    def add_processes(self) -> None:
        group = self.add_argument_group("several hosts")
        group.add_argument(
            "--distributed",
            action="store_true",
            help="let JAX find the others, as on Cloud TPU or Slurm",
        )
        group.add_argument("--coordinator", metavar="HOST:PORT", help="or name the first process,")
        group.add_argument("--processes", type=int, metavar="N", help="how many there are,")
        group.add_argument(
            "--process-id", type=int, metavar="I", help="and this one's index, from 0"
        )


def keep_freed_memory() -> None:
    """Spares each training step on a CPU the fresh pages for its scratch, a sixth of its time.

    It must come before JAX first computes.
    """
    import jax

    # Only the main thread's heap can hold a block of that size.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    if sys.platform == "linux":
        mmap_max, trim_threshold = -4, -1
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)


def start_jax(args: argparse.Namespace) -> None:
    """Keeps compiled programs between commands, and joins the job's other processes if any."""
    import jax

    from bojax.storage import cache_folder

    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", os.fspath(cache_folder() / "xla"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    if "distributed" not in args:
        return
    named = (args.coordinator, args.processes, args.process_id)
    if any(value is not None for value in named):
        if None in named or not 0 <= args.process_id < args.processes:
            raise UserError(
                "give --coordinator, --processes and a --process-id under that together"
            )
        jax.distributed.initialize(*named, cluster_detection_method="deactivate")
    elif args.distributed:
        jax.distributed.initialize()
    elif jax.process_count() > 1 and not jax.distributed.is_initialized():
        raise UserError(f"this machine is one of {jax.process_count()} hosts: add --distributed")
