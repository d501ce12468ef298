"""The same jobs as whole programs for the peers: `python peers.py JOB ARGUMENTS...`. Each imports only what it uses."""

import pickle
import sys
import time


def read(path):
    import pandas as pd

    if path.endswith(".parquet"):
        return pd.read_parquet(path)
    if path.endswith(".jsonl"):
        return pd.read_json(path, lines=True)
    if ".csv" in path:
        return pd.read_csv(path)
    from sklearn.datasets import load_files

    folder = load_files(path, encoding="utf-8")
    return pd.DataFrame({"text": folder.data, "label": folder.target})


def naive_bayes(ngrams=1, **options):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    return make_pipeline(CountVectorizer(ngram_range=(1, ngrams), **options), MultinomialNB())


def word_char_svm():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC())


def evaluate(train, test):
    from sklearn.metrics import classification_report

    train, test = read(train), read(test)
    predicted = naive_bayes().fit(train["text"], train["sentiment"]).predict(test["text"])
    print(classification_report(test["sentiment"], predicted))


def train(data, model):
    frame = read(data)
    with open(model, "wb") as file:
        pickle.dump(naive_bayes().fit(frame["text"], frame["label"]), file)


def predict(model, data, output):
    with open(model, "rb") as file:
        pipeline = pickle.load(file)
    frame = read(data)
    shares = pipeline.predict_proba(frame["text"])
    frame.assign(
        predicted=pipeline.classes_[shares.argmax(axis=1)], probability=shares.max(axis=1)
    ).to_parquet(output)


def vocabulary(data, output):
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(read(data)["text"])
    pd.DataFrame({"term": vectorizer.get_feature_names_out(), "count": counts.sum(axis=0).A1}).to_csv(output)


def fasttext(labelled_lines, threads):
    """Prints the seconds to train, to predict every line, and to predict one short text."""
    import fasttext

    started = time.perf_counter()
    model = fasttext.train_supervised(labelled_lines, thread=int(threads), verbose=0)
    training = time.perf_counter() - started
    with open(labelled_lines, encoding="utf-8") as file:
        texts = [line.rstrip("\n").partition(" ")[2] for line in file]
    started = time.perf_counter()
    model.predict(texts)
    batch = time.perf_counter() - started
    short, rounds = [" ".join(texts[0].split()[:10])], []
    for _ in range(7):
        started = time.perf_counter()
        for _ in range(3000):
            model.predict(short)
        rounds.append((time.perf_counter() - started) / 3000)
    print(training, batch, min(rounds))


def vowpal_wabbit(examples, *options):
    """Prints the seconds for one pass."""
    import vowpalwabbit

    started = time.perf_counter()
    vowpalwabbit.Workspace(
        arg_list=["-d", examples, "--quiet", "--loss_function", "logistic", *options]
    ).finish()
    print(time.perf_counter() - started)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
