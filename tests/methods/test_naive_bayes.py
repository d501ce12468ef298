import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import naive_bayes as theirs

from wordodds import BernoulliNB, Classifier, ComplementNB, MultinomialNB, Vectorizer, WordoddsError, read

every_method = pytest.mark.parametrize("method", [MultinomialNB, BernoulliNB, ComplementNB])


def examples(seed, classes):
    random = np.random.default_rng(seed)
    matrix = sparse.csr_matrix(random.poisson(random.choice([0.05, 1, 300]), (30, 12)))
    return (
        matrix,
        np.r_[np.arange(classes), random.integers(classes, size=30 - classes)],
        random.random(30) + 0.1,
    )


def twin(method, smoothing=1.0, **options):
    return getattr(theirs, method.__name__)(alpha=smoothing, **options)


@every_method
@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(2, 9), st.sampled_from([1e-6, 0.3, 1, 50]), st.booleans())
def test_probabilities_equal_scikit_learns(method, seed, classes, smoothing, weighted):
    matrix, labels, weights = examples(seed, classes)
    models = (method(smoothing), twin(method, smoothing))
    ours, wanted = (model.fit(matrix, labels, weights if weighted else None) for model in models)
    np.testing.assert_allclose(ours.predict_log_proba(matrix), wanted.predict_log_proba(matrix), 1e-6, 1e-6)


@every_method
def test_texts_of_20_newsgroups_get_scikit_learns_scores(method, shared):
    train, test = (read(shared / "corpora" / "20ng" / f"{part}.parquet") for part in ("train", "test"))
    vectorizer, ours = Vectorizer(), Classifier(method(0.1), calibrate=False).fit(train.texts, train.labels)
    fitted = twin(method, 0.1).fit(vectorizer.fit_transform(train.texts), train.labels)
    wanted = fitted.predict_joint_log_proba(vectorizer.transform(test.texts))
    np.testing.assert_allclose(
        ours.decision_function(test.texts), wanted - wanted.mean(1)[:, None], atol=1e-6
    )
    assert ours.predict(test.texts).tolist() == fitted.classes_[wanted.argmax(axis=1)].tolist()


def test_a_textbook_example():
    """Manning, Raghavan and Schütze (2008), example 13.1, in other words: 3/4 (3/7)³ (1/14)² against 1/4 (2/9)⁵."""
    model = Classifier("multinomial").fit(["c b c", "c c s", "c m", "t j c"], ["yes", "yes", "yes", "no"])
    odds = 3 / 4 * (3 / 7) ** 3 / 14**2 / (1 / 4 * (2 / 9) ** 5)
    assert model.decision_function(["c c c t j"]) == pytest.approx(np.log(odds))


@every_method
def test_priors_are_honoured(method):
    matrix, labels, _ = examples(0, 2)
    even, given = (method(priors=priors).fit(matrix, labels) for priors in ("uniform", {0: 0.1, 1: 0.9}))
    np.testing.assert_allclose(given.decision_function(matrix) - even.decision_function(matrix), np.log(9))


@every_method
def test_adding_rows_with_a_new_class_equals_fitting_them_all(method):
    matrix, labels, _ = examples(1, 3)
    first = labels > 0
    grown = method().partial_fit(matrix[first], labels[first]).partial_fit(matrix[~first], labels[~first])
    np.testing.assert_allclose(
        grown.predict_proba(matrix), method().fit(matrix, labels).predict_proba(matrix)
    )


@every_method
@pytest.mark.parametrize("smoothing", [0, -1, float("nan"), float("inf"), "1"])
def test_smoothing_must_be_a_positive_number(method, smoothing):
    with pytest.raises(WordoddsError, match="smoothing"):
        method(smoothing).fit(*examples(0, 2))


@every_method
@pytest.mark.parametrize("smoothing", [5e-324, 1, 1e308])
def test_a_term_in_every_document_of_a_class_has_finite_log_odds(method, smoothing):
    model = Classifier(method(smoothing)).fit(["win cash", "win now", "team lunch"], ["spam", "spam", "ham"])
    assert np.isfinite(model.decision_function(["win", "lunch", ""])).all()


def test_bernoulli_makes_nothing_dense():
    rows = np.arange(200_000)
    matrix = sparse.csr_matrix((np.ones(len(rows)), (rows, 5 * rows)), (len(rows), 1_000_000))
    assert BernoulliNB(0.01).fit(matrix, rows % 2).score(matrix, rows % 2) == 1


@pytest.mark.parametrize(
    ("matrix", "said"),
    [
        ([[1, -1], [0, 1]], "negative"),
        ([[1, np.nan], [0, 1]], "NaN"),
        (["a", "b"], "use Classifier"),
        ([[1]], "1 rows"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, said):
    with pytest.raises(WordoddsError, match=said):
        MultinomialNB().fit(matrix, [0, 1])
