"""The one scorer. Every model is blocks of features, each with weights, plus one bias:

score(class) = bias[class] + Σ blocks Σ terms feature(term) × (weights[term, class] + shared[class])
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wordodds.features.tfidf import COUNTS, L2, NO_NORM, term_value, weigh
from wordodds.runtime.kernels import i64, inline, kernel, step
from wordodds.runtime.machine import prefetch
from wordodds.runtime.rows import Rows, offsets_of
from wordodds.runtime.threads import even_ranges, parallel_map

u64 = np.uint64
# The bias of a class with no training rows. It is finite, so that no arithmetic gives NaN.
IMPOSSIBLE = -1e30
_FIRST, _LAST, _TF, _NORM, _IDF, _STARTS, _CLASSES, _VALUES = range(8)
_AHEAD = 10

Weights = np.ndarray | Rows
"""Terms by classes, dense or sparse. Two classes share one column: the second's weights less the first's."""


@dataclass(frozen=True, eq=False)
class Block:
    """Weights for the columns from `first` on, and how their counts become features."""

    weights: Weights
    shared: np.ndarray | None = None
    first: int = 0
    tf: int = COUNTS
    idf: np.ndarray | None = None
    norm: int = NO_NORM
    quantised: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        weights = self.weights
        return (
            (weights.height, weights.width)
            if isinstance(weights, Rows)
            else (weights.shape[0], weights.shape[1])
        )

    @property
    def last(self) -> int:
        return self.first + self.shape[0]

    @property
    def values(self) -> np.ndarray:
        return self.weights.values if isinstance(self.weights, Rows) else self.weights.reshape(-1)

    def scaled(self, factor: float) -> "Block":
        weights, values = self.weights, self.values * self.values.dtype.type(factor)
        weights = weights._replace(values=values) if isinstance(weights, Rows) else values.reshape(self.shape)
        return replace(self, weights=weights, shared=None if self.shared is None else self.shared * factor)

    def dense(self, terms: np.ndarray) -> np.ndarray:
        """The whole weights of some of its terms, `shared` included."""
        if isinstance(self.weights, Rows):
            table = self.weights.select(terms, width=self.shape[1]).dense()
        else:
            table = self.weights[terms].astype(float)
        return table if self.shared is None else table + self.shared

    def features(self, counts: Rows) -> tuple[np.ndarray, Rows]:
        """Which of a matrix's values are in this block, and the features that the scorer makes of them."""
        mine = (counts.columns >= self.first) & (counts.columns < self.last)
        starts = offsets_of(mine)[counts.starts]
        rows = Rows(starts, counts.columns[mine] - np.uint32(self.first), counts.values[mine], self.shape[0])
        return mine, weigh(rows, self.tf, self.idf, self.norm, np.float64)


class Scored(NamedTuple):
    scores: np.ndarray  # Rows by classes.
    lengths: np.ndarray  # How many known words and word n-grams each row has; 0 means no evidence.

    def take(self, rows: np.ndarray) -> "Scored":
        return Scored(self.scores[rows], self.lengths[rows])


class Packed(NamedTuple):
    """All blocks in flat arrays. A row of `layout` has a block's settings and its offsets into them, or -1."""

    layout: np.ndarray
    idf: np.ndarray
    starts: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    shared: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True, eq=False)
class Scorer:
    blocks: tuple[Block, ...]
    bias: np.ndarray  # One for each class, even when two share a column of weights.

    @cached_property
    def packed(self) -> Packed:
        parts: dict[int, list[np.ndarray]] = {_IDF: [], _STARTS: [], _CLASSES: [], _VALUES: []}
        layout = np.full((len(self.blocks), 8), -1, np.int64)
        shared = np.zeros((len(self.blocks), self.blocks[0].shape[1] if self.blocks else 1))
        for block, row, mine in zip(self.blocks, layout, shared, strict=True):
            row[:4] = block.first, block.last, block.tf, block.norm
            mine[:] = 0 if block.shared is None else block.shared
            sparse = block.weights[:2] if isinstance(block.weights, Rows) else (None, None)
            for (kind, arrays), array in zip(parts.items(), (block.idf, *sparse, block.values), strict=True):
                if array is not None:
                    row[kind] = sum(map(len, arrays))
                    arrays.append(array)
        kinds: tuple[Any, ...] = (
            np.float64,
            np.int64,
            np.uint32,
            np.result_type(np.float32, *parts[_VALUES]),
        )
        flat = [_joined(arrays, kind) for arrays, kind in zip(parts.values(), kinds, strict=True)]
        return Packed(
            layout, flat[0], flat[1], flat[2], flat[3], shared, np.require(self.bias, float, ["C", "W"])
        )

    @property
    def largest_weight(self) -> float:
        """About the most that one occurrence of a term can move the odds of one class against another."""
        spreads = [
            np.ptp(block.shared) + abs(block.shared[0]) * (len(block.shared) == 1)
            for block in self.blocks
            if block.shared is not None
        ]
        return float(
            sum(max(block.values.max(initial=0), -block.values.min(initial=0)) for block in self.blocks)
            + sum(spreads)
        )

    def centred(self, table: np.ndarray) -> np.ndarray:
        """Scores or weights for one class among many, less their mean over the classes, which decides nothing."""
        if table.shape[-1] == 1:
            return table
        return table - table[..., self.bias > IMPOSSIBLE / 1e10].mean(axis=-1, keepdims=True)

    def scores(self, matrix: Rows) -> np.ndarray:
        """Each class's score for each row of counts."""
        packed, scores = self.packed, np.empty((matrix.height, len(self.bias)))

        def score(run: tuple[int, int]) -> None:
            starts, room = matrix.starts[run[0] : run[1] + 1], np.empty(len(self.bias))
            _score_rows(packed, starts, matrix.columns, matrix.values, room, scores[slice(*run)])

        parallel_map(score, even_ranges(matrix.starts, 1 << 17))
        return scores


