"""Column names: those that people give to texts and labels, and how names are compared."""

import re
import unicodedata
from collections.abc import Iterable

TEXT_NAMES = frozenset(
    """text texts review message body content contents sentence tweet comment document
    doc description utterance query question post article abstract feedback sms
    email headline phrase passage narrative transcript texte texto testo tekst
    metin yorum kommentar comentario commentaire mensaje текст отзыв 文本 内容 评论
    テキスト 本文 텍스트""".split()  # noqa: SIM905
)
LABEL_NAMES = frozenset(
    """label labels class classes target category categories sentiment intent polarity
    topic topics tag tags y emotion genre spam classification etiket etiqueta
    étiquette etichetta klasse classe clase kategorie catégorie categoria
    categoría метка класс 标签 类别 ラベル 라벨""".split()  # noqa: SIM905
)
_ID = re.compile(r"(.* )?(id|idx|index|uuid|guid|key|url|no|nr)|unnamed \d+|row|file|filename|path|")


def name_key(name: str) -> str:
    """`Review Text`, `review_text` and `reviewText` have one key."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.sub(r"[\s_.:\-\ufeff]", " ", spaced).casefold().split())


def same_name(one: str, other: str) -> bool:
    return name_key(one).replace(" ", "") == name_key(other).replace(" ", "")


def is_known_name(name: str) -> bool:
    return name_key(name) in TEXT_NAMES or name_key(name) in LABEL_NAMES


def is_id_name(name: str) -> bool:
    return _ID.fullmatch(name_key(name)) is not None


def numbered(position: int) -> str:
    """The name of a column that has none, from its position counted from 0."""
    return f"column{position + 1}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a missing one numbered and a repeated one given a suffix: `text`, `text_2`."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names):
        base = unique = name or numbered(position)
        repeat = 1
        while unique in taken:
            repeat += 1
            unique = f"{base}_{repeat}"
        taken[unique] = None
    return list(taken)
