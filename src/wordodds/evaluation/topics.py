"""Topics for people to read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wordodds.classifier.intake import from_python
from wordodds.corpus.texts import Texts
from wordodds.evaluation.topic_terms import Phrases, readable_terms
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.tfidf import L2, SUBLINEAR, inverse_frequency, weigh
from wordodds.features.topic_quality import coherence
from wordodds.features.vectorizer import Vectorizer
from wordodds.methods.targets import Targets
from wordodds.runtime.errors import WrongTypeError, whole_number
from wordodds.runtime.files import PathLike
from wordodds.runtime.rows import Rows, renumbering
from wordodds.text.analyzer import Analyzer
from wordodds.text.counting import vocabulary_of
from wordodds.text.encoding import matrix_of
from wordodds.text.vocabulary import Vocabulary
from wordodds.validation.sampling import Labelled

_TYPICAL, _CLASSES, _EXCERPT = 3, 3, 400
_CANDIDATES = 8  # Terms tried for each that is shown, as several may be pieces of one word.
_FAINT = 0.002  # Of a topic's heaviest term. Lighter ones are noise.
_MOST_REPEATS = 3  # A name repeated all through one document should not earn a topic.
_SHORT, _ROWS_FOR_PAIRS, _LONGEST_FOR_PAIRS = 12, 100, 100  # Terms in a text; texts; terms in a paired text.
_LIFT = 0.4  # How far terms are ranked by being special to a topic, not only common in it (Sievert and Shirley, 2014).


@dataclass(eq=False)
class Topics:
    """`topics` has each one's `number`, `share`, `terms`, `weights`, `typical` documents and `classes`."""

    model: LSI | LDA
    analyzer: Analyzer
    vocabulary: Vocabulary
    idf: np.ndarray | None
    rows: int
    order: np.ndarray = field(init=False)  # The model's topics, from the largest.
    coherence: float = 0.0
    topics: list[dict[str, Any]] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return type(self.model).__name__

    @property
    def whole(self) -> str:
        """What a topic's `share` is a share of."""
        return "words" if self.idf is None else "variance"

    def weights(self, texts: Any) -> np.ndarray:
        """Each text's weight on each topic."""
        counts = matrix_of(self.analyzer.read(Texts.of(texts)), self.vocabulary, self.analyzer.char_ngrams)
        return self.model.transform(self._features(counts))[:, self.order]

    def _features(self, counts: Rows) -> Rows:
        if self.idf is not None:
            return weigh(counts, SUBLINEAR, self.idf, L2)
        return counts._replace(values=np.minimum(counts.values, _MOST_REPEATS))

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "rows": self.rows,
            "terms": self.vocabulary.size,
            "coherence": self.coherence,
            "topics": self.topics,
        }

    def plot(self) -> Any:
        """A Matplotlib figure of each topic's terms."""
        from wordodds.report.term_figures import topics_figure

        return topics_figure(self)

    def save_report(self, path: PathLike, *, quotes: bool = True) -> None:
        from wordodds.report.page import save_topics

        save_topics(self, path, quotes=quotes)

    def _repr_html_(self) -> str:
        from wordodds.report.page import topics_fragment

        return topics_fragment(self)

    def __repr__(self) -> str:
        return "\n".join(
            f"{topic['number']:3} {topic['share']:6.1%}  {repr(', '.join(topic['terms']))[1:-1]}"
            for topic in self.topics
        )


def find_topics(
    texts: Any,
    labels: Any = None,
    *,
    model: LSI | LDA | None = None,
    vectorizer: Vectorizer | None = None,
    terms: int = 10,
) -> Topics:
    """Learn topics, by default with LDA. What the vectorizer leaves open is set so that they are easy to read."""
    texts = Texts.of(texts)
    classes, rows = from_python(texts, np.zeros(len(texts), int) if labels is None else labels)
    return topics_of(
        rows, None if labels is None else classes.tolist(), model, vectorizer or Vectorizer(), terms
    )


def usual_topics(rows: int) -> int:
    return int(np.clip(rows**0.5 / 4, 3, 20))


