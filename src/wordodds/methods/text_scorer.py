"""Scoring texts in one pass: split, look up, count and sum, with no matrix between."""

import threading
from typing import Any, NamedTuple

import numpy as np

from wordodds.corpus.texts import Texts, locate_strings
from wordodds.methods.scorer import Packed, Scored, Scorer, score_row
from wordodds.runtime.kernels import kernel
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
_USUAL_SIZE = 1 << 16  # Each thread keeps room for texts of this size; a longer one gets room of its own.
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


class TextScorer:
    """Any number of threads may share one: each gets its own scratch arrays."""

    def __init__(self, analyzer: Analyzer, vocabulary: Vocabulary, scorer: Scorer) -> None:
        self._analyzer, self._terms, self._classes = analyzer, vocabulary.size, len(scorer.bias)
        words = vocabulary.words
        listed = (
            words.followed_by(analyzer.stop_list)
            if analyzer.stop_words and not analyzer.needs_python
            else words
        )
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
        self._call: Any = None

    def score(self, texts: Any) -> Scored:
        if type(texts) is list and len(texts) == 1 and self._call is not None:
            # One text is worth its own way in, as each NumPy call would cost as much as the scoring.
            held, spans = texts[:], np.empty((1, 2), np.int64)
            if 0 <= locate_strings(id(held), spans) <= _USUAL_SIZE:
                scored = Scored(np.empty((1, self._classes)), np.empty(1))
                self._call(*self._model, self._room(0), spans, *scored)
                return scored
        texts = Texts.of(texts)
        if self._analyzer.needs_python:
            texts = self._analyzer.read(texts).as_texts()
        scores, lengths = np.empty((len(texts), self._classes)), np.empty(len(texts))

        def score_run(run: tuple[int, int]) -> None:
            rows = slice(*run)
            _score(
                *self._model, self._room(texts[rows].longest), texts.spans[rows], scores[rows], lengths[rows]
            )

        parallel_map(score_run, texts.ranges(_CHUNK))
        if self._call is None and not self._analyzer.needs_python:
            # Calling the compiled code itself spares Numba from working out the types of thirty arrays each time.
            arguments = (*self._model, self._room(0), texts.spans, scores, lengths)
            self._call = _score.compile(tuple(map(_score.typeof_pyval, arguments)))
        return Scored(scores, lengths)

    def _room(self, longest: int) -> _Room:
        if longest > _USUAL_SIZE:
            return self._new_room(longest)
        if not hasattr(self._local, "room"):
            self._local.room = self._new_room(_USUAL_SIZE)
        return self._local.room

    def _new_room(self, longest: int) -> _Room:
        room, distinct = Workspace.for_size(longest), self._terms + MOST_PER_WORD + 1
        return _Room(
            room,
            Tally.new(self._terms, longest),
            Speller.new(),
            np.empty((2, len(room.keys)), np.int32),
            np.empty(distinct, np.uint32),
            np.empty(distinct, np.float32),
            np.empty(self._classes),
        )


@kernel
def _score(
    reading: _Reading,
    lookup: Lookup,
    model: Packed,
    room: _Room,
    texts: np.ndarray,
    scores: np.ndarray,
    lengths: np.ndarray,
) -> None:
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
                        start, end = np.int64(work.marks[0, token]), np.int64(work.marks[1, token])
                        for at in range(
                            spell_columns(lookup, work.data, start, end, room.speller, room.columns)
                        ):
                            size = count_column(room.tally, room.columns[at], size)
            take_counts(room.tally, size, room.columns, room.counts)
            score_row(model, room.columns[:size], room.counts[:size], room.totals, scores[row + text])
            length = 0
            for at in range(size):
                length += np.int64(room.counts[at]) if room.columns[at] < reading.first_char else 0
            lengths[row + text] = length
        row += run
