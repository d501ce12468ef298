"""A recipe is one way to get from counts to weights. `Named` follows the options exactly as they were given."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.topic_block import TopicBlock, TopicModels, learn_topics, with_topics, with_weights
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.tfidf import BINARY, COUNTS, NO_NORM, inverse_frequency, weigh
from wordodds.methods.method import Method
from wordodds.methods.naive_bayes import BERNOULLI, NaiveBayes
from wordodds.methods.scorer import Block, Scored, Scorer
from wordodds.methods.weights import take_terms
from wordodds.runtime.rows import Rows
from wordodds.text.analyzer import Analyzer
from wordodds.text.pruning import Pruning


class Counts(NamedTuple):
    """What a naive Bayes model keeps so that rows can be added to it."""

    table: Rows
    class_docs: np.ndarray


class HeldOut(NamedTuple):
    """The scores of the rows whose fold is not `NEVER`."""

    folds: np.ndarray
    scored: Scored


@dataclass(frozen=True, eq=False)
class Fitted:
    recipe: "Recipe"  # With nothing left open, so that fitting it again needs no search.
    kept: np.ndarray  # A mask of the dataset's columns. The rest is in terms of those that it keeps.
    scorer: Scorer
    topics: tuple[TopicBlock, ...] = ()
    counts: Counts | None = None
    held_out: HeldOut | None = None  # From a recipe whose search yields it anyway.
    trials: list[dict[str, Any]] = field(default_factory=list)

    def score(self, data: Dataset, counts: Rows | None = None) -> Scored:
        counts = counts or data.counts(self.kept)
        scores = self.scorer.scores(counts)
        for block in self.topics:
            block.add_scores(counts, scores)
        return Scored(scores, known_words(counts, int(self.kept[: data.vocabulary.first_char].sum())))


def known_words(counts: Rows, first_char: int) -> np.ndarray:
    """Each row's count of known words and word n-grams."""
    if first_char < counts.width:
        counts = counts._replace(values=counts.values * (counts.columns < first_char))
    return counts.row_totals()


class Recipe:
    """Subclasses are frozen dataclasses."""

    pruning: Pruning
    subtracts = False  # Whether held-out scores come from subtracting counts.
    binary = False  # Whether those are counts of documents.
    usual_power = 0.0  # How the temperature is expected to grow with length.

    def reading(self, size: int, classes: int) -> tuple[Analyzer, int]:
        """How to read so many bytes of text: the analyzer, and `Dataset.read`'s `gram_docs`."""
        raise NotImplementedError

    def prepare(self, data: Dataset) -> Dataset:
        """The same rows, with whatever every fit on them, or on them less a fold, can share."""
        return data

    def memory_per_byte(self) -> int:
        """About how many bytes fitting needs for a byte of text."""
        raise NotImplementedError

    def fit(self, data: Dataset, allowed: np.ndarray | None = None) -> Fitted:
        """Learn everything from these rows alone, using only the `allowed` columns."""
        raise NotImplementedError

    def leaner(self) -> "list[Recipe]":
        """Recipes like this one that need fewer bytes for each term."""
        return []

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Named(Recipe):
    method: Method
    analyzer: Analyzer
    pruning: Pruning
    scheme: tuple[int, bool, int]
    topics: TopicModels = ()
    topics_only: bool = False
    has_background: bool = False

    @property
    def subtracts(self) -> bool:  # type: ignore[override]
        """Whether the model is no more than a table of counts."""
        whole = self.scheme in ((COUNTS, False, NO_NORM), (BINARY, False, NO_NORM))
        alone = not self.topics and not self.has_background and self.method.class_weight is None
        return isinstance(self.method, NaiveBayes) and whole and alone

    @property
    def binary(self) -> bool:  # type: ignore[override]
        return self.scheme[0] == BINARY

    @property
    def usual_power(self) -> float:  # type: ignore[override]
        return 0.6 if self.scheme[2] == NO_NORM else 0.0

    def reading(self, size: int, classes: int) -> tuple[Analyzer, int]:
        least = max(self.pruning.min_count or 1, self.pruning.min_docs or 1)
        return self.analyzer, 1 if self.subtracts else least

    def prepare(self, data: Dataset) -> Dataset:
        return data.counted(self.binary) if self.subtracts else data

    def memory_per_byte(self) -> int:
        return 10 * self.analyzer.ngrams + 100 * bool(self.analyzer.char_ngrams) + 10 * bool(self.topics)

    def describe(self) -> str:
        weighting = "TF-IDF" if self.scheme[1] else "presence" if self.binary else "counts"
        features = [] if self.topics_only else [f"{weighting} of {describe_terms(self.analyzer)}"]
        features += [describe_topics(model) for model in self.topics]
        return f"{self.method.title} on {' and '.join(features)}"

    def fit(self, data: Dataset, allowed: np.ndarray | None = None) -> Fitted:
        data = self.prepare(data)
        kept = data.kept(self.pruning) if allowed is None else data.kept(self.pruning) & allowed
        if self.subtracts:
            assert data.everything is not None
            table = data.everything.table
            table = table if kept.all() else table.select(np.flatnonzero(kept), width=table.width)
            counts = Counts(table, data.everything.class_docs)
            return Fitted(self, kept, self.from_counts(counts, data.classes), counts=counts)

        tf, uses_idf, norm = self.scheme
        idf = inverse_frequency(data.totals[1][kept], data.documents) if uses_idf else None
        rows = data.counts(kept)
        topics = learn_topics(self.topics, data, kept, isinstance(self.method, NaiveBayes))
        terms = weigh(
            rows.first_columns(0) if self.topics_only else rows,
            tf,
            None if self.topics_only else idf,
            norm,
            self.method.precision,
        )
        features = with_topics(terms, rows, topics)
        learned, bias = self.method.learn(features, data.targets, data.classes, features.width - terms.width)
        topics = with_weights(topics, learned)
        learned = replace(learned, weights=take_terms(learned.weights, slice(0, terms.width)))
        blocks = () if self.topics_only else (replace(learned, tf=tf, idf=idf, norm=norm),)
        return Fitted(self, kept, Scorer(blocks, bias), topics)

    def from_counts(self, counts: Counts, classes: np.ndarray) -> Scorer:
        assert isinstance(self.method, NaiveBayes)
        block, bias = self.method.from_counts(*counts, classes)
        return Scorer((Block(block.weights, block.shared, tf=self.scheme[0]),), bias)

    @property
    def counts_absence(self) -> bool:
        return getattr(self.method, "variant", None) == BERNOULLI


def describe_terms(analyzer: Analyzer) -> str:
    words = {1: "words", 2: "words and bigrams"}.get(analyzer.ngrams, f"1 to {analyzer.ngrams} words")
    return words + (
        ", with character {}- to {}-grams".format(*analyzer.char_ngrams) if analyzer.char_ngrams else ""
    )


def describe_topics(topics: LSI | LDA) -> str:
    return f"{topics.dimensions} LSI dimensions" if isinstance(topics, LSI) else f"{topics.topics} LDA topics"
