"""Refinement: choose each split again, now that the subtrees under it are known.

Each of a node's rows has a loss in the left subtree and a loss in the right. The question that
sends most of them the cheaper way may not be the one that made the purest children. This is tree
alternating optimisation (Carreira-Perpiñán and Tavallali, NeurIPS 2018).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.arrays import Flags, Floats, Ints
from hornbeam.growing.engine.problem import unordered_levels
from hornbeam.growing.thresholds import thresholds_between
from hornbeam.guidance.ranks import FEW_LEVELS, byte_ranks, level_numbers
from hornbeam.guidance.student import supported, with_real_counts
from hornbeam.pruning.cost_complexity import collapse_values, prune_to_size
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import Builder, collapse
from hornbeam.tree.conditions import Condition, level_conditions, ranked_conditions
from hornbeam.tree.data import TreeData
from hornbeam.tree.router import Router

MOST_SWEEPS = 4
MOST_LEAVES, MOST_CELLS = 100, 5_000_000
ROWS_FOR_A_LEAF = 50
FEWEST_STARTS, STARTING_LEAVES = 2, 64  # the trees to start from have about so many leaves in all
BINS = 256  # of which the first is for gaps
STAYING = 1e-9  # rows' worth of loss, so that a row with nothing to gain stays where it is


class _Question(NamedTuple):
    branches: tuple[Condition, ...]
    is_swapped: bool  # the subtrees change sides


class Refiner:
    """Lowers the errors of trees of two-way splits on `data`. Every leaf keeps some `real` rows.

    A new question must save `margin` rows' worth of a single leaf's loss; one of sets of levels
    must save half as much again for each level. None is of a column of many levels, some set of
    which always fits the rows by chance.
    """

    def __init__(self, data: Dataset, real: Dataset, margin: float) -> None:
        self.data, self.real, self.margin = data, real, margin
        self.weights, n_levels = data.row_weights(), unordered_levels(data.schema)
        self.has_sets, self.is_wide = n_levels > 0, n_levels > FEW_LEVELS
        self.bins = np.zeros(data.values.shape, np.uint8)
        for at, cells in enumerate(data.values.T):
            if not n_levels[at]:
                self.bins[:, at] = byte_ranks(cells.astype(np.float64), data.frequency)
            elif not self.is_wide[at]:
                self.bins[:, at] = level_numbers(cells)

    def best_from(self, tree: TreeData, others: Sequence[TreeData]) -> TreeData:
        """Refinement makes only small changes, so other trees of the same size are tried too."""
        starts = {loss_of(tree): tree}
        for other in others:
            start = self._recounted(prune_to_size(other, tree.n_leaves), tree.settings)
            if self._wide_splits(start) <= self._wide_splits(tree):
                starts.setdefault(loss_of(start), start)
        best = sorted(starts)[: max(FEWEST_STARTS, STARTING_LEAVES // tree.n_leaves)]
        return min((self.refined(starts[loss]) for loss in best), key=loss_of)

    def refined(self, tree: TreeData) -> TreeData:
        """A tree with no more leaves, depth or loss; `tree` itself if none has less loss.

        Both have the statistics of `data`.
        """
        for _ in range(MOST_SWEEPS):
            before = tree
            for depth in range(tree.depth):
                changed = self._changed_at(depth, tree)
                tree = changed if loss_of(changed) < loss_of(tree) else tree
            if tree is before:
                break
        return tree

    def _wide_splits(self, tree: TreeData) -> int:
        return int(self.is_wide[tree.column[tree.n_children > 0]].sum())

    def _changed_at(self, depth: int, tree: TreeData) -> TreeData:
        nodes = np.flatnonzero((tree.node_depth == depth) & (tree.n_children > 0))
        leaves = tree.router.leaves(self.data.values, 1)
        now, across = (
            self.weights * tree.outcome.row_losses("error", tree.value, each, self.data)
            for each in (leaves, self._leaves_across(tree, nodes))
        )
        unit = (tree.outcome.risks("error")[0] or 1.0) / self.real.n_rows
        moving = (across - now) / unit + STAYING * self.data.copies()
        builder, is_changed = Builder.of(tree), False
        for node in nodes.tolist():
            rows, children = np.flatnonzero(tree.is_under(node)[leaves]), list(tree.children(node))
            is_right = tree.is_under(children[1])[leaves[rows]]
            if found := self._better_question(rows, moving[rows] * (1 - 2 * is_right), is_right):
                new = builder.split(node, found.branches)
                builder.nodes[new] = builder.nodes[children[::-1] if found.is_swapped else children]
                is_changed = True
        if not is_changed:
            return tree
        builder.recount(self.data)
        return self._recounted(builder.freeze(tree.profile), tree.settings)

    def _recounted(self, tree: TreeData, settings: Settings) -> TreeData:
        counted = supported(replace(tree, settings=settings), self.real, self.data)
        return replace(counted, settings=settings)

    def _leaves_across(self, tree: TreeData, nodes: Ints) -> Ints:
        """Where each row would end if it took the other branch at these nodes."""
        builder, old = Builder.of(tree), np.arange(tree.n_nodes)
        left = tree.first_child[nodes]
        old[left], old[left + 1] = left + 1, left
        builder.nodes[:] = builder.nodes[old]
        old = old[builder.renumber()]
        router = Router(builder.questions(), np.ones(tree.n_nodes))
        return old[router.leaves(self.data.values, 1)]

    def _better_question(self, rows: Ints, dearer: Floats, is_right: Flags) -> _Question | None:
        """`dearer` is each row's loss in the right subtree, less that in the left."""
        n_columns = len(self.has_sets)
        cells = (self.bins[rows] + BINS * np.arange(n_columns)).ravel()
        sums = np.bincount(cells, dearer.repeat(n_columns), BINS * n_columns).reshape(-1, BINS)
        below = sums[:, 1:].cumsum(axis=1)
        # By column, whether the low side takes the right subtree, and the last bin on that side.
        of_cuts = np.stack([below[:, -1:] - below, below], axis=1)
        of_cuts += np.minimum(sums[:, :1, None], 0)
        of_sets = np.minimum(sums, 0).sum(axis=1) + self.margin * (sums != 0).sum(axis=1) / 2
        losses = np.where(self.has_sets, of_sets, of_cuts.min(axis=(1, 2)))
        if losses[at := int(losses.argmin())] + self.margin >= dearer @ is_right:
            return None
        if self.has_sets[at]:
            groups = [(np.flatnonzero(side * sums[at] > 0) - 1).tolist() for side in (1, -1)]
            has_levels = all(max(codes, default=-1) >= 0 for codes in groups)
            return _Question(level_conditions(at, groups), False) if has_levels else None
        is_swapped, last = divmod(int(of_cuts[at].argmin()), BINS - 1)
        gap_branch = int(sums[at, 0] < 0) ^ is_swapped if sums[at, 0] else None
        branches = self._cut(rows, at, last + 1, gap_branch)
        return _Question(branches, bool(is_swapped)) if branches else None

    def _cut(
        self, rows: Ints, at: int, last_bin: int, gap_branch: int | None
    ) -> tuple[Condition, ...]:
        """No branches if one side would have no values."""
        schema, bins = self.data.schema, self.bins[rows, at]
        cells = self.data.values[rows, at].astype(np.float64)
        low, high = cells[(bins > 0) & (bins <= last_bin)], cells[bins > last_bin]
        if not (len(low) and len(high)):
            return ()
        neighbours = low.max(keepdims=True), high.min(keepdims=True)
        [cut] = thresholds_between(schema.columns[at], *neighbours, "round", None)
        return ranked_conditions(schema, at, float(cut), gap_branch)


def loss_of(tree: TreeData) -> float:
    return float(tree.outcome.risks("error")[tree.leaves].sum())


def may_refine(tree: TreeData, data: Dataset) -> bool:
    """Whether it would be quick, and break no constraint."""
    is_quick = tree.n_leaves <= MOST_LEAVES and data.n_cells <= MOST_CELLS
    return is_quick and tree.n_leaves > 1 and not tree.settings.monotonic_cst


def refined_on_own_rows(tree: TreeData, others: Sequence[TreeData], data: Dataset) -> TreeData:
    """The tree as it is, unless it has rows enough that refinement will not fit their noise."""
    if not may_refine(tree, data) or data.n_rows < ROWS_FOR_A_LEAF * tree.n_leaves:
        return tree
    if (better := Refiner(data, data, margin=1.0).best_from(tree, others)) is tree:
        return tree
    better = collapse(better, collapse_values(better, "error") <= 0)
    better = with_real_counts(better, data, structs.replace(tree.settings, refined=True), 0.0)
    return replace(better, pruning_table=tree.pruning_table)
