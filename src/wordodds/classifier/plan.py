"""From a classifier's options, and any lists of values to sweep over, to checked recipes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from wordodds.classifier.auto import Auto, Search
from wordodds.classifier.recipes import Named, Recipe
from wordodds.classifier.topic_block import TopicModels
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.vectorizer import Vectorizer
from wordodds.methods.linear import NBSVM, LinearSVM, LogisticRegression
from wordodds.methods.method import Method
from wordodds.methods.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB, NaiveBayes
from wordodds.methods.targets import Targets
from wordodds.runtime.errors import WordoddsError, WrongTypeError, one_of, whole_number
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.memory import parse_size
from wordodds.text.pruning import Pruning

METHODS: dict[str, type[Method] | type[Auto]] = {
    "auto": Auto,
    **{
        kind.name: kind
        for kind in (MultinomialNB, BernoulliNB, ComplementNB, NBSVM, LinearSVM, LogisticRegression)
    },
}
SWEEPABLE = (*Pruning.__dataclass_fields__, "smoothing")
MOST_SETTINGS = 500

Sweep = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Plan:
    recipes: list[Recipe]
    settings: list[dict[str, Any]]  # What each recipe's sweep values are.
    options: dict[str, Any]  # The classifier's parameters.
    max_size: int | None

    @classmethod
    def of(cls, options: dict[str, Any], sweep: Sweep | None = None, has_background: bool = False) -> "Plan":
        whole_number("seed", options["seed"], 0, 2**32)
        method, vectorizer = method_of(options["method"]), options["vectorizer"]
        if not isinstance(vectorizer, Vectorizer | None):
            raise WrongTypeError(
                f"vectorizer must be a wordodds Vectorizer, not {type(vectorizer).__name__}."
            )
        if not _topic_models(options["topics"]) and options["topics_only"]:
            raise WordoddsError("topics_only needs topics: add LSI or LDA (--lsi N or --lda N).")
        sweep = sweep or {}
        names = [name for name in SWEEPABLE if name in sweep]
        if strange := set(sweep) - set(names):
            raise WrongTypeError(
                f"{strange.pop()!r} is no option here. Lists can be given for {', '.join(SWEEPABLE)}."
            )
        if not 0 < np.prod([len(sweep[name]) for name in names]) <= MOST_SETTINGS:
            raise WordoddsError(f"A sweep must have from 1 to {MOST_SETTINGS} settings in all.")
        settings = [
            dict(zip(names, values, strict=True)) for values in product(*(sweep[name] for name in names))
        ]
        options = {**options, "method": method, "vectorizer": vectorizer or Vectorizer()}
        recipes = [_recipe(with_setting(options, setting), has_background) for setting in settings]
        max_size = None if options["max_size"] is None else parse_size("max_size", options["max_size"])
        return cls(recipes, settings, options, max_size)

    @property
    def seed(self) -> int:
        return int(self.options["seed"])

    @property
    def streams(self) -> bool:
        """Whether training is only counting, so that it needs no rows kept."""
        return self.recipes[0].subtracts and self.max_size is None

    def check_labels(self, targets: Targets) -> None:
        if targets.sets is not None and isinstance(self.options["method"], NaiveBayes):
            raise WordoddsError(
                "Naive Bayes gives one label a row. For several, use auto, svm, logistic or nbsvm."
            )

    def reading(self, size: int = 0, classes: int = 2) -> tuple[Any, int]:
        """A reading that serves every recipe."""
        readings = [recipe.reading(size, classes) for recipe in self.recipes]
        return readings[0][0], min(docs for _, docs in readings)

    def among_naive_bayes(self) -> "Plan":
        """In place of auto, a sweep over the naive Bayes methods and whatever of their settings was left open."""
        weighting, auto = self.options["vectorizer"].weighting, self.options["method"]
        kinds = [
            ("multinomial", "counts"),
            ("multinomial", "binary"),
            ("complement", "counts"),
            ("bernoulli", "binary"),
        ]
        kinds = [kind for kind in kinds if weighting in (None, kind[1])] or [("multinomial", weighting)]
        sweeps = [
            {"smoothing": k, **setting}
            for setting in self.settings
            for k in (
                [None]
                if "smoothing" in setting
                else [auto.smoothing]
                if auto.smoothing
                else [1, 0.3, 0.1, 0.03]
            )
        ]
        settings = [
            {"method": name, "weighting": own, **setting} for name, own in kinds for setting in sweeps
        ]
        options = {**self.options, "method": MultinomialNB(class_weight=auto.class_weight)}
        return replace(
            self,
            recipes=[_recipe(with_setting(options, setting), False) for setting in settings],
            settings=settings,
            options=options,
        )

    def unpruned(self) -> "Plan | None":
        """For a sweep with pruning, the same sweep over the whole vocabulary."""
        if (
            len(self.recipes) == 1
            or "method" in self.settings[0]
            or not any(recipe.pruning.active for recipe in self.recipes)
        ):
            return None
        firsts = {
            setting.get("smoothing"): recipe
            for setting, recipe in zip(self.settings, self.recipes, strict=True)
        }
        recipes = [replace(recipe, pruning=Pruning()) for recipe in firsts.values()]  # type: ignore[type-var]
        return replace(
            self, recipes=recipes, settings=[{} if k is None else {"smoothing": k} for k in firsts]
        )


def method_of(method: Any) -> Method | Auto:
    if isinstance(method, Method | Auto):
        return method
    if not isinstance(method, str):
        raise WrongTypeError(
            f"method must be a name or a wordodds method such as MultinomialNB(), not {method!r}."
        )
    return METHODS[one_of("method", method, METHODS)]()


def with_setting(options: dict[str, Any], setting: Mapping[str, Any]) -> dict[str, Any]:
    """A classifier's parameters with one setting of a sweep."""
    method, pruning = (
        options["method"],
        {name: value for name, value in setting.items() if name not in ("method", "smoothing")},
    )
    if "method" in setting:
        method = METHODS[setting["method"]](**method.get_params())
    if "smoothing" in setting:
        if "smoothing" not in method.get_params():
            raise WordoddsError(
                f"The {method.name} method has no smoothing. It is for naive Bayes and NBSVM."
            )
        method = method.unfitted(smoothing=setting["smoothing"])
    return {**options, "method": method, "vectorizer": options["vectorizer"].unfitted(**pruning)}


