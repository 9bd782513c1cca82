"""The categorical splits that scikit-learn has from 1.10."""

import pickle
from datetime import date
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn import tree as theirs

import hornbeam
from hornbeam import sklearn as ours


def table(n_rows, n_levels=9, gaps=0.0):
    random = np.random.default_rng(n_rows)
    codes, x = random.integers(n_levels, size=n_rows), random.normal(size=n_rows)
    y = random.normal(size=n_levels)[codes] + x + random.normal(size=n_rows) / 3
    kind = pd.Series([f"k{code}" for code in codes]).mask(random.random(n_rows) < gaps)
    return pd.DataFrame({"x": x, "kind": kind}), y


@pytest.mark.parametrize("dtype", ["category", "object", "str"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_the_rows_are_parted_alike(dtype, gaps):
    X, y = table(3_000, gaps=gaps)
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


LEVELS = {
    "text": ["b", "", "a", "B", "é"],
    "text and NaN": ["b", np.nan, "a"],
    "text and None": ["b", None, "a"],
    "text, None and NaN": ["b", None, "a", np.nan],
    "text and NA": ["b", pd.NA, "a"],
    "integers": [7, -2, 30, 0],
    "integers and None": [7, None, 30],
    "long integers": [2**60, 2**60 + 1, 3],
    "floats": [0.1, np.nan, -2.5, 4.0],
    "infinity": [0.1, np.inf, 4.0],
    "booleans": [True, False],
    "dates": [date(2020, 5, 1), date(2019, 1, 1)],
    "decimals": [Decimal("0.1"), Decimal("0.3")],
    "mixed": ["a", 1, 2],
    "only gaps": [np.nan],
}
CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas, objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas, categories": lambda columns: pd.DataFrame(columns).astype({"kind": "category"}),
    "pandas, nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas, unnamed": lambda columns: pd.DataFrame(dict(enumerate(columns.values()))),
    "array": lambda columns: pd.DataFrame(columns).to_numpy(),
    "lists": lambda columns: pd.DataFrame(columns).to_numpy().tolist(),
    "Polars": lambda columns: pl.DataFrame(columns, strict=False),
    "Arrow": lambda columns: pa.Table.from_pandas(pd.DataFrame(columns).astype({"kind": object})),
}


TABLES = [each for each in product(CONTAINERS, LEVELS) if each != ("Arrow", "mixed")]


def outcome(module, X, y):
    """What a program sees: the tree and each row's leaf, or the kind of error."""
    try:
        model = module.DecisionTreeRegressor(max_depth=3, categorical_features=[0, 2]).fit(X, y)
        return model.tree_._n_categories.tolist(), model.tree_.feature.tolist(), [*model.apply(X)]
    except (TypeError, ValueError, AttributeError) as error:
        return type(error)


@pytest.mark.parametrize(("container", "levels"), TABLES)
@pytest.mark.parametrize("other", [["u", "v"], [1, 5]], ids=["beside text", "beside integers"])
def test_every_kind_of_level_is_read_as_by_scikit_learn(container, levels, other):
    random = np.random.default_rng(0)
    codes, others = random.integers(len(LEVELS[levels]), size=600), random.integers(2, size=600)
    x = random.normal(size=600)
    columns = {"kind": [LEVELS[levels][code] for code in codes], "x": x.tolist()}
    columns["other"] = [other[code] for code in others]
    X, y = CONTAINERS[container](columns), 3 * np.sin(codes) + others + x / 3
    assert outcome(ours, X, y) == outcome(theirs, X, y)


@pytest.mark.parametrize(
    "dtype", ["category", pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))]
)
def test_categories_are_found_by_their_type(dtype):
    X, y = table(500)
    model = ours.DecisionTreeRegressor(categorical_features="from_dtype")
    assert model.fit(X.astype({"kind": dtype}), y).is_categorical_.tolist() == [False, True]
    assert model.fit(X[["x"]], y).is_categorical_ is None


def test_levels_are_looked_up_after_pickling_and_whatever_transformers_are_set_to_give():
    X, y = table(500, gaps=0.1)
    with config_context(transform_output="pandas"):
        model = ours.DecisionTreeRegressor(categorical_features=["kind"]).fit(X, y)
        np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(X), y)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_allclose(model.predict(X.to_numpy()), y)


@pytest.mark.filterwarnings("error")
def test_unchecked_input_is_matched_by_its_own_names():
    X, y = table(500)
    model = ours.DecisionTreeRegressor(categorical_features=[1]).fit(X, y)
    np.testing.assert_allclose(model.predict(X[["kind", "x"]], check_input=False), y)
    for other in (X.assign(more=1.0).to_numpy(), X.add_prefix("new ")):
        model.fit(other, y, check_input=False)
        np.testing.assert_allclose(model.predict(other, check_input=False), y)


def test_rare_and_unused_levels_of_a_long_table_get_their_codes():
    (X, y), n_rare = table(600_000), 200  # long enough to be encoded on threads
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
