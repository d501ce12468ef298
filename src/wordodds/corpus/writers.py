"""The output formats."""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from json.encoder import encode_basestring
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordodds.corpus.arrays import (
    HOLDS_JSON,
    arrow_column,
    as_json,
    as_strings,
    is_list,
    null_unless,
    numpy_column,
    present,
    string_offsets,
    text_scalar,
)
from wordodds.corpus.pipeline import map_in_order
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import plural, warn

LIST_SEPARATOR = "|"
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_DIGITS = 15

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_PLAIN_NUMBER = r"^ *[+-]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?%? *$"
# What a terminal would obey: C0 and C1 controls but tab and line feed, and changes of writing direction.
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]"
_SHORT_VALUE_BYTES = 64


def write_delimited(
    schema: pa.Schema, batches: Iterator[pa.RecordBatch], file: BinaryIO, delimiter: str = ","
) -> None:
    if not schema.names:
        return
    render = partial(_delimited_lines, delimiter=delimiter, terminal=file.isatty())
    header, neutralised = render(
        pa.RecordBatch.from_arrays([arrow_column([name]) for name in schema.names], schema.names)
    )
    _write_all(file, header)
    for lines, count in map_in_order(render, batches):
        _write_all(file, lines)
        neutralised += count
    file.flush()
    if neutralised:
        warn(
            f"Put ' before {plural(neutralised, 'cell')} that a spreadsheet would run as a formula."
            " For exact text, write .parquet, .jsonl or .xlsx."
        )


def write_json_lines(schema: pa.Schema, batches: Iterator[pa.RecordBatch], file: BinaryIO) -> None:
    keys = [
        ("," if place else "{") + encode_basestring(name) + ":" for place, name in enumerate(schema.names)
    ]

    def render(batch: pa.RecordBatch) -> pa.Buffer:
        parts = []
        for key, field, column in zip(keys, schema, batch.columns, strict=True):
            parts += [text_scalar(key), _json_values(column, field).fill_null(text_scalar("null"))]
        return _concatenated([*parts, text_scalar("}\n")])

    for lines in map_in_order(render, batches):
        _write_all(file, lines)


