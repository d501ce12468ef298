"""An evaluation as plain sentences and tables, which the terminal and the page both show."""

from typing import TYPE_CHECKING, Any, NamedTuple

from wordodds.runtime.notes import plural
from wordodds.validation.results import Evaluation

if TYPE_CHECKING:
    from wordodds.classifier.explanation import Explanation
    from wordodds.evaluation.data_check import DataCheck

_MOST_CLASSES = 25


class Table(NamedTuple):
    """Cells are text. The first `words` columns read from the left; the rest are numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    words: int = 1
    remark: str = ""


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def decimal(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def verdict(result: Evaluation) -> str:
    tested = f"{plural(result.rows, 'row')} that it had not seen ({result.protocol})"
    if result.multi_label:
        return (
            f"The top label is right {percent(result.precision_at_1)} of the time, on {tested}. "
            f"Always giving the commonest label would be right {percent(result.baseline)} of the time."
        )
    low, high = result.accuracy_interval
    return (
        f"Accuracy is {percent(result.accuracy)}, and probably from {percent(low)} to {percent(high)}, on {tested}. "
        f"Always giving the commonest label would score {percent(result.baseline)}."
    )


def advice(result: Evaluation) -> list[str]:
    """What to look at next, from the most pressing."""
    (low, high), found = result.accuracy_interval, []
    if not result.multi_label and low <= result.baseline:
        found.append(
            "This is not clearly better than guessing the commonest label. Check the columns and the labels, or add rows."
        )
    if result.overlap:
        found.append(
            f"The training data also has the text of {plural(result.overlap, 'test row')}, which flatters the accuracy."
        )
    if high - low > 0.1:
        found.append("The interval is wide. More labelled rows would narrow it.")
    classes = [row for row in result.per_class if row["rows"] >= 5]
    if classes and (worst := min(classes, key=lambda row: row["recall"]))["recall"] < result.accuracy - 0.15:
        found.append(
            f"The weakest class is “{worst['label']}”: {percent(worst['recall'])} of its rows are found."
        )
    if len(result.classes) > 2 and (pairs := result.confusions(1)):
        found.append(f"The commonest mistake is calling “{pairs[0][0]}” rows “{pairs[0][1]}”.")
    if (
        len(curve := result.learning_curve) > 1
        and (gain := curve[-1]["accuracy"] - curve[-2]["accuracy"]) > 0.01
    ):
        found.append(
            f"The last doubling of the training rows gained {100 * gain:.1f} points, so more rows should still help."
        )
    if reachable := [row for row in result.coverage if 0.2 <= row["share"] < 0.995]:
        row = min(reachable, key=lambda row: abs(row["accuracy"] - 0.95))
        found.append(
            f"To be right {row['accuracy']:.0%} of the time, predict with --min-probability {threshold(row['threshold'])}. "
            f"That labels {row['share']:.0%} of the rows and leaves the rest for a person."
        )
    return found


def threshold(value: float | None) -> str:
    """Rounded down, so that the rows at the threshold still pass it."""
    if value is None:
        return "–"
    places = 3 if 0.01 < value < 0.99 else 6
    return f"{int(value * 10**places) / 10**places:.{places}f}"


def headline(result: Evaluation) -> Table:
    low, high = result.accuracy_interval
    rows: list[tuple[str, Any, Any]] = []
    if result.multi_label:
        rows += [(f"Precision at {k}", percent, result.precision_at(k)) for k in (1, 3, 5)]
        rows += [("Micro F1", percent, result.micro_f1)]
    rows += [
        ("Whole set right" if result.multi_label else "Accuracy", percent, result.accuracy),
        ("95% interval", str, f"{percent(low)} to {percent(high)}"),
        ("Jackknife standard error", percent, result.standard_error),
        (".632+ estimate", percent, result.accuracy_632_plus),
        ("Commonest label", percent, result.baseline),
        ("On its own training rows", percent, result.training_accuracy),
        ("Macro F1", percent, result.macro_f1),
        ("ROC AUC", decimal, result.roc_auc),
        ("Average precision", decimal, result.average_precision),
        ("Log loss", decimal, result.log_loss),
        ("Calibration error", decimal, result.calibration_error),
        ("Rows with no known word", "{:,}".format, result.totals.no_evidence or None),
    ]
    return Table(
        "Figures",
        ["Measure", "Value"],
        [[name, form(value)] for name, form, value in rows if value is not None],
    )


def class_table(result: Evaluation, most: int = _MOST_CLASSES) -> Table:
    classes, remark = result.per_class, ""
    if len(classes) > _MOST_CLASSES:
        classes = sorted(classes, key=lambda row: -row["rows"] if result.multi_label else row["f1"])[:most]
        which = "commonest" if result.multi_label else "weakest"
        remark = f"From the {which}: {len(classes):,} of {len(result.per_class):,} classes."
    rows = [
        [
            str(row["label"]),
            *(percent(row[name]) for name in ("precision", "recall", "f1")),
            f"{row['rows']:,}",
        ]
        for row in classes
    ]
    return Table("Classes", ["Class", "Precision", "Recall", "F1", "Rows"], rows, 1, remark)


def confusion_table(result: Evaluation, most_classes: int) -> Table:
    if len(result.classes) > most_classes or result.multi_label:
        rows = [[str(one), str(two), f"{count:,}"] for one, two, count in result.confusions(8)]
        return Table("Commonest mistakes", ["True", "Predicted", "Times"], rows, 2)
    rows = [
        [str(label), *(f"{count:,}" for count in counts)]
        for label, counts in zip(result.classes, result.confusion, strict=True)
    ]
    return Table("Confusion", ["True ↓  predicted →", *map(str, result.classes)], rows)


def trials_table(trials: list[dict[str, Any]]) -> Table:
    rows = [
        [trial["name"], percent(trial["accuracy"]), "" if trial["share"] is None else f"{trial['share']:.0%}"]
        for trial in trials
    ]
    return Table(
        "What auto tried, on held-out training rows", ["Model", "Accuracy", "Share of the vote"], rows
    )


def detail_tables(result: Evaluation) -> list[Table]:
    """Those that have rows, of: abstaining, thresholds, the sweep, auto's trials and shrinking."""
    coverage = [
        [f"{row['accuracy']:.0%}", percent(row["share"]), threshold(row["threshold"])]
        for row in result.coverage
    ]
    goals = [
        [
            f"{row['goal']} {100 * row['level']:g}%",
            threshold(row["threshold"]),
            percent(row["precision"]),
            percent(row["recall"]),
        ]
        for row in result.thresholds
    ]
    shrinking = result.shrinking
    sizes = [
        [name, f"{shrinking['terms' + end]:,}", percent(shrinking["accuracy" + end])]
        for name, end in (("whole", "_before"), ("shrunk", ""))
        if shrinking
    ]
    tables = [
        Table(
            "Leaving unsure rows unlabelled", ["For accuracy", "Rows labelled", "--min-probability"], coverage
        ),
        Table(
            f"Thresholds for “{result.positive}”",
            ["Goal", "--threshold", "Precision", "Recall"],
            goals,
            1,
            "Give predict --positive and --threshold.",
        ),
        _sweep_table(result),
        trials_table(result.trials),
        Table("What the size limit cost", ["Model", "Terms", "Accuracy"], sizes),
    ]
    return [table for table in tables if table.rows]


