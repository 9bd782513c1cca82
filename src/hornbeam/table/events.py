"""Targets that count events: over some exposure, or up to the time of a row's only one.

Encoded, such a target has a column of events and a column of exposure. Survival has its times in a
third; its exposure is on a scale that only training can give, and is 1 until then.
"""

from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats
from hornbeam.codes import Task
from hornbeam.errors import EventCodingError, HornbeamError, RowError, not_found, quoted
from hornbeam.table.cells import as_level, level_code
from hornbeam.table.encoding import encode_new_column
from hornbeam.table.frames import Frame
from hornbeam.table.inference import as_coded
from hornbeam.table.schema import Column, Counting, Target
from hornbeam.table.targets import LARGEST, numbers_beside, open_beside

EVENTS, EXPOSURE, TIME = 0, 1, 2
KEYWORDS: dict[Task, str] = {"rate": "exposure", "survival": "event"}  # of `fit`, and its flags


def apart(y: Any, event: Any) -> tuple[Any, Any]:
    """Times and events, which scikit-survival keeps together in one record array."""
    names = getattr(getattr(y, "dtype", None), "names", None)
    if not names:
        return y, event
    if len(names) != 2 or y.dtype[0].kind != "b":
        raise HornbeamError("A record array needs two fields: a boolean event, and then a time.")
    if event is not None:
        raise HornbeamError("y is a record array, which has the events already; leave event out.")
    return {names[1]: y[names[1]]}, {names[0]: y[names[0]]}


def describe_events(target: Target, task: Task, given: Any, n_rows: int, value: Any) -> Target:
    """A numeric target as counts with the `given` exposures, or as times with the given events.

    `value` is the label of an event, if the user has named it.
    """
    if task not in KEYWORDS:
        return target
    if given is None:
        return structs.replace(target, counting=Counting(task))
    frame = open_beside(given, KEYWORDS[task], n_rows)
    column = Column((frame.names or [KEYWORDS[task]])[0], convention=frame.convention(0))
    if task == "survival":
        levels = _event_levels(frame, column.name, value)
        column = structs.replace(column, kind="category", levels=levels)
    return structs.replace(target, counting=Counting(task, column))


def with_events(numbers: Floats, target: Target, given: Any) -> Floats:
    """The encoded target, from its own numbers and its other column. Gaps there become NaN."""
    if (counting := target.counting) is None:
        return numbers
    own, keyword = numbers[:, 0], KEYWORDS[counting.task]
    other: Floats = np.ones(len(own))
    is_rate, column = counting.task == "rate", counting.column or Column(keyword)
    what = "A count of events" if is_rate else "A time"
    RowError.refuse(own < 0, f"{what} cannot be negative", target.name, own)
    require_beside(target, given)
    if given is not None:
        frame = open_beside(given, keyword, len(own))
        other = numbers_beside(frame, column) if is_rate else _events_in(frame, column)
    if not is_rate:
        return np.stack([other, np.ones(len(own)), own], axis=1)
    RowError.refuse(other < 0, "An exposure cannot be negative", column.name, other)
    RowError.refuse(other > LARGEST, "An exposure cannot be over 1e90", column.name, other)
    RowError.refuse((other == 0) & (own > 0), "Events need some exposure", column.name, other)
    return np.stack([own, other], axis=1)


def require_beside(target: Target, given: Any) -> None:
    if given is None and target.counting and (column := target.counting.column):
        keyword = KEYWORDS[target.task]
        raise HornbeamError(
            f"The tree was fitted with the {keyword}s in {quoted(column.name)}, so {keyword}= has "
            "to give those of these rows."
        )


def refuse_incomplete(y: Floats, target: Target) -> None:
    if target.counting and (column := target.counting.column):
        is_gap = np.isnan(y).any(axis=1)
        RowError.refuse(is_gap, f"Every row needs its {KEYWORDS[target.task]}", column.name)


def refuse_no_events(y: Floats, weights: Floats | None, target: Target) -> None:
    if target.counting and not (y[:, EVENTS] * (1 if weights is None else weights)).any():
        column = target.counting.column if target.task == "survival" else None
        name = quoted((column or target).name)
        raise HornbeamError(f"No row has an event in {name}, so there is nothing to learn from.")


def _event_levels(frame: Frame, name: str, value: Any) -> tuple[Any, ...]:
    """The labels, with that of an event last. Only 0 and 1 say for themselves which it is."""
    coded = as_coded(frame.column(0))
    codes, first = np.unique(coded.codes, return_index=True)
    rows = sorted(first[codes >= 0].tolist())
    labels = [as_level(coded.distinct[coded.codes[row]]) for row in rows]
    if len(labels) > 2:
        odd = next((at for at, label in enumerate(labels) if label not in (0, 1)), 2)
        odd = odd if {0, 1} <= set(labels) else 2
        rule = "An event either happened or did not, so its column must be recoded to two values"
        raise RowError(rule, name, rows[odd], f"a third, {quoted(labels[odd])}")
    if value is not None:
        known = Column(name, "category", tuple(labels), convention=frame.convention(0))
        if (at := level_code(known, value)) is None:
            raise not_found(f"value of {quoted(name)} called", value, labels)
        return *labels[:at], *labels[at + 1 :], labels[at]
    if not set(labels) <= {0, 1}:
        raise EventCodingError(name, sorted(labels, key=str))
    return (False, True) if any(isinstance(label, bool) for label in labels) else (0, 1)


def _events_in(frame: Frame, column: Column) -> Floats:
    """By training's labels, for which True and False can always stand."""
    coded, events = as_coded(frame.column(0)), np.empty(frame.n_rows)
    are_flags = all(isinstance(as_level(cell), bool) for cell in coded.distinct)
    if are_flags or not column.levels:
        column = Column(column.name, "category", (False, True) if are_flags else (0, 1))
    for level in encode_new_column(events, column, frame, 0):
        others = "".join(f" and its absence as {quoted(x)}" for x in column.levels[:-1])
        rule = f"Training wrote an event as {quoted(column.levels[-1])}{others}"
        row = int((np.isnan(events) & (coded.codes >= 0)).argmax())
        raise RowError(rule, column.name, row, quoted(level.value))
    return events + (len(column.levels) == 1)
