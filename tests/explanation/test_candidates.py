import warnings

import numpy as np
import pandas as pd
import pytest
from engine_paths import awkward_table
from hypothesis import given, settings
from hypothesis import strategies as st
from mixed_tables import learners, meets, random_case, seeds
from slow_cart import cuts, risk, subsets
from support import example_table, real_table

import hornbeam
from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
    NotTrainingDataWarning,
    candidate_splits,
)

pytestmark = pytest.mark.filterwarnings(
    "error::hornbeam.NotTrainingDataWarning", "ignore:Using .* folds"
)


@pytest.fixture
def golf():
    X, y = example_table("golf")
    return X[:14], y[:14]


def splits_of(tree):
    return np.flatnonzero(tree.n_children).tolist()


def test_the_ten_point_table():
    X, y = example_table("ten-points")
    found = candidate_splits(DecisionTreeClassifier(thresholds="observed").fit(X, y), X, y)
    table = {(c.column, round(c.threshold, 3)): round(c.weighted_impurity, 3) for c in found}
    published = {
        "X1": zip(
            [2.771, 2.999, 3.678, 3.961, 6.642, 7.445, 7.498, 9.002, 10.125],
            [0.444, 0.375, 0.286, 0.167, 0, 0.167, 0.286, 0.375, 0.444],
            strict=True,
        ),
        "X2": zip(
            [1.170, 1.785, 2.209, 2.620, 2.813, 3.163, 3.235, 3.320, 3.339],
            [0.444, 0.500, 0.476, 0.417, 0.320, 0.167, 0.286, 0.375, 0.444],
            strict=True,
        ),
    }
    assert len(found) == 18
    assert table == {(name, cut): gini for name, pairs in published.items() for cut, gini in pairs}
    assert str(found[0]) == "X1 < 6.642287351: 0.500 - (5/10 × 0 + 5/10 × 0) = 0.500 [chosen]"
    assert found[0].counts == ((5, 0), (0, 5))


def test_golf_has_23_candidates(golf):
    X, y = golf
    dummies = {level: (X.Outlook == level) * 1 for level in ("sunny", "overcast", "rainy")}
    X = pd.DataFrame(dummies).join(X.drop(columns="Outlook").astype(int))
    found = candidate_splits(DecisionTreeClassifier().fit(X, y), X, y)
    assert len(found) == 23
    assert {round(c.gain + c.weighted_impurity, 3) for c in found} == {0.459}
    at_half = {c.column: round(c.weighted_impurity, 3) for c in found if c.threshold == 0.5}
    assert at_half == {"sunny": 0.394, "overcast": 0.357, "rainy": 0.457, "Wind": 0.429}
    assert [c.split for c in found if c.chosen] == [found[0].split] == ["overcast <= 0.5"]


def test_golf_needs_no_dummy_columns(golf):
    found = candidate_splits(DecisionTreeClassifier().fit(*golf), *golf)
    assert (len(found), found[0].split) == (23, 'Outlook is "overcast"')
    assert pd.DataFrame(found).gain.round(12).is_monotonic_decreasing


def test_the_fish_gains():
    X, y = example_table("fish")
    found = candidate_splits(ID3Classifier().fit(X, y), X, y)
    assert [str(each) for each in found] == [
        "no surfacing: 0.971 - (2/5 × 0 + 3/5 × 0.918) = 0.420 bits [chosen]",
        "flippers: 0.971 - (1/5 × 0 + 4/5 × 1.000) = 0.171 bits",
    ]


def test_c45_gives_gain_ratios_and_says_why_a_test_is_out(golf):
    outlook, wind, humidity, _ = candidate_splits(C45Classifier().fit(*golf), *golf)
    assert outlook.arithmetic.endswith("= 0.247 bits; ratio 0.247 / 1.577 = 0.156")
    assert (round(wind.gain_ratio, 3), wind.note) == (0.049, "gains less than the average")
    assert humidity.note == "gains no more than its cut costs"


def test_c45_scales_a_gain_by_the_known_share():
    X, y = pd.DataFrame({"a": [*"pppqqq", None, None]}), list("xxxyyyxy")
    (only,) = candidate_splits(C45Classifier().fit(X, y), X, y)
    information = -(2 * 3 / 8 * np.log2(3 / 8) + 2 / 8 * np.log2(2 / 8))
    assert (only.gain, only.gain_ratio) == pytest.approx((6 / 8, 6 / 8 / information))
    assert only.arithmetic.startswith("6/8 known × (1.000 - (3/6 × 0 + 3/6 × 0)) = 0.750 bits")


