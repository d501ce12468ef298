"""The ways to hold rows out, and running one of them on a dataset."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import MOST_SCORES, accuracies_of, best_of, chosen_scores, held_out
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import Trained, sweep_details, train
from wordodds.methods.scorer import Scored
from wordodds.runtime.errors import WordoddsError, share, whole_number
from wordodds.runtime.notes import note, plural, progress, warn
from wordodds.validation import splits
from wordodds.validation.assessment import Assessment
from wordodds.validation.calibration import Calibration
from wordodds.validation.metrics import accuracy_632_plus, jackknife_error
from wordodds.validation.results import Evaluation
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import NEVER

MOST_RESAMPLES = 1000
_TRAINING_ROWS = 20_000  # The training accuracy is measured on no more.


@dataclass(frozen=True)
class Protocol:
    folds: int | None = None
    repeats: int = 1
    holdout: float | None = None
    leave_one_out: bool = False
    bootstrap: int | None = None
    has_test: bool = False

    def __post_init__(self) -> None:
        given = {"test": self.has_test or None, "leave_one_out": self.leave_one_out or None}
        given |= {name: getattr(self, name) for name in ("holdout", "folds", "bootstrap")}
        if len(named := [name for name, value in given.items() if value is not None]) > 1:
            raise WordoddsError(f"Choose one way to hold rows out, not both {named[0]} and {named[1]}.")
        if whole_number("repeats", self.repeats, most=MOST_RESAMPLES) > 1 and set(named) - {"folds"}:
            raise WordoddsError(f"repeats is for k-fold cross-validation, not for {named[0]}.")
        if self.folds is not None:
            whole_number("folds", self.folds, 2)
        if self.bootstrap is not None:
            whole_number("bootstrap", self.bootstrap, most=MOST_RESAMPLES)
        if self.holdout is not None and share("holdout", self.holdout) in (0, 1):
            raise WordoddsError("holdout must be above 0 and below 1, such as 0.25.")


def run_split(
    plan: Plan, data: Dataset, is_test: np.ndarray, name: str, tests: Labelled | None, classes: np.ndarray
) -> tuple[Evaluation, Trained]:
    """Train as `train` would on one part, and score the other, whose true labels may be in `tests`."""
    training, held = data.take(~is_test), _held(data, is_test, tests)
    trained = train(plan, training, plan.options["calibrate"])
    assessment = Assessment(trained.calibration)
    assessment.add(held.labelled, held.groups, trained.fitted.score(held))
    folds = np.where(is_test, 0, NEVER)

    def measure(some: Plan) -> np.ndarray:
        return np.array(
            [
                held.targets.has(one.scores.argmax(axis=1)).mean()
                for one in held_out(some.recipes, data, folds)
            ]
        )

    details = sweep_details(plan, training, measure(plan), measure) if len(plan.recipes) > 1 else {}
    details["shrinking"] = trained.evaluation.shrinking if trained.evaluation else {}
    evaluation = assessment.evaluation(classes, name, **details)
    evaluation.model_without = lambda _: trained.model()
    return _described(evaluation, trained, training), trained


def run_resampling(plan: Plan, data: Dataset, protocol: Protocol) -> tuple[Evaluation, Trained]:
    recipes, groups = plan.recipes, len(np.unique(data.groups))
    if plan.max_size is not None:
        raise WordoddsError(
            "A size limit is evaluated on one split. Use it with holdout or test, or with train."
        )
    count = protocol.folds or min(10 if recipes[0].subtracts else 5, groups)
    if groups < max(count, 2):
        raise WordoddsError(
            f"There are too few rows for {max(count, 2)} folds: {plural(groups, 'group')} of rows. Use fewer folds or more data."
        )
    started = time.perf_counter()
    data = recipes[0].prepare(data)
    trained = _fit_everything(plan, data)
    if protocol.leave_one_out and not (plan.streams and recipes[0].pruning.max_terms is None):
        work = "recounts the kept terms" if plan.streams else "refits the model"
        seconds = (time.perf_counter() - started) * groups * len(recipes)
        warn(
            f"With these settings leave-one-out {work} {groups:,} times, which may take {seconds:,.0f} s. Ten folds would be much quicker."
        )

    raw = None if plan.options["calibrate"] else Calibration.cautious(1, data.targets).uncalibrated()
    assessment, whole = Assessment(raw, recipes[0].usual_power), plan.unpruned()
    tallies: list[tuple[np.ndarray, np.ndarray, int]] = []
    for part, folds in _splits(data, protocol, count, plan.seed):
        each, held = held_out(recipes, part, folds), part.take(folds != NEVER)
        assessment.add(held.labelled, held.groups, chosen_scores(recipes, part, folds, each, plan.seed))
        others: list[Scored] = held_out(whole.recipes, part, folds) if whole else []
        tallies.append((accuracies_of(each, part, folds), accuracies_of(others, part, folds), len(held)))
    pruned, unpruned, sizes = zip(*tallies, strict=True)
    details = sweep_details(
        plan, data, np.average(pruned, 0, sizes), lambda _: np.average(unpruned, 0, sizes)
    )
    evaluation = assessment.evaluation(data.classes, _name(protocol, count), **details)
    evaluation.model_without = trained.model_without
    if protocol.leave_one_out:
        evaluation.standard_error = jackknife_error(
            evaluation.predictions.right, evaluation.predictions.groups
        )
    _described(evaluation, trained, data)
    if protocol.bootstrap and not evaluation.multi_label:
        predicted = np.bincount(
            _own_predictions(trained, data)[1].argmax(axis=1), minlength=data.targets.classes
        )
        chance = float(
            predicted
            @ np.bincount(data.targets.codes, minlength=len(predicted))
            / predicted.sum()
            / len(data)
        )
        evaluation.accuracy_632_plus = accuracy_632_plus(
            evaluation.accuracy, evaluation.training_accuracy or 0, chance
        )
    return evaluation, trained


def learning_curve(
    trained: Trained, data: Dataset, is_test: np.ndarray | None, seed: int, tests: Labelled | None = None
) -> list[dict[str, float]]:
    """The chosen recipe's accuracy as it gets more of the training rows, always on the same held-out rows."""
    if is_test is None:
        is_test = splits.holdout(data.groups, data.targets.codes, 0.25, seed) == 0
    training, held = data.take(~is_test), _some(_held(data, is_test, tests))
    order, points = splits.k_fold(training.groups, training.targets.codes, 32, seed), []
    for parts in (1, 2, 4, 8, 16, 32):
        some = training.take(order % (32 // parts) == 0)
        if len(some) >= 2 * data.targets.classes or parts == 32:
            fitted, own = trained.fitted.recipe.fit(some), _some(some, 2000)
            accuracies = [
                float(rows.targets.has(fitted.score(rows).scores.argmax(axis=1)).mean())
                for rows in (held, own)
            ]
            points.append({"rows": len(some), "accuracy": accuracies[0], "training_accuracy": accuracies[1]})
    return points


def _held(data: Dataset, is_test: np.ndarray, tests: Labelled | None) -> Dataset:
    held = data.take(is_test)
    return held if tests is None else replace(held, labelled=tests)


def _fit_everything(plan: Plan, data: Dataset) -> Trained:
    """The model of all the rows, with no estimate of its own."""
    winner = best_of(plan.recipes, data, plan.seed)
    for recipe in plan.recipes:
        data.kept(recipe.pruning, checked=True)
    return train(replace(plan, recipes=[plan.recipes[winner]], settings=[plan.settings[winner]]), data, False)


def _splits(data: Dataset, protocol: Protocol, count: int, seed: int) -> Iterator[tuple[Dataset, np.ndarray]]:
    most, rounds = MOST_SCORES // data.targets.classes, protocol.bootstrap or protocol.repeats
    if len(data) > most:
        note(f"About {most:,} of the {len(data):,} rows are scored; all are trained on.")
    with progress("Resampling", rounds) as advance:
        for number in range(rounds):
            part, own_seed = data, seed + 1_000_003 * number
            if protocol.bootstrap:
                rows, folds = splits.bootstrap(data.groups, own_seed)
                part = data.take(rows)
            elif protocol.leave_one_out:
                folds = splits.one_each(data.groups)
            else:
                folds = splits.k_fold(data.groups, data.targets.codes, count, own_seed)
            yield part, splits.at_most(folds, part.groups, most)
            advance(1)


def _name(protocol: Protocol, count: int) -> str:
    if protocol.bootstrap:
        return f"out-of-bag rows of {plural(protocol.bootstrap, 'bootstrap resample')}"
    if protocol.leave_one_out:
        return "leave-one-out"
    return f"{count}-fold cross-validation" + (
        f", {protocol.repeats} times over" if protocol.repeats > 1 else ""
    )


def _some(data: Dataset, most: int = _TRAINING_ROWS) -> Dataset:
    most = min(most, MOST_SCORES // data.targets.classes)
    return (
        data
        if len(data) <= most
        else data.take(splits.at_most(np.zeros(len(data), int), data.groups, most) == 0)
    )


def _own_predictions(trained: Trained, data: Dataset) -> tuple[Dataset, np.ndarray]:
    rows = _some(data)
    return rows, trained.fitted.score(rows).scores


def training_accuracy(trained: Trained, data: Dataset) -> float:
    """How often the top label is right on rows that the model was trained on."""
    rows, scores = _own_predictions(trained, data)
    return float(rows.targets.has(scores.argmax(axis=1)).mean())


def _described(evaluation: Evaluation, trained: Trained, training: Dataset) -> Evaluation:
    details: dict[str, Any] = {
        "method": trained.fitted.recipe.describe(),
        "trials": trained.fitted.trials,
        "chosen": trained.setting if evaluation.sweep else {},
        "training_rows": len(training),
        "training_accuracy": training_accuracy(trained, training),
        "examined": training.labelled,
    }
    vars(evaluation).update(details)
    return evaluation
