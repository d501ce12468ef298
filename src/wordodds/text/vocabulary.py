"""The terms that a model knows: words, word n-grams and character n-grams, each kind in sorted order."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from wordodds.runtime.kernels import i64, kernel
from wordodds.runtime.rows import renumbering
from wordodds.text.words import Words

u64 = np.uint64


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Nodes are numbered through the words, the bigrams, the trigrams and so on, then the character n-grams.

    An n-gram is the node of its first n-1 words, in the high half of a key, and its last word, in the low half.
    A node is a term, with a column, unless it was pruned and stays only as a part of a longer term.
    """

    words: Words
    grams: np.ndarray = field(default_factory=lambda: np.empty(0, u64))
    chars: Words = field(default_factory=lambda: Words.of([]))
    is_term: np.ndarray | None = None  # None if every node is one.

    @property
    def nodes(self) -> int:
        return self.words.size + len(self.grams) + self.chars.size

    @cached_property
    def size(self) -> int:
        return self.nodes if self.is_term is None else int(self.is_term.sum())

    @cached_property
    def columns(self) -> np.ndarray:
        """Each node's column, or -1."""
        return np.arange(self.nodes, dtype=np.int32) if self.is_term is None else renumbering(self.is_term)

    @cached_property
    def levels(self) -> list[int]:
        """The first node of each length of n-gram, then the first character n-gram."""
        edges = [0, self.words.size]
        while (end := edges[1] + int(np.searchsorted(self.grams, u64(edges[-1] << 32)))) > edges[-1]:
            edges.append(end)
        return edges

    @property
    def first_gram(self) -> int:
        """The first column past the single words."""
        return self._terms_before(self.words.size)

    @cached_property
    def first_char(self) -> int:
        """The first column past the words and their n-grams."""
        return self._terms_before(self.words.size + len(self.grams))

    def names(self, columns: np.ndarray | None = None) -> list[str]:
        """The terms in these columns. A character n-gram is in brackets, with a space for a word's edge."""
        nodes = self._term_nodes() if columns is None else self._term_nodes()[columns]
        names = np.empty(len(nodes), object)
        is_word, is_char = nodes < self.words.size, nodes >= self.levels[-1]
        names[is_word] = self.words.take(nodes[is_word]).strings()
        names[is_char] = [f"[{gram}]" for gram in self.chars.take(nodes[is_char] - self.levels[-1]).strings()]
        if (is_gram := ~is_word & ~is_char).any():
            paths = self.paths(nodes[is_gram])
            used, places = np.unique(paths, return_inverse=True)
            spelt = np.array([" " + word for word in self.words.take(np.maximum(used, 0)).strings()], object)
            spelt[used < 0] = ""
            names[is_gram] = [name[1:] for name in spelt[places.reshape(paths.shape)].sum(axis=1)]
        return names.tolist()

    def paths(self, nodes: np.ndarray) -> np.ndarray:
        """The words of each word or n-gram node, from the left, padded with -1."""
        depths = np.searchsorted(self.levels, nodes, side="right") - 1
        paths, nodes = np.full((len(nodes), len(self.levels) - 1), -1), nodes.copy()
        for depth in range(paths.shape[1] - 1, 0, -1):
            here = depths >= depth
            nodes[here], paths[here, depth] = _halves(self.grams[nodes[here] - self.words.size])
        paths[:, 0] = nodes
        return paths

    def alphabetical(self) -> np.ndarray:
        """Each column's place when every n-gram follows its first words. Character n-grams stay last."""
        descendants, before = np.ones(self.nodes, np.int32), np.zeros(self.nodes, np.int32)
        if self.is_term is not None:
            descendants[:] = self.is_term
        _preorder(self.grams, self.words.size, descendants.copy(), descendants, before)
        return before[self._term_nodes()]

    def subset(self, kept: np.ndarray) -> "Vocabulary":
        """Only the columns in a mask. Nothing of the others remains, unless a kept n-gram is made of it."""
        is_term = np.zeros(self.nodes, bool)
        is_term[self._term_nodes()] = kept
        needed, first, last = is_term.copy(), self.words.size, self.levels[-1]
        for low, high in reversed(list(pairwise(self.levels[1:]))):
            for part in _halves(self.grams[low - first : high - first][needed[low:high]]):
                needed[part] = True
        return Vocabulary(
            self.words.take(np.flatnonzero(needed[:first])),
            _moved(self.grams[needed[first:last]], renumbering(needed)),
            self.chars.take(np.flatnonzero(needed[last:])),
            None if np.array_equal(needed, is_term) else is_term[needed],
        )

    def union(self, other: "Vocabulary") -> tuple["Vocabulary", np.ndarray, np.ndarray]:
        """The terms of either, and where each one's columns went."""
        maps = [np.empty(side.nodes, np.int32) for side in (self, other)]
        words, maps[0][: self.words.size], maps[1][: other.words.size] = self.words.union(other.words)
        grams, size = np.empty(len(self.grams) + len(other.grams), u64), 0
        for depth in range(1, max(len(self.levels), len(other.levels)) - 1):
            (left, mine), (right, theirs) = self._level(depth, maps[0]), other._level(depth, maps[1])
            size = _merge_keys(left, right, mine, theirs, grams, size, words.size)
        chars, *char_maps = self.chars.union(other.chars)
        for side, mapping, places in zip((self, other), maps, char_maps, strict=True):
            mapping[side.levels[-1] :] = places + (words.size + size)
        united = Vocabulary(words, grams[:size], chars)
        if self.is_term is None and other.is_term is None:
            return united, maps[0], maps[1]
        mine, theirs = maps[0][self._term_nodes()], maps[1][other._term_nodes()]
        is_term = np.zeros(united.nodes, bool)
        is_term[mine] = is_term[theirs] = True
        united = Vocabulary(words, united.grams, chars, is_term)
        return united, united.columns[mine], united.columns[theirs]

    def places_in(self, other: "Vocabulary") -> np.ndarray:
        """Each column's column in the other vocabulary, or -1. The time follows this vocabulary's size."""
        mapping = np.full(self.nodes, -1, np.int32)
        mapping[: self.words.size] = self.words.places_in(other.words)
        for depth in range(1, min(len(self.levels), len(other.levels)) - 1):
            keys, places = self._level(depth, mapping)
            _find_keys(keys, other.grams, other.words.size, places)
        chars = self.chars.places_in(other.chars)
        mapping[self.levels[-1] :] = np.where(chars < 0, -1, chars + other.levels[-1])
        nodes = mapping[self._term_nodes()]
        return nodes if other.is_term is None else np.where(nodes < 0, np.int32(-1), other.columns[nodes])

    def _level(self, depth: int, mapping: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The keys of one length of n-gram, with their parts renumbered, and their own part of the mapping."""
        low, high = self.levels[depth : depth + 2] if depth + 2 <= len(self.levels) else self.levels[-1:] * 2
        return _moved(self.grams[low - self.words.size : high - self.words.size], mapping), mapping[low:high]

    def _term_nodes(self) -> np.ndarray:
        return np.arange(self.nodes) if self.is_term is None else np.flatnonzero(self.is_term)

    def _terms_before(self, node: int) -> int:
        return node if self.is_term is None else int(self.is_term[:node].sum())


def _halves(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's prefix and last word."""
    pairs = keys.view(np.int32).reshape(-1, 2)
    return pairs[:, 1], pairs[:, 0]


def _moved(keys: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    return mapping[keys.view(np.int32)].view(u64)


@kernel
def _merge_keys(
    left: np.ndarray,
    right: np.ndarray,
    left_places: np.ndarray,
    right_places: np.ndarray,
    merged: np.ndarray,
    size: int,
    first_node: int,
) -> int:
    one = two = 0
    end = ~u64(0)
    while one < len(left) or two < len(right):
        a, b = left[u64(one)] if one < len(left) else end, right[u64(two)] if two < len(right) else end
        merged[u64(size)] = min(a, b)
        if one < len(left):
            left_places[u64(one)] = first_node + size
        if two < len(right):
            right_places[u64(two)] = first_node + size
        one, two, size = one + i64(a <= b), two + i64(b <= a), size + 1
    return size


@kernel
def _find_keys(keys: np.ndarray, among: np.ndarray, first_node: int, places: np.ndarray) -> None:
    """Both lists are sorted, so each search gallops on from the last. A key with a part of -1 is not there."""
    low = 0
    for index in range(len(keys)):
        key, reach, places[index] = keys[index], 1, -1
        if key & u64(0x8000000080000000):
            continue
        while low + reach <= len(among) and among[u64(low + reach - 1)] < key:
            low, reach = low + reach, 2 * reach
        while reach > 1:
            reach //= 2
            low += reach * (low + reach <= len(among) and among[u64(low + reach - 1)] < key)
        if low < len(among) and among[u64(low)] == key:
            places[index] = first_node + low


@kernel
def _preorder(grams: np.ndarray, words: int, own: np.ndarray, below: np.ndarray, before: np.ndarray) -> None:
    """Count the terms `before` each node in a walk of the tree of prefixes. `own` is 1 for a term."""
    for gram in range(len(grams) - 1, -1, -1):
        below[grams[gram] >> u64(32)] += below[words + gram]
    roots, previous, at = 0, -1, 0
    for node in range(len(before)):
        if words <= node < words + len(grams):
            parent = i64(grams[node - words] >> u64(32))
            if parent != previous:
                previous, at = parent, before[parent] + own[parent]
            before[node], at = at, at + below[node]
        else:
            before[node], roots = roots, roots + below[node]
