import compileall
import os
from pathlib import Path

import pytest

from tests.report.browser import chromium

# The bots keep their starting weights, unless a test in learning/ gives them a budget.
os.environ["SCHOKOLY_LEARNING_EFFORT"] = "0"
# No test may reach a store of the user's.
for variable in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[variable]
# The tests start hundreds of processes, and under PYTHONDONTWRITEBYTECODE each would compile it.
compileall.compile_dir(Path(__file__).parents[1] / "simulator", quiet=2)


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """The folder in which `play` keeps its addresses, in place of the user's own."""
    os.environ["XDG_STATE_HOME"] = str(folder := tmp_path_factory.mktemp("state"))
    return folder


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