@settings(max_examples=80)
@given(seeds, st.sampled_from(["gini", "entropy", "squared_error", "absolute_error", "poisson"]))
def test_every_split_is_listed_with_the_slow_learners_gain(seed, criterion):
    X, y, w, categorical = awkward_table(seed, criterion, most_rows=25)
    kind = DecisionTreeClassifier if criterion in ("gini", "entropy") else DecisionTreeRegressor
    model = kind(criterion=criterion, categorical_features=categorical, max_depth=1).fit(X, y, w)
    found = candidate_splits(model, X, y, sample_weight=w, every=True)
    if (y == y[0]).all():
        assert not found
        return

    def loss(rows):
        is_zero = criterion == "poisson" and not y[rows].any()
        return 0 if is_zero else risk(y[rows, None], w[rows], criterion) / w.sum()

    whole = loss(slice(None))
    for at, x in enumerate(X.T):
        lefts = subsets(x) if at in categorical else cuts(x)
        expected = sorted(whole - loss(left) - loss(~left) for left in lefts)
        listed = sorted(each.gain for each in found if each.column == f"x{at}")
        np.testing.assert_allclose(listed, expected, atol=1e-9 * whole)


limits = st.fixed_dictionaries(
    {},
    optional={
        "min_samples_leaf": st.integers(2, 4),
        "min_weight_fraction_leaf": st.just(0.1),
        "max_leaf_nodes": st.just(4),
        "level_penalty": st.just(1.0),
        "prune": st.sampled_from(["cv", "holdout"]),
        "shrinkage": st.just(5),
    },
)


@settings(max_examples=80)
@given(seeds, learners, limits, st.booleans())
def test_the_winner_is_the_trees_split(seed, learner, limits, every):
    parameters = {"id3": {}, "c45": {"prune": False}}.get(learner, limits)
    case = random_case(seed, learner, max_depth=3, **parameters)
    tree = case.tree
    for node in splits_of(tree):
        best, *others = candidate_splits(
            tree, case.X, case.y, node, sample_weight=case.weights, every=every
        )
        assert best.chosen
        assert not best.note
        assert not any(each.chosen for each in others)
        assert best.column == case.X.columns[tree.column[node]]
        children = list(tree.children(node))
        if not tree.blends:
            assert best.rows == tuple(tree.rows[children])
            weighted = np.average(tree.impurity[children], weights=tree.growth_weight[children])
            assert best.gain == pytest.approx(tree.impurity[node] - weighted, abs=1e-9)


@settings(max_examples=40)
@given(seeds, st.sampled_from(["gini", "squared_error", "id3", "c45"]))
def test_each_printed_branch_holds_the_rows_that_it_counts(seed, learner):
    case = random_case(seed, learner, max_depth=1)
    present = case.X if case.weights is None else case.X[case.weights > 0]
    rows = present.astype(object).where(present.notna(), None).to_dict("records")
    for each in candidate_splits(case.tree, case.X, case.y, sample_weight=case.weights, every=True):
        for branch, n_rows in zip(each.branches, each.rows, strict=True):
            condition = f"{each.column} {'' if branch[0] in '<>' else 'is '}{branch}"
            assert sum(meets(condition, row) for row in rows) == n_rows, condition


@settings(max_examples=40)
@given(seeds, learners, st.integers(1, 4))
def test_the_best_few_are_the_head_of_the_whole_list(seed, learner, most):
    case = random_case(seed, learner, max_depth=1)
    given = {"sample_weight": case.weights, "every": True}
    whole = candidate_splits(case.tree, case.X, case.y, **given)
    few = candidate_splits(case.tree, case.X, case.y, most=most, **given)
    assert len(few) == min(most, len(whole))
    assert [(c.split, c.gain) for c in few if not c.note] == [
        (c.split, c.gain) for c in whole[:most] if not c.note
    ]


def test_ties_are_named_and_go_to_the_first_column():
    X, y = pd.DataFrame({"a": [1, 2, 3, 4], "b": [10, 20, 30, 40]}), [0, 0, 1, 1]
    found = candidate_splits(DecisionTreeClassifier().fit(X, y), X, y)
    assert [(c.split, c.chosen) for c in found if c.tied] == [
        ("a <= 2.5", True),
        ("b <= 25", False),
    ]


def test_a_small_gain_is_printed_with_digits_enough():
    X, y = [[0]] * 100 + [[1]] * 100, [0] * 51 + [1] * 49 + [0] * 49 + [1] * 51
    (only,) = candidate_splits(DecisionTreeClassifier().fit(X, y), X, y)
    assert only.arithmetic == "0.50000 - (100/200 × 0.49980 + 100/200 × 0.49980) = 0.00020"


def test_a_large_table_lists_each_columns_best():
    X, y = example_table("penguins", "species")
    model = DecisionTreeClassifier(max_depth=2).fit(X, y)
    best, whole = candidate_splits(model, X, y, 1), candidate_splits(model, X, y, 1, every=True)
    assert sorted(each.column for each in best) == sorted(X)
    by_column = pd.DataFrame(whole).groupby("column").gain.max().to_dict()
    assert {each.column: each.gain for each in best} == pytest.approx(by_column)


