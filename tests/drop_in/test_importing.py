"""`from_sklearn`, against the predictions of the model that it was given."""

import pickle
import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest
import sklearn
from cli_support import run
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.datasets import load_diabetes, load_iris
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import hornbeam
from hornbeam import HornbeamError, NotTrainingDataWarning, from_sklearn
from hornbeam.presentation.terminal import Screen
from hornbeam.rendering.drift import check_text
from hornbeam.tree.float32 import float32_cuts

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
MODELS = [
    DecisionTreeClassifier(),
    DecisionTreeClassifier(criterion="log_loss", max_leaf_nodes=6, class_weight="balanced"),
    DecisionTreeClassifier(max_depth=3, class_weight={0: 0.1, 1: 3}, ccp_alpha=0.01),
    ExtraTreeClassifier(min_samples_leaf=0.05),
    DecisionTreeRegressor(min_samples_leaf=3),
    DecisionTreeRegressor(criterion="poisson", max_depth=4),
]


def iris():
    X, y = load_iris(return_X_y=True, as_frame=True)
    return X.set_axis(["sl", "sw", "pl", "pw"], axis=1), y.rename("species")


def near_the_cuts(model, X, random):
    """Rows with gaps, and with cells at each threshold and where float32 rounds the other way."""
    rows, structure = X[random.integers(len(X), size=400)], model.tree_
    for at in range(X.shape[1]):
        cuts = structure.threshold[(structure.feature == at) & np.isfinite(structure.threshold)]
        step = np.spacing(cuts.astype(np.float32)).astype(float)
        near = np.concatenate([cuts + step * quarters / 4 for quarters in range(-4, 5)])
        near = np.concatenate([near, np.nextafter(near, 1e30), np.nextafter(near, -1e30), [np.nan]])
        rows[:, at] = np.where(random.random(400) < 0.6, random.choice(near, 400), rows[:, at])
    return rows


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.sampled_from(MODELS), st.booleans(), st.booleans(), st.booleans())
def test_it_predicts_the_same_on_every_row(seed, model, has_gaps, is_weighted, with_rows):
    random = np.random.default_rng(seed)
    X = random.normal(size=(80, 3)).round(1) * [1, 1e9, 1e-3]
    y = (X[:, 0] > 0) + random.integers(2, size=80)
    X[random.random(X.shape) < 0.2 * has_gaps] = np.nan
    weights = random.integers(4, size=80) / 3 if is_weighted else None
    model.set_params(random_state=0).fit(X, y, weights)
    # Up to 1.7, scikit-learn can count a row with a gap on the side that it does not go to.
    with_rows &= not (has_gaps and sklearn.__version__.startswith(("1.6", "1.7")))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "$^" if with_rows else ".* are estimates")
        tree = from_sklearn(model, X, y, weights) if with_rows else from_sklearn(model)
    tree, rows = pickle.loads(pickle.dumps(tree)), near_the_cuts(model, X, random)
    assert tree.predict(rows).tolist() == model.predict(rows).tolist()
    assert (tree.n_leaves, tree.depth) == (model.get_n_leaves(), model.get_depth())
    if tree.classes:
        np.testing.assert_allclose(tree.predict_proba(rows), model.predict_proba(rows), atol=1e-11)
    table = pd.DataFrame(rows, columns=["x0", "x1", "x2"])
    said = duckdb.from_df(table).query("data", hornbeam.export_sql(tree, table="data")).df()
    assert said["prediction"].tolist() == model.predict(rows).tolist()


@given(st.floats(-1e38, 1e38))
def test_a_cut_is_the_last_number_that_rounds_to_the_left(threshold):
    cut = float32_cuts(np.array([threshold]))[0]
    assert float(np.float32(cut)) <= threshold < float(np.float32(np.nextafter(cut, np.inf)))


def test_it_reads_as_one_of_our_own():
    X, y = iris()
    model = DecisionTreeClassifier(max_depth=2).fit(X[["pl"]], y)
    tree = from_sklearn(model)
    assert "pl < 2.45 " in str(tree)  # to scikit-learn 2.45 is over its threshold of 2.449999988
    assert "pl <= 4.75 " in str(tree)
    assert model.predict(pd.DataFrame({"pl": [2.45, 4.75]})).tolist() == [1, 1]
    assert hornbeam.what_if(tree, {"pl": 1.4}, 1)[0].changes[0].new == 2.45


