import numpy as np
import pytest
from pytest import approx
from validation.made_up import documents, noise

from wordodds import Classifier, evaluate, evaluate_fitted
from wordodds.classifier.intake import from_python
from wordodds.methods.scorer import Scored, softmax
from wordodds.methods.targets import Targets
from wordodds.validation.assessment import Assessment
from wordodds.validation.calibration import Calibration, fit_calibration, sigmoid


def echoed(rows, seed):
    """Each text says the same thing from 2 to 20 times, which naive Bayes takes for fresh evidence."""
    texts, labels = documents(rows, seed=seed)
    return [f"{text} " * (2 + at % 19) for at, text in enumerate(texts)], labels


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize(("scale", "power"), [(0.3, 0.0), (8, 0.5), (200, 1.0)])
def test_a_planted_temperature_is_found(classes, scale, power):
    random, true = np.random.default_rng(0), Calibration(scale, power, 100)
    logits, lengths = (
        2 * random.normal(size=(20_000, classes)),
        np.rint(100 * np.exp(random.uniform(-2, 2, 20_000))),
    )
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    scored = Scored(logits * true.temperatures(lengths)[:, None], lengths)
    found = fit_calibration(scored, Targets(truth, classes), 0.6)
    assert (found.scale, found.power) == (approx(scale, rel=0.06), approx(power, abs=0.05))
    assert np.abs(found.probabilities(scored) - softmax(logits)).max() < 0.05


def test_a_planted_sigmoid_is_found_for_several_labels_a_row():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 200))
    rows, labels = np.nonzero(random.random(scores.shape) < sigmoid(3 * scores - 8))
    targets = Targets.of_sets(np.searchsorted(rows, np.arange(3001)), labels, 200)
    found = fit_calibration(Scored(scores, np.ones(3000)), targets, 0)
    assert (found.scale, found.offset) == approx((1 / 3, -8 / 3), rel=0.05)
    assert not found.at_least_one


def test_calibration_mends_overconfidence_and_changes_no_label():
    texts, labels = echoed(3000, 1)
    raw, model = (Classifier("multinomial", calibrate=on).fit(*echoed(1500, 0)) for on in (False, True))
    assert evaluate_fitted(raw, texts, labels).calibration_error > 0.1
    assert evaluate_fitted(model, texts, labels).calibration_error < 0.03
    assert model.predict(texts).tolist() == raw.predict(texts).tolist()
    assert model.classes_[model.predict_proba(texts).argmax(axis=1)].tolist() == raw.predict(texts).tolist()
    np.testing.assert_array_equal(model.predict_proba(texts, calibrated=False), raw.predict_proba(texts))


@pytest.mark.parametrize("method", ["multinomial", "complement", "auto"])
def test_a_text_far_shorter_than_the_training_texts_is_no_certainty(method):
    texts, labels = documents(400, classes=4, length=200, signal=0.01, words=2000)
    model = Classifier(method).fit(texts, [label == "c0" for label in labels])
    assert model.predict_proba(["", "unheard"]).max() < 0.95


@pytest.mark.parametrize("method", ["multinomial", "bernoulli", "svm", "auto"])
def test_random_labels_give_even_odds(method):
    shares = Classifier(method).fit(*noise(400)).predict_proba(noise(300, seed=1)[0])
    assert shares.max(axis=1).mean() < 0.58


@pytest.mark.parametrize(("rows", "most"), [(2, 0.8), (8, 0.8), (12, 0.96), (40, 0.99)])
def test_few_rows_justify_little_confidence(rows, most):
    texts = [f"{'win cash' if at % 2 else 'team lunch'} n{at}" for at in range(rows)]
    model = Classifier("multinomial").fit(texts, np.arange(rows) % 2)
    assert 0.5 < model.predict_proba(["win cash"])[0, 1] < most


@pytest.mark.parametrize("size", [0, 1e-300, 1e-9, 1e9, 1e25])
def test_extreme_scores_give_probabilities(size):
    random = np.random.default_rng(0)
    scored = Scored(size * random.normal(size=(50, 3)), random.integers(0, 3, 50) * 1e6)
    found = fit_calibration(scored, Targets(scored.scores.argmax(axis=1), 3), 0.6)
    np.testing.assert_allclose(found.probabilities(scored).sum(axis=1), 1)


def test_a_rows_own_label_has_no_part_in_its_reported_probability():
    texts, labels = documents(90)
    scored, found = evaluate("multinomial", texts, labels).predictions.scored, []
    for first in ("c0", "c1"):
        classes, rows = from_python(texts, [first, *labels[1:]])
        assessment = Assessment(None)
        assessment.add(rows, rows.hashes, scored)
        found.append(assessment.evaluation(classes, "").predictions.probabilities)
    np.testing.assert_array_equal(found[0][0], found[1][0])
    assert not np.array_equal(*found)


def test_the_most_cautious_calibration_has_the_highest_temperature():
    choices = [Calibration(2, 0.5, 100), Calibration(3, 0, 100), Calibration(1, 1, 10)]
    assert Calibration.most_cautious(choices) is choices[2]
