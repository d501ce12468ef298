"""Finding a text's tokens, 64 bytes at a time.

Bit masks cut the text into pieces. A piece of ASCII is a token as it stands. Bytes outside ASCII hold on to
their neighbours, and only such a piece goes to the rules in `segments`.
"""

from typing import NamedTuple

import numpy as np

from wordodds.corpus.texts import TOKEN_MARK
from wordodds.runtime.kernels import i64, inline, step
from wordodds.runtime.machine import (
    bytes_at,
    bytes_between,
    copy_bytes,
    count_bits,
    lower_ascii,
    lowest_bit,
    prefetch,
)
from wordodds.text.characters import Characters
from wordodds.text.segments import STANDARD, WHITESPACE, WORDS, prepare, read_as_is, segment

u64 = np.uint64
_ONE, _TOP, _NONE = u64(1), u64(63), u64(0)
# Texts are split in runs of about this many bytes, so that the cache misses of their lookups overlap.
_RUN = 2048
_PADDING = 72  # More than a block, and the byte after it.


class Workspace(NamedTuple):
    """Room to split a run of texts. Pages that are never touched cost nothing."""

    data: np.ndarray  # Each text, then its normalised pieces.
    marks: np.ndarray  # Rows: starts and ends of tokens; the same of pieces; characters; their places.
    firsts: np.ndarray  # Each text's first token, and the end of the last text's.
    keys: np.ndarray  # Each token's key and home slot in a table of words.

    @classmethod
    def for_size(cls, longest: int) -> "Workspace":
        # Normalising at most triples the bytes, and decomposing at most doubles their count as characters.
        data, marks = (
            np.empty(5 * longest + 2 * _RUN, np.uint8),
            np.empty((6, 2 * (longest + _RUN)), np.uint32),
        )
        return cls(data, marks, np.zeros(_RUN, np.int64), np.empty((longest + _RUN, 3), u64))


@inline
def _list_bits(bits: np.uint64, base: int, places: np.ndarray, count: int) -> int:
    """Append the places of the set bits. Writing sixteen whatever their number avoids an unpredictable branch."""
    total = count + count_bits(bits)
    for place in range(16):
        places[u64(count + place)] = base + lowest_bit(bits)
        bits &= bits - _ONE
    count += 16
    while bits:
        places[u64(count)] = base + lowest_bit(bits)
        bits &= bits - _ONE
        count += 1
    return total


