"""One cell of a user's table as the number a tree compares, and back."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.table.schema import Column, Kind, Label, Target

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000  # in microseconds
LAST_MOMENT = (datetime.max - EPOCH) // MICROSECOND


def is_missing(cell: Any) -> bool:
    """True for None, NaN, and the NA and NaT of pandas and NumPy."""
    return cell is None or type(cell).__name__ == "NAType" or (cell != cell) is True or _nat(cell)


def _nat(cell: Any) -> bool:
    return isinstance(cell, np.generic) and bool(cell != cell)


def plain(cell: Any) -> Any:
    """A NumPy scalar as the Python value it stands for."""
    if isinstance(cell, np.datetime64) and np.datetime_data(cell.dtype)[0] != "D":
        return cell.astype("datetime64[us]").item()
    if isinstance(cell, np.timedelta64):
        return cell.astype("timedelta64[us]").item()
    return cell.item() if isinstance(cell, np.generic) else cell


def kind_of(cell: object) -> Kind | None:
    """The kind of column that a plain Python value belongs in."""
    kinds: tuple[tuple[Any, Kind], ...] = (
        (str | bool, "category"),
        (Real | Decimal, "number"),
        (datetime, "datetime"),
        (date, "date"),
        (time, "time"),
        (timedelta, "duration"),
    )
    return next((kind for types, kind in kinds if isinstance(cell, types)), None)


def as_level(cell: Any) -> Label:
    """A cell as a category: 3.0 is 3, since a gap turns a column of integers into floats."""
    if isinstance(cell, str | int):
        return cell
    if isinstance(cell, Real | Decimal) and math.isfinite(cell):
        return int(whole) if (whole := math.trunc(cell)) == cell else float(cell)
    return str(cell)


def class_code(target: Target, label: Any) -> int:
    """The position of a class that a user names. Raises if there is none such."""
    if (code := level_code(target.column, label)) is None:
        raise not_found("class", label, target.classes)
    return code


def level_code(column: Column, cell: Any) -> int | None:
    """The code of a known cell, or None if training never saw it. 7 and "7" are one level."""
    level = as_level(plain(cell))
    code = column.codes.get(level)
    if code is not None or not column.levels:
        return code
    if not isinstance(level, str):
        return column.codes.get(str(level))
    if isinstance(column.levels[0], bool):
        return column.codes.get({"false": False, "true": True}.get(level.lower(), level))
    try:
        return column.codes.get(float(level))
    except ValueError:
        return None


def _microseconds(kind: Kind, cell: Any) -> int:
    if isinstance(cell, str):
        cell = time.fromisoformat(cell) if kind == "time" else datetime.fromisoformat(cell)
    if kind == "time":
        cell = datetime.combine(EPOCH, cell)
    if kind == "duration":
        return int(cell // MICROSECOND)
    if not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    if cell.tzinfo is not None:
        cell = cell.astimezone(UTC).replace(tzinfo=None)
    return int((cell - EPOCH) // MICROSECOND)


def encode_cell(column: Column, cell: Any) -> float:
    """The number for a cell: NaN for a gap or an unknown category."""
    if is_missing(cell):
        return math.nan
    cell = plain(cell)
    if column.is_category:
        code = level_code(column, cell)
        return math.nan if code is None else code
    try:
        if column.kind == "number":
            return float(cell)
        microseconds = _microseconds(column.kind, cell)
        return float(microseconds // DAY if column.kind == "date" else microseconds)
    except (TypeError, ValueError, OverflowError):
        raise HornbeamError(
            f"Column {quoted(column.name)} should hold {column.kind}s, but holds {quoted(cell)}."
        ) from None


def decode_cell(column: Column, number: float) -> Any:
    """The user's value for an encoded cell or threshold; None for a gap."""
    if math.isnan(number):
        return None
    if column.is_category:
        return column.levels[int(number)]
    if column.kind == "number":
        return float(number)
    # The last moment, which databases use for "never", rounds up to the year 10000 as a float.
    ticks = LAST_MOMENT if number == float(LAST_MOMENT) else int(number)
    elapsed = ticks * (DAY if column.kind == "date" else 1) * MICROSECOND
    if column.kind == "duration":
        return elapsed
    moment = EPOCH + elapsed
    if column.kind == "datetime":
        return moment.replace(tzinfo=UTC) if column.utc else moment
    return moment.date() if column.kind == "date" else moment.time()


def format_cell(column: Column, number: float) -> str:
    """An encoded cell or threshold in full, so that the text parses back to the same number."""
    value = decode_cell(column, number)
    if value is None:
        return "missing"
    if column.kind == "number":
        return repr(value + 0.0).removesuffix(".0")
    if column.kind == "datetime":
        return str(value.replace(tzinfo=None)) + (" UTC" if column.utc else "")
    return str(value)
