"""Sparse matrices times dense ones. One thread sums each output row, so no result depends on the threads."""

import numpy as np

from wordodds.features.lanes import add_scaled, aligned_zeros, fetch_ahead
from wordodds.runtime.kernels import kernel
from wordodds.runtime.rows import Rows, offsets_of
from wordodds.runtime.threads import even_ranges, parallel_map

_PRODUCTS_PER_TASK = 1 << 23


def row_tasks(rows: Rows, cost: int) -> list[tuple[int, int]]:
    """Runs of rows that take a few milliseconds each, if a stored value or a row takes `cost` products."""
    return even_ranges(rows.starts + np.arange(len(rows.starts)), max(_PRODUCTS_PER_TASK // cost, 1))


def multiply(rows: Rows, dense: np.ndarray) -> np.ndarray:
    """`rows @ dense`, for a C-ordered `dense` of the same type as the values."""
    product = aligned_zeros(rows.height, dense.shape[1], dense.dtype)

    def run(span: tuple[int, int]) -> None:
        first, last = span
        _multiply(rows.starts[first : last + 1], rows.columns, rows.values, dense, product[first:last])

    parallel_map(run, row_tasks(rows, dense.shape[1]))
    return product


def transpose(rows: Rows) -> Rows:
    """The columns as rows."""
    starts = offsets_of(rows.column_totals()[1].astype(np.int64))
    flipped = Rows(starts, np.empty_like(rows.columns), np.empty_like(rows.values), rows.height)
    free = starts[:-1].copy()
    for first, last in row_tasks(rows, 1):
        _scatter(rows.starts, rows.columns, rows.values, first, last, free, flipped.columns, flipped.values)
    return flipped


@kernel
def _multiply(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, product: np.ndarray
) -> None:
    for row in range(len(product)):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            fetch_ahead(dense, columns, at)
            add_scaled(product[row], dense[columns[at]], values[at])


@kernel
def _scatter(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    first: int,
    last: int,
    free: np.ndarray,
    new_columns: np.ndarray,
    new_values: np.ndarray,
) -> None:
    for row in range(first, last):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = np.uint64(free[columns[at]])
            free[columns[at]] += 1
            new_columns[place] = row
            new_values[place] = values[at]
