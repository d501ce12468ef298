"""`wordodds evaluate`."""

from argparse import Namespace
from dataclasses import replace

from wordodds.classifier.intake import FileLabels
from wordodds.classifier.training import memory_sample
from wordodds.cli.outputs import check_outputs, present, wants_curve
from wordodds.cli.settings import background_of, plan_of, read_options
from wordodds.corpus.source import open_data
from wordodds.evaluation.evaluate import evaluate_rows
from wordodds.evaluation.protocols import Protocol
from wordodds.methods.targets import class_array
from wordodds.runtime.notes import warn


def run(options: Namespace) -> None:
    plan = plan_of(options)
    protocol = Protocol(
        options.folds,
        options.repeats,
        options.holdout,
        options.leave_one_out,
        options.bootstrap,
        bool(options.test),
    )
    check_outputs(options)
    source, labels, sample = open_data(options.data, read_options(options)), FileLabels(), memory_sample(plan)
    for rows in labels.batches(source):
        sample.add(rows)
    labels.index.check(source.label_description, limit=options.limit)
    classes, places = labels.sorted()
    tests = None
    if options.test:
        # What says how to read the training files applies; what belongs to their rows does not.
        like = replace(source.options, limit=None, label_file=None, group=None)
        test_labels, test_sample = FileLabels(classes), memory_sample(plan)
        for rows in test_labels.batches(open_data(options.test, like, remembered=source.columns)):
            test_sample.add(rows)
        tests, classes = test_sample.rows(), class_array(test_labels.labels())
        if not test_sample.complete:
            warn(
                f"To fit the memory budget, {len(tests):,} of the {test_sample.seen:,} test rows are scored."
            )
    background = background_of(options, source)
    evaluation = evaluate_rows(
        plan, protocol, sample, classes, tests, background, options.positive, wants_curve(options), places
    )
    evaluation.empty_rows = source.left_out["without text"]
    present(evaluation, options)
