"""Adding to naive Bayes models: more rows, or other models. Both are sums of count tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import held_out, usual_folds
from wordodds.classifier.model import Model
from wordodds.classifier.plan import Plan, options_from_json
from wordodds.classifier.recipes import Counts, Named
from wordodds.classifier.training import estimate_sample
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import note, warn
from wordodds.text.counting import TermCounter
from wordodds.text.counts import TermCounts
from wordodds.text.ngram_counting import Cells
from wordodds.text.pruning import Pruning
from wordodds.validation.calibration import Calibration, fit_calibration
from wordodds.validation.sampling import Labelled
from wordodds.validation.splits import NEVER
from wordodds.validation.subtraction import CountTable

_LEAST_TO_CALIBRATE = 100


class Update:
    """Gathers batches, whose first class numbers are the model's own, to add to a model."""

    def __init__(self, model: Model, name: str = "This model") -> None:
        self._model, self._recipe = model, _recipe_of(model, name)
        self._counter, self._sample = TermCounter(model.analyzer, self._recipe.binary), estimate_sample()
        self._class_docs = np.zeros(len(model.classes))

    def add(self, rows: Labelled) -> None:
        if rows.targets.sets is not None:
            raise WordoddsError("The new rows have several labels each, and the model gives one.")
        sizes = rows.targets.sizes()
        self._class_docs = np.pad(self._class_docs, (0, len(sizes) - len(self._class_docs))) + sizes
        self._counter.add(rows.texts, rows.targets.codes, rows.targets.weights)
        self._sample.add(rows)

    def finish(self, classes: np.ndarray, places: np.ndarray) -> Model:
        """The larger model. The batches' class `c` is `classes[places[c]]`."""
        model, recipe, new = self._model, self._recipe, self._counter.finish()
        old, class_docs = _counts_of(model, recipe, places, len(classes))
        if recipe.pruning.active:
            warn("The model is pruned, so it keeps its vocabulary: new words are not added.")
            new = new.within(model.vocabulary)
        class_docs[places[: len(self._class_docs)]] += self._class_docs
        total = old + new.with_classes(places)
        calibration = self._calibration(total, class_docs, classes, places) or model.calibration
        rows = model.about["rows"] + self._sample.seen
        return _rebuilt(model, recipe, total, class_docs, classes, calibration, rows)

    def _calibration(
        self, total: TermCounts, class_docs: np.ndarray, classes: np.ndarray, places: np.ndarray
    ) -> Calibration | None:
        """Each tenth of the new rows is scored as if it were added last.

        The old model's scores would be held out too, but those of a much smaller model are on another scale.
        """
        rows, options = self._sample.rows().renamed(places), self._model.about["options"]
        if not options["calibrate"]:
            return None
        if len(np.unique(rows.hashes)) < _LEAST_TO_CALIBRATE or len(np.unique(rows.targets.codes)) < 2:
            note(
                f"The model keeps its calibration: a new one needs {_LEAST_TO_CALIBRATE} new texts, "
                "of two classes or more."
            )
            return None
        recipe = replace(self._recipe, pruning=Pruning())  # The vocabulary is settled.
        table = CountTable.of(total.cells, recipe.binary, class_docs)
        data = Dataset.read(rows, classes, self._model.analyzer).within(total.vocabulary, table)
        if (folds := usual_folds(recipe, data, options["seed"])) is None:
            return None
        targets = rows.targets.take(np.flatnonzero(folds != NEVER))
        return fit_calibration(held_out([recipe], data, folds)[0], targets, recipe.usual_power)


