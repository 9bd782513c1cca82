"""Growing large nodes depth first on one thread, down to where sorted lists take over.

Invariant: the node at each place on the stack has its histogram at the same place.
"""

import numpy as np

from hornbeam.arrays import Array
from hornbeam.kernels.gain import is_worth_splitting, may_split
from hornbeam.kernels.histograms import Bins, Counts, Layout, count, subtract
from hornbeam.kernels.node_rows import gather, measure_targets, part_rows
from hornbeam.kernels.records import (
    Counters,
    Cut,
    Found,
    Node,
    NodeArray,
    Problem,
    Rules,
    Scratch,
    Search,
)
from hornbeam.kernels.screening import Screening, open_histogram, plan_split, refine, screen_bins
from hornbeam.kernels.sorted_lists import note_levels
from hornbeam.kernels.thinning import Gathered, Slices, thin_out
from hornbeam.native.decorators import inlined, kernel
from hornbeam.native.types import Float64s3D, UInt32s, UInt64s


@inlined
def _stays_large(rules: Rules, node: Node, small: Array, counters: Counters) -> bool:
    """Whether a child needs a histogram. If not, it is a leaf or goes on the list `small`."""
    n_rows = node.end - node.start
    if not may_split(rules, n_rows, node.depth):
        counters.settled += n_rows
        return False
    # Sorting pays less where few levels are left to share its cost.
    if n_rows << max(4 - (rules.max_depth - node.depth), 0) <= rules.small_rows:
        handed = small[counters.n_small]
        handed.start, handed.end, handed.depth = node.start, node.end, node.depth
        handed.lower, handed.upper = -np.inf, np.inf
        counters.n_small += 1
        return False
    return True


@kernel
def grow_from_histograms(
    problem: Problem,
    rules: Rules,
    layout: Layout,
    bins: Bins,
    rows: UInt32s,
    spare: UInt32s,
    waiting: NodeArray,
    histograms: Float64s3D,
    counts: Counts,
    counters: Counters,
    search: Search,
    cut: Cut,
    scratch: Scratch,
    screening: Screening,
    gathered: Gathered,
    slices: Slices,
    entries: UInt64s,
    found: Found,
    small: NodeArray,
    most_work: int,
) -> None:
    """Grow the nodes on the stack `waiting`, until it is empty or it is time for Python's turn."""
    batch, work = scratch.batch, 0
    while counters.n_waiting and work < most_work:
        if counters.n_splits == len(found.splits) or counters.n_small + 2 > len(small):
            return
        if counters.n_levels + len(scratch.groups.best) > len(found.levels):
            return
        top = counters.n_waiting - 1
        node, histogram = waiting[top], histograms[top]
        members = rows[node.start : node.end]
        work += len(members) * len(problem.n_levels)

        if open_histogram(search, rules, node, histogram[layout.start[-1]], batch):
            screen_bins(search, rules, problem.n_levels, layout, histogram, scratch, screening)
            for n_rows in screening.n_contested:
                if n_rows > max(len(gathered.y), counters.to_gather):
                    counters.to_gather = n_rows
            if counters.to_gather:
                return
            for column in range(len(problem.n_levels)):
                if not screening.n_contested[column]:
                    continue
                start, end = layout.start[column], layout.start[column + 1]
                own, flags = histogram[start:end], screening.contested[start:end]
                length = gather(problem, bins, members, column, flags, spare, gathered)
                left = thin_out(search, rules, column, own, flags, gathered, length, batch, slices)
                if left >= len(entries):
                    counters.to_sort = left + 1
                    return
                if left:
                    refine(search, rules, column, own, flags, gathered, length, scratch, entries)
        else:
            low, high, weight, weighted_sum = measure_targets(problem, members)
            if low < high:
                node.centre = 0.0 if rules.classes or rules.logs else weighted_sum / weight
                node.rebuilt, node.ancestor_weight, node.ancestor_squares = True, 0.0, 0.0
                count(problem, rules, layout, bins, members, node.centre, counts, histogram)
                continue
        if not is_worth_splitting(search, rules):
            counters.settled += len(members)
            counters.n_waiting -= 1
            continue

        split = found.splits[counters.n_splits]
        plan_split(search, node, layout, histogram, scratch, split, cut)
        side = scratch.groups.side
        _, split.low, split.high = part_rows(problem, layout, bins, members, cut, side, spare)
        note_levels(found, counters, split, scratch.groups.best)

        larger, smaller = node, waiting[top + 1]
        smaller.depth = larger.depth = split.depth + 1
        smaller.rebuilt = larger.rebuilt = False
        smaller.centre, smaller.ancestor_weight, smaller.ancestor_squares = node.centre, 0.0, 0.0
        smaller.start, smaller.end = split.start, split.end
        if split.middle - split.start <= split.end - split.middle:
            smaller.end = larger.start = split.middle
        else:
            smaller.start = larger.end = split.middle
        keeps_smaller = _stays_large(rules, smaller, small, counters)
        if not _stays_large(rules, larger, small, counters):
            counters.n_waiting -= 1
            continue
        sibling, members = histograms[top + 1], rows[smaller.start : smaller.end]
        count(problem, rules, layout, bins, members, node.centre, counts, sibling)
        subtract(histogram, sibling)
        counters.n_waiting += np.int64(keeps_smaller)
