"""`auto` and the linear solver."""

from collections.abc import Iterator
from functools import partial

from accuracy import peer_accuracies
from counting import SKLEARN, fasttext_seconds
from peers import word_char_svm
from sklearn.linear_model import LogisticRegression as TheirLogisticRegression
from sklearn.svm import LinearSVC
from timing import WORDODDS, Inputs, columns, job, peak_memory, seconds

import wordodds
from wordodds import Classifier, LinearSVM, LogisticRegression, Vectorizer

LARGE = {
    "english": ("2 classes", 1),
    "news": ("20 classes", 1),
    "short": ("12-word texts, 77 classes", 0.25),
    "many": ("1,000 classes", 0.1),
}


def small(inputs: Inputs) -> Iterator[dict]:
    """One round on each of the public corpora."""
    once = partial(seconds, rounds=1)
    fitting, predicting = [0.0, 0.0], [0.0, 0.0]
    Classifier().fit(*columns(inputs.part("trec6"))).predict(["Loads the kernels."])
    for name in peer_accuracies(inputs.corpora):
        for side, model in enumerate((Classifier(), word_char_svm())):
            fitting[side] += once(model.fit, partial(columns, inputs.part(name)))
            predicting[side] += once(model.predict, lambda name=name: columns(inputs.part(name, "test"))[:1])
    peer = "scikit-learn word and character SVM"
    yield job("Fit `auto` on the 14 corpora, search included", peer, *fitting)
    yield job("Predict with `auto` on their test sets", peer, *predicting)


def large(inputs: Inputs) -> Iterator[dict]:
    saved = inputs.folder / "auto.wordodds"
    for kind, (name, share) in LARGE.items():
        path, title = inputs.large(kind, share), f"{name}, {inputs.size(share)}"
        training, memory = min(peak_memory(*WORDODDS, "train", path, "-o", saved) for _ in range(2))
        their_training, their_predicting, _ = fasttext_seconds(path)
        note = f"ours as a whole process, at a peak of {memory / 1e9:.1f} GB"
        yield job(f"Train `auto`, {title}", "fastText", training, their_training, note)
        predicting = seconds(wordodds.load(saved).predict, lambda path=path: columns(path)[:1])
        yield job(f"Predict with `auto`, {title}", "fastText", predicting, their_predicting)


def solver(inputs: Inputs) -> Iterator[dict]:
    """On the same TF-IDF matrix of words and bigrams."""
    for name in ("rt2k", "20ng", "clinc150"):
        (texts, labels), (test, truth) = (columns(inputs.part(name, part)) for part in ("train", "test"))
        vectorizer = Vectorizer(ngrams=2, weighting="tfidf")
        matrix, held = vectorizer.fit_transform(texts), vectorizer.transform(test)
        matrix.sort_indices()
        pairs = {"SVM": (LinearSVM(), LinearSVC())}
        if name != "20ng":  # The peer would take minutes.
            pairs["Logistic regression"] = (LogisticRegression(), TheirLogisticRegression(C=10))
        for title, models in pairs.items():
            times = [seconds(partial(model.fit, matrix, labels)) for model in models]
            note = "test accuracy {:.2%} against {:.2%}".format(
                *(model.score(held, truth) for model in models)
            )
            peer = f"{SKLEARN} {type(models[1]).__name__}"
            yield job(f"{title}, `{name}`, {len(set(labels))} classes", peer, *times, note)
