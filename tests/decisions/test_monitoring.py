"""`check` on trees of rates: what it catches, and how seldom it cries wolf."""

import math

import numpy as np
import pandas as pd
import pytest
from risk_tables import loans
from sklearn.metrics import roc_auc_score
from support import example_table, real_table

import hornbeam
from hornbeam import AutoTreeClassifier, AutoTreeRegressor, check
from hornbeam.presentation.terminal import Screen
from hornbeam.rendering.drift import check_text

X, Y, _ = loans(8000)
NEW_X, NEW_Y, NEW_CHANCE = loans(8000, seed=1)
MODEL = AutoTreeClassifier(max_leaf_nodes=6).fit(X, Y)


def failed(result):
    return {limit.name for limit in result.limits if not limit.passed}


def drawn(chances):
    return np.where(np.random.default_rng(5).random(len(chances)) < chances, "bad", "good")


def halves(X, y, seed):
    order = np.random.default_rng(seed).permutation(len(X))
    return [(X.iloc[rows], y.iloc[rows]) for rows in np.array_split(order, 2)]


def test_lending_club():
    table, draws = real_table("lending-club", "data/decisions"), 100
    passed = shuffled = doubled = 0
    for seed in range(draws):
        training, (new, y) = halves(*table, seed)
        model, random = AutoTreeClassifier().fit(*training), np.random.default_rng(seed)
        turned = (y == "good") & (random.random(len(y)) < (y == "bad").sum() / (y == "good").sum())
        passed += check(model, new, y).passed
        shuffled += "max_ranking_drop" in failed(check(model, new, random.permutation(y)))
        doubled += "max_overall_change" in failed(check(model, new, y.mask(turned, "bad")))
    assert passed >= 95 and shuffled == doubled == draws


def test_amounts_that_double_or_lose_their_order_fail():
    training, (new, y) = halves(*real_table("doctor-visits", "data/decisions"), 0)
    model = AutoTreeRegressor().fit(*training)
    assert check(model, new, y)
    assert "max_overall_change" in failed(check(model, new, 2 * y))
    assert "max_ranking_drop" not in failed(check(model, new, 2 * y))
    assert "max_ranking_drop" in failed(check(model, new, np.random.default_rng(0).permutation(y)))


def test_the_segment_that_moved_is_named_and_no_other():
    assert check(MODEL, NEW_X, NEW_Y).moved == []
    leaves = MODEL.apply(NEW_X)
    safest = hornbeam.segments(MODEL)[-1].node
    result = check(MODEL, NEW_X, drawn(np.where(leaves == safest, 0.05, NEW_CHANCE)))
    assert result.moved == [x.leaf for x in result.leaves if x.moved] == [safest]
    assert f"Segments that moved: {safest}." in str(result)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_are_scikit_learns(weighted):
    w0, w = (1 + weighted * np.random.default_rng(seed).integers(4, size=8000) for seed in (0, 1))
    model = hornbeam.DecisionTreeClassifier(max_depth=3, shrinkage=50).fit(X, Y, sample_weight=w0)
    result = check(model, NEW_X, NEW_Y, sample_weight=w if weighted else None)
    for prefix, (table, y, weights) in {"training_": (X, Y, w0), "": (NEW_X, NEW_Y, w)}.items():
        area = roc_auc_score(y == "bad", model.predict_proba(table)[:, 0], sample_weight=weights)
        assert getattr(result, f"{prefix}ranking") == pytest.approx(area)
        assert getattr(result, f"{prefix}rate") == pytest.approx(
            np.average(y == "bad", weights=weights)
        )
        for leaf in result.leaves:
            if (own := model.apply(table) == leaf.leaf).any():
                rate = np.average(y[own] == "bad", weights=weights[own])
                assert getattr(leaf, f"{prefix}positive_rate") == pytest.approx(rate)


def test_the_ranking_of_numbers_and_of_several_classes():
    model = hornbeam.DecisionTreeRegressor(max_depth=2).fit(NEW_X[:500], NEW_CHANCE[:500])
    ranks = pd.Series(model.predict(NEW_X)).rank()
    assert check(model, NEW_X, NEW_CHANCE).ranking == pytest.approx(
        np.corrcoef(ranks, NEW_CHANCE)[0, 1]
    )
    table, species = example_table("penguins", "species")
    model = hornbeam.DecisionTreeClassifier(max_depth=2).fit(table, species)
    area = roc_auc_score(species, model.predict_proba(table), multi_class="ovr")
    assert check(model, table, species).ranking == pytest.approx(area)


def test_few_rows_of_a_rare_class_raise_no_alarm():
    sizes = [1, 2, 5, 20, 60, 300] * 40
    starts = np.random.default_rng(0).integers(7500, size=len(sizes))
    parts = (slice(start, start + size) for start, size in zip(starts, sizes, strict=True))
    assert sum(not check(MODEL, NEW_X[part], NEW_Y[part]) for part in parts) <= 2


def test_given_limits_hold_exactly_and_the_two_older_ones_take_over():
    y = drawn(np.full(8000, 0.2))
    assert failed(check(MODEL, NEW_X, y)) >= {"max_ranking_drop", "max_overall_change"}
    assert "max_overall_change" not in failed(check(MODEL, NEW_X, y, max_rate_change=1))
    lifted = {"max_score_drop": math.inf, "max_rate_change": math.inf}
    assert check(MODEL, NEW_X, y, **lifted)
    result = check(MODEL, NEW_X, NEW_Y)
    change = abs(result.rate - result.training_rate)
    assert check(MODEL, NEW_X, NEW_Y, **lifted, max_overall_change=change)
    assert not check(MODEL, NEW_X, NEW_Y, **lifted, max_overall_change=change - 1e-6)
    with pytest.raises(hornbeam.HornbeamError, match="needs labels"):
        check(MODEL, NEW_X, max_ranking_drop=0.1)


def test_a_long_table_is_allowed_the_luck_of_a_short_training():
    def sample(n, seed):
        x, draws = np.random.default_rng(seed).random((2, n))
        return x[:, None], draws < 0.1 + 0.2 * x

    stumps = (hornbeam.DecisionTreeClassifier(max_depth=1).fit(*sample(500, n)) for n in range(60))
    new = sample(20_000, 99)
    assert sum("max_ranking_drop" in failed(check(stump, *new)) for stump in stumps) <= 1


def test_a_flagged_class_does_not_hide_a_change_among_the_others():
    table = pd.DataFrame({"x": np.arange(3000) % 3})
    y = pd.Series(np.array(["a", "b", "bad"])[table.x])
    tree = hornbeam.with_cutoff(
        hornbeam.DecisionTreeClassifier().fit(table, y), positive="bad", top=0.4
    )
    result = check(tree, table, y.mask((y == "a") & (y.index < 600), "b"))
    assert result.moved == [tree.apply(table)[0]]
    assert "moved from 100.0% to 80.0% right" in check_text(tree, result, Screen())


@pytest.mark.filterwarnings("error")
def test_weights_of_any_size():
    table = pd.DataFrame({"x": [0, 0, 1, 1, 2, 2]})
    weights, y = np.array([1, 1, 1, 1, 1e-200, 1e-200]), list("aabbab")
    model = hornbeam.ID3Classifier().fit(table.astype(str), y, weights)
    assert model.get_n_leaves() == 3
    assert check(model, table.astype(str), y, sample_weight=weights)
