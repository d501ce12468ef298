"""From scores to probabilities that mean what they say.

Scores are divided by one positive temperature, so calibration never changes a label:

temperature = scale × (length / usual length) ^ power

where length is the number of known terms in the document. Naive Bayes treats each word as fresh evidence, so its
overconfidence grows with length; the power takes that back. Nothing is known of documents shorter than those that
it was fitted on, so they count as that long: a temperature that went on falling would make one word a certainty.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from wordodds.methods.scorer import Scored, softmax
from wordodds.methods.targets import Targets

_MOST_SCORES = 200_000  # More than enough for two parameters.
_SHORTEST_SHARE = 0.02
_POWER_SPREAD, _SCALE_SPREAD = 0.3, 2.0  # Of the priors, which matter only when rows are few.


@dataclass(frozen=True, eq=False)
class Calibration:
    scale: float = 1.0
    power: float = 0.0
    usual_length: float = 1.0
    # With several labels a row, each has a probability of its own, and applies if that reaches its threshold.
    thresholds: np.ndarray | None = None
    offset: float = 0.0
    at_least_one: bool = True  # Whether a row that reaches no threshold gets its top label.
    shortest: float = 1.0

    @classmethod
    def cautious(cls, largest_weight: float, targets: Targets) -> "Calibration":
        """For too few rows to fit one: a whole document counts as one word, with odds of at most e to 1."""
        thresholds = None if targets.sets is None else np.full(targets.classes, 0.5)
        return cls(max(largest_weight, 1.0), 1.0, thresholds=thresholds, at_least_one=_never_empty(targets))

    @classmethod
    def most_cautious(cls, choices: "Iterable[Calibration]") -> "Calibration":
        choices = list(choices)
        length = np.array([max(choice.usual_length for choice in choices)])
        return max(choices, key=lambda choice: choice.temperatures(length)[0])

    def temperatures(self, lengths: np.ndarray) -> np.ndarray:
        return self.scale * (np.maximum(lengths, self.shortest) / self.usual_length) ** self.power

    def probabilities(self, scored: Scored) -> np.ndarray:
        logits = (scored.scores + self.offset) / self.temperatures(scored.lengths)[:, None]
        return softmax(logits) if self.thresholds is None else sigmoid(logits)

    def choose(self, scored: Scored) -> np.ndarray:
        """Each row's class, the first in a tie; with several labels a row, a table of booleans."""
        best = scored.scores.argmax(axis=1)
        if self.thresholds is None:
            return best
        chosen = self.probabilities(scored) >= self.thresholds
        chosen[np.arange(len(best)), best] |= self.at_least_one & ~chosen.any(axis=1)
        return chosen

    def uncalibrated(self) -> "Calibration":
        """Raw probabilities. With several labels a row, a label applies when its score is positive."""
        thresholds = None if self.thresholds is None else np.full(len(self.thresholds), 0.5)
        return Calibration(thresholds=thresholds, at_least_one=self.at_least_one)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -700)))


def fit_calibration(scored: Scored, targets: Targets, usual_power: float) -> Calibration:
    """From held-out scores. `usual_power` is what the power is expected to be, for when rows are few."""
    if targets.sets is None:
        return _fit_temperature(scored, targets.codes, usual_power)
    return _fit_labels(scored.scores, targets)


def _never_empty(targets: Targets) -> bool:
    return targets.sets is None or bool(np.diff(targets.sets.starts).all())


