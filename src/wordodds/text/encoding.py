"""From a document's words to the columns of its terms in a fixed vocabulary, with their counts."""

import threading
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from wordodds.runtime.kernels import i64, inline, kernel, step
from wordodds.runtime.machine import prefetch
from wordodds.runtime.rows import Rows, offsets_of
from wordodds.runtime.threads import even_ranges, map_in_turn, parallel_map, thread_count
from wordodds.text.char_ngrams import MOST_CHARACTERS, Speller, spell
from wordodds.text.hashing import (
    expect_pair,
    key_words,
    pair_key,
    pair_slot,
    pair_table,
    probe,
    table_shape,
    word_table,
)
from wordodds.text.stream import Tokens
from wordodds.text.vocabulary import Vocabulary
from wordodds.text.words import Words

u64 = np.uint64
_AHEAD = 24
_CHUNK = 1 << 20


class Lookup(NamedTuple):
    """A vocabulary made ready for documents that are numbers into some list of words.

    It holds columns plus one, so that 0 stands for every term that is not known.
    """

    entries: np.ndarray  # For each word of the list: its node or -1, and its column.
    pairs: np.ndarray  # From an n-gram's key to its node (high half) and column (low half).
    char_slots: np.ndarray
    char_columns: np.ndarray  # By the number in `char_slots`, plus one.
    spelling_starts: np.ndarray  # For each word of the list, where its part of `spellings` starts.
    spellings: np.ndarray  # The columns of character n-grams.
    depth: int  # The longest word n-gram.
    shortest: int  # The sizes of character n-grams; none if `longest` is 0.
    longest: int

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        char_sizes: tuple[int, int] | None,
        words: Words,
        order: np.ndarray | None = None,
    ) -> "Lookup":
        """For a sorted list of words. With `order`, column `c` becomes `order[c]`."""
        own, first_char = vocabulary.words, vocabulary.levels[-1]
        nodes = np.arange(own.size, dtype=np.int32) if words is own else words.places_in(own)
        columns = np.concatenate([np.zeros(1, np.int32), vocabulary.columns + 1])
        if order is not None:
            columns = np.concatenate([columns[:1], order + 1])[columns]
        values = np.stack(
            [columns[own.size + 1 : first_char + 1], np.arange(own.size, first_char, dtype=np.int32)], 1
        )
        shortest, longest = char_sizes if char_sizes and vocabulary.chars.size else (1, 0)
        lookup = cls(
            np.stack([nodes, columns[nodes + 1]], axis=1),
            pair_table(vocabulary.grams, values.view(u64).ravel()),
            word_table(vocabulary.chars),
            np.concatenate([columns[:1], columns[first_char + 1 :]]),
            np.zeros(1, np.int64),
            np.empty(0, np.uint32),
            len(vocabulary.levels) - 1,
            shortest,
            longest,
        )
        return _with_spellings(lookup, words) if longest else lookup


class Tally(NamedTuple):
    """Room to count one document's terms. Between documents, `counts` is all zero."""

    counts: np.ndarray  # By column plus one.
    seen: np.ndarray  # The columns, plus one, that have a count.
    nodes: np.ndarray  # Rows: each token's word; the n-gram that starts at it; its column.

    @classmethod
    def new(cls, columns: int, tokens: int) -> "Tally":
        return cls(
            np.zeros(columns + 1, np.uint32),
            np.empty(columns + 2, np.uint32),
            np.empty((3, tokens + 1), np.int32),
        )


