"""`wordodds test`."""

from argparse import Namespace

from wordodds.classifier.classifier import load
from wordodds.classifier.intake import FileLabels
from wordodds.cli.outputs import check_goals, check_outputs, present
from wordodds.cli.settings import read_options
from wordodds.corpus.source import open_data
from wordodds.evaluation.testing import Tester


def run(options: Namespace) -> None:
    model = load(options.model).model_
    check_outputs(options)
    check_goals(options, model.classes.tolist(), model.multi_label)
    if options.cluster:
        from wordodds.cluster.jobs import score_model

        return present(score_model(options.cluster, options.data, model, read_options(options)), options)
    source = open_data(options.data, read_options(options), remembered=model.columns)
    tester, labels = Tester(len(model.classes)), FileLabels(model.classes)
    for rows in labels.batches(source, "Scoring"):
        tester.add(model, rows)
    labels.index.note_spellings()
    evaluation = tester.finish(model, labels.labels())
    evaluation.empty_rows = source.left_out["without text"]
    present(evaluation, options)
