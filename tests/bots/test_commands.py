"""`schokoly bots`, and users' bots through `schokoly run`."""

import json
import re
import shlex
from importlib import import_module
from types import SimpleNamespace

import polars as pl
import pytest
from click.testing import CliRunner

import simulator
from simulator import Workers
from simulator.cli import schokoly as group
from tests import commands
from tests.bots.helpers import FIRST, schokoly, write

BUILT_IN = ["casual", "expert", "greedy", "master", "mcts", "random", "thrifty"]


def invoke(*arguments):
    """Run a command in this process, which is quicker. Any error is in `.exception`."""
    return CliRunner().invoke(group, list(map(str, arguments)))


def rows(*arguments):
    result = invoke(*arguments, "--format=json")
    assert result.exit_code == 0, (result.exception, result.stderr)
    return json.loads(result.stdout)


def test_the_list_has_defaults_and_survives_a_broken_package(tmp_path, monkeypatch):
    points = "[schokoly.strategies]\nfine = fine_bot\nbroken = gone_bot\n"
    metadata = {"x-1.dist-info/METADATA": "Name: x\n", "x-1.dist-info/entry_points.txt": points}
    write(tmp_path, metadata | {"fine_bot.py": '"""Plays the first."""\n' + FIRST})
    monkeypatch.syspath_prepend(tmp_path)
    listed = {row["bot"]: row for row in rows("bots")}
    assert set(listed) == {*BUILT_IN, "fine"}
    assert listed["thrifty"]["parameters"] == "price=8"
    assert listed["fine"]["summary"] == "Plays the first."
    assert "broken" in invoke("bots").stderr


def test_the_starter_beats_random_also_with_its_comments_switched_on(tmp_path):
    path = tmp_path / "my bot.py"
    assert invoke("bots", "new", tmp_path / "my bot").stdout == f"{path}\n"
    run = simulator.run(bots=[path, "random"], games=20, seed=1, workers=0, out=False)
    assert run.scores.filter(pl.col("bot") != "random").collect()["result"].mean() > 0.9

    path.write_text(re.sub(r"(?m)^    # (?=def |    )", "    ", path.read_text()))
    assert "\n    def choose_accept" in path.read_text()
    assert all(row["passed"] for row in rows("bots", "check", path, "--seconds=0.1"))

    assert isinstance(invoke("bots", "new", path).exception, simulator.BadInputError)
    assert "\n    def choose_accept" in path.read_text()


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.slow
def test_every_built_in_bot_passes_the_check(name):
    checked = rows("bots", "check", name, "--seconds=0.01")
    assert [(row["players"], row["passed"]) for row in checked] == [(2, True), (3, True), (4, True)]
    assert all(row["games"] >= 2 and row["seconds_per_move"] > 0 for row in checked)


@pytest.mark.parametrize(
    ("answer", "failures"),
    [
        ("random.choice(moves)", {"repeatable": [False] * 3}),
        ("moves[hash('text') % len(moves)]", {"repeatable": [False] * 3}),
        ("moves[0] if view.rules.players != 3 else None", {"illegal": [False, True, False]}),
    ],
)
def test_the_check_finds_what_is_wrong(tmp_path, answer, failures):
    code = f"import random\ndef choose(view, moves, rng):\n    return {answer}"
    bot = write(tmp_path, {"bot.py": code})
    result = invoke("bots", "check", bot, "--seconds=0.01", "--format=json")
    assert type(result.exception) is simulator.SchokolyError
    checked = json.loads(result.stdout)
    assert {key: [bool(row[key]) for row in checked] for key in failures} == failures


def test_the_check_fails_a_misspelt_function(tmp_path):
    bot = write(tmp_path, {"bot.py": FIRST + "def choose_color(view, colours, rng): pass"})
    result = invoke("bots", "check", bot, "--seconds=0.01")
    assert "never called; did you mean choose_colour?" in str(result.exception)


def test_the_rate_leaves_out_compiling(tmp_path, monkeypatch):
    clock, prepared, prepare = [0.0], set(), Workers.prepare

    def prepare_slowly(self, *arguments, **options):
        clock[0] += 2 if self in prepared else 1000
        prepared.add(self)
        prepare(self, *arguments, **options)

    monkeypatch.setattr(Workers, "prepare", prepare_slowly)
    timer = SimpleNamespace(monotonic=lambda: clock[0])
    monkeypatch.setattr(import_module("simulator.experiments.run"), "time", timer)
    said = commands.play(tmp_path / "run", "--bot", "random", "--games", 400).err
    assert float(re.search(r"([\d.]+) games/s", said)[1]) >= 100


