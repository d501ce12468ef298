"""What a user may say about how to read data, and what a model remembers of it."""

from dataclasses import asdict, dataclass
from typing import Any

from wordodds.runtime.errors import WordoddsError, whole_number
from wordodds.runtime.files import PathLike


@dataclass(frozen=True)
class ReadOptions:
    """`None` leaves a choice to detection. A column is a name, or a number counted from 1."""

    text: tuple[str | int, ...] = ()
    label: str | int | None = None
    label_file: PathLike | None = None
    label_separator: str | None = None
    group: str | int | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    limit: int | None = None
    delimiter: str | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        text: Any = () if self.text is None else self.text
        object.__setattr__(self, "text", (text,) if isinstance(text, str | int) else tuple(text))
        if self.limit is not None:
            whole_number("--limit", self.limit)
        if self.label is not None and self.label_file is not None:
            raise WordoddsError("Give --label or --label-file, not both.")
        if self.label_separator == "":
            raise WordoddsError("--label-separator cannot be empty.")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if (mark := self.delimiter) is not None and (
            len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'
        ):
            raise WordoddsError(f"--delimiter must be one character such as ';', or tab, not {mark!r}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise WordoddsError(
                    f"--encoding {self.encoding!r} is unknown. Examples: utf-8, cp1252, utf-16, gb18030."
                ) from None


@dataclass(frozen=True)
class Columns:
    """The columns that were used. Without a header they are named `column1`, `column2` and so on."""

    text: tuple[str, ...] = ("text",)
    label: str | None = None
    label_separator: str | None = None
    # How many columns a file without a header had: positions mean nothing in a file of another width.
    width: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "text": list(self.text)}

    @classmethod
    def from_dict(cls, values: Any) -> "Columns":
        """The inverse of `to_dict`, for values that come from a file and so may be anything."""
        if isinstance(values, dict):
            text, label, separator, width = map(values.get, ("text", "label", "label_separator", "width"))
            if (
                isinstance(text, list)
                and text
                and all(isinstance(name, str) for name in text)
                and isinstance(label, str | None)
                and isinstance(separator, str | None)
                and separator != ""
                and (width is None or (type(width) is int and width > 0))
            ):
                return cls(tuple(text), label, separator, width)
        raise WordoddsError("The model's record of its columns is damaged. Train the model again.")
