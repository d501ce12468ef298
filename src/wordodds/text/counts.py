"""How often each term occurs in each class. These tables add, which gives streaming, updates and clusters."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from wordodds.runtime.kernels import i64, kernel
from wordodds.runtime.machine import prefetch
from wordodds.runtime.rows import Rows, offsets_of
from wordodds.runtime.threads import even_ranges, parallel_map, thread_count
from wordodds.text.ngram_counting import Cells
from wordodds.text.vocabulary import Vocabulary

u64 = np.uint64


@dataclass(frozen=True, eq=False)
class TermCounts:
    vocabulary: Vocabulary
    cells: Cells

    @property
    def has_docs(self) -> bool:
        return len(self.cells.docs) == len(self.cells.counts)

    @property
    def nbytes(self) -> int:
        vocabulary = self.vocabulary
        return sum(
            array.nbytes for array in (*self.cells, *vocabulary.words, vocabulary.grams, *vocabulary.chars)
        )

    def table(self, classes: int, docs: bool = False) -> Rows:
        """Terms by classes: occurrences, or documents."""
        return Rows(
            self.cells.starts, self.cells.classes, self.cells.docs if docs else self.cells.counts, classes
        )

    def totals(self, docs: bool = False) -> np.ndarray:
        """Each term's occurrences, or documents, over all classes."""
        return self.table(0, docs).row_totals()

    def subset(self, kept: np.ndarray) -> "TermCounts":
        return self if kept.all() else TermCounts(self.vocabulary.subset(kept), kept_cells(self.cells, kept))

    def within(self, vocabulary: Vocabulary) -> "TermCounts":
        """The counts of another vocabulary's terms."""
        places = self.vocabulary.places_in(vocabulary)
        found, lengths = kept_cells(self.cells, places >= 0), np.zeros(vocabulary.size, np.int64)
        lengths[places[places >= 0]] = np.diff(found.starts)
        return TermCounts(vocabulary, found._replace(starts=offsets_of(lengths)))

    def with_classes(self, places: np.ndarray) -> "TermCounts":
        """With class `c` renamed `places[c]`."""
        if np.array_equal(places, np.arange(len(places))):
            return self
        cells = self.cells._replace(classes=places.astype(np.uint32)[self.cells.classes])
        if (np.diff(places) < 0).any():
            order = np.argsort(self.table(0).owners() * len(places) + cells.classes, kind="stable")
            cells = Cells(cells.starts, *(part[order] if len(part) else part for part in cells[1:]))
        return replace(self, cells=cells)

    def __add__(self, other: "TermCounts") -> "TermCounts":
        vocabulary, mine, theirs = self.vocabulary.union(other.vocabulary)
        room = len(self.cells.classes) + len(other.cells.classes)
        out = Cells.empty(vocabulary.size, room, self.has_docs and other.has_docs)
        size = _add(self.cells, mine, other.cells, theirs, out)
        return TermCounts(vocabulary, Cells(out.starts, *(part[:size] for part in out[1:])))


def kept_cells(cells: Cells, kept: np.ndarray) -> Cells:
    """The cells of the terms in a mask."""
    lengths = np.diff(cells.starts)
    theirs = np.repeat(kept, lengths)
    return Cells(offsets_of(lengths[kept]), *(part[theirs] if len(part) else part for part in cells[1:]))


def cells_of(
    matrix: Rows, classes: np.ndarray, weights: np.ndarray | None = None, rows: np.ndarray | None = None
) -> Cells:
    """Sum the rows of a document-term matrix, or the listed `rows`, by class. Those of class -1 are left out."""
    weights = np.ones(len(classes)) if weights is None else weights
    order = np.argsort(classes, kind="stable")
    order = order[(classes[order] >= 0) & (weights[order] > 0)]
    rows, weights = order if rows is None else rows[order].astype(np.int64), weights[order]
    edges = offsets_of(np.bincount(classes[order], minlength=1))
    work = offsets_of(matrix.starts[rows + 1] - matrix.starts[rows])[edges]

    def sum_run(run: tuple[int, int]) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
        room = int(np.minimum(np.diff(work[run[0] : run[1] + 1]), matrix.width).sum()) + 1
        ends, terms, sums = (
            np.empty(run[1] - run[0], np.int64),
            np.empty(room, np.uint32),
            np.empty((room, 2)),
        )
        _sum_classes(
            *matrix[:3], rows, weights, edges[run[0] :], np.zeros((matrix.width, 2)), ends, terms, sums
        )
        return run[0], ends, terms[: ends[-1]], sums

    parts = parallel_map(sum_run, even_ranges(work, max(int(0.8 * work[-1]) // thread_count(), 1 << 18)))
    starts = offsets_of(reduce(np.add, (np.bincount(part[2], minlength=matrix.width) for part in parts)))
    out, cursors = Cells.empty(matrix.width, starts[-1], True)._replace(starts=starts), starts[:-1].copy()
    for part in parts:
        _transpose(*part, cursors, out)
    return out


@kernel
def _sum_classes(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    edges: np.ndarray,
    tally: np.ndarray,
    ends: np.ndarray,
    terms: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each class in turn, list its terms with their counts and documents. Its rows lie between two `edges`."""
    size = u64(0)
    for label in range(len(ends)):
        first = size
        for place in range(edges[label], edges[label + 1]):
            weight, end = weights[place], u64(starts[rows[place] + 1])
            for at in range(u64(starts[rows[place]]), end):
                prefetch(tally, 2 * i64(columns[min(at + u64(24), end - u64(1))]))
                term = terms[size] = columns[at]
                size += u64(tally[term, 1] == 0)
                tally[term, 0] += weight * values[at]
                tally[term, 1] += weight
        for at in range(first, size):
            term = terms[at]
            sums[at, 0], sums[at, 1], tally[term, 0], tally[term, 1] = tally[term, 0], tally[term, 1], 0, 0
        ends[label] = size


@kernel
def _transpose(
    first_class: int, ends: np.ndarray, terms: np.ndarray, sums: np.ndarray, cursors: np.ndarray, out: Cells
) -> None:
    for label in range(len(ends)):
        for at in range(u64(ends[label - 1] if label else 0), u64(ends[label])):
            cell = u64(cursors[terms[at]])
            out.classes[cell], out.counts[cell], out.docs[cell] = (
                first_class + label,
                sums[at, 0],
                sums[at, 1],
            )
            cursors[terms[at]] += 1


@kernel
def _add(left: Cells, left_places: np.ndarray, right: Cells, right_places: np.ndarray, out: Cells) -> int:
    one = two = size = 0
    for term in range(len(out.starts) - 1):
        a, b = left.starts[one], right.starts[two]
        one += one < len(left_places) and left_places[one] == term
        two += two < len(right_places) and right_places[two] == term
        a_end, b_end = left.starts[one], right.starts[two]
        while a < a_end or b < b_end:
            from_left = a < a_end and (b == b_end or left.classes[a] <= right.classes[b])
            from_right = b < b_end and (a == a_end or right.classes[b] <= left.classes[a])
            out.classes[size] = left.classes[a] if from_left else right.classes[b]
            out.counts[size] = (left.counts[a] if from_left else 0.0) + (
                right.counts[b] if from_right else 0.0
            )
            if len(out.docs):
                out.docs[size] = (left.docs[a] if from_left else 0.0) + (right.docs[b] if from_right else 0.0)
            a, b, size = a + from_left, b + from_right, size + 1
        out.starts[term + 1] = size
    return size
