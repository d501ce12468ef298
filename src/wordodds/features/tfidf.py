"""TF-IDF: a term's count, damped, times the term's rarity, with each document scaled to unit length."""

import math
from typing import Any, Self

import numpy as np

from wordodds.runtime.errors import WordoddsError, one_of
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.kernels import inline, kernel
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import even_ranges, parallel_map

COUNTS, BINARY, SUBLINEAR = 0, 1, 2
NO_NORM, L1, L2 = 0, 1, 2
NORMS = {"l2": L2, "l1": L1, "none": NO_NORM}

_DAMPED = np.array([1.0 + math.log(max(count, 1)) for count in range(256)])
_VALUES_PER_TASK = 1 << 18


def inverse_frequency(doc_counts: np.ndarray, documents: float) -> np.ndarray:
    """ln((1 + n) / (1 + df)) + 1: as if one more document held every term, as in scikit-learn."""
    return np.log((1.0 + documents) / (1.0 + np.asarray(doc_counts, np.float64))) + 1.0


@inline
def term_value(count: float, tf: int) -> float:
    """The count itself, 1, or 1 + ln(count)."""
    if tf != SUBLINEAR:
        return 1.0 if tf == BINARY else np.float64(count)
    small = np.uint8(min(max(count, 1), len(_DAMPED) - 1))
    return _DAMPED[small] if small == count else 1.0 + math.log(np.float64(count))


def weigh(rows: Rows, tf: int, idf: np.ndarray | None, norm: int, dtype: type = np.float32) -> Rows:
    """term_value(count) × idf, divided by each row's norm. The result shares its layout with `rows`."""
    if idf is not None and len(idf) != rows.width:
        raise WordoddsError(f"The matrix has {rows.width:,} columns, but there are {len(idf):,} weights.")
    rarity = np.empty(0) if idf is None else np.require(idf, np.float64, ["C", "W"])
    weights: np.ndarray = np.empty(len(rows.values), dtype)

    def run(span: tuple[int, int]) -> None:
        _weigh(rows.starts[span[0] : span[1] + 1], rows.columns, rows.values, tf, rarity, norm, weights)

    parallel_map(run, even_ranges(rows.starts, _VALUES_PER_TASK))
    return rows._replace(values=weights)


@kernel
def _weigh(
    starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    tf: int,
    idf: np.ndarray,
    norm: int,
    weights: np.ndarray,
) -> None:
    for row in range(len(starts) - 1):
        first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
        total = 0.0
        for at in range(first, last):
            weight = term_value(counts[at], tf) * (idf[columns[at]] if len(idf) else 1.0)
            weights[at] = weight
            total += weight * weight if norm == L2 else abs(weight)
        if norm != NO_NORM and total > 0:
            scale = 1.0 / (math.sqrt(total) if norm == L2 else total)
            for at in range(first, last):
                weights[at] *= scale


class TfIdf(Estimator):
    """Turn a matrix of counts into TF-IDF weights.

    With `sublinear`, a count c becomes 1 + ln(c). `norm` is "l2", "l1", or "none" (or `None`).
    """

    def __init__(self, sublinear: bool = True, norm: str | None = "l2") -> None:
        self.sublinear = sublinear
        self.norm = norm

    def fit(self, matrix: Any, y: Any = None) -> Self:
        """Learn each term's inverse document frequency, `idf_`."""
        self._codes()
        rows = Rows.of(matrix)
        self.idf_ = inverse_frequency(rows.column_totals()[1], rows.height)
        self.n_features_in_ = rows.width
        return self

    def transform(self, matrix: Any) -> Any:
        """The weights, as a SciPy CSR matrix."""
        self._require("idf_")
        tf, norm = self._codes()
        rows = Rows.of(matrix, width=len(self.idf_))
        if tf == SUBLINEAR and rows.values.min(initial=1) <= 0:
            raise WordoddsError("Sublinear TF-IDF takes the logarithm of counts, so none may be negative.")
        weights = weigh(rows, tf, self.idf_, norm, np.float64)
        # SciPy sorts a matrix's columns in place, which would scramble an input that shared them.
        return weights._replace(starts=rows.starts.copy(), columns=rows.columns.copy()).to_scipy()

    def fit_transform(self, matrix: Any, y: Any = None) -> Any:
        rows = Rows.of(matrix)
        return self.fit(rows).transform(rows)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names that came in, since each column stays where it is."""
        self._require("idf_")
        if input_features is None:
            input_features = [f"x{column}" for column in range(len(self.idf_))]
        return np.asarray(input_features, object)

    def _codes(self) -> tuple[int, int]:
        if not isinstance(self.sublinear, bool | np.bool_):
            raise WordoddsError(f"sublinear must be True or False, not {self.sublinear!r}.")
        norm = one_of("norm", "none" if self.norm is None else self.norm, NORMS)
        return SUBLINEAR if self.sublinear else COUNTS, NORMS[norm]
