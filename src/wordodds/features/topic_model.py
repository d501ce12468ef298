"""What LSI and LDA share: limits, names, and the checks on a state that comes from a model file."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wordodds.runtime.errors import WordoddsError, whole_number
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.rows import Rows

MOST_TOPICS = 1000
MOST_WEIGHTS = 1 << 28  # Terms × topics: 1 GiB of float32.
LARGEST_VALUE = 1e15  # Sums of values, and their ratios to small probabilities, must fit in float32.

State = tuple[dict[str, Any], dict[str, np.ndarray]]


class TopicModel(Estimator):
    """A map from a document's terms to a few topics, kept as a float32 table with a row for each term."""

    _weights: np.ndarray

    def fit(self, matrix: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def transform(self, matrix: Any) -> np.ndarray:
        raise NotImplementedError

    def fit_transform(self, matrix: Any, y: Any = None) -> np.ndarray:
        rows = Rows.of(matrix)
        return self.fit(rows).transform(rows)

    @property
    def components_(self) -> np.ndarray:
        """Topics × terms."""
        self._require("_weights")
        return self._weights.T

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`lsi0`, `lsi1`, ... or `lda0`, `lda1`, ..."""
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{topic}" for topic in range(len(self.components_))], object)

    def _keep(self, weights: np.ndarray) -> None:
        self._weights = np.require(weights, np.float32, ["C", "W", "A"])
        self.n_features_in_ = len(weights)

    def _rows(self, matrix: Any, width: int | None = None) -> Rows:
        rows = Rows.of(matrix, width=width)
        if not np.abs(rows.values).max(initial=0) <= LARGEST_VALUE:
            raise WordoddsError(f"The matrix holds values beyond {LARGEST_VALUE:g}. Scale it down.")
        return rows

    def _training_rows(self, matrix: Any, topics: int) -> Rows:
        rows = self._rows(matrix)
        if not rows.values.any():
            raise WordoddsError(f"{type(self).__name__} has nothing to learn from: no document has a term.")
        if rows.width * topics > MOST_WEIGHTS:
            raise WordoddsError(
                f"{rows.width:,} terms × {topics:,} topics is over the limit of {MOST_WEIGHTS:,} weights. "
                "Ask for fewer topics, or prune the vocabulary with min_docs or max_terms."
            )
        return rows

    @classmethod
    def _restored(cls, settings: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        """An estimator with the stored options and weights."""
        if not isinstance(settings, Mapping) or set(settings) != set(cls().get_params()):
            raise WordoddsError(f"The stored topics are damaged: these are not {cls.__name__}'s options.")
        model = cls(**settings)
        weights = stored_array(arrays, "weights", np.float32, (None, None))
        whole_number("The number of stored topics", weights.shape[1], most=MOST_TOPICS)
        whole_number("The number of stored topic weights", weights.size, most=MOST_WEIGHTS)
        if weights.min() < -1.001 or weights.max() > 1.001:
            raise WordoddsError("The stored topics are damaged: a weight is outside -1 to 1.")
        model._keep(weights)
        return model


def stored_array(
    arrays: Mapping[str, np.ndarray], name: str, dtype: type, shape: tuple[int | None, ...]
) -> np.ndarray:
    """The named array, which must be finite and of this type and shape; `None` allows any length."""
    array = arrays.get(name)
    if not isinstance(array, np.ndarray):
        fault = "is missing"
    elif array.dtype != dtype:
        fault = f"is {array.dtype}, not {np.dtype(dtype)}"
    elif array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        fault = f"has the wrong shape, {array.shape}"
    elif not np.isfinite(array).all():
        fault = "holds NaN or infinity"
    else:
        return array
    raise WordoddsError(f"The stored topics are damaged: the array {name!r} {fault}.")
