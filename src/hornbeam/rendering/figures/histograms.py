"""The small chart inside a split: its column's values among the rows that reach it."""

import math

import numpy as np
from matplotlib.path import Path

from hornbeam.arrays import Floats, Ints
from hornbeam.codes import BLEND, Test
from hornbeam.rendering.figures.rows import SplitRows, extent
from hornbeam.rendering.figures.sketch import (
    END,
    MIDDLE,
    SMALL,
    Shape,
    Sketch,
    beside,
    small,
    stack,
    words,
)
from hornbeam.rendering.figures.style import Pieces, Style, tick_text
from hornbeam.rendering.palette import INK, LINE, MUTED, PAPER
from hornbeam.table.cells import format_cell
from hornbeam.table.schema import Column
from hornbeam.tree.conditions import printed_cut

WIDTH, HEIGHT = 132.0, 34.0
BINS = 22
MOST_BARS = 8  # for single categories; the others share bars


def histogram(style: Style, node: int, sample: SplitRows, marked: float | None) -> Sketch:
    """Bars by value or by category. `marked` is the cell of a highlighted row."""
    if not len(sample.cells):
        return small("no row of X gets here")
    column = style.tree.asked(node)
    if column.is_category:
        return _category_bars(style, node, column, sample, marked)
    return _value_bars(style, node, column, sample, marked)


def _value_bars(
    style: Style, node: int, column: Column, sample: SplitRows, marked: float | None
) -> Sketch:
    gaps = np.isnan(sample.cells)
    known = sample.cells[np.isfinite(sample.cells)]
    if not len(known):
        return small("all missing in X")
    is_cut = style.tree.test[node] == Test.CUT
    cut = float(style.tree.threshold[node]) if is_cut else float(known.min())
    low, high = extent(known, np.array([cut]))
    # Whole numbers get bins of whole width, or some bins would hold more of them than others.
    step = (high - low) / BINS or 1.0
    step = math.ceil(step) if (known % 1 == 0).all() else step

    def bin_of(cells: Floats) -> Ints:
        """Bins are counted from the cut, so that none lies across it."""
        steps = (np.clip(cells, low, high) - cut) / step
        bins: Ints = (np.floor(steps) if style.tree.strict else np.ceil(steps) - 1).astype(int)
        return bins

    first, last = bin_of(np.array([low, high]))
    count = last - first + 1
    bins = np.where(gaps, count, bin_of(np.nan_to_num(sample.cells)) - first)
    bars = _pieces(style, sample, bins, count + 1)
    tallest = max(sum(size for size, _ in bar) for bar in bars)

    ends = [small(_short(column, end)) for end in (low, high)]
    if low > known.min():
        ends[0] = small(f"≤ {_short(column, low)}")
    if high < known.max():
        ends[1] = small(f"≥ {_short(column, high)}")
    width = max(WIDTH, ends[0].width + ends[1].width + 8)
    pitch = width / count
    chart = Sketch(width, HEIGHT)
    for at, bar in enumerate(bars[:-1]):
        chart.place(_column(bar, pitch - 0.7, tallest), (at + 0.5) * pitch, 0, across=MIDDLE)
    chart.line((0, HEIGHT), (width, HEIGHT), LINE)
    chart.place(ends[0], 0, HEIGHT + 2)
    chart.place(ends[1], width, HEIGHT + 2, across=END)
    if is_cut:
        x = -first * pitch
        chart.line((x, -2), (x, HEIGHT + 2), INK, 1.0, dashed=True)
        name = words(format_cell(column, printed_cut(style.tree, cut)[0]), SMALL, bold=True)
        if ends[0].width + 3 + name.width / 2 < x < width - ends[1].width - 3 - name.width / 2:
            chart.place(name, x, HEIGHT + 2, across=MIDDLE)
        else:
            above = Sketch(width)
            above.place(name, max(0, min(x - name.width / 2, width - name.width)), 0)
            chart = stack([above, chart], 2, align=0)
    if marked is not None and not math.isnan(marked):
        x = min(max(((marked - cut) / step - first) * pitch, 0), width)
        y = chart.height - ends[0].height - 2
        arrow = Path([(x, y - 6), (x + 4, y + 1.5), (x - 4, y + 1.5), (x, y - 6)], closed=True)
        chart.shapes.append(Shape(arrow, INK, PAPER, 0.8))
    if not gaps.any():
        return chart
    return beside([chart, stack([_column(bars[-1], 7, tallest), small("missing")], 2)], 6, END)


