"""Held-out naive Bayes scores without refitting: subtract a fold's counts, score it, and put them back.

The scores are exactly those of a model trained on the other rows, vocabulary and pruning included.
"""

from typing import NamedTuple

import numpy as np

from wordodds.methods.naive_bayes import BERNOULLI, COMPLEMENT, absence, excess, weigh_classes
from wordodds.methods.scorer import Scored
from wordodds.methods.targets import Targets
from wordodds.runtime.kernels import i64, inline, kernel, step
from wordodds.runtime.rows import Rows, offsets_of, renumbering
from wordodds.runtime.threads import check_stopped, even_ranges, parallel_map, thread_count
from wordodds.text.pruning import Pruning
from wordodds.validation.count_table import CountTable, Documents, Remainder, subtract
from wordodds.validation.splits import NEVER

u64 = np.uint64
_BANKS = 4  # Of sums, so that one addition need not wait for the last.
_MEMO_SLOTS = 1 << 13
_WORTH_THREADS = 100_000
_WORK_PER_CALL = 1 << 21  # Ctrl-C waits for a kernel to return.


class _Summary(NamedTuple):
    """What the kept terms of the whole table add up to."""

    kept: np.ndarray
    terms: int
    class_totals: np.ndarray
    # For Bernoulli: each class's distinct counts, and how many kept terms have each.
    tally_starts: np.ndarray
    tallies: np.ndarray


class _Model(NamedTuple):
    variant: int
    smoothings: np.ndarray
    priors: np.ndarray
    bounds: np.ndarray
    allowed: np.ndarray
    first_char: int


class _Room(NamedTuple):
    """The model without the current fold, as far as the fold's own terms need it."""

    touched: np.ndarray
    is_touched: np.ndarray
    kept: np.ndarray
    weights: np.ndarray  # Each cell's excess, by smoothing.
    class_totals: np.ndarray
    sums: np.ndarray  # Absences, shared weights and biases, each by smoothing and class.
    row: np.ndarray  # One row's sums of excesses, by class and smoothing.
    # Most counts are small and recur, so their logarithms are remembered. A slot has a count, the other number that
    # its excess depends on, and then its excess and its absence by smoothing.
    memo: np.ndarray
    absent_memo: np.ndarray  # For each class, whole and reduced: its documents, then absences by smoothing.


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
    terms, local = _own_terms(matrix, scored)
    rows, whole = counted.documents(local, targets.take(scored)), _part(counted, terms, pruning.active)
    _, fold_of, sizes = np.unique(folds[scored], return_inverse=True, return_counts=True)
    order, edges = np.argsort(fold_of, kind="stable"), offsets_of(sizes)
    documents = counted.class_docs.sum() - np.bincount(fold_of, rows.weights)
    scores, lengths = np.empty((len(smoothings), len(scored), targets.classes)), np.empty(len(scored))
    words = int(np.searchsorted(terms, first_char))
    work = np.bincount(fold_of, np.diff(local.starts) + targets.classes).astype(np.int64)

    def score(batch: np.ndarray) -> None:
        """Score folds that have the same bounds."""
        bounds, allowed = pruning.bounds(documents[batch[0]]), np.ones(len(terms), bool)
        if pruning.max_terms is None:
            kept = pruning.mask(counted.counts, counted.docs, documents[batch[0]])
        else:  # Any term can gain a place when another loses counts.
            mine = scored[order[edges[batch[0]] : edges[batch[0] + 1]]]
            others = counted.without(matrix.select(mine, width=matrix.width), targets.take(mine))
            kept = pruning.mask(others.counts, others.docs, documents[batch[0]])
            allowed = kept[terms]
        summary = _summary(counted.table, kept, variant)._replace(kept=kept[terms])
        model = _Model(variant, smoothings, priors, bounds, allowed, words)
        rest, room = Remainder(*whole[:2], *map(np.copy, whole[2:])), _room(whole, len(smoothings))
        for run in even_ranges(offsets_of(work[batch]), _WORK_PER_CALL):
            check_stopped()
            some = batch[slice(*run)]
            _score_folds(rows, order, edges, some, whole, summary, model, rest, room, scores, lengths)

    by_share = pruning.min_doc_share is not None or pruning.max_doc_share is not None
    kinds = np.arange(len(sizes)) if pruning.max_terms is not None else documents * by_share
    batches = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    if len(batches) == 1 and work.sum() > _WORTH_THREADS:
        batches = np.array_split(batches[0], min(len(sizes), thread_count()))
    parallel_map(score, batches)
    return [Scored(mine, lengths) for mine in scores]


