"""`wordodds merge`."""

from argparse import Namespace

import numpy as np

from wordodds.classifier.classifier import load
from wordodds.classifier.updating import merge_models
from wordodds.cli.update import save_sum
from wordodds.corpus.labels import label_key
from wordodds.methods.targets import class_array
from wordodds.runtime.files import check_output


def run(options: Namespace) -> None:
    check_output(options.output)
    models = [load(path).model_ for path in options.models]
    keys = [[label_key(str(label)) for label in model.classes] for model in models]
    spellings: dict[str, dict[object, float]] = {}
    for model, mine in zip(models, keys, strict=True):
        for place, (key, label) in enumerate(zip(mine, model.classes.tolist(), strict=True)):
            rows = spellings.setdefault(key, {})
            rows[label] = rows.get(label, 0) + (model.counts.class_docs[place] if model.counts else 0)
    order = {key: place for place, key in enumerate(sorted(spellings))}
    classes = class_array([max(spellings[key], key=spellings[key].__getitem__) for key in order])
    places = [np.array([order[key] for key in mine], np.int32) for mine in keys]
    save_sum(merge_models(models, options.models, classes, places), options)
