"""Hierarchical shrinkage (Agarwal and others, ICML 2022): the same splits, with calmer values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats
from hornbeam.pruning.held_out import FoldTree
from hornbeam.tree.builder import collapse
from hornbeam.tree.data import TreeData

AMOUNTS = np.array([0, 1, 2, 5, 10, 20, 50, 100, 200, 500.0])  # tried by "cv", in rows


def amounts_for(tree: TreeData) -> Floats:
    """The amounts worth trying, in the tree's units of weight."""
    return AMOUNTS * (tree.weight[0] / tree.rows[0])  # type: ignore[no-any-return]


def shrunk_values(tree: TreeData, amount: float) -> Floats:
    """Each step from a parent's value to its child's, divided by `1 + amount / parent's weight`."""
    if not amount:
        return tree.value
    parent = tree.parent
    damping = 1 + amount / tree.weight[parent, None].clip(1e-300)
    value = (tree.value - tree.value[parent]) / damping
    value[0] = tree.value[0]
    for nodes in tree.generations[1:]:
        value[nodes] += value[parent[nodes]]
    return tree.outcome.valid_outputs(value)


def shrink(tree: TreeData, amount: float) -> TreeData:
    if not amount:
        return tree
    settings = structs.replace(tree.settings, shrinkage=float(amount))
    return replace(tree, value=shrunk_values(tree, amount), settings=settings)


def best_amount(tree: TreeData, folds: Sequence[FoldTree], alpha: float | None) -> float:
    """The amount with the least held-out Brier score or loss, the folds pruned at `alpha`."""
    amounts = amounts_for(tree)
    totals = np.zeros(len(amounts))
    for fold in folds:
        grown = fold.tree
        if alpha is not None:
            grown = collapse(grown, fold.collapse_values <= fold.own_alphas(np.array(alpha), tree))
        leaves = grown.router.leaves(fold.test.values)
        for at, amount in enumerate(amounts):
            outputs = shrunk_values(grown, amount)
            losses = grown.outcome.row_losses("impurity", outputs, leaves, fold.test)
            totals[at] += losses @ fold.test.row_weights()
    return float(amounts[np.flatnonzero(totals <= totals.min() * (1 + 1e-9))[0]])
