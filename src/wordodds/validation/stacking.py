"""How much to trust each of several models, learned from their held-out scores."""

from typing import NamedTuple

import numpy as np

from wordodds.methods.scorer import IMPOSSIBLE, softmax
from wordodds.methods.targets import Targets
from wordodds.validation.calibration import minimise
from wordodds.validation.metrics import macro_f1

_MOST_SCORES = 300_000
_EVEN_PULL, _OFFSET_PULL = 10.0, 10.0  # Priors, in rows' worth: toward equal shares, and toward no offsets.
_MOST_OFFSETS = 32  # With more classes, each has too few rows to learn one.
_LEAST_SHARE = 0.06  # A part with less of the vote than this does not earn its size.


class Stack(NamedTuple):
    shares: np.ndarray  # For each part's raw scores.
    offsets: np.ndarray
    votes: np.ndarray  # The shares for standardised scores, summing to 1.

    def blend(self, parts: np.ndarray) -> np.ndarray:
        return np.einsum("m,mnk->nk", self.shares, parts) + self.offsets


def fit_stack(
    parts: np.ndarray, truth: np.ndarray, for_macro_f1: bool = False, weights: np.ndarray | None = None
) -> Stack:
    """Multinomial logistic regression on the parts' scores (parts by rows by classes), with no negative share."""
    every = -(-parts[0].size // _MOST_SCORES)
    possible = parts[0] > IMPOSSIBLE / 1e10
    rows = np.flatnonzero(possible[np.arange(len(truth)), truth])[::every]
    if len(rows) == 0:
        return Stack(np.eye(len(parts))[0], np.zeros(parts.shape[2]), np.eye(len(parts))[0])
    possible, weights = (
        possible[rows],
        np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean(),
    )
    scores = np.where(possible, parts[:, rows], 0)
    scores = (scores - scores.sum(axis=2, keepdims=True) / possible.sum(axis=1, keepdims=True)) * possible
    spreads = np.maximum(np.sqrt((scores**2).mean(axis=(1, 2))), 1e-9)
    scores /= spreads[:, None, None]
    used = np.ones(len(parts), bool)
    while True:
        found, offsets = _regress(scores[used], np.where(possible, 0, -1e3), truth[rows], weights)
        if found.min() >= _LEAST_SHARE * found.sum():
            break
        used[np.flatnonzero(used)[found.argmin()]] = False
    votes = np.zeros(len(parts))
    votes[used] = found
    stack = Stack(votes / spreads, offsets, votes / votes.sum())
    return (
        stack._replace(offsets=offsets + _rarity_offsets(stack.blend(parts), truth))
        if for_macro_f1
        else stack
    )


def choose_for_tags(parts: np.ndarray, targets: Targets, sizes: np.ndarray) -> Stack:
    """With several labels a row: the part, and the offsets for rare labels, whose top label is most often right.

    One against the rest, a rare label is outweighed by the rest, so its scores come out too low.
    """
    rarity = -np.log(sizes + 1.0)
    choices = [
        Stack(alone, strength * (rarity - rarity.mean()), alone)
        for alone in np.eye(len(parts))
        for strength in (0.04, 0.0)
    ]
    return max(choices, key=lambda stack: targets.has(stack.blend(parts).argmax(axis=1)).sum())


def _regress(
    scores: np.ndarray, barred: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    parts, rows, classes = scores.shape
    extra = classes if classes <= _MOST_OFFSETS else 0
    pull = np.zeros((parts + extra,) * 2)
    pull[:parts, :parts] = _EVEN_PULL * (np.eye(parts) - 1 / parts) + 0.1 * np.eye(parts)
    pull[parts:, parts:] = _OFFSET_PULL * np.eye(extra)
    right = np.einsum("mn,n->m", scores[:, np.arange(rows), truth], weights)
    observed = np.r_[right, np.bincount(truth, weights, classes)[:extra]]

    def measure(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logits = np.einsum("m,mnk->nk", point[:parts], scores) + barred + (point[parts:] if extra else 0)
        shares = softmax(logits)
        loss = -(weights * np.log(np.maximum(shares[np.arange(rows), truth], 1e-300))).sum()
        weighted = scores * shares
        means = np.concatenate([weighted.sum(axis=2), shares.T[:extra]])
        weighted *= weights[:, None]
        second = np.diag(np.r_[np.zeros(parts), np.einsum("kn,n->k", means[parts:], weights)])
        second[:parts, :parts] = np.einsum("mnk,lnk->ml", weighted, scores)
        second[:parts, parts:] = weighted.sum(axis=1)[:, :extra]
        second[parts:, :parts] = second[:parts, parts:].T
        curvature = second - np.einsum("in,jn->ij", means * weights, means) + pull
        return (
            loss + point @ pull @ point / 2,
            np.einsum("in,n->i", means, weights) - observed + pull @ point,
            curvature,
        )

    start, low = (
        np.r_[np.full(parts, 2 / parts), np.zeros(extra)],
        np.r_[np.full(parts, 1e-3), np.full(extra, -np.inf)],
    )
    point = minimise(measure, start, low, np.full(len(start), np.inf))
    return point[:parts], point[parts:] if extra else np.zeros(classes)


def _rarity_offsets(logits: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Offsets of -t ln(class size), with the t that gives the best macro F1."""
    classes = logits.shape[1]
    rarity = -np.log(np.bincount(truth, minlength=classes) + 1.0)
    choices = [strength * (rarity - rarity.mean()) for strength in np.linspace(0, 1.2, 9)]
    return max(choices, key=lambda offsets: macro_f1(truth, (logits + offsets).argmax(axis=1), classes))
