"""Slow, obvious versions of the text kernels, and strategies for the texts that try them hardest."""

import re
import unicodedata
from collections import Counter
from functools import cache
from itertools import pairwise

import regex
from hypothesis import strategies as st

RULES = ("standard", "words", "alphanumeric", "whitespace")
_NO_SPACES = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Yi}\p{Javanese}\p{Balinese}\p{Line_Break=SA}"
_MARK = r"[\p{M}\u200c\u200d\U000e0020-\U000e007f]"
_KINDS = {  # The first that fits.
    "T": r"\p{Emoji_Modifier}",
    "F": r"\p{Regional_Indicator}",
    "E": r"\p{Extended_Pictographic}",
    "J": r"\u200d",
    "m": _MARK + r"(?<=\p{Default_Ignorable_Code_Point})",
    "M": _MARK,
    "A": "[ะาำๅະາຳ]",
    "B": r"\p{Logical_Order_Exception}",
    "C": rf"[{_NO_SPACES}](?<=[\p{{L}}\p{{Nl}}])",
    "U": "_",
    "D": r"\p{Nd}",
    "L": r"[\p{L}\p{Nl}]",
    "S": r"(?!\ufffd)[\p{P}\p{S}\p{No}]",
}

TRICKY = [
    *"aZi I09_'’.,;-!<= \t\n\0\x1c\x7f\x85\xa0\xad",
    *"éÉßİıΣσςǅΩÅ½²٣कि्ा한ᄒ\u1161\u11abกเแาำั่่我要退款アーｱﾞ。，",
    *"\u0301\u0307\u0323\u0338\u0344\u0f73\u200c\u200d\u200e\u2060\ufe0f\ufeff\ufffd\ud800\udcff",
    *"👍🏽❤👨👩🇩🇪𝒜\U0001d160\U000e0062\U0010ffff",
    "word",
    "twelve_bytes",
    "thirteen_byte",
    "x" * 61,
]
any_text = st.lists(st.sampled_from(TRICKY) | st.characters(), max_size=40).map("".join)
few_words = st.lists(st.sampled_from(["a", "b", "B", "ab", "é", "!", "我要", "long" * 5]), max_size=12)
corpora = st.lists(few_words.map(" ".join), min_size=1, max_size=12).filter(any)


@cache
def _kind(character):
    if character in "'.,;":
        return character
    return next((kind for kind, pattern in _KINDS.items() if regex.match(pattern, character)), " ")


def normalised(text, rule, keep_case):
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    if rule in ("standard", "words"):
        text = regex.sub(r"[\xad\u2060\ufeff\p{Bidi_Control}]", "", text).replace("’", "'")
    if keep_case:
        return unicodedata.normalize("NFC", text)
    text = re.sub("i\u0307+", "i", re.sub("[A-Z]", lambda letter: letter[0].lower(), text))
    text = regex.sub(r"(?<=\p{Cased})Σ(?!\p{Cased})", "ς", unicodedata.normalize("NFC", text))
    return "".join(character.lower()[0] for character in text)


def tokenize(text, rule="standard", keep_case=False):
    text = normalised(text, rule, keep_case)
    if rule in ("alphanumeric", "whitespace"):
        return re.findall(r"\w+" if rule == "alphanumeric" else r"\S+", text)
    in_word, in_number = ("[']", "[.,]") if rule == "standard" else ("['.]", "[.,';]")
    after_letter = rf"[MmJ]*(?:{in_word}(?=L))?"
    unit = rf"L{after_letter}|D[MmJ]*(?:{in_number}(?=D))?|U[MmJ]*"
    pattern = (
        rf"(?P<word>(?:M{after_letter}|{unit})(?:{unit})*)|(?P<run>[CBA][CBAMmJ]*)"
        r"|E(?:[MmJT]|(?<=J)E)*|(?:FF|[FTS'.,;])[MmJ]*"
    )
    tokens = []
    for found in re.finditer(pattern, "".join(map(_kind, text))):
        piece = text[found.start() : found.end()]
        if found["run"]:
            clusters = [piece[slice(*one.span())] for one in re.finditer(".(?:[AMmJ]|(?<=B)C)*", found[0])]
            tokens += [one + two for one, two in pairwise(clusters)] or clusters
        elif rule == "standard" or (found["word"] and piece != "_"):
            tokens.append(piece)
    return tokens


def terms(text, ngrams=1, char_ngrams=None):
    """A text's terms, with their counts, spelt as a vocabulary spells them."""
    words = tokenize(text)
    found = [" ".join(words[at : at + n]) for n in range(1, ngrams + 1) for at in range(len(words) - n + 1)]
    for word in words if char_ngrams else ():
        padded = f" {word[:64]} "
        for n in range(char_ngrams[0], char_ngrams[1] + 1):
            grams = (padded[at : at + n] for at in range(len(padded) - n + 1))
            found += [f"[{gram}]" for gram in grams if gram != " "]
    return Counter(found)
