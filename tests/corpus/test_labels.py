"""Labels in files, and rows that are left out."""

import logging

import pyarrow as pa
import pytest

from wordodds.corpus.labels import LabelIndex, label_key
from wordodds.corpus.read import read
from wordodds.corpus.source import open_data
from wordodds.runtime.errors import WordoddsError, WrongTypeError


def labelled(labels):
    return "text,label\n" + "".join(f"text number {row},{label}\n" for row, label in enumerate(labels))


def test_labels_are_as_written(save):
    labels = ["NA", "None", "null", "007", "7", "1.0"]
    assert read(save("a.csv", labelled(labels))).labels == labels


def test_spellings_make_one_class(save, caplog):
    caplog.set_level(logging.INFO, "wordodds")
    assert read(save("a.csv", labelled(["Pos", "pos", "pos ", "neg"]))).labels == ["pos", "pos", "pos", "neg"]
    assert "'Pos', 'pos', 'pos ' as 'pos'" in caplog.text
    assert label_key("ＰＯＳ") == "pos"
    assert label_key("Cafe\u0301") == label_key("café")


def test_a_stray_full_stop_is_pointed_out(save, caplog):
    assert read(save("a.csv", labelled(["pos", "pos.", "neg"]))).labels == ["pos", "pos.", "neg"]
    assert "'pos.' and 'pos' are separate classes" in caplog.text


def test_rows_without_text_or_label_are_counted_in_one_message(save, caplog):
    assert read(save("a.csv", "text,label\nok thanks,a\n ,b\nfine,\n,a\n")).texts == ["ok thanks"]
    (message,) = caplog.messages
    assert "2 rows without text (the first is row 2) and 1 row without a label (row 3)" in message


def test_nan_is_no_text(save):
    rows = "".join(f'{{"text": {text}, "label": "a"}}\n' for text in ('"ok thanks"', "null", "NaN"))
    assert read(save("a.jsonl", rows)).texts == ["ok thanks"]


def test_output_has_a_row_for_each_row(save):
    path = save("a.csv", 'id,text\n1,"hello\nrefund"\n2,""\n3,\n4,zzz\n')
    (batch,) = open_data(path, labels="none").batches(for_output=True)
    assert batch.texts.to_pylist() == ["hello\nrefund", None, None, "zzz"]
    assert batch.table["id"].to_pylist() == ["1", "2", "3", "4"]


def test_only_paths_are_read():
    with pytest.raises(WrongTypeError, match="Expected a path"):
        read([1, 2])


@pytest.mark.parametrize(
    ("labels", "cause"), [(["a"] * 5, "only one class"), (range(20), "probably holds ids")]
)
def test_labels_that_teach_nothing(save, labels, cause):
    source, index = open_data(save("a.csv", labelled(labels))), LabelIndex()
    for batch in source.batches():
        index.encode(batch.labels)
    with pytest.raises(WordoddsError, match=cause) as error:
        index.check(source.label_description)
    assert "column 'label' of" in str(error.value)


def test_the_limit_on_classes():
    with pytest.raises(WordoddsError, match="more than 10,000 classes"):
        LabelIndex().encode(pa.array(map(str, range(10_001))))


def test_merging_indexes():
    one, other = LabelIndex(), LabelIndex(["unseen"])
    one.encode(pa.array(["Pos", "neg", None]))
    other.encode(pa.array(["new", "pos", "pos"]))
    assert one.merge(other).tolist() == [2, 3, 0]
    assert (one.names, one.counts.tolist()) == (["pos", "neg", "unseen", "new"], [3, 1, 0, 1])
    assert one.order().tolist() == [1, 3, 0, 2]


def test_known_classes_keep_their_spelling():
    index = LabelIndex(["A", "a", "Pos"])
    assert index.encode(pa.array(["a", "A", "POS", None, "z"])).tolist() == [1, 0, 2, -1, 3]
    assert index.names == ["A", "a", "Pos", "z"]


def test_a_label_separator(save):
    path = save("a.csv", labelled(["a|b", "B | c|b|", "|", "a"]))
    corpus = read(path, label_separator="|")
    assert corpus.labels == [["a", "b"], ["b", "c"], ["a"]]
    assert open_data(path, remembered=corpus.columns).multi_label


def test_a_label_file(save, small_batches):
    texts, labels = [f"well, number {row}" for row in range(300)], ["pos", "neg"] * 150
    lines = save("x.txt", "\n".join(texts))
    corpus = read(lines, label_file=save("y", "\r\n".join(labels)))
    assert (corpus.texts, corpus.labels) == (texts, labels)
    with pytest.raises(WordoddsError, match="ends after 299 labels"):
        read(lines, label_file=save("y", "\n".join(labels[1:])))
    with pytest.raises(WordoddsError, match="more labels than the 300 rows"):
        read(lines, label_file=save("y", "\n".join(["label", *labels])))


def test_a_label_file_beside_a_table(save):
    corpus = read(save("a.csv", labelled(["x", "y"])), label_file=save("y", "pos\nneg\n"))
    assert (corpus.texts, corpus.labels) == (["text number 0", "text number 1"], ["pos", "neg"])


def test_fasttext_with_several_labels(save):
    corpus = read(save("a", "__label__a one\n__label__b two __label__a\n"))
    assert (corpus.texts, corpus.labels) == (["one", "two"], [["a"], ["b", "a"]])
