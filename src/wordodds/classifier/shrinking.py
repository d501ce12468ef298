"""Fitting a model into a given file size: keep the terms that matter most, refit on them, and quantise."""

from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.model import Model
from wordodds.classifier.model_file import file_size
from wordodds.classifier.recipes import Fitted
from wordodds.methods.scorer import Scored, Scorer
from wordodds.methods.weights import quantised, typical_weights
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.memory import format_size
from wordodds.validation.calibration import Calibration
from wordodds.validation.splits import NEVER

_SPARE = 1500  # Bytes for the estimate and the columns, which join the file later.
_CHUNK = 50_000


def shrink(full: Fitted, data: Dataset, max_size: int, about: dict[str, Any]) -> Fitted:
    calibration = Calibration.cautious(1, data.targets)

    def size_of(fitted: Fitted) -> int:
        return file_size(Model.of(fitted, data, calibration, about)) + _SPARE

    fitted = full if size_of(full) <= max_size else _compact(full)
    ranked = _ranked_columns(full, data)
    empty = size_of(
        _compact(replace(full, kept=np.zeros_like(full.kept), scorer=Scorer((), full.scorer.bias), topics=()))
    )
    terms, size = len(ranked), size_of(fitted)
    # The kept terms are not as large as the average, so the first guess may be over or well under.
    for attempt in range(20):
        if size <= max_size and (terms == len(ranked) or size > 0.9 * max_size or attempt > 2):
            break
        terms = min(int(terms * 0.98 * (max_size - empty) / (size - empty)), len(ranked) - 1)
        if terms < 1:
            raise WordoddsError(
                f"No model of these classes fits in {format_size(max_size)}. Allow {format_size(2 * min(size, empty + 1000))} or more."
            )
        fitted = _refit(full, data, ranked[:terms])
        size = size_of(fitted)
    return replace(fitted, trials=full.trials)


def shrinking_cost(
    full: Fitted, small: Fitted, data: Dataset, folds: np.ndarray
) -> tuple[np.ndarray, Scored, dict[str, float]]:
    """Repeat the shrinking without some folds. Returns those folds, their scores, and the accuracy before and after."""
    folds = np.where(folds < (5 if len(data) < 3000 else 1), folds, NEVER)
    scored = folds[folds != NEVER]
    before = np.empty(len(scored), np.int64)
    after = Scored(np.empty((len(scored), data.targets.classes)), np.empty(len(scored)))
    for fold in np.unique(scored):
        training, held, mine = data.take(folds != fold), data.take(folds == fold), scored == fold
        whole = full.recipe.fit(training)
        before[mine] = whole.score(held).scores.argmax(axis=1)
        if small.kept.sum() < full.kept.sum():
            whole = _refit(whole, training, _ranked_columns(whole, training)[: small.kept.sum()])
        after.scores[mine], after.lengths[mine] = whole.score(held)
    targets = data.targets.take(np.flatnonzero(folds != NEVER))
    figures = {"terms_before": int(full.kept.sum()), "terms": int(small.kept.sum())}
    accuracies = {
        "accuracy_before": targets.has(before).mean(),
        "accuracy": targets.has(after.scores.argmax(axis=1)).mean(),
    }
    return folds, after, figures | {name: float(value) for name, value in accuracies.items()}


def _ranked_columns(fitted: Fitted, data: Dataset) -> np.ndarray:
    """The dataset's columns, from the one that moves the scores of all its rows most."""
    columns = np.flatnonzero(fitted.kept)
    docs, worth = data.totals[1][columns], np.zeros(len(columns))
    for first in range(0, len(columns), step := max(1, _CHUNK * 20 // data.targets.classes)):
        some = np.arange(first, min(first + step, len(columns)))
        worth[some] = (typical_weights(fitted.scorer, some, docs, len(data)) ** 2).sum(axis=1)
    worth = worth * docs if fitted.scorer.blocks else docs
    return columns[np.argsort(-worth, kind="stable")]


def _refit(full: Fitted, data: Dataset, columns: np.ndarray) -> Fitted:
    allowed = np.zeros(len(full.kept), bool)
    allowed[columns] = True
    return _compact(full.recipe.fit(data, allowed))


def _compact(fitted: Fitted) -> Fitted:
    scorer = Scorer(tuple(map(quantised, fitted.scorer.blocks)), fitted.scorer.bias)
    return replace(fitted, scorer=scorer, counts=None)
