"""Subtracting counts must give the scores of a model that was trained without the rows."""

from collections import Counter
from fractions import Fraction
from math import inf, log

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from validation.made_up import documents, pick

from wordodds import BernoulliNB, Classifier, ComplementNB, MultinomialNB, Vectorizer, evaluate, set_threads
from wordodds.classifier.held_out import held_out
from wordodds.classifier.intake import from_python
from wordodds.classifier.plan import Plan
from wordodds.classifier.training import read_dataset
from wordodds.validation.splits import NEVER, k_fold

METHODS = [MultinomialNB, BernoulliNB, ComplementNB]
RULES = {
    "min_count": st.integers(1, 4),
    "max_count": st.integers(2, 12),
    "min_docs": st.integers(1, 3),
    "max_docs": st.integers(2, 8),
    "min_doc_share": st.sampled_from([0.1, 0.25]),
    "max_doc_share": st.sampled_from([0.5, 0.75]),
    "max_terms": st.integers(1, 6),
}
PRUNINGS = st.lists(st.sampled_from(sorted(RULES)), min_size=1, max_size=2).flatmap(
    lambda names: st.fixed_dictionaries({name: RULES[name] for name in names})
)
TEXTS = st.lists(st.sampled_from("aaabbcdefghijkl"), min_size=1, max_size=7).map(" ".join)


def kept_terms(rows, pruning):
    pruning = {name: bound for name, bound in pruning.items() if (name[:3], bound) != ("min", 1)}
    counts, docs, total = Counter(), Counter(), sum(weight for *_, weight in rows)
    for text, _, weight in rows:
        for term, count in Counter(text.split()).items():
            counts[term] += weight * count
            docs[term] += weight
    share = {term: Fraction(docs[term]) / Fraction(total) for term in docs}
    least, most = (
        Fraction(str(pruning.get(f"{end}_doc_share", usual))) for end, usual in (("min", 0), ("max", 1))
    )
    passed = [
        term
        for term in sorted(counts)
        if pruning.get("min_count", 0) <= counts[term] <= pruning.get("max_count", inf)
        and pruning.get("min_docs", 0) <= docs[term] <= pruning.get("max_docs", inf)
        and least <= share[term] <= most
    ]
    return sorted(passed, key=lambda term: -counts[term])[: pruning.get("max_terms")]


def textbook_scores(method, k, binary, pruning, rows, text, classes):
    """Naive Bayes as the papers write it, trained on `rows`; and the text's count of known words."""
    terms = kept_terms(rows, pruning)

    def features(text):
        return {term: min(text.split().count(term), 1 if binary else inf) for term in terms}

    def counts(wanted):
        return {t: sum(w * features(text)[t] for text, label, w in rows if wanted(label)) for t in terms}

    def score(label):
        size, own = sum(weight for _, other, weight in rows if other == label), features(text)
        if not size:
            return -inf
        prior, n = log(size / sum(weight for *_, weight in rows)), counts(lambda other: other == label)
        if method is BernoulliNB:
            chances = {term: (n[term] + k) / (size + 2 * k) for term in terms}
            return prior + sum(log(p if own[term] else 1 - p) for term, p in chances.items())
        if method is ComplementNB:
            n = counts(lambda other: other != label)
        likelihood = sum(own[t] * log((n[t] + k) / (sum(n.values()) + k * len(terms))) for t in terms)
        return -likelihood if method is ComplementNB else prior + likelihood

    return np.array([score(label) for label in classes]), sum(word in terms for word in text.split())


def relative(scores):
    """Scores matter only up to a constant a row, and an impossible class has no particular score."""
    return np.maximum(scores - scores.max(axis=-1, keepdims=True), -1e9)


def dataset(model, texts, labels, weights=None, **sweep):
    plan = Plan.of(model.get_params(deep=False), sweep)
    classes, rows = from_python(texts, labels, None, weights)
    return plan.recipes, read_dataset(plan, rows, classes, None)


