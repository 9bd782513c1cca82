"""The user's rows, followed through the nodes of a picture."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.errors import HornbeamError
from hornbeam.rendering.figures.folding import TreeTop
from hornbeam.table.cells import format_cell
from hornbeam.table.dataset import Extras
from hornbeam.table.targets import encode_frequency
from hornbeam.tree.data import TreeData
from hornbeam.tree.router import Reach
from hornbeam.tree.rows import encode_row, encode_rows

TAIL = 0.005  # the share of rows at each end that may be far enough out to squash the rest


@dataclass(frozen=True)
class SplitRows:
    """The rows at one split: their cells in its column, their targets, and how much of each."""

    cells: Floats
    truth: Floats | None
    share: Floats
    branch: Ints
    weight: Floats  # in a mean or a rate: the share, times any exposure


@dataclass(frozen=True)
class RowPath:
    """One encoded row, and the share of it that passes each node; less than 1 only if blended."""

    values: Floats
    texts: dict[int, str]  # its cells as the user wrote them, by column
    share: dict[int, float]


class Labels(NamedTuple):
    """Each row's class, number or rate, if those were given; its copies; and its exposure."""

    truth: Floats | None
    copies: Floats
    exposure: Floats

    @classmethod
    def of(cls, tree: TreeData, values: Floats, y: Any, extras: Extras) -> "Labels":
        ones, outcome = np.ones(len(values)), tree.outcome
        if y is None or not len(values):
            copies = encode_frequency(extras.frequency, len(values))
            return cls(None, ones if copies is None else copies, ones)
        data = tree.labelled(values, y, None, extras)
        return cls(outcome.growth_targets(data.y)[:, 0], data.copies(), outcome.exposures(data.y))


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


def samples(tree: TreeData, shown: TreeTop, values: Floats, labels: Labels) -> dict[int, SplitRows]:
    """The rows at each open split, sent down as `predict` sends them."""
    root = Reach.root(len(values))._replace(share=labels.copies)
    found, arriving, truth = {}, {0: root.take(root.share > 0)}, labels.truth
    for node in filter(shown.children.__contains__, shown.nodes):
        at = arriving.pop(node)
        cells = values[at.row, tree.column[node]].astype(np.float64)
        taken = tree.router.branches(node, cells)[0]
        own, weight = None if truth is None else truth[at.row], at.share * labels.exposure[at.row]
        found[node] = SplitRows(cells, own, at.share, taken, weight)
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
