"""Real browsers. A test that takes `visit` runs in both, unless it names one."""

import pytest
from report_support import DESKTOP
from support import example_table

import hornbeam


@pytest.fixture
def visit(launch, browser_name):
    """Opens a file. Any other request, console message, error or dialog fails the test."""
    contexts, events = [], []

    def open_page(path, width=DESKTOP, **options):
        is_dark = browser_name != "chromium" and options.get("color_scheme") == "dark"
        viewport = {"width": width, "height": 800}
        contexts.append(launch(browser_name, is_dark).new_context(viewport=viewport, **options))
        page, own = contexts[-1].new_page(), (path.as_uri(), "data:,")
        page.on("request", lambda sent: sent.url in own or events.append(sent.url))
        for event in ("console", "pageerror"):
            page.on(event, lambda what: events.append(str(what)))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert events == []


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    X, y = example_table("penguins", "species")
    model = hornbeam.DecisionTreeClassifier().fit(X, y)
    path = tmp_path_factory.mktemp("report") / "penguins.html"
    hornbeam.write_report(model, X, y, path)
    return model, X, y, path
