"""CSV, TSV and other delimited text."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from wordodds.corpus import limits
from wordodds.corpus.arrays import arrow_column
from wordodds.corpus.cells import Cells
from wordodds.corpus.decoding import Block, LineReader
from wordodds.corpus.formats.dialect import SEPARATOR_LINE, usual_width
from wordodds.corpus.formats.header import column_of, find_top
from wordodds.corpus.formats.quoting import Mended, Quoting, count_lines
from wordodds.corpus.formats.swallowed import SwallowedRows
from wordodds.corpus.formats.table import Piece, Table, check_width, no_rows, without_empty_rows
from wordodds.corpus.inputs import Input, RowError
from wordodds.corpus.names import distinct_names
from wordodds.corpus.pipeline import map_in_order
from wordodds.runtime.notes import plural

_QUOTED_LINE = re.compile(rb'^"[^"\r\n]++(?:""[^"\r\n]*+)*+"\r?$', re.M)


class DelimitedTable(Table):
    source: Input

    def __init__(
        self,
        source: Input,
        head: bytes,
        whole: bool,
        delimiter: str,
        header: bool | None,
        expected: Collection[str],
        lone: bool = False,
    ) -> None:
        """With `lone`, there is one column, and a delimiter outside quotes is part of its text."""
        self.delimiter, self._quoting = delimiter, Quoting(delimiter)
        declared = SEPARATOR_LINE.match(head)
        self._start = declared.end() if declared else 0
        head = head[self._start :]
        width = 1 if lone else usual_width(_sampled(self._quoting.rows(head), 100)[0])
        check_width(source.name, width)
        self._bare = self._quoting.are_text(head, width)
        rows, ends = _sampled(
            self._quoting.split_lines(head) if self._bare else self._quoting.rows(head, width)
        )
        if not any(cell.strip() for row in rows for cell in row):
            raise no_rows(source.name)
        self.sampled_whole = whole and ends[-1] == len(head)
        # A writer that quotes its texts would have escaped any stray quote too.
        self._quotes_texts = all(len(row) == 1 for row in rows) and bool(_QUOTED_LINE.search(head))
        if lone:
            rows = [[delimiter.join(row)] for row in rows]
        top, self.header = find_top(source.name, rows, header, expected)
        self.title_rows = sum(any(cell.strip() for cell in row) for row in rows[:top])
        self._start += [0, *ends][top + self.header]
        self._rows = [row for row in rows[top + self.header :] if any(cell.strip() for cell in row)]
        if self.sampled_whole and not self._rows and not lone:
            raise no_rows(source.name)
        self._padded = len(rows[top]) > 1 and all(cell.startswith(" ") for cell in rows[top][1:])
        given = [cell.strip() for cell in rows[top]] if self.header else [""] * width
        if self.header and len(given) == width - 1 and _has_row_names(self._rows, width):
            given.insert(0, "")
        super().__init__(source.name, distinct_names(given), source.size, source)
        self.unnamed = frozenset(name for name, cell in zip(self.names, given, strict=True) if not cell)
        self.format = {",": "CSV", ";": "CSV", "\t": "TSV"}.get(delimiter, "delimited text")

    def sample(self, name: str) -> Sequence[str]:
        return column_of(self._rows, self.names.index(name))

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        # Spreadsheets leave off empty cells at the end of a row, which is safe after the columns in use.
        least = 1 + max(
            self.names.index(name)
            for name in needed
            if self.header is False or name not in self.unnamed or name == needed[0]
        )
        strays: list[str] = []
        first, joined = "", 0
        for piece, starts, error in map_in_order(partial(self._parse, least), self._blocks(least)):
            if starts:
                strays += starts
                self.warning = (
                    f"{self.name} has {plural(len(strays), 'pair')} of quotes around lines that look like"
                    f" rows (the first starts {strays[0]!r}). They were read as rows, quotes included."
                )
            if len(self.names) == 1 and not self._quotes_texts:
                texts = piece.rows.column(0)
                if spanning := texts.filter(pc.match_substring_regex(texts, "[\r\n]")):
                    first, joined = first or spanning[0].as_py()[:40], joined + len(spanning)
                    self.warning = (
                        f"Quotes in {self.name} make {plural(joined, 'text')} of several lines (the first starts"
                        f" {first!r}). If each line is a document, give a .txt file with no header."
                    )
            yield piece
            if error:
                raise error

    @cached_property
    def _swallowed(self) -> SwallowedRows:
        return SwallowedRows(self._quoting, [Cells(self.sample(name)) for name in self.names])

    def _blocks(self, least: int) -> Iterator[tuple[Mended, bool]]:
        """Runs of whole rows, each with whether its quotes are part of the text."""
        width, skip, bare = len(self.names), self._start, self._bare
        with self.source.open() as file:
            reader = LineReader(self.source, file)
            while block := reader.read(limits.BATCH_BYTES):
                skipped = min(skip, len(block))
                del block[:skipped]
                skip -= skipped
                if reader.finished and width == 1:
                    block = block.rstrip(b"\r\n") + b"\n" if block.strip() else bytearray()
                end = len(block) if bare else self._quoting.regular_end(block)
                if not bare and (end is None or (reader.finished and end < len(block))):
                    bare = self._quoting.are_text(block, width)
                    if not bare:
                        mended = self._quoting.mend(block, width, least, reader.finished)
                        yield mended, False
                        if mended.error:
                            return
                        reader.unread(block[mended.used :])
                        continue
                end = len(block) if bare or end is None else end
                rest = block[end:]
                del block[end:]
                yield Mended(block, end), bare
                reader.unread(rest)

    def _parse(self, least: int, work: tuple[Mended, bool]) -> tuple[Piece, list[str], RowError | None]:
        """The rows, how those start that stray quotes had joined, and why the next cannot be read."""
        (data, size, error), bare = work
        try:
            rows = self._arrow(data, bare)
        except pa.ArrowInvalid:
            regular = self._quoting.quote_all(data) if bare else data
            data, _, error = self._quoting.mend(regular, len(self.names), least, True)
            rows = self._arrow(data, False)
        strays: list[str] = []
        if not bare and len(self.names) > 1 and b'"' in data and count_lines(data) > len(rows):
            data, strays = self._swallowed.freed(data)
            rows = self._arrow(data, False) if strays else rows
        if self._padded:
            rows = pa.RecordBatch.from_arrays(
                [pc.ascii_ltrim(cells, " ") for cells in rows.columns], self.names
            )
        return Piece(without_empty_rows(rows), size), strays, error

    def _arrow(self, data: Block, bare: bool) -> pa.RecordBatch:
        empty = pa.RecordBatch.from_arrays([arrow_column([])] * len(self.names), self.names)
        if not data:
            return empty
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            csv.ReadOptions(column_names=self.names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=False if bare else '"',
                ignore_empty_lines=len(self.names) > 1,
            ),
            csv.ConvertOptions(column_types=self.schema(), check_utf8=False),
        )
        return next(iter(table.combine_chunks().to_batches()), empty)


def _sampled(
    rows: Iterator[tuple[list[bytes], int]], count: int = limits.SAMPLE_ROWS
) -> tuple[list[list[str]], list[int]]:
    first = list(islice(rows, count))
    return [[field.decode() for field in fields] for fields, _ in first], [end for _, end in first]


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R's `write.table` starts each row with its number, and gives that column no place in the header."""
    return all(len(row) == width and row[0].isdecimal() and row[-1] for row in rows)
