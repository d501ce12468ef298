"""`auto`: try each part on held-out training rows, learn how to blend them, and fit that blend on all the rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wordodds.classifier.blend import TITLES, Blend, Parts
from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import accuracies, map_folds, usual_folds
from wordodds.classifier.recipes import Fitted, HeldOut, Named, Recipe
from wordodds.classifier.topic_block import TopicModels
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.vectorizer import Vectorizer
from wordodds.methods.naive_bayes import MultinomialNB
from wordodds.methods.scorer import IMPOSSIBLE, Scored
from wordodds.runtime.errors import one_of, positive_number
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import progress
from wordodds.text.analyzer import Analyzer
from wordodds.text.pruning import Pruning
from wordodds.validation.splits import NEVER, at_most, shuffled
from wordodds.validation.stacking import Stack, choose_for_tags, fit_stack

METRICS = ("accuracy", "macro-f1")
_CHAR_SIZES = (2, 5)
# Character n-grams cost ten times what words do, and matter less as data grows.
_MOST_CHAR_BYTES = 30_000_000
_MOST_CHAR_WORK = 800_000_000  # Bytes of text times classes.
_CHAR_COST = 100
_RARE_GRAM_BYTES = 2_000_000  # Past this much text, an n-gram seen once does not earn its size.
_MOST_TERMS = 1_500_000
_SEARCH_BYTES = 40_000_000  # The search trains on no more than this,
_SEARCH_ROWS, _SEARCH_ROWS_A_CLASS = 100_000, 1000  # nor on more rows than the larger of these.
_MOST_NBSVM_CLASSES = 16
_CROSS_FITS = 3


class Auto(Estimator):
    """The default method. `metric` is "accuracy" or "macro-f1", which favours rare classes.

    `smoothing` fixes that of its naive Bayes part.
    """

    name = "auto"

    def __init__(
        self, *, metric: str = "accuracy", smoothing: float | None = None, class_weight: Any = None
    ) -> None:
        self.metric, self.smoothing, self.class_weight = metric, smoothing, class_weight

    def check(self) -> None:
        one_of("metric", self.metric, METRICS)
        MultinomialNB(self.smoothing, class_weight=self.class_weight).check()


@dataclass(frozen=True, eq=False)
class Search(Recipe):
    start: Blend  # With the user's choices, and every part that might be tried.
    pruning: Pruning
    open_chars: bool
    open_pruning: bool
    open_topics: bool
    for_macro_f1: bool
    usual_power = 0.2

    @classmethod
    def of(
        cls,
        auto: Auto,
        vectorizer: Vectorizer,
        topics: TopicModels,
        topics_only: bool,
        has_background: bool,
        seed: int,
    ) -> "Search":
        open_chars = vectorizer.char_ngrams is None and not topics_only
        chosen = {"char_ngrams": _CHAR_SIZES} if open_chars else {}
        chosen_ngrams = {"ngrams": 2} if vectorizer.ngrams is None and not topics_only else {}
        weighted = any(
            option is not None for option in (vectorizer.weighting, vectorizer.sublinear, vectorizer.norm)
        )
        start = Blend(
            vectorizer.unfitted(**chosen, **chosen_ngrams).analyzer(),
            vectorizer.pruning(),
            {},
            scheme=vectorizer.scheme("tfidf") if weighted else None,
            smoothing=0.2 if auto.smoothing is None else positive_number("smoothing", auto.smoothing),
            class_weight=auto.class_weight,
            topics=topics or ((LSI(100, seed=seed), LDA(64, seed=seed)) if has_background else ()),
            topics_only=topics_only,
            seed=seed,
        )
        open_pruning = vectorizer.min_docs is None and vectorizer.min_count is None
        return cls(start, start.pruning, open_chars, open_pruning, not topics, auto.metric == "macro-f1")

    def reading(self, size: int, classes: int) -> tuple[Analyzer, int]:
        analyzer = self.start.analyzer
        most = min(_MOST_CHAR_BYTES, _MOST_CHAR_WORK // classes, memory_budget() // _CHAR_COST)
        if self.open_chars and size > most:
            analyzer = replace(analyzer, char_ngrams=None)
        return analyzer, self._gram_docs(size)

    def memory_per_byte(self) -> int:
        analyzer = self.start.analyzer
        return 7 * analyzer.ngrams + _CHAR_COST * bool(analyzer.char_ngrams and not self.open_chars)

    def describe(self) -> str:
        return "auto"

    def fit(self, data: Dataset, allowed: np.ndarray | None = None) -> Fitted:
        folds = usual_folds(self, data, self.start.seed)
        if folds is None:  # Too few rows to choose by.
            names = ["topics"] if self.start.topics else self._names(data)
            shares = {name: 0.2 if name == "bayes" else 1.0 for name in names}
            return replace(self._sized(data), shares=shares).fit(data, allowed)
        blend, scored, trials = self.search(data, folds, allowed)
        return replace(blend.fit(data, allowed), held_out=HeldOut(folds, scored), trials=trials)

    def search(
        self, data: Dataset, folds: np.ndarray, allowed: np.ndarray | None = None
    ) -> tuple[Blend, Scored, list[dict[str, Any]]]:
        """The best blend, its held-out scores, and what was tried."""
        blend, names = self._sized(data), self._names(data)
        searched, scored_folds = self._searched(data, folds)
        parts, lengths = _try_parts(blend, names, searched, scored_folds, allowed)
        held = data.take(folds != NEVER)
        top = parts.argmax(axis=2)
        alone = [float(held.targets.has(chosen).mean()) for chosen in top]
        if held.targets.sets is None:
            stack, scores = self._stacked(parts, held, names)
        else:
            stack = choose_for_tags(parts, held.targets, data.targets.sizes())
            scores = np.maximum(stack.blend(parts), IMPOSSIBLE)
        trials = [] if held.targets.sets is not None else [_baseline(searched, scored_folds)]
        trials += [
            {"name": TITLES[name], "accuracy": accuracy, "share": float(vote)}
            for name, accuracy, vote in zip(names, alone, stack.votes, strict=True)
        ]
        trials.append(
            {
                "name": "the blend",
                "accuracy": float(held.targets.has(scores.argmax(axis=1)).mean()),
                "share": 1.0,
            }
        )
        shares = {name: float(share) for name, share in zip(names, stack.shares, strict=True) if share > 0}
        return replace(blend, shares=shares, offsets=stack.offsets), Scored(scores, lengths), trials

    def _gram_docs(self, size: int) -> int:
        return 1 if size < _RARE_GRAM_BYTES or not self.open_pruning else 2 if size < _SEARCH_BYTES else 4

    def _sized(self, data: Dataset) -> Blend:
        """The blend, with rare n-grams dropped until the terms are few enough."""
        size = int(data.labelled.texts.sizes.sum())
        blend = replace(self.start, analyzer=data.analyzer, gram_docs=self._gram_docs(size), char_docs=1)
        if not self.open_pruning:
            return blend
        docs = data.totals[1][data.vocabulary.first_gram :]
        most = min(_MOST_TERMS, 30_000_000 // min(data.targets.classes, 64))
        least = int(np.partition(docs, -most)[-most]) + 1 if len(docs) > most else 1
        return replace(
            blend, gram_docs=max(blend.gram_docs, least), char_docs=max(1 + (len(data) >= 200), least)
        )

    def _names(self, data: Dataset) -> list[str]:
        blend = self.start
        if blend.topics_only:
            return ["topics"]
        names = ["svm"] if not blend.topics else ["svm", "topics"] if self.open_topics else ["topics"]
        if data.targets.sets is None:
            names += ["nbsvm", "bayes"] if data.targets.classes <= _MOST_NBSVM_CLASSES else ["bayes"]
        return names

    def _searched(self, data: Dataset, folds: np.ndarray) -> tuple[Dataset, np.ndarray]:
        """The held-out rows, and as many others as the search can afford to train on."""
        rows = max(_SEARCH_ROWS, _SEARCH_ROWS_A_CLASS * data.targets.classes)
        share = min(_SEARCH_BYTES / data.labelled.texts.sizes.sum(), rows / len(data))
        if share >= 1:
            return data, folds
        trains = at_most(np.where(folds == NEVER, 0, NEVER), data.groups, max(1, int(share * len(data)))) == 0
        return data.take(trains | (folds != NEVER)), folds[trains | (folds != NEVER)]

    def _stacked(self, parts: np.ndarray, held: Dataset, names: list[str]) -> tuple[Stack, np.ndarray]:
        """The blend, and each row's score under a blend that was learned without it."""
        truth, thirds = held.targets.codes, shuffled(held.groups, -3) % np.uint64(_CROSS_FITS)
        weights = (
            MultinomialNB(class_weight=self.start.class_weight).weighted(held.targets, held.classes).weights
        )

        def learn(third: int) -> Stack:
            rows = np.flatnonzero(thirds != third)
            return fit_stack(
                parts[:, rows], truth[rows], self.for_macro_f1, None if weights is None else weights[rows]
            )

        *others, stack = map_folds(learn, list(range(_CROSS_FITS + 1)), held)
        scores = np.empty(parts.shape[1:])
        for third, other in enumerate(others):
            scores[thirds == third] = other.blend(parts[:, thirds == third])
        # Topics that were asked for stay.
        if "topics" in names and not self.open_topics and not stack.shares[0]:
            stack.shares[0], stack.votes[0] = 0.1, 0.01
        return stack, np.maximum(scores, IMPOSSIBLE)


def _try_parts(
    blend: Blend, names: list[str], data: Dataset, folds: np.ndarray, allowed: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each part's held-out scores, and the rows' lengths."""
    scored = folds[folds != NEVER]
    scores, lengths = np.empty((len(names), len(scored), data.targets.classes)), np.empty(len(scored))
    present = np.unique(scored).tolist()
    with progress("Choosing a model", len(present)) as advance:

        def try_fold(fold: int) -> None:
            parts, held, mine = (
                Parts(blend, data.take(folds != fold), allowed),
                data.take(folds == fold),
                scored == fold,
            )
            counts = held.counts(parts.kept)
            for place, fitted in enumerate(parts.learn(names)):
                scores[place, mine], lengths[mine] = fitted.score(held, counts)
            advance(1)

        map_folds(try_fold, present, data)
    return scores, lengths


def _baseline(data: Dataset, folds: np.ndarray) -> dict[str, Any]:
    """Plain naive Bayes on single words, on the same folds."""
    plain = Named(MultinomialNB(), data.analyzer, Pruning(), Vectorizer().scheme())
    words = data.words_only()
    accuracy = accuracies([plain], words, folds)[0]
    return {"name": "plain naive Bayes (baseline)", "accuracy": float(accuracy), "share": None}
