"""Data as Python lists."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypedDict, Unpack

from wordodds.corpus.labels import LabelIndex
from wordodds.corpus.source import Batch, Columns, ReadOptions, Source, open_data
from wordodds.runtime.files import PathLike
from wordodds.runtime.notes import warn


class Options(TypedDict, total=False):
    """The keywords of `read` and `read_batches`. A column is a name, or a number counted from 1."""

    text: str | int | Sequence[str | int] | None
    label: str | int | None
    label_file: PathLike | None
    label_separator: str | None
    group: str | int | None
    encoding: str | None
    sheet: str | int | None
    limit: int | None
    delimiter: str | None
    header: bool | None


@dataclass
class Corpus:
    """Texts, with a label or a list of labels for each if the data has them."""

    texts: list[str] = field(repr=False)
    labels: list[str] | list[list[str]] | None = field(repr=False)
    groups: list[str | None] | None = field(repr=False)
    columns: Columns

    def __len__(self) -> int:
        return len(self.texts)


def read(paths: PathLike | Sequence[PathLike], **options: Unpack[Options]) -> Corpus:
    """Read files, folders or standard input (`-`). Each class comes under its commonest spelling."""
    source, index = _open(paths, options), LabelIndex(most=math.inf)
    corpus = _corpus(source, source.batches(), index, [])
    if source.options.limit is not None and len(index) == 1:
        warn(
            f"The first {source.options.limit:,} rows of {source.name} hold only one class. Raise the limit."
        )
    index.note_spellings()
    return corpus


def read_batches(paths: PathLike | Sequence[PathLike], **options: Unpack[Options]) -> Iterator[Corpus]:
    """As `read`, some megabytes at a time. A class keeps the spelling that it had in its first batch."""
    source, index = _open(paths, options), LabelIndex(most=math.inf)
    names: list[str] = []
    return (_corpus(source, [batch], index, names) for batch in source.batches())


def _open(paths: PathLike | Sequence[PathLike], options: Any) -> Source:
    source = open_data(paths, ReadOptions(**options), labels="optional")
    source.needs_labels = source.labelled
    return source


def _corpus(source: Source, batches: Iterable[Batch], index: LabelIndex, names: list[str]) -> Corpus:
    """New classes are added to `names`, whose earlier spellings stand."""
    texts: list[str] = []
    groups: list[str | None] = []
    codes: list[Any] = []
    for batch in batches:
        texts += batch.texts.to_pylist()
        groups += [] if batch.groups is None else batch.groups.to_pylist()
        if source.multi_label:
            offsets, flat = (part.tolist() for part in index.encode_lists(batch.labels))
            codes += [flat[start:end] for start, end in pairwise(offsets)]
        elif source.labelled:
            codes += index.encode(batch.labels).tolist()
    names += index.names[len(names) :]
    labels: Any = [[names[code] for code in row] if source.multi_label else names[row] for row in codes]
    return Corpus(texts, labels if source.labelled else None, groups or None, source.columns)
