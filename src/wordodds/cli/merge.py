"""`wordodds merge`, and the steps that `update` shares with it."""

from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from wordodds.classifier.classifier import load
from wordodds.classifier.model import Model
from wordodds.classifier.model_file import save_model
from wordodds.classifier.updating import merge_models
from wordodds.cli.console import print_json
from wordodds.cli.outputs import check_model_path
from wordodds.corpus.labels import LabelIndex
from wordodds.methods.targets import class_array, sorted_classes
from wordodds.runtime.notes import note, plural


def run(options: Namespace) -> None:
    check_model_path(options.output, [])
    models = [load(path).model_ for path in options.models]
    save_sum(merge_models(models, options.models, *united_classes(models)), options)


def united_classes(models: Sequence[Model], *files: LabelIndex) -> tuple[np.ndarray, list[np.ndarray]]:
    """The classes that training on all their rows would give, and where each one's own classes went."""
    index, codes = LabelIndex(), []
    for model in models:
        rows = np.ones(len(model.classes)) if model.counts is None else model.counts.class_docs
        codes.append(index.add([str(label) for label in model.classes], rows))
    codes += map(index.merge, files)
    index.note_spellings()
    # A model from Python may have numbers for classes, which keep their type and their order.
    typed = {str(label): label for model in models for label in model.classes.tolist()}
    labels, order = [typed.get(name, name) for name in index.names], index.order().tolist()
    if not all(isinstance(label, str) for label in labels):
        order = [labels.index(label) for label in sorted_classes(labels)]
    places = np.argsort(order).astype(np.int32)
    return class_array([labels[code] for code in order]), [places[mine] for mine in codes]


def save_sum(model: Model, options: Namespace) -> None:
    save_model(model, options.output)
    rows, terms = model.about["rows"], model.vocabulary.size
    note(
        f"Saved {options.output}: {plural(len(model.classes), 'class')} and {plural(terms, 'term')}, "
        f"from {plural(rows, 'row')}. Use `wordodds test` for its accuracy."
    )
    if options.json:
        print_json({"model": options.output, "rows": rows, "terms": terms, "classes": model.classes.tolist()})
