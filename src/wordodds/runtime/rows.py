"""Sparse rows in the one layout that kernels take. Importing SciPy costs as much as a small job."""

from typing import Any, NamedTuple

import numpy as np

from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.kernels import kernel
from wordodds.runtime.threads import even_ranges, parallel_map


class Rows(NamedTuple):
    """Compressed sparse rows. A column occurs at most once in a row, in any order."""

    starts: np.ndarray  # int64, one more than there are rows
    columns: np.ndarray  # uint32
    values: np.ndarray  # float32 or float64
    width: int

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of(cls, matrix: Any, dtype: type = np.float64, width: int | None = None) -> "Rows":
        """A checked SciPy or NumPy matrix, which must have `width` columns if that is given."""
        if not isinstance(matrix, Rows):
            matrix = _from_scipy(matrix)
        if width is not None and matrix.width != width:
            raise WordoddsError(f"The matrix has {matrix.width:,} columns, but fit was given {width:,}.")
        return matrix._replace(values=np.require(matrix.values, dtype, ["C", "W"]))

    @classmethod
    def stack(cls, parts: "list[Rows]") -> "Rows":
        """The rows of each part in turn."""
        if len(parts) == 1:
            return parts[0]
        lengths, columns, values = zip(
            *((np.diff(p.starts), p.columns, p.values) for p in parts), strict=True
        )
        starts = offsets_of(np.concatenate(lengths))
        return cls(starts, np.concatenate(columns), np.concatenate(values), parts[0].width)

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values, self.columns.view(np.int32), self.starts), (self.height, self.width))

    def dense(self, dtype: type = np.float64) -> np.ndarray:
        table: np.ndarray = np.zeros((self.height, self.width), dtype)
        table[self.owners(), self.columns] = self.values
        return table

    def owners(self) -> np.ndarray:
        """The row of each stored value."""
        return np.repeat(np.arange(self.height), np.diff(self.starts))

    def select(
        self, rows: np.ndarray | None = None, renumber: np.ndarray | None = None, width: int | None = None
    ) -> "Rows":
        """The given rows, with column `c` moved to `renumber[c]`, or dropped where that is -1."""
        rows = np.arange(self.height) if rows is None else np.require(rows, np.int64, ["C", "W"])
        renumber = np.arange(self.width, dtype=np.int32) if renumber is None else renumber
        room = int((self.starts[rows + 1] - self.starts[rows]).sum()) + 1
        starts = np.zeros(len(rows) + 1, np.int64)
        columns, values = np.empty(room, np.uint32), np.empty(room, self.values.dtype)
        size = _select(self.starts, self.columns, self.values, rows, renumber, starts, columns, values)
        width = int(renumber.max(initial=-1)) + 1 if width is None else width
        return Rows(starts, columns[:size], values[:size], width)

    def between(self, first: int, last: int) -> "Rows":
        """A run of rows, sharing this one's values."""
        values = slice(self.starts[first], self.starts[last])
        return Rows(
            self.starts[first : last + 1] - values.start,
            self.columns[values],
            self.values[values],
            self.width,
        )

    def first_columns(self, width: int) -> "Rows":
        return (
            self
            if width == self.width
            else self.select(None, renumbering(np.arange(self.width) < width), width)
        )

    def row_totals(self) -> np.ndarray:
        totals = np.empty(self.height)
        parallel_map(
            lambda run: _add_rows(self.starts[run[0] :], self.values, totals[slice(*run)]),
            even_ranges(self.starts, 1 << 20),
        )
        return totals

    def row_peaks(self) -> np.ndarray:
        """Each row's largest value, whatever its sign."""
        peaks, filled = np.zeros(self.height, self.values.dtype), np.diff(self.starts) > 0
        peaks[filled] = np.maximum.reduceat(np.abs(self.values), self.starts[:-1][filled])
        return peaks

    def column_totals(
        self, rows: np.ndarray | None = None, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Over the given rows, each column's sum, and the number of rows that have it."""
        rows = np.arange(self.height) if rows is None else np.require(rows, np.int64, ["C", "W"])
        totals = np.zeros((self.width, 2))
        _add_columns(
            self.starts, self.columns, self.values, rows, np.empty(0) if weights is None else weights, totals
        )
        return totals[:, 0].copy(), totals[:, 1].copy()


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths start when laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def renumbering(kept: np.ndarray) -> np.ndarray:
    """For a mask, each kept item's place among the kept, and -1 for the others."""
    places = np.cumsum(kept, dtype=np.int32)
    places *= kept
    places -= 1
    return places


def _from_scipy(matrix: Any) -> Rows:
    from scipy import sparse

    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise WrongTypeError("Expected a matrix of numbers, a row per document. For texts, use Classifier.")
    matrix = sparse.csr_matrix(matrix, dtype=np.result_type(matrix.dtype, np.float32))
    matrix.check_format(full_check=True)
    if not np.isfinite(matrix.data).all():
        raise WordoddsError("The matrix holds NaN or infinity.")
    starts = np.require(matrix.indptr, np.int64, ["C", "W"])
    columns = np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32)
    if not matrix.data.all() or _has_repeats(starts, columns, np.full(matrix.shape[1], -1)):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return _from_scipy(matrix)
    return Rows(starts, columns, matrix.data, matrix.shape[1])


@kernel
def _has_repeats(starts: np.ndarray, columns: np.ndarray, last_row: np.ndarray) -> bool:
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            if last_row[columns[at]] == row:
                return True
            last_row[columns[at]] = row
    return False


@kernel
def _select(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    renumber: np.ndarray,
    new_starts: np.ndarray,
    new_columns: np.ndarray,
    new_values: np.ndarray,
) -> int:
    size = np.uint64(0)
    for place in range(len(rows)):
        for at in range(np.uint64(starts[rows[place]]), np.uint64(starts[rows[place] + 1])):
            column = renumber[columns[at]]
            new_columns[size] = column
            new_values[size] = values[at]
            size += np.uint64(column >= 0)
        new_starts[place + 1] = size
    return int(size)


@kernel
def _add_columns(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
) -> None:
    for place in range(len(rows)):
        weight = weights[rows[place]] if len(weights) else 1.0
        for at in range(np.uint64(starts[rows[place]]), np.uint64(starts[rows[place] + 1])):
            totals[columns[at], 0] += weight * values[at]
            totals[columns[at], 1] += weight


@kernel
def _add_rows(starts: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
    for row in range(len(totals)):
        total = 0.0
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[at]
        totals[row] = total
