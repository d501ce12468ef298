"""The HTML report, and what results look like in a notebook. Plain data first; then a template that escapes it."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wordodds import __version__
from wordodds.classifier.explanation import Explanation
from wordodds.classifier.strongest import strongest_terms
from wordodds.evaluation.data_check import DataCheck, check_rows, check_sample
from wordodds.report import tables, wording
from wordodds.report.quotes import coloured, mistake_cards, surest_mistakes
from wordodds.report.safe_text import one_line, visible
from wordodds.runtime.files import PathLike, atomic_path
from wordodds.validation.results import Evaluation

if TYPE_CHECKING:
    from wordodds.evaluation.topics import Topics

# These bound the size of a page.
_MOST_CLASSES, _MOST_TOPICS, _MOST_BARS, _MOST_ROWS, _MOST_COMMAND = 300, 200, 20, 300, 20_000
_CAPTIONS = {
    "confusion": "Right answers are on the diagonal, and mistakes are off it.",
    "log_odds": "A box holds half of a class's rows, and its whiskers 95%.",
    "coverage": "The gain from leaving the least certain rows to a person. Dots mark 90, 95 and 99%.",
    "learning_curve": "If the blue line is still rising, more labelled rows will help.",
    "probabilities": "Calibration rescales the probabilities, and never changes a label.",
    "reliability": "On the dashed line, a probability of 80% is right 80% of the time.",
    "roc": "In brackets, the area under the curve: 1 is perfect, and 0.5 is chance.",
    "precision_recall": "In brackets, the average precision.",
    "smoothing": "Each setting's accuracy on the evaluation rows.",
}


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("wordodds.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(value),
    )
    environment.filters.update(
        percent=wording.percent, chance=wording.chance, line=one_line, count="{:,}".format, prose=_prose
    )
    environment.globals.update(
        version=__version__, few_classes=tables.MOST_CLASSES, most_rows=_MOST_ROWS, most_command=_MOST_COMMAND
    )
    return environment


def _prose(sentence: str) -> Markup:
    """A sentence whose options stay on one line, and whose quoted names keep their own direction."""
    parts = re.split(r"(“[^”]*”|--[a-z-]+(?: [\d.]*\d)?)", one_line(sentence, 700))
    forms = {"“": "“<bdi>{}</bdi>”", "-": "<code>{}</code>"}
    return Markup().join(
        Markup(forms[part[0]]).format(part.strip("“”")) if place % 2 else part
        for place, part in enumerate(parts)
    )


def _render(name: str, **data: Any) -> str:
    return _templates().get_template(f"{name}.html").render(data)


def _write(path: PathLike, page: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def save_evaluation(
    result: Evaluation, path: PathLike, *, quotes: bool = True, command: str | None = None
) -> None:
    from wordodds.report.drawing import svg_of
    from wordodds.report.figures import available, figure_of

    wrong, check, model, terms = surest_mistakes(result), _check(result), None, {}
    if result.model_without is not None:  # A pickled evaluation has no model.
        model = result.model_without(result.predictions.rows.hashes[wrong])
        terms = strongest_terms(model, _MOST_BARS if len(model.classes) == 2 else 10)
    labels = list(terms)
    if len(labels) > tables.MOST_CLASSES:
        labels = [row["label"] for row in tables.ranked_classes(result) if row["label"] in terms]
    page = _render(
        "evaluation",
        **_summary(result),
        plots=[
            (svg_of(figure_of(result, name)), _CAPTIONS[name])
            for name in available(result)
            if name != "terms"
        ],
        classes=tables.class_table(result, _MOST_CLASSES),
        confusions=tables.confusion_table(result, 2) if len(result.classes) > 2 else None,
        details=tables.detail_tables(result),
        terms=[(label, _bars(terms[label])) for label in labels[:_MOST_CLASSES]],
        mistakes=mistake_cards(result, wrong, model, quotes),
        check=check,
        check_tables=tables.check_tables(check, 4, quotes),
        quotes=quotes,
        command=command,
    )
    _write(path, page)


def save_topics(topics: "Topics", path: PathLike, *, quotes: bool = True, command: str | None = None) -> None:
    _write(path, _render("topics", topics=topics, cards=_cards(topics), quotes=quotes, command=command))


def evaluation_fragment(result: Evaluation) -> str:
    shown = [tables.headline(result), tables.class_table(result), *tables.detail_tables(result)]
    page = _render("fragment", kind="evaluation", **_summary(result), tables=shown)
    return page.replace("--min-probability ", "min_probability=").replace(
        "--min-probability", "min_probability"
    )


def explanation_fragment(explanation: Explanation) -> str:
    spans, table = coloured(explanation, 20_000), tables.explanation_table(explanation, 12)
    return _render("fragment", kind="explanation", explanation=explanation, spans=spans, tables=[table])


def topics_fragment(topics: "Topics") -> str:
    return _render("fragment", kind="topics", cards=_cards(topics), tables=[])


def check_fragment(check: DataCheck) -> str:
    return _render(
        "fragment", kind="check", check=check, check_tables=tables.check_tables(check, 5), tables=[]
    )


def _summary(result: Evaluation) -> dict[str, Any]:
    return {
        "result": result,
        "verdict": wording.verdict(result),
        "advice": wording.advice(result),
        "figures": tables.headline(result),
    }


def _check(result: Evaluation) -> DataCheck:
    """Of the training rows, or for a saved model of the test rows."""
    rows, total = result.predictions.rows, result.rows
    if result.examined is not None:
        rows, total = result.examined, result.training_rows or len(result.examined)
    sample = check_sample()
    sample.add(rows)
    sizes = rows.targets.sizes() if len(rows) >= total else np.empty(0)  # A sample makes classes look tiny.
    return check_rows(sample.rows(), result.classes, sizes, total, result.empty_rows, None)


def _bars(terms: list[tuple[str, float]]) -> list[tuple[str, int]]:
    """Each term with its bar's length in percent, from the longest."""
    longest = max((abs(weight) for _, weight in terms), default=0) or 1
    bars = [(term, round(100 * abs(weight) / longest)) for term, weight in terms[:_MOST_BARS]]
    return sorted(bars, key=lambda bar: -bar[1])


def _cards(topics: "Topics") -> list[dict[str, Any]]:
    return [
        topic | {"bars": _bars(list(zip(topic["terms"], topic["weights"], strict=True)))}
        for topic in topics.topics[:_MOST_TOPICS]
    ]
