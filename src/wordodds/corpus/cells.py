"""What a sample of a column's cells says about the column."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

_NUMBER = re.compile(r"[-+−]?[$€£]?(\d[\d.,\s]*|[.,]\d+)([eE][-+]?\d+)?\s?%?")
_FRACTION = re.compile(r".*\d[.,]\d*[1-9].*")
_DATE = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4})"
    r"([T ,]+\d\d?:\d\d.{0,20})?|([A-Za-z]{3},? ){0,2}[\d ]{0,3}\d\d?:\d\d(:\d\d)?( \S{1,5}){0,2}"
)
# Thai to Myanmar, Khmer, kana and Han: scripts without spaces, in which a word is about two characters.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_ENOUGH_CHARACTERS = 400


def is_number(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return len(cell) < 50 and _DATE.fullmatch(cell) is not None


def word_count(cell: str) -> int:
    start = cell[:_ENOUGH_CHARACTERS]
    return max(len(start.split()), 0 if start.isascii() else len(_UNSPACED.findall(start)) // 2)


def could_be_name(cell: str) -> bool:
    cell = cell.strip()
    return (
        len(cell) <= 40
        and word_count(cell) <= 4
        and not (is_number(cell) or is_date(cell) or cell.endswith((".", "!", "。")))
    )


class Cells:
    """The cells of a column that hold anything."""

    def __init__(self, values: Iterable[str | None]) -> None:
        self.values = [cell for value in values if value and (cell := value[:_ENOUGH_CHARACTERS].strip())]

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(value.casefold() for value in self.values)

    @cached_property
    def words(self) -> float:
        """The mean number of words."""
        return sum(map(word_count, self.values)) / max(len(self), 1)

    @cached_property
    def length(self) -> float:
        return sum(map(len, self.values)) / max(len(self), 1)

    @cached_property
    def numbers(self) -> bool:
        return self._mostly(map(is_number, self.values))

    @cached_property
    def dates(self) -> bool:
        return self._mostly(map(is_date, self.values))

    @property
    def measures(self) -> bool:
        """Whether these are amounts or dates, which make neither texts nor classes."""
        return self.dates or (self.numbers and any(map(_FRACTION.fullmatch, self.values)))

    @property
    def repeats(self) -> bool:
        """Whether the values recur as classes do."""
        return len(self.counts) < len(self) and len(self.counts) <= 0.7 * len(self)

    @property
    def counts_up(self) -> bool:
        """Whether these are row numbers."""
        if len(self) < 3 or not all(value.isdecimal() for value in self.values):
            return False
        return all(int(value) == int(self.values[0]) + step for step, value in enumerate(self.values))

    @property
    def prose(self) -> bool:
        """Whether these look like documents: several words each, and seldom the same unless long."""
        return (
            self.words >= 1.5 and not (self.numbers or self.dates) and (not self.repeats or self.words >= 5)
        )

    def _mostly(self, flags: Iterable[bool]) -> bool:
        return sum(flags) > 0.6 * len(self)
