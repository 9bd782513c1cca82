"""Changes to a row's cells that might give it another outcome.

Each leaf is a box, so the nearest point of every leaf with the wanted outcome is one proposal.
A row that C4.5 blends can change outcome without entering any one box, so combinations of
values are proposed for it too.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import combinations, product
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Flags, Floats
from hornbeam.codes import Test
from hornbeam.table.schema import Column
from hornbeam.tree.conditions import Condition, printed_cut, walk
from hornbeam.tree.data import TreeData
from hornbeam.tree.float32 import float32_sides

MOST_COMBINATIONS = 50_000  # of any one number of columns
SECOND = 1e6  # in microseconds


@dataclass(frozen=True)
class Move:
    """A new cell, and the condition that it is there to meet."""

    condition: Condition
    cell: float
    distance: float


Proposal: TypeAlias = tuple[Move, ...]


def distance(moves: Proposal) -> float:
    return sum(move.distance for move in moves)


def changed(cells: Floats, proposals: list[Proposal]) -> Floats:
    values = np.tile(cells, (len(proposals), 1))
    for row, moves in zip(values, proposals, strict=True):
        for move in moves:
            row[move.condition.column] = move.cell
    return values


def into_leaves(tree: TreeData, cells: Floats, wanted: Flags, held: set[int]) -> list[Proposal]:
    """The least change that enters each wanted leaf, the largest leaves first."""
    nearest = cache(lambda condition: _move(tree, condition, float(cells[condition.column])))
    leaves = [each for each in walk(tree) if wanted[each.node] and not tree.n_children[each.node]]
    found = []
    for visit in sorted(leaves, key=lambda visit: -tree.rows[visit.node]):
        unmet = [
            condition
            for at, condition in visit.merged.items()
            if not condition.passes(cells[at], tree.strict)
            and not (at in held and condition.blended)
        ]
        if not any(condition.column in held for condition in unmet):
            moves = (nearest(_familiar(tree, visit.node, condition)) for condition in unmet)
            found.append(tuple(filter(None, moves)))
    return found


def _familiar(tree: TreeData, leaf: int, condition: Condition) -> Condition:
    """A condition less the categories that would reach a leaf only by the route for gaps."""
    if condition.levels is None:
        return condition
    node = tree.parent[leaf]
    while tree.column[node] != condition.column:
        node = tree.parent[node]
    listed = tree.level_table(node)
    return replace(condition, levels=condition.levels.intersection(listed) or condition.levels)


def combined(tree: TreeData, cells: Floats, held: set[int]) -> tuple[list[Proposal], int | None]:
    """Every change of one column, of two, and so on, with the most if that is not all."""
    options = []
    for at in sorted({*tree.used_columns} - held):
        others = (part for part in _parts(tree, at) if not part.passes(cells[at], tree.strict))
        options.append(list(filter(None, (_move(tree, part, float(cells[at])) for part in others))))
    found: list[Proposal] = []
    for size in range(1, len(options) + 1):
        more: list[Proposal] = []
        for chosen in combinations(options, size):
            if size > 1 and len(more) + math.prod(map(len, chosen)) > MOST_COMBINATIONS:
                return found, size - 1
            more += product(*chosen)
        found += more
    return found, None


def _parts(tree: TreeData, column: int) -> Iterable[Condition]:
    """A column's values, in the classes that the tree cannot tell apart."""
    if levels := tree.schema.columns[column].levels:
        return (Condition(column, levels=frozenset([code])) for code in range(len(levels)))
    cuts = np.unique(tree.threshold[(tree.column == column) & (tree.test == Test.CUT)]).tolist()
    return map(Condition, [column] * (len(cuts) + 1), [-math.inf, *cuts], [*cuts, math.inf])


def _move(tree: TreeData, condition: Condition, cell: float) -> Move | None:
    """The nearest cell that meets a condition, if any does."""
    at = condition.column
    if not condition.admits_values:
        return Move(condition, math.nan, 1.0) if condition.gaps else None
    condition, column = replace(condition, gaps=False), tree.schema.columns[at]
    if condition.levels is not None:
        if not column.ordered or math.isnan(cell):
            return Move(condition, min(condition.levels), 1.0)
        code = min(condition.levels, key=lambda code: (abs(code - cell), code))
        return Move(condition, code, abs(code - cell) / (len(column.levels) - 1))
    least, greatest = tree.profile.low[at], tree.profile.high[at]
    rises = math.isfinite(condition.low) if math.isnan(cell) else cell <= condition.low
    bound = condition.low if rises else condition.high
    if not math.isfinite(bound):
        return Move(condition, least, 1.0)
    seen = [each for each in (cell, least, greatest) if math.isfinite(each)]
    narrow = not column.is_temporal and _look_like_float32(seen)
    if narrow:
        seen = [float(str(np.float32(each))) for each in seen]
    way = 1 if rises else -1
    nearby = list(_just_inside(column, printed_cut(tree, bound)[0], way, seen))
    if tree.settings.imported and (sides := float32_sides(bound)):  # printed a little off the cut
        nearby += [float(str(sides[rises])), float(sides[rises])]
    inside = [each for each in nearby if condition.passes(each, tree.strict)]
    # A value meant for a float32 column must still pass once that column has rounded it.
    lasting = (each for each in inside if condition.passes(float(np.float32(each)), tree.strict))
    new = next(lasting, inside[0]) if narrow else inside[0]
    if math.isinf(cell):  # measured from the end of training's range, so that distances compare
        cell = greatest if cell > 0 else least
    span = greatest / 2 - least / 2 or 0.5
    return Move(condition, new, 1.0 if math.isnan(cell) else abs(bound / 2 - cell / 2) / span)


def _look_like_float32(values: list[float]) -> bool:
    """Whether all are float32 numbers, and one has the tail that widening leaves: 0.10000000149."""
    with np.errstate(over="ignore"):
        narrowed = np.array(values, np.float32)
    return narrowed.tolist() == values and [float(str(each)) for each in narrowed] != values


def _just_inside(column: Column, bound: float, way: int, seen: list[float]) -> Iterator[float]:
    """Values at or just past a bound, the most natural first. The last is the next float."""
    if column.is_temporal:
        yield from (bound, bound + way * (1 if column.kind == "date" else SECOND), bound + way)
    else:
        if (2 * bound).is_integer() and all(each.is_integer() for each in seen):
            rounded = float(math.ceil(bound) if way > 0 else math.floor(bound))
            yield from (rounded, rounded + way)
        yield bound
        last = min(int(Decimal(repr(each)).as_tuple().exponent) for each in (bound, seen[0]))
        for power in range(last, last - 17, -1):
            yield float(Decimal(repr(bound)) + way * Decimal(10) ** power)
    yield math.nextafter(bound, way * math.inf)
