import logging
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text import twins
from validation.made_up import documents

import wordodds
from wordodds.corpus.texts import Texts
from wordodds.runtime.memory import budget_of
from wordodds.text.analyzer import Analyzer
from wordodds.text.counting import TermCounter
from wordodds.text.words import Words

SETTINGS = [(1, None), (2, None), (4, None), (2, (1, 3))]


def counted(texts, classes, ngrams=1, char_ngrams=None, batch=10**9):
    counter = TermCounter(Analyzer.checked(ngrams=ngrams, char_ngrams=char_ngrams), with_docs=True)
    for first in range(0, len(texts), batch):
        rows = slice(first, first + batch)
        counter.add(Texts.of(texts[rows]), np.array(classes[rows], np.int32))
    return counter.finish(), counter.shortfall


def cells(counts):
    names, table = counts.vocabulary.names(), counts.table(0)
    keys = zip(table.owners().tolist(), table.columns.tolist(), strict=True)
    values = zip(counts.cells.counts.tolist(), counts.cells.docs.tolist(), strict=True)
    return {(names[term], label): value for (term, label), value in zip(keys, values, strict=True)}


def twin_cells(texts, classes, *settings):
    counts, docs = Counter(), Counter()
    for text, label in zip(texts, classes, strict=True):
        for term, count in twins.terms(text, *settings).items():
            counts[term, label] += count
            docs[term, label] += 1
    return {key: (counts[key], docs[key]) for key in counts}


@pytest.mark.parametrize("terms", SETTINGS, ids=str)
@settings(max_examples=40)
@given(twins.corpora, st.sampled_from([1, 3, 999]), st.randoms(use_true_random=False), st.integers(1, 12))
def test_counts_equal_the_twins(terms, texts, most, chance, batch):
    classes = [chance.randrange(most) for _ in texts]
    assert cells(counted(texts, classes, *terms, batch)[0]) == twin_cells(texts, classes, *terms)


@pytest.mark.parametrize("terms", SETTINGS, ids=str)
@settings(max_examples=40)
@given(twins.corpora, twins.corpora)
def test_tables_add(terms, one, two):
    classes = [len(text) % 3 for text in one + two]
    total = counted(one, classes[: len(one)], *terms)[0] + counted(two, classes[len(one) :], *terms)[0]
    assert cells(total) == twin_cells(one + two, classes, *terms)


@given(twins.corpora, twins.corpora, st.randoms(use_true_random=False))
def test_a_subset_keeps_its_counts_and_is_found_in_another_vocabulary(one, two, chance):
    mine, other = (counted(texts, [0] * len(texts), 3, (2, 2))[0] for texts in (one, two))
    kept = np.array([chance.random() < 0.5 for _ in range(mine.vocabulary.size)])
    names, subset, others = (
        np.array(mine.vocabulary.names())[kept].tolist(),
        mine.subset(kept),
        other.vocabulary,
    )
    assert cells(subset) == {key: value for key, value in cells(mine).items() if key[0] in names}
    places = {name: column for column, name in enumerate(others.names())}
    assert subset.vocabulary.places_in(others).tolist() == [places.get(name, -1) for name in names]


@given(st.sets(st.text("a\0é", min_size=1, max_size=20).map(lambda end: "shared" + end)))
def test_words_sort_by_code_point(words):
    listed = list(words)
    ordered, places = Words.of(listed).sorted()
    assert ordered.strings() == sorted(words)
    assert [ordered.strings()[place] for place in places] == listed


def test_long_runs_of_words_that_start_alike_sort_too():
    words = [f"{start}{number}" for start in ("8 bytes.", "sixteen bytes...") for number in range(3000)]
    assert Words.of(words[::-1]).sorted()[0].strings() == sorted(words)


@pytest.mark.parametrize(("ngrams", "most"), [(1, 2), (1, 700), (3, 2), (2, 700)])
def test_many_rows_count_alike_on_any_number_of_threads(ngrams, most):
    texts = documents(12_000, words=60_000)[0]
    classes = (np.arange(len(texts)) % most).tolist()
    wanted = twin_cells(texts, classes, ngrams)
    for threads in (1, 5):
        wordodds.set_threads(threads)
        assert cells(counted(texts, classes, ngrams)[0]) == wanted


def test_a_budget_drops_rare_terms_and_bounds_what_any_count_lost(caplog):
    texts = documents(20_000, words=60_000)[0]
    with budget_of(10_000_000), caplog.at_level(logging.WARNING):
        counts, shortfall = counted(texts, [0] * len(texts), 2)
    found, whole = cells(counts), twin_cells(texts, [0] * len(texts), 2)
    assert counts.nbytes < 10_000_000 / 7
    assert len(found) < len(whole)
    assert all(0 <= count - found.get(key, (0, 0))[0] <= shortfall for key, (count, _) in whole.items())
    assert f"short by more than {shortfall:.0f}" in caplog.text
