"""Stop-word lists, by language or from a file."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from wordodds.runtime.errors import WordoddsError

# Function words only. The packaged English list has over a thousand words, "good" and "not" among them.
# Negations, and words of contrast or degree such as "but" and "too", carry the label too often to be dropped.
_ENGLISH = """
a an the this that these those each some any both such other another own same
i me my mine myself we us our ours ourselves you your yours yourself yourselves
he him his himself she her hers herself it its itself they them their theirs themselves
who whom whose which what when where why how there here then than
am is are was were be been being have has had having do does did doing
will would shall should can could may might must
i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's she'll she'd
it's it'll they're they've they'll they'd that's there's here's what's who's where's how's let's
and or so if as because while until also just
of in on at by for with to from into onto about over under between through during before after above below
up down out off again further once all
"""
_LANGUAGES = """
af afrikaans ar arabic bg bulgarian bn bengali br breton ca catalan cs czech da danish de german el greek
en english eo esperanto es spanish et estonian eu basque fa persian fi finnish fr french ga irish gl galician
gu gujarati ha hausa he hebrew hi hindi hr croatian hu hungarian hy armenian id indonesian it italian
ja japanese ko korean ku kurdish la latin lt lithuanian lv latvian mr marathi ms malay nl dutch no norwegian
pl polish pt portuguese ro romanian ru russian sk slovak sl slovenian so somali st sotho sv swedish sw swahili
th thai tl tagalog tr turkish uk ukrainian ur urdu vi vietnamese yo yoruba zh chinese zu zulu
"""
CODES = dict(zip(_LANGUAGES.split()[1::2], _LANGUAGES.split()[::2], strict=True))


def stop_list(source: str | os.PathLike[str] | Iterable[str]) -> list[str]:
    """The words of a language's list, of a file with one on each line, or of a collection."""
    if not isinstance(source, str | os.PathLike):
        words = list(source) if isinstance(source, Iterable) else [source]
        if not all(isinstance(word, str) for word in words):
            raise WordoddsError(f"stop_words must be a language, a file or a list of words, not {source!r}.")
        return words
    code = CODES.get(str(source).lower(), str(source).lower())
    if code == "en":
        return _ENGLISH.split()
    if code in CODES.values():
        import stopwordsiso

        return sorted(stopwordsiso.stopwords(code))
    if not Path(source).is_file():
        raise WordoddsError(
            f"stop_words {str(source)!r} is neither a file nor one of: {', '.join(sorted(CODES))}."
        )
    from wordodds.corpus.decoding import line_blocks
    from wordodds.corpus.inputs import Input

    lines = b"".join(line_blocks(Input(source))).decode().splitlines()
    return [line.strip() for line in lines if not line.startswith("#")]


def filler_words(words: list[str], counts: np.ndarray) -> tuple[str | None, np.ndarray]:
    """The language whose long stop list covers most of a text, and a mask of the words that make topics hard to read.

    Those are that list's words, numbers, single letters, and pairs of Chinese characters that hold a listed one.
    """
    import stopwordsiso

    lowered, frequency = [word.lower() for word in words], Counter[str]()
    for word, count in zip(lowered, counts.tolist(), strict=True):
        for part in _parts(word):
            frequency[part] += count
    covered = {
        name: sum(
            frequency[word] for word in stopwordsiso.stopwords(code) if len(word) > 1 or not word.isascii()
        )
        for name, code in CODES.items()
    }
    language = max(covered, key=covered.__getitem__)
    listed = stopwordsiso.stopwords(CODES[language]) if covered[language] > 0.05 * counts.sum() else set()
    mask = [
        not listed.isdisjoint(_parts(word))
        or not any(map(str.isalpha, word))
        or (len(word) == 1 and word < "\u2e80")
        for word in lowered
    ]
    return language if listed else None, np.array(mask, bool)


def _parts(word: str) -> tuple[str, ...]:
    return (word, *word) if len(word) == 2 and "\u3040" <= word[0] <= "\u9fff" else (word,)
