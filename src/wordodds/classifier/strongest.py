"""The terms that speak most for each class."""

from typing import Any

import numpy as np

from wordodds.classifier.model import Model
from wordodds.methods.weights import typical_weights
from wordodds.runtime.errors import whole_number

_MOST_CELLS = 10_000_000


def strongest_terms(model: Model, count: int) -> dict[Any, list[tuple[str, float]]]:
    """Terms are ranked by weight × ln(1 + frequency), so a word seen once cannot outrank one that has earned it."""
    whole_number("The number of terms", count)
    if model.counts is not None:
        frequency = model.counts.table.row_totals()[: model.vocabulary.first_char]
    else:
        assert model.popularity is not None
        frequency = np.exp2(model.popularity / 8) - 1
    most = max(2000, min(200_000, _MOST_CELLS // len(model.classes)))
    columns = np.sort(np.argsort(-frequency, kind="stable")[:most])
    weights = typical_weights(model.scorer, columns, frequency, model.about["rows"])
    for block in (
        () if model.scorer.blocks else model.topics
    ):  # With no weights of its own, a term speaks through topics.
        inside = block.terms[columns]
        loadings = block.model.components_.T[np.cumsum(block.terms)[columns[inside]] - 1]
        weights = np.broadcast_to(weights, (len(columns), block.weights.shape[1])).copy()
        loadings = loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-30)
        weights[inside] += model.scorer.centred(loadings @ block.weights)
    if weights.shape[1] < len(model.classes):
        weights = np.concatenate([-weights, weights], axis=1)
    ranks = (weights * np.log1p(frequency[columns])[:, None]).T
    best = [
        mine[weights[mine, label] > 0]
        for label, mine in enumerate(np.argsort(-ranks, axis=1, kind="stable")[:, :count])
    ]
    names = iter(model.vocabulary.names(columns[np.concatenate(best)]))
    return {
        name: [(next(names), float(weights[term, label])) for term in best[label]]
        for label, name in enumerate(model.classes.tolist())
    }
