"""The tools that expect a scikit-learn tree, each given ours as it is."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn import ensemble, inspection
from sklearn import tree as theirs
from sklearn.datasets import load_diabetes, load_wine
from support import program

from hornbeam import sklearn as ours

# skl2onnx 1.20 imports two classes that scikit-learn 1.10 dropped. Trees have no use for them.
STAND_INS = """
from sklearn import linear_model
for name in ("PassiveAggressiveClassifier", "PassiveAggressiveRegressor"):
    vars(linear_model).setdefault(name, type(name, (), {}))
"""


@pytest.fixture(params=ours.__all__)
def fitted(request):
    """Our model, scikit-learn's with the same splits, and their rows."""
    load = load_wine if "Class" in request.param else load_diabetes
    X, y = load(return_X_y=True)
    weights = np.random.default_rng(0).uniform(1, 2, len(y))  # which leave no ties
    limits = {"max_depth": 2, "min_samples_leaf": 20}
    models = (getattr(each, request.param)(**limits).fit(X, y, weights) for each in (ours, theirs))
    return *models, X, y


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


def test_their_text_and_pictures(fitted):
    mine, original, *_ = fitted
    assert theirs.export_text(mine) == theirs.export_text(original)
    assert theirs.export_graphviz(mine) == theirs.export_graphviz(original).replace(
        "-0.0\\", "0.0\\"
    )
    drawn = [
        [box.get_text() for box in theirs.plot_tree(each, ax=plt.subplots()[1], impurity=False)]
        for each in (mine, original)
    ]
    plt.close("all")
    assert drawn[0] == drawn[1] != []


def test_shap(fitted):
    import shap

    mine, original, X, _ = fitted
    found = shap.TreeExplainer(mine)(X)
    np.testing.assert_allclose(found.values, shap.TreeExplainer(original)(X).values, atol=1e-9)
    np.testing.assert_allclose(found.base_values + found.values.sum(1), outputs(mine, X), atol=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_dtreeviz(fitted):
    import dtreeviz

    program("dot")
    mine, _, X, y = fitted
    names = [f"column{at}" for at in range(X.shape[1])]
    shown = dtreeviz.model(mine, X, y, feature_names=names, target_name="y")
    assert names[mine.tree_.feature[0]] in shown.view(fancy=False).svg()
    assert names[mine.tree_.feature[0]] in shown.explain_prediction_path(X[0])
    plt.close("all")


def test_skl2onnx(fitted):
    exec(STAND_INS)
    import onnxruntime
    import skl2onnx

    mine, _, X, _ = fitted
    X = X.astype(np.float32)
    options = {"zipmap": False} if hasattr(mine, "classes_") else None
    graph = skl2onnx.to_onnx(mine, X[:1], options=options).SerializeToString()
    found = onnxruntime.InferenceSession(graph).run(None, {"X": X})[-1]
    np.testing.assert_allclose(found.squeeze(), outputs(mine, X), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("order", ["skl2onnx, hornbeam.sklearn", "hornbeam.sklearn, skl2onnx"])
def test_skl2onnx_knows_the_classes_whichever_is_imported_first(order):
    code = (
        f"import {order}; print(skl2onnx.get_model_alias(hornbeam.sklearn.DecisionTreeRegressor))"
    )
    said = subprocess.check_output([sys.executable, "-c", STAND_INS + code], text=True)
    assert said == "HornbeamDecisionTreeRegressor\n"


def test_skops(fitted):
    import skops.io

    mine, original, X, _ = fitted
    data, usual = skops.io.dumps(mine), skops.io.get_untrusted_types(data=skops.io.dumps(original))
    own = f"hornbeam.sklearn.{type(mine).__name__}"
    assert set(skops.io.get_untrusted_types(data=data)) == {own, *usual}
    again = skops.io.loads(data, trusted=[own, *usual])
    assert type(again) is type(mine)
    assert (outputs(again, X) == outputs(mine, X)).all()


def test_partial_dependence_by_recursion():
    X, y = load_diabetes(return_X_y=True)
    mine, original = (
        inspection.partial_dependence(
            each.DecisionTreeRegressor(max_depth=3).fit(X, y), X, [2], method="recursion"
        ).average
        for each in (ours, theirs)
    )
    assert np.ptp(mine) > 10
    np.testing.assert_allclose(mine, original)


@pytest.mark.parametrize("name", ["Bagging", "AdaBoost", "Voting", "Stacking"])
@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_ensembles(name, task):
    X, y = (load_wine if task == "Classifier" else load_diabetes)(return_X_y=True)
    scores, kind = [], getattr(ensemble, name + task)
    for module in (ours, theirs):
        tree = getattr(module, f"DecisionTree{task}")(max_depth=2, random_state=0)
        model = (
            kind([("a", tree)]) if name in ("Voting", "Stacking") else kind(tree, random_state=0)
        )
        scores.append(model.fit(X, y).score(X, y))
        assert {type(each) for each in model.estimators_} == {type(tree)}
    assert scores[0] == pytest.approx(scores[1], abs=0.03)


def test_a_forest_can_be_given_our_trees():
    X, y = load_wine(return_X_y=True)
    forest = ensemble.RandomForestClassifier(40, oob_score=True, random_state=0)
    forest.estimator = ours.DecisionTreeClassifier()
    assert forest.fit(X, y).oob_score_ > 0.9
    assert {type(each) for each in forest.estimators_} == {ours.DecisionTreeClassifier}
    assert len({each.tree_.feature[0] for each in forest.estimators_}) > 3
