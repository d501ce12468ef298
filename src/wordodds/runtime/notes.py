"""Notes and progress: what the library tells its user beside its results.

Both go through the `wordodds` logger. Python shows warnings by default; the command line shows notes too.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("wordodds")

Advance = Callable[[float], None]


def note(message: str) -> None:
    """Say what was decided on the user's behalf, such as which columns were taken."""
    logger.info(message)


def warn(message: str) -> None:
    """Say something that bears on the result, such as rows left out."""
    logger.warning(message)


@contextmanager
def progress(task: str, total: float | None) -> Iterator[Advance]:
    """Report long work. Call the yielded function with each amount that gets done."""

    def send(amount: float | None) -> None:
        logger.debug(task, extra={"progress": (task, total, amount)})

    send(0)
    try:
        yield send
    finally:
        send(None)


def plural(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`, `2 classes`."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
