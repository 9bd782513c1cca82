"""Growing small nodes: sort each column once, then scan and partition the lists all the way down.

Invariant: over a node's range, each column's list holds the node's rows in order of value, gaps
last. (A column that is constant there is left as it is; all that matters is that it looks so.)
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.kernels.copies import count_copies, count_level_copies, limit_sides
from hornbeam.kernels.cuts import add_row, clear, scan_cuts
from hornbeam.kernels.gain import is_worth_splitting, log, may_split, open_search
from hornbeam.kernels.matrix import Matrix, cell, prefetch_cell
from hornbeam.kernels.medians import Medians, open_medians, scan_median_cuts, scan_median_subsets
from hornbeam.kernels.records import (
    GAP_RANK,
    RANK,
    SLOTS,
    WEIGHT,
    Batch,
    Counters,
    Found,
    Node,
    NodeArray,
    Problem,
    Rules,
    Scratch,
    Search,
    Split,
)
from hornbeam.kernels.sorting import Sorter, sort
from hornbeam.kernels.subsets import search_subsets, settle_sides, splitmix, uniform
from hornbeam.native.decorators import helper, inlined, kernel
from hornbeam.native.instructions import prefetch
from hornbeam.native.types import Float64s2D, Int64s, UInt8s, UInt32s, UInt64s, UInt64s2D

AHEAD = 16  # rows to prefetch
WORK_PER_CALL = 2**25  # cells; then Python gets a turn, to report progress or to stop


class Lists(NamedTuple):
    """One subtree's rows. `entries` has a list for each column, and then one of just the rows."""

    entries: UInt64s2D
    row: UInt32s  # each one's number in the table
    y: Float64s2D
    goes_right: UInt8s
    spare: UInt64s
    columns: Int64s  # in the order of search


def new_lists(problem: Problem, capacity: int) -> Lists:
    n_columns = len(problem.n_levels)
    return Lists(
        np.empty((n_columns + 1, capacity), np.uint64),
        np.empty(capacity, np.uint32),
        np.empty((capacity, problem.y.shape[1])),
        np.empty(capacity, np.uint8),
        np.empty(capacity, np.uint64),
        np.arange(n_columns),
    )


@inlined
def rank_sorted(sorter: Sorter, length: int, entries: Ints) -> None:
    """Turn sorted keys and ids into list entries."""
    rank = np.uint64(0)
    for at in range(length):
        entries[at] = rank << RANK | np.uint64(sorter.ids[at])
        rank += np.uint64(sorter.keys[at] != sorter.keys[np.uintp(min(at + 1, length - 1))])


@inlined
def _sort_column(matrix: Matrix, column: int, rows: Ints, sorter: Sorter, entries: Ints) -> None:
    n_known = 0
    for at in range(len(rows)):
        prefetch_cell(matrix, rows[np.uintp(min(at + AHEAD, len(rows) - 1))], column)
        value = cell(matrix, rows[at], column)
        sorter.keys[np.uintp(n_known)], sorter.ids[np.uintp(n_known)] = value, at
        entries[np.uintp(len(rows) - 1 - (at - n_known))] = GAP_RANK << RANK | np.uint64(at)
        n_known += value == value
    sort(sorter, n_known)
    rank_sorted(sorter, n_known, entries)


@inlined
def _load(problem: Problem, rules: Rules, rows: Ints, scratch: Scratch, lists: Lists) -> None:
    batch, n_targets = scratch.batch, problem.y.shape[1]
    for at in range(len(rows)):
        prefetch(problem.y, rows[min(at + AHEAD, len(rows) - 1)] * n_targets)
        row = lists.row[at] = rows[at]
        lists.entries[-1, at] = at
        batch.weight[at] = problem.weights[row] if len(problem.weights) else 1.0
        for target in range(n_targets):
            lists.y[at, target] = problem.y[row, target]
            batch.slot[at, target] = problem.y[row, target] if rules.classes else target
            batch.amount[at, target] = batch.weight[at]
    for at in range(len(rows) if rules.counted else 0):
        batch.copies[at] = problem.copies[rows[at]]


@inlined
def _drop_absent_classes(rules: Rules, batch: Batch, y: Floats, members: Ints) -> None:
    """Give slots, in order, to just the classes that are here, and set the rules to match."""
    places, n_slots = batch.terms, 0
    clear(places)
    for entry in members:
        places[np.uint32(y[np.uint32(entry), 0])] = 1
    for label in range(len(places)):
        places[label], n_slots = n_slots, n_slots + int(places[label])
    for entry in members:
        batch.slot[np.uint32(entry), 0] = places[np.uint32(y[np.uint32(entry), 0])]
    rules.n_slots, rules.one_slot = n_slots, n_slots == 2 and not (rules.logs or rules.weighted)


