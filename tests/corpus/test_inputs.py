"""Where bytes come from: published files, compression, pipes, several paths, and the size limits."""

import bz2
import gzip
import io
import json
import subprocess
import sys
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordodds.corpus import inputs, limits
from wordodds.corpus.read import read, read_batches
from wordodds.corpus.source import ReadOptions, open_data
from wordodds.runtime.errors import WordoddsError

TEXTS, LABELS = ["a fine film", "a dull film"], ["pos", "neg"]
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
CSV = b"text,label\na fine film,pos\na dull film,neg\n"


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
        "sep=^\ntext^label\na fine film^pos\na dull film^neg\n",
        gzip.compress(CSV),
        gzip.compress(CSV[:20]) + gzip.compress(CSV[20:]),
        bz2.compress(CSV),
        bz2.compress(CSV, 1),
        pa.compress(CSV, "zstd", asbytes=True),
        "__label__pos a fine film\n__label__neg a dull film\n",
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS, indent=1),
        json.dumps({"data": RECORDS}),
        "// export\n" + "\n".join(map(json.dumps, RECORDS)),
    ],
    ids=lambda data: type(data).__name__,
)
@pytest.mark.parametrize("piped", [False, True])
def test_formats_are_found_by_content(save, monkeypatch, data, piped):
    path = save("data", data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    corpus = read("-" if piped else path)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_standard_input_can_be_read_twice_but_named_once(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV)))
    source = open_data("-")
    assert [sum(map(len, source.batches())) for _ in range(2)] == [2, 2]
    assert source.name == "standard input"
    with pytest.raises(WordoddsError, match="at most once"):
        open_data(["-", "-"])


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_a_compressed_file_cut_short_is_refused(save, codec):
    with pytest.raises(WordoddsError, match="damaged or cut short"):
        read(save("a", pa.compress(CSV * 50, codec, asbytes=True)[:-12]))


def test_missing_and_empty_files(save, tmp_path):
    with pytest.raises(WordoddsError, match="does not exist"):
        read(tmp_path / "absent.csv")
    for data in ("", "\n\n", "text,label\n"):
        with pytest.raises(WordoddsError, match="no rows"):
            read(save("a.csv", data))


def test_several_paths_of_several_formats(save):
    paths = [
        save("a.csv", CSV),
        save("b.tsv", "Label\tid\tTEXT\nNEG\t7\tthe third one\n"),
        save("c.jsonl", '{"text": "the fourth", "label": "pos", "id": 8}\n'),
    ]
    corpus = read(paths)
    assert corpus.texts == [*TEXTS, "the third one", "the fourth"]
    assert corpus.labels == ["pos", "neg", "neg", "pos"]
    batches = list(open_data(paths).batches(for_output=True))
    assert [row for batch in batches for row in batch.rows] == [1, 2, 3, 4]
    assert pa.Table.from_batches([batch.table for batch in batches])["id"].to_pylist() == [
        None,
        None,
        "7",
        "8",
    ]
    assert read(paths, limit=3).texts == corpus.texts[:3]
    with pytest.raises(WordoddsError, match=r"d\.txt has texts but no labels"):
        read([paths[0], save("d.txt", "only words here\n")])


def test_read_batches_streams_the_same_rows(save, small_batches):
    rows = "".join(f"text number {row},{'Pos' if row < 100 else 'pos'}\n" for row in range(400))
    path = save("a.csv", "text,label\n" + rows)
    batches = list(read_batches(path))
    assert len(batches) > 3
    assert [text for batch in batches for text in batch.texts] == read(path).texts
    assert {label for batch in batches for label in batch.labels} == {"Pos"}


def test_a_limit_that_holds_one_class(save, caplog):
    assert read(save("a.csv", CSV), limit=1).labels == ["pos"]
    assert "only one class" in caplog.text


@pytest.mark.parametrize("size", [3001, 50_000])
@pytest.mark.parametrize(
    ("name", "start", "row"),
    [
        ("a.csv", "text,label\n", "{},a\n"),
        ("a.csv", "text,label\n", '"{}",a\n'),
        ("a.jsonl", "", '{{"text": "{}", "label": "a"}}\n'),
        ("a.txt", "", "{}\n"),
    ],
)
def test_the_document_limit(save, small_batches, monkeypatch, name, start, row, size):
    assert limits.MOST_TEXT_BYTES == 100_000_000
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 3000)
    monkeypatch.setattr(limits, "MOST_ROW_BYTES", 4000)
    start += row.format("a short one") * 600
    assert len(read(save(name, start + row.format("x" * 3000))).texts[-1]) == 3000
    with pytest.raises(WordoddsError, match=r"row 601 of .*over the limit"):
        read(save(name, start + row.format("x" * size)))


def test_the_other_limits(save, monkeypatch):
    names = [f"c{place}" for place in range(limits.MOST_COLUMNS + 1)]
    with pytest.raises(WordoddsError, match="20,001 columns"):
        read(save("a.csv", (",".join(names) + "\n") * 2))
    with pytest.raises(WordoddsError, match="20,001 columns"):
        read(save("a.jsonl", json.dumps(dict.fromkeys(names, 1))))
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 5)
    with pytest.raises(WordoddsError, match=r"1\.txt.*over the limit"):
        read(save("tree/a/1.txt", "too many bytes").parents[1])
    monkeypatch.setattr(inputs, "MOST_WHOLE_BYTES", 10)
    with pytest.raises(WordoddsError, match="must be read whole"):
        read(save("a.xlsx", b"PK\x03\x04" * 10))


@pytest.mark.parametrize(
    "options",
    [{"limit": 0}, {"delimiter": ";;"}, {"encoding": "klingon"}, {"label": "a", "label_file": "b"}],
)
def test_bad_options(options):
    with pytest.raises(WordoddsError, match="--"):
        ReadOptions(**options)


def test_heavy_libraries_are_not_imported_without_need(save, tmp_path):
    paths = [str(save("a", "__label__a b c\n")), str(save("b", json.dumps(RECORDS)))]
    unclear = save("c", "pos;fine, très fine\nneg;a dull film\n")
    code = f"""import sys
from wordodds.corpus import labels, limits
assert "pyarrow" not in sys.modules
from wordodds.corpus import read, source, write
for suffix in "csv", "jsonl", "parquet", "xlsx":
    out = {str(tmp_path / "o.")!r} + suffix
    write.write_table((batch.table for batch in source.open_data({paths}).batches(for_output=True)), out)
    read.read(out)
assert not {{"duckdb", "chardet"}} & set(sys.modules)
read.read({str(unclear)!r})
assert {{"duckdb", "chardet"}} <= set(sys.modules)
assert not {{"pandas", "scipy", "numba"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_empty_files_among_others_are_passed_over(save, tmp_path, caplog):
    pq.write_table(pa.table({"text": pa.array([], pa.string())}), tmp_path / "c.parquet")
    corpus = read(
        [save("a.csv", "text,label\n"), save("b.csv", CSV), tmp_path / "c.parquet", save("d.csv", "")]
    )
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert "a.csv has no rows" in caplog.text
    assert "2 more files" in caplog.text
