"""An explanation is the scorer's own sum, listed."""

import csv
import json
import math
import re
import unicodedata
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import wordodds
from wordodds import LDA, LSI, BernoulliNB, Classifier, MultinomialNB, Vectorizer, WordoddsError
from wordodds.classifier.evidence import top_reasons
from wordodds.cli.demo import EXAMPLE
from wordodds.corpus.texts import Texts

with EXAMPLE.open(encoding="utf-8") as file:
    TEXTS, LABELS = map(list, zip(*list(csv.reader(file))[1:], strict=True))
TEXTS[:4] = ["我要退款了 👍", "อาหารอร่อยมาก", "Café İstanbul ΟΔΟΣ don’t", "退款太慢了，太太太慢"]
TARGETS = {
    "two classes": [label == "billing" for label in LABELS],
    "four classes": LABELS,
    "label sets": [sorted({one, two}) for one, two in zip(LABELS, LABELS[1:] + LABELS[:1], strict=True)],
}
RICH = {"ngrams": 3, "char_ngrams": (2, 4), "min_docs": 2}
MODELS = {
    "auto": lambda: Classifier(),
    "multinomial": lambda: Classifier("multinomial"),
    "multinomial, rich terms": lambda: Classifier("multinomial", Vectorizer(weighting="binary", **RICH)),
    "multinomial, tfidf": lambda: Classifier("multinomial", Vectorizer(weighting="tfidf", keep_case=True)),
    "multinomial, lda": lambda: Classifier("multinomial", topics=LDA(4)),
    "bernoulli": lambda: Classifier(BernoulliNB(0.5), Vectorizer(**RICH)),
    "complement": lambda: Classifier(
        "complement", Vectorizer(stop_words="english", stem="english", ngrams=2)
    ),
    "nbsvm": lambda: Classifier("nbsvm", Vectorizer(tokens="whitespace", ngrams=2)),
    "svm": lambda: Classifier("svm", Vectorizer(tokens="words", norm="l1", **RICH), topics=LSI(5)),
    "svm, topics only": lambda: Classifier("svm", topics=[LSI(5), LDA(3)], topics_only=True),
    "logistic": lambda: Classifier("logistic", Vectorizer(tokens=str.split)),
    "shrunk": lambda: Classifier(max_size="20KB"),
}
CASES = [(name, kind) for name in MODELS for kind in ("two classes", "four classes")]
CASES += [(name, "label sets") for name in ("auto", "nbsvm", "svm", "logistic")]
PIECES = st.one_of(st.sampled_from(TEXTS), st.sampled_from(" ".join(TEXTS).split()), st.text(max_size=8))


@cache
def fitted(name, kind):
    return MODELS[name]().fit(TEXTS, TARGETS[kind])


@pytest.mark.parametrize(("name", "kind"), CASES)
@settings(max_examples=25)
@given(text=st.lists(PIECES, max_size=6).map(" ".join), other=st.booleans())
@example(text="", other=False)
@example(text=" ".join(TEXTS[:5]), other=True)
def test_contributions_sum_to_the_score(name, kind, text, other):
    model = fitted(name, kind)
    classes, scores = model.classes_.tolist(), model.decision_function([text])[0]
    found = model.explain(text, classes[0] if other else None)
    score = scores if kind == "two classes" else scores[classes.index(found.toward)]
    assert found.score == pytest.approx(score, abs=1e-9)
    for lines in (found.contributions, found.lines):
        assert found.bias + math.fsum(line.value for line in lines) == pytest.approx(score, abs=1e-9)
    assert sum(value for _, value in found.spans) == pytest.approx(
        sum(w.value for w in found.words), abs=1e-9
    )
    assert sum(value for _, value in found.summed(2)[:-1]) == pytest.approx(score, abs=1e-9)
    assert found.probability == model.predict_proba([text])[0, classes.index(found.label)]
    assert other or kind == "label sets" or found.label == model.predict([text])[0]


def test_a_textbook_example():
    model = Classifier(MultinomialNB(1)).fit(["win cash cash", "team lunch", "team"], ["spam", "ham", "ham"])
    found = model.explain("Cash, cash for the team")
    # Each class has three tokens, and there are four terms.
    assert found.bias == pytest.approx(math.log(1 / 2))
    assert [tuple(line) for line in found.contributions] == [
        ("cash", pytest.approx(2 * math.log(3 / 1)), "word", 2),
        ("team", pytest.approx(math.log(1 / 3)), "word", 1),
    ]
    assert [piece for piece, value in found.spans if value > 0] == ["Cash", "cash"]


def test_absent_words_have_a_line_of_their_own():
    model = Classifier("bernoulli").fit(["win", "win cash", "team"], ["spam", "spam", "ham"])
    lines = {line.name: line.value for line in model.explain("win").contributions}
    assert lines == pytest.approx(
        {
            "win": math.log((3 / 4) / (1 / 3)),
            "(absent words)": math.log((2 / 4) / (2 / 3) * (3 / 4) / (1 / 3)),
        }
    )


