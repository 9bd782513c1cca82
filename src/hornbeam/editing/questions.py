"""From what a user asks of a column to the branches of a split, or the reason why it has none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.errors import HornbeamError, quoted, several
from hornbeam.growing.nodes import Node
from hornbeam.growing.thresholds import number_thresholds
from hornbeam.table.cells import decode_cell, encode_cell, is_missing, known_level_code
from hornbeam.table.schema import PLAIN, Column
from hornbeam.tree.conditions import Condition, cut_conditions, describe, level_conditions
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

APART = "apart"  # the gaps have a branch to themselves
GAP_BRANCHES = {"first": 0, "second": 1, "left": 0, "right": 1, 0: 0, 1: 1}
EXAMPLES = {
    "number": "2.5",
    "date": "2024-12-31",
    "datetime": "2024-12-31 23:59",
    "time": "23:59",
    "duration": "2 days, 12:00:00",
}

Branches = tuple[Condition, ...]


def asked_branches(
    rows: Node, at: int, threshold: Any, levels: Any, missing: Any
) -> Branches | None:
    """The branches that a user spelt out; None if the cut is left open. Gaps may lack a route."""
    column, name = rows.column(at), quoted(rows.column(at).name)
    if threshold is not None and levels is not None:
        raise HornbeamError("Give a threshold or levels, not both.")
    if isinstance(missing, str) and missing == APART:
        if threshold is not None or levels is not None:
            raise HornbeamError(f'missing="{APART}" asks only for a value, so it takes no cut.')
        if column.is_category:
            return level_conditions(at, [range(len(column.levels)), [-1]])
        return cut_conditions(at, math.inf, 1)
    if threshold is not None:
        if column.ordered:
            return rows.cut(at, known_level_code(column, threshold), None)
        if column.is_category:
            raise HornbeamError(f"{name} holds categories with no order. Give levels instead.")
        return cut_conditions(
            at, _past_rounding(rows, at, encode_threshold(column, threshold)), None
        )
    if levels is None:
        return None
    if not column.is_category:
        raise HornbeamError(f"{name} holds {column.kind}s. Give a threshold instead of levels.")
    first = {-1 if is_missing(x) else known_level_code(column, x) for x in several(levels)}
    if -1 in first and missing is not None and _gap_branch(missing):
        raise HornbeamError(
            "None among the levels sends gaps to the first branch; missing does not."
        )
    return level_conditions(at, [sorted(first), sorted(set(range(len(column.levels))) - first)])


def encode_threshold(column: Column, threshold: Any) -> float:
    """Text is read as a tree prints its cuts; failing that, as the table's file wrote its cells."""
    cut = _read(structs.replace(column, convention=PLAIN), threshold)
    cut = _read(column, threshold) if math.isnan(cut) else cut
    if not math.isfinite(cut):
        raise HornbeamError(
            f"A cut of {quoted(column.name)} is a {column.kind}, such as {EXAMPLES[column.kind]}; "
            f"not {quoted(threshold)}."
        )
    return float(math.floor(cut)) if column.whole else cut + 0.0


def _read(column: Column, threshold: Any) -> float:
    try:
        cell = threshold.strip().removesuffix(" UTC") if isinstance(threshold, str) else threshold
        if isinstance(cell, str) and column.kind == "duration":
            from pandas import Timedelta

            cell = Timedelta(cell)
        decode_cell(column, cut := encode_cell(column, cell))
    except (ValueError, OverflowError):
        return math.nan
    return cut


def with_gap_route(rows: Node, branches: Branches, missing: Any) -> Branches:
    """Gaps go where they are sent; or else where they gain most; or else with most weight."""
    has_gaps = bool(np.isnan(rows.cells(branches[0].column)).any())

    def routed(to: int) -> Branches:
        return tuple(
            replace(each, gaps=at == to, saw_gaps=at == to and has_gaps, blended=False)
            for at, each in enumerate(branches)
        )

    if missing is not None and not (isinstance(missing, str) and missing == APART):
        if not branches[1].admits_values and not _gap_branch(missing):
            raise HornbeamError("This split parts the gaps from the rest, so they cannot go first.")
        return routed(_gap_branch(missing))
    if any(each.gaps for each in branches):
        return branches if branches[0].blended else routed([x.gaps for x in branches].index(True))
    weights = rows.tally(branches).weight
    if not has_gaps:
        return routed(int(weights.argmax()))
    ways = map(routed, np.argsort(-weights, kind="stable").tolist())
    return max(ways, key=lambda way: rows.criterion.gain(rows.tally(way)))


def refuse_empty_branch(
    tree: TreeData, node: int, rows: Node, branches: Sequence[Condition]
) -> None:
    sizes = rows.tally(branches).rows
    for branch in (each for each, size in zip(branches, sizes, strict=True) if not size):
        here = f"None of the {counted(round(tree.rows[node]), 'row')} at node {node}"
        if branch.levels == frozenset() and not branch.saw_gaps:
            raise HornbeamError(f"{here} would take one of the branches. Each needs some levels.")
        words = describe(tree, branch, max_levels=5)
        raise HornbeamError(f"{here} would take the branch where {words}.")


def refuse_against_constraint(rows: Node, branches: Branches) -> None:
    """Both branches of such a split would have to predict the same."""
    first, second = branches[:2]
    if not (directions := rows.settings.monotonic_cst) or not directions[first.column]:
        return
    bound = f"{quoted(rows.column(first.column).name)} has a monotonic constraint"
    if first.levels and second.levels and max(first.levels) > min(second.levels):
        raise HornbeamError(f"{bound}, so the first branch must have its lower levels.")
    low, high = rows.tally(branches).mean
    if (high - low) * directions[first.column] < 0 and not math.isclose(high, low):
        raise HornbeamError(f"{bound}, and at this cut the rows go the other way.")


@np.errstate(over="ignore")
def _past_rounding(rows: Node, at: int, cut: float) -> float:
    """A float32 cell of 0.3 is a little more or less, yet must go the way that 0.3 goes."""
    cells, near = rows.cells(at), np.float32(cut)
    is_astray = float(near) < cut if rows.settings.strict else float(near) > cut
    if not (is_astray and float(str(near)) == cut and float(near) % 1 and float(near) in cells):
        return cut
    if rows.settings.strict:
        return float(near)
    ends = np.array([[near], [np.nextafter(near, np.float32(np.inf))]], float)
    return float(number_thresholds(ends[0], ends[1], "midpoint", is_float32=True)[0])


def _gap_branch(missing: Any) -> int:
    if (
        isinstance(missing, bool)
        or not isinstance(missing, str | int)
        or missing not in GAP_BRANCHES
    ):
        raise HornbeamError(f'missing is "first", "second" or "{APART}", not {quoted(missing)}.')
    return GAP_BRANCHES[missing]
