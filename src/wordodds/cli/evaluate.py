"""`wordodds evaluate`."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from wordodds.classifier.intake import FileLabels
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import memory_sample
from wordodds.cli.outputs import check_goals, check_outputs, present, wants_curve
from wordodds.cli.settings import background_of, plan_of, protocol_of, read_options
from wordodds.corpus.source import Source, open_data
from wordodds.evaluation.evaluate import evaluate_rows
from wordodds.evaluation.protocols import Protocol
from wordodds.methods.targets import class_array
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import progress, warn
from wordodds.validation.results import Evaluation


def run(options: Namespace) -> None:
    plan, protocol = plan_of(options), protocol_of(options)
    check_outputs(options)
    present(evaluation_of(plan, protocol, options), options)


def evaluation_of(plan: Plan, protocol: Protocol, options: Namespace) -> Evaluation:
    source, labels, sample = open_data(options.data, read_options(options)), FileLabels(), memory_sample(plan)
    for rows in labels.batches(source):
        sample.add(rows)
    labels.index.check(source.label_description, limit=options.limit)
    classes, places = labels.sorted()
    check_goals(options, classes.tolist(), source.multi_label)
    tests = None
    if options.test:
        test_labels, test_sample = FileLabels(classes), memory_sample(plan)
        for rows in test_labels.batches(_open_like(options.test, source)):
            test_sample.add(rows)
        tests, classes = test_sample.rows(), class_array(test_labels.labels())
        if not test_sample.complete:
            warn(
                f"To fit the memory budget, {len(tests):,} of the {test_sample.seen:,} test rows are scored."
            )
    background, with_curve = background_of(options, source), wants_curve(options)
    with progress("Evaluating", None):
        evaluation = evaluate_rows(
            plan, protocol, sample, classes, tests, background, options.positive, with_curve, places
        )
    evaluation.empty_rows = source.left_out["without text"]
    return evaluation


def _open_like(paths: list[str], training: Source) -> Source:
    """What says how to read the training files applies; what belongs to their rows does not."""
    like = replace(training.options, limit=None, label_file=None)
    if like.group is not None and "-" not in paths:
        with suppress(WordoddsError):  # Test files need not have the column of groups.
            return open_data(paths, like, remembered=training.columns)
    return open_data(paths, replace(like, group=None), remembered=training.columns)
