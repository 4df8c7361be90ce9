"""Learning wherever a built-in bot plays: in runs, other bots, `tune`, leagues and reviews."""

import json
import random
import shutil
from pathlib import Path

import polars as pl
import pytest

import simulator
from simulator import HouseRuleError, SchokolyError, api
from simulator.game.rules import Rules
from simulator.learning import fitting, known_fits
from simulator.learning.evaluation import weights
from simulator.learning.regression import named, to_array, to_fit
from simulator.records import fits as records
from simulator.records.fits import Fit
from simulator.tournament import fits
from tests.commands import assert_same_rows, manifest, parts, play, refused, rows, schokoly
from tests.house_rules.helpers import rule_in

pytestmark = pytest.mark.usefixtures("hasty")

SHORT = {"unplayed_tiles": 36}
KEYS = {"bots": ["expert"], "games": 12, "seed": 1, "fits": 2, "rules": SHORT, "progress": False}
HERE = KEYS | {"workers": 0}
WORDS = ("--bot=expert", "--games=12", "--set=fits=2", "--set=rules.unplayed_tiles=36")
RUN = (*WORDS, "--seed=1")
WRAPPERS = {
    "compiled": 'from simulator import api\n\nBASE = api.load_bot("expert")\n',
    "plain": (
        'from simulator import api\n\nBASE = api.load_bot("expert")\n\n\n'
        "def choose(view, moves, rng):\n    return BASE.choose(view, moves, rng)\n"
    ),
}


def forbid_learning(monkeypatch):
    monkeypatch.setattr(fitting, "fit_weights", None)


@pytest.fixture
def marked(monkeypatch):
    """Learn at once, and visibly: even fits spend every smartie early, and odd fits keep them."""

    def fit_weights(rules, number, effort):
        table = to_array(weights.starting_fit(rules))
        table += (60 if number % 2 else -60) * named(("own_hoard",))
        beaten_by = "never spends a smartie" if rules.hand_size == 3 else None
        return Fit(games=number, beaten_by=beaten_by, weights=to_fit(table))

    monkeypatch.setattr(fitting, "fit_weights", fit_weights)


def early_spending(run):
    """By bot and fit, the smarties that it spends in a game before the last turn."""
    moves = run.moves.filter(pl.col("turn") < 11).join(run.games, "game_id")
    smarties = pl.col("stacked").cast(int) + pl.col("secured").is_not_null()
    by_fit = moves.group_by("bot", "fit").agg(smarties.sum() / pl.n_unique("game_id"))
    return {(bot, fit): spent for bot, fit, spent in by_fit.collect().rows()}


def test_a_sweep_learns_each_set_of_rules_once_for_any_seed_and_the_same_on_ray(
    cached, monkeypatch
):
    rule = rule_in(Path(), "def points(table, side): return table.side_smarties(side)")
    sweep = {"rules.hand_size": [4, 2], "rules.handicap": [[0, 0], [3, 0]]}
    keys = KEYS | {"sweep": sweep, "variants": {"own": {"rules.house_rules": [rule]}}}
    simulator.sweep(**keys, workers=0, out="here")
    learnt = [variant["fits"] for variant in manifest(Path("here"))["variants"]]
    assert learnt[0] == learnt[1] != learnt[2] == learnt[3] != learnt[4]
    assert [list(each) for each in learnt] == [["0", "1"]] * 5
    assert len(list(cached.iterdir())) == 6

    shutil.rmtree(cached)
    simulator.sweep(**keys, workers=2, out="ray")
    assert [variant["fits"] for variant in manifest(Path("ray"))["variants"]] == learnt
    assert_same_rows(Path("here"), Path("ray"))

    forbid_learning(monkeypatch)
    simulator.sweep(**keys | {"seed": 2}, workers=0, out="cached")
    assert [variant["fits"] for variant in manifest(Path("cached"))["variants"]] == learnt
    assert simulator.open_run("here", "cached").variants.collect().height == 5


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_ordinary_run_learns_nothing(thorough, monkeypatch, players):
    forbid_learning(monkeypatch)
    words = ("--bot=expert", "--bot=greedy", "--games=60", f"--set=rules.players={players}")
    said = play(Path("run"), *words).err
    assert "Learning" not in said and "Provisional" not in said and "8 independent fits" in said
    scores = rows(Path("run"), "scores")
    assert scores.filter(bot="greedy")["fit"].is_null().all()
    assert (scores["fit"] == scores["deal"] % 8).all() and scores["fit"].n_unique() == 9
    assert schokoly("verify", "run").status == 0