def log_odds(scores: np.ndarray, toward: np.ndarray) -> np.ndarray:
    """ln p / (1 - p) of one class in each row, under the softmax of the scores."""
    rows, others = np.arange(len(scores)), scores.copy()
    others[rows, toward] = IMPOSSIBLE
    return scores[rows, toward] - np.logaddexp.reduce(others, axis=1)


def softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _joined(arrays: list[np.ndarray], kind: type | np.dtype) -> np.ndarray:
    whole = arrays[0] if len(arrays) == 1 else np.concatenate([np.empty(0, kind), *arrays])
    return np.require(whole, kind, ["C", "W"])


@inline
def _add_scaled(totals: np.ndarray, values: np.ndarray, start: int, feature: float) -> None:
    for label in range(len(totals)):
        totals[label] += feature * values[u64(start + label)]


@inline
def _expect_term(model: Packed, layout: np.ndarray, column: int) -> None:
    """Start fetching a term's dense weights, or the place of its sparse ones."""
    term, width = column - layout[_FIRST], model.shared.shape[1]
    if layout[_FIRST] <= column < layout[_LAST]:
        if layout[_STARTS] >= 0:
            prefetch(model.starts, layout[_STARTS] + term)
        else:
            prefetch(model.values, layout[_VALUES] + term * width)
            if width > 1:
                prefetch(model.values, layout[_VALUES] + term * width + min(width - 1, 16))
                prefetch(model.values, layout[_VALUES] + term * width + min(width - 1, 32))
        if layout[_IDF] >= 0:
            prefetch(model.idf, layout[_IDF] + term)


@inline
def _expect_cells(model: Packed, layout: np.ndarray, column: int) -> None:
    if layout[_STARTS] >= 0 and layout[_FIRST] <= column < layout[_LAST]:
        cell = model.starts[u64(layout[_STARTS] + column - layout[_FIRST])]
        prefetch(model.values, layout[_VALUES] + cell)
        prefetch(model.classes, layout[_CLASSES] + cell)


@step
def score_row(
    model: Packed, columns: np.ndarray, counts: np.ndarray, room: np.ndarray, scores: np.ndarray
) -> None:
    """Fill `scores` for one document. `room` has a float for each class."""
    width = model.shared.shape[1]
    totals = room[:width]
    for label in range(len(scores)):
        scores[label] = model.bias[label]
    for block in range(len(model.layout)):
        layout = model.layout[block]
        first, terms, tf, norm = (
            layout[_FIRST],
            u64(layout[_LAST] - layout[_FIRST]),
            layout[_TF],
            layout[_NORM],
        )
        idf, starts, classes, values = layout[_IDF], layout[_STARTS], layout[_CLASSES], layout[_VALUES]
        for label in range(width):
            totals[label] = 0.0
        single = mass = size = 0.0
        # Weights outgrow the cache. Single ones are all asked for at once, and rows of them a few terms ahead.
        wide = starts >= 0 or width > 1
        for at in range(min(len(columns), 2 * _AHEAD) if wide else len(columns)):
            _expect_term(model, layout, columns[at])
        for at in range(len(columns)):
            if wide:
                _expect_term(model, layout, columns[u64(min(at + 2 * _AHEAD, len(columns) - 1))])
                _expect_cells(model, layout, columns[u64(min(at + _AHEAD, len(columns) - 1))])
            term = i64(columns[at]) - first
            if u64(term) >= terms:
                continue
            feature = np.float64(counts[at]) if tf == COUNTS else term_value(counts[at], tf)
            if idf >= 0:
                feature *= model.idf[u64(idf + term)]
            mass, size = mass + feature, size + (feature * feature if norm == L2 else abs(feature))
            if starts < 0 and width == 1:
                single += feature * model.values[u64(values + term)]
            elif starts < 0:
                _add_scaled(totals, model.values, values + term * width, feature)
            else:
                low, high = model.starts[u64(starts + term)], model.starts[u64(starts + term + 1)]
                if high - low == width:
                    _add_scaled(totals, model.values, values + low, feature)
                else:
                    for cell in range(low, high):
                        totals[model.classes[u64(classes + cell)]] += (
                            feature * model.values[u64(values + cell)]
                        )
        totals[0] += single
        scale = 1.0 if norm == NO_NORM or size == 0 else 1 / (math.sqrt(size) if norm == L2 else size)
        for label in range(width):
            scores[u64(len(scores) - width + label)] += scale * (
                totals[label] + mass * model.shared[block, label]
            )


@kernel
def _score_rows(
    model: Packed,
    starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    room: np.ndarray,
    scores: np.ndarray,
) -> None:
    for row in range(len(scores)):
        first, last = starts[row], starts[row + 1]
        score_row(model, columns[first:last], counts[first:last], room, scores[row])
