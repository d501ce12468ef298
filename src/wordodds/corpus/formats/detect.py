"""Telling the format of each input from its content."""

from collections.abc import Collection, Sequence

from wordodds.corpus.decoding import first_lines
from wordodds.corpus.formats.delimited import DelimitedTable
from wordodds.corpus.formats.dialect import find_delimiter
from wordodds.corpus.formats.parquet import ParquetTable
from wordodds.corpus.formats.table import Table
from wordodds.corpus.inputs import Input
from wordodds.corpus.options import ReadOptions


def open_tables(
    paths: Sequence[str], options: ReadOptions, labels: str, expected: Collection[str]
) -> list[Table]:
    tables: list[Table] = []
    for path in paths:
        source = Input(path, options.encoding)
        if source.start(4) == b"PAR1":
            tables.append(ParquetTable(source))
            continue
        head, whole = first_lines(source)
        delimiter = options.delimiter or find_delimiter(head, source.suffix)
        tables.append(
            DelimitedTable(source, head, whole, delimiter or ",", options.header, expected, not delimiter)
        )
    return tables
