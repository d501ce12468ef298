"""A sheet of an Excel or OpenDocument workbook."""

from collections.abc import Collection, Iterator, Sequence

import pyarrow as pa

from wordodds.corpus import limits
from wordodds.corpus.arrays import as_strings
from wordodds.corpus.formats.header import find_top
from wordodds.corpus.formats.table import Piece, Table, no_rows, without_empty_rows
from wordodds.corpus.inputs import Input
from wordodds.corpus.names import distinct_names, is_known_name
from wordodds.corpus.options import ReadOptions
from wordodds.runtime.errors import WordoddsError


class ExcelTable(Table):
    format = "Excel"
    binary = True

    def __init__(self, source: Input, options: ReadOptions, expected: Collection[str]) -> None:
        self.sheet, cells = _load(source, options.sheet)
        rows = _first_rows(cells, limits.SAMPLE_ROWS)
        top, self.header = find_top(source.name, rows, options.header, expected)
        self.title_rows = sum(map(any, rows[:top]))
        given = [cell.strip() if self.header else "" for cell in rows[top]]
        super().__init__(source.name, distinct_names(given), cells.nbytes, source)
        self.unnamed = frozenset(name for name, cell in zip(self.names, given, strict=True) if not cell)
        self._rows = without_empty_rows(cells.slice(top + self.header).rename_columns(self.names))
        self.sampled_whole = self._rows.num_rows <= limits.SAMPLE_ROWS

    def sample(self, name: str) -> Sequence[str | None]:
        return self._rows.column(name).slice(0, limits.SAMPLE_ROWS).to_pylist()

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        height = max(self._rows.num_rows * limits.BATCH_BYTES // max(self.size, 1), 1)
        for start in range(0, self._rows.num_rows, height):
            rows = self._rows.slice(start, height)
            yield Piece(rows, rows.nbytes)


def _load(source: Input, wanted: str | int | None) -> tuple[str, pa.RecordBatch]:
    import fastexcel

    sheets = {}
    try:
        book = fastexcel.read_excel(source.whole())
        names = book.sheet_names
        if wanted is not None:
            numbered = enumerate(names, 1)
            names = [name for name in names if name.casefold() == str(wanted).casefold()]
            names = names or [name for number, name in numbered if str(number) == str(wanted)]
            if not names:
                raise WordoddsError(
                    f"{source.name} has no sheet {wanted!r} for --sheet, only {book.sheet_names}."
                )
        for name in names:
            sheet = book.load_sheet(name, header_row=None, dtypes="string")
            if sheet.height and sheet.width and (wanted is not None or sheet.visible == "visible"):
                cells = sheet.to_arrow()
                sheets[name] = pa.RecordBatch.from_arrays(
                    list(map(as_strings, cells.columns)), cells.schema.names
                )
    except fastexcel.FastExcelError as error:
        raise WordoddsError(
            f"Cannot read {source.name} as a workbook. If it is an archive, unpack it; if not, save it again."
        ) from error
    if not sheets:
        raise no_rows(source.name)
    named = [
        name
        for name, cells in sheets.items()
        if any(sum(map(is_known_name, row)) > 1 for row in _first_rows(cells, 10))
    ]
    found = named or [name for name, cells in sheets.items() if cells.num_columns > 1] or list(sheets)
    if len(found) > 1:
        raise WordoddsError(
            f"{source.name} has data in sheets {found}. Choose one, as in --sheet {found[0]!r}."
        )
    return found[0], sheets[found[0]]


def _first_rows(cells: pa.RecordBatch, count: int) -> list[list[str]]:
    columns = (column.slice(0, count).to_pylist() for column in cells.columns)
    return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]
