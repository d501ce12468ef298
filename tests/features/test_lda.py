import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linear_sum_assignment

from wordodds.features.lda import LDA
from wordodds.features.merging import merge_topics
from wordodds.features.topic_quality import coherence, perplexity
from wordodds.runtime.errors import WordoddsError


def planted(seed, topics=10, terms=300, documents=800, length=80):
    random = np.random.default_rng(seed)
    truth = random.dirichlet(np.full(terms, 0.05), topics)
    return truth, random.multinomial(length, random.dirichlet(np.full(topics, 0.15), documents) @ truth)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("documents", "length"), [(800, 80), (2000, 25)])
def test_planted_topics_are_recovered(seed, documents, length):
    truth, matrix = planted(seed, documents=documents, length=length)
    model = LDA(10, seed=seed).fit(matrix)
    distances = np.abs(truth[:, None] - model.components_[None]).sum(axis=2) / 2
    assert distances[linear_sum_assignment(distances)].max() < 0.15
    assert model.passes_ < model.max_passes


def test_held_out_perplexity_is_near_the_truths():
    truth, matrix = planted(0, documents=1000)
    model = LDA(10).fit(matrix[:800])
    assert model.perplexity(matrix[800:]) == pytest.approx(perplexity(truth, 0.15, matrix[800:]), rel=0.03)
    assert model.coherence(matrix) == pytest.approx(coherence(truth, matrix).mean(), abs=0.02)


@settings(max_examples=30)
@given(
    arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(0, 5)).filter(
        np.any
    ),
    st.integers(1, 20),
    st.sampled_from([None, 1e-6, 1e6]),
    st.sampled_from([None, 1e-6, 1e6]),
)
def test_everything_adds_up(matrix, topics, alpha, beta):
    model = LDA(topics, alpha=alpha, beta=beta, max_passes=20).fit(matrix)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.transform(matrix).sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.expected_counts(matrix).sum(axis=1), matrix.sum(axis=1), rtol=1e-4)
    assert model.shares_.sum() == pytest.approx(1)
    assert (np.diff(model.shares_) <= 0).all()
    LDA.from_state(*model.state())


def test_an_empty_document_gets_the_prior():
    model = LDA(3).fit(planted(0, documents=50)[1])
    np.testing.assert_allclose(model.transform(np.zeros((1, 300)))[0], model.alpha_ / 2, rtol=1e-5)


def test_one_topic_is_the_smoothed_term_frequencies():
    model = LDA(1, alpha=0.5, beta=1).fit([[3, 1, 0], [1, 0, 0]])
    np.testing.assert_allclose(model.components_, [[5 / 8, 2 / 8, 1 / 8]], rtol=1e-5)
    assert model.alpha_.tolist() == [0.5]


def test_no_tolerance_makes_every_pass():
    assert LDA(2, tolerance=0, max_passes=120).fit([[3, 1], [0, 2]]).passes_ == 120


def test_negative_counts_are_refused():
    with pytest.raises(WordoddsError, match="negative"):
        LDA(2).fit([[1, -1]])
    with pytest.raises(WordoddsError, match="negative"):
        LDA(2).fit([[1, 1]]).transform([[1, -1]])


def test_uniform_topics_are_as_perplexed_as_there_are_terms():
    assert perplexity(np.full((3, 7), 1 / 7), 0.1, np.full((4, 7), 3)) == pytest.approx(7, rel=1e-5)


def test_perplexity_does_not_score_the_tokens_that_it_saw():
    # Each document is one token, so a scored document has shown nothing and gets the prior's even odds.
    assert perplexity(np.eye(2), 0.01, np.tile(np.eye(2), (20, 1))) == pytest.approx(2, rel=1e-5)


def test_perplexity_needs_whole_tokens():
    with pytest.raises(WordoddsError, match="whole counts"):
        perplexity(np.eye(2), 0.1, [[0.5, 1]])
    with pytest.raises(WordoddsError, match="too few"):
        perplexity(np.eye(2), 0.1, [[0, 0]])


def test_coherence_of_terms_always_never_and_by_chance_together():
    matrix = [[1, 2, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 3, 0]]
    topics = np.array([[0.5, 0.5, 0, 0], [0.5, 0, 0.5, 0], [0.5, 0, 0, 0.5]])
    np.testing.assert_allclose(coherence(topics, matrix, top=2), [1, -1, 0], atol=1e-12)


def test_duplicate_topics_are_the_ones_merged():
    by_term = np.float32([[9, 0, 4, 0], [3, 1, 1, 0], [0, 8, 0, 1], [0, 0, 0, 7]])
    by_document = np.float32([[12, 0, 0, 0], [0, 9, 0, 0], [0, 0, 5, 0], [0, 0, 0, 8]])
    documents, terms = merge_topics(by_document, by_term, 3)
    assert sorted(terms.T.tolist()) == [[0, 0, 1, 7], [0, 1, 8, 0], [13, 4, 0, 0]]
    np.testing.assert_array_equal(documents.sum(axis=0), terms.sum(axis=0))


@pytest.mark.parametrize("max_passes", [1, 2, 45])
def test_any_cap_on_passes_gives_the_topics_asked_for(max_passes):
    model = LDA(3, max_passes=max_passes, tolerance=0).fit([[3, 1], [0, 2], [0, 0]])
    assert (model.passes_, model.components_.shape) == (max_passes, (3, 2))