@helper
def _open_node(search: Search, rules: Rules, batch: Batch, y: Floats, members: Ints) -> bool:
    """Sum up a node, with numeric targets centred on their means. False if it cannot be split."""
    if rules.counted and count_copies(batch, members) < rules.min_split:
        return False
    first, is_mixed, squares = np.uint32(members[0]), False, 0.0
    search.centre = 0.0
    for target in range(y.shape[1]):
        weight = offset = 0.0
        for entry in members:
            row = np.uint32(entry)
            weight += batch.weight[row]
            offset += batch.weight[row] * (y[row, target] - y[first, target])
            is_mixed |= y[row, target] != y[first, target]
        if not rules.classes:
            search.centre = 0.0 if rules.logs else y[first, target] + offset / weight
            for entry in members:
                row = np.uint32(entry)
                distance = y[row, target] - search.centre
                amount = batch.amount[row, target] = batch.weight[row] * distance
                squares += amount * (log(distance, batch.logs) if rules.logs else distance)
    if not is_mixed:
        return False
    if rules.many_classes:
        _drop_absent_classes(rules, batch, y, members)
    clear(batch.total)
    for entry in members:
        add_row(batch.total, batch, np.uint32(entry))
    if rules.one_slot:
        mean = batch.total[SLOTS + rules.n_slots - 1] / batch.total[WEIGHT]
        for entry in members:
            row = np.uint32(entry)
            own = batch.slot[row, 0] if rules.classes else y[row, 0] - search.centre
            batch.residual[row] = batch.weight[row] * (own - mean)
    open_search(search, rules, batch, squares)
    return True


@inlined
def _value(matrix: Matrix, lists: Lists, entry: int, column: int) -> float:
    return cell(matrix, lists.row[np.uint32(entry)], column)


@inlined
def _count_known(run: Ints) -> int:
    n_known = len(run)
    while n_known and run[n_known - 1] >> RANK == GAP_RANK:
        n_known -= 1
    return n_known


@inlined
def _group_levels(matrix: Matrix, column: int, run: Ints, scratch: Scratch, lists: Lists) -> int:
    groups, n_groups = scratch.groups, 0
    for at in range(len(run)):
        if at == 0 or run[at] >> RANK != run[at - 1] >> RANK:
            is_gap = run[at] >> RANK == GAP_RANK
            groups.code[n_groups] = -1 if is_gap else int(_value(matrix, lists, run[at], column))
            clear(groups.statistics[n_groups])
            n_groups += 1
        add_row(groups.statistics[np.uintp(n_groups - 1)], scratch.batch, np.uint32(run[at]))
    return n_groups


@inlined
def _draw_cut(search: Search, matrix: Matrix, known: Ints, lists: Lists) -> int:
    """How many values are at most a threshold drawn evenly between the least and the greatest."""
    low = _value(matrix, lists, known[0], search.column)
    high = _value(matrix, lists, known[-1], search.column)
    share = uniform(search.seed, -2)
    threshold, position = low * (1 - share) + high * share, 1
    while position < len(known):
        value = _value(matrix, lists, known[position], search.column)
        if value > low and (value > threshold or value == high):
            break
        position += 1
    return position