def matrix_of(
    tokens: Tokens,
    vocabulary: Vocabulary,
    char_sizes: tuple[int, int] | None,
    order: np.ndarray | None = None,
) -> Rows:
    """The document-term matrix of counts. A row's columns come in the order in which they first occur."""
    lookup, lengths = Lookup.of(vocabulary, char_sizes, tokens.words, order), tokens.lengths
    most = lengths * lookup.depth
    if lookup.longest:
        _add_spellings(tokens.ids, tokens.spans, lookup.spelling_starts, most)
    bounds = offsets_of(np.minimum(most, vocabulary.size))
    columns, values = np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.float32)
    starts, scratch = np.zeros(len(lengths) + 1, np.int64), threading.local()
    runs = even_ranges(bounds, min(max(int(bounds[-1]) // (4 * thread_count()), _CHUNK // 16), _CHUNK))
    room, longest = max(bounds[last] - bounds[first] for first, last in runs), int(lengths.max(initial=0))

    def encode(run: tuple[int, int], turn: AbstractContextManager[None]) -> None:
        """Into a small buffer first, since a run's place is known only when those before it are done."""
        if not hasattr(scratch, "tally"):
            scratch.tally = Tally.new(vocabulary.size, longest)
            scratch.buffers = np.empty(room, np.uint32), np.empty(room, np.float32)
        first, last = run
        ends = np.zeros(last - first + 1, np.int64)
        _encode(lookup, tokens.ids, tokens.spans[first:last], scratch.tally, ends, *scratch.buffers)
        with turn:
            starts[first : last + 1] = ends + starts[first]
        for whole, buffer in zip((columns, values), scratch.buffers, strict=True):
            whole[starts[first] : starts[last]] = buffer[: ends[-1]]

    map_in_turn(encode, runs)
    return Rows(starts, columns[: starts[-1]], values[: starts[-1]], vocabulary.size)


@inline
def count_column(tally: Tally, column: int, size: int) -> int:
    """Count one occurrence, with no branch, and return the new number of distinct terms."""
    count = tally.counts[u64(column)]
    tally.counts[u64(column)], tally.seen[u64(size)] = count + 1, column
    return size + (count == 0)


@step
def count_terms(lookup: Lookup, numbers: np.ndarray, tally: Tally) -> int:
    """Count the terms of a document whose words have these numbers, or -1. Returns how many are distinct."""
    words, grams, size = tally.nodes[0], tally.nodes[1], 0
    tally.counts[0] = 1  # So that unknown terms are never listed.
    for at in range(len(numbers)):
        node = column = np.int32(0)
        if numbers[at] >= 0:
            node, column = lookup.entries[u64(numbers[at]), 0], lookup.entries[u64(numbers[at]), 1]
        words[at] = grams[at] = node if numbers[at] >= 0 else -1
        size = count_column(tally, column, size)

    shape = table_shape(lookup.pairs)
    for reach in range(1, lookup.depth):
        count = len(numbers) - reach
        for at in range(-_AHEAD, count):
            if at + _AHEAD < count:
                expect_pair(
                    lookup.pairs, shape, pair_key(grams[u64(at + _AHEAD)], words[u64(at + _AHEAD + reach)])
                )
            if at >= 0:
                value = lookup.pairs[
                    pair_slot(lookup.pairs, shape, pair_key(grams[u64(at)], words[u64(at + reach)])), 1
                ]
                grams[u64(at)] = i64(value >> u64(32)) if value else -1
                tally.nodes[2, u64(at)] = value
                prefetch(tally.counts, i64(np.uint32(value)))
        for at in range(count):
            size = count_column(tally, tally.nodes[2, at], size)

    if lookup.longest:
        for number in numbers:
            if number >= 0:
                for at in range(
                    u64(lookup.spelling_starts[u64(number)]), u64(lookup.spelling_starts[u64(number + 1)])
                ):
                    size = count_column(tally, lookup.spellings[at], size)
    return size


@step
def spell_columns(
    lookup: Lookup, data: np.ndarray, start: int, end: int, room: Speller, columns: np.ndarray
) -> int:
    """List the columns, plus one, of the known character n-grams of a word. Returns their number."""
    count, found = spell(data, start, end, lookup.shortest, lookup.longest, room), 0
    key_words(lookup.char_slots, room.data, room.marks[0], room.marks[1], room.keys[:count])
    shape = table_shape(lookup.char_slots)
    for gram in range(count):
        number, _ = probe(
            lookup.char_slots, shape, room.keys[gram, 0], room.keys[gram, 1], room.keys[gram, 2]
        )
        columns[u64(found)] = lookup.char_columns[u64(number + 1)]
        found += columns[u64(found)] > 0
    return found


@step
def take_counts(tally: Tally, size: int, columns: np.ndarray, values: np.ndarray) -> None:
    """Move a document's columns and counts out of the tally."""
    for at in range(size):
        column = tally.seen[at]
        columns[at], values[at] = column - 1, tally.counts[column]
        tally.counts[column] = 0


def _with_spellings(lookup: Lookup, words: Words) -> Lookup:
    most = (np.minimum(np.diff(words.offsets), MOST_CHARACTERS) + 2) * (lookup.longest - lookup.shortest + 1)
    bounds, lengths = offsets_of(most), np.empty(words.size, np.int64)

    def spell_run(run: tuple[int, int]) -> np.ndarray:
        columns = np.empty(bounds[run[1]] - bounds[run[0]] + 1, np.uint32)
        some = Words(words.data, words.offsets[run[0] : run[1] + 1])
        return columns[: _list_spellings(lookup, some, Speller.new(), lengths[slice(*run)], columns)]

    spellings = np.concatenate(parallel_map(spell_run, even_ranges(bounds, 1 << 18)))
    return lookup._replace(spelling_starts=offsets_of(lengths), spellings=spellings)


@kernel
def _list_spellings(
    lookup: Lookup, words: Words, room: Speller, lengths: np.ndarray, columns: np.ndarray
) -> int:
    size = 0
    for word in range(len(lengths)):
        lengths[word] = spell_columns(
            lookup, words.data, words.offsets[word], words.offsets[word + 1], room, columns[size:]
        )
        size += lengths[word]
    return size


@kernel
def _encode(
    lookup: Lookup,
    ids: np.ndarray,
    spans: np.ndarray,
    tally: Tally,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in range(len(spans)):
        size = count_terms(lookup, ids[spans[row, 0] : spans[row, 1]], tally)
        take_counts(tally, size, columns[starts[row] :], values[starts[row] :])
        starts[row + 1] = starts[row] + size


@kernel
def _add_spellings(
    ids: np.ndarray, spans: np.ndarray, spelling_starts: np.ndarray, totals: np.ndarray
) -> None:
    for row in range(len(spans)):
        for word in ids[spans[row, 0] : spans[row, 1]]:
            totals[row] += spelling_starts[u64(word + 1)] - spelling_starts[u64(word)]
