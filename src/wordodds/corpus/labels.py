"""Labels as written in files, matched by a key that ignores case and surrounding space."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wordodds.corpus.limits import MOST_CLASSES
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import note, plural, warn

if TYPE_CHECKING:  # Models match labels too, and must not wait for PyArrow to load.
    import pyarrow as pa

__all__ = ["MOST_CLASSES", "LabelIndex", "label_key"]

_FEWEST_ROWS_TO_JUDGE = 20
_NEARLY_ALL = 0.9
_MOST_SHOWN = 3
# East Asian keyboards type full-width twins of the ASCII characters.
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def label_key(label: str) -> str:
    """Labels with the same key are one class."""
    folded = unicodedata.normalize("NFD", label.strip().translate(_NARROW)).casefold()
    return unicodedata.normalize("NFC", folded)


class LabelIndex:
    """Gives each class a code, in order of first sight. `known` ones come first, spelled as given."""

    def __init__(
        self, known: Sequence[str] = (), *, description: str = "the label column", most: float = MOST_CLASSES
    ) -> None:
        self._description, self._most = description, most
        self._known = list(known)
        self._keys = [label_key(name) for name in known]
        self._spellings: list[Counter[str]] = [Counter() for _ in known]
        self._by_key = {key: code for code, key in reversed(list(enumerate(self._keys)))}
        # Classes that came from Python were never folded, so `A` and `a` may both be known.
        self._by_spelling = {name: code for code, name in enumerate(known)}
        self._rows = 0

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def names(self) -> list[str]:
        """Each class's commonest spelling, trimmed; a tie goes to the last by code point, as `pos`."""
        names = list(self._known)
        for spellings in self._spellings[len(names) :]:
            trimmed: Counter[str] = Counter()
            for spelling, count in spellings.items():
                trimmed[unicodedata.normalize("NFC", spelling.strip())] += count
            names.append(max(trimmed.items(), key=lambda item: item[::-1])[0])
        return names

    @property
    def counts(self) -> np.ndarray:
        """How many rows have each class."""
        return np.array([spellings.total() for spellings in self._spellings], np.int64)

    def order(self) -> np.ndarray:
        """The codes, sorted by key."""
        return np.array(sorted(range(len(self)), key=self._keys.__getitem__), np.int32)

    def encode(self, labels: pa.Array) -> np.ndarray:
        """Each label's code, and -1 for a null."""
        spellings, places, codes = self._look_up(labels)
        self._count(spellings, codes, places)
        self._rows += len(labels) - labels.null_count
        return codes[places]

    def encode_lists(self, labels: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Row `i` has `codes[offsets[i]:offsets[i + 1]]`, in the order written and without repeats."""
        from wordodds.corpus.arrays import numpy_column, present

        spellings, places, codes = self._look_up(labels.flatten())
        lengths = np.where(present(labels), numpy_column(labels.value_lengths()), 0)
        owners = np.repeat(np.arange(len(labels)), lengths)
        firsts = np.sort(np.unique(owners * (len(self) + 1) + codes[places] + 1, return_index=True)[1])
        firsts = firsts[codes[places[firsts]] >= 0]
        self._count(spellings, codes, places[firsts])
        self._rows += len(labels) - labels.null_count
        offsets = np.searchsorted(owners[firsts], np.arange(len(labels) + 1)).astype(np.int64)
        return offsets, codes[places[firsts]]

    def merge(self, other: LabelIndex) -> np.ndarray:
        """Add another index's classes and counts, and return the code here of each of its classes."""
        codes = np.array([self._code(name) for name in other.names], np.int32)
        for code, name, spellings in zip(codes, other.names, other._spellings, strict=True):
            self._spellings[code].update(spellings or {name: 0})
        self._rows += other._rows
        return codes

    def add(self, names: Sequence[str], rows: Iterable[float]) -> np.ndarray:
        """Take in a model's classes, as if each had been written in so many rows, and return their codes."""
        codes = [self._code(name) for name in names]
        for code, name, count in zip(codes, names, rows, strict=True):
            self._spellings[code][name] += round(count)
        return np.array(codes, np.int32)

    def check(self, column_description: str | None = None, *, limit: int | None = None) -> None:
        """Refuse labels from which nothing can be learned, and say which spellings were merged."""
        where = column_description or self._description
        if len(self) < 2:
            found = f"only one class, {self.names[0][:40]!r}" if len(self) else "no labels"
            if limit is not None:
                raise WordoddsError(
                    f"The first {plural(limit, 'row')} in {where} hold {found}. It may be sorted by label:"
                    " raise --limit or leave it out."
                )
            raise WordoddsError(
                f"There is {found}, in {where}, and at least two are needed. Add rows of another"
                " class, or choose another column with --label."
            )
        self.check_repeats(where)
        self.note_spellings()

    def check_repeats(self, where: str) -> None:
        """Refuse labels that, apart from the known ones, hardly ever recur."""
        seen = np.count_nonzero(self.counts[len(self._known) :])
        if self._rows >= _FEWEST_ROWS_TO_JUDGE and seen >= _NEARLY_ALL * self.counts.sum():
            raise WordoddsError(
                f"Nearly all labels differ in {where} ({seen:,} in {plural(self._rows, 'row')}), so it"
                " probably holds ids, amounts or the text itself. Choose the column of classes with --label."
            )

    def note_spellings(self) -> None:
        """Say which classes were written in more than one way, and which may be slips of the pen."""
        names = self.names
        for name, key in zip(names, self._keys, strict=True):
            if (bare := key.rstrip(".,;。")) != key and bare in self._by_key:
                warn(
                    f"Labels {name!r} and {names[self._by_key[bare]]!r} are separate classes."
                    " If they are one, mend the file."
                )
                break
        merged = [
            f"{', '.join(repr(spelling) for spelling in sorted(spellings)[:4])} as {name!r}"
            for name, spellings in zip(names, self._spellings, strict=True)
            if len(spellings) > 1
        ]
        if merged:
            more = f"; and {len(merged) - _MOST_SHOWN:,} more" if len(merged) > _MOST_SHOWN else ""
            note(f"Merged labels that differ in case or spacing: {'; '.join(merged[:_MOST_SHOWN])}{more}.")

    def _look_up(self, labels: pa.Array) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The distinct spellings, each label's place among them, and their codes. Nulls come last, as -1."""
        from wordodds.corpus.arrays import numpy_column, present

        encoded = labels.dictionary_encode()
        spellings = encoded.dictionary.to_pylist()
        places = numpy_column(encoded.indices)
        if labels.null_count:
            places = np.where(present(labels), places, len(spellings))
        return spellings, places, np.array([*map(self._code, spellings), -1], np.int32)

    def _count(self, spellings: list[str], codes: np.ndarray, places: np.ndarray) -> None:
        counts = np.bincount(places, minlength=len(codes)).tolist()
        for spelling, code, count in zip(spellings, codes.tolist(), counts, strict=False):
            self._spellings[code][spelling] += count

    def _code(self, spelling: str) -> int:
        if spelling not in self._by_spelling:
            key = label_key(spelling)
            if key not in self._by_key:
                if len(self) >= self._most:
                    raise WordoddsError(
                        f"There are more than {self._most:,} classes in {self._description}, the limit."
                        " It probably holds ids or text: choose the column of classes with --label."
                    )
                self._by_key[key] = len(self)
                self._keys.append(key)
                self._spellings.append(Counter())
            self._by_spelling[spelling] = self._by_key[key]
        return self._by_spelling[spelling]
