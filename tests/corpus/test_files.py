import gzip
import json
import subprocess
import sys
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordodds.corpus import limits
from wordodds.corpus.labels import LabelIndex
from wordodds.corpus.read import read
from wordodds.corpus.source import open_data
from wordodds.corpus.write import write_table
from wordodds.runtime.errors import WordoddsError

TEXTS, LABELS = ["a fine film", "a dull film"], ["pos", "neg"]
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]


def save(folder, name, data):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


def test_published_files(shared):
    for name, truth in json.loads((shared / "files/truth.json").read_text()).items():
        corpus = read(shared / "files" / name)
        flat = [one for row in corpus.labels for one in (row if isinstance(row, list) else [row])]
        assert (len(corpus), Counter(flat)) == (truth["rows"], truth["labels"]), name
    assert "£" in "".join(read(shared / "files/spam.csv").texts)


@pytest.mark.parametrize(
    "data",
    [
        "Survey\n\ntext;label\r\na fine film;pos\r\n;\r\na dull film;neg",
        "pos\ta fine film\nneg\ta dull film\n",
        "text,label\na fine film,pos\na dull film,neg\n".encode("utf-16"),
        gzip.compress(b"text,label\na fine film,pos\na dull film,neg\n"),
        "__label__pos a fine film\n__label__neg a dull film\n",
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS, indent=1),
        json.dumps({"data": RECORDS}),
        "// export\n" + "\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_formats_are_found_by_content(tmp_path, data):
    corpus = read(save(tmp_path, "data", data))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_labels_from_folders_file_names_and_a_label_file(tmp_path):
    for text, label in zip(TEXTS, LABELS, strict=True):
        save(tmp_path, f"r.{label}", text)
        (tmp_path / "tree").mkdir(exist_ok=True)
        save(tmp_path / "tree", f"{label}/1.txt", text)
    assert read(tmp_path / "tree").labels == ["neg", "pos"]
    assert read([tmp_path / "r.pos", tmp_path / "r.neg"]).labels == LABELS
    lines = save(tmp_path, "x.txt", "\n".join(TEXTS))
    assert read(lines).labels is None
    assert read(lines, label_file=save(tmp_path, "y", "pos\nneg\n")).labels == LABELS
    with pytest.raises(WordoddsError, match="ends after 1 labels"):
        read(lines, label_file=save(tmp_path, "y", "pos\n"))


def test_labels_as_written_and_rows_left_out(tmp_path, caplog):
    path = save(tmp_path, "a.csv", "text,label\na,NA\nb,007\nc,pos\nd,Pos\ne,pos \n,pos\nf,\n")
    assert read(path).labels == ["NA", "007", "pos", "pos", "pos"]
    assert "1 row without text (row 6) and 1 row without a label (row 7)" in caplog.text


def test_stray_quotes_join_no_rows_and_an_uneven_row_is_named(tmp_path):
    path = save(tmp_path, "a.csv", 'text,label\n"oh no,a\nplain,b\nsay "hi" now,a\n')
    assert read(path).texts == ['"oh no', "plain", 'say "hi" now']
    with pytest.raises(WordoddsError, match=r"row 2 of .*3 fields"):
        read(save(tmp_path, "a.csv", "text,label\none,a\ntwo, three,b\nfour,a\n"))


def test_late_bytes_and_rows_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 1000)
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 1000)
    start = b"text,label\n" + b'"one,\ntwo",a\n' * 500
    assert read(save(tmp_path, "a.csv", start + "café,b\n".encode())).texts == ["one,\ntwo"] * 500 + ["café"]
    with pytest.raises(WordoddsError, match=r"row 502 .*--encoding"):
        read(save(tmp_path, "a.csv", start + "éééééééé,b\n".encode() + b"caf\xe9,b\n"))


@pytest.mark.parametrize(
    ("labels", "message"), [(["a"] * 5, "one class"), (list(map(str, range(20))), "differ")]
)
def test_labels_that_teach_nothing(labels, message):
    index = LabelIndex()
    index.encode(pa.array(labels))
    with pytest.raises(WordoddsError, match=message):
        index.check("column 'y'")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
@settings(max_examples=20)
@given(st.lists(st.text('ab é,;"\n\\👍').map(lambda text: f"x{text}y"), min_size=1, max_size=5))
def test_round_trip(tmp_path, suffix, texts):
    path = tmp_path / f"out.{suffix}"
    assert write_table([pa.record_batch({"text": texts, "label": ["k"] * len(texts)})], path) == len(texts)
    assert [
        text for batch in open_data(path).batches(for_output=True) for text in batch.texts.to_pylist()
    ] == texts


def test_formulas_are_neutralised(tmp_path):
    write_table([pa.record_batch({"=a": ["=1+1", "-2.5"]})], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text() == "'=a\n'=1+1\n-2.5\n"


def test_pandas_is_not_imported(tmp_path):
    paths = [str(save(tmp_path, "a", "__label__a b c\n")), str(save(tmp_path, "b", json.dumps(RECORDS)))]
    code = f"""import sys
from wordodds.corpus import read, source, write
for suffix in "csv", "jsonl", "parquet", "xlsx":
    out = {str(tmp_path / "o.")!r} + suffix
    write.write_table((batch.table for batch in source.open_data({paths}).batches(for_output=True)), out)
    read.read(out)
assert not {{"pandas", "scipy", "numba", "duckdb", "chardet"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
