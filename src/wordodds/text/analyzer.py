"""The checked settings that decide what a text's terms are."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from wordodds.corpus.texts import TOKEN_MARK, Texts
from wordodds.runtime.errors import WordoddsError, one_of, whole_number
from wordodds.runtime.rows import renumbering
from wordodds.text.segments import RULES
from wordodds.text.stop_words import CODES, stop_list
from wordodds.text.stream import Tokens, read_tokens
from wordodds.text.words import Words

MOST_NGRAMS = 8
MOST_CHAR_NGRAMS = 10
CUSTOM = "custom"

Tokenizer = Callable[[str], Iterable[str]]


@dataclass(frozen=True)
class Analyzer:
    tokens: str = "standard"
    keep_case: bool = False
    ngrams: int = 1
    char_ngrams: tuple[int, int] | None = None
    stop_words: tuple[str, ...] = ()  # As tokens, sorted.
    stem: str | None = None
    tokenizer: Tokenizer | None = None

    @classmethod
    def checked(
        cls,
        tokens: str | Tokenizer | None = None,
        keep_case: bool | None = None,
        ngrams: int | None = None,
        char_ngrams: Any = None,
        stop_words: Any = None,
        stem: str | None = None,
    ) -> "Analyzer":
        """From options as a user gives them, where `None` is the plain choice."""
        rule = (
            CUSTOM if callable(tokens) else one_of("tokens", "standard" if tokens is None else tokens, RULES)
        )
        return cls(
            rule,
            bool(keep_case),
            whole_number("ngrams", 1 if ngrams is None else ngrams, most=MOST_NGRAMS),
            _char_range(char_ngrams),
            () if stop_words is None else _as_tokens(stop_list(stop_words), rule, bool(keep_case)),
            None if stem is None else _stem_language(stem),
            tokens if callable(tokens) else None,
        )

    @classmethod
    def from_settings(cls, settings: dict[str, Any], tokenizer: Tokenizer | None) -> "Analyzer":
        """The inverse of `settings`. Stop words are stored as tokens already."""
        custom = settings["tokens"] == CUSTOM
        plain = cls.checked(
            **{**settings, "tokens": None if custom else settings["tokens"], "stop_words": None}
        )
        stop_words = tuple(sorted(set(stop_list(list(settings["stop_words"])))))
        changes = {
            "tokens": settings["tokens"],
            "stop_words": stop_words,
            "tokenizer": tokenizer if custom else None,
        }
        return cls(**{**plain.settings(), **changes})

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "tokenizer"}

    @property
    def rule(self) -> int:
        return 0 if self.tokens == CUSTOM else RULES.index(self.tokens)

    @cached_property
    def needs_python(self) -> bool:
        """Whether kernels alone cannot turn a text into its words."""
        return self.stem is not None or self.tokens == CUSTOM

    @cached_property
    def stop_list(self) -> Words:
        return Words.of(self.stop_words)

    def read(self, texts: Texts) -> Tokens:
        return read_tokens(self.presplit(texts), self.rule, self.keep_case, self.respell)

    def presplit(self, texts: Texts) -> Texts:
        """The texts, after the user's own tokenizer if there is one."""
        if self.tokens != CUSTOM:
            return texts
        raws = texts.raw()
        if all(not raw or raw[0] == TOKEN_MARK for raw in raws):
            return texts
        if self.tokenizer is None:
            raise WordoddsError(
                "This model was trained with its own tokenizer function. In Python, pass that function as "
                "load(path, tokenizer=...), or predict on lists of tokens."
            )
        return Texts.of([list(self.tokenizer(text)) if text else "" for text in texts])

    def respell(self, words: Words) -> tuple[Words, np.ndarray] | None:
        """Drop stop words from a sorted list and stem the rest: the new list, and each word's place or -1."""
        if not self.stop_words and self.stem is None:
            return None
        kept = words.places_in(self.stop_list) < 0
        words, places = words.take(np.flatnonzero(kept)), renumbering(kept)
        if self.stem is not None:
            import Stemmer

            originals = words.strings()
            stems = Stemmer.Stemmer(self.stem, 0).stemWords(originals)
            stemmed = read_tokens(
                Texts.of([[new or old for new, old in zip(stems, originals, strict=True)]]), 0, True
            )
            words = stemmed.words
            places[kept] = stemmed.ids[: len(stems)]
        return words, places


def _as_tokens(words: list[str], rule: str, keep_case: bool) -> tuple[str, ...]:
    """Stop words as the rule spells them. An entry that the rule splits could never match a token."""
    if keep_case or rule == CUSTOM:
        words = [form for word in words for form in (word, word.capitalize(), word.upper())]
    if rule != CUSTOM:
        lists = read_tokens(Texts.of(words), RULES.index(rule), keep_case).lists()
        words = [tokens[0] for tokens in lists if len(tokens) == 1]
    return tuple(sorted(set(words) - {""}))


def _char_range(given: Any) -> tuple[int, int] | None:
    if given is None or given in (False, "none", "0"):
        return None
    match = re.fullmatch(r"(\d+)(?:-(\d+))?", str(given).strip())
    pair = (int(match[1]), int(match[2] or match[1])) if match else given
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise WordoddsError(f"char_ngrams must be a shortest and a longest size, such as 2-5, not {given!r}.")
    shortest = whole_number("The shortest of char_ngrams", pair[0], most=MOST_CHAR_NGRAMS)
    return shortest, whole_number("The longest of char_ngrams", pair[1], shortest, MOST_CHAR_NGRAMS)


def _stem_language(given: Any) -> str:
    import Stemmer

    names = {code: name for name, code in CODES.items()}
    return one_of("stem", names.get(str(given).lower(), str(given).lower()), Stemmer.algorithms())
