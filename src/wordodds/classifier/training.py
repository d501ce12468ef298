"""Training: gather batches, choose among recipes, fit, calibrate, and estimate the accuracy."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from wordodds.classifier.dataset import Dataset
from wordodds.classifier.held_out import accuracies, compare, usual_folds
from wordodds.classifier.model import Model
from wordodds.classifier.plan import Plan, options_to_json, with_setting
from wordodds.classifier.recipes import Fitted, Named, Recipe
from wordodds.classifier.shrinking import shrink
from wordodds.corpus.texts import Texts
from wordodds.runtime.memory import format_size, memory_budget
from wordodds.runtime.notes import note, plural, warn
from wordodds.text.counting import TermCounter, warn_of_shortfall, within_budget
from wordodds.text.counts import TermCounts
from wordodds.validation.assessment import Assessment
from wordodds.validation.calibration import Calibration, fit_calibration
from wordodds.validation.count_table import CountTable
from wordodds.validation.results import Evaluation
from wordodds.validation.sampling import Labelled, Sample
from wordodds.validation.splits import NEVER

_SMALL_CLASS = 3


def estimate_sample(grouped: bool = False, ngrams: int = 1) -> Sample:
    """The rows on which a streamed model is tested: all of small data, and a thousand or more of large."""
    return (
        Sample(32_000_000, 32_000_000)
        if grouped
        else Sample(8_500_000, 1_500_000 // min(ngrams, 2), most=1000)
    )


def memory_sample(plan: Plan) -> Sample:
    """As many rows as a recipe can be fitted on within the memory budget."""
    size = int(memory_budget() * 0.8) // plan.recipes[0].memory_per_byte()
    return Sample(size, size, least=96)


@dataclass(eq=False)
class Trained:
    data: Dataset
    fitted: Fitted
    calibration: Calibration
    evaluation: Evaluation | None  # None if the rows were too few, or no estimate was wanted.
    about: dict[str, Any]
    setting: dict[str, Any]

    def model(self) -> Model:
        return Model.of(self.fitted, self.data, self.calibration, self.about)

    def model_without(self, hashes: np.ndarray) -> Model:
        """The same recipe, fitted without the groups of some texts."""
        data = self.data
        rest = data.without(np.isin(data.groups, data.groups[np.isin(data.labelled.hashes, hashes)]))
        return Model.of(self.fitted.recipe.fit(rest), rest, self.calibration, self.about)


class Trainer:
    """Takes any number of batches. Naive Bayes counts them as they come; other methods keep what memory allows."""

    def __init__(
        self, plan: Plan, estimate: bool, grouped: bool = False, background: Texts | None = None
    ) -> None:
        self.plan, self._estimate, self._background = plan, estimate or len(plan.recipes) > 1, background
        self.sample = (
            estimate_sample(grouped, plan.reading()[0].ngrams) if plan.streams else memory_sample(plan)
        )
        self.class_docs = np.zeros(0)
        self.counts: TermCounts | None = None
        self._shortfall = 0.0
        self._counter: TermCounter | None = None

    def add(self, rows: Labelled) -> None:
        self.plan.check_labels(rows.targets)
        sizes = rows.targets.sizes()
        self.class_docs = np.pad(self.class_docs, (0, len(sizes) - len(self.class_docs))) + sizes
        if self.plan.streams and not (self._estimate and self.sample.fits(rows)):
            self._start_counting()
            self._count(rows)
        if self._estimate or not self.plan.streams or not self.sample.seen:
            self.sample.add(rows if self._estimate or not self.plan.streams else rows.take(np.arange(1)))

    def end_counting(self) -> "Trainer":
        """Leave nothing but counts and the sample, which can be sent to another process and merged."""
        self._start_counting()
        assert self._counter is not None
        self.counts, self._shortfall, self._counter = self._counter.finish(), self._counter.shortfall, None
        return self

    def merged(self, other: "Trainer", places: np.ndarray) -> "Trainer":
        """The sum of two trainers that have ended counting, where the other's class `c` is `places[c]`."""
        assert self.counts is not None
        assert other.counts is not None
        both = copy(self)
        both.counts, lost = within_budget(self.counts + other.counts.with_classes(places))
        both.sample = self.sample.merged(other.sample, places)
        both._shortfall += other._shortfall + lost
        both.class_docs = np.pad(
            self.class_docs, (0, max(0, places.max(initial=-1) + 1 - len(self.class_docs)))
        )
        both.class_docs[places[: len(other.class_docs)]] += other.class_docs
        return both

    def finish(self, classes: np.ndarray, places: np.ndarray | None = None) -> Trained:
        """Train. The batches' class `c` is `classes[places[c]]`."""
        places = np.arange(len(classes)) if places is None else places
        rows, plan, recipe = self.sample.rows().renamed(places), self.plan, self.plan.recipes[0]
        class_docs = np.zeros(len(classes))
        class_docs[places[: len(self.class_docs)]] = self.class_docs
        warn_of_shortfall(self._shortfall)  # Of counts that were ended elsewhere.
        if self._counter is not None:
            self.end_counting()
        elif self.counts is None and not self.sample.complete:
            warn(
                f"To fit the memory budget of {format_size(memory_budget())}, the model was trained on a sample of "
                f"{len(rows):,} of the {self.sample.seen:,} rows. More memory, or naive Bayes, would use them all."
            )
        data = read_dataset(plan, rows, classes, self._background)
        if self.counts is None:
            note_traps(data)
            return train(plan, data, self._estimate)
        assert isinstance(recipe, Named)
        counts, self.counts = self.counts.with_classes(places), None
        whole = data.within(
            counts.vocabulary,
            CountTable.of(
                counts.cells, recipe.binary, class_docs, len({other.binary for other in plan.recipes}) > 1
            ),
        )
        # A sample of texts does not hold whole groups, so with groups the estimate must not use the other rows.
        return train(
            plan, whole, self._estimate, data if rows.groups is not None else whole, self.sample.complete
        )

    def _start_counting(self) -> None:
        recipe = self.plan.recipes[0]
        if self._counter is None:
            assert isinstance(recipe, Named)
            with_docs = any(other.binary or other.pruning.needs_docs for other in self.plan.recipes)
            self._counter = TermCounter(recipe.analyzer, with_docs)
            if self.sample.seen:
                self._count(self.sample.rows())

    def _count(self, rows: Labelled) -> None:
        assert self._counter is not None
        self._counter.add(rows.texts, rows.targets.codes, rows.targets.weights)


