"""A file or pipe as bytes that can be read again and again, whether compressed or not."""

import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from wordodds.corpus.limits import MOST_WHOLE_BYTES
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import PathLike

_COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"\x28\xb5\x2f\xfd": "zstd", rb"BZh[1-9]1AY&SY": "bz2"}
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2")
# About how much prose shrinks. Only a progress bar depends on it.
_COMPRESSION_RATIO = 3


class RowError(Exception):
    """The row after those already delivered cannot be read. Whoever counts rows adds the file and number."""

    def at(self, name: str, row: int, unit: str = "row") -> WordoddsError:
        return WordoddsError(f"Cannot read {unit} {row:,} of {name}: {self}.")


class Input:
    """`encoding` stays `None` for as long as only ASCII has been seen."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path = os.fspath(path)
        self.name = "standard input" if self.path == "-" else self.path
        self.encoding = encoding
        self.guessed = False
        self.stem, self.suffix = split_name(self.path)
        with reading(self.name):
            if self.path == "-":
                if sys.stdin is None or sys.stdin.isatty():
                    raise WordoddsError("Nothing is piped to standard input. Pipe data in, or name a file.")
                self._spool(sys.stdin.buffer)
            elif not os.path.isfile(self.path):
                with open(self.path, "rb") as pipe:
                    self._spool(pipe)
            with open(self.path, "rb") as file:
                self.compression = compression_of(file.read(16))
            self.size = os.path.getsize(self.path) * (_COMPRESSION_RATIO if self.compression else 1)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The bytes, decompressed."""
        with reading(self.name), open(self.path, "rb") as file:
            yield (
                pa.CompressedInputStream(pa.OSFile(os.dup(file.fileno())), self.compression)
                if self.compression
                else file
            )

    def start(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def whole(self) -> bytes:
        """All the bytes, for a format that cannot be streamed."""
        data = bytearray()
        with self.open() as file:
            while block := file.read(1 << 24):
                data += block
                self.check_whole(len(data))
        return bytes(data)

    def check_whole(self, size: int) -> None:
        if size > MOST_WHOLE_BYTES:
            raise WordoddsError(
                f"{self.name} must be read whole, and is over the limit of {MOST_WHOLE_BYTES >> 30} GB"
                " for that. Save it as CSV, JSON Lines or plain Parquet."
            )

    def _spool(self, pipe: Any) -> None:
        handle, self.path = tempfile.mkstemp(prefix="wordodds-")
        weakref.finalize(self, _remove, self.path, os.getpid())
        with open(handle, "wb") as copy:
            shutil.copyfileobj(pipe, copy, 1 << 20)


def compression_of(start: bytes) -> str | None:
    return next((name for magic, name in _COMPRESSIONS.items() if re.match(magic, start)), None)


def split_name(path: str) -> tuple[str, str]:
    """A file's name as its stem and lower-case extension, leaving out that of any compression."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if suffix.lower() in COMPRESSED_SUFFIXES:
        stem, suffix = os.path.splitext(stem)
    return stem, suffix.lower()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the system's errors into messages that name the file."""
    try:
        yield
    except FileNotFoundError:
        raise WordoddsError(f"{name} does not exist. Check the name and the current folder.") from None
    except OSError as error:
        cause = error.strerror or f"it is damaged or cut short ({str(error).strip()})"
        raise WordoddsError(f"Cannot read {name}: {cause}.") from error


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's copy alone.
        Path(path).unlink(missing_ok=True)