def _fit_temperature(scored: Scored, truth: np.ndarray, usual_power: float) -> Calibration:
    """The temperature whose top probability is closest, in squared error, to whether the top label is right."""
    every = -(-scored.scores.size // _MOST_SCORES)
    scores, lengths, truth = scored.scores[::every], scored.lengths[::every], truth[::every]
    gaps = np.maximum(scores - scores.max(axis=1, keepdims=True), -1e12)
    right = scores.argmax(axis=1) == truth
    # As in Platt's scaling: n successes justify no more than (n + 1) / (n + 2).
    targets = right * (right.sum() + 1) / (right.sum() + 2)
    shortest = max(float(np.sort(lengths)[int(_SHORTEST_SHARE * len(lengths))]), 1.0)
    logs = np.log(np.maximum(lengths, shortest))
    design = np.stack([np.ones(len(logs)), logs - logs.mean()], axis=1)
    runner_up = -np.partition(gaps, -2, axis=1)[:, -2]
    margins = runner_up[(runner_up > 0) & (runner_up < 1e11)]
    start = np.array([math.log(max(np.median(margins) if len(margins) else 2, 1e-9) / 2), usual_power])
    by_class = np.ascontiguousarray(gaps.T, np.float32)  # Sums over few classes are slow along rows.
    precision = 0.05 / np.array([_SCALE_SPREAD, _POWER_SPREAD]) ** 2

    def measure(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logits = np.maximum(by_class * np.exp(np.minimum(-design @ point, 60)).astype(np.float32), -50)
        shares = np.exp(logits)
        top = 1 / shares.sum(axis=0).astype(float)
        slopes = design * (top * top * np.einsum("ji,ji->i", shares, logits))[:, None]
        errors, offset = top - targets, point - start
        loss = (errors**2).sum() + precision @ offset**2
        gradient = np.einsum("ij,i->j", slopes, errors) + precision * offset
        return loss, gradient, np.einsum("ij,ik->jk", slopes, slopes) + np.diag(precision)

    scale, power = minimise(measure, start, np.array([-60.0, 0.0]), np.array([60.0, 1.25]))
    return Calibration(math.exp(scale), float(power), math.exp(logs.mean()), shortest=shortest)


def _fit_labels(scores: np.ndarray, targets: Targets) -> Calibration:
    """For several labels a row: one sigmoid for all labels, and thresholds for the best F1."""
    truth, possible = targets.indicator(), scores > -1e20
    # Labels that do not apply are nearly all the scores. A weighted share of the low ones stands for the rest.
    every = -(-scores.size // _MOST_SCORES)
    high = truth | (scores > np.quantile(scores[::every], 1 - 1 / (2 * every)))
    chosen = possible & (high | (np.arange(scores.size).reshape(scores.shape) % (2 * every + 1) == 0))
    weights, hits = np.where(high[chosen], 1.0, 2 * every + 1), truth[chosen]
    design = np.stack([scores[chosen], np.ones(len(hits))], axis=1)
    soft = np.where(hits, (hits.sum() + 1) / (hits.sum() + 2), 1 / (weights[~hits].sum() + 2))

    def measure(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logits = np.einsum("ij,j->i", design, point)
        shares = sigmoid(logits)
        curvature = np.einsum("ij,ik->jk", design * (weights * shares * (1 - shares))[:, None], design)
        loss = (weights * (np.logaddexp(0, logits) - soft * logits)).sum()
        return loss, np.einsum("ij,i->j", design, weights * (shares - soft)), curvature + 1e-6 * np.eye(2)

    slope, intercept = minimise(measure, np.array([1.0, 0.0]), np.array([1e-3, -1e3]), np.array([1e3, 1e3]))
    shares = sigmoid(scores * slope + intercept)
    common = _best_f1_threshold(shares[chosen & high], truth[chosen & high])
    thresholds = np.full(targets.classes, common)
    for label in np.flatnonzero((sizes := truth.sum(axis=0)) >= 10):
        own, trust = (
            _best_f1_threshold(shares[:, label], truth[:, label]),
            sizes[label] / (sizes[label] + 100),
        )
        thresholds[label] = trust * own + (1 - trust) * common
    return Calibration(
        1 / slope, thresholds=thresholds, offset=intercept / slope, at_least_one=_never_empty(targets)
    )


def minimise(
    measure: Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]],
    point: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Newton's method within bounds, with halved steps. `measure` gives the loss, gradient and curvature."""
    loss, gradient, curvature = measure(point)
    for _ in range(30):
        free = ~(((point <= low) & (gradient > 0)) | ((point >= high) & (gradient < 0)))
        move = np.zeros(len(point))
        move[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        move *= min(1, 2 / max(np.abs(move).max(), 1e-300))
        while np.abs(move).max() > 3e-3:
            trial = np.clip(point - move, low, high)
            if (found := measure(trial))[0] < loss:
                point, (loss, gradient, curvature) = trial, found
                break
            move /= 2
        else:
            break
    return point


def _best_f1_threshold(shares: np.ndarray, truth: np.ndarray) -> float:
    if not truth.any():
        return 0.5
    order = np.argsort(-shares, kind="stable")
    best = (np.cumsum(truth[order]) / (np.arange(1, len(order) + 1) + truth.sum())).argmax()
    return float(shares[order[best : best + 2]].mean())
