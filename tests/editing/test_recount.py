import numpy as np
import pandas as pd
import pytest
from cli_support import refusal, run, write_csv
from editing.test_random_steps import (
    ONE_TARGET,
    assert_counts_are_c45s,
    assert_counts_follow_the_printed_rules,
)
from hypothesis import given, settings
from mixed_tables import LEARNERS, Case, random_case, seeds
from model_kinds import fitted, training_rows

import hornbeam
from hornbeam import DecisionTreeClassifier, HornbeamError, recount

QUESTIONS = "n_children", "column", "threshold", "missing_branch", "level_code", "level_branch"
MAY = {"age": [20, 25, 30, 50, 55, 60, 80, 85], "y": list("bbbgggbb")}


@pytest.mark.filterwarnings("ignore:No row reaches")
@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=15)
@given(seed=seeds)
def test_the_questions_stay_and_the_counts_are_the_new_rows(learner, seed):
    case = random_case(seed, learner)
    seen = np.arange(len(case.y)) if case.weights is None else np.flatnonzero(case.weights)
    rows = np.append(case.rng.choice(seen, 9), seen[np.argsort(case.y[seen])[-1]])
    new = Case(None, case.X.iloc[rows], case.y[rows], None, case.rng)
    tree = recount(case.model, new.X, new.y)
    for name in QUESTIONS:
        assert np.array_equal(getattr(tree, name), getattr(case.tree, name))
    (assert_counts_are_c45s if tree.blends else assert_counts_follow_the_printed_rules)(tree, new)
    is_empty = tree.rows == 0
    assert np.array_equal(tree.value[is_empty], case.tree.value[is_empty])
    assert hornbeam.model.tree.from_json(hornbeam.tree.file.to_json(tree)) == tree
    if tree.classes:
        assert tree.predict_proba(case.X).sum(axis=1) == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:No row reaches")
@pytest.mark.parametrize("kind", ONE_TARGET)
def test_every_kind_of_tree(kind, tmp_path):
    before, (X, y, beside) = fitted(kind)[0].tree_, training_rows(kind)
    again = recount(before, X, y, **beside)
    if before.settings.prune != "holdout":
        assert again.rows == pytest.approx(before.rows)
        assert again.observed == pytest.approx(before.observed)
        assert (
            before.settings.guide
            or before.settings.shrinkage
            or np.allclose(again.value, before.value)
        )
    few = {name: cells[:12] for name, cells in beside.items()}
    tree = recount(before, X[:12], y[:12], **few)
    hornbeam.save(tree, tmp_path / "model.json")
    assert str(hornbeam.load(tmp_path / "model.json")) == str(tree)
    assert len(hornbeam.segments(tree)) == before.n_leaves
    hornbeam.write_report(tree, X, y, tmp_path / "report.html", **beside)
    assert "recounted on" in tree._repr_svg_() or len(y) <= 12
    assert hornbeam.check(tree, X, y, **beside).rows == len(y) or "sample_weight" in beside


def named_tree():
    X = pd.DataFrame(MAY)
    draft = hornbeam.edit(DecisionTreeClassifier().fit(X[["age"]], X["y"]), X[["age"]], X["y"])
    draft.name(4, "Old")
    draft.decide(1, "g")
    return draft.tree


def test_a_leaf_with_no_rows_is_named_and_keeps_its_prediction():
    with pytest.warns(UserWarning, match=r'No row reaches leaf 4 \("Old"\), which keeps'):
        tree = recount(named_tree(), pd.DataFrame({"age": [20, 50, 51]}), list("bgg"))
    assert tree.predict(pd.DataFrame({"age": [20, 50, 90]})).tolist() == ["g", "g", "b"]
    assert "keeps its earlier prediction" in str(hornbeam.explain(tree, {"age": 90}))


def test_an_unreached_leaf_has_the_survival_curve_of_the_node_above():
    X, y, beside = training_rows("survival")
    before = fitted("survival")[0].tree_
    stays = before.apply(X) != (leaf := before.leaves[0])
    with pytest.warns(UserWarning, match=f"leaf {leaf}"):
        tree = recount(before, X[stays], y[stays], event=beside["event"][stays])
    expected = tree.outcome.curve(tree.parent[leaf]).survival_at(np.array([6000.0]))
    assert tree.predict_survival(X[~stays][:1], [6000])[0] == expected < 1


def test_only_the_columns_asked_about_are_needed_and_drift_is_from_the_new_rows():
    X, y, _ = training_rows("classifier")
    model = DecisionTreeClassifier(max_depth=1).fit(X, y)
    heavier = X[["flipper_length_mm"]] + 20
    tree = recount(model, heavier, y)
    assert tree.profile.high[tree.used_columns[0]] == heavier.max().iloc[0]
    assert tree.profile.high[1] == model.tree_.profile.high[1]


@pytest.mark.filterwarnings("ignore:No row reaches")
def test_an_unreached_branch_gives_way_under_a_monotonic_constraint():
    x = np.arange(100.0)[:, None]
    model = hornbeam.DecisionTreeRegressor(max_depth=2, monotonic_cst=[1]).fit(x, x[:, 0])
    predicted = (tree := recount(model, x[:50], x[:50, 0] + 100)).predict(x)
    assert predicted[[0, 49]].tolist() == [112, 137]
    assert (np.diff(predicted) >= 0).all()
    assert "0      -     -" in str(tree)


def test_fractions_new_categories_and_another_rarer_class():
    X = pd.DataFrame({"b": np.arange(400) % 10, "c": list("pq" * 200)})
    model = hornbeam.AutoTreeClassifier().fit(X, X["b"] > 6)
    new = pd.DataFrame({"b": X["b"] + 0.3, "c": list("pz" * 200)})
    tree = recount(model, new, X["b"] > 1)
    assert ("b >= 7" in str(model.tree_), "b > 6" in str(tree)) == (True, True)
    assert (tree.outcome.positive, tree.profile.missing) == (1, (0, 0))


def test_the_training_rows_give_the_same_tree():
    for kind in ("classifier", "automatic", "conditional", "survival"):
        X, y, beside = training_rows(kind)
        before = fitted(kind)[0].tree_
        assert str(again := recount(before, X, y, **beside)) == str(before)
        assert (again.settings, again.pruning_table) == (before.settings, before.pruning_table)


def test_a_new_class_is_refused():
    with pytest.raises(HornbeamError, match='no class "x"'):
        recount(named_tree(), pd.DataFrame({"age": [20, 50]}), ["b", "x"])


def test_the_command(tmp_path):
    hornbeam.save(named_tree(), model := tmp_path / "may.json")
    june = write_csv(tmp_path / "june.csv", age=[20, 50, 51, 52], y=["b", "b", "b", None])
    said = run("recount", model, june, "-o", out := tmp_path / "june.json")
    assert 'No row reaches leaf 4 ("Old")' in said.err
    assert "recounted on 3 rows" in said.out
    assert 'Leaf 3 now predicts "b", not "g".' in said.out
    assert hornbeam.load(out).rows.tolist() == [3, 1, 2, 2, 0]
    assert run("recount", model, june, "-o", out, "--json").json()["unreached"] == [4]
    assert "also an input" in refusal("recount", model, june, "-o", june)
    assert 'lacks the target column "y"' in refusal(
        "recount", model, write_csv(tmp_path / "bare.csv", age=[1]), "-o", out
    )
