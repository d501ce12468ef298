import json
import logging
import pickle

import numpy as np
import pytest
from pytest import approx
from validation.made_up import documents, noise, pick, tagged

import wordodds
from wordodds import LDA, LSI, Classifier, MultinomialNB, Vectorizer, WordoddsError, evaluate, evaluate_fitted
from wordodds.evaluation import protocols
from wordodds.validation.splits import k_fold

PROTOCOLS = [{}, {"folds": 3, "repeats": 2}, {"holdout": 0.5}, {"leave_one_out": True}, {"bootstrap": 5}]
MODELS = {
    "multinomial": Classifier("multinomial"),
    "pruned": Classifier("bernoulli", Vectorizer(min_docs=2, max_doc_share=0.5)),
    "most terms": Classifier("complement", Vectorizer(ngrams=2, max_terms=500)),
    "tfidf": Classifier("multinomial", Vectorizer(weighting="tfidf")),
    "balanced": Classifier(MultinomialNB(class_weight="balanced")),
    "nbsvm": Classifier("nbsvm", Vectorizer(ngrams=2, min_count=2)),
    "lsi": Classifier("svm", topics=LSI(20)),
    "lda": Classifier("multinomial", topics=LDA(5, max_passes=10)),
    "topics only": Classifier("logistic", topics=LSI(20), topics_only=True),
    "auto": Classifier(),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS, ids=str)


@every_model
def test_random_labels_score_at_chance(model):
    result = evaluate(model, *noise(600))
    assert result.accuracy == approx(0.5, abs=0.07)
    assert result.training_accuracy > result.accuracy or model.topics_only or model.method == "auto"


@every_model
def test_a_fold_is_scored_by_what_fit_learns_from_the_other_rows_alone(model):
    texts, labels = documents(90, classes=3)
    weights = np.random.default_rng(0).choice([0.5, 1], 90)
    found = evaluate(model, texts, labels, folds=3, sample_weight=weights).predictions
    held = k_fold(found.groups, found.rows.targets.codes, 3, 0) == 1
    rest = np.flatnonzero(~held)
    alone = model.unfitted().fit(pick(texts, rest), pick(labels, rest), sample_weight=weights[rest])
    wanted = alone.predict_proba(pick(texts, np.flatnonzero(held)), calibrated=False)
    np.testing.assert_allclose(found.raw_probabilities[held], wanted, atol=1e-4)


@every_model
def test_test_rows_get_what_the_trained_model_would_give(model):
    train, test, weights = (
        documents(90, classes=3),
        documents(200, classes=4, seed=1),
        np.linspace(0.5, 1, 90),
    )
    found = evaluate(model, *train, test=test, sample_weight=weights)
    wanted = evaluate_fitted(model.unfitted().fit(*train, sample_weight=weights), *test)
    np.testing.assert_allclose(found.predictions.probabilities, wanted.predictions.probabilities, atol=1e-4)
    assert (found.classes, found.accuracy_interval) == (wanted.classes, wanted.accuracy_interval)


@pytest.mark.parametrize(
    ("method", "protocol"), [*(("multinomial", protocol) for protocol in PROTOCOLS), ("auto", {})], ids=str
)
def test_copies_stay_in_one_fold_and_are_reported(method, protocol, caplog):
    caplog.set_level(logging.INFO, "wordodds")
    texts, labels = noise(400)
    result = evaluate(method, texts * 3, labels * 3, **protocol)
    assert result.accuracy == approx(0.5, abs=0.08)
    assert result.copies == 800
    assert "800 rows are copies" in caplog.text


@every_protocol
def test_a_group_stays_in_one_fold(protocol):
    texts, labels = noise(300)
    texts, groups = [f"{text} take{turn}" for turn in range(3) for text in texts], list(range(300)) * 3
    assert evaluate("multinomial", texts, labels * 3, **protocol).accuracy > 0.8
    assert evaluate("multinomial", texts, labels * 3, groups=groups, **protocol).accuracy == approx(
        0.5, abs=0.09
    )
    assert Classifier("multinomial").fit(texts, labels * 3, groups=groups).estimate_["accuracy"] < 0.59


