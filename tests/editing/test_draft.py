import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from model_kinds import fitted, penguins, training_rows
from sklearn.metrics import r2_score, roc_auc_score

import hornbeam
from hornbeam import (
    AutoTreeClassifier,
    C45Classifier,
    ConditionalTreeClassifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
    edit,
)


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 90, 900),
            "income": np.where(rng.random(900) < 0.1, np.nan, rng.lognormal(10, 0.5, 900).round()),
            "town": rng.choice(["Ayr", "Bath", "Cork", None], 900),
            "size": pd.Categorical(rng.choice(list("SML"), 900), list("SML"), ordered=True),
            "since": [date(2020, 1, 1 + day) for day in rng.integers(30, size=900)],
        }
    )
    risk = (X["age"] < 30) * 1.6 + (X["town"] == "Cork") * 1.4 + X["income"].isna() * 2 - 2
    return X, np.where(rng.random(900) < 1 / (1 + np.exp(-risk)), "bad", "good")


@pytest.fixture
def draft(people):
    return edit(DecisionTreeClassifier(max_depth=3), *people)


def conditions(tree):
    return [rule.conditions for rule in hornbeam.rules(tree)]


def test_an_unfitted_estimator_starts_at_the_root_and_stays_unfitted(people):
    draft = edit(model := DecisionTreeClassifier(), *people)
    assert (draft.tree.n_leaves, draft.history, hasattr(model, "tree_")) == (1, [], False)


def test_a_fitted_tree_starts_as_it_is():
    for kind in ("automatic", "conditional", "c45", "survival", "medians", "rates"):
        X, y, beside = training_rows(kind)
        assert edit(fitted(kind)[0], X, y, **beside).tree == fitted(kind)[0].tree_


def test_a_tree_from_other_rows_is_recounted(people):
    X, y = people
    model = DecisionTreeClassifier(max_depth=2).fit(X[:500], y[:500])
    with pytest.warns(hornbeam.NotTrainingDataWarning, match="400 rows, not 500. It is recounted"):
        draft = edit(model, X[500:], y[500:])
    assert draft.tree == hornbeam.recount(model, X[500:], y[500:])


def test_a_draft_keeps_its_own_rows_and_takes_numpy_numbers(tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 3))
    draft = edit(DecisionTreeClassifier(), X, X[:, 0] > 0.5, test=(X, X[:, 0] > 0.5))
    draft.split(np.int64(0), np.int64(0), np.float64(0))
    first = (X[:, 0] <= 0).sum()
    X += 1
    draft.grow(np.int64(2), np.int64(3))
    draft.name(np.int64(1), "Low")
    assert (draft.tree.rows[1], draft.score.mean) == (first, 1)
    assert pickle.loads(pickle.dumps(draft)).tree == draft.tree
    hornbeam.write_report(draft.tree, X, X[:, 0] > 0.5, tmp_path / "report.html")
    with pytest.raises(HornbeamError, match="There is no node"):
        draft.name(True, "Low")


@pytest.mark.parametrize("thresholds", ["midpoint", "observed"])
def test_a_float32_cell_goes_the_way_of_the_number_that_it_stands_for(thresholds):
    X = (np.arange(1, 11) / 10).astype("f4")[:, None]
    draft = edit(DecisionTreeClassifier(thresholds=thresholds), X, np.arange(10) % 2)
    for tenths in range(2, 10):
        draft.split(0, 0, tenths / 10)
        assert draft.tree.rows[1] == tenths - (thresholds == "observed")


def test_an_automatic_draft_sets_aside_what_its_learner_would(people):
    X, y = people
    X = X.assign(code=[f"c{at}" for at in range(len(y))])
    draft = edit(AutoTreeClassifier(), X, y)
    assert draft.candidates(0)[0].column != "code"
    draft.grow(0)
    assert draft.tree.n_leaves > 3
    assert 5 not in draft.tree.used_columns


