"""One of our trees as scikit-learn would have stored it: its sides, its gaps and its order."""

from typing import Any

import numpy as np

from hornbeam.arrays import Array, Ints, as_bytes
from hornbeam.codes import Test
from hornbeam.exports.sklearn_arrays import (
    BITSET,
    NO_CHILD,
    class_counts,
    node_records,
    node_values,
    sklearn_tree,
)
from hornbeam.growing.fast_cart import best_first_order
from hornbeam.kernels.numbering import depth_first
from hornbeam.tree.data import TreeData

MOST_LEVELS = 256  # the bits of a node's set


def structure_of(tree: TreeData, n_levels: Ints | None) -> Any:
    """`n_levels` has each column's number of categories, or -1."""
    left, by_level = np.zeros(tree.n_nodes, np.intp), np.flatnonzero(tree.test == Test.LEVELS)
    if len(by_level):
        left[by_level] = _left_branches(tree, by_level)
    nodes = node_records(tree, left, tree.limit)
    # Gaps that training never saw follow the most rows, whatever those weigh.
    is_larger = tree.rows[nodes["left_child"]] > tree.rows[nodes["right_child"]]
    nodes["missing_go_to_left"] = np.where(tree.saw_missing, nodes["missing_go_to_left"], is_larger)
    if len(by_level):
        _list_left_levels(tree, nodes, by_level, left)

    is_best_first = tree.settings.max_leaf_nodes is not None and not tree.settings.ccp_alpha
    order = _best_first(tree, nodes) if is_best_first else _depth_first(nodes)
    place = np.full(len(order) + 1, NO_CHILD)  # whose last entry is for the children of leaves
    place[order] = np.arange(len(order))
    for side in ("left_child", "right_child"):
        nodes[side] = place[nodes[side]]
    nodes, values = as_bytes(nodes).take(order).view(nodes.dtype), node_values(tree).take(order, 0)
    levels = np.full(len(tree.schema.columns), -1) if n_levels is None else n_levels
    return sklearn_tree(nodes, values, tree.depth, class_counts(tree), levels)


def _left_branches(tree: TreeData, by_level: Ints) -> Array:
    """The categories of lower mean go left, but gaps on their own go right."""
    means, first = tree.observed[:, -1], tree.first_child[by_level]
    in_second = np.add.reduceat(tree.level_branch, tree.level_start[by_level], dtype=np.intp)
    has_gaps_alone = (in_second == 0) | (in_second == tree.n_levels[by_level])
    return np.where(has_gaps_alone, in_second > 0, means[first + 1] < means[first])


def _list_left_levels(tree: TreeData, nodes: Array, by_level: Ints, left: Ints) -> None:
    """A level that no row at a node had goes with the gaps."""
    sizes = np.array([len(column.levels) for column in tree.schema.columns])
    n_words = -(-sizes.max() // 32)
    goes_left = np.arange(32 * n_words) < sizes[tree.column[by_level], None]
    goes_left &= nodes["missing_go_to_left"][by_level, None] > 0
    owner = np.repeat(np.arange(len(by_level)), tree.n_levels[by_level])
    goes_left[owner, tree.level_code] = tree.level_branch == left[by_level][owner]
    words = np.packbits(goes_left, bitorder="little").view("<u4").reshape(-1, n_words)
    nodes["left_cat_bitset"][by_level, :n_words] = words
    nodes["split_kind"][by_level], nodes["threshold"][by_level] = BITSET, -np.inf


def _depth_first(nodes: Array) -> Ints:
    lefts, rights = (np.array(nodes[side], np.int64) for side in ("left_child", "right_child"))
    depth_first(lefts, rights, np.empty_like(lefts), order := np.empty_like(lefts))
    return order


def _best_first(tree: TreeData, nodes: Array) -> Ints:
    """Two children are numbered when their parent is split."""
    splits, risks = np.flatnonzero(tree.n_children), tree.outcome.risks("impurity")
    gains = risks[splits] - risks[1::2] - risks[2::2]
    split_of = np.where(tree.n_children > 0, tree.first_child // 2, -1)
    made = nodes[splits[best_first_order(gains, split_of, len(splits))]]
    return np.append(0, np.stack([made["left_child"], made["right_child"]], axis=1))
