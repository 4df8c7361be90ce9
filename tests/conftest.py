import os

import pytest

from tests.report.browser import chromium

# The bots keep their starting weights, unless a test in learning/ gives them a budget.
os.environ["SCHOKOLY_LEARNING_EFFORT"] = "0"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every system program, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("SCHOKOLY_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, and SCHOKOLY_NO_SKIPS is set: {report.longrepr}"
    return report
