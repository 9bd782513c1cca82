"""How strongly each column goes with a response, which is a number or a class.

The measure is the sum of the squared canonical correlations between the two: a squared correlation,
the share of variance between levels or classes, or Pearson's chi-square over the number of rows.

Each row adds an amount to a slot: its weight to its class; or, for a number, its weight times its
distance from the node's mean to the only slot.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.kernels.cuts import clear
from hornbeam.kernels.matrix import Matrix, cell
from hornbeam.kernels.records import ROWS, SLOTS, WEIGHT
from hornbeam.kernels.sorting import Sorter, sort
from hornbeam.native.decorators import helper, inlined, kernel, vectorised
from hornbeam.native.types import Float64s, Float64s2D, Float64s3D, Int64s, Int64s2D, UInt32s

CORRELATION, FREEDOM, EFFECTIVE = 0, 1, 2  # what is found for each column


class Responses(NamedTuple):
    matrix: Matrix
    n_levels: Int64s  # 0 for a column that counts as a number
    scales: Float64s  # that bring each column's cells within 2
    y: Float64s
    weights: Float64s
    copies: Float64s
    n_classes: int  # 0 for a number


class Room(NamedTuple):
    """One thread's work space. The first five have an entry for each of a node's rows."""

    y: Float64s
    weight: Float64s
    amount: Float64s
    slot: UInt32s
    cells: Float64s
    totals: Float64s  # of each slot, among the rows that have a value
    norms: Float64s
    sums: Float64s2D  # for each level, its slots and then its weight; all 0 between calls


def new_room(table: Responses, capacity: int) -> Room:
    n_slots = table.n_classes or 1
    y, weight, amount, cells = np.empty((4, capacity))
    sums = np.zeros((table.n_levels.max() + 1, n_slots + 1))
    totals, norms = np.empty((2, n_slots))
    return Room(y, weight, amount, np.empty(capacity, np.uint32), cells, totals, norms, sums)


@helper
def _load(table: Responses, rows: Ints, room: Room) -> None:
    first = 0.0 if table.n_classes else table.y[rows[0]]
    weight = total = 0.0
    for at in range(len(rows)):
        room.y[at], room.weight[at] = table.y[rows[at]] - first, table.weights[rows[at]]
        weight, total = weight + room.weight[at], total + room.weight[at] * room.y[at]
    for at in range(len(rows)):
        if table.n_classes:
            room.slot[at], room.amount[at] = room.y[at], room.weight[at]
        else:
            room.y[at] -= total / weight
            room.slot[at], room.amount[at] = 0, room.weight[at] * room.y[at]


@vectorised
def _read(matrix: Matrix, rows: Ints, column: int, cells: Floats) -> int:
    """Returns how many of the cells are gaps."""
    n_gaps = 0
    for at in range(len(rows)):
        value = cells[at] = cell(matrix, rows[at], column)
        n_gaps += value != value
    return n_gaps


@helper
def _sum_known(table: Responses, rows: Ints, room: Room) -> tuple[float, float, int]:
    """The weight of the rows with a value, its squares, and the rank of their response."""
    weight = squares = spread = 0.0
    low, high = np.inf, -np.inf
    clear(room.totals)
    for at in range(len(rows)):
        if room.cells[at] == room.cells[at]:
            weight += room.weight[at]
            squares += room.weight[at] ** 2 / table.copies[rows[at]]
            room.totals[room.slot[at]] += room.amount[at]
            spread += room.amount[at] * room.y[at]
            low, high = min(low, room.y[at]), max(high, room.y[at])
    if not low < high:
        return weight, squares, 0
    if not table.n_classes:
        room.norms[0] = spread - room.totals[0] ** 2 / weight
        return weight, squares, int(room.norms[0] > 0)
    rank = -1
    for slot in range(table.n_classes):
        room.norms[slot] = room.totals[slot]
        rank += room.totals[slot] > 0
    return weight, squares, rank


@inlined
def _excess(sums: Floats, share: float, room: Room) -> float:
    """How far some sums are from their share of the totals, squared. They are left at zero."""
    found = 0.0
    for slot in range(len(room.totals)):
        if room.norms[slot] > 0:
            found += (sums[slot] - share * room.totals[slot]) ** 2 / room.norms[slot]
        sums[slot] = 0.0
    return found


@helper
def _of_numbers(room: Room, n_rows: int, weight: float, scale: float) -> tuple[float, int]:
    """The correlation, and the column's rank."""
    sums, has_classes, start = room.sums[0], len(room.totals) > 1, 0
    while room.cells[start] != room.cells[start]:
        start += 1
    centre, first, second, product = room.cells[start] * scale, 0.0, 0.0, 0.0
    for at in range(n_rows):
        distance = room.cells[at] * scale - centre
        if distance == distance:
            first += room.weight[at] * distance
            second += room.weight[at] * distance * distance
            if has_classes:
                sums[room.slot[at]] += room.amount[at] * distance
            else:
                product += room.amount[at] * distance
    sums[0] += product
    excess, spread = _excess(sums, first / weight, room), second - first * first / weight
    return (excess / spread, 1) if spread > 0 else (0.0, 0)


