"""Held-out predictions, a row each. On large data they are a sample."""

from typing import NamedTuple

import numpy as np

from wordodds.methods.scorer import Scored, softmax
from wordodds.validation.calibration import Calibration, sigmoid
from wordodds.validation.sampling import Labelled


class Predictions(NamedTuple):
    """The rows may have more classes than the scores: those that the model has never seen come last."""

    rows: Labelled
    groups: np.ndarray
    scored: Scored
    probabilities: np.ndarray
    chosen: np.ndarray  # Each row's class, or for several labels a row, a table of booleans.

    @classmethod
    def of(
        cls, rows: Labelled, groups: np.ndarray, scored: Scored, calibration: Calibration
    ) -> "Predictions":
        return cls(rows, groups, scored, calibration.probabilities(scored), calibration.choose(scored))

    @classmethod
    def join(cls, parts: "list[Predictions]") -> "Predictions":
        if len(parts) == 1:
            return parts[0]
        rows, groups, scored, probabilities, chosen = zip(*parts, strict=True)
        return cls(
            Labelled.join(list(rows)),
            np.concatenate(groups),
            Scored(*map(np.concatenate, zip(*scored, strict=True))),
            np.concatenate(probabilities),
            np.concatenate(chosen),
        )

    def take(self, places: np.ndarray) -> "Predictions":
        rows, scored = self.rows.take(places), self.scored.take(places)
        return Predictions(rows, self.groups[places], scored, self.probabilities[places], self.chosen[places])

    @property
    def confidence(self) -> np.ndarray:
        """The top label's probability."""
        return self.probabilities[np.arange(len(self.groups)), self.top]

    @property
    def raw_probabilities(self) -> np.ndarray:
        return (softmax if self.rows.targets.sets is None else sigmoid)(self.scored.scores)

    @property
    def top(self) -> np.ndarray:
        return self.chosen if self.rows.targets.sets is None else self.scored.scores.argmax(axis=1)

    @property
    def right(self) -> np.ndarray:
        """Whether each row's top label is one of its own."""
        return self.rows.targets.has(self.top)

    @property
    def wholly_right(self) -> np.ndarray:
        """Whether each row is given exactly its own labels."""
        if self.rows.targets.sets is None:
            return self.right
        truth, known = self.rows.targets.indicator(), self.chosen.shape[1]
        return (truth[:, :known] == self.chosen).all(axis=1) & ~truth[:, known:].any(axis=1)
