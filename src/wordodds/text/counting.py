"""From texts and their classes to a table of term counts, a block at a time and within a memory budget."""

from dataclasses import replace

import numpy as np

from wordodds.corpus.texts import Texts
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.notes import warn
from wordodds.text.analyzer import Analyzer
from wordodds.text.char_ngrams import char_ngrams_of
from wordodds.text.counts import TermCounts, cells_of
from wordodds.text.encoding import matrix_of
from wordodds.text.ngram_counting import Cells, count_level, longer_prefixes
from wordodds.text.stream import Tokens
from wordodds.text.vocabulary import Vocabulary
from wordodds.text.word_counting import MOST_DENSE_CLASSES, WordCounter, count_words


def count_stream(
    tokens: Tokens, ngrams: int, classes: np.ndarray | None = None, with_docs: bool = False
) -> TermCounts:
    """Count the words of a stream, which must all occur in it, and their n-grams."""
    classes = np.zeros(len(tokens.spans), np.int32) if classes is None else classes
    prefixes, level, grams = tokens.ids, (0, tokens.words.size), [np.empty(0, np.uint64)]
    if classes.max(initial=0) < MOST_DENSE_CLASSES:
        cells = count_words(tokens, classes, with_docs)
    else:
        _, cells = count_level(tokens, prefixes, level, 0, classes, with_docs, Cells.empty(0, 0, with_docs))
    for reach in range(1, ngrams):
        if reach > 1:
            prefixes = longer_prefixes(tokens, prefixes, reach - 1, grams[-1], level[0])
        keys, cells = count_level(tokens, prefixes, level, reach, classes, with_docs, cells)
        grams.append(keys)
        level = (level[1], level[1] + len(keys))
    return TermCounts(Vocabulary(tokens.words, grams[-1] if ngrams <= 2 else np.concatenate(grams)), cells)


def vocabulary_of(tokens: Tokens, analyzer: Analyzer) -> Vocabulary:
    """Every term of a stream."""
    plain = (
        Vocabulary(tokens.words) if analyzer.ngrams == 1 else count_stream(tokens, analyzer.ngrams).vocabulary
    )
    return with_chars(plain, tokens, analyzer)


def with_chars(vocabulary: Vocabulary, tokens: Tokens, analyzer: Analyzer) -> Vocabulary:
    """A vocabulary of words and their n-grams, plus the stream's character n-grams if the analyzer has them."""
    if analyzer.char_ngrams is None:
        return vocabulary
    chars, is_term = char_ngrams_of(tokens.words, analyzer.char_ngrams), vocabulary.is_term
    return replace(
        vocabulary,
        chars=chars,
        is_term=None if is_term is None else np.r_[is_term, np.ones(chars.size, bool)],
    )


def within_budget(table: TermCounts) -> tuple[TermCounts, float]:
    """A table that has outgrown its share of the budget, less its rarest terms; and the largest count dropped.

    This is lossy counting (Manku and Motwani, 2002). A term that returns starts from zero, so no count is short by
    more than the sum of those largest counts.
    """
    if table.nbytes <= _table_room():
        return table, 0.0
    totals = table.totals()
    floor = float(np.quantile(totals, 1 - _table_room() / 2 / table.nbytes, method="lower"))
    return table.subset(totals > floor), floor


def warn_of_shortfall(shortfall: float) -> None:
    if shortfall:
        warn(
            "The terms did not fit the memory budget, so the rarest were dropped on the way. No count is short "
            f"by more than {shortfall:,.0f}. A larger memory budget keeps them all."
        )


def _table_room() -> int:
    """Adding two tables, or making a model of one, takes several times its size."""
    return memory_budget() // 7


class TermCounter:
    """Adds up the counts of any number of batches. `shortfall` is the most that any count lost to the budget."""

    def __init__(self, analyzer: Analyzer, with_docs: bool) -> None:
        self.analyzer, self.with_docs, self.shortfall = analyzer, with_docs, 0.0
        cost = 30 * analyzer.ngrams + 300 * bool(analyzer.char_ngrams)  # Bytes at work for a byte of text.
        self._block = max(min(memory_budget() // cost, 1 << 28 if analyzer.ngrams > 1 else 1 << 29), 1 << 16)
        self._tables: list[TermCounts] = []
        self._waiting: list[tuple[Texts, np.ndarray, np.ndarray | None]] = []
        self._words: WordCounter | None = None
        self._bytes = 0

    def add(self, texts: Texts, classes: np.ndarray, weights: np.ndarray | None = None) -> None:
        analyzer = self.analyzer
        plain = analyzer.ngrams == 1 and not (analyzer.char_ngrams or analyzer.stem) and weights is None
        for rows in (slice(*run) for run in texts.ranges(self._block)):
            part = texts[rows]
            size = int(part.sizes.sum())
            if self._bytes + size > self._block:
                self._end_block()
            self._bytes += size
            if plain and classes[rows].max(initial=0) < MOST_DENSE_CLASSES:
                self._words = self._words or WordCounter(analyzer, self.with_docs)
                self._words.add(analyzer.presplit(part), classes[rows])
            else:
                self._waiting.append((part, classes[rows], None if weights is None else weights[rows]))

    def finish(self) -> TermCounts:
        self._end_block()
        while len(self._tables) > 1:
            self._tables.append(self._tables.pop() + self._tables.pop())
        warn_of_shortfall(self.shortfall)
        return self._tables.pop() if self._tables else count_stream(self.analyzer.read(Texts.of([])), 1)

    def _end_block(self) -> None:
        tables, self._bytes = self._tables, 0
        if self._words is not None:
            tables.append(self._words.finish())
            self._words = None
        if self._waiting:
            tables.append(self._count_waiting())
        # Only tables of like size are added, so that the work stays in proportion to the text.
        while len(tables) > 1 and (tables[-2].nbytes < 2 * tables[-1].nbytes or self._crowded()):
            tables.append(tables.pop() + tables.pop())
        if self._crowded():
            tables[0], lost = within_budget(tables[0])
            self.shortfall += lost

    def _crowded(self) -> bool:
        return sum(table.nbytes for table in self._tables) > _table_room()

    def _count_waiting(self) -> TermCounts:
        texts, labels, weights = zip(*self._waiting, strict=True)
        self._waiting.clear()
        tokens, classes = self.analyzer.read(Texts.join(texts)), np.concatenate(labels)
        del texts
        if weights[0] is None and self.analyzer.char_ngrams is None:
            return count_stream(tokens, self.analyzer.ngrams, classes, self.with_docs)
        vocabulary = vocabulary_of(tokens, self.analyzer)
        matrix = matrix_of(tokens, vocabulary, self.analyzer.char_ngrams)
        return TermCounts(
            vocabulary, cells_of(matrix, classes, None if weights[0] is None else np.concatenate(weights))
        )
