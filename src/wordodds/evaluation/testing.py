"""Scoring a trained model on labelled rows, a batch at a time."""

from copy import copy, deepcopy
from typing import Any

import numpy as np

from wordodds.classifier.classifier import Classifier
from wordodds.classifier.intake import from_python
from wordodds.classifier.model import Model
from wordodds.evaluation.evaluate import labelled_like, warn_of_new_labels, with_known_first
from wordodds.runtime.errors import WrongTypeError
from wordodds.validation.metrics import Totals
from wordodds.validation.predictions import Predictions
from wordodds.validation.results import Evaluation
from wordodds.validation.sampling import Labelled, Sample
from wordodds.validation.splits import group_keys

_SCORES_AT_ONCE = 2_000_000
_SAMPLE_BYTES = 24_000_000


def evaluate_fitted(
    model: Classifier, texts: Any, labels: Any, *, groups: Any = None, positive: Any = None
) -> Evaluation:
    """Score a fitted classifier, as it is, on labelled texts."""
    if not isinstance(model, Classifier):
        raise WrongTypeError(f"model must be a fitted Classifier, not {type(model).__name__}.")
    classes, rows = with_known_first(
        model.classes_, *from_python(texts, labels, groups, known=model.classes_)
    )
    tester = Tester(len(model.classes_))
    tester.add(model.model_, rows)
    evaluation = tester.finish(model.model_, classes.tolist())
    evaluation.positive = positive
    return evaluation


class Tester:
    """Counts are exact. Curves, thresholds and copies come from a sample, which is every row of small data."""

    def __init__(self, classes: int) -> None:
        self.totals = Totals()
        self.sample = Sample(_SAMPLE_BYTES, _SAMPLE_BYTES, max(128, 2 * classes), 20_000)

    def add(self, model: Model, rows: Labelled) -> None:
        rows = labelled_like(rows, model.multi_label)
        step = max(1, _SCORES_AT_ONCE // len(model.classes))
        for first in range(0, len(rows), step):
            some = rows if len(rows) <= step else rows.take(np.arange(first, min(first + step, len(rows))))
            self.totals.add(_predictions(model, some, some.hashes))
        self.sample.add(rows)

    def merged(self, other: "Tester", places: np.ndarray) -> "Tester":
        """The sum of two testers, where the other's class `c` is `places[c]`."""
        both = copy(self)
        both.totals, both.sample = deepcopy(self.totals), self.sample.merged(other.sample, places)
        both.totals.merge(other.totals, places.tolist())
        return both

    def finish(self, model: Model, classes: list[Any]) -> Evaluation:
        rows = self.sample.rows().renamed(np.arange(len(classes)))
        predictions = _predictions(model, rows, group_keys(rows.hashes, rows.groups))
        evaluation = Evaluation(
            classes, self.totals, predictions, "the test rows", model.about["description"], self.totals.rows
        )
        evaluation.training_rows, evaluation.model_without = model.about["rows"], lambda _: model
        warn_of_new_labels(evaluation)
        return evaluation


def _predictions(model: Model, rows: Labelled, groups: np.ndarray) -> Predictions:
    return Predictions.of(rows, groups, model.score(rows.texts), model.calibration)
