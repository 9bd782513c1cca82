"""A binary tree in the arrays of scikit-learn's own `Tree`, for each of its versions."""

from typing import Any

import numpy as np
from sklearn.tree import _tree

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.tree.data import TreeData

NO_CHILD, UNDEFINED = -1, -2  # scikit-learn's marks for a leaf's children, and for its question
KNOWS_CATEGORIES = "split_kind" in _tree.NODE_DTYPE.names
NO_SPLIT, CUT, BITSET = -1, 0, 1  # its kinds of split


def node_records(tree: TreeData, left: Ints, thresholds: Floats) -> Array:
    """The nodes, under our own numbers. `left` is the branch of each that is called left."""
    is_split, nodes = tree.n_children > 0, np.zeros(tree.n_nodes, _tree.NODE_DTYPE)
    nodes["left_child"] = np.where(is_split, tree.first_child + left, NO_CHILD)
    nodes["right_child"] = np.where(is_split, tree.first_child + 1 - left, NO_CHILD)
    nodes["feature"] = np.where(is_split, tree.column, UNDEFINED)
    nodes["threshold"] = np.where(is_split, thresholds, UNDEFINED)
    nodes["missing_go_to_left"] = is_split & (tree.missing_branch == left)
    nodes["impurity"] = tree.impurity
    nodes["n_node_samples"] = tree.rows.round()
    nodes["weighted_n_node_samples"] = tree.outcome.cover
    if KNOWS_CATEGORIES:
        nodes["split_kind"] = np.where(is_split, CUT, NO_SPLIT)
    return nodes


def node_values(tree: TreeData) -> Floats:
    """The outputs by node, target and class."""
    widths, start = class_counts(tree), 0
    values = np.zeros((tree.n_nodes, len(widths), max(widths)))
    for at, width in enumerate(widths):
        values[:, at, :width] = tree.value[:, start : start + width]
        start += width
    return values


def sklearn_tree(nodes: Array, values: Floats, depth: int, n_classes: Any, n_levels: Any) -> Any:
    """`n_classes` has 1 for a target of numbers, and `n_levels` has -1 for a column of them."""
    categories = [np.array(n_levels, np.intp)] if KNOWS_CATEGORIES else []
    tree = _tree.Tree(len(n_levels), np.array(n_classes, np.intp), len(n_classes), *categories)
    # Pickling's interface is the one way to fill a tree that all versions share.
    state = {"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values}
    tree.__setstate__(state)
    return tree


def class_counts(tree: TreeData) -> list[int]:
    return [len(target.classes) or 1 for target in tree.targets]
