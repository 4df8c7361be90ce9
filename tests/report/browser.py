"""Opening pages in a real Chromium, and noting everything that a page must never do."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

DESKTOP, PHONE = 1280, 360

_OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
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
def opened(browser, path, width=DESKTOP):
    """The page; on leaving, it must have logged nothing, asked for nothing and fitted the width."""
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.set_default_timeout(120_000)
    faults = []
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"error: {error}"))
    page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
    page.on("request", lambda r: r.url == path.as_uri() or faults.append(f"request: {r.url}"))
    try:
        page.goto(path.as_uri())
        yield page
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append("wider than the window")
        assert faults == [], faults
    finally:
        page.close()
