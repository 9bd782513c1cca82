"""Round scales for the charts. Places along an axis are shares of its length."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    logarithmic: bool = False

    def place(self, values: Floats) -> Floats:
        if self.logarithmic:
            return np.log(values / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def bins(self, values: Floats, count: int) -> np.ndarray:
        """Each value's place among `count` equal bins; the outer bins take what lies beyond."""
        return np.floor(self.place(values) * count).clip(0, count - 1).astype(int)


@dataclass(frozen=True)
class Line:
    kind: str
    name: str
    points: list[tuple[float, float]]  # percentages, from the top left corner

    @classmethod
    def through(cls, kind: str, name: str, across: Axis, x: Floats, up: Axis, y: Floats) -> "Line":
        places = np.round([100 * across.place(x), 100 - 100 * up.place(y)], 2)
        return cls(kind, name, list(zip(*places.tolist(), strict=True)))


@dataclass(frozen=True)
class LineChart:
    across: Axis
    up: Axis
    lines: list[Line]
    caption: str


def percent_tick(share: float, step: float) -> str:
    return short_number(100 * share, round(100 * step, 9)) + "%"


def short_number(value: float, step: float) -> str:
    """A tick's label, with as many digits as the `step` between ticks needs."""
    if not value:
        return "0"
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if size <= step < 1e3 * size:
            return f"{value / size:,.0f}{suffix}"
    if not 1e-4 <= step < 1e12:
        return f"{value:.4g}"
    return f"{value:,.{max(0, -math.floor(math.log10(step)))}f}"


def round_step(span: float, n_steps: int = 1) -> float:
    """The least step of 1, 2 or 5 times a power of ten, of which `n_steps` cover the span."""
    power = 10.0 ** math.floor(math.log10(span / n_steps))
    return next(power * each for each in (1, 2, 5, 10) if n_steps * power * each >= span)


def round_axis(
    title: str, low: float, high: float, label: Callable[[float, float], str] = short_number
) -> Axis:
    """An axis that covers `low` to `high` in at most about five steps of 1, 2 or 5."""
    if high - low <= 1e-12 * abs(high):
        high = low + (abs(low) or 1)
    step = round_step(high - low, 5)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [
        ((at - first) / (last - first), label(at * step, step)) for at in range(first, last + 1)
    ]
    return Axis(title, first * step, last * step, ticks)


def count_axis(title: str, most: int) -> Axis:
    """An axis from 1 to `most`, logarithmic if it is long."""
    if most <= 24:
        marks = list(range(1, most + 1)) if most <= 12 else [1, *range(4, most + 1, 4)]
        ticks = [((at - 1) / (most - 1), str(at)) for at in marks]
        return Axis(title, 1, most, ticks)
    leading = (1, 2, 5) if most <= 200 else (1,)
    marks = [each * 10**power for power in range(len(str(most))) for each in leading]
    ticks = [(math.log(mark, most), f"{mark:,}") for mark in marks if mark <= most]
    return Axis(f"{title} (logarithmic scale)", 1, most, ticks, logarithmic=True)
