"""One tree from each learner, asked for in the way nearest to the same tree."""

from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
import sklearn.tree
import xgboost
import ydf

import hornbeam

ydf.verbose(0)


@dataclass(frozen=True)
class Task:
    X: object
    y: object
    weights: object = None
    criterion: str = "gini"
    max_depth: int | None = None

    @property
    def classifies(self):
        return self.criterion != "squared_error"

    @property
    def has_categories(self):
        return isinstance(self.X, pd.DataFrame) and "category" in set(map(str, self.X.dtypes))

    @property
    def suits_boosters(self):
        """A booster grows a tree for each class, and has no unlimited depth."""
        return self.max_depth is not None and (not self.classifies or len(np.unique(self.y)) == 2)


def _fit_tree(module, task, **options):
    kind = module.DecisionTreeClassifier if task.classifies else module.DecisionTreeRegressor
    model = kind(criterion=task.criterion, max_depth=task.max_depth, **options)
    return model.fit(task.X, task.y, sample_weight=task.weights)


def fit_hornbeam(task, **options):
    return _fit_tree(hornbeam, task, **options)


def fit_sklearn(task, module=sklearn.tree, **options):
    categories = "from_dtype" if task.has_categories else None
    return _fit_tree(module, task, categorical_features=categories, random_state=0, **options)


def fit_lightgbm(task):
    options = {
        "objective": "regression",  # on two classes, this is Gini
        "max_depth": task.max_depth,
        "num_leaves": 2**task.max_depth,
        "min_data_in_leaf": 1,
        "verbosity": -1,
    }
    return lightgbm.train(options, lightgbm.Dataset(task.X, task.y, weight=task.weights), 1)


def fit_xgboost(task):
    table = xgboost.QuantileDMatrix(task.X, task.y, weight=task.weights, enable_categorical=True)
    return xgboost.train({"max_depth": task.max_depth, "lambda": 0}, table, 1)


def fit_ydf(task):
    table = pd.DataFrame(task.X).rename(columns=str).assign(label=np.asarray(task.y))
    learner = ydf.CartLearner(
        "label",
        ydf.Task.CLASSIFICATION if task.classifies else ydf.Task.REGRESSION,
        weights=None if task.weights is None else "weight",
        max_depth=-1 if task.max_depth is None else task.max_depth + 1,  # it counts the root
        min_examples=1,
        validation_ratio=0.0,
    )
    return learner.train(table if task.weights is None else table.assign(weight=task.weights))


def training_loss(model, task):
    """The mean squared error, Brier score or log loss, whichever the criterion lowers."""
    if not task.classifies:
        return np.average((model.predict(task.X) - task.y) ** 2, weights=task.weights)
    chances = model.predict_proba(task.X)
    of_truth = chances[np.arange(len(chances)), np.searchsorted(model.classes_, task.y)]
    losses = -np.log2(of_truth) if task.criterion == "entropy" else 1 - of_truth
    return np.average(losses, weights=task.weights) + 0.0
