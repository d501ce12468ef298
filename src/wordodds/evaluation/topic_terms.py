"""Choosing and spelling the terms of topics so that a person can read them."""

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from wordodds.features.vectorizer import Vectorizer
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import note
from wordodds.text.stop_words import filler_words
from wordodds.text.stream import Tokens
from wordodds.text.unspaced import is_unspaced, joined, overlap
from wordodds.text.vocabulary import Vocabulary

_MOST_TERMS, _COMMON, _ROWS_FOR_COMMON = 30_000, 0.3, 50
_MOST_TOKENS, _LONGEST_PHRASE, _LEAST_USES = 2_000_000, 8, 3
_USUAL_NEIGHBOUR = 0.7  # A neighbour that is there this often belongs to the phrase.
_USUAL_EDGE = 0.02  # A whole word has a space or a mark beside it at least this often.
_LEAST_NEIGHBOUR = 0.3  # Half a word is left out unless this many of its uses agree on the other half.


def readable_terms(
    vectorizer: Vectorizer, vocabulary: Vocabulary, counts: np.ndarray, docs: np.ndarray, rows: int
) -> np.ndarray:
    """The user's pruning, and where they left it open: no rare or common words, numbers, letters or function words."""
    pruning = vectorizer.pruning()
    kept = replace(pruning, max_terms=None).checked_mask(counts, docs, rows)
    chosen: dict[str, Any] = {"max_terms": pruning.max_terms or _MOST_TERMS}
    given = {name[:3] for name in pruning.given() if name != "max_terms"}
    if "min" not in given:
        chosen["min_docs"] = int(np.clip(rows // 500, 2, 5))
    if "max" not in given and rows >= _ROWS_FOR_COMMON:
        chosen["max_doc_share"] = _COMMON
    if vectorizer.stop_words is None:
        words = np.flatnonzero(docs[: vocabulary.first_gram] >= chosen.get("min_docs", 0))
        language, fillers = filler_words(vocabulary.names(words), counts[words])
        kept[words[fillers]] = False
        grams = np.arange(vocabulary.first_gram, vocabulary.first_char)
        kept[grams] &= ~np.isin(vocabulary.paths(grams), words[fillers]).any(axis=1)
        if language:
            note(
                f"Left out numbers and common {language.title()} words. To choose your own, give stop words."
            )
    kept = replace(pruning, **chosen).mask(counts * kept, docs, rows)
    if kept.sum() < 2:
        raise WordoddsError(
            "Too few words recur for topics to be found. Give more texts, or set min_docs to 1 and max_doc_share to 1."
        )
    return kept


class Phrases:
    """In a script without spaces a term is two characters, and often half a word. This finds the rest of it."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def spell(self, terms: list[str], weights: np.ndarray, count: int) -> dict[str, int]:
        """The first `count` distinct phrases of some terms, each with its term's place. `weights` are the rows'."""
        found: dict[str, int] = {}
        for place, term in enumerate(terms):
            if not is_unspaced(term):
                found[term] = place
            elif (phrase := self._grown(term, weights)) and not any(
                phrase in other or other in phrase for other in found if is_unspaced(other)
            ):
                found[phrase] = place
            if len(found) == count:
                break
        return found or {term: place for place, term in enumerate(terms[:count])}

    @cached_property
    def _stream(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The words; the tokens of some of the rows, with an empty word between rows; and each token's row."""
        tokens, words = self._tokens, [*self._tokens.words.strings(), ""]
        rows = np.arange(0, len(tokens.spans), int(tokens.lengths.sum()) // _MOST_TOKENS + 1)
        gap = [len(words) - 1]
        ids = np.concatenate(
            [part for start, end in tokens.spans[rows] for part in (tokens.ids[start:end], gap)]
        )
        return words, ids, np.repeat(rows, tokens.lengths[rows] + 1)

    def _grown(self, term: str, weights: np.ndarray) -> str | None:
        """The term with its usual neighbours in the topic's rows, or `None` if it is a piece of many words."""
        if " " in term:
            return joined(term.split(" "))
        words, ids, owners = self._stream
        uses = np.flatnonzero(ids == bisect_left(words, term, hi=len(words) - 1))
        if len(uses) < _LEAST_USES:
            return term
        phrase = [term]
        for step in (1, -1):
            edge = uses
            while len(phrase) < _LONGEST_PHRASE:
                neighbours, which = np.unique(ids[edge + step], return_inverse=True)
                votes = weights[owners[edge]] ** 2 + 1e-9
                shares: np.ndarray = np.bincount(which, votes / votes.sum())
                end = phrase[-1 if step > 0 else 0]
                shares *= [overlap(*(end, words[other])[::step]) > 0 for other in neighbours.tolist()]
                best, at_edge = shares.argmax(), 1 - shares.sum() >= _USUAL_EDGE
                if at_edge and shares[best] < _USUAL_NEIGHBOUR:
                    break
                if not at_edge and shares[best] < _LEAST_NEIGHBOUR:
                    return None
                if (which == best).sum() < _LEAST_USES or words[neighbours[best]] == end:
                    break
                phrase.insert(len(phrase) if step > 0 else 0, words[neighbours[best]])
                uses, edge = uses[which == best], edge[which == best] + step
                if shares[best] < _USUAL_NEIGHBOUR:
                    break
        return joined(phrase)
