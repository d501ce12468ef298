"""The scorer's sum, listed: what each term of each document adds to its score, and to which words that is owed."""

from typing import NamedTuple

import numpy as np

from wordodds.classifier.model import Model
from wordodds.classifier.plan import options_from_json
from wordodds.corpus.texts import Texts
from wordodds.runtime.kernels import kernel
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import parallel_map
from wordodds.text.counting import vocabulary_of
from wordodds.text.encoding import matrix_of
from wordodds.text.stream import Tokens
from wordodds.text.vocabulary import Vocabulary

_CELLS = 4_000_000  # Weights gathered at once.


class Evidence(NamedTuple):
    """For each document, `terms` and `topics` and `absent` and `bias` sum to the score of its class."""

    tokens: Tokens
    terms: Rows  # The contribution of each of the model's terms that a document has.
    counts: np.ndarray  # How often it has it.
    credit: np.ndarray  # The same contributions, shared out among the documents' tokens, laid end to end.
    topics: np.ndarray  # Documents by topics.
    absent: np.ndarray
    bias: np.ndarray


def evidence_of(model: Model, texts: Texts, classes: np.ndarray) -> Evidence:
    """With two classes the score is the log-odds of the second, whatever `classes` says."""
    tokens = model.analyzer.read(texts)
    own = vocabulary_of(tokens, model.analyzer)
    counts = model.counts_in(tokens, own)
    shared_column = len(model.classes) == 2 and not model.multi_label
    sides = np.zeros(len(texts), np.int64) if shared_column else classes
    owners, values = counts.owners(), np.zeros(len(counts.values))

    def contrast(table: np.ndarray) -> np.ndarray:
        """Weights, with a column for each class, as the score counts them."""
        if model.multi_label or table.shape[-1] == 1:
            return table
        return np.diff(table) if shared_column else model.scorer.centred(table)

    for block in model.scorer.blocks:
        mine, features = block.features(counts)
        places, step = np.flatnonzero(mine), max(1, _CELLS // block.shape[1])
        for some in (slice(first, first + step) for first in range(0, len(places), step)):
            used, which = np.unique(features.columns[some], return_inverse=True)
            weights = contrast(block.dense(used))[which, sides[owners[places[some]]]]
            values[places[some]] += features.values[some] * weights

    bias, absent = contrast(model.scorer.bias)[sides], np.zeros(len(texts))
    if model.about["absent"] and model.counts is not None:
        # Bernoulli's bias holds ln (1 - p) for every term, and a present term's weight takes its own back out.
        everyone, present = _absences(model, counts.columns)
        lacking = contrast(present)[np.arange(len(owners)), sides[owners]]
        values += lacking
        empty = contrast(everyone)[sides]  # What a document with no words at all would get.
        bias, absent = bias - empty, empty - np.bincount(owners, lacking, len(texts))

    topics = np.hstack(
        [
            np.empty((len(texts), 0)),
            *(block.features(counts) * contrast(block.weights).T[sides] for block in model.topics),
        ]
    )
    terms = counts._replace(values=values)
    return Evidence(
        tokens, terms, counts.values, _credit(model, tokens, own, terms, counts.values), topics, absent, bias
    )


def _absences(model: Model, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ln (1 - p) by class: summed over all the terms, and for each of some."""
    assert model.counts is not None
    table, class_docs = model.counts
    k = options_from_json(model.about["options"])["method"].k

    def absence(docs: np.ndarray | float, sizes: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(sizes - docs, 0) + k) - np.log(sizes + 2 * k)

    sizes = class_docs[table.columns]
    seen = np.bincount(table.columns, absence(table.values, sizes) - absence(0, sizes), table.width)
    docs = table.select(columns, width=table.width).dense()
    return seen + table.height * absence(0, class_docs), absence(docs, class_docs)


def _credit(model: Model, tokens: Tokens, own: Vocabulary, terms: Rows, counts: np.ndarray) -> np.ndarray:
    """Each occurrence of a term gets an equal part of its contribution, and shares it equally among its words."""
    lengths, places = tokens.lengths, own.places_in(model.vocabulary)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    within = np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    keys = terms.owners() * terms.width + terms.columns
    order, credit = np.argsort(keys), np.zeros(len(owners))
    keys, each = keys[order], (terms.values / counts)[order]
    for size in range(1, len(own.levels)):
        firsts = np.flatnonzero(within + size <= lengths[owners])
        starts = tokens.spans[owners[firsts], 0] + within[firsts]
        windows = tokens._replace(spans=np.stack([starts, starts + size], axis=1))
        level = np.arange(own.size)
        wanted = (level >= own.levels[size - 1]) & (level < own.levels[size])
        wanted[own.levels[-1] :] = size == 1  # Character n-grams belong to single words.
        found = matrix_of(windows, own, model.analyzer.char_ngrams if size == 1 else None)
        found = found.select(None, np.where(wanted, places, np.int32(-1)), terms.width)
        window = found.owners()
        parts = (
            each[np.searchsorted(keys, owners[firsts[window]] * terms.width + found.columns)] * found.values
        )
        for offset in range(size):
            credit += np.bincount(firsts[window] + offset, parts / size, len(credit))
    return credit


def top_reasons(model: Model, texts: Texts, classes: np.ndarray, count: int) -> list[str | None]:
    """For each text, the words that speak most for its class, with their evidence."""
    runs = [slice(*run) for run in texts.ranges(1 << 19)]
    parts = parallel_map(lambda rows: _reasons(model, texts[rows], classes[rows], count), runs)
    return [", ".join(mine) or None for part in parts for mine in part]


def _reasons(model: Model, texts: Texts, classes: np.ndarray, count: int) -> list[list[str]]:
    evidence = evidence_of(model, texts, classes)
    tokens, lengths = evidence.tokens, evidence.tokens.lengths
    against = (classes == 0) & (len(model.classes) == 2) & (not model.multi_label)
    best, totals = np.zeros((len(texts), count), np.int32), np.zeros((len(texts), count))
    credit = evidence.credit * np.repeat(np.where(against, -1, 1), lengths)
    _rank_words(tokens.ids, tokens.spans, credit, np.zeros(tokens.words.size), best, totals)
    found: list[list[str]] = [[] for _ in lengths]
    rows, words = np.nonzero(totals)[0].tolist(), tokens.words.take(best[totals > 0]).strings()
    for row, word, total in zip(rows, words, totals[totals > 0].tolist(), strict=True):
        found[row].append(f"{word} ({total:+.2f})")
    return found


@kernel
def _rank_words(
    ids: np.ndarray,
    spans: np.ndarray,
    credit: np.ndarray,
    sums: np.ndarray,
    best: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill each row of `best` with the words that have the most credit above 0, the earlier in a tie."""
    token = 0
    for row in range(len(spans)):
        words = ids[spans[row, 0] : spans[row, 1]]
        for word in words:
            sums[word], token = sums[word] + credit[token], token + 1
        for word in words:
            total, sums[word], place = sums[word], 0, best.shape[1]
            while place > 0 and total > totals[row, place - 1]:
                if place < best.shape[1]:
                    best[row, place], totals[row, place] = best[row, place - 1], totals[row, place - 1]
                place -= 1
                best[row, place], totals[row, place] = word, total
