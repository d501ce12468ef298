"""On the very first run, a second process compiles the kernels that fit, while this one compiles those that read."""

import atexit
import subprocess
import sys

import numpy as np

from wordodds.runtime.kernels import cache_folder, on_first_miss
from wordodds.runtime.threads import thread_count


def arrange(method: str | None) -> None:
    def start() -> None:
        command, nowhere = [sys.executable, "-P", "-m", __name__, method or "auto"], subprocess.DEVNULL
        if cache_folder() is not None:
            helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            atexit.register(helper.terminate)

    # The first miss may come on a pool's thread, which counts as one.
    on_first_miss[:] = [start] if thread_count() > 1 else []


def _rehearse(method: str) -> None:
    """Fit, cross-validate and score on a tiny matrix, so that no kernel that reads is needed."""
    from wordodds.classifier.classifier import Classifier
    from wordodds.classifier.dataset import Dataset
    from wordodds.classifier.plan import Plan
    from wordodds.classifier.training import train
    from wordodds.corpus.texts import Texts
    from wordodds.methods.targets import Targets
    from wordodds.runtime.rows import Rows
    from wordodds.text.vocabulary import Vocabulary
    from wordodds.text.words import Words
    from wordodds.validation.sampling import Labelled

    rows, plan = np.arange(30), Plan.of(Classifier(method).get_params(deep=False))
    matrix = Rows(
        np.arange(0, 61, 2),
        np.stack([rows % 3, rows % 2 + 3], 1).ravel().astype(np.uint32),
        np.ones(60, np.float32),
        5,
    )
    labelled = Labelled(
        Texts(np.ones((30, 2), np.int64), None),
        Targets((rows % 2).astype(np.int32), 2),
        rows,
        rows.astype(np.uint64),
    )
    vocabulary = Vocabulary(Words.of("abc"), chars=Words.of("de"))
    data = Dataset(
        plan.reading()[0], vocabulary, matrix, rows, labelled, labelled.hashes, np.arange(2), rows[:0]
    )
    train(plan, data, True).fitted.score(data)


if __name__ == "__main__":
    _rehearse(sys.argv[1])
