"""Finding a large node's exact best split from its histogram and a few of its rows.

`screen_bins` tries the edges between bins, and halves any stretch of bins whose bound reaches the
best so far. The single bins that still do are *contested*: `thinning` takes a closer look at their
rows, and `refine` sorts those that are left and tries every cut among them.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.kernels.bounds import gain_bound
from hornbeam.kernels.cuts import scan_cuts
from hornbeam.kernels.gain import gain_of, gain_to_beat, offer_left, open_search
from hornbeam.kernels.histograms import Layout
from hornbeam.kernels.node_rows import UNSURE
from hornbeam.kernels.records import (
    ROWS,
    SLOTS,
    SQUARES,
    WEIGHT,
    Batch,
    Cut,
    Node,
    Rules,
    Scratch,
    Search,
    Split,
)
from hornbeam.kernels.sorted_lists import rank_sorted
from hornbeam.kernels.sorting import sort
from hornbeam.kernels.subsets import search_subsets, settle_sides
from hornbeam.kernels.thinning import Gathered, left_of
from hornbeam.native.decorators import helper, inlined, kernel
from hornbeam.native.types import Bools, Float64s, Float64s2D, Int64s, Int64s2D, UInt64s

STRIDE = 32  # bins between the edges that are tried first, to set the gain to beat
MOST_CANCELLATION = 1e3  # past this, a histogram made by subtraction is counted afresh
NEARLY_PURE = 1e-9


class Screening(NamedTuple):
    """What screening found, and its work space."""

    bound: Float64s  # for each bin
    contested: Bools
    n_contested: Int64s  # rows, for each column
    stretches: Int64s2D


def new_screening(layout: Layout) -> Screening:
    n_bins = int(layout.start[-1])
    return Screening(
        np.empty(n_bins),
        np.zeros(n_bins, np.bool_),
        np.zeros(len(layout.counted_at), np.int64),
        np.empty((64, 2), np.int64),
    )


@kernel
def open_histogram(search: Search, rules: Rules, node: Node, total: Float64s, batch: Batch) -> bool:
    """Begin a search. False if the node may be pure, or rounding may have spoilt its histogram."""
    for at in range(len(total)):
        batch.total[at] = total[at]
    squares = 0.0 if rules.classes else total[SQUARES]
    open_search(search, rules, batch, squares)
    search.centre, search.lower, search.upper = node.centre, -np.inf, np.inf
    node.ancestor_weight = max(node.ancestor_weight, search.weight)
    node.ancestor_squares = max(node.ancestor_squares, squares)
    if node.rebuilt:
        return True
    if not len(batch.logs) and not search.weight * MOST_CANCELLATION > node.ancestor_weight:
        return False
    if rules.classes:
        return search.risk > NEARLY_PURE * node.ancestor_weight  # type: ignore[no-any-return]
    spread = squares - total[SLOTS] ** 2 / search.weight
    return spread * MOST_CANCELLATION > node.ancestor_squares  # type: ignore[no-any-return]


@helper
def _try_edge(search: Search, rules: Rules, batch: Batch, own: Floats, bin_: int) -> None:
    position = int(own[bin_, ROWS] - own[0, ROWS])
    if position:
        left_of(search, own, bin_, batch.left)
        gain = gain_of(search, rules, batch.left, batch.total, batch.logs)
        if gain >= gain_to_beat(search):
            offer_left(search, rules, batch, gain, position)


@inlined
def _copy_levels(own: Floats, scratch: Scratch) -> int:
    n_groups = 0
    for code in range(len(own)):
        bin_ = code + 1 if code + 1 < len(own) else 0
        if own[bin_, ROWS]:
            scratch.groups.code[n_groups] = bin_ - 1
            for at in range(own.shape[1]):
                scratch.groups.statistics[n_groups, at] = own[bin_, at]
            n_groups += 1
    return n_groups


@inlined
def _narrow_down(
    search: Search,
    rules: Rules,
    batch: Batch,
    own: Floats,
    only_value: Floats,
    bounds: Floats,
    stack: Ints,
) -> None:
    """Halve stretches of bins, `(first, last]`, until each is hopeless or a single bin."""
    depth = 0
    for first in range(0, len(own) - 1, STRIDE):
        stack[depth, 0], stack[depth, 1] = first, min(first + STRIDE, len(own) - 1)
        depth += 1
    while depth:
        depth -= 1
        first, last = stack[depth, 0], stack[depth, 1]
        is_single = last == first + 1
        if own[last, ROWS] - own[first, ROWS] < 2 or (
            is_single and only_value[last] == only_value[last]
        ):
            continue
        before, after = batch.left, batch.terms
        left_of(search, own, first, before)
        left_of(search, own, last, after)
        if min(after[ROWS], search.rows - before[ROWS]) <= rules.min_leaf:
            continue
        bound = gain_bound(search, rules, before, after, batch.total, batch.logs)
        if bound < gain_to_beat(search) - search.margin:
            continue
        if is_single:
            bounds[last] = max(bounds[last], bound)
            continue
        middle = (first + last) // 2
        _try_edge(search, rules, batch, own, middle)
        stack[depth, 1], stack[depth + 1, 0], stack[depth + 1, 1] = middle, middle, last
        depth += 2


@kernel
def screen_bins(
    search: Search,
    rules: Rules,
    n_levels: Int64s,
    layout: Layout,
    histogram: Float64s2D,
    scratch: Scratch,
    screening: Screening,
) -> None:
    """Find the best split that parts no bin, and mark the bins that might hide a better one."""
    for sweep in range(3):
        for column in range(len(n_levels)):
            start, end = layout.start[column], layout.start[column + 1]
            own, bounds = histogram[start:end], screening.bound[start:end]
            search.column = column
            if n_levels[column]:
                n_groups = _copy_levels(own, scratch) if sweep == 0 else 0
                if n_groups > 1:
                    search_subsets(search, rules, scratch, n_groups)
                continue
            for gaps_left in range(1 + (own[0, ROWS] > 0) if sweep < 2 else 0):
                search.gaps_left = gaps_left == 1
                if sweep == 0:
                    for bin_ in range(STRIDE, len(own) - 1 + STRIDE, STRIDE):
                        _try_edge(search, rules, scratch.batch, own, min(bin_, len(own) - 1))
                else:
                    only_value = layout.only_value[start:end]
                    _narrow_down(
                        search, rules, scratch.batch, own, only_value, bounds, screening.stretches
                    )
            if sweep == 0:
                for bin_ in range(len(own)):
                    bounds[bin_] = -np.inf
            elif sweep == 2:
                needed = gain_to_beat(search) - search.margin
                contested, n_rows = screening.contested[start:end], 0.0
                for bin_ in range(1, len(own)):
                    contested[bin_] = bounds[bin_] > needed
                    if contested[bin_]:
                        n_rows += own[bin_, ROWS] - own[bin_ - 1, ROWS]
                screening.n_contested[column] = n_rows


@kernel
def refine(
    search: Search,
    rules: Rules,
    column: int,
    own: Float64s2D,
    contested: Bools,
    rows: Gathered,
    n_rows: int,
    scratch: Scratch,
    entries: UInt64s,
) -> None:
    """Try the cuts inside a column's contested bins, whose rows are among those given."""
    batch, sorter, search.column = scratch.batch, scratch.sorter, column
    mean = batch.total[SLOTS + rules.n_slots - 1] / batch.total[WEIGHT]
    length = 0
    for at in range(n_rows):
        sorter.ids[np.uintp(length)] = at
        length += contested[rows.bins[at]]
    for at in range(length):
        row = sorter.ids[at]
        weight = batch.weight[at] = rows.weights[row] if len(rows.weights) else 1.0
        if rules.one_slot:
            batch.residual[at] = weight * (rows.y[row] - search.centre - mean)
        elif rules.zero_rates:
            batch.slot[at, 0], batch.amount[at, 0] = 0, weight * rows.y[row]
        else:
            batch.slot[at, 0], batch.amount[at, 0] = rows.y[row], weight
        sorter.keys[at], sorter.ids[at] = rows.values[row], at
    sort(sorter, length)
    rank_sorted(sorter, length, entries)

    start = 0
    for bin_ in range(1, len(own)):
        if not contested[bin_]:
            continue
        size = int(own[bin_, ROWS] - own[bin_ - 1, ROWS])
        before = int(own[bin_ - 1, ROWS] - own[0, ROWS])
        for gaps_left in range(1 + (own[0, ROWS] > 0)):
            search.gaps_left = gaps_left == 1
            left_of(search, own, bin_ - 1, batch.left)
            scan_cuts(search, rules, batch, entries[start : start + size], before)
        if search.best_column == column and before < search.best_position < before + size:
            search.best_low = sorter.keys[start + search.best_position - before - 1]
        start += size


