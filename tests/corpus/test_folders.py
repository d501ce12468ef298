import gzip

import pytest

from wordodds.corpus.read import read
from wordodds.corpus.source import open_data
from wordodds.runtime.errors import WordoddsError


def test_a_folder_per_class(save, tmp_path, small_batches, caplog):
    french = "Le café était déjà fermé, mais l’hôtel à côté coûte très cher"
    save("neg/1.txt", "two\nlines\n")
    save("neg/2.txt", french.encode("utf-8-sig"))
    save("neg/3.txt", "long " * 300 + "é")
    save("neg/.DS_Store", b"\0\1")
    for name, data in enumerate(
        [french.encode("cp1252"), french.encode("utf-16"), french, gzip.compress(b"z")]
    ):
        save(f"pos/deep/{name}.txt", data)
    save("README", "about")
    corpus = read(tmp_path)
    assert corpus.texts == ["two\nlines", french, "long " * 300 + "é", french, french, french, "z"]
    assert corpus.labels == ["neg"] * 3 + ["pos"] * 4
    assert "pos/deep/0.txt was read as cp1252" in caplog.text


@pytest.mark.parametrize("name", ["{}.txt", "reviews.{}", "rt-polarity.{}"])
def test_a_file_per_class(save, tmp_path, name):
    paths = [save(name.format("neg"), "dull, so dull\nbad\n"), save(name.format("pos"), "a fine film\n")]
    save("README.md", "About these files")
    for corpus in (read(tmp_path), read(paths)):
        assert corpus.texts == ["dull, so dull", "bad", "a fine film"]
        assert corpus.labels == ["neg", "neg", "pos"]


def test_a_folder_of_unlabelled_documents(save, tmp_path):
    save("1.txt", "one\ntwo")
    save("2.txt", "three")
    corpus = read(tmp_path)
    assert (corpus.texts, corpus.labels) == (["one\ntwo", "three"], None)


def test_named_documents_stay_whole_where_labels_have_no_use(save, tmp_path):
    save("letter.txt", "one\ntwo")
    save("memo.txt", "three")
    (batch,) = open_data(tmp_path, labels="none").batches(for_output=True)
    assert batch.table.to_pydict() == {"file": ["letter.txt", "memo.txt"], "text": ["one\ntwo", "three"]}


def test_a_folder_of_tables(save, tmp_path):
    save("part1.csv", "text,label\none,a\n")
    save("part2.csv", "text,label\ntwo,b\n")
    assert read(tmp_path).labels == ["a", "b"]


def test_train_and_test_are_not_classes(save, tmp_path):
    save("train/a/1.txt", "one")
    save("test/a/1.txt", "two")
    with pytest.raises(WordoddsError, match="not classes"):
        read(tmp_path)
