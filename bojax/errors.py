"""Mistakes that a user can mend."""

from jaxtyping import Array


class UserError(ValueError):
    """A mistake in the input or the options. The command line prints it as one line."""


def check_map(name: str, value: Array, *, channels: bool = False) -> None:
    """Raises unless `value` is `[..., H, W]`, or `[..., H, W, C]` if it has `channels`."""
    rank, layout = (3, "[..., H, W, C]") if channels else (2, "[..., H, W]")
    if value.ndim < rank or 0 in value.shape[-rank:]:
        raise UserError(f"{name} must be {layout} and not empty, got shape {value.shape}")


def check_shape(name: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        raise UserError(f"{name} must have shape {expected}, got {shape}")
