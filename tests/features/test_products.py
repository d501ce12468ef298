import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from wordodds.features.blas import combine, inner_products, serial_blas
from wordodds.features.mixtures import log_likelihood, refine
from wordodds.features.products import multiply, transpose
from wordodds.runtime.rows import Rows

# Widths up to 40 reach every mix of 16-lane, 4-lane and single steps.
cases = given(st.integers(0, 1000), st.integers(1, 9), st.integers(1, 9), st.integers(1, 40))


@settings(max_examples=40)
@cases
def test_products_equal_numpys(seed, height, terms, width):
    random = np.random.default_rng(seed)
    matrix, dense = random.integers(-1, 2, (height, terms)), random.integers(-9, 9, (terms, width))
    for dtype in (np.float32, np.float64):
        rows = Rows.of(matrix, dtype)
        np.testing.assert_array_equal(multiply(rows, dense.astype(dtype)), matrix @ dense)
        np.testing.assert_array_equal(transpose(rows).to_scipy().toarray(), matrix.T)


@settings(max_examples=40)
@cases
def test_the_expectation_step_equals_its_formula(seed, height, terms, topics):
    random = np.random.default_rng(seed)
    matrix = random.integers(0, 3, (height, terms))
    counts, weights = random.random((height, topics), np.float32), random.random((terms, topics), np.float32)
    prior = random.random(topics, np.float32)
    joint = (counts + prior)[:, None, :] * weights[None, :, :]
    mixture = joint.sum(axis=2)
    rows = Rows.of(matrix, np.float32)

    likelihood = log_likelihood(rows, counts + prior, weights)
    refine(rows, counts, weights, prior, 1)

    assert likelihood == pytest.approx((matrix * np.log(mixture)).sum(), rel=1e-4, abs=1e-4)
    np.testing.assert_allclose(counts, ((matrix / mixture)[:, :, None] * joint).sum(axis=1), rtol=1e-4)


def test_tall_products_span_their_pieces():
    random = np.random.default_rng(0)
    tall, small = random.random((5000, 3)), random.random((3, 2))
    np.testing.assert_allclose(inner_products(tall, tall), tall.T @ tall)
    np.testing.assert_allclose(combine(tall, small), tall @ small)


def test_blas_gets_its_threads_back_only_when_the_last_holder_leaves():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before = threads()
    first, second = serial_blas(), serial_blas()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert set(threads()) <= {1}
    assert threads() == before
