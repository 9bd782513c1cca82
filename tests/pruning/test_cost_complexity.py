import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import tree as reference
from slow_pruning import (
    CRITERIA,
    all_subtrees,
    best_subtree,
    groups_of,
    leaves_of,
    noisy_table,
    seeds,
)
from support import example_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.codes import Mark
from hornbeam.pruning.cost_complexity import pruning_sequence
from hornbeam.tree.validation import first_fault


def errors(tree, leaves):
    return (tree.weight - tree.class_weights.max(axis=1))[leaves].sum()


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_path_and_each_of_its_trees_are_scikit_learns(criterion):
    classify = criterion in ("gini", "entropy")
    X, y, w = noisy_table(3, 400, classify)
    y = y if classify else np.exp(y / 2)
    name = "DecisionTreeClassifier" if classify else "DecisionTreeRegressor"
    ours, theirs = (
        getattr(library, name)(criterion=criterion, min_samples_leaf=12, random_state=0)
        for library in (hornbeam, reference)
    )
    path, expected = (each.cost_complexity_pruning_path(X, y, w) for each in (ours, theirs))
    # Where several nodes collapse at one alpha, scikit-learn repeats it; the last entry counts.
    is_last = np.append(np.diff(expected.ccp_alphas) > 1e-12, True)
    np.testing.assert_allclose(path.ccp_alphas, expected.ccp_alphas[is_last], atol=1e-12)
    np.testing.assert_allclose(path.impurities, expected.impurities[is_last], atol=1e-12)
    assert len(path.ccp_alphas) > 8
    for alpha in (path.ccp_alphas[1:] + path.ccp_alphas[:-1]) / 2:
        own, other = (each.set_params(ccp_alpha=alpha).fit(X, y, w) for each in (ours, theirs))
        assert groups_of(own.apply(X)) == groups_of(other.apply(X))


def test_each_alpha_of_the_path_gives_a_smaller_tree():
    X, y, _ = noisy_table(0)
    alphas = DecisionTreeClassifier().cost_complexity_pruning_path(X, y).ccp_alphas
    sizes = [DecisionTreeClassifier(ccp_alpha=alpha).fit(X, y).get_n_leaves() for alpha in alphas]
    assert (np.diff(sizes) < 0).all()
    assert sizes[-1] == 1


@settings(max_examples=30)
@given(seeds, st.sampled_from(["error", "impurity"]))
def test_each_tree_of_the_sequence_is_the_best_at_its_alpha(seed, by):
    X, y, _ = noisy_table(seed, 60)
    tree = DecisionTreeClassifier().fit(X, y).tree_
    sequence, risks = pruning_sequence(tree, by), tree.outcome.risks(by)
    for at, alpha in enumerate(sequence.alphas):
        splits, _ = best_subtree(tree, risks, alpha)
        assert splits == set(np.flatnonzero(sequence.collapse_values > alpha))
        assert (sequence.n_splits[at], sequence.n_leaves[at]) == (len(splits), len(splits) + 1)
        assert sequence.risks[at] == pytest.approx(risks[leaves_of(tree, splits)].sum())
        if at:
            assert len(best_subtree(tree, risks, alpha - 1e-6)[0]) == sequence.n_splits[at - 1]


@settings(max_examples=30)
@given(seeds, st.integers(1, 9))
def test_a_leaf_budget_gives_the_fewest_errors_of_all_subtrees(seed, budget):
    X, y, w = noisy_table(seed)
    tree = DecisionTreeClassifier(max_depth=4).fit(X, y, w).tree_
    small = hornbeam.prune(tree, max_leaf_nodes=budget)
    allowed = [leaves_of(tree, splits) for splits in all_subtrees(tree) if len(splits) < budget]
    assert first_fault(small) is None
    assert small.n_leaves <= budget
    assert w[small.predict(X) != y].sum() == pytest.approx(min(errors(tree, a) for a in allowed))


def test_a_loaded_tree_is_cut_back_as_a_new_fit_would_be(tmp_path):
    X, y, w = noisy_table(1, classify=False)
    whole = DecisionTreeRegressor().fit(X, y, w)
    hornbeam.save(whole, tmp_path / "tree.json")
    small = hornbeam.prune(hornbeam.load(tmp_path / "tree.json"), ccp_alpha=0.003)
    refitted = DecisionTreeRegressor(ccp_alpha=0.003).fit(X, y, w)
    assert 1 < small.n_leaves < whole.get_n_leaves() == len(y)
    assert small.predict(X).tolist() == refitted.predict(X).tolist()
    assert not small.n_children[small.mark == Mark.PRUNED].any()


@pytest.mark.parametrize("learner", [hornbeam.ID3Classifier, hornbeam.C45Classifier])
def test_multiway_trees_are_cut_back_too(learner):
    X, y = example_table("penguins", "species")
    tree = learner().fit(X, y).tree_
    for budget in range(1, tree.n_leaves):
        small = hornbeam.prune(tree, max_leaf_nodes=budget)
        allowed = [leaves_of(tree, splits) for splits in all_subtrees(tree)]
        least = min(errors(tree, leaves) for leaves in allowed if len(leaves) <= budget)
        assert first_fault(small) is None
        assert small.n_leaves <= budget
        assert errors(small, small.n_children == 0) == pytest.approx(least)


@pytest.mark.parametrize(
    "limit",
    [
        {},
        {"max_leaf_nodes": 2, "ccp_alpha": 0.1},
        {"max_leaf_nodes": 0},
        {"max_leaf_nodes": 2.5},
        {"ccp_alpha": -1},
        {"ccp_alpha": float("nan")},
        {"ccp_alpha": "0.1"},
    ],
    ids=str,
)
def test_a_bad_limit_is_named(limit):
    with pytest.raises(HornbeamError, match=next(iter(limit), "either")):
        hornbeam.prune(DecisionTreeClassifier().fit([[0], [1]], [0, 1]), **limit)