def test_each_kind_of_question(draft, people):
    X, _ = people
    for question, first in [
        ({"column": "age", "threshold": 65}, X["age"] <= 65),
        ({"column": "income", "threshold": 2e4, "missing": "first"}, ~(X["income"] > 2e4)),
        ({"column": "income", "threshold": "2e4", "missing": "second"}, X["income"] <= 2e4),
        ({"column": "income", "missing": "apart"}, X["income"].notna()),
        ({"column": "town", "levels": ["Cork", None]}, ~X["town"].isin(["Ayr", "Bath"])),
        ({"column": 2, "levels": "Bath", "missing": "second"}, X["town"] == "Bath"),
        ({"column": "town", "missing": "apart"}, X["town"].notna()),
        ({"column": "size", "threshold": "M"}, X["size"] <= "M"),
        ({"column": "size", "levels": ["S", "L"]}, X["size"] != "M"),
        ({"column": "since", "threshold": "2020-01-10"}, X["since"] <= date(2020, 1, 10)),
    ]:
        draft.split(0, **question)
        assert (draft.tree.apply(X) == 1).tolist() == first.tolist(), question


def test_gaps_go_where_they_gain_most(draft):
    draft.split(0, "town", levels=["Cork"])
    assert conditions(draft.tree)[0] == ('town is "Cork"',)
    draft.split(0, "town", levels=["Ayr", "Bath"])
    assert conditions(draft.tree)[0] == ('town is "Ayr" or "Bath", or missing',)


def test_candidates_are_each_columns_own_stump(draft, people):
    X, y = people
    found = draft.candidates(0)
    assert sorted(each.column for each in found) == sorted(X)
    assert [each.gain for each in found] == sorted((each.gain for each in found), reverse=True)
    for each in found:
        stump = DecisionTreeClassifier(max_depth=1).fit(X[[each.column]], y)
        draft.split(0, each.column)
        assert draft.tree.apply(X).tolist() == stump.apply(X[[each.column]]).tolist()
        assert tuple(draft.tree.rows[1:]) == each.rows
    draft.split(0, "age", 80)
    assert [each.split for each in draft.candidates(0)] == [each.split for each in found]


def test_a_move_keeps_what_is_below(draft, people):
    X, _ = people
    draft.split(0, "age", 65)
    draft.split(1, "town", levels=["Cork"], missing="second")
    draft.name(3, "Young in Cork")
    draft.decide(3, "bad")
    draft.move(0, 40)
    [rule] = [each for each in hornbeam.rules(draft.tree) if each.name == "Young in Cork"]
    assert (rule.conditions[0], rule.prediction) == ("age <= 40, or missing", "bad")
    assert rule.rows == ((X["age"] <= 40) & (X["town"] == "Cork")).sum()
    draft.move(1, levels=["Ayr"])
    assert draft.tree.rows[3] == ((X["age"] <= 40) & (X["town"] == "Ayr")).sum()


def test_a_move_may_empty_a_leaf_but_not_shut_it():
    X, y = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6], "b": [0, 0, 0, 1, 1, 0]}), list("nnnyyn")
    draft = edit(DecisionTreeClassifier(), X, y)
    draft.split(0, "a", 5)
    draft.split(1, "b")
    with pytest.warns(UserWarning, match="No row reaches leaf 4, which keeps its prediction"):
        draft.move(0, 3)
    assert draft.tree.predict_one({"a": 1, "b": 1}) == "y"
    draft.split(1, "a", 2)
    with pytest.raises(HornbeamError, match="no way into node 4, where a > 2"):
        draft.move(0, 1)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_depth=3),
        DecisionTreeClassifier(max_leaf_nodes=7, class_weight="balanced"),
        DecisionTreeClassifier(prune="cv", cv=4, random_state=1, shrinkage=10),
        ID3Classifier(max_depth=2),
        C45Classifier(),
        ConditionalTreeClassifier(),
    ],
    ids=str,
)
def test_growing_from_the_root_is_fitting(model, people):
    draft = edit(model, *people)
    draft.grow(0)
    whole = model.fit(*people).tree_
    assert conditions(draft.tree) == conditions(whole)
    assert draft.tree.value == pytest.approx(whole.value)
    assert np.array_equal(draft.tree.significance, whole.significance)


