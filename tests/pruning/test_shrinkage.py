from itertools import pairwise

import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_val_predict
from slow_pruning import noisy_table

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.pruning.shrinkage import AMOUNTS
from hornbeam.tree.validation import first_fault

both = pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])


@both
def test_each_step_is_divided_by_one_plus_the_amount_over_the_parents_weight(kind):
    X, y, w = noisy_table(0, classify=kind is DecisionTreeClassifier)
    plain, shrunk = kind().fit(X, y, w).tree_, kind(shrinkage=7).fit(X, y, w).tree_
    for node in range(plain.n_nodes):
        expected = plain.value[0] + sum(
            (plain.value[child] - plain.value[parent]) / (1 + 7 / plain.weight[parent])
            for parent, child in pairwise(plain.path(node))
        )
        np.testing.assert_allclose(shrunk.value[node], expected, atol=1e-12)
    np.testing.assert_array_equal(shrunk.threshold, plain.threshold)
    np.testing.assert_array_equal(shrunk.observed, plain.observed)
    assert first_fault(shrunk) is None


@both
def test_cv_takes_the_amount_of_least_held_out_loss(kind):
    classify = kind is DecisionTreeClassifier
    X, y, _ = noisy_table(1, 200, classify)
    truth, method = (np.eye(3)[y], "predict_proba") if classify else (y, "predict")
    held_out = [
        cross_val_predict(kind(shrinkage=a), X, y, cv=KFold(4), method=method) for a in AMOUNTS
    ]
    loss = [((each - truth) ** 2).sum() for each in held_out]
    chosen = kind(shrinkage="cv", cv=KFold(4)).fit(X, y)
    assert chosen.tree_.settings.shrinkage == AMOUNTS[np.argmin(loss)] > 0
    expected = kind(shrinkage=AMOUNTS[np.argmin(loss)]).fit(X, y).tree_
    np.testing.assert_array_equal(chosen.tree_.value, expected.value)


def test_shrinkage_does_not_change_the_size_that_pruning_chooses():
    X, y, _ = noisy_table(2, 200, classify=False)
    plain, shrunk = (DecisionTreeRegressor(prune="cv", shrinkage=s).fit(X, y) for s in (0, "cv"))
    assert shrunk.apply(X).tolist() == plain.apply(X).tolist()


def test_cv_is_indifferent_to_the_scale_of_the_weights():
    X, y, w = noisy_table(3, classify=False)
    light, heavy = (DecisionTreeRegressor(shrinkage="cv").fit(X, y, w * by) for by in (1, 1000))
    np.testing.assert_allclose(heavy.predict(X), light.predict(X))