@every_protocol
def test_the_order_of_the_rows_changes_nothing(protocol):
    texts, labels = documents(200, classes=4)
    order = np.argsort(labels)
    mixed, by_label = (
        evaluate("multinomial", *rows, **protocol)
        for rows in ((texts, labels), (pick(texts, order), pick(labels, order)))
    )
    assert by_label.accuracy == mixed.accuracy > 0.55
    np.testing.assert_array_equal(by_label.confusion, mixed.confusion)


@pytest.mark.parametrize("method", ["multinomial", "complement", "bernoulli", "svm", "auto"])
def test_a_class_of_one_row_is_named_and_never_predicted_for_that_row(method, caplog):
    texts, labels = documents(100)
    result = evaluate(method, [*texts, "quite alone"], [*labels, "rare"])
    assert "'rare' (1 row)" in caplog.text
    assert result.per_class[-1] == {"label": "rare", "precision": 0, "recall": 0, "f1": 0, "rows": 1}
    assert np.isfinite(result.log_loss)


@every_protocol
def test_counts_have_each_scored_row_once(protocol):
    texts, labels = documents(120)
    result = evaluate("multinomial", [*texts[:-1], "unheard"], labels, **protocol)
    assert result.confusion.sum(axis=1).tolist() == [row["rows"] for row in result.per_class]
    assert result.confusion.sum() == result.rows == len(set(result.predictions.rows.numbers))
    assert result.to_dict()["no_evidence"] == (120 in result.predictions.rows.numbers)


@every_protocol
def test_results_are_plain_data_and_the_same_at_any_thread_count(protocol):
    found = []
    for threads in (1, 3):
        wordodds.set_threads(threads)
        result = evaluate(
            "multinomial", *documents(150), min_count=np.arange(1, 3), positive="c0", **protocol
        )
        found.append(json.dumps(pickle.loads(pickle.dumps(result)).to_dict(), allow_nan=False))
    assert found[0] == found[1]


def test_the_seed_changes_the_folds_and_the_model_is_left_unfitted():
    model = Classifier("multinomial")
    assert len({evaluate(model, *documents(300), seed=seed).log_loss for seed in (0, 0, 1)}) == 2
    assert not hasattr(model, "model_")


def test_repeats_average_the_passes():
    data = documents(200)
    passes = [evaluate("multinomial", *data, folds=2, seed=seed).accuracy for seed in (0, 1_000_003)]
    assert evaluate("multinomial", *data, folds=2, repeats=2).accuracy == approx(np.mean(passes))


def test_the_bootstrap_is_not_fooled_by_a_model_that_learns_by_heart():
    result = evaluate("multinomial", *noise(400), bootstrap=20)
    assert result.training_accuracy > 0.95
    assert (result.accuracy, result.accuracy_632_plus) == approx((0.5, 0.5), abs=0.07)
    sound = evaluate("multinomial", *documents(200), bootstrap=20)
    assert sound.accuracy < sound.accuracy_632_plus < sound.training_accuracy


@pytest.mark.parametrize(
    ("method", "data"), [("multinomial", documents(60)), ("svm", tagged(30))], ids=["one", "sets"]
)
def test_leave_one_out_gives_the_standard_error_of_its_accuracy(method, data):
    result = evaluate(method, *data, leave_one_out=True)
    assert result.standard_error == approx(
        np.sqrt(result.accuracy * (1 - result.accuracy) / (result.rows - 1))
    )


@pytest.mark.parametrize(
    ("name", "said"),
    [("pruned", None), ("most terms", "choose the terms 20 times"), ("tfidf", "refitted 20 times")],
)
def test_leave_one_out_says_what_it_will_cost_when_it_cannot_subtract(name, said, caplog):
    evaluate(MODELS[name], *documents(20), leave_one_out=True)
    assert said in caplog.text if said else not caplog.text


def test_test_rows_that_flatter_or_cannot_be_right_are_reported(caplog, tmp_path):
    (texts, labels), path = documents(60), tmp_path / "test.csv"
    path.write_text(f"text,label,author\n{texts[0]},{labels[0]},x\nw1 w2,new,0\nw3 w4,c0,0\nw5,c1,y\n")
    test = wordodds.read(path, group="author")
    result = evaluate("multinomial", texts, labels, test=test, groups=range(60))
    assert (result.overlap, result.classes) == (1, ["c0", "c1", "new"])
    for said in ("text of 1 test row", "group of 2 test rows", "never seen 1 label: 'new'"):
        assert said in caplog.text


