"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003): the estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wordodds.features import topic_quality
from wordodds.features.lda_fitting import LEAST_PRIOR, MOST_PRIOR, learn_topics
from wordodds.features.mixtures import infer_counts, shares_of
from wordodds.features.topic_model import MOST_TOPICS, State, TopicModel, stored_array
from wordodds.runtime.errors import WordoddsError, positive_number, share, whole_number
from wordodds.runtime.rows import Rows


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
        weights, prior, sizes, self.passes_ = learn_topics(rows, **options)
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
        if model.alpha_.min() < np.float32(LEAST_PRIOR) or model.alpha_.max() > MOST_PRIOR:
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
    if not LEAST_PRIOR <= prior <= MOST_PRIOR:
        raise WordoddsError(f"{name} must be from {LEAST_PRIOR:g} to {MOST_PRIOR:g}, not {value!r}.")
    return prior
