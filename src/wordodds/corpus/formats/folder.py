"""A file per document, in a folder per class or in one folder without labels."""

import codecs
import os
from collections.abc import Iterator, Sequence

import pyarrow as pa

from wordodds.corpus import limits
from wordodds.corpus.arrays import arrow_column, utf8_column
from wordodds.corpus.decoding import detect_encoding, is_plain, line_blocks
from wordodds.corpus.formats.table import Piece, Table
from wordodds.corpus.inputs import Input, RowError, reading
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import plural

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "_success"}
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def list_files(folder: str) -> list[str]:
    """The paths within a folder, sorted, less hidden files and those that systems leave."""
    found = []
    with reading(folder), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
                continue
            found += (
                [f"{entry.name}/{name}" for name in list_files(entry.path)]
                if entry.is_dir()
                else [entry.name]
            )
    return found


class FolderTable(Table):
    format = "folder"
    fixed = True
    text_origin = "a document per file"

    def __init__(self, folder: str, files: list[str], encoding: str | None) -> None:
        classed = [name for name in files if "/" in name]
        self._files, self._encoding = classed or files, encoding
        if classed:
            self.label_origin = "the folder names"
            if len(classed) < len(files):
                self.remark = f"{plural(len(files) - len(classed), 'file')} outside the class folders skipped"
        if {name.partition("/")[0].lower() for name in classed} >= {"train", "test"}:
            raise WordoddsError(
                f"{folder} holds train and test folders, which are not classes. Give one of them."
            )
        with reading(folder):
            some = [os.path.getsize(f"{folder}/{name}") for name in self._files[:: len(files) // 200 + 1]]
        size = sum(some) * len(self._files) // len(some)
        super().__init__(folder, ["file", "text", *(["label"] if classed else [])], size, None)

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        contents: list[bytes] = []
        size = 0
        for end, name in enumerate(self._files, 1):
            contents.append(_content(f"{self.name}/{name}"))
            size += len(contents[-1])
            if size >= limits.BATCH_BYTES or end == len(self._files):
                files = self._files[end - len(contents) : end]
                folders = [file.partition("/")[0] for file in files]
                columns = [arrow_column(files), self._texts(files, contents), arrow_column(folders)]
                yield Piece(pa.RecordBatch.from_arrays(columns[: len(self.names)], self.names), size)
                contents, size = [], 0

    def _texts(self, files: list[str], contents: list[bytes]) -> pa.Array:
        """Each file may have its own encoding, but one question settles a batch that is all UTF-8."""
        unsettled = [place for place, data in enumerate(contents) if self._encoding or not is_plain(data)]
        together = b"".join(contents[place] + b"\n" for place in unsettled)
        utf8 = together and not self._encoding and detect_encoding(together) in ("utf-8", "utf-8-sig")
        for place in unsettled:
            contents[place] = (
                contents[place].removeprefix(codecs.BOM_UTF8) if utf8 else self._recoded(files[place])
            )
        return utf8_column(contents)

    def _recoded(self, name: str) -> bytes:
        source = Input(f"{self.name}/{name}", self._encoding)
        try:
            text = b"".join(line_blocks(source))
        except RowError as error:
            raise WordoddsError(f"Cannot read {source.name}: {error}.") from None
        if source.guessed and not self.warning:
            self.warning = (
                f"Some files in {self.name} are not UTF-8: {name} was read as {source.encoding}."
                " If that is wrong, add --encoding."
            )
        return text


def _content(path: str) -> bytes:
    """A file's bytes, in the fewest system calls. A pipe has no size, and so is not waited for."""
    with reading(path):
        handle = os.open(path, _OPEN_FLAGS)
        try:
            size = os.fstat(handle).st_size
            if size > limits.MOST_TEXT_BYTES:
                raise WordoddsError(f"Cannot read {path}: {limits.TOO_LONG}.")
            data = b""
            while len(data) < size and (more := os.read(handle, size - len(data))):
                data += more
            return data
        finally:
            os.close(handle)
