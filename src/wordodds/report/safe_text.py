"""Users' text made fit to show: what would command a terminal or reorder a line is spelt out."""

import re

_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(value: object) -> str:
    """The text with its control characters as escapes. Line breaks and tabs stay."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(value).replace("\r\n", "\n"))


def one_line(value: object, most: int = 200) -> str:
    text = visible(" ".join(str(value)[: 4 * most].split()))
    return text if len(text) <= most else text[: most - 1] + "…"
