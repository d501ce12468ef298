"""Gathering held-out scores into an `Evaluation`, with probabilities that were not calibrated on their own rows."""

from typing import Any

import numpy as np

from wordodds.methods.scorer import Scored
from wordodds.validation.calibration import Calibration, fit_calibration
from wordodds.validation.metrics import Totals
from wordodds.validation.results import Evaluation, Predictions
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import shuffled

_PARTS = 3
_LEAST_ROWS = 4


class Assessment:
    """With a `calibration`, every row gets it. Without, each third of the groups gets one fitted on the others."""

    def __init__(self, calibration: Calibration | None, usual_power: float = 0.0) -> None:
        self._calibrations = [] if calibration is None else [calibration]
        self._usual_power = usual_power
        self._totals = Totals()
        self._firsts: list[Predictions] = []  # Each row's first prediction; resampling gives it several.
        self._seen = np.empty(0, np.int64)

    def add(self, rows: Labelled, groups: np.ndarray, scored: Scored) -> None:
        parts = shuffled(groups, -2) % np.uint64(len(self._calibrations) or _PARTS)
        if not self._calibrations:
            self._calibrations = [
                self._fit(rows, scored, np.flatnonzero(parts != part)) for part in range(_PARTS)
            ]
        probabilities = np.empty_like(scored.scores)
        chosen = (
            np.empty(len(rows), np.int64)
            if rows.targets.sets is None
            else np.empty(probabilities.shape, bool)
        )
        for part, calibration in enumerate(self._calibrations):
            mine = scored.take(parts == part)
            probabilities[parts == part], chosen[parts == part] = (
                calibration.probabilities(mine),
                calibration.choose(mine),
            )
        self._totals.add(probabilities, chosen, rows.targets, scored.lengths)
        new = np.flatnonzero(~np.isin(rows.numbers, self._seen))
        self._seen = np.concatenate([self._seen, rows.numbers[new]])
        self._firsts.append(
            Predictions(rows.take(new), groups[new], scored.take(new), probabilities[new], chosen[new])
        )

    def evaluation(self, classes: np.ndarray, protocol: str, **details: Any) -> Evaluation:
        rows, groups, scored, probabilities, chosen = zip(*self._firsts, strict=True)
        predictions = Predictions(
            Labelled.join(list(rows)),
            np.concatenate(groups),
            Scored(*map(np.concatenate, zip(*scored, strict=True))),
            np.concatenate(probabilities),
            np.concatenate(chosen),
        )
        return Evaluation(
            classes.tolist(), self._totals, predictions, protocol, rows=len(self._seen), **details
        )

    def _fit(self, rows: Labelled, scored: Scored, some: np.ndarray) -> Calibration:
        if len(some) < _LEAST_ROWS:
            return Calibration.cautious(1.0, rows.targets)
        return fit_calibration(scored.take(some), rows.targets.take(some), self._usual_power)
