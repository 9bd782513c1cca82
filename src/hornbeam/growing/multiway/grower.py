"""Top-down growth, a batch of nodes at a time.

Kernels score every column at every node of a batch, the algorithm's own rules pick the winners,
and a kernel sends the rows to the children, which make up the next batches.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Array, Flags, Floats, Ints
from hornbeam.codes import BLEND, Test
from hornbeam.errors import HornbeamError, quoted
from hornbeam.growing.multiway.scoring import CELLS_PER_CALL, Contest, Scoring
from hornbeam.kernels.branching import Entries, NodeCounts, new_entries, new_workspace, split_nodes
from hornbeam.outcomes.classes import Classes
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import Builder
from hornbeam.tree.data import TreeData

# Columns with thousands of levels can ask for more than any memory holds.
MOST_COUNTS = 2**26  # nodes times (classes + 8)
MOST_COPIES = 2**28  # of rows with gaps, in one batch


class Grower(ABC):
    """Grows a tree on one table. An algorithm says which nodes to split, and on which column."""

    shares_gaps: ClassVar[bool]  # a row with a gap enters every branch, instead of just one

    def __init__(self, data: Dataset, settings: Settings, threads: int = 0) -> None:
        self.data, self.settings = data.present(), settings
        self.profile = self.data.profile()
        self.scoring = Scoring(self.data, self.shares_gaps, settings.min_cases, threads)
        self.table = self.scoring.table

    @abstractmethod
    def can_split(self, rows: Floats, weight: Floats) -> Flags:
        """Which nodes are large enough to split."""

    @abstractmethod
    def compare_columns(self, scores: Array) -> Contest:
        """Pick each node's column."""

    @abstractmethod
    def thresholds(self, columns: Ints, low: Floats, high: Floats) -> Floats:
        """The thresholds of some cuts, given the neighbours of each."""

    def contest(self, rows: Ints, shares: Floats | None = None) -> Contest:
        """How the columns fare at the node that `shares` of `rows` reach."""
        if (frequency := self.data.frequency) is not None:
            shares = frequency[rows] * (1 if shares is None else shares)
        scores = self.scoring.at_node(rows, shares)
        cuts, threshold = np.flatnonzero(scores["n_cuts"]), np.full(len(scores), np.nan)
        threshold[cuts] = self.thresholds(cuts, scores["low"][cuts], scores["high"][cuts])
        return replace(self.compare_columns(scores), threshold=threshold)

    def grow_in_full(self) -> TreeData:
        data, table, n_classes = self.data, self.table, self.scoring.n_classes
        tree, workspace = Builder(data, self.settings), new_workspace(table, n_classes)
        codes = np.arange(table.n_levels.max())
        tree.levels = np.stack([codes, codes], axis=1)  # each level has its own branch
        tree.nodes["end"] = len(data)
        counts = np.zeros((2, 1, n_classes))  # of rows and of weight, by node and class
        lightest_first = slice(None) if data.weights is None else np.argsort(data.weights)
        labels, amounts = table.labels[lightest_first], (data.copies(), data.row_weights())
        counts[:, 0] = [np.bincount(labels, each[lightest_first], n_classes) for each in amounts]
        waiting: list[tuple[Ints, Entries, int]] = []

        def queue(nodes: Ints, entries: Entries, depth: int) -> float:
            """Queue those of the nodes that may be split. Returns the rows of the others."""
            rows, weight = counts[:, nodes].sum(axis=2)
            is_mixed = np.count_nonzero(counts[1, nodes], axis=1) > 1
            is_open = is_mixed & self.can_split(rows, weight) & (depth != self.settings.max_depth)
            batches = _batches(tree.nodes, nodes[is_open], len(table.n_levels))
            waiting.extend((batch, entries, depth) for batch in batches)
            return float(rows[~is_open].sum())

        with progress.task("Growing", data.n_rows) as advance:
            advance(queue(np.zeros(1, np.int64), whole_rows(data, len(data)), 0))
            while waiting:
                nodes, entries, depth = waiting.pop()
                scores = self.scoring.at_nodes(entries, tree.nodes[nodes])
                winner = self.compare_columns(scores).winner
                advance(float(counts[0, nodes[winner < 0]].sum()))
                parents, columns = nodes[winner >= 0], winner[winner >= 0]
                if not len(parents):
                    continue
                tests = self._tests(tree.nodes[parents], columns, scores[winner >= 0, columns])
                if (tree.n_nodes + tests["n_children"].sum()) * (n_classes + 8) > MOST_COUNTS:
                    raise _too_large(data, tests)
                children = np.arange(*tree.split_many(parents, tests))
                if tree.n_nodes > counts.shape[1]:
                    counts = np.hstack([counts, np.zeros((2, tree.n_nodes, n_classes))])
                tallies = NodeCounts(tree.nodes, *counts)
                # A guess at the room for copies of rows with gaps. If it is too low, we try again.
                below = new_entries(int(1.25 * (tests["end"] - tests["start"]).sum()))
                while len(below.rows) < (
                    room := split_nodes(table, entries, tallies, parents, workspace, below)
                ):
                    if room > len(data) + MOST_COPIES:
                        raise _too_large(data, tests)
                    below = new_entries(room)
                advance(queue(children, below, depth + 1))
        cuts = tree.nodes[at := np.flatnonzero(tree.nodes["test"] == Test.CUT)]
        found = self.thresholds(cuts["column"], cuts["threshold"], cuts["next_value"])
        tree.nodes["threshold"][at] = found + 0.0
        return self.finish(tree, counts)

    def finish(self, tree: Builder, counts: Floats) -> TreeData:
        """The tree, with the counts of rows and of weight that kernels kept for its nodes."""
        class_rows, class_weights = counts[:, : tree.n_nodes][:, tree.renumber()]
        parent = np.append(-1, np.arange(tree.n_nodes).repeat(tree.nodes["n_children"]))
        rows = class_rows.sum(axis=1)  # shares that add up to whole rows must do so exactly
        rows = np.where(np.isclose(rows, rows.round(), rtol=1e-14, atol=0), rows.round(), rows)
        statistics = parent, rows, class_rows, class_weights
        tree.outcome = Classes.of_counts(self.data.targets, self.settings, *statistics)
        return tree.freeze(self.profile)

    def _tests(self, nodes: Array, columns: Ints, best: Array) -> Array:
        """Write the winning columns' tests into the nodes. For now a cut is at its lower value."""
        levels = self.table.n_levels[columns]
        places_gaps = (np.array(self.profile.missing)[columns] > 0) & (not self.shares_gaps)
        nodes["column"] = columns
        nodes["threshold"], nodes["next_value"] = best["low"], best["high"]
        nodes["test"] = np.where(np.isinf(best["high"]), Test.PRESENCE, Test.CUT)
        nodes["test"][levels >= 0], nodes["n_levels"] = Test.LEVELS, levels.clip(min=0)
        nodes["n_children"] = np.where(levels >= 0, levels + places_gaps, 2)
        branch = np.where(levels >= 0, levels, ~best["gaps_left"])
        nodes["missing_branch"] = np.where(places_gaps, branch, BLEND)
        return nodes


def whole_rows(data: Dataset, capacity: int) -> Entries:
    """The root's entries, at the start of arrays of some capacity."""
    entries, n_rows = new_entries(capacity), len(data)
    entries.rows[:n_rows], entries.shares[:n_rows] = np.arange(n_rows), data.copies()
    return entries


def _batches(records: Array, nodes: Ints, n_columns: int) -> list[Ints]:
    """Runs of nodes that each take a kernel a moment, which also bounds the memory in use."""
    sizes = records["end"][nodes] - records["start"][nodes]
    batch = np.cumsum(sizes) * n_columns // CELLS_PER_CALL
    return np.split(nodes, np.flatnonzero(np.diff(batch)) + 1) if len(nodes) else []


def _too_large(data: Dataset, tests: Array) -> HornbeamError:
    widest = data.schema.columns[tests["column"][tests["n_children"].argmax()]]
    cause, cure = "", "Limit the depth"
    if widest.is_category:
        cause = (
            f": each test of column {quoted(widest.name)} makes a branch for every one of its "
            f"{len(widest.levels):,} categories"
        )
        cure = "Drop the column, group its rare categories, limit the depth"
    return HornbeamError(f"The tree would be too large to hold{cause}. {cure} or use CART.")
