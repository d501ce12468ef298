from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from text import twins
from validation.made_up import documents

from wordodds import Vectorizer, WordoddsError

TEXTS, OTHERS = documents(200)[0], documents(50, seed=1)[0]


def rows_of(matrix, vectorizer):
    names = vectorizer.get_feature_names_out()
    return [Counter(dict(zip(names[row.indices], row.data.tolist(), strict=True))) for row in matrix]


@pytest.mark.parametrize(("ngrams", "chars"), [(1, None), (3, None), (2, (1, 4))], ids=str)
@settings(max_examples=40)
@given(twins.corpora, twins.corpora)
def test_rows_equal_the_twins(ngrams, chars, texts, others):
    vectorizer = Vectorizer(ngrams=ngrams, char_ngrams=chars)
    assert rows_of(vectorizer.fit_transform(texts), vectorizer) == [
        twins.terms(text, ngrams, chars) for text in texts
    ]
    known = vectorizer.vocabulary_
    assert rows_of(vectorizer.transform(others), vectorizer) == [
        {term: count for term, count in twins.terms(text, ngrams, chars).items() if term in known}
        for text in others
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, CountVectorizer()),
        ({"weighting": "binary", "ngrams": 3}, CountVectorizer(binary=True, ngram_range=(1, 3))),
        (
            {"ngrams": 2, "min_docs": 3, "max_doc_share": 0.2},
            CountVectorizer(ngram_range=(1, 2), min_df=3, max_df=0.2),
        ),
        ({"ngrams": 2, "stop_words": ["w0"]}, CountVectorizer(ngram_range=(1, 2), stop_words=["w0"])),
        ({"weighting": "tfidf"}, TfidfVectorizer(sublinear_tf=True)),
        ({"weighting": "tfidf", "sublinear": False, "norm": "l1"}, TfidfVectorizer(norm="l1")),
        ({"weighting": "tfidf", "sublinear": False, "norm": "none"}, TfidfVectorizer(norm=None)),
    ],
    ids=str,
)
def test_matrices_equal_scikit_learns(ours, theirs):
    vectorizer = Vectorizer(**ours)
    np.testing.assert_allclose(
        vectorizer.fit_transform(TEXTS).toarray(), theirs.fit_transform(TEXTS).toarray()
    )
    assert vectorizer.vocabulary_ == theirs.vocabulary_
    for fitted in (vectorizer, Vectorizer(**ours).fit(TEXTS)):
        np.testing.assert_allclose(fitted.transform(OTHERS).toarray(), theirs.transform(OTHERS).toarray())


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({"min_count": 3}, "ab"),
        ({"max_count": 3}, "bcd"),
        ({"min_docs": 2}, "ac"),
        ({"max_docs": 2}, "bcd"),
        ({"min_doc_share": 0.5}, "ac"),
        ({"max_doc_share": 0.25}, "bd"),
        ({"max_terms": 3}, "abc"),
        ({"max_terms": 1, "max_docs": 2}, "b"),
    ],
    ids=str,
)
def test_every_bound_is_inclusive(rule, kept):
    assert list(Vectorizer(**rule).fit(["a b b b", "a c", "a c", "a d"]).vocabulary_) == list(kept)


def test_a_share_is_the_decimal_that_was_written():
    assert "rare" in Vectorizer(min_doc_share=0.07).fit(["rare"] * 7 + ["usual"] * 93).vocabulary_


def test_a_tie_at_max_terms_goes_to_shorter_n_grams_and_then_by_code_point():
    assert list(Vectorizer(ngrams=2, max_terms=3).fit(["z z", "c a b"]).vocabulary_) == ["a", "b", "z"]


def test_an_empty_vocabulary_is_an_error_that_counts_what_each_rule_removed():
    with pytest.raises(
        WordoddsError, match="none of the 4 terms: max_count=5 removed 0, min_docs=2 removed 4"
    ):
        Vectorizer(min_docs=2, max_count=5).fit(["red apple", "blue sky"])
    with pytest.raises(WordoddsError, match="hold no terms"):
        Vectorizer(tokens="words").fit(["!", ""])


@pytest.mark.parametrize(
    "options",
    [
        {"tokens": "letters"},
        {"ngrams": 0},
        {"ngrams": (1, 2)},
        {"char_ngrams": "5-2"},
        {"min_docs": 0.1},
        {"max_doc_share": 50},
        {"stem": "klingon"},
        {"weighting": "bm25"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(WordoddsError, match=next(iter(options))):
        Vectorizer(**options).fit(TEXTS)
