"""The real page, in Chromium and in Firefox."""

import itertools
import re
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from simulator import open_run
from simulator.api import rotations
from tests.commands import schokoly
from tests.play_page.client import SEEDED, SHORT, serving
from tests.play_page.tab import middle
from tests.tournament.namespaces import wait_for

TRADERS = ("--players", 3, "--bot", "random:trade=1")


class Person:
    """Plays by `keys`, `mouse` or `finger`. It secures, trades and stacks once."""

    def __init__(self, tab, by):
        self.tab, self.by_keys, self.to_try = (
            tab,
            by == "keys",
            {"Secure a tile", "Trade", "stacking"},
        )
        tab.by_finger = by == "finger"

    def press(self, label):
        key = self.tab.button(label)["data"]["key"]
        self.tab.type(key.replace("enter", "Enter")) if self.by_keys else self.tab.press(label)

    def use(self, selector, number, keys):
        if self.by_keys:
            return self.tab.type(*keys)
        things = self.tab.shown(selector)
        return self.tab.touch(*middle(things[number % len(things)]))

    def put(self, step):
        if self.tab.shown(".spot"):  # the first tile has no dot, since it is aimed already
            self.use(".spot circle", step * 7, "n" * (step % 3 + 1))
        self.press(re.search("(Place|Stack|Secure) it", self.tab.text(".actions"))[0])

    def decide(self, step):
        labels = self.tab.offered()
        for label in self.to_try.intersection(labels):
            self.to_try.remove(label)
            self.press(label)
            return self.press("Offer to") if label == "Trade" else self.put(step)
        if "Turn tile" not in labels:
            return self.press("End turn" if "End turn" in labels else labels[0])
        if "Show stacks" in labels and "stacking" in self.to_try:
            self.to_try.remove("stacking")
            self.press("Show stacks")
        for attempt in range(20):
            if attempt % 4 == 0:
                held = (step + attempt // 4) % len(self.tab.faces())
                self.use(".hand button", held, str(held + 1))
            self.press("Turn")
            if self.tab.shown(".spot, .aimed"):
                return self.put(step)
        raise AssertionError("no tile shows a spot")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("by", "size", "words"),
    [
        ("mouse", (1280, 800), (*SHORT, "--bot", "greedy")),
        ("finger", (390, 720), (*SHORT, "--players", 4, "--seat", 3)),
        ("keys", (768, 1024), (*SHORT, *TRADERS, "--seat", 0, "--seat", 2)),
    ],
)
def test_a_whole_game(tmp_path, chromium_tab, by, size, words):
    tab, person = chromium_tab, Person(chromium_tab, by)
    with serving("--out", tmp_path, *words) as game:
        tab.open(game.address, *size)
        for step in itertools.takewhile(lambda _: not tab.shown(".ending"), range(200)):
            person.decide(step)
        record = open_run(tmp_path).game(0)
        scores = [int(score["text"]) for score in tab.shown(".details .score")]
        assert scores == [row["score"] for row in record.scores[: record.rules.sides]]
        assert len(tab.shown(".tile")) == record.turns == record.rules.turns
        person.press("Another game")
        assert not tab.shown(".ending")
    assert schokoly("verify", tmp_path).status == 0
    own = [move for move in record.moves if record.scores[move["seat"]]["bot"] == "human"]
    assert any(move["trade_offered"] for move in own) == (record.rules.players == 3)
    assert any(move["secured"] is not None for move in own)
    assert any(move["stacked"] for move in own)


def paths_sent_to_a_stranger_on(port):
    """Take over a game's port, and return the first two requests that the tab sends there."""
    paths = []

    class Stranger(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"proof": "%s"}' % (b"0" * 64))

    with HTTPServer(("127.0.0.1", port), Stranger) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        wait_for(lambda: len(paths) > 1, "the tab to ask twice")
        server.shutdown()
    return paths


def test_the_open_tab_goes_on_however_the_command_was_stopped(tmp_path, tab):
    def seen():
        return tab.text(".log"), tab.faces(".log"), tab.faces(), tab.text(".score")

    with serving("--out", tmp_path, "--no-learn", "--bot", "greedy", stop=signal.SIGKILL) as game:
        tab.open(game.address)
        tab.type("Enter", "d", "Enter", "n", "Enter")
        before = seen()
    tab.wait_for_text(f"schokoly play --out {tmp_path}")
    assert tab.offered() == ["Rules"]
    assert not any("token" in path for path in paths_sent_to_a_stranger_on(game.port))

    with serving("--out", tmp_path):
        tab.wait_for_text("Your unfinished game goes on")
        assert seen() == before
        tab.type("Enter", "n", "Enter", "Enter")
        before = seen()
    tab.wait_for_text("The command has stopped")

    with serving("--out", tmp_path, "--bot", "greedy"):
        tab.page.reload()
        tab.settle()
        assert seen() == before and len(tab.shown(".tile")) == 6
        tab.type("u", "u")
        assert len(tab.shown(".tile")) == 2


