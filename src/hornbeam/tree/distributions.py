"""What a finished tree keeps of its rows beyond their sums: quartiles, curves, effective sizes.

No learner needs them, so they are worked out once, at the end.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, ratio
from hornbeam.table.dataset import Dataset
from hornbeam.table.events import EVENTS, TIME
from hornbeam.tree.builder import AnyTree, entry_ranges
from hornbeam.tree.data import TreeData
from hornbeam.tree.questions import Questions

DIGITS = 6  # after the point of an effective size, which the order of the rows must not change


class Arrivals(NamedTuple):
    """Rows at their leaves. A row that is blended arrives at several, each time in part."""

    leaf: Ints
    y: Floats
    share: Floats | None  # of the row, times its frequency
    weight: Floats | None  # its sample weight

    @property
    def mass(self) -> Floats | None:
        factors = [each for each in (self.share, self.weight) if each is not None]
        return np.prod(factors, axis=0) if factors else None

    @classmethod
    def joined(cls, parts: Sequence["Arrivals"]) -> "Arrivals":
        columns = zip(*parts, strict=True)
        return cls._make(None if each[0] is None else np.concatenate(each) for each in columns)


def lacks_distributions(tree: TreeData) -> bool:
    wants_quartiles = tree.outcome.has_quartiles and len(tree.targets) == 1
    is_done = tree.quartiles.size or tree.effective.size or tree.life_table.size
    return not is_done and (wants_quartiles or tree.outcome.has_curves or tree.settings.weighted)


def with_distributions(tree: AnyTree, data: Dataset, n_jobs: int | None = None) -> AnyTree:
    """`data` has the rows that the tree's nodes count."""
    if not lacks_distributions(tree):
        return tree
    return replace(tree, **distributions(tree, arrivals(tree, _as_counted(tree, data), n_jobs)))


def listed_arrivals(tree: TreeData, part: Dataset) -> list[Arrivals]:
    """Those of one part of a table, in a list so that the parts' answers add up."""
    part = _as_counted(tree, part)
    weights = part.row_weights() if tree.settings.weighted else None
    return [arrivals(tree, replace(part, weights=weights), 1)]


def _as_counted(tree: TreeData, data: Dataset) -> Dataset:
    """Without the rows that weigh nothing, and then without class weights."""
    data = data.with_class_weights(factors := tree.settings.class_weight).present()
    if factors is None or not tree.settings.weighted:
        return data if factors is None else replace(data, weights=data.frequency)
    of_classes = replace(data, weights=None, has_class_weights=False).with_class_weights(factors)
    return replace(data, weights=data.row_weights() / of_classes.row_weights())


def arrivals(tree: TreeData, data: Dataset, n_jobs: int | None = None) -> Arrivals:
    y, weights = data.y, data.copy_weights
    if not tree.blends:
        return Arrivals(tree.router.leaves(data.values, n_jobs), y, data.frequency, weights)
    row, leaf, share = tree.router.ends(data.values)
    share = share * data.copies()[row]
    return Arrivals(leaf, y[row], share, None if weights is None else weights[row])


def distributions(tree: TreeData, rows: Arrivals) -> dict[str, Any]:
    """Those fields of `Statistics` that apply."""
    found: dict[str, Any] = {}
    if rows.weight is not None:
        found["effective"] = _effective_rows(tree, rows, rows.weight / rows.weight.max())
    if tree.outcome.has_quartiles and len(tree.targets) == 1:
        found["quartiles"] = _quartiles(tree, rows)
    if tree.outcome.has_curves:
        found["life_table"], found["life_range"] = _life_table(tree, rows)
    return found


def _life_table(tree: Questions, rows: Arrivals) -> tuple[Floats, Ints]:
    """A line for each time in each leaf, in an order in which every node has a range of them."""
    ranges = entry_ranges(tree, rows.leaf)
    times, rank = np.unique(rows.y[:, TIME], return_inverse=True)
    keys, line = np.unique(ranges[rows.leaf, 0] * len(times) + rank, return_inverse=True)
    events = rows.y[:, EVENTS] * (1 if (mass := rows.mass) is None else mass)
    sums = (np.bincount(line, each) for each in (events, mass, rows.share))
    table = np.stack([times[keys % len(times)], *sums], axis=1)
    return table, np.searchsorted(keys, ranges * len(times))


def _effective_rows(tree: Questions, rows: Arrivals, weights: Floats) -> Floats:
    """Kish's effective sample size."""
    arrived = weights if rows.share is None else weights * rows.share
    total, squares = (
        tree.sum_below(np.bincount(rows.leaf, each, tree.n_nodes))
        for each in (arrived, arrived * weights)
    )
    # Where the squares are too small for a float, a row is still a row.
    least = tree.sum_below(np.bincount(rows.leaf, rows.share, tree.n_nodes)).clip(max=1)
    return np.asarray(np.maximum(ratio(total**2, squares).round(DIGITS), least))[:, None]


def _quartiles(tree: Questions, rows: Arrivals) -> Floats:
    from hornbeam.kernels.quartiles import node_quartiles

    y = np.ascontiguousarray(rows.y[:, 0])
    weights = np.empty(0) if (mass := rows.mass) is None else mass
    ranges, order = entry_ranges(tree, rows.leaf), np.argsort(y)
    sizes = ranges[:, 1] - ranges[:, 0]
    if rows.share is not None:
        sizes = tree.sum_below(np.bincount(rows.leaf, rows.share, tree.n_nodes)).astype(np.int64)
    entries = (ranges[:, 0] << 32).take(rows.leaf.take(order))
    entries |= order
    found, spare = np.zeros((tree.n_nodes, 3)), order.view(np.uint64)
    parts = entries.view(np.uint64), ranges, sizes, tree.n_children, spare, np.empty_like(weights)
    node_quartiles(y, weights, *parts, found)
    return found
