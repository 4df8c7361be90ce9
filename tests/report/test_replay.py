import re

import pytest

from simulator import open_run
from simulator.records.folder import RunFolder
from simulator.report.replay.story import Story
from tests.report.browser import DESKTOP, PHONE, opened
from tests.report.runs import BOT_NAMES
from tests.tournament.commands import play, refused, schokoly


def table_in(text):
    """The letters of a printed table by cell."""
    lines = text.splitlines()
    start = next(n for n, line in enumerate(lines) if re.fullmatch(r"[ \d-]+", line))
    xs = [int(lines[start][at : at + 3]) for at in range(4, len(lines[start]), 3)]
    rows = (line for line in lines[start + 1 :] if re.match(r" *-?\d+ ", line))
    return {
        (x, int(row[:4])): letter
        for row in rows
        for x, letter in zip(xs, row[6::3], strict=True)
        if letter != "."
    }


@pytest.mark.parametrize("turn", [0, 1, 20, 47])
def test_the_piped_table_is_that_of_the_recorded_moves(trading, turn):
    moves = open_run(trading).game(0).moves[: turn + 1]
    marked = {m["turn"] for m in moves if m["stacked"]} | {m["secured"] for m in moves}
    expected = {
        (move["x"] + n % 2, move["y"] + n // 2): kind.lower() if move["turn"] in marked else kind
        for move in moves
        for n, kind in enumerate(move["face"])
    }
    printed = schokoly("replay", trading, 0, "--turn", turn).out
    assert table_in(printed) == expected and "\x1b" not in printed


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_scene_agrees_with_the_records(tmp_path, players):
    handicap = "[3,0,-2]" if players == 3 else "[3,-2]"
    settings = ("--set", f"rules.handicap={handicap}", "--set", "rules.neutral_ties=both")
    play(tmp_path, "--bot", "random", "--players", players, "--games", 2, "--seed", 1, *settings)
    story, record = Story.of(RunFolder.open(tmp_path), 1), open_run(tmp_path).game(1)
    for scene, move in zip(story.scenes[2:], record.moves[1:], strict=True):
        for side, words in enumerate(scene.sums):
            scored = sum(len(area.cells) for area in scene.areas if side in area.scored_by)
            summed = sum(
                int(s + n) for s, n in re.findall(r"(-?) ?[a-z]+ (\d+)", words.replace("−", "-"))
            )
            assert summed == scored + record.rules.handicap[side] == move[f"score_{side}"]
        assert len(scene.smarties) + sum(scene.smarties_left) == 12
        assert scene.pile == sum(bool(later["drawn"]) for later in record.moves[move["turn"] + 1 :])
    best = max(record.scores, key=lambda row: row["result"])
    assert f" {best['seat']} " in story.ending and f", {best['score']} to " in story.ending


def test_a_terminal_gets_chocolate_unless_it_asks_for_none(trading, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COLUMNS", "50")
    painted = schokoly("replay", trading, 0).out
    assert all(f"48;2;{rgb}m" in painted for rgb in ("61;28;14", "156;90;40", "255;240;215"))
    rows = [row for row in re.sub(r"\x1b.*?m", "", painted).splitlines() if "·" in row]
    assert rows and max(map(len, rows)) <= 50
    monkeypatch.setenv("NO_COLOR", "1")
    assert "D dark" in (plain := schokoly("replay", trading, 0).out) and "48;2" not in plain


def test_every_turn_tells_each_trade(trading):
    printed = schokoly("replay", trading, 0, "--every-turn").out
    moves = open_run(trading).game(0).moves
    assert len(re.findall(r"^Turn \d+\.", printed, re.MULTILINE)) == 48
    assert printed.count(" accepts.") == sum(move["trade_done"] is True for move in moves) > 0
    refusals = sum(bool(move["trade_offered"] and not move["trade_counter"]) for move in moves)
    assert printed.count(" refuses.") == refusals > 0


@pytest.mark.parametrize(("game", "turn"), [(0, 0), (1, 6)])
def test_a_forfeited_game_is_shown_up_to_the_fault(forfeited, browser, tmp_path, game, turn):
    ending = f"Seat 0 (quitter) crashed on turn {turn} and forfeits; seat 1 (quitter) wins."
    assert schokoly("replay", forfeited, game).out.endswith(ending + "\n")
    schokoly("replay", forfeited, game, "--html", tmp_path / "game.html")
    with opened(browser, tmp_path / "game.html") as page:
        assert page.locator(".tile").count() == turn
        assert page.inner_text(".ending") == ending


def test_bad_requests_are_refused_and_destroy_nothing(trading, tmp_path):
    refused(schokoly("replay", trading, 99), "0 to 3")
    refused(schokoly("replay", trading, 0, "--turn", 48), "turns 0 to 47")
    refused(schokoly("replay", trading, 0, "--html", tmp_path), "is a folder")
    refused(schokoly("replay", trading, 0, "--html", trading / "run.json"), "not an .html file")
    play(tmp_path / "bare", "--bot", "random", "--games", 2, "--record", "scores")
    refused(schokoly("replay", tmp_path / "bare", 0), "--record all")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_page_steps_by_keys_buttons_and_slider(trading, browser, tmp_path, width):
    schokoly("replay", trading, 0, "--html", tmp_path / "new folder" / "game.html")
    moves = open_run(trading).game(0).moves
    with opened(browser, tmp_path / "new folder" / "game.html", width) as page:
        tiles = page.locator(".tile")
        assert tiles.count() == 48
        assert page.locator(".stacked").count() == sum(move["stacked"] for move in moves) > 0
        spent = sum(move["stacked"] + (move["secured"] is not None) for move in moves)
        assert page.locator(".smartie").count() == spent

        steps = {"ArrowRight": 1, "PageDown": 4, "ArrowLeft": 3, "End": 48, "PageUp": 45, "Home": 0}
        for key, count in steps.items():
            page.keyboard.press(key)
            assert tiles.count() == count
        page.get_by_label("Next turn").click()
        assert tiles.count() == 1

        trade = next(move for move in moves if move["trade_done"])
        page.locator("[type=range]").fill(str(trade["turn"] + 1))
        faces = "faces => faces.map(face => face.ariaLabel)"
        shown = page.locator(".trade .face").evaluate_all(faces)
        assert shown == [trade["trade_offered"], trade["trade_counter"]]
        hands = open_run(trading).game(0).after(trade["turn"] + 1).hands
        assert page.locator(".holds .face").evaluate_all(faces) == list(sum(hands, ()))
        scores = [int(score) for score in page.locator(".score").all_inner_texts()]
        assert scores == [trade[f"score_{side}"] for side in range(3)]

        assert page.locator(".area").count() == 3
        page.keyboard.press("a")
        assert page.locator(".area").count() == 0
        page.keyboard.press("Space")
        tiles.nth(trade["turn"] + 2).wait_for()


def test_names_stay_text(hostile, browser, tmp_path):
    games = open_run(hostile).games.collect()
    game = games.filter(bot_0=BOT_NAMES[0], bot_1=BOT_NAMES[1])["game_id"][-1]
    printed = schokoly("replay", hostile, game).out
    assert " v ".join(BOT_NAMES) in printed and r"[red]\u202e&amp;" in printed
    schokoly("replay", hostile, game, "--html", tmp_path / "game.html")
    with opened(browser, tmp_path / "game.html", PHONE) as page:
        assert page.locator("img").count() == 0 and page.locator("script").count() == 2
        names = page.locator(".name").all_inner_texts()
        assert names == [f"Seat {seat} · {name}" for seat, name in enumerate(BOT_NAMES)]
        assert page.title() == f"Game {game}: {' v '.join(BOT_NAMES)}"
