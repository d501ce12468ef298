"""Bytes in any encoding as blocks of whole lines in valid UTF-8."""

import codecs
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.corpus import limits
from wordodds.corpus.inputs import Input, RowError

_EVIDENCE_BYTES = 1 << 20
# Other encodings form a valid UTF-8 character now and then, but not this many bytes of them in succession.
_SURELY_UTF8_BYTES = 12

# A lone surrogate is invalid as UTF-8, so one check finds the bad bytes of every encoding.
codecs.register_error("wordodds-mark", lambda error: ("\udcff", error.end))


class LineReader:
    """Reads an open input in blocks that end at the end of a line."""

    def __init__(self, source: Input, file: Any) -> None:
        self._source, self._file = source, file
        self._decoder = _decoder(source.encoding)
        self._pending = b""
        self._returned = 0
        self._started = self._drained = False

    @property
    def finished(self) -> bool:
        return self._drained and not self._pending

    def unread(self, rest: bytes | bytearray) -> None:
        """Take back the end of the last block, which the next block will then start with."""
        if len(rest) > limits.MOST_ROW_BYTES:
            raise RowError(f"a quote or bracket is never closed, or {limits.TOO_LONG}")
        self._pending = bytes(rest) + self._pending
        self._returned = len(rest)

    def read(self, size: int) -> bytearray:
        """About `size` bytes, or none at the end. The last line always has a line end."""
        block, returned = bytearray(self._pending), self._returned
        self._returned = 0
        while True:
            block = self._extended(block, max(size, len(block)))
            if (
                not self._started
                and self._source.encoding is None
                and block.count(0, 0, 400) > min(len(block), 400) / 5
            ):
                block = self._guessed(block, 0)  # UTF-16 of plain English is valid UTF-8, with NULs between.
            # A final CR may be half of a CRLF.
            end = len(block) if self._drained else _line_start(block, len(block) - block.endswith(b"\r"))
            if end <= returned and not self._drained:
                if len(block) > limits.MOST_ROW_BYTES:
                    raise RowError(limits.TOO_LONG)
                continue
            bad = self._first_invalid(block, end)
            if bad is None:
                break
            end = _line_start(block, bad)
            if self._source.encoding is None and not surely_utf8(block[:bad]):
                block = self._guessed(block, end)
            elif end > returned:
                break
            else:
                raise RowError(undecodable(self._source.encoding))
        self._pending = bytes(block[end:])
        del block[end:]
        if self._source.encoding is None and not block.isascii():
            self._source.encoding = "utf-8"
        if not self._started and block.startswith(codecs.BOM_UTF8):
            del block[:3]
        self._started = True
        if block and block[-1] not in b"\r\n":
            block += b"\n"
        return block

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

    def _decoded(self, raw: bytearray) -> bytearray:
        assert self._decoder is not None
        try:
            return bytearray(self._decoder.decode(bytes(raw), self._drained), "utf-8", "surrogatepass")
        except UnicodeError:  # UTF-16 and UTF-32 refuse a missing byte-order mark without asking the handler.
            raise RowError(undecodable(self._source.encoding)) from None

    def _guessed(self, block: bytearray, start: int) -> bytearray:
        block = self._extended(block, _EVIDENCE_BYTES)
        start = start if start > _EVIDENCE_BYTES // 2 else 0
        self._source.encoding = guess_encoding(bytes(block[start : start + _EVIDENCE_BYTES]))
        self._source.guessed = True
        self._decoder = _decoder(self._source.encoding)
        return block if self._decoder is None else self._decoded(block)

    @staticmethod
    def _first_invalid(block: bytearray, end: int) -> int | None:
        buffers = [None, pa.py_buffer(np.array([0, end], np.int64)), pa.py_buffer(block)]
        try:
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
        except pa.ArrowInvalid:
            try:
                block.decode()
            except UnicodeDecodeError as error:
                return error.start
        return None


def line_blocks(source: Input) -> Iterator[bytearray]:
    with source.open() as file:
        reader = LineReader(source, file)
        while block := reader.read(limits.BATCH_BYTES):
            yield block


def first_lines(source: Input) -> tuple[bytes, bool]:
    """The start of a text file, and whether that is all of it."""
    head = b""
    with source.open() as file:
        reader = LineReader(source, file)
        try:
            while not reader.finished and len(head) < limits.BATCH_BYTES and _line_ends(head) < 50:
                head += reader.read(limits.SAMPLE_BYTES)
        except RowError as error:
            if _line_ends(head) < 50:  # With enough to go on, the reader of rows will give the exact row.
                raise error.at(source.name, _line_ends(head) + 1, "line") from None
    return head, reader.finished


def guess_encoding(data: bytes) -> str:
    import chardet

    name = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data))["encoding"]
    if name is None:
        raise RowError(
            "it is not text. Save the data as CSV, JSON Lines, Parquet or Excel, or give --encoding"
        )
    return codecs.lookup(name).name


def surely_utf8(valid: bytes | bytearray) -> bool:
    """Whether the bytes before an invalid one show the file to be damaged UTF-8, and no other encoding."""
    high = np.count_nonzero(np.frombuffer(valid, np.uint8) >= 128)
    return valid.startswith(codecs.BOM_UTF8) or bool(high >= _SURELY_UTF8_BYTES)


def undecodable(encoding: str | None) -> str:
    return f"it is not valid {encoding or 'utf-8'}. Mend it, or name the file's encoding with --encoding"


def _decoder(encoding: str | None) -> codecs.IncrementalDecoder | None:
    if encoding is None or codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return None
    return codecs.getincrementaldecoder(encoding)("wordodds-mark")


def _line_start(block: bytearray, position: int) -> int:
    return block.rfind(b"\n", 0, position) + 1 or block.rfind(b"\r", 0, position) + 1


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")
