"""What the processes of one job tell each other. With a single process these do nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from bojax.errors import UserError

Result = TypeVar("Result")


def is_first() -> bool:
    return jax.process_index() == 0


def gathered(tree: Any) -> Any:
    """Returns each process's arrays, stacked along a new first axis."""
    if jax.process_count() == 1:
        return jax.tree.map(lambda leaf: np.asarray(leaf)[None], tree)
    return multihost_utils.process_allgather(tree)


def from_first(tree: Any) -> Any:
    return tree if jax.process_count() == 1 else multihost_utils.broadcast_one_to_all(tree)


def on_first(work: Callable[[], Result]) -> Result | None:
    """Does some work in the first process while the others wait. If it fails, they all do."""
    try:
        result = work() if is_first() else None
    except Exception:
        from_first(np.int32(0))
        raise
    if not from_first(np.int32(1)):
        raise UserError("the first process failed: see its message")
    return result


def first_then_all(work: Callable[[], Result]) -> Result:
    """For work that leaves something behind for the others, such as building data."""
    result = on_first(work)
    return work() if result is None else result