def read_dataset(
    plan: Plan, rows: Labelled, classes: np.ndarray, background: Texts | None, size: int | None = None
) -> Dataset:
    analyzer, gram_docs = plan.reading(int(rows.texts.sizes.sum()) if size is None else size, len(classes))
    return Dataset.read(rows, classes, analyzer, background, gram_docs)


def train(
    plan: Plan, data: Dataset, estimate: bool, tested: Dataset | None = None, complete: bool = True
) -> Trained:
    """Fit on `data`. Held-out scores come from `tested`, which by default is the same."""
    recipes, recipe = plan.recipes, plan.recipes[0]
    data = recipe.prepare(data)
    tested = data if tested is None else tested
    for each_recipe in recipes:
        data.kept(each_recipe.pruning, checked=True)
    fitted = recipe.fit(data) if len(recipes) == 1 else None
    winner, folds, scored, details = 0, None, None, {}
    if fitted is not None and fitted.held_out is not None:
        folds, scored = fitted.held_out
        own = scored
    elif (estimate or len(recipes) > 1) and (folds := usual_folds(recipe, tested, plan.seed)) is not None:
        found, own, scored = compare(recipes, tested, folds, plan.seed)
        winner = int(found.argmax())
        details = sweep_details(plan, data, found, partial(accuracies, data=tested, folds=folds))
    fitted = fitted or recipes[winner].fit(data)
    if plan.max_size is not None:
        fitted, cost = shrink(fitted, data, folds, plan.max_size, _about(plan, data, winner))
        if cost is not None and fitted.held_out is not None:
            (folds, scored), details["shrinking"] = fitted.held_out, cost
            own = scored

    calibration, evaluation = (
        Calibration.cautious(fitted.scorer.largest_weight if scored is None else 1, data.targets),
        None,
    )
    if scored is not None and folds is not None:
        held = tested.take(folds != NEVER)
        fixed = None if plan.options["calibrate"] else calibration.uncalibrated()
        calibration = fixed or fit_calibration(own, held.targets, recipe.usual_power)
        assessment = Assessment(fixed, recipe.usual_power)
        assessment.add(held.labelled, held.groups, scored)
        count = len(np.unique(folds[folds != NEVER]))
        protocol = (
            f"{count}-fold cross-validation"
            if complete and len(held) == len(tested)
            else "held-out training rows"
        )
        protocol += "" if complete else " of a sample"
        chosen = plan.settings[winner] if len(recipes) > 1 else {}
        details |= {"method": fitted.recipe.describe(), "trials": fitted.trials, "chosen": chosen}
        details["training_rows"] = _about(plan, data, winner)["rows"]
        evaluation = assessment.evaluation(data.classes, protocol, **details)
    elif not plan.options["calibrate"]:
        calibration = calibration.uncalibrated()
    about = _about(plan, data, winner) | {"estimate": evaluation and evaluation.summary()}
    trained = Trained(data, fitted, calibration, evaluation, about, plan.settings[winner])
    if evaluation is not None:
        evaluation.model_without = trained.model_without
        evaluation.examined = tested.labelled
    return trained