UNRULY = {
    "unruly.py": """
        import os, sys
        from pathlib import Path
        DATA = ["odds.txt"]

        def choose(view, moves, rng):
            import helper
            dice = rng.random() / float(Path(__file__).with_name("odds.txt").read_text())
            if view.turn in (8, 9):
                print("thinking aloud")
                if dice < 1: helper.fail("the secret")
                if dice < 2: return "nonsense"
                if dice < 3: os._exit(1)
            return rng.choice(moves)
    """,
    "helper.py": "def fail(local):\n    raise ValueError('no idea')",
    "odds.txt": "0.15",
}


@pytest.fixture(scope="module")
def unruly(tmp_path_factory):
    """A folder, and a way to run the unruly bot there."""
    folder = tmp_path_factory.mktemp("unruly")
    write(folder, UNRULY)

    def run(workers):
        options = ["--games=30", "--seed=3", f"--workers={workers}", f"--out=run {workers}"]
        return schokoly(
            "run", "--bot=./unruly.py", "--bot=greedy", *options, "--format=json", cwd=folder
        )

    return folder, run, run(0)


def table(run, name):
    parts = sorted((run / name).glob("*.parquet"))
    return pl.read_parquet(parts, glob=False).sort("game_id", maintain_order=True)


@pytest.mark.slow
def test_forfeits_are_the_same_on_ray_and_in_one_process(unruly):
    folder, run, here = unruly
    on_ray = run(2)
    for name in ("scores", "moves"):
        assert table(folder / "run 0", name).equals(table(folder / "run 2", name))
    lost = table(folder / "run 2", "scores").filter(pl.col("bot") == "unruly")
    assert set(lost["end"]) == {"played", "crash", "illegal"} and len(lost) == 30
    for done in (here, on_ray):
        forfeits = {row["bot"]: row["forfeits"] for row in json.loads(done.stdout)}
        assert forfeits == {"greedy": 0, "unruly": (lost["end"] != "played").sum()}


def test_the_printed_command_opens_a_debugger_on_the_fault(unruly):
    folder, _, done = unruly
    command = shlex.split(re.search(r"schokoly (bots debug .*)", done.stderr)[1])
    session = schokoly(*command, cwd=folder, status=1, typed="p view.turn\nq\n")
    assert "-> if dice < 3: os._exit(1)\n(Pdb) 9\n" in session.stdout


@pytest.mark.parametrize(
    ("game", "options", "typed", "shown"),
    [
        (2, [], "p local\nup\np view.turn", ["(Pdb) 'the secret'", "(Pdb) 8\n"]),  # it raises
        (7, [], "p view.turn", ["-> import helper\n(Pdb) 9\n"]),  # its answer is illegal
        (2, ["--turn=4"], "p view.turn\nc\np local", ["(Pdb) 4\n", "(Pdb) 'the secret'"]),
    ],
)
def test_where_the_debugger_stops(unruly, game, options, typed, shown):
    session = schokoly(
        "bots", "debug", "run 0", game, *options, cwd=unruly[0], status=1, typed=f"{typed}\nq\n"
    )
    assert [text for text in shown if text not in session.stdout] == []


@pytest.fixture
def mended(unruly):
    """The folder, with the bot edited so that it no longer fails."""
    write(unruly[0], {"odds.txt": "1e-9"})
    yield unruly[0]
    write(unruly[0], UNRULY)


def test_it_says_when_the_debugger_did_not_open(mended):
    for turn, opens in ((4, True), (5, False)):  # the second is greedy's
        words = ("bots", "debug", "run 0", 2, f"--turn={turn}", "--edited")
        done = schokoly(*words, cwd=mended, typed="c\n")
        assert ("(Pdb)" in done.stdout, "did not open" in done.stderr) == (opens, not opens)


def test_a_fix_can_be_tried_on_the_same_game(mended):
    done = schokoly("bots", "debug", "run 0", 2, "--edited", cwd=mended)
    assert done.stdout.startswith("Game 2 was played to its end")


def test_a_bot_that_forfeits_every_game_stops_the_run_early(tmp_path):
    bot = write(tmp_path, {"doomed.py": "import os\ndef choose(view, moves, rng): os._exit(7)"})
    options = ["--games=1M", "--workers=0", "--out=run"]
    done = schokoly("run", "--bot", bot, "--bot=greedy", *options, cwd=tmp_path, status=1)
    assert "doomed" in done.stderr and "exit status 7" in done.stderr


def test_a_bot_that_cannot_be_loaded_stops_the_run_before_it_begins(tmp_path):
    bot = write(tmp_path, {"broken.py": FIRST + "def setup(): open('weights.npz')"})
    done = schokoly("run", "--bot", bot, "--out=run", cwd=tmp_path, status=2)
    assert "broken.py, line 3: FileNotFoundError" in done.stderr
    assert not (tmp_path / "run").exists()
