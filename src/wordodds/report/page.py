"""The HTML report, and what results look like in a notebook. Plain data first; then a template that escapes it."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wordodds import __version__
from wordodds.classifier.explanation import Explanation, explain
from wordodds.classifier.strongest import strongest_terms
from wordodds.evaluation.data_check import check_rows, check_sample
from wordodds.report import wording
from wordodds.report.safe_text import one_line, visible
from wordodds.runtime.files import PathLike, atomic_path
from wordodds.validation.results import Evaluation

if TYPE_CHECKING:
    from wordodds.evaluation.topics import Topics

_MISTAKES, _EXCERPT, _MOST_CLASSES, _MOST_TOPICS, _SHOWN_CLASSES = 10, 520, 300, 200, 12
_CAPTIONS = {
    "confusion": "Off the diagonal are the mistakes.",
    "log_odds": "Boxes hold half of the rows, and whiskers 95%. The decision flips at about zero.",
    "coverage": "What is gained by leaving the least certain rows to a person. Dots mark 90, 95 and 99%.",
    "learning_curve": "If the blue line is still rising, more labelled rows will help.",
    "probabilities": "Calibration rescales the raw probabilities, and never changes a label.",
    "reliability": "On the dashed line, a probability of 80% is right 80% of the time.",
    "roc": "In brackets, the area under each curve.",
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
    environment.filters.update(percent=wording.percent, line=one_line)
    environment.globals.update(version=__version__, shown_classes=_SHOWN_CLASSES)
    return environment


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

    predictions = result.predictions
    wrong = np.flatnonzero(~predictions.right)
    wrong = wrong[np.unique(predictions.rows.hashes[wrong], return_index=True)[1]]
    wrong = wrong[np.argsort(-predictions.confidence[wrong], kind="stable")[:_MISTAKES]]
    assert result.model_without is not None
    model = result.model_without(predictions.rows.hashes[wrong])
    owners, codes = predictions.rows.targets.take(wrong).members()
    mistakes = []
    for place, (row, text) in enumerate(zip(wrong.tolist(), predictions.rows.texts[wrong], strict=True)):
        predicted = result.classes[predictions.top[row]]
        readable = quotes and not (model.analyzer.tokens == "custom" and model.analyzer.tokenizer is None)
        mistakes.append(
            {
                "row": int(predictions.rows.numbers[row]),
                "label": ", ".join(str(result.classes[code]) for code in codes[owners == place]),
                "predicted": predicted,
                "probability": float(predictions.confidence[row]),
                "spans": _coloured(explain(model, text[:100_000], predicted), _EXCERPT, True)
                if readable
                else [],
            }
        )

    sample = check_sample()
    sample.add(examined := result.examined or predictions.rows)
    check = check_rows(
        sample.rows(), result.classes, examined.targets.sizes(), len(examined), result.empty_rows, None
    )
    terms = dict(list(strongest_terms(model, 10).items())[:_MOST_CLASSES])
    page = _render(
        "evaluation",
        **_summary(result),
        plots=[
            (Markup(svg_of(figure_of(result, name))), _CAPTIONS[name])
            for name in available(result)
            if name != "terms"
        ],
        classes=wording.class_table(result, _MOST_CLASSES),
        confusions=wording.confusion_table(result, 2) if len(result.classes) > 2 else None,
        details=wording.detail_tables(result),
        terms=[(label, _bars(mine)) for label, mine in terms.items()],
        mistakes=mistakes,
        check=check,
        check_tables=wording.check_tables(check, 6, quotes),
        quotes=quotes,
        command=command,
    )
    _write(path, page)


def save_topics(topics: "Topics", path: PathLike, *, quotes: bool = True, command: str | None = None) -> None:
    _write(path, _render("topics", topics=topics, cards=_cards(topics), quotes=quotes, command=command))


def evaluation_fragment(result: Evaluation) -> str:
    tables = [wording.class_table(result), *wording.detail_tables(result)]
    return _render("fragment", kind="evaluation", **_summary(result), tables=tables)


def explanation_fragment(explanation: Explanation) -> str:
    spans, table = _coloured(explanation, 20_000, False), wording.explanation_table(explanation, 12)
    return _render("fragment", kind="explanation", explanation=explanation, spans=spans, tables=[table])


def topics_fragment(topics: "Topics") -> str:
    return _render("fragment", kind="topics", cards=_cards(topics), tables=[])


def _summary(result: Evaluation) -> dict[str, Any]:
    return {
        "result": result,
        "verdict": wording.verdict(result),
        "advice": wording.advice(result),
        "figures": wording.headline(result),
    }


def _bars(terms: list[tuple[str, float]]) -> list[tuple[str, int]]:
    """Each term with its bar's length in percent."""
    longest = max((abs(weight) for _, weight in terms), default=0) or 1
    return [(term, round(100 * abs(weight) / longest)) for term, weight in terms]


def _cards(topics: "Topics") -> list[dict[str, Any]]:
    return [
        {
            "classes": [],
            "opposite_terms": [],
            **topic,
            "bars": _bars(list(zip(topic["terms"], topic["weights"], strict=True))[:20]),
        }
        for topic in topics.topics[:_MOST_TOPICS]
    ]


def _coloured(explanation: Explanation, most: int, toward_label: bool) -> list[tuple[str, str]]:
    """Pieces of the text, each with its style. Of a long text, the stretch with the most evidence for the label."""
    pieces, values = (
        [piece for piece, _ in explanation.spans],
        np.array([value for _, value in explanation.spans]),
    )
    if not pieces:
        return []
    for_label = values if explanation.label == explanation.toward else -values
    starts, gathered = np.cumsum([0, *map(len, pieces)]), np.cumsum(np.r_[0, for_label])
    ends = np.maximum(
        np.searchsorted(starts, starts[:-1] + most, side="right") - 1, np.arange(len(pieces)) + 1
    )
    first = int(
        np.argmax(np.where(starts[:-1] <= max(starts[-1] - most, 0), gathered[ends] - gathered[:-1], -np.inf))
    )
    shown = (for_label if toward_label else values)[first : ends[first]]
    depths = np.rint(4 * np.sqrt(np.abs(shown) / (np.abs(shown).max() or 1)) - 0.6).astype(int).tolist()
    styles = [
        f"{'for' if value > 0 else 'against'}{depth}" * (depth > 0)
        for value, depth in zip(shown, depths, strict=True)
    ]
    spans = [(piece[:most], style) for piece, style in zip(pieces[first : ends[first]], styles, strict=True)]
    return [("… ", "")] * (first > 0) + spans + [(" …", "")] * int(ends[first] < len(pieces))
