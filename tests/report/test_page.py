import pickle
import re

import numpy as np
import pytest

import wordodds
from wordodds import Classifier, Vectorizer, evaluate
from wordodds.report.quotes import coloured


def page_of(result, tmp_path, **options):
    result.save_report(tmp_path / "report.html", **options)
    return (tmp_path / "report.html").read_text("utf-8")


def words_of(page):
    return re.sub(r"<[^>]*>", "", page)


@pytest.fixture(scope="module")
def result(messages):
    texts, labels = messages
    return evaluate("multinomial", [*texts, texts[0]], [*labels, "fault"], learning_curve=True)


def test_the_verdict_comes_first_and_the_same_run_gives_the_same_page(result, tmp_path):
    page = page_of(result, tmp_path)
    headings = re.findall(r"<h[12]>(.*?)<", page)
    assert headings[:2] == [f"Right {result.accuracy:.1%} of the time", "How it does"]
    assert f"commonest label would score {result.baseline:.1%}" in page
    assert page == page_of(result, tmp_path)


def test_the_surest_mistake_is_quoted_unless_quotes_are_left_out(result, messages, tmp_path):
    predictions = result.predictions
    worst = list(predictions.rows.texts)[np.argmax(predictions.confidence * ~predictions.right)]
    quoting, silent = (words_of(page_of(result, tmp_path, quotes=quotes)) for quotes in (True, False))
    assert worst.replace("'", "&#39;") in quoting
    assert "quotes training text" in quoting
    assert not any(text.replace("'", "&#39;") in silent for text in messages[0])


def test_topics_can_leave_quotes_out(messages, tmp_path):
    topics = wordodds.find_topics(messages[0])
    assert ["<blockquote" in page_of(topics, tmp_path, quotes=quotes) for quotes in (True, False)] == [
        True,
        False,
    ]


def test_a_pickled_result_still_makes_a_report(result, tmp_path):
    page = page_of(pickle.loads(pickle.dumps(result)), tmp_path)
    assert ('class="quote"' in page, "What it learned" in page) == (True, False)


AWKWARD = {
    "labels never seen": lambda x, y: evaluate("multinomial", x, y, test=(x[:9], ["other"] * 9)),
    "one test row": lambda x, y: evaluate("svm", x, y, test=(x[:1], y[:1])),
    "label sets": lambda x, y: evaluate(
        "svm", x, [[label, f"n{len(text) % 3}"] for text, label in zip(x, y, strict=True)]
    ),
    "number labels, resampled": lambda x, y: evaluate(
        "bernoulli", x, [len(label) for label in y], bootstrap=3
    ),
    "tokens as lists": lambda x, y: evaluate("multinomial", [text.split() for text in x], y),
    "a tokenizer": lambda x, y: evaluate(Classifier("multinomial", Vectorizer(tokens=str.split)), x, y),
    "topics only": lambda x, y: evaluate(
        Classifier("svm", topics=wordodds.LSI(4), topics_only=True), x, y, holdout=0.3
    ),
    "four rows": lambda x, y: evaluate("multinomial", ["a b", "a c", "d e", "d f"], [0, 0, 1, 1], folds=2),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_results_make_a_whole_page(messages, tmp_path, case):
    page = page_of(AWKWARD[case](*messages), tmp_path)
    assert "About this page" in page
    assert not re.search(r"\b(nan|None|inf)\b", words_of(page))


def test_a_report_stays_small_whatever_the_data(tmp_path):
    labels = [f"{row % 1000}{'类' * 500}" for row in range(4000)]
    texts = [
        " ".join(f"{'é' * 60}{(row % 1000, row)[word % 7 == 0]}x{word}" for word in range(14))
        for row in range(4000)
    ]
    texts[0] += " long" * 100_000
    page = page_of(evaluate("multinomial", texts, labels, holdout=0.25), tmp_path)
    assert len(page.encode()) < 1_500_000


def test_a_long_text_is_cut_to_its_strongest_stretch(messages):
    model = Classifier("multinomial").fit(*messages)
    spans = coloured(model.explain("qqq " * 500 + "refund charged" + " qqq" * 500, "billing"), 60)
    assert [piece for piece, style in spans if style.startswith("for")] == ["refund", "charged"]
    assert len("".join(piece for piece, _ in spans)) <= 64
