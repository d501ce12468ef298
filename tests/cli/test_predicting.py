"""predict and explain."""

import io
import json
import math
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wordodds

TEXTS = ["refund my card", "", "qqq", "the screen is\nbroken"]


def test_a_row_comes_out_for_each_row_in(run):
    assert run("predict four.model new.csv -o out.parquet").out == ""
    table, model = pq.read_table("out.parquet").to_pydict(), wordodds.load("four.model")
    assert table == {
        "id": ["1", "2", "3", "4"],
        "text": TEXTS,
        "predicted": model.predict(TEXTS).tolist(),
        "probability": model.predict_proba(TEXTS).max(axis=1).tolist(),
        "no_evidence": [False, True, True, False],
    }


@pytest.mark.parametrize("raw", [False, True])
def test_more_columns(run, raw):
    line = "predict four.model new.csv --probabilities --top 2 --log-odds --explain --json" + " --raw" * raw
    row, model = run(line).json["predictions"][0], wordodds.load("four.model")
    shares = model.predict_proba(TEXTS[:1], calibrated=not raw)[0]
    assert [row[f"probability_{label}"] for label in model.classes_] == shares.tolist()
    assert [row["label_1"], row["label_2"]] == model.classes_[(-shares).argsort()[:2]].tolist()
    top = model.predict_proba(TEXTS[:1], calibrated=False).max()
    assert row["log_odds"] == pytest.approx(math.log(top / (1 - top)))
    assert row["reasons"].startswith("refund (+")


def test_log_odds_are_of_the_second_class_or_the_positive_one(run):
    expected = wordodds.load("two.model").decision_function(TEXTS)
    for option, sign in (("", 1), ("--positive billing", -1)):
        rows = run(f"predict two.model new.csv --log-odds --json {option}").json["predictions"]
        assert [row["log_odds"] for row in rows] == pytest.approx(sign * expected)


def test_unsure_rows_are_left_unlabelled_or_filtered_out(run):
    ran = run("predict four.model new.csv --min-probability 0.5")
    assert [row["predicted"] for row in ran.rows] == ["billing", "", "", "fault"]
    assert "2 left unlabelled" in ran.err
    assert [
        row["id"] for row in run("predict four.model new.csv --min-probability 0.5 --only-label Fault").rows
    ] == ["4"]
    assert run("predict four.model new.csv --min-probability 1 --only-label fault").out.startswith("id,text,")


def test_sets_of_labels(run):
    run("predict sets.model sets.csv -o out.jsonl --explain --log-odds")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]
    expected = wordodds.load("sets.model").predict([row["text"] for row in rows]).tolist()
    assert [row["predicted"] for row in rows] == expected
    assert len(run("predict sets.model sets.csv --only-label fault").rows) == sum(
        "fault" in row for row in expected
    )


def test_no_column_of_the_input_is_lost(run):
    run("predict four.model four.csv -o once.csv")
    row = run("predict two.model once.csv").rows[0]
    assert (row["predicted"], row["predicted_2"] in ("billing", "fault")) == ("account", True)


def test_json_stays_json_whatever_the_columns_hold(run):
    pq.write_table(pa.table({"text": ["my card"], "amount": [math.nan], "raw": [b"\xff"]}), "odd.parquet")
    assert run("predict four.model odd.parquet --json").json["predictions"][0]["amount"] is None


def test_explain_a_text(run, monkeypatch):
    expected = wordodds.load("four.model").explain("refund my card", "fault")
    assert run("explain four.model 'refund my card' --label FAULT --json").json["score"] == expected.score
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"refund my card")))
    assert "→ billing" in run("explain four.model -").out
    assert "No evidence" in run("explain four.model qqq").out


def test_explain_a_model(run):
    options = (
        "--method multinomial --smoothing 0.5 --priors uniform --ngrams 2 --char-ngrams 3-4 --min-count 2"
    )
    run(f"train four.csv -o m {options} --no-calibrate")
    printed = run("explain m").out
    assert f"Options: {options} --no-calibrate\n" in printed
    assert "trained on 240 rows" in printed
    terms = run("explain m --label billing --top 3 --json").json["strongest_terms"]
    assert [len(listed) for listed in terms.values()] == [3]
    assert "precision at 1" in run("explain sets.model").out