@pytest.mark.parametrize("prunings", [st.just({}), PRUNINGS], ids=["whole", "pruned"])
@pytest.mark.parametrize("one_each", [True, False], ids=["leave-one-out", "k-fold"])
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=50)
@given(data=st.data())
def test_scores_equal_the_textbook_refitted(method, one_each, prunings, data):
    weight = st.sampled_from([0.25, 1, 3]) if data.draw(st.booleans()) else st.just(1)
    label = st.integers(0, data.draw(st.sampled_from([1, 2, 6])))
    rows = data.draw(st.lists(st.tuples(TEXTS, label, weight), min_size=3, max_size=12))
    folds = np.array([at if one_each else data.draw(st.integers(NEVER, 2)) for at in range(len(rows))])
    texts, labels, weights = zip(*rows, strict=True)
    assume(len(set(labels)) > 1 and len(set(folds)) > 1)
    binary, pruning, smoothings = (
        method is BernoulliNB or data.draw(st.booleans()),
        data.draw(prunings),
        [0.01, 1, 2.5],
    )
    model = Classifier(method(), Vectorizer(weighting="binary" if binary else "counts", **pruning))
    recipes, read = dataset(model, texts, labels, weights, smoothing=smoothings)
    for k, scored in zip(smoothings, held_out(recipes, read, folds), strict=True):
        for place, row in enumerate(np.flatnonzero(folds != NEVER)):
            others = pick(rows, np.flatnonzero(folds != folds[row]))
            scores, length = textbook_scores(
                method, k, binary, pruning, others, texts[row], sorted(set(labels))
            )
            np.testing.assert_allclose(relative(scored.scores[place]), relative(scores), rtol=0, atol=1e-9)
            assert scored.lengths[place] == length


@pytest.mark.parametrize(
    "terms",
    [{}, {"min_count": 3}, {"ngrams": 2, "min_docs": 2}, {"char_ngrams": (2, 3), "max_terms": 150}],
    ids=str,
)
@pytest.mark.parametrize(
    "method", [*(kind(0.5) for kind in METHODS), ComplementNB(priors="learned")], ids=repr
)
def test_leave_one_out_equals_refitting_the_classifier(method, terms):
    texts, labels = documents(24, classes=3)
    texts, labels = [*texts, texts[0], texts[1]], [*labels, labels[0], "c2"]
    weights = np.random.default_rng(0).uniform(0.3, 2, len(texts))
    model = Classifier(method, Vectorizer(**terms), calibrate=False)
    found = evaluate(model, texts, labels, leave_one_out=True, sample_weight=weights).predictions
    for row, probabilities in zip(found.rows.numbers - 1, found.probabilities, strict=True):
        others = [at for at, text in enumerate(texts) if text != texts[row]]
        model.fit(pick(texts, others), pick(labels, others), sample_weight=weights[others])
        np.testing.assert_allclose(
            np.log(probabilities), np.log(model.predict_proba([texts[row]])[0]), atol=1e-9
        )


@pytest.mark.parametrize("classes", [2, 30])
@pytest.mark.parametrize("method", METHODS)
def test_large_tables_equal_refitting_at_any_thread_count(method, classes):
    """Here counts are large enough to share the slots of the memo, and the work is cut between threads."""
    texts, labels = documents(1200, classes, words=3000, length=150)
    recipes, data = dataset(Classifier(method(), Vectorizer(min_docs=2)), texts, labels)
    folds, results = k_fold(data.groups, data.targets.codes, 4, 0), []
    for threads in (1, 3):
        set_threads(threads)
        results += held_out(recipes, data, folds)
    np.testing.assert_array_equal(results[0].scores, results[1].scores)
    for fold in range(4):
        refitted = recipes[0].fit(data.take(folds != fold)).score(data.take(folds == fold))
        np.testing.assert_allclose(
            relative(results[0].scores[folds == fold]), relative(refitted.scores), rtol=0, atol=1e-9
        )


@pytest.mark.parametrize("binary", [False, True])
def test_a_table_less_some_rows_is_the_table_of_the_others(binary):
    _, data = dataset(Classifier("multinomial"), *documents(60, classes=4))
    dropped = np.arange(len(data)) % 3 == 0
    found, wanted = (
        data.counted(binary).without(dropped).everything,
        data.take(~dropped).counted(binary).everything,
    )
    np.testing.assert_array_equal(found.table.to_scipy().toarray(), wanted.table.to_scipy().toarray())
    for name in ("counts", "docs", "class_docs"):
        np.testing.assert_array_equal(getattr(found, name), getattr(wanted, name))
