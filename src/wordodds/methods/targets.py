"""Labels from Python as class numbers, and those numbers as what a method learns from."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from wordodds.corpus.limits import MOST_CLASSES
from wordodds.corpus.texts import is_missing, items_of
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.rows import Rows, offsets_of
from wordodds.text.counts import cells_of


class Targets(NamedTuple):
    """Each row's class, or -1 if it has no label. A multi-label row has its `sets`, and `codes` has its first."""

    codes: np.ndarray  # int32
    classes: int
    sets: Rows | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of_sets(cls, starts: np.ndarray, members: np.ndarray, classes: int) -> "Targets":
        sets = Rows(starts, members.astype(np.uint32), np.ones(len(members), np.float32), classes)
        # An empty set is a label too: it says that none applies.
        return cls(
            np.where(np.diff(starts) > 0, np.r_[members, 0][starts[:-1]], 0).astype(np.int32), classes, sets
        )

    @classmethod
    def join(cls, parts: "list[Targets]") -> "Targets":
        classes = max(part.classes for part in parts)
        sets = [part.sets._replace(width=classes) for part in parts if part.sets is not None]
        weights = [part.weights for part in parts if part.weights is not None]
        codes = np.concatenate([part.codes for part in parts])
        return cls(
            codes, classes, Rows.stack(sets) if sets else None, np.concatenate(weights) if weights else None
        )

    def take(self, rows: np.ndarray) -> "Targets":
        sets = None if self.sets is None else self.sets.select(rows, width=self.classes)
        return Targets(
            self.codes[rows], self.classes, sets, None if self.weights is None else self.weights[rows]
        )

    def renamed(self, places: np.ndarray, classes: int | None = None) -> "Targets":
        """With class `c` as `places[c]`."""
        classes, places = len(places) if classes is None else classes, places.astype(np.int32)
        sets = None if self.sets is None else self.sets.select(renumber=places, width=classes)
        return Targets(np.r_[places, np.int32(-1)][self.codes], classes, sets, self.weights)

    def members(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a row and a class that it has."""
        if self.sets is None:
            return np.arange(len(self.codes)), self.codes
        return self.sets.owners(), self.sets.columns.view(np.int32)

    def has(self, chosen: np.ndarray) -> np.ndarray:
        """Whether each row has the class chosen for it."""
        rows, classes = self.members()
        return np.bincount(rows, chosen[rows] == classes, len(self.codes)) > 0

    def sizes(self) -> np.ndarray:
        """The weight of each class's rows."""
        rows, classes = self.members()
        return np.bincount(
            classes, None if self.weights is None else self.weights[rows], self.classes
        ).astype(float)

    def term_docs(self, matrix: Rows) -> Rows:
        """Terms by classes: the weight of the rows that have both."""
        rows, classes = self.members()
        cells = cells_of(matrix, classes, None if self.weights is None else self.weights[rows], rows)
        return Rows(cells.starts, cells.classes, cells.docs, self.classes)

    def indicator(self) -> np.ndarray:
        table = np.zeros((len(self.codes), self.classes), bool)
        table[self.members()] = True
        return table

    def weighted(self, class_weights: str | np.ndarray | None) -> "Targets":
        """With each row's weight times its class's. "balanced" gives every class the same total."""
        if class_weights is None:
            return self
        if self.sets is not None:
            raise WordoddsError("class_weight needs one label a row. With several, weigh the rows instead.")
        if isinstance(class_weights, str):
            sizes = self.sizes()
            class_weights = sizes.sum() / np.count_nonzero(sizes) / np.where(sizes > 0, sizes, 1)
        return self._replace(
            weights=class_weights[self.codes] * (1 if self.weights is None else self.weights)
        )


def encode_labels(
    labels: Any, weights: Any = None, known: np.ndarray | None = None
) -> tuple[np.ndarray, Targets]:
    """The sorted classes, `known` ones included, and each row's. Labels are compared as they are, never folded."""
    items = items_of(labels, "labels")
    first = next((item for item in items if not is_missing(item)), None)
    multi = isinstance(first, list | tuple | set | frozenset | np.ndarray)
    try:
        sets = [_as_set(item) for item in items] if multi else []
        flat = list(chain.from_iterable(sets)) if multi else items
        distinct: dict[Any, int] = defaultdict(count().__next__)  # Numbers each label when it is first met.
        met = np.fromiter(map(distinct.__getitem__, flat), np.int32, len(flat))
    except TypeError:
        raise WrongTypeError(
            "Give each row one label, or each row a list of labels, but not a mixture."
        ) from None
    present = [
        label
        for label in dict.fromkeys(chain([] if known is None else known.tolist(), distinct))
        if not is_missing(label) and not (isinstance(label, str) and label == "")
    ]
    if len(present) > MOST_CLASSES:
        raise WordoddsError(
            f"The labels hold {len(present):,} classes, and the limit is {MOST_CLASSES:,}. "
            "They may be ids or amounts, or the texts and labels may be swapped."
        )
    classes = sorted_classes(present)
    places = dict(zip(classes, range(len(classes)), strict=True))
    codes = np.array([places.get(label, -1) for label in distinct], np.int32)[met]
    if multi:
        targets = Targets.of_sets(
            offsets_of(np.array([len(labels) for labels in sets], np.int64)), codes, len(classes)
        )
        targets.codes[[is_missing(item) for item in items]] = -1
    else:
        targets = Targets(codes, len(classes))
    plain = isinstance(labels, np.ndarray) and labels.dtype.kind != "O" and known is None
    return np.array(classes, labels.dtype) if plain else class_array(classes), targets._replace(
        weights=None if weights is None else _checked_weights("sample_weight", weights, len(items))
    )


def sorted_classes(classes: list[Any]) -> list[Any]:
    try:
        return sorted(classes)
    except TypeError:
        return sorted(classes, key=lambda label: (type(label).__name__, str(label)))


def class_array(classes: list[Any]) -> np.ndarray:
    """Numbers of one type as an array of that type; anything else as it is."""
    kinds = {type(label) for label in classes}
    if len(kinds) == 1 and issubclass(kinds.pop(), bool | int | float | np.number | np.bool_):
        array = np.array(classes)
        if array.tolist() == classes:
            return array
    return np.fromiter(classes, object, len(classes))


def per_class(name: str, given: Any, classes: np.ndarray, default: float | None) -> np.ndarray:
    """A number for each class, from a mapping or from a sequence in the order of the classes."""
    if isinstance(given, Mapping):
        labels = classes.tolist()
        if strange := [label for label in given if label not in labels]:
            raise WordoddsError(f"{name} names {strange[0]!r}, which is not a class. They are {labels[:10]}.")
        if default is None and (absent := [label for label in labels if label not in given]):
            raise WordoddsError(f"{name} has no value for the class {absent[0]!r}.")
        given = [given.get(label, default) for label in labels]
    values = _checked_weights(name, given, len(classes))
    if not values.all():
        raise WordoddsError(f"{name} must be above 0 for every class.")
    return values


def _as_set(item: Any) -> list[Any]:
    if isinstance(item, str):
        raise TypeError
    labels = (
        [] if is_missing(item) else sorted_classes(list(item)) if isinstance(item, set | frozenset) else item
    )
    return [
        label for label in dict.fromkeys(items_of(labels, "labels")) if not is_missing(label) and label != ""
    ]


def _checked_weights(name: str, given: Any, size: int) -> np.ndarray:
    try:
        values = np.array(items_of(given, "numbers"), float)
    except (TypeError, ValueError):
        raise WordoddsError(f"{name} must be numbers, not {str(given)[:60]!r}.") from None
    if values.shape != (size,):
        raise WordoddsError(f"{name} has {len(values):,} values, but {size:,} are needed.")
    if not np.isfinite(values).all() or (values < 0).any() or not values.any():
        raise WordoddsError(f"{name} must be finite, not negative, and not all zero.")
    return values
