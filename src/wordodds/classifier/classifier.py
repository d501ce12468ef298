"""`Classifier`: labelled texts in, a tested and calibrated model out."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordodds.classifier.intake import background_texts, check_classes, from_python
from wordodds.classifier.model import Model
from wordodds.classifier.model_file import load_model, save_model
from wordodds.classifier.plan import Plan, method_of, options_from_json
from wordodds.classifier.training import Trainer
from wordodds.classifier.updating import Update, merge_models
from wordodds.corpus.texts import items_of
from wordodds.features.vectorizer import Vectorizer
from wordodds.methods.method import decisions
from wordodds.methods.scorer import Scored
from wordodds.methods.targets import encode_labels
from wordodds.runtime.errors import WordoddsError, share
from wordodds.runtime.estimator import Estimator
from wordodds.runtime.files import PathLike
from wordodds.runtime.memory import memory_budget
from wordodds.text.analyzer import Tokenizer

if TYPE_CHECKING:
    from wordodds.classifier.auto import Auto
    from wordodds.classifier.explanation import Explanation
    from wordodds.features.lda import LDA
    from wordodds.features.lsi import LSI
    from wordodds.methods.method import Method


class Classifier(Estimator):
    """A vectorizer and a method, joined.

    `method` is a name or an object such as `MultinomialNB(smoothing=2)`. "auto" chooses whatever the vectorizer
    leaves open. `topics` adds `LSI` or `LDA` features, or with `topics_only` uses nothing else. `max_size`, such as
    "2MB", bounds the saved file. `seed` fixes the folds.
    """

    _classifies = _reads_text = True
    model_: Model

    def __init__(
        self,
        method: "str | Method | Auto" = "auto",
        vectorizer: Vectorizer | None = None,
        *,
        topics: "LSI | LDA | list[LSI | LDA] | None" = None,
        calibrate: bool = True,
        topics_only: bool = False,
        max_size: int | str | None = None,
        seed: int = 0,
    ) -> None:
        self.method, self.vectorizer, self.topics, self.calibrate = method, vectorizer, topics, calibrate
        self.topics_only, self.max_size, self.seed = topics_only, max_size, seed

    @classmethod
    def of(cls, model: Model) -> "Classifier":
        """A fitted classifier with the options that a model was trained with."""
        classifier = cls(**options_from_json(model.about["options"]))
        if model.analyzer.tokenizer is not None:
            classifier.set_params(vectorizer__tokens=model.analyzer.tokenizer)
        classifier.model_ = model
        return classifier

    def fit(
        self,
        texts: Any,
        labels: Any,
        *,
        background: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from texts and their labels, or their lists of labels.

        `background` is unlabelled texts that help to learn the vocabulary and topics. Rows with the same value in
        `groups` are held out together when the accuracy is estimated.
        """
        plan = Plan.of(self.get_params(deep=False), has_background=background is not None)
        classes, rows = from_python(texts, labels, groups, sample_weight)
        check_classes(classes, rows)
        trainer = Trainer(
            plan, self.calibrate, groups is not None, background_texts(background, memory_budget() // 100)
        )
        trainer.add(rows)
        self.model_ = trainer.finish(classes).model()
        return self

    def partial_fit(self, texts: Any, labels: Any, *, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to a naive Bayes model. They may bring new words and new classes."""
        known = None if classes is None else items_of(classes, "classes")
        if "model_" not in self.__dict__:
            plan = Plan.of(self.get_params(deep=False))
            if not plan.streams:
                raise WordoddsError(
                    'partial_fit adds counts, so it needs plain naive Bayes: Classifier("multinomial").'
                )
            found, rows = from_python(
                texts, labels, None, sample_weight, None if known is None else encode_labels(known)[0]
            )
            trainer = Trainer(plan, self.calibrate and len(found) > 1)
            trainer.add(rows)
            self.model_ = trainer.finish(found).model()
            return self
        update, old = Update(self.model_), self.classes_.tolist()
        found, rows = from_python(texts, labels, None, sample_weight, encode_labels(old + (known or []))[0])
        places = encode_labels(list(dict.fromkeys(old + found.tolist())), known=found)[1].codes
        update.add(rows.renamed(np.argsort(places)))
        self.model_ = update.finish(found, places)
        return self

    @property
    def classes_(self) -> np.ndarray:
        self._require("model_")
        return self.model_.classes

    @property
    def estimate_(self) -> dict[str, Any] | None:
        """The accuracy and other figures on held-out training rows, or `None` if none could be or were measured."""
        self._require("model_")
        return self.model_.about["estimate"]

    def predict(self, texts: Any, *, min_probability: float | None = None) -> np.ndarray:
        """Each text's label, or its list of labels. Below `min_probability`, the label is `None`."""
        self._require("model_")
        model = self.model_
        if min_probability is None:
            return model.predict(texts)
        least, scored = share("min_probability", min_probability), model.score(texts)
        sure = model.calibration.probabilities(scored) >= least
        if model.multi_label:
            return model.labels(sure)
        labels = model.labels(model.calibration.choose(scored)).astype(object)
        labels[~sure.any(axis=1)] = None
        return labels

    def predict_proba(self, texts: Any, *, calibrated: bool = True) -> np.ndarray:
        """A row for each text and a column for each of `classes_`."""
        scored, calibration = self._scored(texts), self.model_.calibration
        return (calibration if calibrated else calibration.uncalibrated()).probabilities(scored)

    def decision_function(self, texts: Any) -> np.ndarray:
        """Uncalibrated scores. For two classes, the log-odds of `classes_[1]`; for more, each row's mean is 0."""
        scores = self._scored(texts).scores
        if self.model_.multi_label:
            return scores
        return decisions(scores) if scores.shape[1] == 2 else self.model_.scorer.centred(scores)

    def has_evidence(self, texts: Any) -> np.ndarray:
        """Whether the model knows any of each text's words."""
        return self._scored(texts).lengths > 0

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """Accuracy; with several labels a row, the share of rows whose whole set is right."""
        predicted, truth = self.predict(texts).tolist(), items_of(labels, "labels")
        if len(predicted) != len(truth):
            raise WordoddsError(f"There are {len(predicted):,} texts but {len(truth):,} labels.")
        form = set if self.model_.multi_label else lambda label: label
        return float(
            np.average(
                [form(one) == form(two) for one, two in zip(predicted, truth, strict=True)],
                weights=sample_weight,
            )
        )

    def explain(self, text: Any, label: Any = None) -> "Explanation":
        """Why a text gets its score: for the predicted label, or for another."""
        from wordodds.classifier.explanation import explain

        self._require("model_")
        return explain(self.model_, text, label)

    def strongest_terms(self, count: int = 15) -> dict[Any, list[tuple[str, float]]]:
        """For each class, the common terms that speak for it most, with their weights."""
        from wordodds.classifier.strongest import strongest_terms

        self._require("model_")
        return strongest_terms(self.model_, count)

    def save(self, path: PathLike) -> None:
        self._require("model_")
        save_model(self.model_, path)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in self.__dict__

    def _scored(self, texts: Any) -> Scored:
        self._require("model_")
        return self.model_.score(texts)

    def _nested(self, name: str) -> Estimator:
        if name == "method":
            self.method = method_of(self.method)
        elif name == "vectorizer" and self.vectorizer is None:
            self.vectorizer = Vectorizer()
        return super()._nested(name)


def load(path: PathLike, *, tokenizer: Tokenizer | None = None) -> Classifier:
    """Open a saved model. One that was trained with a tokenizer function needs that function again."""
    return load_model(path, tokenizer, Classifier.of)


def merge(classifiers: Iterable[Classifier]) -> Classifier:
    """Add naive Bayes models that were trained apart with the same options."""
    classifiers = list(classifiers)
    if not classifiers:
        raise WordoddsError("Give at least one model to merge.")
    classes = encode_labels([label for classifier in classifiers for label in classifier.classes_.tolist()])[
        0
    ]
    places = [
        encode_labels(classifier.classes_.tolist(), known=classes)[1].codes for classifier in classifiers
    ]
    names = [f"Model {number}" for number in range(1, len(classifiers) + 1)]
    return Classifier.of(
        merge_models([classifier.model_ for classifier in classifiers], names, classes, places)
    )