def _short(column: Column, number: float) -> str:
    """The end of an axis, which unlike a cut may be rounded."""
    if column.kind == "number" and abs(number) < 10_000:
        return f"{number:z.4g}"
    return tick_text(column, round(number))


def _category_bars(
    style: Style, node: int, column: Column, sample: SplitRows, marked: float | None
) -> Sketch:
    """A bar for each of the commonest levels, in the order of their branches."""
    cells = np.nan_to_num(sample.cells, nan=len(column.levels)).astype(int)
    codes, example, level = np.unique(cells, return_index=True, return_inverse=True)
    branch: list[int] = sample.branch[example].tolist()
    commonest = set(np.argsort(-np.bincount(level, sample.share), kind="stable")[:MOST_BARS])
    two_way = style.tree.n_children[node] == 2
    groups: dict[tuple[int, int], list[int]] = {}
    for at in range(len(codes)):
        others = (branch[at] if two_way else max(branch), len(codes))
        groups.setdefault((branch[at], at) if at in commonest else others, []).append(at)
    keys = sorted(groups, key=lambda key: (key[0] == BLEND, key))  # blended gaps come last
    bar_of = np.zeros(len(codes), int)
    for at, key in enumerate(keys):
        bar_of[groups[key]] = at
    bars = _pieces(style, sample, bar_of[level], len(keys))
    longest = max(sum(size for size, _ in bar) for bar in bars)

    levels = [*column.levels, "missing"]
    texts = [
        str(levels[codes[group[0]]]) if len(group) == 1 else f"{len(group):,} others"
        for group in map(groups.__getitem__, keys)
    ]
    own = [codes[groups[key]].tolist() == [marked] for key in keys]  # the highlighted row's bar
    names = [
        words(text or '""', SMALL, INK if bold else MUTED, bold=bold, width=92, most_lines=1)
        for text, bold in zip(texts, own, strict=True)
    ]
    left = max(name.width for name in names) + 4
    length = max(WIDTH - left, 64)
    chart, y = Sketch(left + length), 0.0
    for at, (name, bar) in enumerate(zip(names, bars, strict=True)):
        if at and keys[at][0] == BLEND != keys[at - 1][0]:  # these rows belong to neither side
            chart.line((0, y + 2), (chart.width, y + 2), LINE)
            y += 4
        elif at and two_way and keys[at][0] != keys[at - 1][0]:
            chart.line((0, y + 2), (chart.width, y + 2), INK, 1.0, dashed=True)
            y += 4
        chart.place(name, left - 4, y, across=END)
        x = left
        for size, colour in bar:
            chart.block(x, y + 2, length * size / longest, name.height - 4, colour)
            x += length * size / longest
        y += name.height
    return chart


def _pieces(style: Style, sample: SplitRows, bar: Ints, n_bars: int) -> list[Pieces]:
    if sample.truth is None:
        return [[(size, LINE)] for size in np.bincount(bar, sample.share, n_bars)]
    return style.pieces(sample.truth, sample, bar, n_bars)


def _column(bar: Pieces, width: float, tallest: float) -> Sketch:
    column, y = Sketch(width, HEIGHT), HEIGHT
    for size, colour in bar:
        y -= HEIGHT * size / tallest
        column.block(0, y, width, HEIGHT * size / tallest, colour)
    return column
