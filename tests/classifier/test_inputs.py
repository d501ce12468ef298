"""Every kind of column gives what a list gives, and the rows and labels that trip other classifiers."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import wordodds
from wordodds import Classifier, Vectorizer, WordoddsError
from wordodds.cli.main import main

TEXTS = [
    "win cash",
    None,
    "team lunch",
    "café 我要退款",
    "",
    "win cash",
    "lunch at noon today, all welcome",
    "no label",
]
LABELS = ["spam", "ham", "ham", "other", "spam", "spam", "ham", None]


def sliced(values, kind):
    """Its first value lies in the middle of a byte of the null mask."""
    return pa.array(["x", None, "y", *values, "z"], kind)[3:-1]


COLUMNS = {
    "tuple": tuple,
    "generator": lambda values: (value for value in values),
    "numpy objects": lambda values: np.array(
        [np.nan if value is None else value for value in values], object
    ),
    "numpy unicode": lambda values: np.array([value or "" for value in values]),
    "numpy strings": lambda values: np.array(values, np.dtypes.StringDType(na_object=None)),
    "numpy strided": lambda values: np.repeat(np.array(values, object), 2)[::2],
    "numpy masked": lambda values: np.ma.array(
        [value or "x" for value in values], mask=[not value for value in values]
    ),
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas python strings": lambda values: pd.Series(values, dtype="string[python]"),
    "pandas arrow": lambda values: pd.Series(["x", *values], dtype=pd.ArrowDtype(pa.string()))[1:],
    "pandas joined": lambda values: pd.concat([pd.Series(values[:3]), pd.Series(values[3:])]),
    "pandas categories": lambda values: pd.Series(["unused", *values], dtype="category")[1:],
    "pandas categorical": pd.Categorical,
    "pandas index": pd.Index,
    "pandas array": lambda values: pd.array(values, "string[pyarrow]"),
    "pandas frame": lambda values: pd.DataFrame({"only": values}),
    "polars": lambda values: pl.Series(["x", *values])[1:],
    "polars chunked": lambda values: pl.concat([pl.Series(values[:3]), pl.Series(values[3:])], rechunk=False),
    "polars categorical": lambda values: pl.Series(["unused", *values], dtype=pl.Categorical)[1:],
    "polars enum": lambda values: pl.Series(values, dtype=pl.Enum(sorted({"unused", *values} - {None}))),
    "polars frame": lambda values: pl.DataFrame({"only": values}),
    "arrow": lambda values: sliced(values, pa.string()),
    "arrow large": lambda values: sliced(values, pa.large_string()),
    "arrow view": lambda values: sliced(values, pa.string_view()),
    "arrow chunked": lambda values: pa.chunked_array(
        [sliced(part, pa.string()) for part in (values[:3], [], values[3:])]
    ),
    "arrow dictionary": lambda values: pa.array(["unused", *values]).dictionary_encode()[1:],
    "arrow dictionaries": lambda values: pa.chunked_array(
        [pa.array(part).dictionary_encode(null_encoding="encode") for part in (values[:3], values[3:])]
    ),
    "arrow table": lambda values: pa.table({"only": values}),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_gives_what_a_list_gives(kind, caplog):
    column, expected = COLUMNS[kind], Classifier("multinomial").fit(TEXTS, LABELS)
    caplog.clear()
    model = Classifier("multinomial").fit(column(TEXTS), column(LABELS))
    assert caplog.messages[0] == "Left out 2 rows without text and 1 row without a label."
    assert model.classes_.tolist() == ["ham", "other", "spam"]
    assert model.model_.vocabulary.names() == expected.model_.vocabulary.names()
    np.testing.assert_array_equal(model.predict_proba(column(TEXTS)), expected.predict_proba(TEXTS))


@pytest.mark.parametrize(
    "labels",
    [
        np.array([3, 10, 3]),
        pd.Series([3, 10, None], dtype="Int8"),
        pl.Series([3, 10, None]),
        pa.array([3, 10, None]),
    ],
    ids=type,
)
def test_whole_numbers_stay_whole(labels):
    predicted = Classifier("multinomial").fit(["win", "lunch", "cash"], labels).predict(["lunch", "win"])
    assert (predicted.tolist(), predicted.dtype.kind) == ([10, 3], "i")


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_lists_of_tokens_and_of_labels(column):
    model = Classifier("svm").fit(column([["New York"], ["a", "b"]] * 3), column([["x", "y"], ["z"]] * 3))
    assert model.predict(column([["New York"], ["b"]])).tolist() == [["x", "y"], ["z"]]


@pytest.mark.parametrize(
    "empty", [[], np.array([]), pd.Series([], dtype="str"), pl.Series([], dtype=str), pa.nulls(0)], ids=type
)
def test_no_texts_give_no_rows(empty):
    assert Classifier("multinomial").fit(TEXTS, LABELS).predict_proba(empty).shape == (0, 3)


def test_missing_texts_leave_no_term():
    model = Classifier("multinomial").fit(["ok thanks", None, float("nan"), "bye"], list("abab"))
    assert model.model_.vocabulary.names() == ["bye", "ok", "thanks"]


@pytest.mark.parametrize(
    "texts", ["win cash", b"win cash", {"text": ["win"]}, pd.DataFrame({"a": ["x"], "b": ["y"]}), None]
)
def test_what_is_no_column_is_refused(texts):
    with pytest.raises(WordoddsError, match="Expected"):
        Classifier("multinomial").fit(TEXTS, LABELS).predict(texts)


def test_pruning_bounds():
    with pytest.raises(WordoddsError, match="min_docs=2 removed 4"):
        Classifier("multinomial", Vectorizer(min_docs=2)).fit(["red apple", "blue sky"], [0, 1])
    model = Classifier("multinomial", Vectorizer(min_doc_share=0.07)).fit(
        ["rare"] * 7 + ["usual"] * 93, [0, 1] * 50
    )
    assert model.has_evidence(["rare"]).all()


def test_rows_and_labels_through_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    labels = ["NA", "None", "null", "007", "pos", "Pos", "pos ", "pos", ""]
    rows = "".join(f"hello refund{row},{label}\n" for row, label in enumerate(labels))
    (tmp_path / "a.csv").write_text(f"text,label\n{rows},pos\n")
    assert main(["train", "a.csv", "-o", "model"]) == 0
    said = capsys.readouterr().err
    assert "1 row without text (row 10) and 1 row without a label (row 9)" in said
    assert "'Pos', 'pos', 'pos ' as 'pos'" in said
    assert wordodds.load("model").classes_.tolist() == ["007", "NA", "None", "null", "pos"]
    texts = ["hello\nrefund", "", None, "zzz"]
    (tmp_path / "b.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    assert main(["predict", "model", "b.jsonl", "-o", "c.parquet"]) == 0
    found = pl.read_parquet("c.parquet")
    assert (found["text"].to_list(), found["no_evidence"].to_list()) == (texts, [False, True, True, True])


@pytest.mark.parametrize(("labels", "cause"), [(["a"] * 20, "only one class"), (range(20), "Nearly all")])
def test_labels_that_teach_nothing_name_their_column(tmp_path, capsys, labels, cause):
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"some words,{label}\n" for label in labels))
    assert main(["train", str(tmp_path / "a.csv"), "-o", str(tmp_path / "model")]) == 2
    said = capsys.readouterr().err.splitlines()[-1]
    assert cause in said
    assert "column 'label'" in said
