"""demo, train, evaluate and test."""

import csv
from pathlib import Path

import pytest

import wordodds
from wordodds import Classifier, MultinomialNB, Vectorizer

SHARES = ("accuracy", "macro_f1", "log_loss", "calibration_error")


@pytest.mark.parametrize(
    "line",
    [
        "train four.csv -o m",
        "train two.csv -o m --method bernoulli --group who",
        "train four.csv -o m --max-size 20KB --metric macro-f1",
        "train four.csv -o m --method nbsvm --folds 3",
        "train four.csv -o m --method multinomial --holdout 0.5 --smoothing 0.1,1",
        "test four.model four.csv",
        "test sets.model sets.csv",
        "evaluate four.csv --method complement --bootstrap 5",
        "evaluate four.csv --method multinomial --leave-one-out --priors uniform",
        "evaluate four.csv --method logistic --folds 3 --repeats 2 --c 2 --class-weight balanced",
        "evaluate four.csv --method svm --holdout 0.3 --lsi 5 --weighting tfidf --no-sublinear --norm l1",
        "evaluate four.csv --method multinomial --holdout 0.3 --lda 4 --topics-only --no-calibrate",
        "evaluate two.csv --holdout 0.3 --background four.csv",
        "evaluate two.csv --method multinomial --test four.csv --group who",
        "evaluate sets.csv --label-separator ; --method svm",
        "demo",
    ],
)
def test_json_has_the_promised_figures_and_tables_agree(run, line):
    figures = run(line + " --json").json
    low, high = figures["accuracy_interval"]
    assert 0 <= low <= figures["accuracy"] <= high <= 1
    assert figures["rows"] > 0
    assert all(figures[name] >= 0 for name in SHARES)
    assert ("precision_at_1" in figures) == ("sets" in line)
    if line != "demo":
        assert f"{figures['accuracy']:.1%}" in run(line).out


def test_options_mean_what_they_do_in_python(run):
    terms = "--tokens words --keep-case --ngrams 2 --char-ngrams 3-4 --stop-words english --stem english --min-docs 2"
    figures = run(
        f"evaluate four.csv --method multinomial --smoothing 0.5 {terms} --folds 4 --seed 3 --json"
    ).json
    vectorizer = Vectorizer(
        tokens="words", keep_case=True, ngrams=2, char_ngrams=(3, 4), stop_words="en", stem="en", min_docs=2
    )
    corpus, model = wordodds.read("four.csv"), Classifier(MultinomialNB(0.5), vectorizer, seed=3)
    assert figures["log_loss"] == wordodds.evaluate(model, corpus.texts, corpus.labels, folds=4).log_loss


def test_a_sweep_lists_every_setting(run):
    sweep = run("train four.csv -o m --method multinomial --smoothing 0.1,1 --min-count 1,2 --json").json[
        "sweep"
    ]
    assert [(row["min_count"], row["smoothing"]) for row in sweep] == [(1, 0.1), (1, 1), (2, 0.1), (2, 1)]
    assert sweep[0]["terms"] > sweep[2]["terms"]
    assert all(0.25 < row["accuracy"] < 1 for row in sweep)


def test_train_can_be_scored_on_test_rows_and_saves_the_same_model(run):
    trained = run("train four.csv -o m --method multinomial --test two.csv --json").json
    assert (trained["rows"], trained["evaluated_rows"], trained["overlap"]) == (240, 120, 120)
    assert trained["accuracy"] == run("test m two.csv --json").json["accuracy"]
    assert Path("m").read_bytes() == Path("four.model").read_bytes()


def test_too_few_rows_give_a_model_and_no_estimate(run):
    ran = run("train tiny.csv -o m --json --report r.html")
    assert [ran.json[name] for name in SHARES] == [None] * 4
    assert "no report" in ran.err
    assert wordodds.load("m").predict(["cash"]).tolist() == ["spam"]


def test_the_threshold_that_is_printed_reaches_its_goal_in_predict(run):
    printed = run("test two.model two.csv --positive BILLING --recall 0.9").out
    level = next(line for line in printed.splitlines() if line.startswith("recall 90%")).split()[2]
    rows = run(f"predict two.model two.csv --positive billing --threshold {level}").rows
    assert 54 <= sum(row["label"] == row["predicted"] == "billing" for row in rows) < 60


def test_held_out_predictions_can_be_saved(run):
    accuracy = run("evaluate four.csv --method multinomial --predictions p.csv --json").json["accuracy"]
    with open("p.csv", encoding="utf-8") as file:
        assert sum(row["label"] == row["predicted"] for row in csv.DictReader(file)) == round(240 * accuracy)


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_plots_are_written_as_files(run, kind, start):
    assert (
        run(f"evaluate two.csv --method multinomial --smoothing 1,2 --plots a/b --plot-format {kind}").status
        == 0
    )
    names = "confusion coverage learning_curve log_odds precision_recall probabilities reliability roc smoothing terms"
    assert sorted(path.stem for path in Path("a/b").iterdir()) == names.split()
    assert all(path.read_bytes().startswith(start) for path in Path("a/b").iterdir())


def test_demo_leaves_only_its_report(run):
    before = set(Path().iterdir())
    ran = run("demo")
    assert set(Path().iterdir()) - before == {Path("wordodds-demo.html")}
    assert "model-labelled" in ran.err
    assert "→ delivery" in ran.out


def test_quiet_leaves_only_warnings(run):
    assert run("train four.csv -o m --method multinomial -q").err == ""
    assert run("train tiny.csv -o m -q").err.startswith("warning: ")
