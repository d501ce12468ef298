"""The pieces of the data that workers read for themselves: files, or the partitions of a Dask DataFrame."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.classifier.intake import FileLabels, from_python
from wordodds.corpus.columns import Labels
from wordodds.corpus.formats.detect import table_paths
from wordodds.corpus.formats.table import NoRows, no_rows
from wordodds.corpus.inputs import reading
from wordodds.corpus.limits import MOST_CLASSES
from wordodds.corpus.options import Columns, ReadOptions
from wordodds.corpus.source import listed, open_data, path_names
from wordodds.corpus.texts import Texts
from wordodds.methods.targets import class_array, encode_labels, sorted_classes
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import is_device
from wordodds.runtime.notes import note, plural, warn
from wordodds.validation.sampling import Labelled


class FrameLabels:
    """What `FileLabels` is for files: here labels are Python's, and are never folded."""

    def __init__(self, known: np.ndarray | None = None) -> None:
        self._codes = {label: code for code, label in enumerate([] if known is None else known.tolist())}

    def codes_of(self, labels: list[Any]) -> np.ndarray:
        return np.array([self._codes.setdefault(label, len(self._codes)) for label in labels], np.int32)

    def merge(self, other: "FrameLabels") -> np.ndarray:
        return self.codes_of(other.labels())

    def labels(self) -> list[Any]:
        return list(self._codes)

    def sorted(self) -> tuple[np.ndarray, np.ndarray]:
        classes = sorted_classes(self.labels())
        return class_array(classes), np.argsort([self._codes[label] for label in classes]).astype(np.int32)


@dataclass(frozen=True)
class Files:
    """How to read partitions that are lists of paths."""

    options: ReadOptions
    columns: Columns
    name: str
    label_description: str

    def new_labels(self, known: np.ndarray | None) -> FileLabels:
        return FileLabels(known)

    def check(self, labels: Any, rows: int) -> None:
        """Refuse labels from which nothing can be learned."""
        labels.index.check(self.label_description)

    def labelled(self, _: int, paths: list[str], labels: Any, tally: Counter[str]) -> Iterator[Labelled]:
        """The rows that can be used. The others are added to `tally`, by their fault."""
        source = None
        try:
            source = open_data(paths, self.options, remembered=self.columns, quiet=True)
            yield from labels.batches(source)
        except NoRows as error:  # Other partitions may have some.
            warn(str(error))
        tally.update(source.left_out if source else ())

    def unlabelled(self, paths: list[str]) -> Iterator[tuple[pa.RecordBatch, Texts]]:
        try:
            source = open_data(paths, self.options, labels="none", remembered=self.columns, quiet=True)
            for batch in source.batches(for_output=True):
                yield batch.table, Texts.of(batch.texts)
        except NoRows as error:
            warn(str(error))


@dataclass(frozen=True)
class Frames:
    """How to read partitions that are pandas DataFrames."""

    options: ReadOptions
    columns: Columns
    name: str = "the DataFrame"

    def new_labels(self, known: np.ndarray | None) -> FrameLabels:
        return FrameLabels(known)

    def check(self, labels: Any, rows: int) -> None:
        if len(found := labels.labels()) < 2:
            raise WordoddsError(
                f"Column {self.columns.label!r} holds only one class, {found[0]!r}, and at least two are needed."
            )
        if len(found) > MOST_CLASSES or (rows >= 20 and len(found) >= 0.9 * rows):
            raise WordoddsError(
                f"Column {self.columns.label!r} holds {len(found):,} classes in {plural(rows, 'row')}, so it probably "
                "holds ids, amounts or the text itself. Choose the column of classes with label=."
            )

    def labelled(self, number: int, frame: Any, labels: Any, tally: Counter[str]) -> Iterator[Labelled]:
        texts, given, group = self._texts(frame), frame[self.columns.label], self.options.group
        blank, unlabelled = texts.blank(), encode_labels(given)[1].codes < 0
        faults = +Counter(
            {"without text": int(blank.sum()), "without a label": int((unlabelled & ~blank).sum())}
        )
        tally.update(faults)
        if faults:
            left_out = " and ".join(f"{plural(count, 'row')} {fault}" for fault, count in faults.items())
            warn(f"Left out {left_out} of partition {number}.")
        if (kept := ~blank & ~unlabelled).any():
            classes, rows = from_python(
                texts[kept], given[kept], None if group is None else frame[group][kept]
            )
            rows.numbers[:] = np.flatnonzero(kept) + 1
            yield rows.renamed(labels.codes_of(classes.tolist()), len(labels.labels()))

    def unlabelled(self, frame: Any) -> Iterator[tuple[pa.RecordBatch, Texts]]:
        named = any(name is not None for name in frame.index.names)  # Such an index holds the rows' ids.
        table = pa.Table.from_pandas(frame, preserve_index=named).replace_schema_metadata()
        texts, done = self._texts(frame), 0
        for rows in table.to_batches():
            yield rows, texts[done : done + len(rows)]
            done += len(rows)

    def _texts(self, frame: Any) -> Texts:
        first, *others = (frame[name] for name in self.columns.text)
        if others:
            first = first.astype("string").str.cat([other.astype("string") for other in others], "\n", "")
        return Texts.of(first)


