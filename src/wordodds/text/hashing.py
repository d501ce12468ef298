"""Open-addressing hash tables: from a word's bytes to its number, and from a pair of numbers to a third.

A table is an array of two-integer slots, a power of two of them, then one more that holds its random seeds.
No result depends on those: the numbers are the callers'.
"""

import os

import numpy as np

from wordodds.runtime.kernels import i64, inline, kernel, step
from wordodds.runtime.machine import copy_bytes, load_word, mix, prefetch
from wordodds.text.words import PADDING, Words

u64 = np.uint64
_LOW, _HALF, _ONE = u64(0xFFFFFFFF), u64(32), u64(1)
# A word of up to 12 bytes is its own key, inverted so that no word looks like an empty slot.
# A longer one is keyed by 88 bits of seeded hash and a byte that UTF-8 cannot spell: among a hundred million
# such words, the odds that any two are confused are 1 in 60 billion.
_SHORT, _LONG = 12, u64(0x01000000)
_MASKS = np.array([[(1 << 8 * min(n, 8)) - 1, (1 << 8 * max(n - 8, 0)) - 1] for n in range(_SHORT + 1)], u64)


def empty_table(entries: int) -> np.ndarray:
    """Slots for so many entries: at most half full, and a quarter while that is cheap."""
    wanted = max(2 * entries, min(4 * entries, 1 << 20), 2)
    slots = np.zeros(((1 << (wanted - 1).bit_length()) + 1, 2), u64)
    slots[-1] = np.frombuffer(os.urandom(16), u64) | _ONE
    return slots


def word_table(words: Words, room: int = 0) -> np.ndarray:
    """A table from each of these distinct words to its place in the list."""
    slots = empty_table(max(words.size, room))
    _enter_words(words, slots, np.empty((64, 3), u64))
    return slots


