import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from wordodds.features.tfidf import BINARY, L2, NO_NORM, SUBLINEAR, TfIdf, weigh
from wordodds.runtime.errors import NotFittedError, WordoddsError
from wordodds.runtime.rows import Rows

counts = arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(0, 4))


@settings(max_examples=40)
@given(counts, st.booleans(), st.sampled_from(["l2", "l1", None]))
def test_equals_scikit_learn(matrix, sublinear, norm):
    ours, theirs = TfIdf(sublinear, norm), TfidfTransformer(sublinear_tf=sublinear, norm=norm)
    np.testing.assert_allclose(ours.fit_transform(matrix).toarray(), theirs.fit_transform(matrix).toarray())
    np.testing.assert_allclose(ours.idf_, theirs.idf_)


def test_binary_weights_without_idf_share_the_layout():
    rows = Rows.of([[3, 0, 1], [0, 0, 0]])
    weights = weigh(rows, BINARY, None, NO_NORM)
    assert weights.values.tolist() == [1, 1]
    assert weights.values.dtype == np.float32
    assert weights.columns is rows.columns


def test_every_task_of_a_large_matrix_is_weighed():
    matrix = np.random.default_rng(0).integers(0, 4, (2000, 300))
    weights = weigh(Rows.of(matrix), SUBLINEAR, None, L2).to_scipy().toarray()
    np.testing.assert_allclose(np.linalg.norm(weights, axis=1), 1, rtol=1e-5)


def test_sorting_the_result_leaves_the_input_alone():
    matrix = sparse.csr_matrix(([5.0, 1.0], [1, 0], [0, 2]))
    TfIdf().fit_transform(matrix).sort_indices()
    assert matrix.toarray().tolist() == [[1, 5]]


def test_refusals():
    with pytest.raises(NotFittedError):
        TfIdf().transform([[1]])
    with pytest.raises(WordoddsError, match="norm must be"):
        TfIdf(norm="max").fit([[1]])
    with pytest.raises(WordoddsError, match="negative"):
        TfIdf().fit_transform([[-1]])
    with pytest.raises(WordoddsError, match="2 columns"):
        TfIdf().fit([[1]]).transform([[1, 2]])