def curve_table(result: Evaluation) -> Table:
    rows = [
        [f"{point['rows']:,}", percent(point["accuracy"]), percent(point["training_accuracy"])]
        for point in result.learning_curve
    ]
    return Table("Learning curve", ["Training rows", "Held-out accuracy", "Training accuracy"], rows, 0)


def setting_name(row: dict[str, Any], without: tuple[str, ...] = ()) -> str:
    named = [
        f"{name.replace('_', '-')} {value if isinstance(value, str) else format(value, 'g')}"
        for name, value in row.items()
        if name not in ("terms", "accuracy", *without)
    ]
    return ", ".join(named)


def _sweep_table(result: Evaluation) -> Table:
    whole = {row.get("smoothing"): row for row in result.sweep_whole}
    rows = []
    for row in result.sweep:
        beside = [whole[row.get("smoothing")]] if whole else []
        figures = [text for one in (row, *beside) for text in (f"{one['terms']:,}", f"{one['accuracy']:.2%}")]
        rows.append([setting_name(row), *figures])
    remark = f"Cross-validation inside the training rows chose {setting_name(result.chosen)}. The headline accuracy is that of choosing so."
    return Table(
        "Sweep",
        ["Setting", "Terms", "Accuracy", *(["Whole vocabulary", "Its accuracy"] if whole else [])],
        rows,
        1,
        remark,
    )


def explanation_table(explanation: "Explanation", top: int) -> Table:
    lines, other = (
        explanation.lines,
        "the other classes" if explanation.against is None else explanation.against,
    )
    rows = [(line.name + f" ×{line.count}" * (line.count > 1), line.value) for line in lines[:top]]
    rows += [(f"{len(lines) - top:,} more", sum(line.value for line in lines[top:]))] * (len(lines) > top)
    rows += [("bias", explanation.bias), ("score", explanation.score)]
    remark = f"Plus (blue) speaks for {explanation.toward}; minus (orange) for {other}."
    return Table("Evidence", ["From", "Adds"], [[name, f"{value:+.3f}"] for name, value in rows], 1, remark)


def check_tables(check: "DataCheck", most: int, quotes: bool = True) -> list[Table]:
    giveaways = [
        [row["term"], str(row["label"]), percent(row["share_of_class"]), percent(row["precision"])]
        for row in check.giveaways[: 2 * most]
    ]
    conflicts = [
        [", ".join(map(str, row["rows"][:6])), " / ".join(row["labels"]), *[row["text"]] * quotes]
        for row in check.conflicts[:most]
    ]
    suspects = [
        [
            str(row["row"]),
            str(row["label"]),
            str(row["predicted"]),
            row["text"],
            decimal(row["label_probability"]),
        ]
        for row in check.suspects[: min(most, check.likely_mislabelled)]
    ]
    tables = [
        Table(
            "Words that give the label away",
            ["Word", "Class", "In this share of it", "Its precision"],
            giveaways,
            2,
        ),
        Table("Copies with different labels", ["Rows", "Labels", *["Text"] * quotes], conflicts, 3),
        Table(
            "Likeliest to be mislabelled",
            ["Row", "Label", "Looks like", "Text", "P(label)"],
            suspects * quotes,
            4,
            "Write them all with --suspects FILE.",
        ),
    ]
    return [table for table in tables if table.rows]
