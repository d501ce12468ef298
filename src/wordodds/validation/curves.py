"""What follows from ranking rows by a score: ROC, precision and recall, coverage, and their thresholds."""

from typing import NamedTuple

import numpy as np


class Ranking(NamedTuple):
    """At each distinct score, from the highest: the rows at or above it, and the hits among them."""

    thresholds: np.ndarray
    rows: np.ndarray
    hits: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, hits: np.ndarray) -> "Ranking":
        order = np.argsort(-scores)
        scores = scores[order]
        last = np.flatnonzero(np.r_[scores[1:] != scores[:-1], True])
        return cls(scores[last], last + 1, np.cumsum(hits[order])[last])

    @property
    def is_mixed(self) -> bool:
        return bool(0 < self.hits[-1] < self.rows[-1])

    @property
    def precision(self) -> np.ndarray:
        return self.hits / self.rows

    @property
    def recall(self) -> np.ndarray:
        return self.hits / max(self.hits[-1], 1)

    @property
    def false_positive_rate(self) -> np.ndarray:
        return (self.rows - self.hits) / max(self.rows[-1] - self.hits[-1], 1)

    @property
    def coverage(self) -> np.ndarray:
        return self.rows / self.rows[-1]

    @property
    def roc_auc(self) -> float:
        recall = np.r_[0, self.recall]
        return float((np.diff(self.false_positive_rate, prepend=0) * (recall[1:] + recall[:-1]) / 2).sum())

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.recall, prepend=0) * self.precision).sum())

    def at_precision(self, wanted: float) -> int | None:
        """The lowest threshold with at least this precision, on so many rows that one mistake would be allowed."""
        least = round(1 / min(max(1 - wanted, 0.01), 0.1))  # From 10 rows to 100: fewer would be luck.
        enough = np.flatnonzero((self.precision >= wanted) & (self.rows >= least))
        return int(enough[-1]) if len(enough) else None

    def at_recall(self, wanted: float) -> int | None:
        """The highest threshold with at least this recall."""
        enough = np.flatnonzero(self.recall >= wanted)
        return int(enough[0]) if len(enough) else None