def test_two_people_see_only_the_hand_that_they_ask_for(tmp_path, tab):
    with serving("--out", tmp_path, *SHORT, "--players", 4, "--seat", 0, "--seat", 2) as game:
        tab.open(game.address)
        assert not tab.faces() and "Pass the screen to seat 0" in tab.text()
        tab.press_twice("I am seat 0")
        first_hand = tab.faces()
        assert len(first_hand) == 4 and not tab.shown(".tile")
        tab.type("Enter", "d")
        tab.page.evaluate("""() => new MutationObserver(() => {
          const isThinking = document.querySelector(".prompt").textContent.includes("thinking");
          if (isThinking) document.title += document.querySelectorAll(".hand .face").length;
        }).observe(document.querySelector(".play"), { subtree: true, childList: true })""")
        tab.press_twice("End turn")
        assert re.fullmatch("Play Schokoly0+", tab.page.evaluate("() => document.title"))
        assert not tab.faces() and "Pass the screen to seat 2" in tab.text()
        tab.type("Enter")
        assert not tab.faces()
        tab.press("Undo")
        assert not tab.faces() and "Pass the screen to seat 0" in tab.text()
        tab.press("I am seat 0")
        assert tab.faces() == first_hand


def test_at_a_desk(tmp_path, tab):
    rules = ("--set", 'rules.house_rules=["small_table:size=4"]')
    with serving("--out", tmp_path, "--bot", "greedy", *rules, *SHORT) as game:
        tab.open(game.address)
        places = [middle(one) for one in tab.shown(".controls .act")]

        # A newcomer
        tab.press_twice("See the rules")
        assert "square of 4 cells" in tab.text(".lessons") and "round sweet" in tab.text(".lessons")
        assert len(tab.shown(".lessons figure")) == 9
        tab.press_twice("Close")

        # One gesture is one action
        tab.press_twice("Place it")
        assert "Choose your colour" in tab.text()
        assert [middle(one) for one in tab.shown(".controls .act")] == places
        tab.press_twice("White")
        assert "Secure a tile" in tab.offered()
        tab.press_twice("End turn")

        # What was asked for stays
        tab.press("Hint")
        hint, (advice,) = tab.text(), tab.shown(".advice .ghost")
        tab.page.mouse.move(30, 100)
        tab.page.mouse.move(*middle(tab.shown(".spot")[0]))
        assert tab.text() == hint and tab.shown(".advice .ghost") == [advice]
        tab.touch(*middle(advice))
        promised = re.findall(r"(?:dark|milk|white) (\d+)", hint)
        assert [score["text"] for score in tab.shown(".score")] == promised
        tab.type("u")
        tab.touch(*middle(tab.shown(".spot")[0]))
        aimed = tab.shown(".aimed")
        tab.page.mouse.move(*middle(tab.shown(".spot")[-1]))
        assert tab.shown(".aimed") == aimed and "Place it" in tab.offered()
        tab.press("Show stacks")
        tab.page.mouse.move(30, 100)
        assert "Show lays" in tab.offered() and not tab.shown(".spot:not(.stack)")
        tab.press("Show lays")

        # Refusals
        tab.type("n", *["ArrowUp"] * 4)
        tab.wait_for_text(
            "Not there: a laid tile must touch the other tiles along at least 2 edges."
        )
        assert "Place it" not in tab.offered()

        # By Tab and Enter
        tab.type("Escape", "Tab", "Tab", "Tab", "Enter", "n", "Enter")
        assert len(tab.shown(".tile")) == 3

        # An error stays until the next try
        tab.page.goto("about:blank")
        game.do("answer", phase="secure", choice=None)
        (tmp_path / "open-game.json").unlink()
        (tmp_path / "open-game.json").mkdir()
        tab.open(game.address)
        tab.touch(*middle(tab.shown(".tile")[0]))
        assert "Cannot write" in tab.text()
        (tmp_path / "open-game.json").rmdir()
        tab.press("Try again")
        assert len(tab.shown(".tile")) == 4

        # The end, the review, and the way back
        game.play_out()
        tab.wait_until(".ending")
        tab.press_twice("Another game")
        assert not tab.shown(".tile")
        tab.press("Games")
        tab.wait_for_text("Game 0.", ".games")
        tab.press("Review")
        tab.wait_until("iframe")
        assert "1 hint and 1 undo" in tab.page.evaluate(
            "() => document.querySelector('iframe').srcdoc"
        )
        tab.touch(*middle(tab.shown(".review .act")[0]))
        tab.press("Close")
        assert "Place it" in tab.offered() and not tab.shown("dialog")


