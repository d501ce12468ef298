"""`train`, `test` and `predict` on a cluster. A worker runs the same code on its partition as one machine on all."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from wordodds.classifier.auto import Search
from wordodds.classifier.classifier import Classifier
from wordodds.classifier.labelling import Labeller
from wordodds.classifier.model import Model
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import Trained, Trainer
from wordodds.cluster.partitions import Files, Frames, partitions_of
from wordodds.cluster.tree import added_up
from wordodds.corpus.formats.table import no_rows
from wordodds.corpus.options import ReadOptions
from wordodds.corpus.read import Options
from wordodds.corpus.write import check_format, write_table
from wordodds.evaluation.testing import Tester
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import PathLike, atomic_folder
from wordodds.runtime.notes import note
from wordodds.validation.results import Evaluation

# Until all partitions are counted, a row's number is its partition's, shifted so far, plus its place in that.
_PARTITION_SHIFT = 40


def train(cluster: Any, data: Any, model: Classifier | None = None, **reading: Unpack[Options]) -> Classifier:
    """Train naive Bayes on files or a Dask DataFrame. `cluster` is a `Client`, an address, or "local".

    `model` gives the options, and is left as it is. `reading` takes those of `wordodds.read`, such as `text`.
    """
    plan = Plan.of((model or Classifier()).get_params(deep=False))
    return Classifier.of(train_plan(cluster, data, plan, _options(reading)).model())


def evaluate_fitted(cluster: Any, data: Any, model: Classifier, **reading: Unpack[Options]) -> Evaluation:
    """Score any fitted classifier on labelled files or a Dask DataFrame."""
    model._require("model_")
    return score_model(cluster, data, model.model_, _options(reading))


def predict(
    cluster: Any,
    data: Any,
    model: Classifier,
    output: PathLike,
    *,
    labeller: Labeller | None = None,
    **reading: Unpack[Options],
) -> int:
    """Write a table of predictions for each partition into the new folder `output`, and return the rows read.

    `labeller` holds the options of the `predict` command, as in `Labeller(top=3)`.
    """
    model._require("model_")
    return label_rows(cluster, data, model.model_, labeller or Labeller(), _options(reading), output)["rows"]


def train_plan(cluster: Any, data: Any, plan: Plan, options: ReadOptions) -> Trained:
    if isinstance(search := plan.recipes[0], Search) and not search.start.topics:
        if search.for_macro_f1:
            raise WordoddsError("On a cluster, auto chooses by accuracy. Leave out --metric, or --cluster.")
        note("On a cluster, auto chooses among the naive Bayes methods, whose counts can be added up.")
        plan = plan.among_naive_bayes()
    if not plan.streams:
        raise WordoddsError(
            "A cluster trains only naive Bayes on counts or presence, with no topics, background, class weights or "
            "size limit. Train other models on one machine; test and predict run any model on a cluster."
        )
    parts, reading = partitions_of(data, options, "required", None)
    total = _gathered(cluster, parts, reading, partial(_count, plan, reading))
    reading.check(total.labels, total.gatherer.sample.seen)
    trained = total.gatherer.finish(*total.labels.sorted())
    trained.about["columns"] = reading.columns.to_dict()
    if trained.evaluation is not None:
        trained.evaluation.empty_rows = total.left_out["without text"]
    return trained


def score_model(cluster: Any, data: Any, model: Model, options: ReadOptions) -> Evaluation:
    parts, reading = partitions_of(data, options, "required", model.columns)
    total = _gathered(cluster, parts, reading, partial(_score, model, reading))
    if isinstance(reading, Files):
        total.labels.index.note_spellings()
    evaluation = total.gatherer.finish(model, total.labels.labels())
    evaluation.empty_rows = total.left_out["without text"]
    return evaluation


def label_rows(
    cluster: Any, data: Any, model: Model, labeller: Labeller, options: ReadOptions, output: PathLike | None
) -> Counter[str]:
    """The folder's own extension, as in `labelled.parquet`, gives the format of its files; the default is CSV."""
    if output is None or str(output) == "-":
        raise WordoddsError("On a cluster, -o must name a new folder, which gets a file for each partition.")
    if Path(output).suffix:
        check_format(output)
    labeller.check(model)
    parts, reading = partitions_of(data, options, "none", model.columns)
    with atomic_folder(output) as folder:
        name = f"part-{{:0{max(5, len(str(len(parts))))}}}{Path(output).suffix or '.csv'}"
        tally = added_up(
            cluster, parts, partial(_label, model, reading, labeller, folder, name), _add_tallies
        )
        if not tally["rows"]:
            raise no_rows(reading.name)
        for unfinished in folder.glob(".*"):  # From a worker that was killed.
            unfinished.unlink()
    return tally


@dataclass(frozen=True)
class _Gathered:
    """What came of some partitions in a row."""

    gatherer: Any  # A Trainer or a Tester.
    labels: Any
    left_out: Counter[str]
    sizes: list[int]  # Each partition's rows.

    def __add__(self, other: "_Gathered") -> "_Gathered":
        labels = deepcopy(self.labels)
        gatherer = self.gatherer.merged(other.gatherer, labels.merge(other.labels))
        return _Gathered(gatherer, labels, self.left_out + other.left_out, self.sizes + other.sizes)


def _options(reading: Any) -> ReadOptions:
    return ReadOptions(**reading)


def _gathered(cluster: Any, parts: list[Any], reading: Files | Frames, work: Any) -> _Gathered:
    total = added_up(cluster, parts, work, _Gathered.__add__)
    if not total.gatherer.sample.seen:
        raise WordoddsError(f"No row of {reading.name} has both a text and a label.")
    numbers, before = total.gatherer.sample.rows().numbers, np.cumsum([0, *total.sizes])
    numbers[:] = before[numbers >> _PARTITION_SHIFT] + numbers % (1 << _PARTITION_SHIFT)
    return total


def _gather(
    gatherer: Any, add: Any, reading: Files | Frames, known: Any, number: int, part: Any
) -> _Gathered:
    labels, left_out = reading.new_labels(known), Counter[str]()
    for rows in reading.labelled(number, part, labels, left_out):
        add(replace(rows, numbers=rows.numbers + (number << _PARTITION_SHIFT)))
    return _Gathered(gatherer, labels, left_out, [gatherer.sample.seen + left_out.total()])


def _count(plan: Plan, reading: Files | Frames, number: int, part: Any) -> _Gathered:
    trainer = Trainer(plan, True, reading.options.group is not None)
    gathered = _gather(trainer, trainer.add, reading, None, number, part)
    trainer.end_counting()
    return gathered


def _score(model: Model, reading: Files | Frames, number: int, part: Any) -> _Gathered:
    tester = Tester(len(model.classes))
    return _gather(tester, partial(tester.add, model), reading, model.classes, number, part)


def _label(
    model: Model, reading: Files | Frames, labeller: Labeller, folder: Path, name: str, number: int, part: Any
) -> Counter[str]:
    mine = replace(labeller, tally=Counter())
    tables = (table for rows, texts in reading.unlabelled(part) for table in mine.label(model, rows, texts))
    if (first := next(tables, None)) is not None:  # An empty partition may not even have columns.
        write_table(chain([first], tables), folder / name.format(number))
    return mine.tally


def _add_tallies(one: Counter[str], two: Counter[str]) -> Counter[str]:
    """Unlike `+`, this keeps what is zero."""
    return Counter({name: one[name] + two[name] for name in [*one, *two]})
