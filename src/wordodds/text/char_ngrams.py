"""Character n-grams of a word with a space on each side. They depend on the word alone, so are made once for it."""

from typing import NamedTuple

import numpy as np

from wordodds.corpus.texts import TOKEN_MARK, Texts
from wordodds.runtime.kernels import i64, kernel, step
from wordodds.runtime.machine import copy_bytes
from wordodds.text.analyzer import MOST_CHAR_NGRAMS
from wordodds.text.stream import read_tokens
from wordodds.text.words import Words

u64 = np.uint64
MOST_CHARACTERS = 64  # Of a longer word, only so many are used.
MOST_PER_WORD = (MOST_CHARACTERS + 2) * MOST_CHAR_NGRAMS


class Speller(NamedTuple):
    """Room for one word's n-grams."""

    data: np.ndarray
    marks: np.ndarray  # Rows: the starts and the ends of n-grams; where each character starts.
    keys: np.ndarray

    @classmethod
    def new(cls) -> "Speller":
        data = np.zeros(4 * MOST_CHARACTERS + 32, np.uint8)
        return cls(data, np.empty((3, MOST_PER_WORD), np.uint32), np.empty((MOST_PER_WORD, 3), u64))


@step
def spell(data: np.ndarray, start: int, end: int, shortest: int, longest: int, room: Speller) -> int:
    """List the n-grams of the word `data[start:end]` in `room`, and return their number."""
    places, size, count = room.marks[2], 1, 1
    room.data[0], places[0] = 32, 0
    for at in range(start, min(end, start + 4 * MOST_CHARACTERS)):
        if data[u64(at)] & 0xC0 != 0x80:
            if count > MOST_CHARACTERS:
                break
            places[u64(count)], count = size, count + 1
        room.data[u64(size)], size = data[u64(at)], size + 1
    room.data[size], places[count], places[count + 1] = 32, size, size + 1
    found = 0
    for length in range(shortest, longest + 1):
        edge = int(length == 1)  # A space alone says nothing.
        for first in range(edge, count + 2 - length - edge):
            room.marks[0, u64(found)], room.marks[1, u64(found)] = (
                places[u64(first)],
                places[u64(first + length)],
            )
            found += 1
    return found


def char_ngrams_of(words: Words, sizes: tuple[int, int]) -> Words:
    """All the distinct n-grams of these words, sorted."""
    letters = np.minimum(np.diff(words.offsets), 4 * MOST_CHARACTERS) + 2
    data = np.empty(
        int(letters.sum()) * sum(size + 1 for size in range(sizes[0], sizes[1] + 1)) + 1, np.uint8
    )
    offsets = np.zeros(words.size + 1, np.int64)
    _write_marked(words, sizes[0], sizes[1], Speller.new(), data, offsets)
    return read_tokens(Texts.packed(data, offsets), 0, True).words


@kernel
def _write_marked(
    words: Words, shortest: int, longest: int, room: Speller, data: np.ndarray, offsets: np.ndarray
) -> None:
    at = 0
    for word in range(len(offsets) - 1):
        for gram in range(
            spell(words.data, words.offsets[word], words.offsets[word + 1], shortest, longest, room)
        ):
            start, size = i64(room.marks[0, gram]), i64(room.marks[1, gram]) - room.marks[0, gram]
            data[u64(at)] = TOKEN_MARK
            copy_bytes(data, at + 1, i64(room.data.ctypes.data) + start, size)
            at += size + 1
        offsets[word + 1] = at
