"""`wordodds explain`."""

import sys
from argparse import Namespace

from wordodds.classifier.classifier import load
from wordodds.cli.console import print_json
from wordodds.runtime.errors import whole_number
from wordodds.validation.class_names import find_class


def run(options: Namespace) -> None:
    classifier, top = load(options.model), whole_number("--top", options.top)
    if options.text is not None:
        text = sys.stdin.buffer.read().decode(errors="replace") if options.text == "-" else options.text
        explanation = classifier.explain(text, options.label)
        if options.json:
            return print_json(explanation.to_dict())
        from wordodds.report.terminal import show_explanation

        return show_explanation(explanation, top)
    model, terms = classifier.model_, classifier.strongest_terms(top)
    if options.label is not None:
        label = list(terms)[find_class(options.label, list(terms))]
        terms = {label: terms[label]}
    if options.json:
        listed = {
            str(label): [{"term": term, "weight": weight} for term, weight in mine]
            for label, mine in terms.items()
        }
        return print_json({**model.about, "terms": model.vocabulary.size, "strongest_terms": listed})
    from wordodds.cli.settings import flags_of
    from wordodds.report.terminal import show_model

    show_model(classifier, flags_of(classifier), terms)
