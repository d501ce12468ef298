"""What all methods share: fitting and predicting on a matrix, by scikit-learn's protocol."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from wordodds.features.tfidf import BINARY, COUNTS
from wordodds.methods.scorer import Block, Scorer, softmax
from wordodds.methods.targets import Targets, encode_labels, per_class
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.rows import Rows


class Method(Estimator):
    """A way to learn weights. Subclasses supply `learn`."""

    _classifies = True
    name: ClassVar[str]
    title: ClassVar[str]
    weighting: ClassVar[str]  # What it gets from a `Classifier` whose vectorizer leaves that open.
    precision: ClassVar[type] = np.float64
    class_weight: Any

    def check(self) -> None:
        """Refuse bad options before any work is done."""
        if isinstance(self.class_weight, str) and self.class_weight != "balanced":
            raise WordoddsError(
                f'class_weight must be "balanced" or a weight for each class, not {self.class_weight!r}.'
            )

    def learn(
        self, features: Rows, targets: Targets, classes: np.ndarray, topics: int = 0
    ) -> tuple[Block, np.ndarray]:
        """The weights of the features as they are given, and each class's bias. The last `topics` are not terms."""
        raise NotImplementedError

    def fit(self, matrix: Any, labels: Any, sample_weight: Any = None) -> Self:
        features, targets, classes = self._examples(matrix, labels, sample_weight)
        return self._keep(classes, *self.learn(features, targets, classes))

    def _examples(
        self, matrix: Any, labels: Any, weights: Any, known: np.ndarray | None = None
    ) -> tuple[Rows, Targets, np.ndarray]:
        self.check()
        features = Rows.of(matrix, self.precision)
        classes, targets = encode_labels(labels, weights, known)
        if len(targets.codes) != features.height:
            raise WordoddsError(f"There are {features.height:,} rows but {len(targets.codes):,} labels.")
        if targets.sets is not None:
            raise WordoddsError(
                "For several labels a row, use Classifier, which also tunes their thresholds."
            )
        if (targets.codes < 0).any():
            raise WordoddsError(
                f"Row {targets.codes.argmin() + 1:,} has no label. Leave it out of the matrix."
            )
        if len(classes) < 2 and known is None:
            raise WordoddsError("The labels hold only one class, and at least two are needed.")
        if self.weighting == "binary":
            features = features._replace(values=np.sign(features.values))
        return features, targets, classes

    def _keep(self, classes: np.ndarray, block: Block, bias: np.ndarray) -> Self:
        scorer = Scorer((replace(block, tf=BINARY if self.weighting == "binary" else COUNTS),), bias)
        self.classes_, self.n_features_in_, self._scorer = classes, block.shape[0], scorer
        return self

    @property
    def coef_(self) -> np.ndarray:
        """Classes by terms; for two classes, one row, in favour of `classes_[1]`."""
        self._require("classes_")
        return self._scorer.blocks[0].dense(np.arange(self.n_features_in_)).T

    @property
    def intercept_(self) -> np.ndarray:
        self._require("classes_")
        return np.atleast_1d(decisions(self._scorer.bias[None])[0])

    def decision_function(self, matrix: Any) -> np.ndarray:
        return decisions(self._scores(matrix))

    def predict(self, matrix: Any) -> np.ndarray:
        best = self._scores(matrix).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, matrix: Any) -> np.ndarray:
        """The softmax of the scores, with no calibration."""
        return softmax(self._scores(matrix))

    def predict_log_proba(self, matrix: Any) -> np.ndarray:
        scores = self._scores(matrix)
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def score(self, matrix: Any, labels: Any, sample_weight: Any = None) -> float:
        """Accuracy."""
        return float(np.average(self.predict(matrix) == np.asarray(labels, object), weights=sample_weight))

    def weighted(self, targets: Targets, classes: np.ndarray) -> Targets:
        """The targets with `class_weight` applied."""
        given = self.class_weight
        plain = given is None or isinstance(given, str)
        return targets.weighted(given if plain else per_class("class_weight", given, classes, 1))

    def _scores(self, matrix: Any) -> np.ndarray:
        self._require("classes_")
        return self._scorer.scores(Rows.of(matrix, self.precision, self.n_features_in_))


def decisions(scores: np.ndarray) -> np.ndarray:
    """Scores as `decision_function` gives them: for two classes, the second's less the first's."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
