"""The built-in guide and the tests of chance, against plain arithmetic and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from hornbeam.guidance import evidence
from hornbeam.guidance.ensembles import Task
from hornbeam.guidance.guide import Guide
from hornbeam.kernels.random_trees import Amounts, Ranks
from hornbeam.outcomes.registry import outcome_for
from hornbeam.table.dataset import encode_dataset


@settings(max_examples=40)
@given(seed=st.integers(0, 999), n_slots=st.integers(1, 4), min_leaf=st.integers(1, 9))
def test_a_random_tree_predicts_the_weighted_means_of_its_leaves(seed, n_slots, min_leaf):
    random = np.random.default_rng(seed)
    cells = np.array([random.integers(high, size=150) for high in (1, 2, 6, 256)], np.uint8)
    slots, weights = random.integers(n_slots, size=150, dtype=np.uint32), random.lognormal(size=150)
    amounts = Amounts(slots, weights * (random.normal(size=150) if n_slots == 1 else 1), weights)
    task = Task(None, Ranks(cells, np.arange(4) == 2), None, None, random, 0)
    tree = task.grow(amounts, n_slots, np.arange(150, dtype=np.uint32), 5, min_leaf, seed)

    def leaf_of(row, at=0):
        column, first, *_, low, span = tree.nodes[at].tolist()
        return at if first == at else leaf_of(row, first + (not low <= row[column] <= low + span))

    leaves, found = np.array(list(map(leaf_of, cells.T))), np.zeros((150, n_slots))
    tree.add_to(found, cells)
    assert 1 < len(set(leaves)) <= 32
    for leaf in set(leaves):
        own = leaves == leaf
        means = np.bincount(slots[own], amounts.amount[own], n_slots) / weights[own].sum()
        assert own.sum() >= min_leaf
        np.testing.assert_allclose(found[own], np.tile(means, (own.sum(), 1)), atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_guide_matches_a_random_forest_and_knows_its_own_error(n_classes):
    X, y = make_friedman1(4000, noise=2, random_state=0)
    if n_classes:
        X, y = make_classification(4000, 8, n_informative=4, n_classes=n_classes, random_state=0)
    data = encode_dataset(X, y, task="classification" if n_classes else "regression")
    truth = outcome_for(data.targets[0].task).truth(data)
    is_tested = np.arange(4000) >= 2000
    guide = Guide(data.take(~is_tested), truth[~is_tested], seed=0, threads=0)
    guide.strengthen()
    # A guide predicts only cells of its own table, so each new cell takes the nearest.
    nearest = np.abs(X[is_tested, None] - X[~is_tested]).argmin(axis=1)
    forest = (RandomForestClassifier if n_classes else RandomForestRegressor)(50, random_state=0)
    forest.fit(X[~is_tested], y[~is_tested])
    theirs = (
        forest.predict_proba(X[is_tested]) if n_classes else forest.predict(X[is_tested])[:, None]
    )
    ours, theirs = (
        np.square(each - truth[is_tested]).mean(axis=0).sum() / truth.var(axis=0).sum()
        for each in (guide.outputs(nearest), theirs)
    )
    assert ours < 1.1 * theirs
    assert guide.noise == pytest.approx(ours, abs=0.06)


def test_the_permutation_test_keeps_its_level_and_finds_weak_patterns():
    def alarms(effect):
        for seed in range(150):
            X = (random := np.random.default_rng(seed)).normal(size=(120, 6))
            y = np.exp(2 * (effect * X[:, :4].sum(axis=1) + random.normal(size=120)))
            yield evidence.beats_shuffles(encode_dataset(X, y, task="regression"), y[:, None], 0)

    assert sum(alarms(0)) <= 7
    assert sum(alarms(0.25)) > 110


def test_the_lead_over_chance_is_a_rank_correlation_in_standard_errors():
    from scipy.stats import spearmanr

    outputs, truth = np.random.default_rng(0).lognormal(size=(2, 400, 1)).round(1)
    rows = encode_dataset(outputs, truth, task="regression")
    lead = evidence.lead_over_chance(outputs + truth, truth, rows)
    assert lead == pytest.approx(20 * spearmanr(outputs + truth, truth).statistic)
    assert evidence.lead_over_chance(0 * outputs, truth, rows) == 0