@helper
def _of_levels(room: Room, n_rows: int, weight: float, n_levels: int) -> tuple[float, int]:
    sums, last, correlation, rank = room.sums, np.uintp(len(room.totals)), 0.0, -1
    for at in range(n_rows):
        if room.cells[at] == room.cells[at]:
            level = np.uint32(room.cells[at])
            sums[level, room.slot[at]] += room.amount[at]
            sums[level, last] += room.weight[at]
    # A small node has few of a column's many levels, and finds them sooner by its rows.
    by_rows = n_rows < n_levels
    for at in range(n_rows if by_rows else n_levels):
        code = room.cells[at] if by_rows else at
        own = sums[np.uint32(code if code == code else 0)]
        if own[last] > 0:
            correlation += _excess(own, own[last] / weight, room) / own[last]
            own[last], rank = 0.0, rank + 1
    return correlation, rank


@kernel
def associate(
    table: Responses,
    order: UInt32s,
    ranges: Int64s2D,
    columns: Int64s,
    room: Room,
    found: Float64s3D,
) -> None:
    """For each range of `order` and some columns. One that cannot be tested has no freedom.

    Rows with a gap are left out of that column.
    """
    for node in range(len(ranges)):
        rows = order[ranges[node, 0] : ranges[node, 1]]
        _load(table, rows, room)
        weight, squares, rank, has_all = 0.0, 0.0, 0, False
        for column in columns:
            n_gaps, n_levels = _read(table.matrix, rows, column, room.cells), table.n_levels[column]
            if n_gaps or not has_all:
                weight, squares, rank = _sum_known(table, rows, room)
                has_all = not n_gaps
            if not rank:
                continue
            if n_levels:
                correlation, own_rank = _of_levels(room, len(rows), weight, n_levels)
            else:
                correlation, own_rank = _of_numbers(room, len(rows), weight, table.scales[column])
            own = found[node, column]
            own[CORRELATION], own[FREEDOM] = correlation, rank * own_rank
            own[EFFECTIVE] = weight * weight / squares


@kernel
def group_by_value(
    table: Responses,
    rows: UInt32s,
    column: int,
    room: Room,
    sorter: Sorter,
    group: UInt32s,
    values: Float64s,
    sums: Float64s2D,
) -> int:
    """Give each row's group, and each group's value and statistics. Gaps come last.

    Returns the number of groups.
    """
    _load(table, rows, room)
    n_gaps, n_known, n_groups = _read(table.matrix, rows, column, room.cells), 0, 0
    for at in range(len(rows)):
        sorter.keys[n_known], sorter.ids[n_known] = room.cells[at], at
        n_known += room.cells[at] == room.cells[at]
    sort(sorter, n_known)
    for at in range(n_known):
        if at == 0 or sorter.keys[at] != sorter.keys[at - 1]:
            values[n_groups] = sorter.keys[at]
            n_groups += 1
        group[sorter.ids[at]] = n_groups - 1
    for at in range(len(rows)):
        if room.cells[at] != room.cells[at]:
            group[at], values[n_groups] = n_groups, np.nan
        own = sums[group[at]]
        own[ROWS] += table.copies[rows[at]]
        own[WEIGHT] += room.weight[at]
        own[np.uint32(SLOTS + room.slot[at])] += room.amount[at]
    return n_groups + (n_gaps > 0)
