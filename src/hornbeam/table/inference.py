"""Deciding what kind of column each of a training table's columns is."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Array
from hornbeam.errors import HornbeamError, HornbeamTypeError, quoted
from hornbeam.table.cells import as_level, has_zone, kind_of
from hornbeam.table.conventions import warn
from hornbeam.table.frames import EXACT_INTEGERS, Coded, Measured, RawColumn
from hornbeam.table.schema import PLAIN, Column, Convention, Label, position_of

FEW_SPELLINGS = 10  # up to this many, numbers in text may well be codes
IN_TEXT = {
    "dates": re.compile(
        r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([T ].*)?"
    ),
    "numbers": re.compile(
        r"(?!0\d+$)[-+(]?[$€£]? ?[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?( ?[%$€£]| [^\W\d]{1,3})?\)?"
    ),
}
UTC_NAMES = ("UTC", "Etc/UTC", "utc", "+00:00")
FEW_UNSEEN = 32  # levels, each of which it is quicker to look for alone


def listed_categories(categorical: Any, names: list[str]) -> set[int]:
    """The columns that `categorical_features` lists by name, by position or as a mask."""
    if categorical is None or (
        isinstance(categorical, str) and categorical in ("auto", "from_dtype")
    ):
        return set()
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        raise HornbeamError(
            'categorical_features must be "auto", or a list of column names, positions or '
            f"booleans, not {quoted(categorical)}."
        )
    listed = list(categorical)
    if listed and all(isinstance(each, bool | np.bool_) for each in listed):
        if len(listed) != len(names):
            raise HornbeamError(
                f"categorical_features has {len(listed)} booleans for {len(names)} columns."
            )
        return set(np.flatnonzero(listed).tolist())
    return {position_of(each, names) for each in listed}


def sorted_levels(levels: Iterable[Label]) -> tuple[Label, ...]:
    """Numbers before text, each in order, so that the order of the rows leaves no trace."""
    return tuple(sorted(set(levels), key=lambda level: (isinstance(level, str), level)))


def held_as_text(texts: Sequence[Any]) -> str | None:
    """What a column's distinct texts nearly all are, if "numbers" or "dates"."""
    sample = [str(text).strip() for text in texts[:: 1 + len(texts) // 100]]
    for kind, pattern in IN_TEXT.items() if len(texts) > FEW_SPELLINGS else ():
        if sum(map(bool, map(pattern.fullmatch, sample))) > 0.8 * len(sample):
            return kind
    return None


def remark_on_text(column: Column) -> None:
    if not column.holds_numbers and (kind := held_as_text(column.levels)):
        warn(
            f"Column {quoted(column.name)} holds {kind} as text, so it has {len(column.levels):,} "
            f"categories. Convert it to {kind}, or list it in categorical_features."
        )


def infer_column(name: str, raw: RawColumn, categorical: bool, written: Convention) -> Column:
    """The schema entry for a column; `categorical` makes it a category whatever it holds."""
    column = _column_of(name, raw, categorical)
    if column.utc and not written.zone:
        zone = raw.zone if isinstance(raw, Measured) else _zone_of(raw.distinct)
        written = written.changed(zone="" if zone in UTC_NAMES else zone)
    return column if written is PLAIN else structs.replace(column, convention=written)


def _zone_of(moments: list[Any]) -> str:
    """The name or the offset of the one zone that they are in, if there is one."""
    aware = (each for each in moments if isinstance(each, datetime) and each.tzinfo)
    zones = {getattr(x.tzinfo, "key", None) or f"{x:%z}"[:3] + ":" + f"{x:%z}"[3:5] for x in aware}
    return zones.pop() if len(zones) == 1 else ""


def _column_of(name: str, raw: RawColumn, categorical: bool) -> Column:
    if isinstance(raw, Measured):
        if categorical:
            levels = sorted_levels(map(as_level, as_coded(raw).distinct))
            return Column(name, "category", levels)
        _refuse_merged_values(name, raw)
        _refuse_far_dates(name, raw.cells)
        return Column(name, raw.kind, utc=raw.zone is not None)
    if raw.declared:
        levels = tuple(dict.fromkeys(map(as_level, raw.distinct)))
        if raw.ordered:
            return Column(name, "category", levels, ordered=True)
        used = np.zeros(len(raw.distinct) + 1, dtype=bool)
        used[raw.codes[:: 1 + len(raw.codes) // 4096]] = True  # often enough to see every level
        if len(unseen := np.flatnonzero(~used[:-1]).tolist()) > FEW_UNSEEN:
            used[raw.codes] = True
        else:
            used[unseen] = [(raw.codes == code).any() for code in unseen]
        kept = (cell for cell, is_used in zip(raw.distinct, used, strict=False) if is_used)
        return Column(name, "category", sorted_levels(map(as_level, kept)))
    examples = {kind_of(cell): cell for cell in reversed(raw.distinct)}
    if categorical or set(examples) == {"category"}:
        return Column(name, "category", sorted_levels(map(as_level, raw.distinct)))
    if set(examples) == {"date", "datetime"}:
        del examples["date"]
    if len(examples) > 1:
        first, second = list(examples.values())[:2]
        raise HornbeamError(
            f"Column {quoted(name)} mixes values such as {quoted(first)} and {quoted(second)}. "
            "Fix the odd cells, or list the column in categorical_features."
        )
    if not examples:
        return Column(name)
    kind, example = examples.popitem()
    if kind is None:
        raise HornbeamTypeError(
            f"Column {quoted(name)} holds {quoted(example)}, which a tree cannot compare."
        )
    _refuse_inexact_integers(name, (cell for cell in raw.distinct if isinstance(cell, int)))
    if kind == "number" and len(set(map(float, raw.distinct))) < len(raw.distinct):
        raise _too_close(name, "64-bit floats")
    return Column(name, kind, utc=kind == "datetime" and example.tzinfo is not None)


def zones_in(raw: RawColumn) -> set[bool]:
    """True if some moments have a time zone, and False if some have none."""
    if isinstance(raw, Measured):
        has_moments = raw.kind in ("date", "datetime") and not np.isnat(raw.cells).all()
        return {raw.zone is not None} if has_moments else set()
    return {has_zone(cell) for cell in raw.distinct}


def as_coded(raw: RawColumn) -> Coded:
    """Any column as its distinct values and each row's place among them."""
    if isinstance(raw, Coded):
        return raw
    cells = raw.cells
    if cells.dtype.kind in "iu" and raw.gaps is None:
        distinct, codes = distinct_cells(cells)
        return Coded(codes, distinct.tolist(), full=True)
    known = cells == cells if raw.gaps is None else ~raw.gaps
    if raw.kind not in ("number", "date"):
        cells = cells.astype(f"{cells.dtype.kind}8[us]")
    codes = np.full(len(cells), -1, dtype=np.int32)
    distinct, codes[known] = distinct_cells(cells[known])
    return Coded(codes, distinct.tolist())


def distinct_cells(cells: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, by counting where the values are small whole numbers."""
    if (
        len(cells)
        and cells.dtype.kind in "biuf"
        and 0 <= (low := cells.min()) <= float(high := cells.max()) < 2**16
    ):
        whole = cells if cells.dtype.kind == "i" else cells.astype(np.intp)
        if cells.dtype.kind != "f" or np.array_equal(whole, cells):
            present = np.ones(2, bool) if (low, high) == (0, 1) else np.bincount(whole) > 0
            places = whole if present.all() else (np.cumsum(present) - 1).take(whole)
            return np.flatnonzero(present).astype(cells.dtype), places
    return np.unique(cells, return_inverse=True)


def _refuse_inexact_integers(name: str, integers: Iterable[int]) -> None:
    for integer in integers:
        if abs(integer) > EXACT_INTEGERS and (abs(integer) > 2**1023 or float(integer) != integer):
            raise HornbeamError(
                f"Column {quoted(name)} holds {integer}, too long a number to compare exactly. "
                "If it is an identifier, drop the column or make it categorical; otherwise "
                "subtract a constant from it."
            )


def _refuse_merged_values(name: str, raw: Measured) -> None:
    """Different values must stay different as 64-bit floats."""
    cells = raw.cells
    if cells.dtype.itemsize < 8 or cells.dtype == np.float64 or raw.kind == "date":
        return
    if cells.dtype.kind in "iu":
        if raw.largest_integer > EXACT_INTEGERS:
            _refuse_inexact_integers(name, np.unique(cells).tolist())
        return
    known = cells[cells == cells]
    kept = known if raw.kind == "number" else known.astype(f"{cells.dtype.kind}8[us]")
    floats = kept.astype(np.float64)
    exact = np.array_equal(floats.astype(kept.dtype), known)
    if not exact and len(np.unique(floats)) < len(np.unique(known)):
        raise _too_close(name, "64-bit floats" if raw.kind == "number" else "microseconds")


def _too_close(name: str, unit: str) -> HornbeamError:
    return HornbeamError(
        f"Column {quoted(name)} has values too close to tell apart as {unit}. Round them, "
        "or subtract a starting point and pass the differences as numbers."
    )


def _refuse_far_dates(name: str, cells: Array) -> None:
    """NumPy holds dates that Python, and so a printed tree, cannot."""
    if cells.dtype.kind != "M":
        return
    for end in (np.fmin.reduce(cells), np.fmax.reduce(cells)):
        if isinstance(end.astype("M8[s]").item(), int):
            raise HornbeamError(f"Column {quoted(name)} holds {end}, outside the years 1 to 9999.")
