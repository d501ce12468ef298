"""Naive Bayes and the vectorizer, called from Python on lists of strings."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from peers import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import BernoulliNB, ComplementNB
from timing import PEER, Inputs, columns, job, output, seconds, seconds_each

from wordodds import Classifier, Vectorizer
from wordodds.runtime.threads import thread_count

SKLEARN = "scikit-learn"
# Overlapping pairs of characters in scripts without spaces, and words elsewhere, as in the standard rule.
PAIRS = r"(?=([\u0e00-\u0e7f\u4e00-\u9fff]{2}|(?<![a-z0-9])[a-z0-9]+))"
OTHER_TEXT = {
    "accented": ("German tweets", 1, {}),
    "chinese": ("Chinese", 1, {"token_pattern": PAIRS}),
    "thai": ("Thai", 1, {"token_pattern": PAIRS}),
    "short": ("12-word texts, 77 classes", 0.25, {}),
    "news": ("20 classes", 0.25, {}),
    "long": ("200 KB texts", 0.25, {}),
    "many": ("1,000 classes", 0.25, {}),
}


def ours(ngrams: int = 1, method: str = "multinomial", calibrate: bool = True) -> Classifier:
    return Classifier(method, Vectorizer(ngrams=ngrams), calibrate=calibrate)


def jobs(inputs: Inputs) -> Iterator[dict]:
    english = partial(columns, inputs.large("english"))
    yield from fitting(inputs, english)
    yield from predicting(inputs, english)
    yield job(
        f"`Vectorizer.fit_transform`, {inputs.size()}",
        SKLEARN,
        seconds(Vectorizer().fit_transform, english),
        seconds(CountVectorizer().fit_transform, english),
    )


def fitting(inputs: Inputs, english) -> Iterator[dict]:
    examples = vowpal_examples(inputs)
    for ngrams, name in ((1, "unigrams"), (2, "bigrams")):
        title, models = (
            f"Fit naive Bayes, {name}, {inputs.size()}",
            (ours(ngrams), ours(ngrams, calibrate=False)),
        )
        # A small difference needs more rounds, taken in turn.
        rounds = [[seconds(model.fit, english, 1) for model in models] for _ in range(5)]
        time, raw = map(min, zip(*rounds, strict=True))
        note = f"{inputs.megabytes / time:,.0f} MB/s; the estimate and calibration add {time / raw - 1:.0%}"
        yield job(title, SKLEARN, time, seconds(naive_bayes(ngrams).fit, english), note)
        passes = [float(output(*PEER, "vowpal_wabbit", examples, "--ngram", ngrams)) for _ in rounds]
        yield job(title, "Vowpal Wabbit, one pass", time, min(passes), "its text is cleaned beforehand")


def predicting(inputs: Inputs, english) -> Iterator[dict]:
    texts, labels = english()
    model, pipeline = ours().fit(texts, labels), naive_bayes().fit(texts[:20_000], labels[:20_000])
    short = [" ".join(texts[0].split()[:10])]
    batch, one = (
        seconds(model.predict, lambda: english()[:1]),
        seconds_each(lambda: model.predict(short), 50_000),
    )
    _, their_batch, their_one = fasttext_seconds(inputs.large("english"))
    yield job(f"Predict, naive Bayes, {inputs.size()}", "fastText", batch, their_batch)
    yield job("Predict one 10-word text", "fastText", one, their_one)
    yield job("Predict one 10-word text", SKLEARN, one, seconds_each(lambda: pipeline.predict(short), 500))


def variety(inputs: Inputs) -> Iterator[dict]:
    """Other scripts; other shapes and methods, at a quarter of the size; and small corpora."""
    for kind, (name, share, options) in OTHER_TEXT.items():
        rows, model = partial(columns, inputs.large(kind, share)), ours()
        times = seconds(model.fit, rows), seconds(naive_bayes(**options).fit, rows)
        note = f"{model.model_.vocabulary.size:,} terms"
        yield job(f"Fit naive Bayes, {name}, {inputs.size(share)}", SKLEARN, *times, note)
    rows, size = partial(columns, inputs.large("english", 0.25)), inputs.size(0.25)
    for name, peer in (("Bernoulli", BernoulliNB()), ("complement", ComplementNB())):
        theirs = seconds(naive_bayes().set_params(multinomialnb=peer).fit, rows)
        yield job(
            f"Fit {name} naive Bayes, {size}", SKLEARN, seconds(ours(1, name.lower()).fit, rows), theirs
        )
    yield job(
        f"TF-IDF of words and bigrams, {size}",
        SKLEARN,
        seconds(Vectorizer(ngrams=2, weighting="tfidf").fit_transform, rows),
        seconds(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform, rows),
    )
    for name, title in (("cr", "2,645 short reviews"), ("rt2k", "1,397 long reviews")):
        rows = partial(columns, inputs.part(name))
        theirs = seconds(naive_bayes().fit, rows)
        note = "ours includes ten-fold cross-validation and calibration"
        yield job(f"Fit naive Bayes, {title}", SKLEARN, seconds(ours().fit, rows), theirs, note)


def vowpal_examples(inputs: Inputs) -> Path:
    path = inputs.large("english").with_suffix(".vw")
    if not path.exists():
        texts, labels = columns(inputs.large("english"))
        words = (" ".join(re.findall(r"\w+", text.lower())) for text in texts)
        lines = (
            f"{1 if label == labels[0] else -1} | {text}\n" for label, text in zip(labels, words, strict=True)
        )
        path.write_text("".join(lines), encoding="utf-8")
    return path


@cache
def fasttext_seconds(corpus: Path) -> list[float]:
    """To train on a corpus, to predict it all, and to predict one short text."""
    path, rows = corpus.with_suffix(".fasttext"), zip(*columns(corpus), strict=True)
    path.write_text("".join(f"__label__{label} {text}\n" for text, label in rows), encoding="utf-8")
    return list(map(float, output(*PEER, "fasttext", path, thread_count()).split()))
