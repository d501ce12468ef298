"""`wordodds train`."""

import os
from argparse import Namespace

from wordodds.classifier.intake import FileLabels
from wordodds.classifier.model import Model
from wordodds.classifier.model_file import save_model
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import Trained, Trainer
from wordodds.cli.console import print_json
from wordodds.cli.evaluate import evaluation_of
from wordodds.cli.outputs import check_goals, check_outputs, present, wants_curve
from wordodds.cli.settings import background_of, plan_of, protocol_of, read_options
from wordodds.corpus.source import open_data
from wordodds.evaluation.learning import learning_curve, training_accuracy
from wordodds.evaluation.protocols import Protocol
from wordodds.report.wording import setting_name
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.memory import format_size
from wordodds.runtime.notes import note, plural, progress, warn
from wordodds.validation.results import Evaluation

_FIGURES = ("accuracy", "accuracy_interval", "macro_f1", "log_loss", "calibration_error")


def run(options: Namespace) -> None:
    train(options)


def train(options: Namespace) -> Model:
    """Fit, print the estimate, and save the model if there is a name for it."""
    plan, protocol, asked = plan_of(options), protocol_of(options), None
    check_outputs(options)
    if protocol != Protocol():
        if "-" in (*options.data, *(options.background or ())):
            raise WordoddsError("That estimate reads the data twice, so give a file and not standard input.")
        asked = evaluation_of(plan, protocol, options)
    if options.cluster:
        from wordodds.cluster.jobs import train_plan

        trained = train_plan(options.cluster, options.data, plan, read_options(options))
    else:
        trained = _train(plan, options)
    model, evaluation = trained.model(), asked or trained.evaluation
    saved = {"terms": model.vocabulary.size, "rows": model.about["rows"]}
    if options.output:
        save_model(model, options.output)
        saved |= {"model": options.output, "bytes": os.path.getsize(options.output)}
    if evaluation is None:
        wanted = options.report or options.plots or options.predictions
        lost = " So there is no report, plot or table of predictions." * bool(wanted)
        warn(f"There are too few rows to estimate the accuracy, and probabilities are kept cautious.{lost}")
        if options.json:
            print_json(saved | dict.fromkeys(_FIGURES))
    else:
        if asked is None:
            _add_learning(evaluation, trained, options)
        elif asked.sweep and asked.chosen != trained.setting:
            note(
                f"With all the rows the choice is {setting_name(trained.setting)}, and that is what is saved."
            )
        present(evaluation, options, saved | {"evaluated_rows": evaluation.rows})
    if options.output:
        learned = f"{plural(len(model.classes), 'class')} and {plural(saved['terms'], 'term')}"
        note(
            f"Saved {options.output} ({format_size(saved['bytes'])}): {learned}, from {plural(saved['rows'], 'row')}."
        )
    return model


def _add_learning(evaluation: Evaluation, trained: Trained, options: Namespace) -> None:
    evaluation.training_accuracy = training_accuracy(trained, trained.data)
    if wants_curve(options):
        with progress("Measuring the learning curve", None):
            evaluation.learning_curve = learning_curve(trained, trained.data, None, options.seed)


def _train(plan: Plan, options: Namespace) -> Trained:
    source, labels = open_data(options.data, read_options(options)), FileLabels()
    trainer = Trainer(plan, True, options.group is not None, background_of(options, source))
    for rows in labels.batches(source):
        trainer.add(rows)
    labels.index.check(source.label_description, limit=options.limit)
    classes, places = labels.sorted()
    check_goals(options, classes.tolist(), source.multi_label)
    with progress("Training", None):
        trained = trainer.finish(classes, places)
    trained.about["columns"] = source.columns.to_dict()
    if trained.evaluation is not None:
        trained.evaluation.empty_rows = source.left_out["without text"]
    return trained
