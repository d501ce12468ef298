"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by expectation maximisation over the counts.

With n for expected token counts, a document's shares are θₖ ∝ nₖ + αₖ and a topic's term probabilities are
φ(w) ∝ n(w) + β. A pass shares every count among the topics in proportion to θₖ φₖ(w), once to renew the
documents' n and once to renew the terms'.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wordodds.features import topic_quality
from wordodds.features.lanes import aligned_zeros
from wordodds.features.mixtures import infer_counts, log_likelihood, refine, shares_of
from wordodds.features.products import transpose
from wordodds.features.topic_model import MOST_TOPICS, State, TopicModel, stored_array
from wordodds.runtime.errors import WordoddsError, positive_number, share, whole_number
from wordodds.runtime.notes import note, plural, progress
from wordodds.runtime.rows import Rows

_ALPHA_TOTAL = 2.0
_BETA = 0.04
_LEAST_PRIOR, _MOST_PRIOR = 1e-6, 1e6  # Beyond these, float32 loses the counts or underflows.
_WARM_PASSES = 50
_HEAT = 1.0
_PASSES_PER_CHECK = 5


class LDA(TopicModel):
    """Describe each document as a mixture of topics, and each topic as probabilities of terms.

    It takes counts, and at most 1,000 `topics`. `alpha` is the prior count of each topic in a document; left
    open, the priors sum to 2 and follow how many documents use each topic. `beta` is the prior count of each
    term in a topic, 0.04 if left open. Fitting stops when a pass lowers the training perplexity by less than
    the share `tolerance`, or after `max_passes`. Topics are ordered by `shares_`, their part of all tokens.
    """

    def __init__(
        self,
        topics: int = 50,
        *,
        alpha: float | None = None,
        beta: float | None = None,
        max_passes: int = 300,
        tolerance: float = 1e-4,
        seed: int = 0,
    ) -> None:
        self.topics = topics
        self.alpha = alpha
        self.beta = beta
        self.max_passes = max_passes
        self.tolerance = tolerance
        self.seed = seed

    def fit(self, matrix: Any, y: Any = None) -> Self:
        """Learn `components_`, `alpha_` and `shares_`; `passes_` says how many passes that took."""
        options = self._options()
        rows = self._training_rows(matrix, options["topics"])
        weights, prior, sizes, self.passes_ = _learn(rows, **options)
        order = np.argsort(-sizes, kind="stable")
        self._keep(weights.take(order, axis=1))
        self.alpha_ = prior[order]
        self.shares_ = sizes[order] / sizes.sum()
        return self

    def transform(self, matrix: Any) -> np.ndarray:
        """Each document's topic shares, as float32. They sum to 1; an empty document gets the prior's."""
        return shares_of(self.expected_counts(matrix), self.alpha_)

    def expected_counts(self, matrix: Any) -> np.ndarray:
        """How many of each document's tokens each topic accounts for, as float32."""
        return infer_counts(self._rows(matrix, self.components_.shape[1]), self._weights, self.alpha_)

    def perplexity(self, matrix: Any) -> float:
        """Perplexity on half of each held-out document's tokens, given the other half. Lower is better."""
        return topic_quality.perplexity(self.components_, self.alpha_, matrix)

    def coherence(self, matrix: Any, top: int = 10) -> float:
        """The mean NPMI of each topic's `top` terms in these documents, from −1 to 1. Higher is better."""
        return float(topic_quality.coherence(self.components_, matrix, top).mean())

    def state(self) -> State:
        """The options as JSON values and what was learned as arrays, for `from_state`."""
        return self._options(), {"weights": self.components_.T, "alpha": self.alpha_, "shares": self.shares_}

    @classmethod
    def from_state(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The fitted estimator that `state` described, after checking every part."""
        model = cls._restored(settings, arrays)
        shape = (model._options()["topics"],)
        weights = stored_array(arrays, "weights", np.float32, (None, *shape))
        model.alpha_ = stored_array(arrays, "alpha", np.float32, shape).copy()
        model.shares_ = stored_array(arrays, "shares", np.float64, shape)
        if weights.min() < 0 or not np.allclose(weights.sum(axis=0, dtype=np.float64), 1, atol=1e-3):
            raise WordoddsError("The stored topics are damaged: their weights are not probabilities.")
        if model.alpha_.min() < np.float32(_LEAST_PRIOR) or model.alpha_.max() > _MOST_PRIOR:
            raise WordoddsError("The stored topics are damaged: alpha is out of range.")
        return model

    def _options(self) -> dict[str, Any]:
        return {
            "topics": whole_number("topics", self.topics, most=MOST_TOPICS),
            "alpha": _checked_prior("alpha", self.alpha),
            "beta": _checked_prior("beta", self.beta),
            "max_passes": whole_number("max_passes", self.max_passes),
            "tolerance": share("tolerance", self.tolerance),
            "seed": whole_number("seed", self.seed, least=0),
        }

    def _rows(self, matrix: Any, width: int | None = None) -> Rows:
        rows = super()._rows(matrix, width)
        if rows.values.min(initial=0) < 0:
            raise WordoddsError("LDA takes counts, but the matrix holds negative values. LSI accepts those.")
        return Rows.of(rows, np.float32)


def _checked_prior(name: str, value: object) -> float | None:
    if value is None:
        return None
    prior = positive_number(name, value)
    if not _LEAST_PRIOR <= prior <= _MOST_PRIOR:
        raise WordoddsError(f"{name} must be from {_LEAST_PRIOR:g} to {_MOST_PRIOR:g}, not {value!r}.")
    return prior


def _learn(
    documents: Rows,
    topics: int,
    alpha: float | None,
    beta: float | None,
    max_passes: int,
    tolerance: float,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """φ as terms × topics, α, each topic's tokens, and the number of passes made."""
    terms = transpose(documents)
    tokens = documents.values.sum(dtype=np.float64)
    prior = np.full(topics, alpha or _ALPHA_TOTAL / topics, np.float32)
    smoothing = np.full(topics, beta or _BETA, np.float32)
    by_document = np.ones((documents.height, topics), np.float32)
    by_term = np.random.default_rng(seed).random((documents.width, topics), np.float32)
    by_term += 0.5
    by_term *= (documents.column_totals()[0] / topics).astype(np.float32)[:, None]

    # α starts as heavy as a typical document and falls geometrically, so documents settle on topics late.
    # That is deterministic annealing, and it avoids many of the poor optima that plain EM stops in.
    heat = max(_HEAT * tokens / documents.height / prior.sum(), 1.0)
    warm_passes = min(_WARM_PASSES, max_passes // 2)
    fit, gain = -np.inf, -np.inf
    weights, mixtures = (aligned_zeros(len(counts), topics, np.float32) for counts in (by_term, by_document))
    scale = _renew_weights(weights, by_term, smoothing)
    with progress("Learning LDA topics", None) as advance:
        for passes in range(1, max_passes + 1):
            warm_prior = prior * np.float32(heat ** max(1 - passes / max(warm_passes, 1), 0))
            refine(documents, by_document, weights, warm_prior, 1)
            np.add(by_document, warm_prior, out=mixtures)
            mixtures *= scale
            refine(terms, by_term, mixtures, smoothing, 1)
            scale = _renew_weights(weights, by_term, smoothing)
            advance(1)
            if passes < warm_passes or passes % _PASSES_PER_CHECK:
                continue
            if alpha is None:
                prior = _prior_by_use(by_document)
            last_fit, fit = fit, log_likelihood(documents, shares_of(by_document, prior), weights) / tokens
            last_gain, gain = gain, (fit - last_fit) / _PASSES_PER_CHECK
            # A gain that is small but growing means that topics are only now drawing apart.
            if tolerance and gain < tolerance and gain <= max(last_gain, 0) < np.inf:
                break
        else:
            note(f"LDA stopped after {plural(max_passes, 'pass')}. Raise max_passes to let it converge.")
    return weights, prior, by_term.sum(axis=0, dtype=np.float64) + np.finfo(float).tiny, passes


def _renew_weights(weights: np.ndarray, by_term: np.ndarray, smoothing: np.ndarray) -> np.ndarray:
    """Set φₖ(w) = (nₖ(w) + β) × scaleₖ, and return the scales, which make each topic sum to 1."""
    np.add(by_term, smoothing, out=weights)
    scale = (1 / weights.sum(axis=0, dtype=np.float64)).astype(np.float32)
    weights *= scale
    return scale


def _prior_by_use(by_document: np.ndarray) -> np.ndarray:
    """αₖ in proportion to the documents that give topic k a token: the limit of its estimate as α → 0."""
    users = np.minimum(by_document, 1).sum(axis=0, dtype=np.float64) + 1
    return np.maximum(_ALPHA_TOTAL * users / users.sum(), _LEAST_PRIOR).astype(np.float32)
