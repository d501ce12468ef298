import csv
import json
import shlex
import shutil
from itertools import pairwise
from typing import NamedTuple

import pytest

from wordodds.cli.demo import EXAMPLE
from wordodds.cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(self.out.splitlines()))


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """Data with four classes, two classes, sets of labels and no labels, and a model of each labelled file."""
    folder = tmp_path_factory.mktemp("prepared")
    with EXAMPLE.open(encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    pairs = pairwise(rows)
    files = {
        "four": [("text", "label"), *rows],
        "two": [("text", "label", "who")]
        + [(*row, number % 17) for number, row in enumerate(rows) if row[1] in ("billing", "fault")],
        "sets": [("text", "label"), *((f"{a} {b}", f"{one};{two}") for (a, one), (b, two) in pairs)],
        "new": [("id", "text"), (1, "refund my card"), (2, ""), (3, "qqq"), (4, "the screen is\nbroken")],
        "tiny": [("text", "label"), ("win cash", "spam"), ("team lunch", "ham")],
    }
    for name, table in files.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)
    for name, options in {"four": "--method multinomial", "two": "", "sets": "--label-separator ;"}.items():
        assert main(["train", f"{folder / name}.csv", "-o", f"{folder / name}.model", *options.split()]) == 0
    return folder


@pytest.fixture
def run(prepared, tmp_path, monkeypatch, capsys):
    """Run a command in this process, in a copy of the prepared folder."""
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def command(line):
        capsys.readouterr()
        return Ran(main(shlex.split(line)), *capsys.readouterr())

    return command
