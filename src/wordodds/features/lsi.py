"""Latent semantic indexing: the truncated singular value decomposition A ≈ U Σ Vᵀ."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wordodds.features.blas import serial_blas
from wordodds.features.lanczos import leading_eigenvectors
from wordodds.features.products import multiply, transpose
from wordodds.features.topic_model import MOST_TOPICS, State, TopicModel, stored_array
from wordodds.runtime.errors import positive_number, whole_number
from wordodds.runtime.notes import note, plural
from wordodds.runtime.rows import Rows

# Working with A Aᵀ squares the spread of the singular values. These are shares of the largest σ².
_FLOAT32_REACH = 1e-4
_ZERO = 1e-12


class LSI(TopicModel):
    """Place documents along the directions in which a matrix, usually of TF-IDF weights, varies most.

    The matrix is decomposed as it is, without centring or weighting. `components_` is Vᵀ, with each row's
    largest entry positive, and `transform` gives A V. A matrix whose rank is below `dimensions` (at most
    1,000) gives only as many as its rank. `tolerance` bounds the relative error of `singular_values_`.
    """

    def __init__(self, dimensions: int = 100, *, tolerance: float = 0.01, seed: int = 0) -> None:
        self.dimensions = dimensions
        self.tolerance = tolerance
        self.seed = seed

    def fit(self, matrix: Any, y: Any = None) -> Self:
        """Learn `components_`, `singular_values_` and `explained_variance_ratio_`."""
        self._fit(matrix)
        return self

    def fit_transform(self, matrix: Any, y: Any = None) -> np.ndarray:
        return self._fit(matrix)

    def transform(self, matrix: Any) -> np.ndarray:
        """Each document's coordinates, as float32."""
        rows = self._rows(matrix, self.components_.shape[1])
        return multiply(Rows.of(rows, np.float32), self._weights)

    def state(self) -> State:
        """The options as JSON values and what was learned as arrays, for `from_state`."""
        return self._options(), {
            "weights": self.components_.T,
            "singular_values": self.singular_values_,
            "explained_variance_ratio": self.explained_variance_ratio_,
        }

    @classmethod
    def from_state(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The fitted estimator that `state` described, after checking every part."""
        model = cls._restored(settings, arrays)
        model._options()
        shape = (len(model.components_),)
        model.singular_values_ = stored_array(arrays, "singular_values", np.float64, shape)
        model.explained_variance_ratio_ = stored_array(arrays, "explained_variance_ratio", np.float64, shape)
        return model

    def _options(self) -> dict[str, Any]:
        return {
            "dimensions": whole_number("dimensions", self.dimensions, most=MOST_TOPICS),
            "tolerance": positive_number("tolerance", self.tolerance),
            "seed": whole_number("seed", self.seed, least=0),
        }

    def _fit(self, matrix: Any) -> np.ndarray:
        options = self._options()
        rows = self._training_rows(matrix, options["dimensions"])
        with serial_blas():
            self.singular_values_, weights = _decompose(rows, **options)
        if weights.shape[1] < options["dimensions"]:
            note(f"The documents span only {plural(weights.shape[1], 'dimension')}, so LSI keeps no more.")
        weights *= np.where(weights.max(axis=0) >= -weights.min(axis=0), 1, -1).astype(weights.dtype)
        self._keep(weights)
        coordinates = self.transform(rows)
        self.explained_variance_ratio_ = _variance_shares(rows, coordinates)
        return coordinates


def _decompose(rows: Rows, dimensions: int, tolerance: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Σ and V. The search runs along the shorter side of the matrix, in float32 where that is enough."""
    scale = np.abs(rows.values).max()
    wide = rows.height < rows.width
    for dtype in (np.float32, np.float64):
        documents = rows._replace(values=(rows.values / scale).astype(dtype))
        terms = transpose(documents)
        sides = (documents, terms) if wide else (terms, documents)
        squares, vectors = leading_eigenvectors(*sides, dimensions, tolerance, np.random.default_rng(seed))
        if squares[-1] > _FLOAT32_REACH * squares[0]:
            break
    singular_values = np.sqrt(squares[squares > _ZERO * squares[0]])
    vectors = np.ascontiguousarray(vectors[:, : len(singular_values)])
    if wide:  # V = Aᵀ U Σ⁻¹
        vectors = multiply(terms, vectors / singular_values.astype(vectors.dtype))
    return singular_values * scale, vectors


def _variance_shares(rows: Rows, coordinates: np.ndarray) -> np.ndarray:
    """Each coordinate's variance over the summed variances of the columns, as in scikit-learn."""
    means = rows.column_totals()[0] / rows.height
    mean_square = np.square(rows.values).sum() / rows.height
    total = mean_square - np.square(means).sum()
    if total <= _ZERO * mean_square:
        return np.zeros(coordinates.shape[1])
    return coordinates.var(axis=0, dtype=np.float64) / total
