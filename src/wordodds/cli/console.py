"""Errors, notes and warnings on standard error; JSON on standard output."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wordodds.cli.progress_bars import ProgressBars
from wordodds.report.safe_text import visible
from wordodds.runtime.notes import logger

# The library's messages name options as Python spells them. A name with an underscore is one wherever it stands, and
# a plain word only where a message is about it. Quoted text and file names are the user's.
_USERS = r"(?<!\w)'[^']*'|\S*[./]\w\S*"
_COMPOUND = (
    r"(?:min|max)_(?:count|docs|doc_share|terms|size|probability)|char_ngrams|stop_words|topics_only|class_weight"
    r"|leave_one_out"
)
_PLAIN = (
    "holdout|folds|repeats|bootstrap|test|smoothing|priors|c|ngrams|stem|alpha|beta|top|threshold|threads|memory|seed"
    "|dimensions|topics"
)
_OPTION = re.compile(
    rf"({_USERS})|\b(?:{_COMPOUND})\b|^(?:{_PLAIN})(?= must | is for | names )"
    rf"|(?<=not both )(?:{_PLAIN})\b|(?:(?<=not for )|(?<= and ))(?:holdout|folds|bootstrap)(?=\.$)"
)
_RENAMED = {"dimensions": "lsi", "topics": "lda"}


def fail(message: str, status: int = 2) -> int:
    shown = _OPTION.sub(lambda match: match[1] or flag(_RENAMED.get(match[0], match[0])), message)
    print(("error: " if status == 2 else "") + visible(shown), file=sys.stderr)
    return status


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def print_json(result: dict[str, Any]) -> None:
    try:
        text = json.dumps(result, default=_plain, allow_nan=False)
    except ValueError:  # A user's column may hold NaN, and JSON cannot.
        text = json.dumps(json.loads(json.dumps(result, default=_plain), parse_constant=lambda _: None))
    print(text)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    handler, before = _Handler(), (logger.level, logger.propagate)
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.DEBUG if sys.stderr.isatty() else logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        handler.bars.hide()
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


def hide_progress() -> None:
    """For work that prints to the terminal as it goes, which a bar would draw over."""
    logger.setLevel(max(logger.level, logging.INFO))


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.bars = ProgressBars()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "progress"):
            self.bars.advance(*record.progress)
        elif (message := record.getMessage()) not in self._said:  # Each fold would say the same again.
            self._said.add(message)
            print("warning: " * (record.levelno >= logging.WARNING) + visible(message), file=sys.stderr)
