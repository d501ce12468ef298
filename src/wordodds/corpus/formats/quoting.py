"""Quotes in delimited text: checking that they are regular, and mending rows in which they are not.

PyArrow takes a stray quote for the start of a field that runs on through later rows. So it is given only
blocks whose quotes follow RFC 4180, or that have been rewritten here to follow it.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordodds.corpus.decoding import Block
from wordodds.corpus.inputs import RowError
from wordodds.runtime.notes import plural

_QUOTE = ord('"')
_CACHED_BYTES = 1 << 18
_SAMPLED_BYTES = 1 << 20
_LINE = re.compile(rb"([^\r\n]*+)(?:\r\n|\n|\r|\Z)")
_INSIDE = rb'[^"]*+(?:""[^"]*+)*+'
_INSIDE_ESCAPED = rb'[^"\\]*+(?:\\.[^"\\]*+)*+'


class Mended(NamedTuple):
    """Regular rows, how many bytes of the block they came from, and why the next row cannot be read."""

    data: Block
    used: int
    error: RowError | None = None


def positions(block: Block, byte: int) -> np.ndarray:
    return np.concatenate([np.flatnonzero(flags) + at for at, flags in _flagged(block, byte)])


def count_lines(block: Block) -> int:
    """Several times as fast as `bytes.count`. A block ends with a line end."""
    return sum(int(np.count_nonzero(flags)) for _, flags in _flagged(block, block[-1]))


def _flagged(block: Block, byte: int) -> Iterator[tuple[int, np.ndarray]]:
    """Which bytes match, in pieces that stay in the processor's cache."""
    data = np.frombuffer(block, np.uint8)
    return ((at, data[at : at + _CACHED_BYTES] == byte) for at in range(0, len(data), _CACHED_BYTES))


