"""Delimiters, quotes and uneven rows."""

import csv
import io

import pytest

from wordodds.corpus.read import read
from wordodds.corpus.source import open_data
from wordodds.runtime.errors import WordoddsError

AWKWARD = [
    "fine, really; fine",
    'she said "no" | twice',
    "Hi, Ann\nthanks a lot",
    "one,\r\n\r\ntwo",
    "a, b, c, d",
]
PLAIN = [(f"plain text number {row}", "pos" if row % 2 else "neg") for row in range(30)]


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def pairs(corpus):
    return list(zip(corpus.texts, corpus.labels, strict=True))


@pytest.mark.parametrize("delimiter", ",\t;|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("top", [[], [("text", "label")], [("Export, March",), (), ("text", "label")]])
def test_dialects(save, small_batches, caplog, delimiter, quoting, top):
    rows = [(f"{text} {row}", "ab"[row % 2]) for row, text in enumerate(AWKWARD * 20)]
    path = save("data.txt", written(top + rows, delimiter=delimiter, quoting=quoting))
    assert pairs(read(path)) == rows
    assert open_data(path).layouts[0].delimiter == delimiter
    assert not caplog.text


@pytest.mark.parametrize("commas", [1, 3])
def test_tabs_win_over_a_like_number_of_commas_in_every_text(save, commas):
    rows = [("well, " * commas + text, label) for text, label in PLAIN]
    assert pairs(read(save("a.txt", "".join(f"{text}\t{label}\n" for text, label in rows)))) == rows


def test_prose_with_commas_is_lines(save):
    lines = ["Well, it was fine; mostly", "No, not for me", "Slow, but worth it", "A good read"]
    corpus = read(save("a.txt", "\n".join(lines)))
    assert (corpus.texts, corpus.labels) == (lines, None)


def test_a_named_delimiter(save):
    assert pairs(read(save("a", written(PLAIN, delimiter="~")), delimiter="~")) == PLAIN


def test_stray_quotes_join_no_rows(save):
    path = save("a.csv", 'text,label\n"oh no,a\nplain,b\nsay "hi" now,a\n')
    assert read(path).texts == ['"oh no', "plain", 'say "hi" now']


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(("around", "between"), [(0, 1), (30, 0), (30, 1), (30, 30)])
def test_two_stray_quotes_that_form_a_field(save, delimiter, step, end, around, between):
    rows = [*PLAIN[:around], ('"oh no', "pos"), *PLAIN[:between], ('it is 5"', "neg"), *PLAIN[:around]]
    lines = [delimiter.join(row[::step]) + end for row in [("text", "label"), *rows]]
    assert pairs(read(save("a.csv", "".join(lines)))) == rows


@pytest.mark.parametrize("between", [1, 200])
def test_freed_rows_are_reported_wherever_they_are(save, small_batches, caplog, between):
    texts = ["plain words"] * 600 + ['"oh no'] + ["in between"] * between + ['it is 5"', "the end"]
    path = save("a.csv", "id,text\n" + "".join(f"{row},{text}\n" for row, text in enumerate(texts)))
    assert read(path).texts == texts
    assert "1 pair of quotes" in caplog.text
    assert '600,"oh no' in caplog.text


@pytest.mark.parametrize(
    "text", ["Hi, Ann\nthanks", "Hi,Ann\nthanks", "Dear Al,\nso long,\nBo", "a, b\nc, d\ne"]
)
def test_lines_of_one_text_stay_together(save, text):
    rows = [*PLAIN, (text, "pos")]
    assert pairs(read(save("a.csv", written([("text", "label"), *rows])))) == rows


def test_a_text_with_commas_that_lost_its_closing_quote(save):
    rows = [*PLAIN, ('"oh, no', "pos"), *PLAIN[:2], ('well, it is 5"', "neg")]
    assert pairs(read(save("a.csv", "".join(f"{text},{label}\n" for text, label in rows)))) == rows


@pytest.mark.parametrize("text", ["On March 3, 2019\nit came", "it cost 1,000\nin all", "rated 1, 0\nin all"])
def test_numbers_in_a_text_are_not_taken_for_classes(save, text):
    rows = [(plain, str(row % 2)) for row, (plain, _) in enumerate(PLAIN)] + [(text, "1")]
    assert pairs(read(save("a.csv", written(rows)))) == rows


def test_an_uneven_row_is_named(save):
    with pytest.raises(WordoddsError, match=r"row 2 of .*3 fields"):
        read(save("a.csv", "text,label\none,a\ntwo, three,b\nfour,a\n"))


def test_quotes_escaped_by_backslashes(save):
    assert read(save("a.csv", 'text,label\n"say \\"hi\\", now",a\nplain,b\n')).texts == [
        'say "hi", now',
        "plain",
    ]


@pytest.mark.parametrize(("other", "said"), [("a plain row", True), ('"a quoted, regular row"', False)])
def test_lines_joined_in_a_lone_column_are_reported(save, caplog, other, said):
    corpus = read(save("a.csv", f'text\n{other}\n"oh no\na fine film\nit measures 5"\n'))
    assert corpus.texts[1:] == ["oh no\na fine film\nit measures 5"]
    assert ("1 text of several lines" in caplog.text) == said
