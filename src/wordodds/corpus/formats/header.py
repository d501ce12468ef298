"""Finding the header, if there is one, among the first rows of delimited text or a sheet."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from wordodds.corpus.cells import Cells, could_be_name, is_date, is_number, word_count
from wordodds.corpus.names import is_id_name, is_known_name, same_name
from wordodds.runtime.errors import WordoddsError

Row = Sequence[str]
_MOST_TITLE_ROWS = 30


class Top(NamedTuple):
    """The index of the table's first row, and whether that row is a header."""

    row: int
    header: bool


def find_top(name: str, rows: Sequence[Row], header: bool | None, expected: Collection[str]) -> Top:
    """`header` is what the user said, if anything, and `expected` the names that the user or a model gave."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    used = [index for index, count in enumerate(filled) if count]
    if not used or header is False:
        return Top(used[0] if used else 0, False)
    usual = Counter(filled[index] for index in reversed(used)).most_common(1)[0][0]
    candidates = used[:_MOST_TITLE_ROWS]
    for place, index in enumerate(candidates):
        known = _known_names(rows[index], rows[index + 1 :], expected)
        above = candidates[:place]
        set_apart = all(filled[other] < filled[index] for other in above) or not filled[index - 1]
        if known and (
            known > 1 or (set_apart and filled[index] >= usual - 1 and (filled[index] > 1 or usual == 1))
        ):
            return Top(index, True)
    first = next((index for index in candidates if filled[index] >= usual), used[0])
    # pandas leaves the name of its index column empty.
    if first != used[0] and usual > 2 and filled[first - 1] == usual - 1 and not rows[first - 1][0].strip():
        first -= 1
    if header:
        return Top(first, True)
    verdict = _is_header(rows[first], [rows[index] for index in used if index > first])
    if verdict is None:
        shown = ", ".join(repr(cell[:30]) for cell in rows[first][:4])
        raise WordoddsError(f"Is the first row of {name} ({shown}) a header? Add --header or --no-header.")
    return Top(first, True) if verdict else Top(used[0], False)


def column_of(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] if position < len(row) else "" for row in rows]


def _known_names(row: Row, below: Sequence[Row], expected: Collection[str]) -> int:
    """How many cells are names of text or label columns, and not classes such as `spam` or `question`."""
    known = [
        position
        for position, cell in enumerate(row)
        if any(same_name(cell[:500], name) for name in expected) or (len(cell) < 40 and is_known_name(cell))
    ]
    if len(known) > 1 and all(map(could_be_name, row)):
        return len(known)  # Files laid end to end repeat their header, so these may well recur.
    if not any(row[position].strip() in expected for position in known) and any(
        word_count(cell) > 12 for cell in row
    ):
        return 0
    others = [other for other in below if other != row]
    return sum(row[at].strip().casefold() not in Cells(column_of(others, at)).counts for at in known)


def _is_header(row: Row, below: Sequence[Row]) -> bool | None:
    """Whether a row is unlike those below it in the way that names are, or `None` if that is not clear."""
    cells = [cell.strip() for cell in row]
    columns = [(cell, Cells(column_of(below, at))) for at, cell in enumerate(cells[:200]) if cell]
    columns = [(cell, column) for cell, column in columns if column]
    if not columns:
        return False
    counted = [str(number) for number in range(len(cells))]
    if cells in (counted, ["", *counted[:-1]]) and any(column.prose for _, column in columns):
        return True  # pandas numbers columns that have no names.
    figures = [is_number(cell) or is_date(cell) for cell, column in columns if column.numbers or column.dates]
    if any(cell.casefold() in column.counts for cell, column in columns) or (figures and all(figures)):
        return False
    if figures:
        return True
    # By Good-Turing, a new row brings a new class about as often as rows are alone in their class.
    new_class = any(
        len(column) >= 4 and sum(count == 1 for count in column.counts.values()) <= len(column) // 20
        for _, column in columns
    )
    if not all(map(could_be_name, cells)):
        return (
            None
            if new_class
            and len(below) >= 20
            and max(map(word_count, cells)) <= 20
            and any(cell.endswith(("?", ":")) for cell in cells)
            else False
        )
    if new_class or any(is_id_name(cell) for cell, _ in columns):
        return True
    texts = [(cell, column) for cell, column in columns if column.prose]
    if len(cells) == 1:  # Taking a short document for a name would lose a row.
        return bool(texts) and word_count(cells[0]) == 1 and min(map(word_count, texts[0][1].values)) > 2
    if texts and all(word_count(cell) == 1 and column.words >= 3 for cell, column in texts):
        return True
    return (
        False
        if any(word_count(cell) >= column.words / 2 for cell, column in texts) or len(below) < 4
        else None
    )
