"""What a finished tree keeps of its rows beyond their sums: quartiles, and effective sizes.

No learner needs them, so they are worked out once, at the end.
"""

from dataclasses import replace

import numpy as np

from hornbeam.arrays import Floats, ratio
from hornbeam.outcomes.base import Outcome
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import AnyTree, entry_ranges
from hornbeam.tree.questions import Questions
from hornbeam.tree.router import Reach, Router


def with_distributions(tree: AnyTree, data: Dataset, n_jobs: int | None = None) -> AnyTree:
    """The tree with those of `data`, if these are all the rows that its nodes count."""
    if tree.settings.class_weight is not None and data.weights is not None:
        data = data.take(data.with_class_weights(tree.settings.class_weight).row_weights() > 0)
    if len(data := data.present()) != round(tree.rows[0]):
        return tree
    found = distributions(tree.router, tree.outcome, data, n_jobs)
    return replace(tree, **found) if found else tree  # type: ignore[arg-type]


def distributions(
    router: Router, outcome: Outcome, data: Dataset, n_jobs: int | None = None
) -> dict[str, Floats]:
    """Those fields of `Statistics` that apply. Every row must weigh something."""
    found: dict[str, Floats] = {}
    has_quartiles = outcome.has_quartiles and len(data.targets) == 1
    if data.weights is None and not has_quartiles:
        return found
    tree, ends = router.tree, router.ends(data.values, n_jobs)
    if data.weights is not None:
        found["effective"] = _effective_rows(tree, ends, data.weights)[:, None]
    if has_quartiles:
        found["quartiles"] = _quartiles(tree, ends, data)
    return found


def _effective_rows(tree: Questions, ends: Reach, weights: Floats) -> Floats:
    """Kish's effective sample size."""
    own = weights[ends.row] / weights.max()
    total, squares = (
        tree.sum_below(np.bincount(ends.node, ends.share * each, tree.n_nodes))
        for each in (own, own**2)
    )
    return ratio(total**2, squares)


def _quartiles(tree: Questions, ends: Reach, data: Dataset) -> Floats:
    from hornbeam.kernels.quartiles import node_quartiles

    y, weights = data.y[:, 0], np.empty(0) if data.weights is None else data.weights
    if tree.blends:
        y, weights = y[ends.row], data.row_weights()[ends.row] * ends.share
    y, weights = np.ascontiguousarray(y), np.ascontiguousarray(weights)
    ranges, order = entry_ranges(tree, ends.node), np.argsort(y)
    entries = (ranges[:, 0] << 32).take(ends.node.take(order))
    entries |= order
    found, spare = np.zeros((tree.n_nodes, 3)), order.view(np.uint64)
    parts = entries.view(np.uint64), ranges, tree.n_children, spare, np.empty_like(weights)
    node_quartiles(y, weights, *parts, found)
    return found
