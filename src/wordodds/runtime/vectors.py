"""Sixteen floats as one value inside kernels, so that a formula for one class serves sixteen at once.

They take `+`, `-`, `*`, `/` and `max`, with each other or with a float32. `!=` gives 1 or 0 in each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from wordodds.runtime.machine import intrinsic, pointer_into, splat

LANES = 16  # Floats of 32 bits in one cache line.
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    pass


@extending.register_model(_Vector)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _Vector("lanes")


@intrinsic
def lanes_at(_: Any, array: Any, at: Any) -> Any:
    """The sixteen floats from flat position `at` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(pointer_into(context, builder, array, args[0], args[1], _FLOATS, LANES), align=4)

    return _VECTOR(array, types.int64), emit


@intrinsic
def set_lanes(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], pointer_into(context, builder, array, args[0], args[1], _FLOATS, LANES), 4)

    return types.none(array, types.int64, _VECTOR), emit


@intrinsic
def lowest_lane(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS.element, [_FLOATS])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fmin.v{LANES}f32")
        return builder.call(reduce, args, fastmath=("nnan", "nsz"))

    return types.float32(_VECTOR), emit


def _define(function: Callable[..., Any], build: Callable[[Any, Any, Any], Any]) -> None:
    pairs = [(_VECTOR, _VECTOR), (_VECTOR, types.float32), (types.float32, _VECTOR)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return build(builder, *(arg if arg.type == _FLOATS else splat(builder, arg, LANES) for arg in args))

    extending.type_callable(function)(lambda _: lambda one, two: _VECTOR if (one, two) in pairs else None)
    for pair in pairs:
        extending.lower_builtin(function, *pair)(emit)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.ne, lambda builder, one, two: builder.uitofp(builder.fcmp_ordered("!=", one, two), _FLOATS))
_define(max, lambda builder, one, two: builder.select(builder.fcmp_ordered(">", one, two), one, two))
