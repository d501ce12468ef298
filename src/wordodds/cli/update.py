"""`wordodds update`."""

from argparse import Namespace

from wordodds.classifier.classifier import load
from wordodds.classifier.intake import FileLabels
from wordodds.classifier.model import Model
from wordodds.classifier.model_file import save_model
from wordodds.classifier.updating import Update
from wordodds.cli.console import print_json
from wordodds.cli.settings import input_paths, read_options
from wordodds.corpus.source import open_data
from wordodds.runtime.files import check_output
from wordodds.runtime.notes import note, plural


def run(options: Namespace) -> None:
    model = load(options.model).model_
    update = Update(model, options.model)
    check_output(options.output, [path for path in input_paths(options) if path != options.model])
    source, labels = (
        open_data(options.data, read_options(options), remembered=model.columns),
        FileLabels(model.classes),
    )
    for rows in labels.batches(source):
        update.add(rows)
    labels.index.note_spellings()
    if new := labels.labels()[len(model.classes) :]:
        note(
            f"New to the model: {plural(len(new), 'class')} ({', '.join(map(repr, new[:8]))}{', ...' * (len(new) > 8)})."
        )
    save_sum(update.finish(*labels.sorted()), options)


def save_sum(model: Model, options: Namespace) -> None:
    save_model(model, options.output)
    size = f"{plural(len(model.classes), 'class')} and {plural(model.vocabulary.size, 'term')}"
    note(
        f"Saved {options.output}: {size}, from {plural(model.about['rows'], 'row')}. Use `wordodds test` for its accuracy."
    )
    if options.json:
        print_json(
            {
                "model": options.output,
                "rows": model.about["rows"],
                "terms": model.vocabulary.size,
                "classes": model.classes.tolist(),
            }
        )
