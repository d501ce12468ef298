import json
import pickle
import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.runtime.errors import NotFittedError, WordoddsError
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import set_threads

LABELS = np.arange(60) % 2
COUNTS = np.random.default_rng(0).poisson(0.3 + 2 * (np.arange(40) % 2 == LABELS[:, None]))

pytestmark = pytest.mark.parametrize("kind", [LSI, partial(LDA, max_passes=12)], ids=["LSI", "LDA"])


def test_every_form_of_matrix_gives_the_same_bytes(kind):
    expected = kind(4).fit(COUNTS).transform(COUNTS)
    for form in (sparse.csr_matrix, sparse.coo_array, Rows.of, np.float32, np.ndarray.tolist):
        np.testing.assert_array_equal(kind(4).fit_transform(form(COUNTS)), expected)


def test_the_thread_count_changes_nothing(kind):
    matrix = sparse.random(4500, 5000, 0.015, format="csr", rng=0).ceil()
    results = []
    for threads in (1, 3):
        set_threads(threads)
        with threadpool_limits(threads):
            model = kind(35)
            results.append((model.fit_transform(matrix).tobytes(), model.components_.tobytes()))
    assert results[0] == results[1]


def test_a_document_alone_gets_what_it_gets_in_a_batch(kind):
    model = kind(21).fit(COUNTS)
    np.testing.assert_array_equal([model.transform([row])[0] for row in COUNTS], model.transform(COUNTS))
    assert model.transform(COUNTS[:0]).shape == (0, 21)


def test_transforming_does_not_copy_the_components(kind):
    rows = Rows.of(sparse.random(30, 20_000, 0.01, rng=0))
    model = kind(8).fit(rows)
    model.transform(rows)
    tracemalloc.start()
    model.transform(
        rows._replace(starts=rows.starts[:2], columns=rows.columns[:999], values=rows.values[:999])
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.components_.nbytes / 10


def test_state_and_pickle_restore_exactly(kind):
    model = kind(np.int64(4)).fit(COUNTS)
    settings, arrays = model.state()
    assert (arrays["weights"].shape, arrays["weights"].dtype) == ((40, 4), np.float32)
    stored = {name: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape) for name, a in arrays.items()}
    for copy in (
        model.from_state(json.loads(json.dumps(settings)), stored),
        pickle.loads(pickle.dumps(model)),
    ):
        np.testing.assert_array_equal(copy.transform(COUNTS), model.transform(COUNTS))
        assert copy.get_params() == model.get_params()


def test_a_damaged_state_is_refused(kind):
    model = kind(4).fit(COUNTS)
    settings, arrays = model.state()
    for name, array in arrays.items():
        for damaged in (None, array[..., :-1], array[None], array.astype(np.float16), array * np.nan):
            with pytest.raises(WordoddsError):
                model.from_state(settings, {**arrays, name: damaged})
    with pytest.raises(WordoddsError):
        model.from_state(settings, {**arrays, "weights": arrays["weights"] * 1e30})
    for damaged in (None, {}, {**settings, "other": 1}, {**settings, "seed": "x"}):
        with pytest.raises(WordoddsError):
            model.from_state(damaged, arrays)


def test_scikit_learn_can_drive_it(kind):
    pipeline = Pipeline([("topics", clone(kind(2))), ("method", RidgeClassifier())])
    search = GridSearchCV(pipeline, {"topics__seed": [0, 1]}, cv=2).fit(COUNTS, LABELS)
    assert search.best_score_ > 0.9
    assert [name[3:] for name in search.best_estimator_[:1].get_feature_names_out()] == ["0", "1"]


def test_refusals(kind):
    with pytest.raises(NotFittedError):
        kind(2).transform(COUNTS)
    for count in (0, 1001, 2.5, [2]):
        with pytest.raises(WordoddsError, match="from 1 to 1,000"):
            kind(count).fit(COUNTS)
    with pytest.raises(WordoddsError, match="prune the vocabulary"):
        kind(1000).fit(sparse.eye(1, 300_000))
    with pytest.raises(WordoddsError, match="nothing to learn"):
        kind(2).fit(np.zeros((3, 3)))
    with pytest.raises(WordoddsError, match="Scale it down"):
        kind(2).fit([[1e300]])
    with pytest.raises(WordoddsError, match="columns"):
        kind(2).fit(COUNTS).transform([[1]])
