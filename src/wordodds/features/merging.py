"""Joining LDA's spare topics to the ones that they duplicate.

From a random start, EM often spends two topics on one theme and one topic on two others, and cannot get out
of that. With topics to spare, each theme gets one of its own, and the duplicates are easy to recognise.
"""

import numpy as np

from wordodds.features.blas import combine, inner_products, serial_blas


def merge_topics(by_document: np.ndarray, by_term: np.ndarray, topics: int) -> tuple[np.ndarray, np.ndarray]:
    """Both tables of counts with `topics` columns, after adding the cheapest pair together in turn.

    Two halves of a theme share their terms or their documents, so a pair's cost is the product of both cosine
    distances. Ward's factor nⱼ nₖ / (nⱼ + nₖ) weighs it by the tokens that are at stake.
    """
    with serial_blas():
        products = np.array([_profile_products(by_document), _profile_products(by_term)])
        members = np.eye(by_term.shape[1])
        sizes = by_term.sum(axis=0, dtype=np.float64) + 1e-30
        while len(members) > topics:
            lengths = np.sqrt(products.diagonal(axis1=1, axis2=2)) + 1e-30
            distances = 1 - products / lengths[:, :, None] / lengths[:, None, :]
            rarity = 1 / (members @ sizes)
            costs = distances.prod(axis=0) / (rarity[:, None] + rarity)
            np.fill_diagonal(costs, np.inf)
            kept, gone = divmod(int(costs.argmin()), len(costs))
            members[kept] += members[gone]
            products[:, kept] += products[:, gone]
            products[:, :, kept] += products[:, :, gone]
            members, products = np.delete(members, gone, 0), np.delete(np.delete(products, gone, 1), gone, 2)
        return combine(by_document, members.T), combine(by_term, members.T)


def _profile_products(counts: np.ndarray) -> np.ndarray:
    """Σ nⱼ nₖ / Σₗ nₗ over the rows: the χ² inner product, which no common term or long text dominates."""
    scaled = counts / np.sqrt(counts.sum(axis=1, keepdims=True) + np.float32(1e-30))
    return inner_products(scaled, scaled)
