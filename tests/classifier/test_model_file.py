"""Saving and loading: what a file holds, that it is always the same, and which files are refused."""

import json
import os
import pickle
import stat
import subprocess
import sys
import threading
from datetime import date
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from fixtures.make_models import TEXTS, kinds
from safetensors import safe_open
from safetensors.numpy import save

import wordodds
from wordodds import Classifier, Vectorizer, WordoddsError
from wordodds.classifier.model_file import FORMAT, _checksum, file_size

DEMO = wordodds.read(str(files("wordodds.cli") / "support_messages.csv"))
KINDS = {name: (model, labels) for name, model, labels in kinds(DEMO.texts, DEMO.labels)}
FIXTURES = Path(__file__).parents[1] / "fixtures" / f"format{FORMAT}"
FEW = ["win cash", "team lunch"]


def rewritten(path, kind, change):
    """A fixture after a change, with a checksum that fits."""
    with safe_open(FIXTURES / f"{kind}.wordodds", "numpy") as file:
        header = json.loads(file.metadata()["wordodds"])
        arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
    change(header, arrays)
    header["checksum"] = _checksum(header["model"], arrays)
    path.write_bytes(save(arrays, {"wordodds": json.dumps(header)}))
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_is_the_saved_one(kind, tmp_path):
    options, labels = KINDS[kind]
    model = options.unfitted().fit(DEMO.texts, labels)
    model.save(tmp_path / "one")
    loaded, texts = wordodds.load(tmp_path / "one"), TEXTS + DEMO.texts
    np.testing.assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert loaded.estimate_ == model.estimate_
    assert loaded.strongest_terms() == model.strongest_terms()
    loaded.save(tmp_path / "two")
    loaded.fit(DEMO.texts, labels).save(tmp_path / "three")  # It has its options too.
    assert len({(tmp_path / name).read_bytes() for name in ("one", "two", "three")}) == 1
    assert 0 <= file_size(model.model_) - (tmp_path / "one").stat().st_size < 2000


def test_the_same_bytes_in_any_process_at_any_thread_count(tmp_path):
    script = """if True:
        import sys, numpy as np, wordodds as w
        threads, folder = sys.argv[1:]
        w.set_threads(int(threads))
        words = np.random.default_rng(0).zipf(1.3, (3000, 100)) % 20_000
        texts, labels = [" ".join(f"w{word}" for word in row) for row in words], (words[:, 0] % 3).tolist()
        terms = w.Vectorizer(ngrams=2, max_terms=5000, stop_words={"w1", "w2", "w3"})
        for name, model, rows in [
            ("multinomial", w.Classifier("multinomial", terms), 3000),
            ("svm", w.Classifier("svm"), 3000),
            ("auto", w.Classifier(), 600),
            ("topics", w.Classifier("logistic", topics=[w.LSI(4), w.LDA(3, max_passes=5)]), 600),
        ]:
            model.fit(texts[:rows], labels[:rows]).save(f"{folder}/{name}-{threads}")
    """
    for threads in "13":
        environment = {**os.environ, "PYTHONHASHSEED": threads}
        subprocess.run([sys.executable, "-c", script, threads, tmp_path], env=environment, check=True)
    for name in ("multinomial", "svm", "auto", "topics"):
        assert (tmp_path / f"{name}-1").read_bytes() == (tmp_path / f"{name}-3").read_bytes(), name


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "svm"])
@pytest.mark.parametrize(
    "terms", [{"min_count": 2}, {"min_docs": 2, "ngrams": 2, "char_ngrams": "3-6"}, {"max_terms": 50}]
)
def test_a_pruned_term_is_nowhere_in_the_file(method, terms, tmp_path):
    model = Classifier(method, Vectorizer(**terms)).fit(
        [*DEMO.texts, "my secret123"], [*DEMO.labels, "account"]
    )
    model.save(tmp_path / "model")
    assert b"et123" not in (tmp_path / "model").read_bytes()


@pytest.mark.parametrize(
    "labels",
    [
        ["é\n\0", "\ud800"],
        [False, True],
        [-1, 2**70],
        [0.5, 1.0],
        [1, "1"],
        np.int8([1, 2]),
        np.array(["a", "b"]),
    ],
    ids=ascii,
)
def test_labels_come_back_as_they_were(labels, tmp_path):
    model = Classifier("multinomial").fit(FEW, labels)
    model.save(tmp_path / "model")
    assert repr(wordodds.load(tmp_path / "model").predict(FEW).tolist()) == repr(model.predict(FEW).tolist())


