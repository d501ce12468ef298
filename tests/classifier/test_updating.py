"""`partial_fit`, `update` and `merge` against training on everything at once."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wordodds
from wordodds import LDA, BernoulliNB, Classifier, MultinomialNB, Vectorizer, WordoddsError
from wordodds.cli.main import main

WORDS = ["a", "b", "not", "running", "runs", "é", "我", "👍", "zebra"]
ROWS = st.lists(
    st.tuples(
        st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join), st.sampled_from("zyxw")
    ),
    min_size=1,
    max_size=5,
)
OLD = ["win cash now", "team lunch today", "cash prize", "lunch menu"], ["spam", "ham", "spam", "ham"]
NEW = ["win a holiday", "invoice attached"], ["spam", "bill"]


def counts(classifier):
    model = classifier.model_
    table, names = model.counts.table.to_scipy().tocoo(), model.vocabulary.names()
    cells = zip(table.row, table.col, table.data, strict=True)
    return {(names[term], model.classes[label]): count for term, label, count in cells}


def assert_same(one, two, texts):
    assert one.classes_.tolist() == two.classes_.tolist()
    assert one.model_.vocabulary.names() == two.model_.vocabulary.names()
    assert counts(one) == counts(two)
    np.testing.assert_array_equal(one.model_.counts.class_docs, two.model_.counts.class_docs)
    np.testing.assert_allclose(one.decision_function(texts), two.decision_function(texts), atol=1e-10)


def simulated(rows, seed):
    """Two classes of texts that say each word three times, so raw naive Bayes is far too sure."""
    chance = np.random.default_rng(seed)
    labels, lean = chance.integers(2, size=rows), np.random.default_rng(0).normal(0, 0.2, 3000)
    shares = np.exp([lean, -lean]) / np.exp([lean, -lean]).sum(axis=1, keepdims=True)
    drawn = np.stack([chance.choice(3000, (rows, 25), p=share) for share in shares])[labels, np.arange(rows)]
    return [" ".join(f"w{word}" for word in row.tolist() * 3) for row in drawn], labels


@settings(max_examples=25)
@pytest.mark.parametrize(
    ("method", "terms"),
    [
        ("multinomial", {}),
        ("multinomial", {"weighting": "binary", "ngrams": 3}),
        ("bernoulli", {"char_ngrams": "2-3"}),
        ("complement", {"ngrams": 2, "stem": "english", "stop_words": ["b"]}),
    ],
)
@given(batches=st.lists(ROWS, min_size=2, max_size=3))
def test_sums_equal_training_at_once(method, terms, batches):
    batches = [[*batch, ("zebra a", "x")] for batch in batches]
    batches[-1].append(("new words", "a new class"))
    options, stepwise, apart = (
        Classifier(method, Vectorizer(**terms)),
        Classifier(method, Vectorizer(**terms)),
        [],
    )
    for batch in batches:
        stepwise.partial_fit(*zip(*batch, strict=True))
        apart.append(options.unfitted().partial_fit(*zip(*batch, strict=True)))
    texts, labels = zip(*(row for batch in batches for row in batch), strict=True)
    whole = options.fit(texts, labels)
    assert_same(stepwise, whole, texts)
    assert_same(wordodds.merge(apart), whole, texts)


def test_counts_by_hand():
    model = Classifier("multinomial").fit(*OLD).partial_fit(*NEW)
    rows = zip(OLD[0] + NEW[0], OLD[1] + NEW[1], strict=True)
    assert counts(model) == Counter((word, label) for text, label in rows for word in text.split())
    assert model.estimate_ is None


def test_weights_and_classes_named_in_advance(tmp_path):
    model = Classifier("multinomial").partial_fit(["win cash"], [7], classes=[3, 7, 12], sample_weight=[0.5])
    model.save(tmp_path / "model")
    model = wordodds.load(tmp_path / "model")
    assert (model.classes_.tolist(), model.predict(["lunch"]).tolist()) == ([3, 7, 12], [7])
    model.partial_fit(["team lunch", "win"], [3, 7], sample_weight=[2, 1])
    assert counts(model) == {("win", 7): 1.5, ("cash", 7): 0.5, ("team", 3): 2, ("lunch", 3): 2}
    assert model.predict_proba(["win"])[0, 2] < 1e-9


def test_a_pruned_model_keeps_its_vocabulary(caplog, tmp_path):
    model = Classifier("multinomial", Vectorizer(min_count=2)).fit(*OLD)
    model.partial_fit(["cash secret123 secret123", "lunch"], ["spam", "bill"]).save(tmp_path / "model")
    assert counts(model) == {("cash", "spam"): 3, ("lunch", "ham"): 2, ("lunch", "bill"): 1}
    assert "keeps its vocabulary" in caplog.text
    assert b"secret" not in (tmp_path / "model").read_bytes()


def test_pruned_models_merge_with_a_warning(caplog):
    options = Classifier("multinomial", Vectorizer(min_count=2))
    other = options.unfitted().fit(["menu menu", "cash"], ["ham", "spam"])
    both = wordodds.merge([options.fit(*OLD), other])
    assert counts(both) == {("cash", "spam"): 2, ("lunch", "ham"): 2, ("menu", "ham"): 2}
    assert "pruned" in caplog.text


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        (Classifier("bernoulli"), "method is multinomial in Model 1 but bernoulli in Model 2"),
        (Classifier(MultinomialNB(2)), "smoothing is 1.0 .* but 2.0"),
        (Classifier(MultinomialNB(priors="uniform")), "priors is learned .* but uniform"),
        (Classifier("multinomial", Vectorizer(weighting="binary")), "weighting"),
        (Classifier("multinomial", Vectorizer(ngrams=2)), "ngrams is 1 .* but 2"),
        (Classifier("multinomial", Vectorizer(stem="en")), "stem is not set .* but english"),
        (
            Classifier("multinomial", Vectorizer(stop_words=["now"])),
            "has 'now' in Model 2 but not in Model 1",
        ),
        (Classifier("multinomial", Vectorizer(min_count=2)), "min_count"),
        (Classifier("multinomial", calibrate=False), "calibrate"),
    ],
)
def test_a_difference_is_named(other, difference):
    with pytest.raises(WordoddsError, match=difference):
        wordodds.merge([Classifier("multinomial").fit(*OLD), other.fit(*OLD)])


def test_defaults_that_are_spelt_out_are_no_difference():
    spelt = Classifier(
        BernoulliNB(1, priors="learned"), Vectorizer(ngrams=1, min_count=1, weighting="binary")
    )
    both = wordodds.merge([Classifier("bernoulli").fit(*OLD), spelt.fit(*NEW)])
    assert_same(both, Classifier("bernoulli").fit(OLD[0] + NEW[0], OLD[1] + NEW[1]), OLD[0])


@pytest.mark.parametrize(
    "model",
    [
        Classifier(),
        Classifier("svm"),
        Classifier("multinomial", Vectorizer(weighting="tfidf")),
        Classifier("multinomial", topics=LDA(2)),
        Classifier(MultinomialNB(class_weight="balanced")),
    ],
    ids=repr,
)
def test_only_counts_can_be_added_to(model):
    with pytest.raises(WordoddsError, match="naive Bayes"):
        model.partial_fit(*OLD)
    model.fit(*OLD)
    for add in (lambda: model.partial_fit(*NEW), lambda: wordodds.merge([model, model])):
        with pytest.raises(WordoddsError, match="keeps no counts"):
            add()


def test_a_refused_batch_changes_nothing():
    model = Classifier(MultinomialNB(priors={"spam": 0.2, "ham": 0.8})).fit(*OLD)
    before = counts(model)
    for batch, cause in (
        (NEW, "no value for the class 'bill'"),
        ((["a"], [["spam", "ham"]]), "several labels"),
    ):
        with pytest.raises(WordoddsError, match=cause):
            model.partial_fit(*batch)
    assert counts(model) == before


@pytest.mark.parametrize("method", ["multinomial", "bernoulli"])
@pytest.mark.parametrize("first", [150, 2600])
def test_an_update_is_calibrated_whatever_the_sizes(method, first):
    (texts, labels), test = simulated(3000, 1), simulated(3000, 2)
    model = Classifier(method).fit(texts[:first], labels[:first]).partial_fit(texts[first:], labels[first:])
    assert model.predict_proba(test[0]).max(axis=1).mean() == pytest.approx(model.score(*test), abs=0.05)


def test_few_rows_and_merges_stay_cautious():
    (texts, labels), test = simulated(2000, 1), simulated(3000, 2)
    parts = [Classifier("multinomial").fit(texts[part::4], labels[part::4]) for part in range(4)]
    both = wordodds.merge(parts)
    assert both.predict_proba(test[0]).max(axis=1).mean() < both.score(*test) + 0.02
    before = both.model_.calibration
    assert both.partial_fit(test[0][:99], test[1][:99]).model_.calibration is before
    tiny = Classifier("multinomial").partial_fit(["win cash"], ["spam"]).partial_fit(["team lunch"], ["ham"])
    assert tiny.predict_proba(["win " * 30]).max() < 0.9


def test_an_uncalibrated_model_stays_so():
    texts, labels = simulated(400, 1)
    model = Classifier("multinomial", calibrate=False).fit(texts[:200], labels[:200])
    model.partial_fit(texts[200:], labels[200:])
    np.testing.assert_array_equal(model.predict_proba(texts), model.predict_proba(texts, calibrated=False))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("body,kind\nwin cash,Spam\nteam lunch,ham\nlunch menu,ham\n")
    (tmp_path / "new.csv").write_text("kind,body\nspam,cash prize\nspam ,a holiday\nHAM,noon\nBill,invoice\n")

    def command(line, status=0):
        found, printed = main(line.split()), capsys.readouterr()
        assert found == status, printed.err
        return printed

    for name in ("old", "new"):
        command(f"train {name}.csv -o {name} --method multinomial --text body --label kind")
    return command


@pytest.mark.parametrize(
    "line", ["update old new.csv -o old", "merge old new -o old", "merge new old -o old"]
)
def test_commands_fold_labels_as_training_does(run, line):
    run("train old.csv new.csv -o whole --method multinomial --text body --label kind")
    result = json.loads(run(line + " --json").out)
    assert (result["rows"], result["classes"]) == (7, ["Bill", "ham", "spam"])
    assert_same(wordodds.load("old"), wordodds.load("whole"), ["cash for lunch"])


def test_classes_from_python_keep_their_type_and_order(run, tmp_path):
    Classifier("multinomial").fit(OLD[0], [10, 2, 10, 2]).save("numbers")
    (tmp_path / "more.csv").write_text("text,label\nwin,10\n")
    for line in ("update numbers more.csv -o sum", "merge numbers numbers -o sum"):
        assert json.loads(run(line + " --json").out)["classes"] == [2, 10]
        assert wordodds.load("sum").predict(["win"]).tolist() == [10]


def test_refused_commands_write_nothing(run, tmp_path):
    Classifier("multinomial").fit(OLD[0], ["a", "A", "a", "A"]).save("cased")
    (tmp_path / "ids.csv").write_text("body,kind\n" + "".join(f"some text,{row}\n" for row in range(30)))
    run("train old.csv -o linear --method svm --text body --label kind")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for line, cause in {
        "update old new.csv -o new.csv": "is an input",
        "update old ids.csv -o old": "Nearly all labels differ",
        "update old new.csv -o -": "standard output",
        "update linear new.csv -o sum": "keeps no counts",
        "merge old linear -o sum": "keeps no counts",
        "merge old cased -o sum": "only in case",
        "merge old new.csv -o sum": "not a wordodds model",
    }.items():
        assert cause in run(line, 2).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
