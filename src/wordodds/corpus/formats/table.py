"""What every format's reader offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wordodds.corpus.arrays import arrow_column, has_text
from wordodds.corpus.inputs import Input
from wordodds.corpus.limits import MOST_COLUMNS
from wordodds.runtime.errors import WordoddsError


@dataclass(frozen=True)
class Layout:
    """How one input is read. A field that does not apply to its format is `None`."""

    path: str
    format: str
    encoding: str | None
    delimiter: str | None
    header: bool | None
    columns: tuple[str, ...]
    compression: str | None = None
    sheet: str | None = None
    title_rows: int = 0


class Piece(NamedTuple):
    """Some rows, and how much of their table's `size` they stand for."""

    rows: pa.RecordBatch
    size: int


class Table(ABC):
    """Named columns that can be streamed any number of times."""

    format: str
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    title_rows = 0
    # Whether the format itself settles that the columns are `text` and, if there is one, `label`.
    fixed = False
    text_origin = "a document per line"
    # Where labels come from if not from a column, and anything else that the user should be told.
    label_origin: str | None = None
    remark: str | None = None
    # What the user must be told about the rows read so far.
    warning: str | None = None
    binary = False
    # Whether `sample` holds every row.
    sampled_whole = False
    lists: frozenset[str] = frozenset()
    unnamed: frozenset[str] = frozenset()

    def __init__(self, name: str, names: Sequence[str], size: int, source: Input | None) -> None:
        check_width(name, len(names))
        self.name, self.names, self.size, self.source = name, list(names), size, source

    @abstractmethod
    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        """The rows, with at least the `needed` columns; with `everything`, as `schema` describes them."""

    def sample(self, name: str) -> Sequence[str | None]:
        """A column's first cells."""
        return []

    def schema(self) -> pa.Schema:
        return pa.schema(
            [(name, pa.list_(pa.string()) if name in self.lists else pa.string()) for name in self.names]
        )

    def layout(self) -> Layout:
        source = self.source
        encoding = None if self.binary else (source and source.encoding) or "utf-8"
        compression = source.compression if source else None
        shape = (self.delimiter, self.header, tuple(self.names), compression, self.sheet, self.title_rows)
        return Layout(self.name, self.format, encoding, *shape)


def check_width(name: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise WordoddsError(
            f"{name} has {width:,} columns, over the limit of {MOST_COLUMNS:,}. Give it a row per document."
        )


class NoRows(WordoddsError):
    """An input has nothing to use, which is only a warning if other inputs do."""


def no_rows(name: str) -> NoRows:
    return NoRows(f"{name} has no rows of data. Check that it was saved or exported in full.")


def without_empty_rows(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Rows of strings, less those with nothing in any cell. In a lone column, those are empty documents."""
    if rows.num_columns == 1:
        return rows
    filled = np.zeros(rows.num_rows, bool)
    for column in rows.columns:
        filled |= has_text(column)
        if filled.all():
            return rows
    return rows.filter(arrow_column(filled))
