import numpy as np
import pytest
from sklearn import linear_model, svm
from sklearn.multiclass import OneVsRestClassifier
from validation.made_up import documents

import wordodds
from wordodds import NBSVM, LinearSVM, LogisticRegression, Vectorizer, WordoddsError

EXACT = {"tolerance": 1e-4, "max_passes": 3000}
any_classes = pytest.mark.parametrize("classes", [2, 3, 20])
every_method = pytest.mark.parametrize("method", [LinearSVM, LogisticRegression, NBSVM])


def examples(classes, weighting="tfidf"):
    texts, labels = documents(300, classes)
    return Vectorizer(weighting=weighting).fit_transform(texts), np.array(labels)


@any_classes
@pytest.mark.parametrize("weighted", [False, True])
def test_the_svm_reaches_liblinears_solution(classes, weighted):
    matrix, labels = examples(classes)
    weights = np.random.default_rng(0).integers(0, 4, len(labels)) if weighted else None
    ours = LinearSVM(0.5, **EXACT).fit(matrix, labels, weights)
    theirs = svm.LinearSVC(C=0.5, tol=1e-8).fit(matrix, labels, weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=2e-3)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-3)


@any_classes
def test_logistic_regression_reaches_liblinears_solution(classes):
    matrix, labels = examples(classes)
    theirs = OneVsRestClassifier(linear_model.LogisticRegression(C=10, solver="liblinear", tol=1e-8))
    np.testing.assert_allclose(
        LogisticRegression(**EXACT).fit(matrix, labels).decision_function(matrix),
        theirs.fit(matrix, labels).decision_function(matrix),
        atol=1e-2,
    )


@any_classes
def test_nbsvm_follows_wang_and_mannings_formulas(classes):
    matrix, labels = examples(classes, "binary")
    ours, dense = NBSVM(**EXACT).fit(matrix, labels), matrix.toarray()
    inside = labels == ours.classes_[-1]
    p, q = 1 + dense[inside].sum(axis=0), 1 + dense[~inside].sum(axis=0)
    ratios = np.log(p / p.sum() / (q / q.sum()))
    weights = svm.LinearSVC(tol=1e-8, max_iter=100_000).fit(dense * ratios, inside).coef_[0]
    np.testing.assert_allclose(
        ours.coef_[-1], ratios * (0.75 * np.abs(weights).mean() + weights / 4), atol=3e-3
    )


@every_method
def test_a_class_weight_is_a_weight_on_its_rows(method):
    matrix, labels = examples(3)
    by_class = method(class_weight={"c1": 5}).fit(matrix, labels)
    by_row = method().fit(matrix, labels, np.where(labels == "c1", 5, 1))
    np.testing.assert_allclose(by_class.coef_, by_row.coef_, atol=1e-5)
    assert np.abs(by_class.coef_ - method().fit(matrix, labels).coef_).max() > 0.01


@every_method
def test_weights_do_not_depend_on_the_threads(method):
    found = []
    for threads in (1, 3):
        wordodds.set_threads(threads)
        found.append(method().fit(*examples(20)).coef_)
    np.testing.assert_array_equal(*found)


@every_method
@pytest.mark.filterwarnings("error")
def test_empty_rows_and_columns_give_finite_scores(method):
    matrix = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0]])
    for rows in (matrix, 0 * matrix):
        assert np.isfinite(method().fit(rows, list("aabc")).decision_function(matrix)).all()


@pytest.mark.parametrize(
    "options", [{"c": 0}, {"beta": 2}, {"class_weight": "even"}, {"max_passes": 0}], ids=str
)
def test_a_bad_option_is_named(options):
    with pytest.raises(WordoddsError, match=f"^{next(iter(options))} must"):
        NBSVM(**options).fit(*examples(2))
