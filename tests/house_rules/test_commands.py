"""House rules in configs, runs and what reads them, through the commands."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import simulator
from simulator import BadInputError, HouseRuleError
from simulator.api import Rules
from simulator.game import house
from tests.commands import (
    assert_same_rows,
    edit_manifest,
    manifest,
    parts,
    play,
    refused,
    rows,
    schokoly,
)
from tests.house_rules.helpers import rule_in

BONUS = """
\"\"\"Points for the <b>second</b> seat.\"\"\"
def points(table, side, bonus=3):
    return bonus * side
def allowed(table, move):
    return table.turn < 99
"""
SOME = ("--bot", "thrifty", "--games", 40, "--seed", 1)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule_in(tmp_path, BONUS)


def sweep(out, *settings):
    return play(Path(out), *SOME, *(f"--set={each}" for each in settings), command="sweep")


def test_a_sweep_over_rules_orders_and_parameters_on_ray_and_here():
    Path("elsewhere").mkdir()
    Path("elsewhere/sweep.toml").write_text("""
        bots = ["thrifty"]
        [sweep]
        "rules.house_rules" = [[], ["../mine.py"], ["small_table:size=8", "smartie_bonus"]]
        "house_rules.mine.bonus" = { from = 0, to = 4, step = 4 }
        [variants.snake]
        rules.turn_order = "snake"
    """)
    err = play(Path("here"), "elsewhere/sweep.toml", *SOME[2:], command="sweep").err
    simulator.sweep("elsewhere/sweep.toml", games=40, seed=1, workers=1, out="ray", progress=False)
    assert_same_rows(Path("here"), Path("ray"))
    assert "The house rule mine:bonus=0 never gave a point in variant 1." in err
    assert "The house rule mine:bonus=4 never forbade anything in variant 2." in err
    assert "mine:bonus=4 never gave" not in err and "small_table:size=8 never" not in err
    assert "always left a legal placement in variants 1 and 2." in err
    waived = rows(Path("here"), "scores").filter(variant=3)["house_waived"].sum()
    assert f"in variant 3, and so were set aside, on {waived:,} of 1,920 turns" in err

    run = simulator.open_run("here")
    variants = run.variants.collect()
    assert variants["name"][2] == "house_rules=mine mine.bonus=4"
    assert variants["house_rules.mine.bonus"].to_list() == [None, 0, 4, None, None]
    assert variants["house_rules"][3] == "small_table:size=8 smartie_bonus:points=2"
    assert variants["turn_order"][4].to_list() == [0, 1, 1, 0]
    assert run.sql("select seat from moves where variant = 4 limit 5")["seat"].to_list()[2:] == [
        1,
        0,
        0,
    ]
    scores = run.scores.collect()
    assert scores.select(pl.col("score") == pl.sum_horizontal("largest_area", "^.*_points$"))[
        "score"
    ].all()
    table = run.balance(["house_points", "house_waived"])
    assert table.filter(variant=2, metric="house_points")["value"].to_list() == [0, 4]
    assert table.filter(variant=3, metric="house_waived")["value"].item() == pytest.approx(
        waived / 1920
    )
    page = run.report().html
    assert (
        "Points for the &lt;b&gt;second&lt;/b&gt; seat (" in page and "never gave a point" in page
    )


def test_a_runs_own_rules_are_executed_only_with_trust(monkeypatch):
    sweep("run", "rules.house_rules=[./mine.py]")
    Path("mine.py").unlink()
    assert schokoly("verify", "run", "--trust").status == 0
    trusted = simulator.open_run("run", trust=True).game(0).view(9)
    assert trusted.house_points == (0, 3)
    assert simulator.open_run("run").game(0, trust=True).view(9).scores == trusted.scores

    def never(*arguments):
        raise AssertionError("a stored rule was executed")

    usual = house._house
    monkeypatch.setattr(house, "_house", lambda rules: never() if rules else usual(rules))
    for words in (["balance"], ["report"], ["leaderboard"], ["sql", "select * from games"]):
        assert schokoly(words[0], "run", *words[1:]).status == 0
    score = rows(Path("run"), "scores")["score"][1]
    shown = schokoly("replay", "run", 0).out
    assert f"score {score} = " in shown and "+ house rule 3;" in shown
    refused(schokoly("verify", "run"), "mine:bonus=3", "--trust")
    game = simulator.open_run("run").game(0)
    assert f"score {score} with house points" in str(game) and "iframe" in game._repr_html_()
    with pytest.raises(BadInputError, match="trust=True"):
        game.view(9)


def test_a_path_in_a_runs_own_rules_is_not_followed():
    sweep("run", "rules.house_rules=[calm_finish]")
    assert schokoly("verify", "run").status == 0
    for key, value in (("house_rules", [str(Path("mine.py").absolute())]), ("deck", "./box.csv")):
        copy = shutil.copytree("run", key)
        edit_manifest(
            Path(copy), lambda m, k=key, v=value: m["variants"][0]["rules"].update({k: v})
        )
        refused(schokoly("verify", copy), "is damaged")


def test_verify_catches_games_that_break_a_rule():
    sweep("run", "rules.house_rules=[calm_finish:turns=0]")
    edit_manifest(
        Path("run"),
        lambda m: m["variants"][0]["rules"].update(house_rules=["calm_finish:turns=30"]),
    )
    found = schokoly("verify", "run")
    assert found.status == 1 and "the house rule calm_finish:turns=30 forbids it" in found.out


def test_a_run_goes_on_with_its_own_copy_and_an_edit_is_another_variant():
    sweep("run", "rules.house_rules=[./mine.py]")
    shutil.copytree("run", "whole")
    parts(Path("run"), "scores")[-1].unlink()
    rule_in(Path(), BONUS.replace("* side", "* (1 - side)"))
    assert "mine.py has been edited or removed" in play(Path("run"), "--resume").err
    assert_same_rows(Path("run"), Path("whole"))

    rule_in(Path(), "def points(table, side): return 7", "other")
    sweep("edited", "rules.house_rules=[./mine.py]")
    assert len(simulator.open_run("run", "edited").variants.collect()) == 2
    more = "--set=sweep.rules.house_rules=[[./mine.py],[./other.py]]"
    refused(schokoly("sweep", "--resume", "--out", "run", more), "mine.py has been edited")
    (copy,) = Path("run/rules").glob("*/mine.py")
    play(Path("run"), "--resume", more.replace("./mine.py", str(copy)), command="sweep")
    Path("other.py").unlink()
    points = rows(Path("run"), "scores").select("variant", "seat", "house_points").unique()
    assert sorted(points.rows()) == [(0, 0, 0), (0, 1, 3), (1, 0, 7), (1, 1, 7)]
    assert schokoly("verify", "run", "--trust").status == 0
    next(Path("run/rules").glob("other-*/other.py")).write_text(BONUS)
    refused(schokoly("verify", "run", "--trust"), "copy of a house rule", "has been changed")


def test_tune_searches_a_parameter_and_its_rules_can_be_played():
    config = {
        "bots": ["greedy"],
        "rules": {"house_rules": ["./mine.py"]},
        "sweep": {"house_rules.mine.bonus": [-40, -5, 40]},
    }
    tuned = simulator.tune(config, games=1500, seed=1, workers=0, out="tune", progress=False)
    assert tuned.changes == {"house_rules.mine.bonus": -5}
    again = simulator.run(bots=["greedy"], games=5, rules=tuned.rules, workers=0, out="again")
    assert again.scores.collect()["house_points"].min() == -5
    printed = schokoly("tune", "--resume", "--out", "tune", "--workers", 0).out
    assert f'house_rules = ["{Path("mine.py").absolute()}:bonus=-5"]' in printed
    rule_in(Path(), BONUS + "# edited")
    with pytest.raises(BadInputError, match="has been edited since these rules were made"):
        simulator.run(bots=["greedy"], rules=tuned.rules, workers=0, out="edited")


FAULTY = """
def points(table, side, how=0, left=0):
    if table.turn == 30 and table.left <= left and side == 1:
        while how == 1:
            pass
        return 1 // how
    return 0
