"""A row with a frequency gives what that many copies of it give."""

import warnings
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from engine_paths import PATHS, awkward_table, engine_path
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from support import event_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.table import folds
from hornbeam.table.dataset import Extras, encode_dataset

pytestmark = pytest.mark.filterwarnings("ignore:Using .* folds")
ASKED = "n_children", "column", "threshold", "missing_branch", "level_code", "level_branch", "rows"
FIGURES = "weight", "class_rows", "value", "spread", "quartiles", "effective", "significance"


def assert_same(ours, theirs):
    for name in ASKED:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-12, err_msg=name)
    scale = 1e-7 * abs(theirs.value).max()
    for name in (*FIGURES, "events", "exposure", "life_table"):
        np.testing.assert_allclose(
            getattr(ours, name), getattr(theirs, name), 1e-6, scale, True, name
        )
    assert ours.profile.missing == pytest.approx(theirs.profile.missing)
    assert ours.settings.shrinkage == pytest.approx(theirs.settings.shrinkage)
    assert ours.with_settings(shrinkage=0).settings == theirs.with_settings(shrinkage=0).settings
    for one, other in zip(ours.pruning_table, theirs.pruning_table, strict=True):
        assert asdict(one) == pytest.approx(asdict(other), abs=1e-6)


def both_ways(model, X, y, frequency, **beside):
    rows = np.arange(len(y)).repeat(frequency)
    copied = {name: np.asarray(each)[rows] for name, each in beside.items() if each is not None}
    copies = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
    ours = clone(model).fit(X, y, frequency=frequency, **beside)
    return ours, clone(model).fit(copies, getattr(y, "iloc", y)[rows], **copied)


LIMITS = st.fixed_dictionaries(
    {},
    optional={
        "min_samples_leaf": st.sampled_from([2, 5, 0.1]),
        "min_samples_split": st.sampled_from([3, 12]),
        "max_leaf_nodes": st.just(5),
        "splitter": st.just("random"),
        "max_features": st.just(1),
        "prune": st.sampled_from(["cv", "1se", "holdout"]),
        "shrinkage": st.just("cv"),
        "min_impurity_decrease": st.just(0.01),
    },
)


@settings(max_examples=250)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["gini", "entropy", "squared_error", "absolute_error", "poisson"]),
    LIMITS,
    st.sampled_from(list(PATHS)),
)
def test_cart(seed, criterion, limits, path):
    X, y, weights, categorical = awkward_table(seed, criterion)
    kind = DecisionTreeClassifier if criterion in ("gini", "entropy") else DecisionTreeRegressor
    model = kind(criterion=criterion, categorical_features=categorical, cv=3, **limits)
    frequency = np.random.default_rng(seed).integers(1, 6, len(y))
    has_folds = "prune" in limits or "shrinkage" in limits  # whose trees have a thread each
    with engine_path("sorted lists" if has_folds and "threads" in path else path):
        ours, theirs = both_ways(model, X, y, frequency, sample_weight=weights)
    assert_same(ours.tree_, theirs.tree_)


def counted_table(seed, n_rows=70):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n_rows).round(1), "n": rng.integers(0, 15, n_rows)})
    X["kind"] = pd.Categorical(rng.choice(list("abcde"), n_rows))
    signal = X["x"] + (X["kind"] == "b") + rng.normal(size=n_rows)
    X.loc[rng.random(n_rows) < 0.1, "x"] = np.nan
    return X, signal, rng.integers(1, 8, n_rows), rng


OTHERS = [
    DecisionTreeClassifier(search="lookahead", max_depth=3, min_samples_leaf=9),
    DecisionTreeClassifier(class_weight="balanced", min_samples_leaf=6, costs={(0, 1): 3}),
    DecisionTreeClassifier(forced_splits={"column": "n"}, min_samples_leaf=9, max_features=1),
    DecisionTreeRegressor(monotonic_cst={"x": 1}, min_samples_leaf=9, level_penalty=1),
    hornbeam.ID3Classifier(min_samples_split=12),
    hornbeam.C45Classifier(),
    hornbeam.ConditionalTreeClassifier(),
    hornbeam.ConditionalTreeRegressor(),
    hornbeam.AutoTreeClassifier(),
    hornbeam.AutoTreeRegressor(),
    hornbeam.AutoTreeClassifier(guide=None),
    hornbeam.TunedTreeClassifier(max_leaf_nodes=6, cv=3),
    hornbeam.TunedTreeRegressor(max_leaf_nodes=6, cv=3),
    hornbeam.RateTree(min_samples_leaf=9, prune="cv"),
    hornbeam.RateTree(algorithm="auto"),
    hornbeam.SurvivalTree(prune="1se"),
    hornbeam.SurvivalTree(algorithm="ctree"),
    hornbeam.SurvivalTree(algorithm="auto"),
]


def problem(model, seed):
    X, y, frequency, rng = counted_table(seed)
    if isinstance(model, hornbeam.RateTree):
        exposure = rng.uniform(0.2, 2, len(y))
        return (
            X,
            pd.Series(rng.poisson(np.exp(y / 2) * exposure)),
            frequency,
            {"exposure": exposure},
        )
    if isinstance(model, hornbeam.SurvivalTree):
        return X, np.exp(y).round(1), frequency, {"event": rng.random(len(y)) < 0.7}
    return X, y if "Regressor" in repr(model) else (y > 0.6) * 1, frequency, {}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", OTHERS, ids=lambda model: " ".join(repr(model).split()))
