"""Every node's quartiles, against NumPy's on its rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mixed_tables import random_case, seeds
from model_kinds import penguins

import hornbeam
from hornbeam import AutoTreeRegressor, DecisionTreeRegressor, TunedTreeRegressor

QUARTERS = 0.25, 0.5, 0.75
X, Y = penguins("body_mass_g")


def slow_quartiles(y, weights):
    """Rows take up room by their weight, and a quartile is the mean over one row's room."""
    order = np.argsort(y, kind="stable")
    ends = np.append(0, np.cumsum(weights[order]) / weights.sum() * len(y))
    starts = (len(y) - 1) * np.array(QUARTERS)
    return [np.diff(ends.clip(start, start + 1)) @ y[order] for start in starts]


@given(seeds, st.sampled_from(["squared_error", "absolute_error", "poisson"]))
def test_every_node_has_those_of_its_rows(seed, learner):
    case = random_case(seed, learner)
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    through = case.model.decision_path(case.X).toarray().astype(bool) & (weights > 0)[:, None]
    for node, own in enumerate(through.T):
        expected = slow_quartiles(case.y[own], weights[own])
        np.testing.assert_allclose(case.tree.quartiles[node], expected, atol=1e-9)
        if case.weights is None:
            np.testing.assert_allclose(
                case.tree.quartiles[node], np.quantile(case.y[own], QUARTERS)
            )


@pytest.mark.parametrize(
    "model",
    [
        AutoTreeRegressor(),
        AutoTreeRegressor(guide=None),
        TunedTreeRegressor(max_leaf_nodes=5, cv=2),
        DecisionTreeRegressor(prune="cv", shrinkage="cv", cv=3),
    ],
    ids=repr,
)
def test_every_learner_keeps_them_through_pruning_and_saving(model, tmp_path):
    wild = Y.mask(Y.index == 5, 1e6)  # which the automatic tree tames while it learns
    hornbeam.save(hornbeam.prune(model.fit(X, wild), max_leaf_nodes=3), tmp_path / "tree.json")
    tree = hornbeam.load(tmp_path / "tree.json")
    for rule in hornbeam.rules(tree):
        assert rule.quartiles == pytest.approx(
            np.quantile(wild[tree.apply(X) == rule.leaf], QUARTERS)
        )


def test_those_of_a_hold_out_are_of_the_rows_that_grew_the_tree():
    grown_on = np.arange(len(X)) % 3 > 0
    splits = [(np.flatnonzero(grown_on), np.flatnonzero(~grown_on))]
    tree = DecisionTreeRegressor(prune="holdout", cv=splits).fit(X, Y).tree_
    np.testing.assert_allclose(tree.quartiles[0], np.quantile(Y[grown_on], QUARTERS))


def test_text_reasons_diagrams_and_segments_show_them():
    model = DecisionTreeRegressor(max_depth=1).fit(X, Y)
    low, median, high = (f"{x:,.0f}" for x in np.quantile(Y[model.apply(X) == 1], QUARTERS))
    for text in (model.tree_, hornbeam.segments(model), hornbeam.export_graphviz(model)):
        assert f"{low} / {median} / {high}" in str(text)
    said = f"The median is {median}, and the middle half runs from {low} to {high}."
    assert said in str(hornbeam.explain(model, X.iloc[0]))
