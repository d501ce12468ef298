"""`wordodds demo`."""

from argparse import Namespace
from pathlib import Path

from wordodds.classifier.explanation import explain
from wordodds.cli.parser import parse
from wordodds.cli.train import train
from wordodds.runtime.notes import note

EXAMPLE = Path(__file__).with_name("support_messages.csv")
_NEW_MESSAGE = "The courier left my parcel at the wrong door"


def run(options: Namespace) -> None:
    note("The example is 240 support messages, model-written and model-labelled. It is no benchmark.")
    training = parse(["train", str(EXAMPLE), "-o", ""])
    vars(training).update(vars(options))
    model = train(training)
    if not options.json:
        from wordodds.report.terminal import show_explanation

        print("\nA new message:")
        show_explanation(explain(model, _NEW_MESSAGE), 5)
    note(
        f"Open {options.report} in a browser. For your own data: wordodds train YOUR_FILE.csv -o model.wordodds"
    )