def merge_models(
    models: Sequence[Model], names: Sequence[str], classes: np.ndarray, places: Sequence[np.ndarray]
) -> Model:
    """The sum of models, where class `c` of model `m` is `classes[places[m][c]]`."""
    recipes = [_recipe_of(model, name) for model, name in zip(models, names, strict=True)]
    first = _settings(recipes[0], models[0])
    for recipe, model, name in zip(recipes, models, names, strict=True):
        for option, value in _settings(recipe, model).items():
            if value != first[option]:
                raise WordoddsError(
                    f"The models cannot be merged: {option} {_difference(first[option], value, names[0], name)}. "
                    "Train them with the same options."
                )
    if recipes[0].pruning.active:
        warn(
            "The models are pruned, so they keep their vocabularies: a term has no counts from a model "
            "that dropped it."
        )
    parts = [
        _counts_of(model, recipes[0], mine, len(classes)) for model, mine in zip(models, places, strict=True)
    ]
    tables, class_docs = [table for table, _ in parts], np.sum([sizes for _, sizes in parts], axis=0)
    while len(tables) > 1:
        tables.append(tables.pop(0) + tables.pop(0))
    calibration = Calibration.most_cautious(model.calibration for model in models)
    if first["calibrate"] and len(models) > 1:
        note(
            "The sum takes the most cautious of the models' calibrations, so its probabilities may be too modest. "
            f"Updating it with {_LEAST_TO_CALIBRATE} new rows or more fits a new one."
        )
    rows = sum(model.about["rows"] for model in models)
    return _rebuilt(models[0], recipes[0], tables[0], class_docs, classes, calibration, rows)


def _recipe_of(model: Model, name: str) -> Named:
    """How a model's counts become weights, or an error if it is more than counts."""
    recipe = None if model.counts is None else Plan.of(options_from_json(model.about["options"])).recipes[0]
    if not isinstance(recipe, Named) or not recipe.subtracts:
        raise WordoddsError(
            f"{name} ({model.about['description']}) keeps no counts to add to. Train on all the rows at once, "
            "or name a naive Bayes method, such as multinomial, without TF-IDF, topics, class weights or a size limit."
        )
    return recipe


def _settings(recipe: Named, model: Model) -> dict[str, Any]:
    """All that must agree in models that are added, with defaults spelt out."""
    method: Any = recipe.method
    return {
        "method": method.name,
        "smoothing": method.k,
        "weighting": "binary" if recipe.binary else "counts",
        "priors": method.priors or ("uniform" if len(method.fixed_priors(model.classes)) else "learned"),
        "calibrate": model.about["options"]["calibrate"],
        **model.analyzer.settings(),
        "stop_words": frozenset(model.analyzer.stop_words),
        **vars(recipe.pruning if recipe.pruning.active else Pruning()),
    }


def _difference(one: Any, two: Any, first: str, second: str) -> str:
    if isinstance(one, frozenset):
        word = min(one ^ two)
        return f"has {word!r} in {first if word in one else second} but not in {second if word in one else first}"
    one, two = ("not set" if value is None else str(value)[:60] for value in (one, two))
    return f"is {one} in {first} but {two} in {second}"


def _counts_of(
    model: Model, recipe: Named, places: np.ndarray, classes: int
) -> tuple[TermCounts, np.ndarray]:
    """A model of presence has only counts of documents, which then stand for its occurrences too."""
    assert model.counts is not None
    mine, class_docs = places[: len(model.classes)], np.zeros(classes)
    if len(np.unique(mine)) < len(mine):
        raise WordoddsError(
            "A model has classes that differ only in case or spacing, which labels in files cannot tell apart. "
            "Add to it in Python, with partial_fit or merge."
        )
    class_docs[mine], table = model.counts.class_docs, model.counts.table
    cells = Cells(*table[:3], table.values if recipe.binary else np.empty(0))
    return TermCounts(model.vocabulary, cells).with_classes(mine), class_docs


def _rebuilt(
    model: Model,
    recipe: Named,
    total: TermCounts,
    class_docs: np.ndarray,
    classes: np.ndarray,
    calibration: Calibration,
    rows: int,
) -> Model:
    counts = Counts(total.table(len(classes), docs=recipe.binary), class_docs)
    return replace(
        model,
        vocabulary=total.vocabulary,
        classes=classes,
        scorer=recipe.from_counts(counts, classes),
        calibration=calibration,
        counts=counts,
        about={**model.about, "rows": rows, "estimate": None, "trials": []},
    )
