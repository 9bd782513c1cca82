"""Shapley values, against their definition and against SHAP's."""

import json
from itertools import combinations
from math import comb

import numpy as np
import pytest
from cli_support import run
from hypothesis import given, settings
from mixed_tables import learners, random_case, seeds
from model_kinds import KINDS, fitted, penguins
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from support import EXAMPLES

import hornbeam
from hornbeam.tree.conditions import branch_conditions

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.UnknownCategoryWarning")


def expected_output(tree, cells, known, node=0):
    """The mean output, if only some columns are known."""
    if not (children := list(tree.children(node))):
        return tree.value[node]
    sizes = tree.exposure[children, 0] if tree.exposure.size else tree.weight[children]
    shares = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
    if (column := tree.column[node]) in known:
        conditions = branch_conditions(tree, node)
        passes = [each.passes(cells[column], tree.strict) for each in conditions]
        passes = passes if any(passes) else [each.passes(np.nan, False) for each in conditions]
        shares = passes if any(passes) else shares
    pairs = zip(shares, children, strict=True)
    return sum(
        share * expected_output(tree, cells, known, child) for share, child in pairs if share
    )


def by_definition(tree, cells):
    used, found = tree.used_columns, np.zeros((len(cells), tree.value.shape[1]))
    sets = [frozenset(each) for size in range(len(used) + 1) for each in combinations(used, size)]
    worth = {each: expected_output(tree, cells, each) for each in sets}
    for known in sets:
        for column in set(used) - known:
            gain = worth[known | {column}] - worth[known]
            found[column] += gain / (len(used) * comb(len(used) - 1, len(known)))
    return found, worth[frozenset()]


def assert_by_definition(tree, rows):
    found, encoded = hornbeam.contributions(tree, rows), tree.encode(rows)
    values, base = found.values, found.base
    if isinstance(values, list):
        values, base = np.concatenate(values, axis=2), np.concatenate(base)
    tolerance = 1e-11 * np.abs(tree.value).max()
    for own, cells in zip(values, encoded, strict=True):
        expected, average = by_definition(tree, cells)
        np.testing.assert_allclose(own.reshape(expected.shape), expected, atol=tolerance)
        np.testing.assert_allclose(base, average, atol=tolerance)
    total = (base + values.sum(axis=1)).reshape(len(encoded), -1)
    np.testing.assert_allclose(total, tree.outputs(encoded), atol=tolerance)
    assert found.columns == tree.schema.names


@settings(max_examples=60)
@given(seeds, learners)
def test_categories_gaps_and_many_branches(seed, learner):
    case = random_case(seed, learner)
    assert_by_definition(case.tree, case.new_rows(4))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_tree(kind):
    model, X = fitted(kind)
    assert_by_definition(model.tree_, X[:4])


def test_a_leaf_without_rows_and_a_number_set_by_hand():
    X, y = penguins("body_mass_g")
    draft = hornbeam.edit(hornbeam.DecisionTreeRegressor(max_depth=3).fit(X, y), X, y)
    draft.decide(int(draft.tree.leaves[0]), 1.0)
    with pytest.warns(UserWarning, match="No row reaches"):
        tree = hornbeam.recount(draft.tree, X[:100], y[:100])
    assert_by_definition(tree, X[::40])


@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_digits])
def test_they_equal_shaps(load, monkeypatch):
    import shap

    monkeypatch.setattr("hornbeam.explanation.contributions.STEPS_IN_A_CALL", 10_000)
    X, y = load(return_X_y=True)
    random = np.random.default_rng(0)
    X = np.where(random.random(X.shape) < 0.05, np.nan, X).astype(np.float32)
    kind = (
        hornbeam.DecisionTreeRegressor if load is load_diabetes else hornbeam.DecisionTreeClassifier
    )
    model = kind().fit(X, y, random.uniform(1, 3, len(y)))
    ours, theirs = (
        hornbeam.contributions(model, X),
        shap.TreeExplainer(hornbeam.to_sklearn(model, X)),
    )
    np.testing.assert_allclose(ours.values, theirs.shap_values(X), atol=1e-10)
    np.testing.assert_allclose(ours.base, np.squeeze(theirs.expected_value))


def test_a_path_of_hundreds_of_columns_loses_no_digits():
    X, y = np.eye(300), np.arange(300.0) ** 2
    model = hornbeam.DecisionTreeRegressor().fit(X, y)
    found = hornbeam.contributions(model, X)
    assert model.get_depth() > 250
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), y, atol=1e-6)


def test_a_table_without_rows():
    model, X = fitted("classifier")
    assert hornbeam.contributions(model, X[:0]).values.shape == (0, X.shape[1], 3)


def test_explain_lists_them_largest_first(tmp_path):
    model, X = fitted("classifier")
    said = hornbeam.explain(model, X.iloc[0], contributions=True)
    assert said.base + sum(said.contributions.values()) == pytest.approx(
        said.probabilities["Adelie"]
    )
    sizes = list(map(abs, said.contributions.values()))
    assert sizes == sorted(sizes, reverse=True)
    first, share = next(iter(said.contributions.items()))
    assert f"  {100 * share:+.1f} points: {first} is " in str(said)
    assert hornbeam.explain(model, X.iloc[0]).contributions is None

    hornbeam.save(model, tmp_path / "model.json")
    command = "explain", tmp_path / "model.json", EXAMPLES / "penguins.csv", "--contributions"
    assert 'From the average chance of "Adelie", 44.2%' in run(*command, "--row", 0).out
    assert (
        json.loads(run(*command, "--row", 0, "--json").out)["contributions"] == said.contributions
    )
    assert "goes with --row" in run(*command, "--steps", code=2).err
