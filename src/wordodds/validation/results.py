"""`Evaluation`: how a classifier did on rows that it had not seen."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wordodds.runtime.errors import WordoddsError, share
from wordodds.runtime.files import PathLike
from wordodds.runtime.notes import plural
from wordodds.validation.class_names import positive_class
from wordodds.validation.curves import Ranking
from wordodds.validation.metrics import TOP_KS, Totals, independent_rows, resampling_effect, wilson_interval
from wordodds.validation.predictions import Predictions
from wordodds.validation.sampling import Labelled

ACCURACY_LEVELS = (0.9, 0.95, 0.99)
POSITIVE_LEVELS = (0.8, 0.9, 0.95, 0.99)
_MOST_CONFUSION_CLASSES = 200
_HEADLINE = (
    "rows", "accuracy", "accuracy_interval", "baseline", "macro_f1", "log_loss", "calibration_error", "protocol",
    "coverage",
)  # fmt: skip
_DETAILS = (
    "method", "training_rows", "training_accuracy", "standard_error", "accuracy_632_plus", "copies", "overlap",
    "roc_auc", "average_precision", "positive", "thresholds", "per_class", "sweep", "sweep_whole", "chosen", "trials",
    "learning_curve", "shrinking", "classes",
)  # fmt: skip


@dataclass(eq=False)
class Evaluation:
    """Shares run from 0 to 1. With several labels a row, `accuracy` counts rows whose whole set is right."""

    classes: list[Any]  # The model's, then any that only the evaluation rows have.
    totals: Totals
    predictions: Predictions
    protocol: str
    method: str = ""
    rows: int = 0  # Distinct rows scored.
    resampled: bool = False  # Whether those rows also trained the models that scored the others.
    training_rows: int | None = None
    training_accuracy: float | None = None
    standard_error: float | None = None
    accuracy_632_plus: float | None = None
    copies: int | None = None  # Rows of the data that repeat another's text.
    overlap: int | None = None  # Evaluation rows whose text is also in the training data.
    sweep: list[dict[str, Any]] = field(default_factory=list)
    sweep_whole: list[dict[str, Any]] = field(default_factory=list)
    chosen: dict[str, Any] = field(default_factory=dict)
    trials: list[dict[str, Any]] = field(default_factory=list)
    learning_curve: list[dict[str, float]] = field(default_factory=list)
    shrinking: dict[str, float] = field(default_factory=dict)
    wanted: dict[str, float] = field(default_factory=dict)  # A precision or recall to add to `thresholds`.
    # Gives a model that has not seen the texts with the given hashes, to explain its mistakes on them.
    model_without: Callable[[np.ndarray], Any] | None = None
    empty_rows: int = 0
    examined: Labelled | None = None  # The rows for a data check, if they are more than those predicted.
    _positive: int | None = None

    @property
    def multi_label(self) -> bool:
        return self.predictions.rows.targets.sets is not None

    @property
    def accuracy(self) -> float:
        return self.totals.right / self.totals.rows

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, counting groups and not rows, and wider where the scored rows trained each other."""
        count = independent_rows(self.predictions.groups, self.predictions.rows.hashes, self.rows)
        if self.resampled:
            scored = min(self.rows / (self.training_rows or self.rows), 1)
            count /= resampling_effect(self.accuracy, self.baseline, scored)
        return wilson_interval(self.accuracy, count)

    @property
    def baseline(self) -> float:
        """The share of rows that have the commonest label."""
        return max(self.class_rows.values(), default=0) / self.rows

    @property
    def macro_f1(self) -> float:
        return self.totals.macro_f1

    @property
    def micro_f1(self) -> float:
        return self.totals.micro_f1

    @property
    def log_loss(self) -> float:
        return self.totals.loss / self.totals.rows

    @property
    def calibration_error(self) -> float:
        return self.totals.calibration_error

    @property
    def precision_at_1(self) -> float:
        return self.precision_at(1)

    def precision_at(self, k: int) -> float:
        """The share of each row's top `k` labels that it has, for k of 1, 3 or 5."""
        if k not in (TOP_KS if self.multi_label else (1,)):
            raise WordoddsError(
                f"Precision is kept at k of 1 and, with several labels a row, 3 and 5; not {k!r}."
            )
        return self.totals.top_hits[k] / (k * self.totals.rows) if self.multi_label else self.accuracy

    @property
    def per_class(self) -> list[dict[str, Any]]:
        """Each class's `label`, `precision`, `recall`, `f1` and `rows`."""
        sizes = self.class_rows
        return [
            {
                "label": self.classes[label],
                "precision": precision,
                "recall": recall,
                "f1": f1,
                "rows": sizes[label],
            }
            for label, (precision, recall, f1) in self.totals.by_class().items()
        ]

    @property
    def class_rows(self) -> Counter[int]:
        """The rows of each class, by its place in `classes`."""
        if self.totals.rows == self.rows:
            return self.totals.actual
        return Counter(self.predictions.rows.targets.members()[1].tolist())

    @property
    def confusion(self) -> np.ndarray:
        """Counts with a row for each true class and a column for each predicted one, in the order of `classes`."""
        table = np.zeros((len(self.classes),) * 2, np.int64)
        for pair, count in self.totals.pairs.items():
            table[pair] = count
        return table

    def confusions(self, most: int) -> list[tuple[Any, Any, int]]:
        """The commonest mistakes: the true label, the predicted one, and how often."""
        wrong = Counter(
            {pair: count for pair, count in sorted(self.totals.pairs.items()) if pair[0] != pair[1]}
        )
        return [
            (self.classes[one], self.classes[two], count) for (one, two), count in wrong.most_common(most)
        ]

    @property
    def is_binary(self) -> bool:
        return self.predictions.probabilities.shape[1] == 2 and not self.multi_label

    @property
    def positive(self) -> Any:
        """For two classes, the class of interest: the second, unless one is set."""
        return self.classes[self.positive_code] if self.is_binary else None

    @positive.setter
    def positive(self, label: Any) -> None:
        if label is not None:
            self._positive = positive_class(
                label, self.classes[: self.predictions.probabilities.shape[1]], self.multi_label
            )
            self.__dict__.pop("rankings", None)

    @property
    def positive_code(self) -> int:
        return 1 if self._positive is None else self._positive

    @cached_property
    def rankings(self) -> dict[int, Ranking]:
        """Rows ranked by each class's probability, for the classes that some rows have and some lack."""
        probabilities, truth = self.predictions.probabilities, self.predictions.rows.targets.indicator()
        labels = [self.positive_code] if self.is_binary else range(probabilities.shape[1])
        rankings = {label: Ranking.of(probabilities[:, label], truth[:, label]) for label in labels}
        return {label: ranking for label, ranking in rankings.items() if ranking.is_mixed}

    @property
    def roc_auc(self) -> float | None:
        """With more than two classes, the mean of each against the rest."""
        return (
            float(np.mean([ranking.roc_auc for ranking in self.rankings.values()])) if self.rankings else None
        )

    @property
    def average_precision(self) -> float | None:
        values = [ranking.average_precision for ranking in self.rankings.values()]
        return float(np.mean(values)) if values else None

    @property
    def probability_spreads(self) -> dict[str, np.ndarray]:
        """Each row's raw and calibrated probability: of the positive class, or with more classes, of the top one."""
        both = {"raw": self.predictions.raw_probabilities, "calibrated": self.predictions.probabilities}
        return {
            name: table[:, self.positive_code] if self.is_binary else table.max(axis=1)
            for name, table in both.items()
        }

    @cached_property
    def by_confidence(self) -> Ranking:
        return Ranking.of(self.predictions.confidence, self.predictions.right)

    @property
    def coverage(self) -> list[dict[str, Any]]:
        """For 90, 95 and 99% accuracy: the share of rows that can be labelled, and the `min_probability` for it."""
        ranking = self.by_confidence
        places = {level: ranking.at_precision(level) for level in ACCURACY_LEVELS}
        return [
            {
                "accuracy": level,
                "share": _at(ranking.coverage, at) or 0.0,
                "threshold": _at(ranking.thresholds, at),
            }
            for level, at in places.items()
        ]

    def threshold_for(self, *, precision: float | None = None, recall: float | None = None) -> dict[str, Any]:
        """The positive class's threshold that reaches a precision or a recall, with both figures there."""
        if (precision is None) == (recall is None):
            raise WordoddsError("Give threshold_for either a precision or a recall.")
        if not self.is_binary:
            raise WordoddsError(
                "A threshold for a precision or a recall needs two classes and one label a row."
            )
        goal, level = ("recall", recall) if precision is None else ("precision", precision)
        ranking, level = self.rankings.get(self.positive_code), share(goal, level)
        found: dict[str, Any] = {
            "goal": goal,
            "level": level,
            "threshold": None,
            "precision": None,
            "recall": None,
        }
        if ranking is not None:
            at = ranking.at_recall(level) if precision is None else ranking.at_precision(level)
            found.update(
                threshold=_at(ranking.thresholds, at),
                precision=_at(ranking.precision, at),
                recall=_at(ranking.recall, at),
            )
        return found

    @property
    def thresholds(self) -> list[dict[str, Any]]:
        """`threshold_for` some usual goals, if a positive class or a goal was named."""
        if self._positive is None and not self.wanted:
            return []
        usual = [(goal, level) for goal in ("precision", "recall") for level in POSITIVE_LEVELS]
        return [self.threshold_for(**{goal: level}) for goal, level in list(self.wanted.items()) or usual]

    def summary(self) -> dict[str, Any]:
        """The headline figures, which a model file keeps."""
        names = [*_HEADLINE, *["precision_at_1", "micro_f1"] * self.multi_label]
        return {name: getattr(self, name) for name in names} | {
            "accuracy_interval": list(self.accuracy_interval)
        }

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain data."""
        figures = {name: value for name in _DETAILS if (value := getattr(self, name)) not in (None, [], {})}
        if self.multi_label:
            figures |= {f"precision_at_{k}": self.precision_at(k) for k in TOP_KS}
        elif len(self.classes) <= _MOST_CONFUSION_CLASSES:
            figures["confusion"] = self.confusion.tolist()
        return self.summary() | {"no_evidence": self.totals.no_evidence} | figures

    def save_predictions(self, path: PathLike) -> None:
        """Write each held-out row with its label, prediction and probability, as a table."""
        from wordodds.corpus.write import write_table
        from wordodds.validation.tables import predictions_table

        write_table([predictions_table(self.predictions, self.classes)], path)

    def plot(self, name: str) -> Any:
        """A Matplotlib figure; `wordodds.report.figures.available` lists the names."""
        from wordodds.report.figures import figure_of

        return figure_of(self, name)

    def save_report(self, path: PathLike, *, quotes: bool = True) -> None:
        """Write the one-page HTML report. With `quotes=False` it holds no document."""
        from wordodds.report.page import save_evaluation

        save_evaluation(self, path, quotes=quotes)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "model_without": None}  # It holds the training data.

    def _repr_html_(self) -> str:
        from wordodds.report.page import evaluation_fragment

        return evaluation_fragment(self)

    def __repr__(self) -> str:
        low, high = self.accuracy_interval
        figure = f"accuracy {self.accuracy:.1%} ({low:.1%} to {high:.1%})"
        if self.multi_label:
            figure = f"precision at 1 {self.precision_at_1:.1%}, micro F1 {self.micro_f1:.1%}"
        return f"<Evaluation: {figure} on {plural(self.rows, 'row')}, {self.protocol}>"


def _at(values: np.ndarray, place: int | None) -> float | None:
    return None if place is None else float(values[place])
