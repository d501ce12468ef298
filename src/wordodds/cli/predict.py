"""`wordodds predict`."""

import os
import sys
from argparse import Namespace
from dataclasses import fields

from wordodds.classifier.classifier import load
from wordodds.classifier.labelling import Labeller
from wordodds.cli.console import hide_progress, print_json
from wordodds.cli.outputs import check_outputs
from wordodds.cli.settings import input_paths, read_options
from wordodds.corpus.source import open_data
from wordodds.corpus.write import write_table
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import note, plural


def run(options: Namespace) -> None:
    model = load(options.model).model_
    labeller = Labeller(
        **{item.name: getattr(options, item.name) for item in fields(Labeller) if item.name != "tally"}
    )
    labeller.check(model)
    result, tally = {}, labeller.tally
    if options.cluster:
        from wordodds.cluster.jobs import label_rows

        tally = label_rows(
            options.cluster, options.data, model, labeller, read_options(options), options.output
        )
    else:
        check_outputs(options, ("output",))
        if " " in (first := options.data[0]) and not os.path.splitext(first)[1] and not os.path.exists(first):
            raise WordoddsError(
                f"There is no file {first!r}. To label one text, use `wordodds explain MODEL TEXT`."
            )
        if options.output in (None, "-") and sys.stdout.isatty():
            hide_progress()
        source = open_data(options.data, read_options(options), labels="none", remembered=model.columns)
        tables = labeller.tables(model, source)
        if options.json and options.output is None:
            result["predictions"] = [row for table in tables for row in table.to_pylist()]
        else:
            write_table(tables, options.output, inputs=input_paths(options))
    remarks = {
        f"{tally['unsure']:,} left unlabelled as unsure": tally["unsure"],
        f"{tally['no_evidence']:,} with no known word (marked no_evidence)": tally["no_evidence"],
        f"{tally['written']:,} kept": options.only_label is not None,
        f"written to {options.output}": options.output not in (None, "-"),
    }
    said = [f"Predicted {plural(tally['rows'], 'row')}", *(remark for remark, apt in remarks.items() if apt)]
    note("; ".join(said) + ".")
    if options.json:
        print_json({**tally, **result})
