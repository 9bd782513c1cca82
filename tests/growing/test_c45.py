import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slow_classics import assert_same_tree, c45_test, random_sample, samples, slow_c45, slow_chances
from support import example_table

from hornbeam import C45Classifier
from hornbeam.codes import Mark
from hornbeam.growing import c45
from hornbeam.growing.c45 import C45Grower
from hornbeam.learners.recipe import recipe_of
from hornbeam.tree.validation import first_fault

parameters = st.fixed_dictionaries(
    {
        "prune": st.sampled_from([True, True, False]),
        "confidence": st.sampled_from([0.25, 0.02, 0.5]),
        "min_cases": st.sampled_from([2, 1, 5]),
        "max_depth": st.sampled_from([None, None, 2]),
    }
)


@settings(max_examples=100)
@given(samples, parameters)
def test_the_tree_is_that_of_the_slow_version(sample, given):
    model = C45Classifier(**given).fit(sample.X, sample.y, sample.weights)
    slow = slow_c45(sample.cases, sample.levels, **given)
    assert first_fault(model.tree_) is None
    assert_same_tree(model.tree_, slow)
    expected = [slow_chances(slow, row, sample.levels, model.classes_) for row in sample.rows[:12]]
    np.testing.assert_allclose(model.predict_proba(sample.X[:12]), expected, atol=1e-12)


@settings(max_examples=50)
@given(samples)
def test_the_contest_at_a_node_has_the_slow_versions_figures(sample):
    model = C45Classifier().fit(sample.X, sample.y, sample.weights)
    rows = np.arange(0, len(sample.y), 2)
    shares = np.where(rows % 3, 1.0, 0.4)
    table = sample.cases
    cases = [(*table[at][:2], table[at][2] * part) for at, part in zip(rows, shares, strict=True)]
    data = recipe_of(model).encode(sample.X, sample.y, sample.weights)
    contest = C45Grower(data, model.tree_.settings).contest(rows, shares)
    for column in range(sample.X.shape[1]):
        expected = c45_test(table, cases, column, sample.levels, 2)
        assert contest.usable[column] == (expected is not None)
        if expected:
            gain, split_information, cut = expected
            assert contest.net_gain[column] == pytest.approx(gain, abs=1e-9)
            assert contest.split_information[column] == pytest.approx(split_information)
            assert contest.threshold[column] == cut or cut is None


def test_the_contest_on_the_golf_table():
    X, y = example_table("golf")
    model = C45Classifier().fit(X[:14], y[:14])
    contest = C45Grower(recipe_of(model).encode(X[:14], y[:14]), model.tree_.settings).contest(
        np.arange(14)
    )
    assert contest.gain[[0, 3]].round(3).tolist() == [0.247, 0.048]
    assert contest.split_information[[0, 3]].round(3).tolist() == [1.577, 0.985]
    assert contest.cut_penalty[1] == pytest.approx(math.log2(9) / 14)
    assert contest.usable.tolist() == [True, False, False, True]
    assert contest.eligible.tolist() == [True, False, False, False]
    assert contest.winner == 0


def test_pruning_resumes_when_shared_rows_outgrow_their_room(monkeypatch):
    answers, prune_some = [], c45.prune_some

    def noted(*arguments):
        answers.append(prune_some(*arguments))
        return answers[-1]

    monkeypatch.setattr(c45, "prune_some", noted)
    sample = random_sample(3, 200, gap_rate=0.5)
    tree = C45Classifier().fit(sample.X, sample.y).tree_
    assert any(answers)
    assert_same_tree(tree, slow_c45(sample.cases, sample.levels))


def test_a_row_with_a_gap_is_shared_by_the_known_weights():
    X = pd.DataFrame({"x": [1, 1, 1, 1, 1, 1, 9, 9, None]})
    model = C45Classifier().fit(X, list("aaaaaabba"))
    assert model.tree_.class_rows.tolist() == [[7, 2], [6.75, 0], [0.25, 2]]
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame({"x": [None]})), [[7 / 9, 2 / 9]])


def test_an_empty_leaf_predicts_as_its_parent():
    X = pd.DataFrame(
        {"shape": ["round"] * 9 + ["flat"] * 30, "colour": [*"rrrrbbbbb", *"rbg" * 10]}
    )
    model = C45Classifier().fit(X, [*"xxxxyyyyy", *"z" * 30])
    unseen = pd.DataFrame({"shape": ["round"], "colour": ["g"]})
    assert model.tree_.weight[model.apply(unseen)] == 0
    np.testing.assert_allclose(model.predict_proba(unseen), [[4 / 9, 5 / 9, 0]])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("tenths", range(1, 30))
def test_the_threshold_is_a_value_that_the_table_holds(tenths, dtype):
    """The midpoint itself is held, by rows that went down another branch."""
    low, middle, high = ((tenths + step) / 10 for step in range(3))
    X = np.array([[0, low]] * 4 + [[0, high]] * 4 + [[1, low], [1, middle], [1, high]] * 9, dtype)
    tree = C45Classifier().fit(X, [0] * 4 + [1] * 4 + [2] * 27).tree_
    assert tree.column[:2].tolist() == [0, 1]
    assert tree.threshold[1] == dtype(middle)


def test_weights_count_as_cases():
    X, y = [[1], [2], [3]], [0, 1, 1]
    assert C45Classifier().fit(X, y).get_n_leaves() == 1
    assert C45Classifier().fit(X, y, [5, 5, 5]).get_n_leaves() == 2


def test_weights_too_light_to_split_get_a_warning():
    X, y = example_table("golf")
    with pytest.warns(UserWarning, match=r"add up to only 2\.8,"):
        assert C45Classifier().fit(X, y, np.full(28, 0.1)).get_n_leaves() == 1


def test_weights_that_add_up_to_one_are_shares():
    X, y = example_table("penguins", "species")
    shares, plain = C45Classifier().fit(X, y, 1 / len(y)), C45Classifier().fit(X, y)
    np.testing.assert_allclose(shares.tree_.class_weights, plain.tree_.class_weights)


def test_a_raised_subtree_is_marked():
    """A node tests another column than it did before pruning only if a subtree was raised."""
    X, y = example_table("penguins", "sex")
    X, y = X[y.notna()], y.dropna()
    raised = 0
    for seed in range(12):
        rows = np.random.default_rng(seed).random(len(y)) < 0.6
        grown, pruned = (C45Classifier(prune=p).fit(X[rows], y[rows]).tree_ for p in (False, True))
        pairs = [(0, 0)]
        for before, after in pairs:
            if pruned.mark[after] == Mark.RAISED:
                raised += 1
                assert pruned.n_children[after]
            elif pruned.n_children[after]:
                assert grown.column[before] == pruned.column[after]
                assert grown.threshold[before] == pruned.threshold[after]
                pairs += zip(grown.children(before), pruned.children(after), strict=True)
    assert raised


def test_lower_confidence_prunes_more_and_the_new_leaves_are_marked():
    sample = random_sample(11, 600)
    trees = [
        C45Classifier(**given).fit(sample.X, sample.y).tree_
        for given in ({"prune": False}, {}, {"confidence": 0.001})
    ]
    assert trees[0].n_leaves > trees[1].n_leaves > trees[2].n_leaves
    marked = trees[2].mark == Mark.PRUNED
    assert marked.any()
    assert not trees[2].n_children[marked].any()
