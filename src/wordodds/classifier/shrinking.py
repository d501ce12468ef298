"""Fitting a model into a given file size: keep the terms that matter most, refit on them, and quantise."""

from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.model import Model
from wordodds.classifier.model_file import file_size
from wordodds.classifier.recipes import Fitted, HeldOut, Recipe
from wordodds.methods.scorer import Block, Scored, Scorer
from wordodds.methods.weights import largest, quantised, typical_weights
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.memory import format_size
from wordodds.validation.calibration import Calibration
from wordodds.validation.splits import NEVER

_SPARE = 1500  # Bytes for the estimate and the columns, which join the file later.
_CHUNK = 50_000
_MANY_CLASSES, _KEPT_WEIGHTS = 8, 0.3


def shrink(
    full: Fitted, data: Dataset, folds: np.ndarray | None, max_size: int, about: dict[str, Any]
) -> tuple[Fitted, dict[str, float] | None]:
    """The small model, and what shrinking cost when it was repeated without some of the `folds`.

    A leaner recipe has room for more terms. The one is taken that agrees most with the full model on those folds.
    """
    if _size(full, data, about) <= max_size:
        return full, None
    recipes = [full.recipe, *full.recipe.leaner()]
    if folds is None:
        return _shrunk(full, recipes[-1], data, max_size, about), None
    folds = np.where(folds < (5 if len(data) < 3000 else 1), folds, NEVER)
    scored = folds[folds != NEVER]
    before = np.empty(len(scored), np.int64)
    each = [Scored(np.empty((len(scored), data.targets.classes)), np.empty(len(scored))) for _ in recipes]
    for fold in np.unique(scored):
        training, held, mine = data.take(folds != fold), data.take(folds == fold), scored == fold
        whole = full.recipe.fit(training)
        before[mine] = whole.score(held).scores.argmax(axis=1)
        for recipe, after in zip(recipes, each, strict=True):
            after.scores[mine], after.lengths[mine] = _shrunk(whole, recipe, training, max_size, about).score(
                held
            )
    best = int(np.argmax([(after.scores.argmax(axis=1) == before).sum() for after in each]))
    small, targets = (
        _shrunk(full, recipes[best], data, max_size, about),
        data.targets.take(np.flatnonzero(folds != NEVER)),
    )
    cost = {
        "terms_before": int(full.kept.sum()),
        "terms": int(small.kept.sum()),
        "accuracy_before": float(targets.has(before).mean()),
        "accuracy": float(targets.has(each[best].scores.argmax(axis=1)).mean()),
    }
    return replace(small, held_out=HeldOut(folds, each[best])), cost


def _size(fitted: Fitted, data: Dataset, about: dict[str, Any]) -> int:
    return file_size(Model.of(fitted, data, Calibration.cautious(1, data.targets), about)) + _SPARE


def _shrunk(full: Fitted, recipe: Recipe, data: Dataset, max_size: int, about: dict[str, Any]) -> Fitted:
    """Terms go in steps, since those that are left take over the work of the dropped, and so change places."""
    fitted = _compact(full, thin=False)
    bare = replace(fitted, kept=np.zeros_like(full.kept), scorer=Scorer((), full.scorer.bias), topics=())
    empty, size = _size(bare, data, about), _size(fitted, data, about)
    ranked, terms, smaller = _ranked_columns(full, data), int(full.kept.sum()), 0
    while size > max_size or (size < 0.93 * max_size and terms < len(ranked) and smaller < 2):
        # The kept terms are not as large as the average, so a guess may fall short.
        smaller += size <= max_size
        share = 0.985 * (max_size - empty) / (size - empty)
        if share < 0.4 and fitted.kept.sum() < len(ranked):
            ranked = _ranked_columns(fitted, data)
        terms = min(int(terms * (max(2.5 * share, 0.1) if 0 < share < 0.25 else share)), len(ranked))
        if terms < 1:
            raise WordoddsError(
                f"No model of these classes fits in {format_size(max_size)}. "
                f"Allow {format_size(2 * min(size, empty + 1000))} or more."
            )
        allowed = np.zeros(len(full.kept), bool)
        allowed[ranked[:terms]] = True
        fitted = _compact(recipe.fit(data, allowed), thin=True)
        size = _size(fitted, data, about)
    return replace(fitted, trials=full.trials, held_out=None)


def _ranked_columns(fitted: Fitted, data: Dataset) -> np.ndarray:
    """The dataset's columns, from the one that moves the scores of all its rows most."""
    columns = np.flatnonzero(fitted.kept)
    docs, worth = data.totals[1][columns], np.zeros(len(columns))
    for first in range(0, len(columns), step := max(1, _CHUNK * 20 // data.targets.classes)):
        some = np.arange(first, min(first + step, len(columns)))
        worth[some] = (typical_weights(fitted.scorer, some, docs, len(data)) ** 2).sum(axis=1)
    worth = worth * docs if fitted.scorer.blocks else docs
    return columns[np.argsort(-worth, kind="stable")]


def _compact(fitted: Fitted, thin: bool) -> Fitted:
    """With `thin`, a linear model of many classes keeps only its largest weights."""

    def compact(block: Block) -> Block:
        weights = block.weights
        if (
            thin
            and isinstance(weights, np.ndarray)
            and block.shared is None
            and block.shape[1] >= _MANY_CLASSES
        ):
            block = replace(block, weights=largest(weights, int(weights.size * _KEPT_WEIGHTS)))
        return quantised(block)

    return replace(
        fitted, scorer=Scorer(tuple(map(compact, fitted.scorer.blocks)), fitted.scorer.bias), counts=None
    )
