"""Held-out predictions as tables for people to read."""

from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.corpus.arrays import arrow_column, masked_column
from wordodds.runtime.rows import offsets_of
from wordodds.validation.predictions import Predictions


def label_column(classes: list[Any], chosen: np.ndarray, shown: np.ndarray | None = None) -> pa.Array:
    """Each row's label, or null where it is not `shown`; or from a table of booleans, each row's list of labels."""
    names = arrow_column([str(label) for label in classes])
    if chosen.ndim == 1:
        return names.take(masked_column(chosen, shown))
    offsets = offsets_of(chosen.sum(axis=1)).astype(np.int32)
    return pa.ListArray.from_arrays(
        arrow_column(offsets), names.take(arrow_column(np.nonzero(chosen)[1].copy()))
    )


def predictions_table(predictions: Predictions, classes: list[Any]) -> pa.RecordBatch:
    targets = predictions.rows.targets
    columns = {
        "row": arrow_column(predictions.rows.numbers),
        "text": arrow_column(list(predictions.rows.texts)),
        "label": label_column(classes, targets.codes if targets.sets is None else targets.indicator()),
        "predicted": label_column(classes, predictions.chosen),
        "probability": arrow_column(predictions.confidence),
    }
    if targets.sets is None:
        known = np.pad(
            predictions.probabilities, ((0, 0), (0, len(classes) - predictions.probabilities.shape[1]))
        )
        columns["label_probability"] = arrow_column(known[np.arange(len(known)), targets.codes])
    table = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
    return table.take(arrow_column(np.argsort(predictions.rows.numbers, kind="stable")))
