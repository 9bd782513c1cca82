"""Names, overruled decisions and splits by hand, in all that shows a tree."""

import io
import json

import openpyxl
import pandas as pd
import pytest
from cli_support import run
from model_kinds import penguins
from support import EXAMPLES

import hornbeam
from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.rendering.figures.saving import picture_bytes
from hornbeam.tree.file import decode_tree, to_json

NAME, TABLE = "=Long <b>billed</b>", EXAMPLES / "penguins.csv"


@pytest.fixture(scope="module")
def tree():
    draft = hornbeam.edit(DecisionTreeClassifier(max_depth=2), *penguins())
    draft.split(0, "bill_length_mm", 45)
    draft.grow(1)
    draft.name(2, NAME)
    draft.decide(2, "Chinstrap")
    return draft.tree


@pytest.fixture
def model(tree, tmp_path):
    hornbeam.save(tree, tmp_path / "model.json")
    return tmp_path / "model.json"


def test_text_rules_reasons_and_segments(tree):
    line = str(tree).partition("bill_length_mm > 45 (by hand)")[2]
    assert "Chinstrap  *" in line
    assert "A decision marked * was set by hand." in line
    assert f"[{NAME}]" in line
    rule = hornbeam.rules(tree)[-1]
    assert (rule.name, rule.prediction) == (NAME, "Chinstrap")
    assert rule.note == "This decision was set by hand. Split by hand on bill_length_mm."
    assert f'Leaf 2 ("{NAME}"): if bill_length_mm > 45 then "Chinstrap", by hand' in str(rule)
    why = hornbeam.explain(
        tree, {"bill_length_mm": 50, "bill_depth_mm": 15, "flipper_length_mm": 200}
    )
    assert (why.segment, why.prediction) == (NAME, "Chinstrap")
    assert why.probabilities["Gentoo"] > why.probabilities["Chinstrap"]
    assert NAME in str(why) and "set by hand" in str(why)
    segments = hornbeam.segments(tree)
    assert {each.node: each.name for each in segments} == {2: NAME, 3: None, 4: None}
    assert NAME in str(segments) and "set by hand in segment 2" in str(segments)


@pytest.mark.parametrize("options", [{}, {"orientation": "left-right"}, {"slide": True}], ids=str)
def test_pictures(tree, options):
    svg = picture_bytes(tree, "svg", **options).decode()
    assert "&lt;b&gt;bil" in svg
    assert "Chinstrap\u00a0*" in svg
    assert svg.count("by hand") == 3  # the heading, the split and the note on *


def test_diagrams(tree):
    for text in (hornbeam.export_graphviz(tree), hornbeam.export_mermaid(tree)):
        assert "billed" in text and "Chinstrap (set by hand" in text and text.count("by hand") == 2
    assert hornbeam.export_dict(tree)["bill_length_mm"]["> 45"] == "Chinstrap"


def test_commands(model, tmp_path):
    rows = pd.read_csv(io.StringIO(run("predict", model, TABLE, "--leaf", "--why", "--proba").out))
    own = rows[rows["leaf"] == 2]
    assert set(own["segment"]) == {f"'{NAME}"}
    assert set(own["prediction"]) == {"Chinstrap"}
    assert own["why"].str.contains("set by hand").all()
    assert rows[rows["leaf"] != 2]["segment"].isna().all()
    nodes = {each["node"]: each for each in run("show", model, "--json").json()["nodes"]}
    assert (nodes[2]["name"], nodes[2]["overruled"], nodes[0]["by_hand"]) == (NAME, True, True)
    assert (nodes[1]["name"], nodes[3]["overruled"], nodes[1]["by_hand"]) == (None, False, False)
    assert NAME in run("show", model, "--rules").out
    assert "This split was made by hand" in run("explain", model, TABLE, "--steps").out
    assert "344 of 344" in run("export", model, "--to", "sql", "--leaf", "--verify", TABLE).err
    run("segments", model, "-o", book := tmp_path / "segments.xlsx")
    cells = [cell for row in openpyxl.load_workbook(book).active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == NAME] == ["s"]


def test_the_report_does_not_score_other_trees_in_its_place(model, tmp_path):
    said = run("report", model, TABLE, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "training rows only" in said.err
    assert "because it was edited by hand" in page
    assert "<b>billed" not in page and page.count("&lt;b&gt;billed") >= 4


def test_a_number_is_overruled_everywhere():
    X, y = penguins("body_mass_g")
    X = X[["flipper_length_mm"]].dropna()
    draft = hornbeam.edit(DecisionTreeRegressor(), X, y[X.index])
    draft.split(0, "flipper_length_mm", 205)
    own = draft.tree.predict(X)
    draft.decide(2, 5000)
    assert draft.tree.predict(X).max() == hornbeam.to_sklearn(draft.tree).predict(X).max() == 5000
    assert hornbeam.recount(draft.tree, X[::2], y[X.index][::2]).prediction[2] == 5000
    with pytest.raises(HornbeamError, match='"heavy" is not one'):
        draft.decide(2, "heavy")
    draft.decide(2, None)
    assert draft.tree.predict(X).tolist() == own.tolist()


def test_a_blended_row_follows_its_heaviest_leaf_if_that_was_overruled():
    X, y = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 8]}), list("aaaaabbb")
    draft, gap = hornbeam.edit(C45Classifier().fit(X, y), X, y), {"x": None}
    draft.decide(2, "b")
    assert draft.tree.predict_one(gap) == "a"
    draft.decide(1, "b")
    assert draft.tree.predict_one(gap) == hornbeam.explain(draft.tree, gap).prediction == "b"
    assert "Leaf 1 has most of the row" in str(hornbeam.explain(draft.tree, gap))


def test_a_table_may_have_a_column_called_segment():
    draft = hornbeam.edit(DecisionTreeClassifier(), {"Segment": ["a", "b"]}, [0, 1])
    draft.name(0, "All")
    assert "'All' AS segment_name" in hornbeam.export_sql(draft.tree, leaf=True)


def test_scikit_learn_cannot_take_an_overruled_class(tree):
    with pytest.raises(HornbeamError, match="leaf 2 was set by hand"):
        hornbeam.to_sklearn(tree)


def test_a_new_cut_off_replaces_the_decisions_and_says_so(tree):
    with pytest.warns(UserWarning, match="takes the place of the 1 decision set by hand"):
        flagging = hornbeam.with_cutoff(tree, positive="Gentoo", chance=0.5)
    assert (flagging.prediction[2], flagging.names) == ("Gentoo", {2: NAME})
    draft = hornbeam.edit(flagging, *penguins())
    draft.decide(2, "Adelie")
    assert draft.tree.prediction[2] == "Adelie"
    assert "except where a decision was set by hand" in " ".join(str(draft.tree).split())


@pytest.mark.parametrize(
    ("annotations", "fault"),
    [
        ([{"node": 9, "name": "x"}], "node does not exist"),
        ([{"node": 2, "name": "x"}, {"node": 2, "name": "y"}], "out of order"),
        ([{"node": 0, "decision": 1}], "a split has a decision"),
        ([{"node": 2, "decision": 3}], "a decision is no class"),
        ([{"node": 2, "decision": 0}], "checksum"),
    ],
)
def test_a_file_with_impossible_annotations_is_refused(tree, annotations, fault):
    file = json.loads(to_json(tree))
    file["about"]["annotations"] = annotations
    with pytest.raises(HornbeamError, match=fault):
        decode_tree(json.dumps(file).encode(), "model.json")
