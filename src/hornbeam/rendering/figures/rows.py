"""The user's rows, followed through the nodes of a picture."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.errors import HornbeamError
from hornbeam.explanation.rows import encode_row, encode_rows
from hornbeam.rendering.figures.folding import TreeTop
from hornbeam.table.cells import format_cell
from hornbeam.table.targets import encode_truth
from hornbeam.tree.data import TreeData
from hornbeam.tree.router import Reach

TAIL = 0.005  # the share of rows at each end that may be far enough out to squash the rest


@dataclass(frozen=True)
class SplitRows:
    """The rows at one split: their cells in its column, their targets, and how much of each."""

    cells: Floats
    truth: Floats | None
    share: Floats
    branch: Ints


@dataclass(frozen=True)
class RowPath:
    """One encoded row, and the share of it that passes each node; less than 1 only if blended."""

    values: Floats
    texts: dict[int, str]  # its cells as the user wrote them, by column
    share: dict[int, float]


def encoded_truth(tree: TreeData, y: Any, n_rows: int) -> Floats | None:
    return None if y is None else encode_truth(y, n_rows, tree.targets)[:, 0]


def extent(cells: Floats, cuts: Floats) -> tuple[float, float]:
    """The range to draw: that of the cells and the cuts, less any long, thin tail without a cut."""
    low, high = float(cells.min()), float(cells.max())
    inner_low, inner_high = np.quantile(cells, [TAIL, 1 - TAIL], method="nearest").tolist()
    if bulk := inner_high - inner_low:
        if inner_low - low > bulk / 2 and (cuts > inner_low).all():
            low = inner_low
        if high - inner_high > bulk / 2 and (cuts < inner_high).all():
            high = inner_high
    return float(cuts.min(initial=low)), float(cuts.max(initial=high))


def samples(
    tree: TreeData, shown: TreeTop, values: Floats, truth: Floats | None
) -> dict[int, SplitRows]:
    """The rows at each open split, sent down as `predict` sends them."""
    found, arriving = {}, {0: Reach.root(len(values))}
    for node in filter(shown.children.__contains__, shown.nodes):
        at = arriving.pop(node)
        cells = values[at.row, tree.column[node]].astype(np.float64)
        taken = tree.router.branches(node, cells)[0]
        found[node] = SplitRows(cells, None if truth is None else truth[at.row], at.share, taken)
        arriving |= tree.router.children(values, node, at)
    return found


def follow(tree: TreeData, row: Any, X: Any) -> RowPath:
    """The trail of a row, given by its cells or by its position in the table `X`."""
    if not isinstance(row, Integral) or isinstance(row, bool):
        rows, at = encode_row(tree, row), 0
    elif X is None:
        raise HornbeamError(f"row={row} is a position in X, but X is not given.")
    else:
        rows, at = encode_rows(tree, X), int(row)
        if not -len(rows.values) <= at < len(rows.values):
            raise HornbeamError(f"There is no row {at}: X has rows 0 to {len(rows.values) - 1:,}.")
    ends = tree.router.reach(rows.values[[at]])
    share: dict[int, float] = {}
    for leaf, part in zip(ends.node.tolist(), ends.share.tolist(), strict=True):
        for node in tree.path(leaf):
            share[node] = share.get(node, 0) + part
    texts = {}
    for column in tree.used_columns:
        texts[column] = format_cell(rows.columns[column], float(rows.cells[at, column]))
        if np.isnan(rows.values[at, column]) and not np.isnan(rows.cells[at, column]):
            texts[column] += " (new, so taken as missing)"
    return RowPath(rows.values[at], texts, share)
