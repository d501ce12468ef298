"""Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyarrow as pa

from wordodds.corpus import limits
from wordodds.corpus.arrays import as_strings, is_list
from wordodds.corpus.formats.table import Piece, Table, no_rows
from wordodds.corpus.inputs import Input, RowError, reading
from wordodds.corpus.names import distinct_names
from wordodds.runtime.errors import WordoddsError

_MOST_BATCH_ROWS = 1 << 18
_PROBE_ROWS = 16


class ParquetTable(Table):
    format = "Parquet"
    binary = True
    source: Input

    def __init__(self, source: Input) -> None:
        self.source = source
        self._unpacked = source.whole() if source.compression else None
        with self._open() as file:
            stored, metadata = file.schema_arrow, file.metadata
        if not metadata.num_rows:
            raise no_rows(source.name)
        self._height = metadata.num_rows
        self._stored = stored.names
        size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        super().__init__(source.name, distinct_names(stored.names), size, source)
        self._schema = pa.schema(
            [
                field.with_name(name).with_nullable(True)
                for field, name in zip(stored, self.names, strict=True)
            ]
        )
        self.lists = frozenset(field.name for field in self._schema if is_list(field.type))
        self.sampled_whole = self._height <= limits.SAMPLE_ROWS

    def schema(self) -> pa.Schema:
        return self._schema

    def sample(self, name: str) -> Sequence[str | None]:
        kind = self._schema.field(name).type
        if pa.types.is_temporal(kind) or pa.types.is_struct(kind) or pa.types.is_map(kind):
            return []
        return as_strings(self._first_rows.column(self.names.index(name))).to_pylist()

    def pieces(self, needed: Sequence[str], everything: bool) -> Iterator[Piece]:
        names = self.names if everything or self._stored != self.names else list(dict.fromkeys(needed))
        columns = None if names is self.names else names
        with self._open() as file:
            # The stored size understates text that repeats, so the first rows are measured too.
            probe = next(file.iter_batches(_PROBE_ROWS, columns=columns, use_threads=False))
            row_bytes = max(self.size / self._height, probe.nbytes / probe.num_rows, 1)
            height = min(max(int(limits.BATCH_BYTES / row_bytes), 1), _MOST_BATCH_ROWS)
            for rows in file.iter_batches(height, columns=columns, use_threads=False):
                rows = rows if columns else pa.RecordBatch.from_arrays(rows.columns, schema=self._schema)
                good = _valid_rows(rows)
                yield Piece(rows.slice(0, good), self.size * good // self._height)
                if good < rows.num_rows:
                    raise RowError("it holds text that is not valid UTF-8. Write the file again")

    @cached_property
    def _first_rows(self) -> pa.RecordBatch:
        with self._open() as file:
            rows = next(file.iter_batches(limits.SAMPLE_ROWS, use_threads=False))
        return rows.slice(0, _valid_rows(rows))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with reading(self.source.name), open(self.source.path, "rb") as handle:
            data = handle if self._unpacked is None else pa.BufferReader(self._unpacked)
            try:
                # Without a buffer size, a whole row group is loaded at once, however large.
                yield ParquetFile(data, buffer_size=1 << 20, pre_buffer=False)
            except pa.ArrowException as error:
                raise WordoddsError(f"Cannot read {self.source.name} as Parquet: {error}") from error


def _valid_rows(rows: pa.RecordBatch) -> int:
    """How many rows come before the first with invalid UTF-8, which Parquet's reader does not look for."""
    good, bad, trying = 0, rows.num_rows + 1, rows.num_rows
    while bad - good > 1:
        try:
            rows.slice(good, trying - good).validate(full=True)
            good = trying
        except pa.ArrowInvalid:
            bad = trying
        trying = (good + bad) // 2
    return good
