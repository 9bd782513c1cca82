"""Trees of rates and of survival, against rpart, slow arithmetic and SciPy."""

import pickle
import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from engine_paths import PATHS, awkward_table, engine_path
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.base import clone
from sklearn.metrics import d2_tweedie_score
from sklearn.model_selection import GridSearchCV
from support import data_path, event_table

import hornbeam
from hornbeam import HornbeamError, RateTree, SurvivalTree
from hornbeam.growing import cart
from hornbeam.outcomes.curves import concordance
from hornbeam.table.dataset import Extras

AS_RPART = {"min_samples_split": 20, "min_samples_leaf": 7}
KINDS = {"motor-claims": RateTree, "veteran": SurvivalTree, "breast-recurrence": SurvivalTree}
NUMBER = r"(?:[\d.]+(?:e[-+]\d+)?|NaN|NA)"


def numbers(text):
    return [np.nan if each[0] == "N" else float(each) for each in text.split()]


@pytest.mark.parametrize("name", KINDS)
def test_rparts_trees(name):
    X, y, beside = event_table(name)
    model = KINDS[name](max_depth=2, **AS_RPART).fit(X, y, **beside)
    tree, text = model.tree_, data_path(f"reference/rates/{name}.txt").read_text()
    lines = re.findall(rf"^ *(\d)\) (.*?) (\d+ +{NUMBER} +{NUMBER}) [ *]", text, re.MULTILINE)
    paths, reach, nodes = model.decision_path(X).toarray() > 0, {0: np.ones(len(X), bool)}, {}
    assert len(lines) == tree.n_nodes
    for number, condition, figures in lines:
        rows = reach[int(number) // 2]
        if condition != "root":
            column, sign, rest = re.match(r"(\w+)(< |>=|=)(.*)", condition).groups()
            cells = X[column]
            met = (
                cells.isin(rest.split(","))
                if sign == "="
                else (cells < float(rest)) == (sign == "< ")
            )
            rows = rows & met.to_numpy()
        reach[int(number)] = rows
        [node] = nodes[number] = np.flatnonzero((paths == rows[:, None]).all(axis=0))
        ours = tree.rows[node], 2 * tree.outcome.risks("error")[node], tree.value[node, 0]
        assert ours == pytest.approx(numbers(figures), rel=1e-6)

    medians = re.findall(rf"^leaf=(\d) +((?:{NUMBER} *){{5}})$", text, re.MULTILINE)
    chances = re.findall(rf"leaf=(\d) \n.*\n +((?:{NUMBER} +){{7}})\n", text)
    assert len(medians) == len(chances) == 4 * (name != "motor-claims")
    for (number, summary), (_, point) in zip(medians, chances, strict=True):
        curve = tree.outcome.curve(nodes[number][0])
        ours = curve.rows.sum(), curve.events.sum(), curve.median, *curve.median_interval
        np.testing.assert_array_equal(np.array(ours, float), numbers(summary))
        time, at_risk, _, chance, _, low, high = numbers(point)
        assert curve.rows_at_risk(time) == at_risk
        assert model.predict_survival(X[reach[int(number)]], time) == pytest.approx(
            chance, abs=6e-4
        )
        band = [each[np.searchsorted(curve.times, time, "right") - 1] for each in curve.band]
        np.testing.assert_allclose(band, [low, high], atol=6e-4)


# rpart 4.1.19's cp, xerror and xstd, with row i in fold i % 10.
PRUNING_TABLES = {
    "veteran": [
        (0.19233630116, 1.005432939, 0.102766821),
        (0.08294306308, 0.842298571, 0.111292744),
        (0.03803900065, 0.781291420, 0.110909173),
        (0.03191360845, 0.816591547, 0.115256907),
        (0.01951091515, 0.828752044, 0.115297535),
        (0.01471021719, 0.896969526, 0.113609209),
        (0.00698080391, 0.855996709, 0.105589887),
        (0.00552034326, 0.850427275, 0.106173458),
        (0.0, 0.848997631, 0.106326191),
    ],
    # In the last two rows, some folds' trees have a set of levels that rpart does not try.
    "motor-claims": [
        (0.31144021722, 1.072714782, 0.187228966),
        (0.19958540581, 0.983583434, 0.164000966),
        (0.11510467055, 0.769472561, 0.140142027),
    ],
}


@pytest.mark.parametrize(("name", "leaves"), [("veteran", 3), ("motor-claims", 4)])
def test_rparts_cross_validation(name, leaves):
    X, y, beside = event_table(name)
    rows = np.arange(len(y))
    folds = [(rows[rows % 10 != at], rows[rows % 10 == at]) for at in range(10)]
    model = KINDS[name](prune="cv", cv=folds, **AS_RPART).fit(X, y, **beside)
    ours = [(row.cp, row.cv_error, row.cv_se) for row in model.pruning_table_]
    np.testing.assert_allclose(ours[: len(PRUNING_TABLES[name])], PRUNING_TABLES[name], atol=1e-8)
    assert model.get_n_leaves() == leaves


def awkward_events(seed):
    X, y, weights, categorical = awkward_table(seed, "poisson")
    rng = np.random.default_rng(seed)
    exposure = rng.lognormal(size=len(y)) * rng.choice([1e-6, 1, 1e7])
    exposure[(y == 0) & (rng.random(len(y)) < 0.1)] = 0
    return X, y, exposure, weights, categorical


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_the_first_cut_lowers_the_deviance_most(seed):
    X, y, exposure, weights, _ = awkward_events(seed)
    X = np.nan_to_num(X)

    def deviance(sides):
        events, times = (np.bincount(sides, weights * each)[sides] for each in (y, exposure))
        expected = exposure * events / np.maximum(times, 1e-300)
        return weights @ special.kl_div(y, expected)

    model = RateTree(max_depth=1).fit(X, y, exposure, sample_weight=weights)
    best = min(deviance(1 * (cells > cut)) for cells in X.T for cut in cells)
    leaves = model.apply(X)
    assert deviance(leaves) == pytest.approx(best, rel=1e-7, abs=1e-7)
    events, times = (np.bincount(leaves, weights * each)[leaves] for each in (y, exposure))
    one = min(weights[weights > 0].mean(), 1)
    assert model.predict(X) == pytest.approx(
        (events + one) / (times + one * weights @ exposure / (weights @ y))
    )


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from(list(PATHS)))
def test_the_engine_grows_the_tree_of_plain_cart(seed, is_survival, path):
    X, y, exposure, weights, categorical = awkward_events(seed)
    limits = {
        "min_samples_split": 6,
        "min_samples_leaf": 3,
        "min_impurity_decrease": 1e-3 / exposure.max(),
    }
    model, extras = (
        RateTree(categorical_features=categorical, **limits),
        Extras(exposure=exposure + exposure.mean()),
    )
    if is_survival:
        model = SurvivalTree(
            categorical_features=categorical, **limits | {"min_impurity_decrease": 1e-3}
        )
        y, extras = exposure, Extras(event=y > 0)
    recipe = model.__hornbeam_recipe__()
    data = recipe.outcome.for_training(recipe.encode(X, y, weights, None, extras))
    with engine_path(path):
        tree = recipe.learn(data)
    plain = cart.grow(data, tree.settings, tree.profile)
    assert tree.predict(X) == pytest.approx(plain.predict(X))


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_histograms_and_the_unit_of_exposure_change_nothing(unit):
    X, y, years = claims(0, 30_000)
    X["town"] = pd.Categorical(np.arange(len(X)) % 17)
    X["km"] = X["km"].where(X.index % 9 > 0)
    model = RateTree(max_depth=7, min_samples_leaf=3)
    with engine_path("sorted lists"):
        expected = model.fit(X, y, years).apply(X)
    assert (model.fit(X, y, years * unit).apply(X) == expected).all()


