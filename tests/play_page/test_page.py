"""Whole games through the real page."""

import itertools
import re

import pytest

from simulator import open_run
from tests.commands import schokoly
from tests.play_page.client import SHORT, serving
from tests.report.browser import in_view, opened

AT_ONCE = {"reduced_motion": "reduce"}
SLOW = pytest.mark.slow


def settle(page):
    page.wait_for_function("document.querySelector('.play').ariaBusy === 'false'")


def offered(page):
    return page.locator(".actions button:enabled").evaluate_all(
        "all => all.map(one => one.textContent.slice(0, -one.lastChild.textContent.length))"
    )


class Keys:
    def __init__(self, page):
        self.page, self.tried = page, set()

    def is_new(self, action):
        was_tried = action in self.tried
        self.tried.add(action)
        return not was_tried

    def press(self, label):
        key = self.page.locator("button.act", has_text=label).first.get_attribute("data-key")
        self.page.keyboard.press(key if len(key) == 1 else key.capitalize())

    def pick(self, number):
        self.page.keyboard.press(str(number + 1))

    def put(self, number):
        for _ in range(number % 3 + 1):
            self.page.keyboard.press("n")
        self.page.keyboard.press("Enter")


class Mouse(Keys):
    def point_at(self, thing):
        box = thing.evaluate(
            "one => (one.scrollIntoView({block: 'nearest'}), one.getBoundingClientRect())"
        )
        self.touch(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def touch(self, x, y):
        self.page.mouse.click(x, y)

    def press(self, label):
        self.point_at(self.page.locator("button.act", has_text=label).first)

    def pick(self, number):
        self.point_at(self.page.locator(".hand button").nth(number))

    def put(self, number):
        spots = self.page.locator(".spot circle")
        self.point_at(spots.nth(number * 7 % spots.count()))


class Finger(Mouse):
    def touch(self, x, y):
        self.page.touchscreen.tap(x, y)

    def put(self, number):
        super().put(number)
        self.press(re.compile("(Place|Stack|Secure) it"))


def decide(person, step):
    """One decision. It secures and trades once, and stacks now and then."""
    page = person.page
    labels = offered(page)
    if "Turn" not in labels:
        if "Secure a tile" in labels and person.is_new("securing"):
            person.press("Secure a tile")
            return person.put(step)
        return person.press("End turn" if "End turn" in labels else labels[0])
    if (offers := [label for label in labels if "Offer" in label]) and person.is_new(offers[0]):
        return person.press(offers[0])
    if "Show stacks" in labels and step % 3 == 0:
        person.press("Show stacks")
    held = page.locator(".hand button").count()
    for attempt in range(20):
        if attempt % 4 == 0:
            person.pick((step + attempt // 4) % held)
        person.press("Turn")
        if page.locator(".spot").count():
            return person.put(step)
    raise AssertionError("no tile shows a spot")


@pytest.mark.parametrize(
    ("players", "by", "size", "more"),
    [
        pytest.param(2, Mouse, (1280, 800), ("--bot", "greedy"), marks=SLOW),
        pytest.param(3, Keys, (1280, 800), ("--bot", "random:trade=0.7", "--seat", 1), marks=SLOW),
        pytest.param(4, Finger, (390, 720), ("--bot", "thrifty", "--seat", 3), marks=SLOW),
        (2, Keys, (768, 1024), ("--seat", 0, "--seat", 1, *SHORT)),
        (3, Mouse, (1280, 800), ("--bot", "random:trade=0.7", *SHORT)),
        (4, Keys, (1280, 800), ("--bot", "greedy", "--seat", 0, "--seat", 2, *SHORT)),
    ],
)
def test_a_whole_game(tmp_path, browser, players, by, size, more):
    with (
        serving(tmp_path, "--players", players, *more) as game,
        opened(browser, game.address, *size, has_touch=by is Finger, **AT_ONCE) as page,
    ):
        person = by(page)
        for step in itertools.count(1):
            assert step < 200
            settle(page)
            if page.locator(".ending").count():
                break
            if step == 12:
                shown = page.inner_text(".sides") + page.inner_text(".log")
                page.reload()
                settle(page)
                assert page.inner_text(".sides") + page.inner_text(".log") == shown
                assert in_view(page, ".side", ".table", ".controls")
            decide(person, step)
        record = open_run(tmp_path).game(0)
        scores = [int(score) for score in page.locator(".score").all_inner_texts()]
        assert scores == [row["score"] for row in record.scores[: record.rules.sides]]
        assert page.locator(".tile").count() == record.turns == record.rules.turns
        person.press("Another game")
        page.locator(".ending").wait_for(state="detached")
    assert schokoly("verify", tmp_path).status == 0
    own = [move for move in record.moves if record.scores[move["seat"]]["bot"] == "human"]
    assert any(m["trade_offered"] for m in own) == (players == 3)
    if record.turns == 48:
        assert any(m["stacked"] for m in own) and any(m["secured"] is not None for m in own)


def test_previews_refusals_hints_undo_rules_and_the_review(tmp_path, browser):
    rules = ("--set", 'rules.house_rules=["small_table:size=8"]')
    with (
        serving(tmp_path, "--bot", "greedy", *rules, *SHORT) as game,
        opened(browser, game.address, **AT_ONCE) as page,
    ):

        def press(*keys):
            for key in keys:
                settle(page)
                page.keyboard.press(key)
            settle(page)

        press("Enter", "d", "Enter", "n", *["ArrowUp"] * 4, "Enter")
        page.get_by_text("Not there:").wait_for()
        assert "2 edges" in page.inner_text(".prompt") and page.locator(".tile").count() == 2

        press("h")
        promised = re.findall(r"(?:dark|milk|white) (\d+)", page.inner_text(".prompt"))
        press("Enter")
        assert page.locator(".score").all_inner_texts() == promised
        press("u")
        assert page.locator(".tile").count() == 2

        press("?")
        assert "square of 8 cells" in page.inner_text("dialog")
        game.play_out()
        page.reload()
        page.get_by_text("Review this game").click()
        page.locator(".chances .plot").wait_for()
        assert "1 hint and 1 undo" in page.inner_text("header")


def test_a_bot_that_fails_is_named(tmp_path, browser):
    (tmp_path / "frail.py").write_text(
        "def choose(view, moves, rng):\n    raise KeyError('<b>oh')\n"
    )
    with (
        serving(tmp_path / "run", "--bot", tmp_path / "frail.py", "--seat", 1) as game,
        opened(browser, game.address, **AT_ONCE) as page,
    ):
        assert "Seat 0 (frail) crashed on turn 0" in page.inner_text(".ending")
        assert "KeyError: '<b>oh'" in page.inner_text(".prompt pre")
    assert open_run(tmp_path / "run").game(0).scores[0]["end"] == "crash"