def test_every_other_learner(model, seed, one_deal_of_folds):
    X, y, frequency, beside = problem(model, seed)
    ours, theirs = both_ways(model, X, y, frequency, **beside)
    assert ours.get_n_leaves() > 1
    assert_same(ours.tree_, theirs.tree_)
    assert str(ours.tree_) == str(theirs.tree_)


def assert_alike(ours, theirs):
    """Results, with their dataclasses and lists taken apart."""
    if hasattr(ours, "__dataclass_fields__"):
        assert_alike(*(list(vars(each).values()) for each in (ours, theirs)))
    elif isinstance(ours, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert ours == (pytest.approx(theirs, abs=1e-9) if isinstance(theirs, float) else theirs)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "model", [OTHERS[at] for at in (1, 3, 5, 6, 13, 16)], ids=lambda x: type(x).__name__
)
def test_every_figure(model, weighted):
    def tables(seed):
        X, y, frequency, beside = problem(model, seed)
        beside |= {"sample_weight": np.arange(len(y)) % 3 + 0.5} if weighted else {}
        X["kind"] = X["kind"].cat.rename_categories({"e": f"e{seed}"})
        rows = np.arange(len(y)).repeat(frequency)
        copies = X.iloc[rows], y.iloc[rows], {name: each[rows] for name, each in beside.items()}
        return (X, y, beside | {"frequency": frequency}), copies

    X, y, beside = tables(0)[0]
    fitted = clone(model).fit(X, y, **beside)
    for function, seed in (
        (hornbeam.evaluate, 0),
        (hornbeam.candidate_splits, 0),
        (hornbeam.segments, 1),
        (hornbeam.check, 1),
        (type(fitted).score, 1),
    ):
        with warnings.catch_warnings(action="ignore", category=hornbeam.UnknownCategoryWarning):
            assert_alike(*(function(fitted, X, y, **more) for X, y, more in tables(seed)))


def test_housing_satisfaction(tmp_path):
    X, y, beside = event_table("housing-satisfaction")
    frequency = beside["frequency"].to_numpy()
    for model in (DecisionTreeClassifier(prune="cv"), hornbeam.ConditionalTreeClassifier()):
        ours, theirs = both_ways(model, X, y, frequency)
        assert ours.tree_.rows[0] == 1_681
        assert ours.get_n_leaves() > 3
        assert_same(ours.tree_, theirs.tree_)
    rows, pages = X.index.repeat(frequency), [tmp_path / "counts.html", tmp_path / "copies.html"]
    hornbeam.write_report(ours, X, y, pages[0], frequency=frequency)
    hornbeam.write_report(theirs, X.loc[rows], y[rows], pages[1])
    for start, end in (("<main>", '<section id="stability"'), ('<section id="nodes"', "<dialog")):
        first, second = (page.read_text().split(start)[1].split(end)[0] for page in pages)
        assert first == second


@pytest.mark.parametrize("model", OTHERS, ids=lambda model: " ".join(repr(model).split()))
def test_trillions_of_copies_are_never_made(model, one_deal_of_folds):
    X, y, frequency, beside = problem(model, 0)
    tree = clone(model).fit(X, y, frequency=frequency * 10**10, **beside).tree_
    assert tree.rows[0] == frequency.sum() * 10**10
    assert tree.n_leaves > 1


def test_folds_share_out_the_copies_of_large_tables_too(monkeypatch):
    X, y, frequency, _ = counted_table(0)
    data = encode_dataset(X, y > 0, None, Extras(frequency), task="classification")
    copies = data.with_frequency(None).take(origin := np.arange(len(y)).repeat(frequency))
    monkeypatch.setattr(folds, "SMALL_CELLS", 0)
    held = folds.hold_out_split(data, 3, 0)[1]
    expected = np.bincount(origin, folds.hold_out(copies, 3, 0))
    assert (np.bincount(held.rows, held.counts, len(y)) == expected).all()

    monkeypatch.setattr(folds, "MOST_SHUFFLED", 0)
    pairs = [
        [np.bincount(x.rows, x.counts, len(y)) for x in pair] for pair in folds.make_folds(4, data)
    ]
    tested = np.array(pairs)[:, 1]
    assert (np.sum(pairs, axis=1) == frequency).all()
    assert (tested.sum(axis=0) == frequency).all()
    assert np.ptp(tested, axis=0).max() == 1 >= np.ptp(tested.sum(axis=1))


def test_a_frequency_of_zero_leaves_its_row_out():
    X, y, frequency, _ = counted_table(0)
    frequency[::3] = 0
    ours, theirs = both_ways(DecisionTreeRegressor(prune="cv", min_samples_leaf=4), X, y, frequency)
    assert_same(ours.tree_, theirs.tree_)


@pytest.mark.parametrize(
    ("frequency", "message"),
    [
        (pd.Series([1, -2, 1], name="n"), 'cannot be negative, but in row 1, "n" holds -2'),
        ([1, 1, 2.5], 'whole number of rows, unlike a weight, but in row 2, "frequency" holds 2.5'),
        ([np.nan, 1, 1], 'in row 0, "frequency" holds nothing'),
        ([1, np.inf, 1], "in row 1, .* holds inf"),
        ([0, 0, 0], "add up to 0"),
        ([1, 2], "one value for each of the 3 rows"),
        ("n", 'must hold a value for each row, not "n"'),
        (["a", "b", "c"], '"frequency"'),
    ],
)
def test_bad_frequencies_are_refused(frequency, message):
    with pytest.raises(hornbeam.HornbeamError, match=message):
        DecisionTreeClassifier().fit([[0], [1], [2]], [0, 1, 0], frequency=frequency)
