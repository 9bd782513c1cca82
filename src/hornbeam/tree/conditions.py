"""Branches as conditions on columns, merged along a path and put into words.

Text, rules, reasons, pictures and exports all start here, so that they agree with each other.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.codes import BLEND, Test
from hornbeam.errors import quoted
from hornbeam.table.cells import format_cell
from hornbeam.table.schema import Schema
from hornbeam.tree.data import TreeData
from hornbeam.tree.float32 import float32_sides

FEW_STEPS = 100  # a whole cut below this reads ">= 3"; beyond it, "> 500" is plainer than ">= 501"


@dataclass(frozen=True)
class Condition:
    """The cells of one column that get through.

    Numbers pass from above `low` up to `high`; in a strict tree, from `low` up to below `high`.
    Categories pass if their code is in `levels`. A category that the schema lacks is a gap.
    """

    column: int
    low: float = -math.inf
    high: float = math.inf
    levels: frozenset[int] | None = None
    gaps: bool = False  # gaps pass, whole or in part
    blended: bool = False  # gaps pass only in part, sharing the row with other branches
    saw_gaps: bool = False  # training rows with gaps came this way

    @property
    def admits_values(self) -> bool:
        """False if only gaps pass."""
        return self.low < self.high if self.levels is None else bool(self.levels)

    def passes(self, cell: float, strict: bool) -> bool:
        """Whether the whole of a row with this cell gets through."""
        if math.isnan(cell):
            return self.gaps and not self.blended
        if self.levels is not None:
            return int(cell) in self.levels
        return self.low <= cell < self.high if strict else self.low < cell <= self.high

    def __and__(self, other: "Condition") -> "Condition":
        both = self.levels is not None and other.levels is not None
        gaps = self.gaps and other.gaps
        return Condition(
            self.column,
            max(self.low, other.low),
            min(self.high, other.high),
            self.levels & other.levels if both else None,  # type: ignore[operator]
            gaps,
            gaps and (self.blended or other.blended),
            gaps and self.saw_gaps and other.saw_gaps,
        )


def branch_conditions(tree: TreeData, node: int) -> list[Condition]:
    """What each child of a node asks of the node's column, ignoring the tests above."""
    column, route = int(tree.column[node]), int(tree.missing_branch[node])
    conditions = []
    for branch in range(tree.n_children[node]):
        gaps = route in (branch, BLEND)
        saw_gaps = gaps and bool(tree.saw_missing[node])
        conditions.append(Condition(column, gaps=gaps, blended=route == BLEND, saw_gaps=saw_gaps))
    if tree.test[node] == Test.CUT:
        cut = float(tree.threshold[node])
        return [replace(conditions[0], high=cut), replace(conditions[1], low=cut)]
    if tree.test[node] == Test.PRESENCE:
        return [conditions[0], replace(conditions[1], low=math.inf, high=-math.inf)]
    if tree.test[node] == Test.LEVELS:
        codes = tree.level_table(node)
        groups: list[set[int]] = [set() for _ in conditions]
        for code, branch in codes.items():
            groups[branch].add(code)
        if route != BLEND:  # a blending node lists every level
            groups[route] |= set(range(len(tree.schema.columns[column].levels))).difference(codes)
        return [replace(c, levels=frozenset(g)) for c, g in zip(conditions, groups, strict=True)]
    return conditions


@dataclass(frozen=True)
class Visit:
    """A node, with what holds for the rows that reach it."""

    node: int
    depth: int
    branch: Condition | None  # the last step, less the levels that cannot get here; None at root
    merged: dict[int, Condition]  # the whole path: one condition a column, in order of first use


def _step_down(visit: Visit, child: int, condition: Condition) -> Visit:
    above = visit.merged.get(condition.column)
    merged = condition if above is None else above & condition
    branch = replace(merged, low=condition.low, high=condition.high)
    if not merged.admits_values:
        branch = merged
    return Visit(child, visit.depth + 1, branch, {**visit.merged, condition.column: merged})


def visits_below(tree: TreeData, visit: Visit) -> list[Visit]:
    """Those of a split's children."""
    steps = zip(tree.children(visit.node), branch_conditions(tree, visit.node), strict=True)
    return [_step_down(visit, child, step) for child, step in steps]


def walk(tree: TreeData, max_depth: int | None = None) -> Iterator[Visit]:
    """Every node down to `max_depth`, in reading order: a parent, then each of its subtrees."""
    waiting = [Visit(0, 0, None, {})]
    while waiting:
        visit = waiting.pop()
        yield visit
        if tree.n_children[visit.node] and visit.depth != max_depth:
            waiting += reversed(visits_below(tree, visit))


def visit_path(tree: TreeData, node: int) -> list[Visit]:
    """The visits from the root down to one node."""
    visits = [Visit(0, 0, None, {})]
    for child in tree.path(node)[1:]:
        parent = visits[-1].node
        condition = branch_conditions(tree, parent)[child - tree.first_child[parent]]
        visits.append(_step_down(visits[-1], child, condition))
    return visits


def printed_cut(tree: TreeData, cut: float) -> tuple[float, bool]:
    """A cut as it is shown, and whether that number itself takes the second branch.

    An imported tree cuts between two float32 values, and shows the shorter of the two; or where
    whole numbers lie between them, the last that takes the first branch.
    """
    if tree.settings.imported and (sides := float32_sides(cut)):
        if sides[1] - sides[0] > 1:
            return float(math.floor(cut)), False
        below, above = map(str, sides)
        return (float(above), True) if len(above) < len(below) else (float(below), False)
    return cut, tree.strict


