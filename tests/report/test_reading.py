"""What a reader does with the page: on a phone, by touch, in the dark, and with odd cases."""

import numpy as np
import pandas as pd
import pytest
from report_support import DESKTOP, PHONE, scrolls_sideways, type_into
from risk_tables import loans

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor

TABLET, FINGER = 820, 44  # pixels
X, Y, CHANCE = loans()
widths = pytest.mark.parametrize("width", [DESKTOP, 390])


@pytest.fixture(scope="module")
def costly(tmp_path_factory):
    model = DecisionTreeClassifier(max_leaf_nodes=12, costs={("bad", "good"): 7}).fit(X, Y)
    hornbeam.write_report(model, X, Y, path := tmp_path_factory.mktemp("costly") / "page.html")
    return model, path


def has_focus_in(page, selector):
    return page.evaluate("selector => !!document.activeElement.closest(selector)", selector)


@widths
def test_every_part_says_which_tree_it_describes(visit, costly, width):
    page = visit(costly[1], width)
    assert page.locator(".when-cut:visible").count() == 0
    slider = page.locator("#picture input[type=range]")
    slider.press("Home")
    slider.press("ArrowRight")
    leaves = page.locator("#tree :is(.leaf, .cut):visible").count()
    assert 1 < leaves < 12
    for section in page.locator("main > section:visible").all():
        assert "tree" in section.locator(".when-cut:visible").inner_text()
    assert f"whole tree of 12 leaves, not the tree cut back to {leaves}" in page.inner_text(
        "#rules"
    )
    page.click("#tree .cut > .row .name >> nth=0")
    assert "whole tree of 12 leaves" in page.inner_text("#panel")
    page.click("#panel .restore")
    assert page.locator(".when-cut:visible").count() == 0


def test_on_a_phone_the_panel_can_be_read_reached_and_dismissed(visit, costly):
    page, node = visit(costly[1], 390), '#tree a[href="#node-0"]'
    page.click(node)
    page.evaluate("document.getElementById('panel-body').scrollTop = 200")
    close, body = (page.locator(each).bounding_box() for each in ("#close", "#panel-body"))
    assert close["y"] + close["height"] <= body["y"] and body["y"] + body["height"] <= 801
    assert has_focus_in(page, "#panel")
    page.keyboard.press("Shift+Tab")
    assert has_focus_in(page, "#close")
    page.evaluate("document.querySelector('nav a').focus()")  # what is behind cannot take it
    assert has_focus_in(page, "#panel")
    page.click("#panel-content p >> nth=0")
    assert page.is_visible("#panel")
    page.mouse.click(195, 20)
    assert page.is_hidden("#panel") and has_focus_in(page, node)
    page.keyboard.press("Enter")
    page.click("#close")
    assert page.is_hidden("#panel")


def test_on_a_desktop_another_node_takes_its_place_and_a_click_outside_closes_it(visit, costly):
    page = visit(costly[1])
    page.click('#tree a[href="#node-1"] .number')
    page.click('#tree a[href="#node-2"] .number')
    assert page.inner_text("#panel h3").startswith(("Node 2", "Leaf 2"))
    page.click("h1", position={"x": 5, "y": 5})
    assert page.is_hidden("#panel")


SMALL_TARGETS = f"""() => [...document.querySelectorAll("a, button, select, input, summary")]
  .filter((each) => each.checkVisibility())
  .map((each) => [each.outerHTML.slice(0, 60), each.getBoundingClientRect()])
  .filter(([, box]) => Math.min(box.width, box.height) < {FINGER - 0.5})"""


def test_on_a_phone_every_target_suits_a_finger(visit, costly):
    page = visit(costly[1], PHONE)
    page.click('#tree a[href="#node-0"]')
    assert page.evaluate(SMALL_TARGETS) == []
    assert not scrolls_sideways(page)


@pytest.mark.parametrize("width", [TABLET, 390])
def test_a_branch_folds_without_hovering(visit, costly, width):
    page = visit(costly[1], width, has_touch=True)
    fold = page.locator(".fold:visible").first
    assert fold.evaluate("button => button.checkVisibility({ opacityProperty: true })")
    fold.click()
    assert page.locator("#tree .leaf:visible").count() < 12


@widths
def test_the_rules_of_one_class(visit, costly, width):
    model, page = costly[0], visit(costly[1], width)
    for at, label in enumerate(model.classes_):
        page.select_option("#filter", str(at))
        shown = {
            int(x.get_attribute("data-leaf")) for x in page.locator("[data-leaf]:visible").all()
        }
        assert shown == {rule.leaf for rule in hornbeam.rules(model) if rule.prediction == label}
    page.select_option("#filter", "")
    assert page.locator("[data-leaf]:visible").count() == 12


