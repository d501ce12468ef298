"""Fitting LDA by expectation maximisation over the counts.

With n for expected token counts, a document's shares are θₖ ∝ nₖ + αₖ and a topic's term probabilities are
φ(w) ∝ n(w) + β. A pass shares every count among the topics in proportion to θₖ φₖ(w), once to renew the
documents' n and once to renew the terms'.
"""

import numpy as np

from wordodds.features.lanes import aligned_zeros
from wordodds.features.merging import merge_topics
from wordodds.features.mixtures import log_likelihood, refine, shares_of
from wordodds.features.products import transpose
from wordodds.runtime.notes import note, plural, progress
from wordodds.runtime.rows import Rows

LEAST_PRIOR, MOST_PRIOR = 1e-6, 1e6  # Beyond these, float32 loses the counts or underflows.

_ALPHA_TOTAL = 2.0
_BETA = 0.04
_WARM_PASSES = 50
_PASSES_PER_CHECK = 5
_SPARE_PASSES = 20


def learn_topics(
    documents: Rows,
    topics: int,
    alpha: float | None,
    beta: float | None,
    max_passes: int,
    tolerance: float,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """φ as terms × topics, α, each topic's tokens, and the number of passes made."""
    terms, beta = transpose(documents), beta or _BETA
    tokens = documents.values.sum(dtype=np.float64)
    prior = np.full(topics, alpha or _ALPHA_TOTAL / topics, np.float32)
    warm_passes = min(_WARM_PASSES, max_passes // 2)
    with progress("Learning LDA topics", None) as advance:
        # The warm-up begins with spare topics, and an α that starts as heavy as a typical document and falls
        # geometrically, so that documents settle late. Both avoid poor optima that plain EM stops in.
        spare = min(max(topics // 2, 4), 64)
        tables = _Tables(*_random_counts(documents, topics + spare, seed), beta)
        hottest = max(tokens / documents.height / topics, prior[0])
        heats = np.geomspace(hottest, prior[0], warm_passes, dtype=np.float32)
        for heat in heats[:_SPARE_PASSES]:
            tables.make_pass(documents, terms, np.full(topics + spare, heat))
            advance(1)
        tables = _Tables(*merge_topics(tables.by_document, tables.by_term, topics), beta)
        for heat in heats[_SPARE_PASSES:]:
            tables.make_pass(documents, terms, np.full(topics, heat))
            advance(1)

        fit = gain = -np.inf
        for passes in range(warm_passes + 1, max_passes + 1):
            tables.make_pass(documents, terms, prior)
            advance(1)
            if passes % _PASSES_PER_CHECK:
                continue
            if alpha is None:
                prior = _prior_by_use(tables.by_document)
            shares = shares_of(tables.by_document, prior)
            last_fit, fit = fit, log_likelihood(documents, shares, tables.weights) / tokens
            last_gain, gain = gain, (fit - last_fit) / _PASSES_PER_CHECK
            # A gain that is small but growing means that topics are only now drawing apart.
            if tolerance and gain < tolerance and gain <= max(last_gain, 0) < np.inf:
                break
        else:
            note(f"LDA stopped after {plural(max_passes, 'pass')}. Raise max_passes to let it converge.")
    return tables.weights, prior, tables.by_term.sum(axis=0, dtype=np.float64) + np.finfo(float).tiny, passes


class _Tables:
    """Expected tokens by document and topic and by term and topic, and the φ that follows from them."""

    def __init__(self, by_document: np.ndarray, by_term: np.ndarray, beta: float) -> None:
        topics = by_term.shape[1]
        self.by_document, self.by_term = by_document, by_term
        self.weights = aligned_zeros(len(by_term), topics, np.float32)
        self._mixtures = aligned_zeros(len(by_document), topics, np.float32)
        self._beta = np.full(topics, beta, np.float32)
        self._renew_weights()

    def make_pass(self, documents: Rows, terms: Rows, prior: np.ndarray) -> None:
        refine(documents, self.by_document, self.weights, prior, 1)
        # A term's row brings n(w) + β, so the rest of φ goes with θ.
        np.add(self.by_document, prior, out=self._mixtures)
        self._mixtures *= self._scale
        refine(terms, self.by_term, self._mixtures, self._beta, 1)
        self._renew_weights()

    def _renew_weights(self) -> None:
        """φₖ(w) = (nₖ(w) + β) × scaleₖ, where the scale makes each topic sum to 1."""
        np.add(self.by_term, self._beta, out=self.weights)
        self._scale = (1 / self.weights.sum(axis=0, dtype=np.float64)).astype(np.float32)
        self.weights *= self._scale


def _random_counts(documents: Rows, topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Even counts for the documents, and each term's tokens dealt out nearly evenly."""
    by_term = np.random.default_rng(seed).random((documents.width, topics), np.float32)
    by_term += 0.5
    by_term *= (documents.column_totals()[0] / topics).astype(np.float32)[:, None]
    return np.ones((documents.height, topics), np.float32), by_term


def _prior_by_use(by_document: np.ndarray) -> np.ndarray:
    """αₖ in proportion to the documents that give topic k a token: the limit of its estimate as α → 0."""
    users = np.minimum(by_document, 1).sum(axis=0, dtype=np.float64) + 1
    return np.maximum(_ALPHA_TOTAL * users / users.sum(), LEAST_PRIOR).astype(np.float32)
