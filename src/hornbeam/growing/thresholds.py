"""Choosing the number that stands between a cut's two neighbours.

Whatever the style, the result separates them exactly. All but scikit-learn's "halfway" are short
enough to print in full.
"""

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.table.cells import DAY
from hornbeam.table.schema import Column, Schema

WIDE_THEN_NARROW = np.array([[1], [0]])
ROUND_SPANS = (DAY, DAY // 24, DAY // 1440, 10**6, 10**3, 1)  # microseconds, coarsest first


def thresholds_between(
    column: Column, low: Floats, high: Floats, style: str, is_float32: bool | None
) -> Floats:
    """A column's thresholds, which are infinite where only gaps lie above the cut.

    `is_float32` says that the column came as float32; with None, the values themselves decide.
    """
    thresholds, is_cut = np.full(len(low), np.inf), np.isfinite(high)
    low, high = low[is_cut], high[is_cut]
    if column.ordered:
        thresholds[is_cut] = (low + high) / 2
    elif column.is_temporal:
        thresholds[is_cut] = clock_thresholds(low, high, style, column.kind == "date")
    else:
        if is_float32 is None:
            with np.errstate(over="ignore"):
                is_float32 = all(np.array_equal(x.astype(np.float32), x) for x in (low, high))
        thresholds[is_cut] = number_thresholds(low, high, style, is_float32)
    return np.floor(thresholds) if column.whole else thresholds


def thresholds_of(
    schema: Schema, columns: Ints, low: Floats, high: Floats, style: str, is_float32: bool
) -> Floats:
    """The same for cuts of several columns. Those of plain numbers are all done at once."""
    thresholds = thresholds_between(Column(""), low, high, style, is_float32)
    for at, column in enumerate(schema.columns):
        is_special = column.is_temporal or column.ordered or column.whole
        if is_special and (own := columns == at).any():
            thresholds[own] = thresholds_between(column, low[own], high[own], style, is_float32)
    return thresholds


def number_thresholds(low: Floats, high: Floats, style: str, is_float32: bool = False) -> Floats:
    """Thresholds for numbers. `is_float32` says that the column came as float32."""
    if style == "observed":
        return high + 0.0
    if style == "halfway":  # between two float32 values, which is exact
        return low / 2 + high / 2
    with np.errstate(all="ignore"):
        centre = middle = low / 2 + high / 2
        if style == "round":
            radius = high / 4 - low / 4
        elif is_float32:
            # Every number up to the next float32 sends all float32 values the same way.
            below = middle.astype(np.float32)
            below = np.where(below > middle, np.nextafter(below, np.float32(-np.inf)), below)
            step = np.nextafter(below, np.float32(np.inf)) - below.astype(np.float64)
            centre, radius = below + step * 0.499, step * 0.4995
        else:
            radius = 2 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
        short = _shortest_decimal(centre, radius)
        if is_float32 and style != "round":
            short = np.where(short >= below, short, middle)
    fallback = np.where((low <= middle) & (middle < high), middle, low)
    return np.where((low <= short) & (short < high), short, fallback) + 0.0


def _shortest_decimal(centre: Floats, radius: Floats) -> Floats:
    """The decimal with fewest digits within `radius` of `centre`; of several, the nearest."""
    # A step wider than the interval has at most one multiple in it; a tenth of that step has some.
    power = np.floor(np.log10(2 * radius)) + WIDE_THEN_NARROW
    scale = 10.0 ** np.abs(power)
    decimal = np.where(power < 0, np.rint(centre * scale) / scale, np.rint(centre / scale) * scale)
    for step, at in zip(*((np.abs(power) > 22) & np.isfinite(power)).nonzero(), strict=True):
        digits = -int(power[step, at])  # this power of ten is no float
        decimal[step, at] = round(float(centre[at]), digits) if digits > -308 else np.nan
    is_near = np.abs(decimal - centre) <= radius * (1 + 1e-9)
    return np.where(is_near[0], decimal[0], np.where(is_near[1], decimal[1], centre))


def clock_thresholds(low: Floats, high: Floats, style: str, in_days: bool) -> Floats:
    """Thresholds for dates and times, which must be whole days or microseconds."""
    if style == "observed":
        return high
    middle = low / 2 + high / 2
    chosen = np.floor(middle)
    for span in ROUND_SPANS[::-1] if style == "round" and not in_days else ():
        rounded = np.rint(middle / span) * span
        chosen = np.where(np.abs(rounded - middle) <= (high - low) / 4, rounded, chosen)
    return np.where((low <= chosen) & (chosen < high), chosen, low)