def _own_terms(matrix: Rows, rows: np.ndarray) -> tuple[np.ndarray, Rows]:
    """Some rows, and the terms that their columns stand for: only their own, if that saves much."""
    if len(rows) < matrix.height:
        matrix = matrix.select(rows, width=matrix.width)
    if len(matrix.columns) > 4 * matrix.width:
        return np.arange(matrix.width), matrix
    used = np.zeros(matrix.width, bool)
    used[matrix.columns] = True
    terms = np.flatnonzero(used)
    return terms, matrix.select(None, renumbering(used), len(terms))


def _part(counted: CountTable, terms: np.ndarray, pruned: bool) -> Remainder:
    """Some terms of a table. One that is half full is filled with zeros, so that every loop has the same length."""
    table = counted.table if len(terms) == counted.table.height else counted.table.select(terms)
    if (size := table.height * table.width) <= 2 * len(table.values) + table.height:
        values = np.zeros(size)
        values[table.owners() * table.width + table.columns] = table.values
        classes = np.tile(np.arange(table.width, dtype=np.uint32), table.height)
        table = Rows(np.arange(0, size + 1, table.width), classes, values, table.width)
    totals = np.stack([counted.counts[terms], counted.docs[terms]], axis=1) if pruned else np.empty((0, 2))
    return Remainder(*table[:3], totals, counted.class_docs)


def _summary(table: Rows, kept: np.ndarray, variant: int) -> _Summary:
    totals = np.zeros((_BANKS, table.width))
    # With every term kept, the cells are one run, which spares a mispredicted branch for each term.
    runs = (table.starts[[0, -1]], np.ones(1, bool)) if kept.all() else (table.starts, kept)
    _add_kept(*runs, table.columns, table.values, totals)
    starts, tallies = np.zeros(table.width + 1, np.int64), np.empty((0, 2))
    if variant == BERNOULLI:
        cells = table.select(np.flatnonzero(kept))
        counts, ranks = np.unique(cells.values), cells.columns.astype(np.int64)
        pairs, repeats = np.unique(
            ranks * len(counts) + counts.searchsorted(cells.values), return_counts=True
        )
        starts = np.searchsorted(pairs, np.arange(table.width + 1) * len(counts))
        tallies = np.stack([counts[pairs % max(len(counts), 1)], repeats], axis=1)
    return _Summary(kept, int(np.count_nonzero(kept)), totals.sum(axis=0), starts, tallies)


def _room(table: Remainder, smoothings: int) -> _Room:
    classes, terms = len(table.class_docs), len(table.starts) - 1
    return _Room(
        touched=np.empty(terms + 1, np.uint32),
        is_touched=np.zeros(terms, bool),
        kept=np.empty(terms, bool),
        weights=np.empty(len(table.values) * smoothings),
        class_totals=np.empty(classes),
        sums=np.empty((3, smoothings, classes)),
        row=np.empty(classes * smoothings),
        memo=np.full((_MEMO_SLOTS, 2 + 2 * smoothings), -1.0),
        absent_memo=np.full((classes, 2, 1 + smoothings), -1.0),
    )


@kernel
def _add_kept(
    starts: np.ndarray, kept: np.ndarray, classes: np.ndarray, values: np.ndarray, totals: np.ndarray
) -> None:
    for term in range(u64(len(kept))):
        for cell in range(u64(starts[term]), u64(starts[term + u64(1)])):
            totals[cell % u64(_BANKS), classes[cell]] += values[cell] * kept[term]


@step
def _start_sums(whole: Remainder, summary: _Summary, model: _Model, rest: Remainder, room: _Room) -> None:
    """Each class's total and absences as if no term had changed."""
    for label in range(len(rest.class_docs)):
        docs = rest.class_docs[label]
        memo = room.absent_memo[label, int(docs != whole.class_docs[label])]
        for which, k in enumerate(model.smoothings):
            if memo[0] != docs:
                memo[1 + which] = 0.0
                for at in range(summary.tally_starts[label], summary.tally_starts[label + 1]):
                    memo[1 + which] += summary.tallies[at, 1] * absence(summary.tallies[at, 0], docs, k)
            room.sums[0, which, label] = memo[1 + which]
        memo[0], room.class_totals[label] = docs, summary.class_totals[label]


@step
def _remember(model: _Model, slot: np.ndarray, count: float, other: float) -> None:
    slot[0], slot[1] = count, other
    for which, k in enumerate(model.smoothings):
        slot[2 + 2 * which] = excess(model.variant, count, other, other, k)
        slot[3 + 2 * which] = absence(count, other, k) if model.variant == BERNOULLI else 0.0


@inline
def _recall(model: _Model, memo: np.ndarray, count: float, other: float) -> int:
    slot = u64(i64(min(count + 97 * other, 1e18)) & (_MEMO_SLOTS - 1))
    if (memo[slot, 0] != count) | (memo[slot, 1] != other):
        _remember(model, memo[slot], count, other)
    return slot  # type: ignore[return-value]


