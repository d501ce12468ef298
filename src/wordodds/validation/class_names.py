"""Finding the class that a user names."""

from typing import Any

from wordodds.runtime.errors import WordoddsError


def find_class(label: Any, classes: list[Any]) -> int:
    """A class's place: by equality, or else as labels in files are matched."""
    if label in classes:
        return classes.index(label)
    from wordodds.corpus.labels import label_key

    keys = [label_key(str(known)) for known in classes]
    if label_key(str(label)) not in keys:
        shown = ", ".join(map(repr, classes[:12])) + (", ..." if len(classes) > 12 else "")
        raise WordoddsError(f"There is no class {label!r}. The classes are {shown}.")
    return keys.index(label_key(str(label)))


def positive_class(label: Any, classes: list[Any], multi_label: bool) -> int:
    if len(classes) != 2 or multi_label:
        raise WordoddsError(
            f"A positive class is for two classes and one label a row; there are {len(classes):,} classes."
        )
    return find_class(label, classes)
