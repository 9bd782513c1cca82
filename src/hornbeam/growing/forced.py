"""Splits that the user chose: a column, perhaps its cut, and perhaps more below."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.codes import Mark
from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.growing.engine.local import Engine
from hornbeam.growing.engine.problem import NO_LIMIT, changed
from hornbeam.growing.engine.splits import Splits
from hornbeam.kernels.records import new_nodes, root_node
from hornbeam.native.types import Record
from hornbeam.settings import Settings
from hornbeam.table.cells import encode_cell, format_cell, known_level_code
from hornbeam.table.schema import Column, Schema
from hornbeam.tree.conditions import branch_conditions
from hornbeam.tree.data import TreeData

KEYS = ("column", "threshold", "left", "right")


@dataclass(frozen=True)
class ForcedSplit:
    """With no `threshold` or `levels` (those that go left), the column's best split is taken."""

    column: int
    threshold: float | None = None
    levels: tuple[int, ...] | None = None
    left: "ForcedSplit | None" = None
    right: "ForcedSplit | None" = None
    optional: bool = False  # in a fold, a split that its rows cannot make is passed over

    @property
    def count(self) -> int:
        return 1 + sum(child.count for child in (self.left, self.right) if child)

    @property
    def depth(self) -> int:
        return 1 + max(child.depth if child else 0 for child in (self.left, self.right))


def parse_forced(given: Any, schema: Schema) -> ForcedSplit | None:
    """Check `forced_splits` against a table."""
    if given is None:
        return None
    if not isinstance(given, Mapping) or "column" not in given:
        raise HornbeamError('Each of forced_splits must be a dict with a "column".')
    for key in given.keys() - KEYS:
        raise not_found("forced_splits key", key, KEYS)
    position = schema.position(given["column"])
    column, cut = schema.columns[position], given.get("threshold")
    split = ForcedSplit(
        position,
        left=parse_forced(given.get("left"), schema),
        right=parse_forced(given.get("right"), schema),
    )
    if cut is None:
        return split
    if not column.is_category:
        threshold = encode_cell(column, cut)
        if not np.isfinite(threshold):
            raise HornbeamError(f"The forced cut of {quoted(column.name)} cannot be {cut}.")
        return replace(split, threshold=threshold)
    levels = cut if isinstance(cut, list | tuple | set | frozenset) else [cut]
    codes = [known_level_code(column, level) for level in levels]
    if column.ordered:
        return replace(split, threshold=max(codes) + 0.5)
    return replace(split, levels=tuple(codes))


def force_splits(
    engine: Engine, settings: Settings, rules: Record, rows: Ints, forced: ForcedSplit | None
) -> tuple[Splits, Array]:
    """Make the forced splits, reordering `rows`, and return them with the nodes left to grow."""
    if forced is None:
        return Splits.joined([]), root_node(len(rows))
    made, open_nodes = [], []
    waiting: list[tuple[ForcedSplit | None, int, int, int]] = [(forced, 0, len(rows), 0)]
    while waiting:
        wanted, start, end, depth = waiting.pop()
        split = None if wanted is None else _make(engine, settings, rules, rows[start:end], wanted)
        if wanted is None or split is None:
            if wanted is not None and not forced.optional:
                raise _impossible(engine.data.schema.columns[wanted.column], wanted, end - start)
            open_nodes.append((start, end, depth))
            continue
        split = split.moved(start)
        split.records["depth"] = depth
        middle = int(split.records["middle"][0])
        waiting += [(wanted.left, start, middle, depth + 1), (wanted.right, middle, end, depth + 1)]
        made.append(split)
    return Splits.joined(made), new_nodes(*np.array(open_nodes).T)


def _make(
    engine: Engine, settings: Settings, rules: Record, members: Ints, wanted: ForcedSplit
) -> Splits | None:
    """The engine sees only the one column, with a given cut as 0 and 1, and places the gaps."""
    data = engine.data
    column = data.schema.columns[wanted.column]
    cells = data.values[members, wanted.column].astype(float)
    given = _given_sides(cells, wanted, settings.strict)
    if given is not None and not (0 in given and 1 in given):
        return None
    alone = replace(
        replace(data, values=data.values[:, :0]).take(members),
        schema=Schema((column if given is None else Column(column.name),), named=True),
        values=(cells if given is None else given)[:, None],
    )
    plain = structs.replace(settings, monotonic_cst=None, max_features=None, splitter="best")
    limits = changed(rules, max_depth=NO_LIMIT, random_cuts=False, constrained=False, min_split=2)
    if given is not None:
        limits = changed(limits, min_leaf=1, min_weight=0, given_cut=True)
    root = root_node(len(members))
    found = Engine(alone, plain, 1).best_by_column(
        limits, np.arange(len(members), dtype=np.uint32), root
    )
    if not len(found):
        return None
    split = found.records[0]
    left = found.goes_left(split, alone.values[:, 0])
    members[:] = np.concatenate([members[left], members[~left]])
    split["column"], split["forced"], split["gain"] = wanted.column, True, np.inf
    if wanted.threshold is not None:
        split["low"] = split["high"] = wanted.threshold
    elif wanted.levels is not None:
        codes = np.arange(len(column.levels))
        split["level_start"], split["n_levels"] = 0, len(codes)
        return Splits(found.records, 2 * codes + ~np.isin(codes, wanted.levels))
    return found


def _given_sides(cells: Floats, wanted: ForcedSplit, strict: bool) -> Floats | None:
    if wanted.levels is not None:
        right = ~np.isin(cells, wanted.levels)
    elif wanted.threshold is not None:
        right = cells >= wanted.threshold if strict else cells > wanted.threshold
    else:
        return None
    return np.where(np.isnan(cells), np.nan, right)


def _impossible(column: Column, wanted: ForcedSplit, n_rows: int) -> HornbeamError:
    cut = None if column.ordered else wanted.threshold
    where = "" if cut is None else f" at {format_cell(column, cut)}"
    return HornbeamError(
        f"The forced split of {quoted(column.name)}{where} cannot be made: the {n_rows:,} rows "
        "there have one outcome, or it leaves too few of them on one side."
    )


def forced_splits_of(tree: TreeData) -> ForcedSplit | None:
    """The splits that the user chose for a finished tree, with the cuts that they got."""
    made: dict[int, ForcedSplit] = {}
    for node in np.flatnonzero(tree.mark == Mark.FORCED)[::-1].tolist():
        (first, second), (left, right) = branch_conditions(tree, node), tree.children(node)
        made[node] = ForcedSplit(
            first.column,
            threshold=first.high if np.isfinite(first.high) else None,
            # A split of gaps from the rest cannot be asked for, only found again.
            levels=tuple(sorted(first.levels)) if first.levels and second.levels else None,
            left=made.get(left),
            right=made.get(right),
            optional=True,
        )
    return made.get(0)
