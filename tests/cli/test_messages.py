"""Help, and mistakes: status 2, nothing on standard output, and a short message that names the mend."""

import re
from pathlib import Path

import pytest

from wordodds.classifier.plan import METHODS
from wordodds.cli.console import fail
from wordodds.cli.options import COMMANDS
from wordodds.cli.parser import option_names

MISTAKES = {
    "trian": "Did you mean train?",
    "train four.csv": "Give -o/--output, as in: wordodds train DATA... -o MODEL",
    "train four.csv -o m --min-cuont 2": "Did you mean --min-count?",
    "train four.csv -o four.csv": "is an input",
    "train four.csv -o two.csv": "two.csv is a name for data",
    "train four.csv -o no/m": "does not exist",
    "train four.csv -o -": "--output needs a file name",
    "train four.csv -o m.html --report m.html": "the same name",
    "train four.csv -o m --report two.csv": "end its name with .html",
    "train four.csv -o m --plots two.csv": "--plots needs the name of a folder",
    "train four.csv -o m --precision 0.9": "two classes",
    "train two.csv -o m --positive nope": "no class 'nope'",
    "train - -o m --folds 3": "reads the data twice",
    "train missing.csv -o m": "missing.csv does not exist",
    "test four.model four.csv --folds 3": "not an option of test, only of train, evaluate",
    "test four.csv four.model": "not a wordodds model",
    "test four.model four.csv --recall 0.9": "two classes",
    "evaluate four.csv --folds x": "--folds must be a whole number, not 'x'",
    "evaluate four.csv --folds 1": "--folds must be",
    "evaluate four.csv --holdout 30": "--holdout must be",
    "evaluate four.csv --holdout 0.3 --folds 3": "not both --holdout and --folds",
    "evaluate four.csv --smoothing 0": "--smoothing must be",
    "evaluate four.csv --smoothing 1,x": "several with commas",
    "evaluate four.csv --lsi 0": "--lsi must be",
    "evaluate four.csv --lsi 5 --method multinomial": "--method svm",
    "evaluate four.csv --c 1": "--c is not for the auto method",
    "evaluate four.csv --class-weight a=b": "--class-weight must look like",
    "evaluate four.csv --min-count 1000": "--min-count=1000 removed",
    "evaluate four.csv --threads 0": "--threads must be",
    "evaluate four.csv --memory lots": "--memory must be",
    "evaluate four.csv --predictions - --json": "--predictions needs a file name",
    "evaluate four.csv --method bayes": "multinomial",
    "predict four.model 'refund my card'": "use `wordodds explain MODEL TEXT`",
    "predict four.model new.csv -o out.doc": ".parquet",
    "predict four.model new.csv -o four.model": "is an input",
    "predict four.model new.csv --top 0": "--top must be",
    "predict four.model new.csv --min-probability 90": "--min-probability must be",
    "predict two.model new.csv --threshold 0.3": "--threshold needs --positive",
    "explain four.model refund me": "Put quotes around",
    "inspect four.csv --suspects s.csv --quick": "--quick fits none",
    "inspect new.csv --suspects s.csv": "Suspects need labels",
    "vocabulary four.csv --min-count 1,2": "--min-count takes one value",
    "vocabulary four.csv -o - --json": "--output needs a file name",
    "topics four.csv --lsi 2 --lda 2": "not both",
    "topics tiny.csv": "--min-docs",
}


@pytest.mark.parametrize(("line", "mend"), MISTAKES.items())
def test_a_mistake_names_its_mend_and_changes_nothing(run, line, mend):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = run(line)
    assert (ran.status, ran.out) == (2, "")
    assert mend in ran.err.partition("error: ")[2]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_only_options_are_respelt_in_a_message(capsys):
    fail("The model's min_docs, not 'min_docs' or data/min_docs.csv, and the top folds.")
    assert capsys.readouterr().err == (
        "error: The model's --min-docs, not 'min_docs' or data/min_docs.csv, and the top folds.\n"
    )


@pytest.mark.parametrize("line", ["", "help", "--help"])
def test_help_lists_the_commands(run, line):
    ran = run(line)
    assert ran.status == 0
    assert all(f"\n  {name} " in ran.out for name in COMMANDS)


def test_every_method_can_be_named(run):
    assert all(name in run("train --help").out for name in METHODS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_help_and_the_reference(run, command):
    reference = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    for text in (run(f"{command} --help").out, reference):
        assert set(option_names(command)) - set(re.findall(r"--?[a-z][a-z-]*", text)) <= {"-h"}
