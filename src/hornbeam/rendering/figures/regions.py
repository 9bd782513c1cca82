"""The plane of two columns: its axes, and the rectangles on which a prediction is constant."""

import math
from dataclasses import dataclass
from datetime import UTC
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import MaxNLocator

from hornbeam.arrays import Flags, Floats
from hornbeam.codes import BLEND, Test
from hornbeam.rendering.figures.fonts import text_style, text_width, wrap
from hornbeam.rendering.figures.rows import extent
from hornbeam.rendering.figures.sketch import BODY
from hornbeam.rendering.figures.style import tick_text
from hornbeam.table.cells import DAY, decode_cell, encode_cell
from hornbeam.table.schema import Column
from hornbeam.tree.data import TreeData

MOST_LEVEL_TICKS = 20
NARROWEST_TICK, LONGEST_TICK = 60.0, 150.0  # points; with less room, labels stand on end
TICK_SIZE = BODY - 1


@dataclass(frozen=True)
class Span:
    """A stretch of an axis. A category takes the unit around its code; gaps have a strip apart."""

    low: float
    high: float
    is_gaps: bool = False

    def cell(self, tree: TreeData, column: int) -> float:
        """An encoded cell in the span: for numbers, the end that belongs to it."""
        if self.is_gaps:
            return math.nan
        if tree.schema.columns[column].is_category:
            return self.low + 0.5
        return self.low if tree.strict else self.high


