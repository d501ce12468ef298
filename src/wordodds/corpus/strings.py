"""The UTF-8 of Python's strings, found or made on all cores.

An ASCII string is its own UTF-8, and is read where it lies. Python would encode the others one at a time, and keep
each copy for as long as the string lives; here they are encoded side by side, into memory that the job lets go.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordodds.runtime.kernels import i64, inline, kernel
from wordodds.runtime.machine import bytes_at, intrinsic, load_word, pointer_into, prefetch
from wordodds.runtime.rows import offsets_of
from wordodds.runtime.threads import even_ranges, parallel_map, thread_count

u64 = np.uint64
NO_STRING, _NOT_ASCII = 0, 1  # In place of an address.
_I64, _POINTER = ir.IntType(64), ir.IntType(8).as_pointer()
_STATE = object.__basicsize__ + 16  # A string's flags follow its length and its hash.
_BLOCK = 16


def _flags(string: str) -> int:
    return ctypes.c_uint32.from_address(id(string) + _STATE).value


# Python has no function that reads this flag, so its place is found from two strings that differ in nothing else.
_ASCII = _flags(chr(97) * 2) & ~_flags(chr(233) * 2)


def spans_of(strings: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """For an array of objects: each one's (address, size) or `NO_STRING`, and the memory that was needed."""
    spans, objects = np.empty((len(strings), 2), np.int64), strings.ctypes.data
    if _locate(objects, id(str), spans) == 0:
        return spans, []
    lengths = spans[:, 1] * (spans[:, 0] == _NOT_ASCII)
    offsets = offsets_of(lengths)

    def encode(run: tuple[int, int]) -> np.ndarray:
        points = np.empty(lengths[slice(*run)].max() + _BLOCK, np.uint32)
        # Unused pages cost nothing.
        data = np.empty(4 * (offsets[run[1]] - offsets[run[0]]) + _BLOCK, np.uint8)
        _encode(objects + 8 * run[0], spans[slice(*run)], points, data)
        return data

    share = min(max(int(offsets[-1]) // thread_count() + 1, 1 << 17), 1 << 25)
    return spans, parallel_map(encode, even_ranges(offsets, share))


@inline
def encode_point(point: int, data: np.ndarray, at: int) -> int:
    """Write a character's UTF-8 at `data[at]`, and return where it ends."""
    if point < 0x80:
        data[u64(at)] = point
        return at + 1
    if point < 0x800:
        data[u64(at)], size = 0xC0 | point >> 6, 2
    elif point < 0x10000:
        data[u64(at)], data[u64(at + 1)], size = 0xE0 | point >> 12, 0x80 | point >> 6 & 63, 3
    else:
        data[u64(at)], data[u64(at + 1)] = 0xF0 | point >> 18, 0x80 | point >> 12 & 63
        data[u64(at + 2)], size = 0x80 | point >> 6 & 63, 4
    data[u64(at + size - 1)] = 0x80 | point & 63
    return at + size


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def _utf8(_: Any, string: Any) -> Any:
    """Python's own UTF-8 of the object at an address: its address, or 0 if it has none, and size. Needs the GIL."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = cgutils.alloca_once_value(builder, _I64(0))
        data = _call(builder, "PyUnicode_AsUTF8AndSize", _POINTER, builder.inttoptr(args[0], _POINTER), size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, data)):
            _call(builder, "PyErr_Clear", ir.VoidType())
        return context.make_tuple(
            builder, signature.return_type, [builder.ptrtoint(data, _I64), builder.load(size)]
        )

    return types.UniTuple(types.int64, 2)(types.int64), emit


@intrinsic
def _copy_points(_: Any, string: Any, address: Any, room: Any) -> Any:
    """Copy a string's code points to an address. With enough room, that only reads the string."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = (builder.inttoptr(value, _POINTER) for value in args[:2])
        _call(builder, "PyUnicode_AsUCS4", _POINTER, *pointers, args[2], ir.IntType(32)(0))

    return types.none(types.int64, types.int64, types.int64), emit


@intrinsic
def _narrow(_: Any, points: Any, start: Any, data: Any, at: Any) -> Any:
    """Copy the low bytes of a block of code points, and return how many come before the first outside ASCII."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, narrow = (ir.VectorType(ir.IntType(bits), _BLOCK) for bits in (32, 8))
        block = builder.load(pointer_into(context, builder, points, args[0], args[1], wide, _BLOCK), align=4)
        target = pointer_into(context, builder, data, args[2], args[3], narrow, _BLOCK)
        builder.store(builder.trunc(block, narrow), target, 1)
        outside = builder.bitcast(builder.icmp_unsigned(">", block, wide([127] * _BLOCK)), ir.IntType(_BLOCK))
        return builder.zext(builder.cttz(outside, cgutils.false_bit), _I64)

    return types.int64(points, types.int64, data, types.int64), emit


@inline
def _word_at(address: int) -> int:
    return i64(load_word(bytes_at(address, 8), 0))


@kernel(nogil=False)
def locate_string(address: int, spans: np.ndarray) -> int:
    """Fill the first of `spans` from the object at an address. Returns its size, or -1 if it has no UTF-8."""
    spans[0, 0], spans[0, 1] = _utf8(address)
    return spans[0, 1] if spans[0, 0] else -1


@kernel(nogil=False)
def _locate(objects: int, string_type: int, spans: np.ndarray) -> int:
    """Fill `spans`. A string that needs encoding gets its length in characters; returns how many do."""
    waiting = 0
    for row in range(len(spans)):
        for field in (_STATE - 24, _STATE):  # The type and the flags may lie in two cache lines.
            prefetch(bytes_at(_word_at(objects + 8 * min(row + 32, len(spans) - 1)), 0), field)
        item = _word_at(objects + 8 * row)
        if _word_at(item + _STATE - 24) == string_type and not _word_at(item + _STATE) & _ASCII:
            spans[row, 0], spans[row, 1], waiting = _NOT_ASCII, _word_at(item + _STATE - 16), waiting + 1
        else:
            spans[row, 0], spans[row, 1] = _utf8(item)
    return waiting


@kernel
def _encode(objects: int, spans: np.ndarray, points: np.ndarray, data: np.ndarray) -> None:
    at = 0
    for row in range(len(spans)):
        if spans[row, 0] != _NOT_ASCII:
            continue
        ahead = min(row + 4, len(spans) - 1)
        for offset in range(0, min(spans[ahead, 1] + 64, 512), 64):
            prefetch(bytes_at(_word_at(objects + 8 * ahead), 0), offset)
        _copy_points(_word_at(objects + 8 * row), points.ctypes.data, len(points))
        start, index, length = at, 0, spans[row, 1]
        while index < length:
            if points[u64(index)] < 0x80:
                plain = min(_narrow(points, index, data, at), length - index)
                index, at = index + plain, at + plain
            else:
                index, at = index + 1, encode_point(i64(points[u64(index)]), data, at)
        spans[row, 0], spans[row, 1] = i64(data.ctypes.data) + start, at - start
