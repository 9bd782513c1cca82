"""Absolute error, whose best prediction is a weighted median.

A Fenwick tree over the ranks of the target holds the weight and the weighted sum of the rows
seen so far, so each prefix of a list gets its median and its loss in O(log n).
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.kernels.copies import limit_sides
from hornbeam.kernels.cuts import clear
from hornbeam.kernels.gain import TIE, is_allowed, offer
from hornbeam.kernels.records import RANK, ROWS, SLOTS, WEIGHT, Batch, Rules, Scratch, Search
from hornbeam.kernels.sorting import Sorter, sort
from hornbeam.kernels.subsets import keep_prefix, key_levels
from hornbeam.native.decorators import helper, inlined, kernel
from hornbeam.native.types import Float64s, Float64s2D, Int64s2D, UInt32s, UInt64s


class Medians(NamedTuple):
    """Work space. The arrays of sides are indexed by the number of rows on the left."""

    rank: Int64s2D  # for each row and target, within the node
    ranked: Float64s2D  # the node's targets in order, less its median
    fenwick: Float64s2D
    order: UInt64s  # list entries in the order being tried
    loss: Float64s
    left_value: Float64s
    right_value: Float64s


def new_medians(capacity: int, n_targets: int) -> Medians:
    return Medians(
        np.empty((capacity, n_targets), np.int64),
        np.empty((capacity, n_targets)),
        np.empty((capacity + 1, 2)),
        np.empty(capacity, np.uint64),
        *(np.empty(capacity + 1) for _ in range(3)),
    )


@helper
def _median(sorter: Sorter, length: int, weights: Floats) -> tuple[float, float]:
    """The weighted median of the sorted keys and the loss about it. Ids index `weights`."""
    weight = below = loss = median = 0.0
    for at in range(length):
        weight += weights[sorter.ids[at]]
    for at in range(length):
        below += weights[sorter.ids[at]]
        if below >= weight * (0.5 - TIE):
            is_halfway = below <= weight * (0.5 + TIE)
            median = (sorter.keys[at] + sorter.keys[at + is_halfway]) / 2
            break
    for at in range(length):
        loss += weights[sorter.ids[at]] * abs(sorter.keys[at] - median)
    return median, loss


@kernel
def node_medians(
    y: Float64s,
    weights: Float64s,
    rows: UInt32s,
    ranges: Int64s2D,
    sorter: Sorter,
    found: Float64s2D,
) -> None:
    """The median and loss of one target over each range of `rows`."""
    for node in range(len(ranges)):
        members = rows[ranges[node, 0] : ranges[node, 1]]
        for at in range(len(members)):
            sorter.keys[at], sorter.ids[at] = y[members[at]], members[at]
        sort(sorter, len(members))
        found[node, 0], found[node, 1] = _median(sorter, len(members), weights)


@helper
def open_medians(search: Search, scratch: Scratch, medians: Medians, y: Floats, run: Ints) -> None:
    """Rank the node's targets, and measure its risk as absolute error."""
    sorter = scratch.sorter
    search.risk = 0.0
    for target in range(y.shape[1]):
        for at in range(len(run)):
            sorter.ids[at] = np.uint32(run[at])
            sorter.keys[at] = y[sorter.ids[at], target]
        sort(sorter, len(run))
        search.centre, loss = _median(sorter, len(run), scratch.batch.weight)
        search.risk += loss
        for at in range(len(run)):
            medians.rank[sorter.ids[at], target] = at
            medians.ranked[at, target] = sorter.keys[at] - search.centre
    search.margin = TIE * search.risk


@inlined
def _rank_reaching(fenwick: Floats, length: int, weight: float) -> tuple[int, float, float]:
    """The first rank at which the weight reaches `weight`, and the two sums below that rank."""
    rank, step, below, below_sum = 0, 1, 0.0, 0.0
    while 2 * step <= length:
        step *= 2
    while step:
        if rank + step < length and below + fenwick[rank + step, 0] < weight:
            rank += step
            below += fenwick[rank, 0]
            below_sum += fenwick[rank, 1]
        step >>= 1
    return rank, below, below_sum


