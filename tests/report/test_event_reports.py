"""Reports on trees of rates and of survival."""

import pytest
from report_support import Page, scrolls_sideways, type_into
from support import event_table

import hornbeam


def report(name, model, path, rows=slice(None)):
    X, y, beside = event_table(name)
    model.fit(X, y, **beside)
    hornbeam.write_report(model, X[rows], y[rows], path, **{k: x[rows] for k, x in beside.items()})
    return hornbeam.evaluate(model, X, y, **beside)


def test_a_survival_report_has_curves_and_harrells_c(tmp_path):
    result = report("veteran", hornbeam.SurvivalTree(max_depth=2), tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.tables["curves"][1][:4] == ["Leaf", "Median (95% interval)", "0", "200"]
    assert page.tables["curves"][-1][:4] == ["6", "177 (126 to 250)", "51", "22"]
    assert page.tables["scores"][1][1:3] == [f"{result.mean:.3f}", "0.500"]
    assert not page["gains"]
    report("veteran", hornbeam.SurvivalTree(max_depth=2), tmp_path / "new.html", slice(20))
    page = Page(tmp_path / "new.html")
    assert "for the new rows" in page["curves"]
    assert sum(int(line[2]) for line in page.tables["curves"][2:]) == 20


def test_a_rate_report_goes_by_exposure(tmp_path):
    result = report("motor-claims", hornbeam.RateTree(max_depth=2), tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert "Claims per unit of Holders" in page["summary"]
    assert page.tables["scores"][1][1] == f"{result.d2:.3f}"
    assert "Share of the exposure" in page["gains"]
    assert "3,151 events in 23,359" in page["tree"]


@pytest.mark.parametrize("width", [390, 1280])
def test_a_survival_report_in_a_browser(width, visit, tmp_path):
    report("veteran", hornbeam.SurvivalTree(algorithm="ctree"), tmp_path / "page.html")
    page = visit(tmp_path / "page.html", width)
    assert not scrolls_sideways(page)
    assert page.locator("#curves polyline").count() == 5
    type_into(page.get_by_label("karno"), "30")
    assert "2.51" in page.inner_text("#case")
    page.click('#tree a.node[href="#node-4"]')
    assert page.locator("#panel .band").count() == 1
    assert "16.05 on 3 degrees of freedom" in page.inner_text("#panel")
