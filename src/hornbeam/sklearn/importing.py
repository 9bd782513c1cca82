"""The public `from_sklearn`."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from sklearn.base import is_classifier
from sklearn.tree import BaseDecisionTree

from hornbeam.arrays import Array
from hornbeam.codes import Test
from hornbeam.errors import HornbeamError, HornbeamTypeError, NotTrainingDataWarning, refuse_first
from hornbeam.learners.parameters import class_factors
from hornbeam.model.tree import Tree
from hornbeam.outcomes.base import CLOSE, STATISTICS
from hornbeam.presentation.registry import wording_of
from hornbeam.sklearn.fitting import census_of, settings_of
from hornbeam.sklearn.node_statistics import balancing_factors, outputs_of, statistics_of
from hornbeam.sklearn.reading import breadth_first, questions_of, schema_of, targets_of
from hornbeam.table.dataset import NO_EXTRAS, Census, Dataset
from hornbeam.table.frames import as_columns, as_frame
from hornbeam.table.schema import Profile, Schema
from hornbeam.tree.builder import Builder, count_rows
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import with_distributions
from hornbeam.tree.validation import first_fault


def from_sklearn(model: Any, X: Any = None, y: Any = None, sample_weight: Any = None) -> Tree:
    """A fitted scikit-learn tree as a `Tree`, which predicts the same for every row.

    >>> tree = from_sklearn(model, X_train, y_train)
    >>> print(tree)

    Args:
        X, y, sample_weight: What the model was fitted on. They supply what it does not keep:
            names, the columns' ranges and gaps, quartiles, and counts that weights have hidden.
    """
    if not isinstance(model, BaseDecisionTree):
        raise HornbeamTypeError(
            f"from_sklearn takes one of scikit-learn's trees, not {type(model).__name__}. From a "
            "search pass best_estimator_, from a pipeline its last step, and from a forest one of "
            "its estimators_."
        )
    name = type(model).__name__
    refuse_first(
        {
            f"This {name} is not fitted yet. Call fit first.": not hasattr(model, "tree_"),
            "y needs its X.": X is None and y is not None,
            "sample_weight needs its X and y.": y is None and sample_weight is not None,
        }
    )
    names = None if X is None else _names(as_frame(X), model.n_features_in_)
    tree = _of_nodes(model, names, None if y is None else _names(as_columns(y), model.n_outputs_))
    if (fault := first_fault(tree)) is not None:
        raise HornbeamError(f"This {name} cannot be imported: {fault}.")
    if X is not None:
        if (informed := _with_rows(model, tree, X, y, sample_weight)) is None:
            message = "These rows do not match the model's own counts, so only names were taken."
            warnings.warn(message, NotTrainingDataWarning, stacklevel=2)
        tree = informed or tree
    if guesses := wording_of(tree).guesses:
        advice = "Give from_sklearn the X, y and any sample_weight that it was fitted on."
        warnings.warn(f"{guesses} {advice}", stacklevel=2)
    return Tree.of(tree)


def _names(frame: Any, count: int) -> list[str] | None:
    return list(frame.names) if frame.names and len(frame.names) == count else None


def _of_nodes(model: Any, names: list[str] | None, target_names: list[str] | None) -> TreeData:
    schema, targets = schema_of(model, names), targets_of(model, target_names)
    order, state = breadth_first(model.tree_), model.tree_.__getstate__()
    theirs, value = state["nodes"][order], outputs_of(state["values"][order], targets)
    n_rows = int(theirs["n_node_samples"][0])
    census = Census(schema, targets, n_rows, np.empty((0, len(targets))), None, False)
    settings = structs.replace(settings_of(model, census), imported=True, guessed_profile=True)
    if is_classifier(model) and model.class_weight is not None and len(targets) == 1:
        is_balanced = isinstance(model.class_weight, str)
        factors = (
            balancing_factors(theirs, value)
            if is_balanced
            else class_factors(model.class_weight, census)
        )
        settings = structs.replace(settings, class_weight=factors)
    builder = Builder(census, settings, *questions_of(model, schema, theirs))
    builder.outcome = statistics_of(theirs, value, builder.questions().parent, targets, settings)
    builder.settings = builder.outcome.settings
    return builder.freeze(_guessed_profile(schema, builder.nodes))


def _guessed_profile(schema: Schema, nodes: Array) -> Profile:
    """Each column reaches a little beyond its cuts, so that a picture has room for every leaf."""
    ends, cuts = [], nodes[(nodes["test"] == Test.CUT) & (nodes["n_children"] > 0)]
    for at, column in enumerate(schema.columns):
        if len(own := cuts["threshold"][cuts["column"] == at]):
            margin = float(np.ptp(own) / 4 or abs(own[0]) / 2 or 1)
            ends.append((float(own.min()) - margin, float(own.max()) + margin))
        else:
            ends.append((0.0, max(len(column.levels) - 1.0, 0.0)))
    return Profile((0.0,) * len(ends), *zip(*ends, strict=True))


def _with_rows(model: Any, tree: TreeData, X: Any, y: Any, weights: Any) -> TreeData | None:
    """The tree with what its training rows add. None if these are not they."""
    values, factors = tree.encode_quietly(X, every_column=True)[0], None
    if y is None:
        data = Dataset(tree.schema, tree.targets, values, np.zeros((len(values), 1)))
    else:
        data = tree.labelled(values, y, weights, NO_EXTRAS)
        if tree.classes and (data.y < 0).any():
            return None
        factors = class_factors(getattr(model, "class_weight", None), census_of(data))
        data = data.with_class_weights(factors).present()
    arrived = np.bincount(tree.router.leaves(data.values), minlength=tree.n_nodes)
    if not np.array_equal(arrived[tree.leaves], tree.rows[tree.leaves]):
        return None
    tree = replace(tree, profile=data.profile(), saw_missing=tree.router.meets_gaps(data.values))
    tree = tree.with_settings(guessed_profile=False)
    return tree if y is None else _counted(tree, data, factors)


def _counted(tree: TreeData, data: Dataset, factors: tuple[float, ...] | None) -> TreeData | None:
    """The tree with the statistics of these rows; None if it grew on other labels or weights."""
    settings = structs.replace(tree.settings, class_weight=factors, guessed_statistics=False)
    seen, is_free = count_rows(tree.router, data, settings), settings.monotonic_cst is None
    if np.allclose(seen.weight, tree.weight, rtol=CLOSE, atol=0):
        if is_free and not np.allclose(seen.value, tree.value, CLOSE, CLOSE * seen.scale):
            return None
        statistics = {name: getattr(seen, name) for name in STATISTICS if name != "value"}
        return with_distributions(replace(tree, settings=settings, **statistics), data)
    if not tree.classes or not is_free:
        return tree
    return replace(tree, settings=settings, class_rows=seen.class_rows)  # weights were left out
