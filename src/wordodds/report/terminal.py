"""Results in a terminal. Users' text goes in as `Text`, never as markup, and its control characters are spelt out."""

from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from wordodds.report import tables
from wordodds.report.safe_text import one_line, visible
from wordodds.report.tables import Table
from wordodds.report.wording import chance, percent, quoted, verdict
from wordodds.runtime.notes import plural
from wordodds.validation.results import Evaluation

if TYPE_CHECKING:
    from wordodds.classifier.classifier import Classifier
    from wordodds.classifier.explanation import Explanation
    from wordodds.evaluation.data_check import DataCheck
    from wordodds.evaluation.topics import Topics

_FOR, _AGAINST = (86, 166, 235), (240, 150, 70)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def _console() -> Console:
    console = _Console(highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def _say(text: str, style: str = "") -> None:
    _console().print(Text(visible(text), style), soft_wrap=True)


def show_table(table: Table, most: int = 200) -> None:
    if not table.rows:
        return
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(table.header):
        grid.add_column(
            Text(one_line(name, 30)), justify="left" if place < table.words else "right", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(one_line(cell, most)) for cell in row))
    _say("\n" + table.title, "bold")
    console = _console()
    for line in console.render_lines(grid, pad=False):
        text = Text.assemble(*((part.text, part.style or "") for part in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
    if table.remark:
        _say(table.remark, "dim")


def show_evaluation(result: Evaluation, with_curve: bool) -> None:
    _say(f"Model: {result.method}")
    first = [tables.headline(result), tables.class_table(result, 12), tables.confusion_table(result, 8)]
    for table in (*first, *tables.detail_tables(result), *[tables.curve_table(result)] * with_curve):
        show_table(table)
    _say("\n" + verdict(result), "bold")


def show_explanation(explanation: "Explanation", top: int) -> None:
    strongest, text = max((abs(value) for _, value in explanation.spans), default=0) or 1, Text()
    for piece, value in explanation.spans:
        depth = abs(value) / strongest
        colour = ",".join(
            str(round(255 - (255 - part) * (0.25 + 0.75 * depth)))
            for part in (_FOR if value > 0 else _AGAINST)
        )
        text.append(visible(piece), f"black on rgb({colour})" if depth > 0.05 else "")
    _console().print(text, soft_wrap=True)
    _say(f"→ {one_line(explanation.label)}, with probability {chance(explanation.probability)}", "bold")
    if not explanation.has_evidence:
        _say("No evidence: the model knows none of these words.")
    show_table(tables.explanation_table(explanation, top))


def show_model(classifier: "Classifier", options: str, terms: dict[Any, list[tuple[str, float]]]) -> None:
    model, estimate = classifier.model_, classifier.estimate_
    sizes = f"{plural(len(model.classes), 'class')}, {plural(model.vocabulary.size, 'term')}"
    _say(f"Model: {model.about['description']}", "bold")
    _say(f"{sizes}, trained on {plural(model.about['rows'], 'row')}.")
    if (columns := model.columns) is not None:
        texts = " + ".join(map(quoted, columns.text))
        _say(f"Columns: text from {texts}, labels from {quoted(columns.label)}.")
    _say(f"Options: {one_line(options, 400) or 'none'}")
    if estimate is None:
        _say("It has no estimate of its accuracy. Use `wordodds test`.")
    else:
        low, high = map(percent, estimate["accuracy_interval"])
        figure = f"accuracy: {percent(estimate['accuracy'])} (probably {low} to {high})"
        if model.multi_label:
            figure = f"precision at 1: {percent(estimate['precision_at_1'])}"
        _say(f"Estimated {figure}, from {estimate['protocol']}.")
    show_table(tables.trials_table(model.about["trials"]))
    rows = [
        [str(label), "  ·  ".join(one_line(term, 40) for term, _ in mine)] for label, mine in terms.items()
    ]
    show_table(Table("Strongest terms", ["Class", "Terms, from the strongest"], rows, 2), 100_000)


def show_inspection(found: dict[str, Any], check: "DataCheck") -> None:
    files = []
    for file in found["files"][:10]:
        header = {True: "a header", False: "no header"}.get(file["header"])
        delimiter = file["delimiter"] and f"delimiter {file['delimiter']!r}"
        form = [
            file["format"],
            file["compression"],
            file["encoding"],
            delimiter,
            header,
            file["sheet"] and f"sheet {file['sheet']}",
        ]
        files.append([file["path"], ", ".join(filter(None, form)), ", ".join(file["columns"])])
    more = f"And {len(found['files']) - 10:,} more." * (len(found["files"]) > 10)
    show_table(Table("Read as", ["File", "Format", "Columns"], files, 3, more))
    columns, sizes = found["columns"], found["text_bytes"]
    texts, labels = " + ".join(map(quoted, columns["text"])), columns["label"]
    taken = f"text from {texts} and {'no labels' if labels is None else 'labels from ' + quoted(labels)}"
    _say(f"\n{plural(found['rows'], 'row')}, with {taken}.", "bold")
    _say(
        "Bytes of text: shortest {min:,}, quartiles {q1:,} / {median:,} / {q3:,}, longest {max:,}.".format(
            **sizes
        )
    )
    classes = sorted(found["labels"].items(), key=lambda item: -item[1])
    counts = [[label, f"{rows:,}", percent(rows / found["rows"])] for label, rows in classes[:25]]
    show_table(
        Table(
            "Classes",
            ["Class", "Rows", "Share"],
            counts,
            1,
            f"The commonest 25 of {len(classes):,}." * (len(classes) > 25),
        )
    )
    examples = [[str(row["row"]), ", ".join(row["labels"]), row["text"]] for row in found["examples"]]
    show_table(Table("First rows", ["Row", "Label", "Text"], examples, 3), 100)
    for table in tables.check_tables(check, 5):
        show_table(table, 100)
    _say("\nData check" + f" of a sample of {check.checked:,} rows" * (check.checked < check.rows), "bold")
    for finding in check.findings() or ["Nothing looks wrong."]:
        _say(f"• {one_line(finding, 700)}")
    if check.likely_mislabelled:
        _say("To review them in a table, add --suspects FILE.", "dim")


def show_vocabulary(rows: list[dict[str, Any]], terms: int) -> None:
    cells = [[row["term"], f"{row['term_count']:,}", f"{row['doc_count']:,}"] for row in rows]
    remark = f"The most frequent {len(rows):,} of {terms:,}. Write them all with -o FILE." * (
        len(rows) < terms
    )
    show_table(Table("Vocabulary", ["Term", "Occurrences", "Documents"], cells, 1, remark))


def show_topics(topics: "Topics") -> None:
    count = plural(len(topics.topics), f"{topics.kind} topic")
    _say(f"{count} of {plural(topics.rows, 'row')}, each with its share of the {topics.whole}.")
    for topic in topics.topics:
        _say(
            f"\n{topic['number']}. ({percent(topic['share'])}) {one_line(', '.join(topic['terms']), 2000)}",
            "bold",
        )
        if topic["opposite_terms"]:
            _say(f"   against: {one_line(', '.join(topic['opposite_terms']), 2000)}")
        if topic["classes"]:
            _say(
                "   goes with: "
                + ", ".join(f"{one_line(row['label'])} ({row['share']:.0%})" for row in topic["classes"])
            )
        for row in topic["typical"][:2]:
            _say(f"   row {row['row']}: {one_line(row['text'], 100)}", "dim")
