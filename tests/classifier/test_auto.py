import numpy as np
import pytest
from validation.made_up import documents, noise, pick

from wordodds import Auto, Classifier, Vectorizer, evaluate_fitted, read


def test_twenty_rows_are_enough():
    assert Classifier().fit(*documents(20, signal=0.5)).score(*documents(200, signal=0.5, seed=1)) > 0.85


def test_a_thousand_classes_need_no_dense_table(tmp_path):
    train, test = (documents(rows, 1000, 0.5, 30_000, seed=rows) for rows in (5000, 1000))
    model = Classifier().fit(*train)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < model.model_.vocabulary.size * 1000 / 3
    assert model.score(*test) > 0.9


def test_it_lists_what_it_tried_beside_the_baseline():
    trials = Classifier().fit(*documents(200)).model_.about["trials"]
    names = ["plain naive Bayes (baseline)", "linear SVM", "NBSVM", "naive Bayes", "the blend"]
    assert [trial["name"] for trial in trials] == names


def test_its_estimate_does_not_flatter_noise():
    estimates = [Classifier().fit(*noise(100, seed=seed)).estimate_["accuracy"] for seed in range(30)]
    assert np.mean(estimates) < 0.525


def test_options_that_are_given_stay():
    model = Classifier(vectorizer=Vectorizer(ngrams=1, char_ngrams="none", min_docs=5)).fit(*documents(200))
    assert model.model_.vocabulary.names() == list(Vectorizer(min_docs=5).fit(documents(200)[0]).vocabulary_)


def test_a_misspelt_word_has_a_score():
    texts = [f"{word} {filler}" for filler in documents(40, signal=0)[0] for word in ("refund", "delivery")]
    model = Classifier().fit(texts, ["money", "parcel"] * 40)
    assert model.predict(["refnud", "delivry"]).tolist() == ["money", "parcel"]


def test_aiming_for_macro_f1_finds_more_of_a_rare_class():
    def uneven(seed):
        texts, labels = documents(6000, signal=0.06, seed=seed)
        rows = [row for row, label in enumerate(labels) if label == "c0" or row % 15 == 0]
        return pick(texts, rows), pick(labels, rows)

    plain, fair = (
        evaluate_fitted(Classifier(Auto(metric=metric)).fit(*uneven(0)), *uneven(1))
        for metric in ("accuracy", "macro-f1")
    )
    assert fair.macro_f1 > plain.macro_f1
    assert fair.per_class[1]["recall"] > plain.per_class[1]["recall"] + 0.05


@pytest.mark.parametrize(("name", "least"), [("trec6", 0.88), ("zh_waimai", 0.88), ("banking77", 0.90)])
def test_real_corpora(name, least, shared):
    train, test = (read(shared / "corpora" / name / f"{part}.parquet") for part in ("train", "test"))
    assert Classifier().fit(train.texts, train.labels).score(test.texts, test.labels) > least