"""


@pytest.mark.parametrize(("how", "cause"), [(0, "ZeroDivisionError"), (1, "stopped after 5 s")])
def test_a_rule_that_fails_stops_the_run_and_finished_games_are_kept(how, cause):
    keys = {"bots": ["random"], "games": 6, "seed": 1, "workers": 0, "progress": False}
    moves = simulator.run(**keys, out="plain").moves.filter(pl.col("turn") <= 30)
    lefts = moves.group_by("game_id").agg(pl.min("x")).collect().sort("x", "game_id")
    game, left = lefts.row(0)
    assert game > 0
    rules = {"house_rules": [f"{rule_in(Path(), FAULTY, 'faulty')}:how={how},left={left}"]}
    with pytest.raises(HouseRuleError, match=f"faulty:.* turn 30 of game {game}: .*{cause}"):
        simulator.run(**keys, rules=rules, move_seconds=1, out="run")
    kept = rows(Path("run"), "scores")
    assert set(range(game)) <= set(kept["game_id"]) and set(kept["end"]) == {"played"}
    assert manifest(Path("run"))["status"] == "interrupted"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("rules.house_rules=[mine]", "did you mean './mine.py'"),
        (
            "sweep.rules.house_rules=[[./broken.py]]",
            "broken.py, line 1: unknown attribute of the table",
        ),
        ("rules.house_rules=[mine@0123456789ab]", "give its file's path"),
        ("sweep.house_rules.calm_finish.turns=[1,2]", "none is in force"),
        ("sweep.house_rules.calm_finish=[1,2]", "needs a parameter"),
        ("sweep.rules.turn_order=[0,1,1,0]", "or a list of up to 96 seats, not 0"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(setting, cause):
    rule_in(Path(), "def points(table, side): return table.pile", "broken")
    refused(schokoly("sweep", *SOME, "--workers=0", "--out=run", "--set", setting), cause)
    assert not Path("run").exists()


def test_the_rules_command_shows_starts_and_checks():
    Path("my.toml").write_text('[rules]\nhouse_rules = ["./mine.py:bonus=9"]\nturn_order = "snake"')
    shown = json.loads(schokoly("rules", "my.toml", "--format=json").out)
    notes = {row["name"]: (row["value"], row["note"]) for row in shown}
    assert notes["mine"] == ("bonus=9", "in force") and notes["turn_order"] == (
        '"snake"',
        "changed",
    )
    assert notes["small_table"] == ("size=16", "shipped")
    refused(schokoly("rules", "new", "mine"), "already exists")
    assert schokoly("rules", "new", "fresh").status == 0
    checked = schokoly("rules", "check", "./fresh.py", "--format=json", "--games=20")
    assert checked.status == 0 and "passes" in checked.err and "never" not in checked.err
    assert "never forbade anything" in schokoly("rules", "check", "./mine.py", "--games=4").err
    rule_in(Path(), "def points(table, side): return int((table.turn + 2) ** 20 > 0)", "wraps")
    (*_, row) = json.loads(
        schokoly("rules", "check", "./wraps.py", "--format=json", "--games=4").out
    )
    assert row["as_in_python"] and row["points"] == 1 and row["slowdown"] > 0


def test_the_debugger_opens_in_the_rule():
    rule_in(Path(), FAULTY, "faulty")
    words = [sys.executable, "-m", "simulator", "rules", "check", "./faulty.py", "--debug"]
    done = subprocess.run(words, input="p table.turn * 100\nq\n", capture_output=True, text=True)
    assert done.returncode == 1 and "(Pdb) 3000" in done.stdout, done.stderr


def test_a_python_bot_needs_no_change():
    def stacker(view, moves, rng):
        return moves[-1]

    rules = Rules(house_rules=["stack_cooldown:turns=3"], turn_order="snake")
    run = simulator.run(bots=[stacker], games=3, rules=rules, workers=0, out=False, progress=False)
    assert run.sql('select distinct "end" from scores').rows() == [("played",)]
    stacks = run.moves.filter("stacked", game_id=0, seat=0).collect()["turn"]
    assert len(stacks) == 6 and stacks.diff().min() == 8


def test_a_table_shortens_an_order_that_is_mostly_clockwise():
    orders = {"ending": [0, 1] * 23 + [1, 0], "short": [0, 1, 0, 1, 1, 0]}
    sweep("run", "learn=false", *(f"variants.{n}.rules.turn_order={o}" for n, o in orders.items()))
    shown = schokoly("balance", "run").out
    assert "ending (Turn order BA after round 23)" in shown and "order ABABBA" in shown
