from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_kinds import fitted, penguins

from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.learners.recipe import recipe_of
from hornbeam.outcomes.base import STATISTICS
from hornbeam.tree.builder import Builder
from hornbeam.tree.conditions import Condition, cut_conditions, level_conditions
from hornbeam.tree.validation import first_fault

TABLES = {
    "classifier": penguins,
    "id3": penguins,
    "c45": lambda: [part[:255] for part in penguins("sex")],
}


@pytest.mark.parametrize("kind", ["classifier", "id3", "c45"])
def test_recounting_the_training_rows_changes_nothing(kind):
    model = fitted(kind)[0]
    builder = Builder.of(tree := model.tree_)
    builder.recount(recipe_of(model).encode(*TABLES[kind]()))
    again = builder.freeze(tree.profile)
    for name in STATISTICS:
        np.testing.assert_allclose(getattr(again, name), getattr(tree, name), rtol=1e-12)
    assert (
        replace(tree, **{name: getattr(again, name) for name in STATISTICS}, pruning_table=())
        == again
    )


@given(st.integers(0, 2**32), st.sampled_from(["gini", "squared_error", "absolute_error"]))
def test_after_any_steps_each_node_counts_the_rows_that_reach_it(seed, criterion):
    rng = np.random.default_rng(seed)
    X, y, w = rng.integers(0, 3, (40, 3)).astype(float), rng.integers(0, 3, 40), rng.random(40)
    X[rng.random(X.shape) < 0.1] = np.nan
    kind = DecisionTreeClassifier if criterion == "gini" else DecisionTreeRegressor
    model = kind(criterion=criterion, max_depth=2, categorical_features=[0]).fit(X, y, w)
    data, builder = recipe_of(model).encode(X, y, w), Builder.of(model.tree_)
    for step in rng.integers(0, 4, 6):
        node = int(rng.integers(builder.n_nodes))
        if step == 0:
            builder.collapse(node)
        elif step == 1:
            builder.split(node, cut_conditions(int(rng.integers(1, 3)), 0.5, None))
        elif step == 2:
            builder.split(node, level_conditions(0, [[0], [1, -1], [2]]))
        else:
            builder.graft(node, Builder.of(model.tree_))
    builder.recount(data)
    tree = builder.freeze(model.tree_.profile)

    assert first_fault(tree) in (None, "an empty node is split")
    paths = [tree.path(leaf) for leaf in tree.apply(X)]
    for node in range(tree.n_nodes):
        here = np.array([node in path for path in paths])
        assert tree.rows[node] == here.sum()
        if not here.any():
            assert tree.value[node].tolist() == tree.value[tree.parent[node]].tolist()
        elif criterion == "gini":
            assert tree.class_weights[node] == pytest.approx(np.bincount(y[here], w[here], 3))
        else:
            assert tree.mean[node, 0] == pytest.approx(np.average(y[here], weights=w[here]))
            variance = np.cov(y[here], aweights=w[here], ddof=0)
            assert tree.spread[node, 0] ** 2 == pytest.approx(variance, abs=1e-12)


def test_a_recount_has_class_weights_and_drops_absent_rows_and_shrinkage():
    (X, y), w = penguins(), np.arange(344) % 3
    model = DecisionTreeClassifier(max_depth=3, class_weight={"Chinstrap": 5})
    plain = model.fit(X, y, w).tree_
    builder = Builder.of(model.set_params(shrinkage=20).fit(X, y, w).tree_)
    builder.recount(recipe_of(model).encode(X, y, w))
    assert builder.freeze(plain.profile) == plain


def test_splitting_one_leaf_moves_no_blended_row_elsewhere():
    X, y = penguins()
    tree = (model := C45Classifier().fit(X, y)).tree_
    builder = Builder.of(tree)
    builder.split(tree.n_nodes - 1, cut_conditions(tree.schema.position("year"), 2008, None))
    builder.recount(recipe_of(model).encode(X, y))
    assert (tree.rows % 1).any()
    np.testing.assert_allclose(builder.freeze(tree.profile).rows[:-2], tree.rows, rtol=1e-12)


@pytest.mark.parametrize(
    "conditions",
    [
        cut_conditions(0, 0.5, None),
        level_conditions(1, [[0], [1]]),
        cut_conditions(1, 0.5, None)[::-1],
        [Condition(1, high=0), Condition(1, 0, 1), Condition(1, low=1)],
    ],
)
def test_a_split_that_does_not_suit_its_column_is_refused(conditions):
    tree = DecisionTreeClassifier().fit({"a": ["p", "q"], "b": [0, 1]}, [0, 1]).tree_
    with pytest.raises(HornbeamError, match="A split of"):
        Builder.of(tree).split(1, conditions)
