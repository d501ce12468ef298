"""The parts that `auto` blends, and folding them into one model.

svm    a linear SVM on relevance-weighted words, n-grams and characters, each kind at unit length
nbsvm  NBSVM on the presence of words and n-grams
bayes  multinomial naive Bayes on the same
topics the SVM again, with topics beside the words
"""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.recipes import Fitted, Recipe, describe_terms, describe_topics
from wordodds.classifier.topic_block import TopicBlock, TopicModels, learn_topics, with_topics, with_weights
from wordodds.features.relevance import relevance, tag_relevance
from wordodds.features.tfidf import BINARY, L2, SUBLINEAR, inverse_frequency, weigh
from wordodds.methods.linear import NBSVM, LinearSVM
from wordodds.methods.naive_bayes import MultinomialNB
from wordodds.methods.scorer import IMPOSSIBLE, Block, Scorer
from wordodds.methods.weights import add_blocks, quantised, take_terms
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import parallel_map
from wordodds.text.analyzer import Analyzer
from wordodds.text.pruning import Pruning

TITLES = {"svm": "linear SVM", "nbsvm": "NBSVM", "bayes": "naive Bayes", "topics": "linear SVM with topics"}
_TOLERANCE = 0.06
_LARGE = 20_000_000


@dataclass(frozen=True, eq=False)
class Blend(Recipe):
    analyzer: Analyzer
    pruning: Pruning
    shares: dict[str, float]  # What each part's scores are multiplied by.
    offsets: np.ndarray | None = None  # Added to the bias.
    gram_docs: int = 1  # The documents that a word n-gram, and a character n-gram, must be in.
    char_docs: int = 2
    scheme: tuple[int, bool, int] | None = None  # The user's weighting for the SVM, if they gave one.
    smoothing: float = 0.2
    class_weight: Any = None
    topics: TopicModels = ()
    topics_only: bool = False
    seed: int = 0

    def describe(self) -> str:
        features = [] if self.topics_only else [describe_terms(self.analyzer)]
        features += [describe_topics(model) for model in self.topics if "topics" in self.shares]
        titles = list(dict.fromkeys(TITLES["svm" if part == "topics" else part] for part in self.shares))
        return f"auto: {' + '.join(titles)} on {' and '.join(features)}"

    def leaner(self) -> list[Recipe]:
        """The SVM alone."""
        alone = "svm" in self.shares and len(self.shares) > 1
        return [replace(self, shares={"svm": self.shares["svm"]})] if alone else []

    def fit(self, data: Dataset, allowed: np.ndarray | None = None) -> Fitted:
        parts = Parts(self, data, allowed)
        learned = dict(zip(self.shares, parts.learn(list(self.shares)), strict=True))
        bias = np.zeros(data.targets.classes) if self.offsets is None else self.offsets.copy()
        alike: dict[tuple[int, int, int], list[Block]] = {}
        topics: list[TopicBlock] = []
        for name, share in self.shares.items():
            part = learned.pop(name)
            bias += share * part.scorer.bias
            topics += [block.scaled(share) for block in part.topics]
            for block in part.scorer.blocks:
                idf = 0 if block.idf is None else block.idf.ctypes.data
                alike.setdefault((block.first, block.tf, idf), []).append(block.scaled(share))
        bias[data.targets.sizes() == 0] = IMPOSSIBLE
        blocks = parallel_map(lambda same: quantised(reduce(add_blocks, same)), alike.values())
        return Fitted(self, parts.kept, Scorer(tuple(blocks), bias), tuple(topics))


