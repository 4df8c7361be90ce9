"""Opening pages in a real Chromium, and checking that they behave."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

DESKTOP, TABLET, PHONE = 1280, 768, 360

_OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFF_THE_NETWORK)
        yield browser
        browser.close()


@contextmanager
def opened(browser, path, width=DESKTOP, height=900, **options):
    """Open a file or an address, and yield its page.

    On exit, check that the page logged nothing, made no request elsewhere, and fitted the width.
    """
    address = path if isinstance(path, str) else path.as_uri()
    home = address.partition("?")[0]
    page = browser.new_page(viewport={"width": width, "height": height}, **options)
    page.set_default_timeout(120_000)
    faults = []
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"error: {error}"))
    page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(home) or faults.append(f"request: {r.url}"))
    try:
        page.goto(address)
        yield page
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append("wider than the window")
        assert faults == [], faults
    finally:
        page.close()


def in_view(page, *selectors):
    """Tell whether all of these elements are on the screen at once."""
    size = page.viewport_size
    boxes = [one.bounding_box() for selector in selectors for one in page.locator(selector).all()]
    assert len(boxes) >= len(selectors)
    return all(box["y"] >= 0 and box["y"] + box["height"] <= size["height"] for box in boxes)
