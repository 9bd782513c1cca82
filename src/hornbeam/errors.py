"""What Hornbeam raises, the checks of arguments that packages share, and the limits on input."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any

# Larger input is refused at once rather than worked on for hours.
MAX_CLASSES = 2_000
MAX_COLUMNS = 200_000
MAX_ROWS = 2**31 - 2  # in one process, where row numbers are 32-bit
MAX_DENSE_BYTES = 4 * 2**30  # of a sparse matrix once it is made dense
MAX_MODEL_BYTES = 2**30


class HornbeamError(ValueError):
    """Something is wrong with the data, a setting or a model file; the message says what."""


class HornbeamTypeError(HornbeamError, TypeError):
    """A value has the wrong type. Programs written for scikit-learn catch it as either error."""


class UnknownCategoryWarning(UserWarning):
    """A table holds categories that training never saw; they are routed as missing values."""


class NotTrainingDataWarning(UserWarning):
    """The table is not the one that the tree grew on, so its arithmetic is not the learner's."""


def refuse_first(mistakes: Mapping[str, object]) -> None:
    """Raise the first of some messages whose condition holds."""
    for message, holds in mistakes.items():
        if holds:
            raise HornbeamError(message)


def quoted(value: object) -> str:
    """A user's name or value as messages show it."""
    return f'"{value}"' if isinstance(value, str) else str(value)


def nearest(name: object, known: Iterable[object]) -> str | None:
    """The known name that `name` was most likely meant to be."""
    by_folded = {str(each).casefold(): str(each) for each in known}
    matches = get_close_matches(str(name).strip().casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def not_found(what: str, name: object, known: Iterable[object]) -> HornbeamError:
    """The error for an unknown column or class, offering the nearest one or listing some."""
    match = nearest(name, names := list(known))
    hint = listed_choices(names) if match is None else f"Did you mean {quoted(match)}?"
    return HornbeamError(f"There is no {what} {quoted(name)}. {hint}")


def listed_choices(names: Sequence[object]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return f"Choose from {', '.join(map(quoted, names[:8]))}{more}."


def check_count(name: str, value: object, least: int, *, optional: bool = True) -> None:
    """Refuse an argument that is no whole number from `least` up, or None if that is `optional`."""
    if (value is None and optional) or (isinstance(value, Integral) and int(value) >= least):
        return
    allowed = f"{'None or ' * optional}a whole number of at least {least}"
    raise HornbeamError(f"{name} must be {allowed}, not {quoted(value)}.")


def one_each(name: str, given: Any, count: int, thing: str) -> list[Any]:
    """An argument as a list, which must have an entry for each of `count` things."""
    entries = list(several(given))
    if len(entries) != count:
        raise HornbeamError(
            f"{name} needs one entry for each {thing}: {count}, not {len(entries)}."
        )
    return entries


def several(given: Any) -> tuple[Any, ...]:
    """An argument that takes one value or many."""
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
