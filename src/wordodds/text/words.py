"""Lists of words as bytes laid end to end, and putting them in order."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wordodds.corpus.texts import gather_spans
from wordodds.runtime.kernels import inline, kernel
from wordodds.runtime.machine import load_word, prefetch, swap_bytes
from wordodds.runtime.rows import offsets_of
from wordodds.runtime.sorting import radix_sort, sorting_room

u64 = np.uint64
PADDING = 16  # Kernels load this many bytes from the start of any word.
_WORTH_RADIX = 600


class Words(NamedTuple):
    data: np.ndarray  # uint8, with PADDING bytes to spare
    offsets: np.ndarray  # int64, one more than there are words

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Words":
        encoded = [string.encode() for string in strings]
        data = np.frombuffer(bytearray(b"".join(encoded) + bytes(PADDING)), np.uint8)
        return cls(data, offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded))))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def strings(self) -> list[str]:
        whole, edges = self.data[: self.offsets[-1]].tobytes(), self.offsets.tolist()
        return [whole[edges[index] : edges[index + 1]].decode(errors="replace") for index in range(self.size)]

    def take(self, indices: np.ndarray) -> "Words":
        return _gathered(self._spans()[indices])

    def followed_by(self, other: "Words") -> "Words":
        return _gathered(np.concatenate([self._spans(), other._spans()]))

    def sorted(self) -> tuple["Words", np.ndarray]:
        """The words in order of code point, and where each one went."""
        heads, order = np.empty((2, self.size), u64), np.empty((2, self.size), np.uint32)
        _sort(self, *heads, *order, sorting_room(self.size))
        order = order[0].astype(np.int64)
        places = np.empty(self.size, np.int32)
        places[order] = np.arange(self.size, dtype=np.int32)
        return self.take(order), places

    def is_sorted(self) -> bool:
        """Whether the words are in order, with no repeats."""
        return bool(_in_order(self))

    def union(self, other: "Words") -> tuple["Words", np.ndarray, np.ndarray]:
        """For two sorted lists: the words of either, and where each list's words went."""
        size, mine, theirs = self._merged(other)
        spans = np.empty(size, _SPAN)
        spans[theirs], spans[mine] = other._spans(), self._spans()
        return _gathered(spans), mine, theirs

    def places_in(self, other: "Words") -> np.ndarray:
        """For two sorted lists: where each of these words is in the other, or -1."""
        size, mine, theirs = self._merged(other)
        places = np.full(size, -1, np.int32)
        places[theirs] = np.arange(other.size, dtype=np.int32)
        return places[mine]

    def _merged(self, other: "Words") -> tuple[int, np.ndarray, np.ndarray]:
        mine, theirs = np.empty(self.size, np.int32), np.empty(other.size, np.int32)
        return _merge(self, other, mine, theirs), mine, theirs

    def _spans(self) -> np.ndarray:
        """Each word's address and size as one 16-byte item, which NumPy moves faster than rows."""
        spans = np.empty((self.size, 2), np.int64)
        np.add(self.offsets[:-1], self.data.ctypes.data, out=spans[:, 0])
        np.subtract(self.offsets[1:], self.offsets[:-1], out=spans[:, 1])
        return spans.view(_SPAN)[:, 0]


_SPAN = np.dtype(np.complex128)


def _gathered(items: np.ndarray) -> Words:
    spans = items.view(np.int64).reshape(-1, 2)
    offsets = offsets_of(spans[:, 1])
    data = np.zeros(offsets[-1] + PADDING, np.uint8)
    gather_spans(spans, data)
    return Words(data, offsets)


@inline
def _head(data: np.ndarray, start: int, end: int) -> np.uint64:
    """Up to eight bytes as an integer that sorts as they do."""
    word = load_word(data, start)
    return swap_bytes(word if end - start >= 8 else word & (u64(1) << u64(8 * (end - start))) - u64(1))


@inline
def _compare(left: Words, one: int, right: Words, two: int) -> int:
    """Negative, zero or positive as `left[one]` sorts before, with or after `right[two]`."""
    a, a_end = left.offsets[u64(one)], left.offsets[u64(one + 1)]
    b, b_end = right.offsets[u64(two)], right.offsets[u64(two + 1)]
    while True:
        a_head, b_head = _head(left.data, a, a_end), _head(right.data, b, b_end)
        if a_head != b_head:
            return -1 if a_head < b_head else 1
        if a_end - a <= 8 or b_end - b <= 8:
            return (a_end - a) - (b_end - b)
        a, b = a + 8, b + 8


@kernel
def _sort(
    words: Words,
    heads: np.ndarray,
    spare_heads: np.ndarray,
    order: np.ndarray,
    spare: np.ndarray,
    room: np.ndarray,
) -> None:
    """Sort by the first eight bytes. Then merge sort each run that shares them, by the next eight and the rest."""
    for index in range(len(order)):
        heads[index], order[index] = _head(words.data, words.offsets[index], words.offsets[index + 1]), index
    radix_sort(heads, spare_heads, order, spare, 64, room)
    first = 0
    for end in range(1, len(order) + 1):
        if end < len(order) and heads[end] == heads[first]:
            continue
        for at in range(first, end if end - first > 1 else first):
            prefetch(words.offsets, order[min(at + 16, len(order) - 1)])
            prefetch(words.data, words.offsets[order[min(at + 8, len(order) - 1)]] + 8)
            stop = words.offsets[order[at] + 1]
            heads[at] = _head(words.data, min(words.offsets[order[at]] + 8, stop), stop)
        if end - first > _WORTH_RADIX:  # As in Thai, where eight bytes are under three characters.
            radix_sort(heads[first:end], spare_heads, order[first:end], spare, 64, room)
        width = 1
        while width < end - first:
            for low in range(first, end - width, 2 * width):
                middle, high = u64(low + width), u64(min(low + 2 * width, end))
                left, right = u64(low), middle
                if heads[middle - u64(1)] < heads[middle]:
                    continue
                for at in range(u64(low), high):
                    if left == middle or right == high:
                        from_left = right == high
                    elif heads[left] != heads[right]:
                        from_left = heads[left] < heads[right]
                    else:
                        from_left = _compare(words, order[left], words, order[right]) <= 0
                    taken = left if from_left else right
                    spare[at], spare_heads[at] = order[taken], heads[taken]
                    left, right = left + u64(from_left), right + u64(not from_left)
                for at in range(u64(low), high):
                    order[at], heads[at] = spare[at], spare_heads[at]
            width *= 2
        first = end


@kernel
def _merge(left: Words, right: Words, left_places: np.ndarray, right_places: np.ndarray) -> int:
    one = two = size = 0
    while one < len(left_places) or two < len(right_places):
        side = (
            1
            if one == len(left_places)
            else -1
            if two == len(right_places)
            else _compare(left, one, right, two)
        )
        if side <= 0:
            left_places[one], one = size, one + 1
        if side >= 0:
            right_places[two], two = size, two + 1
        size += 1
    return size


@kernel
def _in_order(words: Words) -> bool:
    wrong = 0
    for index in range(len(words.offsets) - 2):
        wrong += _compare(words, index, words, index + 1) >= 0
    return wrong == 0
