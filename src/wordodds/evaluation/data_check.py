"""What looks wrong in labelled data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wordodds.classifier.auto import Search
from wordodds.classifier.classifier import Classifier
from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import map_folds, most_scores
from wordodds.classifier.intake import from_python
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import read_dataset
from wordodds.corpus.texts import Texts
from wordodds.methods.scorer import Scored
from wordodds.runtime.files import PathLike
from wordodds.runtime.notes import plural
from wordodds.text.analyzer import Analyzer
from wordodds.text.counts import cells_of
from wordodds.validation.calibration import fit_calibration
from wordodds.validation.sampling import Labelled, Sample
from wordodds.validation.splits import can_fold, k_fold

TINY_CLASS = 5
_GIVEAWAY_PRECISION, _GIVEAWAY_RECALL, _GIVEAWAY_DOCS = 0.97, 0.25, 8
_BY_CHANCE = 0.005
_UNLIKELY = 0.1  # A label is worth a look if it is less likely than this, and than a blind guess.
_SHOWN, _FOLDS = 20, 5
_SUSPECT_COLUMNS = ("row", "text", "label", "predicted", "label_probability")


@dataclass(eq=False)
class DataCheck:
    """Row numbers count from 1. `suspects` lists every checked row, from the likeliest to be mislabelled."""

    rows: int
    checked: int  # Fewer than `rows` if a sample was checked.
    empty: int = 0
    copies: int = 0
    conflicts: list[dict[str, Any]] = field(default_factory=list)
    tiny_classes: dict[Any, int] = field(default_factory=dict)
    giveaways: list[dict[str, Any]] = field(default_factory=list)
    suspects: list[dict[str, Any]] = field(default_factory=list)
    likely_mislabelled: int = 0  # How many of the first suspects are worth a look.

    def findings(self) -> list[str]:
        """A sentence for each kind of trouble. None quotes a document."""
        tiny = _firsts([f"“{label}” ({size})" for label, size in self.tiny_classes.items()], 8)
        terms = _firsts([f"“{row['term']}” for “{row['label']}”" for row in self.giveaways], 3)
        doubtful = self.likely_mislabelled
        sentences = {
            f"Left out for having no text: {plural(self.empty, 'row')}.": self.empty,
            f"Copies of another row's text: {plural(self.copies, 'row')}.": self.copies,
            f"Copies with different labels: {plural(len(self.conflicts), 'text')}.": self.conflicts,
            f"Classes with fewer than {TINY_CLASS} rows: {tiny}.": tiny,
            f"Words that nearly give the label away: {terms}. That is fine if "
            "the class is about them, but remove any that come from a header or a signature.": terms,
            f"Possibly mislabelled, and worth a look: {plural(doubtful, 'row')}.": doubtful,
        }
        return [sentence for sentence, found in sentences.items() if found]

    def to_dict(self) -> dict[str, Any]:
        """The findings, with the first of each long list."""
        firsts = {name: getattr(self, name)[:_SHOWN] for name in ("suspects", "conflicts")}
        return vars(self) | firsts | {"conflicting_texts": len(self.conflicts)}

    def save_suspects(self, path: PathLike) -> None:
        """Write `suspects` as a table, for review."""
        import pyarrow as pa

        from wordodds.corpus.arrays import arrow_column
        from wordodds.corpus.write import write_table

        columns = {name: [row[name] for row in self.suspects] for name in _SUSPECT_COLUMNS}
        arrays = [
            arrow_column(np.array(values) if name in ("row", "label_probability") else list(map(str, values)))
            for name, values in columns.items()
        ]
        write_table([pa.RecordBatch.from_arrays(arrays, list(columns))], path)

    def _repr_html_(self) -> str:
        from wordodds.report.page import check_fragment

        return check_fragment(self)

    def __repr__(self) -> str:
        return "\n".join(
            [f"Checked {plural(self.checked, 'row')}.", *(self.findings() or ["Nothing looks wrong."])]
        )


def _firsts(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + ", and others" * (len(items) > most)


def check_sample() -> Sample:
    return Sample(25_000_000, 8_000_000, most=20_000)


def check_data(texts: Any, labels: Any, *, seed: int = 0) -> DataCheck:
    """Find empty texts, copies, conflicting labels, tiny classes, giveaway words and likely mislabelled rows."""
    texts, sample = Texts.of(texts), check_sample()
    classes, rows = from_python(texts, labels)
    sample.add(rows)
    sizes = rows.targets.sizes()
    return check_rows(sample.rows(), classes.tolist(), sizes, len(rows), int(texts.blank().sum()), seed)


def check_rows(
    rows: Labelled, classes: list[Any], sizes: np.ndarray, total: int, empty: int, seed: int | None
) -> DataCheck:
    """Check a sample of `total` rows, whose classes have `sizes`. With no `seed` there are no suspects."""
    check = DataCheck(total, len(rows), empty, len(rows) - len(np.unique(rows.hashes)))
    check.tiny_classes = {
        classes[code]: int(size) for code, size in enumerate(sizes) if 0 < size < TINY_CLASS
    }
    if len(classes) < 2:
        return check
    check.conflicts = _conflicts(rows, classes)
    labels = np.fromiter(classes, object, rows.targets.classes)
    if seed is None or rows.targets.sets is not None:
        data = Dataset.read(rows, labels, Analyzer())
    else:
        plan = Plan.of(Classifier(seed=seed).get_params(deep=False))
        data, search = read_dataset(plan, rows, labels, None), plan.recipes[0]
        if (
            isinstance(search, Search)
            and can_fold(data.groups, data.targets.codes)
            and len(rows) * len(classes) <= most_scores()
        ):
            check.suspects = _suspects(search, data, seed)
            unlikely = min(_UNLIKELY, 1 / len(classes))
            check.likely_mislabelled = sum(row["label_probability"] < unlikely for row in check.suspects)
    check.giveaways = _giveaways(data.words_only())
    return check


def _conflicts(rows: Labelled, classes: list[Any]) -> list[dict[str, Any]]:
    _, which, counts = np.unique(rows.hashes, return_inverse=True, return_counts=True)
    copies = rows.take(np.flatnonzero(counts[which] > 1))
    labels: list[list[Any]] = [[] for _ in range(len(copies))]
    for row, code in zip(*(part.tolist() for part in copies.targets.members()), strict=True):
        labels[row].append(str(classes[code]))
    by_text: dict[str, dict[int, str]] = {}
    for text, number, mine in zip(copies.texts, copies.numbers.tolist(), labels, strict=True):
        by_text.setdefault(text, {})[number] = " ".join(sorted(mine))
    return [
        {"text": text, "rows": list(found), "labels": sorted(set(found.values()))}
        for text, found in by_text.items()
        if len(set(found.values())) > 1
    ]


def _giveaways(data: Dataset) -> list[dict[str, Any]]:
    (rows, codes), counts, vocabulary = data.targets.members(), data.counts(), data.vocabulary
    cells = cells_of(counts.select(rows, width=counts.width), codes)
    terms, sizes = (
        np.repeat(np.arange(vocabulary.size), np.diff(cells.starts)),
        data.targets.sizes()[cells.classes],
    )
    precision, recall = cells.docs / counts.column_totals()[1][terms], cells.docs / sizes
    # In a class that has nearly all the rows, any common word is precise. It must beat the class's share.
    share = sizes / len(data)
    found = np.flatnonzero(
        (precision >= np.maximum(_GIVEAWAY_PRECISION, 1 - 0.1 * (1 - share)))
        & (recall >= _GIVEAWAY_RECALL)
        & (cells.docs >= _GIVEAWAY_DOCS)
        & (share**cells.docs < _BY_CHANCE)
    )
    found = found[np.lexsort((-cells.docs[found], -(recall * precision)[found]))][: 5 * _SHOWN]
    return [
        {
            "term": term,
            "label": data.classes[cells.classes[cell]],
            "rows": int(cells.docs[cell]),
            "share_of_class": float(recall[cell]),
            "precision": float(precision[cell]),
        }
        for term, cell in zip(vocabulary.names(terms[found]), found, strict=True)
    ]


def _suspects(search: Search, data: Dataset, seed: int) -> list[dict[str, Any]]:
    """Rows by the probability of their label under models of the other rows.

    Wrong labels vouch for each other. So a second round, on other folds, trains without the first one's suspects,
    and a row gets the geometric mean of the two rounds' probabilities.
    """
    codes, every = data.targets.codes, np.arange(len(data))

    def probabilities(scored: Scored) -> np.ndarray:
        return fit_calibration(scored, data.targets, search.usual_power).probabilities(scored)

    blend, scored, _ = search.search(data, k_fold(data.groups, codes, _FOLDS, seed))
    first, folds = probabilities(scored), k_fold(data.groups, codes, _FOLDS, seed + 1)
    doubted = (first[every, codes] < _UNLIKELY) & (first.argmax(axis=1) != codes)
    sizes = np.bincount(codes)
    # A rare or hard class must keep its examples.
    doubted &= (2 * np.bincount(codes, doubted) < sizes)[codes]

    def refit(fold: int) -> None:
        held, fitted = folds == fold, blend.fit(data.take((folds != fold) & ~doubted))
        scored.scores[held], scored.lengths[held] = fitted.score(data.take(held))

    map_folds(refit, np.unique(folds).tolist(), data)
    both = np.sqrt(first * probabilities(scored))
    order = np.argsort(both[every, codes], kind="stable")
    columns = (
        data.labelled.numbers[order].tolist(),
        data.labelled.texts[order],
        data.classes[codes[order]],
        data.classes[both.argmax(axis=1)[order]],
        both[order, codes[order]].tolist(),
    )
    return [dict(zip(_SUSPECT_COLUMNS, row, strict=True)) for row in zip(*columns, strict=True)]
