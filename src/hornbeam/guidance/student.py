"""From a grown tree to the one that is shown: the size worth reading, with real rows' counts."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from hornbeam.arrays import Flags, Floats, ratio
from hornbeam.growing.monotonic import within_constraints
from hornbeam.kernels.subtrees import best_within
from hornbeam.outcomes.base import Statistics
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import Builder, collapse, count_rows
from hornbeam.tree.conditions import branch_conditions
from hornbeam.tree.data import TreeData
from hornbeam.tree.router import Router

DOUBLING_MUST_SAVE = 0.03  # of the loss that is left, times the share that a large tree removes
LEAF_MUST_SAVE = 0.3  # rows' worth of a single leaf's loss
NO_LOSS = 0.002  # of a single leaf's; what is left below this is not worth a leaf


@dataclass(frozen=True)
class Student:
    """A tree that has the lessons' statistics, and its loss on them with a charge for its size."""

    tree: TreeData
    score: float


def supported(grown: TreeData, real: Dataset, lessons: Dataset) -> TreeData:
    """The tree with the lessons' statistics, and enough real rows in every leaf.

    Where a branch has too few, its sibling takes the place of the split.
    """
    builder = Builder.of(grown)
    # Gini is what the Brier score loses; entropy would pay for small changes in tiny chances.
    builder.settings = structs.replace(grown.settings, criterion=next(iter(grown.outcome.criteria)))
    while True:
        questions = builder.questions()
        leaves = Router(questions, np.ones(questions.n_nodes)).leaves(real.values, 1)
        rows = questions.sum_below(np.bincount(leaves, real.frequency, questions.n_nodes))
        thin = np.flatnonzero(rows[1:] < grown.settings.min_samples_leaf) + 1
        if not len(thin):
            builder.recount(lessons)
            return builder.freeze(grown.profile)
        # The highest go first, since their rows may be enough to fill the branches below.
        highest = thin[questions.node_depth[thin] == questions.node_depth[thin[0]]]
        for parent in np.unique(questions.parent[highest]).tolist():
            builder.raise_child(parent, max(questions.children(parent), key=rows.__getitem__))
        builder.renumber()


def worth_reading(tree: TreeData, real: Dataset, most_leaves: int) -> Student:
    """The best subtree, where twice the leaves have to earn their place."""
    seen, risks = count_rows(tree.router, real), tree.outcome.risks("impurity")
    whole = max(float(seen.risks("impurity")[0]), float(risks[0])) or 1.0
    costs = np.where(_defies_constraints(tree, seen.observed), np.inf, risks / whole)
    subtrees = [
        _leaves_left(tree, best_within(tree.parent, costs, size - tree.node_depth))
        for size in sizes_up_to(min(most_leaves, tree.n_leaves))
    ]
    removed = np.array([costs[0] - costs[leaves].sum() for leaves in subtrees])
    sizes = np.array([leaves.sum() for leaves in subtrees])
    scores = np.log(1 - removed + NO_LOSS + LEAF_MUST_SAVE * sizes / real.n_rows)
    scores += DOUBLING_MUST_SAVE * removed.max() * np.log2(sizes)
    best = int(np.flatnonzero(scores <= scores.min() + 1e-9)[0])
    return Student(collapse(tree, subtrees[best]), float(scores[best]))


def sizes_up_to(most: int) -> list[int]:
    """Every small number of leaves, and then steps of about an eighth."""
    sizes = [1]
    while sizes[-1] < most:
        sizes.append(min(most, sizes[-1] + 1 + sizes[-1] // 10))
    return sizes


def with_real_counts(
    tree: TreeData, real: Dataset, settings: Settings, guide_rows: float
) -> TreeData:
    """The same questions, with predictions that lean from the real rows towards the lessons."""
    builder, leaves = Builder(real, settings), tree.router.leaves(real.values)
    for node in np.flatnonzero(tree.n_children).tolist():
        gaps = np.isnan(real.values[:, tree.column[node]])
        saw_gaps = bool(tree.is_under(node)[leaves[gaps]].any())
        conditions = branch_conditions(tree, node)
        builder.split(node, [replace(each, saw_gaps=saw_gaps) for each in conditions])
    builder.nodes["mark"] = tree.mark
    builder.recount(real)
    counted = builder.freeze(tree.profile)
    return replace(counted, value=leaning_values(tree, counted, guide_rows))


def leaning_values(tree: TreeData, real: Statistics, guide_rows: float) -> Floats:
    """The mean of each node's real rows and of so many rows' worth of its lessons."""
    lean = ratio(np.full(tree.n_nodes, guide_rows), real.rows + guide_rows)[:, None]
    value: Floats = real.value + lean * (tree.value - real.value)
    if (directions := tree.settings.monotonic_cst) is None:
        return value
    splits = np.flatnonzero(tree.n_children)
    return within_constraints(splits, tree.column[splits], value, directions)


def _defies_constraints(tree: TreeData, observed: Floats) -> Flags:
    """The nodes under a split whose real rows go the wrong way."""
    defies = np.zeros(tree.n_nodes, bool)
    if (directions := tree.settings.monotonic_cst) is not None:
        for node in np.flatnonzero(tree.n_children).tolist():
            low, high = tree.children(node)
            rise = (observed[high, -1] - observed[low, -1]) * directions[tree.column[node]]
            defies[[low, high]] = defies[node] or rise < 0
    return defies


def _leaves_left(tree: TreeData, is_split: Flags) -> Flags:
    return np.asarray(~is_split & np.append(True, is_split[tree.parent[1:]]))
