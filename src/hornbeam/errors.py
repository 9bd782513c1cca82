"""What Hornbeam raises, the checks of arguments that packages share, and the limits on input."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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


class RowError(HornbeamError):
    """A cell breaks a rule. The command line tells the same by the line of its file."""

    def __init__(self, rule: str, column: str, row: int, holds: str) -> None:
        super().__init__(rule, column, row, holds)
        self.row = row

    def __str__(self) -> str:
        return self.at(f"row {self.row}")

    def at(self, place: str) -> str:
        rule, column, _, holds = self.args
        return f"{rule}, but in {place}, {quoted(column)} holds {holds}."

    @classmethod
    def refuse(cls, is_bad: Any, rule: str, column: str, cells: Any = None) -> None:
        """Raise for the first bad row, if there is one."""
        if is_bad.any():
            row = int(is_bad.argmax())
            is_gap = cells is None or cells[row] != cells[row]
            raise cls(rule, column, row, "nothing" if is_gap else f"{cells[row]:.15g}")


class EventCodingError(HornbeamError):
    """A column's labels do not say which of them is the event."""

    def __init__(self, column: str, labels: Sequence[object]) -> None:
        super().__init__(column, labels)
        self.column, self.labels = column, labels

    def __str__(self) -> str:
        return self.advising(lambda label: f"event=(table[{self.column!r}] == {label!r})")

    def advising(self, example: Callable[[object], str]) -> str:
        return (
            f"{quoted(self.column)} holds {' and '.join(map(quoted, self.labels))}, not 0 and 1. "
            "Say which value means that the event happened: "
            f"{' or '.join(map(example, self.labels))}."
        )


class UnknownCategoryWarning(UserWarning):
    """A table holds categories that training never saw; they are routed as missing values."""


class NotTrainingDataWarning(UserWarning):
    """The table is not the one that the tree grew on, so its arithmetic is not the learner's."""


def kind_name(given: object) -> str:
    """With its module, since several classes are called DecisionTreeClassifier."""
    if isinstance(given, type):
        return f"the class {given.__name__} itself"
    return f"{type(given).__module__}.{type(given).__name__}"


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
