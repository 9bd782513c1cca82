"""How strongly each column goes with a response, which is a number or a class.

The measure is the sum of the squared canonical correlations between the two: a squared correlation,
the share of variance between levels or classes, or Pearson's chi-square over the number of rows.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.kernels.cuts import clear
from hornbeam.kernels.matrix import Matrix, cell
from hornbeam.native.decorators import helper, kernel
from hornbeam.native.types import Float64s, Float64s2D, Int64s, UInt32s

CORRELATION, FREEDOM, EFFECTIVE = 0, 1, 2  # what is found for each column


class Responses(NamedTuple):
    """A node's rows. Each adds an amount to a slot: its weight to its class, or else to slot 0 its
    weight times its distance from the node's mean.
    """

    row: UInt32s
    weight: Float64s
    square: Float64s  # of the weight of one copy, times the copies
    slot: UInt32s
    amount: Float64s
    y: Float64s
    n_classes: int  # 0 for a number


class Room(NamedTuple):
    cells: Float64s  # of one column
    totals: Float64s  # of each slot, among the rows that have a value
    norms: Float64s
    sums: Float64s2D  # for each level, its slots and then its weight; all 0 between calls


@helper
def _sum_known(rows: Responses, room: Room) -> tuple[float, float, int]:
    """The weight of the rows with a value, its squares, and the rank of their response."""
    weight = squares = spread = 0.0
    low, high = np.inf, -np.inf
    clear(room.totals)
    for at in range(len(rows.row)):
        if room.cells[at] == room.cells[at]:
            weight, squares = weight + rows.weight[at], squares + rows.square[at]
            room.totals[rows.slot[at]] += rows.amount[at]
            spread += rows.amount[at] * rows.y[at]
            low, high = min(low, rows.y[at]), max(high, rows.y[at])
    if not low < high:
        return weight, squares, 0
    if not rows.n_classes:
        room.norms[0] = spread - room.totals[0] ** 2 / weight
        return weight, squares, int(room.norms[0] > 0)
    rank = -1
    for slot in range(rows.n_classes):
        room.norms[slot] = room.totals[slot]
        rank += room.totals[slot] > 0
    return weight, squares, rank


@helper
def _excess(sums: Floats, share: float, room: Room) -> float:
    """How far some sums are from their share of the totals, squared. They are left at zero."""
    found = 0.0
    for slot in range(len(room.totals)):
        if room.norms[slot] > 0:
            found += (sums[slot] - share * room.totals[slot]) ** 2 / room.norms[slot]
        sums[slot] = 0.0
    return found


@helper
def _of_numbers(rows: Responses, room: Room, weight: float, unit: float) -> tuple[float, int]:
    """The correlation and the column's rank. `unit` is as large as any cell."""
    sums, centre, first, second = room.sums[0], np.nan, 0.0, 0.0
    for at in range(len(rows.row)):
        value = room.cells[at]
        if value == value:
            centre = centre if centre == centre else value / unit
            distance = value / unit - centre
            sums[rows.slot[at]] += rows.amount[at] * distance
            first += rows.weight[at] * distance
            second += rows.weight[at] * distance * distance
    excess, spread = _excess(sums, first / weight, room), second - first * first / weight
    return (excess / spread, 1) if spread > 0 else (0.0, 0)


@helper
def _of_levels(rows: Responses, room: Room, weight: float, n_levels: int) -> tuple[float, int]:
    sums, last, correlation, rank = room.sums, len(room.totals), 0.0, -1
    for at in range(len(rows.row)):
        if room.cells[at] == room.cells[at]:
            level = np.uint32(room.cells[at])
            sums[level, rows.slot[at]] += rows.amount[at]
            sums[level, last] += rows.weight[at]
    # A small node has few of a column's many levels, and finds them sooner by its rows.
    by_rows = len(rows.row) < n_levels
    for at in range(len(rows.row) if by_rows else n_levels):
        code = room.cells[at] if by_rows else at
        own = sums[np.uint32(code if code == code else 0)]
        if own[last] > 0:
            correlation += _excess(own, own[last] / weight, room) / own[last]
            own[last], rank = 0.0, rank + 1
    return correlation, rank


@kernel
def associate(
    matrix: Matrix,
    n_levels: Int64s,
    units: Float64s,
    rows: Responses,
    room: Room,
    found: Float64s2D,
) -> None:
    """Rows with a gap are left out of that column. One that cannot be tested has no freedom."""
    weight = squares = 0.0
    rank, has_all = 0, False
    for column in range(len(n_levels)):
        n_gaps = 0
        for at in range(len(rows.row)):
            value = room.cells[at] = cell(matrix, rows.row[at], column)
            n_gaps += value != value
        if n_gaps or not has_all:
            weight, squares, rank = _sum_known(rows, room)
            has_all = not n_gaps
        if rank:
            if n_levels[column]:
                correlation, own_rank = _of_levels(rows, room, weight, n_levels[column])
            else:
                correlation, own_rank = _of_numbers(rows, room, weight, units[column])
            found[column, CORRELATION], found[column, FREEDOM] = correlation, rank * own_rank
            found[column, EFFECTIVE] = weight * weight / squares
