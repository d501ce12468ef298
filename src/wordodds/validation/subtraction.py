"""Held-out naive Bayes scores without refitting: subtract a fold's counts, score it, and put them back.

The scores are exactly those of a model trained on the other rows, vocabulary and pruning included.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wordodds.methods.naive_bayes import BERNOULLI, COMPLEMENT, absence, excess, weigh_classes
from wordodds.methods.scorer import Scored
from wordodds.methods.targets import Targets
from wordodds.runtime.kernels import inline, kernel, step
from wordodds.runtime.rows import Rows, offsets_of, renumbering
from wordodds.runtime.threads import check_stopped, even_ranges, parallel_map
from wordodds.text.ngram_counting import Cells
from wordodds.text.pruning import Pruning
from wordodds.validation.splits import NEVER

u64 = np.uint64
_NOTHING = 1e-9  # What is left of a weighted count after all its rows are subtracted.


@dataclass(frozen=True, eq=False)
class CountTable:
    """All that naive Bayes knows of some rows."""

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

    def without(self, matrix: Rows, targets: Targets) -> "CountTable":
        """The table less some rows that are in it."""
        if self.other is not None:
            mine, theirs = (
                replace(side, other=None).without(matrix, targets) for side in (self, self.flipped())
            )
            return replace(mine, other=theirs.table.values)
        values, totals = self.table.values.copy(), np.stack([self.counts, self.docs], axis=1)
        rows, class_docs = (
            _rows(matrix, targets, self.binary, self.docs is not self.counts),
            self.class_docs.copy(),
        )
        _subtract_all(rows, self.table.starts, self.table.columns, values, totals, class_docs)
        counts = totals[:, 0].copy()
        docs = counts if self.docs is self.counts else totals[:, 1].copy()
        return replace(
            self, table=self.table._replace(values=values), counts=counts, docs=docs, class_docs=class_docs
        )


class _Rows(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    counts: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    binary: bool
    with_docs: bool


class _Table(NamedTuple):
    """The terms that the rows have, and a summary of the whole."""

    starts: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    totals: np.ndarray  # Each term's occurrences and documents.
    kept: np.ndarray
    class_docs: np.ndarray
    class_totals: np.ndarray
    terms: int
    tally_starts: (
        np.ndarray
    )  # For Bernoulli: each class's distinct counts, and how many kept terms have each.
    tallies: np.ndarray


class _Model(NamedTuple):
    variant: int
    smoothings: np.ndarray
    priors: np.ndarray
    bounds: np.ndarray
    allowed: np.ndarray
    first_char: int


class _Room(NamedTuple):
    values: np.ndarray  # These four are the table less the current fold.
    totals: np.ndarray
    kept: np.ndarray
    class_docs: np.ndarray
    touched: np.ndarray
    is_touched: np.ndarray
    memo: (
        np.ndarray
    )  # For each cell: the two numbers that its excess was last made from, then that by smoothing.
    absent_memo: (
        np.ndarray
    )  # For each class, whole and reduced: its documents, then its absences by smoothing.
    sums: np.ndarray  # Rows: totals, absences, shared weights and biases, each by smoothing and class.


def held_out_scores(
    counted: CountTable,
    matrix: Rows,
    targets: Targets,
    folds: np.ndarray,
    variant: int,
    smoothings: np.ndarray,
    priors: np.ndarray,
    pruning: Pruning,
    first_char: int,
) -> list[Scored]:
    """For each smoothing, the scores of the rows that have a fold. All the rows must be in the table."""
    scored = np.flatnonzero(folds != NEVER)
    used = np.zeros(matrix.width, bool)
    used[matrix.columns] = True
    terms = np.flatnonzero(used)
    local = matrix.select(scored, renumbering(used), len(terms))
    rows = _rows(local, targets.take(scored), counted.binary, counted.docs is not counted.counts)
    some, totals = counted.table.select(terms), np.stack([counted.counts[terms], counted.docs[terms]], axis=1)
    _, fold_of, sizes = np.unique(folds[scored], return_inverse=True, return_counts=True)
    order, edges = np.argsort(fold_of, kind="stable"), offsets_of(sizes)
    documents = counted.class_docs.sum() - np.bincount(fold_of, rows.weights)
    scores = np.empty((len(smoothings), len(scored), targets.classes))
    lengths, work = np.empty(len(scored)), np.bincount(fold_of, np.diff(local.starts) + targets.classes)

    def score(batch: np.ndarray) -> None:
        """Score folds that have the same bounds."""
        bounds = pruning.bounds(documents[batch[0]])
        allowed = np.ones(len(terms), bool)
        kept = replace(pruning, max_terms=None).mask(counted.counts, counted.docs, documents[batch[0]])
        if pruning.max_terms is not None:  # Any term can gain a place when another loses counts.
            mine = scored[order[edges[batch[0]] : edges[batch[0] + 1]]]
            rest = counted.without(matrix.select(mine, width=matrix.width), targets.take(mine))
            kept = pruning.mask(rest.counts, rest.docs, documents[batch[0]])
            allowed = kept[terms]
        table = _Table(
            *some[:3], totals, kept[terms], counted.class_docs, *_summary(counted.table, kept, variant)
        )
        model = _Model(variant, smoothings, priors, bounds, allowed, int(np.searchsorted(terms, first_char)))
        room = _room(table, len(smoothings))
        for run in even_ranges(offsets_of(work[batch].astype(np.int64)), 1 << 21):
            check_stopped()
            _score_folds(rows, order, edges, batch[slice(*run)], table, model, room, scores, lengths)

    by_share = pruning.min_doc_share is not None or pruning.max_doc_share is not None
    kinds = np.arange(len(sizes)) if pruning.max_terms is not None else documents * by_share
    batches = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    if len(batches) == 1 and work.sum() > max(100_000, matrix.width):
        batches = np.array_split(batches[0], min(len(sizes), 4 if work.sum() > 4e6 else 2))
    parallel_map(score, batches)
    return [Scored(mine, lengths) for mine in scores]


def _rows(matrix: Rows, targets: Targets, binary: bool, with_docs: bool) -> _Rows:
    weights = np.ones(matrix.height) if targets.weights is None else targets.weights
    return _Rows(*matrix[:3], targets.codes, weights, binary, with_docs)


def _summary(table: Rows, kept: np.ndarray, variant: int) -> tuple[np.ndarray, int, np.ndarray, np.ndarray]:
    totals = np.zeros(table.width)
    _add_kept(*table[:3], kept, totals)
    starts, tallies = np.zeros(table.width + 1, np.int64), np.empty((0, 2))
    if variant == BERNOULLI:
        cells = table.select(np.flatnonzero(kept))
        # As complex numbers, pairs sort by their real part first.
        pairs, repeats = np.unique(cells.columns + 1j * cells.values, return_counts=True)
        starts, tallies = (
            np.searchsorted(pairs.real, np.arange(table.width + 1)),
            np.stack([pairs.imag, repeats], 1),
        )
    return totals, int(np.count_nonzero(kept)), starts, tallies


def _room(table: _Table, smoothings: int) -> _Room:
    classes, terms = len(table.class_docs), len(table.kept)
    return _Room(
        *(array.copy() for array in (table.values, table.totals, table.kept, table.class_docs)),
        np.empty(terms + 1, np.uint32),
        np.zeros(terms, bool),
        np.zeros((len(table.values), 2 + smoothings)),
        np.full((classes, 2, 1 + smoothings), -1.0),
        np.empty((4, smoothings, classes)),
    )


@inline
def _less(value: float, amount: float) -> float:
    return value - amount if value - amount > _NOTHING * amount else 0.0


@step
def _subtract(
    rows: _Rows,
    row: int,
    starts: np.ndarray,
    classes: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    class_docs: np.ndarray,
) -> None:
    label, weight = rows.classes[row], rows.weights[row]
    class_docs[label] = _less(class_docs[label], weight)
    for at in range(u64(rows.starts[row]), u64(rows.starts[row + 1])):
        term, count = rows.columns[at], weight * rows.counts[at]
        cell, cells = starts[term], starts[term + 1] - starts[term]
        while cells > 1:
            half = cells >> 1
            cell, cells = cell + half * (classes[u64(cell + half)] <= label), cells - half
        if cells:
            values[u64(cell)] = _less(values[u64(cell)], weight if rows.binary else count)
        totals[term, 0] = _less(totals[term, 0], count)
        totals[term, 1] = _less(totals[term, 1], weight if rows.with_docs else count)


@kernel
def _subtract_all(
    rows: _Rows,
    starts: np.ndarray,
    classes: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    class_docs: np.ndarray,
) -> None:
    for row in range(len(rows.classes)):
        _subtract(rows, row, starts, classes, values, totals, class_docs)


@kernel
def _add_kept(
    starts: np.ndarray, classes: np.ndarray, values: np.ndarray, kept: np.ndarray, totals: np.ndarray
) -> None:
    for term in range(u64(len(kept))):
        for cell in range(u64(starts[term]), u64(starts[term + u64(1)])):
            totals[classes[cell]] += values[cell] * kept[term]


@step
def _start_sums(table: _Table, model: _Model, room: _Room) -> None:
    """Each class's total and absences as if no term had changed."""
    for label in range(len(table.class_docs)):
        docs = room.class_docs[label]
        memo = room.absent_memo[label, int(docs != table.class_docs[label])]
        for which in range(len(model.smoothings)):
            if memo[0] != docs:
                memo[1 + which] = 0.0
                for at in range(table.tally_starts[label], table.tally_starts[label + 1]):
                    memo[1 + which] += table.tallies[at, 1] * absence(
                        table.tallies[at, 0], docs, model.smoothings[which]
                    )
            room.sums[0, which, label], room.sums[1, which, label] = (
                table.class_totals[label],
                memo[1 + which],
            )
        memo[0] = docs


