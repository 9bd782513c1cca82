"""The public `contributions`: each column's Shapley value in each row's prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss

from hornbeam.arrays import Floats, Ints
from hornbeam.kernels.matrix import as_matrix
from hornbeam.kernels.shapley import Paths, Sweep, add_shapley_values
from hornbeam.threads import even_slices, map_threads, thread_count
from hornbeam.tree.data import TreeData, as_tree

STEPS_IN_A_CALL = 20_000_000  # of the kernel, between which Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Contributions:
    """`base + values.sum(axis=1)` is each row's prediction, or its probabilities.

    `values` is by row and column, and then by class, or by target if there are several of numbers.
    For several targets of classes, `values` and `base` are lists, as from `predict_proba`.
    """

    values: Any
    base: Any  # the average prediction in training
    columns: list[str]


def contributions(model: Any, X: Any) -> Contributions:
    """How much each column moves each row's prediction from the average: exact Shapley values.

    Where a column is left out, a row is shared among the branches as the training rows were. So
    the values are those of SHAP's `TreeExplainer` when it is given no background data.

    >>> found = contributions(model, X)
    >>> pandas.DataFrame(found.values[:, :, 1], columns=found.columns)
    """
    tree = as_tree(model)
    values, base = map(tree.outcome.by_target, shapley_values(tree, tree.encode(X)))
    return Contributions(values, base, tree.schema.names)


def shapley_values(tree: TreeData, values: Floats) -> tuple[Floats, Floats]:
    """Those of encoded rows, by row, column and output; and each output's base."""
    paths, base = _paths(tree)
    matrix, routes, shape = as_matrix(values), tree.routes, (tree.n_nodes, len(paths.points))
    found = np.zeros((len(values), len(tree.schema.columns) * len(base)))

    def add(rows: slice) -> None:
        sweep = Sweep(np.ones(tree.n_nodes), np.ones(shape), np.empty(shape), np.empty(shape))
        add_shapley_values(matrix, routes, paths, sweep, rows.start, rows.stop, found)

    steps = len(values) * tree.value.size * len(paths.points)
    n_calls = max(1, min(len(values), steps // STEPS_IN_A_CALL))
    map_threads(add, even_slices(len(values), n_calls), thread_count(None) if n_calls > 1 else 0)
    return found.reshape(len(values), len(tree.schema.columns), len(base)), base


def _paths(tree: TreeData) -> tuple[Paths, Floats]:
    share, earlier = tree.shares_by(tree.outcome.cover), _earlier_branches(tree)
    cover, reach, n_columns = share.copy(), share.copy(), np.zeros(tree.n_nodes, np.int64)
    for nodes in tree.generations[1:]:
        cover[nodes] *= cover[earlier[nodes]]
        reach[nodes] *= reach[tree.parent[nodes]]
        n_columns[nodes] = n_columns[tree.parent[nodes]] + (earlier[nodes] == 0)
    outputs = np.ascontiguousarray(tree.value.T * (tree.n_children == 0))
    points, weights = leggauss(max(1, (int(n_columns.max()) + 1) // 2))
    paths = Paths(tree.parent, earlier, cover, tree.share, outputs, (points + 1) / 2, weights / 2)
    return paths, outputs @ reach


def _earlier_branches(tree: TreeData) -> Ints:
    """For each node, the nearest one above whose branch is on the same column; or else the root."""
    column, found = np.append(-1, tree.column[tree.parent[1:]]), np.maximum(tree.parent, 0)
    climbing = np.arange(tree.n_nodes)
    while len(climbing):
        above = found[climbing]
        climbing = climbing[(above > 0) & (column[above] != column[climbing])]
        found[climbing] = tree.parent[found[climbing]]
    return found
