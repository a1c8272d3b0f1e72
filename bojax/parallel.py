"""Work on many cores that streams."""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Is `pool.map`, but starts only so many items ahead, which bounds the memory."""
    jobs = (pool.submit(work, item) for item in items)
    running = collections.deque(itertools.islice(jobs, ahead))
    while running:
        running.extend(itertools.islice(jobs, 1))
        yield running.popleft().result()
