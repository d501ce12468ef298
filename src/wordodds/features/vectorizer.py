"""`Vectorizer`: texts to a document-term matrix."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from wordodds.corpus.texts import Texts
from wordodds.features.tfidf import BINARY, COUNTS, NO_NORM, NORMS, SUBLINEAR, inverse_frequency, weigh
from wordodds.runtime.errors import one_of
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.rows import Rows
from wordodds.text.analyzer import Analyzer, Tokenizer
from wordodds.text.counting import TermCounter, vocabulary_of
from wordodds.text.encoding import matrix_of
from wordodds.text.pruning import Pruning
from wordodds.text.vocabulary import Vocabulary

WEIGHTINGS = ("counts", "binary", "tfidf")


class Vectorizer(Estimator):
    """Which terms a text has, which of them to keep, and how to weigh them.

    An option left as `None` is open: on its own that means standard tokens, lower case, single words, no pruning
    and counts; in a `Classifier`, the method may choose. See docs/python.md for each option.
    """

    _reads_text = True

    def __init__(
        self,
        *,
        tokens: str | Tokenizer | None = None,
        keep_case: bool | None = None,
        ngrams: int | None = None,
        char_ngrams: tuple[int, int] | str | None = None,
        stop_words: str | os.PathLike[str] | Iterable[str] | None = None,
        stem: str | None = None,
        min_count: int | None = None,
        max_count: int | None = None,
        min_docs: int | None = None,
        max_docs: int | None = None,
        min_doc_share: float | None = None,
        max_doc_share: float | None = None,
        max_terms: int | None = None,
        weighting: str | None = None,
        sublinear: bool | None = None,
        norm: str | None = None,
    ) -> None:
        self.tokens, self.keep_case, self.ngrams, self.char_ngrams = tokens, keep_case, ngrams, char_ngrams
        self.stop_words, self.stem = stop_words, stem
        self.min_count, self.max_count, self.min_docs, self.max_docs = (
            min_count,
            max_count,
            min_docs,
            max_docs,
        )
        self.min_doc_share, self.max_doc_share, self.max_terms = min_doc_share, max_doc_share, max_terms
        self.weighting, self.sublinear, self.norm = weighting, sublinear, norm

    def fit(self, texts: Any, y: Any = None) -> Self:
        """Learn the vocabulary, with `term_counts_` and `doc_counts_`."""
        return self.fit_batches([texts])

    def fit_batches(self, batches: Iterable[Any]) -> Self:
        """`fit` on batches of texts that need not be in memory together."""
        analyzer, pruning, documents = self.analyzer(), self.pruning(), 0
        counter = TermCounter(analyzer, with_docs=True)
        for texts in map(Texts.of, batches):
            counter.add(texts, np.zeros(len(texts), np.int32))
            documents += len(texts)
        found = counter.finish()
        self._learn(analyzer, pruning, found.vocabulary, found.totals(), found.totals(docs=True), documents)
        return self

    def fit_transform(self, texts: Any, y: Any = None) -> Any:
        """`fit`, then `transform`, from one reading of the texts."""
        analyzer, pruning = self.analyzer(), self.pruning()
        tokens = analyzer.read(Texts.of(texts))
        vocabulary = vocabulary_of(tokens, analyzer)
        order = vocabulary.alphabetical()
        matrix = matrix_of(tokens, vocabulary, analyzer.char_ngrams, order)
        del tokens
        counts, docs = matrix.column_totals()
        kept = self._learn(analyzer, pruning, vocabulary, counts[order], docs[order], matrix.height)
        if not kept.all():
            renumber = np.full(len(order), -1, np.int32)
            renumber[order[kept]] = self._order
            matrix = matrix.select(renumber=renumber)
        return self._weighted(matrix)

    def transform(self, texts: Any) -> Any:
        """A SciPy CSR matrix with a row for each text and a column for each term, in alphabetical order."""
        self._require("term_counts_")
        tokens = self._analyzer.read(Texts.of(texts))
        return self._weighted(matrix_of(tokens, self._vocabulary, self._analyzer.char_ngrams, self._order))

    def tokenize(self, text: str) -> list[str]:
        """The text's words, after stop words and stemming. It needs no `fit`."""
        return self.analyzer().read(Texts.of([text])).lists()[0]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each column's term."""
        self._require("term_counts_")
        return np.array(self.terms(np.arange(len(self._order))), object)

    def terms(self, columns: np.ndarray) -> list[str]:
        """The terms in some columns."""
        return self._vocabulary.names(self._placed(np.arange(len(self._order)))[columns])

    @property
    def vocabulary_(self) -> dict[str, int]:
        """From each term to its column."""
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    def analyzer(self) -> Analyzer:
        return Analyzer.checked(
            self.tokens, self.keep_case, self.ngrams, self.char_ngrams, self.stop_words, self.stem
        )

    def pruning(self) -> Pruning:
        return Pruning(**{name: getattr(self, name) for name in Pruning.__dataclass_fields__})

    def scheme(self, default: str = "counts") -> tuple[int, bool, int]:
        """The weighting as codes: the term frequency, whether IDF multiplies it, and the norm."""
        weighting = one_of("weighting", default if self.weighting is None else self.weighting, WEIGHTINGS)
        tfidf = weighting == "tfidf"
        sublinear = tfidf if self.sublinear is None else self.sublinear
        norm = (
            NORMS[one_of("norm", self.norm, NORMS)]
            if self.norm is not None
            else NORMS["l2"]
            if tfidf
            else NO_NORM
        )
        return BINARY if weighting == "binary" else SUBLINEAR if sublinear else COUNTS, tfidf, norm

    def _learn(
        self,
        analyzer: Analyzer,
        pruning: Pruning,
        found: Vocabulary,
        counts: np.ndarray,
        docs: np.ndarray,
        rows: int,
    ) -> np.ndarray:
        kept = pruning.checked_mask(counts, docs, rows)
        self._scheme, self._analyzer = self.scheme(), analyzer
        self._vocabulary = found if kept.all() else found.subset(kept)
        self._order = self._vocabulary.alphabetical()
        self.term_counts_, self.doc_counts_ = (
            self._placed(total[kept].astype(np.int64)) for total in (counts, docs)
        )
        self.documents_ = rows
        self.idf_ = inverse_frequency(self.doc_counts_, rows) if self._scheme[1] else None
        return kept

    def _placed(self, values: np.ndarray) -> np.ndarray:
        placed = np.empty_like(values)
        placed[self._order] = values
        return placed

    def _weighted(self, counts: Rows) -> Any:
        tf, _, norm = self._scheme
        if self.idf_ is not None or norm != NO_NORM or tf == SUBLINEAR:
            return weigh(counts, tf, self.idf_, norm, np.float64).to_scipy()
        whole = np.ones(len(counts.values), np.int64) if tf == BINARY else counts.values.astype(np.int64)
        return counts._replace(values=whole).to_scipy()
