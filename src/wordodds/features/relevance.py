"""Term weights that know the labels: how far a term's documents are from the overall mix of classes.

Inverse document frequency rewards any rare term. Multiplying its square root by this measure rewards the terms
that tell classes apart, and gains about half a point of accuracy for a linear SVM.
"""

import numpy as np

from wordodds.features.tfidf import inverse_frequency
from wordodds.runtime.kernels import kernel
from wordodds.runtime.rows import Rows

_PRIOR_DOCS = 2.0
_FLOOR = 0.1
_STEPS = 16  # Weights are rounded to this many steps a doubling, so that a model file needs a byte for each.


def relevance(table: Rows, class_docs: np.ndarray) -> np.ndarray:
    """√idf × (√KL / its mean + 0.1), from a table of each term's documents by class.

    KL is the divergence of P(class | term), shrunk toward P(class) by two documents, from P(class).
    """
    divergence = np.empty(table.height)
    _diverge(*table[:3], class_docs / class_docs.sum(), divergence)
    signal = np.sqrt(divergence)
    weights = np.sqrt(inverse_frequency(table.row_totals(), class_docs.sum())) * (
        signal / max(signal.sum() / max(len(signal), 1), 1e-9) + _FLOOR
    )
    return _rounded(weights)


def tag_relevance(table: Rows, docs: np.ndarray, documents: float) -> np.ndarray:
    """For rows with several labels: idf × the largest share of a term's documents, plus four, that has one label."""
    shares = np.maximum(table.row_peaks(), 1e-3) / (docs + 2 * _PRIOR_DOCS)
    return _rounded(inverse_frequency(docs, documents) * shares)


def _rounded(weights: np.ndarray) -> np.ndarray:
    return np.exp2(np.rint(np.log2(weights) * _STEPS) / _STEPS)


@kernel
def _diverge(
    starts: np.ndarray, classes: np.ndarray, docs: np.ndarray, priors: np.ndarray, out: np.ndarray
) -> None:
    for term in range(len(out)):
        cells, total = range(np.uint64(starts[term]), np.uint64(starts[term + 1])), _PRIOR_DOCS
        for cell in cells:
            total += docs[cell]
        divergence, others = 0.0, 1.0
        for cell in cells:
            prior = priors[classes[cell]]
            share = (docs[cell] + _PRIOR_DOCS * prior) / total
            divergence, others = divergence + share * np.log(share / prior), others - prior
        out[term] = max(divergence + others * _PRIOR_DOCS / total * np.log(_PRIOR_DOCS / total), 0.0)
