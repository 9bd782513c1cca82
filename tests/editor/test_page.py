"""The page in Chromium and Firefox, against the real server."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from cli_support import write_csv
from editor.serving import served
from playwright.sync_api import expect
from report_support import scrolls_sideways

import hornbeam

MARKUP = "<img src=x onerror=alert(1)>'\"</script>"
TOWNS = ["Ayr", "Bath", MARKUP]


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    age, town = rng.integers(20, 80, 1000), rng.choice(TOWNS, 1000)
    income = np.where(rng.random(1000) < 0.1, np.nan, rng.normal(30, 5, 1000).round(1))
    is_bad = rng.random(1000) < 0.1 + 0.5 * (age < 35) + 0.3 * (town == MARKUP)
    columns = {"age": age, f"town{MARKUP}": town, "income": income}
    return write_csv(tmp_path / "people.csv", **columns, y=np.where(is_bad, "bad", "good"))


class Editor:
    """Any request to another address, console message, error or dialog fails the test."""

    def __init__(self, browser, table, stack):
        self.browser, self.stack, self.events = browser, stack, []
        self.output = table.with_name("model.json")
        self.arguments = table, "-o", self.output, "--from-root"
        self.start()

    def start(self):
        self.server, self.address = self.stack.enter_context(served(*self.arguments))

    def tab(self, width=1440):
        context = self.browser.new_context(viewport={"width": width, "height": 900})
        self.stack.callback(context.close)
        page, own = context.new_page(), (self.address.partition("?")[0], "data:,", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or self.events.append(sent.url))
        for event in ("console", "pageerror"):
            page.on(event, lambda what: self.events.append(str(what)))
        page.on("dialog", lambda dialog: (self.events.append(dialog.message), dialog.dismiss()))
        page.goto(self.address)
        page.wait_for_selector("#node")
        return page

    def saved(self, page):
        expect(page.locator("#save")).to_have_text("Saved")
        return hornbeam.load(self.output)


@pytest.fixture
def editor(launch, browser_name, table):
    with ExitStack() as stack:
        yield (found := Editor(launch(browser_name, False), table, stack))
    assert found.events == []


def said(page, text):
    expect(page.locator("#said")).to_contain_text(text)
    box = page.locator("#said").bounding_box()
    assert 0 < box["y"] < box["y"] + box["height"] < page.viewport_size["height"]


def select(page, node):
    page.click(f'#tree [href="#node-{node}"]')
    expect(page.locator("#node")).to_have_attribute("data-selected", str(node))


def drag_cut(page, share):
    box = page.locator("#slider").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + 8 + (box["width"] - 16) * share, middle, steps=4)
    cut = page.input_value("#threshold")
    page.mouse.up()
    return cut


def tab_to(page, selector, key="Tab"):
    for _ in range(60):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {selector}")


def test_by_mouse(editor, table):
    page = editor.tab()
    expect(page.locator("#offers li").first).to_contain_text("age")
    first = drag_cut(page, 0.5)
    expect(page.locator("#preview")).to_contain_text(f"≤ {first}")
    expect(page.locator("#size")).to_have_text("1 leaf")
    page.click("#save")
    said(page, "Saved")
    page.click("#apply")
    said(page, f"Split node 0 on age <= {first}")
    expect(page.locator("#scores .better").first).to_be_visible()

    select(page, 2)
    page.click("#offer-1")
    expect(page.locator("#offer-1")).to_have_attribute("aria-pressed", "true")
    page.click("#untick")
    page.check(f"#level-{sorted(TOWNS).index(MARKUP)}")
    page.click("#apply")
    expect(page.locator("#size")).to_have_text("3 leaves")
    select(page, 3)
    page.fill("#name", MARKUP)
    page.click('#tree [href="#node-1"]', delay=300)  # the name is sent while the button is down
    expect(page.locator("#node-title")).to_contain_text("Leaf 1")
    page.select_option("#decision", label="good, set by hand")
    said(page, 'Made leaf 1 predict "good"')

    select(page, 0)
    cut = drag_cut(page, 0.25)
    said(page, f"Moved the cut of node 0 to age <= {cut}")
    assert 30 <= int(cut) <= 38
    select(page, 2)
    page.click("#collapse")
    expect(page.locator("#size")).to_have_text("2 leaves")
    page.click("#grow")
    said(page, "Grew node 2")
    for _ in range(3):
        page.click("#undo")
    said(page, "Undone: Moved")
    page.click("#redo")
    said(page, "Redone: Moved")
    page.click("#save")

    tree, rows = editor.saved(page), pd.read_csv(table)
    is_old, in_town = rows["age"] > int(cut), rows.iloc[:, 1] == MARKUP
    assert tree.apply(rows).tolist() == np.where(is_old, 4 - in_town, 1).tolist()
    assert (tree.names, tree.prediction[1]) == ({3: MARKUP}, "good")
    expect(page.locator("#segments .segment")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0


def test_by_keyboard(editor):
    page = editor.tab()
    keys = page.keyboard
    tab_to(page, "#split-0")
    keys.press("Enter")
    said(page, "Split node 0 on age")
    tab_to(page, "#slider")
    cut = int(page.input_value("#threshold")) + 2
    keys.press("ArrowRight")
    keys.press("ArrowRight")
    expect(page.locator("#preview")).to_contain_text(f"≤ {cut}")
    keys.press("Enter")
    said(page, f"Moved the cut of node 0 to age <= {cut}")
    keys.press("Tab")
    keys.press("Control+a")
    keys.type("999\n")
    expect(page.locator("#refusal")).to_contain_text("would take the branch where age > 999")
    keys.press("Control+a")
    keys.type("65\n")
    said(page, "age <= 65")

    keys.press("Escape")
    keys.press("ArrowDown")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(page.locator("#node-title")).to_contain_text("Leaf 2")
    assert page.evaluate("document.activeElement.id") == "node-title"
    keys.press("Tab")
    keys.type("Pensioners\n")
    said(page, 'Named node 2 "Pensioners"')
    keys.press("Tab")
    keys.press("ArrowDown")
    said(page, 'Made leaf 2 predict "bad"')
    keys.press("Control+z")
    said(page, "Undone: Made leaf 2")
    keys.press("Control+Shift+Z")
    said(page, "Redone")
    tab_to(page, "#save", "Shift+Tab")
    keys.press("Enter")
    tree = editor.saved(page)
    assert (tree.threshold[0], tree.names, tree.prediction[2]) == (65, {2: "Pensioners"}, "bad")
    assert page.locator("#history li").count() == 5


def test_gaps_and_a_download(editor):
    page = editor.tab()
    page.select_option("#column", label="income")
    page.select_option("#missing", "apart")
    expect(page.locator("#preview")).to_contain_text("present")
    page.click("#apply")
    said(page, "income is present")
    page.click("#export summary")
    page.select_option("#dialect", "mysql")
    page.evaluate("HTMLAnchorElement.prototype.click = function () { window.link = this; }")
    page.evaluate("URL.createObjectURL = (file) => ((window.file = file), 'blob:')")
    page.click("[data-format=sql]")
    said(page, "Exported model.sql")
    assert page.evaluate("link.download") == "model.sql"
    assert "`income` IS NOT NULL" in page.evaluate("file.text()")


@pytest.mark.parametrize("browser_name", ["chromium"])
def test_an_export_is_saved_by_the_browser(editor):
    page = editor.tab()
    page.click("#export summary")
    with page.expect_download() as download:
        page.click("[data-format=png]")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_two_tabs_and_a_killed_server(editor):
    one, other = editor.tab(), editor.tab(width=400)
    assert not scrolls_sideways(other)
    expect(other.locator("#preview")).to_contain_text("AUC")
    other.click("#export summary")
    other.click("[data-format=sql]", trial=True, timeout=5000)
    other.keyboard.press("Escape")
    one.click("#split-0")
    said(one, "Split node 0 on age")
    other.click("#split-1")
    expect(other.locator("#refusal")).to_contain_text("changed in another tab")
    expect(other.locator("#history li")).to_contain_text(["Split node 0 on age"])
    assert not scrolls_sideways(other)

    for page in (one, other):
        expect(page.locator("#preview")).to_contain_text("AUC")
    assert editor.events == []
    editor.server.kill()
    editor.server.wait()
    one.click("#undo")
    expect(one.locator("#refusal")).to_contain_text("The editor has stopped")
    editor.events.clear()  # the browser logs the connection that it could not make
    editor.start()
    expect(editor.tab().locator("#history li")).to_contain_text(["Split node 0 on age"])
