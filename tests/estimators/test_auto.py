import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_support import mixed_table
from risk_tables import GRADES, loans
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from support import real_table

import hornbeam
from hornbeam import AutoTreeClassifier, AutoTreeRegressor, DecisionTreeClassifier, HornbeamError
from hornbeam.tree.validation import first_fault

X, Y, CHANCE = loans()
NEW, _, NEW_CHANCE = loans(5000, seed=1)


@pytest.fixture(scope="module")
def model():
    return AutoTreeClassifier().fit(X, Y)


def missed(model):
    """How far the predicted chances are from the true ones, over how far their mean is."""
    return np.mean((model.predict_proba(NEW)[:, 0] - NEW_CHANCE) ** 2) / NEW_CHANCE.var()


def assert_counts_are_real(model, X, y, weights=None):
    tree, table = model.tree_, pd.DataFrame({"y": np.asarray(y), "w": weights or 1.0})
    assert first_fault(tree) is None
    for leaf, rows in table[table.w > 0].groupby(model.apply(X)[table.w > 0]):
        assert (tree.rows[leaf], tree.weight[leaf]) == (len(rows), pytest.approx(rows.w.sum()))
        if tree.classes:
            assert tree.class_rows[leaf].tolist() == [(rows.y == c).sum() for c in tree.classes]
        else:
            assert tree.mean[leaf, 0] == pytest.approx(np.average(rows.y, weights=rows.w))


def test_it_finds_the_risks_that_pruning_by_error_throws_away(model):
    assert DecisionTreeClassifier(prune="cv").fit(X, Y).get_n_leaves() == 1
    assert 3 <= model.get_n_leaves() <= 16
    assert missed(model) < min(0.35, missed(AutoTreeClassifier(guide=None).fit(X, Y)))
    assert model.fidelity_ is None
    assert_counts_are_real(model, X, Y)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([3, 12, 60, 400]),
    target=st.sampled_from(["amount", "kind", "two"]),
    limits=st.fixed_dictionaries(
        {
            "max_leaf_nodes": st.sampled_from([2, 5, 32]),
            "max_depth": st.sampled_from([None, 1, 3]),
            "min_samples_leaf": st.sampled_from([1, 5, 20]),
            "guide": st.sampled_from(["auto", None]),
        }
    ),
    is_weighted=st.booleans(),
)
def test_limits_hold_and_counts_are_real_on_any_table(seed, rows, target, limits, is_weighted):
    X, amount, kind = mixed_table(rows, seed)
    y = {"amount": amount, "kind": kind, "two": amount > 4}[target]
    weights = [1.0, *np.random.default_rng(seed).choice([0, 0.1, 1, 30], rows - 1)]
    weights = weights if is_weighted else None
    estimator = AutoTreeRegressor if target == "amount" else AutoTreeClassifier
    tree = (model := estimator(**limits).fit(X, y, weights)).tree_
    assert_counts_are_real(model, X, y, weights)
    assert tree.n_leaves <= limits["max_leaf_nodes"]
    assert tree.depth <= (limits["max_depth"] or 31)
    assert tree.n_leaves == 1 or tree.rows.min() >= limits["min_samples_leaf"]
    paths, gaps = model.decision_path(X).toarray() > 0, X.isna().to_numpy()
    for node in np.flatnonzero(tree.n_children):  # "or missing" speaks of real rows
        here = paths[:, node] & (np.array(weights or 1) > 0)
        assert tree.saw_missing[node] == gaps[here, tree.column[node]].any()


def test_row_order_threads_and_the_unit_of_weight_change_nothing():
    X, y, _ = loans(9000)
    tree = AutoTreeClassifier(n_jobs=2).fit(X, y).tree_
    assert AutoTreeClassifier(n_jobs=1).fit(X[::-1], y[::-1]).tree_ == tree
    heavy = AutoTreeClassifier().fit(X, y, np.full(len(y), 1024.0)).tree_
    assert heavy.threshold.tolist() == tree.threshold.tolist()
    np.testing.assert_allclose(heavy.value, tree.value)


@pytest.mark.parametrize("guide", ["auto", None])
@pytest.mark.parametrize("target", ["classes", "skewed"])
def test_shuffled_labels_give_a_root(guide, target):
    X, y, chance = loans(600)
    kind, roots = AutoTreeClassifier if target == "classes" else AutoTreeRegressor, 0
    y = y if target == "classes" else np.random.default_rng(0).lognormal(20 * chance, 2)
    for seed in range(20):
        shuffled = np.random.default_rng(seed).permutation(y)
        roots += kind(guide=guide).fit(X, shuffled).get_n_leaves() == 1
    assert roots >= 19


def test_a_pattern_that_no_column_shows_alone_is_found():
    X = np.random.default_rng(0).integers(2, size=(600, 4))
    model = AutoTreeClassifier().fit(X, y := X[:, 0] ^ X[:, 1])
    assert model.score(X, y) == 1


