"""What the page says, against figures worked out another way."""

import re

import numpy as np
import pandas as pd
import pytest
from report_support import Page, mixed_table
from risk_tables import loans
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, root_mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from support import example_table, real_table

import hornbeam
from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
)

FOLDS = KFold(4, shuffle=True, random_state=0)
X, AMOUNTS, CLASSES = mixed_table()


@pytest.fixture
def report(tmp_path):
    def write(model, X, y, **options):
        hornbeam.write_report(model, X, y, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return write


def test_held_out_figures_are_those_of_cross_val_predict(report):
    model = DecisionTreeClassifier(max_leaf_nodes=9).fit(X, CLASSES)
    page, predicted = (
        report(model, X, CLASSES, cv=FOLDS),
        cross_val_predict(model, X, CLASSES, cv=FOLDS),
    )
    right = (predicted == CLASSES).to_numpy()
    assert f"it is right {right.mean():.1%} of the time" in page["summary"]
    matrix = [list(map(int, row[1:-1])) for row in page.tables["confusion"][2:]]
    assert matrix == confusion_matrix(CLASSES, predicted).tolist()

    lines = {int(row[0]): row for row in page.tables["rules"][1:]}
    assert len(lines) == 9
    for rule in hornbeam.rules(model):
        _, when, predicts, training, held_out = lines[rule.leaf]
        wording = " ".join(rule.conditions).replace("<=", "≤")
        assert when.replace(" ,", ",") == wording
        assert predicts.startswith(rule.prediction)
        assert training == f"{rule.rows} {rule.rate:.0%} right"
        own = model.apply(X) == rule.leaf
        assert held_out == f"{own.sum()} they were {right[own].mean():.0%} right"
        assert ("Unsteady" in predicts) == ((predicted[own] == rule.prediction).mean() < 0.5)

    shares = {name: share for name, _, share in page.tables["importances"]}
    ranked = zip(X.columns, model.feature_importances_, strict=True)
    assert shares == {name: f"{share:.0%}" for name, share in ranked if share}


def test_the_curve_cuts_each_fold_back(report):
    model = DecisionTreeRegressor(max_depth=3).fit(X, AMOUNTS)
    page, predicted = report(model, X, AMOUNTS, cv=FOLDS), np.empty(len(X))
    for train, test in FOLDS.split(X):
        stump = clone(model).set_params(max_depth=1).fit(X.iloc[train], AMOUNTS[train])
        predicted[test] = stump.predict(X.iloc[test])
    error = root_mean_squared_error(AMOUNTS, predicted)
    assert f"2 leaves: typical error {error:.2f} on held-out rows" in page["model"]
    error = root_mean_squared_error(AMOUNTS, cross_val_predict(model, X, AMOUNTS, cv=FOLDS))
    assert f"typically off by {error:.2f}" in page["summary"]
    assert "The 400 held-out predictions" in page["residuals"]


def test_costs_lead_the_summary_and_leave_the_counts_alone(report):
    y = CLASSES.where(CLASSES == "few", "more")
    model = DecisionTreeClassifier(max_depth=3, costs={("few", "more"): 4}).fit(X, y)
    page, predicted = report(model, X, y, cv=FOLDS), cross_val_predict(model, X, y, cv=FOLDS)
    cost = np.mean((predicted != y) * np.where(y == "few", 4, 1))
    assert f"its mistakes cost {cost:.3f} per row" in page["summary"]
    assert "passes the upright line, at 20%" in page["picture"]
    assert {row[0]: int(row[2]) for row in page.tables["node-0"]} == dict(y.value_counts())


def test_groups_stay_together(report):
    groups, model = np.arange(len(X)) // 7, DecisionTreeClassifier(max_depth=4).fit(X, CLASSES)
    result = hornbeam.evaluate(model, X, CLASSES, GroupKFold(3), groups=groups)
    page = report(model, X, CLASSES, cv=GroupKFold(3), groups=groups)
    assert f"right {result.mean:.1%}" in page["summary"]
    with pytest.raises(hornbeam.HornbeamError, match="no gaps"):
        report(model, X, CLASSES, groups=X["colour"])


SAVED = {
    "cv": DecisionTreeClassifier(prune="cv", cv=3),
    "holdout": DecisionTreeClassifier(prune="holdout"),
    "class weights": DecisionTreeClassifier(max_depth=3, class_weight={"few": 3}),
    "forced": DecisionTreeClassifier(max_depth=3, forced_splits={"column": "size", "threshold": 1}),
    "id3": ID3Classifier(max_depth=2),
    "c45": C45Classifier(min_cases=15),
    "median": DecisionTreeRegressor(max_depth=3, criterion="absolute_error", shrinkage=10),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_tree_scores_as_its_estimator_does(report, tmp_path, name):
    y, weights = AMOUNTS if name == "median" else CLASSES, np.arange(len(X)) % 3
    model = SAVED[name].fit(X, y, sample_weight=weights)
    hornbeam.save(model, tmp_path / "tree.json")
    first = report(model, X, y, sample_weight=weights, cv=3)
    second = report(hornbeam.load(tmp_path / "tree.json"), X, y, sample_weight=weights, cv=3)
    assert "Tested on rows held out" in first["summary"]
    assert "Grown again with its saved settings" in second["summary"]
    assert "do not grow this very tree" not in second.source
    assert second.tables["scores"] == first.tables["scores"]
    assert "chosen" in second["node-0"]


def test_only_a_search_that_is_repeated_counts_as_a_fair_test(report):
    search = hornbeam.TunedTreeRegressor(max_depth=1, cv=FOLDS).fit(X, AMOUNTS)
    assert "optimistic" not in report(search, X, AMOUNTS, cv=2)["summary"]
    assert "optimistic" in report(search.best_estimator_, X, AMOUNTS, cv=2)["summary"]


def test_a_table_that_a_splitter_parted_for_pruning_does_not_pass_for_new_rows(report):
    model = DecisionTreeClassifier(prune="holdout", cv=FOLDS).fit(X, CLASSES)
    accuracy = hornbeam.evaluate(model, X, CLASSES, cv=2).mean
    page = report(model, X, CLASSES, cv=2)
    assert f"held out from training, it is right {accuracy:.1%}" in page["summary"]
    new, _, y = mixed_table(2_000, seed=2)
    assert "On a different table" in report(model, new, y)["summary"]


def test_a_tree_that_was_cut_back_is_scored_at_its_size(report):
    model, predicted = DecisionTreeClassifier().fit(X, CLASSES), CLASSES.copy()
    for train, test in FOLDS.split(X):
        grown = clone(model).fit(X.iloc[train], CLASSES[train])
        predicted[test] = hornbeam.prune(grown, max_leaf_nodes=4).predict(X.iloc[test])
    page = report(hornbeam.prune(model, max_leaf_nodes=4), X, CLASSES, cv=FOLDS)
    assert f"right {(predicted == CLASSES).mean():.1%}" in page["summary"]


def test_new_rows_are_scored_by_the_tree_itself(report):
    model = DecisionTreeClassifier(max_depth=4).fit(X, CLASSES)
    new, _, y = mixed_table(200, seed=2)
    y[:3] = "novel"
    page = report(model, new, y)
    right = (model.predict(new) == y).mean()
    assert f"On a different table of 200 rows, it is right {right:.1%}" in page["summary"]
    assert "3 rows of classes that training never saw" in page["summary"]
    assert page.tables["confusion"][-1][0] == "Not seen in training"
    assert "only be worked out from the whole training table" in page["node-0"]


def test_training_rows_never_pass_for_new_ones(report):
    table, weights = X.assign(unused=1), 1 + np.arange(len(X)) % 2
    model = DecisionTreeClassifier(max_depth=4).fit(table, CLASSES, sample_weight=weights)

    def summary(X, y, **options):
        return report(model, X, y, **options)["summary"]

    assert "Tested on rows held out" in summary(
        table[::-1], CLASSES[::-1], sample_weight=weights[::-1]
    )
    assert "On its own training rows" in summary(table, CLASSES, sample_weight=weights, cv=None)
    assert re.search("On its own training rows.*weights", summary(table, CLASSES))
    assert "lacks some columns" in summary(X, CLASSES, sample_weight=weights)
    assert "may share rows" in summary(table[:350], CLASSES[:350])


def test_a_tree_of_noise_is_called_out(report):
    y = np.random.default_rng(0).choice(["yes", "no"], len(X), p=[0.2, 0.8])
    page = report(DecisionTreeClassifier(max_depth=7).fit(X, y), X, y)
    assert "no better than that baseline" in page["summary"]


@pytest.mark.parametrize("learner", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_the_page_holds_no_training_row(report, learner):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
    y = table["a"] + table["b"] > 0 if learner is DecisionTreeClassifier else table["a"] * 2
    # The names part the rows perfectly, so they would lead every node's list of rivals.
    table["name"] = [f"Person{at:03}" for at in range(300)]
    forced = {"column": "a", "left": {"column": "b"}, "right": {"column": "b"}}
    model = learner(max_depth=2, forced_splits=forced).fit(table, y)
    page = report(model, table, y)
    assert "name is" in page["node-0"]
    assert "Person" not in page.source
    cells = table[["a", "b", "c"]].abs().to_numpy().ravel()
    assert not [cell for cell in cells if str(cell)[:9] in page.source]
    # Nor could they hide in another form: ten times the rows take no more room.
    many, many_y = pd.concat([table.drop(columns="name")] * 10), pd.concat([y] * 10)
    assert len(report(model.fit(many, many_y), many, many_y).source) < 1.05 * len(page.source)


def test_the_same_tree_gives_the_same_page(report):
    model = C45Classifier(min_cases=10).fit(X, CLASSES)
    assert report(model, X, CLASSES).source == report(model, X, CLASSES).source


def test_an_ordinary_tree_takes_under_250_kb(report):
    table, y = real_table("german-credit")
    page = report(DecisionTreeClassifier(max_leaf_nodes=24).fit(table, y), table, y)
    assert len(page.source.encode()) < 250_000


def test_a_huge_tree_is_drawn_in_part_and_says_so(report):
    rng = np.random.default_rng(0)
    table, y = rng.random((3000, 2)), rng.random(3000)
    page = report(DecisionTreeRegressor().fit(table, y), table, y, cv=2)
    assert "of the tree’s 5,999 nodes are drawn" in page["picture"]
    assert "largest of 3,000 rules" in page["rules"]
    assert "hornbeam export MODEL --to sql" in page["sql"]
    assert len(page.source.encode()) < 1_000_000


FOUR, SIXTY = [[1], [2], [3], [4]], [f"v{at}" for at in range(60)]
ODD_TABLES = {
    "one row": (DecisionTreeClassifier(), [[1]], ["a"]),
    "one class": (C45Classifier(), FOUR, ["a"] * 4),
    "a class for each row": (ID3Classifier(), pd.DataFrame({"name": SIXTY}), SIXTY),
    "constant target": (DecisionTreeRegressor(), FOUR, [5.0] * 4),
    "zero target": (DecisionTreeRegressor(), FOUR, [0.0] * 4),
    "tiny target": (DecisionTreeRegressor(), FOUR, np.arange(4) * 1e-30),
    "huge target": (DecisionTreeRegressor(), FOUR, np.arange(4) * 1e80),
    "shifted target": (DecisionTreeRegressor(), FOUR, np.arange(4) + 1e12),
    "only gaps differ": (DecisionTreeClassifier(), [[1], [1], [np.nan], [np.nan]], [0, 0, 1, 1]),
    "a ladder": (DecisionTreeClassifier(), np.arange(80)[:, None], np.arange(80) % 2),
}


@pytest.mark.filterwarnings("ignore:Using . folds", "error::RuntimeWarning")
@pytest.mark.parametrize("name", ODD_TABLES)
def test_odd_tables_give_whole_pages(report, name):
    model, table, y = ODD_TABLES[name]
    page = report(model.fit(table, y), table, y)
    assert page["summary"].startswith("This tree")
    for part in ("summary", "picture", "rules", "quality", "nodes"):
        assert not re.search(r"\b(nan|inf|None)\b", page[part])


def test_golf_shows_the_textbook_arithmetic(report):
    table, y = example_table("golf")
    table, y = table[["Outlook", "Wind"]][:14], y[:14]
    page = report(ID3Classifier().fit(table, y), table, y, cv=None)
    assert re.search(r"Outlook chosen 0\.940 - \(.*\) = 0\.247 bits", page["node-0"])


def test_bad_input_is_refused_and_the_old_page_kept(tmp_path):
    model, path = DecisionTreeClassifier(max_depth=2).fit(X, CLASSES), tmp_path / "report.html"
    path.write_text("old")
    two_targets = DecisionTreeRegressor(max_depth=1).fit(X, np.c_[AMOUNTS, AMOUNTS])
    for message, arguments, options in [
        ("not fitted", (DecisionTreeClassifier(), X, CLASSES), {}),
        ("one target", (two_targets, X, AMOUNTS), {}),
        ("400", (model, X, CLASSES[:5]), {}),
        ("no rows", (model, X[:0], CLASSES[:0]), {}),
        ("tree's classes", (model, X, CLASSES.str.upper()), {}),
        ("at least 2 folds", (model, X, CLASSES), {"cv": 1}),
        ("groups", (model, X, CLASSES), {"groups": [1, 2]}),
    ]:
        with pytest.raises(HornbeamError, match=message):
            hornbeam.write_report(*arguments, path, **options)
    assert path.read_text() == "old"
    with pytest.raises(HornbeamError, match="Cannot write"):
        hornbeam.write_report(model, X, CLASSES, tmp_path / "absent" / "report.html")


def test_the_segments_and_gains_of_new_rows_are_those_of_segments(report):
    (table, y, _), (new, labels, _) = loans(), loans(seed=1)
    tree = hornbeam.with_cutoff(hornbeam.AutoTreeClassifier().fit(table, y), top=0.3)
    page, found = report(tree, new, labels), hornbeam.segments(tree, new, labels)
    lines = [(int(x[0]), x[2], x[4]) for x in page.tables["segment-table"][1:]]
    assert lines == [(x.node, f"{x.rows:,}", f"{x.rate:.1%}") for x in found]
    held = re.search(r"top 20% hold \d+%", " ".join(str(found).split()))[0]
    assert f"Among new rows, the {held}" in page["gains"] and held in page["summary"]
    flagged = tree.predict(new) == "bad"
    assert f"flags {flagged.mean():.0%} of the new rows" in page["summary"]
    assert "hornbeam stability MODEL DATA" in page["stability"]
    own = {int(x[0]): x[-1] for x in page.tables["rules"][1:]}
    assert own == {x.node: f"{x.rows:,} {x.rate:.1%} bad" for x in found}


def test_held_out_gains_agree_with_the_summary_and_stability_with_its_function(report):
    table, y, _ = loans()
    model = DecisionTreeClassifier(max_depth=3, min_samples_leaf=30).fit(table, y)
    page = report(model, table, y)
    held = re.search(r"top 20% hold \d+%", page["summary"])[0]
    assert f"Among held-out rows, the {held}" in page["gains"]
    assert hornbeam.stability(model, table, y).summary in page["stability"]


def test_figures_of_other_trees_and_of_held_out_rows_say_so(report):
    model = DecisionTreeClassifier(max_depth=1).fit(X, CLASSES)
    page = report(model, X, CLASSES)
    assert page.tables["rules"][0][-1] == "Other trees, on its rows"
    assert "baseline on held-out rows" in page["summary"]
    assert re.search(r"Of the \d+ held-out rows whose kind is", page["scores"])
    assert " new rows whose" in report(model, *mixed_table(seed=1)[::2]).source


def test_stability_names_no_rare_category_of_an_unused_column(report):
    table = pd.DataFrame({"x": np.arange(40.0), "who": [f"Person {n}" for n in range(40)]})
    y = table.x > 19
    page = report(
        DecisionTreeClassifier(max_depth=1, max_features=1, random_state=1).fit(
            table[["x", "who"]], y
        ),
        table,
        y,
    )
    assert "x" in page["picture"] and "Person" not in page["picture"]
    assert "who" in page["stability"] and "Person" not in page.source
