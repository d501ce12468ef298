import os
import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text import twins

from wordodds import Vectorizer, WordoddsError
from wordodds.corpus.texts import Texts
from wordodds.text.analyzer import Analyzer

every_rule = pytest.mark.parametrize("rule", twins.RULES)
either_case = pytest.mark.parametrize("keep_case", [False, True])
tokenize = Vectorizer().tokenize


def token_lists(texts, rule="standard", keep_case=False):
    return Analyzer.checked(rule, keep_case).read(Texts.of(texts)).lists()


@every_rule
@either_case
@settings(max_examples=60)
@given(texts=st.lists(twins.any_text, max_size=8))
def test_tokens_equal_the_twins(texts, rule, keep_case):
    assert token_lists(texts, rule, keep_case) == [twins.tokenize(text, rule, keep_case) for text in texts]


@every_rule
@either_case
def test_tokens_equal_the_twins_on_many_tricky_texts(rule, keep_case):
    """FUZZ_ROUNDS and FUZZ_SEED give a longer or another run."""
    chance = random.Random(os.environ.get("FUZZ_SEED", "0"))
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 40))):
        alphabet = chance.sample(twins.TRICKY, chance.choice([2, 4, 8, 30]))
        texts = ["".join(chance.choices(alphabet, k=chance.choice([3, 10, 29]))) for _ in range(50)]
        for text, found in zip(texts, token_lists(texts, rule, keep_case), strict=True):
            assert found == twins.tokenize(text, rule, keep_case), ascii(text)


def test_every_character_is_normalised_as_python_does():
    characters = [chr(point) for point in range(0x30000) if unicodedata.category(chr(point)) != "Cn"]
    texts = [f"x{character} {unicodedata.normalize('NFD', character)}" for character in characters]
    assert token_lists(texts, "whitespace") == [twins.tokenize(text, "whitespace") for text in texts]


@pytest.mark.parametrize("piece", ["don't", "3.14", "é", "a👍🏽b", "x_y", "我要退"])
def test_a_token_may_straddle_any_block_edge(piece):
    texts = [" " * shift + piece for shift in (*range(55, 70), *range(2040, 2055))]
    assert token_lists(texts) == [twins.tokenize(piece)] * len(texts)


@pytest.mark.parametrize("text", ["\U0001d160", "\u0f73", "Ⱥ", "a\u0301\u0323", "!"], ids=ascii)
def test_texts_that_normalising_makes_longer_have_room(text):
    assert token_lists([f"{text} " * 5000]) == [twins.tokenize(text) * 5000]
    assert token_lists([text * 5000], "whitespace")[0][0].startswith(twins.tokenize(text, "whitespace")[0][0])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("यह किताब अच्छी है", ["यह", "किताब", "अच्छी", "है"]),
        ("我要退款", ["我要", "要退", "退款"]),
        ("อาหารอร่อยมาก", ["อาหา", "หาร", "รอ", "อร่", "ร่อ", "อย", "ยมา", "มาก"]),
        ("C or R, 1 star", ["c", "or", "r", ",", "1", "star"]),
        ("caf\xe9 cafe\u0301 don't don’t", ["café", "café", "don't", "don't"]),
        ("service 👍 great👍🏽👍", ["service", "👍", "great", "👍🏽", "👍"]),
        ("👨\u200d👩\u200d👧🇩🇪🇫🇷", ["👨\u200d👩\u200d👧", "🇩🇪", "🇫🇷"]),
        ("ΟΔΟΣ İstanbul hy\xadphen", ["οδος", "istanbul", "hyphen"]),
        ("$1,200.50!!", ["$", "1,200.50", "!", "!"]),
        ("one\0two\ud800three", ["one", "two", "three"]),
    ],
)
def test_the_standard_rule(text, tokens):
    assert tokenize(text) == tokens


def test_long_words_that_differ_in_their_last_letter_are_two_terms():
    words = ["a" * (size - 1) + last for size in (8, 12, 13, 16, 17, 40, 4000) for last in "bc"]
    assert Vectorizer().fit(words).get_feature_names_out().tolist() == sorted(words)


def test_a_ten_megabyte_word_leaves_the_others_counted():
    vectorizer = Vectorizer(char_ngrams="2-3").fit([f"before {'é' * 5_000_000} after"])
    assert {"before", "after", "[éé]"} <= set(vectorizer.vocabulary_)


def test_english_stop_words_keep_negations():
    kept = Vectorizer(stop_words="english").tokenize("I cannot find my bill, it is not good and won’t do")
    assert kept == ["cannot", "find", "bill", ",", "not", "good", "won't"]


def test_stop_words_come_from_a_language_a_file_or_a_list(tmp_path):
    (tmp_path / "stop.txt").write_text("# Mine\nDER\r\n für \n", "utf-16")
    for source in ("german", "de", tmp_path / "stop.txt", ["der", "Für"]):
        assert Vectorizer(stop_words=source).tokenize("Der Hund für Berlin") == ["hund", "berlin"]
    with pytest.raises(WordoddsError, match="neither a file nor"):
        Vectorizer(stop_words="klingon").tokenize("")


def test_stems_are_snowballs_and_join_their_counts():
    vectorizer = Vectorizer(stem="english", stop_words=["the"]).fit(["the runner runs", "running, run"])
    assert vectorizer.vocabulary_ == {",": 0, "run": 1, "runner": 2}
    assert (vectorizer.term_counts_.tolist(), vectorizer.doc_counts_.tolist()) == ([1, 3, 1], [1, 2, 1])


def test_a_callers_tokens_are_taken_as_they_are():
    for vectorizer, texts in [
        (Vectorizer(), [["New York", "É", "x"], []]),
        (Vectorizer(tokens=lambda text: text.split("|")), ["New York|É|x", ""]),
    ]:
        assert vectorizer.fit_transform(texts).toarray().tolist() == [[1, 1, 1], [0, 0, 0]]
        assert list(vectorizer.vocabulary_) == ["New York", "x", "É"]


@given(st.lists(twins.any_text | st.text("aé", max_size=200), max_size=6))
def test_strings_become_their_utf8(texts):
    assert Texts.of(texts).raw() == [text.encode(errors="surrogatepass") for text in texts]
