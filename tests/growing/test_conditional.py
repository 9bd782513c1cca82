"""Conditional inference trees, against partykit, plain linear algebra and pure noise."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from engine_paths import awkward_table
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from support import data_path, event_table, example_table, real_table

import hornbeam
from hornbeam import ConditionalTreeClassifier, ConditionalTreeRegressor, SurvivalTree
from hornbeam.growing.independence import adjusted, log_tail
from hornbeam.wording import probability

REFERENCES = {
    "attrition": ("data/decisions", ConditionalTreeClassifier),
    "auto-mpg": ("data", ConditionalTreeRegressor),
    "breast-recurrence": ("data/decisions", SurvivalTree),
    "card-default": ("data/decisions", ConditionalTreeClassifier),
    "doctor-visits": ("data/decisions", ConditionalTreeRegressor),
    "german-credit": ("data", ConditionalTreeClassifier),
    "iris": ("data", ConditionalTreeClassifier),
    "penguins": ("data", ConditionalTreeClassifier),
    "veteran": ("data/decisions", SurvivalTree),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_partykits_trees(name):
    folder, kind = REFERENCES[name]
    if kind is SurvivalTree:
        X, y, beside = event_table(name)
        model = SurvivalTree(algorithm="ctree").fit(X, y, **beside)
    else:
        X, y = real_table(name, folder)
        X, y = X[X.notna().all(axis=1)], y[X.notna().all(axis=1)]
        model = kind().fit(X, y)
    tree, paths = model.tree_, model.decision_path(X).toarray().astype(bool)
    lines = pd.read_csv(data_path(f"reference/ctree/{name}.csv")).itertuples()

    def compare(node, rows):
        line = next(lines)
        assert rows.sum() == line.rows
        assert (paths[:, node] == rows).all()
        assert bool(tree.n_children[node]) == isinstance(line.column, str)
        if tree.n_children[node]:
            assert tree.asked(node).name == line.column
            assert tree.significance[node, 0] == pytest.approx(line.statistic, rel=1e-6)
            assert math.exp(tree.significance[node, 1]) == pytest.approx(line.p, rel=1e-4, abs=0)
            cells, branch = X[line.column], line.first_branch
            is_cut = branch.startswith("<= ")
            first = (
                cells <= float(branch[3:]) + 1e-9
                if is_cut
                else cells.astype(str).isin(branch.split("|"))
            )
            for side in (rows & first.to_numpy(), rows & ~first.to_numpy()):
                compare(next(x for x in tree.children(node) if paths[side, x].any()), side)

    compare(0, np.ones(len(X), bool))
    assert next(lines, None) is None


def basis(cells, are_levels):
    """Orthonormal columns that span the centred cells, or their indicators."""
    table = (cells[:, None] == np.unique(cells)) * 1.0 if are_levels else cells[:, None]
    left, sizes, _ = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
    return left[:, sizes > 1e-9]


def slow_test(cells, y, are_levels, are_classes):
    known = ~np.isnan(cells)
    if known.sum() < 2:
        return 0, 0
    ours, theirs = basis(cells[known], are_levels), basis(y[known], are_classes)
    return (known.sum() - 1) * np.square(ours.T @ theirs).sum(), ours.shape[1] * theirs.shape[1]


def small_table(seed, are_classes):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.integers(20, 80))
    X = np.c_[rng.normal(size=n_rows).round(1), rng.integers(0, rng.integers(1, 7, 3), (n_rows, 3))]
    y = X[:, rng.integers(4)] % 3 + rng.normal(size=n_rows)
    X[rng.random(X.shape) < rng.choice([0, 0.15])] = np.nan
    return X, np.floor(y) % rng.integers(2, 5) if are_classes else y


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.booleans())
def test_each_column_has_its_canonical_test_and_its_best_cut(seed, are_classes):
    X, y = small_table(seed, are_classes)
    kind = ConditionalTreeClassifier if are_classes else ConditionalTreeRegressor
    model = kind(alpha=1, max_depth=1, min_samples_leaf=5, categorical_features=[2, 3]).fit(X, y)
    slow = {f"x{at}": slow_test(X[:, at], y, at >= 2, are_classes) for at in range(4)}
    slow = {name: each for name, each in slow.items() if each[1]}
    found = hornbeam.candidate_splits(model, X, y)
    assert {each.column for each in found} == set(slow)
    for each in found:
        assert (each.statistic, each.freedom) == pytest.approx(slow[each.column], abs=1e-9)
        p = stats.chi2.sf(*slow[each.column])
        assert each.p_value == pytest.approx(p)
        assert each.adjusted_p_value == pytest.approx(1 - (1 - p) ** len(slow), abs=1e-12)
    if model.get_n_leaves() == 1:
        return
    at, sides = model.tree_.column[0], model.apply(X) - 1.0
    cells, known = X[:, at], ~np.isnan(X[:, at])
    values = np.unique(cells[known])
    subsets = (values[list(each)] for each in product((False, True), repeat=len(values)))
    rivals = [np.isin(cells, x) for x in subsets] if at >= 2 else [cells <= x for x in values]
    rivals = [x[known] * 1.0 for x in rivals if 5 <= x[known].sum() <= known.sum() - 5]
    best = max(slow_test(each, y[known], False, are_classes)[0] for each in rivals)
    assert slow_test(sides[known], y[known], False, are_classes)[0] == pytest.approx(best)
    ours, other = (slow_test(x, y, False, are_classes)[0] for x in (sides, abs(sides - ~known)))
    assert ours >= other - 1e-9  # gaps are on the better side


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["gini", "squared_error"]))
def test_awkward_cells_and_the_order_of_the_rows_change_nothing(seed, criterion):
    X, y, weights, categorical = awkward_table(seed, criterion, most_rows=150)
    kind = ConditionalTreeClassifier if criterion == "gini" else ConditionalTreeRegressor
    model = kind(
        alpha=0.5, min_samples_split=8, min_samples_leaf=3, categorical_features=categorical
    )
    order = np.random.default_rng(seed).permutation(len(y))
    leaves = model.fit(X, y, weights).apply(X)
    assert (np.bincount(leaves)[model.tree_.leaves] == model.tree_.rows[model.tree_.leaves]).all()
    assert (model.fit(X[order], y[order], 1000 * weights[order]).apply(X) == leaves).all()


def noise(rng, n_rows=200):
    X = pd.DataFrame({"two": rng.integers(2, size=n_rows), "many": rng.integers(20, size=n_rows)})
    return X.astype("category").assign(number=rng.normal(size=n_rows))


@pytest.mark.parametrize("target", ["classes", "numbers", "weighted", "survival"])
def test_pure_noise_is_split_in_about_alpha_of_the_trials(target):
    rng, split = np.random.default_rng(0), 0
    for _ in range(600):
        X, y = noise(rng), rng.normal(size=200)
        if target == "survival":
            model = SurvivalTree(algorithm="ctree", alpha=0.1).fit(
                X, np.exp(y), rng.random(200) < 0.7
            )
        elif target == "classes":
            model = ConditionalTreeClassifier(alpha=0.1).fit(X, y > 0)
        else:
            weights = rng.uniform(0.5, 3, 200) if target == "weighted" else None
            model = ConditionalTreeRegressor(alpha=0.1).fit(X, y, weights)
        split += model.get_n_leaves() > 1
    assert 0.06 < split / 600 < 0.135


def test_a_column_of_many_levels_is_chosen_no_more_often_than_one_of_two():
    rng, ours, carts = np.random.default_rng(1), [], []
    for _ in range(450):
        X, y = noise(rng), rng.random(200) < 0.5
        ours.append(ConditionalTreeClassifier(alpha=1, max_depth=1).fit(X, y).tree_.column[0])
        carts.append(hornbeam.DecisionTreeClassifier(max_depth=1).fit(X, y).tree_.column[0])
    assert (abs(np.bincount(ours) - 150) < 30).all()
    assert carts.count(1) > 350


def test_ordered_levels_and_classes_count_as_their_positions():
    rng, scale = np.random.default_rng(2), ["low", "mid", "high"]
    x = rng.integers(3, size=300)
    y = np.clip(x + rng.integers(-2, 3, 300), 0, 2)
    X, labels = (pd.Categorical.from_codes(each, scale, ordered=True) for each in (x, y))
    tree = ConditionalTreeClassifier().fit(pd.DataFrame({"x": X}), labels).tree_
    assert tree.significance[0, 0] == pytest.approx(299 * np.corrcoef(x, y)[0, 1] ** 2)
    assert tree.significance[0, 1] == pytest.approx(stats.chi2.logsf(tree.significance[0, 0], 1))


def test_the_second_column_has_a_turn_if_the_best_has_no_cut():
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"rare": np.arange(200) < 5, "usual": rng.normal(size=200)})
    y = 6 * X["rare"] + 0.5 * X["usual"] + rng.normal(size=200)
    model = ConditionalTreeRegressor(max_depth=1).fit(X, y)
    usual, rare = hornbeam.candidate_splits(model, X, y)
    assert (usual.column, usual.chosen, rare.note) == (
        "usual",
        True,
        "has no cut with 7 rows a side",
    )
    assert rare.p_value < usual.p_value


def test_a_branch_needs_a_hundredth_of_its_node():
    x = np.arange(2_001.0)
    assert ConditionalTreeRegressor().fit(x[:, None], x < 10).tree_.rows[1] == 21


def test_any_number_of_levels_is_taken():
    codes = np.random.default_rng(4).integers(300, size=9_000)
    X = pd.DataFrame({"town": pd.Categorical(codes)})
    assert ConditionalTreeClassifier().fit(X, codes % 3).score(X, codes % 3) == 1


def test_p_values_too_small_for_a_float_are_still_compared_and_shown():
    statistic = np.array([10, 1_300, 1_500, 1e5, 1e9])
    one = math.log(2) + special.log_ndtr(-np.sqrt(statistic))
    assert log_tail(statistic, np.ones(5)) == pytest.approx(one, rel=1e-12)
    terms = (
        np.arange(400)[:, None] * np.log(statistic / 2)
        - special.gammaln(np.arange(1, 401))[:, None]
    )
    many = special.logsumexp(terms, axis=0) - statistic / 2
    statistic[2], many = 3_500, np.delete(many, 2)
    assert np.delete(log_tail(statistic, np.full(5, 800.0)), 2) == pytest.approx(many, abs=1e-6)
    assert adjusted(np.array(-5_000.0), 4) == -5_000 + math.log(4)
    logs = -5_000, math.log(9.99e-7), math.log(0.04996), math.log(0.0123)
    assert list(map(probability, logs)) == ["3.4e-2172", "1.0e-6", "0.04996", "0.012"]
    x = np.arange(20_000.0)
    X = np.c_[x + 3_000 * np.sin(x), x]
    assert ConditionalTreeRegressor(max_depth=1).fit(X, x).tree_.column[0] == 1


def test_each_split_shows_its_p_value_everywhere(tmp_path):
    X, y = example_table("penguins", "species")
    model = ConditionalTreeClassifier().fit(X, y)
    hornbeam.save(hornbeam.prune(model, max_leaf_nodes=3), tmp_path / "model.json")
    tree, shown = (
        hornbeam.load(tmp_path / "model.json"),
        probability(model.tree_.significance[0, 1]),
    )
    hornbeam.write_report(tree, X, y, tmp_path / "report.html", cv=2)
    assert shown in str(tree).splitlines()[1]
    for text in (
        tree._repr_svg_(),
        hornbeam.export_mermaid(tree),
        hornbeam.export_graphviz(tree),
        (tmp_path / "report.html").read_text(),
    ):
        assert f"p = {shown}" in text


@pytest.mark.parametrize("alpha", [0, 1.5, "0.05", None])
def test_a_bad_alpha_is_refused(alpha):
    with pytest.raises(hornbeam.HornbeamError, match="alpha must be above 0 and at most 1"):
        ConditionalTreeClassifier(alpha=alpha).fit([[0], [1]], [0, 1])
