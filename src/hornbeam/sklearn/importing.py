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
from hornbeam.errors import (
    HornbeamError,
    HornbeamTypeError,
    NotTrainingDataWarning,
    kind_name,
    refuse_first,
)
from hornbeam.learners.parameters import class_factors
from hornbeam.model.tree import Tree
from hornbeam.outcomes.base import CLOSE, STATISTICS, Outcome
from hornbeam.presentation.registry import wording_of
from hornbeam.sklearn.fitting import census_of, settings_of
from hornbeam.sklearn.node_statistics import balancing_factors, outputs_of, statistics_of
from hornbeam.sklearn.reading import breadth_first, names_of, questions_of, schema_of, targets_of
from hornbeam.table.dataset import NO_EXTRAS, Census, Dataset
from hornbeam.table.frames import as_columns, as_frame
from hornbeam.table.schema import Profile, Schema, Target
from hornbeam.tree.builder import Builder, count_rows
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import with_distributions
from hornbeam.tree.validation import first_fault

OTHER_ROWS = (
    "These rows do not match the model's own counts, so only their names were taken. Are they the "
    "rows, labels and weights that it was fitted on, with the columns in the same order?"
)
FOR_EXACT_FIGURES = (
    "For exact ones, call hornbeam.from_sklearn with the X, y and any sample_weight of training."
)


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
            f"from_sklearn takes a fitted tree from sklearn.tree, not {kind_name(model)}. From a "
            "search pass best_estimator_, and from a pipeline its last step."
        )
    name = type(model).__name__
    refuse_first(
        {
            f"This {name} is not fitted yet. Call fit first.": not hasattr(model, "tree_"),
            "y needs its X.": X is None and y is not None,
            "sample_weight needs its X and y.": y is None and sample_weight is not None,
        }
    )
    schema = schema_of(model, None if X is None else as_frame(X))
    targets = targets_of(model, names_of(None if y is None else as_columns(y), model.n_outputs_))
    tree = _of_nodes(model, schema, targets)
    if (fault := first_fault(tree)) is not None:
        raise HornbeamError(f"This {name} cannot be imported: {fault}.")
    informed = tree if X is None else _with_rows(model, tree, X, y, sample_weight)
    if informed is None:
        warnings.warn(OTHER_ROWS, NotTrainingDataWarning, stacklevel=2)
    elif guesses := wording_of(informed).guesses:
        warnings.warn(f"{guesses} {FOR_EXACT_FIGURES}", stacklevel=2)
    return Tree.of(informed or tree)


def _of_nodes(model: Any, schema: Schema, targets: tuple[Target, ...]) -> TreeData:
    order, state = breadth_first(model.tree_), model.tree_.__getstate__()
    records, value = state["nodes"][order], outputs_of(state["values"][order], targets)
    n_rows = int(records["n_node_samples"][0])
    census = Census(schema, targets, n_rows, np.empty((0, len(targets))), None, False)
    settings = structs.replace(settings_of(model, census), imported=True, guessed_profile=True)
    if is_classifier(model) and model.class_weight is not None and len(targets) == 1:
        is_balanced = isinstance(model.class_weight, str)
        factors = (
            balancing_factors(records, value)
            if is_balanced
            else class_factors(model.class_weight, census)
        )
        settings = structs.replace(settings, class_weight=factors)
    builder = Builder(census, settings, *questions_of(model, schema, records))
    builder.outcome = statistics_of(records, value, builder.questions(), targets)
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
    return tree if y is None else _counted(tree, data, factors, weights is None)


def _counted(
    tree: TreeData, data: Dataset, factors: tuple[float, ...] | None, lacks_weights: bool
) -> TreeData | None:
    """The tree with the statistics of these rows; None if it grew on other labels or weights."""
    settings = structs.replace(tree.settings, class_weight=factors, guessed_statistics=False)
    seen = count_rows(tree.router, data, settings)
    if _agrees(seen, tree):
        statistics = {name: getattr(seen, name) for name in STATISTICS if name != "value"}
        settings = structs.replace(settings, weighted=not lacks_weights)
        return with_distributions(replace(tree, settings=settings, **statistics), data)
    if not (lacks_weights and settings.weighted):
        return None
    if not tree.classes or settings.monotonic_cst is not None:
        return tree
    # Without the weights the classes can still be counted, if each turns up where it should.
    is_plausible = np.array_equal(seen.class_rows > 0, tree.class_weights > 0)
    return replace(tree, settings=settings, class_rows=seen.class_rows) if is_plausible else None


def _agrees(seen: Outcome, tree: TreeData) -> bool:
    """Constraints move every value but the root's, so under them the impurities have to tell."""
    is_free = tree.settings.monotonic_cst is None
    nodes, noise = slice(None if is_free else 1), CLOSE * (tree.impurity[0] + tree.value[0, 0] ** 2)
    return (
        np.allclose(seen.weight, tree.weight, CLOSE, 0)
        and np.allclose(seen.value[nodes], tree.value[nodes], CLOSE, CLOSE * seen.scale)
        and (is_free or np.allclose(seen.impurity, tree.impurity, CLOSE, noise))
    )
