"""Choosing the text and label columns: as told, as remembered, by name, or by content."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from wordodds.corpus.cells import Cells
from wordodds.corpus.formats.table import Table
from wordodds.corpus.names import LABEL_NAMES, TEXT_NAMES, is_id_name, name_key, numbered, same_name
from wordodds.corpus.options import Columns, ReadOptions
from wordodds.runtime.errors import WordoddsError

Labels = Literal["required", "optional", "none"]
# A column this many times as long as any other is the document; the others are its title, author and so on.
_CLEARLY_LONGER = 3
_MOST_LISTED = 12


class Choice(NamedTuple):
    """Columns of one table. `spill` are unnamed ones into which delimiters pushed the end of some texts."""

    text: tuple[str, ...]
    spill: tuple[str, ...]
    label: str | None
    group: str | None


def choose_columns(table: Table, options: ReadOptions, labels: Labels, remembered: Columns | None) -> Choice:
    chooser = _Chooser(table)
    text = [chooser.named(column, "--text") for column in options.text]
    label = (
        None
        if options.label is None or (labels == "none" and not chooser.find(options.label))
        else chooser.named(options.label, "--label")
    )
    group = None if options.group is None else chooser.named(options.group, "--group")
    if label in text:
        raise WordoddsError(
            f"Column {label!r} cannot be both the text and the label. Change --text or --label."
        )
    if options.label_file is not None and labels != "none":
        label = table.names[-1]
    if table.fixed:
        text = text or ["text"]
        label = label or ("label" if "label" in table.names else None)
    else:
        old_text, old_label = chooser.recalled(remembered) if remembered else ([], None)
        text = text or [name for name in old_text if name != label]
        label = label or (old_label if old_label not in text else None)
        text = text or chooser.text(without={label, group})
        if label is None and labels != "none":
            # Beside a model's own text column, only a name is evidence enough of optional labels.
            by_content = labels == "required" or not old_text
            label = chooser.label({*text, group, *chooser.spill(text)}, labels == "required", by_content)
    if label is None and labels == "required":
        raise chooser.no_labels()
    spill = tuple(name for name in chooser.spill(text) if name not in (label, group))
    return Choice(tuple(dict.fromkeys(text)), spill, None if labels == "none" else label, group)


def shown(table: Table, name: str) -> str:
    """A column as the user would name it in an option."""
    return str(table.names.index(name) + 1) if name in table.unnamed else repr(name)


class _Chooser:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._sampled: dict[str, Cells] = {}

    def find(self, column: str | int) -> str | None:
        names = self._table.names
        if isinstance(column, str):
            found = (
                column if column in names else next((name for name in names if same_name(name, column)), None)
            )
            if found or not column.isdecimal():
                return found
        return names[int(column) - 1] if 1 <= int(column) <= len(names) else None

    def named(self, column: str | int, option: str) -> str:
        if found := self.find(column):
            return found
        table = self._table
        raise WordoddsError(
            f"{table.name} has no column {column!r} for {option}. It has {self._listed(table.names)}."
        )

    def recalled(self, old: Columns) -> tuple[list[str], str | None]:
        """The remembered text and label columns, as far as this table has them."""
        table = self._table
        if old.width is None:
            text = [self.find(name) if table.header is not False else None for name in old.text]
            label = self.find(old.label) if old.label and table.header is not False else None
        elif table.header is False and old.width - len(table.names) in (0, old.label is not None):
            places = [numbered(position) for position in range(old.width)]
            places = [place for place in places if len(table.names) == old.width or place != old.label]
            moved = dict(zip(places, table.names, strict=False))
            text, label = [moved.get(name) for name in old.text], moved.get(old.label or "")
            # The same width does not make the same order.
            if not all(name and self._could_be_text(name) for name in text) or (
                label
                and self._cells(label).prose
                and not any(name and self._cells(name).prose for name in text)
            ):
                return [], None
        else:
            return [], None
        return [name for name in text if name] if all(text) else [], label

    def text(self, without: set[str | None]) -> list[str]:
        table = self._table
        names = [name for name in table.names if name not in without]
        if len(table.names) == 1 and names:
            return names
        if plain := [name for name in names if name_key(name) == "text"]:
            return self._only(self._with_twins(plain), "text")
        named = [name for name in names if name_key(name) in TEXT_NAMES]
        if len(named) == 1 and not self._cells(named[0]):
            return named
        names = [name for name in names if self._could_be_text(name)]
        unlike_labels = [name for name in names if name_key(name) not in LABEL_NAMES]
        prose = [name for name in unlike_labels if self._cells(name).prose]
        most = max((len(self._cells(name)) for name in prose), default=0)
        prose = [name for name in prose if name not in table.unnamed or len(self._cells(name)) > most / 2]
        if table.header is False and prose:
            longest = max(self._cells(name).words for name in prose)
            # In a few rows, a label of two or three words has no chance to repeat.
            return [name for name in prose if self._cells(name).words >= min(longest, 4)]
        named = [name for name in prose or unlike_labels if TEXT_NAMES.intersection(name_key(name).split())]
        found = (
            prose
            or named
            or [name for name in unlike_labels if not is_id_name(name) and not self._cells(name).repeats]
        )
        if not found and len(table.names) == 2:
            found = unlike_labels
        if not found:
            raise WordoddsError(
                f"No column of text in {table.name} among {self._listed(table.names)}. Name it with --text."
            )
        found.sort(key=lambda name: -self._cells(name).length)
        lengths = [self._cells(name).length for name in found]
        if named == found[:1] or (
            len(found) > 1 and lengths[0] >= (_CLEARLY_LONGER if prose else 1.5) * lengths[1]
        ):
            return found[:1]
        return self._only(found, "text")

    def label(self, without: set[str | None], required: bool, by_content: bool) -> str | None:
        table = self._table
        names = [name for name in table.names if name not in without]
        for known in ({"label", "labels"}, LABEL_NAMES):
            if named := [name for name in names if name_key(name) in known]:
                return self._only(self._with_twins(named), "label")[0]
        if not by_content:
            return None
        names = [name for name in names if self._could_be_label(name)]
        classes = [name for name in names if self._cells(name).repeats]
        # The first rows of a file sorted by label show one class, so a constant column stays a candidate.
        varied = [name for name in classes if len(self._cells(name).counts) > 1 or not table.sampled_whole]
        named = [name for name in classes or names if LABEL_NAMES.intersection(name_key(name).split())]
        few_rows = [name for name in names if len(self._cells(name)) < 20 and not self._cells(name).prose]
        if required:
            found = named or varied or classes or names
        else:
            found = named or varied or (classes or few_rows if len(names) == 1 else [])
        return self._only(found, "label")[0] if found else None

    def spill(self, text: Sequence[str]) -> list[str]:
        table = self._table
        if not table.header:
            return []
        after = table.names[table.names.index(text[-1]) + 1 :]
        unnamed = takewhile(lambda name: name in table.unnamed and name not in text, after)
        return list(takewhile(lambda name: len(self._cells(name)) <= len(self._cells(text[-1])) / 2, unnamed))

    def no_labels(self) -> WordoddsError:
        table = self._table
        if table.fixed or len(table.names) == 1:
            return WordoddsError(
                f"{table.name} has texts but no labels. Add a label column or --label-file, or give a file or"
                " folder per class. If it has columns that were not found, add --delimiter."
            )
        return WordoddsError(
            f"Found no column of labels in {table.name} among {self._listed(table.names)}."
            " Name it with --label, or add --label-file."
        )

    def _cells(self, name: str) -> Cells:
        if name not in self._sampled:
            self._sampled[name] = Cells(self._table.sample(name))
        return self._sampled[name]

    def _could_be_text(self, name: str) -> bool:
        cells = self._cells(name)
        return bool(cells) and not (cells.numbers or cells.dates or name in self._table.lists)

    def _could_be_label(self, name: str) -> bool:
        cells = self._cells(name)
        if name in self._table.lists:
            return any(value.startswith('["') for value in cells.values) or cells.repeats
        names_rows = is_id_name(name) and not (
            cells.repeats and LABEL_NAMES.intersection(name_key(name).split())
        )
        return bool(cells) and not (names_rows or cells.measures or cells.counts_up or cells.words > 10)

    def _with_twins(self, names: list[str]) -> list[str]:
        """The names, and those of any columns that had the same name in the file."""
        return names + [f"{name}_2" for name in names if f"{name}_2" in self._table.names]

    def _only(self, names: list[str], role: str) -> list[str]:
        if len(names) > 1:
            joining = ", and repeat the option to join several" if role == "text" else ""
            raise WordoddsError(
                f"The {role} in {self._table.name} could be in column {self._listed(names, 'or')}."
                f" Choose one, as in --{role} {shown(self._table, names[0])}{joining}."
            )
        return names

    def _listed(self, names: Iterable[str], last: str = "and") -> str:
        table = self._table
        items = [shown(table, name) for name in names]
        if len(items) > _MOST_LISTED:
            items[_MOST_LISTED:] = [f"{len(items) - _MOST_LISTED:,} more"]
        return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)
