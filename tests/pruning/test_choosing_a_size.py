"""`prune="cv"`, `"1se"` and `"holdout"`, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from slow_pruning import all_subtrees, best_subtree, groups_of, node_reached, noisy_table, seeds
from support import example_table

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.tree.validation import first_fault

COSTS = {(0, 1): 3.0, (2, 0): 0.5}
TASKS = {
    "errors": DecisionTreeClassifier(),
    "costs": DecisionTreeClassifier(costs=COSTS),
    "brier": DecisionTreeClassifier(prune_by="impurity"),
    "squares": DecisionTreeRegressor(),
    "distances": DecisionTreeRegressor(criterion="absolute_error"),
}


def losses(task, model, nodes, y):
    """Each row's loss if it is given the prediction of its node."""
    value, predicted = model.tree_.value[nodes], model.tree_.prediction[nodes]
    match task:
        case "errors":
            return predicted != y
        case "costs":
            return np.array([COSTS.get((a, b), a != b) for a, b in zip(y, predicted, strict=True)])
        case "brier":
            return ((value - np.eye(3)[y]) ** 2).sum(axis=1)
    return np.abs(predicted - y) ** (2 if task == "squares" else 1)


def task_table(task, seed, n_rows=90):
    return noisy_table(seed, n_rows, classify=task not in ("squares", "distances"))


@pytest.mark.parametrize("task", TASKS)
@settings(max_examples=4)
@given(seeds)
def test_the_table_is_what_pruning_each_fold_by_hand_gives(task, seed):
    X, y, w = task_table(task, seed)
    plain, folds = clone(TASKS[task]).set_params(min_samples_leaf=4), list(KFold(3).split(X))
    table = pd.DataFrame(clone(plain).set_params(prune="cv", cv=folds).fit(X, y, w).pruning_table_)
    whole, by = clone(plain).fit(X, y, w), plain.prune_by
    root_risk = whole.tree_.outcome.risks(by)[0]
    root_loss = w @ losses(task, whole, np.zeros(len(y), int), y)

    held_out = np.zeros((len(table), len(y)))
    for train, test in folds:
        grown = clone(plain).fit(X[train], y[train], w[train])
        for row, cp in enumerate(np.sqrt(table.cp * table.cp.shift(fill_value=100 * table.cp[0]))):
            alpha = cp * root_risk * w[train].sum() / w.sum()
            splits, _ = best_subtree(grown.tree_, grown.tree_.outcome.risks(by), alpha)
            held_out[row, test] = losses(task, grown, node_reached(grown, X[test], splits), y[test])
    np.testing.assert_allclose(table.cv_error, held_out @ w / root_loss)
    spread = np.sqrt(held_out**2 @ w - (held_out @ w) ** 2 / w.sum())
    np.testing.assert_allclose(table.cv_se, spread / root_loss)
    for row in table.itertuples():
        splits, _ = best_subtree(whole.tree_, whole.tree_.outcome.risks(by), row.cp * root_risk)
        trained = w @ losses(task, whole, node_reached(whole, X, splits), y)
        assert (row.splits, row.relative_error) == (len(splits), pytest.approx(trained / root_loss))


@settings(max_examples=15)
@given(seeds, st.sampled_from(list(TASKS)))
def test_the_two_rules_pick_their_rows_of_the_table(seed, task):
    X, y, w = task_table(task, seed)
    least, simpler = (
        clone(TASKS[task]).set_params(prune=rule, cv=4).fit(X, y, w) for rule in ("cv", "1se")
    )
    table = pd.DataFrame(least.pruning_table_)
    best = table[table.cv_error <= table.cv_error.min() + 1e-10].iloc[0]
    near = table[table.cv_error <= best.cv_error + best.cv_se].iloc[0]
    assert simpler.pruning_table_ == least.pruning_table_
    assert (least.get_n_leaves(), simpler.get_n_leaves()) == (best.splits + 1, near.splits + 1)
    assert first_fault(least.tree_) is None


@pytest.mark.parametrize("task", TASKS)
@settings(max_examples=4)
@given(seeds)
def test_holdout_gives_the_smallest_subtree_of_least_held_out_loss(task, seed):
    X, y, w = task_table(task, seed)
    train, test = np.arange(60), np.arange(60, 90)
    plain = clone(TASKS[task]).set_params(max_depth=3)
    pruned = clone(plain).set_params(prune="holdout", cv=[(train, test)]).fit(X, y, w)
    grown = plain.fit(X[train], y[train], w[train])

    def merit(splits):
        loss = w[test] @ losses(task, grown, node_reached(grown, X[test], splits), y[test])
        return round(loss, 9), len(splits)

    best = min(all_subtrees(grown.tree_), key=merit)
    assert groups_of(pruned.apply(X)) == groups_of(node_reached(grown, X, best))


def test_holdout_grows_on_two_thirds_of_the_rows():
    X, y, _ = noisy_table(0, 300)
    model = DecisionTreeClassifier(prune="holdout").fit(X, y)
    assert model.tree_.rows[0] == 200
    assert not hasattr(model, "pruning_table_")


