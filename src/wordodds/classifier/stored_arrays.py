"""Arrays on their way into a model file, made small, and on their way out, checked."""

import math
import zlib
from typing import Any

import numpy as np

from wordodds.runtime.rows import Rows, offsets_of
from wordodds.text.words import PADDING, Words

_LARGEST = 1e31  # Sums of such weights stay finite.
_MOST_INFLATION = 100  # So that a small file cannot ask for much memory.


class Damaged(Exception):
    """Its argument names the part of the file."""


def require(sound: Any, part: str) -> None:
    if not sound:
        raise Damaged(part)


class Storing:
    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}

    def put(self, name: str, array: np.ndarray | None) -> None:
        if array is not None:
            self.arrays[name] = np.ascontiguousarray(array)

    def numbers(self, name: str, array: np.ndarray) -> None:
        """Numbers that are not negative, in the narrowest type that holds them exactly."""
        narrow = array.astype(np.min_scalar_type(min(int(array.max(initial=0)), 2**63)))
        self.put(name, narrow if array.dtype.kind != "f" or (narrow == array).all() else array)

    def mask(self, name: str, mask: np.ndarray | None) -> None:
        self.put(name, None if mask is None else np.packbits(mask))

    def words(self, name: str, words: Words) -> None:
        self.put(f"{name}.bytes", words.data[: words.offsets[-1]])
        self.numbers(f"{name}.sizes", np.diff(words.offsets))

    def layout(self, name: str, table: Rows) -> None:
        self.numbers(f"{name}.lengths", np.diff(table.starts))
        self.numbers(f"{name}.classes", table.columns)

    def deflate(self) -> dict[str, list[Any]]:
        """Compress the arrays that gain by it, and return the type and shape of each."""
        kinds = {}
        for name, array in self.arrays.items():
            packed = zlib.compress(array.data, 6 if array.nbytes < 1 << 20 else 1)
            # Padding keeps an array of nearly one value within the bound that a reader sets.
            packed = packed.ljust(array.nbytes // _MOST_INFLATION + 1, b"\0")
            if len(packed) + 100 < array.nbytes:
                self.arrays[name], kinds[name] = (
                    np.frombuffer(packed, np.uint8),
                    [array.dtype.str, array.shape],
                )
        return kinds


class Stored:
    def __init__(self, arrays: dict[str, np.ndarray], deflated: dict[str, list[Any]]) -> None:
        self.arrays = arrays
        for name, (kind, shape) in deflated.items():
            require(np.dtype(kind).kind in "fiu" and all(type(length) is int for length in shape), name)
            size = math.prod(shape) * np.dtype(kind).itemsize
            require(0 < size <= _MOST_INFLATION * arrays[name].nbytes, name)
            data = zlib.decompressobj().decompress(arrays[name].data, size)
            arrays[name] = np.frombuffer(data, kind).reshape(shape).astype(np.dtype(kind).name)

    def floats(self, name: str, shape: int | tuple[int, int] | None, optional: bool = False) -> Any:
        """Finite numbers of any type, in an array of this shape, or of any length."""
        if optional and name not in self.arrays:
            return None
        array = self.arrays.get(name)
        require(array is not None and array.dtype.kind in "fiu", name)
        assert array is not None
        require(array.ndim == 1 if shape is None else array.shape == tuple(np.atleast_1d(shape)), name)
        if array.dtype.kind == "f":
            require(float(array.min(initial=0)) > -_LARGEST and float(array.max(initial=0)) < _LARGEST, name)
        return array

    def numbers(self, name: str, length: int | None, limit: int) -> np.ndarray:
        """Whole numbers from 0 to below `limit`."""
        array = self.floats(name, length)
        require(array.dtype.kind == "u" and (len(array) == 0 or array.max() < limit), name)
        return array

    def mask(self, name: str, length: int) -> np.ndarray:
        return np.unpackbits(self.numbers(name, -(-length // 8), 256).astype(np.uint8), count=length).view(
            bool
        )

    def words(self, name: str) -> Words:
        data, sizes = self.numbers(f"{name}.bytes", None, 256), self.numbers(f"{name}.sizes", None, 2**31)
        words = Words(
            np.concatenate([data.astype(np.uint8), np.zeros(PADDING, np.uint8)]),
            offsets_of(sizes.astype(np.int64)),
        )
        require(words.offsets[-1] == len(data) and sizes.all() and words.is_sorted(), name)
        return words

    def layout(self, name: str, terms: int, classes: int) -> Rows:
        """Sparse rows without their values. Each row's classes are in rising order."""
        starts = offsets_of(self.numbers(f"{name}.lengths", terms, classes + 1).astype(np.int64))
        columns = self.numbers(f"{name}.classes", int(starts[-1]), classes).astype(np.uint32)
        may_fall = np.zeros(len(columns) + 1, bool)
        may_fall[starts] = True
        require(((columns[1:] > columns[:-1]) | may_fall[1:-1]).all(), name)
        return Rows(starts, columns, np.empty(0), classes)
