"""`wordodds vocabulary`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.cli.console import print_json
from wordodds.cli.outputs import check_outputs
from wordodds.cli.settings import read_options, vectorizer_of
from wordodds.corpus.arrays import arrow_column
from wordodds.corpus.source import open_data
from wordodds.corpus.write import write_table
from wordodds.runtime.errors import whole_number
from wordodds.runtime.notes import note, plural, progress

_ON_A_TERMINAL, _BATCH = 30, 500_000


def run(options: Namespace) -> None:
    vectorizer = vectorizer_of(options)
    top = None if options.top is None else whole_number("--top", options.top)
    check_outputs(options, ("output",))
    source = open_data(options.data, read_options(options), labels="none")

    def texts() -> Iterator[Any]:
        with progress("Counting", source.size) as advance:
            for batch in source.batches():
                yield batch.texts
                advance(batch.size)

    counts = vectorizer.fit_batches(texts()).term_counts_
    order = np.argsort(-counts, kind="stable")[:top]
    totals = {"rows": vectorizer.documents_, "terms": len(counts), "tokens": int(counts.sum())}
    occurring = f"occurring {plural(totals['tokens'], 'time')} in {plural(totals['rows'], 'row')}"
    note(f"{plural(len(counts), 'term')}, {occurring}.")

    def table(some: np.ndarray) -> pa.RecordBatch:
        columns = [
            arrow_column(part)
            for part in (vectorizer.terms(some), counts[some], vectorizer.doc_counts_[some])
        ]
        return pa.RecordBatch.from_arrays(columns, ["term", "term_count", "doc_count"])

    if options.output or not (options.json or sys.stdout.isatty()):
        write_table(
            (table(order[first : first + _BATCH]) for first in range(0, len(order), _BATCH)), options.output
        )
    if options.json:
        print_json(totals | ({} if options.output else {"vocabulary": table(order).to_pylist()}))
    elif sys.stdout.isatty() and not options.output:
        from wordodds.report.terminal import show_vocabulary

        show_vocabulary(table(order[: top or _ON_A_TERMINAL]).to_pylist(), len(counts))
