import gc
import os
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline because a first example may compile kernels.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def one_deal_of_folds(monkeypatch):
    """Quicker tuning of small tables, for tests of the interface rather than of the search."""
    monkeypatch.setattr("hornbeam.tuning.cross_validation.MOST_DEALS", 1)


@pytest.fixture(scope="module")
def launch():
    """Starts real browsers."""
    from playwright.sync_api import sync_playwright
    from support import program

    with sync_playwright() as playwright:

        @cache
        def browser(name, is_dark):
            if name == "chromium":
                return playwright.chromium.launch(executable_path=program(name))
            # Debian's own Firefox, over WebDriver BiDi, which cannot yet change a page's theme.
            theme = {"layout.css.prefers-color-scheme.content-override": 0 if is_dark else 1}
            return playwright.firefox.launch(
                channel="moz-firefox", executable_path=program(name), firefox_user_prefs=theme
            )

        yield browser


@pytest.fixture(params=["chromium", "firefox-esr"])
def browser_name(request):
    return request.param


def pytest_collection_finish():
    """The imported libraries stay for the whole run, so the collector need not walk them."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is provided, as in CI, a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("HORNBEAM_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
    return report