def test_the_largest_smoothing_still_gives_numbers():
    found = Classifier(BernoulliNB(1e308)).fit(["win", "team"], [1, 0]).explain("win")
    assert [line.value for line in found.lines] == pytest.approx([0] * len(found.lines))


def test_a_bigram_is_shared_between_its_words():
    model = Classifier("multinomial", Vectorizer(ngrams=2)).fit(["not good", "good not", "good"], [0, 1, 1])
    found = model.explain("not good")
    terms, words = ({line.name: line.value for line in lines} for lines in (found.contributions, found.words))
    assert words == pytest.approx({word: terms[word] + terms["not good"] / 2 for word in ("not", "good")})


def test_an_unknown_word_gets_the_evidence_of_its_characters():
    found = fitted("auto", "four classes").explain("refundd", "billing")
    assert {line.kind for line in found.contributions} == {"characters"}
    assert found.words[0].name == "refundd"
    assert found.words[0].value > 0


def test_topics_have_lines_of_their_own():
    found = fitted("svm", "four classes").explain(TEXTS[9])
    assert sorted(line.name[:5] for line in found.lines if line.kind == "topic") == [
        f"LSI {n}" for n in range(1, 6)
    ]


@given(st.text(st.characters(exclude_categories=["Cf", "Cs"])))
def test_spans_are_the_text(text):
    spans = fitted("auto", "two classes").explain(text).spans
    assert "".join(piece for piece, _ in spans) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(("name", "kind"), [case for case in CASES if case[0] in ("auto", "bernoulli")])
def test_reasons_in_a_batch_are_those_of_each_text(name, kind):
    model, texts = fitted(name, kind), ["", *TEXTS[:20]]
    codes = model.model_.score(texts).scores.argmax(axis=1)
    for text, reasons in zip(texts, top_reasons(model.model_, Texts.of(texts), codes, 3), strict=True):
        found = model.explain(text)
        sign = 1 if found.label == found.toward else -1
        best = sorted((sign * line.value for line in found.words if sign * line.value > 0), reverse=True)[:3]
        assert re.findall(r" \((\+[\d.]+)\)", reasons or "") == [f"{value:+.2f}" for value in best]
        assert (reasons is None) == (not best)


def test_an_explanation_is_plain_data_and_survives_saving(tmp_path):
    model = fitted("bernoulli", "four classes")
    model.save(tmp_path / "model")
    before, after = (one.explain(TEXTS[7]).to_dict() for one in (model, wordodds.load(tmp_path / "model")))
    assert json.dumps(before) == json.dumps(after)


def test_explain_refuses_what_it_cannot_mean():
    model = fitted("multinomial", "four classes")
    with pytest.raises(WordoddsError, match="one text"):
        model.explain(7)
    with pytest.raises(WordoddsError, match="not a list of texts"):
        model.explain(["refund my card"])
    assert model.explain(["refund", "my", "card"]).score == model.explain("refund my card").score
    with pytest.raises(WordoddsError, match="no class 'sales'"):
        model.explain("hello", "sales")


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_strongest_terms_speak_for_their_class(name, kind):
    model = fitted(name, kind)
    for label, terms in model.strongest_terms(5).items():
        assert 0 < len(terms) <= 5
        assert all(weight > 0 for _, weight in terms)
        if kind == "four classes" and not model.topics:
            assert sum(line.value for line in model.explain(terms[0][0], label).words) > 0


@pytest.mark.parametrize("method", ["multinomial", "svm", "auto"])
def test_one_off_words_do_not_crowd_the_strongest_terms(method):
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    texts = [
        f"w{row}q {['dull', 'great'][label ^ (random.random() < 0.3)]}" for row, label in enumerate(labels)
    ]
    found = Classifier(method).fit(texts, labels).strongest_terms(1)
    assert [terms[0][0] for terms in found.values()] == ["dull", "great"]


def test_a_name_repeated_in_one_long_document_is_not_a_strongest_term():
    labels = [0, 1] * 60
    texts = ["the film " * 60 + ["dull", "great"][label ^ (row % 5 == 0)] for row, label in enumerate(labels)]
    texts[1] += " mulan" * 40
    assert Classifier("multinomial").fit(texts, labels).strongest_terms(1)[1][0][0] == "great"


def test_overlapping_units_are_shown_joined():
    model = Classifier("multinomial", Vectorizer(ngrams=2)).fit(["不好吃", "나는 는다"] * 3, [0, 1] * 3)
    names = [{term for term, _ in terms} for terms in model.strongest_terms(5).values()]
    assert names == [{"不好", "好吃", "不好吃"}, {"나는", "는다", "나는 는다"}]
