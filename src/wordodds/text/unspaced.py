"""Scripts without spaces are read as overlapping pairs of characters. People read them joined up again."""

from itertools import pairwise

from wordodds.text.characters import POINT_BITS, UNSPACED, characters


def is_unspaced(token: str) -> bool:
    if token.isascii():
        return False
    table, point = characters(), ord(token[0])
    return bool(table.properties[table.pages[point >> 7] + (point & 127)] >> POINT_BITS & 15 >= UNSPACED)


def overlap(left: str, right: str) -> int:
    """How many characters two neighbouring tokens share."""
    if not (is_unspaced(left) and is_unspaced(right)):
        return 0
    sizes = range(min(len(left), len(right)) - 1, 0, -1)
    return next((size for size in sizes if left.endswith(right[:size])), 0)


def joined(tokens: list[str]) -> str:
    """Neighbouring tokens as one phrase: 不好 and 好吃 are 不好吃."""
    shared = ((right, overlap(left, right)) for left, right in pairwise(tokens))
    return tokens[0] + "".join(right[size:] if size else " " + right for right, size in shared)
