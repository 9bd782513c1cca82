"""One cell of a user's table as the number a tree compares, and back."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

import numpy as np

from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.table.schema import PLAIN, Column, Kind, Label, Target
from hornbeam.table.spelling import reader_of

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000  # in microseconds
WITHIN_A_DAY = ("h", "min", "s", "ms", "us", "ns")  # pandas' periods
LAST_MOMENT = (datetime.max - EPOCH) // MICROSECOND


def is_missing(cell: Any) -> bool:
    """True for None, NaN, and the NA and NaT of pandas and NumPy."""
    return cell is None or type(cell).__name__ == "NAType" or (cell != cell) is True or _nat(cell)


def _nat(cell: Any) -> bool:
    return isinstance(cell, np.generic) and bool(cell != cell)


def plain(cell: Any) -> Any:
    """A NumPy scalar as the Python value it stands for, and a period of pandas as its start."""
    if type(cell).__name__ == "Period":
        start = cell.start_time.to_pydatetime()
        return start if cell.freqstr.lstrip("0123456789") in WITHIN_A_DAY else start.date()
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


def has_zone(moment: Any) -> bool:
    if isinstance(moment, str):
        return re.search(r":\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$", moment) is not None
    return getattr(moment, "tzinfo", None) is not None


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


def known_level_code(column: Column, level: Any) -> int:
    """The code of a level that a user names. Raises if there is none such."""
    if (code := level_code(column, level)) is None:
        raise not_found(f"{quoted(column.name)} value", level, column.levels)
    return code


def level_code(column: Column, cell: Any) -> int | None:
    """The code of a known cell, or None if training never saw it. 7 and "7" are one level."""
    level = as_level(plain(cell))
    code = column.codes.get(level)
    if code is None and column.convention.aliases:
        code = column.aliases.get(str(level).removesuffix(".0"))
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
    # Within a day, text cannot tell a time from a duration, so either serves as the other.
    if isinstance(cell, timedelta) and (kind == "duration" or (kind, cell.days) == ("time", 0)):
        return int(cell // MICROSECOND)
    if kind in ("time", "duration"):
        cell = datetime.combine(EPOCH, cell)
    if not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    if cell.tzinfo is not None:
        cell = cell.astimezone(UTC).replace(tzinfo=None)
    return int((cell - EPOCH) // MICROSECOND)


def is_marked_missing(column: Column, cell: Any) -> bool:
    """Whether a cell is one that training was told to take for a gap."""
    convention = column.convention
    if convention is PLAIN:
        return False
    with suppress(TypeError, ValueError, OverflowError):
        if any(low <= float(cell) <= high for low, high in convention.missing_ranges):
            return True
    return str(as_level(cell)).strip() in convention.missing


def encode_cell(column: Column, cell: Any) -> float:
    """The number for a cell: NaN for a gap or an unknown category."""
    if is_missing(cell):
        return math.nan
    cell = plain(cell)
    try:
        if (reader := reader_of(column)) and (cell := reader[0](cell, **reader[1])) is None:
            return math.nan
        if column.is_category:
            code = level_code(column, cell)
            return math.nan if code is None else code
        if column.kind == "number":
            return float(cell)
        microseconds = _microseconds(column.kind, cell)
        return float(microseconds // DAY if column.kind == "date" else microseconds)
    except ZoneInfoNotFoundError:
        raise HornbeamError(f"There is no time zone {quoted(column.convention.zone)}.") from None
    except (TypeError, ValueError, OverflowError):
        unit = f" in {quoted(column.convention.unit)}" * bool(column.convention.unit)
        raise HornbeamError(
            f"Column {quoted(column.name)} should hold {column.kind}s{unit}, but holds "
            f"{quoted(cell)}."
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
