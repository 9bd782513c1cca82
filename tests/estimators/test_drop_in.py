"""A program written for scikit-learn's trees runs, and gets the same answers."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import tree as reference
from sklearn.exceptions import NotFittedError
from slow_pruning import CRITERIA, IS_RECENT, groups_of, noisy_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError

CLASSIFIER, REGRESSOR = "DecisionTreeClassifier", "DecisionTreeRegressor"
both = pytest.mark.parametrize("name", [CLASSIFIER, REGRESSOR])


def table_for(name, seed=5, n_rows=400):
    X, y, w = noisy_table(seed, n_rows, classify=name == CLASSIFIER)
    return X, (y if name == CLASSIFIER else np.exp(y / 2)), w


def fit_both(name, X, y, w=None, **parameters):
    """Scikit-learn picks at random among the tied splits of tiny nodes, and splits pure nodes
    whose weights leave a rounding error. The two limits here keep both out.
    """
    parameters = {"min_samples_leaf": 8, "min_impurity_decrease": 1e-9} | parameters
    return [getattr(library, name)(**parameters).fit(X, y, w) for library in (hornbeam, reference)]


def assert_same_model(ours, theirs, X):
    assert groups_of(ours.apply(X)) == groups_of(theirs.apply(X))
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)
    for method in ("predict", "predict_proba"):
        if hasattr(theirs, method):
            own, other = getattr(ours, method)(X), getattr(theirs, method)(X)
            assert type(own) is type(other)
            np.testing.assert_allclose(own, other, atol=1e-12, strict=True)


@both
def test_every_parameter_is_there_with_its_default(name):
    ours, theirs = (getattr(library, name)().get_params() for library in (hornbeam, reference))
    theirs.pop("categorical_features", None)  # ours is "auto", since text needs no declaring
    assert {parameter: ours[parameter] for parameter in theirs} == theirs


@both
def test_every_method_and_attribute_is_there(name):
    X, y, _ = table_for(name)
    ours, theirs = fit_both(name, pd.DataFrame(X, columns=list("abcd")), y)
    public = {each for each in dir(theirs) if not each.startswith("_")}
    # The regressor inherits a `class_weight` that it cannot be given.
    assert public - set(dir(ours)) <= ({"class_weight"} if name == REGRESSOR else set())
    for each in public & set(dir(ours)):
        own, other = getattr(ours, each), getattr(theirs, each)
        if inspect.ismethod(other):
            wanted = list(inspect.signature(other).parameters)
            assert list(inspect.signature(own).parameters)[: len(wanted)] == wanted, each
        elif each.endswith("_") and each not in ("tree_", "feature_importances_"):
            np.testing.assert_array_equal(own, other, err_msg=each, strict=True)


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"max_depth": 3},
        {"max_leaf_nodes": 11},
        {"max_leaf_nodes": 11, "max_depth": 4},
        {"min_samples_split": 0.2},
        {"min_samples_leaf": 0.07},
        {"min_weight_fraction_leaf": 0.05},
        {"min_impurity_decrease": 0.004},
    ],
    ids=str,
)
@pytest.mark.parametrize("criterion", [*CRITERIA, "log_loss"])
def test_the_same_tree_on_data_without_ties(criterion, limits):
    name = CLASSIFIER if criterion in ("gini", "entropy", "log_loss") else REGRESSOR
    X, y, w = table_for(name)
    assert_same_model(*fit_both(name, X, y, w, criterion=criterion, **limits), X)


@both
def test_the_same_tree_with_gaps(name):
    X, y, w = table_for(name)
    X[np.random.default_rng(0).random(X.shape) < 0.15] = np.nan
    ours, theirs = fit_both(name, X, y, w, max_depth=3)
    assert groups_of(ours.apply(X)) == groups_of(theirs.apply(X))
    if IS_RECENT:
        assert_same_model(ours, theirs, X)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 3.5, 2: 0.2}, {1: 4}], ids=str)
def test_class_weight(class_weight):
    X, y, w = table_for(CLASSIFIER)
    assert_same_model(*fit_both(CLASSIFIER, X, y, w, class_weight=class_weight), X)


@both
def test_several_targets(name):
    X, y, w = table_for(name)
    ours, theirs = fit_both(name, X, np.stack([y, np.roll(y, 1)], axis=1), w)
    assert ours.n_outputs_ == 2
    assert_same_model(ours, theirs, X)


@both
@pytest.mark.parametrize("directions", [[1, 0, 0, 0], [1, -1, 0, 1], [1, 1, 1, 1]], ids=str)
def test_monotonic_constraints(name, directions):
    X, y, w = table_for(name)
    y = y > 0 if name == CLASSIFIER else y
    ours, theirs = fit_both(name, X, y, w, monotonic_cst=directions)
    assert_same_model(ours, theirs, X)
    output = ours.predict if name == REGRESSOR else lambda X: ours.predict_proba(X)[:, 1]
    for direction, step in zip(directions, np.eye(4), strict=True):
        assert (direction * (output(X + step / 3) - output(X)) >= 0).all()


def test_decision_path_and_log_probabilities():
    X, y, w = table_for(CLASSIFIER)
    ours, theirs = fit_both(CLASSIFIER, X, y, w)
    own, other = ours.decision_path(X), theirs.decision_path(X)
    assert sparse.issparse(own)
    # Nodes are numbered differently, so compare the set of rows that passes each.
    assert sorted(own.toarray().T.tolist()) == sorted(other.toarray().T.tolist())
    assert (own[np.arange(len(X)), ours.apply(X)] == 1).all()
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X))


@pytest.mark.parametrize("max_features", [None, 3, 0.6, "sqrt", "log2"])
def test_max_features_is_resolved_alike(max_features):
    ours, theirs = fit_both(CLASSIFIER, *table_for(CLASSIFIER), max_features=max_features)
    assert ours.max_features_ == theirs.max_features_


@both
@pytest.mark.parametrize("chance", [{"max_features": 1}, {"splitter": "random"}], ids=str)
def test_random_trees_follow_their_seed_and_still_fit_every_row(name, chance):
    X, y, _ = table_for(name, n_rows=100)
    models = [getattr(hornbeam, name)(random_state=seed, **chance).fit(X, y) for seed in range(20)]
    again = getattr(hornbeam, name)(random_state=0, n_jobs=2, **chance).fit(X[::-1], y[::-1])
    assert again.tree_ == models[0].tree_
    assert len({(each.tree_.column[0], each.tree_.threshold[0]) for each in models}) >= 4
    assert all(each.score(X, y) == pytest.approx(1) for each in models)


def test_a_random_state_object_is_drawn_from():
    X, y, _ = table_for(CLASSIFIER)
    model = DecisionTreeClassifier(splitter="random", random_state=np.random.RandomState(0))
    assert model.fit(X, y).tree_ != model.fit(X, y).tree_


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_input(form):
    X, y, _ = table_for(CLASSIFIER)
    X[X < 2] = 0
    dense, model = DecisionTreeClassifier().fit(X, y), DecisionTreeClassifier().fit(form(X), y)
    assert model.tree_ == dense.tree_
    assert model.predict(form(X)).tolist() == dense.predict(X).tolist()


def test_a_sparse_matrix_too_large_to_make_dense_is_refused():
    with pytest.raises(HornbeamError, match=r"74\.5 GiB as a dense table, and the limit is 4 GiB"):
        DecisionTreeRegressor().fit(sparse.csr_array((10**5, 10**5)), np.zeros(10**5))


@pytest.mark.parametrize("listed", [[1], ["code"], [False, True], np.array([1])], ids=str)
def test_the_forms_of_categorical_features(listed):
    X = pd.DataFrame({"size": [1.0] * 6, "code": [0, 1, 2, 0, 1, 2]})
    model = DecisionTreeClassifier(categorical_features=listed).fit(X, [0, 1, 0, 0, 1, 0])
    assert (model.is_categorical_.tolist(), model.get_n_leaves()) == ([False, True], 2)


@pytest.mark.parametrize(
    "labels",
    [["b", "a"], [True, False], [7, -1], [2.0, 1.0], np.array([3, 1], "u1"), np.array(["b", "a"])],
    ids=repr,
)
@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_labels_come_back_in_the_same_type(labels, form):
    X = [[0], [1]]
    ours, theirs = fit_both(CLASSIFIER, X, form(labels), min_samples_leaf=1)
    np.testing.assert_array_equal(ours.classes_, theirs.classes_, strict=True)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "predict_log_proba", "apply", "decision_path"]
)
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(DecisionTreeClassifier(), method)([[0]])


@pytest.mark.parametrize(
    "given",
    [
        {"criterion": "squared_error"},
        {"splitter": "worst"},
        {"max_depth": 0},
        {"max_depth": 2.0},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.5},
        {"min_weight_fraction_leaf": 0.6},
        {"max_features": "auto"},
        {"max_leaf_nodes": 1},
        {"min_impurity_decrease": -1},
        {"ccp_alpha": float("nan")},
        {"random_state": "seed"},
        {"class_weight": "even"},
        {"class_weight": {0: -1}},
        {"class_weight": {0: 1e308, 1: 1e308}},
        {"monotonic_cst": [2]},
        {"monotonic_cst": [1, 1]},
        {"categorical_features": "x0"},
        {"thresholds": "nice"},
        {"prune": True},
        {"prune_by": "gini"},
        {"search": "lookahead"},
        {"shrinkage": -1},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(given):
    with pytest.raises(HornbeamError, match=next(iter(given))):
        DecisionTreeClassifier(**given).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    "parameter", ["max_depth", "max_leaf_nodes", "min_samples_split", "min_samples_leaf"]
)
def test_a_huge_limit_is_just_a_limit(parameter):
    model = DecisionTreeClassifier(**{parameter: 2**63 - 1}).fit([[0], [1]], [0, 1])
    assert model.get_n_leaves() == (2 if parameter.startswith("max") else 1)


def test_dask_tells_two_fits_with_equal_parameters_apart():
    from dask.base import tokenize

    one, other = (DecisionTreeClassifier().fit([[0], [1]], y) for y in ([0, 1], [1, 0]))
    assert tokenize(one) != tokenize(other)


def test_a_tree_takes_no_new_attribute():
    with pytest.raises(AttributeError):
        DecisionTreeClassifier().fit([[0], [1]], [0, 1]).tree_.label = "mine"
