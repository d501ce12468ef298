"""Counting single words by class in a dense table, which is the fastest way while classes are few."""

import threading

import numpy as np

from wordodds.corpus.texts import Texts
from wordodds.runtime.kernels import kernel
from wordodds.runtime.machine import prefetch
from wordodds.runtime.threads import check_stopped, parallel_map, thread_count
from wordodds.text.analyzer import Analyzer
from wordodds.text.counts import TermCounts
from wordodds.text.ngram_counting import Cells
from wordodds.text.stream import Reader, Tokens, unite
from wordodds.text.vocabulary import Vocabulary

u64 = np.uint64
MOST_DENSE_CLASSES = 32
_CHUNK = 1 << 21  # Bytes of text whose word numbers are still in the cache when they are counted.


def count_words(tokens: Tokens, classes: np.ndarray, with_docs: bool) -> Cells:
    """The cells of a stream's words."""

    def count(share: slice) -> np.ndarray:
        table = _table(tokens.words.size, int(classes.max(initial=0)) + 1, with_docs)
        _count(tokens.ids, tokens.spans[share], classes[share], 0, table)
        return table

    tables = parallel_map(count, tokens.shares())
    return _cells(tables, [np.arange(tokens.words.size, dtype=np.int32)] * len(tables), tokens.words.size)


class WordCounter:
    """Counts words as it reads them, so that no stream is kept. It must be finished within 4 GB of text."""

    def __init__(self, analyzer: Analyzer, with_docs: bool) -> None:
        self._analyzer, self._with_docs = analyzer, with_docs
        self._readers: list[Reader] = []
        self._tables: list[np.ndarray] = []
        self._rows = 0

    def add(self, texts: Texts, classes: np.ndarray) -> None:
        size, lock, width = int(texts.sizes.sum()), threading.Lock(), int(classes.max(initial=0)) + 1
        chunks = texts.ranges(min(_CHUNK, max(size // (8 * thread_count()), _CHUNK // 8)))
        workers, longest = min(thread_count(), len(chunks)), texts.longest
        while len(self._readers) < workers:
            self._readers.append(Reader(self._analyzer.rule, self._analyzer.keep_case, size))
            self._tables.append(_table(0, width, self._with_docs))

        def work(worker: int) -> None:
            reader, ids = self._readers[worker], np.empty(_CHUNK + longest, np.int32)
            while True:
                check_stopped()
                with lock:
                    if not chunks:
                        return
                    rows = slice(*chunks.pop())
                spans = np.empty((rows.stop - rows.start, 2), np.int64)
                reader.read(texts[rows], ids, 0, spans)
                self._tables[worker] = _grown(self._tables[worker], len(reader.seen.store.offsets), width)
                _count(ids, spans, classes[rows], self._rows + rows.start, self._tables[worker])

        parallel_map(work, range(workers))
        self._rows += len(texts)

    def finish(self) -> TermCounts:
        parts = parallel_map(lambda reader: reader.seen.words.sorted(), self._readers)
        self._readers.clear()
        words, maps = unite(parts, self._analyzer.respell)
        return TermCounts(Vocabulary(words), _cells(self._tables, maps, words.size))


def _table(words: int, classes: int, with_docs: bool) -> np.ndarray:
    """For each word and class: occurrences and, if wanted, documents and the last document that had it."""
    return np.zeros((words, classes, 3 if with_docs else 1), np.uint32)


def _grown(table: np.ndarray, words: int, classes: int) -> np.ndarray:
    if words <= table.shape[0] and classes <= table.shape[1]:
        return table
    larger = _table(words, max(classes, table.shape[1]), table.shape[2] > 1)
    larger[: table.shape[0], : table.shape[1]] = table
    return larger


def _cells(tables: list[np.ndarray], maps: list[np.ndarray], words: int) -> Cells:
    with_docs = tables[0].shape[2] > 1
    total = np.zeros((words, max(table.shape[1] for table in tables), 1 + with_docs), np.uint32)
    for table, mapping in zip(tables, maps, strict=True):
        _add_table(table, mapping, total)
    size = int(np.count_nonzero(total[:, :, 0]))
    out = Cells.empty(words, size + 1, with_docs)
    _compress(total, out)
    return Cells(out.starts, *(part[:size] for part in out[1:]))


@kernel
def _count(
    ids: np.ndarray, spans: np.ndarray, classes: np.ndarray, first_row: int, table: np.ndarray
) -> None:
    for row in range(len(spans)):
        label, stamp = u64(classes[row]), np.uint32(first_row + row + 1)
        for at in range(u64(spans[row, 0]), u64(spans[row, 1])):
            word = np.uint32(ids[at])
            table[word, label, 0] += 1
            if table.shape[2] > 1:
                table[word, label, 1] += table[word, label, 2] != stamp
                table[word, label, 2] = stamp


@kernel
def _add_table(table: np.ndarray, places: np.ndarray, total: np.ndarray) -> None:
    for word in range(len(places)):
        prefetch(total, places[min(word + 16, len(places) - 1)] * total.shape[1] * total.shape[2])
        if places[word] >= 0:
            for label in range(table.shape[1]):
                for kind in range(total.shape[2]):
                    total[np.uint32(places[word]), label, kind] += table[word, label, kind]


@kernel
def _compress(total: np.ndarray, out: Cells) -> None:
    size = u64(0)
    for word in range(total.shape[0]):
        for label in range(total.shape[1]):
            out.classes[size], out.counts[size] = label, total[word, label, 0]
            if len(out.docs):
                out.docs[size] = total[word, label, 1]
            size += u64(total[word, label, 0] > 0)
        out.starts[word + 1] = size
