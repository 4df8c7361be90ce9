"""Whatever a bot does, it loses that one game, and every other game is as it would have been."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from simulator.bots.make import make_bots
from simulator.bots.supervise.client import prepare_bots, stop_supervisor
from tests.bots.helpers import ends, eventually, is_running, play, write

GAMES = 12
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def bot_that(failure, folder):
    """Make a bot that plays at random, and runs `failure` on turn 6 of some games."""
    code = f"""
        import ctypes, os, re, signal, subprocess, sys, time
        def choose(view, moves, rng):
            if rng.random() < 0.4 and view.turn == 6:
                {failure}
            return rng.choice(moves)
    """
    return make_bots([write(folder, {"bot.py": code}), "greedy"])


def games_of(played):
    """Return the placements of each game."""
    placements = np.stack([played.moves.face, played.moves.x, played.moves.y], axis=1)
    return [game.tolist() for game in np.split(placements, np.cumsum(played.turns)[:-1])]


@pytest.fixture(scope="module")
def normal_games(tmp_path_factory):
    return games_of(play(bot_that("pass", tmp_path_factory.mktemp("bot")), GAMES))


@pytest.fixture(scope="module")
def failing_games(tmp_path_factory):
    """The numbers of the games in which `bot_that` fails."""
    played = play(bot_that("1 / 0", tmp_path_factory.mktemp("bot")), GAMES)
    assert 1 < len(played.faults) < GAMES - 1
    return [fault.game for fault in played.faults]


@pytest.mark.parametrize(
    ("failure", "end", "detail"),
    [
        ("raise KeyError('oops')", "crash", "KeyError: 'oops'"),
        ("raise KeyboardInterrupt", "crash", "KeyboardInterrupt"),
        ("sys.exit(0)", "crash", "SystemExit"),
        ("return None", "illegal", ""),
        ("os._exit(0)", "crash", "exit status 0"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "crash", "signal 9"),
        ("os.killpg(0, signal.SIGTERM)", "crash", "signal 15"),
        ("ctypes.string_at(0)", "crash", 'bot.py", line 5 in choose'),
        ("time.sleep(600)", "timeout", ""),
        ("sum(range(10**15))", "timeout", "had to be killed"),  # no signal gets through
    ],
)
def test_a_failure_costs_that_game_alone(
    tmp_path, normal_games, failing_games, failure, end, detail
):
    games = failing_games[0] + 2 if end == "timeout" else GAMES
    limit = 1 if end == "timeout" else None
    played = play(bot_that(failure, tmp_path), games, move_seconds=limit)
    assert ends(played) == [end if game in failing_games else "played" for game in range(games)]
    assert games_of(played) == [
        moves[:6] if game in failing_games else moves
        for game, moves in enumerate(normal_games[:games])
    ]
    faults = [(fault.game, fault.seat, fault.turn) for fault in played.faults]
    assert faults == [(game, 0, 6) for game in failing_games if game < games]
    assert detail in played.faults[0].detail


@pytest.mark.skipif(not Path("/proc/thread-self/schedstat").exists(), reason="Linux does not tell")
def test_a_timeout_on_a_busy_core_gets_a_remark(tmp_path):
    code = """
        import os, subprocess
        def setup():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            for _ in range(3):
                subprocess.Popen("while :; do :; done", shell=True)  # killed with the bot
        def choose(view, moves, rng):
            while True:
                pass
    """
    bots = make_bots([write(tmp_path, {"bot.py": code})])
    prepare_bots(bots)
    played = play(bots, 1, move_seconds=0.5)
    stop_supervisor()
    assert ends(played) == ["timeout"] and "The machine was busy" in played.remarks[0]


def test_a_traceback_names_the_authors_file(tmp_path):
    detail = play(bot_that("1 / 0", tmp_path), GAMES).faults[0].detail
    assert f'File "{tmp_path}/bot.py", line 5' in detail


@pytest.mark.parametrize("victim", ["os.getpid()", "os.getppid()"])
def test_a_death_that_does_not_happen_again_is_no_forfeit(tmp_path, normal_games, victim):
    mark = repr(str(tmp_path / "killed"))
    once = f"os.path.exists({mark}) or (os.mkdir({mark}), os.kill({victim}, 9), time.sleep(9))"
    played = play(bot_that(once, tmp_path), GAMES)
    assert (tmp_path / "killed").exists()
    assert played.faults == [] and games_of(played) == normal_games


def test_a_death_that_needs_earlier_games_is_no_forfeit(tmp_path, normal_games):
    second_time = "hasattr(sys, 'leak') and os._exit(1); sys.leak = True"
    played = play(bot_that(second_time, tmp_path), GAMES)
    assert played.faults == [] and games_of(played) == normal_games


def test_a_bot_that_dies_in_its_constructor_forfeits(tmp_path):
    code = "import os\nclass Bot:\n def __init__(self): os._exit(1)\n def choose(s, v, m, r): pass"
    assert ends(play(make_bots([write(tmp_path, {"bot.py": code}), "greedy"]))) == ["crash"] * 2


def test_prints_go_to_standard_error_and_change_nothing(tmp_path, normal_games, capfd):
    stop_supervisor()  # the next supervisor inherits this test's captured streams
    noise = "print('python'); os.write(1, b'raw'); subprocess.run(['echo', 'child'])"
    played = play(bot_that(noise, tmp_path), GAMES)
    stop_supervisor()
    out, err = capfd.readouterr()
    assert out == "" and "python\nrawchild" in err
    assert games_of(played) == normal_games


def test_setup_runs_once_and_is_not_timed(tmp_path):
    code = """
        import time
        CALLS = []
        def setup():
            CALLS.append(time.sleep(1.5))
        def choose(view, moves, rng):
            assert len(CALLS) == 1
            return moves[0]
    """
    bots = make_bots([write(tmp_path, {"bot.py": code})])
    assert play(bots, move_seconds=1).faults == play(bots).faults == []


@linux_only
def test_nothing_outlives_a_killed_parent(tmp_path):
    pid_file = tmp_path / "pid_file"
    failure = (
        "child = subprocess.Popen(['sleep', '600']); "
        f"open('{pid_file}~', 'w').write(f'{{os.getpid()}} {{os.getppid()}} {{child.pid}}'); "
        f"os.rename('{pid_file}~', '{pid_file}'); sum(range(10**15))"
    )
    script = (
        "from pathlib import Path; from tests.bots.test_supervisor import bot_that, play; "
        f"play(bot_that({failure!r}, Path({str(tmp_path)!r})), {GAMES})"
    )
    (tmp_path / "tmp").mkdir()
    parent = subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
    )
    try:
        assert eventually(pid_file.exists)
        assert list((tmp_path / "tmp").glob("schokoly-supervisor-*"))
    finally:
        parent.send_signal(signal.SIGKILL)
        parent.wait()
    assert eventually(lambda: not any(map(is_running, pid_file.read_text().split())), 30)
    assert not list((tmp_path / "tmp").glob("schokoly-supervisor-*"))


@pytest.mark.parametrize(
    ("failure", "end"),
    [("while api.draw(mind, 2) < 2: pass", "timeout"), ("return 10**9", "illegal")],
)
def test_a_compiled_bot_forfeits_too(tmp_path, failure, end):
    code = f"""
        from simulator import api
        from helper import FATAL_TURN

        @api.compiled
        def choose(table, hand, mind):
            if api.tiles_placed(table) == FATAL_TURN and api.players(table) == 3:
                {failure}
            return api.nth_placement(table, hand, 0)
    """
    bots = make_bots([write(tmp_path, {"bot.py": code, "helper.py": "FATAL_TURN = 6"}), "greedy"])
    played = play(bots, 1, players=3, move_seconds=1)
    assert (ends(played, 3), played.turns.tolist()) == ([end], [6])
    assert ends(play(bots, move_seconds=1)) == ["played"] * 2


def test_a_print_that_nobody_reads_is_no_forfeit(tmp_path, normal_games):
    hang_up = "read, write = os.pipe(); os.dup2(write, 2); os.close(read); print('anyone?')"
    played = play(bot_that(hang_up, tmp_path), GAMES)
    stop_supervisor()
    assert played.faults == [] and games_of(played) == normal_games
