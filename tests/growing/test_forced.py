from datetime import date

import numpy as np
import pandas as pd
import pytest
from slow_pruning import groups_of, noisy_table
from support import example_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.codes import Mark
from hornbeam.tree.conditions import describe, walk
from hornbeam.tree.validation import first_fault


def penguin_tree(forced, **others):
    X, y = example_table("penguins", "species")
    tree = DecisionTreeClassifier(forced_splits=forced, **others).fit(X, y).tree_
    assert first_fault(tree) is None
    return tree


def forced_questions(tree):
    """The first branch of each forced split, in reading order."""
    firsts = tree.first_child[tree.mark == Mark.FORCED]
    return [describe(tree, visit.branch) for visit in walk(tree) if visit.node in firsts]


def test_below_a_forced_cut_each_side_grows_as_it_would_alone():
    X, y, w = noisy_table(0, classify=False)
    model = DecisionTreeRegressor(max_depth=3, forced_splits={"column": 3, "threshold": 0.4})
    leaves = model.fit(X, y, w).apply(X)
    assert (model.tree_.column[0], model.tree_.threshold[0]) == (3, 0.4)
    for side in (X[:, 3] <= 0.4, X[:, 3] > 0.4):
        alone = DecisionTreeRegressor(max_depth=2).fit(X[side], y[side], w[side])
        assert groups_of(leaves[side]) == groups_of(alone.apply(X[side]))


@pytest.mark.parametrize("column", ["body_mass_g", "island", "sex"])
def test_without_a_threshold_the_columns_best_split_is_taken(column):
    X, y = example_table("penguins", "species")
    alone = DecisionTreeClassifier(max_depth=1).fit(X[[column]], y)
    assert penguin_tree({"column": column}, max_depth=1).apply(X).tolist() == list(alone.apply(X))


def test_splits_nest_and_take_categories():
    forced = {
        "column": "island",
        "threshold": ["Dream", "Torgersen"],
        "left": {"column": "year", "threshold": 2007},
        "right": {"column": "sex", "threshold": "male"},
    }
    island, year, sex = forced_questions(penguin_tree(forced))
    assert (island, year) == ('island is "Dream" or "Torgersen"', "year <= 2007")
    assert sex.startswith('sex is "male"')


@pytest.mark.parametrize(("style", "rows"), [("midpoint", 224), ("round", 224), ("observed", 110)])
def test_the_threshold_is_kept_and_read_in_the_trees_own_style(style, rows):
    tree = penguin_tree({"column": "year", "threshold": 2008}, thresholds=style)
    assert (tree.threshold[0], tree.rows[1]) == (2008, rows)


def test_dates_and_ordered_categories():
    sizes = pd.Categorical(list("SMLS"), ["S", "M", "L"], ordered=True)
    X = pd.DataFrame({"day": [date(2024, month, 1) for month in (1, 2, 3, 4)], "size": sizes})
    for forced, question in (
        ({"column": "day", "threshold": "2024-02-10"}, "day <= 2024-02-10"),
        ({"column": "size", "threshold": "M"}, 'size is "S" or "M"'),
    ):
        tree = DecisionTreeClassifier(forced_splits=forced).fit(X, [0, 1, 0, 1]).tree_
        assert forced_questions(tree) == [question]


@pytest.mark.parametrize(
    "limit",
    [
        {"prune": "cv"},
        {"prune": "1se"},
        {"prune": "holdout"},
        {"ccp_alpha": 0.9},
        {"max_leaf_nodes": 3},
        {"min_impurity_decrease": 0.9},
        {"search": "lookahead", "max_depth": 3},
        {"search": "lookahead", "max_leaf_nodes": 4},
    ],
    ids=str,
)
def test_nothing_undoes_a_forced_split(limit):
    forced = {"column": "year", "threshold": 2008, "left": {"column": "year", "threshold": 2007}}
    tree = penguin_tree(forced, **limit)
    assert forced_questions(tree) == ["year <= 2008", "year <= 2007"]
    assert tree.n_leaves <= limit.get("max_leaf_nodes", 99)


def test_cutting_back_keeps_forced_splits_as_far_as_the_budget_allows():
    forced = {"column": "year", "threshold": 2008, "left": {"column": "year", "threshold": 2007}}
    tree = penguin_tree(forced)
    for budget in range(1, 6):
        small = hornbeam.prune(tree, max_leaf_nodes=budget)
        assert forced_questions(small) == ["year <= 2008", "year <= 2007"][: budget - 1]
    assert hornbeam.prune(tree, ccp_alpha=float("inf")).n_leaves == 3


@pytest.mark.parametrize(
    ("forced", "others", "message"),
    [
        ("year", {}, 'a dict with a "column"'),
        ({"column": "yaer"}, {}, 'Did you mean "year"'),
        ({"column": None}, {}, "no column None"),
        ({"column": 1.5}, {}, "no column 1.5"),
        ({"column": "year", "treshold": 1}, {}, 'Did you mean "threshold"'),
        ({"column": "year", "threshold": "late"}, {}, '"year" should hold numbers'),
        ({"column": "year", "threshold": 1999}, {}, '"year" at 1999 cannot be made'),
        ({"column": "year", "threshold": float("nan")}, {}, "cannot be nan"),
        ({"column": "island", "threshold": "dream"}, {}, 'Did you mean "Dream"'),
        ({"column": "island", "threshold": []}, {}, "cannot be made"),
        ({"column": "sex", "left": {"column": "year"}}, {"max_depth": 1}, "deeper than max_depth"),
        ({"column": "sex", "left": {"column": "year"}}, {"max_leaf_nodes": 2}, "more leaves"),
    ],
    ids=str,
)
def test_an_impossible_wish_is_explained(forced, others, message):
    with pytest.raises(HornbeamError, match=message):
        penguin_tree(forced, **others)


def test_a_fold_that_cannot_make_the_cut_grows_without_it():
    x = np.arange(30)[:, None]
    model = DecisionTreeClassifier(forced_splits={"column": 0, "threshold": 0}, prune="cv")
    assert forced_questions(model.fit(x, x[:, 0] % 2).tree_) == ["x0 <= 0"]
