"""Bringing a tree's statistics up to date, after its questions or its rows have changed."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Flags, Floats, Ints
from hornbeam.codes import BLEND
from hornbeam.errors import HornbeamError, quoted
from hornbeam.growing.monotonic import within_constraints
from hornbeam.outcomes.base import CLOSE, STATISTICS, Outcome, Statistics
from hornbeam.outcomes.registry import outcome_of
from hornbeam.pruning.shrinkage import shrink
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset, Extras
from hornbeam.table.frames import remark_on_row_labels
from hornbeam.table.targets import encode_labels
from hornbeam.tree.builder import Builder
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import with_distributions
from hornbeam.tree.questions import Questions
from hornbeam.tree.router import Reach, Router
from hornbeam.wording import counted, listed, series


def labelled_rows(
    tree: TreeData, values: Floats, X: Any, y: Any, weights: Any, extras: Extras
) -> Dataset:
    """Encoded rows with a user's labels, all of which must be classes of the tree."""
    remark_on_row_labels(X, y, weights, *extras)
    data = tree.labelled(values, y, weights, extras)
    if tree.classes and (data.y < 0).any():
        unknown = encode_labels(y, len(data), tree.targets[0])[1]
        rows = counted(sum(each.rows for each in unknown), "row")
        raise HornbeamError(
            f"The tree has no class {listed(each.value for each in unknown)}, which "
            f"{quoted(tree.targets[0].name)} holds in {rows}. Its classes are "
            f"{listed(tree.classes)}. Correct those rows, or fit a new tree."
        )
    return data


def as_training(settings: Settings, data: Dataset) -> Dataset:
    """The rows as a learner with these settings would have them."""
    if not len(data := data.with_class_weights(settings.class_weight).present()):
        raise HornbeamError("Every row has a weight of zero.")
    outcome = outcome_of(settings.criterion)
    outcome.criteria[settings.criterion].check_target(data)
    return outcome.for_training(data)


def with_counts(
    builder: Builder, data: Dataset, earlier: TreeData, tests: Floats | None = None
) -> TreeData:
    """A builder's tree, with the statistics of rows that came through `as_training`.

    The builder began as `earlier`. A node whose rows add up as they did keeps its p-value, and
    what a guide added to its prediction. `tests` has the `significance` of the builder's nodes.
    """
    tests = tests_of(earlier) if tests is None else tests
    settings, origin = builder.settings, np.arange(builder.n_nodes)[builder.renumber()]
    if (questions := builder.questions()).blends:
        builder.nodes["weight"] = _blending_weights(questions, data, builder.nodes["weight"])
    builder.recount(data)
    tree = shrink(builder.freeze(earlier.profile), settings.shrinkage)

    is_old = origin < earlier.n_nodes
    before = {name: getattr(earlier, name)[origin * is_old] for name in STATISTICS}
    then = replace(earlier.outcome, **before)
    is_same = is_old & has_same_rows(then, tree)
    keeps = (is_same & bool(settings.guide)) | (is_old & (tree.weight == 0))
    if tree.outcome.predicts_outputs:  # an overruled number took the place of its leaf's own
        keeps &= ~np.isin(origin, list(earlier.overruled))
    tests = tests[origin] * (is_same | ~is_old)[:, None]
    tree = replace(
        tree,
        value=_constrained(tree, np.where(keeps[:, None], then.value, tree.value)),
        saw_missing=tree.saw_missing | tree.router.meets_gaps(data.values),
        significance=tests + 0.0 if tests.any() else tree.significance,
    )
    return with_distributions(replace(tree, value=tree.outcome.outputs_if_overruled()), data)


def has_same_rows(nodes: Outcome, others: Statistics) -> Flags:
    """The nodes at which two counts add up alike."""
    return np.isclose(nodes.weight, others.weight, rtol=CLOSE, atol=0) & nodes.agrees_with(others)


def tests_of(tree: TreeData) -> Floats:
    """A copy of its `significance`; zeros for a tree that has no tests."""
    return tree.significance.copy() if tree.significance.size else np.zeros((tree.n_nodes, 2))


def unreached_leaves(tree: TreeData, leaves: Ints) -> str:
    """A sentence that names those of some leaves that have no rows, if there are any."""
    if not (empty := leaves[tree.weight[leaves] == 0].tolist()):
        return ""
    names = tree.segment_names
    titles = series([f"{x} ({quoted(names[x])})" if x in names else str(x) for x in empty], 20)
    if len(empty) == 1:
        return f"No row reaches leaf {titles}, which keeps its prediction."
    return f"No row reaches leaves {titles}, which keep their predictions."


def with_changes(tree: TreeData, **settings: Any) -> Builder:
    """A builder of the tree, with some of its settings changed."""
    builder = Builder.of(tree)
    builder.settings = structs.replace(tree.settings, **settings)
    return builder


def _constrained(tree: TreeData, value: Floats) -> Floats:
    if (directions := tree.settings.monotonic_cst) is None:
        return value
    # A branch with no rows sets no bound for its sibling. It gives way, if it has to.
    splits = np.flatnonzero(tree.n_children)
    first = tree.first_child[splits]
    is_lopsided = (tree.weight[first] == 0) != (tree.weight[first + 1] == 0)
    columns = np.where(is_lopsided, len(directions), tree.column[splits])
    value = within_constraints(splits, columns, value, (*directions, 0))
    for node in splits[is_lopsided][::-1]:
        empty, full = sorted(tree.children(node), key=tree.weight.__getitem__)
        heights = value[:, -1] * directions[tree.column[node]] * (empty - full)
        nearest = np.where(tree.is_under(full), heights, -np.inf).argmax()
        value[tree.is_under(empty) & (heights < heights[nearest])] = value[nearest]
    return value


def _blending_weights(tree: Questions, data: Dataset, earlier: Floats) -> Floats:
    """C4.5 shares a row with a gap as the other rows go, which depends on the shares above."""
    weight, at, of_rows = earlier.copy(), Reach.root(len(data)), data.row_weights()
    for children in tree.generations[1:]:
        at = at.take(tree.n_children[at.node] > 0)
        cells = data.values[at.row, tree.column[at.node]]
        branch = Router(tree, weight).branches(at.node, cells)[0]
        known, parents = at.take(is_known := branch != BLEND), tree.parent[children]
        child = tree.first_child[known.node] + branch[is_known]
        arrived = np.bincount(child, of_rows[known.row] * known.share, tree.n_nodes)[children]
        weight[children] = np.where(
            np.bincount(parents, arrived)[parents], arrived, weight[children]
        )
        at = Router(tree, tree.shares_by(weight)).step(data.values, at)
    return weight