def answer(
    tree: TreeData,
    condition: Condition,
    *,
    every_route: bool = False,
    max_levels: int | None = None,
    briefly: bool = False,
) -> str:
    """A condition without its column's name: `<= 22`, `"red" or "blue", or missing`, `missing`.

    "or missing" is said where training rows with gaps went, or with `every_route` wherever gaps
    would go. Blended gaps enter every branch, so no branch claims them. Levels beyond
    `max_levels` fold behind a count.

    `briefly` words ordered levels as a range, and `> 2` as `>= 3` in a column of whole numbers.
    Programs may parse the full form, so only guided trees are brief unless it is asked for.
    """
    column = tree.schema.columns[condition.column]
    if not condition.admits_values:
        return "missing"
    briefly = briefly or (bool(tree.settings.guide) and not every_route)
    with_gaps = condition.gaps and not condition.blended and (every_route or condition.saw_gaps)
    if condition.levels is not None:
        levels = [quoted(column.levels[c]) for c in sorted(condition.levels)]
        if not (briefly and is_range(tree, condition)):
            words = _level_list(levels, max_levels)
        elif len(column.levels) - 1 in condition.levels:
            words = f"{levels[0]} or above"
        else:
            words = (
                f"{levels[-1]} or below"
                if 0 in condition.levels
                else f"{levels[0]} to {levels[-1]}"
            )
    elif briefly and column.whole and condition.high - condition.low == 1:
        words = format_cell(column, condition.high)
    else:
        low, excludes_low = printed_cut(tree, condition.low)
        high, excludes_high = printed_cut(tree, condition.high)
        bounds = [(">=" if excludes_low else ">", low), ("<" if excludes_high else "<=", high)]
        if briefly and column.whole and abs(condition.low) < FEW_STEPS:
            bounds[0] = ">=", condition.low + 1
        sides = [f"{sign} {format_cell(column, end)}" for sign, end in bounds if math.isfinite(end)]
        words = " and ".join(sides) or "present"
    return f"{words}, or missing" if with_gaps else words


def describe(
    tree: TreeData,
    condition: Condition,
    *,
    every_route: bool = False,
    max_levels: int | None = None,
    briefly: bool = False,
) -> str:
    """A condition in the table's own words: `duration <= 22`, `colour is "red", or missing`."""
    words = answer(tree, condition, every_route=every_route, max_levels=max_levels, briefly=briefly)
    is_comparison = condition.levels is None and words[0] in "<>"
    return f"{tree.schema.columns[condition.column].name} {'' if is_comparison else 'is '}{words}"


def is_range(tree: TreeData, condition: Condition) -> bool:
    """Whether it lets through a run of three or more ordered levels, short of them all."""
    column, levels = tree.schema.columns[condition.column], condition.levels or frozenset()
    is_run = len(levels) > 2 and max(levels) - min(levels) + 1 == len(levels)
    return column.ordered and is_run and len(levels) < len(column.levels)


def _level_list(levels: list[str], most: int | None) -> str:
    if most is not None and len(levels) > most + 1:
        return f"{', '.join(levels[:most])} or {len(levels) - most:,} others"
    return levels[0] if len(levels) == 1 else f"{', '.join(levels[:-1])} or {levels[-1]}"


def cut_conditions(column: int, cut: float, gap_branch: int | None) -> tuple[Condition, ...]:
    """The two branches of a cut. At infinity, it parts the values from the gaps."""
    bounds = [(-math.inf, cut), (cut, math.inf if cut < math.inf else -math.inf)]
    return tuple(
        Condition(column, low, high, gaps=at == gap_branch, saw_gaps=at == gap_branch)
        for at, (low, high) in enumerate(bounds)
    )


def level_conditions(column: int, groups: Sequence[Sequence[int]]) -> tuple[Condition, ...]:
    """A branch for each group of codes, in which -1 stands for the gaps."""
    return tuple(
        Condition(column, levels=frozenset(codes) - {-1}, gaps=-1 in codes, saw_gaps=-1 in codes)
        for codes in groups
    )


def ranked_conditions(
    schema: Schema, column: int, cut: float, gap_branch: int | None
) -> tuple[Condition, ...]:
    """The branches of a cut of numbers or of ordered levels, which it lists in full."""
    if not schema.columns[column].ordered:
        return cut_conditions(column, cut, gap_branch)
    groups: list[list[int]] = [[-1] * (gap_branch == 0), [-1] * (gap_branch == 1)]
    for code in range(len(schema.columns[column].levels)):
        groups[code > cut].append(code)
    return level_conditions(column, groups)


def branch_of(conditions: Sequence[Condition], cells: Floats, strict: bool) -> Ints:
    """Each cell's branch at a split that no tree has yet; one past the last if none takes it."""
    gaps, first, none = np.isnan(cells), conditions[0], len(conditions)
    if first.levels is None:
        branch = (cells >= first.high if strict else cells > first.high).astype(np.intp)
    else:
        codes = np.where(gaps, 0, cells).astype(np.intp)
        table = np.full(codes.max(initial=0) + 1, none)
        for at, condition in enumerate(conditions):
            table[[code for code in condition.levels or () if code < len(table)]] = at
        branch = table[codes]
    whole = (at for at, each in enumerate(conditions) if each.gaps and not each.blended)
    branch[gaps] = next(whole, none)
    return branch
