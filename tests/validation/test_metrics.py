import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer
from validation.made_up import documents, tagged

from wordodds import Classifier, WordoddsError, evaluate, evaluate_fitted
from wordodds.validation.curves import Ranking
from wordodds.validation.metrics import accuracy_632_plus, independent_rows, jackknife_error, wilson_interval


def scored(classes, **options):
    model = Classifier("multinomial").fit(*documents(150, classes))
    texts, labels = documents(600, classes, seed=1)
    return (
        evaluate_fitted(model, texts, labels, **options),
        np.array(labels),
        model.predict(texts),
        model.predict_proba(texts),
    )


def assert_classes_equal(result, truth, predicted):
    found = [[row[name] for row in result.per_class] for name in ("precision", "recall", "f1", "rows")]
    np.testing.assert_allclose(
        found, metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    )
    assert result.accuracy == approx(metrics.accuracy_score(truth, predicted))
    assert result.macro_f1 == approx(metrics.f1_score(truth, predicted, average="macro"))
    assert result.micro_f1 == approx(metrics.f1_score(truth, predicted, average="micro"))


@pytest.mark.parametrize("classes", [2, 5])
def test_metrics_equal_scikit_learns(classes):
    result, truth, predicted, shares = scored(classes)
    assert_classes_equal(result, truth, predicted)
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(truth, predicted))
    assert result.log_loss == approx(metrics.log_loss(truth, shares))
    assert result.baseline == 1 / classes
    table = truth[:, None] == np.array(result.classes)
    pair = (table[:, 1], shares[:, 1]) if classes == 2 else (table, shares)
    assert result.roc_auc == approx(metrics.roc_auc_score(*pair))
    assert result.average_precision == approx(metrics.average_precision_score(*pair))
    top, right = shares.max(axis=1), truth == predicted
    bins = [(low / 15 < top) & (top <= (low + 1) / 15) for low in range(15)]
    assert result.calibration_error == approx(sum(abs((top - right)[rows].sum()) for rows in bins) / len(top))


def test_multi_label_metrics_equal_scikit_learns():
    model, (texts, labels) = Classifier("svm").fit(*tagged(200)), tagged(300, seed=1)
    result, binarizer = evaluate_fitted(model, texts, labels), MultiLabelBinarizer().fit(labels)
    truth, shares = binarizer.transform(labels), model.predict_proba(texts)
    assert_classes_equal(result, truth, binarizer.transform(model.predict(texts)))
    assert result.roc_auc == approx(metrics.roc_auc_score(truth, shares))
    assert result.log_loss == approx(metrics.log_loss(truth.ravel(), shares.ravel()))
    for k in (1, 3, 5):
        assert result.precision_at(k) == approx(
            np.take_along_axis(truth, np.argsort(-shares)[:, :k], 1).mean()
        )
    with pytest.raises(WordoddsError, match="not 2"):
        result.precision_at(2)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=40))
def test_rankings_with_ties_equal_scikit_learns(rows):
    scores, hits = map(np.array, zip(*rows, (2, True), (3, False), strict=True))
    ranking = Ranking.of(scores, hits)
    assert ranking.roc_auc == approx(metrics.roc_auc_score(hits, scores))
    assert ranking.average_precision == approx(metrics.average_precision_score(hits, scores))


def test_each_coverage_threshold_gives_its_accuracy_and_no_lower_one_does():
    result, truth, predicted, shares = scored(2)
    top, right = shares.max(axis=1), truth == predicted
    for row in result.coverage[:2]:
        sure = top >= row["threshold"]
        assert sure.mean() == approx(row["share"])
        assert right[sure].mean() >= row["accuracy"]
        assert all(right[top >= lower].mean() < row["accuracy"] for lower in top[~sure])


def test_a_few_right_answers_do_not_promise_99_percent():
    ranking = Ranking.of(-np.arange(100.0), np.arange(100) < 30)
    assert [ranking.at_precision(level) for level in (0.95, 0.99, 1)] == [30, None, None]


