import pytest

from tests.play_page.firefox import firefox
from tests.play_page.tab import Tab


@pytest.fixture(scope="module")
def firefox_page(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture
def chromium_tab(browser):
    page, errors = browser.new_page(has_touch=True, reduced_motion="reduce"), []
    page.on("pageerror", errors.append)
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or errors.append(r.url))
    yield Tab(page)
    page.close()
    assert errors == []


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def tab(request):
    if request.param == "chromium":
        yield request.getfixturevalue("chromium_tab")
    else:
        yield Tab(page := request.getfixturevalue("firefox_page"))
        page.goto("about:blank")
