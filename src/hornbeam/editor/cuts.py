"""One column's rows at a node, as a histogram with a cut to drag or as levels to tick."""

import math
from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats, Ints, ratio
from hornbeam.growing.nodes import Node
from hornbeam.growing.thresholds import ROUND_SPANS
from hornbeam.rendering.figures.rows import SplitRows, extent
from hornbeam.rendering.figures.style import Pieces, tick_text
from hornbeam.report.axes import round_step
from hornbeam.report.view import View
from hornbeam.table.cells import format_cell
from hornbeam.table.schema import Column
from hornbeam.tree.conditions import Condition

MOST_STOPS, MOST_BARS, FEW_LEVELS, MOST_LEVELS = 200, 40, 7, 200
TICK_ROOM = 46  # characters along the axis
FEWEST_FOR_A_DOT, THINNEST_DOT = 5, 0.004  # rows, and their share of the node's


@dataclass(frozen=True)
class Groups:
    """A node's rows in groups. Pieces are shares of the largest group, and places run to 1."""

    rows: Floats
    pieces: list[Pieces]
    rates: Floats


@dataclass(frozen=True)
class Histogram:
    stops: list[str]  # the cuts that the slider offers
    stop: int
    threshold: str
    ticks: list[tuple[float, str]]
    bars: list[Pieces]
    dots: list[tuple[float, float]]
    rate_range: str


@dataclass(frozen=True)
class Level:
    code: int
    name: str
    is_first: bool
    rows: float
    pieces: Pieces
    rate: str


@dataclass(frozen=True)
class Levels:
    shown: list[Level]
    others_first: list[int]  # those with few or no rows here, which stay where they are
    n_others: int  # that have rows here


