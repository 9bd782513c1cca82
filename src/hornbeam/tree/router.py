"""Sending encoded rows down a tree. `kernels/descent.py` is the compiled twin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints, spans
from hornbeam.codes import BLEND, Test
from hornbeam.native import library
from hornbeam.threads import even_slices, map_threads, thread_count
from hornbeam.tree.questions import Questions

WORTH_COMPILING = 200_000  # rows, if the kernels were not built ahead
WORTH_THREADS = 50_000
BLENDED_BATCH = 4_096  # a blended row may reach every leaf, so they go a few at a time


class Reach(NamedTuple):
    """Where rows are: `share` of `row` is at `node`. Only blended rows appear more than once."""

    row: Ints
    node: Ints
    share: Floats

    @staticmethod
    def root(n_rows: int) -> "Reach":
        return Reach(np.arange(n_rows), np.zeros(n_rows, np.intp), np.ones(n_rows))

    @staticmethod
    def joined(parts: Iterable["Reach"]) -> "Reach":
        return Reach(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Array) -> "Reach":
        return Reach(self.row[chosen], self.node[chosen], self.share[chosen])

    def best(self, merit: Floats) -> "Reach":
        """Each row's entry of greatest merit; of equals, the one at the first node."""
        order = np.lexsort((self.node, -merit.round(12), self.row))
        return self.take(order[np.diff(self.row[order], prepend=-1) > 0])


