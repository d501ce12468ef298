"""Rows swallowed by two stray quotes that happen to form a valid quoted field.

    "oh no,neg
    a fine film,pos
    it measures 5",neg

By RFC 4180 that is one row. It is taken for three when every line has enough fields for a row, and
one column goes on holding classes or numbers from line to line.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from wordodds.corpus.cells import Cells, is_number, word_count
from wordodds.corpus.decoding import Block
from wordodds.corpus.formats.quoting import Quoting, positions

# With fewer rows than this, a sample does not show what the classes are.
_FEW_ROWS = 20


class SwallowedRows:
    def __init__(self, quoting: Quoting, columns: Sequence[Cells]) -> None:
        self._quoting, self._columns = quoting, columns

    def freed(self, block: Block) -> tuple[Block, list[str]]:
        """Regular rows with such quotes made part of the text, and how each affected row starts."""
        parts: list[Block] = []
        starts: list[str] = []
        done = 0
        for start, end in self._candidates(block):
            if rows := self._as_rows(block[start:end]):
                parts += [block[done:start], *map(self._quoting.joined, rows)]
                starts.append(block[start:end].splitlines()[0].decode()[:40])
                done = end
        return b"".join([*parts, block[done:]]) if parts else block, starts

    def _candidates(self, block: Block) -> Iterator[tuple[int, int]]:
        """Rows of several lines, each of which is empty or has enough delimiters for a row."""
        ends = positions(block, block[-1]) + 1
        starts = np.append(0, ends[:-1])
        closes_row = np.searchsorted(positions(block, ord('"')), ends) % 2 == 0
        marks = np.diff(np.searchsorted(positions(block, self._quoting.delimiter[0]), ends), prepend=0)
        misfits = np.append(0, np.cumsum((marks < len(self._columns) - 1) & (ends - starts > 2)))
        last = np.flatnonzero(closes_row)
        first = np.append(0, last + 1)[:-1]
        found = (last > first) & (misfits[last + 1] == misfits[first])
        return zip(starts[first[found]].tolist(), ends[last[found]].tolist(), strict=True)

    def _as_rows(self, lines: Block) -> list[list[bytes]]:
        """The lines' fields if they look like rows. Surplus delimiters belong to the field with the quote."""
        width, mark = len(self._columns), self._quoting.delimiter
        rows = [fields for fields, _ in self._quoting.split_lines(lines) if b"".join(fields).strip()]
        if len(rows) < 2 or min(map(len, rows)) < width:
            return []
        quoted = min(lines.count(mark, 0, lines.find(b'"')), width - 1)
        for row in rows:
            spread = slice(quoted, quoted + 1 + len(row) - width)
            row[spread] = [mark.join(row[spread])]
        columns = enumerate(zip(self._columns, zip(*rows, strict=True), strict=True))
        found = any(at != quoted and _continue(column, cells) for at, (column, cells) in columns)
        return rows if found else []


def _continue(column: Cells, fields: Sequence[bytes]) -> bool:
    """Whether fields could be further values of a column of classes or numbers."""
    cells = [field.decode() for field in fields]
    # In prose, a space follows a comma.
    if column.prose or any('"' in cell or not cell[:1].strip() for cell in cells):
        return False
    keys = Counter(cell.strip().casefold() for cell in cells)
    if sum(count for key, count in keys.items() if count > 1 or key in column.counts) > len(cells) / 2:
        return True
    if column.numbers and not column.repeats:
        return all(map(is_number, cells)) and (len(cells) > 2 or len(cells[0]) == len(cells[1]))
    return len(column) < _FEW_ROWS and len(cells) > 2 and all(word_count(cell) == 1 for cell in cells)
