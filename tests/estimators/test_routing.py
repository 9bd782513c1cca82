"""scikit-learn's metadata routing, through pipelines and searches."""

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hornbeam

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
NUMBERS = RANDOM.poisson(np.exp(X[:, 0])) + 1
LABELS = NUMBERS > 2
GIVEN = {
    "sample_weight": RANDOM.uniform(0.1, 3, 120),
    "frequency": RANDOM.integers(1, 4, 120),
    "groups": np.arange(120) // 6,
    "exposure": RANDOM.uniform(0.2, 2, 120),
    "event": RANDOM.random(120) < 0.7,
}
CASES = [
    (hornbeam.DecisionTreeClassifier(prune="cv", cv=3), LABELS, ["groups"]),
    (hornbeam.DecisionTreeRegressor(prune="holdout"), NUMBERS, ["groups"]),
    (hornbeam.ID3Classifier(), LABELS, []),
    (hornbeam.ConditionalTreeRegressor(), NUMBERS, []),
    (hornbeam.AutoTreeClassifier(guide=None), LABELS, ["groups"]),
    (hornbeam.TunedTreeRegressor(cv=2), NUMBERS, ["groups"]),
    (hornbeam.RateTree(prune="cv", cv=3), NUMBERS, ["groups", "exposure"]),
    (hornbeam.SurvivalTree(prune="cv", cv=3), NUMBERS, ["groups", "event"]),
]


@pytest.fixture(autouse=True)
def routing(one_deal_of_folds):
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize(("model", "y", "own"), CASES, ids=lambda each: type(each).__name__)
def test_a_search_over_a_pipeline_scores_as_a_loop_by_hand_does(model, y, own):
    given = {name: GIVEN[name] for name in ("sample_weight", "frequency", *own)}
    model = clone(model).set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
    folds = GroupKFold(2) if "groups" in own else KFold(2)
    pipeline = make_pipeline(FunctionTransformer(np.negative), model)
    grid = {f"{pipeline.steps[-1][0]}__max_depth": [2]}
    search = GridSearchCV(pipeline, grid, cv=folds, error_score="raise").fit(X, y, **given)

    model.set_params(max_depth=2)
    assert search.best_estimator_[-1].tree_ == clone(model).fit(-X, y, **given).tree_
    for at, (train, test) in enumerate(folds.split(X, y, given.get("groups"))):
        model.fit(-X[train], y[train], **{name: x[train] for name, x in given.items()})
        scored = {name: x[test] for name, x in given.items() if name != "groups"}
        expected = model.score(-X[test], y[test], **scored)
        assert search.cv_results_[f"split{at}_test_score"][0] == expected


def test_groups_for_the_splitter_need_no_request():
    for model in (hornbeam.DecisionTreeClassifier(), hornbeam.C45Classifier()):
        found = cross_validate(
            model, X, LABELS, cv=GroupKFold(), params={"groups": GIVEN["groups"]}
        )
        assert found["test_score"].mean() > 0.55


def test_a_keyword_can_be_routed_under_another_name():
    model = hornbeam.RateTree(max_depth=2).set_fit_request(exposure="years")
    routed = make_pipeline(model).fit(X, NUMBERS, years=GIVEN["exposure"])[-1]
    assert routed.tree_.exposure[0, 0] == pytest.approx(GIVEN["exposure"].sum())


@pytest.mark.parametrize("name", ["children_left", "feature"])
def test_the_arrays_that_a_tree_lacks_name_the_other_import(name):
    tree = hornbeam.DecisionTreeClassifier().fit(X, LABELS).tree_
    with pytest.raises(AttributeError, match=rf"'{name}'.*hornbeam\.sklearn"):
        getattr(tree, name)
    with pytest.raises(AttributeError, match="has no attribute 'n_leafs'"):
        _ = tree.n_leafs
