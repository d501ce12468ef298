"""Counting n-grams by class, by sorting.

A hash table of millions of n-grams misses the cache on nearly every token. Here each occurrence becomes one small
integer, which is dealt into a bucket by its first words; sorting a bucket brings equal ones together, and leaves
the n-grams in the order that the vocabulary needs.
"""

from typing import NamedTuple

import numpy as np

from wordodds.runtime.kernels import i64, kernel, step
from wordodds.runtime.machine import mix, prefetch
from wordodds.runtime.rows import offsets_of
from wordodds.runtime.sorting import radix_sort, sorting_room
from wordodds.runtime.threads import even_ranges, parallel_map
from wordodds.text.hashing import expect_pair, pair_key, pair_slot, pair_table, table_shape
from wordodds.text.stream import Tokens

u64 = np.uint64
_MOST_BUCKET_BITS = 11
_SLOTS = 1 << 14
_ODD = u64(0x9E3779B97F4A7C15)


class Cells(NamedTuple):
    """For each term, the classes that have it, in order, with its counts there."""

    starts: np.ndarray
    classes: np.ndarray
    counts: np.ndarray
    docs: np.ndarray  # Empty if documents were not counted.

    @classmethod
    def empty(cls, terms: int, cells: int, with_docs: bool) -> "Cells":
        starts = np.empty(terms + 1, np.int64)
        starts[0], starts[-1] = 0, cells
        return cls(starts, np.empty(cells, np.uint32), np.empty(cells), np.empty(cells if with_docs else 0))


class _Layout(NamedTuple):
    """An occurrence's bits, from the top: its prefix within its bucket, last word, class, and `repeat` bit."""

    reach: int  # How far the last word is from the first; 0 for single words, which have only a prefix.
    first_prefix: int
    prefix_bits: int
    word_bits: int
    class_bits: int
    # 1 if documents are counted. The bit is set where the document has had the n-gram already.
    repeat_bits: int


def count_level(
    tokens: Tokens,
    prefixes: np.ndarray,
    prefix_range: tuple[int, int],
    reach: int,
    classes: np.ndarray,
    with_docs: bool,
    shorter: Cells,
) -> tuple[np.ndarray, Cells]:
    """Count n-grams of `reach + 1` words: their sorted keys, and their cells after those of the shorter terms."""
    occurrences = int(np.maximum(tokens.lengths - reach, 0).sum())
    prefix_bits = max(prefix_range[1] - prefix_range[0] - 1, 0).bit_length()
    tail = (
        tokens.words.size.bit_length() if reach else 0,
        int(classes.max(initial=0)).bit_length(),
        int(with_docs),
    )
    excess = prefix_bits + sum(tail) - 32  # Integers of 32 bits sort twice as fast as those of 64.
    narrow = excess <= min(_MOST_BUCKET_BITS, prefix_bits)
    bucket_bits = min(
        max((occurrences >> 16).bit_length(), excess if narrow else excess - 32), prefix_bits, 24
    )
    layout = _Layout(reach, prefix_range[0], prefix_bits - bucket_bits, *tail)

    shares = tokens.shares()
    sizes = np.zeros((len(shares), 1 << bucket_bits), np.int64)
    parallel_map(
        lambda job: _size_buckets(prefixes, tokens.spans[job[0]], layout, job[1]),
        zip(shares, sizes, strict=True),
    )
    bounds = offsets_of(sizes.sum(axis=0))
    cursors = bounds[:-1] + np.cumsum(sizes, axis=0) - sizes
    items = np.empty(occurrences, np.uint32 if narrow else u64)

    def deal(job: tuple[slice, np.ndarray]) -> None:
        share, cursor = job
        recent = np.empty(4 * int(tokens.lengths[share].max(initial=0)) + 4 if with_docs else 0, u64)
        _deal(tokens.ids, prefixes, tokens.spans[share], classes[share], layout, recent, cursor, items)

    parallel_map(deal, zip(shares, cursors, strict=True))
    found = np.zeros((len(bounds) - 1, 3), np.int64)
    runs = even_ranges(bounds, 1 << 19)

    def sort(run: tuple[int, int]) -> np.ndarray:
        longest = np.diff(bounds[run[0] : run[1] + 1]).max()
        room = sorting_room(longest)
        times = np.empty(bounds[run[1]] - bounds[run[0]], room.dtype)
        spare = (np.empty(max(longest, _SLOTS), kind) for kind in (items.dtype, room.dtype))
        _sort_buckets(items, times, bounds, *run, layout, *spare, room, found)
        return times[: found[slice(*run), 2].sum()].copy()

    jobs = zip(runs, parallel_map(sort, runs), strict=True)
    terms, cells = offsets_of(found[:, 0]), offsets_of(found[:, 1]) + len(shorter.classes)
    before = len(shorter.starts) - 1
    keys, out = np.empty(terms[-1], u64), Cells.empty(before + terms[-1], cells[-1], with_docs)
    for mine, earlier in zip(out, shorter, strict=True):
        mine[: len(earlier)] = earlier
    level = out._replace(starts=out.starts[before:])
    parallel_map(
        lambda job: _collect(items, job[1], bounds, found, *job[0], layout, terms, cells, keys, level), jobs
    )
    return keys, out


