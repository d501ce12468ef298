import numpy as np
import pytest
from pytest import approx
from validation.made_up import documents, tagged

from wordodds import Classifier, WordoddsError, evaluate_fitted
from wordodds.classifier.intake import from_python
from wordodds.evaluation import testing

EXACT = (
    "rows",
    "accuracy",
    "baseline",
    "macro_f1",
    "micro_f1",
    "log_loss",
    "calibration_error",
    "precision_at_1",
)


def exact_figures(result):
    return [getattr(result, name) for name in EXACT] + result.confusion.ravel().tolist()


@pytest.mark.parametrize(("method", "make"), [("multinomial", documents), ("svm", tagged)])
def test_counts_stay_exact_when_the_rows_are_only_sampled(method, make, monkeypatch):
    model, data = Classifier(method).fit(*make(200)), make(3000, seed=1)
    whole = evaluate_fitted(model, *data, groups=np.arange(3000) % 30)
    monkeypatch.setattr(testing, "_SAMPLE_BYTES", 100_000)
    monkeypatch.setattr(testing, "_SCORES_AT_ONCE", 1000)
    sampled = evaluate_fitted(model, *data, groups=np.arange(3000) % 30)
    assert len(sampled.predictions.rows) < 1000
    assert exact_figures(sampled) == approx(exact_figures(whole))
    assert sampled.accuracy_interval == approx(whole.accuracy_interval, abs=0.01)
    assert sampled.roc_auc == approx(whole.roc_auc, abs=0.03)


def test_testers_add_up():
    model, (texts, labels) = Classifier("multinomial").fit(*documents(100, 3)), documents(200, 3, seed=1)
    testers, rows = [testing.Tester(3), testing.Tester(3)], from_python(texts, labels)[1]
    for tester, half in zip(testers, np.split(np.arange(200), 2), strict=True):
        tester.add(model.model_, rows.take(half))
    both = testers[0].merged(testers[1], np.arange(3)).finish(model.model_, model.classes_.tolist())
    assert exact_figures(both) == approx(exact_figures(evaluate_fitted(model, texts, labels)))


def test_a_label_that_the_model_lacks_is_a_mistake_and_is_named(caplog):
    model = Classifier("multinomial").fit(["red apple", "blue sky"], [10, 20])
    result = evaluate_fitted(model, ["red", "blue", "sky", "zzz"], [10, 20, 5, 10])
    assert (result.classes, result.accuracy, result.totals.no_evidence) == ([10, 20, 5], 0.75, 1)
    assert result.confusion.tolist() == [[2, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert "never seen 1 label: 5 (1 row)" in caplog.text


def test_rows_of_one_class_have_an_accuracy_but_no_ranking():
    model = Classifier("multinomial").fit(["red apple", "blue sky"], ["a", "b"])
    result = evaluate_fitted(model, ["red", "sky"], ["a", "a"], positive="b")
    assert (result.accuracy, result.roc_auc, result.average_precision) == (0.5, None, None)
    assert result.threshold_for(recall=0.9)["threshold"] is None


@pytest.mark.parametrize(
    ("model", "said"), [(Classifier(), "not fitted"), ("model.wordodds", "fitted Classifier")]
)
def test_only_a_fitted_classifier_is_scored(model, said):
    with pytest.raises(WordoddsError, match=said):
        evaluate_fitted(model, ["text"], ["label"])
