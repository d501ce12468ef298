"""Operations on short float vectors, written in SIMD lanes for kernels to call.

LLVM's own vectoriser aims at long loops. Over a few dozen topics most of its time goes on overlap checks and
a scalar remainder, and the order of its sums is its own choice. Here the order is fixed by the length alone.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordodds.runtime.kernels import i64, inline
from wordodds.runtime.machine import intrinsic

_WIDTHS = (16, 4, 1)
_FUSE = ("contract",)
_LINE = 64  # Bytes in a cache line.
_LOOK_AHEAD = 12


def aligned_zeros(height: int, width: int, dtype: Any) -> np.ndarray:
    """A table that starts on a cache line. NumPy's start 16 bytes in, so that every load spans two lines."""
    size = height * width * np.dtype(dtype).itemsize
    raw = np.zeros(size + _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + size].view(dtype).reshape(height, width)


@inline
def fetch_ahead(table: np.ndarray, columns: np.ndarray, at: int) -> None:
    """Start loading the row of `table` that a loop over `columns`, now at `at`, will soon need."""
    _prefetch(table[columns[np.uint64(min(int(i64(at)) + _LOOK_AHEAD, len(columns) - 1))]])


@intrinsic
def dot(typing_context: Any, left: Any, right: Any) -> Any:
    """Σₖ leftₖ × rightₖ."""
    if not _are_vectors(left, right):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.get_value_type(left.dtype)
        sums = {n: cgutils.alloca_once(builder, ir.VectorType(number, n), zfill=True) for n in _WIDTHS}
        for width, places in _runs(context, builder, signature.args, arguments):
            product = builder.fmul(*(builder.load(place, align=1) for place in places), flags=_FUSE)
            builder.store(builder.fadd(builder.load(sums[width]), product, flags=_FUSE), sums[width])
        total = builder.load(sums[_WIDTHS[0]])
        for width in _WIDTHS[1:]:
            while total.type.count > width:
                total = _fold(builder, total)
            total = builder.fadd(total, builder.load(sums[width]))
        return builder.extract_element(total, cgutils.int32_t(0))

    return left.dtype(left, right), generate


@intrinsic
def add_scaled(typing_context: Any, target: Any, source: Any, scale: Any) -> Any:
    """targetₖ += sourceₖ × scale."""
    if not _are_vectors(target, source):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for width, (to, origin) in _runs(context, builder, signature.args[:2], arguments[:2]):
            lane = ir.Constant(ir.VectorType(arguments[2].type, 1), None)
            scales = _pick(
                builder, builder.insert_element(lane, arguments[2], cgutils.int32_t(0)), [0] * width
            )
            product = builder.fmul(builder.load(origin, align=1), scales, flags=_FUSE)
            builder.store(builder.fadd(builder.load(to, align=1), product, flags=_FUSE), to, align=1)
        return context.get_dummy_value()

    return types.none(target, source, target.dtype), generate


@intrinsic
def _prefetch(typing_context: Any, vector: Any) -> Any:
    """Ask for the first four cache lines; the processor follows on from there by itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(vector)(context, builder, arguments[0])
        byte, flag = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = builder.mul(builder.extract_value(array.shape, 0), array.itemsize)
        for offset in map(size.type, range(0, 4 * _LINE, _LINE)):
            inside = builder.select(builder.icmp_signed("<", offset, size), offset, size.type(0))
            place = builder.gep(builder.bitcast(array.data, byte), [inside])
            builder.call(prefetch, [place, flag(0), flag(3), flag(1)])  # To read, to keep, data.
        return context.get_dummy_value()

    return types.none(vector), generate


def _are_vectors(left: Any, right: Any) -> bool:
    contiguous = all(isinstance(a, types.Array) and a.ndim == 1 and a.layout == "C" for a in (left, right))
    return contiguous and left.dtype == right.dtype and isinstance(left.dtype, types.Float)


def _runs(context: Any, builder: Any, kinds: Any, values: Any) -> Iterator[tuple[int, list[Any]]]:
    """Open a loop for each width in turn, and yield pointers to its lanes. It ends with the shorter array."""
    arrays = [context.make_array(kind)(context, builder, v) for kind, v in zip(kinds, values, strict=True)]
    lengths = [builder.extract_value(array.shape, 0) for array in arrays]
    length = builder.select(builder.icmp_signed("<", *lengths), *lengths)
    start = length.type(0)
    for width in _WIDTHS:
        stop = builder.and_(length, length.type(-width))
        lanes = ir.VectorType(context.get_value_type(kinds[0].dtype), width).as_pointer()
        with cgutils.for_range_slice(builder, start, stop, length.type(width)) as (at, _):
            yield width, [builder.bitcast(builder.gep(array.data, [at]), lanes) for array in arrays]
        start = stop


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), lanes)
    )


def _fold(builder: Any, vector: Any) -> Any:
    """The upper half added to the lower."""
    lanes = list(range(vector.type.count))
    half = len(lanes) // 2
    return builder.fadd(_pick(builder, vector, lanes[:half]), _pick(builder, vector, lanes[half:]))