def longer_prefixes(
    tokens: Tokens, prefixes: np.ndarray, reach: int, keys: np.ndarray, first_node: int
) -> np.ndarray:
    """At each position, the node of the n-gram with these keys that starts there."""
    table = pair_table(keys, np.arange(first_node, first_node + len(keys), dtype=u64))
    nodes = np.empty_like(tokens.ids)
    parallel_map(
        lambda share: _extend(tokens.ids, prefixes, tokens.spans[share], reach, table, nodes), tokens.shares()
    )
    return nodes


@kernel
def _size_buckets(prefixes: np.ndarray, spans: np.ndarray, layout: _Layout, sizes: np.ndarray) -> None:
    for row in range(len(spans)):
        for at in range(spans[row, 0], spans[row, 1] - layout.reach):
            sizes[u64(prefixes[u64(at)] - layout.first_prefix >> layout.prefix_bits)] += 1


@kernel
def _deal(
    ids: np.ndarray,
    prefixes: np.ndarray,
    spans: np.ndarray,
    classes: np.ndarray,
    layout: _Layout,
    recent: np.ndarray,
    cursors: np.ndarray,
    items: np.ndarray,
) -> None:
    """`recent` is room for a hash set of one document's n-grams."""
    reach, first_prefix, prefix_bits, word_bits, class_bits, repeat_bits = layout
    for row in range(len(spans)):
        start, end, mask = spans[row, 0], spans[row, 1] - reach, 1
        if repeat_bits:
            while mask < 2 * (end - start):
                mask = 2 * mask + 1
            for slot in range(mask + 1):
                recent[slot] = 0
        for at in range(start, end):
            prefix, word = prefixes[u64(at)] - first_prefix, ids[u64(at + reach)] if reach else 0
            item = ((prefix & (1 << prefix_bits) - 1) << word_bits | word) << class_bits | classes[row]
            if repeat_bits:
                key = pair_key(prefix + 1, word)
                place = mix(key, _ODD) & u64(mask)
                while recent[place] and recent[place] != key:
                    place = place + u64(1) & u64(mask)
                item, recent[place] = item << 1 | (recent[place] == key), key
            bucket = u64(prefix >> prefix_bits)
            items[u64(cursors[bucket])] = item
            prefetch(items, cursors[bucket] + 16)
            cursors[bucket] += 1


