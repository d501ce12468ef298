"""How good topics are. These take plain arrays, so they score any program's topics alike."""

from typing import Any

import numpy as np

from wordodds.features.mixtures import infer_counts, log_likelihood, shares_of
from wordodds.runtime.errors import WordoddsError, whole_number
from wordodds.runtime.rows import Rows


def perplexity(components: np.ndarray, alpha: Any, matrix: Any, seed: int = 0) -> float:
    """Perplexity by document completion, for topics × terms probabilities and a prior on topic shares.

    A fair coin sends each token to one of two halves. A document's shares θ are inferred from the first half,
    and the result is exp(−mean ln Σₖ θₖ φₖ(w)) over the tokens w of the second. Lower is better.
    """
    weights = np.require(components.T, np.float32, ["C", "W"])
    prior = np.broadcast_to(alpha, len(components)).astype(np.float32)
    rows = Rows.of(matrix, width=len(weights))
    if not ((rows.values >= 0) & (rows.values < 2**53) & (rows.values == np.rint(rows.values))).all():
        raise WordoddsError("Perplexity splits documents token by token, so it needs whole counts.")
    seen = np.random.default_rng(seed).binomial(rows.values.astype(np.int64), 0.5)
    unseen = rows.values - seen
    if not unseen.any():
        raise WordoddsError("There are too few tokens to measure perplexity. Give more documents.")
    counts = infer_counts(rows._replace(values=seen.astype(np.float32)), weights, prior)
    total = log_likelihood(rows._replace(values=unseen.astype(np.float32)), shares_of(counts, prior), weights)
    return float(np.exp(-total / unseen.sum()))


def coherence(components: np.ndarray, matrix: Any, top: int = 10) -> np.ndarray:
    """For each topic, the mean NPMI over pairs of its `top` terms, from −1 (never together) to 1 (always).

    NPMI(a, b) = ln(P(a, b) / (P(a) P(b))) / −ln P(a, b), where P is a share of the documents (Bouma 2009).
    """
    rows = Rows.of(matrix, width=components.shape[1])
    top = min(whole_number("top", top, least=2), rows.width)
    if top < 2 or rows.height == 0:
        raise WordoddsError("Coherence needs at least two terms and one document.")
    holders = (rows.to_scipy().tocsc() != 0).astype(np.int64)
    first, second = np.triu_indices(top, 1)
    scores = np.empty(len(components))
    for topic, weights in enumerate(components):
        chosen = holders[:, np.argsort(-weights, kind="stable")[:top]]
        shares = (chosen.T @ chosen).toarray() / rows.height
        both, chance = shares[first, second], shares[first, first] * shares[second, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / chance) / -np.log(both)
        scores[topic] = np.select([both == 0, both == 1], [-1, 1], npmi).mean()
    return scores
