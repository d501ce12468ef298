"""The pieces of the data that workers read for themselves: files, or the partitions of a Dask DataFrame."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from wordodds.classifier.intake import FileLabels, from_python
from wordodds.corpus.options import Columns, ReadOptions
from wordodds.corpus.source import Source, open_data
from wordodds.corpus.texts import Texts
from wordodds.methods.targets import class_array, sorted_classes
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import PathLike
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
class Reading:
    """How to read every partition. A partition is a path or a pandas DataFrame."""

    options: ReadOptions
    columns: Columns
    source: Source | None = (
        None  # The first file, as the caller's machine sees it. It is not sent to workers.
    )

    def __reduce__(self) -> Any:
        return Reading, (self.options, self.columns)

    def labelled(
        self, part: Any, known: np.ndarray | None
    ) -> tuple[FileLabels | FrameLabels, Iterator[Labelled]]:
        if isinstance(part, str):
            labels = FileLabels(known)
            return labels, labels.batches(open_data(part, self.options, remembered=self.columns, quiet=True))
        own, groups = FrameLabels(known), self.options.group
        if part[self.columns.label].isna().all() or self._texts(part).blank().all():
            return own, iter(())
        classes, rows = from_python(
            self._texts(part), part[self.columns.label], None if groups is None else part[groups]
        )
        return own, iter([rows.renamed(own.codes_of(classes.tolist()), len(own.labels()))])

    def unlabelled(self, part: Any) -> Iterator[tuple[pa.RecordBatch, Texts]]:
        if isinstance(part, str):
            source = open_data(part, self.options, labels="none", remembered=self.columns, quiet=True)
            yield from ((batch.table, Texts.of(batch.texts)) for batch in source.batches(for_output=True))
        else:
            table = (
                pa.Table.from_pandas(part, preserve_index=False).replace_schema_metadata().combine_chunks()
            )
            yield (table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)])[0], self._texts(part)

    def _texts(self, frame: Any) -> Texts:
        first, *others = (frame[name] for name in self.columns.text)
        return Texts.of(
            first.astype("string").str.cat([other.astype("string") for other in others], "\n", "")
            if others
            else first
        )


def partitions_of(
    data: Any, options: ReadOptions, labelled: bool, remembered: Columns | None
) -> tuple[list[Any], Reading]:
    """Paths, or the delayed partitions of a Dask DataFrame; and how to read them."""
    if options.limit is not None or options.label_file is not None:
        raise WordoddsError(
            "--limit and --label-file count rows across files, which workers cannot. Leave out --cluster."
        )
    if hasattr(data, "to_delayed"):
        like = remembered or Columns(("text",), "label")
        columns = Columns(tuple(map(str, options.text)) or like.text, str(options.label or like.label))
        if missing := [
            name for name in (*columns.text, *[columns.label] * labelled) if name not in data.columns
        ]:
            raise WordoddsError(
                f"There is no column {missing[0]!r}, only {list(data.columns)}. Name them with text= and label=."
            )
        return data.to_delayed(), Reading(options, columns)
    paths: Sequence[PathLike] = [data] if isinstance(data, str | os.PathLike) else data
    if "-" in paths or not paths:
        raise WordoddsError(
            "A cluster needs files that every worker can read, and cannot read standard input."
        )
    source = open_data(paths[:2], options, labels="required" if labelled else "none", remembered=remembered)
    whole = [os.path.abspath(path) for path in paths]
    if source.columns.label is not None and any(layout.format == "lines" for layout in source.layouts):
        raise WordoddsError(
            "A worker cannot take labels from the names of files. Put them in a column, or leave out --cluster."
        )
    return whole, Reading(options, source.columns, source)