@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.002},
        {"min_weight_fraction_leaf": 0.08},
        {"ccp_alpha": 0.003},
    ],
    ids=str,
)
def test_growing_under_a_split_is_forcing_that_split(limits, people):
    X, y = people
    draft = edit(DecisionTreeClassifier(**limits), X, y)
    draft.split(0, "age", 50)
    draft.grow(0)
    forced = DecisionTreeClassifier(forced_splits={"column": "age", "threshold": 50}, **limits)
    assert draft.tree.apply(X).tolist() == forced.fit(X, y).apply(X).tolist()


def test_growing_within_a_limit_and_without_a_column(people):
    for model in (DecisionTreeClassifier(max_depth=1), ID3Classifier(), AutoTreeClassifier()):
        draft = edit(model, *people)
        draft.split(0, "age", 30)
        draft.grow(2, max_leaf_nodes=4, without=["income"])
        assert 2 <= draft.tree.leaves_below[2] <= 4
        assert draft.tree.leaves_below[1] == 1
        assert 1 not in draft.tree.used_columns


def test_steps_elsewhere_leave_an_automatic_trees_predictions(people):
    X, y = people
    draft = edit(model := AutoTreeClassifier().fit(X, y), X, y)
    leaf = int(np.bincount(model.apply(X)).argmax())
    draft.split(leaf, "since")
    others = model.apply(X) != leaf
    assert np.array_equal(draft.tree.predict_proba(X)[others], model.predict_proba(X)[others])


def test_monotonic_constraints_hold_after_a_split_by_hand(people):
    X, y = people
    draft = edit(DecisionTreeRegressor(monotonic_cst={"age": 1, "size": 1}), X, (y == "bad") * 1.0)
    with pytest.raises(HornbeamError, match="the rows go the other way"):
        draft.split(0, "age", 30)
    with pytest.raises(HornbeamError, match="must have its lower levels"):
        draft.split(0, "size", levels=["L"])


def test_only_untouched_splits_keep_their_p_values():
    draft = edit(fitted("conditional")[0], *penguins())
    before = draft.tree.significance[0].tolist()
    draft.split(2, "sex")
    assert draft.tree.significance[0].tolist() == before
    assert [draft.tree.is_tested(node) for node in range(3)] == [True, True, False]


def test_frequencies_stand_for_copies(people):
    X, y = people
    counts = np.arange(len(y)) % 3
    rows = np.repeat(np.arange(len(y)), counts)
    model = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20)
    drafts = edit(model, X, y, frequency=counts), edit(model, X.iloc[rows], y[rows])
    for draft in drafts:
        draft.split(0, "town")
        draft.grow(0)
    assert str(drafts[0]) == str(drafts[1])


def test_the_score_is_on_the_test_rows_and_says_so(people):
    X, y = people
    draft = edit(DecisionTreeClassifier(max_depth=2), X[:600], y[:600], test=(X[600:], y[600:]))
    draft.grow(0)
    draft.decide(int(draft.tree.leaves[-1]), "bad")
    score, chances = draft.score, draft.tree.predict_proba(X[600:])[:, 0]
    assert (score.on, score.rows, score.caveat) == ("test", 300, "")
    assert score.mean == pytest.approx(np.mean(draft.tree.predict(X[600:]) == y[600:]))
    assert score.auc == pytest.approx(roc_auc_score(y[600:] == "bad", chances))
    for cut in range(30, 40):
        draft.split(0, "age", cut)
        draft.undo()
    assert "optimistic" in str(draft.score)


def test_the_score_of_numbers_with_weights_or_no_test_rows():
    X, y = penguins("body_mass_g")
    weights = np.arange(len(y)) % 4
    tested = edit(DecisionTreeRegressor(), X, y, test=(X, y, {"sample_weight": weights}))
    own = edit(DecisionTreeRegressor(), X, y)
    for draft, by in ((tested, weights), (own, None)):
        draft.split(0, "species")
        assert draft.score.r2 == pytest.approx(r2_score(y, draft.tree.predict(X), sample_weight=by))
    assert str(own.score).startswith("On 342 training rows: R2 0.6")


def test_history_undo_and_redo(draft):
    draft.split(0, "age", 65)
    draft.name(2, " Pensioners ")
    draft.decide(2, "bad")
    draft.undo()
    assert str(draft.history) == 'Split node 0 on age <= 65\nNamed node 2 "Pensioners"'
    draft.collapse(0)
    assert [(each.action, each.node) for each in draft.history][1:] == [
        ("name", 2),
        ("collapse", 0),
    ]
    with pytest.raises(HornbeamError, match="no step to redo"):
        draft.redo()