def sweep_details(
    plan: Plan, data: Dataset, accuracies: np.ndarray, measure: Callable[[list[Recipe]], np.ndarray]
) -> dict[str, Any]:
    """A sweep's table, and that of the whole vocabulary if the sweep prunes."""
    if len(plan.recipes) == 1:
        return {}
    details = {"sweep": _sweep_table(plan, data, accuracies)}
    if (whole := plan.unpruned()) is not None:
        details["sweep_whole"] = _sweep_table(whole, data, measure(whole.recipes))
    return details


def _sweep_table(plan: Plan, data: Dataset, accuracies: np.ndarray) -> list[dict[str, Any]]:
    terms = {
        pruning: int(data.kept(pruning).sum()) for pruning in {recipe.pruning for recipe in plan.recipes}
    }
    return [
        {**recipe.pruning.given(), **setting, "terms": terms[recipe.pruning], "accuracy": float(accuracy)}
        for recipe, setting, accuracy in zip(plan.recipes, plan.settings, accuracies, strict=True)
    ]


def note_traps(data: Dataset) -> None:
    """Say what in the rows would have misled a careless evaluation."""
    if copies := len(data) - len(np.unique(data.labelled.hashes)):
        are = "is a copy" if copies == 1 else "are copies"
        note(f"{plural(copies, 'row')} {are} of another's text. Copies stay in one fold.")
    sizes = np.bincount(data.targets.members()[1], minlength=len(data.classes))
    small = [
        f"{label!r} ({plural(size, 'row')})"
        for label, size in zip(data.classes.tolist(), sizes.tolist(), strict=True)
        if 0 < size < _SMALL_CLASS
    ]
    if small:
        more = f" and {len(small) - 5:,} more" if len(small) > 5 else ""
        warn(f"Too small to be both learned and tested well: the class {', '.join(small[:5])}{more}.")


def _about(plan: Plan, data: Dataset, winner: int) -> dict[str, Any]:
    options = options_to_json(with_setting(plan.options, plan.settings[winner]), data.analyzer.stop_words)
    return {
        "options": options,
        "rows": len(data) if data.everything is None else round(data.everything.class_docs.sum()),
    }
