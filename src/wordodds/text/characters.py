"""What the tokenizer knows of each Unicode character, as tables that are built once and cached."""

import sys
import unicodedata
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import atomic_path
from wordodds.runtime.kernels import cache_folder, inline, source_stamp

POINTS = 0x110000
POINT_BITS = 21
POINT = (1 << POINT_BITS) - 1

# A character's properties are one integer. Bits 0-20: its lower case XOR itself. Bits 21-24: its kind.
GAP, LETTER, DIGIT, UNDERSCORE, MARK, SYMBOL, EMOJI, FLAG, TONE, UNSPACED, VOWEL_BEFORE, VOWEL_AFTER = range(
    12
)
# Then single bits, and from bit 40 its canonical combining class.
WHITE, ALPHANUMERIC, INVISIBLE = (1 << bit for bit in (25, 26, 27))
IGNORED, CASED, UNSTABLE, DECOMPOSES, RESPELT = (1 << bit for bit in range(32, 37))
COMBINING_SHIFT = 40

_NO_SPACES = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Yi}\p{Javanese}\p{Balinese}\p{Line_Break=SA}"
_KINDS = (  # A later line overrides an earlier one.
    (SYMBOL, r"[\p{P}\p{S}\p{No}--\ufffd]"),
    (LETTER, r"[\p{L}\p{Nl}]"),
    (DIGIT, r"\p{Nd}"),
    (UNDERSCORE, r"_"),
    (UNSPACED, rf"[[{_NO_SPACES}]&&[\p{{L}}\p{{Nl}}]]"),
    (VOWEL_BEFORE, r"\p{Logical_Order_Exception}"),
    (VOWEL_AFTER, r"[ะาำๅະາຳ]"),
    (MARK, r"[\p{M}\u200c\u200d\U000e0020-\U000e007f]"),
    (EMOJI, r"\p{Extended_Pictographic}"),
    (FLAG, r"\p{Regional_Indicator}"),
    (TONE, r"\p{Emoji_Modifier}"),
)
_BITS = (
    (INVISIBLE, r"\p{Default_Ignorable_Code_Point}"),
    (IGNORED, r"[\u00ad\u2060\ufeff\p{Bidi_Control}]"),
    (RESPELT, r"[\u2019\ufffd]"),  # The curly apostrophe, and what stands for bytes that are not UTF-8.
    (CASED, r"\p{Cased}"),
    (UNSTABLE, r"\P{NFC_Quick_Check=Yes}"),
)


class Characters(NamedTuple):
    """`pages[point >> 7]` is where the properties of that run of 128 characters start in `properties`."""

    pages: np.ndarray
    properties: np.ndarray
    # Sorted integers of three 21-bit fields: (character, place, part of its decomposition), then
    # (first + POINTS / 2, second, their composition). No character that decomposes is as high as that.
    pairs: np.ndarray


COMPOSING = POINTS // 2


@inline
def properties_of(characters: Characters, point: int) -> int:
    return characters.properties[np.uint64(characters.pages[np.uint64(point >> 7)] + (point & 127))]


@cache
def characters() -> Characters:
    folder = cache_folder()
    name = f"characters-{unicodedata.unidata_version}-{source_stamp(__name__)}.safetensors"
    if folder is None:
        return _build()
    with suppress(OSError, SafetensorError):
        return Characters(**load_file(folder / name))
    built = _build()
    with suppress(WordoddsError), atomic_path(folder / name) as path:
        path.write_bytes(save(built._asdict()))
    return built


def _build() -> Characters:
    import re

    import regex

    everything = (
        np.arange(POINTS, dtype=np.uint32).tobytes().decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")
    )
    table = np.zeros(POINTS, np.int64)
    for kind, pattern in _KINDS:
        for run in regex.finditer(f"(?V1){pattern}+", everything):
            table[slice(*run.span())] = kind << POINT_BITS
    flagged = [(bit, regex.finditer(f"{pattern}+", everything)) for bit, pattern in _BITS]
    for bit, runs in [
        *flagged,
        (WHITE, re.finditer(r"\s+", everything)),
        (ALPHANUMERIC, re.finditer(r"\w+", everything)),
    ]:
        for run in runs:
            table[slice(*run.span())] |= bit

    pairs = []
    for point, character in enumerate(everything[:0x30000]):
        # Only İ has a lower case of two characters; the first, i, is what Turkish readers expect.
        table[point] |= (
            ord(character.lower()[0]) ^ point | unicodedata.combining(character) << COMBINING_SHIFT
        )
        parts = unicodedata.normalize("NFD", character)
        if parts != character:
            table[point] |= DECOMPOSES
            pairs += [(point, place, ord(part)) for place, part in enumerate(parts)]
            if unicodedata.is_normalized("NFC", character):
                pairs.append(
                    (ord(unicodedata.normalize("NFC", parts[:-1])) + COMPOSING, ord(parts[-1]), point)
                )
    packed = sorted(first << 2 * POINT_BITS | second << POINT_BITS | third for first, second, third in pairs)

    places: dict[bytes, int] = {}
    pages = [places.setdefault(page.tobytes(), 128 * len(places)) for page in table.reshape(-1, 128)]
    properties = np.frombuffer(b"".join(places), np.int64).copy()
    return Characters(np.array(pages, np.int32), properties, np.array(packed, np.int64))
