"""Reshaping tables of weights: joining classes, thinning, summing and quantising."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.features.tfidf import L1, L2, NO_NORM
from wordodds.methods.scorer import Block, Scorer, Weights
from wordodds.runtime.rows import Rows, offsets_of


def largest(table: np.ndarray, most: int) -> Rows:
    """A dense table's largest weights, about `most` of them."""
    sizes = np.abs(table)
    some = sizes[:: max(1, len(sizes) // 20_000)].ravel()  # Enough to place the cut.
    floor = np.quantile(some, max(0.0, 1 - most / sizes.size)) if sizes.size else 0
    terms, classes = np.nonzero(sizes > floor)
    starts = offsets_of(np.bincount(terms, minlength=len(table)))
    return Rows(starts, classes.astype(np.uint32), table[terms, classes], table.shape[1])


def join_classes(parts: Sequence[Any]) -> Weights:
    """Tables for the same terms, side by side: dense, or SciPy's COO, whose size does not follow the terms."""
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts, axis=1)
    from scipy import sparse

    return _from_scipy(sparse.hstack(parts, format="csr"))


def take_terms(weights: Weights, terms: slice) -> Weights:
    return weights.between(terms.start, terms.stop) if isinstance(weights, Rows) else weights[terms]


def add_rows(one: Rows, two: Rows) -> Rows:
    return _from_scipy(one.to_scipy() + two.to_scipy())


def add_blocks(one: Block, two: Block) -> Block:
    """The sum of two blocks with the same features."""
    if isinstance(one.weights, Rows) and isinstance(two.weights, Rows):
        weights: Weights = add_rows(one.weights, two.weights)
    else:
        dense, other = (
            (two.weights, one.weights) if isinstance(one.weights, Rows) else (one.weights, two.weights)
        )
        weights = np.array(dense, np.float32)
        if isinstance(other, Rows):
            weights[other.owners(), other.columns] += other.values
        else:
            weights += other
    shared = [block.shared for block in (one, two) if block.shared is not None]
    return replace(one, weights=weights, shared=np.sum(shared, axis=0) if shared else None)


def term_sizes(weights: Weights) -> np.ndarray:
    """Each term's largest weight, whatever its sign."""
    if isinstance(weights, Rows):
        return weights.row_peaks()
    return np.maximum(weights.max(axis=1, initial=0), -weights.min(axis=1, initial=0))


def to_levels(weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """A byte for each weight and a byte for each term: weight = level × 2^exponent.

    Scales that are powers of two make this exact for weights that have been through it once.
    """
    exponents = np.maximum(np.frexp(term_sizes(weights) / 127.5)[1], -100).astype(np.int8)
    values = weights.values if isinstance(weights, Rows) else weights
    return np.rint(values * _spread(weights, np.exp2(-exponents.astype(np.float32)))).astype(
        np.int8
    ), exponents


def from_levels(layout: Weights, levels: np.ndarray, exponents: np.ndarray) -> Weights:
    """The weights of `to_levels`, laid out like `layout`."""
    values = levels * _spread(layout, np.exp2(exponents.astype(np.float32)))
    return layout._replace(values=values) if isinstance(layout, Rows) else values


def quantised(block: Block) -> Block:
    """A block whose weights take a byte each in a model file."""
    return replace(block, weights=from_levels(block.weights, *to_levels(block.weights)), quantised=True)


def _spread(weights: Weights, by_term: np.ndarray) -> np.ndarray:
    return np.repeat(by_term, np.diff(weights.starts)) if isinstance(weights, Rows) else by_term[:, None]


def _from_scipy(matrix: Any) -> Rows:
    matrix.sort_indices()
    return Rows.of(matrix, matrix.dtype)


def typical_weights(scorer: Scorer, columns: np.ndarray, docs: np.ndarray, documents: float) -> np.ndarray:
    """What one occurrence of each of some terms adds to each class's score in an average document.

    `docs` has the document counts of the first columns; a block beyond them is taken to have no say.
    """
    total = np.zeros((len(columns), scorer.blocks[0].shape[1] if scorer.blocks else 1))
    for block in scorer.blocks:
        mine = (columns >= block.first) & (columns < block.last)
        if not mine.any():
            continue
        shares = docs[block.first : block.last] / documents
        idf = np.ones(len(shares)) if block.idf is None else block.idf[: len(shares)]
        norm = {NO_NORM: 1.0, L1: (shares * idf).sum(), L2: np.sqrt((shares * idf**2).sum())}[block.norm]
        terms = columns[mine] - block.first
        total[mine] += block.dense(terms) * (idf[terms] / max(norm, 1e-9))[:, None]
    return scorer.centred(total)
