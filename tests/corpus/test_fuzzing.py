"""Files of every format, damaged at random. Each is refused with a message, or read and written soundly.

FUZZ_ROUNDS and FUZZ_SEED give a longer or another run; set NUMBA_BOUNDSCHECK=1 for it.
"""

import gzip
import io
import json
import os
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from wordodds.corpus import limits
from wordodds.corpus.read import read
from wordodds.corpus.source import ReadOptions, open_data
from wordodds.corpus.texts import Texts
from wordodds.corpus.write import write_table
from wordodds.runtime.errors import WordoddsError
from wordodds.text.analyzer import Analyzer

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", 40)), os.environ.get("FUZZ_SEED", "0")
TEXTS = [
    "a fine film, really",
    'he said "no"',
    "two\nlines of text",
    "café 我要退款 👍",
    "=1+1 is a sum",
    "dull and long",
]
ROWS = [{"id": row, "text": f"{TEXTS[row % 6]} {row}", "label": ["pos", "neg"][row % 2]} for row in range(30)]
MARKS = [
    *'",;|\t\r\n\0\\{}[]: ',
    '""',
    '","',
    "\r\n",
    "\n\n",
    "\ufeff",
    "__label__",
    "sep=;\n",
    "text",
    "label",
    "null",
    "NaN",
]
MARKS += [
    "\\ud800",
    "1e999",
    "9" * 30,
    "9" * 5000,
    "[" * 2000,
    '{"a":',
    "[]",
    "{}",
    "[[1]]",
    "true",
    "²",
    "\x85",
    "\u2028",
]
SPLICES = [mark.encode() for mark in MARKS] + [
    b"\xff",
    b"\xc3",
    b"\xed\xa0\x80",
    b"\xff\xfe",
    b"PAR1",
    b"\x1f\x8b",
]
VALUES = [
    None,
    1,
    1.5,
    2**70,
    True,
    "",
    "x",
    "\ud800",
    [],
    ["a"],
    [1, "a"],
    [["a"]],
    [None],
    {},
    {"a": 1},
    [{"a": 1}],
    1e308,
]
OPTIONS = [{}] * 8 + [
    {"header": False},
    {"header": True},
    {"text": 2, "label": 3},
    {"label_separator": "o"},
    {"limit": 3},
]
OPTIONS += [{"encoding": "utf-16"}, {"encoding": "cp1252"}, {"delimiter": " "}, {"group": "id"}]


def delimited(mark, names=("id", "text", "label")):
    lines = [
        mark.join(
            '"{}"'.format(row[name].replace('"', '""')) if name == "text" else str(row[name])
            for name in names
        )
        for row in ROWS
    ]
    return "\n".join([mark.join(names), *lines, ""])


def parquet(compression):
    table, file = pa.Table.from_pylist([{**row, "tags": [row["label"]]} for row in ROWS]), io.BytesIO()
    pq.write_table(table, file, compression=compression, row_group_size=20)
    return file.getvalue()


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for place, cells in enumerate([ROWS[0], *(row.values() for row in ROWS)]):
            sheet.write_row(place, 0, list(cells))
    return file.getvalue()


LINES = [" ".join(row["text"].split()) for row in ROWS]
FILES = {
    "a.csv": delimited(",").encode(),
    "one.csv": delimited(",", ["text"]).encode(),
    "a.tsv": "".join(f"{row['label']}\t{line}\r\n" for row, line in zip(ROWS, LINES, strict=True)).encode(),
    "wide.csv": delimited(";").encode("utf-16"),
    "a.txt": "\n".join(LINES).encode(),
    "fasttext": "".join(
        f"__label__{row['label']} {line}\n" for row, line in zip(ROWS, LINES, strict=True)
    ).encode(),
    "a.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "a.json": json.dumps(ROWS, ensure_ascii=False).encode(),
    "a.csv.gz": gzip.compress(delimited(",").encode(), mtime=0),
    "a.csv.zst": pa.compress(delimited(",").encode(), "zstd", asbytes=True),
    "a.parquet": parquet("none"),
    "snappy.parquet": parquet("snappy"),
    "a.xlsx": workbook(),
}


def damaged(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4, 12])):
        at = chance.choice([chance.randrange(len(data) + 1)] * 4 + [chance.randrange(20), 0, len(data)])
        new = chance.choice([chance.choice(SPLICES)] * 3 + [chance.randbytes(1), b"", data[at : at + 80]])
        data = data[:at] + new + data[at + chance.choice([len(new)] * 6 + [0, 0, 0, 1, 40, len(data)]) :]
    return data


def damaged_inside(name, chance):
    """Damage that gets past the container: a workbook's XML, or valid JSON of unexpected types."""
    if name.endswith("xlsx"):
        with (
            zipfile.ZipFile(io.BytesIO(FILES[name])) as old,
            zipfile.ZipFile(file := io.BytesIO(), "w") as new,
        ):
            part = chance.choice(
                ["xl/worksheets/sheet1.xml"] * 3 + ["xl/sharedStrings.xml", "xl/workbook.xml"]
            )
            for member in old.namelist():
                new.writestr(
                    member, damaged(old.read(member), chance) if member == part else old.read(member)
                )
        return file.getvalue()
    rows = [dict(row) for row in ROWS]
    for _ in range(chance.choice([1, 2, 5])):
        key, value = chance.choice(["id", "text", "label", "new", "", "\ud800"]), chance.choice(VALUES)
        for row in chance.choice([rows[:1], rows[-1:], rows[::2], rows]):
            row[key] = value
    if chance.random() < 0.2:
        rows[chance.choice([0, -1])] = chance.choice(VALUES)
    return (json.dumps(rows) if name.endswith("json") else "\n".join(map(json.dumps, rows))).encode()


def predicting(path, options, output):
    source = open_data(path, ReadOptions(**options), labels="none")
    batches = list(source.batches(for_output=True))
    for batch in batches:
        batch.table.validate(full=True)
        assert len(Analyzer().read(Texts.of(batch.texts)).lists()) == len(batch.table)
    assert write_table([batch.table for batch in batches], output) == sum(map(len, batches))


def training(path, options, _):
    corpus = read(path, **options)
    assert all(corpus.texts)
    assert corpus.labels is None or len(corpus.labels) == len(corpus.texts)


@pytest.mark.parametrize("name", FILES)
def test_damaged_files(name, save, tmp_path, monkeypatch):
    outcomes = set()
    for number in range(ROUNDS):
        chance = random.Random(f"{SEED} {name} {number}")
        inside = name.endswith(("xlsx", "json", "jsonl")) and chance.random() < 0.6
        path = save(
            name,
            damaged_inside(name, chance)
            if inside
            else damaged(FILES[name], chance)
            if number
            else FILES[name],
        )
        for size in ("BATCH_BYTES", "SAMPLE_BYTES"):
            monkeypatch.setattr(limits, size, chance.choice([300, 1 << 16]))
        monkeypatch.setattr(limits, "SAMPLE_ROWS", chance.choice([5, 500]))
        output = tmp_path / chance.choice(["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
        for use in (training, predicting):
            try:
                use(path, chance.choice(OPTIONS), output)
                outcomes.add("read")
            except WordoddsError:
                outcomes.add("refused")
    assert "read" in outcomes
