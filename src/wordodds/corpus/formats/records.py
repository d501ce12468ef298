"""JSON Lines and JSON arrays."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from wordodds.corpus import limits
from wordodds.corpus.arrays import LABEL_LISTS, as_string
from wordodds.corpus.decoding import line_blocks
from wordodds.corpus.formats.json_types import (
    OTHER,
    column_of_values,
    field_of,
    merged,
    type_of_column,
    type_of_values,
)
from wordodds.corpus.formats.table import Piece, Table, check_width, no_rows
from wordodds.corpus.inputs import Input, RowError
from wordodds.corpus.names import numbered
from wordodds.corpus.pipeline import map_in_order
from wordodds.runtime.errors import WordoddsError

Record = dict[str, Any]
Types = dict[str, pa.DataType]
# Comments and the fence of a pasted code block hold no rows.
_BETWEEN = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```)[^\r\n]*)*+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WRAPPING_KEYS = {"data", "items", "records", "rows", "results", "examples"}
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
        self._first_types = _types(source.name, self._sample)
        if not self._first_types:
            raise no_rows(source.name)
        super().__init__(source.name, list(self._first_types), source.size, source)
        self.lists = frozenset(name for name, kind in self._first_types.items() if pa.types.is_list(kind))
        self.sampled_whole = len(self._sample) < limits.SAMPLE_ROWS
        self._by_line = not self._array and _first_line(head) == self._sample[0]

    def sample(self, name: str) -> Sequence[str | None]:
        return [
            as_string(record.get(name)) for record in self._sample if not isinstance(record.get(name), dict)
        ]

    def schema(self) -> pa.Schema:
        return pa.schema([field_of(*item) for item in self._all_types.items()])

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        types = self._all_types if everything else {name: self._first_types[name] for name in needed}
        schema = pa.schema([field_of(*item) for item in types.items()])
        done = 0
        if self._by_line and OTHER not in types.values():
            for piece in map_in_order(partial(_parse, schema), line_blocks(self.source)):
                if piece is None:
                    break  # Python's parser takes over: it allows mixed types, and finds the row at fault.
                yield piece
                done += piece.rows.num_rows
            else:
                return
        if not everything:  # Later rows may be of other types than the first.
            schema = pa.schema([(name, LABEL_LISTS if name in self.lists else pa.string()) for name in types])
        single = [name for name in needed if name not in self.lists and self._first_types[name] != OTHER]
        for records, size in self._records():
            records, done = records[done:], max(done - len(records), 0)
            for name in single:
                if list in (classes := [type(record.get(name)) for record in records]):
                    yield Piece(_batch(records[: classes.index(list)], schema), 0)
                    raise RowError(f"{name!r} is a list here, but not in the first rows. Make it one in all")
            yield Piece(_batch(records, schema), size)

    @cached_property
    def _all_types(self) -> Types:
        """A key may first appear in the last row, so this reads them all."""
        types = dict(self._first_types)
        # Reading the rows meets any error again, and then knows the row's number.
        with suppress(RowError):
            for found in self._types_by_block():
                types |= {name: merged(types.get(name, kind), kind) for name, kind in found.items()}
                check_width(self.name, len(types))
        for name in set(self.names) - self.lists:
            if pa.types.is_list(types[name]):  # It may have been chosen as a column of single labels.
                types[name] = OTHER if self._first_types[name] == pa.null() else pa.string()
        return types

    def _types_by_block(self) -> Iterator[Types]:
        if self._by_line:
            for piece in map_in_order(partial(_parse, None), line_blocks(self.source)):
                if piece is None:
                    break
                yield dict(zip(piece.rows.schema.names, map(type_of_column, piece.rows.columns), strict=True))
            else:
                return
        yield from (_types(self.name, records) for records, _ in self._records())

    def _records(self, most: int | None = None) -> Iterator[tuple[list[Record], int]]:
        text, opened, closed = "", not self._array, False
        fault = "it is cut short"
        for block in line_blocks(self.source, split_after=b"}"):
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
                    unfinished = cause.startswith("Unterm") or getattr(error, "pos", 0) >= len(text.rstrip())
                    if len(text) - position > limits.MOST_ROW_BYTES:
                        fault, unfinished = f"a quote or bracket is never closed, or {limits.TOO_LONG}", False
                    if not unfinished:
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
    for key in filter(_WRAPPING_KEYS.__contains__, value):
        if (
            isinstance(rows := value[key], list)
            and rows
            and all(isinstance(row, dict) for row in rows)
            and not any(isinstance(item, str) and " " in item and at != "title" for at, item in value.items())
        ):
            return rows
    return [value]


def _types(name: str, records: list[Record]) -> Types:
    keys = dict.fromkeys(chain.from_iterable(records))
    check_width(name, len(keys))
    if broken := [key for key in keys if _SURROGATE.search(key)]:
        raise WordoddsError(
            f"{name} has a key that is not valid Unicode, {broken[0][:40]!a}. Mend or remove it."
        )
    return {key: type_of_values([record.get(key) for record in records]) for key in keys}


def _batch(records: list[Record], schema: pa.Schema) -> pa.RecordBatch:
    columns = [
        column_of_values([record.get(name) for record in records], OTHER if field.metadata else field.type)
        for name, field in zip(schema.names, schema, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _parse(schema: pa.Schema | None, block: bytearray) -> Piece | None:
    """The rows under a schema, or under one that Arrow chooses; `None` if Arrow cannot read them."""
    reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    others = "infer" if schema is None else "ignore"
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=others)
    try:
        table = arrow_json.read_json(pa.BufferReader(pa.py_buffer(block)), reading, parsing)
        if schema is not None:
            table.validate(full=True)  # An escape may stand for half of a surrogate pair.
    except pa.ArrowInvalid:
        return None
    return Piece(table.combine_chunks().to_batches()[0], len(block)) if table.num_rows else None
