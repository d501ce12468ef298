"""One thread pool for `nogil` kernels. No result may depend on how many threads it has."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from itertools import islice, pairwise
from typing import TypeVar

import numpy as np

from wordodds.runtime.errors import whole_number

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 1024

_wanted: int | None = None
_pool: ThreadPoolExecutor | None = None
_local = threading.local()


def set_threads(count: int | None) -> None:
    """Use `count` threads from now on; `None` means every core that the process may use."""
    global _wanted
    _wanted = None if count is None else whole_number("threads", count, most=MOST_THREADS)
    _forget_pool()


def thread_count() -> int:
    """How many threads `parallel_map` would use here: one inside a task, since the others are busy."""
    if getattr(_local, "in_pool", False):
        return 1
    if _wanted is not None:
        return _wanted
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`[function(item) for item in items]` on the pool. An error or Ctrl-C cancels what has not begun."""
    global _pool
    items = list(items)
    if len(items) < 2 or thread_count() == 1:
        return [function(item) for item in items]
    if _pool is None:
        _pool = ThreadPoolExecutor(thread_count(), "wordodds", lambda: setattr(_local, "in_pool", True))
    stopped = threading.Event()

    def run(item: T) -> R:
        _local.stopped = stopped
        return function(item)

    try:
        return list(_pool.map(run, items))
    finally:
        stopped.set()


def map_in_turn(function: Callable[[T, AbstractContextManager[None]], None], items: Iterable[T]) -> None:
    """`parallel_map`, where each task is given a turn to enter, which comes after those of the items before it."""
    items = list(items)
    ended = [threading.Event() for _ in items]

    @contextmanager
    def turn(place: int) -> Iterator[None]:
        while place and not ended[place - 1].wait(0.1):
            check_stopped()
        yield
        ended[place].set()

    parallel_map(lambda place: function(items[place], turn(place)), range(len(items)))


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's work on this thread."""
    before, _local.in_pool = getattr(_local, "in_pool", False), True
    try:
        yield
    finally:
        _local.in_pool = before


def check_stopped() -> None:
    """End a long task whose caller has gone, after an error or Ctrl-C."""
    if hasattr(_local, "stopped") and _local.stopped.is_set():
        raise CancelledError


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items, each one produced in the background while the one before it is in use."""
    source, alone = iter(items), getattr(_local, "in_pool", False)
    if alone:
        yield from source
        return
    with ThreadPoolExecutor(1, "wordodds-reader") as reader:

        def fetch() -> list[T]:
            return list(islice(source, 1))

        coming = reader.submit(fetch)
        while fetched := coming.result():
            coming = reader.submit(fetch)
            yield fetched.pop()


def even_ranges(offsets: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Cut rows into runs of about `size` units of work, given the work before each row and after the last."""
    rows = len(offsets) - 1
    if offsets[-1] - offsets[0] <= size:
        return [(0, rows)]
    cuts = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    edges = sorted({0, *cuts.tolist(), rows})
    return list(pairwise(edges))


def _forget_pool() -> None:
    global _pool
    _pool = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)  # A child inherits the pool but not its threads.