def follow_up(seed, n_rows=60):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(n_rows, 2)) * 1.0
    times = (rng.exponential(1 + X[:, 0]) * rng.choice([1, 3, 100])).round()
    return X, times, (rng.random(n_rows) < 0.7) | (np.arange(n_rows) == 0)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from(["cart", "ctree"]))
def test_every_node_has_scipys_kaplan_meier_curve_even_after_pruning(seed, algorithm):
    X, times, event = follow_up(seed)
    model = SurvivalTree(algorithm=algorithm, min_samples_split=8).fit(X, times, event)
    assert model.tree_.value[0, 0] == pytest.approx(1)
    moments = np.append(times, [0, 0.5, 1e6])
    for tree in (model.tree_, pickle.loads(pickle.dumps(hornbeam.prune(model, max_leaf_nodes=2)))):
        chances, leaves = tree.predict_survival(X, moments), tree.apply(X)
        for rows in (leaves == leaf for leaf in tree.leaves):
            sample = stats.CensoredData(times[rows & event], right=times[rows & ~event])
            assert chances[rows][0] == pytest.approx(stats.ecdf(sample).sf.evaluate(moments))
        own = tree.outcome.training_score(tree.leaves, False)
        assert own == pytest.approx(concordance(times, event, tree.predict(X), np.ones(len(X))))


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_harrells_c_counts_every_pair(seed):
    X, times, event = follow_up(seed, 25)
    risks, weights = X @ [1, 0.3], np.random.default_rng(seed).random(25)
    pairs = [
        (weights[a] * weights[b], (np.sign(risks[a] - risks[b]) + 1) / 2)
        for a, b in permutations(range(25), 2)
        if event[a] and (times[a] < times[b] or (times[a] == times[b] and not event[b]))
    ]
    shares, right = np.transpose(pairs)
    assert concordance(times, event, risks, weights) == pytest.approx(
        np.average(right, weights=shares)
    )