@step
def _reweigh(table: _Table, model: _Model, room: _Room, touched: int) -> int:
    """Bring the sums and the weights of the touched terms up to date. Returns the number of kept terms."""
    terms, bounds, variant = table.terms, model.bounds, model.variant
    for term in room.touched[:touched]:
        count, docs, was = room.totals[term, 0], room.totals[term, 1], table.kept[term]
        kept = (
            model.allowed[term]
            and count > 0
            and bounds[0] <= count <= bounds[1]
            and bounds[2] <= docs <= bounds[3]
        )
        room.kept[term] = kept
        terms += int(kept) - int(was)
        cells, total = range(u64(table.starts[term]), u64(table.starts[term + 1])), 0.0
        for cell in cells:
            total += room.values[cell]
        for cell in cells:
            label, now, before = table.classes[cell], room.values[cell] * kept, table.values[cell] * was
            class_docs = room.class_docs[label]
            other = total if variant == COMPLEMENT else class_docs if variant == BERNOULLI else 1.0
            stale = kept and (room.memo[cell, 0] != now or room.memo[cell, 1] != other)
            if not (stale or now != before):
                continue
            for which in range(len(model.smoothings)):
                k = model.smoothings[which]
                room.sums[0, which, label] += now - before
                if variant == BERNOULLI and now != before:
                    room.sums[1, which, label] += absence(now, class_docs, k) - absence(before, class_docs, k)
                if stale:
                    room.memo[cell, 2 + which] = excess(variant, now, total, class_docs, k)
            if stale:
                room.memo[cell, 0], room.memo[cell, 1] = now, other
    return terms


