"""LSI against scikit-learn's TruncatedSVD, and LDA against tomotopy, on 20 Newsgroups.

Each pair gets the same matrix and threads, and the same code scores both. Only fitting is timed.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import tomotopy
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits
from timing import seconds

from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.features.tfidf import TfIdf
from wordodds.features.topic_quality import coherence, perplexity
from wordodds.runtime.threads import thread_count

DIMENSIONS = 300
TOPICS = 64
SAMPLER_ITERATIONS = 500


def jobs(corpora: Path) -> Iterator[dict]:
    train, test = (
        pq.read_table(corpora / "20ng" / f"{part}.parquet")["text"].to_pylist() for part in ("train", "test")
    )
    yield lsi_job(TfIdf().fit_transform(CountVectorizer().fit_transform(train)))
    pruned = CountVectorizer(min_df=5, max_df=0.1)
    yield lda_job(pruned.fit_transform(train), pruned.transform(test))


def lsi_job(matrix: Any) -> dict:
    LSI(2).fit(matrix[:50])  # Loads the kernels.
    ours, theirs = LSI(DIMENSIONS), TruncatedSVD(DIMENSIONS, random_state=0)
    our_seconds = seconds(lambda: ours.fit_transform(matrix), rounds=1)
    with threadpool_limits(thread_count()):
        their_seconds = seconds(lambda: theirs.fit_transform(matrix), rounds=1)
    captured = [model.explained_variance_ratio_.sum() for model in (ours, theirs)]
    return {
        "job": f"LSI, {DIMENSIONS} dimensions, 20ng",
        "peer": "scikit-learn TruncatedSVD",
        "ours": our_seconds,
        "theirs": their_seconds,
        "note": f"captured variance {captured[0]:.2%} against {captured[1]:.2%}",
    }


def lda_job(train: Any, test: Any) -> dict:
    LDA(2).fit(train[:50])  # Loads the kernels.
    ours = LDA(TOPICS)
    our_seconds = seconds(lambda: ours.fit(train), rounds=1)

    sampler = tomotopy.LDAModel(k=TOPICS, seed=0)
    for row in train[train.getnnz(axis=1) > 0]:
        sampler.add_doc([str(term) for term in np.repeat(row.indices, row.data)])
    with warnings.catch_warnings(action="ignore"):  # It warns that its threads make it unrepeatable.
        their_seconds = seconds(lambda: sampler.train(SAMPLER_ITERATIONS, workers=thread_count()), rounds=1)
    components = np.zeros((TOPICS, train.shape[1]))
    components[:, list(map(int, sampler.used_vocabs))] = list(map(sampler.get_topic_word_dist, range(TOPICS)))
    return {
        "job": f"LDA, {TOPICS} topics, 20ng",
        "peer": f"tomotopy, {SAMPLER_ITERATIONS} iterations",
        "ours": our_seconds,
        "theirs": their_seconds,
        "note": (
            f"held-out perplexity {ours.perplexity(test):,.0f} against "
            f"{perplexity(components, sampler.alpha, test):,.0f}; "
            f"NPMI coherence {ours.coherence(train):.3f} against {coherence(components, train).mean():.3f}"
        ),
    }


if __name__ == "__main__":
    for job in jobs(Path(sys.argv[1])):
        print(job, flush=True)
