"""`wordodds inspect`."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

import numpy as np

from wordodds.classifier.intake import FileLabels
from wordodds.cli.console import print_json
from wordodds.cli.outputs import check_outputs
from wordodds.cli.settings import read_options
from wordodds.corpus.source import open_data
from wordodds.evaluation.data_check import check_rows, check_sample
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import note, progress, warn

_EXAMPLES = 5


def run(options: Namespace) -> None:
    check_outputs(options, ("suspects",))
    if options.quick and options.suspects:
        raise WordoddsError("--suspects needs a model, and --quick fits none. Leave one of them out.")
    source = open_data(options.data, read_options(options), labels="optional")
    source.needs_labels = source.labelled
    labels, sample, first, longest = FileLabels(), check_sample(), None, 0
    for rows in labels.batches(source):
        first = first or rows.take(np.arange(min(_EXAMPLES, len(rows))))
        longest = max(longest, rows.texts.longest)
        sample.add(rows)
    assert first is not None
    seed = None if options.quick else options.seed
    if source.labelled:
        try:
            labels.index.check(source.label_description, limit=options.limit)
        except WordoddsError as error:  # It would stop train, and inspect is where to learn why.
            warn(str(error))
            seed = None
    names, counts = labels.labels(), labels.index.counts
    with progress("Checking", None):
        check = check_rows(sample.rows(), names, counts, sample.seen, source.left_out["without text"], seed)
    if options.suspects:
        if not check.suspects:
            raise WordoddsError("Suspects need labels, one a row, and enough rows for five folds.")
        check.save_suspects(options.suspects)
        note(
            f"Wrote {len(check.suspects):,} rows to {options.suspects}, from the likeliest to be mislabelled."
        )

    owners, codes = first.targets.members()
    examples = [
        {
            "row": number,
            "text": text[:300],
            "labels": [names[code] for code in codes[owners == place] if names],
        }
        for place, (number, text) in enumerate(zip(first.numbers.tolist(), first.texts, strict=True))
    ]
    sizes = np.percentile(sample.rows().texts.sizes, [0, 25, 50, 75]).round().astype(int).tolist()
    result: dict[str, Any] = {
        "rows": sample.seen,
        "labels": {names[code]: int(counts[code]) for code in labels.index.order()},
        "multi_label": source.multi_label,
        "files": [asdict(layout) for layout in source.layouts],
        "columns": source.columns.to_dict(),
        "left_out": dict(source.left_out),
        "text_bytes": dict(zip(("min", "q1", "median", "q3", "max"), (*sizes, longest), strict=True)),
        "examples": examples,
    }
    if options.json:
        return print_json(result | {"check": check.to_dict()})
    from wordodds.report.terminal import show_inspection

    show_inspection(result, check)
