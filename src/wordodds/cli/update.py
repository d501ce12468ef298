"""`wordodds update`."""

from argparse import Namespace

from wordodds.classifier.classifier import load
from wordodds.classifier.intake import FileLabels
from wordodds.classifier.updating import Update
from wordodds.cli.merge import save_sum, united_classes
from wordodds.cli.outputs import check_model_path
from wordodds.cli.settings import input_paths, read_options
from wordodds.corpus.source import open_data
from wordodds.runtime.notes import note, plural

_MOST_SHOWN = 8


def run(options: Namespace) -> None:
    check_model_path(options.output, [path for path in input_paths(options) if path != options.model])
    model = load(options.model).model_
    update, labels = Update(model, options.model), FileLabels(model.classes)
    source = open_data(options.data, read_options(options), remembered=model.columns)
    for rows in labels.batches(source):
        update.add(rows)
    labels.index.check_repeats(source.label_description)
    if new := labels.labels()[len(model.classes) :]:
        shown = ", ".join([*map(repr, new[:_MOST_SHOWN]), *["..."] * (len(new) > _MOST_SHOWN)])
        note(f"New to the model: {plural(len(new), 'class')} ({shown}).")
    classes, places = united_classes([model], labels.index)
    save_sum(update.finish(classes, places[-1]), options)
