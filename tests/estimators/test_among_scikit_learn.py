"""Every estimator passes scikit-learn's checks and works inside its meta-estimators."""

from unittest import SkipTest

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.feature_selection import RFE
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from slow_pruning import noisy_table
from support import example_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor

ESTIMATORS = [
    getattr(hornbeam, name)(**({"cv": 2} if name.startswith("Tuned") else {}))  # for speed
    for name in hornbeam.__all__
    if name.endswith(("Classifier", "Regressor"))
]
classifiers = pytest.mark.parametrize("model", list(filter(is_classifier, ESTIMATORS)), ids=repr)


def expected_failures(estimator):
    """As for scikit-learn's forests, a row of weight 2 is not two rows to resample."""
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    counts_rows = type(estimator).__name__.startswith(("Auto", "Conditional", "Survival"))
    return dict.fromkeys(checks * counts_rows, "leaves and tests of chance count rows")


@pytest.mark.filterwarnings("ignore::hornbeam.UnknownCategoryWarning", "ignore:Using .* folds")
@parametrize_with_checks(
    [*ESTIMATORS, hornbeam.RateTree(), hornbeam.SurvivalTree()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check, monkeypatch, one_deal_of_folds):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    try:
        check(estimator)
    except SkipTest as reason:  # as it does for scikit-learn's own tree
        assert "does not have a decision_function" in str(reason)


@classifiers
def test_a_pipeline_passes_text_and_gaps_through(model, one_deal_of_folds):
    X, y = example_table("penguins", "species")
    scaled = make_column_transformer((StandardScaler(), ["body_mass_g"]), remainder="passthrough")
    pipeline = make_pipeline(scaled.set_output(transform="pandas"), model)
    assert cross_val_score(pipeline, X, y, cv=KFold(2, shuffle=True, random_state=0)).min() > 0.9


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_grid_search_in_two_processes(model):
    X, y = load_iris(return_X_y=True)
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(model, {"max_depth": [1, 3]}, cv=folds, n_jobs=2, error_score="raise")
    assert search.fit(X, y).best_params_ == {"max_depth": 3}
    assert search.best_score_ == cross_val_score(search.best_estimator_, X, y, cv=folds).mean()


@classifiers
def test_bagging(model, one_deal_of_folds):
    X, y = load_iris(return_X_y=True)
    assert BaggingClassifier(model, 3, random_state=0).fit(X, y).score(X, y) > 0.93


@classifiers
def test_boosting_improves_on_a_stump(model, one_deal_of_folds):
    X, y = load_iris(return_X_y=True)
    # A test's statistic is greatest where one class is parted off, however little that weighs.
    stump = clone(model).set_params(max_depth=2 if "Conditional" in repr(model) else 1)
    assert AdaBoostClassifier(stump, n_estimators=8, random_state=0).fit(X, y).score(X, y) > 0.9


def test_boosted_trees_are_those_of_scikit_learn():
    X, y, w = noisy_table(0, 200)
    ours = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=10).fit(X, y, w)
    theirs = AdaBoostClassifier(n_estimators=10, random_state=0).fit(X, y, w)
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@classifiers
def test_calibration_on_a_table_as_it_is(model, one_deal_of_folds):
    X, y = example_table("penguins", "species")
    calibrated = CalibratedClassifierCV(model, cv=KFold(2, shuffle=True, random_state=0)).fit(X, y)
    np.testing.assert_allclose(calibrated.predict_proba(X).sum(axis=1), 1)
    assert calibrated.score(X, y) > 0.9


def test_other_tools_that_take_a_tree():
    X, y, _ = noisy_table(0, 300, classify=False)
    model = DecisionTreeRegressor(max_depth=3).fit(X, y)
    assert RFE(model, n_features_to_select=2).fit(X, y).support_.tolist() == [1, 1, 0, 0]
    assert AdaBoostRegressor(model, random_state=0).fit(X, y).score(X, y) > model.score(X, y)
    curve = partial_dependence(model, X, [0], grid_resolution=5)["average"][0]
    assert curve[0] < curve[-1]


def test_groups_can_be_routed_through_a_pipeline():
    X, y, _ = noisy_table(0)
    groups, model = np.arange(len(y)) // 4, DecisionTreeClassifier(prune="cv", cv=GroupKFold(3))
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(clone(model).set_fit_request(groups=True))
        pipeline.fit(X, y, groups=groups)
    assert pipeline[0].tree_ == model.fit(X, y, groups=groups).tree_
