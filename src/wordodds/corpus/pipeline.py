"""Working on several blocks of a stream at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from wordodds.runtime.threads import thread_count

T = TypeVar("T")
R = TypeVar("R")

# Each worker holds a block and its result, so this bounds memory on a machine with many cores.
_MOST_WORKERS = 4


def map_in_order(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads. An error in `items` is raised only after the results that come before it."""
    workers = min(thread_count(), _MOST_WORKERS)
    if workers == 1:
        yield from map(function, items)
        return
    source = iter(items)
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(workers, "wordodds-blocks") as pool:
        failure = None
        while True:
            try:
                running.append(pool.submit(function, next(source)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(running) >= workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
        if failure:
            raise failure
