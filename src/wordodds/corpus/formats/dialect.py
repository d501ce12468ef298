"""Which character, if any, separates the fields of a text file."""

import re
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

from wordodds.corpus.cells import Cells, could_be_name
from wordodds.corpus.formats.quoting import Quoting
from wordodds.corpus.names import is_known_name

DELIMITERS = "\t,;|"
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}
# The line that tells Excel the delimiter.
SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\n|\r)', re.I)
_ROWS = 100
_TITLE_ROWS = 10
_SNIFFED_BYTES = 1 << 20


def find_delimiter(head: bytes, suffix: str) -> str | None:
    """The delimiter, or `None` where each line is one field."""
    if declared := SEPARATOR_LINE.match(head):
        return declared[1].decode()
    # DuckDB takes 0.2 s to start, and has nothing to choose between in these two cases.
    lines = head[:_SNIFFED_BYTES].splitlines()
    in_header = _marks_in(lines[0])
    if len(in_header) == 1 and _is_plain_header(_rows(head, in_header)):
        return in_header
    marks = _marks_in(head)
    if len(marks) > 1:
        # DuckDB ranks by the number of columns, so commas in texts can outvote a tab on every row.
        marks = "".join(dict.fromkeys("\t" * ("\t" in marks) + _sniff(lines) + marks))
    return next(
        (mark for mark in marks if _is_table(_rows(head, mark), mark, suffix in TABLE_SUFFIXES)), None
    )


def usual_width(rows: list[list[str]]) -> int:
    """The commonest number of fields, and the greater in a tie."""
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _sniff(lines: list[bytes]) -> str:
    import duckdb

    with tempfile.TemporaryDirectory(prefix="wordodds-") as folder:
        sample = Path(folder, "sample.csv")
        # DuckDB refuses mixed line ends, and its default buffer of 32 MB takes longer than the sniffing.
        sample.write_bytes(b"\n".join(lines).decode(errors="ignore").encode() + b"\n")
        quoted = str(sample).replace("'", "''")
        query = (
            f"SELECT Delimiter FROM sniff_csv('{quoted}', all_varchar=true, ignore_errors=true,"
            f" null_padding=true, parallel=false, sample_size={_ROWS}, buffer_size={2 * _SNIFFED_BYTES})"
        )
        try:
            with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
                return database.sql(query).fetchall()[0][0]
        except duckdb.Error:
            return ""


def _marks_in(data: bytes) -> str:
    return "".join(mark for mark in DELIMITERS if mark.encode() in data)


def _rows(head: bytes, mark: str) -> list[list[str]]:
    rows = islice(Quoting(mark).rows(head[:_SNIFFED_BYTES]), _ROWS)
    return [[cell[:400].decode(errors="ignore") for cell in row] for row, _ in rows if b"".join(row).strip()]


def _is_plain_header(rows: list[list[str]]) -> bool:
    return bool(rows) and all(map(could_be_name, rows[0])) and _has_names(rows[:1])


def _has_names(rows: list[list[str]]) -> bool:
    width = usual_width(rows)
    return any(
        len(row) > 1
        and (index == 0 or len(row) == width)
        and sum(map(is_known_name, row)) > (len(row) != width or index > 0)
        for index, row in enumerate(rows[:_TITLE_ROWS])
    )


def _is_table(rows: list[list[str]], mark: str, expected: bool) -> bool:
    """Whether splitting gives columns, and not pieces of sentences: DuckDB has an answer even for prose."""
    if _has_names(rows):
        return True
    width = usual_width(rows)
    split = [row for row in rows if len(row) > 1]
    even = [row for row in split if len(row) == width]
    edges = [Cells(row[edge] for row in split) for edge in (0, -1)]
    if len(split) >= max(4, 0.8 * len(rows)) and any(edge.repeats and edge.words < 5 for edge in edges):
        return True  # A column of classes; if the rows are uneven, the reader will say which.
    titles = next((at for at, row in enumerate(rows[:_TITLE_ROWS]) if len(row) == width), 0)
    if len(even) <= 0.6 * (len(rows) - titles) or len(even) < len(rows) / 2:
        return False
    spaced = sum(all(cell.startswith(" ") for cell in row[1:]) for row in even) > len(even) / 2
    return (
        mark == "\t"
        or not spaced
        or (expected and len(even) == len(rows) and any(edge.words < 1.5 for edge in edges))
    )
