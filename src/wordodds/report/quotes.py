"""Documents for a page: the most confident mistakes, and a text coloured by its evidence."""

from typing import Any

import numpy as np

from wordodds.classifier.explanation import Explanation, explain
from wordodds.classifier.model import Model
from wordodds.report.safe_text import one_line
from wordodds.validation.results import Evaluation

_MISTAKES, _EXCERPT, _MOST_READ, _SHADES = 8, 360, 100_000, 3


def surest_mistakes(result: Evaluation) -> np.ndarray:
    """Places among the predictions, with one row for each text."""
    predictions = result.predictions
    wrong = np.flatnonzero(~predictions.right)
    wrong = wrong[np.sort(np.unique(predictions.rows.hashes[wrong], return_index=True)[1])]
    return wrong[np.argsort(-predictions.confidence[wrong], kind="stable")[:_MISTAKES]]


def mistake_cards(
    result: Evaluation, wrong: np.ndarray, model: Model | None, quotes: bool
) -> list[dict[str, Any]]:
    predictions, cards = result.predictions, []
    owners, codes = predictions.rows.targets.take(wrong).members()
    for place, (row, text) in enumerate(zip(wrong.tolist(), predictions.rows.texts[wrong], strict=True)):
        predicted, spans = result.classes[predictions.top[row]], []
        if quotes and model is None:
            spans = [(one_line(text, _EXCERPT), "")]
        elif quotes and model is not None:
            explanation = explain(model, text[:_MOST_READ], predicted)
            spans = coloured(explanation, _EXCERPT, 1 if explanation.toward == predicted else -1)
        cards.append(
            {
                "row": int(predictions.rows.numbers[row]),
                "label": ", ".join(str(result.classes[code]) for code in codes[owners == place]),
                "predicted": predicted,
                "probability": float(predictions.confidence[row]),
                "spans": spans,
            }
        )
    return cards


def coloured(explanation: Explanation, most: int, sign: int = 1) -> list[tuple[str, str]]:
    """Pieces of the text, each with its style. Of a long text, the `most` characters with the highest evidence."""
    if not explanation.spans:
        return []
    pieces = [piece for piece, _ in explanation.spans]
    values = sign * np.array([value for _, value in explanation.spans])
    starts, gathered = np.cumsum([0, *map(len, pieces)]), np.cumsum(np.r_[0, values])
    ends = np.maximum(
        np.searchsorted(starts, starts[:-1] + most, side="right") - 1, np.arange(len(pieces)) + 1
    )
    full = starts[:-1] <= max(starts[-1] - most, 0)
    first = int(np.argmax(np.where(full, gathered[ends] - gathered[:-1], -np.inf)))
    shown = values[first : ends[first]]
    shades = np.rint((_SHADES + 1) * np.sqrt(np.abs(shown) / (np.abs(shown).max() or 1)) - 0.9).astype(int)
    spans = [
        (piece[:most], f"{'for' if value > 0 else 'against'}{shade}" * (shade > 0))
        for piece, value, shade in zip(pieces[first : ends[first]], shown, shades.tolist(), strict=True)
    ]
    return [("… ", "")] * (first > 0) + spans + [(" …", "")] * int(ends[first] < len(pieces))
