"""From a table's rows to texts and labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordodds.corpus.arrays import (
    arrow_column,
    as_strings,
    has_text,
    is_list,
    null_unless,
    numpy_column,
    text_scalar,
    trimmed,
)
from wordodds.corpus.columns import Choice
from wordodds.corpus.names import same_name


@dataclass(frozen=True)
class Batch:
    """Some rows of data. `rows` numbers them from 1, on through all the inputs, not counting headers."""

    texts: pa.Array
    labels: pa.Array | None
    groups: pa.Array | None
    table: pa.RecordBatch | None
    rows: np.ndarray
    size: int

    def __len__(self) -> int:
        return len(self.rows)

    def keep(self, kept: np.ndarray) -> "Batch":
        if kept.all():
            return self
        mask = arrow_column(kept)
        parts = (self.texts, self.labels, self.groups, self.table)
        texts, labels, groups, table = (None if part is None else part.filter(mask) for part in parts)
        return Batch(texts, labels, groups, table, self.rows[kept], self.size)


def texts_of(rows: pa.RecordBatch, choice: Choice, delimiter: str | None) -> pa.Array:
    """The text columns, a line each and trimmed, with null for a row that has nothing in them."""
    parts = [_text(rows.column(name)) for name in choice.text]
    parts[-1] = _joined([parts[-1], *(_text(rows.column(name)) for name in choice.spill)], delimiter or ",")
    return trimmed(_joined(parts, "\n"))


def labels_of(column: pa.Array, separator: str | None, as_lists: bool) -> pa.Array:
    """Labels as written, and null where there is none. Lists hold no blank label and are null if empty."""
    if not is_list(column.type):
        column = filled(column)
        if not as_lists:
            return column
        if separator:
            column = pc.split_pattern(column, separator)
        else:
            column = pa.ListArray.from_arrays(
                arrow_column(np.arange(len(column) + 1, dtype=np.int32)), column
            )
    items = as_strings(column.flatten())
    kept = has_text(items)
    lengths = pc.list_value_length(column).cast(pa.int64()).fill_null(arrow_column(np.zeros(1, np.int64))[0])
    counts = np.bincount(
        np.repeat(np.arange(len(column)), numpy_column(lengths))[kept], minlength=len(column)
    )
    offsets = arrow_column(np.append(0, counts.cumsum()).astype(np.int32))
    return pa.ListArray.from_arrays(offsets, items.filter(arrow_column(kept)), mask=arrow_column(counts == 0))


def filled(column: pa.Array) -> pa.Array:
    """A column as strings, with null for a blank."""
    strings = as_strings(column)
    return null_unless(strings, has_text(strings))


def shared_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of several tables. One whose type differs between them becomes text."""
    fields = list(schemas[0])
    for schema in schemas[1:]:
        for place, field in zip(_places(schema.names, [field.name for field in fields]), schema, strict=True):
            if place is None:
                fields.append(field)
            elif not fields[place].equals(field.with_name(fields[place].name), check_metadata=True):
                same = fields[place].type == field.type
                fields[place] = pa.field(fields[place].name, field.type if same else pa.string())
    return pa.schema(fields)


def conformed(rows: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """One table's rows under the `shared_schema`."""
    found = dict(zip(_places(rows.schema.names, schema.names), rows.columns, strict=True))
    columns = []
    for place, field in enumerate(schema):
        column = found[place] if place in found else pa.nulls(rows.num_rows, field.type)
        columns.append(column if column.type == field.type else as_strings(column))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _places(names: list[str], among: list[str]) -> list[int | None]:
    """Where each name is among others: exactly, or else in another case."""
    exact = {name: place for place, name in enumerate(among)}
    free = {name: place for name, place in exact.items() if name not in set(names)} if names != among else {}
    places: list[int | None] = []
    for name in names:
        like = None if name in exact else next((other for other in free if same_name(other, name)), None)
        places.append(exact.get(name) if like is None else free.pop(like))
    return places


def _text(column: pa.Array) -> pa.Array:
    if is_list(column.type):  # A document stored as its words or sentences.
        column = pc.binary_join(labels_of(column, None, True), text_scalar(" "))
    return filled(column)


def _joined(parts: list[pa.Array], separator: str) -> pa.Array:
    joined = parts[0]
    for part in parts[1:]:
        if part.null_count < len(part):
            joined = pc.coalesce(
                pc.binary_join_element_wise(joined, part, text_scalar(separator)), joined, part
            )
    return joined
