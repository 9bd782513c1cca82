"""What a real notebook shows."""

from base64 import b64decode
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient
from support import EXAMPLES

ODD = "<b>$5 & $6</b>"
SETUP = f"""
import hornbeam, hornbeam.sklearn, pandas
X = pandas.read_csv({str(EXAMPLES / "penguins.csv")!r}).dropna()
y = X.pop("species")
model = hornbeam.DecisionTreeClassifier(max_depth=2).fit(X, y)
draft = hornbeam.edit(model, X, y)
draft.collapse(2)
draft.name(2, {ODD!r})
numbers = X.select_dtypes("number")
theirs = hornbeam.sklearn.DecisionTreeClassifier(max_depth=2).fit(numbers, y)
"""
CELLS = {
    "model": "model",
    "tree": "model.tree_",
    "imported": "hornbeam.from_sklearn(theirs)",
    "two targets": "hornbeam.DecisionTreeRegressor(max_depth=1).fit(X, numbers).tree_",
    "drop-in": "theirs",
    "segments": "hornbeam.segments(draft.tree)",
    "draft": "draft",
    "reasons": "hornbeam.explain(model, X.iloc[0], contributions=True)",
}


@pytest.fixture(scope="module")
def shown():
    cells = list(map(nbformat.v4.new_code_cell, [SETUP, *CELLS.values()]))
    setup, *rest = NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute().cells
    assert setup.outputs == []
    assert [len(cell.outputs) for cell in rest] == [1] * len(CELLS)
    return {name: cell.outputs[0].data for name, cell in zip(CELLS, rest, strict=True)}


@pytest.mark.parametrize("name", ["model", "tree", "imported"])
def test_a_tree_is_a_picture(shown, name):
    assert "flipper_length_mm" in "".join(ElementTree.XML(shown[name]["image/svg+xml"]).itertext())


def test_what_has_no_picture_is_text(shown):
    assert "all rows" in shown["two targets"]["text/plain"]
    assert "Shapley" in shown["reasons"]["text/plain"]
    assert "DecisionTreeClassifier" in shown["drop-in"]["text/html"]


def test_segments_are_a_table_and_a_draft_has_its_picture_score_and_steps(shown, launch):
    page = launch("chromium", False).new_page()
    page.set_content(shown["segments"]["text/html"])
    assert page.locator("th").all_inner_texts()[:3] == ["Segment", "Rule", "Rows"]
    assert page.locator("tbody tr").count() == 3
    assert ODD in page.inner_text("table")

    page.set_content(shown["draft"]["text/html"])
    assert page.evaluate("document.images[0].naturalWidth") > 200
    assert b"flipper_length_mm" in b64decode(page.get_attribute("img", "src").partition(",")[2])
    assert "On 333 training rows" in page.inner_text("p")
    assert [ODD in step for step in page.locator("li").all_inner_texts()] == [False, True]
    assert "all rows" in shown["draft"]["text/plain"]
