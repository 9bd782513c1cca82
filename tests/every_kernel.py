"""Prints trees that take every kernel between them, to compare the ways of running those."""

from unittest.mock import patch

import numpy as np
from engine_paths import PATHS, awkward_table, engine_path

import hornbeam
import hornbeam.sklearn
from hornbeam.guidance import ensembles


def show(model, X, *rest, **more):
    tree = hornbeam.prune(model.fit(X, *rest, **more), max_leaf_nodes=9)
    print(tree.column, tree.threshold.tolist(), tree.apply(X).sum(), tree.value.sum().round(9))
    print(np.abs(hornbeam.contributions(tree, X[:9]).values).sum().round(6))


def main():
    for seed, path in enumerate(list(PATHS) * 3):
        criterion = ("gini", "entropy", "squared_error")[seed % 3]
        X, y, w, categorical = awkward_table(seed, criterion, most_rows=700)
        kind = hornbeam.DecisionTreeRegressor if seed % 3 == 2 else hornbeam.DecisionTreeClassifier
        with engine_path(path):
            model = kind(criterion=criterion, max_depth=5, categorical_features=categorical)
            show(model, X, y, w if seed % 2 else None)
    X, y, w, categorical = awkward_table(3, "poisson", most_rows=90)
    for model in (
        hornbeam.DecisionTreeRegressor(criterion="absolute_error", prune="cv", cv=2),
        hornbeam.DecisionTreeRegressor(criterion="poisson", splitter="random", max_features=1),
        hornbeam.DecisionTreeClassifier(search="lookahead", max_leaf_nodes=4),
        hornbeam.ID3Classifier(),
        hornbeam.C45Classifier(),
        hornbeam.ConditionalTreeClassifier(alpha=1),
        hornbeam.ConditionalTreeRegressor(alpha=1),
    ):
        show(model.set_params(categorical_features=categorical), X, y, w)
    for criterion in ("absolute_error", "poisson"):
        model = hornbeam.DecisionTreeRegressor(criterion=criterion, min_samples_leaf=4)
        show(
            model.set_params(categorical_features=categorical),
            X,
            y,
            frequency=np.arange(len(y)) % 3,
        )
    for labels in (X[:, 0] > np.nanmedian(X[:, 0]), np.arange(len(X)) % 3):
        with patch.multiple(ensembles, DEALS=1, MOST_ROUNDS=1):
            show(hornbeam.AutoTreeClassifier(categorical_features=categorical), X, labels, w)
    with engine_path("shared by threads"):  # a pure node has its targets measured
        show(hornbeam.DecisionTreeRegressor(n_jobs=2), X, y * 0)
    with engine_path("counted by threads, then packed"):
        show(hornbeam.DecisionTreeRegressor(), X, y, w)
        show(hornbeam.RateTree(), X, y, w)
    print(hornbeam.sklearn.DecisionTreeRegressor(max_depth=3).fit(X, y).tree_.children_right)


if __name__ == "__main__":
    main()