@pytest.mark.parametrize("rule", ["cv", "1se", "holdout"])
def test_row_order_threads_and_absent_rows_leave_no_trace(rule):
    X, y = example_table("penguins", "species")
    weights = np.arange(len(y)) % 7 > 0
    order = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    model = DecisionTreeClassifier(prune=rule, n_jobs=1).fit(X, y, weights * 2.0)
    other = DecisionTreeClassifier(prune=rule, n_jobs=3).fit(X.iloc[order], y.iloc[order], 2.0)
    assert other.tree_ == model.tree_


def test_random_state_deals_other_folds():
    X, y, _ = noisy_table(0)
    first, again, other = (
        DecisionTreeClassifier(prune="cv", random_state=seed).fit(X, y).pruning_table_
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_pruning_by_impurity_keeps_a_split_that_changes_no_decision():
    x = np.repeat([0, 1], 500)[:, None]
    y = np.concatenate([np.arange(500) % 50 == 0, np.arange(500) % 4 == 0])
    assert DecisionTreeClassifier(prune="cv").fit(x, y).get_n_leaves() == 1
    model = DecisionTreeClassifier(prune="cv", prune_by="impurity").fit(x, y)
    assert model.predict_proba([[0], [1]])[:, 1].tolist() == [0.02, 0.25]


@pytest.mark.parametrize("cv", [5, GroupKFold(5)], ids=["count", "splitter"])
@pytest.mark.parametrize("rule", ["1se", "holdout"])
def test_groups_stop_a_tree_from_recognising_its_subjects(rule, cv):
    """Each subject has eight identical rows and a target that is pure noise."""
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(60), 8)
    X, y = rng.normal(size=(60, 2))[subject], rng.normal(size=60)[subject]
    fooled = DecisionTreeRegressor(prune=rule, cv=5).fit(X, y)
    honest = DecisionTreeRegressor(prune=rule, cv=cv).fit(X, y, groups=subject.astype(str))
    assert fooled.get_n_leaves() > 40
    assert honest.get_n_leaves() < 10


def test_a_time_ordered_splitter_tests_only_on_later_rows():
    """A random walk is easy to fill in and impossible to forecast."""
    time, walk = np.arange(300)[:, None], np.random.default_rng(0).normal(size=300).cumsum()
    splitter = TimeSeriesSplit(4)
    ordered = DecisionTreeRegressor(prune="1se", cv=splitter).fit(time, walk)
    listed = DecisionTreeRegressor(prune="1se", cv=list(splitter.split(time))).fit(time, walk)
    shuffled = DecisionTreeRegressor(prune="1se").fit(time, walk)
    assert ordered.tree_ == listed.tree_
    assert 4 * ordered.get_n_leaves() < shuffled.get_n_leaves()
    holdout = DecisionTreeRegressor(prune="holdout", cv=splitter).fit(time, walk).tree_
    assert holdout.rows[0] == 240
    assert holdout.threshold.max() < 240


@pytest.mark.parametrize(
    ("y", "note"),
    [
        (list("aaabb"), 'Using 2 folds instead of 10, since class "b" has only 2 rows'),
        (list("abcde"), "Using 5 folds instead of 10, since the table has only 5 rows"),
    ],
)
def test_five_rows_work_with_fewer_folds(y, note):
    with pytest.warns(UserWarning, match=note):
        model = DecisionTreeClassifier(prune="cv").fit(np.arange(5)[:, None], y)
    assert first_fault(model.tree_) is None


@pytest.mark.filterwarnings("ignore:Using")
@pytest.mark.parametrize("rule", ["cv", "1se", "holdout"])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("n_rows", [1, 2, 30])
def test_a_constant_target_gives_one_sound_leaf(kind, rule, n_rows):
    model = kind(prune=rule, shrinkage="cv").fit(np.arange(n_rows)[:, None], [4] * n_rows)
    assert model.predict([[0]]) == [4]
    assert first_fault(model.tree_) is None
    assert np.isfinite(pd.DataFrame(model.tree_.pruning_table).to_numpy(float)).all()


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "at least 2 folds"),
        ("ten", "cv must be"),
        (2.5, "cv must be"),
        (True, "cv must be"),
        ([([0], [99])], "pairs of row numbers"),
        ([], "no fold"),
        (GroupKFold(2), "cannot split this table"),
    ],
    ids=str,
)
def test_a_bad_cv_is_explained(cv, message):
    with pytest.raises(HornbeamError, match=message):
        DecisionTreeClassifier(prune="cv", cv=cv).fit(np.arange(8)[:, None], [0, 1] * 4)


def test_a_generator_of_folds_serves_both_pruning_and_shrinkage():
    X, y, _ = noisy_table(0)
    once, splitter = (
        DecisionTreeClassifier(prune="holdout", shrinkage="cv", cv=cv).fit(X, y).tree_
        for cv in (KFold(3).split(X), KFold(3))
    )
    assert once == splitter


@pytest.mark.parametrize("groups", [["a", None, "b", "b"], ["a", "b"]], ids=str)
def test_unusable_groups_are_explained(groups):
    with pytest.raises(HornbeamError, match="groups must"):
        DecisionTreeClassifier(prune="cv").fit([[0], [1], [2], [3]], [0, 1, 0, 1], groups=groups)


def test_refitting_without_pruning_drops_the_table():
    X, y, _ = noisy_table(0)
    model = DecisionTreeClassifier(prune="cv").fit(X, y)
    assert model.pruning_table_[0].splits == 0
    assert not hasattr(model.set_params(prune=None).fit(X, y), "pruning_table_")