@step
def _reweigh(
    whole: Remainder, summary: _Summary, model: _Model, rest: Remainder, room: _Room, touched: int
) -> int:
    """Weigh the touched terms, correct the sums for them and put their counts back. Returns the kept terms."""
    terms, variant, smoothings, memo = summary.terms, model.variant, u64(len(model.smoothings)), room.memo
    least, most, least_docs, most_docs = model.bounds[0], model.bounds[1], model.bounds[2], model.bounds[3]
    for term in room.touched[:touched]:
        cells, total = range(u64(whole.starts[term]), u64(whole.starts[u64(term + 1)])), 0.0
        for cell in cells:
            total += rest.values[cell]
        kept, was = total > 0, summary.kept[term]
        if len(rest.totals):
            count, docs = rest.totals[term, 0], rest.totals[term, 1]
            kept &= model.allowed[term] & (count >= least) & (count <= most)
            kept &= (docs >= least_docs) & (docs <= most_docs)
            rest.totals[term, 0], rest.totals[term, 1] = whole.totals[term, 0], whole.totals[term, 1]
        room.kept[term], room.is_touched[term] = kept, False
        terms += int(kept) - int(was)
        other = total if variant == COMPLEMENT else 0.0
        for cell in cells:
            label, now, before = whole.classes[cell], rest.values[cell] * kept, whole.values[cell] * was
            rest.values[cell] = whole.values[cell]
            room.class_totals[label] += now - before
            if variant == BERNOULLI:
                other = rest.class_docs[label]
                if now != before:
                    for value, sign in ((now, 1.0), (before, -1.0)):
                        slot = _recall(model, memo, value, other)
                        for which in range(len(model.smoothings)):
                            room.sums[0, which, label] += sign * memo[slot, 3 + 2 * which]
            slot = _recall(model, memo, now, other)
            for lane in range(smoothings):
                room.weights[cell * smoothings + lane] = memo[slot, u64(2) + u64(2) * lane]
    return terms


@step
def _add_row(rows: Documents, row: int, table: Remainder, model: _Model, room: _Room) -> tuple[float, float]:
    """Sum a row's excesses into `room.row`. Returns the sum of its features, and its length."""
    smoothings, sums, mass, length = u64(len(model.smoothings)), room.row, 0.0, 0.0
    for lane in range(len(sums)):
        sums[lane] = 0.0
    for at in range(u64(rows.starts[row]), u64(rows.starts[row + 1])):
        term = rows.columns[at]
        count = np.float64(rows.counts[at]) * room.kept[term]
        feature = min(count, 1.0) if rows.binary else count
        mass, length = mass + feature, length + count * (term < model.first_char)
        first, last = u64(table.starts[term]), u64(table.starts[u64(term + 1)])
        if last - first == u64(len(table.class_docs)):
            for place in range(u64(len(sums))):
                sums[place] += feature * room.weights[first * smoothings + place]
        else:
            for which in range(smoothings):
                for cell in range(first, last):
                    sums[table.classes[cell] * smoothings + which] += (
                        feature * room.weights[cell * smoothings + which]
                    )
    return mass, length


@kernel
def _score_folds(
    rows: Documents,
    order: np.ndarray,
    edges: np.ndarray,
    folds: np.ndarray,
    whole: Remainder,
    summary: _Summary,
    model: _Model,
    rest: Remainder,
    room: _Room,
    scores: np.ndarray,
    lengths: np.ndarray,
) -> None:
    absent, shared, bias = room.sums[0], room.sums[1], room.sums[2]
    for fold in folds:
        members, touched = order[edges[fold] : edges[fold + 1]], 0
        for row in members:
            subtract(rows, row, rest)
            for term in rows.columns[rows.starts[row] : rows.starts[row + 1]]:
                room.touched[u64(touched)] = term
                touched += not room.is_touched[term]
                room.is_touched[term] = True
        _start_sums(whole, summary, model, rest, room)
        terms = _reweigh(whole, summary, model, rest, room, touched)
        for which, k in enumerate(model.smoothings):
            weigh_classes(
                model.variant,
                k,
                terms,
                room.class_totals,
                absent[which],
                rest.class_docs,
                model.priors,
                shared[which],
                bias[which],
            )
        for row in members:
            mass, lengths[row] = _add_row(rows, row, whole, model, room)
            for which in range(len(scores)):
                for label in range(scores.shape[2]):
                    own = room.row[label * len(scores) + which]
                    scores[which, row, label] = own + mass * shared[which, label] + bias[which, label]
            rest.class_docs[rows.classes[row]] = whole.class_docs[rows.classes[row]]