def assert_fits_a_phone(tab):
    width, height = tab.page.evaluate("() => [innerWidth, innerHeight]")
    assert tab.page.evaluate("() => document.documentElement.scrollWidth") <= width
    for box in tab.shown(".screen :is(.side, .table, .prompt, button)"):
        assert min(box["x"], box["y"], width - box["right"], height - box["bottom"]) >= 0, box
    for box in tab.shown(".screen button"):
        assert min(box["width"], box["height"]) >= 44, box
    assert not any(box["cut"] for box in tab.shown(".screen :is(.prompt, .act)"))
    assert min(tab.shown(".table")[0][side] for side in ("width", "height")) >= 240


def test_on_a_phone(tmp_path, tab):
    tab.by_finger = True
    with serving("--out", tmp_path, *SEEDED, *TRADERS) as game:
        state = game.play_to(39)
        for size in ((568, 320), (844, 390), (390, 720), (320, 568)):  # Firefox goes down to 500
            tab.open(game.address, *size)
            assert_fits_a_phone(tab)

        tab.press("Trade")
        (offered,), colour = tab.faces(".prompt"), state["scene"]["colours"][1]
        assert f"“{offered.count(colour[0].upper())} {colour}” to seat 1" in tab.text()
        assert_fits_a_phone(tab)
        tab.press_twice("Offer to seat 1")
        assert tab.text(".tag") == "offered" and tab.faces(".hand :has(.tag)")[0] in rotations(
            offered
        )
        assert_fits_a_phone(tab)
        tab.press_twice("Accept")
        gave, got = tab.faces(".prompt")
        assert "You gave" in tab.text() and gave in rotations(offered)
        assert tab.text(".tag") == "new" and tab.faces(".hand :has(.tag)")[0] in rotations(got)

        # A tap zooms in, and then a tap that corrects it places nothing.
        numbered = tab.shown(".spot:has(text) circle")
        assert numbered and all(dot["width"] >= 21 for dot in numbered)
        tab.touch(*middle(numbered[0]))
        (aimed,) = tab.shown(".aimed .edge")
        assert aimed["width"] >= 2 * 43
        tab.touch(*middle(aimed))
        assert len(tab.shown(".tile")) == 39
        tab.press_twice("Place it")
        assert len(tab.shown(".tile")) == 40 and "End turn" in tab.offered()


@pytest.mark.slow
def test_pinching_and_dragging_move_the_table_and_aim_nothing(tmp_path, chromium_tab):
    tab, fingers = chromium_tab, chromium_tab.page.context.new_cdp_session(chromium_tab.page)

    def swipe(*moments):
        for kind, xs in zip(("Start", "Move", "Move", "End"), (*moments, ()), strict=True):
            points = [{"x": x, "y": 250, "id": number} for number, x in enumerate(xs)]
            fingers.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
        return tab.shown(".tile")[0]

    with serving("--out", tmp_path, *SEEDED, "--bot", "greedy") as game:
        game.play_to(20)
        tab.open(game.address, 390, 720)
        whole = tab.shown(".tile")[0]
        pinched = swipe((170, 220), (150, 240), (120, 270))
        assert pinched["width"] == pytest.approx(3 * whole["width"], rel=0.05)
        assert swipe([200], [230], [260])["x"] == pytest.approx(pinched["x"] + 60, abs=1)
        assert not tab.shown(".aimed")
        tab.type("0")
        assert tab.shown(".tile")[0] == whole


def test_a_bot_that_fails_is_named(tmp_path, chromium_tab):
    (bot := tmp_path / "frail.py").write_text("def choose(view, moves, rng): raise KeyError('<b>')")
    with serving("--out", tmp_path / "run", *SEEDED, "--bot", bot, "--seat", 1) as game:
        chromium_tab.open(game.address)
        assert "Seat 0 (frail) crashed on turn 0" in chromium_tab.text(".ending")
        assert "KeyError: '<b>'" in chromium_tab.text(".fault")
    assert open_run(tmp_path / "run").game(0).scores[0]["end"] == "crash"
