"""The classes of `hornbeam.sklearn` against scikit-learn's own, on any version of it."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn import tree as theirs
from sklearn.utils.estimator_checks import check_estimator

import hornbeam
from hornbeam import sklearn as ours

NAMES = ours.__all__
names = pytest.mark.parametrize("name", NAMES)
ARRAYS = "children_left children_right feature threshold n_node_samples".split()  # noqa: SIM905


def table(seed, name, n_rows=300):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    y = X[:, 0] + np.sin(3 * X[:, 1]) + random.normal(size=n_rows)
    return X, np.digitize(y, [-0.5, 0.5]) if "Class" in name else np.exp(y / 3), random


def pair(name, **parameters):
    return getattr(ours, name)(**parameters), getattr(theirs, name)(**parameters)


def assert_same_structure(one, other):
    for array in ARRAYS:
        np.testing.assert_array_equal(getattr(one, array), getattr(other, array), array)
    for array in ("value", "impurity", "weighted_n_node_samples"):
        np.testing.assert_allclose(getattr(one, array), getattr(other, array), 1e-7, 1e-10)
    is_split = one.feature >= 0
    assert (one.missing_go_to_left == other.missing_go_to_left)[is_split].all()
    assert one.max_depth == other.max_depth


@names
def test_it_is_a_subclass_with_the_same_parameters(name):
    mine, original = getattr(ours, name), getattr(theirs, name)
    assert issubclass(mine, original)
    assert inspect.signature(mine) == inspect.signature(original)
    assert list(inspect.signature(mine.fit).parameters) == [
        *inspect.signature(original.fit).parameters
    ]


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from(NAMES),
    st.sampled_from([{}, {"max_leaf_nodes": 7}, {"ccp_alpha": 0.004}, {"max_depth": 3}]),
    st.booleans(),
)
def test_without_ties_the_arrays_are_the_same(seed, name, limits, is_other_criterion):
    X, y, random = table(seed, name)
    weights = random.uniform(0.5, 2, len(y))
    if is_other_criterion:
        limits = limits | {"criterion": "entropy" if "Class" in name else "poisson"}
    mine, original = (
        each.fit(X, y, weights)
        for each in pair(name, min_samples_leaf=25, min_impurity_decrease=1e-9, **limits)
    )
    assert_same_structure(mine.tree_, original.tree_)
    new = np.where(random.random(X.shape) < 0.2, np.nan, X)  # gaps that training never saw
    assert (mine.apply(new) == original.apply(new)).all()
    np.testing.assert_allclose(mine.feature_importances_, original.feature_importances_, atol=1e-9)


@names
@pytest.mark.parametrize(
    "form", [np.asarray, csr_matrix, lambda X: pd.DataFrame(X).add_prefix("c")]
)
def test_the_fitted_attributes_are_the_same(name, form):
    X, y, _ = table(0, name)
    y = np.array(["a", "bb", "c"])[y] if "Class" in name else y
    mine, original = (vars(each.fit(form(X), y)) for each in pair(name, max_depth=2))
    assert mine.keys() == original.keys()
    assert_same_structure(mine.pop("tree_"), original["tree_"])
    for key, value in mine.items():
        assert type(value) is type(original[key]), key
        assert repr(value) == repr(original[key])


@names
def test_their_builders_grow_nothing(name, monkeypatch):
    for builder in ("DepthFirstTreeBuilder", "BestFirstTreeBuilder"):
        monkeypatch.delattr(theirs._classes, builder)
    X, y, _ = table(1, name)
    assert getattr(ours, name)().fit(X, y).score(X, y) == 1
    assert getattr(ours, name)(max_leaf_nodes=5).fit(X, y).get_n_leaves() == 5


@names
@pytest.mark.parametrize(
    ("parameters", "spoil"),
    [
        ({"max_depth": 0}, lambda X, y: (X, y)),
        ({"criterion": "best"}, lambda X, y: (X, y)),
        ({"monotonic_cst": [1]}, lambda X, y: (X, y)),
        ({}, lambda X, y: (X, y[1:])),
        ({}, lambda X, y: (X, None)),
        ({}, lambda X, y: (X[:, 0], y)),
        ({}, lambda X, y: ({"a": X[:, 0]}, y)),
        ({}, lambda X, y: (X * np.inf, y)),
        ({}, lambda X, y: (np.full(X.shape, "text"), y)),
        ({}, lambda X, y: (X, y * np.nan)),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_gets_their_error(name, parameters, spoil):
    errors = []
    for model in pair(name, **parameters):
        with pytest.raises((ValueError, TypeError)) as raised:
            model.fit(*spoil(*table(2, name)[:2]))
        errors.append((raised.type, str(raised.value)))
    assert errors[0] == errors[1]


@names
@pytest.mark.filterwarnings("ignore")
def test_it_passes_every_check_that_theirs_passes(name):
    mine, original = (
        {x["check_name"] for x in check_estimator(each, on_fail=None) if x["status"] == "failed"}
        for each in pair(name)
    )
    assert mine <= original


@names
def test_it_pickles_and_our_own_functions_take_it(name):
    X, y, _ = table(3, name)
    model = pickle.loads(pickle.dumps(getattr(ours, name)(max_depth=2).fit(X, y)))
    assert type(model) is getattr(ours, name)
    assert [rule.leaf for rule in hornbeam.rules(model)] == [3, 4, 5, 6]
    assert hornbeam.explain(model, X[0]).prediction == model.predict(X[:1])[0]
    with pytest.raises(hornbeam.HornbeamError, match="not fitted"):
        hornbeam.rules(getattr(ours, name)())
    with pytest.raises(TypeError, match=r"hornbeam\.from_sklearn"):
        hornbeam.rules(getattr(theirs, name)().fit(X, y))


@pytest.mark.parametrize(
    ("n_rows", "fraction", "own", "dropped_in"),
    [(150, 0.3, 45, 45), (150, 0.1 + 0.2, 46, 46), (100, 0.07, 7, 8), (100, 0.071, 8, 8)],
)
def test_the_least_weight_of_a_leaf_is_not_rounded_away(n_rows, fraction, own, dropped_in):
    X, y = np.arange(n_rows)[:, None], np.arange(n_rows) == 0
    limits = {"min_weight_fraction_leaf": fraction, "max_depth": 1}
    assert hornbeam.DecisionTreeClassifier(**limits).fit(X, y).tree_.rows[1] == own
    for model in pair("DecisionTreeClassifier", **limits):
        assert model.fit(X, y).tree_.n_node_samples[1] == dropped_in
