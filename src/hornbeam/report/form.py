"""The form's fields, and the tree as static/routing.js reads it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.codes import Test
from hornbeam.report.phrases import in_words
from hornbeam.report.view import View
from hornbeam.table.cells import DAY, decode_cell
from hornbeam.tree.conditions import walk
from hornbeam.tree.data import TreeData

SECOND = 1_000_000  # in microseconds
# Each kind's input, and what the browser's milliseconds are multiplied by to encode it.
_CLOCKS = {
    "date": ("date", 1000 / DAY),
    "datetime": ("datetime-local", 1000),
    "time": ("time", 1000),
}
_DURATIONS = {"days": DAY, "hours": 3600 * SECOND, "minutes": 60 * SECOND, "seconds": SECOND}


@dataclass(frozen=True)
class Field:
    label: str
    kind: str  # "select", or the type of an input
    typical: str
    unit: float = 1
    levels: list[tuple[int, str]] = field(default_factory=list)
    known: tuple[float, float] | None = None  # training's range, encoded
    outside: str = ""  # the remark on a value beyond it
    gaps: Sequence[tuple[float, float]] = ()  # ranges of numbers that training took for missing


def form_fields(tree: TreeData, values: Floats) -> list[Field]:
    """A field for each column that the tree asks about, holding its mode or rounded median."""
    return [_with_range(tree, at, _field(tree, at, values[:, at])) for at in tree.used_columns]


def _with_range(tree: TreeData, at: int, field: Field) -> Field:
    """The ends are rounded outwards, to a second digit of the range: each is some row's cell."""
    column, low, high = tree.schema.columns[at], tree.profile.low[at], tree.profile.high[at]
    if column.is_category or tree.settings.guessed_profile:
        return field
    if 0 < high - low < math.inf:
        grain = Decimal(10) ** (math.floor(math.log10(high - low)) - 1)
        low = float(math.floor(Decimal(repr(low)) / grain) * grain)
        high = float(math.ceil(Decimal(repr(high)) / grain) * grain)
    ends = f", which is about {low:,.15g} to {high:,.15g}" * (column.kind == "number")
    return replace(field, known=(low, high), outside=f"is outside the training range{ends}.")


def _field(tree: TreeData, at: int, cells: Floats) -> Field:
    column, known = tree.schema.columns[at], cells[np.isfinite(cells)].astype(float)
    if column.is_category:
        mode = str(np.bincount(known.astype(int)).argmax()) if len(known) else ""
        return Field(column.name, "select", mode, levels=list(enumerate(map(str, column.levels))))
    if column.kind == "number":
        written = column.convention
        label = f"{column.name}, {written.in_words}" if written.unit else column.name
        return Field(label, "number", _rounded_median(known), gaps=written.missing_ranges)
    if column.kind == "duration":
        longest = max(-tree.profile.low[at], tree.profile.high[at])
        name = next((name for name, unit in _DURATIONS.items() if longest > 3 * unit), "seconds")
        unit = _DURATIONS[name]
        return Field(f"{column.name} (in {name})", "number", _rounded_median(known / unit), unit)
    typical = ""
    if len(known):
        grain = 1 if column.kind == "date" else 60 * SECOND
        typical = decode_cell(column, np.median(known) // grain * grain).isoformat()
    kind, scale = _CLOCKS[column.kind]
    return Field(column.name + " (UTC)" * column.utc, kind, typical.removesuffix("+00:00"), scale)


def _rounded_median(cells: Floats) -> str:
    """The median, to a second digit of the spread."""
    if not len(cells):
        return ""
    low, median, high = np.quantile(cells, (0.1, 0.5, 0.9)).tolist()
    digits = 1 - int(np.floor(np.log10(high - low or abs(median) or 1)))
    return repr(round(median, digits) + 0.0).removesuffix(".0")


def routing_table(view: View, opens_at: Ints) -> dict[str, Any]:
    """The whole tree, drawn or not. `opens_at` is the first slider step that keeps each split."""
    tree = view.tree
    wordings: dict[str, int] = {}
    condition, remark = [0] * tree.n_nodes, [0] * tree.n_nodes
    for visit in walk(tree):
        words = in_words(tree, visit.branch) if visit.branch else ""
        condition[visit.node] = wordings.setdefault(words, len(wordings))
        remark[visit.node] = wordings.setdefault(view.wording.ruling(visit.node), len(wordings))
    return {
        "nChildren": tree.n_children.tolist(),
        "firstChild": np.where(tree.n_children > 0, tree.first_child, 0).tolist(),
        "field": np.searchsorted(tree.used_columns, tree.column).tolist(),
        "test": [_test(tree, node) for node in range(tree.n_nodes)],
        "missingBranch": tree.missing_branch.tolist(),
        "opensAt": opens_at.tolist(),
        "wordings": list(wordings),
        "condition": condition,
        "remark": remark if any(remark) else None,
        "rows": [int(rows) if rows.is_integer() else rows for rows in tree.rows.round(1).tolist()],
        "classes": view.style.classes,
        "names": tree.names,
        "overruled": list(tree.overruled),
        **view.script_parts(),
    }


def _test(tree: TreeData, node: int) -> float | dict[int, int] | None:
    """The greatest number that takes the first branch, or each level's branch."""
    if tree.test[node] == Test.LEVELS:
        return tree.level_table(node)
    return float(tree.limit[node]) if tree.test[node] == Test.CUT else None