@inline
def _classes(data: np.ndarray, at: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Letters, digits and bytes outside ASCII."""
    letters = bytes_between(data, at, 65, 90) | bytes_between(data, at, 97, 122)
    return letters, bytes_between(data, at, 48, 57), bytes_between(data, at, 128, 255)


@inline
def _cut(data: np.ndarray, at: int, rule: int) -> tuple[np.uint64, np.uint64]:
    """The bytes that run together into pieces, and those that are each a token."""
    if rule > WHITESPACE:
        return ~bytes_between(data, at, TOKEN_MARK, TOKEN_MARK), _NONE
    if rule == WHITESPACE:
        return ~(bytes_between(data, at, 9, 13) | bytes_between(data, at, 28, 32)), _NONE
    letters, digits, wide = _classes(data, at)
    letters_before, digits_before, wide_before = _classes(data, at - 1)
    letters_after, digits_after, wide_after = _classes(data, at + 1)
    visible, underscores = bytes_between(data, at, 33, 126), bytes_between(data, at, 95, 95)
    joined = letters | digits | wide | visible & (wide_before | wide_after)
    if rule > WORDS:
        return joined | underscores, _NONE
    apostrophes, stops = bytes_between(data, at, 39, 39), bytes_between(data, at, 46, 46)
    in_words, in_numbers = apostrophes, stops | bytes_between(data, at, 44, 44)
    if rule == WORDS:
        in_words |= stops
        in_numbers |= apostrophes | bytes_between(data, at, 59, 59)
        others = bytes_between(data, at - 1, 95, 95) | bytes_between(data, at + 1, 95, 95)
        underscores &= letters_before | digits_before | letters_after | digits_after | others
    joined |= (
        underscores | in_words & letters_before & letters_after | in_numbers & digits_before & digits_after
    )
    return joined, visible & ~joined if rule == STANDARD else _NONE


@step
def split(
    characters: Characters, texts: np.ndarray, first: int, rule: int, keep_case: bool, room: Workspace
) -> int:
    """Split a run of texts, from `first` on, and return how many."""
    row, free, found = first, 1, 0
    while row < len(texts) and free < _RUN:
        free, found = _split_one(characters, texts[row, 0], texts[row, 1], rule, keep_case, room, free, found)
        row += 1
        room.firsts[row - first] = found
    ahead, wanted = row, _RUN
    while ahead < len(texts) and wanted > 0:
        for at in range(0, min(texts[ahead, 1], wanted), 64):
            prefetch(bytes_at(texts[ahead, 0], 0), at)
        ahead, wanted = ahead + 1, wanted - texts[ahead, 1] - 64
    return row - first


@inline
def _split_one(
    characters: Characters,
    address: int,
    size: int,
    rule: int,
    keep_case: bool,
    room: Workspace,
    start: int,
    found: int,
) -> tuple[int, int]:
    data, starts, ends, end = room.data, room.marks[0], room.marks[1], start + size
    copy_bytes(data, start, address, size)
    padding = 32
    if size > 0 and data[u64(start)] == TOKEN_MARK:
        rule, keep_case, padding = WHITESPACE + 1, True, TOKEN_MARK
    data[u64(start - 1)] = padding
    for at in range(_PADDING):
        data[u64(end + at)] = padding

    count, closed = found, found
    joined_before, single_before, wide = _NONE, _NONE, _NONE
    for at in range(start, end + 1, 64):
        joined, single = _cut(data, at, rule)
        wide |= bytes_between(data, at, 128, 255)
        follows = joined << _ONE | joined_before
        count = _list_bits(joined & ~follows | single, at, starts, count)
        closed = _list_bits(follows & ~joined | single << _ONE | single_before, at, ends, closed)
        joined_before, single_before = joined >> _TOP, single >> _TOP
    if not keep_case:
        for at in range(start, end, 64):
            lower_ascii(data, at)
    if not wide or rule > WHITESPACE:
        return end + 1, count
    return _refine(characters, start, end, found, count, rule, keep_case, data, room.marks)


@inline
def _next_wide(data: np.ndarray, at: int, end: int) -> int:
    while at < end:
        wide = bytes_between(data, at, 128, 255)
        if wide:
            return at + lowest_bit(wide)
        at += 64
    return end


@step
def _refine(
    characters: Characters,
    text_start: int,
    text_end: int,
    found: int,
    last: int,
    rule: int,
    keep_case: bool,
    data: np.ndarray,
    marks: np.ndarray,
) -> tuple[int, int]:
    """Replace the pieces from `found` to `last` by their tokens."""
    pieces = last - found
    for piece in range(pieces):
        marks[2, piece], marks[3, piece] = marks[0, u64(found + piece)], marks[1, u64(found + piece)]
    free, wide = text_end + _PADDING, _next_wide(data, text_start, text_end)
    for piece in range(pieces):
        start, end = i64(marks[2, piece]), i64(marks[3, piece])
        if end <= wide:
            marks[0, u64(found)], marks[1, u64(found)] = start, end
            found += 1
        else:
            count = read_as_is(characters, data, start, end, keep_case, marks[4], marks[5])
            if count < 0:
                count = prepare(characters, data, start, end, rule, keep_case, free, marks[4], marks[5])
                free = i64(marks[5, u64(count)])
            found = segment(marks[4], marks[5], count, rule, marks[0], marks[1], found)
            wide = _next_wide(data, end, text_end)
    return free + 1, found
