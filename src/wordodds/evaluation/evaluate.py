"""`evaluate`: how accurate a classifier's recipe is, on rows that it has not seen."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.classifier.classifier import Classifier
from wordodds.classifier.dataset import Dataset
from wordodds.classifier.intake import background_texts, check_classes, from_python
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import memory_sample, note_traps, read_dataset
from wordodds.corpus.texts import Texts
from wordodds.evaluation.learning import learning_curve
from wordodds.evaluation.protocols import Protocol, run_resampling, run_split
from wordodds.methods.method import Method
from wordodds.methods.targets import Targets, encode_labels
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import plural, warn
from wordodds.validation.class_names import positive_class
from wordodds.validation.results import Evaluation
from wordodds.validation.sampling import Labelled, Sample
from wordodds.validation.splits import group_keys, holdout


def evaluate(
    model: Classifier | Method | str,
    texts: Any,
    labels: Any,
    *,
    folds: int | None = None,
    repeats: int = 1,
    holdout: float | None = None,
    leave_one_out: bool = False,
    bootstrap: int | None = None,
    test: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    background: Any = None,
    positive: Any = None,
    learning_curve: bool = False,
    seed: int | None = None,
    **sweep: float | Iterable[float],
) -> Evaluation:
    """Train fresh copies of `model`, which is left as it is, and score rows that each has not seen.

    The default is stratified k-fold cross-validation: ten folds for naive Bayes and five otherwise. `test` is a
    `Corpus` or a pair of texts and labels. `smoothing` and the pruning options, such as `min_count`, may be given
    as lists to sweep over.
    """
    protocol = Protocol(folds, repeats, holdout, leave_one_out, bootstrap, test is not None)
    options = (model if isinstance(model, Classifier) else Classifier(model)).get_params(deep=False)
    lists = {name: _listed(values) for name, values in sweep.items()}
    plan = Plan.of(options if seed is None else {**options, "seed": seed}, lists, background is not None)
    classes, rows = from_python(texts, labels, groups, sample_weight)
    check_classes(classes, rows)
    tests = None
    if test is not None:
        pair = (test.texts, test.labels) if hasattr(test, "texts") else test
        if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[1] is None:
            raise WrongTypeError("test must be a labelled Corpus, or a pair of texts and labels.")
        classes, tests = with_known_first(
            classes, *from_python(pair[0], pair[1], getattr(test, "groups", None), known=classes)
        )
    sample = memory_sample(plan)
    sample.add(rows)
    unlabelled = background_texts(background, memory_budget() // 100)
    return evaluate_rows(plan, protocol, sample, classes, tests, unlabelled, positive, learning_curve)


def _listed(values: Any) -> list[Any]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [
        value.item() if isinstance(value, np.generic) else value
        for value in (values if several else [values])
    ]


def with_known_first(known: np.ndarray, classes: np.ndarray, rows: Labelled) -> tuple[np.ndarray, Labelled]:
    """Renumber rows so that the `known` classes come first, in their order, and new ones after."""
    labels = list(dict.fromkeys(known.tolist() + classes.tolist()))
    order = encode_labels(labels, known=classes)[1].codes
    return classes[order], rows.renamed(np.argsort(order))


def evaluate_rows(
    plan: Plan,
    protocol: Protocol,
    sample: Sample,
    classes: np.ndarray,
    tests: Labelled | None,
    background: Texts | None,
    positive: Any,
    with_curve: bool,
    places: np.ndarray | None = None,
) -> Evaluation:
    """`classes` are those of the sample, after renumbering it by `places`, then any that only `tests` has."""
    rows = sample.rows() if places is None else sample.rows().renamed(places)
    known, multi_label = rows.targets.classes, rows.targets.sets is not None
    if not sample.complete:
        warn(f"To fit the memory budget, a sample of {len(rows):,} of the {sample.seen:,} rows is evaluated.")
    plan.check_labels(rows.targets)
    if positive is not None:
        positive_class(positive, classes[:known].tolist(), multi_label)
    is_test = None
    if tests is not None:
        tests = labelled_like(tests, multi_label)
        data = _read_with_tests(plan, rows, tests, classes[:known], background)
        is_test = np.arange(len(data)) >= len(rows)
        note_traps(data.take(~is_test))
        evaluation, trained = run_split(plan, data, is_test, "the test rows", tests, classes)
        evaluation.overlap = _warn_of_overlap(rows, tests)
        warn_of_new_labels(evaluation)
    else:
        data = read_dataset(plan, rows, classes, background)
        note_traps(data)
        if len(np.unique(data.groups)) < 2:
            raise WordoddsError(
                "All the rows are one group, joined by identical texts or group values, so none can be held out."
            )
        if protocol.holdout is None:
            evaluation, trained = run_resampling(plan, data, protocol)
        else:
            is_test = holdout(data.groups, data.targets.codes, protocol.holdout, plan.seed) == 0
            name = f"a {100 * protocol.holdout:.3g}% holdout"
            evaluation, trained = run_split(plan, data, is_test, name, None, classes)
    if with_curve:
        evaluation.learning_curve = learning_curve(trained, data, is_test, plan.seed, tests)
    evaluation.copies, evaluation.positive = len(rows) - len(np.unique(rows.hashes)), positive
    return evaluation


def labelled_like(tests: Labelled, multi_label: bool) -> Labelled:
    """Test rows with their labels in the form that the model gives."""
    if tests.targets.sets is None:
        return tests.as_sets() if multi_label else tests
    if not multi_label:
        raise WordoddsError("The test rows have several labels a row, but the model gives one.")
    return tests


def _read_with_tests(
    plan: Plan, rows: Labelled, tests: Labelled, classes: np.ndarray, background: Texts | None
) -> Dataset:
    """Both as one dataset. The test rows' labels are put aside: only scoring may use them."""
    count, targets = len(tests), rows.targets
    blank = replace(tests, targets=Targets(np.zeros(count, np.int32), targets.classes))
    blank = labelled_like(blank, targets.sets is not None)
    if targets.weights is not None:
        blank = replace(blank, targets=blank.targets._replace(weights=np.ones(count)))
    data = read_dataset(plan, Labelled.join([rows, blank]), classes, background, int(rows.texts.sizes.sum()))
    return replace(
        data, groups=np.concatenate([group_keys(part.hashes, part.groups) for part in (rows, tests)])
    )


def _warn_of_overlap(rows: Labelled, tests: Labelled) -> int:
    """Returns the number of test rows whose text is in the training data."""
    copies, mates = int(np.isin(tests.hashes, rows.hashes).sum()), 0
    if rows.groups is not None and tests.groups is not None:
        mates = int(np.isin(tests.groups, rows.groups[rows.groups > 0]).sum())
    for count, what in ((copies, "text"), (mates, "group")):
        if count:
            warn(
                f"The training data also has the {what} of {plural(count, 'test row')}, which flatters the accuracy."
            )
    return copies


def warn_of_new_labels(evaluation: Evaluation) -> None:
    known = evaluation.predictions.probabilities.shape[1]
    new = {
        evaluation.classes[label]: rows for label, rows in evaluation.totals.actual.items() if label >= known
    }
    if new:
        shown = ", ".join(f"{label!r} ({plural(rows, 'row')})" for label, rows in list(new.items())[:5])
        warn(
            f"The model has never seen {plural(len(new), 'label')}: {shown}{', ...' * (len(new) > 5)}. "
            "Those count as mistakes."
        )