def test_scores_are_those_of_r_and_of_scikit_learn():
    X, y, beside = event_table("veteran")
    assert SurvivalTree().fit(X, y, **beside).score(X, y, **beside) == pytest.approx(0.775329396)
    X, y, beside = event_table("motor-claims")
    model, exposure = RateTree(max_depth=2).fit(X, y, **beside), beside["exposure"]
    d2 = d2_tweedie_score(y / exposure, model.predict(X), sample_weight=exposure, power=1)
    assert model.score(X, y, exposure) == pytest.approx(d2)
    for each in hornbeam.segments(model):
        assert stats.poisson.sf(each.events - 1, each.low * each.exposure) == pytest.approx(0.025)
        assert stats.poisson.cdf(each.events, each.high * each.exposure) == pytest.approx(0.025)


def test_a_record_array_is_times_and_events_and_passes_through_a_search():
    X, times, event = lives(0, 400, 2.0)
    y = np.array(list(zip(event, times, strict=True)), [("died", "?"), ("days", "f8")])
    model = SurvivalTree(max_depth=2).fit(X, y)
    assert (model.predict(X) == clone(model).fit(X, times, event * 1).predict(X)).all()
    assert model.score(X, y) == model.score(X, times, event)
    assert "days until died" in hornbeam.export_sql(model)
    search = GridSearchCV(SurvivalTree(), {"algorithm": ["cart", "ctree", "auto"]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.55


def claims(seed, n_rows, effect=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 80, n_rows), "km": rng.lognormal(size=n_rows)})
    years = rng.uniform(0.05, 1, n_rows) * np.where(X["km"] > 1, 3, 1)
    return X, rng.poisson(0.3 * years * np.exp(effect * (X["age"] < 30))), years


def lives(seed, n_rows, effect=1.0):
    X, rng = claims(seed, n_rows)[0], np.random.default_rng(seed + 10**6)
    death = rng.weibull(1.5, n_rows) / np.exp(effect * (X["age"] < 30))
    censoring = rng.uniform(0, np.where(X["km"] > 1, 3, 1))
    return X, np.minimum(death, censoring), death < censoring


@pytest.mark.parametrize(("kind", "table"), [(RateTree, claims), (SurvivalTree, lives)])
def test_the_automatic_tree_finds_risk_and_is_not_fooled_by_longer_follow_up(kind, table):
    tree = kind(algorithm="auto").fit(*table(0, 3_000)).tree_
    assert (tree.asked(0).name, tree.threshold[0]) == ("age", 29)
    sizes = [kind(algorithm="auto").fit(*table(x, 1_500, 0)).get_n_leaves() for x in range(20)]
    assert sizes.count(1) >= 17


