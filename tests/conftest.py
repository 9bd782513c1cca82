import gc
import os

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
