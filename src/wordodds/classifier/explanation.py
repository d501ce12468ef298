"""`Explanation`: why one text got its score."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from wordodds.classifier.evidence import evidence_of
from wordodds.classifier.model import Model
from wordodds.corpus.texts import Texts
from wordodds.runtime.errors import WrongTypeError
from wordodds.runtime.rows import offsets_of
from wordodds.text.stream import read_tokens
from wordodds.text.unspaced import is_unspaced
from wordodds.validation.class_names import find_class

_UNSEEN = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_TOPIC_TERMS = 4


class Contribution(NamedTuple):
    name: str
    value: float
    kind: str  # "word", "n-gram", "characters", "topic" or "absent"
    times: int = 0  # How often the text has it.


@dataclass(frozen=True, repr=False)
class Explanation:
    """`bias` plus the `contributions` is `score`, which is the text's `decision_function` for the class `toward`.

    `toward` is the second of two classes, so that negative values speak for the first; with more classes it is the
    explained label. `words` is the same sum of terms, by the word that each came from, and `spans` is the text, cut
    into pieces, each with its evidence.
    """

    label: Any
    probability: float
    toward: Any
    against: Any  # The first of two classes; otherwise `None`, for all the others.
    score: float
    bias: float
    contributions: list[Contribution]
    words: list[Contribution]
    spans: list[tuple[str, float]]
    has_evidence: bool

    @property
    def lines(self) -> list[Contribution]:
        """`words`, then topics and absent words. With the bias, these sum to the score too."""
        return _by_size(
            self.words + [line for line in self.contributions if line.kind in ("topic", "absent")]
        )

    def summed(self, most: int) -> list[tuple[str, float]]:
        """The largest `lines`, the others as one, the bias, and their sum."""
        rows = [(line.name + f" ×{line.times}" * (line.times > 1), line.value) for line in self.lines]
        if len(rows) > most + 1:
            rows[most:] = [(f"({len(rows) - most:,} more)", sum(value for _, value in rows[most:]))]
        return [*rows, ("(bias)", self.bias), ("(score)", self.score)]

    def to_dict(self) -> dict[str, Any]:
        lists = {
            name: [line._asdict() for line in getattr(self, name)] for name in ("contributions", "words")
        }
        return vars(self) | lists

    def _repr_html_(self) -> str:
        from wordodds.report.page import explanation_fragment

        return explanation_fragment(self)

    def __repr__(self) -> str:
        listed = (f"{value:+9.3f}  {repr(name)[1:-1]}" for name, value in self.summed(12))
        heading = f"{self.label!r}, with probability {self.probability:.3f}. Plus speaks for {self.toward!r}."
        return "\n".join([heading, *listed])


def explain(model: Model, text: Any, label: Any = None) -> Explanation:
    if not isinstance(text, str | list | tuple):
        raise WrongTypeError(f"explain takes one text, not {type(text).__name__}.")
    if not isinstance(text, str) and text and all(" " in str(token) for token in text):
        raise WrongTypeError(
            "explain takes one text, or its tokens, and not a list of texts. Call it for each."
        )
    texts, classes = Texts.of([text]), model.classes.tolist()
    scored = model.score(texts)
    code = int(scored.scores.argmax()) if label is None else find_class(label, classes)
    evidence = evidence_of(model, texts, np.array([code]))
    vocabulary, terms = model.vocabulary, evidence.terms
    kinds = np.array(["word", "n-gram", "characters"])[
        np.searchsorted([vocabulary.first_gram, vocabulary.first_char], terms.columns, "right")
    ]
    listed = zip(
        vocabulary.names(terms.columns),
        terms.values.tolist(),
        kinds.tolist(),
        evidence.counts.astype(int).tolist(),
        strict=True,
    )
    contributions = [Contribution(*line) for line in listed if model.scorer.blocks]
    contributions += [
        Contribution(name, value, "topic")
        for name, value in zip(_topic_names(model), evidence.topics[0].tolist(), strict=True)
    ]
    if model.about["absent"] and model.counts is not None:
        contributions.append(Contribution("(absent words)", float(evidence.absent[0]), "absent"))

    ids = evidence.tokens.ids[slice(*evidence.tokens.spans[0])]
    totals = zip(
        evidence.tokens.words.strings(),
        np.bincount(ids, evidence.credit).tolist(),
        np.bincount(ids).tolist(),
        strict=True,
    )
    words = [Contribution(word, value, "word", count) for word, value, count in totals if value]
    two = len(classes) == 2 and not model.multi_label
    row = scored.scores[0] if model.multi_label or two else model.scorer.centred(scored.scores[0])
    return Explanation(
        label=classes[code],
        probability=float(model.calibration.probabilities(scored)[0, code]),
        toward=classes[1 if two else code],
        against=classes[0] if two else None,
        score=float(row[1] - row[0] if two else row[code]),
        bias=float(evidence.bias[0]),
        contributions=_by_size(contributions),
        words=_by_size(words),
        spans=_spans(model, texts, evidence.credit),
        has_evidence=bool(scored.lengths[0]),
    )


def _by_size(lines: list[Contribution]) -> list[Contribution]:
    return sorted(lines, key=lambda line: (-abs(line.value), line.name))


def _topic_names(model: Model) -> list[str]:
    names = []
    for block in model.topics:
        top = np.argpartition(-block.model.components_, np.arange(min(_TOPIC_TERMS, block.terms.sum())))[
            :, :_TOPIC_TERMS
        ]
        terms = np.array(model.vocabulary.names(np.flatnonzero(block.terms)[top.ravel()]), object).reshape(
            top.shape
        )
        names += [
            f"{type(block.model).__name__} {number} ({', '.join(mine)})"
            for number, mine in enumerate(terms, 1)
        ]
    return names


def _spans(model: Model, texts: Texts, credit: np.ndarray) -> list[tuple[str, float]]:
    """Find each token in the text again. Tokens of scripts without spaces overlap, so evidence is kept by character."""
    analyzer = model.analyzer
    raw = read_tokens(analyzer.presplit(texts), analyzer.rule, analyzer.keep_case)
    ids, respelt = raw.ids[slice(*raw.spans[0])], analyzer.respell(raw.words)
    values = np.zeros(len(ids))
    values[slice(None) if respelt is None else respelt[1][ids] >= 0] = credit
    text = unicodedata.normalize("NFC", _UNSEEN.sub("", next(iter(texts))))
    folded, words = _fold(text), [_fold(word) for word in raw.words.strings()]
    evidence, owner = np.zeros(len(text)), np.full(len(text), -1)
    start = end = -1
    for token, (word, value) in enumerate(
        zip((words[number] for number in ids.tolist()), values.tolist(), strict=True)
    ):
        reach = max(end, 0) + len(word) + 1000
        at = -1 if word.isascii() else folded.find(word, start + 1, end + len(word) - 1)
        at = (
            at
            if at + len(word) > end and at >= 0 and is_unspaced(word)
            else folded.find(word, max(end, 0), reach)
        )
        if at >= 0:
            start, end = at, at + len(word)
            evidence[start:end] += value / len(word)
            owner[start:end] = token
    sizes = [len(list(run)) for _, run in groupby(owner.tolist())]
    edges = offsets_of(np.array(sizes, np.int64)).tolist()
    return [
        (text[first : first + size], float(evidence[first : first + size].sum()))
        for first, size in zip(edges, sizes, strict=False)
    ]


def _fold(text: str) -> str:
    """Lower case, with each character still in its place."""
    return text.replace("İ", "i").lower().replace("ς", "σ").replace("’", "'")
