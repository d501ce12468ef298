"""JSON, Parquet and Excel, whose cells have types."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from wordodds.corpus import limits
from wordodds.corpus.read import read
from wordodds.corpus.source import open_data
from wordodds.corpus.write import write_table
from wordodds.runtime.errors import WordoddsError


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return path


@pytest.mark.parametrize(
    ("labels", "strings"),
    [([1, 0], ["1", "0"]), ([1.0, 2.5], ["1", "2.5"]), ([True, False], ["true", "false"])],
)
def test_labels_are_strings(save, tmp_path, labels, strings):
    records = [{"text": f"text {label}", "label": label} for label in labels]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    sheet = workbook(tmp_path / "a.xlsx", data=[["text", "label"], *(list(row.values()) for row in records)])
    for path in (
        save("a.jsonl", json_lines(records)),
        save("a.json", json.dumps(records)),
        tmp_path / "a.parquet",
        sheet,
    ):
        assert read(path).labels == strings, path
        assert next(open_data(path).batches(for_output=True)).labels.to_pylist() == strings


@pytest.mark.parametrize("dump", [json_lines, json.dumps])
@pytest.mark.parametrize(
    "extra",
    [
        {"id": 2**60 + 1, "score": 0.25, "seen": True, "day": "2024-01-02", "codes": [1, 2], "words": ["a"]},
        {"user": {"name": "Al", "age": 3}, "spans": [[1, 2]]},
        {"huge": 2**70},
    ],
)
def test_json_keeps_its_types_on_the_way_out(save, tmp_path, small_batches, dump, extra):
    records = [{"text": f"text {row}", "label": row % 2, **extra} for row in range(600)]
    records[-1]["late"] = 1.5
    records[0]["rare"], records[-2]["rare"], records[-1]["rare"] = None, "one", ["a", "b"]
    source = open_data(save("a.json", dump(records)))
    write_table((batch.table for batch in source.batches(for_output=True)), tmp_path / "o.jsonl")
    rows = map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())
    assert list(rows) == [{"late": None, "rare": None, **record} for record in records]
    assert (source.schema.field("label").type, source.schema.field("late").type) == (pa.int64(), pa.float64())


@pytest.mark.parametrize("for_output", [False, True])
def test_json_types_that_change_late(save, small_batches, for_output):
    records = [{"text": "some words", "label": 1}] * 600
    source = open_data(save("a.jsonl", json_lines([*records, {"text": 5, "label": "x"}])))
    batches = list(source.batches(for_output=for_output))
    assert [label for batch in batches for label in batch.labels.to_pylist()] == ["1"] * 600 + ["x"]
    source = open_data(save("a.jsonl", json_lines([*records, {"text": "more", "label": [1, 2]}])))
    with pytest.raises(WordoddsError, match=r"row 601 .*is a list here"):
        list(source.batches(for_output=for_output))


@pytest.mark.parametrize("dump", [json_lines, json.dumps])
def test_lists_of_labels(save, dump):
    records = [{"text": "one", "labels": [1, 2]}, {"text": "two", "labels": 3}, {"text": "x", "labels": []}]
    assert read(save("a.json", dump(records))).labels == [["1", "2"], ["3"]]


def test_an_array_on_one_line_is_streamed(save, small_batches, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROW_BYTES", 8000)
    records = [{"text": f"a {{brace}} in é {row}", "label": "a", "more": {"n": row}} for row in range(1000)]
    path = save("a.json", json.dumps(records, ensure_ascii=False))
    assert read(path).texts == [record["text"] for record in records]


def test_space_around_a_text_is_kept_only_for_output(save):
    path = save("a.json", json.dumps([{"text": " one two ", "label": " a "}]))
    assert (read(path).texts, read(path).labels) == (["one two"], ["a"])
    assert next(open_data(path).batches(for_output=True)).table["text"].to_pylist() == [" one two "]


@pytest.mark.parametrize("bad", ['{"text": oops}\n', '{"text": "cut sho'])
def test_broken_json_is_named(save, bad):
    with pytest.raises(WordoddsError, match=r"row 4 of .*not valid JSON"):
        read(save("a.jsonl", json_lines([{"text": "fine", "label": "a"}] * 3) + bad))


def test_parquet_with_categories_lists_and_nulls(tmp_path):
    texts = pa.array(["one", None, "three"], pa.large_string())
    labels = pa.array(["a", "b", "a"]).dictionary_encode()
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": texts, "label": labels, "more": [["x", "y"], [], ["y"]]}), path)
    assert (read(path).texts, read(path).labels) == (["one", "three"], ["a", "a"])
    assert read(path, label="more").labels == [["x", "y"], ["y"]]


def test_sheets(tmp_path):
    train, test = ([["text", "label"], [text, "a"]] for text in ("one", "two"))
    path = workbook(
        tmp_path / "a.xlsx", Notes=[["About this book"]], Train=train, Test=[["Title"], [], *test]
    )
    with pytest.raises(WordoddsError, match=r"'Train', 'Test'.*--sheet"):
        read(path)
    assert [read(path, sheet=sheet).texts for sheet in ("train", 3, "3")] == [["one"], ["two"], ["two"]]
    with pytest.raises(WordoddsError, match="no sheet 'Dev'"):
        read(path, sheet="Dev")
    assert read(workbook(tmp_path / "b.xlsx", Notes=[["About this book"]], Data=train)).texts == ["one"]


def test_a_key_that_is_half_a_surrogate_pair(save):
    with pytest.raises(WordoddsError, match="not valid Unicode"):
        read(save("a.jsonl", '{"text": "a fine film", "\\ud800": 1}\n'))
