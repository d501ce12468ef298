"""`wordodds demo`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from wordodds.classifier.classifier import load
from wordodds.cli import train
from wordodds.cli.parser import parse
from wordodds.runtime.notes import note

EXAMPLE = Path(__file__).with_name("support_messages.csv")
_NEW_MESSAGE = "I was charged twice and nobody has sent my refund"


def run(options: Namespace) -> None:
    note(
        "The example is a few hundred support messages, model-written and model-labelled. It shows the job, and is no benchmark."
    )
    with tempfile.TemporaryDirectory() as folder:
        model = options.output or str(Path(folder, "demo.wordodds"))
        report = options.report or "wordodds-demo.html"
        training = parse(
            ["train", str(EXAMPLE), "-o", model, "--report", report, "--seed", str(options.seed)]
        )
        training.json, training.arguments = options.json, options.arguments
        train.run(training)
        if not options.json:
            from wordodds.report.terminal import show_explanation

            print()
            show_explanation(load(model).explain(_NEW_MESSAGE), 5)
    note(f"Open {report} in a browser. For your own data: wordodds train YOUR_FILE.csv -o model.wordodds")
