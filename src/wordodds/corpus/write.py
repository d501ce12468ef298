"""Writing a table, in the format that its name implies."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from wordodds.corpus.arrays import arrow_column, numpy_column
from wordodds.corpus.names import distinct_names
from wordodds.corpus.writers import write_delimited, write_excel, write_json_lines, write_parquet
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import PathLike, atomic_path, check_output, is_device
from wordodds.runtime.threads import read_ahead

__all__ = ["arrow_column", "check_format", "check_table_path", "numpy_column", "write_table"]

_WRITERS: dict[str, Callable[[pa.Schema, Iterator[pa.RecordBatch], BinaryIO], None]] = {
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, delimiter="\t"),
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
    ".parquet": write_parquet,
    ".xlsx": write_excel,
}


def check_table_path(path: PathLike | None, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a name that `write_table` would refuse."""
    if path is None or os.fspath(path) == "-":
        return
    check_output(path, inputs)
    if not is_device(path):
        check_format(path)


def check_format(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _WRITERS:
        raise WordoddsError(
            f"Cannot tell what format to write {path} in. End its name with one of {', '.join(_WRITERS)}."
        )


def write_table(
    batches: Iterable[pa.RecordBatch], path: PathLike | None, *, inputs: Iterable[PathLike] = ()
) -> int:
    """Write batches of one schema, and return how many rows. `None` or `-` is CSV on standard output.

    Each batch is produced on another thread while the one before it is written.
    """
    check_table_path(path, inputs)
    coming = read_ahead(batches)
    first = next(coming, None)
    schema = pa.schema([]) if first is None else first.schema
    schema = pa.schema(
        [field.with_name(name) for field, name in zip(schema, distinct_names(schema.names), strict=True)]
    )
    stream = chain([] if first is None else [first], coming)
    del first
    written = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal written
        for batch in stream:
            written += batch.num_rows
            if batch.num_rows:
                yield batch

    if path is None or os.fspath(path) == "-":
        sys.stdout.flush()
        output: Any = sys.stdout.buffer if hasattr(sys.stdout, "buffer") else _TextOutput()
        write_delimited(schema, counted(), output)
    else:
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            _WRITERS.get(Path(path).suffix.lower(), write_delimited)(schema, counted(), file)
    return written


class _TextOutput:
    """Standard output where it takes only text, as in a notebook."""

    def write(self, data: bytes) -> None:
        sys.stdout.write(str(data, "utf-8"))

    def __getattr__(self, name: str) -> object:
        return getattr(sys.stdout, name)
