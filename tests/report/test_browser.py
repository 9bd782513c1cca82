"""The page as browsers run it, from a file."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from report_support import DESKTOP, PHONE, mixed_table, scrolls_sideways, type_into

import hornbeam
from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

# Firefox's driver cannot print, turn scripts off or read the clipboard.
in_chromium = pytest.mark.parametrize("browser_name", ["chromium"])


def report_of(model, X, y, folder):
    hornbeam.write_report(model.fit(X, y), X, y, folder / "report.html", cv=None)
    return folder / "report.html"


def as_typed(cell):
    if pd.isna(cell):
        return ""
    if isinstance(cell, pd.Timedelta):
        return str(cell / pd.Timedelta(hours=1))
    return cell.isoformat() if isinstance(cell, dt.date) else str(cell)


# All the rows in one call, since typing each cell through the browser would take minutes.
ENTER_ROWS = """rows => rows.map(row => {
  for (const label of document.querySelectorAll("#case label")) {
    const [name, field] = label.children;
    const typed = row[name.textContent.replace(" (in hours)", "")];
    const listed = field.options && [...field.options].find(option => option.textContent === typed);
    field.value = field.options ? listed?.value ?? "" : typed;
  }
  document.querySelector("#case form").dispatchEvent(new Event("input", { bubbles: true }));
  return ["prediction", "evidence"].map(id => document.getElementById(id).textContent);
})"""


def answers(page, X):
    rows = [{name: as_typed(cell) for name, cell in row.items()} for row in X.to_dict("records")]
    return map(list, zip(*page.evaluate(ENTER_ROWS, rows), strict=True))


def test_the_first_screen_has_three_sentences_and_the_tree(visit, penguins):
    page = visit(penguins[-1])
    what, how_well, caveat = page.locator("#summary p").all_inner_texts()
    assert what.startswith('This tree predicts "species"')
    assert 'against 44.2% for always predicting "Adelie"' in how_well
    assert "fewer than 10 training rows" in caveat
    assert page.locator('#tree a[href="#node-1"]').bounding_box()["y"] < 600


LEARNERS = {
    "cart": DecisionTreeClassifier(min_samples_leaf=3),
    "observed cuts and costs": DecisionTreeClassifier(
        thresholds="observed", min_samples_leaf=6, costs={("few", "some"): 5}
    ),
    "regression": DecisionTreeRegressor(min_samples_leaf=4),
    "id3": ID3Classifier(max_depth=5),
    "c45": C45Classifier(),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_the_form_agrees_with_predict(visit, tmp_path, name):
    X, amounts, classes = mixed_table()
    model = LEARNERS[name]
    page = visit(report_of(model, X, amounts if name == "regression" else classes, tmp_path))
    # Training rows fall on observed thresholds; new ones bring an unknown colour.
    rows = pd.concat([X[:100], mixed_table(100, seed=1)[0].replace({"colour": {"grey": "pink"}})])
    assert rows.isna().any(axis=1).sum() > 50
    assert page.locator("#case label").count() == len(model.tree_.used_columns) >= 6
    with pytest.warns(hornbeam.UnknownCategoryWarning):
        expected, leaves = model.predict(rows), model.apply(rows)

    predictions, evidence = answers(page, rows)
    if name == "regression":
        np.testing.assert_allclose(np.array(predictions, float), expected, atol=0.005001)
    else:
        assert predictions == list(expected)
    blended = [text.startswith("Blended") for text in evidence]
    assert any(blended) == (name == "c45")
    for text, leaf, is_blend in zip(evidence, leaves, blended, strict=True):
        assert is_blend or text.startswith(f"Leaf {leaf},")


def test_the_form_follows_a_cutoff_through_blends(visit, tmp_path):
    X, _, classes = mixed_table()
    tree = hornbeam.with_cutoff(C45Classifier().fit(X, classes), positive="some", chance=0.15)
    hornbeam.write_report(tree, X, classes, tmp_path / "report.html", cv=None)
    assert next(answers(visit(tmp_path / "report.html"), X[:200])) == list(tree.predict(X[:200]))


@pytest.mark.parametrize("thresholds", ["midpoint", "observed"])
def test_a_typed_value_on_the_threshold_goes_as_predict_sends_it(visit, tmp_path, thresholds):
    X, y = pd.DataFrame({"x": [0.1, 0.1, 0.2, 0.2], "unused": 1}), ["a", "a", "b", "b"]
    model = DecisionTreeClassifier(thresholds=thresholds)
    page = visit(report_of(model, X, y, tmp_path))
    assert page.locator("#case label").all_inner_texts() == ["x"]
    cut = model.tree_.threshold[0]
    for x in (np.nextafter(cut, 0), cut, np.nextafter(cut, 1)):
        type_into(page.locator("#case input"), str(x))
        assert page.inner_text("#prediction") == model.tree_.predict_one({"x": x})
    assert page.locator("#tree .on-path").count() == 2

    page.click("#clear")
    assert page.inner_text("#prediction") == model.tree_.predict_one({"x": None})
    assert "Left blank" in page.inner_text("#route")
    page.locator("#case input").press_sequentially("1e")
    assert page.inner_text("#evidence") == "Correct or clear x."


def test_the_slider_cuts_the_tree_back_as_prune_does(visit, penguins):
    model, X, _, path = penguins
    page, sizes = visit(path), []
    slider = page.locator("#picture input[type=range]")
    assert page.is_hidden("#cut-note")
    for _ in range(int(slider.get_attribute("max"))):
        slider.press("ArrowLeft")
        sizes.append(int(page.inner_text("#cut-note .cut-leaves")))
        smaller = hornbeam.prune(model, max_leaf_nodes=sizes[-1])
        assert page.locator("#tree :is(.leaf, .cut):visible").count() == smaller.n_leaves
        assert page.inner_text("#curve output").startswith(f"{smaller.n_leaves} lea")
        assert next(answers(page, X[::12])) == list(smaller.predict(X[::12]))
    assert sizes[-3:] == [3, 2, 1]
    assert page.get_attribute("#size-marker", "x1") == "0%"

    page.click("#cut-note .restore")
    assert page.locator("#tree .leaf:visible").count() == model.get_n_leaves()


def test_a_node_opens_a_panel_with_its_candidates(visit, penguins):
    model, X, y, path = penguins
    page = visit(path)
    assert page.is_hidden("#panel")
    page.click('#tree a[href="#node-1"]')
    candidates = hornbeam.candidate_splits(model, X, y, node=1, most=4)
    assert page.locator("#panel li code").all_inner_texts() == [c.arithmetic for c in candidates]
    assert page.inner_text("#panel .chosen").startswith(candidates[0].split)
    assert "goes to node 3" in page.inner_text("#panel")
    counts = y[model.decision_path(X)[:, 1].toarray()[:, 0] == 1].value_counts()
    lines = [line.split()[:2] for line in page.locator("#panel tr").all_inner_texts()]
    assert lines == [[label, str(count)] for label, count in counts.items()]
    page.keyboard.press("Escape")
    assert page.is_hidden("#panel")


@in_chromium
def test_a_large_tree_unfolds_on_request_and_in_print(visit, tmp_path):
    X, _, y = mixed_table()
    page = visit(report_of(DecisionTreeClassifier(max_leaf_nodes=40), X, y, tmp_path))

    def shown():
        return [page.locator(f"{each}:visible").count() for each in (".leaf", "[data-leaf]")]

    leaves, rules = shown()
    assert leaves < 20 and rules == 10
    page.emulate_media(media="print")
    assert shown() == [40, 40]
    assert page.is_hidden("#case") and page.is_hidden("#unfold")
    page.emulate_media(media="screen")
    fold = page.locator(".folded > .row > .fold:visible").first.element_handle()
    for expanded in ("true", "false"):
        fold.click()
        assert fold.get_attribute("aria-expanded") == expanded
    page.click("#unfold")
    page.click("#all-rules")
    assert shown() == [40, 40]


@in_chromium
def test_the_page_reads_without_javascript(visit, penguins):
    model, *_, path = penguins
    page = visit(path, java_script_enabled=False)
    assert page.locator("#tree .node:visible").count() == model.tree_.n_nodes
    assert page.locator("[data-leaf]:visible").count() == model.get_n_leaves()
    for part in ("#summary", "#confusion", "#importances", "#curve .chart", "#sql", "#settings"):
        assert page.is_visible(part)
    assert page.locator("button:visible, input:visible, select:visible").count() == 0
    page.click('#tree a[href="#node-1"]')
    assert page.is_visible("#node-1 .chosen")


HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "\"'><svg onload=alert(3)>",
    "<!--<script>",
    "{{ 7 * 7 }} &amp; <= $5",
    "Leeds, UK\rO'Fallon",
    "__proto__",
    "非常长的中文标签" * 6,
]


@pytest.mark.parametrize("learner", [DecisionTreeClassifier, C45Classifier])
def test_hostile_labels_stay_text(visit, tmp_path, learner):
    name, labels = "R&D <5% </style><u id=injected>", HOSTILE * 4
    X = pd.DataFrame({name: labels, "<iframe>": labels[::-1]})
    y, model = pd.Series(labels, name="</title><embed>"), learner()
    path = tmp_path / "report.html"
    hornbeam.write_report(model.fit(X, y), X, y, path, cv=2, title=HOSTILE[0])
    page = visit(path, PHONE)
    page.click('#tree a[href="#node-0"]')

    assert page.title() == page.inner_text("h1") == HOSTILE[0]
    assert page.inner_text("#panel h3") == f"Node 0 asks about {name}"
    assert page.locator("img, iframe, embed, #injected, [onload]").count() == 0
    assert page.locator("script").count() == 2
    assert next(answers(page, X[:8])) == HOSTILE
    assert page.text_content("#sql pre") == hornbeam.export_sql(model)
    assert page.text_content("#python pre") == hornbeam.export_python(model)
    assert not scrolls_sideways(page)


# The pairs of visible texts in the tree that overlap, and any text that leaves the tree's card.
COLLISIONS = """() => {
  const frame = document.getElementById("picture").getBoundingClientRect();
  const walker = document.createTreeWalker(document.getElementById("tree"), NodeFilter.SHOW_TEXT);
  const boxes = [], faults = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, range = new Range();
    const isShown = node.parentElement.checkVisibility({ visibilityProperty: true });
    if (!isShown || !node.data.trim()) continue;
    range.selectNode(node);
    for (const a of range.getClientRects()) {
      if (a.left < frame.left || a.right > frame.right) faults.push([node.data]);
      for (const [other, b] of boxes) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (other !== node && across > 1 && down > 3) faults.push([node.data, other.data]);
      }
      boxes.push([node, a]);
    }
  }
  return boxes.length ? faults : ["no text"];
}"""


@pytest.mark.parametrize(("task", "leaves"), [("classes", 8), ("amounts", 8), ("amounts", 20)])
def test_nothing_collides_or_scrolls_sideways(visit, tmp_path, task, leaves):
    X, amounts, classes = mixed_table()
    X = X.rename(columns={"size": "a_long_name_" * 4, "colour": "商品的主要颜色"})
    learner = DecisionTreeClassifier if task == "classes" else DecisionTreeRegressor
    y = classes if task == "classes" else amounts * 1e6
    page = visit(report_of(learner(max_leaf_nodes=leaves), X, y, tmp_path))
    for width in (DESKTOP, 1000, 820, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        assert not scrolls_sideways(page)
        assert page.evaluate(COLLISIONS) == []


@in_chromium
def test_copy_puts_the_code_on_the_clipboard(visit, penguins):
    page = visit(penguins[-1], permissions=["clipboard-read", "clipboard-write"])
    page.click("#sql .copy")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == hornbeam.export_sql(penguins[0])


def test_a_tree_of_one_leaf_has_a_working_page(visit, tmp_path):
    page = visit(report_of(DecisionTreeClassifier(), [[1], [1], [1]], ["a", "b", "b"], tmp_path))
    assert page.inner_text("#prediction") == "b"
    assert page.locator("input").count() == 0


def test_a_missing_code_typed_into_the_form_is_a_gap(visit, tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n1%,a\n2%,a\n8%,b\n9%,b\n-999,b\n")
    table = hornbeam.read_table(path, missing=-999)
    page = visit(report_of(DecisionTreeClassifier(), table.select(["x"]), table["y"], tmp_path))
    assert page.locator("#case label span").text_content() == "x, in percent (12% is 12)"
    for typed, prediction in (("-998", "a"), ("-999", "b")):
        type_into(page.locator("#case input"), typed)
        assert page.locator("#prediction").text_content() == prediction
    assert "This marks a gap" in page.locator("#route").text_content()


def test_the_form_follows_a_decision_set_by_hand_even_in_a_blend(visit, tmp_path):
    X, y = {"x": [1, 2, 3, 4, 5, 6, 7, 8]}, list("aaaaabbb")
    draft = hornbeam.edit(hornbeam.C45Classifier().fit(X, y), X, y)
    draft.decide(1, "b")
    draft.name(1, "<i>Low</i>")
    hornbeam.write_report(draft.tree, X, y, tmp_path / "edited.html")
    page = visit(tmp_path / "edited.html")
    for cell in ("2", ""):
        type_into(page.locator("#case input"), cell)
        assert page.inner_text("#prediction") == "b"
        assert page.inner_text("#remark") == "This decision was set by hand."
        assert page.inner_text("#route .segment") == "<i>Low</i>"
