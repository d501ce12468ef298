"""Topics as a block of features beside the terms."""

from dataclasses import dataclass, field, replace

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.tfidf import L2, SUBLINEAR, inverse_frequency, weigh
from wordodds.methods.scorer import Block
from wordodds.runtime.rows import Rows, offsets_of, renumbering

_ENOUGH_TERMS, _MOST_TERMS = 1000, 60_000
_LARGE_BACKGROUND = 5  # Times the labelled rows.

TopicModels = tuple[LSI | LDA, ...]


@dataclass(frozen=True, eq=False)
class TopicBlock:
    """LSI gives the unit vector of a document's TF-IDF in its space. LDA gives the square roots of the topics'
    shares, which is a unit vector too, or for naive Bayes each topic's expected number of tokens."""

    model: LSI | LDA
    terms: np.ndarray  # A mask of the columns that the topics are made of.
    idf: np.ndarray | None
    as_counts: bool
    weights: np.ndarray = field(default_factory=lambda: np.empty((0, 1)))  # Topics by classes.

    @classmethod
    def learn(cls, model: LSI | LDA, counts: Rows, words: int, as_counts: bool) -> "TopicBlock":
        """From the first `words` columns, less those that are too rare or too common to tie documents together."""
        docs = counts.column_totals()[1]
        terms = (np.arange(counts.width) < words) & (docs >= 2)
        for narrower in (docs <= 0.1 * counts.height, docs >= (5 if isinstance(model, LDA) else 2)):
            terms = terms & narrower if (terms & narrower).sum() >= _ENOUGH_TERMS else terms
        if terms.sum() > _MOST_TERMS:
            terms &= docs > np.sort(docs[terms])[-_MOST_TERMS - 1]
        terms = terms if terms.any() else docs > 0
        idf = inverse_frequency(docs[terms], counts.height) if isinstance(model, LSI) else None
        block = cls(model.unfitted(), terms, idf, as_counts)
        block.model.fit(block._input(counts))
        return block

    @property
    def size(self) -> int:
        return len(self.model.components_)

    def features(self, counts: Rows) -> np.ndarray:
        given = self._input(counts)
        if isinstance(self.model, LDA):
            found = self.model.expected_counts(given).astype(float)
            if self.as_counts:
                return found
            found = np.sqrt(found)
        else:
            found = self.model.transform(given).astype(float)
        sizes = np.sqrt((found**2).sum(axis=1, keepdims=True))
        return found / np.where(sizes > 0, sizes, 1)

    def add_scores(self, counts: Rows, scores: np.ndarray) -> None:
        # Not BLAS, whose sums depend on the size of the batch.
        scores[:, -self.weights.shape[1] :] += np.einsum("ik,kc->ic", self.features(counts), self.weights)

    def scaled(self, factor: float) -> "TopicBlock":
        return replace(self, weights=self.weights * factor)

    def _input(self, counts: Rows) -> Rows:
        mine = counts.select(None, renumbering(self.terms), int(self.terms.sum()))
        return mine if self.idf is None else weigh(mine, SUBLINEAR, self.idf, L2)


def learn_topics(
    models: TopicModels, data: Dataset, kept: np.ndarray, as_counts: bool
) -> tuple[TopicBlock, ...]:
    """Topics of the rows and the background, over the kept columns.

    A background that dwarfs the rows is used alone. Its topics are then the same in every fold, and learned once.
    """
    words = int(kept[: data.vocabulary.first_gram].sum())
    if len(data.background) < _LARGE_BACKGROUND * len(data):
        return tuple(TopicBlock.learn(model, data.counts(kept, True), words, as_counts) for model in models)
    blocks = []
    for model in models:
        with data.shared_lock:
            if (model, as_counts) not in data.shared:
                background = data.matrix.select(data.background, width=data.matrix.width)
                data.shared[model, as_counts] = TopicBlock.learn(
                    model, background, data.vocabulary.first_gram, as_counts
                )
        block = data.shared[model, as_counts]
        if (block.terms & ~kept).any():  # Pruning took some of its terms.
            block = TopicBlock.learn(model, data.counts(kept, True), words, as_counts)
        else:
            block = replace(block, terms=block.terms[kept])
        blocks.append(block)
    return tuple(blocks)


def with_weights(topics: tuple[TopicBlock, ...], learned: Block) -> tuple[TopicBlock, ...]:
    """The blocks with their weights, which are the last of those learned on `with_topics`."""
    edges = offsets_of(np.array([block.size for block in topics], np.int64))
    edges += learned.shape[0] - edges[-1]
    return tuple(
        replace(block, weights=learned.dense(np.arange(*edges[at : at + 2])))
        for at, block in enumerate(topics)
    )


def with_topics(terms: Rows, counts: Rows, blocks: tuple[TopicBlock, ...]) -> Rows:
    """Each row's term features, then a column for each topic."""
    if not blocks:
        return terms
    topics = np.hstack([block.features(counts) for block in blocks])
    count, lengths = topics.shape[1], np.diff(terms.starts)
    starts = offsets_of(lengths + count)
    is_topic = np.zeros(starts[-1], bool)
    is_topic[(starts[1:, None] - count + np.arange(count)).ravel()] = True
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], terms.values.dtype)
    columns[~is_topic], values[~is_topic] = terms.columns, terms.values
    columns[is_topic], values[is_topic] = (
        np.tile(np.arange(count) + terms.width, terms.height),
        topics.ravel(),
    )
    return Rows(starts, columns, values, terms.width + count)
