"""The figures that the command line prints are those of the library, and `predict` can act on them."""

import csv
import json

import numpy as np
import pytest
from validation.made_up import documents, tagged

from wordodds import evaluate, load
from wordodds.cli.main import main

TRAIN, TEST = documents(400), documents(400, seed=1)
GROUPS = [f"g{row // 4}" for row in range(400)]


def write(path, texts, labels):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("text", "label", "author"), *zip(texts, labels, GROUPS, strict=True)])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("train.csv", *TRAIN)
    write("test.csv", *TEST)

    def run(command):
        assert main([*command.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def predicted(run, options):
    run(f"predict m.wordodds test.csv -o out.csv {options}")
    with open("out.csv", newline="") as file:
        return np.array([row["predicted"] for row in csv.DictReader(file)])


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--folds 3 --repeats 2 --seed 5", {"folds": 3, "repeats": 2, "seed": 5}),
        ("--holdout 0.25 --learning-curve", {"holdout": 0.25, "learning_curve": True}),
        ("--leave-one-out --group author", {"leave_one_out": True, "groups": GROUPS}),
        ("--bootstrap 4 --positive C0", {"bootstrap": 4, "positive": "c0"}),
        (
            "--test test.csv --smoothing 1,2 --min-count 3",
            {"test": TEST, "smoothing": [1, 2], "min_count": 3},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_evaluate_prints_what_the_function_returns(run, arguments, options):
    wanted = evaluate("multinomial", *TRAIN, **options).to_dict()
    assert run(f"evaluate train.csv --method multinomial {arguments}") == json.loads(json.dumps(wanted))


def test_several_labels_a_cell(run):
    texts, labels = tagged(400)
    write("tags.csv", texts, map("|".join, labels))
    found = run("evaluate tags.csv --method svm --label-separator | --leave-one-out --limit 40")
    assert (
        found["precision_at_1"] == evaluate("svm", texts[:40], labels[:40], leave_one_out=True).precision_at_1
    )


def test_train_saves_the_choice_and_the_estimate_that_evaluate_reports(run):
    sweep = "train.csv --method multinomial --smoothing 0.01,1,100 --min-count 1,5"
    trained, evaluated = run(f"train {sweep} -o m.wordodds"), run(f"evaluate {sweep}")
    model = load("m.wordodds")
    assert {"smoothing": model.method.smoothing, "min_count": model.vectorizer.min_count} == evaluated[
        "chosen"
    ]
    assert model.estimate_["accuracy"] == trained["accuracy"] == evaluated["accuracy"]
    assert run("test m.wordodds test.csv")["accuracy"] == run(f"evaluate {sweep} --test test.csv")["accuracy"]


def test_predict_reaches_the_figures_that_the_thresholds_promise(run):
    run("train train.csv --method multinomial -o m.wordodds")
    tested, truth = run("test m.wordodds test.csv --positive c0 --recall 0.97"), np.array(TEST[1])
    level, (goal,) = tested["coverage"][1], tested["thresholds"]
    labels = predicted(run, f"--min-probability {level['threshold']}")
    assert (labels != "").mean() == level["share"] < 1
    assert (labels == truth)[labels != ""].mean() >= 0.95
    flagged = predicted(run, f"--positive c0 --threshold {goal['threshold']}") == "c0"
    assert flagged[truth == "c0"].mean() == goal["recall"] >= 0.97
