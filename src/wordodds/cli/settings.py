"""From parsed options to the library's objects."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from wordodds.classifier.classifier import Classifier
from wordodds.classifier.intake import background_texts
from wordodds.classifier.plan import METHODS, SWEEPABLE, Plan, method_of
from wordodds.cli.console import flag
from wordodds.corpus.options import ReadOptions
from wordodds.corpus.source import Source, open_data
from wordodds.corpus.texts import Texts
from wordodds.evaluation.protocols import Protocol
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.vectorizer import Vectorizer
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import plural


def read_options(options: Namespace) -> ReadOptions:
    given: dict[str, Any] = {item.name: getattr(options, item.name, None) for item in fields(ReadOptions)}
    return ReadOptions(**given)


def input_paths(options: Namespace) -> list[str]:
    """Every file that a command reads, none of which it may write over."""
    lists = [getattr(options, name, None) or [] for name in ("data", "test", "background")]
    singles = [getattr(options, name, None) for name in ("label_file", "stop_words", "model")]
    return [path for paths in (*lists, singles) for path in paths if path]


def sweep_of(options: Namespace) -> dict[str, list[float]]:
    return {name: values for name in SWEEPABLE if (values := getattr(options, name, None))}


def vectorizer_of(options: Namespace) -> Vectorizer:
    """For a command that cannot sweep."""
    given = {name: getattr(options, name, None) for name in Vectorizer().get_params()}
    for name, values in sweep_of(options).items():
        if len(values) > 1:
            raise WordoddsError(f"{name} takes one value here. Only train and evaluate sweep over a list.")
        given[name] = values[0]
    return Vectorizer(**given)


def plan_of(options: Namespace) -> Plan:
    kind = METHODS[options.method or "auto"]
    given = {
        "priors": _by_label("--priors", options.priors),
        "class_weight": _by_label("--class-weight", options.class_weight),
        "c": options.c,
        "metric": options.metric,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if strange := [name for name in given if name not in kind().get_params()]:
        takers = [name for name, other in METHODS.items() if strange[0] in other().get_params()]
        raise WordoddsError(
            f"{flag(strange[0])} is not for the {kind.name} method. Use it with --method {' or '.join(takers)}."
        )
    method = kind(**given, **({"seed": options.seed} if "seed" in kind().get_params() else {}))
    terms = {name: getattr(options, name) for name in Vectorizer().get_params() if name not in SWEEPABLE}
    topics = [
        model(count, seed=options.seed)
        for model, count in ((LSI, options.lsi), (LDA, options.lda))
        if count is not None
    ]
    classifier = Classifier(
        method,
        Vectorizer(**terms),
        topics=topics[0] if len(topics) == 1 else topics or None,
        calibrate=options.calibrate,
        topics_only=options.topics_only,
        max_size=options.max_size,
        seed=options.seed,
    )
    return Plan.of(classifier.get_params(deep=False), sweep_of(options), bool(options.background))


def protocol_of(options: Namespace) -> Protocol:
    ways = (options.folds, options.repeats, options.holdout, options.leave_one_out, options.bootstrap)
    return Protocol(*ways, bool(options.test))


def flags_of(classifier: Classifier) -> str:
    """The options that would train a classifier again, less those that are the defaults."""
    method, topics = method_of(classifier.method), classifier.topics or []
    given: dict[str, Any] = {"method": None if method.name == "auto" else method.name}
    for part in filter(None, (method, classifier.vectorizer, classifier)):
        usual = type(part)().get_params(deep=False)
        changed = {name: value for name, value in part.get_params(deep=False).items() if value != usual[name]}
        given |= {
            name: value for name, value in changed.items() if name not in ("method", "vectorizer", "topics")
        }
    for model in topics if isinstance(topics, list) else [topics]:
        given |= {"lsi": model.dimensions} if isinstance(model, LSI) else {"lda": model.topics}
    if words := given.get("stop_words"):
        given["stop_words"] = f"({plural(len(words), 'word')})"
    return " ".join(_flag_with(name, value) for name, value in given.items() if value is not None)


def _flag_with(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if isinstance(value, dict):
        value = ",".join(f"{label}={weight:g}" for label, weight in value.items())
    return f"{flag(name)} {'-'.join(map(str, value)) if isinstance(value, list) else value}"


def background_of(options: Namespace, like: Source) -> Texts | None:
    if not options.background:
        return None
    source = open_data(options.background, labels="none", remembered=like.columns)
    return background_texts(source, memory_budget() // 100)


def _by_label(option: str, text: str | None) -> Any:
    """A word as it is, or `spam=1,ham=2` as a mapping."""
    if text is None or "=" not in text:
        return text
    try:
        return {
            label.strip(): float(value)
            for label, _, value in (part.rpartition("=") for part in text.split(","))
        }
    except ValueError:
        raise WordoddsError(f"{option} must look like spam=0.1,ham=0.9, not {text!r}.") from None