def histogram(
    view: View, node: Node, at: int, first: Condition | None, focus: int
) -> Histogram | None:
    """None if the rows do not have two values to cut between."""
    column, cells = node.column(at), node.cells(at)
    if not len(known := cells[~np.isnan(cells)]) or known.min() == known.max():
        return None
    if column.is_category:
        cut = float(max(first.levels)) if first and first.levels else None
        stops, per_bar, is_strict = np.arange(known.min() - 1, known.max() + 1), 1, False
    else:
        cut = first.high if first and math.isfinite(first.high) else None
        stops, per_bar = _stops(column, known, cut, is_strict := node.settings.strict)
    n_bars = len(edges := stops[::per_bar]) - 1
    bars = np.searchsorted(edges[1:-1], cells, "right" if is_strict else "left")
    groups = _grouped(view, node, np.where(np.isnan(cells), n_bars, bars), n_bars, focus)
    has_dot = groups.rows >= max(FEWEST_FOR_A_DOT, THINNEST_DOT * float(groups.rows.sum()))
    rates = groups.rates[has_dot]
    low, high = (float(rates.min()), float(rates.max())) if len(rates) else (0.0, 0.0)
    low = 0.0 if view.shows_rates else low
    places = (np.flatnonzero(has_dot) + 0.5) / n_bars, (rates - low) / (high - low or 1)
    cut = float(stops[len(stops) // 2].clip(known.min(), known.max())) if cut is None else cut
    # Beyond the rows' own range there may be no level, or no date.
    ends = (-np.inf, np.inf) if column.kind == "number" else (known.min(), known.max())
    ticks = _ticks(column, edges, edges.clip(*ends))
    if edges[1] - edges[0] == 1 and (known % 1 == 0).all():  # each bar is one value
        middles = ((place + (0.5 if is_strict else -0.5) / n_bars, text) for place, text in ticks)
        ticks = [(place, text) for place, text in middles if 0 < place < 1]
    return Histogram(
        [format_cell(column, stop) for stop in stops.clip(*ends)],
        int(np.abs(stops - cut).argmin()),
        format_cell(column, cut),
        ticks,
        groups.pieces,
        list(zip(*places, strict=True)),
        " to ".join(map(view.wording.rate, (low, high))) if len(rates) else "",
    )


def is_cut_in_order(column: Column, first: Condition | None) -> bool:
    """Whether a column is better dragged along than ticked."""
    codes = (first and first.levels) or frozenset[int]()
    is_lower_end = not codes or len(codes) == max(codes) + 1
    is_scale = column.ordered and FEW_LEVELS < len(column.levels) <= MOST_STOPS
    return not column.is_category or (is_scale and is_lower_end)


def levels(view: View, node: Node, at: int, first: Condition | None, focus: int) -> Levels:
    """In their own order if they have one, or else from the highest rate down, rare ones last."""
    column = node.column(at)
    codes = np.nan_to_num(node.cells(at), nan=len(column.levels)).astype(np.intp)
    groups = _grouped(view, node, codes, len(column.levels), focus)
    present = np.argsort(-groups.rows, kind="stable")[: np.count_nonzero(groups.rows)]
    order = np.sort(present[:MOST_LEVELS])
    if not column.ordered:
        order = order[np.lexsort([-groups.rates[order], groups.rows[order] < FEWEST_FOR_A_DOT])]
    chosen = (first and first.levels) or frozenset()
    shown = [
        Level(
            code,
            str(column.levels[code]),
            code in chosen,
            float(groups.rows[code]),
            groups.pieces[code],
            view.wording.rate(groups.rates[code]),
        )
        for code in order.tolist()
    ]
    return Levels(shown, sorted(chosen.difference(order.tolist())), len(present) - len(order))


def _grouped(view: View, node: Node, group: Ints, n_groups: int, focus: int) -> Groups:
    """The rows in group `n_groups` are the gaps, which are left out."""
    outcome, data, rows = view.tree.outcome, node.data, node.rows
    shares = data.copies()[rows] * (1 if node.shares is None else node.shares)
    truth = outcome.growth_targets(data.y[rows])[:, 0]
    weights = outcome.exposures(data.y[rows]) * shares
    if view.tree.settings.by_weight:
        weights = weights * data.with_frequency(None).row_weights()[rows]
    sample = SplitRows(truth, truth, shares, group, weights)
    pieces = view.style.pieces(truth, sample, group, n_groups + 1)[:-1]
    amounts = shares, weights, weights * outcome.amounts(truth, focus)
    sizes, weight, total = (np.bincount(group, each, n_groups + 1)[:-1] for each in amounts)
    largest = sizes.max(initial=0) or 1
    scaled = [[(size / largest, colour) for size, colour in bar] for bar in pieces]
    return Groups(sizes, scaled, ratio(total, weight))


def _stops(column: Column, cells: Floats, cut: float | None, strict: bool) -> tuple[Floats, int]:
    """Round cuts at even steps that span the cells, and how many of the steps make a bar."""
    low, high = extent(cells, np.array([] if cut is None else [cut]))
    is_whole = bool((cells % 1 == 0).all())
    unit = 1
    if column.is_temporal and column.kind != "date":
        unit = next(span for span in ROUND_SPANS if span == 1 or high - low >= 10 * span)
    least = max(high / MOST_STOPS - low / MOST_STOPS, 4 * np.spacing(max(abs(low), abs(high))))
    step = round_step(max(least / unit, is_whole, 1e-300))
    per_bar = next(n for n in (1, 2, 5, 10) if n * step * unit * MOST_BARS >= least * MOST_STOPS)
    width = step * unit * per_bar
    first, last = math.ceil(low / width) - 1, math.ceil(high / width)
    if strict:
        first, last = math.floor(low / width), math.floor(high / width) + 1
    places = -math.floor(math.log10(step))
    stops = (round(at * step, places) * unit for at in range(first * per_bar, last * per_bar + 1))
    return np.fromiter(stops, float), per_bar


def _ticks(column: Column, edges: Floats, named: Floats) -> list[tuple[float, str]]:
    """Evenly spaced edges, at round steps if there are such. Those not `named` are left out."""
    n_bars, width = len(edges) - 1, float(edges[1] - edges[0])
    texts = [tick_text(column, edge)[: TICK_ROOM // 2] for edge in named]
    fewest = math.ceil(n_bars / max(2, TICK_ROOM // (max(map(len, texts)) + 3)))
    every = round(round_step(fewest * width * (1 - 1e-9)) / width)
    every = fewest if column.kind != "number" else every
    start = -round(edges[0] / width) % every
    places = (at for at in range(start, len(texts), every) if named[at] == edges[at])
    return [(at / n_bars, texts[at]) for at in places]