@dataclass(frozen=True)
class ColumnAxis:
    """Places on the axis are encoded cells."""

    column: Column
    known: Span
    gaps: Span | None

    @classmethod
    def of(cls, tree: TreeData, position: int, cells: Floats | None) -> "ColumnAxis":
        """An axis that holds the column's cuts, and the given cells or else its training values."""
        column = tree.schema.columns[position]
        if column.is_category:
            low, high = -0.5, max(len(column.levels), 1) - 0.5
        else:
            cuts = tree.threshold[(tree.column == position) & (tree.test == Test.CUT)]
            seen = np.array([tree.profile.low[position], tree.profile.high[position]])
            if cells is not None and np.isfinite(cells).any():
                seen = cells[np.isfinite(cells)]
            low, high = extent(seen, cuts)
            margin = 0.04 * (high - low) or max(0.5, 1e-12 * abs(high))
            low = math.nextafter(low - margin, -math.inf)
            high = math.nextafter(high + margin, math.inf)
        has_gaps = tree.profile.missing[position] or (cells is not None and np.isnan(cells).any())
        length = high - low
        gaps = Span(high + 0.03 * length, high + 0.13 * length, is_gaps=True) if has_gaps else None
        return cls(column, Span(low, high), gaps)

    @property
    def spans(self) -> list[Span]:
        return [self.known] if self.gaps is None else [self.known, self.gaps]

    @property
    def limits(self) -> tuple[float, float]:
        return self.known.low, self.spans[-1].high

    def holds(self, cells: Floats) -> Flags:
        """Which cells have a place on the axis: all but far outliers."""
        return np.isnan(cells) | ((self.known.low <= cells) & (cells <= self.known.high))

    def places(self, cells: Floats, random: np.random.Generator) -> Floats:
        """Where to draw cells: spread within their band, if they are categories or gaps."""
        spread = random.uniform(-0.36, 0.36, len(cells))
        places = cells + spread * self.column.is_category
        if self.gaps is None:
            return places
        # In the strip's lower half, clear of the label in a rectangle's top corner.
        in_strip = self.gaps.low + (0.32 + spread / 2) * (self.gaps.high - self.gaps.low)
        return np.where(np.isnan(cells), in_strip, places)

    def mark(self, axis: Axis, length: float) -> None:
        """Put ticks on a Matplotlib axis that is about `length` points long."""
        ticks = self._level_ticks() if self.column.is_category else self._value_ticks()
        if self.gaps is not None:
            clear = self.known.high - 0.05 * (self.known.high - self.known.low)
            ticks = [tick for tick in ticks if tick[0] < clear or self.column.is_category]
            ticks.append(((self.gaps.low + self.gaps.high) / 2, "missing"))
        places = [place for place, _ in ticks]
        texts = [text for _, text in ticks]
        style = text_style("".join(texts), TICK_SIZE)
        widths = np.array([text_width(text[:100], TICK_SIZE) for text in texts])
        apart = np.diff(places) * length / np.ptp(self.limits)
        slot = float(apart.min(initial=length))
        width, most = LONGEST_TICK, min(max(int(slot / (1.4 * TICK_SIZE)), 1), 3)
        if axis is axis.axes.xaxis and ((widths[1:] + widths[:-1]) / 2 + 4 > apart).any():
            if self.column.kind != "number" and slot > NARROWEST_TICK:
                width, most = min(slot - 6, LONGEST_TICK), 4
            else:
                style["rotation"] = 90
        texts = ["\n".join(wrap(text, TICK_SIZE, False, width, most)) for text in texts]
        axis.set_ticks(places, texts, **style)

    def _level_ticks(self) -> list[tuple[float, str]]:
        every = math.ceil(len(self.column.levels) / MOST_LEVEL_TICKS) or 1
        return [(float(code), str(level)) for code, level in enumerate(self.column.levels)][::every]

    def _value_ticks(self) -> list[tuple[float, str]]:
        column, low, high = self.column, self.known.low, self.known.high
        if column.kind == "number":
            places = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high)
            decimals = -math.floor(math.log10(places[1] - places[0]) + 0.01)
            form = f"z,.{max(decimals, 0)}f" if -9 < decimals < 7 else "z.15g"
            rounded = [round(float(place), decimals) for place in places]
            return [(place, format(place, form)) for place in rounded if low <= place <= high]
        # Every kind of time is ticked as a moment after 1970, which gives round hours and months.
        unit = DAY if column.kind == "date" else 1
        clock = Column(column.name, "datetime", utc=True)
        start, end = (decode_cell(clock, side * unit) for side in (low, high))
        locator: Any = AutoDateLocator(UTC, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        moments = num2date(locator.tick_values(start, end), UTC)  # type: ignore[no-untyped-call]
        cells = sorted({encode_cell(clock, moment) // unit for moment in moments})
        return [
            (cell, tick_text(column, cell))
            for cell in cells
            if low <= cell <= high and (column.kind != "time" or 0 <= cell < DAY)
        ]


def tile(
    tree: TreeData, spans: dict[int, list[Span]], held: Floats
) -> tuple[list[tuple[Span, ...]], Floats]:
    """The rectangles, and an encoded row from each. Columns without spans are as in `held`."""
    across, up = spans
    rectangles = []
    # A rectangle, and the nodes yet to cut it: several, where gaps are blended.
    waiting = [({across: x, up: y}, [0]) for x in spans[across] for y in spans[up]]
    while waiting:
        sides, nodes = waiting.pop()
        nodes = [node for node in nodes if tree.n_children[node]]
        if not nodes:
            rectangles.append((sides[across], sides[up]))
            continue
        node, *others = nodes
        column = int(tree.column[node])
        parts = [sides]
        if column in sides:
            parts = [{**sides, column: piece} for piece in _pieces(tree, node, sides[column])]
        cells = [
            part[column].cell(tree, column) if column in part else held[column] for part in parts
        ]
        children = tree.children(node)
        branches = tree.router.branches(node, np.array(cells))[0].tolist()
        for part, branch in zip(parts, branches, strict=True):
            entered = children if branch == BLEND else [children[branch]]
            waiting.append((part, [*others, *entered]))

    rows = np.tile(held, (len(rectangles), 1))
    for side, column in enumerate(spans):
        rows[:, column] = [rectangle[side].cell(tree, column) for rectangle in rectangles]
    return list(rectangles), rows


def _pieces(tree: TreeData, node: int, span: Span) -> list[Span]:
    """A span, cut wherever a node's answer changes."""
    if span.is_gaps or tree.test[node] == Test.PRESENCE:
        return [span]
    if tree.test[node] == Test.CUT:
        cut = float(tree.threshold[node])
        cuts = [cut] if span.low < cut < span.high else []
    else:
        codes = np.arange(span.low + 0.5, span.high)
        cuts = (codes[np.flatnonzero(np.diff(tree.router.branches(node, codes)[0]))] + 0.5).tolist()
    return [Span(low, high) for low, high in pairwise([span.low, *cuts, span.high])]