@pytest.mark.parametrize("labels", [[date.min, date.max], [b"a", b"b"]])
def test_other_labels_are_refused(labels, tmp_path):
    with pytest.raises(WordoddsError, match="strings, numbers or booleans"):
        Classifier("multinomial").fit(FEW, labels).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_tokenizer_is_not_saved(tmp_path):
    Classifier("multinomial", Vectorizer(tokens=list)).fit(FEW, ["spam", "ham"]).save(tmp_path / "model")
    with pytest.raises(WordoddsError, match="tokenizer="):
        wordodds.load(tmp_path / "model").predict(["wins"])
    assert wordodds.load(tmp_path / "model", tokenizer=list).predict(["wins"]).tolist() == ["spam"]


def test_a_file_of_stop_words_need_not_last(tmp_path):
    (tmp_path / "stop.txt").write_text("cash\n")
    model = Classifier("multinomial", Vectorizer(stop_words=tmp_path / "stop.txt")).fit(FEW, ["spam", "ham"])
    model.save(tmp_path / "model")
    (tmp_path / "stop.txt").unlink()
    assert wordodds.load(tmp_path / "model").partial_fit(["cash"], ["ham"]).has_evidence(["cash"]) == [False]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"text,label\nwordodds is quick,a\n",
        pickle.dumps({"wordodds": 1}),
        save({"wordodds": np.ones(2)}),
    ],
    ids=["empty", "csv", "pickle", "safetensors"],
)
def test_a_foreign_file(data, tmp_path):
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(WordoddsError, match="is not a wordodds model"):
        wordodds.load(tmp_path / "model")


def test_what_is_no_file(tmp_path):
    for path, cause in ((tmp_path / "none", "Cannot read"), (tmp_path, "Cannot read"), (0, "path")):
        with pytest.raises(WordoddsError, match=cause):
            wordodds.load(path)


def test_a_newer_file(tmp_path):
    path = rewritten(
        tmp_path / "model", "svm", lambda header, _: header.update(format=FORMAT + 1, model=None)
    )
    with pytest.raises(WordoddsError, match="Upgrade wordodds"):
        wordodds.load(path)


def test_a_changed_weight_fails_the_checksum(tmp_path):
    data = (FIXTURES / "svm.wordodds").read_bytes()
    (tmp_path / "model").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(WordoddsError, match=r"damaged .*checksum"):
        wordodds.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("multinomial", "counts.classes", 200),
        ("multinomial", "counts.lengths", 200),
        ("multinomial", "words.sizes", 200),
        ("multinomial", "words.bytes", 250),
        ("multinomial", "bias", np.nan),
        ("sparse", "block0.classes", 200),
        ("sparse", "grams.steps", 255),
        ("nbsvm", "grams.words", 255),
        ("svm", "block0.idf.places", 255),
        ("svm", "block0.values", np.inf),
        ("quantised", "block0.exponents", 127),
        ("lsi", "topics0.idf", 1e30),
    ],
)
def test_a_value_out_of_range(kind, name, value, tmp_path):
    with pytest.raises(WordoddsError, match="damaged"):
        wordodds.load(rewritten(tmp_path / "model", kind, lambda _, arrays: arrays[name].put(0, value)))


def test_a_file_cannot_name_another_to_be_read(tmp_path):
    def change(header, _):
        header["model"]["about"]["options"]["vectorizer"]["options"]["stop_words"] = __file__

    with pytest.raises(WordoddsError, match="damaged"):
        wordodds.load(rewritten(tmp_path / "model", "multinomial", change))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and pipes")
def test_saving_keeps_modes_links_and_pipes(tmp_path):
    model = wordodds.load(FIXTURES / "svm.wordodds")
    plain, new, old, link, pipe = (tmp_path / name for name in ("plain", "new", "old", "link", "pipe"))
    plain.touch()
    model.save(new)
    data = new.read_bytes()
    assert new.stat().st_mode == plain.stat().st_mode
    old.touch(0o640)
    link.symlink_to(old)
    model.save(link)
    assert (link.is_symlink(), stat.S_IMODE(old.stat().st_mode), old.read_bytes()) == (True, 0o640, data)
    os.mkfifo(pipe)
    writer = threading.Thread(target=model.save, args=(pipe,))
    writer.start()
    assert pipe.read_bytes() == data
    writer.join()
    assert pipe.is_fifo()
