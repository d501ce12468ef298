"""Dense products that use every core and still give the same bytes at any thread count.

BLAS orders its sums by its own thread count, so it is held to one thread and given fixed pieces on our pool.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from wordodds.features.lanes import aligned_zeros
from wordodds.runtime.threads import parallel_map

_ROWS_PER_PIECE = 2048
_PIECES_PER_SUM = 64

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is the whole process's, so the last to leave lifts it."""
    from threadpoolctl import threadpool_limits

    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()


def inner_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left.T @ right` for tall matrices, summed in float64."""
    total = np.zeros((left.shape[1], right.shape[1]))
    pieces = _pieces(len(left))
    for first in range(0, len(pieces), _PIECES_PER_SUM):
        for part in parallel_map(lambda at: left[at].T @ right[at], pieces[first : first + _PIECES_PER_SUM]):
            total += part
    return total


def combine(tall: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`tall @ weights`, in the type of `tall`."""
    weights = weights.astype(tall.dtype)
    product = aligned_zeros(len(tall), weights.shape[1], tall.dtype)
    parallel_map(lambda at: np.matmul(tall[at], weights, out=product[at]), _pieces(len(tall)))
    return product


def _pieces(height: int) -> list[slice]:
    return [slice(first, first + _ROWS_PER_PIECE) for first in range(0, height, _ROWS_PER_PIECE)]