@dataclass(eq=False)
class Parts:
    """The work that the parts share on one set of rows."""

    blend: Blend
    data: Dataset
    allowed: np.ndarray | None = None
    kept: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        blend, data, vocabulary = self.blend, self.data, self.data.vocabulary
        self.kept = (
            data.kept(blend.pruning) if self.allowed is None else data.kept(blend.pruning) & self.allowed
        )
        # Weights would make a rule on the number of documents depend on their scale.
        docs = data.totals[1] if data.targets.weights is None else data.counts(None, True).column_totals()[1]
        grams, chars = slice(vocabulary.first_gram, vocabulary.first_char), slice(vocabulary.first_char, None)
        common = self.kept.copy()
        common[grams] &= docs[grams] >= blend.gram_docs
        common[chars] &= docs[chars] >= blend.char_docs
        # Dropping a few rare terms is not worth a second copy of a large matrix.
        if len(data.matrix.values) < _LARGE or not self.kept.all() or common.mean() < 0.9:
            self.kept = common
        # A term that only the background has can get no weight, but can join a topic.
        if len(data.background):
            labelled = data.matrix.column_totals(data.rows)[1] > 0
            labelled[: vocabulary.first_gram] |= bool(blend.topics) & (docs[: vocabulary.first_gram] > 1)
            self.kept &= labelled
        self.docs = data.totals[1][self.kept]
        self.words = int(self.kept[: vocabulary.first_char].sum())
        self.counts = data.counts(self.kept)
        self._table = data.targets.term_docs(self.counts)

    def learn(self, names: list[str]) -> list[Fitted]:
        if "topics" in names or self.data.targets.classes > 16:  # These parts use every core by themselves.
            return [getattr(self, f"_{name}")() for name in names]
        return parallel_map(lambda name: getattr(self, f"_{name}")(), names)

    def _svm(self, topics: tuple[TopicBlock, ...] = ()) -> Fitted:
        data, blend, width = self.data, self.blend, self.counts.width
        tf, uses_idf, norm = blend.scheme or (SUBLINEAR, True, L2)
        kinds = [(first, last) for first, last in ((0, self.words), (self.words, width)) if first < last]
        idf = inverse_frequency(self.docs, data.documents) if uses_idf else None
        tagged = data.targets.sets is not None
        if blend.scheme is None and not len(data.background):
            if tagged:
                idf = tag_relevance(self._table, self.docs, data.documents)
            else:
                idf = np.concatenate(
                    [[], *(relevance(self._table.between(*kind), data.targets.sizes()) for kind in kinds)]
                )
        features = weigh(self._by_kind(), tf, idf, norm)._replace(starts=self.counts.starts)
        if blend.topics_only:
            features, kinds = features.first_columns(0), []
        features = with_topics(features, self.counts, topics)
        c = (
            0.6 / max(len(kinds), 1)
            if tagged
            else 0.5
            if len(kinds) > 1 and data.targets.classes <= 32
            else 1.0
        )
        method = LinearSVM(c, class_weight=blend.class_weight, tolerance=_TOLERANCE, seed=blend.seed)
        learned, bias = method.learn(features, data.targets, data.classes)
        topics = with_weights(topics, learned)
        blocks = (
            Block(
                take_terms(learned.weights, slice(*kind)),
                None,
                kind[0],
                tf,
                None if idf is None else idf[slice(*kind)],
                norm,
            )
            for kind in kinds
        )
        return Fitted(blend, self.kept, Scorer(tuple(blocks), bias), topics)

    def _by_kind(self) -> Rows:
        """Each row as two, its words and its characters, so that each has its own norm. Words come first in a row."""
        counts = self.counts
        if self.words == counts.width:
            return counts
        starts = np.repeat(counts.starts, 2)[:-1]
        starts[1::2] += counts._replace(values=counts.columns < self.words).row_totals().astype(np.int64)
        return counts._replace(starts=starts)

    def _topics(self) -> Fitted:
        return self._svm(learn_topics(self.blend.topics, self.data, self.kept, False))

    def _nbsvm(self) -> Fitted:
        counts, blend = self.counts.first_columns(self.words), self.blend
        method = NBSVM(0.1, beta=0.5, class_weight=blend.class_weight, tolerance=_TOLERANCE, seed=blend.seed)
        features = counts._replace(values=np.ones(len(counts.values), np.float32))
        docs = self._table.between(0, self.words) if blend.class_weight is None else None
        return self._on_presence(*method.learn(features, self.data.targets, self.data.classes, docs=docs))

    def _bayes(self) -> Fitted:
        words, targets = self._table.between(0, self.words), self.data.targets
        priors = None if self.blend.class_weight is None else "uniform"
        method = MultinomialNB(self.blend.smoothing, priors=priors)
        return self._on_presence(*method.from_counts(words, targets.sizes(), self.data.classes))

    def _on_presence(self, block: Block, bias: np.ndarray) -> Fitted:
        return Fitted(self.blend, self.kept, Scorer((replace(block, tf=BINARY),), bias))