@inlined
def _open_left(rules: Rules, batch: Batch, run: Ints, n_known: int, end_of_gaps: int) -> int:
    """Set `batch.left` for a scan, with the gaps up to some place. Returns where the scan starts.

    In a sparse column most rows share the least value. No cut lies among them, and it is quicker
    to sum up the others, unless that could round light rows away.
    """
    left, first, least = batch.left[: SLOTS + rules.n_slots], 0, run[0] >> RANK
    clear(left)
    if rules.weighted or run[np.uintp(3 * len(run) // 4)] >> RANK != least:
        for at in range(n_known, end_of_gaps):
            add_row(left, batch, np.uint32(run[at]))
        return first
    for first in range(len(run) - 1, -1, -1):
        if not n_known <= first < end_of_gaps:
            add_row(left, batch, np.uint32(run[np.uintp(first)]))
        if run[np.uintp(first)] >> RANK == least:
            break
    for at in range(len(left)):
        left[at] = batch.total[at] - left[at]
    return first


@inlined
def _search_column(
    search: Search,
    rules: Rules,
    problem: Problem,
    run: Ints,
    scratch: Scratch,
    lists: Lists,
    medians: Medians,
) -> None:
    batch = scratch.batch
    if problem.n_levels[search.column]:
        n_groups = _group_levels(problem.matrix, search.column, run, scratch, lists)
        if rules.random_cuts:
            search.only_position = 1 + int(uniform(search.seed, -2) * (n_groups - 1))
        if not rules.medians:
            if rules.counted:
                count_level_copies(search, rules, scratch, run, n_groups)
            search_subsets(search, rules, scratch, n_groups)
        else:
            scan_median_subsets(search, rules, scratch, medians, run, n_groups)
        return

    n_known = _count_known(run)
    first_side, last_side = 0, int(n_known < len(run))
    if rules.random_cuts or rules.given_cut:
        search.only_position = _draw_cut(search, problem.matrix, run[:n_known], lists)
        if rules.random_cuts and last_side and search.only_position < n_known:
            first_side = last_side = int(uniform(search.seed, -3) < 0.5)
    for gaps_left in range(first_side, last_side + 1):
        search.gaps_left = gaps_left == 1
        if rules.counted:
            limit_sides(search, rules, batch, run, gaps_left * (len(run) - n_known))
        if not rules.medians:
            first = _open_left(rules, batch, run, n_known, len(run) if gaps_left else n_known)
            # With gaps on the right, the cut before the first gap parts them from all values.
            scan_cuts(search, rules, batch, run[first : n_known + 1 - gaps_left], first)
        else:
            scan_median_cuts(search, rules, batch, medians, run, n_known)


@inlined
def note_levels(found: Found, counters: Counters, split: Split, best: Ints) -> None:
    """Complete the report of a split."""
    split.level_start = counters.n_levels
    for at in range(split.n_levels):
        found.levels[counters.n_levels + at] = best[at]
    counters.n_levels += split.n_levels
    counters.n_splits += 1


@helper
def _report(
    search: Search,
    node: Node,
    matrix: Matrix,
    run: Ints,
    scratch: Scratch,
    lists: Lists,
    split: Split,
) -> None:
    """Describe the best split, and mark the side of each row. `run` is its column's list."""
    column, position, n_right = search.best_column, search.best_position, 0
    if search.best_n_levels:
        settle_sides(search, scratch.groups, split)
        for entry in run:
            value = _value(matrix, lists, entry, column)
            side = scratch.groups.side[int(value) + 1 if value == value else 0]
            lists.goes_right[np.uint32(entry)] = side
            n_right += int(side != 0)
    else:
        n_known = _count_known(run)
        split.n_levels, split.saw_gaps = 0, n_known < len(run)
        split.gaps_left = search.best_gaps_left
        split.low = _value(matrix, lists, run[position - 1], column)
        split.high = _value(matrix, lists, run[position], column)
        n_right = (n_known if split.gaps_left else len(run)) - position
        for at in range(len(run)):
            lists.goes_right[np.uint32(run[at])] = position <= at < position + n_right
    split.start, split.middle, split.end = node.start, node.end - n_right, node.end
    split.depth, split.column, split.gain = node.depth, column, search.best_gain


@inlined
def _partition(run: Ints, n_left: int, goes_right: Ints, spare: Ints) -> None:
    """Stable, and free of branches: each entry is written to both sides, and one side moves on.

    The larger side closes up in place, so only the smaller has to be copied back.
    """
    if 2 * n_left >= len(run):
        n_right = np.uintp(0)
        for at in range(len(run)):
            entry = run[at]
            run[np.uintp(at) - n_right] = spare[n_right] = entry
            n_right += goes_right[np.uint32(entry)]
        for at in range(len(run) - n_left):
            run[np.uintp(n_left + at)] = spare[at]
    else:
        last = np.uintp(len(run) - 1)
        for back in range(len(run)):
            place = np.uintp(len(run) - 1 - back)
            entry = run[place]
            run[last] = spare[last - place] = entry
            last -= goes_right[np.uint32(entry)]
        for at in range(n_left):
            run[at] = spare[np.uintp(n_left - 1 - at)]


@inlined
def _push_children(
    search: Search, split: Split, direction: int, repeats: int, larger: Node, smaller: Node
) -> None:
    """`larger` holds the parent. The smaller child is grown first, which keeps the stack short."""
    smaller.lower, smaller.upper = larger.lower, larger.upper
    smaller.depth = larger.depth = split.depth + 1
    smaller.loaded = larger.loaded = True
    left_is_smaller = split.middle - split.start <= split.end - split.middle
    left, right = (smaller, larger) if left_is_smaller else (larger, smaller)
    left.start, left.end = split.start, split.middle
    right.start, right.end = split.middle, split.end
    left.repeats_before, right.repeats_before = (
        larger.repeats_before,
        larger.repeats_before + repeats,
    )
    if direction > 0:
        left.upper = right.lower = search.best_middle
    elif direction < 0:
        left.lower = right.upper = search.best_middle


@kernel
def grow_from_lists(
    problem: Problem,
    rules: Rules,
    rows: UInt32s,
    waiting: NodeArray,
    counters: Counters,
    search: Search,
    scratch: Scratch,
    lists: Lists,
    medians: Medians,
    found: Found,
) -> None:
    """Grow the nodes on the stack `waiting`, until it is empty or it is time for Python's turn.

    `rules` must be this thread's own copy, since they change with the classes at each node.
    """
    n_columns, entries, work = len(problem.n_levels), lists.entries, 0
    reports = n_columns if rules.best_by_column else 1
    while counters.n_waiting and work < WORK_PER_CALL:
        if counters.n_splits + reports > len(found.splits):
            return
        if counters.n_levels + reports * len(scratch.groups.best) > len(found.levels):
            return
        node = waiting[counters.n_waiting - 1]
        if not node.loaded:
            counters.first_row = node.start
            _load(problem, rules, rows[node.start : node.end], scratch, lists)
        start, end = node.start - counters.first_row, node.end - counters.first_row
        members = entries[n_columns, start:end]
        search.best_column, search.lower, search.upper = -1, node.lower, node.upper

        if may_split(rules, end - start, node.depth) and _open_node(
            search, rules, scratch.batch, lists.y, members
        ):
            if rules.medians:
                open_medians(search, scratch, medians, lists.y, members)
            for column in range(n_columns):
                lists.columns[column] = column
                if not node.loaded:
                    own = lists.row[:end]
                    _sort_column(problem.matrix, column, own, scratch.sorter, entries[column])
            work += (end - start) * n_columns
            seed = splitmix(splitmix(rules.seed, node.depth), node.start + node.repeats_before)
            for visited in range(n_columns):
                if search.best_column >= 0 and visited >= rules.max_features:
                    break
                column = lists.columns[visited]
                if rules.max_features < n_columns:
                    drawn = visited + int(uniform(seed, -2 - visited) * (n_columns - visited))
                    column, lists.columns[drawn] = lists.columns[drawn], column
                elif search.best_score >= search.risk:
                    break  # nothing beats a perfect split
                run = entries[column, start:end]
                if run[0] >> RANK == run[-1] >> RANK:
                    continue
                search.column, search.direction = column, problem.directions[column]
                search.seed = splitmix(seed, column)
                _search_column(search, rules, problem, run, scratch, lists, medians)
                if rules.best_by_column and search.best_column >= 0:
                    split = found.splits[counters.n_splits]
                    _report(search, node, problem.matrix, run, scratch, lists, split)
                    note_levels(found, counters, split, scratch.groups.best)
                    search.best_column, search.best_score = -1, -np.inf

        if not is_worth_splitting(search, rules):
            for at in range(end - start):
                rows[node.start + at] = lists.row[np.uint32(members[at])]
            counters.settled += end - start
            counters.n_waiting -= 1
            continue

        split = found.splits[counters.n_splits]
        run = entries[search.best_column, start:end]
        _report(search, node, problem.matrix, run, scratch, lists, split)
        note_levels(found, counters, split, scratch.groups.best)
        larger = max(split.middle - split.start, split.end - split.middle)
        for column in range(
            0 if may_split(rules, larger, node.depth + 1) else n_columns, n_columns + 1
        ):
            run = entries[column, start:end]
            if column == n_columns or run[0] >> RANK != run[-1] >> RANK:
                _partition(run, split.middle - split.start, lists.goes_right, lists.spare)
        direction, lefts = problem.directions[split.column], members[: split.middle - split.start]
        repeats = count_copies(scratch.batch, lefts) - len(lefts) if rules.counted else 0
        _push_children(search, split, direction, repeats, node, waiting[counters.n_waiting])
        counters.n_waiting += 1
