"""Cross-validation and sweeps against scikit-learn, from the raw texts of 2,000 film reviews."""

import sys
from collections.abc import Iterator
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from timing import job, seconds

import wordodds
from wordodds.runtime.threads import thread_count

FOLDS = 10
SMOOTHINGS = [1, 2, 3, 4, 5]


def jobs(corpora: Path) -> Iterator[dict]:
    reviews = wordodds.read([corpora / "rt2k" / f"{part}.parquet" for part in ("train", "test")])
    data = (reviews.texts, reviews.labels)
    pipeline, threads = make_pipeline(CountVectorizer(), MultinomialNB()), thread_count()

    def ours(**options: object) -> float:
        return seconds(lambda: wordodds.evaluate("multinomial", *data, **options))

    def fit(calibrate: bool) -> float:
        return seconds(lambda: wordodds.Classifier("multinomial", calibrate=calibrate).fit(*data))

    # This also starts the workers that the search uses.
    folded = seconds(lambda: cross_val_score(pipeline, *data, cv=FOLDS, n_jobs=threads))
    peer = f"scikit-learn cross_val_score, {FOLDS} folds"
    yield job(f"{FOLDS} folds, 2,000 reviews", peer, ours(folds=FOLDS), folded)
    one_out = ours(leave_one_out=True)
    note = f"as long as {one_out / fit(True):.1f} of our fits, or {one_out / fit(False):.1f} that do not calibrate"
    yield job("Leave-one-out, 2,000 reviews", peer, one_out, folded, note)
    search = GridSearchCV(
        pipeline, {"multinomialnb__alpha": SMOOTHINGS}, cv=FOLDS, n_jobs=threads, refit=False
    )
    yield job(
        f"{FOLDS} folds by {len(SMOOTHINGS)} smoothing values, 2,000 reviews",
        "scikit-learn GridSearchCV",
        ours(folds=FOLDS, smoothing=SMOOTHINGS),
        seconds(lambda: search.fit(*data)),
        "ours also repeats the choice inside the folds, calibrates, and fits the winner",
    )


if __name__ == "__main__":
    for timed in jobs(Path(sys.argv[1])):
        print(timed, flush=True)
