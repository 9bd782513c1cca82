"""Sums over the training rows at each node, which do not depend on the order of the rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.arrays import Array, Floats, Ints, ratio, runs_of
from hornbeam.kernels.medians import node_medians
from hornbeam.kernels.sorting import new_sorter
from hornbeam.kernels.sums import sum_ranges, sum_up
from hornbeam.table.dataset import Dataset
from hornbeam.threads import map_threads

NO_WEIGHTS = np.empty(0)


@dataclass(frozen=True)
class NodeSums(ABC):
    """The rows at the nodes of a tree or a forest, wherever those rows are kept."""

    parent: Ints  # -1 for a root. Children come after their parent, and siblings are adjacent
    leaves: Ints
    rows: Array  # how many each node has
    weighted: bool

    @abstractmethod
    def of_leaves(self, weighted: bool, centres: Floats | None = None) -> Floats:
        """For each leaf, what `kernels.sums.sum_ranges` gives."""

    def totals(self, weighted: bool, centres: Floats | None = None) -> Floats:
        """The same, with each sum's rounding error added back."""
        sums = self.of_leaves(weighted, centres)
        return sums[..., 0] + sums[..., 1]

    def upward(self, of_leaves: Floats, of_splits: Floats | None = None) -> Floats:
        """Each node's total, from the leaves' amounts and any that the splits add."""
        shape = len(self.parent), of_leaves.shape[1]
        totals = np.zeros(shape) if of_splits is None else of_splits
        totals[self.leaves] = of_leaves
        sum_up(self.parent, totals)
        return totals

    def sibling_pairs(self) -> Iterator[tuple[Ints, Ints]]:
        """Every two children of one parent: first the neighbours, then those further apart."""
        parent, gap = self.parent, 1
        while len(first := np.flatnonzero((parent[gap:] == parent[:-gap]) & (parent[gap:] >= 0))):
            yield first, first + gap
            gap += 1


@dataclass(frozen=True)
class RangeSums(NodeSums):
    """Rows in memory, put in an `order` in which each node has one of the `ranges`."""

    data: Dataset
    order: Ints
    ranges: Ints
    shares: Floats | None = None  # how much of each row of `data` is there; None for one of each
    threads: int = 0

    def of_leaves(self, weighted: bool, centres: Floats | None = None) -> Floats:
        weights = self.data.weights if weighted and self.weighted else self.shares
        ranges = self.ranges.take(self.leaves, axis=0)
        return range_sums(self.data, weights, self.order, ranges, centres, self.threads)

    def medians(self) -> Floats:
        """By target and node: the weighted median, and the sum of the distances from it."""
        filled = self.rows > 0
        found = np.zeros((self.data.y.shape[1], len(self.ranges), 2))
        sorter, weights = new_sorter(len(self.order)), self.data.row_weights()
        for y, of_target in zip(self.data.y.T, found, strict=True):
            y, own = np.ascontiguousarray(y), of_target[filled]
            node_medians(y, weights, self.order, self.ranges[filled], sorter, own)
            of_target[filled] = own
        return found

    def means_of(self, amounts: Floats) -> Floats:
        """Each node's weighted means of some amounts that the rows have."""
        totals = self.totals_of(amounts)
        return ratio(totals[:, 1:], totals[:, :1])

    def totals_of(self, amounts: Floats) -> Floats:
        """Each node's weight, and then its weighted sum of each of the amounts."""
        of_amounts = replace(self, data=replace(self.data, y=amounts))
        sums = of_amounts.totals(True, np.zeros((len(self.leaves), amounts.shape[1])))
        return self.upward(np.hstack([sums[:, :1], sums[:, 1::2]]))


def range_sums(
    data: Dataset,
    weights: Floats | None,
    order: Ints,
    ranges: Ints,
    centres: Floats | None,
    threads: int = 0,
) -> Floats:
    """For each range of `order`, the sums of `sum_ranges`, each beside its rounding error."""
    n_classes = sum(len(target.classes) for target in data.targets)
    sums = np.zeros((len(ranges), n_classes or 1 + 2 * data.y.shape[1], 2))
    y = np.ascontiguousarray(data.slots)
    counted = NO_WEIGHTS if weights is None else weights
    about = np.empty((0, 0)) if centres is None else np.ascontiguousarray(centres)
    runs = runs_of(ranges[:, 1] - ranges[:, 0], threads) if threads > 1 else [slice(None)]
    map_threads(
        lambda run: sum_ranges(y, counted, order, ranges[run], about[run], sums[run]),
        runs,
        threads if threads > 1 else 0,
    )
    return sums
