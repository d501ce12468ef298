"""How kernels are compiled and cached.

Kernels allocate nothing: Python checks the arguments and passes in every output and scratch array. That lets
them compile without reference counting, which makes them faster to compile, to load and to call.
"""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.compiler import CompileResult

from wordodds.runtime.compiling import KernelCompiler, Step, StepCompiler
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import atomic_path
from wordodds.runtime.notes import note

_SOURCES = Path(__file__).parents[2]
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# The cast that kernels use. A type checker takes its result for the plain integer that it is to Numba.
i64: Any = np.int64

on_first_miss: list[Callable[[], None]] = []


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls, on first use, and keep the machine code on disk."""
    if function is None:
        return lambda function: kernel(function, **options)
    dispatcher = numba.njit(pipeline_class=KernelCompiler, **{**_OPTIONS, **options})(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


def step(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call."""
    if function is None:
        return lambda function: step(function, **options)
    settings = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True, **options}
    return Step(function, {}, settings, StepCompiler)


inline = step(forceinline=True)


@cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or `None` if no such place can be written."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for folder in [Path(chosen or home, "wordodds"), Path(__file__).parent / "__pycache__"]:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


@cache
def source_stamp(module: str) -> str:
    """A hash of a module and of all that it imports from this package, any of which a kernel may inline."""
    source = _SOURCES.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    imports = re.findall(rb"^from (wordodds\.\w+\.\w+) import", source, re.MULTILINE)
    stamps = "".join(source_stamp(name.decode()) for name in imports)
    return hashlib.sha256(source + stamps.encode()).hexdigest()[:16]


@cache
def _first_miss() -> None:
    note("Compiling for this machine. It takes some seconds, and only the first time.")
    for hook in on_first_miss:
        hook()


class _Cache(caching.NullCache):
    """A file for each version of a kernel, named by all that it depends on, so processes cannot confuse them.

    Numba's own cache misses changes in other files, and imports the whole compiler to load, which takes 0.2 s.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return _first_miss()
        return CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        if re.search(r"^declare .*@NRT_", result.library.get_llvm_str(), re.MULTILINE):
            return  # It needs the allocator that loading does not start.
        with suppress(WordoddsError), atomic_path(self._path(signature, result.codegen)) as path:
            path.write_bytes(serialize.dumps(result._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        folder, function = cache_folder(), self._function
        if folder is None:
            return Path(os.devnull)
        checked = vars(numba.config)["BOUNDSCHECK"]
        versions = (numba.__version__, np.__version__, sys.version, checked, codegen.magic_tuple())
        key = hashlib.sha256(repr((source_stamp(function.__module__), signature, versions)).encode())
        return folder / f"{function.__name__}-{key.hexdigest()[:24]}.kernel"
