"""Every example in README.md and docs/ runs.

Blocks fenced as `python` or `sh` are run, in order, in a new folder for each page. A page's Python blocks share
their names, and any block may use the files that earlier ones wrote. A command that fails, fails the page.

The folder starts with reviews.csv (400 rows), train.csv (300), test.csv (100) and new.csv (20). Each has the columns
`text` and `label`; the texts are generated film reviews, and the labels are `pos` and `neg`.

Fence a block that cannot run here, such as an install, a cluster or a benchmark, as `console`, and output as `text`.
"""

import csv
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from wordodds.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ROWS = {"reviews.csv": 400, "train.csv": 300, "test.csv": 100, "new.csv": 20}
VERDICTS = {
    "pos": "great good wonderful moving funny superb clever warm fine loved",
    "neg": "bad dull boring awful worst waste mess tired slow poor",
}
SUBJECTS = (
    "alien ship planet robot crew space laser engine orbit captain",
    "detective murder police clue killer witness crime trial lawyer prison",
    "wedding love family daughter friend summer letter dance kiss school",
)
COMMON = "the a film and of is it not was with plot acting story money worth"


def review(draw, label):
    rare = [f"{draw.choice('bcdfgklm')}{draw.choice('aeiou')}{draw.choice('nprstvz')}o" for _ in range(3)]
    words = draw.choices(COMMON.split(), k=12) + draw.choices(draw.choice(SUBJECTS).split(), k=5) + rare
    words += draw.choices(VERDICTS[label].split(), k=2) + draw.choices(
        " ".join(VERDICTS.values()).split(), k=2
    )
    return " ".join(draw.sample(words, len(words))).capitalize() + "."


def write_examples():
    draw = random.Random(0)
    for name, rows in ROWS.items():
        with open(name, "w", newline="") as file:
            labels = ["pos", "neg"] * (rows // 2)
            csv.writer(file).writerows([("text", "label"), *((review(draw, one), one) for one in labels)])


def run_shell(block):
    """Plain wordodds commands run in this process, which saves a second each; anything else needs a shell."""
    block = block.replace("uv run ", "")
    lines = [line for line in block.replace("\\\n", " ").splitlines() if line.strip()]
    commands = [shlex.split(line, comments=True) for line in lines if not line.startswith("#")]
    if all(words[0] == "wordodds" and not re.search(r"[|<>*$&]", " ".join(words)) for words in commands):
        for words in commands:
            assert main(words[1:]) == 0, shlex.join(words)
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["bash", "-euo", "pipefail", "-c", block], env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_examples()
    names = {"__name__": "__main__"}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S):
        assert kind not in ("bash", "shell", "py", "pycon"), "use sh or python, so that the block is run"
        if kind == "sh":
            run_shell(block)
        elif kind == "python":
            exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
