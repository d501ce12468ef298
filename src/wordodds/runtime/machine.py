"""Machine operations that Numba has no spelling for. They are plain LLVM, so every processor has them.

Those that touch an array check its bounds when Numba's own checks are on.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # Its own annotation counts the typing context as an argument.

_I8, _I32, _I64, _I128 = (ir.IntType(bits) for bits in (8, 32, 64, 128))
_BLOCK = ir.VectorType(_I8, 64)


def pointer_into(context: Any, builder: Any, kind: Any, array: Any, at: Any, target: Any, items: int) -> Any:
    """A pointer of type `target` to `items` items of a contiguous array, from flat position `at`."""
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, _I64(items - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    return builder.bitcast(builder.gep(view.data, [at]), target.as_pointer())


def splat(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with `value` in every lane."""
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(empty, value, _I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, lanes), None))


def _within(builder: Any, block: Any, low: Any, high: Any) -> Any:
    shifted = builder.sub(block, splat(builder, low, 64))
    return builder.icmp_unsigned("<=", shifted, splat(builder, builder.sub(high, low), 64))


@intrinsic
def load_word(_: Any, array: Any, at: Any) -> Any:
    """The eight bytes from `array[at]` on, as an integer with the first byte lowest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(pointer_into(context, builder, array, args[0], args[1], _I64, 8), align=1)

    return types.uint64(array, types.int64), emit


@intrinsic
def bytes_between(_: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
    """A bit for each of the 64 bytes from `array[at]` on, set where it lies from `low` to `high`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = builder.load(pointer_into(context, builder, array, args[0], args[1], _BLOCK, 64), align=1)
        return builder.bitcast(_within(builder, block, args[2], args[3]), _I64)

    return types.uint64(array, types.int64, types.uint8, types.uint8), emit


@intrinsic
def lower_ascii(_: Any, array: Any, at: Any) -> Any:
    """Turn A-Z into a-z in the 64 bytes from `array[at]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = pointer_into(context, builder, array, args[0], args[1], _BLOCK, 64)
        block = builder.load(pointer, align=1)
        lowered = builder.or_(block, splat(builder, _I8(32), 64))
        builder.store(builder.select(_within(builder, block, _I8(65), _I8(90)), lowered, block), pointer, 1)

    return types.none(array, types.int64), emit


@intrinsic
def copy_bytes(_: Any, array: Any, at: Any, address: Any, size: Any) -> Any:
    """Copy `size` bytes from a memory address to `array[at]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer_into(context, builder, array, args[0], builder.add(args[1], args[3]), _I8, 1)
        target = pointer_into(context, builder, array, args[0], args[1], _I8, 1)
        cgutils.raw_memcpy(builder, target, builder.inttoptr(args[2], _I8.as_pointer()), args[3], 1)

    return types.none(array, types.int64, types.int64, types.int64), emit


@intrinsic
def bytes_at(_: Any, address: Any, size: Any) -> Any:
    """The memory at an address as an array of bytes."""
    kind = types.Array(types.uint8, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(args[0], _I8.as_pointer())
        context.populate_array(array, data=data, shape=[args[1]], strides=[_I64(1)], itemsize=1, meminfo=None)
        return array._getvalue()

    return kind(types.int64, types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing the item at flat position `at` into the cache. It never faults."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        pointer = builder.bitcast(builder.gep(data, [args[1]]), _I8.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _I32(0), _I32(3), _I32(1)])

    return types.none(array, types.int64), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""
    return types.int64(types.uint64), lambda c, builder, s, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda c, builder, s, args: builder.ctpop(args[0])


@intrinsic
def swap_bytes(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda c, builder, s, args: builder.bswap(args[0])


@intrinsic
def mix(_: Any, left: Any, right: Any) -> Any:
    """The two halves of a 128-bit product, XORed: one multiplication that scrambles every bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.mul(builder.zext(args[0], _I128), builder.zext(args[1], _I128))
        return builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), _I64)

    return types.uint64(types.uint64, types.uint64), emit
