import numpy as np
import pytest
from pytest import approx
from validation.made_up import documents, noise

from wordodds import Classifier, MultinomialNB, Vectorizer, evaluate
from wordodds.classifier import held_out

GRID = {"smoothing": [0.01, 0.1, 1, 10], "min_count": [1, 2, 3, 5, 8]}


@pytest.mark.parametrize("weighting", ["counts", "tfidf"])
@pytest.mark.parametrize("protocol", [{"folds": 4}, {"holdout": 0.4}, {"bootstrap": 2}], ids=str)
def test_each_row_of_a_sweep_is_that_setting_evaluated_alone(protocol, weighting):
    data = documents(150, classes=3)

    def alone(row):
        vectorizer = Vectorizer(weighting=weighting, min_docs=row.get("min_docs"))
        return evaluate(Classifier(MultinomialNB(row["smoothing"]), vectorizer), *data, **protocol).accuracy

    model = Classifier("multinomial", Vectorizer(weighting=weighting))
    result = evaluate(model, *data, smoothing=[0.1, 3], min_docs=[2, 6], **protocol)
    assert (len(result.sweep), len(result.sweep_whole)) == (4, 2)
    for row in result.sweep + result.sweep_whole:
        assert row["accuracy"] == approx(alone(row))
    assert result.sweep_whole[0]["terms"] > result.sweep[0]["terms"] > result.sweep[2]["terms"]


@pytest.mark.parametrize("protocol", [{}, {"holdout": 0.5}], ids=str)
def test_the_headline_is_not_the_luck_of_the_best_setting(protocol):
    results = [evaluate("multinomial", *noise(100, seed=seed), **GRID, **protocol) for seed in range(100)]
    best = np.mean([max(row["accuracy"] for row in result.sweep) for result in results])
    headline = np.mean([result.accuracy for result in results])
    assert headline == approx(0.5, abs=0.025)
    assert best > headline + 0.04


def test_test_labels_have_no_part_in_the_choice():
    train, (texts, labels) = documents(200), documents(200, seed=1)
    one, two = (evaluate("multinomial", *train, test=(texts, own), **GRID) for own in (labels, labels[::-1]))
    assert one.chosen == two.chosen
    np.testing.assert_array_equal(one.predictions.probabilities, two.predictions.probabilities)


def test_a_clearly_better_setting_is_chosen():
    result = evaluate("multinomial", *documents(300), max_terms=[3, 200, 5])
    assert result.chosen == {"max_terms": 200}
    assert result.accuracy == result.sweep[1]["accuracy"]


def test_a_sweep_too_large_to_hold_at_once_gives_the_same(monkeypatch):
    data = documents(200)
    whole = evaluate("multinomial", *data, **GRID).to_dict()
    monkeypatch.setattr(held_out, "most_scores", lambda: 3 * 400)
    assert evaluate("multinomial", *data, **GRID).to_dict() == whole


def test_the_text_is_read_once():
    calls, (texts, labels) = [], documents(50)
    model = Classifier("multinomial", Vectorizer(tokens=lambda text: calls.append(text) or text.split()))
    evaluate(model, texts, labels, learning_curve=True, **GRID)
    assert sorted(calls) == sorted(texts)
