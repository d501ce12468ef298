import pytest

from wordodds.corpus.read import read
from wordodds.corpus.source import open_data
from wordodds.runtime.errors import WordoddsError

FRENCH = "Le café était déjà fermé, mais l’hôtel à côté coûte très cher"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", FRENCH),
        ("utf-8-sig", FRENCH),
        ("utf-16", FRENCH),
        ("utf-16-le", "plain English words"),
        ("utf-32", FRENCH),
        ("cp1252", FRENCH),
        ("cp1251", "Это очень хороший фильм и я советую его всем друзьям"),
        ("gb18030", "这部电影非常好看，我想推荐给所有的朋友"),
        ("shift_jis", "この映画はとても面白かったので、友達に勧めたいです"),
        ("utf-8", "a NUL \0 in a line of otherwise quite ordinary words " * 5 + "é"),
        ("utf-8", "\x1b[31mcafé\x1b[0m"),
    ],
)
def test_encodings(save, small_batches, caplog, encoding, text):
    path = save("a.tsv", ("text\tlabel\r\n" + f"{text}\ta\r\n" * 60).encode(encoding))
    assert read(path).texts == [text] * 60
    assert ("--encoding" in caplog.text) == (not encoding.startswith("utf"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_megabyte_of_ascii_settles_nothing(save, encoding):
    start = "text,label\n" + "nothing but plain words in this row,a\n" * 40_000
    source = open_data(save("a.csv", f'{start}"{FRENCH}",b\n'.encode(encoding)))
    assert list(source.batches())[-1].texts[-1].as_py() == FRENCH
    assert source.layouts[0].encoding == encoding


def test_a_named_encoding_is_obeyed(save):
    path = save("a.csv", b"text,label\nfine,a\n\xa35,b\n")
    assert read(path, encoding="cp1250").texts == ["fine", "Ł5"]
    with pytest.raises(WordoddsError, match=r"line 3 .*not valid utf-8"):
        read(path, encoding="utf-8")


def test_a_late_bad_byte_is_refused_with_its_row(save):
    start = "text,label\n" + "un café très agréable et bien situé,a\n" * 40_000
    with pytest.raises(WordoddsError, match=r"row 40,001 .*--encoding"):
        read(save("a.csv", start.encode() + b"caf\xe9,b\n"))


def test_a_picture_is_not_text(save):
    with pytest.raises(WordoddsError, match="not text"):
        read(save("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4))
