"""Mistakes that a user can mend, and a stop that they asked for."""

import contextlib
from collections.abc import Iterator
from typing import Any


class UserError(ValueError):
    """A mistake in the input or the options. The command line prints it as one line."""


class Interrupted(KeyboardInterrupt):
    """Training stopped for a signal, after saving."""

    def __init__(self, signal: int, message: str) -> None:
        super().__init__(message)
        self.signal = signal


@contextlib.contextmanager
def naming(file: object) -> Iterator[None]:
    """Turns a decoder's failure, of whatever class, into an error that names the file."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UserError(f"cannot read {file}: {cause}") from error


def check_map(name: str, value: Any, *, channels: bool = False) -> None:
    """Raises unless `value` is `[..., H, W]`, or `[..., H, W, C]` if it has `channels`."""
    rank, layout = (3, "[..., H, W, C]") if channels else (2, "[..., H, W]")
    if value.ndim < rank or 0 in value.shape[-rank:]:
        raise UserError(f"{name} must be {layout} and not empty, got shape {value.shape}")


def check_shape(name: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        raise UserError(f"{name} must have shape {expected}, got {shape}")
