"""Cost-complexity pruning: the best subtree for each price, alpha, put on a leaf."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.codes import Mark
from hornbeam.kernels.subtrees import best_within, price_blocks
from hornbeam.settings import PruningRow
from hornbeam.tree.builder import collapse
from hornbeam.tree.data import TreeData

TIE = 1e-10  # relative
NEVER = np.finfo(float).max / 2**32  # the collapse value of a forced split


def _saved_by_splits(tree: TreeData, risks: Floats) -> Floats:
    saved = risks - np.bincount(tree.parent[1:], risks[1:], tree.n_nodes)
    return np.where((tree.n_children > 0) & (saved > TIE * risks), saved, 0.0)


def collapse_values(tree: TreeData, by: str) -> Floats:
    """The least alpha, in units of risk, at which each node is a leaf or gone. 0 for leaves."""
    price, n_nodes = np.zeros(tree.n_nodes), tree.n_nodes
    saved = _saved_by_splits(tree, tree.outcome.risks(by))
    added = np.maximum(tree.n_children - 1.0, 0)
    saved[tree.mark == Mark.FORCED] = NEVER
    price_blocks(tree.parent, saved, added, price, np.full(n_nodes, -1), np.full((n_nodes, 2), -1))
    price[tree.mark == Mark.FORCED] = NEVER
    # Prices that differ only by rounding become the lowest of them.
    distinct, place = np.unique(price, return_inverse=True)
    is_new = np.concatenate([[True], np.diff(distinct) > TIE * distinct[1:]])
    return distinct[is_new][np.cumsum(is_new) - 1][place]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class PruningSequence:
    """The nested best subtrees, largest first. Each is best from its alpha up to the next."""

    collapse_values: Floats
    alphas: Floats
    n_leaves: Ints
    n_splits: Ints
    risks: Floats

    @property
    def typical_alphas(self) -> Floats:
        """For each tree, the geometric middle of its range of alphas."""
        return np.append(np.sqrt(self.alphas[:-1]) * np.sqrt(self.alphas[1:]), 10 * self.alphas[-1])

    def subtree(self, tree: TreeData, at: int, errors: Floats, spreads: Floats) -> TreeData:
        """One tree of the sequence, with a table of them all and their cross-validated errors."""
        root = float(tree.outcome.risks(tree.settings.sized_by)[0]) or 1
        columns = self.alphas / root, self.n_splits, self.risks / root, errors, spreads
        table = tuple(map(PruningRow, *(column[::-1].tolist() for column in columns)))
        return replace(collapse(tree, self.collapse_values <= self.alphas[at]), pruning_table=table)


def pruning_sequence(tree: TreeData, by: str) -> PruningSequence:
    values, risks = collapse_values(tree, by), tree.outcome.risks(by)
    alphas, step = np.unique(values, return_inverse=True)

    def left_after(amounts: Any) -> Any:
        lost = np.bincount(step, amounts, len(alphas))
        return np.append(np.cumsum(lost[:0:-1])[::-1], 0)

    lost_risk = np.bincount(step, _saved_by_splits(tree, risks), len(alphas))
    reached = alphas < NEVER
    return PruningSequence(
        values,
        alphas[reached],
        1 + left_after(np.maximum(tree.n_children - 1, 0)).astype(int)[reached],
        left_after(tree.n_children > 0).astype(int)[reached],
        risks[tree.n_children == 0].sum() + np.cumsum(lost_risk)[reached],
    )


def prune_by_alpha(tree: TreeData, ccp_alpha: float) -> TreeData:
    """As scikit-learn prunes: risk is impurity times the share of weight, and 0 cuts nothing."""
    if not ccp_alpha:
        return tree
    alpha = min(float(ccp_alpha) * float(tree.growth_weight[0]) * (1 + TIE), NEVER / 2)
    return collapse(tree, collapse_values(tree, "impurity") <= alpha)


def prune_to_size(tree: TreeData, max_leaves: int) -> TreeData:
    """The subtree with the least training loss among those of at most this many leaves."""
    if tree.n_leaves <= max_leaves:
        return tree
    risks, impurities = tree.outcome.risks(tree.settings.sized_by), tree.outcome.risks("impurity")
    # Among subtrees with the same errors, the purest wins.
    tie_break = impurities * (TIE * risks[0] / (impurities[0] or 1))
    # Undoing a forced split costs more than any errors could.
    risks = risks + tree.sum_below((tree.mark == Mark.FORCED) * 2 * (risks[0] or 1))
    room = max_leaves - tree.node_depth
    return collapse(tree, ~best_within(tree.parent, risks + tie_break, room))
