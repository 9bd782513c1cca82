"""Segments, against pandas and SciPy on the rows of each leaf."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixed_tables import random_case, seeds
from risk_tables import loans
from scipy import stats
from support import ROOT, example_table

import hornbeam
from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    segments,
)
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.explanation.segments import segment_table
from hornbeam.presentation.terminal import Screen

# A row of weight zero can hold a category that no other row has.
pytestmark = pytest.mark.filterwarnings("ignore:Not seen in training")

X, Y, CHANCE = loans()
NEW_X, NEW_Y, _ = loans(900, seed=1)
MODEL = DecisionTreeClassifier(max_leaf_nodes=6, min_samples_leaf=40).fit(X, Y)


def by_leaf(model, X, amounts, weights):
    w = np.ones(len(X)) if weights is None else weights
    rows = pd.DataFrame({"leaf": model.apply(X), "y": np.asarray(amounts, float), "w": w})
    return rows[rows.w > 0]


@settings(max_examples=80)
@given(seeds, st.sampled_from(["gini", "id3", "squared_error", "absolute_error"]), st.booleans())
def test_every_figure_is_that_of_the_leafs_rows(seed, learner, from_the_model):
    case = random_case(seed, learner, max_depth=3)
    positive = None if "error" in learner else "low"
    given_rows = () if from_the_model else (case.X, case.y)
    weights = None if from_the_model else case.weights
    found = segments(case.model, *given_rows, positive=positive, sample_weight=weights)

    rows = by_leaf(
        case.model, case.X, case.y if positive is None else case.y == "low", case.weights
    )
    overall, share, gain = np.average(rows.y, weights=rows.w), 0, 0
    assert sorted(x.node for x in found) == [x.leaf for x in sorted_rules(case.model)]
    rates = [x.rate for x in found if x.rows]
    assert all(a >= b - 1e-9 for a, b in pairwise(rates))
    for each in found:
        own = rows[rows.leaf == each.node]
        share, gain = share + own.w.sum() / rows.w.sum(), gain + own.w @ own.y / (rows.w @ rows.y)
        assert each.rows == len(own)
        assert (each.share, each.cumulative_share, each.cumulative_gain) == pytest.approx(
            (own.w.sum() / rows.w.sum(), share, gain)
        )
        if not len(own):
            assert each.rate is each.low is each.lift is None
            continue
        rate, n = np.average(own.y, weights=own.w), own.w.sum() ** 2 / (own.w**2).sum()
        assert (each.rate, each.lift) == pytest.approx((rate, rate / overall))
        if positive is not None:  # Wilson's ends are the rates that a score test just rejects
            for end in (each.low, each.high):
                assert (rate - end) ** 2 == pytest.approx(
                    1.959964**2 * end * (1 - end) / n, abs=1e-6
                )
            assert each.low <= each.rate <= each.high and each.low < each.high
        elif len(own) > 1:
            error = np.sqrt(np.average((own.y - rate) ** 2, weights=own.w) / (n - 1))
            reach = stats.t.ppf(0.975, n - 1) * error
            assert (each.low, each.high) == pytest.approx(
                (rate - reach, rate + reach), rel=1e-3, abs=1e-6
            )
        else:
            assert each.low is each.high is None


def sorted_rules(model):
    return sorted(hornbeam.rules(model), key=lambda rule: rule.leaf)


def test_intervals_are_scipys():
    for each in segments(MODEL, NEW_X, NEW_Y):
        test = stats.binomtest(round(each.rate * each.rows), each.rows)
        assert (each.low, each.high) == pytest.approx(tuple(test.proportion_ci(method="wilson")))
    model = DecisionTreeRegressor(max_depth=2).fit(X, amounts := CHANCE + X.rate / 100)
    for each in segments(model):
        own = amounts[model.apply(X) == each.node]
        assert (each.low, each.high) == pytest.approx(
            stats.ttest_1samp(own, 0).confidence_interval()
        )


def test_class_weights_do_not_inflate_the_rates():
    model = DecisionTreeClassifier(max_depth=2, class_weight="balanced").fit(X, Y)
    for each in segments(model):
        assert each.rate == pytest.approx((Y[model.apply(X) == each.node] == "bad").mean())


def test_the_text_says_which_rows_were_counted():
    assert "2,000 training rows" in str(segments(MODEL))
    assert "too narrow" in str(segments(MODEL, X, Y))
    text = str(segments(MODEL, NEW_X, NEW_Y))
    assert "counted on 900 rows" in text and "too narrow" not in text
    assert "may share rows" in str(segments(MODEL, X[20:], Y[20:])) and "may share" not in text


def test_the_trees_own_order_ignores_the_new_labels():
    flipped = np.where(NEW_Y == "bad", "good", "bad")
    found = segments(MODEL, NEW_X, flipped, order="prediction")
    assert [x.node for x in found] == [x.node for x in segments(MODEL)]
    assert "differs from the tree's" in str(segments(MODEL, NEW_X, flipped))


def test_rows_without_labels_have_sizes_alone():
    found = segments(MODEL, NEW_X)
    assert {x.node: x.rows for x in found} == pd.Series(MODEL.apply(NEW_X)).value_counts().to_dict()
    assert {(x.rate, x.lift, x.cumulative_gain) for x in found} == {(None, None, None)}
    assert [x.expected for x in found] == sorted((x.expected for x in found), reverse=True)


def test_a_rule_mentions_the_gaps_that_it_was_counted_with():
    table = pd.DataFrame({"x": [1.0, 2, 3, 4, 5]})
    model = DecisionTreeClassifier().fit(table, list("aaabb"))
    assert [x.rule for x in segments(model)] == ["x > 3.5", "x <= 3.5"]
    found = segments(model, pd.DataFrame({"x": [None, 5.0]}), ["a", "b"])
    assert [x.rule for x in found] == ["x > 3.5", "x <= 3.5, or missing"]


def test_c45_shares_a_row_with_a_gap():
    model = C45Classifier().fit(pd.DataFrame({"x": list("aaaaaabb")}), [0] * 6 + [1] * 2)
    found = segments(model, pd.DataFrame({"x": ["a", None]}), [0, 1])
    assert [(x.rows, x.rate) for x in found] == [(0.25, 1), (1.75, 0.75 / 1.75)]
    assert found[0].rule == 'x is "b", or missing in part'


def test_of_several_classes_the_rarest_is_shown_unless_another_is_named():
    table, species = example_table("penguins", "species")
    model = DecisionTreeClassifier(max_depth=2).fit(table, species)
    assert segments(model) == segments(model, positive="Chinstrap")
    assert segments(model, positive="Gentoo")[0].prediction == "Gentoo"


def test_a_misspelt_label_is_named_and_still_counted():
    with pytest.warns(hornbeam.UnknownCategoryWarning, match='"Good" \\(did you mean "good"'):
        found = segments(MODEL, NEW_X, NEW_Y.replace("good", "Good"))
    assert found == segments(MODEL, NEW_X, NEW_Y)


def test_amounts_below_zero_have_no_lift_or_gain():
    found = segments(DecisionTreeRegressor(max_depth=2).fit(X, CHANCE - 0.05))
    assert {(x.lift, x.cumulative_gain) for x in found} == {(None, None)}


@pytest.mark.parametrize("name", ["regressor", "costs-and-forced", "c45", "one-leaf"])
def test_a_model_of_format_1_shows_what_it_has(name):
    tree = hornbeam.load(ROOT / "tests" / "fixtures" / "format-1" / f"{name}.json")
    found = segments(tree)
    assert sum(x.rows for x in found) == pytest.approx(tree.rows[0])
    assert "quartiles" not in str(found) + str(tree)


def test_the_list_goes_into_a_frame_and_a_pickle():
    found = segments(MODEL)
    assert list(pd.DataFrame(found))[:11] == [
        *("node", "name", "rule", "rows", "share", "rate", "low", "high", "lift"),
        *("cumulative_share", "cumulative_gain"),
    ]
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "Bad"}, 'Did you mean "bad"'),
        ({"y": Y}, "without the table"),
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"X": X, "y": Y.str.upper()}, "no class like"),
        ({"order": "size"}, "no order"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(HornbeamError, match=message):
        segments(MODEL, **options)


def test_a_narrow_terminal_gives_up_columns():
    table = segment_table(NodeCounts.of(MODEL.tree_), None, "rate")
    for width in (50, 64, 80):
        lines = table.text(Screen(width, is_terminal=True), "").splitlines()
        assert max(map(len, lines)) <= width and any(" bad " in f"{line} " for line in lines)
