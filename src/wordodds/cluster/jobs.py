"""`train`, `test` and `predict` on a cluster. A worker runs the same code on its partition as one machine on all."""

import copy
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordodds.classifier.classifier import Classifier
from wordodds.classifier.intake import FileLabels
from wordodds.classifier.labelling import Labeller
from wordodds.classifier.model import Model
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import Trained, Trainer
from wordodds.cluster.connection import added_up, connected
from wordodds.cluster.partitions import Reading, partitions_of
from wordodds.corpus.options import ReadOptions
from wordodds.corpus.write import check_table_path, write_table
from wordodds.evaluation.testing import Tester
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import PathLike
from wordodds.runtime.memory import memory_budget, set_memory
from wordodds.runtime.notes import note
from wordodds.runtime.threads import single_threaded
from wordodds.validation.results import Evaluation


def train(cluster: Any, data: Any, model: Classifier | None = None, **reading: Any) -> Classifier:
    """Train naive Bayes on files or a Dask DataFrame. `cluster` is a `Client`, an address, or "local".

    `model` gives the options, and is left as it is. `reading` takes those of `wordodds.read`, such as `text`.
    """
    plan = Plan.of((model or Classifier()).get_params(deep=False))
    return Classifier.of(train_plan(cluster, data, plan, ReadOptions(**reading)).model())


def evaluate_fitted(cluster: Any, data: Any, model: Classifier, **reading: Any) -> Evaluation:
    """Score any fitted classifier on labelled files or a Dask DataFrame."""
    model._require("model_")
    return score_model(cluster, data, model.model_, ReadOptions(**reading))


def predict(
    cluster: Any,
    data: Any,
    model: Classifier,
    output: PathLike,
    *,
    labeller: Labeller | None = None,
    **reading: Any,
) -> int:
    """Write a table of predictions for each partition into the folder `output`, and return the number of rows."""
    model._require("model_")
    return label_rows(cluster, data, model.model_, labeller or Labeller(), ReadOptions(**reading), output)[
        "rows"
    ]


def train_plan(cluster: Any, data: Any, plan: Plan, options: ReadOptions) -> Trained:
    if plan.options["method"].name == "auto":
        note("On a cluster, auto chooses among the naive Bayes methods, whose counts can be added up.")
        plan = plan.among_naive_bayes()
    if not plan.streams:
        raise WordoddsError(
            "A cluster trains only naive Bayes on counts or presence, with no topics, class weights or size limit. "
            "Train other models on one machine; test and predict run any model on a cluster."
        )
    parts, reading = partitions_of(data, options, True, None)
    trainer, labels = _run(cluster, parts, _count, _add, (plan, reading, memory_budget()))
    if reading.source is not None:
        labels.index.check(reading.source.label_description)
    elif len(labels.labels()) < 2:
        raise WordoddsError(f"The column {reading.columns.label!r} holds fewer than two classes.")
    trained = trainer.finish(*labels.sorted())
    trained.about["columns"] = reading.columns.to_dict()
    return trained


def score_model(cluster: Any, data: Any, model: Model, options: ReadOptions) -> Evaluation:
    parts, reading = partitions_of(data, options, True, model.columns)
    tester, labels = _run(cluster, parts, _score, _add, (model, reading))
    return tester.finish(model, labels.labels())


def label_rows(
    cluster: Any, data: Any, model: Model, labeller: Labeller, options: ReadOptions, output: PathLike | None
) -> Counter[str]:
    """The folder's own extension, as in `labelled.parquet`, gives the format of its files; the default is CSV."""
    folder = Path(output or "-").absolute()
    if folder.name == "-" or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise WordoddsError(
            "On a cluster, -o must name a new or empty folder, which gets a file for each partition."
        )
    labeller.check(model)
    parts, reading = partitions_of(data, options, False, model.columns)
    check_table_path(folder.with_name(f".{folder.name}{'' if folder.suffix else '.csv'}"))
    folder.mkdir(exist_ok=True)
    try:
        return _run(cluster, parts, _label, Counter.__add__, (model, reading, labeller, folder))
    finally:
        for unfinished in folder.glob(".wordodds-*.part"):  # From a worker that was killed.
            unfinished.unlink(missing_ok=True)


def _run(
    cluster: Any, parts: list[Any], work: Callable[..., Any], add: Callable[[Any, Any], Any], shared: tuple
) -> Any:
    with connected(cluster) as client:
        from dask import delayed

        # As a task's result, the model goes to each worker once, and is made again if the workers that had it die.
        common = delayed(_Parcel(shared).open, pure=False)()
        tasks = [
            delayed(_on_worker, pure=False)(work, common, number, part) for number, part in enumerate(parts)
        ]
        return added_up(client, client.compute(tasks, optimize_graph=False), add)


class _Parcel:
    """Hides its contents from Dask, which would otherwise search and rebuild them."""

    def __init__(self, contents: tuple) -> None:
        self.contents = contents

    def open(self) -> "_Parcel":
        return self


def _on_worker(work: Callable[..., Any], shared: _Parcel, number: int, part: Any) -> Any:
    with single_threaded():  # Dask gives each task one thread.
        return work(number, part, *shared.contents)


def _count(_: int, part: Any, plan: Plan, reading: Reading, budget: int) -> tuple[Trainer, Any]:
    set_memory(budget)
    trainer, (labels, batches) = (
        Trainer(plan, True, reading.options.group is not None),
        reading.labelled(part, None),
    )
    for rows in batches:
        trainer.add(rows)
    return trainer.end_counting(), labels


def _score(_: int, part: Any, model: Model, reading: Reading) -> tuple[Tester, Any]:
    tester, (labels, batches) = Tester(len(model.classes)), reading.labelled(part, model.classes)
    for rows in batches:
        tester.add(model, rows)
    return tester, labels


def _label(
    number: int, part: Any, model: Model, reading: Reading, labeller: Labeller, folder: Path
) -> Counter[str]:
    mine = replace(labeller, tally=Counter())
    tables = (table for rows, texts in reading.unlabelled(part) for table in mine.label(model, rows, texts))
    write_table(tables, folder / f"part-{number:05}{folder.suffix or '.csv'}")
    return mine.tally


def _add(one: tuple[Any, FileLabels], two: tuple[Any, FileLabels]) -> tuple[Any, FileLabels]:
    """A task may run twice, so it leaves its inputs as they are."""
    labels = copy.deepcopy(one[1])
    return one[0].merged(two[0], labels.merge(two[1])), labels
