"""Stop-word lists, by language or from a file."""

import os
from collections.abc import Iterable
from pathlib import Path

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
        raise WordoddsError(f"stop_words {str(source)!r} is neither a file nor one of: {', '.join(sorted(CODES))}.")
    from wordodds.corpus.encoding import read_text

    return [line.strip() for line in read_text(Path(source)).splitlines() if not line.startswith("#")]
