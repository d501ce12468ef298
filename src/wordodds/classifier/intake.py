"""Labelled rows from Python or from files, as the same batches of texts and class numbers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wordodds.corpus.texts import Texts, is_missing, items_of
from wordodds.methods.targets import Targets, class_array, encode_labels
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import plural, progress, warn
from wordodds.validation.sampling import Labelled, Sample

if TYPE_CHECKING:
    from wordodds.corpus.source import Source


def from_python(
    texts: Any, labels: Any, groups: Any = None, weights: Any = None, known: np.ndarray | None = None
) -> tuple[np.ndarray, Labelled]:
    """The sorted classes, `known` ones included, and the rows that have both a text and a label."""
    texts = Texts.of(texts)
    classes, targets = encode_labels(labels, weights, known)
    values = None if groups is None else items_of(groups, "groups")
    for name, column in (("labels", targets.codes), ("groups", values)):
        if column is not None and len(column) != len(texts):
            raise WordoddsError(f"There are {plural(len(texts), 'text')} but {len(column):,} {name}.")
    names = None if values is None else [None if is_missing(value) else str(value) for value in values]
    rows = Labelled(texts, targets, np.arange(1, len(texts) + 1), texts.hashes(), _group_hashes(names))
    blank = texts.blank()
    faults = {"without text": blank, "without a label": (targets.codes < 0) & ~blank}
    left_out = " and ".join(
        f"{plural(int(mask.sum()), 'row')} {fault}" for fault, mask in faults.items() if mask.any()
    )
    usable = ~blank & (targets.codes >= 0) & (True if targets.weights is None else targets.weights > 0)
    if not usable.any():
        raise WordoddsError(
            f"There is nothing to learn from or to score: {left_out or 'no rows were given'}."
        )
    if left_out:
        warn(f"Left out {left_out}.")
    if usable.all():
        return classes, rows
    rows = rows.take(np.flatnonzero(usable))
    present = (rows.targets.sizes() > 0) | np.array(
        [known is not None and label in known.tolist() for label in classes]
    )
    return classes[present], rows.renamed(np.cumsum(present) - 1, int(present.sum()))


def check_classes(classes: np.ndarray, rows: Labelled) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no class"
        raise WordoddsError(f"The labels hold {found}, and at least two are needed.")
    if rows.targets.sets is None and len(rows) >= 20 and len(classes) >= 0.9 * len(rows):
        raise WordoddsError(
            f"Nearly all the labels differ ({len(classes):,} in {plural(len(rows), 'row')}). "
            "They may be ids or amounts, or the texts and labels may be swapped."
        )


class FileLabels:
    """Numbers the labels of files as they come, matching them by their trimmed, case-folded spelling."""

    def __init__(self, known: np.ndarray | None = None) -> None:
        from wordodds.corpus.labels import LabelIndex

        self._known = [] if known is None else known.tolist()
        self.index = LabelIndex([str(label) for label in self._known])

    def batches(self, source: "Source", task: str = "Reading") -> Iterator[Labelled]:
        with progress(task, source.size) as advance:
            for batch in source.batches():
                yield self.encode(batch.texts, batch.labels, batch.groups, batch.rows)
                advance(batch.size)

    def encode(self, texts: Any, labels: Any, groups: Any, numbers: np.ndarray) -> Labelled:
        if labels is None:
            targets = Targets(np.zeros(len(numbers), np.int32), 1)
        elif hasattr(labels.type, "value_field"):
            starts, members = self.index.encode_lists(labels)
            targets = Targets.of_sets(starts, members, len(self.index))
        else:
            targets = Targets(self.index.encode(labels), 0)._replace(classes=len(self.index))
        texts = Texts.of(texts)
        return Labelled(texts, targets, numbers, texts.hashes(), _group_hashes(groups))

    def merge(self, other: "FileLabels") -> np.ndarray:
        """Take in another's labels, and return the code here of each."""
        return self.index.merge(other.index)

    def labels(self) -> list[Any]:
        """Each code's label. Those that a model brought keep their type."""
        return self._known + self.index.names[len(self._known) :]

    def sorted(self) -> tuple[np.ndarray, np.ndarray]:
        """The classes in order, and each code's place among them."""
        labels, order = self.labels(), self.index.order()
        if len(labels) == len(self._known):
            order = np.arange(len(labels))
        return class_array([labels[code] for code in order]), np.argsort(order).astype(np.int32)


def background_texts(background: Any, most_bytes: int) -> Texts | None:
    """Unlabelled texts from Python or an open source, or a sample of them if they are more than `most_bytes`."""
    if background is None:
        return None
    sample = Sample(most_bytes, most_bytes)
    for batch in (
        (batch.texts for batch in background.batches()) if hasattr(background, "layouts") else [background]
    ):
        texts = Texts.of(batch)
        texts = texts[~texts.blank()]
        sample.add(
            Labelled(
                texts, Targets(np.zeros(len(texts), np.int32), 1), np.zeros(len(texts), int), texts.hashes()
            )
        )
    rows = sample.rows()
    if not sample.complete:
        warn(f"To fit the memory budget, {len(rows):,} of the {sample.seen:,} unlabelled rows were used.")
    return rows.texts if len(rows) else None


def _group_hashes(values: Any) -> np.ndarray | None:
    if values is None:
        return None
    texts = Texts.of(values)
    return texts.hashes(1) * (texts.sizes > 0)
