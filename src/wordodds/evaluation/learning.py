"""How far a model overfits: its accuracy on its own rows, and on others as it gets more to learn from."""

from dataclasses import replace

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import accuracy_of, most_scores
from wordodds.classifier.recipes import Fitted, Recipe
from wordodds.classifier.training import Trained
from wordodds.methods.scorer import Scored
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import at_most, k_fold

_MOST_ROWS = 20_000  # An accuracy here is measured on no more.
_QUARTERS, _STEPS = 4, (32, 16, 8, 4, 2, 1)


def training_accuracy(trained: Trained, data: Dataset) -> float:
    """How often the top label is right on rows that the model was trained on."""
    return _accuracy(trained.fitted, data)


def own_scores(fitted: Fitted, data: Dataset, most: int = _MOST_ROWS) -> tuple[Dataset, Scored]:
    """About so many of the rows, and their scores."""
    most = min(most, most_scores() // data.targets.classes)
    if len(data) > most:
        data = data.take(at_most(np.zeros(len(data), np.int32), data.groups, most) == 0)
    return data, fitted.score(data)


def held_part(data: Dataset, is_test: np.ndarray, tests: Labelled | None) -> Dataset:
    """The rows in a mask, with their true labels if `tests` has those."""
    held = data.take(is_test)
    return held if tests is None else replace(held, labelled=tests)


def learning_curve(
    trained: Trained, data: Dataset, is_test: np.ndarray | None, seed: int, tests: Labelled | None = None
) -> list[dict[str, float]]:
    """The chosen recipe's accuracy as its training rows double, always on the same held-out rows.

    With no test rows, a quarter is held out; each quarter in turn where fitting is only counting and rows are few.
    """
    recipe = trained.fitted.recipe
    if is_test is None:
        folds = k_fold(data.groups, data.targets.codes, _QUARTERS, seed)
        every = recipe.subtracts and len(data) <= _MOST_ROWS
        masks = [folds == fold for fold in np.unique(folds)[: _QUARTERS if every else 1]]
    else:
        masks = [is_test]
    groups = len(np.unique(data.groups[~masks[0]]))
    steps = [step for step in _STEPS if step == 1 or groups // step >= 2 * data.targets.classes]
    curves = [_curve(recipe, data.take(~mask), held_part(data, mask, tests), steps, seed) for mask in masks]
    return [
        {"rows": round(rows), "accuracy": held, "training_accuracy": own}
        for rows, held, own in np.mean(curves, axis=0).tolist()
    ]


def _curve(
    recipe: Recipe, training: Dataset, held: Dataset, steps: list[int], seed: int
) -> list[tuple[int, float, float]]:
    """For one group in each `step`: the rows, the held-out accuracy and the training accuracy."""
    order, points = k_fold(training.groups, training.targets.codes, steps[0], seed), []
    for step in steps:
        some = training.take(order % step == 0)
        fitted = recipe.fit(some)
        points.append((len(some), _accuracy(fitted, held), _accuracy(fitted, some, 2000)))
    return points


def _accuracy(fitted: Fitted, data: Dataset, most: int = _MOST_ROWS) -> float:
    rows, scored = own_scores(fitted, data, most)
    return accuracy_of(scored, rows.targets)
