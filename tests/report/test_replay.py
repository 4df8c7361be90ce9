import re

import pytest

from simulator import open_run
from tests.commands import play, refused, schokoly
from tests.report.browser import DESKTOP, PHONE, in_view, opened
from tests.report.runs import BOT_NAMES
from tests.report.undrawn import replay_of


def table_in(text):
    """Return the letter in each cell of a printed table."""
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
def test_the_piped_table_matches_the_recorded_moves(trading, turn):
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
    replay, record = replay_of(tmp_path, 1), open_run(tmp_path).game(1)
    for scene, move in zip(replay.scenes[2:], record.moves[1:], strict=True):
        for side, words in enumerate(map(scene.score_breakdown, range(record.rules.sides))):
            scored = sum(len(area.cells) for area in scene.areas if side in area.scored_by)
            summed = sum(
                int(s + n) for s, n in re.findall(r"(-?) ?[a-z]+ (\d+)", words.replace("−", "-"))
            )
            assert summed == scored + record.rules.handicap[side] == move[f"score_{side}"]
        assert len(scene.smarties) + sum(scene.smarties_left) == 12
        assert scene.pile == sum(bool(later["drawn"]) for later in record.moves[move["turn"] + 1 :])
    best = max(record.scores, key=lambda row: row["result"])
    assert f" {best['seat']} " in replay.ending and f", {best['score']} to " in replay.ending


def test_a_terminal_gets_colour_unless_no_color_is_set(trading, monkeypatch):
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


def test_every_turn_describes_each_trade(trading):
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


@pytest.fixture(scope="module")
def teams(tmp_path_factory):
    """Return the page and the record of a game that has every source of points."""
    folder = tmp_path_factory.mktemp("teams")
    rules = ("handicap=[3,0]", 'house_rules=["more_areas","smartie_bonus"]')
    settings = [word for rule in rules for word in ("--set", f"rules.{rule}")]
    options = ("--bot", "random:secure=0.3", "--players", 4, "--games", 1, "--seed", 2)
    play(folder / "run", *options, *settings)
    schokoly("replay", folder / "run", 0, "--html", folder / "game.html")
    return folder / "game.html", open_run(folder / "run").game(0)


def numbers(page, selector):
    return [int(text) for text in page.locator(selector).all_text_contents()]


def test_the_labels_account_for_every_point(teams, browser):
    path, game = teams
    with opened(browser, path) as page:
        page.keyboard.press("Home")
        assert numbers(page, ".score") == [3, 0] and "handicap" in page.inner_text(".sides")
        for move in game.moves[1::5]:
            page.locator("[type=range]").fill(str(move["turn"] + 1))
            for side in (0, 1):
                labels = numbers(page, f".badge.side-{side}")
                terms = numbers(page, f".side.side-{side} .points")
                assert sum(terms) == move[f"score_{side}"] and sum(terms[:2]) == sum(labels)
                assert sorted(labels) == sorted(numbers(page, f".side.side-{side} .chip"))
        sides = page.inner_text(".sides")
        assert all(word in sides for word in ("seats 0 and 2", "more areas", "smartie bonus"))
        assert "scores 2 points for each smartie" in page.inner_text(".unusual-rules")
        assert not re.search("[_`]", page.inner_text("body"))
        assert "is neutral" in page.inner_text(".note")
        assert "second-largest area" in page.inner_text(".rulebook")


def test_a_neutral_area_shows_the_contacts_that_decide_it(teams, browser):
    path, game = teams
    *_, board = game.without_house_rules()
    kinds = [colour[0].upper() for colour in board.colours]
    area = next(area for area in board.areas() if area.kind not in kinds)
    beside = [
        board.kind_at(x + dx, y + dy)
        for x, y in area.cells
        for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0))
    ]
    contacts = [beside.count(kind) for kind in kinds]
    with opened(browser, path) as page:
        page.locator(".area-list td button").first.click()
        assert [page.locator(f".contact.side-{side}").count() for side in (0, 1)] == contacts
        stated = [int(n) for n in re.findall(r"\d+", page.inner_text(".note"))]
        assert stated[:3] == [len(area.cells), *contacts]


def test_a_newly_secured_tile_is_marked(teams, browser):
    path, game = teams
    turn = next(move["turn"] for move in game.moves if move["secured"] is not None)
    with opened(browser, path) as page:
        for shown in (turn, turn + 1):
            page.locator("[type=range]").fill(str(shown))
            assert page.locator(".newly-secured").count() == shown - turn


@pytest.mark.parametrize("size", [(390, 720), (768, 1024), (1280, 800)])
def test_the_table_scores_and_buttons_share_the_screen(teams, browser, size):
    with opened(browser, teams[0], *size) as page:
        assert in_view(page, ".table", ".side", ".buttons")
        page.get_by_label("Previous turn").click()
        page.keyboard.press("ArrowLeft")
        assert page.locator(".tile").count() == 46
