"""The expectation step of LDA, over the non-zero counts.

Topic k takes the part θₖ φₖ / Σⱼ θⱼ φⱼ of a count, where θ belongs to the document and φ to the term. That is
symmetric, so one kernel sums the parts by document, given the matrix, and by term, given its transpose. One
thread makes each row's sum, so no result depends on the threads and no thread needs a table of its own.
"""

import math

import numpy as np

from wordodds.features.lanes import add_scaled, aligned_zeros, dot, fetch_ahead
from wordodds.features.products import row_tasks
from wordodds.runtime.kernels import kernel
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import parallel_map

_VECTORISE = {"reassoc", "contract", "nsz"}
_LEAST_PROBABILITY = np.float32(1e-20)
_MOST_ROUNDS = 50
_SETTLED = 1e-3  # The share of a document's tokens that may still change topic in a round.


def infer_counts(rows: Rows, weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each document's expected tokens in each topic, for fixed terms × topics probabilities."""
    counts = np.ones((rows.height, len(prior)), np.float32)
    refine(rows, counts, weights, prior, _MOST_ROUNDS)
    return counts


def shares_of(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The posterior mean θₖ = (nₖ + αₖ) / Σⱼ (nⱼ + αⱼ)."""
    shares = counts + prior
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def refine(rows: Rows, counts: np.ndarray, others: np.ndarray, prior: np.ndarray, rounds: int) -> None:
    """Repeat nₖ ← Σ count × (nₖ + priorₖ) otherₖ / Σⱼ (nⱼ + priorⱼ) otherⱼ on each row, in place."""

    def run(span: tuple[int, int]) -> None:
        first, last = span
        starts, scratch = rows.starts[first : last + 1], aligned_zeros(2, len(prior), np.float32)
        _refine(starts, rows.columns, rows.values, counts[first:last], others, prior, rounds, *scratch)

    parallel_map(run, row_tasks(rows, len(prior) * min(rounds, 8)))


def log_likelihood(rows: Rows, shares: np.ndarray, weights: np.ndarray) -> float:
    """Σ count × ln Σₖ θₖ φₖ."""

    def run(span: tuple[int, int]) -> float:
        first, last = span
        starts = rows.starts[first : last + 1]
        return _log_likelihood(starts, rows.columns, rows.values, shares[first:last], weights)

    return math.fsum(parallel_map(run, row_tasks(rows, shares.shape[1])))


@kernel(fastmath=_VECTORISE)
def _refine(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
    others: np.ndarray,
    prior: np.ndarray,
    rounds: int,
    own: np.ndarray,
    pull: np.ndarray,
) -> None:
    topics = np.uint64(len(prior))
    for row in range(len(counts)):
        for _ in range(rounds):
            for k in range(topics):
                own[k] = counts[row, k] + prior[k]
                pull[k] = 0
            for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                fetch_ahead(others, columns, at)
                other = others[columns[at]]
                add_scaled(pull, other, values[at] / max(dot(own, other), _LEAST_PROBABILITY))
            moved = total = np.float32(0)
            for k in range(topics):
                count = own[k] * pull[k]
                moved += abs(count - counts[row, k])
                total += count
                counts[row, k] = count
            if moved <= _SETTLED * total:
                break


@kernel
def _log_likelihood(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, shares: np.ndarray, weights: np.ndarray
) -> float:
    total = 0.0
    for row in range(len(shares)):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[at] * math.log(max(dot(shares[row], weights[columns[at]]), _LEAST_PROBABILITY))
    return total
