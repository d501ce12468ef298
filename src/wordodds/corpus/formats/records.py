"""JSON Lines and JSON arrays."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from wordodds.corpus import limits
from wordodds.corpus.arrays import HOLDS_JSON, arrow_column, as_json, as_string, list_column
from wordodds.corpus.decoding import line_blocks
from wordodds.corpus.formats.table import Piece, Table, check_width, no_rows
from wordodds.corpus.inputs import Input, RowError
from wordodds.corpus.names import numbered
from wordodds.corpus.pipeline import map_in_order

Record = dict[str, Any]
# Comments and the fence of a pasted code block hold no rows.
_BETWEEN = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```)[^\r\n]*)*+")
_DECODER = json.JSONDecoder(strict=False)


class JsonTable(Table):
    source: Input

    def __init__(self, source: Input, head: bytes) -> None:
        self.source = source
        self._array = without_preamble(head).startswith("[")
        self.format = "JSON" if self._array else "JSON Lines"
        self._sample: list[Record] = []
        try:
            self._sample = next((records for records, _ in self._records(limits.SAMPLE_ROWS) if records), [])
        except RowError as error:
            raise error.at(source.name, 1) from None
        self._kinds = _kinds(self._sample, {})
        if not self._kinds:
            raise no_rows(source.name)
        super().__init__(source.name, list(self._kinds), source.size, source)
        self.lists = frozenset(name for name, kinds in self._kinds.items() if list in kinds)
        self.sampled_whole = len(self._sample) < limits.SAMPLE_ROWS
        self._by_line = not self._array and _first_line(head) == self._sample[0]

    def sample(self, name: str) -> Sequence[str | None]:
        return [
            as_string(record.get(name)) for record in self._sample if not isinstance(record.get(name), dict)
        ]

    def schema(self) -> pa.Schema:
        return self._schema

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        kinds = {name: self._kinds[name] for name in needed}
        schema = self._schema if everything else pa.schema([_field(*item) for item in kinds.items()])
        plain = not everything and all(kind in ({str}, {list}, {int}) for kind in kinds.values())
        done = 0
        if self._by_line and plain:
            stored = pa.schema(
                [field.with_type(pa.int64()) if kinds[field.name] == {int} else field for field in schema]
            )
            for piece in map_in_order(partial(_parse, stored), line_blocks(self.source)):
                if piece is None:
                    break  # Python's parser takes over: it allows mixed types, and finds the row at fault.
                yield piece
                done += piece.rows.num_rows
            else:
                return
        for records, size in self._records():
            records, done = records[done:], max(done - len(records), 0)
            for name in set(needed) - self.lists:
                if any(isinstance(record.get(name), list) for record in records):
                    late = next(at for at, record in enumerate(records) if isinstance(record.get(name), list))
                    yield Piece(_batch(records[:late], schema, everything, needed), 0)
                    raise RowError(f"{name!r} is a list here, but not in the first rows. Make it one in all")
            yield Piece(_batch(records, schema, everything, needed), size)

    @cached_property
    def _schema(self) -> pa.Schema:
        """A key may first appear in the last row, so this reads them all."""
        kinds = {name: set(found) for name, found in self._kinds.items()}
        try:
            for records, _ in self._records():
                check_width(self.name, len(_kinds(records, kinds)))
        except RowError:
            pass  # Reading the rows meets it again, and then knows the row's number.
        return pa.schema([_field(*item) for item in kinds.items()])

    def _records(self, most: int | None = None) -> Iterator[tuple[list[Record], int]]:
        text, opened, closed = "", not self._array, False
        fault = "it is cut short"
        for block in line_blocks(self.source):
            text += block.decode()
            records: list[Record] = []
            position = start = 0
            while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
                if self._array and text[position] == ("]" if opened else "["):
                    position, opened, closed = position + 1, not opened, opened
                    continue
                try:
                    value, position = _DECODER.raw_decode(text, position)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", "too deep or too long")
                    fault = f"it is not valid JSON ({cause}). Mend or remove it"
                    if (
                        getattr(error, "pos", 0) < len(text.rstrip())
                        or len(text) - position > limits.MOST_ROW_BYTES
                    ):
                        yield records, 0
                        raise RowError(fault) from None
                    break
                records += _as_records(value)
                if len(records) == most or position - start > limits.BATCH_BYTES:
                    yield records, position - start
                    records, start = [], position
            yield records, position - start
            text = text[position:]
        if text or (self._array and not closed):
            raise RowError(fault)


def without_preamble(head: bytes) -> str:
    return _BETWEEN.sub("", head.decode(), count=1)


def _first_line(head: bytes) -> Any:
    try:
        return json.loads(head.lstrip().partition(b"\n")[0])
    except ValueError:
        return None


def _as_records(value: Any) -> list[Record]:
    if isinstance(value, list):
        return [{numbered(position): item for position, item in enumerate(value)}]
    if not isinstance(value, dict):
        return [{"text": value}]
    # An export often wraps its rows: {"count": 2, "data": [{...}, {...}]}.
    if not any(isinstance(item, str) and " " in item and key != "title" for key, item in value.items()):
        for key in ("data", "items", "records", "rows", "results", "examples"):
            if (
                isinstance(rows := value.get(key), list)
                and rows
                and all(isinstance(row, dict) for row in rows)
            ):
                return rows
    return [value]


def _kinds(records: list[Record], kinds: dict[str, set[type]]) -> dict[str, set[type]]:
    """Add the types of each key's values. `list` stands for a flat list, and `dict` for any other nesting."""
    for record in records:
        for name, value in record.items():
            found = kinds.setdefault(name, set())
            if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
                found.add(dict)
            elif value is not None:
                found.add(type(value))
    return kinds


def _field(name: str, kinds: set[type]) -> pa.Field:
    if list in kinds and kinds <= {list, str}:
        return pa.field(name, pa.list_(pa.string()))
    return pa.field(name, pa.string(), metadata=HOLDS_JSON if kinds and str not in kinds else None)


def _batch(
    records: list[Record], schema: pa.Schema, everything: bool, needed: Sequence[str]
) -> pa.RecordBatch:
    columns = []
    for field in schema:
        values = [record.get(field.name) for record in records]
        if field.type != pa.string():
            lists = [value if value is None or isinstance(value, list) else [value] for value in values]
            columns.append(list_column([row and list(map(as_string, row)) for row in lists]))
        elif everything and field.metadata and field.name not in needed:
            columns.append(
                arrow_column(
                    [None if value is None or value != value else as_json(value) for value in values]
                )
            )
        else:
            columns.append(arrow_column(list(map(as_string, values))))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _parse(schema: pa.Schema, block: bytearray) -> Piece | None:
    reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    try:
        table = arrow_json.read_json(pa.BufferReader(pa.py_buffer(block)), reading, parsing)
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return Piece(table.combine_chunks().to_batches()[0], len(block)) if table.num_rows else None
