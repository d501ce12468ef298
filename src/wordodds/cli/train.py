"""`wordodds train`."""

import os
from argparse import Namespace

from wordodds.classifier.intake import FileLabels
from wordodds.classifier.model_file import save_model
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import Trained, Trainer
from wordodds.cli.console import print_json
from wordodds.cli.outputs import check_outputs, present, wants_curve
from wordodds.cli.settings import background_of, plan_of, read_options
from wordodds.corpus.source import open_data
from wordodds.evaluation.protocols import learning_curve, training_accuracy
from wordodds.runtime.memory import format_size
from wordodds.runtime.notes import note, plural, warn
from wordodds.validation.results import positive_class

_FIGURES = ("accuracy", "accuracy_interval", "macro_f1", "log_loss", "calibration_error")


def run(options: Namespace) -> None:
    plan = plan_of(options)
    check_outputs(options)
    if options.cluster:
        from wordodds.cluster.jobs import train_plan

        trained = train_plan(options.cluster, options.data, plan, read_options(options))
    else:
        trained = _train(plan, options)
    model, evaluation, classes = trained.model(), trained.evaluation, trained.data.classes
    save_model(model, options.output)
    size = os.path.getsize(options.output)
    saved = {
        "model": options.output,
        "bytes": size,
        "terms": model.vocabulary.size,
        "rows": model.about["rows"],
    }
    if evaluation is not None:
        evaluation.training_accuracy = training_accuracy(trained, trained.data)
        if wants_curve(options):
            evaluation.learning_curve = learning_curve(trained, trained.data, None, plan.seed)
        present(evaluation, options, saved | {"evaluated_rows": evaluation.rows})
    else:
        lost = " So there is no report, plot or table of predictions." * bool(
            options.report or options.plots or options.predictions
        )
        warn(f"There are too few rows to estimate the accuracy, and probabilities are kept cautious.{lost}")
        if options.json:
            print_json(saved | dict.fromkeys(_FIGURES))
    learned = f"{plural(len(classes), 'class')} and {plural(model.vocabulary.size, 'term')}"
    note(
        f"Saved {options.output} ({format_size(size)}): {learned}, from {plural(model.about['rows'], 'row')}."
    )


def _train(plan: Plan, options: Namespace) -> Trained:
    source, labels = open_data(options.data, read_options(options)), FileLabels()
    trainer = Trainer(plan, True, options.group is not None, background_of(options, source))
    for rows in labels.batches(source):
        trainer.add(rows)
    labels.index.check(source.label_description, limit=options.limit)
    classes, places = labels.sorted()
    if any(value is not None for value in (options.positive, options.precision, options.recall)):
        positive_class(
            classes[-1] if options.positive is None else options.positive,
            classes.tolist(),
            source.multi_label,
        )
    trained = trainer.finish(classes, places)
    trained.about["columns"] = source.columns.to_dict()
    if trained.evaluation is not None:
        trained.evaluation.empty_rows = source.left_out["without text"]
    return trained
