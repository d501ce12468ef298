"""Finding the header and the columns, and using those that a model remembers."""

import pytest

from wordodds.corpus.read import read
from wordodds.corpus.source import Columns, ReadOptions, open_data
from wordodds.runtime.errors import WordoddsError

ROWS = range(40)
TEXTS = [f"the {'good' if row % 2 else 'poor'} thing that came in box {row}" for row in ROWS]
LABELS = ["up" if row % 2 else "down" for row in ROWS]
IDS = [1000 + 7 * row for row in ROWS]
DATES = [f"2024-03-{row % 9 + 1:02}" for row in ROWS]
USERS = [f"user{row % 11}" for row in ROWS]
STARS = [row % 5 + 1 for row in ROWS]


@pytest.fixture
def table(save):
    def write(header, *columns):
        lines = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
        return save("a.csv", "\n".join([header] * bool(header) + lines) + "\n")

    return write


def taken(source):
    (batch,) = source.batches()
    return batch.texts.to_pylist(), batch.labels and batch.labels.to_pylist()


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("id,date,user,rating,review,sentiment", [IDS, DATES, USERS, STARS, TEXTS, LABELS]),
        ("ticket_id,created_at,customer_message,team", [IDS, DATES, TEXTS, LABELS]),
        ("user_id,verdict,remarks", [USERS, LABELS, TEXTS]),
        (",0,1", [ROWS, TEXTS, LABELS]),
        ("Nr,Datum,Bewertungstext,Stimmung", [IDS, DATES, TEXTS, LABELS]),
        ("编号,评价内容,情感", [IDS, TEXTS, LABELS]),
        ("Сообщение,Тональность", [TEXTS, LABELS]),
        ("النص,التصنيف", [TEXTS, LABELS]),
        ("", [IDS, LABELS, DATES, TEXTS]),
    ],
)
def test_realistic_tables(table, header, columns):
    assert taken(open_data(table(header, *columns))) == (TEXTS, LABELS)


@pytest.mark.parametrize("header", ["name,gender", "text,label", ""])
@pytest.mark.parametrize("words", [1, 2])
def test_short_texts(table, header, words):
    texts = [" ".join([f"w{chr(97 + row % 26)}{chr(97 + row // 26)}"] * words) for row in ROWS]
    assert taken(open_data(table(header, texts, LABELS))) == (texts, LABELS)


@pytest.mark.parametrize("header", ["text,label", "remarks,verdict", ""])
@pytest.mark.parametrize("rows", [slice(2), slice(0, None, 2)], ids=["two rows", "one class"])
def test_two_rows_or_one_class(table, header, rows):
    corpus = read(table(header, TEXTS[rows], LABELS[rows]))
    assert (corpus.texts, corpus.labels) == (TEXTS[rows], LABELS[rows])


@pytest.mark.parametrize("names", [("topic", "sentiment"), ("stars", "verdict")])
def test_two_plausible_label_columns(table, names):
    path = table(f"text,{names[0]},{names[1]}", TEXTS, STARS, LABELS)
    with pytest.raises(WordoddsError, match=f"'{names[0]}' or '{names[1]}'.*--label"):
        open_data(path)
    assert read(path, label=names[1].upper()).labels == read(path, label=3).labels == LABELS


def test_two_plausible_text_columns_can_be_joined(table):
    path = table("pros,cons,label", TEXTS, TEXTS[::-1], LABELS)
    with pytest.raises(WordoddsError, match=r"'pros' or 'cons'.*--text"):
        read(path)
    assert read(path, text=["cons", 1]).texts[0] == f"{TEXTS[-1]}\n{TEXTS[0]}"
    with pytest.raises(WordoddsError, match="no column 'body' for --text"):
        read(path, text="body")


def test_groups(table):
    path = table("author,text,verdict", ["", *USERS[1:]], TEXTS, LABELS)
    corpus = read(path, group="author")
    assert (corpus.groups, corpus.labels) == ([None, *USERS[1:]], LABELS)


def test_remembered_names_in_another_case_and_order(table):
    options = ReadOptions(text=("cons",), label="verdict")
    old = open_data(table("pros,cons,stars,verdict", TEXTS[::-1], TEXTS, STARS, LABELS), options).columns
    assert Columns.from_dict(old.to_dict()) == old
    path = table("VERDICT,Cons,Stars,Pros", LABELS, TEXTS, STARS, TEXTS[::-1])
    assert taken(open_data(path, remembered=old)) == (TEXTS, LABELS)
    path = table("Cons,Stars,Pros", TEXTS, STARS, TEXTS[::-1])
    assert taken(open_data(path, labels="optional", remembered=old)) == (TEXTS, None)
    assert taken(open_data(table("", LABELS, TEXTS), remembered=old)) == (TEXTS, LABELS)


def test_remembered_positions(table):
    options = ReadOptions(text=(4,), label=1)
    old = open_data(table("", LABELS, STARS, TEXTS[::-1], TEXTS), options).columns
    assert taken(open_data(table("", LABELS, STARS, TEXTS[::-1], TEXTS), remembered=old)) == (TEXTS, LABELS)
    unlabelled = table("", STARS, TEXTS[::-1], TEXTS)
    assert taken(open_data(unlabelled, labels="optional", remembered=old)) == (TEXTS, None)


def test_remembered_positions_give_way_to_swapped_columns(table):
    old = open_data(table("", LABELS, TEXTS)).columns
    assert taken(open_data(table("", TEXTS, LABELS), remembered=old)) == (TEXTS, LABELS)


@pytest.mark.parametrize("old", [Columns(("review",), "verdict"), Columns(("column2",), "column1", width=2)])
@pytest.mark.parametrize("name", ["new.txt", "new.csv"])
def test_remembered_columns_and_plain_lines(save, old, name):
    source = open_data(save(name, "\n".join(TEXTS)), labels="optional", remembered=old)
    assert taken(source) == (TEXTS, None)


@pytest.mark.parametrize("values", [None, {"text": []}, {"text": ["a"], "width": True}])
def test_a_damaged_record_of_columns(values):
    with pytest.raises(WordoddsError, match="damaged"):
        Columns.from_dict(values)
