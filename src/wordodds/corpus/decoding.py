"""Bytes in any encoding as blocks of whole lines in valid UTF-8."""

import codecs
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.corpus import limits
from wordodds.corpus.inputs import Input, RowError

Block = bytes | bytearray
# How much chardet sees beyond the first block that is not plain ASCII.
_EVIDENCE_BYTES = 1 << 20
_ENOUGH_LINES = 50

# A lone surrogate is invalid as UTF-8, so one check finds the bad bytes of every encoding.
codecs.register_error("wordodds-mark", lambda error: ("\udcff", error.end))


class LineReader:
    """Reads an open input in blocks that end at the end of a line.

    With `split_after`, a line longer than a batch is cut after that mark: JSON is often one long line.
    """

    def __init__(self, source: Input, file: Any, split_after: bytes | None = None) -> None:
        self._source, self._file, self._split_after = source, file, split_after
        self._decoder = _decoder(source.encoding)
        self._pending = b""
        self._returned = 0
        self._started = self._drained = False

    @property
    def finished(self) -> bool:
        return self._drained and not self._pending

    def unread(self, rest: Block) -> None:
        """Take back the end of the last block, which the next block will then start with."""
        if len(rest) > limits.MOST_ROW_BYTES:
            raise RowError(f"a quote is never closed, or {limits.TOO_LONG}")
        self._pending = bytes(rest) + self._pending
        self._returned = len(rest)

    def read(self, size: int) -> bytearray:
        """About `size` bytes, or none at the end. The last line always has a line end."""
        block, returned = bytearray(self._pending), self._returned
        self._returned = end = 0
        while True:
            block = self._extended(block, min(max(size, len(block)), limits.MOST_ROW_BYTES // 4))
            if self._source.encoding is None and not is_plain(block):
                block = self._recoded(block)
            end = self._end(block)
            if end > returned or self._drained:
                break
            if len(block) > limits.MOST_ROW_BYTES:
                raise RowError(limits.TOO_LONG)
        if self._source.encoding is not None and (bad := _first_invalid(block, end)) is not None:
            end = _line_start(block, bad)  # The rows before it come first, so that its own can be named.
            if end <= returned:
                raise _undecodable(self._source.encoding)
        self._pending = bytes(block[end:])
        del block[end:]
        if not self._started and block.startswith(codecs.BOM_UTF8):
            del block[:3]
        self._started = True
        if self.finished and block and block[-1] not in b"\r\n":
            block += b"\n"
        return block

    def _end(self, block: bytearray) -> int:
        if self._drained:
            return len(block)
        end = _line_start(block, len(block) - block.endswith(b"\r"))  # A final CR may be half of a CRLF.
        if self._split_after and len(block) - end >= limits.BATCH_BYTES:
            return max(end, block.rfind(self._split_after) + 1)
        return end

    def _extended(self, block: bytearray, size: int) -> bytearray:
        if self._drained:
            return block
        if not self._source.compression:  # Clearing 8 MB would be most of the cost of a small file.
            size = min(size, max(self._source.size + 1, 4096))
        longer = bytearray(len(block) + size)
        longer[: len(block)] = block
        count = self._file.readinto(memoryview(longer)[len(block) :])
        self._drained = count < size
        del longer[len(block) + count :]
        return longer if self._decoder is None else block + self._decoded(longer[len(block) :])

    def _recoded(self, block: bytearray) -> bytearray:
        """Settle the encoding. All that came before the block was ASCII, which any answer reads alike."""
        block = self._extended(block, _EVIDENCE_BYTES)
        encoding = detect_encoding(block)
        if encoding is None:
            raise RowError(
                "it is not text. Save the data as CSV, JSON Lines, Parquet or Excel, or give --encoding"
            )
        self._source.encoding = encoding
        self._decoder = _decoder(encoding)
        self._source.guessed = not encoding.startswith("utf")
        return block if self._decoder is None else self._decoded(block)

    def _decoded(self, raw: bytearray) -> bytearray:
        assert self._decoder is not None
        try:
            return bytearray(self._decoder.decode(bytes(raw), self._drained), "utf-8", "surrogatepass")
        except UnicodeError:  # UTF-16 and UTF-32 refuse a missing byte-order mark without asking the handler.
            raise _undecodable(self._source.encoding) from None


def line_blocks(source: Input, split_after: bytes | None = None) -> Iterator[bytearray]:
    with source.open() as file:
        reader = LineReader(source, file, split_after)
        while block := reader.read(limits.BATCH_BYTES):
            yield block


def first_lines(source: Input) -> tuple[bytes, bool]:
    """The start of a text file, and whether that is all of it."""
    head = b""
    with source.open() as file:
        reader = LineReader(source, file, b"}")
        try:
            while not reader.finished and len(head) < limits.BATCH_BYTES and _line_ends(head) < _ENOUGH_LINES:
                head += reader.read(limits.SAMPLE_BYTES)
        except RowError as error:
            # With enough to go on, the reader of rows will give the exact row.
            if _line_ends(head) < _ENOUGH_LINES:
                raise error.at(source.name, _line_ends(head) + 1, "line") from None
    return head, reader.finished


def is_plain(data: Block) -> bool:
    """Whether there is no encoding to detect. English in UTF-16 is ASCII too, but with NULs between."""
    return data.isascii() and 0 not in data


def detect_encoding(data: Block) -> str | None:
    """Python's name for the encoding, or `None` for what is not text."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    name = chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True)["encoding"]
    # ASCII is reported as Windows-1252, its superset, but what follows it is far more often UTF-8.
    return name and ("utf-8" if data.isascii() and name == "Windows-1252" else codecs.lookup(name).name)


def _first_invalid(block: bytearray, end: int) -> int | None:
    buffers = [None, pa.py_buffer(np.array([0, end], np.int64)), pa.py_buffer(block)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:  # Arrow is the faster, but does not say where.
        try:
            block.decode()
        except UnicodeDecodeError as error:
            return error.start
    return None


def _undecodable(encoding: str | None) -> RowError:
    return RowError(f"it is not valid {encoding}. Mend it, or name the file's encoding with --encoding")


def _decoder(encoding: str | None) -> codecs.IncrementalDecoder | None:
    if encoding is None or codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return None
    return codecs.getincrementaldecoder(encoding)("wordodds-mark")


def _line_start(block: bytearray, position: int) -> int:
    return block.rfind(b"\n", 0, position) + 1 or block.rfind(b"\r", 0, position) + 1


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")