def topics_of(
    rows: Labelled, classes: list[Any] | None, model: LSI | LDA | None, vectorizer: Vectorizer, terms: int
) -> Topics:
    whole_number("The number of terms", terms)
    if not isinstance(model, LSI | LDA | None):
        raise WrongTypeError(f"model must be LSI(...) or LDA(...), not {model!r}.")
    model = LDA(usual_topics(len(rows))) if model is None else model.unfitted()
    analyzer = vectorizer.unfitted(tokens=vectorizer.tokens or "words").analyzer()
    tokens = analyzer.read(rows.texts)
    vocabulary = vocabulary_of(tokens, analyzer)
    counts = matrix_of(tokens, vocabulary, analyzer.char_ngrams)
    occurrences, docs = counts.column_totals()
    kept = readable_terms(vectorizer, vocabulary, occurrences, docs, len(rows))
    counts = counts.select(None, renumbering(kept), int(kept.sum()))
    idf = inverse_frequency(docs[kept], len(rows)) if isinstance(model, LSI) else None
    found = Topics(model, analyzer, vocabulary.subset(kept), idf, len(rows))
    features, lengths = found._features(counts), counts.row_totals()
    if isinstance(model, LDA):
        short = lengths.mean() < _SHORT and len(rows) >= _ROWS_FOR_PAIRS
        model.fit(_neighbourhoods(counts) if short else features)
        sizes = model.expected_counts(features).sum(axis=0, dtype=float)
        shares, found.order = sizes / sizes.sum(), np.argsort(-sizes, kind="stable")
        ranks = np.log(model.components_) - _LIFT * np.log(features.column_totals()[0])
        weights = model.transform(features)
        # One word is no example.
        typicality = weights * (lengths / (lengths + np.median(lengths) + 1))[:, None]
    else:
        typicality = weights = model.fit_transform(features)
        shares, ranks = model.explained_variance_ratio_, model.components_
        found.order = np.arange(len(shares))
    found.coherence = float(np.mean(coherence(np.abs(model.components_), counts)))

    phrases, distinct = Phrases(tokens), np.sort(np.unique(rows.hashes, return_index=True)[1])
    for number, topic in enumerate(found.order.tolist(), 1):
        loadings, ends = model.components_[topic], []
        for sign in (1, -1):  # An LSI dimension has two ends.
            top = np.argsort(-sign * ranks[topic], kind="stable")[: _CANDIDATES * terms]
            top = top[sign * loadings[top] > _FAINT * np.abs(loadings).max()]
            spelt = phrases.spell(found.vocabulary.names(top), np.maximum(sign * weights[:, topic], 0), terms)
            ends.append({phrase: float(loadings[top[place]]) for phrase, place in spelt.items()})
        typical = distinct[np.argsort(-typicality[distinct, topic], kind="stable")[:_TYPICAL]]
        examples = zip(rows.numbers[typical].tolist(), rows.texts[typical], strict=True)
        entry = {
            "number": number,
            "share": float(shares[topic]),
            "terms": list(ends[0]),
            "weights": list(ends[0].values()),
            "opposite_terms": list(ends[1]),
            "typical": [{"row": row, "text": text[:_EXCERPT]} for row, text in examples],
            "classes": _classes_of(np.maximum(weights[:, topic], 0), rows.targets, classes)
            if classes
            else [],
        }
        found.topics.append(entry)
    return found


def _neighbourhoods(counts: Rows) -> Rows:
    """A document for each term, made of the terms that it occurs with, at a weight of √(its own documents).

    A text of three words gives LDA too little to tie words together; all the texts that share a word give enough.
    """
    present = counts._replace(values=np.ones(len(counts.values), np.float32))
    pairs = present.select(
        np.flatnonzero(np.diff(counts.starts) <= _LONGEST_FOR_PAIRS), width=counts.width
    ).to_scipy()
    pairs = (pairs.T @ pairs).tocsr()
    pairs.data /= np.repeat(np.sqrt(pairs.diagonal()), np.diff(pairs.indptr))
    return Rows.of(pairs) if pairs.nnz else present


def _classes_of(weights: np.ndarray, targets: Targets, classes: list[Any]) -> list[dict[str, Any]]:
    """The classes that hold clearly more of a topic than of the rows."""
    rows, codes = targets.members()
    rows, codes = rows[codes >= 0], codes[codes >= 0]
    shares = np.bincount(codes, weights[rows], len(classes)) / max(weights.sum(), 1e-30)
    usual = np.bincount(codes, minlength=len(classes)) / len(weights)
    best = np.argsort(usual - shares, kind="stable")[:_CLASSES]
    clear = shares - usual > np.maximum(0.03, 0.6 * usual * (1 - usual))
    return [{"label": classes[code], "share": float(shares[code])} for code in best if clear[code]]
