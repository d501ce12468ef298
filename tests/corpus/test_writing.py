import io
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordodds.corpus.source import open_data
from wordodds.corpus.write import check_table_path, write_table
from wordodds.runtime.errors import WordoddsError


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
@settings(max_examples=20)
@given(st.lists(st.text('ab é,;"\n\\👍').map(lambda text: f"x{text}y"), min_size=1, max_size=5))
def test_round_trip(tmp_path, suffix, texts):
    path = tmp_path / f"out.{suffix}"
    assert write_table([pa.record_batch({"text": texts, "label": ["k"] * len(texts)})], path) == len(texts)
    batches = open_data(path).batches(for_output=True)
    assert [text for batch in batches for text in batch.texts.to_pylist()] == texts


def test_formulas_are_neutralised(tmp_path, caplog):
    write_table([pa.record_batch({"=a": ["=1+1", "-2.5", " @x", "a=b"]})], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text() == "'=a\n'=1+1\n-2.5\n' @x\na=b\n"
    assert "3 cells" in caplog.text


@pytest.mark.parametrize(("terminal", "shown"), [(True, "a\ufffd[2J\ufffdb"), (False, "a\x1b[2J\u202eb")])
def test_only_a_terminal_is_spared_control_characters(monkeypatch, terminal, shown):
    class Output(io.BytesIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := Output()))
    write_table([pa.record_batch({"text": ["a\x1b[2J\u202eb"], "p": [0.5]})], None)
    assert output.getvalue().decode() == f"text,p\n{shown},0.5\n"


def test_standard_output_that_takes_only_text(monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.StringIO())
    write_table([pa.record_batch({"text": ["é"], "labels": [["a", "b"]]})], "-")
    assert output.getvalue() == "text,labels\né,a|b\n"


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_failure_leaves_the_old_file(save, tmp_path, suffix):
    def batches():
        yield pa.record_batch({"text": ["one"]})
        raise WordoddsError("bad row")

    path = save(f"o.{suffix}", "old")
    with pytest.raises(WordoddsError, match="bad row"):
        write_table(batches(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_refused_outputs(save, tmp_path):
    path = save("a.csv", "text\none\n")
    with pytest.raises(WordoddsError, match="is an input"):
        check_table_path(path, [path])
    with pytest.raises(WordoddsError, match="what format"):
        check_table_path(tmp_path / "o.doc")
    with pytest.raises(WordoddsError, match="32,767 characters"):
        write_table([pa.record_batch({"text": ["x" * 40_000]})], tmp_path / "o.xlsx")


def test_parquet_compresses_short_values_only(tmp_path):
    columns = {"text": ["long " * 50], "label": ["a"], "labels": [["a", "b"]]}
    write_table([pa.record_batch(columns)], tmp_path / "o.parquet")
    group = pq.read_metadata(tmp_path / "o.parquet").row_group(0)
    assert [group.column(place).compression for place in range(2)] == ["UNCOMPRESSED", "SNAPPY"]
    assert pq.read_table(tmp_path / "o.parquet").to_pydict() == columns