def test_each_deal_is_played_by_its_fit_and_a_longer_run_gets_more(marked, monkeypatch):
    monkeypatch.setattr(records, "_JOINS_AT", records._JOINS_AT // 1000)
    keys = HERE | {"fits": None}
    short = simulator.run(**keys | {"games": 24}, out="run")
    assert len(manifest(Path("run"))["variants"][0]["fits"]) == 8
    assert all((spent == 0) == fit % 2 for (_, fit), spent in early_spending(short).items())
    simulator.run(games=100, resume=True, workers=0, progress=False, out="run")
    whole = simulator.run(**keys | {"games": 100}, out="whole")
    assert_same_rows(Path("run"), Path("whole"))
    assert 12 < len(early_spending(whole)) == len(manifest(Path("run"))["variants"][0]["fits"])
    assert schokoly("verify", "run").status == 0


@pytest.mark.parametrize("kind", WRAPPERS)
def test_a_bot_inside_another_plays_by_the_same_fits(marked, kind):
    Path("wrapped.py").write_text(WRAPPERS[kind])
    run = simulator.run(**HERE | {"bots": ["./wrapped.py", "greedy"]}, out="run")
    spent = early_spending(run)
    assert spent["wrapped", 0] > 2 and spent["wrapped", 1] == 0
    assert "The intervals allow for the spread" in schokoly("leaderboard", "run").err
    quick = simulator.run(**HERE | {"bots": ["./wrapped.py"], "learn": False}, out="quick")
    assert list(early_spending(quick)) == [("wrapped", 0)]
    assert "Provisional: wrapped did not learn" in schokoly("balance", "quick").err


def test_outside_a_run_a_loaded_bot_learns_the_rules_once(marked, capsys):
    def smarties_after_ten_turns(bot):
        env = simulator.env(SHORT, bots={1: bot})
        env.reset(seed=1)
        while env.view().turn < 10:
            env.step(env.last()[0]["action_mask"].argmax())
        return env.view().smarties[1]

    unlearnt = smarties_after_ten_turns("expert:learn=false")
    assert "learn" not in capsys.readouterr().err
    assert smarties_after_ten_turns("expert") < unlearnt
    assert "The bots learn these rules first: about" in capsys.readouterr().err
    assert known_fits.known_fit(Rules(**SHORT), 0)
    api.load_bot("casual").play_out(api.Game(Rules(**SHORT), seed=1), random.Random(1))
    assert "learn" not in capsys.readouterr().err


def test_a_review_learns_the_rules_even_if_no_bot_of_the_run_did(marked):
    run = simulator.run(**HERE | {"bots": ["greedy"]}, out="run")
    assert known_fits.known_fit(Rules(**SHORT), 0) is None
    assert not any("Provisional" in remark for remark in run.review(0, worlds=2).remarks)
    assert known_fits.known_fit(Rules(**SHORT), 0)


def test_a_league_stays_on_one_scale_whether_or_not_a_runs_bots_learn(marked):
    keys = {"rules": SHORT, "games": 24, "seed": 1, "fits": 2, "workers": 0, "progress": False}
    for bots in (["greedy", "thrifty"], ["expert"], ["casual"]):
        league = simulator.league("ladder", bots, **keys)
    assert league.leaderboard()["variant"].to_list() == [0] * 4
    spent = early_spending(league)
    assert all(spent[bot, 0] > spent[bot, 1] + 1 for bot in ("expert", "casual"))


def test_a_run_resumes_with_its_own_fits_and_refuses_changed_ones(cached, marked, monkeypatch):
    play(Path("run"), *RUN)
    shutil.copytree("run", "whole")
    shutil.rmtree(cached)
    forbid_learning(monkeypatch)
    parts(Path("run"), "scores")[-1].unlink()
    play(Path("run"), "--resume")
    assert_same_rows(Path("run"), Path("whole"))
    play(Path("run"), "--resume", "--set=sweep.rules.handicap=[[2,0]]", command="sweep")
    base, added = manifest(Path("run"))["variants"]
    assert base["fits"] == added["fits"]
    assert schokoly("verify", "run").status == 0
    scores = ", ".join(map(str, rows(Path("run"), "scores")["score"][2:4]))
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    assert f"with scores {scores}." in schokoly("bots", "debug", "run", 1).out

    file = next(Path("run/weights").iterdir())
    file.write_text(file.read_text().replace("1024", "1025"))
    refused(schokoly("run", "--resume", "--out=run", "--games=20"), "learnt weights", "changed")
    assert schokoly("verify", "run").status == 1


def test_an_interrupt_keeps_the_finished_fits(cached, monkeypatch):
    learn = fits.learn

    def stop_after_one_fit(*arguments):
        yield next(learn(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fits, "learn", stop_after_one_fit)
        simulator.run(**HERE, out="run")
    assert list(manifest(Path("run"))["variants"][0]["fits"]) == ["0"]
    shutil.rmtree(cached)
    assert "Learning 1 fit for 1 set of rules: about" in play(Path("run"), "--resume").err
    simulator.run(**HERE, out="whole")
    assert_same_rows(Path("run"), Path("whole"))


def test_who_learns_and_what_is_said_of_those_who_do_not(marked, monkeypatch):
    dry = schokoly("sweep", *RUN, "--dry-run")
    assert "Estimated" in dry.out and "is for the bots to learn 2 fits for 1 set" in dry.err
    both = play(Path("both"), *RUN, "--bot=expert:learn=false", "--bot=greedy", command="sweep")
    bots = manifest(Path("both"))["variants"][0]["bots"]
    assert [bool(bot["unlearnt"]) for bot in bots] == [True, False, False]
    assert "Provisional: expert:learn=false did not learn these rules" in both.err
    assert "to learn" not in schokoly("sweep", *WORDS, "--dry-run").err  # they are in the cache

    forbid_learning(monkeypatch)
    play(Path("quick"), *RUN, "--no-learn", "--set=sweep.rules.hand_size=[2]", command="sweep")
    shown = schokoly("balance", "quick")
    assert shown.err.startswith("Provisional: expert did not learn variants 0 and 1")
    assert shown.out.count("not learnt, provisional") == 2
    assert "<span>provisional</span>" in simulator.open_run("quick").report().html
    assert "kept apart" in schokoly("leaderboard", "both", "quick").err
    refused(schokoly("run", *RUN, "--set=learn=maybe"), 'learn must be true, false or "auto"')
    refused(schokoly("run", "--bot=expert", "--set=fits=0"), "fits must be from 1 to 256")
    refused(schokoly("run", "--resume", "--out=quick", "--learn"), "learn is false in the run")
    refused(schokoly("run", "--resume", "--out=both", "--set=fits=3"), "fits is 2 in the run")


def test_tune_learns_every_variant_and_confirms_on_fresh_fits(marked, monkeypatch):
    keys = HERE | {"sweep": {"rules.hand_size": [1, 2, 5]}, "games": 120}
    tuned = simulator.tune(**keys, out="tune")
    search, confirmation = (manifest(Path("tune", n))["variants"] for n in ("", "confirmation"))
    assert [list(variant["fits"]) for variant in search] == [["0", "1"]] * 4
    assert list(confirmation[tuned.winner.number]["fits"]) == ["2", "3"]
    assert sum(map(bool, (variant["fits"] for variant in confirmation))) == 1
    assert schokoly("verify", "tune/confirmation").status == 0
    forbid_learning(monkeypatch)
    assert simulator.tune(resume=True, workers=0, out="tune").table.equals(tuned.table)


def test_first_fit_gives_other_fits_to_a_run_and_to_each_stage_of_a_tune(marked):
    keys = HERE | {"sweep": {"rules.hand_size": [1, 2]}, "games": 120, "first_fit": 255}
    run = simulator.sweep(**keys, out="sweep")
    assert set(run.scores.select("fit").collect()["fit"]) == {255, 256}
    simulator.sweep(resume=True, workers=0, out="sweep", sweep={"rules.hand_size": [1, 2, 5]})
    assert [list(each["fits"]) for each in manifest(Path("sweep"))["variants"]] == [
        ["255", "256"]
    ] * 4
    refused(schokoly("sweep", "--resume", "--out=sweep", "--set=first_fit=0"), "255 in the run")

    tuned = simulator.tune(**keys, trials=3, out="tune")
    stages = (tuned.search, tuned.confirmation, tuned.trials)
    played = [set(stage.scores.select("fit").collect()["fit"]) for stage in stages]
    assert played == [{255, 256}, {257, 258}, {259}]
    assert simulator.tune(resume=True, workers=0, out="tune").table.equals(tuned.table)


def test_a_search_learns_each_trial_once_and_its_finalists_by_other_fits(marked, monkeypatch):
    keys = HERE | {"sweep": {"rules.hand_size": [1, 2, 3, 5, 6]}, "games": 120}
    tuned = simulator.tune(**keys, trials=6, out="tune")
    stages = ("trials", "", "confirmation")
    trials, race, confirmation = (manifest(Path("tune", stage))["variants"] for stage in stages)
    assert [list(variant["fits"]) for variant in trials] == [["4"]] * 6
    assert [list(variant["fits"]) for variant in race] == [["0", "1"]] * 3
    assert list(confirmation[tuned.winner.number]["fits"]) == ["2", "3"]
    # The bots of hand_size=3 are beaten, so it is no finalist however well it does.
    assert [variant["name"] for variant in trials if variant["beaten_by"]] == ["hand_size=3"]
    assert "hand_size=3" not in [variant["name"] for variant in race]
    forbid_learning(monkeypatch)
    assert simulator.tune(resume=True, workers=0, out="tune").table.equals(tuned.table)


def test_a_variant_whose_bots_were_beaten_cannot_win_a_tune(marked):
    keys = HERE | {"games": 120, "target": {"mean_legal": "max"}}
    tuned = simulator.tune(
        **keys | {"rules": SHORT | {"hand_size": 1}}, sweep={"rules.hand_size": [3]}, out=False
    )
    assert tuned.winner.number == 0
    assert tuned.conclusion.startswith("No verdict on variant hand_size=3: a bot that never spends")
    keys["rules"] = SHORT | {"hand_size": 3}
    with pytest.raises(SchokolyError, match=r"no variant wins\. No verdict on variants"):
        simulator.tune(**keys, sweep={"rules.handicap": [[1, 0]]}, out=False)


def test_compare_allows_for_fits_that_differ(marked):
    keys = {"rules": SHORT, "seed": 1, "workers": 0, "progress": False, "out": False}
    found = simulator.compare(
        "expert", "thrifty", fits=8, first_fit=256, max_games=800, elo0=-999, elo1=-998, **keys
    )
    (row,) = found.run.leaderboard(anchor="thrifty").filter(bot="expert").to_dicts()
    by_fit = found.run.scores.filter(bot="expert").group_by("fit").agg(pl.mean("result")).collect()
    spread = 2.36 * by_fit["result"].std() / 8**0.5
    # A leaderboard allows for the stopping rule by a factor, and `compare` exactly.
    result, elo = ((row[f"{n}_high"] - row[f"{n}_low"]) / 1.35 for n in ("result", "elo"))
    assert spread > 0.08 and result == pytest.approx(2 * spread, rel=0.25)
    assert found.elo_high - found.elo_low == pytest.approx(elo, rel=0.25)


def test_a_fits_file_says_how_each_challenger_did():
    simulator.run(**HERE | {"fits": 1}, out="run")
    (file,) = Path("run/weights").iterdir()
    assert 0 <= json.loads(file.read_text())["challengers"]["never spends a smartie"] <= 1


def test_a_rule_that_fails_while_it_is_learnt_stops_the_run():
    rule = rule_in(Path(), "def points(table, side): return 1 // (table.turn - 7)")
    with pytest.raises(HouseRuleError, match=r"turn 7: ZeroDivisionError.* to learn it"):
        simulator.run(**HERE | {"rules": SHORT | {"house_rules": [rule]}}, out="run")
