"""The categorical splits that scikit-learn has from 1.10."""

import numpy as np
import pandas as pd
import pytest
from sklearn import tree as theirs

import hornbeam
from hornbeam import sklearn as ours


def table(n_rows, n_levels=9, gaps=0.0):
    random = np.random.default_rng(n_rows)
    codes, x = random.integers(n_levels, size=n_rows), random.normal(size=n_rows)
    y = random.normal(size=n_levels)[codes] + x + random.normal(size=n_rows) / 3
    kind = pd.Series([f"k{code}" for code in codes]).mask(random.random(n_rows) < gaps)
    return pd.DataFrame({"x": x, "kind": kind}), y


@pytest.mark.parametrize("n_rows", [400, 3_000])  # the longer is encoded from a sample
@pytest.mark.parametrize("dtype", ["category", "object", "str"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_the_rows_are_parted_alike(n_rows, dtype, gaps):
    X, y = table(n_rows, gaps=gaps)
    X = X.astype({"kind": dtype})
    mine, original = (
        module.DecisionTreeRegressor(max_depth=3, categorical_features=["kind"]).fit(X, y)
        for module in (ours, theirs)
    )
    assert 1 in mine.tree_.feature
    assert vars(mine).keys() == vars(original).keys()
    assert mine.apply(X).tolist() == original.apply(X).tolist()
    np.testing.assert_array_equal(mine.tree_.threshold, original.tree_.threshold)
    strange = X.assign(kind="never seen").astype({"kind": dtype})
    np.testing.assert_allclose(mine.predict(strange), original.predict(strange))


@pytest.mark.parametrize("n_rare", [3, 200])
def test_rare_and_unused_levels_of_a_long_table_get_their_codes(n_rare):
    X, y = table(60_000)
    rare = [f"rare{at}" for at in range(n_rare)]
    X.loc[1 : 4 * n_rare : 4, "kind"], X.loc[2, "kind"] = rare, None
    X["kind"] = pd.Categorical(X["kind"], ["unused", *X["kind"].dropna().unique()])
    mine, original = (
        module.DecisionTreeRegressor(max_depth=2, categorical_features=["kind"]).fit(X, y)
        for module in (ours, theirs)
    )
    assert mine._categorical_counts.tolist() == [-1, 9 + n_rare]
    np.testing.assert_allclose(mine.predict(X), original.predict(X))


def test_too_many_levels_for_a_node_are_refused_with_the_way_round():
    model = ours.DecisionTreeRegressor(splitter="random", categorical_features=["kind"])
    with pytest.raises(ValueError, match=r"256 levels.*hornbeam\.DecisionTreeClassifier"):
        model.fit(*table(4_000, n_levels=300))


@pytest.mark.parametrize(("splitter", "n_levels"), [("best", 9), ("random", 9), ("random", 400)])
def test_an_imported_tree_routes_every_level_alike(splitter, n_levels):
    X, y = table(2_000, n_levels, gaps=0.05)
    model = theirs.DecisionTreeRegressor(
        splitter=splitter, max_depth=6, categorical_features=["kind"], random_state=0
    ).fit(X, y)
    new = X.assign(kind=np.resize([*X["kind"].unique(), "never seen"], len(X)).tolist())
    new["kind"] = new["kind"].mask(new["kind"] == "nan")
    for tree in (hornbeam.from_sklearn(model), hornbeam.from_sklearn(model, X, y)):
        assert 'kind is "k' in str(tree)
        with pytest.warns(hornbeam.UnknownCategoryWarning):
            assert tree.predict(new).tolist() == model.predict(new).tolist()


def test_a_tree_that_tells_none_from_nan_is_refused():
    X = np.array([[None], [np.nan], ["a"], ["a"]], object)
    model = theirs.DecisionTreeRegressor(categorical_features=[0]).fit(X, [0, 9, 5, 5])
    with pytest.raises(hornbeam.HornbeamError, match="None from NaN"):
        hornbeam.from_sklearn(model)
