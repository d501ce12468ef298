"""Adding to naive Bayes models: more rows, or other models. Both are sums of count tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordodds.classifier.model import Model
from wordodds.classifier.plan import Plan, options_from_json
from wordodds.classifier.recipes import Counts, Named
from wordodds.classifier.training import estimate_sample
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import warn
from wordodds.text.counting import TermCounter
from wordodds.text.counts import TermCounts
from wordodds.text.ngram_counting import Cells
from wordodds.validation.calibration import Calibration, fit_calibration
from wordodds.validation.sampling import Labelled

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
        model, new = self._model, self._counter.finish()
        if self._recipe.binary:
            new = TermCounts(new.vocabulary, new.cells._replace(counts=new.cells.docs, docs=np.empty(0)))
        if self._recipe.pruning.active:
            warn("The model is pruned, so it keeps its vocabulary: new words are not added.")
            new = new.within(model.vocabulary)
        old, class_docs = _counts_of(model, places, len(classes))
        class_docs[places[: len(self._class_docs)]] += self._class_docs
        rows = model.about["rows"] + self._sample.seen
        return _rebuilt(
            model,
            self._recipe,
            old + new.with_classes(places),
            class_docs,
            classes,
            self._calibration(),
            rows,
        )

    def _calibration(self) -> Calibration:
        """The old model has not seen the new rows, so its scores on them are held-out scores."""
        model, rows = self._model, self._sample.rows()
        rows = rows.take(np.flatnonzero(rows.targets.codes < len(model.classes)))
        enough = len(np.unique(rows.hashes)) >= _LEAST_TO_CALIBRATE and len(np.unique(rows.targets.codes)) > 1
        if not (enough and model.about["options"]["calibrate"]):
            return model.calibration
        return fit_calibration(model.score(rows.texts), rows.targets, self._recipe.usual_power)


def merge_models(
    models: Sequence[Model], names: Sequence[str], classes: np.ndarray, places: Sequence[np.ndarray]
) -> Model:
    """The sum of models, where class `c` of model `m` is `classes[places[m][c]]`."""
    recipes = [_recipe_of(model, name) for model, name in zip(models, names, strict=True)]
    first = _settings(recipes[0], models[0])
    for recipe, model, name in zip(recipes, models, names, strict=True):
        for option, value in _settings(recipe, model).items():
            if value != first[option]:
                shown = f"{str(first[option])[:60]} in {names[0]} but {str(value)[:60]} in {name}"
                raise WordoddsError(
                    f"The models cannot be merged: {option} is {shown}. Train them with the same options."
                )
    if recipes[0].pruning.active:
        warn(
            "The models are pruned, so they keep their vocabularies: a term has no counts from a model that dropped it."
        )
    tables, sizes = zip(
        *(_counts_of(model, mine, len(classes)) for model, mine in zip(models, places, strict=True)),
        strict=True,
    )
    pending = list(tables)
    while len(pending) > 1:
        pending.append(pending.pop(0) + pending.pop(0))
    calibration = Calibration.most_cautious(model.calibration for model in models)
    rows = sum(model.about["rows"] for model in models)
    return _rebuilt(models[0], recipes[0], pending[0], np.sum(sizes, axis=0), classes, calibration, rows)


def _recipe_of(model: Model, name: str) -> Named:
    recipe = None if model.counts is None else Plan.of(options_from_json(model.about["options"])).recipes[0]
    if not isinstance(recipe, Named) or not recipe.subtracts:
        raise WordoddsError(
            f"{name} ({model.about['description']}) keeps no counts to add to. Train on all the rows at once, or use "
            "multinomial, bernoulli or complement naive Bayes without TF-IDF, topics, class weights or a size limit."
        )
    return recipe


def _settings(recipe: Named, model: Model) -> dict[str, Any]:
    method: Any = recipe.method
    plain = {
        "method": method.name,
        "smoothing": method.k,
        "weighting": "binary" if recipe.binary else "counts",
    }
    priors = model.about["options"]["method"]["options"]["priors"]
    return (
        plain
        | {"priors": priors, "calibrate": model.about["options"]["calibrate"]}
        | model.analyzer.settings()
        | vars(recipe.pruning)
    )


def _counts_of(model: Model, places: np.ndarray, classes: int) -> tuple[TermCounts, np.ndarray]:
    assert model.counts is not None
    mine, class_docs = places[: len(model.classes)], np.zeros(classes)
    if len(np.unique(mine)) < len(mine):
        raise WordoddsError(
            "A model has classes that differ only in case or spacing, which labels in files cannot tell apart."
        )
    class_docs[mine] = model.counts.class_docs
    return TermCounts(model.vocabulary, Cells(*model.counts.table[:3], np.empty(0))).with_classes(
        mine
    ), class_docs


def _rebuilt(
    model: Model,
    recipe: Named,
    total: TermCounts,
    class_docs: np.ndarray,
    classes: np.ndarray,
    calibration: Calibration,
    rows: int,
) -> Model:
    counts = Counts(total.table(len(classes)), class_docs)
    about = {**model.about, "rows": rows, "estimate": None, "trials": []}
    scorer = recipe.from_counts(counts, classes)
    return replace(
        model,
        vocabulary=total.vocabulary,
        classes=classes,
        scorer=scorer,
        calibration=calibration,
        counts=counts,
        about=about,
    )
