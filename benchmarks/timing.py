"""Times calls side by side."""

import time
from collections.abc import Callable, Mapping
from statistics import median

import jax


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - start


def interleaved(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, list[float]]:
    """Returns each call's first time and its median after that. They take turns, to share noise."""
    times = [{name: seconds(call) for name, call in calls.items()} for _ in range(rounds + 1)]
    return {name: [times[0][name], median(t[name] for t in times[1:])] for name in calls}