def pair_table(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A table from each key to its value, which must not be 0."""
    slots = empty_table(len(keys))
    _enter_pairs(keys, values, slots)
    return slots


class GrowingWords:
    """Distinct words, numbered as they come. Kernels add them with `intern`."""

    def __init__(self, expected: int) -> None:
        self.store = Words(np.zeros(PADDING, np.uint8), np.zeros(1, np.int64))
        self.sizes = np.zeros(3, np.int64)  # Words held; words and bytes that a kernel wants room for.
        self.sizes[1:] = expected, 8 * expected
        self.grow()

    @property
    def words(self) -> Words:
        return Words(self.store.data, self.store.offsets[: self.sizes[0] + 1])

    def grow(self) -> None:
        held, (_, more_words, more_bytes) = self.words, self.sizes.tolist()
        data, offsets = self.store
        if held.offsets[-1] + more_bytes + PADDING > len(data):
            data = np.empty(2 * (held.offsets[-1] + more_bytes) + PADDING, np.uint8)
            data[: held.offsets[-1]] = held.data[: held.offsets[-1]]
        if held.size + more_words >= len(offsets):
            self.slots = word_table(held, 2 * held.size + more_words)
            offsets = np.empty(len(self.slots) // 2 + 1, np.int64)
            offsets[: held.size + 1] = held.offsets
        self.store = Words(data, offsets)


@inline
def table_shape(slots: np.ndarray) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A table's index mask and seeds, read once so that they stay in registers."""
    return u64(len(slots) - 2), slots[len(slots) - 1, 0], slots[len(slots) - 1, 1]


@inline
def word_key(shape: tuple, data: np.ndarray, start: int, end: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """The two-part key of the word `data[start:end]`, and its home slot."""
    mask, one, two = shape
    size = u64(end - start)
    if size <= u64(_SHORT):
        head, tail = ~load_word(data, start) & _MASKS[size, 0], ~load_word(data, start + 8) & _MASKS[size, 1]
    else:
        head, tail = mix(one ^ size, two), mix(two ^ size, ~one)
        for at in range(start, end, 8):
            word = load_word(data, min(at, end - 8))
            head, tail = mix(head ^ word, one), mix(tail ^ word, two)
        tail = tail >> u64(40) | _LONG
    return head, tail, mix(head ^ one, tail ^ two) & mask


@inline
def probe(
    slots: np.ndarray, shape: tuple, head: np.uint64, tail: np.uint64, slot: np.uint64
) -> tuple[int, np.uint64]:
    """A word's number, or -1, and the slot where it is or would go."""
    while (slots[slot, 0] ^ head) | (slots[slot, 1] ^ tail) & _LOW and slots[slot, 1]:
        slot = slot + _ONE & shape[0]
    return i64(slots[slot, 1] >> _HALF) - 1, slot


@inline
def enter(slots: np.ndarray, slot: np.uint64, head: np.uint64, tail: np.uint64, number: int) -> None:
    slots[slot, 0], slots[slot, 1] = head, tail | u64(number + 1) << _HALF


@step
def key_words(
    slots: np.ndarray, data: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray
) -> None:
    """Fill `keys` for `probe`, and start fetching each word's slot."""
    shape = table_shape(slots)
    for index in range(len(keys)):
        head, tail, slot = word_key(shape, data, i64(starts[index]), i64(ends[index]))
        keys[index, 0], keys[index, 1], keys[index, 2] = head, tail, slot
        prefetch(slots, 2 * i64(slot))


@step
def intern(
    slots: np.ndarray,
    store: Words,
    sizes: np.ndarray,
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    numbers: np.ndarray,
) -> bool:
    """Number the words `data[start:end]`, adding the new ones. False means that the table must grow first."""
    sizes[1], sizes[2] = len(keys), 0
    if sizes[0] + len(keys) >= len(store.offsets):
        return False
    key_words(slots, data, starts, ends, keys)
    shape = table_shape(slots)
    for index in range(len(keys)):
        number, slot = probe(slots, shape, keys[index, 0], keys[index, 1], keys[index, 2])
        if number < 0:
            number, size = sizes[0], i64(ends[index]) - starts[index]
            if store.offsets[number] + size + PADDING > len(store.data):
                sizes[2] = size
                return False
            enter(slots, slot, keys[index, 0], keys[index, 1], number)
            copy_bytes(store.data, store.offsets[number], i64(data.ctypes.data) + starts[index], size)
            store.offsets[number + 1], sizes[0] = store.offsets[number] + size, number + 1
        numbers[index] = number
    sizes[1] = 0
    return True


@kernel
def _enter_words(words: Words, slots: np.ndarray, keys: np.ndarray) -> None:
    shape = table_shape(slots)
    for first in range(0, len(words.offsets) - 1, len(keys)):
        count = min(len(keys), len(words.offsets) - 1 - first)
        key_words(slots, words.data, words.offsets[first:], words.offsets[first + 1 :], keys[:count])
        for index in range(count):
            head, tail = keys[index, 0], keys[index, 1]
            enter(slots, probe(slots, shape, head, tail, keys[index, 2])[1], head, tail, first + index)


@inline
def pair_key(first: int, second: int) -> np.uint64:
    return u64(first) << _HALF | u64(second) & _LOW


@inline
def _home(shape: tuple, key: np.uint64) -> np.uint64:
    return mix(key ^ shape[1], shape[2]) & shape[0]


@inline
def expect_pair(slots: np.ndarray, shape: tuple, key: np.uint64) -> None:
    """Start fetching a key's slot. These tables outgrow the cache, so ask well before looking."""
    prefetch(slots, 2 * i64(_home(shape, key)))


@inline
def pair_slot(slots: np.ndarray, shape: tuple, key: np.uint64) -> np.uint64:
    """The slot where a key is or would go. Its value is `slots[slot, 1]`, which is 0 if it is absent."""
    slot = _home(shape, key)
    while slots[slot, 0] != key and slots[slot, 1]:
        slot = slot + _ONE & shape[0]
    return slot


@kernel
def _enter_pairs(keys: np.ndarray, values: np.ndarray, slots: np.ndarray) -> None:
    shape = table_shape(slots)
    for index in range(len(keys)):
        expect_pair(slots, shape, keys[min(index + 24, len(keys) - 1)])
        slot = pair_slot(slots, shape, keys[index])
        slots[slot, 0], slots[slot, 1] = keys[index], values[index]
