"""An evaluation in plain sentences, and how its numbers are written, for the terminal and the page alike."""

from collections.abc import Collection
from typing import Any

from wordodds.report.safe_text import one_line
from wordodds.runtime.notes import plural
from wordodds.validation.results import Evaluation

_WIDE_INTERVAL, _WEAK_CLASS, _REAL_GAIN, _OVERCONFIDENT = 0.1, 0.15, 0.01, 0.08


def percent(share: float | None) -> str:
    """Only everything is 100.0%."""
    return "–" if share is None else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def chance(probability: float) -> str:
    """A model's probability, which is never certainty."""
    return percent(min(probability, 0.9999))


def decimal(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def threshold(value: float | None) -> str:
    """Rounded down, so that the rows at the threshold still pass it."""
    if value is None:
        return "–"
    places = 3 if 0.01 < value < 0.99 else 6
    return f"{int(value * 10**places) / 10**places:.{places}f}"


def setting_name(row: dict[str, Any], without: Collection[str] = ()) -> str:
    named = [
        f"{name.replace('_', '-')} {value if isinstance(value, str) else format(value, 'g')}"
        for name, value in row.items()
        if name not in ("terms", "accuracy", *without)
    ]
    return ", ".join(named)


def verdict(result: Evaluation) -> str:
    tested = plural(result.rows, "test row" if result.protocol == "the test rows" else "held-out row")
    if not result.protocol.startswith(("the test rows", "held-out")):
        tested += f" ({result.protocol})"
    guess = f"Always giving the commonest label would score {percent(result.baseline)}."
    if result.multi_label:
        return f"The top label is right {percent(result.precision_at_1)} of the time, on {tested}. {guess}"
    low, high = map(percent, result.accuracy_interval)
    likely = f"probably {low} to {high} on more like them"
    return f"Accuracy is {percent(result.accuracy)} on {tested}, and {likely}. {guess}"


def advice(result: Evaluation) -> list[str]:
    """What to look at next, from the most pressing."""
    (low, high), found = result.accuracy_interval, []
    if not result.multi_label and low <= result.baseline:
        found.append(
            "This is not clearly better than guessing the commonest label. "
            "Check the columns and the labels, or add rows."
        )
    if result.overlap:
        found.append(
            f"The training data also has the text of {plural(result.overlap, 'test row')}, which flatters the accuracy."
        )
    if high - low > _WIDE_INTERVAL:
        found.append("The estimate is rough. More labelled rows would narrow it.")
    elif result.calibration_error > _OVERCONFIDENT:
        found.append(
            f"The probabilities are off by {100 * result.calibration_error:.0f} points on average, "
            "so do not take them at face value."
        )
    classes = [row for row in result.per_class if row["rows"] >= 5]
    worst = min(classes, key=lambda row: row["recall"], default=None)
    if worst and not result.multi_label and worst["recall"] < result.accuracy - _WEAK_CLASS:
        found.append(
            f"The class missed most is {quoted(worst['label'])}: {worst['recall']:.0%} of its rows are found."
        )
    if len(result.classes) > 2 and (pairs := result.confusions(1)):
        found.append(f"The commonest mistake is taking {quoted(pairs[0][0])} for {quoted(pairs[0][1])}.")
    curve = [point["accuracy"] for point in result.learning_curve]
    if len(curve) > 1 and curve[-1] - curve[-2] > _REAL_GAIN:
        found.append(
            f"The last doubling of the training rows gained {100 * (curve[-1] - curve[-2]):.1f} points, "
            "so more rows should still help."
        )
    if reachable := [row for row in result.coverage if 0.2 <= row["share"] < 0.98]:
        row = min(reachable, key=lambda row: abs(row["accuracy"] - 0.95))
        found.append(
            f"To be right {row['accuracy']:.0%} of the time, "
            f"predict with --min-probability {threshold(row['threshold'])}. "
            f"That labels {row['share']:.0%} of the rows and leaves the rest for a person."
        )
    return found


def quoted(label: Any) -> str:
    return f"“{one_line(label, 60)}”"
