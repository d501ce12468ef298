"""Scores from models that have not seen the rows, for one recipe or for a sweep over several."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.recipes import Named, Recipe
from wordodds.methods.naive_bayes import NaiveBayes
from wordodds.methods.scorer import Scored
from wordodds.methods.targets import Targets
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import progress
from wordodds.runtime.threads import parallel_map
from wordodds.validation.splits import NEVER, at_most, can_fold, k_fold
from wordodds.validation.subtraction import held_out_scores

T = TypeVar("T")

_SMALL = 5_000_000  # Matrices with fewer values than this are fitted several at a time.
_CHOICES = 4


def most_scores() -> int:
    """Rows times classes, held at once. Blending, calibrating and measuring each make copies."""
    return min(20_000_000, memory_budget() // 200)


def usual_folds(recipe: Recipe, data: Dataset, seed: int) -> np.ndarray | None:
    """Folds for an estimate made while training, or `None` if the rows are too few.

    Subtraction makes ten folds cheap, and a small sample of the rows needs only two to leave out as few. Refitting
    gets five, and scores only as many as yield some thousands of rows, so that large data pays for one more fit
    and no more.
    """
    if not can_fold(data.groups, data.targets.codes):
        return None
    if recipe.subtracts:
        is_sample = data.everything is not None and data.everything.class_docs.sum() >= 5 * data.documents
        count = 2 if is_sample else 10
    else:
        count = max(5, min(len(data) // 10_000, 50))
    folds = k_fold(data.groups, data.targets.codes, count, seed)
    if not recipe.subtracts:
        size = int(data.labelled.texts.sizes.sum())
        wanted = min(-(-6000 * count // len(data)), max(1, 30_000_000 // size))
        folds[folds >= wanted] = NEVER
    return at_most(folds, data.groups, most_scores() // data.targets.classes)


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


def accuracy_of(scored: Scored, targets: Targets) -> float:
    """How often the top class is right."""
    return float(targets.has(scored.scores.argmax(axis=1)).mean())


def best_of(recipes: Sequence[Recipe], data: Dataset, seed: int) -> int:
    """The recipe that cross-validation inside these rows prefers; the first in a tie."""
    folds = usual_folds(recipes[0], data, seed) if len(recipes) > 1 else None
    return 0 if folds is None else int(accuracies(recipes, data, folds).argmax())


def accuracies(
    recipes: Sequence[Recipe], data: Dataset, folds: np.ndarray, truth: Targets | None = None
) -> np.ndarray:
    """Each recipe's accuracy on the rows that have a fold, whose labels are their own unless `truth` has them."""
    truth = data.targets.take(np.flatnonzero(folds != NEVER)) if truth is None else truth
    return np.array([accuracy_of(scored, truth) for scored in _in_turn(recipes, data, folds)])


class Comparison(NamedTuple):
    accuracies: np.ndarray
    best: Scored  # The scores of the most accurate recipe, which these same rows chose: they flatter it.
    chosen: Scored  # Each row's scores by the recipe that wins without the row's fold.


def compare(recipes: Sequence[Recipe], data: Dataset, folds: np.ndarray, seed: int) -> Comparison:
    """Choosing anew for each of many folds is slow, so a quarter of them share a choice made without any of them."""
    data, targets = recipes[0].prepare(data), data.targets.take(np.flatnonzero(folds != NEVER))
    if len(recipes) == 1:
        (scored,) = held_out(recipes, data, folds)
        return Comparison(np.array([accuracy_of(scored, targets)]), scored, scored)
    blocks = np.where(folds == NEVER, NEVER, folds % _CHOICES)
    present, block_of = np.unique(blocks[blocks != NEVER], return_inverse=True)
    winners = map_folds(
        lambda block: best_of(recipes, data.without(blocks == block), seed), present.tolist(), data
    )
    best = chosen = Scored(np.empty((len(block_of), data.targets.classes)), np.empty(len(block_of)))
    found = np.full(len(recipes), -1.0)
    for place, scored in enumerate(_in_turn(recipes, data, folds)):
        mine, found[place] = np.take(winners, block_of) == place, accuracy_of(scored, targets)
        chosen.scores[mine], chosen.lengths[mine] = scored.take(mine)
        best = scored if found.argmax() == place else best
    return Comparison(found, best, chosen)


def _in_turn(recipes: Sequence[Recipe], data: Dataset, folds: np.ndarray) -> Iterator[Scored]:
    """`held_out`, for only as many recipes at a time as memory allows."""
    data = recipes[0].prepare(data)
    step = max(1, most_scores() // (int(np.count_nonzero(folds != NEVER)) * data.targets.classes))
    for first in range(0, len(recipes), step):
        yield from held_out(recipes[first : first + step], data, folds)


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