@pytest.mark.parametrize(
    "protocol", [{}, {"holdout": 0.4}, {"bootstrap": 2}, {"test": tagged(100, seed=1)}], ids=len
)
def test_several_labels_a_row(protocol):
    result = evaluate("svm", *tagged(300), learning_curve=True, **protocol)
    assert result.precision_at_1 > 0.85 > result.accuracy > 0.3
    assert result.micro_f1 > 0.8
    assert result.to_dict()["precision_at_1"] == result.precision_at_1


def test_random_sets_of_labels_score_at_chance():
    result = evaluate("auto", noise(400)[0], tagged(400)[1])
    assert result.precision_at_1 == approx(1 / 3, abs=0.08)


def test_test_rows_of_one_label_suit_a_model_of_several():
    assert evaluate("svm", *tagged(100), test=(["about1", "about2"], ["t1", "t2"])).precision_at_1 == 1


@pytest.mark.parametrize("protocol", [{}, {"test": documents(500, seed=1)}], ids=len)
def test_the_learning_curve_doubles_the_rows_and_rises(protocol):
    result = evaluate("multinomial", *documents(640), learning_curve=True, **protocol)
    first, *_, last = curve = result.learning_curve
    assert [point["rows"] for point in curve] == [(20 if protocol else 15) * 2**step for step in range(6)]
    assert first["accuracy"] + 0.05 < last["accuracy"] == approx(result.accuracy, abs=0 if protocol else 0.03)
    assert first["training_accuracy"] > last["training_accuracy"] > last["accuracy"]


def test_saved_predictions_are_the_held_out_ones_under_their_own_row_numbers(tmp_path):
    texts, labels = documents(50)
    result = evaluate("multinomial", [None, *texts], ["c0", *labels])
    result.save_predictions(tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["row"], row["text"], row["label"]) for row in rows] == list(
        zip(range(2, 52), texts, labels, strict=True)
    )
    assert np.mean([row["label"] == row["predicted"] for row in rows]) == result.accuracy
    assert -np.log([row["label_probability"] for row in rows]).mean() == approx(result.log_loss)


def test_too_many_scores_are_sampled_but_every_row_is_trained_on(monkeypatch):
    data = documents(1000)
    whole = evaluate("multinomial", *data, leave_one_out=True).predictions
    monkeypatch.setattr(protocols, "most_scores", lambda: 400)
    some = evaluate("multinomial", *data, leave_one_out=True).predictions
    assert len(some.rows) == 200
    np.testing.assert_allclose(some.scored.scores, whole.scored.scores[some.rows.numbers - 1])


def test_the_estimate_of_large_data_comes_from_a_sample_and_is_right():
    texts, labels = documents(100_000, signal=0.1)
    model = Classifier("multinomial").fit(texts, labels)
    low, high = model.estimate_["accuracy_interval"]
    assert model.estimate_["rows"] < 50_000
    assert "sample" in model.estimate_["protocol"]
    assert low < model.score(*documents(50_000, signal=0.1, seed=1)) < high < low + 0.02


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"folds": 1}, "folds must be"),
        ({"folds": 2.5}, "folds must be"),
        ({"folds": 21}, "21 folds need"),
        ({"folds": 5, "holdout": 0.2}, "not both holdout and folds"),
        ({"holdout": 1}, "below 1"),
        ({"holdout": 20}, "share from 0 to 1"),
        ({"bootstrap": 0}, "bootstrap must be"),
        ({"repeats": 2, "leave_one_out": True}, "repeats is for k-fold"),
        ({"groups": [1] * 20}, "one group"),
        ({"groups": [1, 2]}, "20 texts but 2 groups"),
        ({"test": ["some text"]}, "pair of texts and labels"),
        ({"test": (["text"], [["c0", "c1"]])}, "several labels a row"),
        ({"positive": "spam"}, "no class 'spam'"),
        ({"fold": 5}, "'fold' is no option"),
        ({"smoothing": []}, "from 1 to 500"),
        ({"smoothing": [1, 0]}, "above 0"),
        ({"min_count": [1, 1000]}, "min_count=1000 removed"),
    ],
    ids=str,
)
def test_mistakes_are_named(options, said):
    with pytest.raises(WordoddsError, match=said):
        evaluate("multinomial", *documents(20), **options)
