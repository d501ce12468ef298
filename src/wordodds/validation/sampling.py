"""Labelled rows, and a bounded sample of any number of them.

The sample is the rows whose texts have the lowest hashes. So it holds every copy of a text or none, and it is the
same however the rows were ordered or cut into batches.
"""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from wordodds.corpus.texts import Texts
from wordodds.methods.targets import Targets

_LEAST_GROUPS = 20
_MOST_DISCOUNT = 8
_ALL = np.uint64(2**64 - 1)


@dataclass(frozen=True, eq=False)
class Labelled:
    texts: Texts
    targets: Targets
    numbers: np.ndarray  # Each row's place in the user's data, from 1.
    hashes: np.ndarray
    groups: np.ndarray | None = None  # A hash of each row's group value, and 0 for a row that has none.

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def join(cls, parts: "list[Labelled]") -> "Labelled":
        if len(parts) == 1:
            return parts[0]
        grouped = any(part.groups is not None for part in parts)
        groups = [np.zeros(len(part), np.uint64) if part.groups is None else part.groups for part in parts]
        return cls(
            Texts.join([part.texts for part in parts]),
            Targets.join([part.targets for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.hashes for part in parts]),
            np.concatenate(groups) if grouped else None,
        )

    def take(self, rows: np.ndarray) -> "Labelled":
        groups = None if self.groups is None else self.groups[rows]
        return Labelled(
            self.texts[rows], self.targets.take(rows), self.numbers[rows], self.hashes[rows], groups
        )

    def as_sets(self) -> "Labelled":
        """Rows of one label each, as rows that could have had several."""
        return replace(
            self, targets=Targets.of_sets(np.arange(len(self) + 1), self.targets.codes, self.targets.classes)
        )

    def renamed(self, places: np.ndarray, classes: int | None = None) -> "Labelled":
        return replace(self, targets=self.targets.renamed(places, classes))


class Sample:
    """Keeps every row while they cost at most `whole`, and after that, rows that cost about `part`.

    A row costs its bytes, but at least `least`, which bounds the rows, and at most `most`, which keeps enough.
    A very long one costs an eighth of its bytes, which bounds the memory.
    """

    def __init__(self, whole: int, part: int, least: int = 128, most: int = 2**40) -> None:
        self._whole, self._part, self._bounds = whole, part, (least, most)
        self._parts: list[Labelled] = []
        self._ceiling, self._cost = _ALL, 0
        self.seen, self.complete = 0, True

    def fits(self, rows: Labelled) -> bool:
        """Whether the sample would still hold every row with these added."""
        return self.complete and self._cost + self._costs(rows).sum() <= self._whole

    def add(self, rows: Labelled) -> None:
        self.seen, self.complete = self.seen + len(rows), self.fits(rows)
        if not self.complete and self._ceiling < _ALL:
            rows = rows.take(np.flatnonzero(rows.hashes <= self._ceiling))
        self._parts.append(rows)
        self._cost += int(self._costs(rows).sum())
        if not self.complete and self._cost > 1.25 * self._part:
            self._cut()
        elif not self.complete:
            self._parts[-1] = replace(rows, texts=rows.texts.copy())

    def merged(self, other: "Sample", places: np.ndarray) -> "Sample":
        """The sample of the rows of both, where the other's class `c` is `places[c]`."""
        both = copy(self)
        both._parts, both._ceiling = self._parts.copy(), min(self._ceiling, other._ceiling)
        both.complete = self.complete and other.complete
        for rows in other._parts:
            both.add(rows.renamed(places, int(places.max(initial=-1)) + 1))
        both.seen = self.seen + other.seen
        return both

    def rows(self) -> Labelled:
        if not self.complete:
            self._cut()
        self._parts = [Labelled.join(self._parts)]
        return self._parts[0]

    def _costs(self, rows: Labelled) -> np.ndarray:
        return np.maximum(np.clip(rows.texts.sizes, *self._bounds), rows.texts.sizes // _MOST_DISCOUNT)

    def _cut(self) -> None:
        rows = Labelled.join(self._parts)
        costs = self._costs(rows)
        # Sorting a few times the sample's share of the hashes is enough to place the cut.
        limit = min(int(self._ceiling), int(float(self._ceiling) * 3 * self._part / max(costs.sum(), 1)))
        for ceiling in (np.uint64(limit), self._ceiling):
            near = np.flatnonzero(rows.hashes <= ceiling)
            hashes, which = np.unique(rows.hashes[near], return_inverse=True)
            spent = np.cumsum(np.minimum(np.bincount(which, costs[near]), self._part / _LEAST_GROUPS))
            if len(spent) and spent[-1] > self._part:
                self._ceiling = hashes[np.searchsorted(spent, self._part, side="right") - 1]
                break
        rows = rows.take(np.flatnonzero(rows.hashes <= self._ceiling))
        self._parts, self._cost = [replace(rows, texts=rows.texts.copy())], int(self._costs(rows).sum())
        self._cost = min(self._cost, self._part)
