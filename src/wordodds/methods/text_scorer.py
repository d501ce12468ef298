"""Scoring texts in one pass: split, look up, count and sum, with no matrix between."""

import threading
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wordodds.corpus.strings import locate_string
from wordodds.corpus.texts import Texts
from wordodds.methods.scorer import Packed, Scored, Scorer, score_row
from wordodds.runtime.bundles import Bundle, unbundle
from wordodds.runtime.kernels import i64, kernel
from wordodds.runtime.machine import prefetch
from wordodds.runtime.threads import parallel_map
from wordodds.text.analyzer import Analyzer
from wordodds.text.char_ngrams import MOST_PER_WORD, Speller
from wordodds.text.characters import Characters, characters
from wordodds.text.encoding import Lookup, Tally, count_column, count_terms, spell_columns, take_counts
from wordodds.text.hashing import key_words, probe, table_shape, word_table
from wordodds.text.splitting import Workspace, split
from wordodds.text.vocabulary import Vocabulary

u64 = np.uint64
_USUAL_SIZE = 1 << 16  # Each thread keeps room for texts of this size.
_CHUNK = 1 << 18


class _Reading(NamedTuple):
    characters: Characters
    rule: int
    keep_case: bool
    slots: np.ndarray  # The vocabulary's words, then the stop words.
    words: int
    first_char: int


class _Room(NamedTuple):
    split: Workspace
    tally: Tally
    speller: Speller
    numbers: np.ndarray  # Rows: each token's number in `slots`; one text's, without stop words.
    columns: np.ndarray
    counts: np.ndarray
    totals: np.ndarray


class _Output(NamedTuple):
    scores: np.ndarray  # A row for each text, or one that they all use in turn.
    lengths: np.ndarray
    best: np.ndarray  # The class with the top score; the first in a tie.


class _Desk:
    """One thread's scratch arrays, bundled with the model, for texts of up to `longest` bytes."""

    def __init__(self, model: tuple[_Reading, Lookup, Packed], terms: int, longest: int) -> None:
        work, distinct, classes = Workspace.for_size(longest), terms + MOST_PER_WORD + 1, len(model[2].bias)
        room = _Room(
            work,
            Tally.new(terms, longest),
            Speller.new(),
            np.empty((2, len(work.keys)), np.int32),
            np.empty(distinct, np.uint32),
            np.empty(distinct, np.float32),
            np.empty(classes),
        )
        self.span, self.output = np.empty((1, 2), np.int64), _output(1, 1, classes)
        self._bundle = bundle = Bundle(*model, room)
        arguments = (bundle.kind, bundle.address, self.span, *self.output)
        # Calling the compiled code itself spares Numba from working out the types each time.
        compiled = _score.compile(tuple(map(_score.typeof_pyval, arguments)))
        self.score, self.score_one = partial(compiled, *arguments[:2]), partial(compiled, *arguments)


def _output(texts: int, rows: int, classes: int) -> _Output:
    return _Output(np.empty((rows, classes)), np.empty(texts), np.empty(texts, np.int64))


class TextScorer:
    """Any number of threads may share one: each gets its own scratch arrays."""

    def __init__(self, analyzer: Analyzer, vocabulary: Vocabulary, scorer: Scorer) -> None:
        self._analyzer, self._terms, self._classes = analyzer, vocabulary.size, len(scorer.bias)
        self._in_kernels, words = not analyzer.needs_python, vocabulary.words
        listed = words.followed_by(analyzer.stop_list) if analyzer.stop_words and self._in_kernels else words
        reading = _Reading(
            characters(),
            analyzer.rule,
            analyzer.keep_case,
            word_table(listed),
            words.size,
            vocabulary.first_char,
        )
        self._model = (reading, Lookup.of(vocabulary, analyzer.char_ngrams, words), scorer.packed)
        self._local = threading.local()

    def score(self, texts: Any) -> Scored:
        if (one := self._one(texts)) is not None:
            return Scored(one.scores.copy(), one.lengths.copy())
        return Scored(*self._many(texts, keep_scores=True)[:2])

    def best(self, texts: Any, classes: np.ndarray) -> np.ndarray:
        """The one of `classes` with each text's top score. No table of scores is kept."""
        return classes.take((self._one(texts) or self._many(texts, keep_scores=False)).best)

    def _one(self, texts: Any) -> _Output | None:
        """A list of one short string is worth its own way in, as each NumPy call would cost as much as the scoring."""
        if type(texts) is not list or len(texts) != 1 or not self._in_kernels:
            return None
        text, desk = texts[0], getattr(self._local, "desk", None) or self._desk(0)
        if not 0 <= locate_string(id(text), desk.span) <= _USUAL_SIZE:
            return None
        desk.score_one()
        return desk.output

    def _many(self, texts: Any, keep_scores: bool) -> _Output:
        texts = Texts.of(texts)
        if not self._in_kernels:
            texts = self._analyzer.read(texts).as_texts()
        out = _output(len(texts), len(texts) * keep_scores, self._classes)

        def score_run(run: tuple[int, int]) -> None:
            rows = slice(*run)
            desk = self._desk(texts[rows].longest)
            scores = out.scores[rows] if keep_scores else desk.output.scores
            desk.score(texts.spans[rows], scores, out.lengths[rows], out.best[rows])

        parallel_map(score_run, texts.ranges(_CHUNK))
        return out

    def _desk(self, longest: int) -> _Desk:
        """This thread's desk, or a new one for a text that is too long for it."""
        if longest > _USUAL_SIZE:
            return _Desk(self._model, self._terms, longest)
        if not hasattr(self._local, "desk"):
            self._local.desk = _Desk(self._model, self._terms, _USUAL_SIZE)
        return self._local.desk


@kernel
def _score(
    kind: Any, bundle: int, texts: np.ndarray, scores: np.ndarray, lengths: np.ndarray, best: np.ndarray
) -> None:
    reading, lookup, model, room = unbundle(kind, bundle)
    work, numbers, kept = room.split, room.numbers[0], room.numbers[1]
    shape, row = table_shape(reading.slots), 0
    while row < len(texts):
        run = split(reading.characters, texts, row, reading.rule, reading.keep_case, work)
        keys = work.keys[: work.firsts[run]]
        key_words(reading.slots, work.data, work.marks[0], work.marks[1], keys)
        for token in range(len(keys)):
            numbers[token] = probe(reading.slots, shape, keys[token, 0], keys[token, 1], keys[token, 2])[0]
            prefetch(lookup.entries, 2 * numbers[token])
        for text in range(run):
            tokens, count = range(u64(work.firsts[text]), u64(work.firsts[text + 1])), 0
            for token in tokens:
                kept[u64(count)] = numbers[token]
                count += numbers[token] < reading.words
            size = count_terms(lookup, kept[:count], room.tally)
            if lookup.longest:
                for token in tokens:
                    if numbers[token] < 0:
                        start, end = i64(work.marks[0, token]), i64(work.marks[1, token])
                        for at in range(
                            spell_columns(lookup, work.data, start, end, room.speller, room.columns)
                        ):
                            size = count_column(room.tally, room.columns[at], size)
            take_counts(room.tally, size, room.columns, room.counts)
            mine, top, length = scores[min(row + text, len(scores) - 1)], 0, 0
            score_row(model, room.columns[:size], room.counts[:size], room.totals, mine)
            for label in range(1, len(mine)):
                top = label if mine[label] > mine[top] else top
            for at in range(size):
                length += i64(room.counts[at]) if room.columns[at] < reading.first_char else 0
            lengths[row + text], best[row + text] = length, top
        row += run
