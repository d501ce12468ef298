"""Telling the format of each input from its content."""

import os
import re
from collections.abc import Collection, Sequence

from wordodds.corpus.decoding import first_lines
from wordodds.corpus.formats.delimited import DelimitedTable
from wordodds.corpus.formats.dialect import TABLE_SUFFIXES, find_delimiter
from wordodds.corpus.formats.excel import ExcelTable
from wordodds.corpus.formats.folder import FolderTable, list_files
from wordodds.corpus.formats.lines import FASTTEXT_PREFIX, FastTextTable, LabelFileTable, LinesTable
from wordodds.corpus.formats.parquet import ParquetTable
from wordodds.corpus.formats.records import JsonTable, without_preamble
from wordodds.corpus.formats.table import NoRows, Table, no_rows
from wordodds.corpus.inputs import Input, split_name
from wordodds.corpus.names import distinct_names, same_name
from wordodds.corpus.options import ReadOptions
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import plural, warn

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_DATA_SUFFIXES = {*TABLE_SUFFIXES, *_JSON_SUFFIXES, ".parquet", ".xlsx"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_ABOUT = re.compile(r"(readme|licen[cs]e)(\..*)?", re.I)
# With more files than this, a folder that need not have labels is taken to hold a document in each.
_MOST_CLASS_FILES = 20
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_tables(
    paths: Sequence[str], options: ReadOptions, labels: str, expected: Collection[str]
) -> list[Table]:
    tables: list[Table] = []
    empty: list[NoRows] = []
    for path in paths:
        files, parts = _contents(path, labels)
        for part in parts:
            try:
                whole = files and part == path
                tables.append(
                    FolderTable(path, files, options.encoding)
                    if whole
                    else _open_file(part, options, expected)
                )
            except NoRows as error:  # Spark, Dask and `predict --only-label` all write empty parts.
                empty.append(error)
        if tables and parts != [path]:
            tables[-1].remark = (
                ", ".join(f"{name} skipped" for name in files if _ABOUT.fullmatch(name)) or None
            )
    if not tables:
        raise empty[0]
    if empty:
        warn(f"{empty[0]}" + f" The same goes for {plural(len(empty) - 1, 'more file')}." * (len(empty) > 1))
    if options.label_file is not None and labels != "none":
        if len(tables) > 1:
            raise WordoddsError("--label-file goes with one file of texts. Join the files first.")
        name = distinct_names([*tables[0].names, "label"])[-1]
        return [LabelFileTable(tables[0], Input(options.label_file, options.encoding), name)]
    plain = [table.source for table in tables if isinstance(table, LinesTable)]
    if labels != "none" and len(plain) == len(tables) > 1:
        return [LinesTable(source, label) for source, label in zip(plain, _classes(plain), strict=True)]
    return tables


def table_paths(path: str, labels: str) -> list[str]:
    """The files of a folder if each holds many documents; otherwise the path itself."""
    return _contents(path, labels)[1]


def _contents(path: str, labels: str) -> tuple[list[str], list[str]]:
    """All that a folder holds, and its `table_paths`."""
    if path == "-" or not os.path.isdir(path):
        return [], [path]
    if not (files := list_files(path)):
        raise no_rows(path)
    parts = [name for name in files if not _ABOUT.fullmatch(name)]
    return files, [os.path.join(path, name) for name in parts] if _hold_rows(parts, labels) else [path]


def _open_file(path: str, options: ReadOptions, expected: Collection[str]) -> Table:
    source = Input(path, options.encoding)
    start = source.start(4)
    if start == b"PAR1":
        return ParquetTable(source)
    if start in _WORKBOOK_STARTS:
        return ExcelTable(source, options, expected)
    head, whole = first_lines(source)
    if whole and not head.strip():
        raise no_rows(source.name)
    first = head.lstrip()[:100_000].splitlines()[0].decode(errors="ignore") if head.strip() else ""
    delimiter = options.delimiter
    if delimiter is None:
        body = without_preamble(head)
        if _JSON_START.match(body) or (source.suffix in _JSON_SUFFIXES and body.startswith(("{", "[", '"'))):
            return JsonTable(source, head)
        if any(word.startswith(FASTTEXT_PREFIX) for word in first.split()):
            return FastTextTable(source)
        if options.label_file is None or source.suffix in TABLE_SUFFIXES:
            delimiter = find_delimiter(head, source.suffix)
    if delimiter:
        return DelimitedTable(source, head, whole, delimiter, options.header, expected)
    named = any(same_name(first.strip('"'), name) for name in ("text", *expected))
    if named or options.header or source.suffix in TABLE_SUFFIXES:
        return DelimitedTable(source, head, whole, ",", options.header, expected, lone=True)
    return LinesTable(source)


def _hold_rows(files: list[str], labels: str) -> bool:
    """Whether a folder's files each hold many documents, as parts of a table or as a file per class."""
    if files and all(split_name(name)[1] in _DATA_SUFFIXES for name in files):
        return True
    if len(files) < 2 or any("/" in name for name in files):
        return False
    stems = [split_name(name)[0] for name in files]
    if len(set(stems)) == 1:
        return True
    numbered = any(character.isdigit() for stem in stems for character in stem)
    return not numbered and (
        labels == "required" or (labels == "optional" and len(files) <= _MOST_CLASS_FILES)
    )


def _classes(sources: list[Input]) -> list[str]:
    """The part of the names that differs: `reviews.pos`, `pos.txt` or `pos/reviews.txt`."""
    for names in (
        [source.suffix[1:] for source in sources],
        [source.stem for source in sources],
        [os.path.basename(os.path.dirname(os.path.abspath(source.name))) for source in sources],
    ):
        if len(set(names)) > 1 and all(names) and (len(set(names)) == len(names) or "txt" not in names):
            return names
    return [source.stem for source in sources]
