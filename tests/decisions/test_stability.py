import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from mixed_tables import learners, random_case, seeds
from risk_tables import GRADES, loans
from sklearn.linear_model import LogisticRegression

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, stability
from hornbeam.evaluation.resampling import bootstrap, refits_of
from hornbeam.learners.recipe import recipe_of

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((600, 4)), columns=list("abcd"))
STEPS = 2.0 * (X.a > 0.5) + (X.b > 0.3) + RANDOM.normal(0, 0.1, 600)


def test_a_clear_pattern_comes_back_whole():
    found = stability(DecisionTreeRegressor(max_depth=2).fit(X, STEPS), X, STEPS)
    first, second = found.columns
    assert (first.column, first.used, first.at_root) == ("a", 1, 1)
    assert (second.column, second.used, second.at_root) == ("b", 1, 0)
    assert 0.49 < first.low <= first.high < 0.51 and 0.28 < second.low <= second.high < 0.32
    assert all(each.kept_together > 0.97 for each in found.segments)
    assert found.summary.startswith("Yes") and found.agreement > 0.95
    assert str(found).startswith("Would other rows give the same tree? Yes")


def test_noise_does_not():
    noise = np.random.default_rng(1).random(600) < 0.5
    found = stability(DecisionTreeClassifier(max_depth=3).fit(X, noise), X, noise)
    assert max(each.at_root for each in found.columns) < 2 / 3
    assert np.mean([each.kept_together for each in found.segments]) < 0.5
    assert not found.summary.startswith(("Yes", "Mostly"))


def test_twin_columns_take_turns_while_the_segments_stay():
    twins = X.assign(twin=X.a + np.random.default_rng(2).normal(0, 0.02, 600))
    y = 2.0 * (twins.a + twins.twin > 1) + np.random.default_rng(3).normal(0, 1, 600)
    found = stability(DecisionTreeRegressor(max_depth=1).fit(twins, y), twins, y)
    assert {x.column for x in found.columns} == {"a", "twin"}
    assert sum(x.at_root for x in found.columns) == pytest.approx(1)
    assert all(each.kept_together > 0.9 for each in found.segments)


@settings(max_examples=40)
@given(seeds, learners)
def test_overlaps_are_the_best_jaccard_index_with_any_node(seed, learner):
    case = random_case(seed, learner, max_depth=3)
    data = recipe_of(case.model).encode(case.X, case.y, case.weights)
    other = (
        recipe_of(case.model).changed(max_depth=2).learn(data.take(np.arange(len(data)) % 3 > 0))
    )
    [refit] = refits_of(case.tree, data, lambda rows: other, 1, 0)

    ours, w = case.tree.apply(case.X), data.row_weights()
    paths = [other.path(leaf) for leaf in other.apply(case.X)]
    nodes = [np.array([node in path for path in paths]) for node in range(other.n_nodes)]
    for leaf in np.unique(ours[w > 0]):
        own = ours == leaf
        best = max(w[own & each].sum() / w[own | each].sum() for each in nodes)
        assert refit.overlaps[leaf] == pytest.approx(best)


@settings(max_examples=30)
@given(seeds, learners)
def test_any_tree_of_a_small_table_gets_an_answer(seed, learner):
    case = random_case(seed, learner, max_depth=2)
    found = stability(case.tree, case.X, case.y, 3, sample_weight=case.weights)
    assert {x.node for x in found.segments} == set(case.tree.leaves)
    assert all(0 <= x.at_root <= x.used <= 1 for x in found.columns)
    assert found.summary in " ".join(str(found).split())


def test_groups_are_drawn_whole_and_absent_rows_stay_absent():
    weights, groups = (np.arange(600) >= 60) * 2.0, np.arange(600) // 6
    data = recipe_of(DecisionTreeRegressor()).encode(X, STEPS, weights, groups)
    drawn = bootstrap(data, np.random.default_rng(0)).weights.reshape(100, 6)
    assert (drawn == drawn[:, :1]).all() and not drawn[:10].any()
    assert drawn.sum() == weights.sum() and len(np.unique(drawn)) > 2


def test_the_seed_alone_decides_and_a_saved_tree_agrees_with_its_estimator():
    table, y, _ = loans(1200)
    model = hornbeam.AutoTreeClassifier().fit(table, y)
    found = stability(model, table, y, 4)
    assert found == stability(hornbeam.with_cutoff(model, top=0.5), table, y, 4)
    assert found == stability(model.set_params(n_jobs=1), table, y, 4)
    assert found != stability(model, table, y, 4, random_state=1)
    grade = next(each for each in found.columns if each.column == "grade")
    assert GRADES.index(grade.low) <= GRADES.index(grade.high)


def test_a_tree_that_imitates_a_model_needs_its_estimator():
    y = X.a > 0.5
    model = hornbeam.AutoTreeClassifier(guide=LogisticRegression(), max_leaf_nodes=2).fit(X, y)
    assert stability(model, X, y, 2).columns[0].column == "a"
    with pytest.raises(HornbeamError, match="does not keep"):
        stability(model.tree_, X, y, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"repeats": 1}, "at least 2"), ({"X": X[["a"]]}, '"b"'), ({"y": X.a > 2}, None)],
)
def test_refusals(options, message):
    y = np.where(X.a > 0.5, "high", "low")
    with pytest.raises(HornbeamError, match=message or "not classes"):
        stability(DecisionTreeClassifier().fit(X, y), **{"X": X, "y": y} | options)


@pytest.mark.parametrize("least", [350, 0.35])
def test_a_limit_on_rows_is_no_stricter_in_a_resample(least):
    x = np.arange(1000)[:, None]
    model = DecisionTreeClassifier(min_samples_leaf=least).fit(x, y := x[:, 0] >= 500)
    for each in (model, model.tree_):
        assert stability(each, x, y, 5).summary.startswith("Yes")


def test_another_table_is_said_to_be_one_and_cannot_vouch_for_rows_that_it_lacks():
    model = DecisionTreeRegressor(max_depth=2).fit(X, STEPS)
    summary = stability(model, X[:1], STEPS[:1], 2).summary
    assert "not the rows that it learnt from" in summary and not summary.startswith("Yes")
