"""Measures that add up over batches, so that they are exact on any number of rows."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from wordodds.validation.predictions import Predictions

BINS = 15
TOP_KS = (1, 3, 5)
_Z = 1.959964
_TINY = np.finfo(float).eps


@dataclass
class Totals:
    """Resampling scores a row several times. `no_evidence` and `pairs` count it once, and the rest every time."""

    rows: int = 0
    right: int = 0
    loss: float = 0.0
    no_evidence: int = 0
    # For each bin of confidence: its rows, their summed confidence, and their right answers.
    bins: np.ndarray = field(default_factory=lambda: np.zeros((3, BINS)))
    actual: Counter[int] = field(default_factory=Counter)
    predicted: Counter[int] = field(default_factory=Counter)
    found: Counter[int] = field(default_factory=Counter)
    # By true and predicted class, for one label a row.
    pairs: Counter[tuple[int, int]] = field(default_factory=Counter)
    top_hits: Counter[int] = field(default_factory=Counter)  # By k, for several labels a row.

    def add(self, predictions: Predictions, new: np.ndarray | None = None) -> None:
        """`new` is a mask of the rows that have not been added before, by default all."""
        probabilities, chosen, truth = predictions.probabilities, predictions.chosen, predictions.rows.targets
        rows, known, hit = np.arange(len(chosen)), probabilities.shape[1], predictions.right
        once = rows if new is None else new
        if truth.sets is None:
            given = np.where(truth.codes < known, probabilities[rows, np.minimum(truth.codes, known - 1)], 0)
            self.loss -= float(np.log(np.maximum(given, _TINY)).sum())
            pairs = _counted((truth.codes.astype(np.int64) * known + chosen)[once])
            self.pairs.update({divmod(pair, known): count for pair, count in pairs.items()})
            predicted, found = chosen, chosen[hit]
        else:
            applies = truth.indicator()[:, :known]
            hits = applies[rows[:, None], _highest(predictions.scored.scores, max(TOP_KS))]
            self.top_hits.update({k: int(hits[:, :k].sum()) for k in TOP_KS})
            given = np.where(applies, probabilities, 1 - probabilities)
            self.loss -= float(np.log(np.maximum(given, _TINY)).mean(axis=1).sum())
            predicted, found = np.nonzero(chosen)[1], np.nonzero(chosen & applies)[1]
        self.actual.update(_counted(truth.members()[1]))
        self.predicted.update(_counted(predicted))
        self.found.update(_counted(found))
        confidence = predictions.confidence
        places = np.clip(np.ceil(confidence * BINS).astype(int) - 1, 0, BINS - 1)
        self.bins += [np.bincount(places, weights, BINS) for weights in (None, confidence, hit)]
        self.rows += len(rows)
        self.right += int(predictions.wholly_right.sum())
        self.no_evidence += int((predictions.scored.lengths[once] == 0).sum())

    def merge(self, other: "Totals", places: list[int]) -> None:
        """Take in other totals, whose class `c` is `places[c]` here."""
        for name in ("rows", "right", "loss", "no_evidence", "bins"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in ("actual", "predicted", "found"):
            getattr(self, name).update(
                {places[label]: count for label, count in getattr(other, name).items()}
            )
        self.pairs.update({(places[one], places[two]): count for (one, two), count in other.pairs.items()})
        self.top_hits.update(other.top_hits)

    def by_class(self) -> dict[int, tuple[float, float, float]]:
        """Precision, recall and F1, for each class that occurs or is predicted."""
        return {
            label: (
                self.found[label] / max(self.predicted[label], 1),
                self.found[label] / max(self.actual[label], 1),
                2 * self.found[label] / (self.predicted[label] + self.actual[label]),
            )
            for label in sorted(self.actual | self.predicted)
        }

    @property
    def macro_f1(self) -> float:
        return float(np.mean([f1 for _, _, f1 in self.by_class().values()] or [0]))

    @property
    def micro_f1(self) -> float:
        return 2 * self.found.total() / max(self.predicted.total() + self.actual.total(), 1)

    @property
    def calibration_error(self) -> float:
        """The mean gap between the top label's probability and how often it is right, over 15 equal-width bins."""
        return float(np.abs(self.bins[1] - self.bins[2]).sum() / self.rows)


def macro_f1(truth: np.ndarray, chosen: np.ndarray, classes: int) -> float:
    sizes = np.bincount(truth, minlength=classes) + np.bincount(chosen, minlength=classes)
    found = np.bincount(truth[truth == chosen], minlength=classes)
    return float((2 * found[sizes > 0] / sizes[sizes > 0]).mean())


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """The 95% interval of a share of so many independent trials."""
    middle = share + _Z**2 / (2 * count)
    reach = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    low, high = ((middle + sign * reach) / (1 + _Z**2 / count) for sign in (-1, 1))
    return min(max(low, 0.0), share), max(min(high, 1.0), share)


def independent_rows(groups: np.ndarray, hashes: np.ndarray, rows: int) -> float:
    """How many independent rows some are worth, if a group's rows stand or fall together: rows² / Σ size² (Kish).

    `groups` and `hashes` may be those of a share s of the texts. A pair of copies is then among them with chance s,
    and any other pair of a group's rows with chance s².
    """
    pairs, copies = ((np.unique(keys, return_counts=True)[1] ** 2.0).sum() for keys in (groups, hashes))
    sampled = len(groups) / rows
    return max(float(rows**2 / (copies / sampled + (pairs - copies) / sampled**2)), 1.0)


def resampling_effect(accuracy: float, baseline: float, scored: float) -> float:
    """The variance of a cross-validated accuracy over that of independent rows, if a share of the rows is scored.

    Two rows that train each other's model tend to be right or wrong together. That about doubles the variance when
    the model has learned only noise, and fades as it gets better; the straight line between is from simulation.
    """
    return 1 + scored * min((1 - accuracy) / max(1 - baseline, _TINY), 1)


def jackknife_error(right: np.ndarray, groups: np.ndarray) -> float:
    """The standard error of an accuracy, from how it moves as each group is left out."""
    which = np.unique(groups, return_inverse=True)[1]
    without = (right.sum() - np.bincount(which, right)) / (len(right) - np.bincount(which))
    return math.sqrt((len(without) - 1) * float(without.var()))


def accuracy_632_plus(out_of_bag: float, truth: np.ndarray, chosen: np.ndarray) -> float:
    """Efron and Tibshirani (1997): lean toward the training accuracy only as far as the model does not overfit.

    `chosen` is what the model of all the rows says of those same rows.
    """
    training = float((truth == chosen).mean())
    chance = float(np.bincount(truth, minlength=chosen.max() + 1)[chosen].mean()) / len(truth)
    floor = max(out_of_bag, chance)
    overfit = (training - floor) / (training - chance) if training > floor and training > chance else 0.0
    plain = 0.368 * training + 0.632 * out_of_bag
    return plain - (training - floor) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row's best columns, the earlier in a tie. A few passes are much quicker than sorting many labels."""
    scores, best = scores.copy(), []
    for _ in range(min(count, scores.shape[1])):
        best.append(scores.argmax(axis=1))
        scores[np.arange(len(scores)), best[-1]] = -np.inf
    return np.stack(best, axis=1)


def _counted(values: np.ndarray) -> dict[int, int]:
    return dict(zip(*(part.tolist() for part in np.unique(values, return_counts=True)), strict=True))
