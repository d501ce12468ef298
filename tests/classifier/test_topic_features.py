import numpy as np
import pytest
from validation.made_up import documents, pick

from wordodds import LDA, LSI, Classifier, Vectorizer, WordoddsError, evaluate, evaluate_fitted, load, read
from wordodds.classifier.topic_block import TopicBlock
from wordodds.corpus.texts import Texts

MODELS = [
    Classifier("svm", topics=LSI(4)),
    Classifier("logistic", Vectorizer(ngrams=2), topics=LDA(4)),
    Classifier("nbsvm", topics=[LSI(4), LDA(4)]),
    Classifier("multinomial", topics=LDA(4)),
    Classifier("complement", topics=LDA(4), topics_only=True),
    Classifier("svm", topics=LSI(4), topics_only=True),
    Classifier(topics=LSI(4)),
    Classifier(topics=LDA(4), topics_only=True),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


WORDS = np.random.default_rng(0).permutation(1600).reshape(4, 400)  # No spelling gives a theme away.


def themed(rows, seed=0):
    """Four themes of 400 words each, so that a few labelled rows show only a few of a theme's words."""
    random, themes = np.random.default_rng(seed), np.arange(rows) % 4
    texts = [" ".join(f"w{word}" for word in WORDS[theme, random.integers(400, size=12)]) for theme in themes]
    return texts, themes.tolist()


FEW, BACKGROUND, TEST = themed(16), themed(600, 1)[0], themed(200, 2)


@every_model
def test_a_background_teaches_words_that_no_labelled_row_has(model):
    seen = set(" ".join(FEW[0]).split())
    unseen = [" ".join(word for word in text.split() if word not in seen) for text in TEST[0]]
    assert model.unfitted().fit(*FEW).score(unseen, TEST[1]) < 0.4
    assert model.unfitted().fit(*FEW, background=BACKGROUND).score(unseen, TEST[1]) > 0.85


@every_model
def test_topics_survive_the_model_file_and_score_one_text_as_a_batch(model, tmp_path):
    model, texts = model.unfitted().fit(*themed(200)), [*TEST[0][:5], "", "unheard"]
    model.save(tmp_path / "model.wordodds")
    loaded, wanted = load(tmp_path / "model.wordodds"), model.predict_proba(texts)
    np.testing.assert_array_equal(loaded.predict_proba(texts), wanted)
    np.testing.assert_allclose([loaded.predict_proba([text])[0] for text in texts], wanted, atol=1e-12)


def test_auto_keeps_topics_that_help():
    model = Classifier().fit(*FEW, background=BACKGROUND)
    assert "LSI" in model.model_.about["description"]
    assert model.score(*TEST) > 0.9


@pytest.mark.parametrize("background", [BACKGROUND, BACKGROUND[:50]], ids=["large", "small"])
def test_test_rows_have_no_part_in_the_topics(background):
    model = Classifier("svm", topics=LSI(6))
    found = evaluate(model, *FEW, test=TEST, background=background)
    wanted = evaluate_fitted(model.fit(*FEW, background=background), *TEST)
    np.testing.assert_allclose(found.predictions.probabilities, wanted.predictions.probabilities, atol=1e-4)


@pytest.mark.parametrize(
    ("background", "heights"), [(None, {12, 16}), (BACKGROUND[:20], {32, 36}), (BACKGROUND, {600})]
)
def test_topics_are_learned_in_each_fold_or_once_from_a_large_background(background, heights, monkeypatch):
    seen, learn = [], TopicBlock.learn
    monkeypatch.setattr(TopicBlock, "learn", lambda *given: seen.append(given[1].height) or learn(*given))
    evaluate(Classifier("svm", topics=LSI(3)), *FEW, folds=4, background=background)
    assert (set(seen), len(seen)) == (heights, 1 if background is BACKGROUND else 5)


def test_pruned_words_stay_out_of_a_backgrounds_topics():
    model = Classifier("svm", Vectorizer(min_docs=6), topics=LSI(4)).fit(*FEW, background=BACKGROUND)
    size = len(Vectorizer(min_docs=6).fit(FEW[0] + BACKGROUND).get_feature_names_out())
    assert model.model_.vocabulary.size == size == model.model_.topics[0].model.components_.shape[1]
    assert model.score(*TEST) > 0.85


@pytest.mark.parametrize("background", [[], ["", None], ["!"] * 100], ids=["none", "blank", "no words"])
def test_a_background_with_nothing_in_it_does_no_harm(background):
    model = Classifier("svm", Vectorizer(tokens="words"), topics=LSI(3))
    assert model.fit(*FEW, background=background).score(*FEW) == 1


def test_naive_bayes_gets_each_topics_expected_tokens():
    model = Classifier("multinomial", topics=LDA(4)).fit(*documents(100)).model_
    counts = model.counts_in(model.analyzer.read(Texts.of(["w0 w1 w1 w2", "w3 unheard"])))
    np.testing.assert_allclose(model.topics[0].features(counts).sum(axis=1), [4, 1], rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (Classifier("multinomial", topics=LSI(2)), "Use LDA .* or a linear method"),
        (Classifier("bernoulli", topics=LDA(2)), "--method multinomial"),
        (Classifier("svm", topics_only=True), "needs topics"),
    ],
)
def test_what_cannot_work_is_refused_with_the_mend(model, said):
    with pytest.raises(WordoddsError, match=said):
        model.fit(*FEW)


def test_ten_posts_a_class_and_a_background_reach_67_percent_on_20_newsgroups(shared):
    train, test = (read(shared / "corpora" / "20ng" / f"{part}.parquet") for part in ("train", "test"))
    random, labels = np.random.default_rng(0), np.array(train.labels)
    drawn = np.concatenate(
        [random.choice(np.flatnonzero(labels == one), 10, replace=False) for one in np.unique(labels)]
    )
    others = pick(train.texts, np.setdiff1d(np.arange(len(labels)), drawn))
    model = Classifier().fit(pick(train.texts, drawn), labels[drawn], background=others)
    assert model.score(test.texts, test.labels) >= 0.67