@pytest.mark.parametrize("with_rows", [False, True])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_every_output_takes_it(kind, with_rows, tmp_path):
    X, y = iris()
    model = kind(max_depth=3, random_state=0).fit(X, y)
    tree = from_sklearn(model, X, y) if with_rows else from_sklearn(model)
    hornbeam.save(tree, tmp_path / "tree.json")
    assert hornbeam.load(tmp_path / "tree.json") == tree
    hornbeam.write_report(tree, X, y, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "from scikit-learn" in page
    assert ("Training had no gaps" in page) == with_rows
    assert "<svg" in tree._repr_svg_()
    assert sum(each.rows for each in hornbeam.segments(tree)) == 150
    assert [each.chosen for each in hornbeam.candidate_splits(tree, X, y)].count(True) == 1
    assert hornbeam.to_sklearn(tree, X).predict(X).tolist() == model.predict(X).tolist()
    exec(hornbeam.export_python(tree), program := {})
    assert list(map(program["predict"], X.to_dict("records"))) == model.predict(X).tolist()
    result = hornbeam.check(tree, X, y)
    assert result.passed
    assert {each.out_of_range for each in result.columns} == {0.0 if with_rows else None}
    assert "out of range" in check_text(tree, result, Screen.for_strings())
    draft = hornbeam.edit(tree, X, y)
    draft.collapse(2)
    assert draft.tree.n_leaves == 2


def test_the_rows_give_names_and_the_statistics_of_our_own_tree():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    parameters = {"criterion": "absolute_error", "max_depth": 2}
    model = DecisionTreeRegressor(**parameters).fit(X.to_numpy(), y)
    tree, own = from_sklearn(model, X, y), hornbeam.DecisionTreeRegressor(**parameters).fit(X, y)
    assert (tree.schema.names, tree.targets[0].name) == (list(X), "target")
    for name in ("mean", "spread", "quartiles", "value", "rows"):
        np.testing.assert_allclose(getattr(tree, name), getattr(own.tree_, name))
    assert tree.profile == own.tree_.profile
    with pytest.warns(UserWarning, match="means and spreads are estimates"):
        assert "are estimates" in str(from_sklearn(model))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.3, 2: 7}])
def test_class_weights_are_undone_without_the_rows(class_weight):
    X, y = (each[20:] for each in iris())
    model = DecisionTreeClassifier(max_depth=2, class_weight=class_weight).fit(X, y)
    assert from_sklearn(model).class_rows[0].tolist() == [30, 50, 50]


def test_sample_weights_hide_the_counts_until_the_rows_are_given():
    X, y = iris()
    model = DecisionTreeClassifier(max_depth=2).fit(X, y, y + 1)
    with pytest.warns(UserWarning, match="counts of each class are estimates"):
        from_sklearn(model)
    for tree in (from_sklearn(model, X, y), from_sklearn(model, X, y, y + 1)):
        assert tree.class_rows[0].tolist() == [50, 50, 50]
        np.testing.assert_allclose(tree.class_weights[0], [50, 100, 150])


@pytest.mark.parametrize(
    "spoil", [lambda X, y: (X[1:], y[1:]), lambda X, y: (X, 2 - y), lambda X, y: (X, y + 1)]
)
def test_other_rows_change_no_count(spoil):
    X, y = iris()
    model = DecisionTreeClassifier(max_depth=2).fit(X, y)
    with pytest.warns(NotTrainingDataWarning):
        tree = from_sklearn(model, *spoil(X, y))
    assert (tree.class_rows == from_sklearn(model).class_rows).all()


@pytest.mark.parametrize(
    ("parameters", "labels", "weights"),
    [
        ({}, lambda y: np.roll(y, 60), None),
        ({}, lambda y: y, np.arange(150.0, 0, -1)),
        ({"monotonic_cst": [0, 0, 1, 1]}, lambda y: ~y, np.arange(150.0) + 1),
    ],
)
def test_other_labels_or_weights_are_noticed_in_a_weighted_tree(parameters, labels, weights):
    X, y = load_iris(return_X_y=True)
    model = DecisionTreeClassifier(max_depth=2, **parameters).fit(X, y == 2, np.arange(150) + 1)
    assert not from_sklearn(model, X, y == 2, np.arange(150) + 1).settings.guessed_statistics
    with pytest.warns(NotTrainingDataWarning):
        from_sklearn(model, X, labels(y == 2), weights)


