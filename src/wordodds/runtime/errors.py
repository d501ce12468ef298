"""The one error that users are meant to see, and the argument checks that raise it."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class WordoddsError(ValueError):
    """Bad input or options. The message names the cause and the mend; the command line exits with 2."""


class NotFittedError(WordoddsError, AttributeError):
    """An estimator was used before `fit`."""


class WrongTypeError(WordoddsError, TypeError):
    """An argument of a type that cannot be meant, such as one string in place of a list of texts."""


def whole_number(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    """`value` as an int from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise WordoddsError(f"{name} must be one whole number {span}, not {value!r}.")
    return int(value)


def positive_number(name: str, value: object) -> float:
    """`value` as a finite float above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise WordoddsError(f"{name} must be one finite number above 0, not {value!r}.")
    return float(value)


def share(name: str, value: object) -> float:
    """`value` as a float from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise WordoddsError(f"{name} must be one share from 0 to 1, such as 0.5, not {value!r}.")
    return float(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """`value` as one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise WordoddsError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
