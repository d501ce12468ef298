"""A document per line: bare, with fastText's labels, a class per file, or labels in another file."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordodds.corpus.arrays import arrow_column, has_text, text_scalar
from wordodds.corpus.decoding import line_blocks
from wordodds.corpus.formats.table import Piece, Table
from wordodds.corpus.inputs import Input, RowError
from wordodds.runtime.errors import WordoddsError

FASTTEXT_PREFIX = "__label__"


def read_lines(source: Input) -> Iterator[tuple[pa.Array, int]]:
    """Runs of lines, each with its size. A lone CR ends a line only where there is no LF."""
    for block in line_blocks(source):
        text = block.replace(b"\r\n", b"\n") if b"\n" in block else block.replace(b"\r", b"\n")
        buffers = [None, pa.py_buffer(np.array([0, len(text) - 1], np.int32)), pa.py_buffer(text)]
        yield pc.split_pattern(pa.Array.from_buffers(pa.string(), 1, buffers), "\n").flatten(), len(block)


class LinesTable(Table):
    format = "lines"
    fixed = True
    source: Input

    def __init__(self, source: Input, label: str | None = None) -> None:
        super().__init__(source.name, ["text"] if label is None else ["text", "label"], source.size, source)
        self._label = label
        self.label_origin = None if label is None else "the file names"

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        for lines, size in read_lines(self.source):
            labels = [] if self._label is None else [pa.repeat(text_scalar(self._label), len(lines))]
            yield Piece(pa.RecordBatch.from_arrays([lines, *labels], self.names), size)


class FastTextTable(Table):
    format = "fastText"
    fixed = True
    label_origin = f"the {FASTTEXT_PREFIX} words"
    source: Input

    def __init__(self, source: Input) -> None:
        super().__init__(source.name, ["text", "label"], source.size, source)
        try:  # The first line with two labels may be the last of the file.
            twice = f"{FASTTEXT_PREFIX}.*\\s{FASTTEXT_PREFIX}"
            if any(pc.match_substring_regex(lines, twice).true_count for lines, _ in read_lines(source)):
                self.lists = frozenset({"label"})
        except RowError:
            pass  # Reading the rows meets it again, and then knows the row's number.

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        word = rf"(?:^|\s){FASTTEXT_PREFIX}"
        for lines, size in read_lines(self.source):
            texts = pc.ascii_trim_whitespace(pc.replace_substring_regex(lines, word + r"\S*", ""))
            parts = pc.split_pattern(lines, FASTTEXT_PREFIX)
            labels = pc.list_slice(parts, 1)
            words = pc.replace_substring_regex(labels.flatten(), r"\s.*", "")
            labels = pa.ListArray.from_arrays(labels.offsets, words)
            if not self.lists:
                labels = pc.binary_join(labels, text_scalar(""))
            yield Piece(pa.RecordBatch.from_arrays([texts, labels], self.names), size)


class LabelFileTable(Table):
    """Another table, with a `label` column taken from the lines of a file."""

    def __init__(self, table: Table, labels: Input, name: str) -> None:
        super().__init__(table.name, [*table.names, name], table.size, table.source)
        for trait in (
            "format",
            "delimiter",
            "header",
            "sheet",
            "fixed",
            "binary",
            "lists",
            "unnamed",
            "title_rows",
        ):
            setattr(self, trait, getattr(table, trait))
        self._table, self._labels, self.label_origin = table, labels, labels.name

    def sample(self, name: str) -> Sequence[str | None]:
        return self._table.sample(name) if name in self._table.names else []

    def schema(self) -> pa.Schema:
        return self._table.schema().append(pa.field(self.names[-1], pa.string()))

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        coming = (lines for lines, _ in read_lines(self._labels))
        spare, done = arrow_column([]), 0
        for rows, size in self._table.pieces([name for name in needed if name != self.names[-1]], everything):
            while len(spare) < rows.num_rows and (more := next(coming, None)) is not None:
                spare = pa.concat_arrays([spare, more])
            if len(spare) < rows.num_rows:
                if has_text(rows.column(0).slice(len(spare)).cast(pa.string())).any():
                    raise self._mismatch(
                        f"ends after {done + len(spare):,} labels, but {self.name} has more rows"
                    )
                spare = pa.concat_arrays([spare, pa.nulls(rows.num_rows - len(spare), pa.string())])
            self.warning = self._table.warning
            yield Piece(rows.append_column(self.names[-1], spare.slice(0, rows.num_rows)), size)
            spare, done = spare.slice(rows.num_rows), done + rows.num_rows
        if has_text(spare).any() or any(has_text(lines).any() for lines in coming):
            raise self._mismatch(f"has more labels than the {done:,} rows of {self.name}")

    def _mismatch(self, fault: str) -> WordoddsError:
        return WordoddsError(f"{self._labels.name} {fault}. It needs one line for each row, and no header.")