@kernel
def _score_folds(
    rows: _Rows,
    order: np.ndarray,
    edges: np.ndarray,
    folds: np.ndarray,
    table: _Table,
    model: _Model,
    room: _Room,
    scores: np.ndarray,
    lengths: np.ndarray,
) -> None:
    sums = room.sums
    for fold in folds:
        members, touched = order[edges[fold] : edges[fold + 1]], 0
        for row in members:
            _subtract(rows, row, table.starts, table.classes, room.values, room.totals, room.class_docs)
            for term in rows.columns[rows.starts[row] : rows.starts[row + 1]]:
                room.touched[u64(touched)] = term
                touched += not room.is_touched[term]
                room.is_touched[term] = True
        _start_sums(table, model, room)
        terms = _reweigh(table, model, room, touched)

        for which in range(len(model.smoothings)):
            shared, bias = sums[2, which], sums[3, which]
            k, totals, absent = model.smoothings[which], sums[0, which], sums[1, which]
            weigh_classes(
                model.variant, k, terms, totals, absent, room.class_docs, model.priors, shared, bias
            )
        for row in members:
            for which in range(len(model.smoothings)):
                mine, mass, length = scores[which, row], 0.0, 0.0
                for label in range(len(mine)):
                    mine[label] = 0.0
                for at in range(u64(rows.starts[row]), u64(rows.starts[row + 1])):
                    term = rows.columns[at]
                    count = rows.counts[at] * room.kept[term]
                    feature = min(count, 1.0) if rows.binary else count
                    mass, length = mass + feature, length + count * (term < model.first_char)
                    for cell in range(u64(table.starts[term]), u64(table.starts[term + 1])):
                        mine[table.classes[cell]] += feature * room.memo[cell, 2 + which]
                for label in range(len(mine)):
                    mine[label] += mass * sums[2, which, label] + sums[3, which, label]
                lengths[row] = length

        for term in room.touched[:touched]:
            room.is_touched[term] = False
            room.totals[term, 0], room.totals[term, 1] = table.totals[term, 0], table.totals[term, 1]
            for cell in range(u64(table.starts[term]), u64(table.starts[term + 1])):
                room.values[cell] = table.values[cell]
        for row in members:
            room.class_docs[rows.classes[row]] = table.class_docs[rows.classes[row]]