def test_names_and_decisions_follow_their_nodes(draft):
    draft.split(0, "age", 65)
    draft.split(2, "income")
    draft.name(4, "Old and rich")
    draft.decide(4, "bad")
    draft.split(1, "town")
    assert (draft.tree.names, list(draft.tree.overruled)) == ({6: "Old and rich"}, [6])
    draft.grow(2)
    assert [draft.tree.names[leaf] for leaf in draft.tree.overruled] == ["Old and rich"]
    draft.undo()
    draft.split(6, "size")
    assert draft.tree.segment_names == {7: "Old and rich", 8: "Old and rich"}
    assert not draft.tree.overruled
    assert hornbeam.prune(draft.tree, max_leaf_nodes=2).names == {}


@pytest.mark.parametrize(
    ("action", "arguments", "keywords", "message"),
    [
        ("split", (9, "age"), {}, "There is no node 9"),
        ("split", (1, "agee"), {}, 'Did you mean "age"'),
        ("split", (1, "age", 70), {}, "rows at node 1 would take the branch where age > 70"),
        ("split", (1, "age", "old"), {}, 'is a number, such as 2.5; not "old"'),
        ("split", (1, "age", np.inf), {}, "not inf"),
        ("split", (1, "age", [1, 2]), {}, "is a number"),
        ("split", (1, "since", 7), {}, "is a date, such as 2024-12-31"),
        ("split", (1, "age"), {"levels": [20]}, "Give a threshold instead"),
        ("split", (1, "town", "Ayr"), {}, "Give levels instead"),
        ("split", (1, "town"), {"levels": ["Corck"]}, 'Did you mean "Cork"'),
        ("split", (1, "size"), {"levels": []}, "Each needs some levels"),
        ("split", (1, "size", "L"), {}, "Each needs some levels"),
        ("split", (1, "size", "S", ["S"]), {}, "not both"),
        ("split", (1, "age"), {"missing": "apart"}, "where age is missing"),
        ("split", (1, "income", 2e4), {"missing": "up"}, 'missing is "first"'),
        ("split", (1, "town"), {"levels": ["Ayr", None], "missing": 1}, "None among the levels"),
        ("move", (1, 3), {}, "Node 1 is a leaf"),
        ("move", (0,), {}, "Say where"),
        ("move", (0, 5), {}, "would take the branch where age <= 5"),
        ("collapse", (1,), {}, "a leaf already"),
        ("grow", (0, 2), {}, "Node 0 has 2 leaves already"),
        ("grow", (1, 1), {}, "at least 2"),
        ("grow", (1,), {"without": ["age", "income", "town", "size", "since"]}, "nothing more"),
        ("name", (1, 7), {}, "A name is text"),
        ("name", (1, "\ud800"), {}, "not valid text"),
        ("decide", (0, "bad"), {}, "Only a leaf"),
        ("decide", (1, "ugly"), {}, 'There is no class "ugly"'),
    ],
)
def test_a_step_that_cannot_be_taken_says_why(draft, action, arguments, keywords, message):
    draft.split(0, "age", 65)
    before = draft.tree
    with pytest.raises(HornbeamError, match=message):
        getattr(draft, action)(*arguments, **keywords)
    assert draft.tree is before
    assert len(draft.history) == 1


def test_bad_arguments_of_edit(people):
    X, y = people
    model = DecisionTreeClassifier(max_depth=1).fit(X, y)
    for keywords, message in [
        ({"test": X}, "test is a pair"),
        ({"test": (X, y, {"weights": y})}, "test is a pair"),
        ({"test": (X, ["odd"] * len(y))}, "None of the test rows"),
        ({"y": np.where(np.arange(900) < 2, "ugly", y)}, 'no class "ugly", which .* in 2 rows'),
        ({"X": X[["age"]]}, "income"),
        ({"model": fitted("two-labels")[0]}, "one target"),
    ]:
        with pytest.raises(HornbeamError, match=message):
            edit(**{"model": model, "X": X, "y": y} | keywords)
