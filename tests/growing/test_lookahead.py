import numpy as np
import pytest
from engine_paths import awkward_table, engine_path
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from support import real_table

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.tree.validation import first_fault

sizes = st.sampled_from([
    {"max_depth": 2},
    {"max_depth": 4, "min_samples_leaf": 4},
    {"max_leaf_nodes": 7},
    {"max_leaf_nodes": 6, "max_depth": 3, "min_weight_fraction_leaf": 0.05},
])  # fmt: skip


@given(
    st.integers(0, 2**32),
    st.sampled_from(["gini", "entropy", "squared_error"]),
    sizes,
    st.booleans(),
)
def test_never_worse_than_greedy_within_the_limits_and_repeatable(seed, criterion, size, costly):
    X, y, w, categorical = awkward_table(seed, criterion, most_rows=200)
    options = {"criterion": criterion, "categorical_features": categorical, **size}
    if criterion == "squared_error":
        greedy, y = DecisionTreeRegressor(**options), y - y[0]
    else:
        costly &= len(set(y)) > 1
        greedy = DecisionTreeClassifier(
            costs={(y.max(), y.min()): 4} if costly else None, **options
        )

    def loss(model):
        predicted = model.predict(X)
        if criterion == "squared_error":
            return w @ (predicted - y) ** 2
        return w @ (
            (predicted != y) * np.where(costly & (y == y.max()) & (predicted == y.min()), 4, 1)
        )

    model = clone(greedy).set_params(search="lookahead").fit(X, y, w)
    tree = model.tree_
    assert loss(model) <= loss(greedy.fit(X, y, w)) * (1 + 1e-9)
    assert first_fault(tree) is None
    assert tree.depth <= size.get("max_depth", 99)
    assert tree.n_leaves <= size.get("max_leaf_nodes", 99)
    assert tree.n_nodes == 1 or tree.rows.min() >= size.get("min_samples_leaf", 1)
    least = size.get("min_weight_fraction_leaf", 0) * tree.growth_weight[0]
    assert tree.growth_weight.min() >= least * (1 - 1e-9)
    assert (np.asarray(model.decision_path(X).sum(axis=0)).ravel() == tree.rows).all()
    with engine_path("shared by threads"):
        assert model.set_params(n_jobs=2).fit(X[::-1], y[::-1], w[::-1]).tree_ == tree


def test_it_sees_through_a_decoy_and_says_by_how_much():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 400))
    y = a ^ b
    X = np.column_stack([np.where(rng.random(400) < 0.7, y, 1 - y), a, b])
    greedy_errors = (DecisionTreeClassifier(max_depth=2).fit(X, y).predict(X) != y).sum()
    model = DecisionTreeClassifier(max_depth=2, search="lookahead").fit(X, y)
    assert model.score(X, y) == 1
    assert model.tree_.lookahead_gain[0] == greedy_errors > 100


def test_banknote_at_depth_three_is_near_the_optimum_of_23_errors():
    X, y = real_table("banknote")
    errors = {
        search: (DecisionTreeClassifier(max_depth=3, search=search).fit(X, y).predict(X) != y).sum()
        for search in ("greedy", "lookahead")
    }
    assert errors["greedy"] == 84
    assert 23 <= errors["lookahead"] < 42


def test_it_needs_a_limit():
    with pytest.raises(HornbeamError, match="max_depth or max_leaf_nodes"):
        DecisionTreeClassifier(search="lookahead").fit([[0], [1]], [0, 1])
