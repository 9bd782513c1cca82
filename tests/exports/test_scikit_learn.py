import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from exports.specimens import deep_tree
from hypothesis import given, settings
from hypothesis import strategies as st
from support import example_table, program

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
    to_sklearn,
)


def assert_predicts_alike(model, X):
    twin = pickle.loads(pickle.dumps(to_sklearn(model)))
    np.testing.assert_array_equal(twin.apply(X), model.apply(X))
    np.testing.assert_array_equal(twin.predict(X), model.predict(X))
    if hasattr(model, "predict_proba"):
        # One array of rows; or, for several targets, one array for each.
        ours, theirs = (np.hstack(each.predict_proba(X)) for each in (model, twin))
        np.testing.assert_allclose(theirs, ours, atol=1e-15, strict=True)


@pytest.fixture(scope="module")
def penguins():
    X, y = example_table("penguins", "species")
    X = X.select_dtypes("number").dropna()
    return X, y[X.index]


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from([DecisionTreeClassifier, DecisionTreeRegressor]),
    st.sampled_from(["midpoint", "observed", "round"]),
    st.sampled_from([np.float64, np.float32]),
    st.sampled_from([(60,), (60, 2)]),
)
def test_no_row_disagrees(seed, learner, thresholds, dtype, shape):
    rng = np.random.default_rng(seed)
    X = (rng.integers(-200, 200, (60, 3)) / 10 + 0.01).astype(dtype)
    X[rng.random(X.shape) < rng.choice([0, 0.2])] = np.nan
    model = learner(thresholds=thresholds).fit(X, rng.integers(3, size=shape))
    tree, rows = model.tree_, [X, np.where(rng.random(X.shape) < 0.5, np.nan, X)]
    for column, cut in zip(tree.column, tree.threshold, strict=True):
        beside = [np.nextafter(np.float32(cut), np.float32(end)) for end in (-np.inf, np.inf)]
        for cell in [cut, *beside] if column >= 0 else []:
            rows.append(X.copy())
            rows[-1][:, column] = cell
    assert_predicts_alike(model, np.concatenate(rows))


@pytest.mark.parametrize("y", [[0, 0, 1, 1, 1], [1, 1, 0, 0, 1], [0, 0, 0, 0, 1]])
def test_booleans_are_zero_and_one(y):
    X = pd.DataFrame({"member": pd.array([False, False, True, True, None], "boolean")})
    assert_predicts_alike(DecisionTreeClassifier().fit(X, y), X)
    assert_predicts_alike(ID3Classifier().fit(X[:4], [y[0], y[0], 7, 7]), X)


def test_a_value_at_the_threshold_follows_the_printed_test():
    model = DecisionTreeClassifier().fit([[0.1], [0.1], [0.5], [0.5]], [0, 0, 1, 1])
    assert to_sklearn(model).predict([[0.3]]) == model.predict([[0.3]]) == [0]


def test_a_very_deep_tree():
    tree, table = deep_tree()
    twin = to_sklearn(tree)
    assert (twin.get_depth(), twin.get_n_leaves()) == (tree.depth, tree.n_leaves)
    assert twin.apply(table.to_pandas()).tolist() == tree.apply(table).tolist()


def test_one_leaf():
    assert_predicts_alike(DecisionTreeClassifier().fit([[1], [1]], ["a", "b"]), [[0], [np.nan]])


def test_it_is_the_tree_that_scikit_learn_would_have_grown(penguins):
    twin = to_sklearn(DecisionTreeClassifier(max_depth=2).fit(*penguins))
    theirs = sklearn.tree.DecisionTreeClassifier(max_depth=2, random_state=0).fit(*penguins)
    assert type(twin) is type(theirs)
    np.testing.assert_allclose(twin.feature_importances_, theirs.feature_importances_)
    options = {"feature_names": twin.feature_names_in_, "show_weights": True, "decimals": 3}
    assert sklearn.tree.export_text(twin, **options) == sklearn.tree.export_text(theirs, **options)


@pytest.mark.parametrize("classify", [True, False])
def test_shap_values_add_up_to_the_prediction(penguins, classify):
    import shap

    X, y = penguins
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    if classify:
        model = DecisionTreeClassifier(max_depth=4).fit(X, y)
    else:
        model = DecisionTreeRegressor(max_depth=4).fit(X, y.str.len())
    explainer = shap.TreeExplainer(to_sklearn(model, X))
    total = explainer.expected_value + explainer.shap_values(X).sum(axis=1)
    right = model.predict_proba(X) if classify else model.predict(X)
    np.testing.assert_allclose(total, right, atol=1e-9)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # dtreeviz drops them
@pytest.mark.parametrize("learner", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_dtreeviz_draws_it(penguins, learner):
    import dtreeviz
    import matplotlib

    program("dot")
    matplotlib.use("agg")
    X, y = penguins[0], penguins[1].factorize()[0]
    model = learner(max_depth=1).fit(X, y)
    picture = dtreeviz.model(to_sklearn(model), X, y, feature_names=list(X), target_name="species")
    sizes = {leaf.id: leaf.nsamples() for leaf in picture.shadow_tree.leaves}
    assert sizes == dict(zip(*np.unique(model.apply(X), return_counts=True), strict=True))
    assert "<svg" in picture.view().svg()


@pytest.mark.parametrize(
    ("model", "cells", "reason"),
    [
        (DecisionTreeClassifier(), list("aabb"), 'the categories in column "x"'),
        (DecisionTreeClassifier(), [date(2025, 1, day) for day in (1, 2, 3, 4)], "the dates"),
        (ID3Classifier(), [False, True, None, None], "third branch"),
        (C45Classifier(prune=False), [1, 2, 3, 4], "shares a row"),
        (DecisionTreeClassifier(costs={(1, 0): 9}), [1, 1, 1, 2], "least cost"),
        (DecisionTreeClassifier(), 1_750_000_000 + np.arange(0, 40, 10), "too coarse"),
        (DecisionTreeClassifier(), np.arange(4) * 1e-60, "too coarse"),
        (DecisionTreeClassifier(), np.arange(4) * 1e60, "too coarse"),
    ],
)
def test_refusals_give_the_reason(model, cells, reason):
    with pytest.raises(HornbeamError, match=reason):
        to_sklearn(model.fit(pd.DataFrame({"x": cells}), [0, 0, 1, 1]))


def test_given_rows_every_one_is_tried():
    X = [[0], [1_750_000_000], [1_750_000_010], [3e9]]
    model = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    assert to_sklearn(model, [X[0], X[3]]).predict([X[0], X[3]]).tolist() == [0, 1]
    with pytest.raises(HornbeamError, match='node 0\'s cut of "x0" at 1750000005'):
        to_sklearn(model, X)