@helper
def _measure_sides(rules: Rules, batch: Batch, medians: Medians, length: int) -> None:
    """For each place in `medians.order`, the two sides' medians and their total loss."""
    fenwick = medians.fenwick
    clear(medians.loss[: length + 1])
    for sweep in range(2 * medians.rank.shape[1]):
        target, backwards = sweep >> 1, sweep & 1
        values = medians.right_value if backwards else medians.left_value
        for at in range(length + 1):
            fenwick[at, 0] = fenwick[at, 1] = 0.0
        weight = weighted_sum = 0.0
        for count in range(length - 1):
            at = length - 1 - count if backwards else count
            row = np.uint32(medians.order[at])
            place = medians.rank[row, target] + 1
            amount = batch.weight[row] * medians.ranked[place - 1, target]
            weight += batch.weight[row]
            weighted_sum += amount
            while place <= length:
                fenwick[place, 0] += batch.weight[row]
                fenwick[place, 1] += amount
                place += place & -place
            rank, below, below_sum = _rank_reaching(fenwick, length, weight * (0.5 - TIE))
            median, cut = medians.ranked[rank, target], at + 1 - backwards
            medians.loss[cut] += weighted_sum - 2 * below_sum - median * (weight - 2 * below)
            if rules.constrained:
                rank = _rank_reaching(fenwick, length, weight * (0.5 + TIE))[0]
            values[cut] = (median + medians.ranked[rank, target]) / 2


@inlined
def _offer_at(search: Search, medians: Medians, cut: int, position: int) -> bool:
    left, right = search.centre + medians.left_value[cut], search.centre + medians.right_value[cut]
    return offer(search, search.risk - medians.loss[cut], position, left, right)


@helper
def scan_median_cuts(
    search: Search, rules: Rules, batch: Batch, medians: Medians, run: Ints, n_known: int
) -> None:
    """Try every cut of a node's sorted list, with the gaps on the side that `search` says."""
    length, order = len(run), medians.order
    n_ahead = length - n_known if search.gaps_left else 0
    for at in range(length):
        order[at] = run[(at - n_ahead) % length]
    _measure_sides(rules, batch, medians, length)
    left_weight = 0.0
    for cut in range(1, length):
        left_weight += batch.weight[np.uint32(order[cut - 1])]
        is_cut = cut > n_ahead and order[cut - 1] >> RANK != order[cut] >> RANK
        if is_cut and is_allowed(search, rules, cut, left_weight):
            _offer_at(search, medians, cut, cut - n_ahead)


@helper
def scan_median_subsets(
    search: Search, rules: Rules, scratch: Scratch, medians: Medians, run: Ints, n_groups: int
) -> None:
    """Try the prefixes of the levels in order of their means: a heuristic for this criterion."""
    statistics, sorter, starts = scratch.groups.statistics, scratch.sorter, scratch.sorter.spare_ids
    key_levels(search, rules, scratch, n_groups, SLOTS)
    sort(sorter, n_groups)
    filled = 0
    for group in range(n_groups):
        starts[group] = filled
        filled += int(statistics[group, ROWS])
    filled = 0
    for group in sorter.ids[:n_groups]:
        for at in range(int(statistics[group, ROWS])):
            medians.order[filled] = run[starts[group] + at]
            filled += 1
    _measure_sides(rules, scratch.batch, medians, len(run))
    if rules.counted:
        limit_sides(search, rules, scratch.batch, medians.order[: len(run)], 0)
    search.gaps_left = False
    cut, left_weight, n_left = 0, 0.0, 0
    for at in range(n_groups - 1):
        cut += int(statistics[sorter.ids[at], ROWS])
        left_weight += statistics[sorter.ids[at], WEIGHT]
        if is_allowed(search, rules, cut, left_weight) and _offer_at(search, medians, cut, at + 1):
            n_left = at + 1
    if n_left:
        keep_prefix(search, scratch, n_groups, n_left)
