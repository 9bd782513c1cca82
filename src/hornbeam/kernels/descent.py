"""Rows going down a fitted tree.

A block of rows steps down together, so that the processor overlaps their memory reads instead of
guessing at each row's branches. A leaf is its own first child, so rows that have arrived need be
weeded out only after each round of several steps.
"""

from typing import Annotated, NamedTuple

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.kernels.matrix import Matrix
from hornbeam.native.decorators import helper, inlined, kernel
from hornbeam.native.instructions import prefetch
from hornbeam.native.types import ArrayOf, Int32s, Int64s, UInt32s, UInt64s, fields

BLOCK = 256
LONGEST_ROUND = 8
STEP = fields(limit="f8", column="u4", first_child="u4")


class Routes(NamedTuple):
    """A tree's questions. A limit of NaN asks for a category; a missing branch of -1 blends."""

    steps: Annotated[Array, ArrayOf(STEP)]
    missing_branch: Int32s
    level_start: Int64s
    level_code: Int32s
    level_branch: Int32s
    steps_per_round: int


class RowBlock(NamedTuple):
    """The rows that are still on their way."""

    row: UInt32s
    start: UInt64s  # of its cells in the matrix
    node: UInt32s


def new_block() -> RowBlock:
    return RowBlock(
        np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uintp), np.empty(BLOCK, np.uint32)
    )


@helper
def _other_branch(routes: Routes, node: int, code: float) -> int:
    """The branch for a category or a gap."""
    low, count = routes.level_start[node], routes.level_start[node + 1] - routes.level_start[node]
    if not count:
        return int(routes.missing_branch[node])
    while count > 1:
        half = count >> 1
        low += half * (routes.level_code[low + half] <= code)
        count -= half
    found = routes.level_code[low] == code
    return int(routes.level_branch[low] if found else routes.missing_branch[node])


@inlined
def branch_for(routes: Routes, node: int, value: float) -> int:
    """The branch that one cell takes; -1 if it is blended."""
    limit = routes.steps[node].limit
    if value > limit:
        return 1
    return 0 if value <= limit else _other_branch(routes, node, value)


@inlined
def _step_down(
    cells: Floats, column_step: int, routes: Routes, block: RowBlock, length: int
) -> None:
    steps, nodes, starts = routes.steps, block.node, block.start
    for at in range(length):
        step = steps[nodes[at]]
        value = np.float64(cells[starts[at] + step.column * np.uintp(column_step)])
        goes_right = value > step.limit
        if goes_right | (value <= step.limit):
            nodes[at] = step.first_child + np.uint32(goes_right)
        else:
            branch = _other_branch(routes, nodes[at], value)
            nodes[at] = nodes[at] if branch < 0 else np.uint32(step.first_child + branch)


@inlined
def _descend(
    cells: Floats,
    matrix: Matrix,
    routes: Routes,
    start: int,
    end: int,
    block: RowBlock,
    found: Ints,
) -> None:
    for first in range(start, end, BLOCK):
        n_moving = min(BLOCK, end - first)
        for at in range(n_moving):
            block.row[at], block.node[at] = first + at, 0
            block.start[at] = (first + at) * matrix.row_step
        for at in range(0, BLOCK * matrix.row_step, 16):
            prefetch(cells, (first + BLOCK) * matrix.row_step + at)
        while n_moving:
            for _ in range(routes.steps_per_round):
                _step_down(cells, matrix.column_step, routes, block, n_moving)
            kept = np.uintp(0)
            for at in range(n_moving):
                row, node = block.row[at], block.node[at]
                goes_on = (routes.steps[node].first_child != node) & (node != found[row])
                found[row] = block.node[kept] = node
                block.row[kept], block.start[kept] = row, block.start[at]
                kept += np.uintp(goes_on)
            n_moving = int(kept)


@kernel
def descend(
    matrix: Matrix, routes: Routes, start: int, end: int, block: RowBlock, found: Int32s
) -> None:
    """Find some rows' leaves, or the nodes where they would be blended. `found` starts as 0."""
    if len(matrix.narrow):
        _descend(matrix.narrow, matrix, routes, start, end, block, found)
    else:
        _descend(matrix.wide, matrix, routes, start, end, block, found)
