"""Pruning by rows that a tree never saw: cross-validation as in rpart, or one hold-out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.codes import Mark
from hornbeam.outcomes.base import TIE as LOSS_TIE
from hornbeam.pruning.cost_complexity import TIE, collapse_values, pruning_sequence
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import collapse
from hornbeam.tree.data import TreeData


@dataclass(frozen=True)
class FoldTree:
    """A tree grown without some rows, and how each of its nodes does on them."""

    tree: TreeData
    test: Dataset
    collapse_values: Floats
    losses: Floats

    @staticmethod
    def of(tree: TreeData, test: Dataset) -> "FoldTree":
        by = tree.settings.prune_by
        return FoldTree(tree, test, collapse_values(tree, by), node_losses(tree, test))

    def own_alphas(self, alphas: Floats, whole: TreeData) -> Floats:
        """The whole table's alphas, scaled to this fold's share of the weight."""
        return alphas * (self.tree.weight[0] / whole.weight[0] * (1 + TIE))  # type: ignore[no-any-return]


def leaf_sums(tree: TreeData, values: Floats, alphas: Floats, amounts: Floats) -> Floats:
    """For each of the ascending `alphas`, the sum of `amounts` over the leaves that it leaves.

    A node is a leaf from its own collapse value up to its parent's, so one sweep serves them all.
    """
    first = np.searchsorted(alphas, values)
    past = np.append(len(alphas), first[tree.parent[1:]])
    amounts = np.where(first < past, amounts, 0)
    gained, lost = (np.bincount(at, amounts, len(alphas) + 1) for at in (first, past))
    return np.cumsum(gained - lost)[:-1]


def prune_by_folds(tree: TreeData, folds: Sequence[FoldTree]) -> tuple[TreeData, float]:
    """The chosen subtree with its pruning table, and the alpha at which folds stand for it."""
    by = tree.settings.sized_by
    sequence = pruning_sequence(tree, by)
    typical = sequence.typical_alphas
    loss, squares, weight = np.zeros(len(typical)), np.zeros(len(typical)), 0.0
    for fold in folds:
        alphas = fold.own_alphas(typical, tree)
        loss += leaf_sums(fold.tree, fold.collapse_values, alphas, fold.losses[:, 0])
        squares += leaf_sums(fold.tree, fold.collapse_values, alphas, fold.losses[:, 1])
        weight += float(fold.test.row_weights().sum())

    # The root's loss on as many rows as were tested, which a splitter need not make all of them.
    scale = (tree.outcome.root_loss(by) * weight / tree.weight[0]) or 1.0
    errors = np.maximum(loss, 0) / scale
    spreads = np.sqrt(np.maximum(squares - loss**2 / weight, 0)) / scale
    best = int(np.flatnonzero(errors <= errors.min() + TIE)[-1])
    if tree.settings.prune == "1se":
        best = int(np.flatnonzero(errors <= errors[best] + spreads[best] + TIE)[-1])
    return sequence.subtree(tree, best, errors, spreads), float(typical[best])


def node_losses(tree: TreeData, data: Dataset) -> Floats:
    """`Outcome.node_losses` on some rows. They add up over the parts of a table."""
    leaves = tree.router.leaves(data.values, 1)
    return tree.outcome.node_losses(tree.settings.sized_by, tree.parent, leaves, data)


def prune_by_losses(tree: TreeData, losses: Floats) -> TreeData:
    """Reduced-error pruning: bottom-up, a subtree that does no better than a leaf becomes one."""
    below, collapsed = np.zeros(tree.n_nodes), tree.n_children == 0
    for nodes in reversed(tree.generations):
        no_better = losses[nodes] <= below[nodes] * (1 + LOSS_TIE)
        collapsed[nodes] |= no_better & (tree.mark[nodes] != Mark.FORCED)
        if nodes.start:
            own = np.where(collapsed[nodes], losses[nodes], below[nodes])
            np.add.at(below, tree.parent[nodes], own)
    return collapse(tree, collapsed)
