"""The terms that speak most for each class."""

from typing import Any

import numpy as np

from wordodds.classifier.model import Model
from wordodds.methods.weights import term_sizes, typical_weights
from wordodds.runtime.errors import whole_number
from wordodds.text.encoding import matrix_of
from wordodds.text.stream import Tokens
from wordodds.text.unspaced import joined

_MOST_CELLS = 4_000_000  # Terms times classes, weighed at once.
_LEAST_TERMS, _MOST_TERMS = 4000, 50_000
_CHARS_PER_WORD = 20
_LONG = 100  # Terms in a document.


def strongest_terms(model: Model, count: int) -> dict[Any, list[tuple[str, float]]]:
    """Terms are ranked by weight times trust, so a word seen once cannot outrank one that has earned its weight."""
    whole_number("The number of terms", count)
    if model.counts is not None:
        frequency = model.counts.table.row_totals()[: model.vocabulary.first_char]
    else:
        assert model.popularity is not None
        frequency = np.exp2(model.popularity / 8) - 1
    most = int(np.clip(_MOST_CELLS // len(model.classes), _LEAST_TERMS, _MOST_TERMS))
    columns = np.sort(np.argsort(-frequency, kind="stable")[:most])
    if model.scorer.blocks:
        weights = typical_weights(model.scorer, columns, frequency, model.about["rows"])
        _add_spelling(model, columns, frequency, weights)
    else:
        weights = _through_topics(model, columns)
    if weights.shape[1] < len(model.classes):
        weights = np.concatenate([-weights, weights], axis=1)
    ranks = (weights * _trust(model, columns, frequency)).T
    best = [
        mine[weights[mine, label] > 0]
        for label, mine in enumerate(np.argsort(-ranks, axis=1, kind="stable")[:, :count])
    ]
    names = (joined(name.split(" ")) for name in model.vocabulary.names(columns[np.concatenate(best)]))
    return {
        name: [(next(names), float(weights[term, label])) for term in best[label]]
        for label, name in enumerate(model.classes.tolist())
    }


def _trust(model: Model, columns: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    """∛(frequency − ¾), for each term.

    Naive Bayes keeps occurrences and not documents, and one long document may repeat a name fifty times. Between
    two classes of long documents, then, a term is trusted only as far as the other class has it too.
    """
    found, counts = frequency[columns], model.counts
    if counts is not None and len(model.classes) == 2 and frequency.sum() > _LONG * model.about["rows"]:
        found = np.minimum(found, found - term_sizes(counts.table.select(columns, width=2)) + 1)
    return np.cbrt(np.maximum(found - 0.75, 0.01))[:, None]


def _add_spelling(model: Model, columns: np.ndarray, frequency: np.ndarray, weights: np.ndarray) -> None:
    """Add to each word's weights those of its character n-grams, which come with it wherever it occurs."""
    vocabulary, rows = model.vocabulary, model.about["rows"]
    words = columns[columns < vocabulary.first_gram]
    if vocabulary.first_char == vocabulary.size or not len(words):
        return
    ids = np.flatnonzero(vocabulary.columns >= 0)[words].astype(np.int32)
    alone = Tokens(vocabulary.words, ids, np.arange(len(ids))[:, None] + np.arange(2))
    spelling = matrix_of(alone, vocabulary, model.analyzer.char_ngrams).to_scipy()[:, vocabulary.first_char :]
    # A model keeps no count of character n-grams. Each is in about as many documents as its words are.
    docs = np.r_[frequency, rows * -np.expm1(-(spelling.T @ frequency[words]) / rows)]
    step = max(1, _MOST_CELLS // (_CHARS_PER_WORD * weights.shape[1]))
    for first in range(0, len(words), step):
        some = spelling[first : first + step]
        used = np.unique(some.indices)
        table = typical_weights(model.scorer, used + vocabulary.first_char, docs, rows)
        weights[first : first + some.shape[0]] += some[:, used] @ table


def _through_topics(model: Model, columns: np.ndarray) -> np.ndarray:
    """With no weights of its own, a term speaks through the topics that it belongs to."""
    weights = np.zeros((len(columns), model.topics[0].weights.shape[1]))
    for block in model.topics:
        inside = block.terms[columns]
        loadings = block.model.components_.T[np.cumsum(block.terms)[columns[inside]] - 1]
        loadings = loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-30)
        weights[inside] += model.scorer.centred(loadings @ block.weights)
    return weights