def test_a_forced_split_is_listed_beside_the_best(golf):
    forced = {"column": "Temperature", "threshold": 72.25}
    model = DecisionTreeClassifier(forced_splits=forced).fit(*golf)
    best, chosen = candidate_splits(model, *golf, most=2)
    assert (best.column, best.chosen) == ("Outlook", False)
    assert (chosen.split, chosen.remarks) == ("Temperature <= 72.25", "chosen, forced")


def test_a_split_that_breaks_a_limit_comes_last_and_says_so():
    X, y = [[1], [2], [3], [4], [5]], [1, 0, 0, 0, 0]
    found = candidate_splits(DecisionTreeClassifier(min_samples_leaf=2).fit(X, y), X, y)
    too_few = "leaves a branch with under 2 rows"
    assert [(c.threshold, c.note) for c in found] == [
        (2.5, ""), (3.5, ""), (1.5, too_few), (4.5, too_few)
    ]  # fmt: skip


def test_a_leaf_lists_what_it_passed_up_or_says_why_there_is_nothing(golf):
    stump = hornbeam.prune(DecisionTreeClassifier().fit(*golf), max_leaf_nodes=3)
    assert str(candidate_splits(stump, *golf, 1)) == (
        "Node 1 has no candidates: its rows all have one outcome."
    )
    passed_up = candidate_splits(DecisionTreeClassifier(max_depth=1).fit(*golf), *golf, 2)
    assert passed_up[0].split == "Temperature <= 77.5"
    assert not any(each.chosen for each in passed_up)


@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("german-credit", DecisionTreeClassifier(costs={("bad", "good"): 5}, max_depth=3)),
        ("soybean", DecisionTreeClassifier(max_depth=3)),
        ("soybean", C45Classifier(prune=False, max_depth=2)),
        ("titanic", ID3Classifier(max_depth=2)),
    ],
)
def test_the_winner_is_the_trees_split_on_real_tables(name, estimator):
    X, y = real_table(name)
    tree = estimator.fit(X, y).tree_
    assert all(candidate_splits(tree, X, y, node)[0].chosen for node in splits_of(tree))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X, y: (X[1:], y[1:]), "it has 13 rows, not 14"),
        (lambda X, y: (X, y[::-1].to_numpy()), 'other values of "Play"'),
        (lambda X, y: (X.assign(Humidity=X.Humidity + 1), y), 'column "Humidity" has other values'),
        (lambda X, y: (X.replace("rainy", "foggy"), y), 'never saw "foggy"'),
    ],
)
def test_another_table_brings_a_warning(golf, spoil, cause):
    model = DecisionTreeClassifier().fit(*golf)
    with pytest.warns(NotTrainingDataWarning, match=cause):
        assert candidate_splits(model, *spoil(*golf))


@pytest.mark.parametrize("small_cells", [0, 10**6])
def test_rows_held_out_for_pruning_are_left_out_again(monkeypatch, small_cells):
    monkeypatch.setattr("hornbeam.table.folds.SMALL_CELLS", small_cells)
    X, y = example_table("penguins", "species")
    model = DecisionTreeClassifier(prune="holdout", class_weight="balanced").fit(X, y)
    best = candidate_splits(model, X[::-1], y[::-1])[0]
    assert best.chosen
    assert sum(best.rows) == model.tree_.rows[0] < len(y)


def test_forgotten_weights_bring_a_warning_and_shuffled_rows_none(golf):
    X, y = golf
    weights = np.arange(1.0, 15)
    model = DecisionTreeClassifier().fit(X, y, weights)
    with pytest.warns(NotTrainingDataWarning, match="fitted with sample weights"):
        candidate_splits(model, X, y)
    with warnings.catch_warnings(action="error"):
        assert candidate_splits(model, X[::-1], y[::-1], sample_weight=weights[::-1])[0].chosen


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"node": 11}, "no node 11; this tree has nodes 0 to 10"),
        ({"node": -1}, "no node -1"),
        ({"node": "root"}, 'no node "root"'),
        ({"most": 0}, "most must be"),
        ({"y": ["Maybe"] * 14}, "None of the labels"),
        ({"sample_weight": [0] * 14}, "zero"),
    ],
)
def test_bad_arguments_are_refused(golf, arguments, message):
    X, y = golf
    with pytest.raises(HornbeamError, match=message):
        candidate_splits(DecisionTreeClassifier().fit(X, y), X, **{"y": y, **arguments})


def test_too_many_candidates_are_refused_with_a_way_out(golf, monkeypatch):
    monkeypatch.setattr("hornbeam.explanation.ranking.MAX_CANDIDATES", 10)
    model = DecisionTreeClassifier().fit(*golf)
    with pytest.raises(HornbeamError, match="most=100"):
        candidate_splits(model, *golf)
    assert len(candidate_splits(model, *golf, most=5)) == 5