@widths
def test_a_folded_list_of_categories_opens(visit, tmp_path, width):
    table = pd.DataFrame({"town": [f"town {n:02}" for n in range(40)] * 5})
    y = np.arange(200) % 40 < 20
    hornbeam.write_report(DecisionTreeClassifier().fit(table, y), table, y, tmp_path / "page.html")
    page = visit(tmp_path / "page.html", width)
    for part in ("#rules", "#segments"):
        assert "town 19" not in page.inner_text(part)
        for others in page.locator(f"{part} summary u").all():
            assert others.inner_text() == "or 12 others"
            others.click()
        assert all(town in page.inner_text(part) for town in table.town[:40])
    page.click('#tree a[href="#node-1"]')
    assert any(town in page.inner_text("#panel") for town in ("town 19", "town 39"))
    page.keyboard.press("Escape")
    page.click('#tree a[href="#node-0"]')
    page.click("#panel .chosen summary")
    assert page.inner_text("#panel .chosen").count("town ") == 21  # and the column's name


@widths
def test_a_value_outside_the_training_range_is_remarked_on(visit, tmp_path, width):
    days = np.random.default_rng(0).permutation(pd.date_range("2024", periods=57).date)
    table = pd.DataFrame({"age": np.arange(19.0, 76), "day": days})
    y = (table.age > 40) + 0.5 * (table.day > table.day.min() + pd.Timedelta(days=20))
    model = DecisionTreeRegressor(max_depth=2).fit(table, y)
    hornbeam.write_report(model, table, y, tmp_path / "page.html", cv=None)
    page = visit(tmp_path / "page.html", width)
    for age in ("400", "19", "18", "75", "-3", ""):
        type_into(page.locator("#case input[type=number]"), age)
        is_outside = age in ("400", "18", "-3")
        assert page.locator("#case small:visible").count() == is_outside
        remark = "age is outside the training range, which is about 19 to 75."
        assert (remark in page.inner_text("#case")) == is_outside
    page.fill("#case input[type=date]", "2031-01-01")
    assert "day is outside the training range." in page.inner_text("#strays")


def test_the_form_explains_costs_as_explain_does(visit, costly):
    model, page = costly[0], visit(costly[1])
    is_overruled = (model.predict(X) == "bad") & (model.predict_proba(X)[:, 0] < 0.5)
    row = X[is_overruled].dropna().iloc[0]
    for label in page.locator("#case label").all():
        cell, field = row[label.locator("span").inner_text()], label.locator("input, select")
        if isinstance(cell, str):
            field.select_option(label=cell)
        elif isinstance(cell, pd.Timestamp):
            field.fill(cell.strftime("%Y-%m-%dT%H:%M"))
        else:
            type_into(field, str(cell))
    assert page.inner_text("#prediction") == "bad"
    assert page.inner_text("#remark") == hornbeam.explain(model, row).lines[-1]
    assert "would cost more" in page.inner_text("#remark")


# The luminance of the page, and the least contrast of any text with what is behind it (WCAG 2).
CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of ["#fff", ...colours]) (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((x) =>
      x / 255 <= 0.04045 ? x / 255 / 12.92 : ((x / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const grounds = (at) =>
    at ? [...grounds(at.parentElement), getComputedStyle(at).backgroundColor] : [];
  let worst = [21, ""];
  for (const each of document.querySelectorAll("body *:not(option, .none)")) {
    const hasText = [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    if (!hasText || !each.checkVisibility()) continue;
    const style = getComputedStyle(each), behind = grounds(each);
    const ink = each.matches("svg *") ? style.fill : style.color;
    const [a, b] = [luminance(behind), luminance([...behind, ink])].sort();
    if ((b + 0.05) / (a + 0.05) < worst[0]) worst = [(b + 0.05) / (a + 0.05), each.outerHTML];
  }
  return [luminance(grounds(document.body)), ...worst];
}"""


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_follows_the_systems_theme_and_stays_legible(visit, costly, theme):
    page = visit(costly[1], color_scheme=theme)
    page.locator("#picture input[type=range]").press("ArrowLeft")
    page.click('#tree a[href="#node-0"]')
    brightness, contrast, where = page.evaluate(CONTRAST)
    assert brightness < 0.05 if theme == "dark" else brightness > 0.9
    assert contrast >= 4.5, where


@pytest.mark.parametrize("browser_name", ["chromium"])
def test_paper_stays_white(visit, costly):
    page = visit(costly[1], color_scheme="dark")
    page.emulate_media(media="print")
    brightness, contrast, where = page.evaluate(CONTRAST)
    assert brightness > 0.9 and contrast >= 4.5, where
