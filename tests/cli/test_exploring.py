"""inspect, vocabulary and topics."""

import re
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import wordodds


@pytest.mark.parametrize(
    ("line", "rows", "labels"),
    [
        ("four.csv", 240, {"account": 60, "billing": 60, "delivery": 60, "fault": 60}),
        ("two.csv --group who", 120, {"billing": 60, "fault": 60}),
        ("tiny.csv", 2, {"ham": 1, "spam": 1}),
        ("four.csv --limit 1", 1, {"account": 1}),
        ("new.csv", 3, {}),
    ],
)
def test_inspect_counts_rows_and_labels(run, line, rows, labels):
    found = run(f"inspect {line} --json").json
    assert (found["rows"], found["labels"]) == (rows, labels)
    assert f"\n{rows} row" in run(f"inspect {line}").out


def test_inspect_finds_copies_without_labels(run):
    Path("u.csv").write_text("text\nsame words\nsame words\nother words\n")
    assert run("inspect u.csv --json").json["check"]["copies"] == 1


def test_inspect_counts_each_label_of_a_set(run):
    found = run("inspect sets.csv --label-separator ; --json").json
    corpus = wordodds.read("sets.csv", label_separator=";")
    assert found["labels"] == Counter(label for labels in corpus.labels for label in set(labels))


def test_suspects_are_written_for_review(run):
    with open("four.csv", "a", encoding="utf-8") as file:
        file.write("Please refund the charge on my card,delivery\n")
    assert "Please refund the charge on my card" in run("inspect four.csv --suspects s.parquet").out
    suspects = pq.read_table("s.parquet").to_pylist()
    assert (len(suspects), suspects[0]["row"], suspects[0]["predicted"]) == (241, 241, "billing")


def test_vocabulary_counts_terms(run):
    words = [re.findall(r"\w+", text.lower()) for text in wordodds.read("four.csv").texts]
    counts = Counter(word for text in words for word in text)
    rows = run("vocabulary four.csv --tokens alphanumeric --min-count 2").rows
    assert {row["term"]: int(row["term_count"]) for row in rows} == {
        w: n for w, n in counts.items() if n >= 2
    }
    (top, count), found = (
        counts.most_common(1)[0],
        run("vocabulary four.csv --tokens alphanumeric --top 1 --json").json,
    )
    assert found["vocabulary"] == [
        {"term": top, "term_count": count, "doc_count": sum(top in text for text in words)}
    ]
    assert (found["terms"], found["tokens"]) == (len(counts), counts.total())


def test_vocabulary_is_a_short_table_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "The most frequent 30 of" in run("vocabulary four.csv").out


@pytest.mark.parametrize("kind", ["--lda", "--lsi"])
def test_topics_write_weights_a_report_and_a_plot(run, kind):
    found = run(f"topics four.csv {kind} 3 --top 4 -o w.parquet --report r.html --plots p --json").json
    assert [len(topic["terms"]) for topic in found["topics"]] == [4] * 3
    table = pq.read_table("w.parquet")
    assert (table.num_rows, table.column_names) == (240, ["text", "label", "topic_1", "topic_2", "topic_3"])
    assert "3 topics in 240 texts" in Path("r.html").read_text("utf-8")
    assert Path("p/topics.png").exists()
    assert ", ".join(found["topics"][0]["terms"]) in run(f"topics four.csv {kind} 3 --top 4").out