@kernel
def plan_split(
    search: Search,
    node: Node,
    layout: Layout,
    histogram: Float64s2D,
    scratch: Scratch,
    split: Split,
    cut: Cut,
) -> None:
    """Describe the best split, all but its neighbours, and set each bin's side for `part_rows`."""
    start, end = layout.start[search.best_column], layout.start[search.best_column + 1]
    own, side, n_left = histogram[start:end], scratch.groups.side, 0.0
    if search.best_n_levels:
        settle_sides(search, scratch.groups, split)
        for bin_ in range(len(own)):
            n_left += own[bin_, ROWS] * (1 - side[bin_])
    else:
        n_gaps = own[0, ROWS]
        split.n_levels, split.saw_gaps, split.gaps_left = 0, n_gaps > 0, search.best_gaps_left
        n_left = search.best_position + n_gaps * split.gaps_left
        cut.low_bin = cut.high_bin = 0
        for bin_ in range(len(own) - 1, 0, -1):
            if own[bin_, ROWS] - n_gaps >= search.best_position:
                cut.low_bin = bin_
            if own[bin_, ROWS] - n_gaps > search.best_position:
                cut.high_bin = bin_
        for bin_ in range(len(own)):
            side[bin_] = bin_ > cut.low_bin
        for bin_ in (cut.low_bin, cut.high_bin):
            if np.isnan(layout.only_value[start + bin_]):
                side[bin_] = UNSURE
        side[0] = not split.gaps_left
    cut.column, cut.limit = search.best_column, search.best_low
    split.start, split.middle, split.end = node.start, node.start + int(n_left), node.end
    split.depth, split.column, split.gain = node.depth, search.best_column, search.best_gain
