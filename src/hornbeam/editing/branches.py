"""Letting a tree's learner finish one of its branches."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.errors import HornbeamError
from hornbeam.growing.nodes import Node
from hornbeam.learners.base import Options
from hornbeam.learners.registry import learner_of
from hornbeam.settings import Settings
from hornbeam.tree.builder import collapse
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted


def spare_leaves(tree: TreeData, node: int, max_leaf_nodes: int | None) -> int | None:
    """How many leaves a branch may gain; None if there is no limit."""
    if max_leaf_nodes is not None:
        spare, whose = int(max_leaf_nodes - tree.leaves_below[node]), f"Node {node}"
    elif (max_leaf_nodes := tree.settings.max_leaf_nodes) is not None:
        spare, whose = max_leaf_nodes - tree.n_leaves, "The tree"
    else:
        return None
    if spare < 1:
        has = counted(max_leaf_nodes - spare, "leaf", "leaves")
        limit = f"the limit is {max_leaf_nodes:,}"
        raise HornbeamError(f"{whose} has {has} already, and {limit}. Give a higher limit.")
    return spare


def grown_from(
    tree: TreeData,
    leaf: int,
    rows: Node,
    spare: int | None,
    max_depth: int | None,
    without: Sequence[int],
    options: Options,
) -> TreeData | None:
    """The learner's tree for the rows at a leaf; None if it would not try."""
    depth = None if max_depth is None else max_depth - int(tree.node_depth[leaf])
    if not len(rows.rows) or rows.is_pure or (depth is not None and depth < 1):
        return None
    data = rows.data.take(rows.rows)
    if rows.shares is not None and (rows.shares < 1).any():
        data = replace(data, weights=data.row_weights() * rows.shares)
    data.values[:, [*without, *tree.settings.set_aside]] = 0  # so that they have nothing to cut
    settings = structs.replace(
        _relative_to(tree, leaf),
        max_depth=depth,
        max_leaf_nodes=None if spare is None else spare + 1,
        shrinkage=0.0,
    )
    return learner_of(settings).learn_branch(data, settings, options)


def best_first(
    tree: TreeData, branches: dict[int, TreeData], spare: int | None
) -> dict[int, TreeData]:
    """The tops of the branches for some leaves that add so many more, by the greatest gains."""
    if spare is None or sum(each.n_leaves - 1 for each in branches.values()) <= spare:
        return branches
    risks = {leaf: each.outcome.risks("impurity") for leaf, each in branches.items()}
    for leaf, own in risks.items():  # a branch may have grown on only a part of its leaf's rows
        own *= tree.impurity[leaf] * tree.growth_weight[leaf] / (own[0] or 1)
    is_leaf = {leaf: np.ones(each.n_nodes, bool) for leaf, each in branches.items()}
    offered: list[tuple[float, int, int]] = []

    def offer(leaf: int, node: int) -> None:
        if children := list(branches[leaf].children(node)):
            heapq.heappush(offered, (risks[leaf][children].sum() - risks[leaf][node], leaf, node))

    for leaf in branches:
        offer(leaf, 0)
    while offered:
        _, leaf, node = heapq.heappop(offered)
        if (added := int(branches[leaf].n_children[node]) - 1) <= spare:
            spare, is_leaf[leaf][node] = spare - added, False
            for child in branches[leaf].children(node):
                offer(leaf, child)
    return {leaf: collapse(each, is_leaf[leaf]) for leaf, each in branches.items()}


def _relative_to(tree: TreeData, leaf: int) -> Settings:
    """The settings, with those that are shares of the root's weight restated for the leaf's."""
    settings, times = tree.settings, float(tree.growth_weight[0] / tree.growth_weight[leaf])
    if settings.tuned:  # the search that sized it is not run again
        settings = structs.replace(settings, prune="cv")
    return structs.replace(
        settings,
        min_weight_fraction_leaf=settings.min_weight_fraction_leaf * times,
        min_impurity_decrease=settings.min_impurity_decrease * times,
        ccp_alpha=settings.ccp_alpha * times,
    )