def _topic_models(given: Any) -> TopicModels:
    models = () if given is None else tuple(given) if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(model, LSI | LDA) for model in models):
        raise WrongTypeError(f"topics must be LSI(...), LDA(...) or a list of them, not {given!r}.")
    return models


def _recipe(options: dict[str, Any], has_background: bool) -> Recipe:
    method, vectorizer, topics, topics_only = (
        options[name] for name in ("method", "vectorizer", "topics", "topics_only")
    )
    method.check()
    topics = _topic_models(topics)
    if isinstance(method, Auto):
        return Search.of(method, vectorizer, topics, bool(topics_only), has_background, options["seed"])
    if method.weighting == "binary" and vectorizer.scheme("binary") != Vectorizer().scheme("binary"):
        raise WordoddsError(
            f"{method.title} works on presence. Leave the weighting open, or choose another method."
        )
    if isinstance(method, NaiveBayes) and any(isinstance(model, LSI) for model in topics):
        raise WordoddsError(
            "LSI's values can be negative, and naive Bayes needs counts. Use LDA (--lda N), "
            "or a linear method (--method svm)."
        )
    if isinstance(method, BernoulliNB) and topics:
        raise WordoddsError(
            "Bernoulli naive Bayes takes only the presence of terms. For topics use --method multinomial."
        )
    scheme = vectorizer.scheme(method.weighting)
    return Named(
        method, vectorizer.analyzer(), vectorizer.pruning(), scheme, topics, bool(topics_only), has_background
    )


def options_to_json(options: dict[str, Any], stop_words: Sequence[str]) -> dict[str, Any]:
    """A classifier's parameters as plain data. Stop words are spelt out, since their file may not last."""

    def plain(value: Any) -> Any:
        if isinstance(value, Estimator):
            return {
                "class": type(value).__name__,
                "options": {k: plain(v) for k, v in value.get_params(False).items()},
            }
        if isinstance(value, Mapping):
            return {"pairs": [[plain(key), plain(item)] for key, item in value.items()]}
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        return (
            [plain(item) for item in value]
            if isinstance(value, list | tuple)
            else None
            if callable(value)
            else value
        )

    vectorizer = options["vectorizer"].unfitted(stop_words=list(stop_words) or None)
    return {name: plain(value) for name, value in {**options, "vectorizer": vectorizer}.items()}


def options_from_json(stored: dict[str, Any]) -> dict[str, Any]:
    kinds = {kind.__name__: kind for kind in (*METHODS.values(), Vectorizer, LSI, LDA)}

    def restored(value: Any) -> Any:
        if not isinstance(value, dict):
            return [restored(item) for item in value] if isinstance(value, list) else value
        if "pairs" in value:
            return dict(value["pairs"])
        return kinds[value["class"]](**{name: restored(item) for name, item in value["options"].items()})

    return {name: restored(value) for name, value in stored.items()}
