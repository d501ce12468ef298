"""A trained model: all that a model file holds, and nothing of the rows that it was trained on."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.recipes import Counts, Fitted, Named
from wordodds.classifier.topic_block import TopicBlock
from wordodds.corpus.options import Columns
from wordodds.corpus.texts import Texts
from wordodds.methods.scorer import Scored, Scorer
from wordodds.methods.text_scorer import TextScorer
from wordodds.runtime.rows import Rows
from wordodds.text.analyzer import Analyzer
from wordodds.text.counting import vocabulary_of
from wordodds.text.encoding import matrix_of
from wordodds.text.stream import Tokens
from wordodds.text.vocabulary import Vocabulary
from wordodds.validation.calibration import Calibration

_TOPIC_CHUNK = 1 << 23


@dataclass(frozen=True, eq=False)
class Model:
    analyzer: Analyzer
    vocabulary: Vocabulary
    classes: np.ndarray
    scorer: Scorer
    calibration: Calibration
    topics: tuple[TopicBlock, ...] = ()
    counts: Counts | None = None
    # For a model without counts: round(8 log2(1 + documents)) for each word and word n-gram, to rank them by.
    popularity: np.ndarray | None = None
    # Plain data: options, description, rows, estimate, trials, columns, and for Bernoulli models `absent`.
    about: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, fitted: Fitted, data: Dataset, calibration: Calibration, about: dict[str, Any]) -> "Model":
        vocabulary = data.vocabulary if fitted.kept.all() else data.vocabulary.subset(fitted.kept)
        popularity = None
        if fitted.counts is None:
            docs = data.totals[1][fitted.kept][: vocabulary.first_char]
            popularity = np.minimum(np.rint(8 * np.log2(1 + docs)), 255).astype(np.uint8)
        about = {**about, "description": fitted.recipe.describe(), "trials": fitted.trials}
        about["absent"] = isinstance(fitted.recipe, Named) and fitted.recipe.counts_absence
        parts = (fitted.scorer, calibration, fitted.topics, fitted.counts, popularity, about)
        return cls(data.analyzer, vocabulary, data.classes, *parts)

    @property
    def multi_label(self) -> bool:
        return self.calibration.thresholds is not None

    @property
    def columns(self) -> Columns | None:
        """The columns of the files that it was trained on."""
        return Columns.from_dict(self.about["columns"]) if self.about.get("columns") else None

    @cached_property
    def _text_scorer(self) -> TextScorer:
        return TextScorer(self.analyzer, self.vocabulary, self.scorer)

    def score(self, texts: Any) -> Scored:
        if not self.topics:
            return self._text_scorer.score(texts)
        texts = Texts.of(texts)
        scored = self._text_scorer.score(texts)
        for rows in (slice(*run) for run in texts.ranges(_TOPIC_CHUNK)):
            counts = self.counts_in(self.analyzer.read(texts[rows]))
            for block in self.topics:
                block.add_scores(counts, scored.scores[rows])
        return scored

    def predict(self, texts: Any) -> np.ndarray:
        """Each text's label, or its list of labels."""
        if not self.topics and self.calibration.thresholds is None:
            return self._text_scorer.best(texts, self.classes)
        return self.labels(self.calibration.choose(self.score(texts)))

    def labels(self, chosen: np.ndarray) -> np.ndarray:
        """From class numbers, or from a table of which classes apply to each row."""
        if chosen.ndim == 1:
            return self.classes[chosen]
        return np.fromiter((self.classes[row].tolist() for row in chosen), object, len(chosen))

    def counts_in(self, tokens: Tokens, own: Vocabulary | None = None) -> Rows:
        """Documents' counts of the model's terms. `own` is their vocabulary, if it is known already."""
        own = own or vocabulary_of(tokens, self.analyzer)
        matrix = matrix_of(tokens, own, self.analyzer.char_ngrams)
        return matrix.select(None, own.places_in(self.vocabulary), self.vocabulary.size)

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}  # Hash tables are made again.