@step
def _join_repeats(items: np.ndarray, times: np.ndarray, held: np.ndarray, held_times: np.ndarray) -> int:
    """Rewrite items as fewer, each with its `times`, and return their number. Most repeats go, so less is sorted.

    An item waits in a slot, gathering its repeats, until another needs that slot.
    """
    slots, size = 16, u64(0)
    while slots < min(len(items), _SLOTS):
        slots *= 2
    for slot in range(slots):
        held[slot], held_times[slot] = 0, 0
    for at in range(len(items)):
        item = items[at]
        place = item * _ODD >> u64(50) & u64(slots - 1)
        other, count = held[place], held_times[place]
        items[size], times[size] = other, count
        size += u64((other != item) & (count != 0))
        held[place], held_times[place] = item, count * u64(other == item) + u64(1)
    for slot in range(slots):
        if size < len(items):
            items[size], times[size] = held[slot], held_times[slot]
        size += u64(held_times[slot] != 0)
    return i64(size)


@kernel
def _sort_buckets(
    items: np.ndarray,
    times: np.ndarray,
    bounds: np.ndarray,
    first: int,
    last: int,
    layout: _Layout,
    spare: np.ndarray,
    spare_times: np.ndarray,
    room: np.ndarray,
    found: np.ndarray,
) -> None:
    """Sort some buckets. `found` gets each one's terms, cells and items, and `times` their times, end to end."""
    _, _, prefix_bits, word_bits, class_bits, repeat_bits = layout
    for bucket in range(first, last):
        mine = items[bounds[bucket] : bounds[bucket + 1]]
        size = _join_repeats(mine, times, spare, spare_times)
        radix_sort(
            mine[:size], spare, times, spare_times, prefix_bits + word_bits + class_bits + repeat_bits, room
        )
        terms = cells = int(size > 0)
        for at in range(size - 1):
            change = u64(mine[at] ^ mine[at + 1]) >> u64(repeat_bits)
            cells += change != 0
            terms += change >> u64(class_bits) != 0
        found[bucket, 0], found[bucket, 1], found[bucket, 2], times = terms, cells, size, times[size:]


@kernel
def _collect(
    items: np.ndarray,
    times: np.ndarray,
    bounds: np.ndarray,
    found: np.ndarray,
    first: int,
    last: int,
    layout: _Layout,
    terms: np.ndarray,
    cells: np.ndarray,
    keys: np.ndarray,
    out: Cells,
) -> None:
    """Every item writes its term and cell afresh, which is faster than testing whether they are new."""
    _, first_prefix, prefix_bits, word_bits, class_bits, repeat_bits = layout
    for bucket in range(first, last):
        term, cell, previous, count, docs = terms[bucket] - 1, cells[bucket] - 1, -1, 0, 0
        base, mine = first_prefix + (bucket << prefix_bits), items[bounds[bucket] :]
        for at in range(found[bucket, 2]):
            item = i64(mine[at]) >> repeat_bits
            gram, same = item >> class_bits, i64(item == previous)
            term, cell, previous = term + (gram != previous >> class_bits), cell + 1 - same, item
            count = count * same + i64(times[at])
            keys[u64(term)] = pair_key(base + (gram >> word_bits), gram & (1 << word_bits) - 1)
            out.starts[u64(term + 1)] = cell + 1
            out.classes[u64(cell)], out.counts[u64(cell)] = item & (1 << class_bits) - 1, count
            if repeat_bits:
                docs = docs * same + i64(times[at]) * (1 - i64(mine[at] & 1))
                out.docs[u64(cell)] = docs
        times = times[found[bucket, 2] :]


@kernel
def _extend(
    ids: np.ndarray, prefixes: np.ndarray, spans: np.ndarray, reach: int, table: np.ndarray, nodes: np.ndarray
) -> None:
    shape = table_shape(table)
    for row in range(len(spans)):
        end = spans[row, 1] - reach
        for at in range(spans[row, 0], end):
            ahead = min(at + 16, end - 1)
            expect_pair(table, shape, pair_key(prefixes[u64(ahead)], ids[u64(ahead + reach)]))
            nodes[u64(at)] = table[
                pair_slot(table, shape, pair_key(prefixes[u64(at)], ids[u64(at + reach)])), 1
            ]
