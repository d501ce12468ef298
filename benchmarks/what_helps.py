"""The measured tables of docs/naive-bayes.md, docs/topics.md and docs/evaluation.md. Every figure is on test rows."""

import argparse
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from accuracy import corpus

from wordodds import LDA, LSI, Classifier, Vectorizer, evaluate, evaluate_fitted

ENGLISH = (
    "rt2k", "rt_s", "20ng", "banking77", "tweeteval_emotion", "subj", "cr", "trec6", "r8", "clinc150", "sms_spam",
)  # fmt: skip
SHOWN = 5  # Of those, in columns of their own.
SMOOTHINGS = [3, 1, 0.3, 0.1, 0.03, 0.01]
SETTINGS = {
    "Counts": ("multinomial", {}),
    "Presence": ("multinomial", {"weighting": "binary"}),
    "TF-IDF": ("multinomial", {"weighting": "tfidf"}),
    "Counts, no stop words": ("multinomial", {"stop_words": "english"}),
    "Counts, stemmed": ("multinomial", {"stem": "english"}),
    "Counts, lightly pruned": ("multinomial", {"min_docs": 2}),
    "Counts, heavily pruned": ("multinomial", {"min_count": 10, "max_doc_share": 0.5}),
    "Counts, with bigrams": ("multinomial", {"ngrams": 2}),
    "Presence, with bigrams": ("multinomial", {"weighting": "binary", "ngrams": 2}),
    "Bernoulli": ("bernoulli", {}),
    "Complement, counts": ("complement", {}),
}
TOPICAL = ("20ng", "r8", "banking77", "trec6", "subj", "rt2k", "tweeteval_emotion")
LABELLED_PER_CLASS, DRAWS = 10, 3

Row = list[object]


def naive_bayes(folder: Path, names: Iterable[str] = SETTINGS) -> Iterator[Row]:
    corpora = [(corpus(folder, name), corpus(folder, name, "test")) for name in ENGLISH]
    yield ["Setting", "Mean, k = 1", "Mean, k chosen", *(f"`{name}`" for name in ENGLISH[:SHOWN])]
    for name in names:
        method, terms = SETTINGS[name]
        model = Classifier(method, Vectorizer(**terms), calibrate=False)
        results = [evaluate(model, *train, test=test, smoothing=SMOOTHINGS) for train, test in corpora]
        plain = [result.sweep[SMOOTHINGS.index(1)]["accuracy"] for result in results]
        chosen = [result.accuracy for result in results]
        yield [name, np.mean(plain), np.mean(chosen), *chosen[:SHOWN]]


def few_labels(folder: Path, names: Iterable[str] = TOPICAL) -> Iterator[Row]:
    yield ["Corpus", "`auto`", "`auto`, background", "SVM", "SVM, background, LSI", "SVM, background, LDA"]
    models = [
        (Classifier(), False),
        (Classifier(), True),
        (_svm(), False),
        (_svm(LSI(100)), True),
        (_svm(LDA(64)), True),
    ]
    for name in names:
        (texts, labels), test = (
            (np.array(column, object) for column in corpus(folder, name)),
            corpus(folder, name, "test"),
        )
        draws = []
        for seed in range(DRAWS):
            random, drawn = np.random.default_rng(seed), np.zeros(len(texts), bool)
            for label in np.unique(labels):
                drawn[random.choice(np.flatnonzero(labels == label), LABELLED_PER_CLASS, replace=False)] = (
                    True
                )
            draws.append(
                [
                    model.fit(
                        texts[drawn], labels[drawn], background=texts[~drawn] if wanted else None
                    ).score(*test)
                    for model, wanted in models
                ]
            )
        yield [f"`{name}`", *np.mean(draws, axis=0)]


def all_labels(folder: Path, names: Iterable[str] = TOPICAL) -> Iterator[Row]:
    yield ["Corpus", "Words", "Words and LSI", "Words and LDA", "LSI only", "LDA only"]
    models = [_svm(), *(_svm(topics, only) for only in (False, True) for topics in (LSI(100), LDA(64)))]
    for name in names:
        train, test = corpus(folder, name), corpus(folder, name, "test")
        yield [f"`{name}`", *(model.fit(*train).score(*test) for model in models)]


def abstaining(folder: Path, names: Iterable[str] = ("multinomial", "auto")) -> Iterator[Row]:
    yield [
        "Method",
        "Aim",
        "Threshold",
        "Test rows labelled",
        "Their accuracy",
        "Out of scope, left unlabelled",
    ]
    train, test, strange = (corpus(folder, "clinc150", part) for part in ("train", "test", "out_of_scope"))
    for name in names:
        model = Classifier(name).fit(*train)
        found = evaluate_fitted(model, *test).predictions
        for level in model.estimate_["coverage"][1:]:
            sure = found.confidence >= level["threshold"]
            left = model.predict(strange[0], min_probability=level["threshold"]).tolist().count(None)
            figures = [sure.mean(), found.right[sure].mean(), f"{left:,} of {len(strange[0]):,}"]
            yield [f"`{name}`", f"{level['accuracy']:.0%}", f"{level['threshold']:.3f}", *figures]


def _svm(topics: LSI | LDA | None = None, only: bool = False) -> Classifier:
    return Classifier("svm", topics=topics, topics_only=only, calibrate=False)


def main() -> None:
    tables = {table.__name__: table for table in (naive_bayes, few_labels, all_labels, abstaining)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("rows", nargs="*", help="only these rows")
    parser.add_argument("--corpora", type=Path, default=Path(__file__).parents[2] / "shared" / "corpora")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for number, row in enumerate(
        tables[options.table](options.corpora, *[options.rows] * bool(options.rows))
    ):
        cells = [f"{100 * cell:.1f}" if isinstance(cell, float) else cell for cell in row]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        if number == 0:
            print("|---|" + "--:|" * (len(row) - 1))


if __name__ == "__main__":
    main()
