"""How kernels are compiled and cached.

Kernels allocate nothing: Python checks the arguments and passes in every output and scratch array. That lets
them compile without reference counting, which makes them faster to compile, to load and to call.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from wordodds.runtime.notes import note

_SOURCES = Path(__file__).parents[2]
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls, on first use, and keep the machine code on disk."""
    if function is None:
        return lambda function: kernel(function, **options)
    dispatcher = numba.njit(**{**_OPTIONS, **options})(function)
    if cache_folder() is not None:
        dispatcher._cache = _Cache(function)
    return dispatcher


def step(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call."""
    if function is None:
        return lambda function: step(function, **options)
    return numba.njit(**{**_OPTIONS, "no_cpython_wrapper": True, **options})(function)


inline = step(forceinline=True)


@cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or `None` if no such place can be written."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for folder in [Path(chosen or home, "wordodds"), Path(__file__).parent / "__pycache__"]:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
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
def _announce_compiling() -> None:
    note("Compiling for this machine. It takes some seconds, and only the first time.")


class _Locator(caching.UserWideCacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._stamp = source_stamp(function.__module__)
        self._cache_path = f"{cache_folder()}/{'checked' if numba.config.BOUNDSCHECK else 'kernels'}"

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return f"{self._stamp}-{numba.__version__}"

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)


class _CacheImplementation(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImplementation

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, which takes 0.2 s and which loading does not need.
        loaded = self._load_overload(signature, context)
        if loaded is None:
            _announce_compiling()
        return loaded

    def save_overload(self, signature: Any, result: Any) -> None:
        if re.search(r"^declare .*@NRT_", result.library.get_llvm_str(), re.MULTILINE):
            return  # It needs the runtime that `load_overload` does not start.
        with suppress(OSError):  # A full disk costs only another compilation.
            super().save_overload(signature, result)
