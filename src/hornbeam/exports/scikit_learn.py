"""A tree as scikit-learn's own estimator, for the tools that accept nothing else.

scikit-learn rounds every cell to float32 before it compares, so it cannot tell a threshold from
the values that round to the same float32. The thresholds here are placed so that all other values
go the right way, and a tree that depends on finer differences is refused.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hornbeam.codes import Test
from hornbeam.errors import HornbeamError, quoted
from hornbeam.exports.sklearn_arrays import class_counts, node_records, node_values, sklearn_tree
from hornbeam.outcomes.base import TIE
from hornbeam.settings import Cutoff
from hornbeam.table.cells import format_cell
from hornbeam.tree.conditions import Visit, branch_conditions, walk
from hornbeam.tree.data import TreeData, as_tree
from hornbeam.wording import listed

ENOUGH_FLOATS = 1_000  # in the range of a cut's rows, however many rows there are


def to_sklearn(model: Any, X: Any = None) -> Any:
    """A fitted `sklearn.tree` estimator with the same nodes, for SHAP, dtreeviz and the like.

    The tree must ask two-way questions about numbers and booleans. scikit-learn rounds cells to
    float32, and a tree is refused if that is too coarse for it. Given a table `X`, that is settled
    by trying every row; otherwise it is judged from the range of each column.

    A tree with a cut-off comes inside a `FixedThresholdClassifier`, as its `estimator_`.

    >>> shap.TreeExplainer(to_sklearn(model, X)).shap_values(X)
    """
    tree = as_tree(model)
    _refuse_other_questions(tree)
    own = tree.decide(tree.value)
    for leaf in (x for x in tree.overruled if tree.settings.cutoff or tree.decision[x] != own[x]):
        raise _refusal(
            f"the decision of leaf {leaf} was set by hand, and scikit-learn decides only by the "
            "chances. Export to SQL, Python or ONNX."
        )
    if tree.settings.cutoff is not None:
        return _with_threshold(tree, tree.settings.cutoff, X)
    used = (tree.schema.columns[at] for at in tree.used_columns)
    if marked := [column.name for column in used if column.convention.missing_ranges]:
        warnings.warn(
            f"Training took some numbers in {listed(marked)} for gaps, which scikit-learn cannot. "
            "Replace them with NaN before it predicts.",
            stacklevel=2,
        )
    estimator = _blank_estimator(tree)
    arrays, no_levels = (_nodes(tree), _values(tree)), [-1] * len(tree.schema.columns)
    estimator.tree_ = sklearn_tree(*arrays, tree.depth, class_counts(tree), no_levels)
    if X is not None:
        _refuse_strays(tree, estimator, tree.encode(X))
    elif tree.settings.edited or not tree.settings.imported:
        _refuse_fine_cuts(tree)
    return estimator


def _with_threshold(tree: TreeData, cutoff: Cutoff, X: Any) -> Any:
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import FixedThresholdClassifier

    if len(tree.classes) > 2:
        raise _refusal(
            "it takes a cut-off only between two classes. Convert the tree without its cut-off, "
            "or export to SQL, Python or ONNX."
        )
    inner = to_sklearn(tree.with_settings(cutoff=None, costs=None), X)
    outer = FixedThresholdClassifier(
        FrozenEstimator(inner),
        threshold=cutoff.chance - TIE,
        pos_label=tree.classes[cutoff.flagged],
        response_method="predict_proba",
    )
    outer.estimator_ = inner
    return outer


def _refusal(reason: str) -> HornbeamError:
    return HornbeamError(f"scikit-learn cannot hold this tree: {reason}")


def _refuse_other_questions(tree: TreeData) -> None:
    for node in np.flatnonzero(tree.n_children):
        column = tree.asked(node)
        is_boolean = [repr(level) for level in column.levels] == ["False", "True"]
        if column.kind != "number" and not is_boolean:
            held = "categories" if column.is_category else f"{column.kind}s"
            raise _refusal(
                f"node {node} asks about the {held} in column {quoted(column.name)}, and only "
                "numbers and booleans carry over. Turn the column into numbers, and fit again."
            )
        if tree.n_children[node] > 2:
            raise _refusal(f"node {node} has a third branch, for gaps in {quoted(column.name)}.")
    if tree.blends:
        raise _refusal(
            "C4.5 shares a row with a gap among branches, and scikit-learn sends it down one. "
            "Fit a DecisionTreeClassifier, or export to SQL, Python or ONNX."
        )


def _blank_estimator(tree: TreeData) -> Any:
    """An estimator fitted on one row of zeros, so that it has all its version's attributes."""
    kind = DecisionTreeClassifier if tree.is_classifier else DecisionTreeRegressor
    settings = tree.settings
    estimator = kind(
        criterion="poisson" if tree.events.size else settings.criterion,
        max_depth=max(tree.depth, 1),
        min_samples_leaf=settings.min_samples_leaf,
    )
    estimator.fit(np.zeros((1, len(tree.schema.columns))), np.ones((1, len(tree.targets))))
    if tree.schema.named:
        estimator.feature_names_in_ = np.array(tree.schema.names, object)
    vars(estimator).update(tree.outcome.fitted_attributes())
    return estimator


