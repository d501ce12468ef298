"""How often each term occurs in each class. These tables add, which gives streaming, updates and clusters."""

from dataclasses import dataclass, replace

import numpy as np

from wordodds.runtime.kernels import kernel
from wordodds.runtime.rows import Rows, offsets_of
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


def cells_of(matrix: Rows, classes: np.ndarray, weights: np.ndarray | None = None) -> Cells:
    """Sum a document-term matrix by class. Rows of class -1 are left out."""
    weights = np.ones(matrix.height) if weights is None else weights
    order = np.argsort(classes, kind="stable")
    order = order[(classes[order] >= 0) & (weights[order] > 0)]
    state = np.zeros((matrix.width, 2), np.int64)  # For each term: its last class plus one; its cells so far.
    rows = (matrix.starts, matrix.columns, matrix.values, order, np.require(classes, np.int32, ["C", "W"]), weights)
    _sum_by_class(*rows, state, Cells.empty(0, 0, True))
    starts = offsets_of(state[:, 1])
    out = Cells(starts, np.empty(starts[-1], np.uint32), np.zeros(starts[-1]), np.zeros(starts[-1]))
    state[:, 0], state[:, 1] = 0, starts[:-1]
    _sum_by_class(*rows, state, out)
    return out


@kernel
def _sum_by_class(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    out: Cells,
) -> None:
    """Rows come class by class, so a term starts a cell whenever its class changes. With no `out`, only count."""
    for row in order:
        for at in range(u64(starts[row]), u64(starts[row + 1])):
            term = columns[at]
            end = state[term, 1] + (state[term, 0] != classes[row] + 1)
            state[term, 0], state[term, 1] = classes[row] + 1, end
            if len(out.classes):
                out.classes[u64(end - 1)] = classes[row]
                out.counts[u64(end - 1)] += weights[row] * values[at]
                out.docs[u64(end - 1)] += weights[row]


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
