"""Dividing rows for evaluation. Every split moves whole groups: rows joined by identical text or by a group value.

A split gives each row a fold. Each fold is scored by a model of all the other rows; fold -1 is never scored.
"""

import numpy as np

NEVER = -1
LEAST_GROUPS = 10


def group_keys(hashes: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """For each row, the lowest text hash in its group. It does not depend on the order of the rows."""
    if values is None or not values.any():
        return hashes
    from scipy.sparse import coo_matrix, csgraph

    texts, text_of = np.unique(hashes, return_inverse=True)
    named = np.flatnonzero(values)
    names, name_of = np.unique(values[named], return_inverse=True)
    nodes = len(texts) + len(names)
    links = coo_matrix((np.ones(len(named), bool), (text_of[named], name_of + len(texts))), (nodes, nodes))
    component = csgraph.connected_components(links, directed=False)[1]
    _, firsts = np.unique(component, return_index=True)
    return texts[firsts[component[text_of]]]


def can_fold(groups: np.ndarray, classes: np.ndarray) -> bool:
    """Whether there are enough rows for held-out scores to mean anything."""
    _, firsts = np.unique(groups, return_index=True)
    return len(firsts) >= LEAST_GROUPS and np.bincount(classes[firsts]).max() > 1


def k_fold(groups: np.ndarray, classes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Stratified folds: the groups of each class, shuffled, are dealt out in turn."""
    rank, _ = _ranked(groups, classes, seed)
    return (rank % folds).astype(np.int32)


def holdout(groups: np.ndarray, classes: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A stratified share of the groups as fold 0, and at least one group on each side."""
    rank, count = _ranked(groups, classes, seed)
    wanted = min(max(round(share * count), 1), count - 1)
    taken = ((rank + 1) * wanted + count // 2) // count > (rank * wanted + count // 2) // count
    return np.where(taken, 0, NEVER).astype(np.int32)


def one_each(groups: np.ndarray) -> np.ndarray:
    """A fold for each group."""
    return np.unique(groups, return_inverse=True)[1].astype(np.int32)


def bootstrap(groups: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows, some repeated, and their folds: groups drawn with replacement, and those never drawn as fold 0."""
    which, random = one_each(groups), np.random.default_rng(seed)
    count = which.max() + 1
    while (draws := np.bincount(random.integers(count, size=count), minlength=count)).all():
        pass
    rows = np.repeat(np.arange(len(groups)), np.maximum(draws[which], 1))
    return rows, np.where(draws[which[rows]] > 0, NEVER, 0).astype(np.int32)


def at_most(folds: np.ndarray, groups: np.ndarray, rows: int) -> np.ndarray:
    """The same folds with only about so many rows scored."""
    scored = np.flatnonzero(folds != NEVER)
    if len(scored) <= rows:
        return folds
    keys = shuffled(groups, -1)
    return np.where(keys <= np.partition(keys[scored], rows - 1)[rows - 1], folds, NEVER).astype(np.int32)


def shuffled(keys: np.ndarray, seed: int) -> np.ndarray:
    """Keys in a new random order for each seed (the finaliser of SplitMix64)."""
    mixed = keys + np.uint64((seed + 2) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed ^ mixed >> np.uint64(31)


def _ranked(groups: np.ndarray, classes: np.ndarray, seed: int) -> tuple[np.ndarray, int]:
    """Each row's group's place when the groups are sorted by class, then at random."""
    keys, which, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    # A mixed group takes the class of one of its rows. The lowest class would leave all-high groups apart.
    order = np.lexsort((classes, which))
    middle = classes[order[np.cumsum(sizes) - sizes + (keys % sizes.astype(np.uint64)).astype(np.int64)]]
    rank = np.empty(len(keys), np.int64)
    rank[np.lexsort((shuffled(keys, seed), middle))] = np.arange(len(keys))
    return rank[which], len(keys)
