import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from wordodds.features.lsi import LSI


def assert_is_svd(matrix, dimensions, rank):
    model = LSI(dimensions)
    coordinates = model.fit_transform(matrix)
    exact = np.linalg.svd(matrix, compute_uv=False)[: min(dimensions, rank)]
    np.testing.assert_allclose(model.singular_values_, exact, rtol=0.01)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(len(exact)), atol=2e-3)
    np.testing.assert_allclose(coordinates, matrix @ model.components_.T, atol=1e-5 * exact[0])
    np.testing.assert_allclose(np.linalg.norm(coordinates.astype(float), axis=0), exact, rtol=0.01)
    assert (model.components_.max(axis=1) >= -model.components_.min(axis=1)).all()


@settings(max_examples=40)
@given(st.integers(0, 1000), st.integers(1, 90), st.integers(1, 90), st.integers(1, 90), st.integers(1, 100))
def test_any_shape_and_rank(seed, height, width, rank, dimensions):
    random = np.random.default_rng(seed)
    matrix = random.standard_normal((height, rank)) @ random.standard_normal((rank, width))
    assert_is_svd(matrix, dimensions, min(height, width, rank))


@pytest.mark.parametrize("shape", [(500, 700), (700, 500)])
def test_a_flat_spectrum(shape):
    assert_is_svd(np.random.default_rng(0).standard_normal(shape), 30, 500)


def test_repeated_singular_values():
    assert_is_svd(np.eye(600), 50, 600)


def test_few_distinct_documents():
    assert_is_svd(np.tile(np.random.default_rng(0).random((3, 500)), (150, 1)), 20, 3)


def test_singular_values_too_far_apart_for_float32():
    assert_is_svd(np.random.default_rng(0).standard_normal((300, 400)) + 300, 10, 300)


@pytest.mark.parametrize("scale", [1e-18, 1e12])
def test_extreme_scales(scale):
    assert_is_svd(np.random.default_rng(0).random((20, 30)) * scale, 5, 20)


def test_variance_shares_equal_scikit_learns():
    matrix = sparse.random(80, 60, 0.2, rng=0)
    theirs = TruncatedSVD(8, algorithm="arpack", random_state=0).fit(matrix)
    ours = LSI(8).fit(matrix)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, rtol=1e-3)
    np.testing.assert_allclose(ours.components_, theirs.components_, atol=1e-3)


def test_identical_documents_have_no_variance_to_explain():
    assert LSI(2).fit([[1, 2], [1, 2]]).explained_variance_ratio_.tolist() == [0]


def test_newsgroups_match_an_exact_svd(shared):
    texts = pq.read_table(shared / "corpora/20ng/train.parquet")["text"].to_pylist()[::10]
    matrix = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    exact = np.sqrt(np.linalg.eigvalsh((matrix @ matrix.T).toarray())[::-1][:100])
    np.testing.assert_allclose(LSI(100).fit(matrix).singular_values_, exact, rtol=0.01)
