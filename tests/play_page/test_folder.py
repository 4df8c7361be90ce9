"""Going on with a folder: its open game, its run, and what does not fit it."""

import shutil
import signal
from pathlib import Path

import pytest

from simulator import open_run, runs
from tests.commands import manifest, parts, play, refused, schokoly, snapshot
from tests.play_page.client import SEEDED, SHORT, serving

STORED = Path(__file__).parents[1] / "stored"


def start(*words):
    """Run a `play` that is expected to end at once."""
    return schokoly("play", "--no-browser", *words)


def position(state):
    return {key: value for key, value in state.items() if key not in ("version", "notice")}


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A folder of one finished game, and the state of the second when the command was killed."""
    root = tmp_path_factory.mktemp("killed")
    (bot := root / "mine.py").write_text("def choose(view, moves, rng): return moves[0]")
    bots = ("--bot", bot, "--bot", bot, "--bot", "greedy")
    words = ("--out", root / "run", *SHORT, "--players", 4, "--seat", 1, *bots)
    with serving(*words, stop=signal.SIGKILL) as game:
        game.play_to(13)
        shutil.copytree(root / "run", root / "before_the_end")
        game.play_out()
        game.do("again")
        game.play_to(5)
        state = game.do("undo")
        refused(start(*words), "another command is writing")
    bot.unlink()
    return root, state


@pytest.fixture
def folder(killed, tmp_path):
    return shutil.copytree(killed[0] / "run", tmp_path / "run")


def test_only_out_is_needed_to_go_on_and_to_add_to_the_run(killed, folder):
    assert runs(folder)["status"].item() == "open game"
    with serving("--out", folder) as game:
        assert position(game.state) | {"page": None} == position(killed[1]) | {"page": None}
        game.play_out()
        assert [each["id"] for each in game.request("games")[1]["games"]] == [0, 1]
    assert open_run(folder).scores.collect()["bot"].to_list() == 2 * [
        "mine",
        "human",
        "mine",
        "greedy",
    ]
    assert manifest(folder)["aids"]["1"]["undos"] == [1]
    assert schokoly("verify", folder).status == 0 and not (folder / "open-game.json").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--players", 2), "rules.players is 4 in the folder and 2 here"),
        (("--seed", 2), "seed is 1 in the folder and 2 here"),
        (("--bot", "random"), "bots is"),
        (("--seat", 0), "seat 1 is human"),
        (("--set", "variants.few.rules.smarties=4", "--variant", "few"), "variant 'base'"),
        (("--new",), "already holds a run"),
    ],
)
def test_other_options_are_refused_and_nothing_is_lost(folder, words, cause):
    before = snapshot(folder)
    refused(start("--out", folder, *words), cause)
    assert {p: v[1] for p, v in snapshot(folder).items()} == {p: v[1] for p, v in before.items()}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "open-game.json is damaged"),
        ('{"deal": 1, "answers": [["DDDD", 7, 7, false]]}', "open-game.json is damaged"),
        ('{"deal": 2}', "run.json knows nothing"),
    ],
)
def test_a_damaged_open_game_is_named_and_kept(folder, content, cause):
    (folder / "open-game.json").write_text(content)
    refused(start("--out", folder), cause)
    assert (folder / "open-game.json").read_text() == content


def test_a_kill_while_a_game_is_being_added_to_the_run(killed, folder):
    shutil.copy(killed[0] / "before_the_end" / "open-game.json", folder)
    shutil.copy(killed[0] / "before_the_end" / "run.json", folder)  # the part is there already
    with serving("--out", folder) as game:
        assert game.state["turn"] == 13
        game.play_out()
    assert schokoly("verify", folder).status == 0 and len(parts(folder, "scores")) == 1


@pytest.mark.slow
def test_without_out_the_unfinished_game_is_offered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(*SHORT, "--bot", "greedy") as first:
        state = first.play_to(4)
    (folder,) = Path("results").iterdir()
    assert f"schokoly play --out {folder}" in first.said
    with serving("--no-learn", "--bot", "random") as other:
        assert f"--out {folder}" in other.state["notice"] and other.state["turn"] == 0
    with serving() as again:
        assert again.address == first.address and position(again.state) == position(state)
    assert list(Path("results").iterdir()) == [folder]

    sent = folder.rename("results/play-from-a-stranger")  # whose bots must not be run unasked
    with serving("--no-learn") as fresh:
        assert str(sent) in fresh.state["notice"] and fresh.state["turn"] == 0


def test_a_folder_of_an_earlier_release_takes_more_games(tmp_path):
    folder = shutil.copytree(STORED / "c3032f0" / "played", tmp_path / "run")
    with serving("--out", folder) as game:
        game.play_out()
        game.do("again")
        game.play_out()
    # The bot of that name has changed since, so its games are kept apart.
    games = open_run(folder).games.collect()
    assert games.select("variant", "deal").rows() == [(0, 0), (1, 1), (1, 2)]
    for command in ("verify", "leaderboard", "report"):
        assert (result := schokoly(command, folder)).status == 0, result.err


def test_another_commands_run_is_refused(tmp_path):
    play(tmp_path, "--bot", "random", "--games", 1)
    refused(start("--out", tmp_path), "holds a run of `schokoly run`")


def test_a_bot_that_is_too_slow_forfeits(tmp_path):
    with serving("--out", tmp_path, *SEEDED, "--seat", 1, "--move-seconds", 0.000001) as game:
        assert "ran out of time on turn 0" in game.step()["ending"]["text"]
    assert manifest(tmp_path)["time_limit_struck"]
