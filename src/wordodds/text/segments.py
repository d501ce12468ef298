"""The token rules in full, a character at a time, for the pieces of a text that are not plain ASCII."""

import numpy as np

from wordodds.corpus.strings import encode_point
from wordodds.runtime.kernels import i64, inline, step
from wordodds.text.characters import (
    ALPHANUMERIC,
    CASED,
    COMBINING_SHIFT,
    DIGIT,
    EMOJI,
    FLAG,
    GAP,
    IGNORED,
    INVISIBLE,
    LETTER,
    MARK,
    POINT,
    POINT_BITS,
    RESPELT,
    TONE,
    UNDERSCORE,
    UNSPACED,
    UNSTABLE,
    VOWEL_AFTER,
    VOWEL_BEFORE,
    WHITE,
    Characters,
    properties_of,
)
from wordodds.text.normal_form import compose, decode

RULES = ("standard", "words", "alphanumeric", "whitespace")
STANDARD, WORDS, ALPHANUMERIC_RUNS, WHITESPACE = range(4)

u64 = np.uint64
_JOINER, _CURLY_APOSTROPHE, _DOT_ABOVE, _SIGMA, _FINAL_SIGMA = 0x200D, 0x2019, 0x307, 0x3A3, 0x3C2
_END = WHITE | 32  # A space follows the last character, so no loop needs to test for the end.


@inline
def read_as_is(
    characters: Characters,
    data: np.ndarray,
    start: int,
    end: int,
    keep_case: bool,
    points: np.ndarray,
    places: np.ndarray,
) -> int:
    """`prepare` for the usual piece, which normalising would not change. Returns -1 for any other."""
    count, last_order, changes = u64(0), 0, 0
    while start < end:
        point, size = decode(data, start)
        facts = properties_of(characters, point)
        order = facts >> COMBINING_SHIFT
        changes |= facts | UNSTABLE * (u64(order - 1) < u64(max(last_order - 1, 0)))
        points[count], places[count] = point | facts & ~POINT, start
        count, start, last_order = count + u64(1), start + size, order
    points[count], points[count + u64(1)], places[count] = _END, _END, end
    return -1 if changes & (UNSTABLE | IGNORED | RESPELT | (0 if keep_case else POINT)) else i64(count)


@step
def prepare(
    characters: Characters,
    data: np.ndarray,
    start: int,
    end: int,
    rule: int,
    keep_case: bool,
    free: int,
    points: np.ndarray,
    places: np.ndarray,
) -> int:
    """Normalise `data[start:end]` into `data[free:]`, and return its number of characters.

    `points` gets each character with its kind and flags, and `places` where its bytes start.
    """
    count, last_order, stable = 0, 0, True
    while start < end:
        point, size = decode(data, start)
        start += size
        facts = properties_of(characters, point)
        if facts & IGNORED and rule <= WORDS:
            continue
        if point == _DOT_ABOVE and not keep_case and count > 0 and points[count - 1] == 105:
            continue  # İ, decomposed, has the same lower case as when composed.
        order = facts >> COMBINING_SHIFT
        stable &= (facts & UNSTABLE == 0) & ((order == 0) | (order >= last_order))
        points[u64(count)], last_order = point, order
        count += 1
    if not stable:
        count = compose(characters, points, count, places)

    points[u64(count)] = 32
    before = 0
    for index in range(count):
        point = i64(points[index])
        facts = properties_of(characters, point)
        if point == _CURLY_APOSTROPHE and rule <= WORDS:
            point = 39
        elif not keep_case:
            if (
                point == _SIGMA
                and before & CASED
                and not properties_of(characters, points[index + 1] + 0) & CASED
            ):
                point = _FINAL_SIGMA
            else:
                point ^= facts & POINT
        points[index], places[index], before = point | facts & ~POINT, free, facts
        free = encode_point(point, data, free)
    points[u64(count)], points[u64(count + 1)], places[u64(count)] = _END, _END, free
    return count


@inline
def _kind(points: np.ndarray, at: int) -> int:
    return points[u64(at)] >> POINT_BITS & 15


@step
def _word_end(points: np.ndarray, at: int, rule: int) -> int:
    last = LETTER
    while True:
        kind = _kind(points, at)
        if LETTER <= kind <= UNDERSCORE:
            last = kind
        elif kind != MARK:
            point = points[u64(at)] & POINT
            if last == LETTER:
                joins = point == 39 or (rule == WORDS and point == 46)
            else:
                joins = last == DIGIT and (
                    point == 44 or point == 46 or (rule == WORDS and (point == 39 or point == 59))
                )
            if not (joins and _kind(points, at + 1) == last):
                return at
        at += 1


@step
def _symbol_end(points: np.ndarray, at: int) -> int:
    first = _kind(points, at)
    at += 2 if first == FLAG and _kind(points, at + 1) == FLAG else 1
    while True:
        kind = _kind(points, at)
        joined = kind == EMOJI and points[u64(at - 1)] & POINT == _JOINER
        if not (kind == MARK or (first == EMOJI and (kind == TONE or joined))):
            return at
        at += 1


@inline
def _list_clusters(
    points: np.ndarray, places: np.ndarray, at: int, edges: np.ndarray, last: int
) -> tuple[int, int]:
    """List, from `edges[last]` on, the edges of the clusters in a run of a script without spaces.

    A cluster is a character with the vowels and marks that cannot stand apart from it. Returns where the run ends,
    and the index of its last edge.
    """
    edges[u64(last)], before = places[u64(at)], _kind(points, at)
    at, last = at + 1, last + 1
    while True:
        edges[u64(last)], kind = places[u64(at)], _kind(points, at)
        if not 1 << kind & (1 << MARK | 1 << UNSPACED | 1 << VOWEL_BEFORE | 1 << VOWEL_AFTER):
            return at, last
        last += (kind == VOWEL_BEFORE) | (kind == UNSPACED) & (before != VOWEL_BEFORE)
        at, before = at + 1, kind


@step
def segment(
    points: np.ndarray,
    places: np.ndarray,
    count: int,
    rule: int,
    starts: np.ndarray,
    ends: np.ndarray,
    found: int,
) -> int:
    """Add the tokens of a prepared piece to the `found` in `starts` and `ends`, and return their new number."""
    at = 0
    while at < count:
        kind, end, wanted = _kind(points, at), at + 1, True
        if rule >= ALPHANUMERIC_RUNS:
            bit, inside = (WHITE, 0) if rule == WHITESPACE else (ALPHANUMERIC, ALPHANUMERIC)
            wanted = points[u64(at)] & bit == inside
            while wanted and points[u64(end)] & bit == inside:
                end += 1
        elif kind == GAP or (kind == MARK and points[u64(at)] & INVISIBLE):
            wanted = False
        elif kind <= MARK:
            end = _word_end(points, at, rule)
            wanted = rule == STANDARD or kind != UNDERSCORE or end > at + 1
        elif kind < UNSPACED:
            end, wanted = _symbol_end(points, at), rule == STANDARD
        else:  # Each cluster makes a token with the next; one on its own is a token by itself.
            end, last = _list_clusters(points, places, at, starts, found)
            for token in range(found, max(last - 1, found + 1)):
                ends[u64(token)] = starts[u64(min(token + 2, last))]
            found, wanted = max(last - 1, found + 1), False
        if wanted:
            starts[u64(found)], ends[u64(found)] = places[u64(at)], places[u64(end)]
            found += 1
        at = end
    return found
