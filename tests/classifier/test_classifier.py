import logging
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from validation.made_up import documents, tagged

import wordodds
from wordodds import LDA, LSI, Classifier, MultinomialNB, TfIdf, Vectorizer, WordoddsError, evaluate_fitted
from wordodds.classifier.plan import METHODS

TRAIN, TEST = documents(300, 3, signal=0.3), documents(300, 3, signal=0.3, seed=1)
every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_labels_probabilities_and_scores_agree(method):
    model = Classifier(method).fit(*TRAIN)
    shares = model.predict_proba(TEST[0])
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    for table in (shares, model.predict_proba(TEST[0], calibrated=False), model.decision_function(TEST[0])):
        assert model.classes_[table.argmax(axis=1)].tolist() == model.predict(TEST[0]).tolist()
    assert model.score(*TEST) == pytest.approx(model.estimate_["accuracy"], abs=0.07)
    assert model.score(*TEST) > 0.8


@every_method
def test_two_rows_justify_no_certainty(method):
    model = Classifier(method).fit(["win cash", "team lunch"], ["spam", "ham"])
    assert model.predict(["win " * 30]).tolist() == ["spam"]
    assert model.predict_proba(["win " * 30]).max() < 0.8
    assert model.estimate_ is None


@every_method
def test_every_row_gets_an_answer_and_those_without_evidence_are_marked(method):
    model, texts = (
        Classifier(method).fit(["hello refund", "team lunch"], [1, 0]),
        ["hello\nrefund", "", None, "zzz"],
    )
    assert len(model.predict(texts)) == 4
    assert model.has_evidence(texts).tolist() == [True, False, False, False]


def test_rows_without_text_or_label_are_left_out_and_counted(caplog):
    with caplog.at_level(logging.WARNING):
        model = Classifier("multinomial").fit(
            ["ok thanks", None, float("nan"), "no", "lost"], [*"aaab", None]
        )
    assert "Left out 2 rows without text and 1 row without a label." in caplog.text
    assert model.model_.vocabulary.names() == ["no", "ok", "thanks"]


@pytest.mark.parametrize(
    ("texts", "labels", "said"),
    [
        ("one text", list("one text"), "not a single string"),
        (["a", "b"], ["x", "x"], "only one class"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (["text"] * 20, range(20), "Nearly all the labels differ"),
    ],
)
def test_rows_that_cannot_be_meant_are_refused(texts, labels, said):
    with pytest.raises(WordoddsError, match=said):
        Classifier().fit(texts, labels)


@pytest.mark.parametrize("method", ["multinomial", "bernoulli", "complement"])
def test_a_row_weight_counts_as_so_many_rows(method):
    weights = np.arange(300) % 3
    repeated = Classifier(method).fit(*(np.repeat(column, weights) for column in TRAIN))
    weighted = Classifier(method).fit(*TRAIN, sample_weight=weights)
    np.testing.assert_allclose(
        weighted.decision_function(TEST[0]), repeated.decision_function(TEST[0]), atol=1e-9
    )


def test_a_least_count_of_one_prunes_nothing_however_light_the_rows():
    model = Classifier("multinomial", Vectorizer(min_count=1, min_docs=1))
    assert model.fit(["a b", "c"], [0, 1], sample_weight=[0.1, 2]).model_.vocabulary.names() == list("abc")


@pytest.mark.parametrize("method", ["auto", "svm", "logistic", "nbsvm"])
def test_several_labels_a_row(method):
    model, test = Classifier(method).fit(*tagged(600)), tagged(300, seed=1)
    assert model.predict(["about1 about4"]).tolist() == [["t1", "t4"]]
    result = evaluate_fitted(model, *test)
    assert result.precision_at_1 > 0.9
    assert result.micro_f1 > 0.85


@pytest.mark.parametrize("method", ["auto", "multinomial", "svm"])
@pytest.mark.parametrize("classes", [2, 10])
def test_a_size_limit_holds_and_keeps_the_terms_that_matter(method, classes, tmp_path):
    train, test = (documents(1500, classes, 0.3, 20_000, seed=seed) for seed in (0, 1))
    whole, small = (Classifier(method, max_size=size).fit(*train) for size in (None, "12KB"))
    whole.save(tmp_path / "whole")
    small.save(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size <= 12_000 < (tmp_path / "whole").stat().st_size
    assert wordodds.load(tmp_path / "small").score(*test) > whole.score(*test) - 0.02


def test_a_size_that_nothing_fits_is_refused():
    with pytest.raises(WordoddsError, match="No model of these classes fits in 100 bytes"):
        Classifier(max_size=100).fit(*TRAIN)


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_rows_past_the_memory_budget_are_sampled_and_that_is_said(method, caplog):
    wordodds.set_memory("10MB")
    with caplog.at_level(logging.WARNING):
        model = Classifier(method).fit(*documents(20_000, 3, signal=0.3))
    assert f"a sample of {model.model_.about['rows']:,} of the 20,000 rows" in caplog.text
    assert model.score(*TEST) > 0.9


ESTIMATORS = [
    Classifier(),
    Classifier(MultinomialNB(2), Vectorizer(ngrams=2)),
    *(make_pipeline(Vectorizer(), kind()) for name, kind in METHODS.items() if name != "auto"),
    make_pipeline(Vectorizer(), TfIdf(), LSI(40), wordodds.LinearSVM()),
    make_pipeline(Vectorizer(), LDA(6), wordodds.LogisticRegression()),
]


@pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=lambda estimator: "".join(repr(estimator).split())[-60:]
)
def test_scikit_learn_can_clone_cross_validate_and_pickle(estimator):
    assert cross_val_score(estimator, *TRAIN, cv=3, error_score="raise").mean() > 0.7
    model = clone(estimator).fit(*TRAIN)
    shares = model.predict_proba(TEST[0])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(TEST[0]), shares)


def test_a_grid_search_reaches_nested_options_in_other_processes():
    grid = {"method__smoothing": [1], "vectorizer__max_terms": [2, 500]}
    search = GridSearchCV(Classifier("multinomial"), grid, cv=3, n_jobs=2, scoring="neg_log_loss").fit(*TRAIN)
    assert search.best_params_ == {"method__smoothing": 1, "vectorizer__max_terms": 500}
