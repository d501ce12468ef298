"""The functions of `wordodds.cluster`, on Dask DataFrames and with workers that die."""

import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import wordodds
from wordodds import Classifier, Vectorizer, WordoddsError, cluster


def assert_same_counts(one, two):
    assert one.classes_.tolist() == two.classes_.tolist()
    assert one.model_.vocabulary.names() == two.model_.vocabulary.names()
    np.testing.assert_array_equal(one.model_.counts.class_docs, two.model_.counts.class_docs)
    assert (one.model_.counts.table.to_scipy() != two.model_.counts.table.to_scipy()).nnz == 0


@pytest.mark.parametrize("kind", ["strings", "numbers", "categories"])
def test_a_dataframe_gives_the_model_of_its_columns(client, frame, kind, caplog):
    frame.loc[:59, "text"] = None  # The whole first partition.
    frame.loc[100, "text"] = " "
    frame["label"] = {
        "strings": frame.label.where(frame.index != 70).replace("account", "Billing"),  # Never folded.
        "numbers": 5 * frame.label.factorize()[0],
        "categories": frame.label.astype("category"),
    }[kind]
    options, data = Classifier("multinomial", Vectorizer(ngrams=2)), dd.from_pandas(frame, npartitions=4)
    away = cluster.train(client, data, options)
    assert "Left out 60 rows without text of partition 0" in caplog.text
    here = options.unfitted().fit(frame.text, frame.label)
    assert_same_counts(here, away)
    assert away.classes_.dtype == here.classes_.dtype
    assert away.estimate_ == here.estimate_
    tested = cluster.evaluate_fitted(client, data, here)
    assert tested.accuracy == wordodds.evaluate_fitted(here, frame.text, frame.label).accuracy


def test_predictions_keep_a_dataframes_columns_and_ids(client, frame, tmp_path):
    model = Classifier("svm").fit(frame.text + "\nfrom a customer", frame.label)
    frame = frame.rename(columns={"text": 0}).assign(note="from a customer").rename_axis("id")
    data = dd.from_pandas(frame, npartitions=4)
    data = data.map_partitions(lambda rows: rows[rows.index >= 60])  # An empty partition.
    (out := tmp_path / "out.parquet").mkdir()
    rows = cluster.predict(client, data, model, out, text=[0, "note"], labeller=cluster.Labeller(top=2))
    found, texts = pd.read_parquet(out), frame[0][60:] + "\nfrom a customer"
    assert rows == len(found) == len(texts)
    assert found.id.tolist() == texts.index.tolist()
    assert found.label_1.tolist() == found.predicted.tolist() == model.predict(texts).tolist()
    np.testing.assert_array_equal(found.probability, model.predict_proba(texts).max(axis=1))


def test_groups_span_partitions(client, frame):
    frame["who"] = frame.index % 40
    away = cluster.train(client, dd.from_pandas(frame, npartitions=3), Classifier("multinomial"), group="who")
    assert (
        away.estimate_ == Classifier("multinomial").fit(frame.text, frame.label, groups=frame.who).estimate_
    )


def test_several_labels_a_row(client, frame, tmp_path):
    frame["label"] = [[label, *["question"] * ("?" in text)] for text, label in frame.itertuples(index=False)]
    paths = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for half, path in enumerate(paths):
        frame[half::2].to_json(path, orient="records", lines=True)
    model = Classifier("svm").fit(frame.text[::3], frame.label[::3])
    here = wordodds.evaluate_fitted(model, frame.text, frame.label)
    away = cluster.evaluate_fitted(client, paths, model)
    assert (away.precision_at_1, away.micro_f1) == pytest.approx((here.precision_at_1, here.micro_f1))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"text": "body"}, "no column 'body'"),
        ({}, {"group": "who"}, "no column 'who'"),
        ({}, {"encoding": "cp1252"}, "for files"),
        ({"label": "same"}, {}, "only one class"),
        ({"label": range(240)}, {}, "ids"),
        ({"text": " "}, {}, "No row"),
    ],
)
def test_refused_dataframes(client, frame, change, options, cause):
    with pytest.raises(WordoddsError, match=cause):
        cluster.train(client, dd.from_pandas(frame.assign(**change), npartitions=2), **options)


def test_arguments_of_the_wrong_kind(client, frame, parts):
    with pytest.raises(WordoddsError, match="Dask DataFrame, not DataFrame"):
        cluster.train(client, frame)
    with pytest.raises(WordoddsError, match="cluster must be"):
        cluster.train(parts, parts)


def fatal_tokenizer(poison, mark, once=True):
    """It kills the worker that meets the poison, and leaves a file to show that it did."""
    caller = os.getpid()

    def split(text):
        if text == poison and os.getpid() != caller and not (once and mark.exists()):
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return text.split()

    return split


def test_a_worker_is_killed_midway(client, frame, parts, tmp_path):
    mark = tmp_path / "killed"
    options = Classifier("multinomial", Vectorizer(tokens=fatal_tokenizer(frame.text[150], mark)))
    here = options.unfitted().fit(frame.text, frame.label)
    assert_same_counts(cluster.train(client, parts, options), here)
    mark.unlink()
    assert cluster.evaluate_fitted(client, parts, here).accuracy == here.score(frame.text, frame.label)
    mark.unlink()
    assert cluster.predict(client, parts, here, tmp_path / "out") == len(frame)
    assert mark.exists()
    written = sorted((tmp_path / "out").iterdir())
    assert [path.name for path in written] == [f"part-0000{number}.csv" for number in range(5)]
    assert pd.concat(map(pd.read_csv, written)).predicted.tolist() == here.predict(frame.text).tolist()


def test_a_partition_that_kills_every_worker(client, frame, parts, tmp_path, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    split = fatal_tokenizer(frame.text[150], tmp_path / "killed", once=False)
    with pytest.raises(WordoddsError, match="kept dying"):
        cluster.train(client, parts, Classifier("multinomial", Vectorizer(tokens=split)))


def test_local_workers_that_die(frame, parts, tmp_path):
    options = Classifier(
        "multinomial", Vectorizer(tokens=fatal_tokenizer(frame.text[150], tmp_path / "killed"))
    )
    wordodds.set_threads(2)
    assert_same_counts(
        cluster.train("local", parts, options), options.unfitted().fit(frame.text, frame.label)
    )
    (tmp_path / "killed").unlink()
    wordodds.set_threads(1)
    with pytest.raises(WordoddsError, match="Every local worker died"):
        cluster.train("local", parts, options)


def test_the_model_is_unpacked_once_a_worker(client, frame, parts, tmp_path):
    log = tmp_path / "log"

    def unpack():
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return Splitter()

    class Splitter:
        def __call__(self, text):
            return text.split()

        def __reduce__(self):
            return unpack, ()

    model = Classifier("multinomial", Vectorizer(tokens=Splitter())).fit(frame.text, frame.label)
    assert cluster.predict(client, parts * 4, model, tmp_path / "out") == 4 * len(frame)
    workers = log.read_text().split()
    assert 1 <= len(workers) == len(set(workers))
