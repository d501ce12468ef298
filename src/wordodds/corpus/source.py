"""Opening data of any format as one stream of texts and labels."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordodds.corpus import limits
from wordodds.corpus.arrays import numpy_column, present, string_offsets, text_scalar
from wordodds.corpus.batch import Batch, conformed, filled, labels_of, shared_schema, texts_of
from wordodds.corpus.columns import Choice, Labels, choose_columns, shown
from wordodds.corpus.formats.detect import open_tables
from wordodds.corpus.formats.table import Layout, NoRows, Table, no_rows
from wordodds.corpus.inputs import RowError
from wordodds.corpus.options import Columns, ReadOptions
from wordodds.runtime.errors import WordoddsError, WrongTypeError, one_of
from wordodds.runtime.files import PathLike
from wordodds.runtime.notes import note, plural, warn
from wordodds.runtime.threads import read_ahead

__all__ = ["Batch", "Columns", "Layout", "ReadOptions", "Source", "listed", "open_data", "path_names"]

_DEFAULTS = ReadOptions()


def open_data(
    paths: PathLike | Sequence[PathLike],
    options: ReadOptions = _DEFAULTS,
    *,
    labels: Labels = "required",
    remembered: Columns | None = None,
    quiet: bool = False,
) -> "Source":
    """Find how to read files, folders or standard input (`-`), looking only at the start of each."""
    one_of("labels", labels, ("required", "optional", "none"))
    names = path_names(paths)
    expected = [*options.text, options.label, options.group]
    if remembered and remembered.width is None:
        expected += [*remembered.text, remembered.label]
    known = [name for name in expected if isinstance(name, str) and not name.isdecimal()]
    return Source(open_tables(names, options, labels, known), options, labels, remembered, quiet)


def path_names(paths: Any, expected: str = "a path or a list of paths") -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    # Going through a DataFrame would give the names of its columns.
    names: list[Any] = (
        list(given) if isinstance(given, Iterable) and not hasattr(given, "columns") else [None]
    )
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise WrongTypeError(f"Expected {expected}, not {type(paths).__name__}.")
    if not names or names.count("-") > 1:
        raise WordoddsError("Give at least one file or folder, and standard input (-) at most once.")
    return list(map(os.fspath, names))


def listed(names: Sequence[str]) -> str:
    """Some files, for a message."""
    return names[0] if len(names) == 1 else f"{names[0]} and {plural(len(names) - 1, 'more file')}"


class Source:
    """Data whose layout is known. Set `needs_labels` to leave out rows without a label."""

    def __init__(
        self,
        tables: list[Table],
        options: ReadOptions,
        labels: Labels,
        remembered: Columns | None,
        quiet: bool,
    ) -> None:
        self.options, self.needs_labels = options, labels == "required"
        self._said: set[str] = set()
        self.left_out = Counter[str]()  # By fault, in the last reading.
        first = choose_columns(tables[0], options, labels, remembered)
        separator = options.label_separator or (remembered.label_separator if remembered else None)
        width = len(tables[0].names) if tables[0].header is False else None
        self.columns = Columns(first.text, first.label, separator, width)
        self.labelled = first.label is not None
        # Later files must be labelled if the first is; if it is not, their labels have no use.
        later: Labels = "required" if self.labelled else "none"
        like = self.columns if self.labelled or remembered is None else remembered
        self._parts = [
            (tables[0], first),
            *((table, choose_columns(table, options, later, like)) for table in tables[1:]),
        ]
        self.multi_label = self.labelled and (
            separator is not None or any(choice.label in table.lists for table, choice in self._parts)
        )
        self.name = listed([table.name for table in tables])
        self.size = sum(table.size for table in tables) if options.limit is None else None
        if not quiet:
            note(f"Reading {self.name}: {self.description}.")

    @property
    def description(self) -> str:
        """Where the texts and labels come from."""
        return "; then ".join(list({_described(*part): None for part in self._parts})[:3])

    @property
    def layouts(self) -> list[Layout]:
        return [table.layout() for table, _ in self._parts]

    @property
    def label_description(self) -> str:
        """Where the labels come from, for a message: `column 'label' of reviews.csv`."""
        table, choice = self._parts[0]
        return table.label_origin or f"column {shown(table, choice.label or table.names[0])} of {self.name}"

    @cached_property
    def schema(self) -> pa.Schema:
        """That of every `Batch.table`."""
        return shared_schema([table.schema() for table, _ in self._parts])

    def batches(self, *, for_output: bool = False) -> Iterator[Batch]:
        """The rows that can be used or, `for_output`, all rows. The next batch is read ahead."""
        every = self._every_row(for_output)
        return read_ahead(every if for_output else self._usable(every))

    def _every_row(self, for_output: bool) -> Iterator[Batch]:
        schema = self.schema if for_output else None
        done, room = 0, self.size or 0
        for table, choice in self._parts:
            needed = [name for name in (*choice.text, choice.label, choice.group, *choice.spill) if name]
            before = done
            try:
                with closing(table.pieces(needed, for_output)) as pieces:  # type: ignore[type-var]
                    for rows, size in pieces:
                        if self.options.limit is not None:
                            rows = rows.slice(0, self.options.limit - done)
                        size = min(size, room) if self.size else size
                        room -= size
                        batch = self._batch(table, choice, rows, schema, done, size)
                        too_long = np.diff(string_offsets(batch.texts)) > limits.MOST_TEXT_BYTES
                        if too_long.any():
                            done += int(too_long.argmax())
                            raise RowError(limits.TOO_LONG)
                        done += len(batch)
                        if len(batch):
                            yield batch
                        if done == self.options.limit:
                            return
            except RowError as error:
                raise error.at(table.name, done - before + 1) from None
            finally:
                self._pass_on_warnings(table)
            if done == before and len(self._parts) > 1:
                self._warn(f"{table.name} has no rows of data.")
        if not done:
            raise no_rows(self.name)

    def _batch(
        self,
        table: Table,
        choice: Choice,
        rows: pa.RecordBatch,
        schema: pa.Schema | None,
        done: int,
        size: int,
    ) -> Batch:
        texts = texts_of(rows, choice, table.delimiter)
        labels = None
        if choice.label is not None:
            labels = labels_of(rows.column(choice.label), self.columns.label_separator, self.multi_label)
        groups = None if choice.group is None else filled(rows.column(choice.group))
        numbers = np.arange(done + 1, done + 1 + rows.num_rows)
        return Batch(
            texts, labels, groups, None if schema is None else conformed(rows, schema), numbers, size
        )

    def _usable(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        self.left_out = counts = Counter[str]()
        first: dict[str, int] = {}
        used = 0
        for batch in batches:
            kept = np.ones(len(batch), bool)
            for fault, rows in self._faults(batch):
                if (rows := rows & kept).any():
                    counts[fault] += int(rows.sum())
                    first.setdefault(fault, int(batch.rows[rows.argmax()]))
                    kept &= ~rows
            used += int(kept.sum())
            if kept.any():
                yield batch.keep(kept)
        faults = " and ".join(
            f"{plural(count, 'row')} {fault} ({'row' if count == 1 else 'the first is row'} {first[fault]:,})"
            for fault, count in counts.items()
        )
        if not used:
            raise NoRows(
                f"No row of {self.name} can be used: it has {faults}, with {_described(*self._parts[0])}."
                " Check the file, or choose columns with --text and --label."
            )
        if faults:
            self._warn(f"Left out {faults} of {self.name}.")

    def _faults(self, batch: Batch) -> Iterator[tuple[str, np.ndarray]]:
        yield "without text", ~present(batch.texts)
        if batch.labels is None:
            return
        if self.needs_labels:
            yield "without a label", ~present(batch.labels)
        if self._parts[0][0].header and self.columns.label and not self.multi_label:
            echo = _equal(batch.labels, self.columns.label)
            if echo.any():
                yield "repeating the header", echo & _equal(batch.texts, "\n".join(self.columns.text))

    def _pass_on_warnings(self, table: Table) -> None:
        if table.source and table.source.guessed:
            self._warn(
                f"{table.name} is not valid UTF-8, and was read as {table.source.encoding}."
                " If that is wrong, add --encoding."
            )
        if table.warning:
            self._warn(table.warning)

    def _warn(self, message: str) -> None:
        if message not in self._said:  # Data is often read more than once.
            self._said.add(message)
            warn(message)


def _equal(strings: pa.Array, value: str) -> np.ndarray:
    return numpy_column(pc.equal(strings, text_scalar(value))) & present(strings)


def _described(table: Table, choice: Choice) -> str:
    if table.fixed:
        parts = [table.text_origin]
    else:
        columns = " + ".join(shown(table, name) for name in choice.text)
        spilled = any(cell for name in choice.spill for cell in table.sample(name))
        parts = [f"text from column {columns}" + " and the unnamed columns after it" * spilled]
    if choice.label is not None:
        parts.append(f"labels from {table.label_origin or 'column ' + shown(table, choice.label)}")
    if choice.group is not None:
        parts.append(f"groups from column {shown(table, choice.group)}")
    remarks = [
        table.sheet and f"sheet {table.sheet!r}",
        table.header is False and "no header",
        table.title_rows and f"{plural(table.title_rows, 'title row')} skipped",
        table.remark,
    ]
    aside = ", ".join(remark for remark in remarks if isinstance(remark, str))
    return ", ".join(parts) + (f" ({aside})" if aside else "")
