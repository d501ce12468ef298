"""Gathering held-out scores into an `Evaluation`, with probabilities that were not calibrated on their own rows."""

from typing import Any

import numpy as np

from wordodds.methods.scorer import Scored
from wordodds.runtime.threads import parallel_map
from wordodds.validation.calibration import Calibration, fit_calibration
from wordodds.validation.metrics import Totals
from wordodds.validation.predictions import Predictions
from wordodds.validation.results import Evaluation
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import shuffled

_PARTS = 3
_LEAST_ROWS = 4
_WORTH_THREADS = 50_000  # Scores.


class Assessment:
    """With a `calibration`, every row gets it. Without, each third of the groups gets one fitted on the others."""

    def __init__(self, calibration: Calibration | None, usual_power: float = 0.0) -> None:
        self._calibrations = [] if calibration is None else [calibration]
        self._usual_power = usual_power
        self._totals = Totals()
        self._firsts: list[Predictions] = []  # Each row's first prediction; resampling gives it several.
        self._seen = np.empty(0, np.int64)

    def add(self, rows: Labelled, groups: np.ndarray, scored: Scored) -> None:
        """One pass over some rows, each at most once."""
        count = len(self._calibrations) or _PARTS
        parts, probabilities = shuffled(groups, -2) % np.uint64(count), np.empty_like(scored.scores)
        single = rows.targets.sets is None
        chosen = np.empty(len(rows), np.int64) if single else np.empty(probabilities.shape, bool)

        def calibrate(part: int) -> Calibration:
            mine = parts == part
            calibration = self._calibrations[part] if self._calibrations else self._fit(rows, scored, ~mine)
            own = scored.take(mine)
            probabilities[mine], chosen[mine] = calibration.probabilities(own), calibration.choose(own)
            return calibration

        large = scored.scores.size > _WORTH_THREADS
        self._calibrations = (
            parallel_map(calibrate, range(count)) if large else [*map(calibrate, range(count))]
        )
        predictions, new = Predictions(rows, groups, scored, probabilities, chosen), None
        if self._firsts:
            new = ~np.isin(rows.numbers, self._seen)
        self._totals.add(predictions, new)
        self._firsts.append(predictions if new is None else predictions.take(np.flatnonzero(new)))
        self._seen = np.concatenate([self._seen, self._firsts[-1].rows.numbers])

    def evaluation(self, classes: np.ndarray, protocol: str, **details: Any) -> Evaluation:
        predictions = Predictions.join(self._firsts)
        details = {"rows": len(self._seen), "resampled": True, **details}
        return Evaluation(classes.tolist(), self._totals, predictions, protocol, **details)

    def _fit(self, rows: Labelled, scored: Scored, mask: np.ndarray) -> Calibration:
        some = np.flatnonzero(mask)
        if len(some) < _LEAST_ROWS:
            return Calibration.cautious(1.0, rows.targets)
        return fit_calibration(scored.take(some), rows.targets.take(some), self._usual_power)