@pytest.mark.parametrize(
    ("kind", "table", "name"), [(RateTree, claims, "exposure"), (SurvivalTree, lives, "event")]
)
def test_check_passes_like_rows_and_fails_when_a_segments_risk_goes(kind, table, name):
    model = kind(prune="1se", min_samples_leaf=50).fit(*table(0, 4_000))

    def passes(seed, effect):
        X, y, beside = table(seed, 2_000, effect)
        return hornbeam.check(model, X, y, **{name: beside}).passed

    assert all(passes(seed, 1.0) for seed in range(1, 30))
    assert not any(passes(seed, 0.0) for seed in range(1, 6))
    assert hornbeam.check(model, table(1, 500)[0]).score is None


ROWS = pd.DataFrame({"x": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    ("kind", "y", "beside", "message"),
    [
        (
            RateTree,
            [1, -1, 0, 2],
            None,
            'count of events cannot be negative, but in row 1, "n" holds -1',
        ),
        (RateTree, [1, 0, 3, 2], [1, 1, 0, 1], 'need some exposure, but in row 2, "with" holds 0'),
        (
            RateTree,
            [1, 0, 3, 2],
            [1, 1, 1, -2],
            'cannot be negative, but in row 3, "with" holds -2',
        ),
        (
            RateTree,
            [1, 0, 3, 2],
            [1, None, 1, 1],
            'needs its exposure, but in row 1, "with" holds no',
        ),
        (RateTree, [1, 0, 3, 2], [1, 1, np.inf, 1], 'in row 2, "with" holds inf'),
        (RateTree, [0, 0, 0, 0], [1, 1, 1, 1], 'No row has an event in "n"'),
        (SurvivalTree, [5, 2, -3, 1], None, 'time cannot be negative, but in row 2, "n" holds -3'),
        (
            SurvivalTree,
            [5, 2, 3, 1],
            [2, 1, 1, 0],
            'two values, but in row 0, "with" holds a third, 2',
        ),
        (SurvivalTree, [5, 2, 3, 1], [0, 0, 0, 0], 'No row has an event in "with"'),
        (SurvivalTree, [5, 2, 3, 1], [1, None, 0, 1], 'needs its event, but in row 1, "with"'),
        (
            SurvivalTree,
            [5, 2, 3, 1],
            [1, 2, 2, 1],
            r'"with" holds 1 and 2, not 0 and 1.* == 1\) or .* == 2\)',
        ),
        (SurvivalTree, [5, 2, 3, 1], ["dead", "alive"] * 2, '"alive" and "dead", not 0 and 1'),
        (SurvivalTree, [5, 2, 3, 1], [1, 0], "one value for each of the 4 rows"),
    ],
)
def test_bad_input_names_its_column_and_row(kind, y, beside, message):
    with pytest.raises(HornbeamError, match=message) as caught:
        kind().fit(ROWS, pd.Series(y, name="n"), beside and pd.Series(beside, name="with"))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("algorithm", ["cart", "auto"])
@pytest.mark.parametrize(("kind", "table"), [(RateTree, claims), (SurvivalTree, lives)])
def test_weights_that_add_up_to_one_change_nothing_and_predictions_add_up(kind, table, algorithm):
    X, *rest = table(1, 1_024)
    X["age"] = (X["age"] // 10).astype(str)
    model = kind(algorithm=algorithm, max_depth=2)
    usual = model.fit(X, *rest).predict(X)
    assert model.fit(X, *rest, sample_weight=np.full(1_024, 1 / 1_024)).predict(X) == pytest.approx(
        usual
    )
    tree, leaves = model.tree_, model.tree_.leaves
    assert len(leaves) > 1
    assert (tree.value * tree.exposure)[leaves].sum() == pytest.approx(tree.events[0, 0], rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_handful_of_events_is_shared_among_folds_and_resamples(seed):
    X, times, _ = lives(seed, 600)
    event = np.arange(600) < 3
    model = SurvivalTree(max_depth=2, prune="cv").fit(X, times, event)
    assert hornbeam.evaluate(model, X, times, event=event).events == 3
    assert "Of 40 trees" in str(hornbeam.stability(model, X, times, event=event, repeats=40))
    assert SurvivalTree(algorithm="auto").fit(X, times, event).get_n_leaves() == 1
    with pytest.raises(HornbeamError, match="too few events for a held-out score"):
        hornbeam.evaluate(model, X, times, event=np.arange(600) < 1)


def test_a_forgotten_event_and_times_of_another_type_are_not_misread():
    X, times, event = follow_up(0)
    model = SurvivalTree().fit(X, times, event)
    with pytest.raises(HornbeamError, match="event= has to give"):
        hornbeam.evaluate(model, X, times)
    for odd in (pd.to_timedelta([3], unit="D"), [np.timedelta64(1, "Y")], np.datetime64("2020")):
        with pytest.raises(HornbeamError, match="in training's unit"):
            model.predict_survival(X, odd)
    with pytest.raises(HornbeamError, match=r"A survival tree needs numbers.*number of days"):
        model.fit(X, pd.to_timedelta(times, unit="D"), event)


def test_what_cannot_apply_is_refused_in_a_sentence():
    X, times, event = follow_up(0)
    survival, rates = SurvivalTree().fit(X, times, event), RateTree().fit(X, event, times + 1)
    numbers = hornbeam.DecisionTreeRegressor().fit(X, times)
    for message, attempt in {
        "so event= has to give those": lambda: hornbeam.segments(survival, X, times),
        "so exposure= has to give those": lambda: rates.score(X, event),
        "exposure is only for a tree of rates": lambda: hornbeam.check(
            numbers, X, times, exposure=times
        ),
        "event is only for a survival tree": lambda: hornbeam.evaluate(
            rates, X, event, event=event
        ),
        "Only a survival tree": lambda: numbers.tree_.predict_survival(X, 1),
        "times must be numbers of at least 0": lambda: survival.predict_survival(X, [1, -1]),
        "predict_survival gives its chances": lambda: survival.tree_.predict_proba(X),
        "A cut-off is for classes": lambda: hornbeam.with_cutoff(rates, top=0.2),
        "does not suit a survival tree": lambda: hornbeam.plot_gains(survival),
        'prune does not apply to algorithm="ctree"': lambda: SurvivalTree(
            algorithm="ctree", prune="cv"
        ).fit(X, times),
        'alpha does not apply to algorithm="cart"': lambda: SurvivalTree(alpha=0.1).fit(X, times),
        'no algorithm for RateTree called "ctree"': lambda: RateTree(algorithm="ctree").fit(
            X, event
        ),
        "takes one target": lambda: RateTree().fit(X, np.c_[event, event]),
    }.items():
        with pytest.raises(HornbeamError, match=message):
            attempt()


@pytest.mark.filterwarnings("ignore:Using .* folds", "error::RuntimeWarning")
@pytest.mark.parametrize("algorithm", ["cart", "ctree", "auto"])
@pytest.mark.parametrize(
    "times", [np.zeros(30), np.ones(30), np.arange(30.0), np.arange(30.0) ** 30], ids=range(4)
)
@pytest.mark.parametrize("n_events", [1, 15, 30])
def test_odd_follow_up_gives_every_output(algorithm, times, n_events, tmp_path):
    X, event = np.arange(30.0)[:, None], np.arange(30) < n_events
    pruning = {"prune": "cv"} if algorithm == "cart" else {}
    model = SurvivalTree(algorithm=algorithm, **pruning).fit(X, times, event)
    hornbeam.save(model, tmp_path / "model.json")
    assert hornbeam.load(tmp_path / "model.json") == model.tree_
    assert (model.predict(X) > 0).all()
    with pytest.warns() if n_events == 1 else np.errstate():
        hornbeam.write_report(model, X, times, tmp_path / "report.html", event=event, cv=2)
    outputs = model.tree_, hornbeam.segments(model, X, times, event=event), hornbeam.rules(model)
    assert not re.search(r"\bnan\b", " ".join([*map(str, outputs), model.tree_._repr_svg_()]))
    assert hornbeam.check(model, X, times, event=event)
