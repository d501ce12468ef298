"""Arguments that are converted for a kernel once, and not at every call.

Converting thirty arrays takes longer than scoring a short text does.
"""

from typing import Any

import numba
import numpy as np
from numba import types

from wordodds.runtime.kernels import kernel
from wordodds.runtime.machine import intrinsic

_BYTES = 8192


class Bundle:
    """A kernel that is given `kind` and `address` gets the values from `unbundle(kind, address)`."""

    def __init__(self, *values: Any) -> None:
        self._values, self._native = values, np.empty(_BYTES // 8, np.int64)
        self.kind, self.address = numba.typeof(values), self._native.ctypes.data
        _pack(values, self.address)


@intrinsic
def unbundle(_: Any, kind: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            builder.inttoptr(args[1], context.get_value_type(kind.instance_type).as_pointer())
        )

    return kind.instance_type(kind, types.int64), emit


@intrinsic
def _store(_: Any, values: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        assert context.get_abi_sizeof(args[0].type) <= _BYTES
        builder.store(args[0], builder.inttoptr(args[1], args[0].type.as_pointer()))

    return types.none(values, types.int64), emit


@kernel
def _pack(values: tuple, address: int) -> None:
    _store(values, address)
