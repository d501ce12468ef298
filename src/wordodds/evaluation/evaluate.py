"""`evaluate`: how accurate a classifier's recipe is, on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.classifier.classifier import Classifier
from wordodds.classifier.intake import background_texts, check_classes, from_python
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import memory_sample, note_traps, read_dataset
from wordodds.corpus.texts import Texts
from wordodds.evaluation.protocols import Protocol, learning_curve, run_resampling, run_split
from wordodds.methods.targets import encode_labels
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import plural, warn
from wordodds.validation.results import Evaluation, positive_class
from wordodds.validation.sampling import Labelled, Sample
from wordodds.validation.splits import group_keys, holdout


def evaluate(
    model: Classifier | str,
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
    **sweep: float | Sequence[float],
) -> Evaluation:
    """Train fresh copies of `model`, which is left as it is, and score rows that each has not seen.

    The default is stratified k-fold cross-validation: ten folds for naive Bayes and five otherwise. `test` is a
    `Corpus` or a pair of texts and labels. `smoothing` and the pruning options, such as `min_count`, may be given
    as lists to sweep over.
    """
    protocol = Protocol(folds, repeats, holdout, leave_one_out, bootstrap, test is not None)
    options = (model if isinstance(model, Classifier) else Classifier(model)).get_params(deep=False)
    lists = {name: list(values) if np.ndim(values) else [values] for name, values in sweep.items()}  # type: ignore[arg-type]
    plan = Plan.of(options if seed is None else {**options, "seed": seed}, lists, background is not None)
    classes, rows = from_python(texts, labels, groups, sample_weight)
    check_classes(classes, rows)
    tests = None
    if test is not None:
        pair = (test.texts, test.labels) if hasattr(test, "texts") else test
        if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[1] is None:
            raise WrongTypeError("test must be a labelled Corpus, or a pair of texts and labels.")
        classes, tests = with_known_first(classes, *from_python(*pair, known=classes))
    sample = memory_sample(plan)
    sample.add(rows)
    unlabelled = background_texts(background, memory_budget() // 100)
    return evaluate_rows(plan, protocol, sample, classes, tests, unlabelled, positive, learning_curve)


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
    size, is_test = int(rows.texts.sizes.sum()), None
    if tests is None:
        data = read_dataset(plan, rows, classes, background)
        note_traps(data)
        if protocol.holdout is not None:
            if len(np.unique(data.groups)) < 2:
                raise WordoddsError("All the rows are one group, so none can be held out.")
            is_test = holdout(data.groups, data.targets.codes, protocol.holdout, plan.seed) == 0
    else:
        if (tests.targets.sets is not None) != multi_label:
            raise WordoddsError(
                "One of the training and the test data has several labels a row, and the other has one."
            )
        # The test rows are read with the others, but their labels are put aside: only scoring may use them.
        unlabelled = tests.renamed(np.zeros(tests.targets.classes, np.int32), known)
        data = read_dataset(plan, Labelled.join([rows, unlabelled]), classes[:known], background, size)
        data = replace(
            data, groups=np.concatenate([group_keys(part.hashes, part.groups) for part in (rows, tests)])
        )
        is_test = np.arange(len(data)) >= len(rows)

    if is_test is None:
        evaluation, trained = run_resampling(plan, data, protocol)
    else:
        name = "the test rows" if tests is not None else f"a holdout of {protocol.holdout:.0%} of the rows"
        evaluation, trained = run_split(plan, data, is_test, name, tests, classes)
    if tests is not None:
        evaluation.overlap = int(np.isin(tests.hashes, rows.hashes).sum())
        if evaluation.overlap:
            warn(
                f"The training data also has the text of {plural(evaluation.overlap, 'test row')}, which flatters the accuracy."
            )
        warn_of_new_labels(evaluation)
    if with_curve:
        evaluation.learning_curve = learning_curve(trained, data, is_test, plan.seed, tests)
    evaluation.positive = positive
    return evaluation


def warn_of_new_labels(evaluation: Evaluation) -> None:
    known = evaluation.predictions.probabilities.shape[1]
    new = {
        evaluation.classes[label]: rows for label, rows in evaluation.totals.actual.items() if label >= known
    }
    if new:
        shown = ", ".join(f"{label!r} ({plural(rows, 'row')})" for label, rows in list(new.items())[:5])
        warn(
            f"The model has never seen {plural(len(new), 'label')}: {shown}{', ...' * (len(new) > 5)}. Those count as mistakes."
        )
