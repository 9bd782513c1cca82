"""Uses every kernel. `make test` runs this first, so that all its processes share one compile."""

import numpy as np

import hornbeam

X = np.random.default_rng(0).normal(size=(20_000, 3))
for model in (
    hornbeam.DecisionTreeClassifier(max_depth=4, prune="cv", cv=2),
    hornbeam.DecisionTreeRegressor(max_leaf_nodes=4),
    hornbeam.DecisionTreeRegressor(max_depth=1, criterion="absolute_error"),
    hornbeam.ID3Classifier(max_depth=2),
    hornbeam.C45Classifier(max_depth=2),
):
    hornbeam.prune(model.fit(X, X.argmax(axis=1)), max_leaf_nodes=2).predict(X)