def test_an_exact_rule_is_found_exactly():
    X = np.random.default_rng(0).uniform(0, 100, (3000, 3))
    model = AutoTreeClassifier().fit(X, y := (X[:, 0] > 37.21) & (X[:, 1] < 61.7))
    assert (model.get_n_leaves(), model.score(X, y)) == (3, 1)


def test_meaningless_columns_change_nothing(model):
    shop = np.random.default_rng(0).integers(500, size=len(X)).astype(str)
    order = np.argsort(Y.to_numpy(), kind="stable")  # so that the row number gives the class away
    more = X.iloc[order].assign(shop=shop, n=np.arange(len(X)))
    with pytest.warns(UserWarning, match='Set aside "n", which seems only to count the rows'):
        padded = AutoTreeClassifier().fit(more, Y[order])
    assert str(padded.tree_) == str(model.tree_)
    notes = {each.column: each.note for each in hornbeam.candidate_splits(padded, more, Y[order])}
    assert notes["shop"] == notes["n"] == "its column was set aside"
    assert AutoTreeClassifier(keep="n").fit(more, Y[order]).score(more, Y[order]) == 1


def test_many_levels_that_matter_are_used_and_so_is_a_count_that_is_all_there_is():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"shop": (shop := random.integers(100, size=3000)).astype(str)})
    X["n"] = np.arange(3000)
    with pytest.warns(UserWarning, match='Set aside "n"'):
        by_shop = AutoTreeRegressor().fit(X, shop % 2 + random.normal(0, 0.5, 3000))
    assert np.corrcoef(by_shop.predict(X), shop % 2)[0, 1] > 0.95
    assert AutoTreeClassifier().fit(X, X.n > 999).tree_.threshold[0] == 999
    by_days = X.rename(columns={"n": "day_number"})
    assert AutoTreeRegressor().fit(by_days, shop % 2 + X.n / 1000).tree_.used_columns == [0, 1]


@pytest.mark.parametrize("guide", ["auto", None])
def test_one_wild_target_does_not_hide_a_pattern(guide):
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 3))
    y = 10 * (X[:, 0] > 0) + random.normal(size=1000)
    y[0] = 1e6
    model = AutoTreeRegressor(guide=guide).fit(X, y)
    assert model.score(X[1:], y[1:]) > 0.9
    assert_counts_are_real(model, X, y)


def test_infinity_is_refused_before_any_arithmetic(recwarn):
    with pytest.raises(HornbeamError, match="holds infinity"):
        AutoTreeClassifier().fit(X.assign(rate=np.inf), Y)
    assert not recwarn


def test_groups_stop_copies_of_a_row_from_vouching_for_each_other():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(100), 6)
    X, y = random.normal(size=(100, 3))[groups], random.normal(size=100)[groups]
    assert AutoTreeRegressor().fit(X, y).get_n_leaves() > 8
    assert AutoTreeRegressor().fit(X, y, groups=groups).get_n_leaves() == 1


@pytest.mark.parametrize("weight", [2.0**-11, 2.0**11])
def test_levels_are_charged_alike_in_any_unit_of_weight(weight):
    rng = np.random.default_rng(0)
    grade, x = rng.integers(6, size=1_500), rng.normal(size=1_500)
    X = {
        "grade": np.array(list("pqrstu"))[grade],
        "x": x,
        "shop": np.char.add("s", rng.integers(15, size=1_500).astype(str)),
    }
    y = rng.random(1_500) < 0.2 + 0.3 * (grade % 2) + 0.1 * (x > 0)
    usual = hornbeam.AutoTreeClassifier().fit(X, y)
    weighted = hornbeam.AutoTreeClassifier().fit(X, y, np.full(1_500, weight))
    assert usual.tree_.asked(0).name == "grade"
    np.testing.assert_allclose(weighted.predict_proba(X), usual.predict_proba(X))


def test_weights_steer_the_tree():
    random = np.random.default_rng(0)
    X, is_heavy = random.random((2000, 2)), np.arange(2000) % 2 == 0
    y = np.where(is_heavy, X[:, 0], X[:, 1]) > 0.5
    for column, weights in enumerate([1 + 20 * is_heavy, 1 + 20 * ~is_heavy]):
        assert AutoTreeClassifier(max_depth=1).fit(X, y, weights).tree_.column[0] == column


def test_costs_move_the_decisions_and_not_the_chances(model):
    careful = AutoTreeClassifier(costs={("bad", "good"): 10}).fit(X, Y)
    chances = careful.predict_proba(NEW)[:, 0]
    assert set(model.predict(NEW)) == {"good"}
    assert ((careful.predict(NEW) == "bad") == (chances > 1 / 11)).all()
    assert 0.1 < (chances > 1 / 11).mean() < 0.6
    assert chances.mean() == pytest.approx((Y == "bad").mean(), abs=0.01)


