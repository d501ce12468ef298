"""Which character, if any, separates the fields of a text file."""

import re
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

from wordodds.corpus.cells import Cells
from wordodds.corpus.formats.quoting import Quoting
from wordodds.corpus.names import is_known_name

DELIMITERS = "\t,;|"
TABLE_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
# The line that tells Excel the delimiter.
SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\n|\r)', re.I)
_ROWS = 100
_TITLE_ROWS = 10


def find_delimiter(head: bytes, suffix: str) -> str | None:
    """The delimiter, or `None` where each line is one field."""
    if declared := SEPARATOR_LINE.match(head):
        return declared[1].decode()
    samples = {mark: _rows(head, mark) for mark in DELIMITERS if mark.encode() in head}
    fitting = [mark for mark, rows in samples.items() if _is_table(rows, mark, suffix in TABLE_SUFFIXES)]
    if len(fitting) > 1:
        fitting = [mark for mark in fitting if _has_names(samples[mark])] or fitting
    if len(fitting) < 2 or fitting[0] == "\t":  # Prose has commas, but seldom a tab on every line.
        return fitting[0] if fitting else None
    # DuckDB takes longer to start than a small file takes to read, so it only settles a choice.
    sniffed = _sniff(head)
    return sniffed if sniffed in fitting else fitting[0]


def usual_width(rows: list[list[str]]) -> int:
    """The commonest number of fields, and the greater in a tie."""
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _rows(head: bytes, mark: str) -> list[list[str]]:
    rows = islice(Quoting(mark).rows(head[: 1 << 20]), _ROWS)
    return [[cell[:400].decode(errors="ignore") for cell in row] for row, _ in rows if b"".join(row).strip()]


def _has_names(rows: list[list[str]]) -> bool:
    width = usual_width(rows)
    return any(
        len(row) > 1
        and (index == 0 or len(row) == width)
        and sum(map(is_known_name, row)) > (len(row) != width or index > 0)
        for index, row in enumerate(rows[:_TITLE_ROWS])
    )


def _is_table(rows: list[list[str]], mark: str, expected: bool) -> bool:
    """Whether splitting gives columns, and not pieces of sentences."""
    if _has_names(rows):
        return True
    width = usual_width(rows)
    split = [row for row in rows if len(row) > 1]
    even = [row for row in split if len(row) == width]
    edges = [Cells(row[edge] for row in split) for edge in (0, -1)]
    if len(split) >= max(4, 0.8 * len(rows)) and any(edge.repeats and edge.words < 5 for edge in edges):
        return True  # A column of classes; if the rows are uneven, the reader will say which.
    if len(even) <= 0.6 * len(
        rows[next((at for at, row in enumerate(rows[:_TITLE_ROWS]) if len(row) == width), 0) :]
    ):
        return False
    if len(even) < len(rows) / 2:
        return False
    spaced = sum(all(cell.startswith(" ") for cell in row[1:]) for row in even) > len(even) / 2
    return (
        mark == "\t"
        or not spaced
        or (expected and len(even) == len(rows) and any(edge.words < 1.5 for edge in edges))
    )


def _sniff(head: bytes) -> str | None:
    import duckdb

    with tempfile.TemporaryDirectory(prefix="wordodds-") as folder:
        sample = Path(folder, "sample.csv")
        sample.write_bytes(head)
        quoted = str(sample).replace("'", "''")
        try:
            with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
                return database.sql(f"SELECT Delimiter FROM sniff_csv('{quoted}')").fetchall()[0][0]
        except duckdb.Error:
            return None
