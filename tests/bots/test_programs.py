"""Any executable as a bot."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import simulator
from simulator import api
from simulator.authoring.bots import same_games
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import prepare_bots, stop_supervisor
from simulator.tournament import tournament
from tests.bots.helpers import ends, eventually, is_running, play, write
from tests.bots.helpers import schokoly as in_a_process
from tests.commands import assert_same_rows, bots, refused, schokoly
from tests.commands import play as run

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def program(folder, body="", before="", name="program"):
    """Write a program, in Python. `body` runs for each `request`, and may set `reply`."""
    code = f"""#!{sys.executable} -IS
import json, os, sys, time
{before}
for line in sys.stdin:
    assert line.startswith('{{"ask":"')
    request = json.loads(line)
    view, reply = request["view"], 0 if request["ask"] == "place" else None
    {body}
    print(json.dumps(reply), flush=True)
"""
    path = Path(write(folder, {name: code.encode()}))
    path.chmod(0o755)
    return str(path)


@needs_node
def test_the_javascript_starter_passes_the_check_and_beats_random(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert schokoly("bots", "new", "mine", "--language", "javascript").out == "mine.js\n"
    checked = schokoly("bots", "check", "./mine.js", "--seconds", 0.1)
    assert checked.status == 0 and "mine passes" in checked.err
    keys = {"games": 20, "seed": 1, "workers": 0, "progress": False}
    played = simulator.run(bots=["./mine.js:price=1000", "random:secure=0"], **keys)
    assert played.leaderboard()["bot"][0] == "mine:price=1000"
    stackers = played.moves.filter("stacked").collect()["bot"].unique()
    assert stackers.to_list() == ["random:secure=0"]
    refused(schokoly("run", "--bot", "./mine.js:prise=0"), "did you mean 'price'?")


@pytest.mark.parametrize(
    ("body", "said"),
    [("sys.exit('last words')", "exit status 1"), ("time.sleep(60)", "did not reply")],
)
def test_debugging_shows_a_programs_fault_and_not_our_own_frames(tmp_path, body, said):
    keys = {"games": 2, "workers": 0, "progress": False, "move_seconds": 0.2}
    simulator.run(bots=[program(tmp_path, body), "greedy"], out=tmp_path / "run", **keys)
    done = in_a_process("bots", "debug", "run", 0, cwd=tmp_path, status=1)
    assert said in done.stderr
    assert "Pdb" not in done.stdout and "Traceback" not in done.stderr


def test_a_request_is_the_view_and_the_options(tmp_path):
    log = tmp_path / "log"
    body = f"print(line, end='', file=open({str(log)!r}, 'a')); "
    body += "reply = request['seed'] % len(request['options'])"
    bot, rng = api.load_bot(program(tmp_path, body) + ":depth=2"), random.Random(1)
    game, asked = api.Game(api.Rules(players=3, handicap=[-200, 0, 7]), seed=1), set()
    while not game.over:
        view, options = game.view(), [each for each in game.options() if each is not None]
        game.answer(choice := bot.decide(view, rng))
        request = json.loads(log.read_text())
        log.unlink()
        assert choice == options[request["seed"] % len(options)]
        assert (request["ask"], request["parameters"]) == (view.phase, {"depth": 2})
        assert request["new_game"] == (view.seat not in {seat for seat, _ in asked})
        asked.add((view.seat, view.phase))
        listed = [each._asdict() if isinstance(each, tuple) else each for each in options]
        for option, scores in zip(
            listed, view.scores_after(options) if view.moves() else (), strict=False
        ):
            option["scores"] = scores.tolist()
        assert request["options"] == listed
        seen = request["view"]
        assert seen.pop("tiles") == [tile._asdict() for tile in view.tiles]
        assert seen.pop("rules")["handicap"] == [-200, 0, 7]
        trades = [*(turn.trade for turn in view.history), view.offer]
        assert seen.pop("trades") == [{"turn": n, **t._asdict()} for n, t in enumerate(trades) if t]
        coming = range(view.turn, min(view.turn + 6, view.rules.turns))
        assert seen.pop("next_seats") == list(map(view.seat_on, coming))
        assert seen == json.loads(json.dumps({name: getattr(view, name) for name in seen}))
    assert len({phase for _, phase in asked}) == 6


def test_null_is_the_default_and_each_seat_has_one_process(tmp_path):
    before = f"print(os.getpid(), file=open({str(tmp_path / 'started')!r}, 'a'))"
    played = play(make_bots([program(tmp_path, before=before)]), games=6, players=3)
    assert ends(played, 3) == ["played"] * 6
    assert (played.moves.secured == -1).all() and (played.moves.trade_with == -1).all()
    started = (tmp_path / "started").read_text().split()
    assert len(started) == 3
    stop_supervisor()
    assert eventually(lambda: not any(map(is_running, started)))


@pytest.mark.parametrize(
    ("fault", "end", "words"),
    [
        ("sys.exit(3)", "crash", "exit status 3"),
        ("os.kill(os.getpid(), 11)", "crash", "Segmentation fault"),
        ("os.close(1); time.sleep(99)", "crash", "closed its input or output"),
        ("reply = len(request['options'])", "illegal", "not with an index below"),
        ("reply = -1", "illegal", "'-1'"),
        ("reply = None", "illegal", "'null'"),
        ("reply = True", "illegal", "'true'"),
        ("os.write(1, b'0\\n0\\n')", "illegal", "replied '0\\n0"),
        ("os.write(1, b'x' * 10**7)", "illegal", "xxxx"),
        ("time.sleep(99)", "timeout", "more than 1 s"),
    ],
)
def test_a_fault_costs_that_game_and_shows_standard_error(tmp_path, fault, end, words):
    healthy = play(make_bots([program(tmp_path), "random"]), 3)
    hand = sorted(api.Game(seed=1, deal=1).hands[0])
    body = f"if request['new_game'] and sorted(view['hand']) == {hand}: "
    body += f"os.write(2, b'why \\xff'); {fault}"
    played = play(make_bots([program(tmp_path, body), "random"]), 3, move_seconds=1)
    assert ends(played) == ["played", end, "played"]
    assert (played.seats.score[4:] == healthy.seats.score[4:]).all()
    assert words in played.faults[0].detail and "standard error:\nwhy" in played.faults[0].detail


def test_a_slow_start_and_much_standard_error_cost_no_game(tmp_path):
    talk = "sys.stderr.write('.' * 200_000 * (view['turn'] == 2))"
    played = play(make_bots([program(tmp_path, talk, "time.sleep(1.3)")]), 1, move_seconds=1)
    assert ends(played) == ["played"]


@pytest.mark.skipif(sys.platform != "linux", reason="it asks Linux which cores it may use")
def test_a_program_may_always_use_every_core(tmp_path):
    body = f"assert os.sched_getaffinity(0) == {os.sched_getaffinity(0)}"
    assert ends(play(make_bots([program(tmp_path, body)]), 1)) == ["played"]


def test_a_program_that_exits_after_some_games_loses_none(tmp_path):
    healthy = play(make_bots([program(tmp_path), "random"]), 4)
    body = "games += request['new_game']; games < 3 or sys.exit(1)"
    played = play(make_bots([program(tmp_path, body, "games = 0"), "random"]), 4)
    assert same_games(played, healthy) and "a program ended after some games" in played.remarks[0]


def test_what_cannot_start_is_refused_before_any_game(tmp_path):
    with pytest.raises(simulator.BadInputError, match=r"(?s)exit status 1.*ZeroDivisionError"):
        prepare_bots(make_bots([program(tmp_path, before="1 / 0")]))
    path = Path(write(tmp_path, {"bot.rb": "puts 0\n"}))
    refused(schokoly("run", "--bot", path), "chmod +x")
    path.chmod(0o755)
    refused(
        schokoly("run", "--bot", path, "--workers", 0, "--out", tmp_path / "out"), "#!/usr/bin/env"
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("bot.c", "int main() {}", "is source code; compile it"),
        ("bot", "#!/no/such/node\n", "its first line names /no/such/node: No such file"),
        ("bot", "\ufeff#!/bin/false\n", "save it as UTF-8 without BOM"),
        ("bot", "\x7fELF", "built for another kind of machine"),
        ("bot", "#!/bin/sh\n# PARAMETERS = {price: 6}", "must be one line of JSON"),
    ],
)
def test_the_advice_fits_what_cannot_start(tmp_path, name, content, advice):
    Path(path := write(tmp_path, {name: content})).chmod(0o755)
    with pytest.raises(simulator.BadInputError, match=advice):
        prepare_bots(make_bots([path]))


def test_a_script_that_was_saved_on_windows_plays(tmp_path):
    path = Path(program(tmp_path))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert ends(play(make_bots([str(path)]), 1)) == ["played"]


def test_declared_parameters_are_typed_and_sent_with_their_defaults(tmp_path):
    before = '# PARAMETERS = {"price": 6, "version": "1"}'
    path = program(
        tmp_path, "assert request['parameters'] == dict(price=6, version='1.10')", before
    )
    plain, same = make_bots([f"{path}:version=1.10", f"{path}:version=1.10,Price=6"])
    assert play([plain], 1).faults == [] and plain.identity == same.identity
    refused(schokoly("run", "--bot", f"{path}:price=high"), "price must be a number")


def test_arguments_reach_the_program_and_their_files_are_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = "assert sys.argv[1:3] == ['-n', 'a b'] and open(sys.argv[3]).read() == 'old'"
    path = program(tmp_path / "bot", "assert request['parameters'] == {}", before)
    write(tmp_path, {"book.txt": "old"})
    (old,) = make_bots([f"{path}:args=-n 'a b' book.txt"])
    assert make_bots([f'{path}:args=["-n","a b","book.txt"]']) == [old]
    write(tmp_path, {"book.txt": "new"})
    assert play([old], 1).faults == []
    assert make_bots([f"{path}:args=-n 'a b' book.txt"])[0].identity != old.identity


def test_a_program_that_forgets_to_flush_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tournament, "FIRST_WAIT_SECONDS", 0)
    words = *bots(program(tmp_path, "print(0); continue"), "random"), "--move-seconds", 0.2
    said = run(tmp_path / "run", *words, "--games", 2).err
    assert "Still waiting for program, after" in said
    assert "did not reply. Does it end each reply with a newline, and flush" in said


def test_a_program_and_its_data_are_kept_with_the_run(tmp_path):
    before = "# DATA = [\"pick.txt\"]\npick = int(open('pick.txt').read())"
    path = program(
        tmp_path / "bot",
        "reply = reply if reply is None else pick % len(request['options'])",
        before,
    )
    (tmp_path / "bot/pick.txt").write_text("5")
    for out, games in (("whole", 8), ("half", 4)):
        run(tmp_path / out, *bots(path, "random"), "--games", games, "--seed", 1)
    shutil.rmtree(tmp_path / "bot")
    assert "forfeit" not in run(tmp_path / "half", "--resume", "--games", 8).err
    assert_same_rows(tmp_path / "whole", tmp_path / "half")


def test_no_process_outlives_a_killed_caller(tmp_path):
    pids = tmp_path / "pids"
    body = f"os.fork(); print(os.getpid(), file=open({str(pids)!r}, 'a')); time.sleep(999)"
    code = "import random, sys; from simulator import api\n"
    code += "api.load_bot(sys.argv[1]).decide(api.Game().view(), random.Random())"
    with subprocess.Popen([sys.executable, "-c", code, program(tmp_path, body)]) as caller:
        try:
            assert eventually(lambda: pids.exists() and len(pids.read_text().split()) == 2)
        finally:
            caller.send_signal(signal.SIGKILL)
    assert eventually(lambda: not any(map(is_running, pids.read_text().split())))
