"""Texts as kernels see them: the address and size of each one's UTF-8, wherever it already lies."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from wordodds.corpus.limits import MOST_TEXT_BYTES
from wordodds.corpus.strings import NO_STRING, spans_of
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.kernels import inline, kernel
from wordodds.runtime.machine import bytes_at, copy_bytes, load_word, mix, prefetch
from wordodds.runtime.rows import offsets_of
from wordodds.runtime.threads import even_ranges, parallel_map

# UTF-8 never has this byte. In a text that is already split, it stands before each token.
TOKEN_MARK = 0xFF

u64 = np.uint64
_ODD = (u64(0x9E3779B97F4A7C15), u64(0xD6E8FEB86659FD93), u64(0xCA5A826395121157))


class Texts:
    """A column of texts. Taking rows copies no text, and a missing text is an empty one."""

    def __init__(self, spans: np.ndarray, owner: object) -> None:
        self.spans = spans  # int64, a row of (address, size) per text
        self._owner = owner  # Keeps those addresses valid.

    @classmethod
    def of(cls, texts: Any) -> "Texts":
        """Any iterable of strings or of token lists, or a NumPy, pandas, Polars or Arrow column."""
        if isinstance(texts, Texts):
            return texts
        column = None if type(texts) is list else _as_arrow(texts)
        made = _from_items(items_of(texts, "texts")) if column is None else _from_arrow(column)
        if (longest := made.longest) > MOST_TEXT_BYTES:
            raise WordoddsError(
                f"Text {made.sizes.argmax() + 1:,} has {longest:,} bytes, and the limit is "
                f"{MOST_TEXT_BYTES:,}. Split it into several documents."
            )
        return made

    @classmethod
    def packed(cls, data: np.ndarray, offsets: np.ndarray) -> "Texts":
        """Texts that lie end to end in one array of bytes."""
        return cls(_spans(data.ctypes.data, offsets), data)

    @classmethod
    def join(cls, parts: "Sequence[Texts]") -> "Texts":
        spans = np.concatenate([np.empty((0, 2), np.int64), *(part.spans for part in parts)])
        return cls(spans, [part._owner for part in parts])

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: slice | np.ndarray) -> "Texts":
        if isinstance(rows, np.ndarray) and rows.dtype != bool:
            return Texts(self.spans.take(rows, axis=0), self._owner)  # Several times faster than indexing.
        return Texts(np.ascontiguousarray(self.spans[rows]), self._owner)

    def __iter__(self) -> Iterator[str]:
        """Each text as a string; one that is already split has spaces between its tokens."""
        for raw in self.raw():
            yield raw.replace(b"\xff", b" ")[raw[:1] == b"\xff" :].decode(errors="replace")

    def __reduce__(self) -> Any:
        return Texts.packed, self._gather()

    @property
    def sizes(self) -> np.ndarray:
        return self.spans[:, 1]

    @property
    def longest(self) -> int:
        return int(self.sizes.max(initial=0))

    def raw(self) -> list[bytes]:
        data, offsets = self._gather()
        whole, edges = data.tobytes(), offsets.tolist()
        return [whole[edges[row] : edges[row + 1]] for row in range(len(self))]

    def copy(self) -> "Texts":
        """The same texts in memory of their own, which lets the rest of their batch be freed."""
        return Texts.packed(*self._gather())

    def ranges(self, size: int) -> list[tuple[int, int]]:
        """Runs of rows with about `size` bytes each."""
        return even_ranges(offsets_of(self.sizes + 16), size)

    def blank(self) -> np.ndarray:
        """Which texts are missing or only white space."""
        found = np.empty(len(self), bool)
        _find_blank(self.spans, found)
        return found

    def hashes(self, seed: int = 0) -> np.ndarray:
        """A 64-bit hash of each text, the same in every process: equal texts are equal here."""
        hashes = np.empty(len(self), u64)
        key = u64(seed % 2**64)
        parallel_map(lambda r: _hash(self.spans[slice(*r)], key, hashes[slice(*r)]), self.ranges(1 << 22))
        return hashes

    def _gather(self) -> tuple[np.ndarray, np.ndarray]:
        offsets = offsets_of(self.sizes)
        data = np.empty(offsets[-1] + 16, np.uint8)
        gather_spans(self.spans, data)
        return data, offsets


def items_of(column: Any, name: str) -> list[Any]:
    """The items of one column as a list, with a clear error for what only looks like a column."""
    if type(column) is list:
        return column
    if isinstance(column, str | bytes):
        raise WrongTypeError(f"Expected a list of {name}, not a single string. Put it in a list: [value].")
    if isinstance(column, Mapping) or (not isinstance(column, Iterable) and not hasattr(column, "to_pylist")):
        raise WrongTypeError(f"Expected a list or a column of {name}, not {type(column).__name__}.")
    if len(getattr(column, "shape", ())) > 1:
        if column.shape[1:] != (1,):
            raise WrongTypeError(f"Expected one column of {name}, not a table of shape {column.shape}.")
        column = np.asarray(column)[:, 0]
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def is_missing(value: object) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, float | np.floating) and value != value)
    )


def marked(tokens: Iterable[str]) -> bytes:
    """A list of tokens in the form of a text that is already split."""
    try:
        return b"".join([b"\xff" + token.encode(errors="replace") for token in tokens])
    except (AttributeError, TypeError):
        raise WrongTypeError("A list of tokens must hold only strings.") from None


def _as_arrow(texts: Any) -> Any:
    """The Arrow strings behind a column, if it has any."""
    library = type(texts).__module__.partition(".")[0]
    backed = library == "pandas" and hasattr(getattr(texts, "array", None), "_pa_array")
    if not (backed or library in ("pyarrow", "polars")) or len(getattr(texts, "shape", ())) > 1:
        return None
    import pyarrow as pa

    column = texts.to_arrow() if library == "polars" else pa.array(texts) if backed else texts
    kind = getattr(column.type, "value_type", None) if pa.types.is_dictionary(column.type) else column.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        return None
    return column if column.type in (pa.string(), pa.large_string()) else _plain_strings(column)


def _plain_strings(column: Any) -> Any:
    pa = sys.modules["pyarrow"]
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    return column.cast(pa.large_string())


def _from_arrow(column: Any) -> Texts:
    parts = []
    for chunk in getattr(column, "chunks", [column]):
        if len(chunk) == 0:
            continue
        valid, offsets, data = chunk.buffers()
        rows = slice(chunk.offset, chunk.offset + len(chunk) + 1)
        width = np.int64 if str(chunk.type).startswith("large") else np.int32
        spans = _spans(data.address if data else 0, np.frombuffer(offsets, width, rows.stop)[rows])
        if chunk.null_count:
            present = np.unpackbits(np.frombuffer(valid, np.uint8), count=rows.stop - 1, bitorder="little")
            spans[:, 1] *= present[rows]
        parts.append(Texts(spans, chunk))
    return Texts.join(parts)


def _spans(address: int, offsets: np.ndarray) -> np.ndarray:
    spans = np.empty((len(offsets) - 1, 2), np.int64)
    spans[:, 0], spans[:, 1] = offsets[:-1], np.diff(offsets)
    spans[:, 0] += address
    return spans


def _from_items(items: list[Any]) -> Texts:
    # The caller may change its list, so the strings are held here: in an array, which the garbage collector skips.
    held = np.fromiter(items, object, len(items))
    spans, made = spans_of(held)
    others = np.flatnonzero(spans[:, 0] == NO_STRING)
    if len(others) == 0:
        return Texts(spans, (held, made))
    encoded = [_encode(held[row], row) for row in others.tolist()]
    data = np.frombuffer(b"".join(encoded), np.uint8)
    spans[others] = _spans(data.ctypes.data, offsets_of(np.array([len(raw) for raw in encoded])))
    return Texts(spans, (held, made, data))


def _encode(item: object, row: int) -> bytes:
    if is_missing(item):
        return b""
    if isinstance(item, str | Number):  # A subclass of str comes here if it holds a lone surrogate.
        return str(item).encode(errors="surrogatepass")
    if isinstance(item, list | tuple | np.ndarray):
        return marked(item)
    mend = "Decode it first." if isinstance(item, bytes) else "Pass strings, or lists of tokens."
    raise WrongTypeError(f"Text {row + 1:,} is of type {type(item).__name__}. {mend}")


@kernel
def gather_spans(spans: np.ndarray, data: np.ndarray) -> None:
    at = 0
    for row in range(len(spans)):
        prefetch(bytes_at(spans[min(row + 16, len(spans) - 1), 0], 0), 0)
        copy_bytes(data, at, spans[row, 0], spans[row, 1])
        at += spans[row, 1]


@kernel
def _find_blank(spans: np.ndarray, blank: np.ndarray) -> None:
    for row in range(len(spans)):
        prefetch(bytes_at(spans[min(row + 16, len(spans) - 1), 0], 0), 0)
        text = bytes_at(spans[row, 0], spans[row, 1])
        at = 0
        while at < len(text) and text[at] <= 32:
            at += 1
        blank[row] = at == len(text)


@inline
def _hash_bytes(data: np.ndarray, start: int, end: int, seed: np.uint64) -> np.uint64:
    """Two chains of multiplications, 32 bytes a round. It reads nothing past `end`."""
    one, two = seed ^ _ODD[0], mix(seed ^ _ODD[1], u64(end - start) ^ _ODD[2])
    while start + 32 <= end:
        one = mix(load_word(data, start) ^ _ODD[1], load_word(data, start + 8) ^ one)
        two = mix(load_word(data, start + 16) ^ _ODD[2], load_word(data, start + 24) ^ two)
        start += 32
    while start + 8 <= end:
        one = mix(load_word(data, start) ^ one, _ODD[1])
        start += 8
    rest = u64(0)
    for at in range(start, end):
        rest = rest << u64(8) | u64(data[u64(at)])
    return mix(mix(one ^ rest, _ODD[2]) ^ two, _ODD[0])


@kernel
def _hash(spans: np.ndarray, seed: np.uint64, hashes: np.ndarray) -> None:
    for row in range(len(spans)):
        ahead = min(row + 3, len(spans) - 1)
        for at in range(0, min(spans[ahead, 1], 1024), 64):
            prefetch(bytes_at(spans[ahead, 0], 0), at)
        hashes[row] = _hash_bytes(bytes_at(spans[row, 0], spans[row, 1]), 0, spans[row, 1], seed)
