"""The static pages in Firefox, with no network. A script added to each page reports on it."""

import json
import re
import shutil
import subprocess

import pytest

from tests.commands import schokoly
from tests.tournament.namespaces import PATIENCE, Machine

_PREFERENCES = 'user_pref("browser.dom.window.dump.enabled", true);'
_PROBE = """<head><script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("load", () => {
  const game = document.querySelector(".player");
  game.closest("details")?.setAttribute("open", "");
  const press = (key) => game.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const tilesAfter = (key) => (press(key), game.querySelectorAll(".tile").length);
  const isWide = (one) => one.getBoundingClientRect().width > 100;
  const shown = (selector) => [...document.querySelectorAll(selector)].filter(isWide);
  dump(`PROBE ${JSON.stringify({
    tiles: ["Shift", "Home", "ArrowRight", "End"].map(tilesAfter),
    labels: game.querySelectorAll(".badge").length > 0,
    fits: document.documentElement.scrollWidth <= innerWidth,
    undrawn: document.querySelectorAll("figure").length - shown("figure svg").length,
    plots: shown(".plot").length,
    errors,
  })}\\n`);
});
</script>"""


@pytest.mark.parametrize(
    ("command", "width", "plots"), [("report", 1280, 1), ("replay", 390, 1), ("review", 768, 2)]
)
def test_a_page_works(hostile, tmp_path, command, width, plots):
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    page = tmp_path / "page.html"
    words = {"report": ["--out"], "replay": [0, "--html"], "review": [0, "--worlds", 2, "--html"]}
    assert schokoly(command, hostile, *words[command], page).status == 0
    page.write_text(page.read_text("utf-8").replace("<head>", _PROBE, 1), "utf-8")
    (tmp_path / "user.js").write_text(_PREFERENCES)
    options = ["--headless", "--profile", tmp_path, f"--window-size={width},800", "--screenshot"]
    with Machine() as machine:
        words = [*machine.prefix, "env", f"HOME={tmp_path}", firefox, *options, tmp_path / "s.png"]
        ran = subprocess.run(
            [*words, page.as_uri()], capture_output=True, text=True, timeout=PATIENCE
        )
    found = json.loads(re.search("PROBE (.*)", ran.stdout + ran.stderr)[1])
    assert found.pop("plots") >= plots
    tiles = 47 if command == "report" else 48  # its first game is that of an idea
    assert found == {
        "tiles": [tiles, 0, 1, tiles],
        "labels": True,
        "fits": True,
        "undrawn": 0,
        "errors": [],
    }
