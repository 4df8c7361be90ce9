import json
import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from simulator import open_run
from simulator.api import rotations
from tests.commands import manifest, refused, schokoly, snapshot
from tests.play_page.client import SEEDED, SHORT, serving


def tile_of(face):
    return min(rotations(face))


def test_only_its_own_page_is_served_and_a_bad_request_changes_nothing(tmp_path, state_folder):
    with serving("--out", tmp_path / "run", *SEEDED, "--bot", "greedy") as game:
        before = game.state
        good = {
            "version": before["version"],
            "phase": "place",
            "choice": [next(iter(before["moves"])), 0, 0],
        }
        for status, phrase, body, more in [
            (403, "token", good, {"query": ""}),
            (403, "token", good, {"query": "token=%C3%A9"}),
            (403, "no other name", good, {"headers": {"Host": f"example.test:{game.port}"}}),
            (403, "own page", good, {"headers": {"Origin": "http://example.test"}}),
            (403, "own page", good, {"headers": {"Origin": "null"}}),
            (400, "JSON", b"\xff{", {}),
            (400, "phase", good | {"phase": "dance"}, {}),
            (400, "pattern", good | {"choice": ["DDDX", 0, 0]}, {}),
            (400, "integer", good | {"choice": ["DDDD", 0.5, 0]}, {}),
            (413, "exceeds", b" " * 5000, {}),
            (409, "moved on", good | {"version": 99}, {}),
            (422, "not allowed", good | {"choice": [good["choice"][0], 9999, 0]}, {}),
            (422, "place step", good | {"phase": "colour", "choice": "dark"}, {}),
        ]:
            found, reply = game.request("answer", body, **more)
            assert found == status and phrase in reply["error"], (reply, body, more)
        for path in ("undo", "again", "bot"):
            assert game.request(path, {"version": before["version"]})[0] == 409
        statuses = [game.request(path)[0] for path in ("review/0", "nothing", "undo")]
        assert statuses == [422, 404, 405]
        for path in ("", "state", "games", "review/0"):
            assert game.request(path, query="")[0] == 403
        assert game.request("proof/1", headers={"Host": "example.test"})[0] == 403
        assert game.request("", headers={"Accept": "text/html"}, query="")[1].startswith("<!doc")
        assert game.state == before and game.request("answer", good)[0] == 200
        listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()]
        assert {at for at in listening if at.endswith(f":{game.port:04X}")} == {
            f"0100007F:{game.port:04X}"
        }
    token = game.query.removeprefix("token=").encode()
    assert not any(token in content for _, content in snapshot(tmp_path).values())
    (file,) = (path for path, (_, content) in snapshot(state_folder).items() if token in content)
    assert not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077


def test_the_browser_gets_the_token_from_a_private_file(tmp_path, monkeypatch):
    os.mkfifo(arguments := tmp_path / "arguments")
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > {arguments}')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    with serving("--out", tmp_path / "run", *SEEDED, "--bot", "greedy", browser=True) as game:
        given = arguments.read_text().strip()
        assert game.query.removeprefix("token=") not in given
        page = Path(urlsplit(given).path)
        assert f'url={game.address}"' in page.read_text()
        assert page.parent.stat().st_mode & 0o777 == 0o700
    assert not page.parent.exists()


def test_the_page_is_sent_no_hand_but_that_of_the_person_on_turn(tmp_path):
    seats = ("--players", 3, "--seat", 0, "--seat", 2, "--bot", "random:trade=1")
    with serving("--out", tmp_path, *seats, *SHORT) as game:
        page, states = game.request("")[1], game.play_out()
    record = open_run(tmp_path).game(0)
    assert "seed" not in page + json.dumps(states) and "cover" in {s["waiting"] for s in states}
    assert any(state["phase"] == "counter" and state["waiting"] == "person" for state in states)
    for state in states:
        own = [] if state["viewer"] is None else state["scene"]["hands"][state["viewer"]]
        is_own_offer = state["waiting"] == "bot" and state["seatOnTurn"] == state["viewer"]
        assert state["waiting"] == "person" or is_own_offer or state["viewer"] is None
        traded = re.findall("[DMW]{4}", json.dumps(state.get("trade")))
        allowed = set(map(tile_of, [*own, *traded, *(tile["face"] for tile in state["tiles"])]))
        held = (record.after(turn).hands[state["viewer"]] for turn in range(state["turn"] + 1))
        assert not traded or set(traded) <= {face for hand in held for face in hand} | set(own)
        assert set(map(tile_of, re.findall("[DMW]{4}", json.dumps(state)))) <= allowed
        if state["waiting"] == "person" and state["phase"] == "offer":
            assert tuple(own) == record.after(state["turn"]).hands[state["seat"]]


@pytest.mark.parametrize(
    "words",
    [
        ("--bot", "greedy", "--seat", 1, "--set", "rules.house_rules=smartie_bonus"),
        ("--players", 4, "--bot", "greedy", "--bot", "thrifty"),
        ("--seat", 0, "--seat", 1),
    ],
)
def test_finished_games_are_a_run_that_every_command_opens(tmp_path, words):
    with serving("--out", tmp_path, *words, *SHORT) as game:
        turn = (state := game.play_to(4))["turn"]
        hint = game.do("hint")["hint"]["choice"]
        game.do("answer", phase="place", choice=[hint["face"], hint["x"], hint["y"]])
        assert game.do("undo")["scene"] == state["scene"]
        final = game.play_out()[-1]["scene"]["scores"]
        assert schokoly("verify", tmp_path).status == 0  # while it is still being served
        game.do("again")
        game.play_out()
    assert manifest(tmp_path)["aids"]["0"] == {"hints": [turn], "undos": [turn]}
    assert "1 hint and 1 undo" in schokoly("replay", tmp_path, 0).out
    query = "SELECT score FROM scores WHERE game_id = 0 AND seat < 2 ORDER BY seat"
    assert schokoly("sql", tmp_path, query, "--format", "csv").out.split()[1:] == [*map(str, final)]
    for command, *more in (["verify"], ["leaderboard"], ["balance"], ["report"], ["review", 1]):
        assert (result := schokoly(command, tmp_path, *more)).status == 0, result.err
    refused(schokoly("run", "--resume", "--out", tmp_path, "--workers", 0), "play")


def test_bad_options_are_refused(tmp_path):
    def play(*words):
        return schokoly("play", "--no-browser", "--out", tmp_path / "run", *words)

    refused(play("--seat", 2), "seats 0 to 1")
    refused(play("--bot", "greedy", "--bot", "random"), "room for 1 bot")
    refused(play("--variant", "nine"), "unknown variant")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused(play("--port", taken.getsockname()[1]), "cannot listen on port")
    assert not (tmp_path / "run").exists()


def test_the_bot_learns_a_house_rule_first_and_the_run_keeps_its_fit(tmp_path, monkeypatch):
    monkeypatch.setenv("SCHOKOLY_LEARNING_EFFORT", "0.01")
    (rule := tmp_path / "mine.py").write_text("def allowed(table, move): return not move.stacked")
    with serving(
        "--out", run := tmp_path / "run", *SHORT, "--learn", f"--set=rules.house_rules={rule}"
    ) as game:
        game.play_out()
    (name,) = manifest(run)["variants"][0]["fits"].values()
    assert json.loads((run / "weights" / f"{name}.json").read_text())["games"] > 0
    assert open_run(run).scores.collect()["fit"].to_list() == [None, 0]
    assert schokoly("verify", run, "--trust").status == 0
