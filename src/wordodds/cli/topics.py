"""`wordodds topics`."""

from argparse import Namespace
from collections.abc import Iterator

import pyarrow as pa

from wordodds.classifier.intake import FileLabels
from wordodds.classifier.labelling import appended
from wordodds.cli.console import print_json
from wordodds.cli.outputs import check_outputs, command_line, save_plots
from wordodds.cli.settings import read_options, vectorizer_of
from wordodds.corpus.arrays import arrow_column
from wordodds.corpus.source import Source, open_data
from wordodds.corpus.write import write_table
from wordodds.evaluation.topics import Topics, topics_of, usual_topics
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import note, progress
from wordodds.validation.sampling import Sample


def run(options: Namespace) -> None:
    if options.lsi is not None and any(
        value is not None for value in (options.lda, options.alpha, options.beta)
    ):
        raise WordoddsError("Choose --lsi or --lda, not both. --alpha and --beta are for LDA.")
    vectorizer = vectorizer_of(options)
    check_outputs(options, ("output",))
    source, labels = open_data(options.data, read_options(options), labels="optional"), FileLabels()
    sample = Sample(*[min(memory_budget() // 40, 250_000_000)] * 2)
    for batch in labels.batches(source):
        sample.add(batch)
    rows = sample.rows()
    if not sample.complete:
        note(f"The topics are learned from a sample of {len(rows):,} of the {sample.seen:,} rows.")
    count = usual_topics(len(rows)) if options.lda is None else options.lda
    model = (
        LDA(count, alpha=options.alpha, beta=options.beta, seed=options.seed)
        if options.lsi is None
        else LSI(options.lsi, seed=options.seed)
    )
    with progress("Finding topics", None):
        topics = topics_of(rows, labels.labels() or None, model, vectorizer, options.top)
    if options.output:
        write_table(_weights(topics, source), options.output)
        note(f"Wrote each row's topic weights to {options.output}.")
    if options.report:
        from wordodds.report.page import save_topics

        save_topics(topics, options.report, quotes=options.quotes, command=command_line(options))
        note(f"Wrote the report to {options.report}.")
    if options.plots:
        save_plots({"topics": topics.plot()}, options)
    if options.json:
        return print_json(topics.to_dict())
    from wordodds.report.terminal import show_topics

    show_topics(topics)


def _weights(topics: Topics, source: Source) -> Iterator[pa.RecordBatch]:
    for batch in source.batches(for_output=True):
        assert batch.table is not None
        columns = topics.weights(batch.texts).T.astype(float, order="C")
        yield appended(
            batch.table, {f"topic_{number}": arrow_column(column) for number, column in enumerate(columns, 1)}
        )