def _nodes(tree: TreeData) -> Any:
    left = np.zeros(tree.n_nodes, np.intp)  # the branch that scikit-learn calls left
    thresholds = _thresholds(tree)
    for node in np.flatnonzero(tree.test == Test.LEVELS).tolist():  # False is 0 and True is 1
        sides = [condition.levels or () for condition in branch_conditions(tree, node)]
        left[node] = 0 in sides[1]
        thresholds[node] = np.inf if 1 in sides[left[node]] else 0.5
    return node_records(tree, left, thresholds)


@np.errstate(over="ignore")
def _thresholds(tree: TreeData) -> Any:
    """Cuts that a cell equal to the threshold passes as it should, once rounded to float32."""
    rounded = tree.threshold.astype(np.float32)
    if tree.strict:
        moved = np.nextafter(rounded, np.float32(-np.inf))
    else:
        moved = np.maximum(rounded, tree.threshold)
    is_float32 = np.array(list(map(tree.profile.was_float32, range(len(tree.schema.columns)))))
    return np.where((tree.test == Test.CUT) & ~is_float32[tree.column], moved, tree.limit)


def _values(tree: TreeData) -> Any:
    """With each leaf's likeliest class the one that it predicts."""
    values = node_values(tree)
    for at, part in enumerate(tree.class_slices if tree.is_classifier else ()):
        chances, decided = tree.value[:, part], tree.decision[:, at]
        nodes = np.flatnonzero((chances.argmax(axis=1) != decided) & (tree.n_children == 0))
        greatest = chances[nodes].max(axis=1)
        for node in nodes[chances[nodes, decided[nodes]] < greatest - TIE]:
            raise _refusal(
                f"leaf {node} predicts the class of least cost, and scikit-learn always predicts "
                "the likeliest. Fit again with class_weight in place of costs."
            )
        values[nodes, at, decided[nodes]] = np.nextafter(greatest, 2)  # settles a tie our way
    return values


@np.errstate(over="ignore", invalid="ignore")
def _refuse_fine_cuts(tree: TreeData) -> None:
    """Refuse a cut whose rows lie in a range with fewer float32 values than there are rows."""
    for visit in walk(tree):
        node, at = visit.node, tree.column[visit.node]
        if tree.test[node] != Test.CUT or tree.profile.was_float32(at):
            continue
        step = np.spacing(np.abs(np.float32(tree.threshold[node])))
        if not min(tree.rows[node] - 1, ENOUGH_FLOATS) * float(step) <= _width(tree, visit):
            raise _too_fine(tree, node)


def _width(tree: TreeData, visit: Visit) -> float:
    at = int(tree.column[visit.node])
    low, high = tree.profile.low[at], tree.profile.high[at]
    above = visit.merged.get(at)
    return high - low if above is None else min(high, above.high) - max(low, above.low)


@np.errstate(over="ignore")
def _refuse_strays(tree: TreeData, estimator: Any, cells: Any) -> None:
    ours = tree.router.leaves(cells)
    theirs = estimator.tree_.apply(np.ascontiguousarray(cells, np.float32))
    for row in np.flatnonzero(ours != theirs):
        raise _too_fine(tree, max(set(tree.path(ours[row])) & set(tree.path(theirs[row]))))


def _too_fine(tree: TreeData, node: int) -> HornbeamError:
    column = tree.asked(node)
    return _refusal(
        f"it rounds numbers to float32, which is too coarse for node {node}'s cut of "
        f"{quoted(column.name)} at {format_cell(column, tree.threshold[node])}. Shift or scale "
        "the column, or cast it to float32, and fit again."
    )