def test_boolean_columns_stay_booleans(tmp_path):
    X, y = iris()
    X = pd.DataFrame({"wide": X["pw"] > 1.7, "short": X["pl"] < 2, "sl": X["sl"]})
    model = DecisionTreeClassifier(max_depth=3).fit(X, y)
    hornbeam.save(tree := from_sklearn(model, X, y), tmp_path / "tree.json")
    expected = model.predict(X).tolist()
    assert "short is True" in str(tree)
    assert tree.predict(X).tolist() == tree.predict(X.astype(float)).tolist() == expected
    said = duckdb.from_df(X).query("data", hornbeam.export_sql(tree)).df()
    assert said["prediction"].tolist() == expected
    X.to_csv(tmp_path / "rows.csv", index=False)
    printed = run("predict", tmp_path / "tree.json", tmp_path / "rows.csv").out
    assert list(map(int, printed.split()[1:])) == expected


@given(st.integers(2, 12), st.integers(0, 2), st.floats(1, 2), st.floats(2.01, 3))
def test_large_numbers_have_true_reasons_and_changes(power, places, low, high):
    X = [[round(each * 10**power, places)] for each in (low, high)]
    tree = from_sklearn(model := DecisionTreeClassifier().fit(X, [0, 1]), X, [0, 1])
    for label, row in enumerate(X):
        assert model.predict([[hornbeam.what_if(tree, row)[0].changes[0].new]]) == 1 - label
    condition = hornbeam.rules(tree)[0].conditions[0].removesuffix(", or missing")
    for whole in range(int(tree.threshold[0]) - 2, int(tree.threshold[0]) + 3):
        assert eval(condition, {"x0": whole}) == (model.predict([[whole]]) == 0)


def test_it_converts_back_however_fine_its_cuts():
    X, y = 20240101 + np.arange(4)[:, None], [0, 0, 1, 1]
    model = DecisionTreeClassifier().fit(X, y)
    assert (hornbeam.to_sklearn(from_sklearn(model, X, y)).predict(X) == model.predict(X)).all()


def test_a_boosters_splits_have_the_means_of_their_leaves():
    X, y = load_iris(return_X_y=True)
    model = ensemble.GradientBoostingClassifier(n_estimators=1).fit(X, y).estimators_[0, 1]
    with pytest.warns(UserWarning, match="estimates"):
        stump = hornbeam.prune(from_sklearn(model), max_leaf_nodes=2)
    for leaf in (1, 2):
        assert stump.value[leaf, 0] == pytest.approx(
            model.predict(X)[stump.apply(X) == leaf].mean()
        )


def test_a_near_tie_is_decided_as_there():
    model = DecisionTreeClassifier().fit([[0], [0]], ["a", "b"], [1, 1 + 1e-14])
    assert from_sklearn(model).predict([[0]]).tolist() == model.predict([[0]]).tolist() == ["b"]


def test_several_targets_constraints_and_the_members_of_ensembles():
    X, y = load_iris(return_X_y=True)
    both = np.stack([y, X[:, 0] > 6], axis=1)
    for model in (
        DecisionTreeClassifier(max_depth=3, class_weight="balanced").fit(X, both),
        DecisionTreeRegressor(max_depth=3).fit(X, both),
        DecisionTreeClassifier(monotonic_cst=[1, 1, 0, 0]).fit(X, y == 1),
        DecisionTreeClassifier().fit(X, y * 0),
        ensemble.RandomForestClassifier(1).fit(X, y).estimators_[0],
        ensemble.GradientBoostingClassifier(n_estimators=2).fit(X, y).estimators_[1, 1],
    ):
        with warnings.catch_warnings(action="ignore"):
            tree = from_sklearn(model)
        assert tree.predict(X).tolist() == model.predict(X).tolist()
        assert "all rows" in str(tree)


def test_what_is_no_fitted_tree_is_refused():
    X, y = iris()
    with pytest.raises(TypeError, match="from a pipeline its last step"):
        from_sklearn(make_pipeline(DecisionTreeClassifier()).fit(X, y))
    with pytest.raises(HornbeamError, match="not fitted"):
        from_sklearn(DecisionTreeClassifier())
    with pytest.raises(HornbeamError, match="y needs its X"):
        from_sklearn(DecisionTreeClassifier().fit(X, y), y=y)
    with pytest.raises(HornbeamError, match="pw"):
        from_sklearn(DecisionTreeClassifier().fit(X, y), X.drop(columns="pw"), y)