def write_parquet(schema: pa.Schema, batches: Iterator[pa.RecordBatch], file: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    batch = next(batches, None)
    # Dictionaries and statistics of whole documents save nothing. Snappy saves a third of their size,
    # but takes longer than reading and parsing them.
    columns = [] if batch is None else zip(schema.names, batch.columns, strict=True)
    short = [name for name, cells in columns if cells.nbytes < _SHORT_VALUE_BYTES * len(cells)]
    repeating = [name for name in short if not pa.types.is_floating(schema.field(name).type)]
    codecs = {name: "snappy" if name in short else "none" for name in schema.names}
    with ParquetWriter(
        file, schema, compression=codecs, use_dictionary=repeating, write_statistics=short
    ) as writer:
        while batch is not None:
            writer.write_batch(pa.RecordBatch.from_arrays(batch.columns, schema=schema))
            batch = next(batches, None)


def write_excel(schema: pa.Schema, batches: Iterator[pa.RecordBatch], file: BinaryIO) -> None:
    import xlsxwriter

    if len(schema) > EXCEL_COLUMNS:
        raise _too_much_for_excel(f"{EXCEL_COLUMNS:,} columns")
    with tempfile.TemporaryDirectory(prefix="wordodds-") as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        try:
            sheet.freeze_panes(1, 0)
            _write_cells(sheet, 0, schema.names)
            row = 1
            for batch in batches:
                if row + batch.num_rows > EXCEL_ROWS:
                    raise _too_much_for_excel(f"{EXCEL_ROWS - 1:,} rows below the header")
                for cells in zip(*map(_excel_values, batch.columns), strict=True):
                    _write_cells(sheet, row, cells)
                    row += 1
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.row_data_fh.close()


def _cells(column: pa.Array) -> pa.Array:
    """A column as a person would type it."""
    if is_list(column.type) and not pa.types.is_nested(column.type.value_type):
        lengths = np.where(present(column), numpy_column(pc.list_value_length(column)), 0)
        offsets = arrow_column(np.append(0, lengths.cumsum()).astype(np.int32))
        items = as_strings(column.flatten()).fill_null(text_scalar(""))
        return pc.binary_join(pa.ListArray.from_arrays(offsets, items), text_scalar(LIST_SEPARATOR))
    return as_strings(column)


def _delimited_lines(batch: pa.RecordBatch, delimiter: str, terminal: bool) -> tuple[pa.Buffer, int]:
    parts, neutralised = [], 0
    for column in batch.columns:
        cells = _cells(column).fill_null(text_scalar(""))
        if _is_number(column.type) and batch.num_columns > 1:
            parts += [cells, text_scalar(delimiter)]
            continue
        if terminal:
            cells = pc.replace_substring_regex(pc.replace_substring(cells, "\r\n", "\n"), _CONTROLS, "\ufffd")
        formulas = _matches(cells, _FORMULA)
        if formulas.any():
            formulas = formulas & ~_matches(cells, _PLAIN_NUMBER)
        neutralised += int(formulas.sum())
        # Excel splits at semicolons in much of the world, where an unquoted `a;=b` would start a formula.
        quoted = _matches(cells, f'["\r\n\t{delimiter};]' + ("|^$" if batch.num_columns == 1 else ""))
        if quoted.any():
            cells = pc.replace_substring(cells, '"', '""')
        quote = _where(quoted, '"')
        parts += [quote, _where(formulas, "'"), cells, quote, text_scalar(delimiter)]
    return _concatenated([*parts[:-1], text_scalar("\n")]), neutralised


def _json_values(column: pa.Array, field: pa.Field) -> pa.Array:
    kind = column.type
    if field.metadata == HOLDS_JSON or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return as_strings(column)
    if pa.types.is_floating(kind):  # JSON has no NaN or infinity.
        return null_unless(as_strings(column), present(column) & np.isfinite(numpy_column(column)))
    if pa.types.is_nested(kind):
        return arrow_column([as_json(_finite(value)) for value in column.to_pylist()])
    strings = as_strings(column)
    for character in _characters_to_escape(strings):
        strings = pc.replace_substring(strings, character, encode_basestring(character)[1:-1])
    return pc.binary_join_element_wise(text_scalar('"'), strings, text_scalar('"'), text_scalar(""))


def _characters_to_escape(strings: pa.Array) -> list[str]:
    """Those that occur, with the backslash first, since the other escapes add more of it."""
    data = np.frombuffer(_data(strings), np.uint8)
    marks = [mark for mark in b'\\"' if (data == mark).any()]
    return [chr(code) for code in marks + np.flatnonzero(np.bincount(data[data < 32])).tolist()]


def _finite(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _excel_values(column: pa.Array) -> list[Any]:
    strings = _cells(column).to_pylist()
    if pa.types.is_floating(column.type):
        return [cell if cell is None or "inf" in cell else float(cell) for cell in strings]
    if pa.types.is_integer(column.type):  # Excel would round a longer number, such as a tweet's id.
        return [cell if cell is None or len(cell) > _EXCEL_DIGITS else int(cell) for cell in strings]
    return strings


def _write_cells(sheet: Any, row: int, cells: Any) -> None:
    for place, cell in enumerate(cells):
        if not isinstance(cell, str):
            if cell is not None:
                sheet.write_number(row, place, cell)
        elif len(cell) > EXCEL_CHARACTERS // 2 and len(cell.encode("utf-16-le")) > 2 * EXCEL_CHARACTERS:
            raise _too_much_for_excel(f"{EXCEL_CHARACTERS:,} characters in a cell, and row {row:,} has more")
        elif cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the sheet unescaped.
            sheet.write_rich_string(row, place, cell[0], cell[1], cell[2:])
        elif cell:
            sheet.write_string(row, place, cell)


def _too_much_for_excel(limit: str) -> WordoddsError:
    return WordoddsError(f"Excel holds at most {limit}. Write .csv, .jsonl or .parquet instead.")


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return numpy_column(pc.match_substring_regex(cells, pattern))


def _where(flags: np.ndarray, mark: str) -> pa.Array | pa.Scalar:
    return (
        pc.if_else(arrow_column(flags), text_scalar(mark), text_scalar(""))
        if flags.any()
        else text_scalar("")
    )


def _concatenated(parts: list[Any]) -> pa.Buffer:
    """The bytes of each row's parts in turn."""
    return _data(pc.binary_join_element_wise(*parts, text_scalar("")))


def _data(strings: pa.Array) -> pa.Buffer:
    offsets = string_offsets(strings)
    return (strings.buffers()[2] or pa.py_buffer(b""))[int(offsets[0]) : int(offsets[-1])]


def _write_all(file: BinaryIO, data: pa.Buffer) -> None:
    """Unbuffered standard output may take only part of what it is given."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) or len(rest) :]
