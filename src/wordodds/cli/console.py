"""Notes, warnings and progress on standard error; JSON on standard output."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wordodds.report.safe_text import visible
from wordodds.runtime.notes import logger

_PATIENCE = 0.7  # Seconds of work before a progress bar is worth showing.
# The library's messages name options as Python spells them. Quoted text and file names are the user's.
_OPTION = re.compile(
    r"""('[^']*'|\S*[./]\w\S*)|\b((?:min|max)_(?:count|docs|doc_share|terms|size|probability)|char_ngrams|stop_words"""
    r"|topics_only|class_weight|leave_one_out)\b"
)


def fail(message: str, status: int = 2) -> int:
    shown = _OPTION.sub(lambda match: match[1] or "--" + match[2].replace("_", "-"), message)
    print(("error: " if status == 2 else "") + visible(shown), file=sys.stderr)
    return status


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, default=str))


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    handler, before = _Handler(), (logger.level, logger.propagate)
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.DEBUG if sys.stderr.isatty() else logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        handler.hide_bar()
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


class _Handler(logging.Handler):
    """Shows the progress of the outermost task only."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Any = None
        self._task: str | None = None
        self._started = self._done = 0.0
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "progress"):
            self._advance(*record.progress)
        elif (message := record.getMessage()) not in self._said:  # Each fold would say the same again.
            self._said.add(message)
            print("warning: " * (record.levelno >= logging.WARNING) + visible(message), file=sys.stderr)

    def hide_bar(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        self._bar = self._task = None

    def _advance(self, task: str, total: float | None, amount: float | None) -> None:
        if self._task is None and amount is not None:
            self._task, self._started, self._done = task, time.monotonic(), 0
        if task != self._task:
            return
        if amount is None:
            self.hide_bar()
            return
        self._done += amount
        if self._bar is None and time.monotonic() - self._started > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(file=sys.__stderr__), transient=True, redirect_stdout=False)
            self._bar.add_task(task, total=total)
            self._bar.start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self._done)