@dataclass(frozen=True)
class Router:
    """`share` is the part of a blended row that each node receives from its parent."""

    tree: Questions
    share: Floats

    def branches(self, nodes: Ints | int, cells: Floats) -> tuple[Ints, Flags]:
        """The branch (or BLEND) that each cell takes at its node, and whether as a gap."""
        tree, nodes = self.tree, np.broadcast_to(nodes, cells.shape)
        branch, as_gap = (cells > tree.limit[nodes]).astype(np.int64), np.isnan(cells)
        asked = np.flatnonzero((tree.test[nodes] == Test.LEVELS) & ~as_gap)
        if len(asked):
            listed = self.level_keys
            wanted = nodes[asked].astype(np.int64) << 32 | cells[asked].astype(np.int64)
            found = np.minimum(np.searchsorted(listed, wanted), len(listed) - 1)
            branch[asked], as_gap[asked] = tree.level_branch[found], listed[found] != wanted
        return np.where(as_gap, tree.missing_branch[nodes], branch), as_gap

    def step(self, values: Floats, at: Reach) -> Reach:
        """Rows that are at splits, one step further down."""
        tree = self.tree
        branch, _ = self.branches(at.node, values[at.row, tree.column[at.node]])
        blended, child = branch == BLEND, tree.first_child[at.node] + np.maximum(branch, 0)
        if not blended.any():
            return Reach(at.row, child, at.share)
        copies = np.where(blended, tree.n_children[at.node], 1)
        child = spans(child, copies)
        part = np.where(np.repeat(blended, copies), self.share[child], 1)
        below = Reach(np.repeat(at.row, copies), child, np.repeat(at.share, copies) * part)
        return below.take(below.share > 0)

    def children(self, values: Floats, node: int, at: Reach) -> dict[int, Reach]:
        """The rows at each child of a split, given those at the split."""
        below = self.step(values, at)
        return {child: below.take(below.node == child) for child in self.tree.children(node)}

    def reach(self, values: Floats) -> Reach:
        """Every leaf that each row reaches. All rows step down together, one depth at a time."""
        at, arrived = Reach.root(len(values)), []
        while True:
            done = self.tree.n_children[at.node] == 0
            arrived.append(at.take(done))
            if done.all():
                return Reach.joined(arrived)
            at = self.step(values, at.take(~done))

    def reach_in_batches(self, values: Floats) -> Iterator[Reach]:
        """Like `reach`, for any number of rows."""
        if self.tree.blends:
            return self._batches(values, np.arange(len(values)))
        return iter([Reach.root(len(values))._replace(node=self.leaves(values))])

    def ends(self, values: Floats, n_jobs: int | None = None) -> Reach:
        """The same in one piece. Unless the tree blends, each row comes once, in its own place."""
        if self.tree.blends:
            return Reach.joined([Reach.root(0), *self.reach_in_batches(values)])
        whole = np.broadcast_to(1.0, len(values))
        return Reach(np.arange(len(values)), self.leaves(values, n_jobs), whole)

    def leaves(self, values: Floats, n_jobs: int | None = None) -> Ints:
        """Each row's leaf: the heaviest, and then the first, if it reaches several."""
        found, blended = self._descend(values, n_jobs)
        for ends in blended:
            heaviest = ends.best(ends.share)
            found[heaviest.row] = heaviest.node
        return found

    def average(self, outputs: Floats, values: Floats, n_jobs: int | None = None) -> Floats:
        """Each row's mean of the nodes' outputs, over the leaves that it reaches."""
        found, blended = self._descend(values, n_jobs)
        result: Floats = outputs.take(found, axis=0)
        for ends in blended:
            rows, place = np.unique(ends.row, return_inverse=True)
            for at, column in enumerate(outputs.T):
                result[rows, at] = np.bincount(place, ends.share * column[ends.node])
        return result

    def meets_gaps(self, values: Floats) -> Flags:
        """The splits at which some row has a gap in the column that is asked about."""
        tree, meets = self.tree, np.zeros(self.tree.n_nodes, bool)
        for column in tree.used_columns:
            if (is_gap := np.isnan(values[:, column])).any():
                arrived = np.bincount(self.ends(values[is_gap]).node, minlength=tree.n_nodes)
                meets |= (tree.sum_below(arrived) > 0) & (tree.column == column)
        return meets

    @cached_property
    def level_keys(self) -> Ints:
        """Every listed level with its node in the upper half, which makes them ascend."""
        nodes = np.repeat(np.arange(self.tree.n_nodes, dtype=np.int64), self.tree.n_levels)
        return nodes << 32 | self.tree.level_code

    @cached_property
    def routes(self) -> Any:
        """The questions in the form that the compiled descent reads."""
        from hornbeam.kernels.descent import LONGEST_ROUND, STEP, Routes

        tree, steps = self.tree, np.zeros(self.tree.n_nodes, STEP)
        steps["limit"] = np.where(tree.n_levels > 0, np.nan, tree.limit)
        steps["column"] = np.maximum(tree.column, 0)
        steps["first_child"] = tree.first_child
        steps["first_child"][tree.leaves] = tree.leaves
        tables = tree.missing_branch, tree.level_start, tree.level_code, tree.level_branch
        return Routes(steps, *tables, min(tree.depth, LONGEST_ROUND))

    def _descend(self, values: Floats, n_jobs: int | None) -> tuple[Ints, Iterator[Reach]]:
        """Each row's leaf, or else a split; and for the rows at splits, batches of their leaves."""
        found = np.zeros(len(values), np.int32)
        if len(values) >= WORTH_COMPILING or library.has_machine_code():
            from hornbeam.kernels.descent import descend, new_block
            from hornbeam.kernels.matrix import as_matrix

            matrix, routes = as_matrix(values), self.routes
            threads = thread_count(n_jobs) if len(values) >= WORTH_THREADS else 0
            map_threads(
                lambda part: descend(matrix, routes, part.start, part.stop, new_block(), found),
                even_slices(len(values), max(1, 4 * threads)),
                threads,
            )
        elif not self.tree.blends:
            ends = self.reach(values)
            found[ends.row] = ends.node
        left = np.flatnonzero(self.tree.n_children[found]) if self.tree.blends else found[:0]
        return found, self._batches(values, left)

    def _batches(self, values: Floats, rows: Ints) -> Iterator[Reach]:
        for start in range(0, len(rows), BLENDED_BATCH):
            ends = self.reach(values[batch := rows[start : start + BLENDED_BATCH]])
            yield ends._replace(row=batch[ends.row])
