"""The table that `predict` writes: the input's columns, then the model's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.classifier.model import Model
from wordodds.corpus.arrays import arrow_column
from wordodds.corpus.source import Source
from wordodds.corpus.texts import Texts
from wordodds.methods.scorer import Scored, log_odds
from wordodds.runtime.errors import WordoddsError, share, whole_number
from wordodds.runtime.notes import progress
from wordodds.validation.class_names import find_class, positive_class
from wordodds.validation.tables import label_column

_SCORES_AT_ONCE = 2_000_000
_REASONS = 5


@dataclass
class Labeller:
    """The options of `predict`, and a tally of what came of them."""

    probabilities: bool = False
    top: int | None = None
    log_odds: bool = False
    explain: bool = False
    raw: bool = False
    min_probability: float | None = None
    positive: Any = None
    threshold: float | None = None
    only_label: Any = None
    tally: Counter[str] = field(default_factory=Counter)

    def check(self, model: Model) -> None:
        classes = model.classes.tolist()
        for name in ("min_probability", "threshold"):
            if getattr(self, name) is not None:
                share(name, getattr(self, name))
        if self.top is not None:
            whole_number("top", self.top)
        if self.positive is not None:
            positive_class(self.positive, classes, model.multi_label)
        elif self.threshold is not None:
            raise WordoddsError("--threshold needs --positive LABEL: the class whose probability it is for.")
        if self.only_label is not None:
            find_class(self.only_label, classes)

    def tables(self, model: Model, source: Source) -> Iterator[pa.RecordBatch]:
        with progress("Predicting", source.size) as advance:
            for batch in source.batches(for_output=True):
                assert batch.table is not None
                yield from self.label(model, batch.table, Texts.of(batch.texts))
                advance(batch.size)

    def label(self, model: Model, table: pa.RecordBatch, texts: Texts) -> Iterator[pa.RecordBatch]:
        step = max(1, _SCORES_AT_ONCE // len(model.classes))
        for first in range(0, max(len(texts), 1), step):
            some, rows = texts[first : first + step], table.slice(first, step)
            scored = model.score(some)
            calibration = model.calibration.uncalibrated() if self.raw else model.calibration
            shares = calibration.probabilities(scored)
            chosen, best, sure = self._decide(model, scored, shares)
            self.tally.update(
                rows=len(some), unsure=int((~sure).sum()), no_evidence=int((scored.lengths == 0).sum())
            )
            if self.only_label is not None:
                code = find_class(self.only_label, model.classes.tolist())
                kept = sure & (chosen[:, code] if model.multi_label else chosen == code)
                rows, some, scored = rows.filter(arrow_column(kept)), some[kept], scored.take(kept)
                shares, chosen, sure, best = shares[kept], chosen[kept], sure[kept], np.full(kept.sum(), code)
            self.tally.update(written=len(some))
            columns = {
                "predicted": label_column(model.classes.tolist(), chosen, sure),
                "probability": arrow_column(shares[np.arange(len(best)), best]),
                "no_evidence": arrow_column(scored.lengths == 0),
                **self._extras(model, some, scored, shares, best),
            }
            yield appended(rows, columns)

    def _decide(
        self, model: Model, scored: Scored, shares: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The labels; the one whose probability is shown; and whether a row is sure enough to be labelled."""
        chosen, best = model.calibration.choose(scored), scored.scores.argmax(axis=1)
        if self.threshold is not None:
            code = find_class(self.positive, model.classes.tolist())
            chosen = best = np.where(shares[:, code] >= self.threshold, code, 1 - code)
        if self.min_probability is None:
            return chosen, best, np.ones(len(best), bool)
        enough = shares >= self.min_probability
        return enough if model.multi_label else chosen, best, enough[np.arange(len(best)), best]

    def _extras(
        self, model: Model, texts: Texts, scored: Scored, shares: np.ndarray, best: np.ndarray
    ) -> dict[str, pa.Array]:
        classes, every, columns = model.classes.tolist(), np.arange(len(best)), {}
        if self.top:
            ranked = np.argsort(-scored.scores, axis=1, kind="stable").T[: self.top].copy()
            for rank, codes in enumerate(ranked, 1):
                columns[f"label_{rank}"] = label_column(classes, codes)
                columns[f"probability_{rank}"] = arrow_column(shares[every, codes])
        positive = None if self.positive is None else find_class(self.positive, classes)
        for code in range(len(classes)):
            if self.probabilities or code == positive:
                columns[_unused(f"probability_{classes[code]}", columns)] = arrow_column(
                    shares[:, code].copy()
                )
        if self.log_odds and model.multi_label:
            columns["log_odds"] = arrow_column(scored.scores[every, best])
        elif self.log_odds:
            toward = best if len(classes) > 2 else np.full(len(best), 1 if positive is None else positive)
            columns["log_odds"] = arrow_column(log_odds(scored.scores, toward))
        if self.explain:
            from wordodds.classifier.evidence import top_reasons

            columns["reasons"] = arrow_column(top_reasons(model, texts, best, _REASONS))
        return columns


def appended(table: pa.RecordBatch, columns: dict[str, pa.Array]) -> pa.RecordBatch:
    """A table with more columns. None of its own is lost: a new one whose name is taken gets a number."""
    for name, column in columns.items():
        table = table.append_column(_unused(name, table.schema.names), column)
    return table


def _unused(name: str, taken: Any) -> str:
    return next(
        free for free in chain([name], (f"{name}_{number}" for number in count(2))) if free not in taken
    )
