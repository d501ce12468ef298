"""Arrow arrays to and from NumPy and lists. PyArrow's own conversions import pandas, which takes 0.2 s."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LABEL_LISTS = pa.list_(pa.string())
# Marks a string column whose cells are JSON, so that JSON output can nest them again.
HOLDS_JSON = {b"wordodds": b"json"}
_MOST_OFFSET = 2**31 - 1


def arrow_column(values: np.ndarray | Sequence[str | None]) -> pa.Array:
    """A NumPy array of numbers or booleans, or a sequence of strings and `None`."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return masked_column(values, None)
    return utf8_column([None if value is None else value.encode(errors="replace") for value in values])


def utf8_column(values: Sequence[bytes | None]) -> pa.Array:
    """Strings that are already valid UTF-8."""
    encoded = [value or b"" for value in values]
    offsets = _offsets(encoded)
    kind = pa.string() if offsets.dtype == np.int32 else pa.large_string()
    buffers = [_validity(values), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(kind, len(encoded), buffers)


def masked_column(values: np.ndarray, present: np.ndarray | None) -> pa.Array:
    """Numbers or booleans that are null where `present` is false."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _bits(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def list_column(rows: Sequence[Sequence[Any] | None], items: pa.Array | None = None) -> pa.Array:
    """Lists of strings, or of any type if `items` holds the items of all the rows in turn."""
    if items is None:
        items = arrow_column([item for row in rows for item in row or ()])
    buffers = [_validity(rows), pa.py_buffer(_offsets([row or () for row in rows]))]
    return pa.Array.from_buffers(pa.list_(items.type), len(rows), buffers, children=[items])


def numpy_column(array: pa.Array) -> np.ndarray:
    """A read-only view of numbers, or a copy of booleans. What stands in a null's place is arbitrary."""
    if pa.types.is_boolean(array.type):
        array = array.cast(pa.uint8())
        return numpy_column(array).view(bool)
    letter = (
        "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    )
    values = np.frombuffer(
        array.buffers()[1] or b"", f"{letter}{array.type.byte_width}", len(array) + array.offset
    )
    return values[array.offset :]


def text_scalar(text: str) -> pa.Scalar:
    return arrow_column([text])[0]


def string_offsets(strings: pa.Array) -> np.ndarray:
    """Where each string of a `string` array starts in its data buffer, and where the last ends."""
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, 4 * strings.offset)


def present(array: pa.Array) -> np.ndarray:
    """Which values are not null."""
    return numpy_column(array.is_valid()) if array.null_count else np.ones(len(array), bool)


def has_text(strings: pa.Array) -> np.ndarray:
    """Which strings hold more than white space."""
    offsets = string_offsets(strings)
    filled = (offsets[1:] > offsets[:-1]) & present(strings)
    if filled.any():
        # The test stops at a string's first visible character.
        filled &= ~numpy_column(pc.utf8_is_space(strings))
    return filled


def trimmed(strings: pa.Array) -> pa.Array:
    """Without white space at either end. Most columns have none, and those are not copied."""
    offsets = string_offsets(strings)
    filled = offsets[1:] > offsets[:-1]
    edges = np.append(offsets[:-1][filled], offsets[1:][filled] - 1)
    padded = (np.frombuffer(strings.buffers()[2] or b"", np.uint8)[edges] <= ord(" ")).any()
    return pc.ascii_trim_whitespace(strings) if padded else strings


def null_unless(strings: pa.Array, kept: np.ndarray) -> pa.Array:
    """The same strings, uncopied, but null where `kept` is false."""
    if kept.all():
        return strings
    buffers = [_bits(kept), pa.py_buffer(string_offsets(strings)), strings.buffers()[2]]
    return pa.Array.from_buffers(pa.string(), len(strings), buffers)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def as_strings(array: pa.Array) -> pa.Array:
    """Any column as a `string` array. 1 and 1.0 are both "1", NaN is null, and nested values are JSON."""
    kind = array.type
    if kind == pa.string():
        return array
    if pa.types.is_dictionary(kind):
        return as_strings(array.dictionary).take(array.indices)
    if pa.types.is_floating(kind):
        strings = array.cast(pa.string())
        return null_unless(strings, present(array) & ~np.isnan(numpy_column(array)))
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_nested(kind):
        return arrow_column([as_string(value) for value in array.to_pylist()])
    try:
        return array.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return arrow_column([as_string(value) for value in array.to_pylist()])


def as_string(value: Any) -> str | None:
    """One Python value, spelled as `as_strings` spells it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else repr(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return as_json(value) if isinstance(value, bool | list | dict) else str(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_string)


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _validity(values: Any) -> pa.Buffer | None:
    given = np.fromiter((value is not None for value in values), bool, len(values))
    return None if given.all() else _bits(given)


def _offsets(items: Sequence[Any]) -> np.ndarray:
    offsets = np.zeros(len(items) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, items), np.int64, len(items)), out=offsets[1:])
    return offsets.astype(np.int32) if offsets[-1] <= _MOST_OFFSET else offsets
