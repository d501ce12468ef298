"""A file per document, in a folder per class or in one folder without labels."""

import os
from collections.abc import Iterator, Sequence

import pyarrow as pa

from wordodds.corpus import limits
from wordodds.corpus.arrays import arrow_column
from wordodds.corpus.decoding import line_blocks
from wordodds.corpus.formats.table import Piece, Table
from wordodds.corpus.inputs import Input, RowError, reading
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import plural

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "_success"}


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
        texts: list[str] = []
        size = 0
        for end, name in enumerate(self._files, 1):
            texts.append(self._document(f"{self.name}/{name}"))
            size += len(texts[-1])
            if size >= limits.BATCH_BYTES or end == len(self._files):
                files = self._files[end - len(texts) : end]
                columns = [files, texts, [file.partition("/")[0] for file in files]][: len(self.names)]
                yield Piece(pa.RecordBatch.from_arrays(list(map(arrow_column, columns)), self.names), size)
                texts, size = [], 0

    def _document(self, path: str) -> str:
        try:
            if self._encoding is None:
                with reading(path), open(path, "rb", buffering=0) as file:
                    if os.fstat(file.fileno()).st_size > limits.MOST_ROW_BYTES:
                        raise RowError(limits.TOO_LONG)
                    data = file.read()
                try:
                    if b"\0" not in data:
                        return data.decode("utf-8-sig")
                except UnicodeDecodeError:
                    pass
            return b"".join(line_blocks(Input(path, self._encoding))).decode()
        except RowError as error:
            raise WordoddsError(f"Cannot read {path}: {error}.") from None