def partitions_of(
    data: Any, options: ReadOptions, labels: Labels, remembered: Columns | None
) -> tuple[list[Any], Files | Frames]:
    """Lists of paths, or the delayed partitions of a Dask DataFrame; and how to read them."""
    if options.limit is not None or options.label_file is not None:
        raise WordoddsError(
            "--limit and --label-file count rows across files, which workers cannot. Leave out --cluster."
        )
    if hasattr(data, "to_delayed") and hasattr(data, "columns"):
        return _frames(data, options, labels, remembered)
    return _files(path_names(data, "paths or a Dask DataFrame"), options, labels, remembered)


def _frames(
    data: Any, options: ReadOptions, labels: Labels, remembered: Columns | None
) -> tuple[list[Any], Frames]:
    for option in fields(options):
        if option.name not in ("text", "label", "group") and getattr(options, option.name) is not None:
            raise WordoddsError(f"{option.name} is for files. A DataFrame takes text, label and group.")
    data = data.rename(columns=str)
    like = remembered if remembered and set(remembered.text) <= set(data.columns) else Columns()
    label = like.label or "label" if options.label is None else str(options.label)
    columns = Columns(tuple(map(str, options.text)) or like.text, label)
    group = None if options.group is None else str(options.group)
    needed = [*columns.text, *([label, *filter(None, [group])] if labels == "required" else [])]
    if missing := [name for name in needed if name not in data.columns]:
        raise WordoddsError(
            f"There is no column {missing[0]!r}, only {list(data.columns)}. Name them with text= and label=."
        )
    if labels == "required":
        data = data[list(dict.fromkeys(needed))]
    return data.to_delayed(), Frames(ReadOptions(group=group), columns)


def _files(
    given: list[str], options: ReadOptions, labels: Labels, remembered: Columns | None
) -> tuple[list[Any], Files]:
    for path in given:
        if path == "-" or is_device(path):
            raise WordoddsError("A cluster needs files that every worker can read, and cannot read a pipe.")
        with reading(path):
            os.stat(path)
    paths = [os.path.abspath(part) for path in given for part in table_paths(path, labels)]
    for first in range(len(paths)):
        with suppress(NoRows):
            source = open_data(
                paths[first : first + 2], options, labels=labels, remembered=remembered, quiet=True
            )
            break
    else:
        raise no_rows(listed(given))
    name = (
        listed(given) if len(given) > 1 or len(paths) == 1 else f"{plural(len(paths), 'file')} in {given[0]}"
    )
    note(f"Reading {name}: {source.description}.")
    source.name = name
    # Where the classes are the names of the files, only a reader of them all can tell which part of a name.
    together = source.labelled and source.layouts[0].format == "lines"
    parts = [paths] if together else [[path] for path in paths]
    return parts, Files(options, source.columns, name, source.label_description)
