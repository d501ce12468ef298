"""All that naive Bayes knows of some rows, and taking rows out of it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wordodds.methods.targets import Targets
from wordodds.runtime.kernels import inline, kernel, step
from wordodds.runtime.rows import Rows
from wordodds.text.ngram_counting import Cells

u64 = np.uint64
_NOTHING = 1e-9  # What is left of a weighted count after all its rows are subtracted.


class Documents(NamedTuple):
    """Rows to subtract, and how the table counted them."""

    starts: np.ndarray
    columns: np.ndarray
    counts: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    binary: bool
    with_docs: bool


class Remainder(NamedTuple):
    """A copy of a table that rows can be subtracted from."""

    starts: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    totals: np.ndarray  # Each term's occurrences and documents; empty if nothing is pruned by them.
    class_docs: np.ndarray


@dataclass(frozen=True, eq=False)
class CountTable:
    table: Rows  # Terms by classes.
    binary: bool  # Whether it counts documents, not occurrences.
    counts: np.ndarray  # Each term's occurrences and documents, for pruning.
    docs: np.ndarray
    class_docs: np.ndarray
    other: np.ndarray | None = None  # The values that `table` would have if `binary` were the opposite.

    @classmethod
    def of(cls, cells: Cells, binary: bool, class_docs: np.ndarray, both: bool = False) -> "CountTable":
        """Documents need to have been counted only for `binary`, or to prune by them."""
        tables = [
            Rows(cells.starts, cells.classes, part, len(class_docs)) for part in (cells.counts, cells.docs)
        ]
        counts = tables[0].row_totals()
        docs = tables[1].row_totals() if len(cells.docs) else counts
        return cls(
            tables[binary], binary, counts, docs, class_docs, tables[not binary].values if both else None
        )

    def flipped(self) -> "CountTable":
        assert self.other is not None
        return replace(
            self,
            table=self.table._replace(values=self.other),
            binary=not self.binary,
            other=self.table.values,
        )

    def documents(self, matrix: Rows, targets: Targets) -> Documents:
        weights = np.ones(matrix.height) if targets.weights is None else targets.weights
        return Documents(*matrix[:3], targets.codes, weights, self.binary, self.docs is not self.counts)

    def without(self, matrix: Rows, targets: Targets) -> "CountTable":
        """The table less some rows that are in it."""
        if self.other is not None:
            mine, theirs = (
                replace(side, other=None).without(matrix, targets) for side in (self, self.flipped())
            )
            return replace(mine, other=theirs.table.values)
        totals = np.stack([self.counts, self.docs], axis=1)
        rest = Remainder(*self.table[:2], self.table.values.copy(), totals, self.class_docs.copy())
        _subtract_all(self.documents(matrix, targets), rest)
        counts = totals[:, 0].copy()
        docs = counts if self.docs is self.counts else totals[:, 1].copy()
        table = self.table._replace(values=rest.values)
        return replace(self, table=table, counts=counts, docs=docs, class_docs=rest.class_docs)


@inline
def _less(value: float, amount: float) -> float:
    return value - amount if value - amount > _NOTHING * amount else 0.0


@step
def subtract(rows: Documents, row: int, rest: Remainder) -> None:
    label, weight = rows.classes[row], rows.weights[row]
    rest.class_docs[label] = _less(rest.class_docs[label], weight)
    for at in range(u64(rows.starts[row]), u64(rows.starts[row + 1])):
        term, count = rows.columns[at], weight * rows.counts[at]
        cell, cells = rest.starts[term], rest.starts[u64(term + 1)] - rest.starts[term]
        if cells == len(rest.class_docs):
            cell += label
        else:
            while cells > 1:
                half = cells >> 1
                cell, cells = cell + half * (rest.classes[u64(cell + half)] <= label), cells - half
        if cells:
            rest.values[u64(cell)] = _less(rest.values[u64(cell)], weight if rows.binary else count)
        if len(rest.totals):
            rest.totals[term, 0] = _less(rest.totals[term, 0], count)
            rest.totals[term, 1] = _less(rest.totals[term, 1], weight if rows.with_docs else count)


@kernel
def _subtract_all(rows: Documents, rest: Remainder) -> None:
    for row in range(len(rows.classes)):
        subtract(rows, row, rest)