class Quoting:
    """The rules of one delimiter."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter.encode()
        self._mark = mark = re.escape(self.delimiter)
        self._plain = rb"[^%b\r\n]*+" % mark
        self._pad = b"" if delimiter == " " else b" *+"
        self._beside_quote = np.zeros(256, bool)
        self._beside_quote[list(self.delimiter + b'"\r\n')] = True
        self._regular = self._field(_INSIDE, rb'(?!%b")' % self._pad)

    def regular_end(self, block: Block) -> int | None:
        """Where the last whole row ends, if each quote opens a field, closes one or is doubled in one."""
        if b'"' not in block:
            return len(block)
        data, quotes = np.frombuffer(block, np.uint8), positions(block, _QUOTE)
        # A block ends with a line end, which so serves as the byte before its first.
        if not (
            self._beside_quote[data[quotes[::2] - 1]].all()
            and self._beside_quote[data[quotes[1::2] + 1]].all()
        ):
            return None
        end, before = len(block), len(quotes)
        while before % 2:
            end = block.rfind(block[-1:], 0, quotes[before - 1]) + 1
            before = int(np.searchsorted(quotes, end))
        return end

    def are_text(self, block: Block, width: int) -> bool:
        """Whether the writer quoted nothing, as is usual with tabs, so that quotes are part of the text."""
        if self.delimiter == b"," or width < 2 or b'"' not in block:
            return False
        lines = [
            line
            for line in block[:_SAMPLED_BYTES].splitlines()[: -1 if len(block) > _SAMPLED_BYTES else None]
            if line.strip()
        ]
        if any(line.count(self.delimiter) != width - 1 for line in lines):
            return False
        quoted = [line for line in lines if b'"' in line]
        opened = sum(line.lstrip(b" ").startswith(b'"') or self.delimiter + b'"' in line for line in quoted)
        irregular = sum(self.regular_end(line + b"\n") != len(line) + 1 for line in quoted[:200])
        return irregular > 0 and 10 * irregular >= min(opened, 200) and self.delimiter + b' "' not in block

    def rows(self, block: Block, width: int | None = None) -> Iterator[tuple[list[bytes], int]]:
        """Each row's fields, and where the row ends."""
        position = 0
        while position < len(block):
            fields, position = self._row(block, position, width)
            yield fields, position

    def split_lines(self, block: Block) -> Iterator[tuple[list[bytes], int]]:
        """As `rows`, where quotes are part of the text."""
        for line in _LINE.finditer(block):
            if line[0]:
                yield line[1].split(self.delimiter), line.end()

    def mend(self, block: Block, width: int, least: int, last: bool) -> Mended:
        """Rewrite rows to have regular quotes and `width` fields. A row may stop after `least` fields."""
        field = rb'(?:"%b"|(?!%b")%b)' % (_INSIDE, self._pad, self._plain)
        sound = re.compile(rb"(?:%b(?:%b%b){%d}(?:\r\n|\n|\r))*+" % (field, self._mark, field, width - 1))
        unclosed = re.compile(
            rb'(?:%b%b)*+ *+"(?:%b|%b)\Z' % (field, self._mark, _INSIDE, _INSIDE_ESCAPED), re.S
        )
        parts: list[Block] = []
        position = 0
        while True:
            run = sound.match(block, position)
            assert run is not None
            parts.append(run[0])
            position = run.end()
            if position == len(block) or (not last and unclosed.match(block, position)):
                return Mended(b"".join(parts), position)
            fields, end = self._row(block, position, width)
            if width == 1 and len(fields) > 1:
                fields = [block[position:end].rstrip(b"\r\n")]  # type: ignore[list-item]
            if width == 1 or any(field.strip() for field in fields):
                if len(fields) < least or any(field.strip() for field in fields[width:]):
                    return Mended(b"".join(parts), position, self._misfit(block[position:end], fields, width))
                parts.append(self.joined(fields[:width] + [b""] * (width - len(fields))))
            position = end

    def quote_all(self, block: Block) -> bytes:
        """Lines in which quotes are part of the text, as regular rows."""
        return b"".join(self.joined(fields) for fields, _ in self.split_lines(block))

    def joined(self, fields: list[bytes]) -> bytes:
        return self.delimiter.join(b'"%b"' % field.replace(b'"', b'""') for field in fields) + b"\n"

    def _misfit(self, row: Block, fields: list[bytes], width: int) -> RowError:
        start = row[:200].decode(errors="ignore").strip()[:40]
        holds = "a line break" if len(fields) < width else repr(self.delimiter.decode())
        return RowError(
            f"it has {plural(len(fields), 'field')} where other rows have {width} (it starts {start!r})."
            f" Mend or remove the row; a text that holds {holds} must be in double quotes"
        )

    def _row(self, block: Block, start: int, width: int | None) -> tuple[list[bytes], int]:
        """The first reading that gives `width` fields, or failing that the first that gives any."""
        line = _LINE.match(block, start)
        assert line is not None
        bare = line[1].split(self.delimiter), line.end()
        if b'"' not in line[1]:
            return bare
        regular = self._read(self._regular, block, start, rb'"(")')
        if (
            regular
            and (width is None or len(regular[0]) == width or regular[1] == line.end())
            and b'\\"' not in line[1]
        ):
            return regular
        readings = [
            regular,
            *(self._read(field, block, start, escape) for field, escape in self._irregular),
            bare,
        ]
        found = [reading for reading in readings if reading]
        return next((reading for reading in found if len(reading[0]) == width), found[0])

    @cached_property
    def _irregular(self) -> list[tuple[re.Pattern[bytes], bytes]]:
        """Quotes escaped by backslashes; not escaped at all; and only around part of a field."""
        return [
            (self._field(_INSIDE_ESCAPED, rb'(?!%b")' % self._pad), rb'\\(["\\])'),
            (self._field(rb'[^"\r\n]*+(?:""[^"\r\n]*+)*+', b""), rb'"(")'),
            (self._field(rb"[^\r\n]*?", b""), rb'"(")'),
            (self._field(rb'(?:[^"\r\n]*+"[^"\r\n]*+")*?[^"\r\n]*+', b""), rb'"(")'),
        ]

    def _field(self, inside: bytes, guard: bytes) -> re.Pattern[bytes]:
        quoted = rb'%b"(%b)"%b' % (self._pad, inside, self._pad)
        return re.compile(
            rb"(?:%b|%b(%b))(?:(%b)|\r\n|\n|\r|\Z)" % (quoted, guard, self._plain, self._mark), re.S
        )

    @staticmethod
    def _read(
        field: re.Pattern[bytes], block: Block, position: int, escape: bytes
    ) -> tuple[list[bytes], int] | None:
        fields = []
        while found := field.match(block, position):
            quoted, plain, more = found.groups()
            fields.append(plain if quoted is None else re.sub(escape, rb"\1", quoted))
            position = found.end()
            if not more:
                return fields, position
        return None
