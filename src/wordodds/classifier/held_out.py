"""Scores from models that have not seen the rows, for one recipe or for a sweep over several."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.recipes import Named, Recipe
from wordodds.methods.naive_bayes import NaiveBayes
from wordodds.methods.scorer import Scored
from wordodds.runtime.notes import progress
from wordodds.runtime.threads import parallel_map
from wordodds.validation.splits import NEVER, at_most, can_fold, k_fold
from wordodds.validation.subtraction import held_out_scores

T = TypeVar("T")

MOST_SCORES = 20_000_000  # Rows times classes, held at once.
_SMALL = 5_000_000  # Matrices with fewer values than this are fitted several at a time.
_OUTER_BLOCKS = 10


def usual_folds(recipe: Recipe, data: Dataset, seed: int) -> np.ndarray | None:
    """Folds for an estimate made while training, or `None` if the rows are too few.

    Subtraction makes ten folds cheap. Refitting gets five, and scores only as many as yield some thousands of
    rows, so that large data pays for one more fit and no more.
    """
    if not can_fold(data.groups, data.targets.codes):
        return None
    count = 10 if recipe.subtracts else max(5, min(len(data) // 10_000, 50))
    folds = k_fold(data.groups, data.targets.codes, count, seed)
    if not recipe.subtracts:
        size = int(data.labelled.texts.sizes.sum())
        wanted = min(-(-6000 * count // len(data)), max(1, 30_000_000 // size))
        folds[folds >= wanted] = NEVER
    return at_most(folds, data.groups, MOST_SCORES // data.targets.classes)


def held_out(recipes: Sequence[Recipe], data: Dataset, folds: np.ndarray) -> list[Scored]:
    """For each recipe, the scores of the rows that have a fold, each by a model of the other folds' rows."""
    if not recipes[0].subtracts:
        return _refitted(recipes, data, folds)
    data, results = recipes[0].prepare(data), []
    matrix, named = data.counts(), [recipe for recipe in recipes if isinstance(recipe, Named)]
    # Recipes that differ only in smoothing share one subtraction.
    for (pruning, binary, _), alike in groupby(
        named, lambda recipe: (recipe.pruning, recipe.binary, recipe.method.name)
    ):
        methods, table = (
            [recipe.method for recipe in alike if isinstance(recipe.method, NaiveBayes)],
            data.counted(binary).everything,
        )
        assert table is not None
        model = (
            methods[0].variant,
            np.array([method.k for method in methods]),
            methods[0].fixed_priors(data.classes),
        )
        results += held_out_scores(
            table, matrix, data.targets, folds, *model, pruning, data.vocabulary.first_char
        )
    return results


def accuracies_of(each: list[Scored], data: Dataset, folds: np.ndarray) -> np.ndarray:
    """How often the top class is right, for each of some held-out scores."""
    targets = data.targets.take(np.flatnonzero(folds != NEVER))
    return np.array([targets.has(scored.scores.argmax(axis=1)).mean() for scored in each])


def best_of(recipes: Sequence[Recipe], data: Dataset, seed: int) -> int:
    """The recipe that cross-validation inside these rows prefers; the first in a tie."""
    folds = usual_folds(recipes[0], data, seed) if len(recipes) > 1 else None
    return 0 if folds is None else int(accuracies_of(held_out(recipes, data, folds), data, folds).argmax())


def chosen_scores(
    recipes: Sequence[Recipe], data: Dataset, folds: np.ndarray, each: list[Scored], seed: int
) -> Scored:
    """From `each` recipe's held-out scores, those of the recipe that wins without the row's fold.

    Leave-one-out has too many folds to choose for each, so there a tenth of them share a choice made without them.
    """
    if len(recipes) == 1:
        return each[0]
    data = recipes[0].prepare(data)
    blocks = np.where(folds == NEVER, NEVER, folds % _OUTER_BLOCKS)
    present, scored = np.unique(blocks[blocks != NEVER]), blocks[blocks != NEVER]
    winners = map_folds(
        lambda block: best_of(recipes, data.without(blocks == block), seed), present.tolist(), data
    )
    result = Scored(np.empty_like(each[0].scores), np.empty_like(each[0].lengths))
    for block, winner in zip(present, winners, strict=True):
        result.scores[scored == block], result.lengths[scored == block] = each[winner].take(scored == block)
    return result


def _refitted(recipes: Sequence[Recipe], data: Dataset, folds: np.ndarray) -> list[Scored]:
    scored = folds[folds != NEVER]
    results = [Scored(np.empty((len(scored), data.targets.classes)), np.empty(len(scored))) for _ in recipes]
    present = np.unique(scored).tolist()
    with progress("Cross-validating", len(present) * len(recipes)) as advance:

        def fit_fold(fold: int) -> None:
            training, held, mine = data.take(folds != fold), data.take(folds == fold), scored == fold
            for recipe, result in zip(recipes, results, strict=True):
                result.scores[mine], result.lengths[mine] = recipe.fit(training).score(held)
                advance(1)

        map_folds(fit_fold, present, data)
    return results


def map_folds(function: Callable[[int], T], items: list[int], data: Dataset) -> list[T]:
    """Folds side by side while they are small; large ones take turns, and share the cores inside each."""
    small = max(len(data.matrix.values), data.matrix.width) < _SMALL
    return parallel_map(function, items) if small else [function(item) for item in items]
