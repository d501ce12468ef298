"""Figures from R, scikit-learn and the literature, on public data."""

import csv

import numpy as np
import pytest

from wordodds import (
    NBSVM,
    BernoulliNB,
    Classifier,
    MultinomialNB,
    Vectorizer,
    evaluate,
    evaluate_fitted,
    read,
)

PRUNED = {"min_count": 10, "max_doc_share": 0.5}
WHOLE_ACCURACIES = [0.82625, 0.8275, 0.81, 0.78625, 0.76625]
PRUNED_ACCURACIES = [0.83375, 0.83625, 0.83875, 0.8375, 0.83625]
MODELS = {
    "multinomial_whole": (MultinomialNB(), Vectorizer(tokens="words"), 34_542, 0.82625),
    "multinomial_pruned": (MultinomialNB(), Vectorizer(tokens="words", **PRUNED), 6612, 0.83375),
    "bernoulli": (BernoulliNB(), Vectorizer(tokens="alphanumeric", keep_case=True), 32_570, 0.785),
}
# Wang and Manning (2012), tables 2 and 3: the three rows below, then the paper's significance margin.
PUBLISHED = {
    "rt_s": (77.9, 79.0, 79.4, 0.8),
    "cr": (79.8, 80.0, 81.8, 1.3),
    "subj": (92.6, 93.6, 93.2, 0.8),
    "rt2k": (83.45, 85.85, 89.45, 1.5),
}
PUBLISHED_ROWS = [(MultinomialNB(1), 1), (MultinomialNB(1), 2), (NBSVM(1, beta=0.25, smoothing=1), 2)]


@pytest.fixture(scope="module")
def reviews(shared):
    return [read(shared / "reference" / f"{part}.csv") for part in ("train", "test")]


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_vocabulary_is_text2vecs(shared, reviews):
    found = Vectorizer(tokens="words").fit(reviews[0].texts)
    counts = zip(found.get_feature_names_out(), found.term_counts_, found.doc_counts_, strict=True)
    wanted = table(shared / "reference" / "vocabulary.csv")
    assert set(counts) == {(row["term"], int(row["term_count"]), int(row["doc_count"])) for row in wanted}


@pytest.mark.parametrize(("pruning", "terms", "tokens"), [({}, 34_542, 779_286), (PRUNED, 6612, 361_045)])
def test_terms_and_tokens(reviews, pruning, terms, tokens):
    matrix = Vectorizer(tokens="words", **pruning).fit_transform(reviews[0].texts)
    assert (matrix.shape[1], matrix.sum()) == (terms, tokens)


@pytest.mark.parametrize("name", MODELS)
def test_log_odds_and_accuracy(shared, reviews, name):
    (method, vectorizer, terms, accuracy), (train, test) = MODELS[name], reviews
    model = Classifier(method, vectorizer).fit(train.texts, train.labels)
    wanted = {row["doc_id"]: float(row[name]) for row in table(shared / "reference" / "log_odds.csv")}
    order = [row["doc_id"] for row in table(shared / "reference" / "test.csv")]
    np.testing.assert_allclose(
        model.decision_function(test.texts), [wanted[at] for at in order], rtol=0, atol=1e-6
    )
    assert model.model_.vocabulary.size == terms
    assert model.score(test.texts, test.labels) == accuracy


def test_one_sweep_gives_both_rows_of_accuracies(reviews):
    train, test = reviews
    model = Classifier("multinomial", Vectorizer(tokens="words", **PRUNED))
    result = evaluate(model, train.texts, train.labels, test=test, smoothing=[1, 2, 3, 4, 5])
    assert [(row["terms"], row["accuracy"]) for row in result.sweep] == [
        (6612, one) for one in PRUNED_ACCURACIES
    ]
    assert [(row["terms"], row["accuracy"]) for row in result.sweep_whole] == [
        (34_542, one) for one in WHOLE_ACCURACIES
    ]
    assert result.accuracy == PRUNED_ACCURACIES[result.chosen["smoothing"] - 1]


@pytest.mark.parametrize("row", range(3), ids=["unigrams", "bigrams", "nbsvm"])
@pytest.mark.parametrize("name", PUBLISHED)
def test_wang_and_mannings_table(shared, name, row):
    (method, ngrams), folder = PUBLISHED_ROWS[row], shared / "corpora" / name
    corpus = read([folder / "train.parquet", folder / "test.parquet"])
    model = Classifier(method, Vectorizer(tokens="whitespace", ngrams=ngrams, weighting="binary"))
    accuracy = evaluate(model, corpus.texts, corpus.labels, folds=10).accuracy
    assert 100 * accuracy == pytest.approx(PUBLISHED[name][row], abs=PUBLISHED[name][-1])


def test_naive_bayes_is_calibrated_on_the_public_corpora(shared):
    errors = []
    for name in (row["corpus"] for row in table(shared / "corpora" / "peers.csv")):
        train, test = (read(shared / "corpora" / name / f"{part}.parquet") for part in ("train", "test"))
        model = Classifier("multinomial").fit(train.texts, train.labels)
        errors.append(evaluate_fitted(model, test.texts, test.labels).calibration_error)
    assert len(errors) == 14
    assert np.mean(errors) <= 0.035
