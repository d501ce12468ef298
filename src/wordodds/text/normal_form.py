"""UTF-8 to code points, and normalisation form C (Unicode Standard Annex 15), inside kernels."""

import numpy as np

from wordodds.runtime.kernels import i64, inline, step
from wordodds.text.characters import (
    COMBINING_SHIFT,
    COMPOSING,
    DECOMPOSES,
    POINT,
    POINT_BITS,
    UNSTABLE,
    Characters,
    properties_of,
)

u64 = np.uint64
REPLACEMENT = 0xFFFD
# Marks are reordered within this reach, as in the annex's stream-safe format, so the work stays linear.
_REACH = 30


@inline
def decode(data: np.ndarray, at: int) -> tuple[int, int]:
    """The character at `data[at]` and its size. What is not UTF-8 is U+FFFD. The array must be padded."""
    first = i64(data[u64(at)])
    if first < 0x80:
        return first, 1
    second, third = data[u64(at + 1)] ^ 0x80, data[u64(at + 2)] ^ 0x80
    if 0xC2 <= first < 0xE0 and second < 64:
        return (first & 31) << 6 | second, 2
    if 0xE0 <= first < 0xF0 and second | third < 64:
        point = (first & 15) << 12 | second << 6 | third
        return (REPLACEMENT if 0xD800 <= point < 0xE000 else point), 3
    fourth = data[u64(at + 3)] ^ 0x80
    point = (first & 15) << 18 | second << 12 | third << 6 | fourth
    if first >= 0xF0 and second | third | fourth < 64 and point <= 0x10FFFF:
        return point, 4
    return REPLACEMENT, 1


@step
def _paired(characters: Characters, first: int, second: int) -> int:
    """The third field of the entry that starts with these two, or 0."""
    key = first << POINT_BITS | second
    low, high = 0, len(characters.pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        if characters.pairs[u64(middle)] >> POINT_BITS < key:
            low = middle + 1
        else:
            high = middle
    entry = characters.pairs[u64(low)]
    return entry & POINT if entry >> POINT_BITS == key else 0


@step
def compose(characters: Characters, points: np.ndarray, count: int, spare: np.ndarray) -> int:
    """Put `points[:count]` in form C and return their new number. Both arrays need room for the parts."""
    size = 0
    for index in range(count):
        point = i64(points[index])
        for place in range(4):
            part = _paired(characters, point, place) if properties_of(characters, point) & DECOMPOSES else 0
            if part == 0 and place > 0:
                break
            part = part if part else point
            order = properties_of(characters, part) >> COMBINING_SHIFT
            at = size
            while order and at > max(0, size - _REACH):
                if properties_of(characters, i64(spare[at - 1])) >> COMBINING_SHIFT <= order:
                    break
                spare[at] = spare[at - 1]
                at -= 1
            spare[at] = part
            size += 1

    count, starter, last_order = 0, -1, 0
    for index in range(size):
        point = i64(spare[index])
        facts = properties_of(characters, point)
        order = facts >> COMBINING_SHIFT
        if facts & UNSTABLE and starter >= 0 and (starter == count - 1 or last_order < order):
            whole = _paired(characters, points[starter] + COMPOSING, point)
            if whole:
                points[starter] = whole
                continue
        if order == 0:
            starter = count
        points[count], last_order = point, order
        count += 1
    return count
