"""The plots, as Matplotlib figures. Each takes about as long, and as much space, whatever the number of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wordodds.classifier.strongest import strongest_terms
from wordodds.methods.scorer import log_odds
from wordodds.report.drawing import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    Plot,
    as_percent,
    chart,
    margin_for,
    names,
    short_count,
    styled,
)
from wordodds.report.term_figures import panels
from wordodds.report.wording import setting_name
from wordodds.runtime.errors import WordoddsError, one_of
from wordodds.validation.curves import Ranking
from wordodds.validation.results import Evaluation

_MOST_CLASSES, _MOST_CURVES, _MOST_POINTS = 12, 4, 200
_NEEDS = {
    "learning_curve": "evaluate(..., learning_curve=True), and enough rows",
    "smoothing": "a sweep, such as evaluate(..., smoothing=[0.1, 1, 10])",
}


def available(result: Evaluation) -> list[str]:
    """The names of the plots that an evaluation has the data for."""
    lacks = {
        "smoothing": len({row.get("smoothing") for row in result.sweep}) < 2,
        "learning_curve": len(result.learning_curve) < 2,
        "confusion": result.multi_label,
        "log_odds": result.multi_label
        or not (result.predictions.rows.targets.codes < result.predictions.probabilities.shape[1]).any(),
        "roc": not result.rankings,
        "precision_recall": not result.rankings,
        "terms": result.model_without is None,
    }
    return [name for name in _FIGURES if not lacks.get(name)]


def figure_of(result: Evaluation, name: str) -> Plot:
    if name in _NEEDS and name not in available(result):
        raise WordoddsError(f"The {name} plot needs {_NEEDS[name]}.")
    with styled():
        return _FIGURES[one_of("The plot", name, available(result))](result)


def _weakest(result: Evaluation, most: int, among: Any) -> list[int]:
    """Some classes, in their order: all if they are few, and otherwise those with the lowest F1."""
    scores = {label: figures[2] for label, figures in result.totals.by_class().items() if label in among}
    return sorted(sorted(scores, key=scores.__getitem__)[:most])


def _log_odds(result: Evaluation) -> Plot:
    scores, truth = result.predictions.scored.scores, result.predictions.rows.targets.codes
    shown = _weakest(result, _MOST_CLASSES, set(truth[truth < scores.shape[1]].tolist()))
    labels = names([result.classes[label] for label in shown])
    across = (
        f"raw log-odds of {names([result.positive])[0]}"
        if result.is_binary
        else "raw log-odds of the true class"
    )
    title = "Log-odds by true class" + ", weakest classes" * (
        len(shown) == _MOST_CLASSES < len(result.classes)
    )
    figure, axes = chart(title, across, "", left=margin_for(labels, 8))
    for place, label in enumerate(shown):
        mine = scores[truth == label]
        values = log_odds(mine, np.full(len(mine), result.positive_code if result.is_binary else label))
        values = values[np.abs(values) < 1e20] if (np.abs(values) < 1e20).any() else np.zeros(1)
        low, first, middle, third, high = np.percentile(values, [2.5, 25, 50, 75, 97.5])
        colour = ORANGE if result.is_binary and label != result.positive_code else BLUE
        axes.plot([low, high], [place, place], color=colour, linewidth=1)
        axes.barh(place, third - first, 0.55, first, color=colour, zorder=2)
        axes.plot([middle, middle], [place - 0.275, place + 0.275], color="white", linewidth=1.5)
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
    axes.set_yticks(range(len(shown)), labels, size=8)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    return figure


def _probabilities(result: Evaluation) -> Plot:
    across = (
        f"probability of {names([result.positive])[0]}"
        if result.is_binary
        else "probability of the top label"
    )
    figure, axes = chart("Probabilities, raw and calibrated", across, "share of rows", top=0.95)
    lines = [("", "#4b5563", ["min", "Q1", "median", "Q3", "max", "mean"])]
    for side, (name, values) in enumerate(result.probability_spreads.items()):
        counts, edges = np.histogram(values, 10, (0, 1))
        axes.bar(edges[:-1] + 0.029 + 0.042 * side, counts / len(values), 0.042, color=(ORANGE, BLUE)[side])
        summary = [*np.percentile(values, [0, 25, 50, 75, 100]), values.mean()]
        lines.append((name, (ORANGE, BLUE)[side], [f"{value:.3f}" for value in summary]))
    for line, (name, colour, cells) in enumerate(lines):
        height = 0.85 - 0.052 * line
        figure.text(0.15, height, name, color=colour, size=8, weight="bold")
        for place, cell in enumerate(cells):
            figure.text(0.41 + 0.11 * place, height, cell, color=colour, size=8, ha="right")
    axes.set_xlim(0, 1)
    as_percent(axes.yaxis)
    return figure


def _smoothing(result: Evaluation) -> Plot:
    figure, axes = chart("Accuracy against smoothing", "smoothing", "accuracy")
    series: dict[str, list[dict[str, Any]]] = {}
    for row in result.sweep_whole + result.sweep:
        name = setting_name(row, ("smoothing",)) or "whole vocabulary"
        series.setdefault(f"{name} ({row['terms']:,} terms)", []).append(row)
    for (name, rows), colour in zip(series.items(), COLOURS, strict=False):
        points = sorted((row["smoothing"], row["accuracy"]) for row in rows)
        axes.plot(*zip(*points, strict=True), marker="o", markersize=4, color=colour, label=name)
    values = sorted({row["smoothing"] for row in result.sweep})
    if values[-1] > 20 * values[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = values[:: -(-len(values) // 8)]
    axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
    low, high = axes.get_ylim()
    axes.set_ylim(low - (high - low) * 0.12 * min(len(series), len(COLOURS)), high)  # Room for the legend.
    axes.legend(loc="lower left")
    as_percent(axes.yaxis)
    return figure


def _confusion(result: Evaluation) -> Plot:
    shown = list(range(len(result.classes)))
    if len(shown) > _MOST_CLASSES:  # The classes in the commonest mistakes.
        pairs = [result.classes.index(label) for pair in result.confusions(100) for label in pair[:2]]
        shown = list(dict.fromkeys([*pairs, *shown]))[:_MOST_CLASSES]
    counts = np.array([[result.totals.pairs[one, two] for two in shown] for one in shown])
    sizes = result.class_rows
    shares = counts / np.maximum([[sizes[label]] for label in shown], 1)
    labels, numbered = names([result.classes[label] for label in shown]), len(shown) > 4
    rows = [f"{label}\u200e  ({number})" for number, label in enumerate(labels, 1)] if numbered else labels
    title = "Confusion" + ", among the most confused classes" * (len(shown) < len(result.classes))
    figure, axes = chart(
        title, "predicted class", "true class", left=margin_for(rows, 8 if numbered else 9) + 0.05
    )
    edges = np.arange(len(shown) + 1) - 0.5
    axes.pcolormesh(
        edges, edges, np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.15, edgecolors="white", linewidth=1
    )
    for one, two in zip(*np.nonzero(counts), strict=True):
        count, colour = counts[one, two], "white" if shares[one, two] > 0.45 else "#1f2933"
        text = short_count(count, 1000 if numbered else 10_000_000)
        axes.text(two, one, text, ha="center", va="center", color=colour, size=7 if numbered else 10)
    axes.set_xticks(
        range(len(shown)),
        [str(number + 1) for number in range(len(shown))] if numbered else names(labels, 40 // len(shown)),
    )
    axes.set_yticks(range(len(shown)), rows, size=8 if numbered else 9)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def _thinned(*columns: np.ndarray) -> list[np.ndarray]:
    places = np.unique(np.linspace(0, len(columns[0]) - 1, _MOST_POINTS).round().astype(int))
    return [column[places] for column in columns]


def _curves(result: Evaluation, axes: Any, points: Callable[[Ranking], Any], area: str, corner: str) -> None:
    among = (
        sorted(result.rankings, key=lambda label: -result.totals.actual[label])[:_MOST_CURVES]
        if result.multi_label
        else result.rankings
    )
    shown = _weakest(result, _MOST_CURVES, among)
    for label, colour in zip(shown, COLOURS, strict=False):
        ranking = result.rankings[label]
        axes.plot(
            *_thinned(*points(ranking)),
            color=colour,
            # Matplotlib hides a label that starts with an underscore. The mark keeps the figure on the right.
            label=f" {names([result.classes[label]])[0]}\u200e ({getattr(ranking, area):.3f})",
        )
    axes.set(xlim=(-0.01, 1.01), ylim=(0, 1.02))
    which = "commonest classes" if result.multi_label else "weakest classes"
    axes.legend(loc=corner, title=which if len(shown) < len(result.rankings) else None, title_fontsize=8)
    as_percent(axes.xaxis, axes.yaxis)


def _roc(result: Evaluation) -> Plot:
    figure, axes = chart("ROC", "false positive rate", "recall")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    _curves(
        result,
        axes,
        lambda r: (np.r_[0, r.false_positive_rate], np.r_[0, r.recall]),
        "roc_auc",
        "lower right",
    )
    return figure


def _precision_recall(result: Evaluation) -> Plot:
    figure, axes = chart("Precision and recall", "recall", "precision")

    def points(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
        at_hits = np.diff(ranking.hits, prepend=0) > 0
        return ranking.recall[at_hits], ranking.precision[at_hits]

    _curves(result, axes, points, "average_precision", "lower left")
    return figure


def _reliability(result: Evaluation) -> Plot:
    figure, axes = chart("Reliability", "probability of the top label", "how often it is right")
    predictions = result.predictions
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    both = {
        "raw": (predictions.raw_probabilities.max(axis=1), ORANGE),
        "calibrated": (predictions.confidence, BLUE),
    }
    right = predictions.right
    for name, (confidence, colour) in both.items():
        bins = np.minimum(confidence * 10, 9).astype(int)
        rows, said, hits = (np.bincount(bins, weights, 10) for weights in (None, confidence, right))
        enough = rows >= min(8, rows.max())
        axes.plot(
            said[enough] / rows[enough],
            hits[enough] / rows[enough],
            marker="o",
            markersize=4,
            color=colour,
            label=name,
        )
    least = min(0.5, *(line.get_xydata().min() for line in axes.lines[1:])) // 0.25 * 0.25
    axes.set(xlim=(least, 1.02), ylim=(least, 1.02))
    axes.legend(loc="upper left")
    as_percent(axes.xaxis, axes.yaxis)
    return figure


def _coverage(result: Evaluation) -> Plot:
    figure, axes = chart(
        "Accuracy against coverage", "share of rows labelled, from the surest", "accuracy on those"
    )
    ranking = result.by_confidence
    steady = ranking.rows >= min(0.04 * ranking.rows[-1] + 10, ranking.rows[-1])
    axes.plot(*_thinned(ranking.coverage[steady], ranking.precision[steady]), color=BLUE)
    least = ranking.coverage[steady][0]
    marked = [(row["share"], row["accuracy"]) for row in result.coverage if least <= row["share"] < 1]
    axes.plot([share for share, _ in marked], [level for _, level in marked], "o", color=ORANGE)
    axes.set(xlim=(0, 1.01), ylim=(min(0.95, ranking.precision[steady].min() - 0.02), 1.003))
    as_percent(axes.xaxis, axes.yaxis)
    return figure


def _learning_curve(result: Evaluation) -> Plot:
    figure, axes = chart("Learning curve", "training rows", "accuracy")
    rows = [point["rows"] for point in result.learning_curve]
    for key, name, colour in (
        ("training_accuracy", "its own training rows", GREY),
        ("accuracy", "held-out rows", BLUE),
    ):
        axes.plot(
            np.log(rows),
            [point[key] for point in result.learning_curve],
            marker="o",
            markersize=4,
            color=colour,
            label=name,
        )
    axes.set_xticks(np.log(rows), [short_count(count, 100_000) for count in rows])
    axes.legend(loc="best")
    as_percent(axes.yaxis)
    return figure


def _terms(result: Evaluation) -> Plot:
    assert result.model_without is not None
    return panels(strongest_terms(result.model_without(np.empty(0, np.uint64)), 10), "classes")


_FIGURES: dict[str, Callable[[Evaluation], Plot]] = {
    "confusion": _confusion,
    "log_odds": _log_odds,
    "smoothing": _smoothing,
    "coverage": _coverage,
    "learning_curve": _learning_curve,
    "probabilities": _probabilities,
    "reliability": _reliability,
    "roc": _roc,
    "precision_recall": _precision_recall,
    "terms": _terms,
}
