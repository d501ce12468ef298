"""One loaded model serves many threads, and survives a fork."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import wordodds

MODELS = Path(__file__).parents[1] / "fixtures" / "format1"
TEXTS = wordodds.read(str(files("wordodds.cli") / "support_messages.csv")).texts


@pytest.mark.parametrize("kind", ["multinomial", "complement", "auto", "lsi", "lda"])
def test_threads_get_what_one_would(kind):
    texts = [*TEXTS, " ".join(TEXTS) * 8]  # The last is too long for a thread's usual room.
    alone, shared = (wordodds.load(MODELS / f"{kind}.wordodds") for _ in range(2))
    expected, reasons = alone.predict_proba(texts), repr(alone.explain(texts[0]))

    def serve(number):
        rows = np.random.default_rng(number).integers(len(texts), size=[1, 1, 7, 400][number % 4])
        np.testing.assert_array_equal(shared.predict_proba([texts[row] for row in rows]), expected[rows])
        return number % 20 or repr(shared.explain(texts[0])) == reasons

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(serve, range(160)))


def test_a_model_that_is_in_use_can_be_pickled():
    model = wordodds.load(MODELS / "auto.wordodds")
    expected = model.predict_proba(TEXTS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(TEXTS), expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_children_predict_and_train():
    script = """if True:
        import multiprocessing, sys, threading, wordodds
        wordodds.set_threads(2)
        model, texts = wordodds.load(sys.argv[1]), ["refund my card", "where is my parcel " * 50] * 2000

        def work(_):
            trained = wordodds.Classifier("multinomial").fit(texts, [0, 1] * 2000)
            return model.predict_proba(texts).tolist(), trained.decision_function(texts[:1]).tolist()

        def serve():
            while not done:
                model.predict(texts)

        expected, done = work(0), False  # The thread pool is running now, and stays busy during the forks.
        (server := threading.Thread(target=serve)).start()
        try:
            with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
                print(pool.map_async(work, range(4), 1).get(200) == [expected] * 4 and work(0) == expected)
        finally:
            done = True
    """
    done = subprocess.run(
        [sys.executable, "-c", script, MODELS / "lsi.wordodds"], capture_output=True, text=True
    )
    assert done.stdout == "True\n", done.stderr
