"""Cut-offs, against trying every threshold on the rows' own chances."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixed_tables import random_case, seeds
from risk_tables import loans
from support import example_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, with_cutoff
from hornbeam.model.tree import from_json
from hornbeam.settings import Cutoff
from hornbeam.tree.file import to_json

# A row of weight zero can hold a category that no other row has.
pytestmark = pytest.mark.filterwarnings("ignore:Not seen in training")

X, Y, CHANCE = loans()
MODEL = hornbeam.AutoTreeClassifier().fit(X, Y)
FLAGGING = with_cutoff(MODEL, top=0.3)


def slow_flags(chances, thresholds, is_positive, weights, aim, target):
    """The rows that should be flagged, or None if no threshold will do."""
    steps = [chances >= least - 1e-12 for least in sorted(thresholds, reverse=True)]
    steps = [step for step in steps if weights[step].any()]
    found = [weights[step & is_positive].sum() for step in steps]
    sizes = [weights[step].sum() for step in steps]
    meets = {
        "top": np.divide(sizes, weights.sum()) <= target + 1e-9,
        "recall": np.divide(found, weights[is_positive].sum()) >= target - 1e-9,
        "precision": np.divide(found, sizes) >= target - 1e-9,
    }[aim]
    return steps[np.flatnonzero(meets)[0 if aim == "recall" else -1]] if meets.any() else None


@settings(max_examples=150)
@given(
    seeds,
    st.sampled_from(["gini", "id3", "c45"]),
    st.sampled_from(["top", "recall", "precision"]),
    st.sampled_from([0.05, 0.2, 0.5, 0.75, 1.0]),
)
def test_the_rows_flagged_are_those_of_the_best_threshold(seed, learner, aim, target):
    case = random_case(seed, learner, max_depth=2)
    tree, weights = case.tree, np.ones(len(case.y)) if case.weights is None else case.weights
    chances, present = tree.predict_proba(case.X), weights > 0
    thresholds = tree.value[tree.leaves, 0]
    expected = slow_flags(chances[:, 0], thresholds, case.y == "low", weights, aim, target)
    ways = [{"X": case.X, "y": case.y, "sample_weight": case.weights}]
    for rows in ways if tree.blends else [*ways, {}]:
        if expected is None:
            with pytest.raises(HornbeamError, match=r"Whole leaves cannot .* The nearest is"):
                with_cutoff(tree, positive="low", **rows, **{aim: target})
            continue
        cut = with_cutoff(tree, positive="low", **rows, **{aim: target})
        predicted = cut.predict(case.X)
        assert ((predicted == "low") == expected)[present].all()
        np.testing.assert_array_equal(cut.predict_proba(case.X), chances)
        unflagged = (predicted != "low") & (tree.predict(case.X) != "low")
        assert (predicted == tree.predict(case.X))[unflagged].all()


@given(seeds, st.sampled_from(["gini", "c45"]), st.floats(0, 1))
@pytest.mark.filterwarnings("ignore")
def test_every_way_of_predicting_follows_it(seed, learner, chance):
    case = random_case(seed, learner, max_depth=3)
    tree = with_cutoff(case.model, positive="mid", chance=chance)
    for row in case.new_rows(6):
        [predicted], [chances] = tree.predict([row]), tree.predict_proba([row])
        assert (predicted == "mid") == (chances[1] >= chance - 1e-12)
        assert tree.predict_one(row) == hornbeam.explain(tree, row).prediction == predicted
    for rule in hornbeam.rules(tree):
        assert (rule.prediction == "mid") == (tree.value[rule.leaf, 1] >= chance - 1e-12)


@pytest.mark.parametrize("aim", ["top", "precision"])
def test_the_nearest_that_is_offered_can_be_asked_for(aim):
    with pytest.raises(HornbeamError) as refused:
        with_cutoff(MODEL, **{aim: 0.001 if aim == "top" else 0.99})
    nearest = float(str(refused.value).partition("The nearest is ")[2].partition("%")[0]) / 100
    flagged = with_cutoff(MODEL, **{aim: nearest}).predict(X) == "bad"
    reached = flagged.mean() if aim == "top" else (Y[flagged] == "bad").mean()
    assert reached == pytest.approx(nearest, abs=1e-4)


def test_a_chance_that_no_leaf_has_brings_a_warning():
    with pytest.warns(UserWarning, match="nothing is flagged. The nearest is"):
        assert set(with_cutoff(MODEL, chance=0.9).predict(X)) == {"good"}


def test_the_tree_says_what_it_reaches_and_why():
    flagged = FLAGGING.predict(X) == "bad"
    text = " ".join(str(FLAGGING).split())
    assert f"with {flagged.mean():.1%} of the 2,000 training rows" in text
    assert f'{(Y[flagged] == "bad").mean():.1%} are "bad" (precision)' in text
    assert f"{flagged[Y == 'bad'].mean():.1%} of all such rows (recall)" in text
    row = X[flagged].iloc[0]
    assert 'The chance of "bad" reaches the cut-off of' in str(hornbeam.explain(FLAGGING, row))
    [change, *_] = hornbeam.what_if(FLAGGING, row)
    assert change.prediction == "good"


def test_it_lasts_and_leaves_the_original_alone(tmp_path):
    hornbeam.save(FLAGGING, tmp_path / "tree.json")
    for again in (hornbeam.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(FLAGGING))):
        assert again == FLAGGING != MODEL.tree_
        assert list(again.predict(X)) == list(FLAGGING.predict(X))
    assert set(MODEL.predict(X)) == {"good"}
    assert "bad" in hornbeam.prune(FLAGGING, max_leaf_nodes=4).predict(X)
    with pytest.warns(UserWarning, match="Set the cut-off again"):
        hornbeam.prune(with_cutoff(MODEL, top=0.2), max_leaf_nodes=1)
    assert with_cutoff(FLAGGING, recall=0.9) == with_cutoff(MODEL, recall=0.9)


@pytest.mark.parametrize("cutoff", [Cutoff(2, 0.5), Cutoff(-1, 0.5), Cutoff(0, 1.5)])
def test_a_file_with_an_impossible_one_is_refused(cutoff):
    with pytest.raises(HornbeamError, match="cut-off is impossible"):
        from_json(to_json(FLAGGING.with_settings(cutoff=cutoff)))


def test_a_file_with_disordered_quartiles_is_refused():
    tree = DecisionTreeRegressor(max_depth=1).fit(X, CHANCE).tree_
    with pytest.raises(HornbeamError, match="out of order"):
        from_json(to_json(replace(tree, quartiles=tree.quartiles[:, ::-1])))


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_scikit_learn_follows_it(positive):
    numbers = X[["rate", "inquiries"]].astype("float32")
    model = DecisionTreeClassifier(max_depth=3, costs={("bad", "good"): 9}).fit(numbers, Y)
    tree = with_cutoff(model, positive=positive, top=0.5)
    twin = hornbeam.to_sklearn(tree, numbers)
    assert list(twin.predict(numbers)) == list(tree.predict(numbers))
    np.testing.assert_allclose(twin.predict_proba(numbers), model.predict_proba(numbers))


def test_top_needs_no_labels():
    new = loans(500, seed=3)[0]
    assert 0.1 < (with_cutoff(MODEL, new, top=0.25).predict(new) == "bad").mean() <= 0.25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of"),
        ({"top": 0.1, "recall": 0.5}, "exactly one of"),
        ({"top": 20}, "must be a fraction"),
        ({"top": "20%"}, "must be a fraction"),
        ({"recall": 0}, "above 0"),
        ({"chance": float("nan")}, "must be a fraction"),
        ({"X": X, "recall": 0.5}, "needs the rows' labels"),
        ({"X": X, "y": ["good"] * len(X), "recall": 0.5}, 'None of these rows is "bad"'),
        ({"model": DecisionTreeRegressor(max_depth=1).fit(X, CHANCE), "top": 0.1}, "for classes"),
        (
            {
                "model": DecisionTreeClassifier().fit(*example_table("penguins", "species")),
                "top": 1,
            },
            "Name the class to flag",
        ),
        (
            {"model": DecisionTreeClassifier().fit(pd.DataFrame({"x": [1]}), [1]), "top": 1},
            "one class",
        ),
    ],
)
def test_refusals(options, message):
    with pytest.raises(HornbeamError, match=message):
        with_cutoff(**{"model": MODEL} | options)