@pytest.mark.parametrize("guide", ["auto", None])
@pytest.mark.parametrize(("positive", "way", "shown"), [("bad", 1, "bad"), (None, -1, "good")])
def test_a_constraint_binds_the_class_that_is_shown(guide, positive, way, shown):
    y = Y.mask((X.rate < 7) & (np.arange(len(X)) % 3 == 0), "bad")
    free = AutoTreeClassifier(guide=guide, positive=positive)
    bound = AutoTreeClassifier(guide=guide, positive=positive, monotonic_cst={"rate": way})

    def least_rise(model):
        model.fit(X, y)
        chances = [model.predict_proba(NEW[:300].assign(rate=x))[:, 0] for x in range(5, 26)]
        return np.diff(chances, axis=0).min()

    assert least_rise(free) < -0.05
    assert least_rise(bound) >= -1e-12
    assert bound.get_n_leaves() > 1
    assert str(bound.tree_).split()[1] == shown


def test_cuts_are_whole_or_round_and_scales_keep_their_order(model):
    tree, text = model.tree_, str(model.tree_)
    assert tree.schema.columns[2].levels == tuple(GRADES)
    assert 'grade is "B2" or below' in text
    assert 'grade is "B3" or above' in text
    (cut, *_) = tree.threshold[tree.column == 1]
    assert f"inquiries <= {cut:.0f} " in text
    assert f"inquiries >= {cut + 1:.0f} " in text
    assert "rate <= 18 " in text
    assert not AutoTreeClassifier(categorical_features=["grade"]).fit(X, Y).tree_.asked(0).ordered


def test_a_fraction_in_a_column_of_whole_numbers_gets_a_true_reason():
    X = pd.DataFrame({"visits": np.arange(200) % 6})
    model = AutoTreeClassifier().fit(X, X.visits > 2)
    assert "visits >= 3 (it is 4)" in str(hornbeam.explain(model, {"visits": 4}))
    assert "visits > 2 (it is 2.5)" in str(hornbeam.explain(model, {"visits": 2.5}))


@pytest.mark.parametrize("is_rare", [True, False])
def test_a_long_table_is_thinned_or_grown_plainly(is_rare, monkeypatch):
    monkeypatch.setattr("hornbeam.learners.automatic.GUIDED_ROWS", 1500)
    X, y, chance = loans(6000)
    y = y if is_rare else pd.Series(np.random.default_rng(9).random(6000) < 3 * chance)
    model = AutoTreeClassifier().fit(X, y)
    assert (model.tree_.settings.guide is not None) == is_rare
    assert_counts_are_real(model, X, y)
    chances = model.predict_proba(NEW)[:, 0] if is_rare else model.predict_proba(NEW)[:, 1] / 3
    assert np.mean((chances - NEW_CHANCE) ** 2) < 0.25 * NEW_CHANCE.var()


@pytest.mark.parametrize("n_classes", [12, 40])
def test_many_classes(n_classes):
    X = np.random.default_rng(0).random((2000, 2))
    model = AutoTreeClassifier().fit(X, y := (X[:, 0] * n_classes).astype(int))
    assert model.score(X, y) > min(0.98, 32 / n_classes - 0.05)


@pytest.mark.parametrize("unit", [1e-80, 1e80])
def test_the_target_s_unit_does_not_matter(unit):
    X, amount, _ = mixed_table()
    usual, scaled = (AutoTreeRegressor().fit(X, amount * each) for each in (1, unit))
    assert scaled.score(X, amount * unit) == pytest.approx(usual.score(X, amount), abs=0.05)


def test_the_explanation_of_a_split_says_how_it_was_chosen(model):
    (chosen,) = (each for each in hornbeam.candidate_splits(model, X, Y) if each.chosen)
    assert model.tree_.settings.guided
    assert chosen.note == "by the guide"
    assert list(chosen.rows) == model.tree_.rows[1:3].tolist()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"guide": "forest"}, "guide must be"),
        ({"guide": DecisionTreeClassifier}, "guide must be"),
        ({"positive": "bda"}, 'Did you mean "bad"'),
        ({"keep": ["rat"]}, 'Did you mean "rate"'),
        ({"monotonic_cst": {"region": 1}}, "needs an order"),
    ],
)
def test_a_bad_parameter_is_named(given, message):
    with pytest.raises(HornbeamError, match=message):
        AutoTreeClassifier(**given).fit(X, Y)


def test_it_ranks_real_loans_better_than_the_pruned_tree():
    X, y = real_table("german-credit")
    folds = KFold(5, shuffle=True, random_state=0)
    automatic, pruned = (
        roc_auc_score(y, cross_val_predict(each, X, y, cv=folds, method="predict_proba")[:, 1])
        for each in (AutoTreeClassifier(), DecisionTreeClassifier(prune="cv"))
    )
    assert automatic > max(0.73, pruned + 0.02)
