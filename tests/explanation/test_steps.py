import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixed_tables import learners, random_case, seeds
from support import example_table, real_table

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    candidate_splits,
)
from hornbeam.candidates.replay import Replay
from hornbeam.explanation.ranking import Ranker
from hornbeam.explanation.steps import OTHER_ROWS, steps_of

LINE = pd.DataFrame({"x": np.arange(1, 9)}), list("aaaabbab")
XOR = pd.DataFrame({"p": [0, 0, 1, 1], "q": [0, 1, 0, 1]}), list("abba")
ALIKE = pd.DataFrame({"x": [1, 1, 1, 1]}), list("abba")


def steps(estimator, X, y, weights=None):
    replay = Replay.of(estimator.fit(X, y, weights).tree_, X, y, weights)
    return {step.node: step for step in steps_of(Ranker(replay))}


@pytest.mark.parametrize(
    ("estimator", "table", "node", "words"),
    [
        (DecisionTreeClassifier(), LINE, 1, "pure, since all its rows have one class"),
        (DecisionTreeRegressor(), (LINE[0], [1] * 8), 0, "all its rows have one value"),
        (DecisionTreeClassifier(max_depth=1), LINE, 2, "at the depth limit of 1"),
        (DecisionTreeClassifier(min_samples_split=5), LINE, 2, "min_samples_split is 5"),
        (DecisionTreeClassifier(min_samples_leaf=3), LINE, 2, "cannot give two leaves 3 each"),
        (DecisionTreeClassifier(max_leaf_nodes=2), LINE, 2, "limit of 2 leaves"),
        (DecisionTreeClassifier(min_impurity_decrease=0.1), LINE, 2, "impurity by 0.0625"),
        (DecisionTreeClassifier(min_weight_fraction_leaf=0.3), LINE, 2, "min_weight_fraction"),
        (DecisionTreeClassifier(ccp_alpha=0.2), LINE, 2, "pruned.*ccp_alpha=0.2"),
        (DecisionTreeClassifier(prune="1se", cv=3), LINE, -1, "pruned.*one-standard-error"),
        (DecisionTreeClassifier(), ALIKE, 0, "alike in every column"),
        (ID3Classifier(), XOR, 0, "no column gains any information"),
        (C45Classifier(), XOR, 0, "no test has both enough cases"),
        (C45Classifier(min_cases=3), XOR, 0, "cannot give two branches 3 cases"),
    ],
)
def test_a_leaf_says_why_it_stopped(estimator, table, node, words):
    found = steps(estimator, *table)
    assert re.match(f"Leaf: .*{words}", found[sorted(found)[node]].verdict)


def test_a_tie_and_a_split_without_gain_are_explained():
    assert steps(DecisionTreeClassifier(), *XOR)[0].verdict == (
        "Split on p <= 0.5. It has the greatest gain, 0. It ties with q <= 0.5; ties go to the "
        "first column, then the lowest cut. It gains nothing itself, but the splits below it may."
    )


def test_a_tie_within_a_column_shows_even_when_only_its_best_is_listed():
    root = steps(DecisionTreeClassifier(), pd.DataFrame({"x": [1, 2, 3]}), list("aba"))[0]
    assert [(each.split, each.tied) for each in root.candidates] == [("x <= 1.5", True)]
    assert "It ties with x <= 2.5" in root.verdict


def test_a_forced_split_is_compared_with_the_best():
    model = DecisionTreeClassifier(forced_splits={"column": "x", "threshold": 2})
    assert steps(model, *LINE)[0].verdict == (
        "Split on x <= 2. This split was forced. The best for these rows would be x <= 4.5, with "
        "a gain of 0.281 against 0.094."
    )


def test_a_nodes_own_impurity_is_worked_out():
    X, y = example_table("fish")
    assert steps(DecisionTreeClassifier(), X, y)[0].arithmetic == "1 - (3/5)² - (2/5)² = 0.480"
    assert steps(ID3Classifier(), X, y)[0].arithmetic == (
        "-(3/5 × log2(3/5) + 2/5 × log2(2/5)) = 0.971 bits"
    )


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_lookahead_says_by_how_much_it_beat_the_greedy_split(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(80, 2)), columns=["p", "q"])
    y = X.p ^ X.q
    X["decoy"] = y ^ (rng.random(80) < 0.3)
    saved = ((kind(max_depth=2).fit(X, y).predict(X) - y) ** 2).sum()
    model = kind(max_depth=2, search="lookahead")
    root = steps(model, X, y)[0]
    assert (model.predict(X) == y).all()
    assert root.lookahead_gain == pytest.approx(saved)
    margin = (
        f"makes {saved} fewer training errors"
        if kind is DecisionTreeClassifier
        else f"lowers the sum of squared errors by {saved:.2f}"
    )
    assert "would be decoy is False" in root.verdict
    assert re.search(f"Lookahead overruled the greedy choice: .* {margin}", root.verdict)
    notes = {each.note: each.chosen for each in candidate_splits(model, X, y) if each.note}
    assert notes == {"the greedy choice": False, f"by lookahead: {margin}": True}


def test_a_raised_test_says_that_it_won_lower_down():
    found = steps(C45Classifier(), *real_table("soybean")).values()
    beaten = [step for step in found if not step.is_leaf and not step.candidates[0].chosen]
    assert beaten
    assert all("Pruning raised this test" in step.verdict for step in beaten)


settings_of_cart = st.sampled_from(
    [
        {},
        {"search": "lookahead", "max_depth": 3},
        {"search": "lookahead", "max_leaf_nodes": 5},
        {"search": "lookahead", "max_depth": 3, "min_samples_leaf": 3, "level_penalty": 1.0},
        {"splitter": "random", "random_state": 0},
        {"max_features": 1, "random_state": 0},
        {"min_impurity_decrease": 0.02, "level_penalty": 2.0},
        {"min_samples_leaf": 3, "level_penalty": 3.0},
        {"prune": "holdout"},
    ]
)


@settings(max_examples=80)
@given(seeds, learners, settings_of_cart)
def test_every_node_of_any_tree_is_accounted_for(seed, learner, parameters):
    is_slow = learner in ("absolute_error", "poisson") and "search" in parameters
    case = random_case(
        seed, learner, **({} if is_slow or learner in ("id3", "c45") else parameters)
    )
    replay = Replay.of(case.tree, case.X, case.y, case.weights)
    found = list(steps_of(Ranker(replay), most=3))
    assert replay.difference is None
    assert sorted(step.node for step in found) == list(range(case.tree.n_nodes))
    for step in found:
        assert OTHER_ROWS not in step.verdict
        assert not re.search(r"\b(nan|inf)\b|e-3\d\d", step.verdict)
        assert sum(each.chosen for each in step.candidates) == (not step.is_leaf)
