"""Which terms to keep. Every bound is inclusive."""

import math
from dataclasses import asdict, dataclass
from fractions import Fraction

import numpy as np

from wordodds.runtime.errors import WordoddsError, share, whole_number
from wordodds.runtime.notes import plural

# These remove nothing, even where row weights make a count less than 1.
_IDLE = {"min_count": (0, 1), "min_docs": (0, 1), "min_doc_share": (0,), "max_doc_share": (1,)}


@dataclass(frozen=True)
class Pruning:
    min_count: int | None = None
    max_count: int | None = None
    min_docs: int | None = None
    max_docs: int | None = None
    min_doc_share: float | None = None
    max_doc_share: float | None = None
    max_terms: int | None = None

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            least = 0 if name.startswith("min") else 1
            object.__setattr__(
                self, name, share(name, value) if "share" in name else whole_number(name, value, least)
            )

    def given(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def active(self) -> bool:
        """Whether any rule could remove a term."""
        return any(value not in _IDLE.get(name, ()) for name, value in self.given().items())

    @property
    def needs_docs(self) -> bool:
        return any("doc" in name for name in self.given())

    def bounds(self, documents: float) -> np.ndarray:
        """The least and most occurrences, then the least and most documents, among so many documents."""
        bounds = np.array([0, math.inf, 0, math.inf])
        for name, bound in self._rules(documents).items():
            place = 2 * ("doc" in name) + name.startswith("max")
            bounds[place] = (min if name.startswith("max") else max)(bounds[place], bound)
        return bounds

    def mask(self, counts: np.ndarray, docs: np.ndarray, documents: float) -> np.ndarray:
        """The terms that occur and pass. `max_terms` keeps the most frequent, and in a tie the earlier columns."""
        kept = counts > 0
        for failed in self._failures(counts, docs, documents).values():
            kept &= ~failed
        if self.max_terms is not None and kept.sum() > self.max_terms:
            floor = np.partition(counts[kept], -self.max_terms)[-self.max_terms]
            tied = np.flatnonzero(kept & (counts == floor))
            kept &= counts > floor
            kept[tied[: self.max_terms - kept.sum()]] = True
        return kept

    def checked_mask(self, counts: np.ndarray, docs: np.ndarray, documents: float) -> np.ndarray:
        """`mask`, or an error that says why no term is left."""
        kept, present = self.mask(counts, docs, documents), counts > 0
        if kept.any():
            return kept
        if not present.any():
            raise WordoddsError(
                "The texts hold no terms. Check the text column, and the tokens and stop_words options."
            )
        failures = self._failures(counts, docs, documents)
        removed = [
            f"{name}={getattr(self, name)} removed {(failed & present).sum():,}"
            for name, failed in failures.items()
        ]
        raise WordoddsError(
            f"Pruning left none of the {plural(int(present.sum()), 'term')}: {', '.join(removed)}. Loosen it."
        )

    def _rules(self, documents: float) -> dict[str, float]:
        rules = {name: value for name, value in self.given().items() if value not in _IDLE.get(name, ())}
        rules.pop("max_terms", None)
        for name in rules.keys() & {"min_doc_share", "max_doc_share"}:
            # As the decimal that was written: in floating point, 0.07 * 100 is more than 7.
            rules[name] = float(Fraction(repr(rules[name])) * Fraction(documents))
        return rules

    def _failures(self, counts: np.ndarray, docs: np.ndarray, documents: float) -> dict[str, np.ndarray]:
        failures = {}
        for name, bound in self._rules(documents).items():
            measure = docs if "doc" in name else counts
            failures[name] = measure > bound if name.startswith("max") else measure < bound
        return failures
