"""Training rows after their one reading: a matrix of counts, from which every fold and setting is integer work."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from wordodds.corpus.texts import Texts
from wordodds.methods.targets import Targets
from wordodds.runtime.rows import Rows, renumbering
from wordodds.text.analyzer import Analyzer
from wordodds.text.counting import count_stream, vocabulary_of, with_chars
from wordodds.text.counts import cells_of
from wordodds.text.encoding import matrix_of
from wordodds.text.pruning import Pruning
from wordodds.text.vocabulary import Vocabulary
from wordodds.validation.count_table import CountTable
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import group_keys

_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Some rows of a matrix. Its vocabulary has the terms of all the rows; a fit keeps only those of its own."""

    analyzer: Analyzer
    vocabulary: Vocabulary
    matrix: Rows
    rows: np.ndarray
    labelled: Labelled
    groups: np.ndarray
    classes: np.ndarray
    background: np.ndarray  # Rows of the matrix that have no label.
    # Where the rows are a sample, the naive Bayes counts of all the rows, these included.
    everything: CountTable | None = None
    # What was learned from the background alone, and so serves every subset of the rows.
    shared: dict[Any, Any] = field(default_factory=dict)
    shared_lock: Any = field(default_factory=threading.Lock)

    @classmethod
    def read(
        cls,
        labelled: Labelled,
        classes: np.ndarray,
        analyzer: Analyzer,
        background: Texts | None = None,
        gram_docs: int = 1,
    ) -> "Dataset":
        """N-grams in fewer than `gram_docs` rows are left out at once, for a method that would drop them anyway."""
        tokens = analyzer.read(
            labelled.texts if background is None else Texts.join([labelled.texts, background])
        )
        if gram_docs > 1 and analyzer.ngrams > 1:
            found = count_stream(tokens, analyzer.ngrams)  # Occurrences are cheaper to count, and no fewer.
            kept = found.totals() >= gram_docs
            kept[: tokens.words.size] = True
            vocabulary = with_chars(found.vocabulary.subset(kept), tokens, analyzer)
            del found
        else:
            vocabulary = vocabulary_of(tokens, analyzer)
        matrix, size = matrix_of(tokens, vocabulary, analyzer.char_ngrams), len(labelled)
        groups = group_keys(labelled.hashes, labelled.groups)
        unlabelled = size + np.flatnonzero(tokens.lengths[size:])
        return cls(analyzer, vocabulary, matrix, np.arange(size), labelled, groups, classes, unlabelled)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def targets(self) -> Targets:
        return self.labelled.targets

    @property
    def documents(self) -> float:
        """The weight of the rows and the background."""
        weights = self.targets.weights
        return (len(self) if weights is None else float(weights.sum())) + len(self.background)

    def within(self, vocabulary: Vocabulary, everything: CountTable) -> "Dataset":
        """A sample, in the terms of the counts of all the rows."""
        matrix = self.matrix.select(None, self.vocabulary.places_in(vocabulary), vocabulary.size)
        return replace(self, vocabulary=vocabulary, matrix=matrix, everything=everything)

    def words_only(self) -> "Dataset":
        """The same rows, with single words as their only terms."""
        vocabulary = Vocabulary(self.vocabulary.words)
        matrix = self.matrix.select(
            self.rows, renumbering(np.arange(self.matrix.width) < vocabulary.size), vocabulary.size
        )
        return replace(
            self, vocabulary=vocabulary, matrix=matrix, rows=np.arange(len(self)), background=_NO_ROWS
        )

    def take(self, places: np.ndarray) -> "Dataset":
        """Some of the rows, by their places or by a mask."""
        places = np.flatnonzero(places) if places.dtype == bool else places
        return replace(
            self,
            rows=self.rows[places],
            labelled=self.labelled.take(places),
            groups=self.groups[places],
            everything=None,
        )

    def without(self, dropped: np.ndarray) -> "Dataset":
        """Less the rows in a mask. Counts that are known already are subtracted from, and not made again."""
        rest, gone = self.take(~dropped), self.take(dropped)
        if self.everything is None:
            return rest
        return replace(rest, everything=self.everything.without(gone.counts(), gone.targets))

    def counts(self, kept: np.ndarray | None = None, with_background: bool = False) -> Rows:
        """The rows' counts of the terms in a mask."""
        rows = np.concatenate([self.rows, self.background]) if with_background else self.rows
        every_column = kept is None or kept.all()
        if every_column and np.array_equal(rows, np.arange(self.matrix.height)):
            return self.matrix
        if kept is None or every_column:
            return self.matrix.select(rows, width=self.matrix.width)
        return self.matrix.select(rows, renumbering(kept), int(kept.sum()))

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each term's occurrences and documents in the rows and the background."""
        if self.everything is not None:
            return self.everything.counts, self.everything.docs
        weights = None
        if self.targets.weights is not None:
            weights = np.ones(self.matrix.height)
            weights[self.rows] = self.targets.weights
        return self.matrix.column_totals(np.concatenate([self.rows, self.background]), weights)

    def kept(self, pruning: Pruning, checked: bool = False) -> np.ndarray:
        documents = self.documents if self.everything is None else float(self.everything.class_docs.sum())
        return (pruning.checked_mask if checked else pruning.mask)(*self.totals, documents)

    def counted(self, binary: bool) -> "Dataset":
        """The same rows, with `everything` filled in."""
        if self.everything is not None and self.everything.binary == binary:
            return self
        if self.everything is not None and self.everything.other is not None:
            return replace(self, everything=self.everything.flipped())
        cells = cells_of(self.matrix, self.targets.codes, self.targets.weights, self.rows)
        return replace(self, everything=CountTable.of(cells, binary, self.targets.sizes()))
