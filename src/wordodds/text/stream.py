"""Reading texts, once, into a stream of word numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordodds.corpus.texts import TOKEN_MARK, Texts
from wordodds.runtime.kernels import kernel
from wordodds.runtime.machine import copy_bytes
from wordodds.runtime.rows import offsets_of
from wordodds.runtime.threads import even_ranges, parallel_map, thread_count
from wordodds.text.characters import Characters, characters
from wordodds.text.hashing import GrowingWords, intern
from wordodds.text.splitting import Workspace, split
from wordodds.text.words import Words

u64 = np.uint64
Respelling = Callable[[Words], tuple[Words, np.ndarray] | None]


class Tokens(NamedTuple):
    """Document `d` is the words `ids[spans[d, 0]:spans[d, 1]]`. There may be gaps between documents."""

    words: Words  # Sorted.
    ids: np.ndarray  # int32
    spans: np.ndarray  # int64

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def rows(self, rows: np.ndarray | slice) -> "Tokens":
        return self._replace(spans=np.ascontiguousarray(self.spans[rows]))

    def shares(self) -> list[slice]:
        """A run of documents for each thread, or fewer if there is little to do."""
        return _shares(self.lengths + 4, 1 << 16)

    def lists(self) -> list[list[str]]:
        words = self.words.strings()
        return [
            [words[number] for number in self.ids[start:end].tolist()] for start, end in self.spans.tolist()
        ]

    def as_texts(self) -> Texts:
        """The documents as texts that are already split."""
        offsets = np.zeros(len(self.spans) + 1, np.int64)
        _spell(self, offsets, np.empty(0, np.uint8))
        data = np.empty(offsets[-1] + 1, np.uint8)
        _spell(self, offsets, data)
        return Texts.packed(data, offsets)


class Reader:
    """One thread's reading: it numbers words in the order in which it meets them."""

    def __init__(self, rule: int, keep_case: bool, size: int) -> None:
        self._settings = (characters(), rule, keep_case)
        self.seen = GrowingWords(min(size // 4, int(1.2 * size**0.62)) + 8)  # Heaps' law, for ordinary prose.

    def read(self, texts: Texts, ids: np.ndarray, at: int, spans: np.ndarray) -> None:
        """Write word numbers from `ids[at]` on, and each text's part of them to `spans`."""
        room, seen, row = Workspace.for_size(texts.longest), self.seen, 0
        while row < len(texts):
            at = spans[row - 1, 1] if row else at
            row = _read(
                *self._settings, texts.spans, row, room, seen.slots, seen.store, seen.sizes, ids, at, spans
            )
            seen.grow()


def read_tokens(texts: Texts, rule: int, keep_case: bool, respell: Respelling | None = None) -> Tokens:
    """Split texts into tokens. `respell` maps the distinct words to others, or to -1 to drop them."""
    # No text has more tokens than bytes, so each thread's output can start where its input does.
    bounds = offsets_of(texts.sizes)
    ids, spans = np.empty(bounds[-1], np.int32), np.empty((len(texts), 2), np.int64)
    shares = _shares(texts.sizes + 16, 1 << 18)

    def read(share: slice) -> tuple[Words, np.ndarray]:
        reader = Reader(rule, keep_case, int(bounds[share.stop] - bounds[share.start]))
        reader.read(texts[share], ids, bounds[share.start], spans[share])
        return reader.seen.words.sorted()

    words, maps = unite(parallel_map(read, shares), respell)
    parallel_map(lambda job: _renumber(ids, spans[job[0]], job[1]), zip(shares, maps, strict=True))
    return Tokens(words, ids, spans)


def unite(
    parts: list[tuple[Words, np.ndarray]], respell: Respelling | None
) -> tuple[Words, list[np.ndarray]]:
    """From each reader's sorted words and their places: one sorted list, and each reader's way into it."""
    words, maps = parts[0][0], [parts[0][1]]
    for more, places in parts[1:]:
        words, old, new = words.union(more)
        maps = [*(old[mapping] for mapping in maps), new[places]]
    if respell is not None and (respelt := respell(words)) is not None:
        words, places = respelt
        maps = [places[mapping] for mapping in maps]
    return words, maps


def _shares(work: np.ndarray, least: int) -> list[slice]:
    offsets = offsets_of(work)
    return [slice(*run) for run in even_ranges(offsets, max(least, -(-int(offsets[-1]) // thread_count())))]


@kernel
def _read(
    tables: Characters,
    rule: int,
    keep_case: bool,
    texts: np.ndarray,
    row: int,
    room: Workspace,
    slots: np.ndarray,
    store: Words,
    sizes: np.ndarray,
    ids: np.ndarray,
    at: int,
    spans: np.ndarray,
) -> int:
    """Read from text `row` until the table of words needs to grow. Returns the next text to read."""
    while row < len(texts):
        run = split(tables, texts, row, rule, keep_case, room)
        count = room.firsts[run]
        if not intern(
            slots, store, sizes, room.data, room.marks[0], room.marks[1], room.keys[:count], ids[at:]
        ):
            break
        for text in range(run):
            spans[row + text, 0], spans[row + text, 1] = at + room.firsts[text], at + room.firsts[text + 1]
        row, at = row + run, at + count
    return row


@kernel
def _renumber(ids: np.ndarray, spans: np.ndarray, places: np.ndarray) -> None:
    dropped = 0
    for place in places:
        dropped += place < 0
    for row in range(len(spans)):
        start, end = u64(spans[row, 0]), u64(spans[row, 1])
        if not dropped:
            for at in range(start, end):
                ids[at] = places[np.uint32(ids[at])]
            continue
        kept = start
        for at in range(start, end):
            place = places[np.uint32(ids[at])]
            ids[kept] = place
            kept += u64(place >= 0)
        spans[row, 1] = kept


@kernel
def _spell(tokens: Tokens, offsets: np.ndarray, data: np.ndarray) -> None:
    """Fill `offsets`, and `data` unless it is empty."""
    words, at = tokens.words, 0
    for row in range(len(tokens.spans)):
        for position in range(tokens.spans[row, 0], tokens.spans[row, 1]):
            start = words.offsets[tokens.ids[position]]
            size = words.offsets[tokens.ids[position] + 1] - start
            if len(data):
                data[at] = TOKEN_MARK
                copy_bytes(data, at + 1, words.data.ctypes.data + start, size)
            at += size + 1
        offsets[row + 1] = at
