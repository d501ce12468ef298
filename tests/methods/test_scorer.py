from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text import twins
from validation.made_up import documents

from wordodds import Classifier, Vectorizer
from wordodds.corpus.texts import Texts
from wordodds.features.tfidf import BINARY, COUNTS, L1, L2, NO_NORM, SUBLINEAR
from wordodds.methods.scorer import Block, Scorer
from wordodds.methods.weights import quantised
from wordodds.runtime.rows import Rows

MODELS = {
    "auto": Classifier(),
    "trigrams": Classifier("multinomial", Vectorizer(ngrams=3, min_count=2, stop_words=["w0", "a"])),
    "bernoulli": Classifier("bernoulli", Vectorizer(keep_case=True, tokens="whitespace")),
    "stems": Classifier("svm", Vectorizer(stem="english", char_ngrams="1-3")),
}
mixed = st.lists(st.sampled_from(["w0", "w1", "w21", "w33", "a"]) | twins.any_text, max_size=9).map(" ".join)


@cache
def fitted(name):
    texts, labels = documents(120, 3)
    odd = twins.TRICKY * 2
    return MODELS[name].fit([f"{text} {odd[row]}" for row, text in enumerate(texts)], labels)


@given(
    st.integers(0, 999),
    st.sampled_from([2, 3, 17]),
    st.sampled_from([COUNTS, BINARY, SUBLINEAR]),
    st.sampled_from([NO_NORM, L1, L2]),
    st.booleans(),
)
def test_scores_equal_the_formula(seed, classes, tf, norm, is_sparse):
    random, width = np.random.default_rng(seed), 1 if classes == 2 else classes
    counts, bias = random.poisson(0.6, (5, 9)), random.normal(size=classes)
    weights = random.normal(size=(6, width)) * (random.random((6, width)) < 0.6)
    shared, idf = random.normal(size=width), random.random(6) + 1
    block = Block(Rows.of(weights) if is_sparse else weights, shared, 2, tf, idf, norm)

    own = counts[:, 2:8]
    features = {COUNTS: own, BINARY: own > 0, SUBLINEAR: (own > 0) + np.log(np.maximum(own, 1))}[tf] * idf
    if norm != NO_NORM:
        features /= np.maximum(np.linalg.norm(features, 1 if norm == L1 else 2, axis=1, keepdims=True), 1e-9)
    wanted = np.tile(bias, (5, 1))
    wanted[:, -width:] += features @ (weights + shared)
    np.testing.assert_allclose(Scorer((block,), bias).scores(Rows.of(counts, np.float32)), wanted, atol=1e-6)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=40)
@given(st.lists(mixed, min_size=2, max_size=5))
def test_a_text_scores_the_same_alone_in_a_batch_and_as_a_matrix(name, texts):
    model = fitted(name).model_
    batch = model.score(texts).scores
    np.testing.assert_array_equal([model.score([text]).scores[0] for text in texts], batch)
    matrix = model.counts_in(model.analyzer.read(Texts.of(texts)))
    np.testing.assert_allclose(model.scorer.scores(matrix), batch, atol=1e-9)
    assert model.predict(texts).tolist() == model.classes[batch.argmax(axis=1)].tolist()


def test_a_text_longer_than_the_usual_room_scores_as_its_parts_do():
    model = Classifier("multinomial").fit(*documents(100))
    nothing, once, many = (model.decision_function(["w21 w1 é " * times])[0] for times in (0, 1, 50_000))
    assert many - nothing == pytest.approx(50_000 * (once - nothing))


@given(st.integers(0, 999))
def test_quantising_is_close_and_then_exact(seed):
    random = np.random.default_rng(seed)
    weights = (random.normal(size=(8, 5)) * 10.0 ** random.integers(-8, 8, (8, 1))).astype(np.float32)
    once = quantised(Block(weights))
    assert (np.abs(once.weights - weights) <= np.abs(weights).max(axis=1, keepdims=True) / 127).all()
    np.testing.assert_array_equal(quantised(once).weights, once.weights)
