"""The Arrow type that holds all the values of a JSON key, and columns of those types."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordodds.corpus.arrays import (
    HOLDS_JSON,
    LABEL_LISTS,
    arrow_column,
    as_json,
    as_string,
    list_column,
    masked_column,
)

# Stands for values that no simple type holds, such as objects. They are kept as JSON text.
OTHER = pa.binary()
_NULL, _TEXT, _WHOLE, _REAL = pa.null(), pa.string(), pa.int64(), pa.float64()
_SIMPLE = {str: _TEXT, bool: pa.bool_(), int: _WHOLE, float: _REAL, dict: OTHER}
# A float holds whole numbers exactly up to here.
_EXACT = 2**53


def merged(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    kinds = {one, other} - {_NULL}
    if len(kinds) < 2:
        return kinds.pop() if kinds else _NULL
    if kinds == {_WHOLE, _REAL}:
        return _REAL
    if any(map(pa.types.is_list, kinds)):  # A lone value among lists is a list of one.
        return _list_of(merged(*(kind.value_type if pa.types.is_list(kind) else kind for kind in kinds)))
    return _TEXT if _TEXT in kinds else OTHER


def type_of_values(values: Sequence[Any]) -> pa.DataType:
    """NaN counts as null."""
    classes = set(map(type, values))
    if float in classes and all(value != value for value in values if type(value) is float):
        classes.remove(float)
    kinds = [_SIMPLE[found] for found in classes if found in _SIMPLE]
    if int in classes:
        largest = max(abs(value) for value in values if type(value) is int)
        kinds += [OTHER] * (largest >= (_EXACT if float in classes else 2**63))
    if list in classes:
        items = [item for value in values if type(value) is list for item in value]
        kinds.append(OTHER if list in map(type, items) else _list_of(type_of_values(items)))
    return reduce(merged, kinds, _NULL)


def type_of_column(column: pa.Array) -> pa.DataType:
    """As `type_of_values`, for a column whose type Arrow's reader chose."""
    kind = column.type
    if pa.types.is_list(kind):
        return _list_of(type_of_column(column.flatten()))
    if kind == _REAL and (pc.max(pc.abs(column)).as_py() or 0) >= _EXACT:
        return OTHER  # Arrow has rounded any whole number this large.
    return _TEXT if pa.types.is_timestamp(kind) else OTHER if pa.types.is_nested(kind) else kind


def field_of(name: str, kind: pa.DataType) -> pa.Field:
    if kind == OTHER:
        return pa.field(name, _TEXT, metadata=HOLDS_JSON)
    return pa.field(name, {_NULL: _TEXT, pa.list_(_NULL): LABEL_LISTS}.get(kind, kind))


def column_of_values(values: Iterable[Any], kind: pa.DataType) -> pa.Array:
    if kind == _TEXT:
        return arrow_column([value if type(value) is str else as_string(value) for value in values])
    values = [None if value != value else value for value in values]
    if kind == OTHER:
        return arrow_column([None if value is None else as_json(value) for value in values])
    if pa.types.is_list(kind):
        rows = [value if value is None or type(value) is list else [value] for value in values]
        return list_column(
            rows, column_of_values([item for row in rows for item in row or ()], kind.value_type)
        )
    numbers = np.array([value or 0 for value in values], {_WHOLE: np.int64, _REAL: float}.get(kind, bool))
    return masked_column(numbers, np.array([value is not None for value in values], bool))


def _list_of(kind: pa.DataType) -> pa.DataType:
    return OTHER if kind == OTHER or pa.types.is_nested(kind) else pa.list_(kind)
