"""Topics for people to read."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wordodds.classifier.intake import from_python
from wordodds.corpus.texts import Texts
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.tfidf import L2, SUBLINEAR, inverse_frequency, weigh
from wordodds.features.topic_quality import coherence
from wordodds.features.vectorizer import Vectorizer
from wordodds.methods.targets import Targets
from wordodds.runtime.errors import WordoddsError, WrongTypeError, whole_number
from wordodds.runtime.files import PathLike
from wordodds.runtime.notes import note
from wordodds.runtime.rows import Rows, renumbering
from wordodds.text.analyzer import Analyzer
from wordodds.text.counting import vocabulary_of
from wordodds.text.encoding import matrix_of
from wordodds.text.stop_words import filler_words
from wordodds.text.vocabulary import Vocabulary
from wordodds.validation.sampling import Labelled

_TYPICAL, _CLASSES, _EXCERPT = 3, 3, 400
_LIFT = 0.4  # How far terms are ranked by being special to a topic, not only common in it (Sievert and Shirley, 2014).


@dataclass(eq=False)
class Topics:
    """`topics` has each one's `number`, `share`, `terms`, `typical` documents and, with labels, `classes`."""

    model: LSI | LDA
    analyzer: Analyzer
    vocabulary: Vocabulary
    idf: np.ndarray | None
    rows: int
    coherence: float = 0.0
    topics: list[dict[str, Any]] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return type(self.model).__name__

    def weights(self, texts: Any) -> np.ndarray:
        """Each text's weight on each topic."""
        counts = matrix_of(self.analyzer.read(Texts.of(texts)), self.vocabulary, self.analyzer.char_ngrams)
        return self.model.transform(self.features(counts))

    def features(self, counts: Rows) -> Rows:
        return counts if self.idf is None else weigh(counts, SUBLINEAR, self.idf, L2)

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
        from wordodds.report.figures import topics_figure

        return topics_figure(self)

    def save_report(self, path: PathLike, *, quotes: bool = True) -> None:
        from wordodds.report.page import save_topics

        save_topics(self, path, quotes=quotes)

    def _repr_html_(self) -> str:
        from wordodds.report.page import topics_fragment

        return topics_fragment(self)

    def __repr__(self) -> str:
        return "\n".join(
            f"{topic['number']:3} {topic['share']:6.1%}  {', '.join(topic['terms'])}" for topic in self.topics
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
    kept = _readable(vectorizer, vocabulary, occurrences, docs, len(rows))
    counts = counts.select(None, renumbering(kept), int(kept.sum()))
    idf = inverse_frequency(docs[kept], len(rows)) if isinstance(model, LSI) else None
    found = Topics(model, analyzer, vocabulary.subset(kept), idf, len(rows))
    weights = model.fit_transform(found.features(counts))
    found.coherence = float(np.mean(coherence(np.abs(model.components_), counts)))

    components, lengths = model.components_.astype(float), counts.row_totals()
    if isinstance(model, LDA):
        shares, ranks = model.shares_, np.log(components) - _LIFT * np.log(occurrences[kept])
        typicality = (
            weights * (lengths / (lengths + np.median(lengths) + 1))[:, None]
        )  # One word is no example.
    else:
        shares, ranks, typicality = model.explained_variance_ratio_, components, weights
    distinct = np.sort(np.unique(rows.hashes, return_index=True)[1])
    for topic, share in enumerate(shares.tolist()):
        top = np.argsort(-ranks[topic], kind="stable")[:terms]
        typical = distinct[np.argsort(-typicality[distinct, topic], kind="stable")[:_TYPICAL]]
        examples = zip(rows.numbers[typical].tolist(), rows.texts[typical], strict=True)
        entry = {
            "number": topic + 1,
            "share": share,
            "terms": found.vocabulary.names(top),
            "weights": components[topic, top].tolist(),
        }
        entry["typical"] = [{"row": number, "text": text[:_EXCERPT]} for number, text in examples]
        if isinstance(model, LSI):  # A dimension has two ends.
            low = np.argsort(ranks[topic], kind="stable")[:terms]
            entry["opposite_terms"] = found.vocabulary.names(low[components[topic, low] < 0])
        if classes is not None:
            entry["classes"] = _classes_of(np.maximum(weights[:, topic], 0), rows.targets, classes)
        found.topics.append(entry)
    return found


def _readable(
    vectorizer: Vectorizer, vocabulary: Vocabulary, counts: np.ndarray, docs: np.ndarray, rows: int
) -> np.ndarray:
    """The user's pruning, and where they left it open: no rare or common words, numbers, letters or function words."""
    pruning = vectorizer.pruning()
    kept = pruning.checked_mask(counts, docs, rows)
    chosen: dict[str, Any] = {"max_terms": pruning.max_terms or 30_000}
    if pruning.min_count is None and pruning.min_docs is None and pruning.min_doc_share is None:
        chosen["min_docs"] = int(np.clip(rows // 500, 2, 5))
    if (
        pruning.max_count is None
        and pruning.max_docs is None
        and pruning.max_doc_share is None
        and rows >= 50
    ):
        chosen["max_doc_share"] = 0.3
    if vectorizer.stop_words is None:
        words = np.flatnonzero(
            kept[: vocabulary.first_gram] & (docs[: vocabulary.first_gram] >= chosen.get("min_docs", 0))
        )
        language, fillers = filler_words(vocabulary.names(words), counts[words])
        kept[words[fillers]] = False
        grams = np.arange(vocabulary.first_gram, vocabulary.first_char)
        paths = vocabulary.paths(grams)
        kept[grams] &= ~np.isin(paths, words[fillers]).any(axis=1)
        if language:
            note(
                f"Left out numbers and common {language.title()} words. To choose your own, give stop words."
            )
    kept = replace(pruning, **chosen).mask(counts * kept, docs, rows)
    if kept.sum() < 2:
        raise WordoddsError(
            "Too few words recur for topics to be found. Give more texts, or set min_docs to 1."
        )
    return kept


def _classes_of(weights: np.ndarray, targets: Targets, classes: list[Any]) -> list[dict[str, Any]]:
    """The classes that hold more of a topic than of the rows."""
    rows, codes = targets.members()
    rows, codes = rows[codes >= 0], codes[codes >= 0]
    shares = np.bincount(codes, weights[rows], len(classes)) / max(weights.sum(), 1e-30)
    excess = shares - np.bincount(codes, minlength=len(classes)) / len(weights)
    best = np.argsort(-excess, kind="stable")[:_CLASSES]
    return [{"label": classes[code], "share": float(shares[code])} for code in best if excess[code] > 0.03]
