"""From scikit-learn's parameters to a tree of our engine's, and its refusals in its own words."""

import inspect
import math
import sys
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from msgspec import structs
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, _classes
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import validate_parameter_constraints

from hornbeam.codes import DEFAULT_ALGORITHM
from hornbeam.errors import HornbeamError, refuse_first
from hornbeam.learners.parameters import class_factors, feature_count, seed_of
from hornbeam.learners.recipe import Recipe
from hornbeam.learners.registry import LEARNERS, learn
from hornbeam.learners.tables import MemoryTable
from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.settings import Settings
from hornbeam.sklearn.inputs import read_rows
from hornbeam.sklearn.structure import MOST_LEVELS, structure_of
from hornbeam.table.dataset import Census, Dataset
from hornbeam.tree.data import TreeData

SHARED_PARAMETERS = (
    *("splitter", "max_depth", "min_samples_split", "min_samples_leaf", "max_leaf_nodes"),
    *("min_weight_fraction_leaf", "min_impurity_decrease", "max_features", "ccp_alpha"),
    "monotonic_cst",
)


class _WithoutQuartiles(MemoryTable):
    def with_distributions(self, tree: TreeData) -> TreeData:
        """scikit-learn's nodes have no place for them."""
        return tree


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(kind).parameters.items()}


def check_parameters(model: Any) -> None:
    """scikit-learn's own check, of those that are not at their defaults."""
    defaults, given = _defaults(model.__class__), vars(model)
    changed = {name: x for name, x in given.items() if x is not defaults.get(name, x)}
    validate_parameter_constraints(model._parameter_constraints, changed, type(model).__name__)


def fit_tree(model: Any, X: Any, y: Any, weights: Any, check_input: bool, counts: Any) -> None:
    """Give a model its `tree_`, and its other fitted attributes."""
    try:
        data = read_rows(model, X, y, weights, check_input, counts)
        model.tree_ = structure_of(
            _grow(model, data, X), getattr(model, "_categorical_counts", None)
        )
        model.max_features_ = feature_count(model.max_features, model.n_features_in_)
    except HornbeamError as ours:
        raise _their_refusal(model, X, y, weights) or ours from None


def _grow(model: Any, data: Dataset, X: Any) -> TreeData:
    census = census_of(data)
    data = data.with_class_weights(class_factors(getattr(model, "class_weight", None), census))
    if data.weights is not None and not data.weights.any():
        raise HornbeamError("Every row has a weight of zero.")
    settings = structs.replace(settings_of(model, census), thresholds="halfway")
    if settings.min_weight_fraction_leaf and not (data.row_weights() % 1).any():
        total = float(data.row_weights().sum())  # to scikit-learn, 7 of 100 are short of 0.07
        whole = math.ceil(settings.min_weight_fraction_leaf * total)
        settings = structs.replace(settings, min_weight_fraction_leaf=whole / total)
    if settings.splitter == "random" or settings.max_features is not None:
        state = model.random_state
        seed = seed_of(check_random_state(None) if state is None else state)
        settings = structs.replace(settings, seed=seed)
    _refuse_categories(model, data, settings)
    table = _WithoutQuartiles.of(replace(data, has_class_weights=False), settings, None)
    if any(table.engine.profile.missing) and not model._support_missing_values(X):
        raise HornbeamError("With these settings, scikit-learn's trees take no missing values.")
    return learn(table, settings)


def census_of(data: Dataset) -> Census:
    """To scikit-learn, rows of weight zero still count in fractions and in balancing."""
    return Census(data.schema, data.targets, len(data), data.y, None, False)


def settings_of(model: Any, census: Census) -> Settings:
    """What a scikit-learn tree's parameters mean for a table, but for its classes' weights."""
    given = {name: getattr(model, name) for name in SHARED_PARAMETERS}
    outcome = Classes if is_classifier(model) else Numbers
    recipe = Recipe(
        LEARNERS[DEFAULT_ALGORITHM], outcome, given | {"criterion": _criterion_name(model)}
    )
    return recipe.resolve(census)[0]


def _criterion_name(model: Any) -> str:
    if isinstance(model.criterion, str):
        return model.criterion
    known = _classes.CRITERIA_CLF if is_classifier(model) else _classes.CRITERIA_REG
    for name in (name for name, kind in known.items() if type(model.criterion) is kind):
        return str(name)
    raise HornbeamError(f"A Criterion of your own cannot be used; take one of {', '.join(known)}.")


def _refuse_categories(model: Any, data: Dataset, settings: Settings) -> None:
    if getattr(model, "is_categorical_", None) is None:
        return
    is_one_output = len(data.targets) == 1 and len(data.targets[0].classes) <= 2
    directions = np.array(settings.monotonic_cst or 0)
    refuse_first(
        {
            f"A categorical column can have at most {MOST_LEVELS} levels here. "
            "hornbeam.DecisionTreeClassifier and DecisionTreeRegressor take any number.": (
                model._categorical_counts.max() > MOST_LEVELS
            ),
            "scikit-learn's trees cannot take categories with this target and these settings.": (
                (settings.splitter == "best" and not is_one_output)
                or settings.criterion == "absolute_error"
                or (directions * model.is_categorical_).any()
            ),
        }
    )


def _their_refusal(model: Any, X: Any, y: Any, weights: Any) -> Exception | None:
    """scikit-learn's error for this input, whose words programs may match. It grows nothing."""
    stump, parent = (
        copy(model),
        DecisionTreeClassifier if is_classifier(model) else DecisionTreeRegressor,
    )
    stump.min_samples_split = sys.maxsize
    try:
        parent.fit(stump, X, y, weights)
    except Exception as error:
        return error
    return None