@pytest.mark.parametrize("positive", ["c0", "c1"])
def test_thresholds_reach_the_precision_or_recall_of_the_positive_class(positive):
    result, truth, _, shares = scored(2, positive=positive)
    own, reached = (
        shares[:, result.classes.index(positive)],
        [row for row in result.thresholds if row["threshold"]],
    )
    assert len(reached) >= 6
    for row in reached:
        flagged = own >= row["threshold"]
        assert row["precision"] == approx(metrics.precision_score(truth == positive, flagged))
        assert row["recall"] == approx(metrics.recall_score(truth == positive, flagged))
        assert row[row["goal"]] >= row["level"]
    assert result.average_precision == approx(metrics.average_precision_score(truth == positive, own))


def test_thresholds_are_refused_where_they_mean_nothing():
    with pytest.raises(WordoddsError, match="two classes"):
        scored(3)[0].threshold_for(recall=0.9)
    with pytest.raises(WordoddsError, match="either"):
        scored(2)[0].threshold_for()
    with pytest.raises(WordoddsError, match="no class 'spam'"):
        scored(2, positive="spam")


@pytest.mark.parametrize(("right", "rows"), [(0, 7), (7, 7), (1, 1), (81, 263), (9990, 10_000)])
def test_the_interval_is_wilsons(right, rows):
    assert wilson_interval(right / rows, rows) == approx(
        binomtest(right, rows).proportion_ci(method="wilson")
    )


def test_the_interval_counts_groups_and_not_rows():
    texts, labels = documents(100)
    model = Classifier("multinomial").fit(*documents(100, seed=1))
    once, thrice = (evaluate_fitted(model, texts * times, labels * times) for times in (1, 3))
    assert thrice.accuracy_interval == approx(once.accuracy_interval)
    grouped = evaluate_fitted(model, texts, labels, groups=np.arange(100) // 4)
    assert grouped.accuracy_interval == approx(wilson_interval(once.accuracy, 25))


@pytest.mark.parametrize(
    ("texts", "groups"), [(40_000, 40_000), (10_000, 10_000), (40_000, 20), (20_000, 500)]
)
def test_a_sample_of_texts_tells_how_many_independent_rows_there_are(texts, groups):
    hashes = np.arange(40_000) % texts
    sampled = hashes[np.random.default_rng(0).random(texts)[hashes] < 0.1]
    assert independent_rows(sampled % groups, sampled, len(hashes)) == approx(groups, rel=0.1)


def test_the_jackknife_error_of_single_rows_is_that_of_a_mean():
    right = np.arange(50) % 5 > 0
    wanted = right.std(ddof=1) / np.sqrt(50)
    assert jackknife_error(right, np.arange(50)) == approx(wanted)
    assert jackknife_error(np.tile(right, 3), np.tile(np.arange(50), 3)) == approx(wanted)


@pytest.mark.parametrize(("out_of_bag", "mistakes"), [(0.5, 0), (0.8, 0), (0.7, 10), (0.9, 10), (0.95, 10)])
def test_632_plus_follows_the_paper(out_of_bag, mistakes):
    truth = np.arange(100) % 2
    chosen = np.where(np.arange(100) < mistakes, 1 - truth, truth)
    apparent, left_out, no_information = mistakes / 100, 1 - out_of_bag, (truth[:, None] != chosen).mean()
    weight = 0.632 / (1 - 0.368 * max(left_out - apparent, 0) / (no_information - apparent))
    assert 1 - accuracy_632_plus(out_of_bag, truth, chosen) == approx(
        (1 - weight) * apparent + weight * left_out
    )


@pytest.mark.parametrize(
    ("rows", "signal", "copies", "protocol"),
    [
        (200, 0, 1, {}),
        (200, 0.04, 1, {}),
        (200, 0.3, 1, {}),
        (100, 0.15, 3, {}),
        (200, 0.1, 1, {"holdout": 0.3}),
        (100, 0.1, 1, {"leave_one_out": True}),
    ],
    ids=str,
)
def test_the_interval_covers_the_true_accuracy_nine_times_in_ten(rows, signal, copies, protocol):
    model, world = Classifier("multinomial", calibrate=False), documents(4000, signal=signal, seed=10_000)
    covered = []
    for seed in range(200):
        texts, labels = (column * copies for column in documents(rows, signal=signal, seed=seed))
        low, high = evaluate(model, texts, labels, **protocol).accuracy_interval
        covered.append(low <= model.fit(texts, labels).score(*world) <= high)
    assert 0.92 <= np.mean(covered) < 1
