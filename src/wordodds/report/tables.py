"""Results as tables of text, which the terminal and the page both show."""

from typing import TYPE_CHECKING, Any, NamedTuple

from wordodds.report.wording import decimal, percent, quoted, setting_name, threshold
from wordodds.validation.metrics import TOP_KS
from wordodds.validation.results import Evaluation

if TYPE_CHECKING:
    from wordodds.classifier.explanation import Explanation
    from wordodds.evaluation.data_check import DataCheck

MOST_CLASSES = 25  # More than these are ranked, and only the first are shown.


class Table(NamedTuple):
    """Cells are text. The first `words` columns read from the left; the rest are numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    words: int = 1
    remark: str = ""


def headline(result: Evaluation) -> Table:
    low, high = result.accuracy_interval
    accuracy: list[tuple[str, Any, Any]] = [
        ("Every label right" if result.multi_label else "Accuracy", percent, result.accuracy),
        ("Its 95% interval", str, f"{percent(low)} to {percent(high)}"),
        ("Jackknife standard error", percent, result.standard_error),
        (".632+ estimate", percent, result.accuracy_632_plus),
    ]
    beside: list[tuple[str, Any, Any]] = [
        ("Always the commonest label", percent, result.baseline),
        ("On its own training rows", percent, result.training_accuracy),
    ]
    rows = accuracy + beside
    if result.multi_label:  # What is beside is then about the top label.
        first, *others = [(f"Precision at {k}", percent, result.precision_at(k)) for k in TOP_KS]
        rows = [first, *beside, *others, *accuracy, ("Micro F1", percent, result.micro_f1)]
    rows += [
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


def ranked_classes(result: Evaluation) -> list[dict[str, Any]]:
    return sorted(result.per_class, key=lambda row: -row["rows"] if result.multi_label else row["f1"])


def class_table(result: Evaluation, most: int = MOST_CLASSES) -> Table:
    classes, title, remark = result.per_class, "Classes", ""
    if len(classes) > MOST_CLASSES:
        title += ", from the commonest" if result.multi_label else ", from the weakest"
        remark = f"The first {most:,} of {len(classes):,}." * (len(classes) > most)
        classes = ranked_classes(result)[:most]
    rows = [
        [
            str(row["label"]),
            *(percent(row[name]) for name in ("precision", "recall", "f1")),
            f"{row['rows']:,}",
        ]
        for row in classes
    ]
    return Table(title, ["Class", "Precision", "Recall", "F1", "Rows"], rows, 1, remark)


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
        if len(trials) > 2  # One model and a blend of it are no choice.
    ]
    return Table(
        "What auto tried, on held-out training rows", ["Model", "Accuracy", "Share of the vote"], rows
    )


def detail_tables(result: Evaluation) -> list[Table]:
    """Those that have rows, of: abstaining, thresholds, the sweep, auto's trials and shrinking."""
    coverage = [
        [f"{row['accuracy']:.0%}", percent(row["share"]), threshold(row["threshold"])]
        for row in result.coverage
        if 0 < row["share"] < 1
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
            f"Thresholds for {quoted(result.positive)}",
            ["Goal", "--threshold", "Precision", "Recall"],
            goals,
            1,
            "To use one, give predict both --positive and --threshold.",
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


def _sweep_table(result: Evaluation) -> Table:
    whole = {row.get("smoothing"): row for row in result.sweep_whole}
    names = result.sweep[0] if result.sweep else ()
    fixed = [name for name in names if len({row.get(name) for row in result.sweep}) == 1]
    rows = []
    for row in result.sweep:
        beside = [whole[row.get("smoothing")]] if whole else []
        figures = [text for one in (row, *beside) for text in (f"{one['terms']:,}", f"{one['accuracy']:.2%}")]
        rows.append([setting_name(row, fixed), *figures])
    remark = (
        f"Cross-validation inside the training rows chose {setting_name(result.chosen, fixed)}. "
        "The best line here would flatter, so the accuracy reported is that of choosing in this way."
    )
    header = ["Setting", "Terms", "Accuracy", *(["Unpruned terms", "Their accuracy"] if whole else [])]
    return Table("Sweep", header, rows, 1, remark)


def explanation_table(explanation: "Explanation", top: int) -> Table:
    other = "the other classes" if explanation.against is None else quoted(explanation.against)
    rows = [[name, f"{value:+.3f}"] for name, value in explanation.summed(top)]
    remark = f"Plus (blue) speaks for {quoted(explanation.toward)}; minus (orange) for {other}."
    return Table("Evidence", ["From", "Adds"], rows, 1, remark)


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
            f"{row['label_probability']:.2g}",
        ]
        for row in check.suspects[: min(most, check.likely_mislabelled)]
    ]
    tables = [
        Table(
            "Words that give the label away",
            ["Word", "Class", "Share of the class that has it", "Share of its rows in the class"],
            giveaways,
            2,
        ),
        Table("Copies with different labels", ["Rows", "Labels", *["Text"] * quotes], conflicts, 3),
        Table(
            "Likeliest to be mislabelled",
            ["Row", "Label", "Looks like", "Text", "P(label)"],
            suspects * quotes,
            4,
            "P(label) is the probability of the given label, by models of the other rows.",
        ),
    ]
    return [table for table in tables if table.rows]
