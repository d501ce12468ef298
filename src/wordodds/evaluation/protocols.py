"""The ways to hold rows out, and running one of them on a dataset."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import accuracies, compare, most_scores
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import Trained, sweep_details, train
from wordodds.evaluation.learning import held_part, own_scores, training_accuracy
from wordodds.runtime.errors import WordoddsError, share, whole_number
from wordodds.runtime.notes import note, plural, progress, warn
from wordodds.validation import splits
from wordodds.validation.assessment import Assessment
from wordodds.validation.metrics import accuracy_632_plus, jackknife_error
from wordodds.validation.results import Evaluation
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import NEVER

MOST_RESAMPLES = 1000
_MANY_FITS = 100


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
    training, held = data.take(~is_test), held_part(data, is_test, tests)
    trained = train(plan, training, plan.options["calibrate"])
    assessment = Assessment(trained.calibration)
    assessment.add(held.labelled, held.groups, trained.fitted.score(held))

    measure = partial(accuracies, data=data, folds=np.where(is_test, 0, NEVER), truth=held.targets)
    details = sweep_details(plan, training, measure(plan.recipes), measure) if len(plan.recipes) > 1 else {}
    details["shrinking"] = trained.evaluation.shrinking if trained.evaluation else {}
    evaluation = assessment.evaluation(classes, name, resampled=False, **details, **_about(plan, trained))
    evaluation.model_without = lambda _: trained.model()
    return evaluation, trained


def run_resampling(plan: Plan, data: Dataset, protocol: Protocol) -> tuple[Evaluation, Trained]:
    """Score every row by models that have not seen it. The model of all the rows comes too."""
    recipes, groups = plan.recipes, len(np.unique(data.groups))
    if plan.max_size is not None:
        raise WordoddsError(
            "A size limit is evaluated on one split. Use it with holdout or test, or with train."
        )
    count = protocol.folds or min(10 if recipes[0].subtracts else 5, groups)
    if groups < count:
        raise WordoddsError(
            f"{count:,} folds need as many distinct texts or groups, and there are {groups:,}. Use fewer folds."
        )
    data = recipes[0].prepare(data)
    for recipe in recipes:
        data.kept(recipe.pruning, checked=True)
    started = time.perf_counter()
    trained = _fit_everything(plan, 0, data)
    seconds = time.perf_counter() - started
    _warn_of_cost(
        plan,
        protocol,
        groups if protocol.leave_one_out else protocol.bootstrap or count * protocol.repeats,
        seconds,
    )

    raw = None if plan.options["calibrate"] else trained.calibration
    assessment, whole = Assessment(raw, recipes[0].usual_power), plan.unpruned()
    pruned, unpruned, sizes = [], [], []
    for part, folds in _splits(data, protocol, count, plan.seed):
        held, compared = part.take(folds != NEVER), compare(recipes, part, folds, plan.seed)
        assessment.add(held.labelled, held.groups, compared.chosen)
        pruned.append(compared.accuracies)
        unpruned.append(accuracies(whole.recipes, part, folds) if whole else np.empty(0))
        sizes.append(len(held))
    found = np.average(pruned, 0, sizes)
    if winner := int(found.argmax()):
        trained = _fit_everything(plan, winner, data)
    details = sweep_details(plan, data, found, lambda _: np.average(unpruned, 0, sizes))
    evaluation = assessment.evaluation(
        data.classes, _name(protocol, count), **details, **_about(plan, trained)
    )
    evaluation.model_without, predictions = trained.model_without, evaluation.predictions
    if protocol.leave_one_out:
        evaluation.standard_error = jackknife_error(predictions.wholly_right, predictions.groups)
    if protocol.bootstrap and not evaluation.multi_label:
        rows, scored = own_scores(trained.fitted, data)
        evaluation.accuracy_632_plus = accuracy_632_plus(
            evaluation.accuracy, rows.targets.codes, scored.scores.argmax(axis=1)
        )
    return evaluation, trained


def _fit_everything(plan: Plan, place: int, data: Dataset) -> Trained:
    """One recipe's model of all the rows, with no estimate of its own."""
    return train(replace(plan, recipes=[plan.recipes[place]], settings=[plan.settings[place]]), data, False)


def _warn_of_cost(plan: Plan, protocol: Protocol, rounds: int, seconds: float) -> None:
    subtracts, fits = plan.recipes[0].subtracts, rounds * len(plan.recipes)
    if subtracts and not any(recipe.pruning.max_terms for recipe in plan.recipes):
        return
    if protocol.leave_one_out or (fits > _MANY_FITS and not subtracts):
        work = (
            "max_terms has to choose the terms"
            if subtracts
            else "Only plain naive Bayes can subtract rows, so the model is refitted"
        )
        mend = " Ten folds would be much quicker." * (rounds > _MANY_FITS)
        warn(f"{work} {fits:,} times, which may take {math.ceil(fits * seconds):,} s.{mend}")


def _splits(data: Dataset, protocol: Protocol, count: int, seed: int) -> Iterator[tuple[Dataset, np.ndarray]]:
    most, rounds = most_scores() // data.targets.classes, protocol.bootstrap or protocol.repeats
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
    return f"{count}-fold cross-validation" + f", {protocol.repeats} times over" * (protocol.repeats > 1)


def _about(plan: Plan, trained: Trained) -> dict[str, Any]:
    return {
        "method": trained.fitted.recipe.describe(),
        "trials": trained.fitted.trials,
        "chosen": trained.setting if len(plan.recipes) > 1 else {},
        "training_rows": len(trained.data),
        "training_accuracy": training_accuracy(trained, trained.data),
        "examined": trained.data.labelled,
    }
