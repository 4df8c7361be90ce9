"""Learning as a part of `run`, `sweep` and `tune`."""

import shutil
from pathlib import Path

import pytest

import simulator
from simulator import HouseRuleError
from simulator.learning import fitting
from simulator.tournament import learning
from tests.commands import assert_same_rows, manifest, parts, play, refused, rows, schokoly
from tests.house_rules.helpers import rule_in

pytestmark = pytest.mark.usefixtures("hasty")

SWEEP = {"rules.house_rules": [[], ["calm_finish"]], "rules.handicap": [[0, 0], [3, 0]]}
KEYS = {"bots": ["expert"], "games": 12, "seed": 1, "progress": False}
CALM = ("--bot=expert", "--games=12", "--seed=1", "--set=rules.house_rules=[calm_finish]")


def forbid_learning(monkeypatch):
    monkeypatch.setattr(learning, "run_fits", None)


def test_a_sweep_learns_each_unusual_set_of_rules_once_and_the_same_on_ray(cached, monkeypatch):
    rule = rule_in(Path(), "def points(table, side): return table.side_smarties(side)")
    keys = KEYS | {"sweep": SWEEP, "variants": {"own": {"rules.house_rules": [rule]}}}
    run = simulator.sweep(**keys, workers=0, out="here")
    variants = manifest(Path("here"))["variants"]
    names = [variant["weights"] for variant in variants]
    assert names[:2] == [None, None] and names[2] == names[3] != names[4]
    assert len(list(Path("here/weights").iterdir())) == 2
    assert len({variant["bots"][0]["identity"] for variant in variants}) == 3

    shutil.rmtree(cached)
    simulator.sweep(**keys, workers=2, out="ray")
    assert [variant["weights"] for variant in manifest(Path("ray"))["variants"]] == names
    assert_same_rows(Path("here"), Path("ray"))

    forbid_learning(monkeypatch)
    simulator.sweep(**keys, workers=0, out="cached")
    assert_same_rows(Path("here"), Path("cached"))

    printed = schokoly("balance", "here")
    result = f"{variants[2]['fit']['against_shipped']['master'][0]:.2f} ±"
    assert "learnt" in printed.out and result in printed.out
    assert "The bots learnt variants 2, 3 and 4" in printed.err
    assert "In variants 0 and 1 the bots play by their shipped weights" in printed.err
    assert "<th>Learnt</th>" in (page := run.report().html) and result in page


def test_a_run_resumes_with_its_own_weights_and_refuses_changed_ones(cached, monkeypatch):
    play(Path("run"), *CALM)
    shutil.copytree("run", "whole")
    shutil.rmtree(cached)
    forbid_learning(monkeypatch)
    parts(Path("run"), "scores")[-1].unlink()
    play(Path("run"), "--resume")
    assert_same_rows(Path("run"), Path("whole"))
    play(Path("run"), "--resume", "--set=sweep.rules.handicap=[[2,0]]", command="sweep")
    assert len({variant["weights"] for variant in manifest(Path("run"))["variants"]}) == 1
    assert schokoly("verify", "run").status == 0
    scores = ", ".join(map(str, rows(Path("run"), "scores")["score"][:2]))
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    assert f"with scores {scores}." in schokoly("bots", "debug", "run", 0).out

    (file,) = Path("run/weights").iterdir()
    file.write_text(file.read_text().replace("1024", "1025"))
    refused(schokoly("run", "--resume", "--out=run", "--games=20"), "learnt weights", "changed")
    assert schokoly("verify", "run").status == 1


def test_an_interrupt_keeps_the_finished_fits(cached, monkeypatch):
    run_fits = learning.run_fits

    def stop_after_one_fit(*arguments):
        yield next(run_fits(*arguments))
        raise KeyboardInterrupt

    keys = KEYS | {"sweep": {"rules.hand_size": [2]}, "learn": True, "workers": 0}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learning, "run_fits", stop_after_one_fit)
        simulator.sweep(**keys, out="run")
    assert [bool(variant["fit"]) for variant in manifest(Path("run"))["variants"]] == [True, False]
    shutil.rmtree(cached)
    assert "Learning 1 set of rules" in play(Path("run"), "--resume", command="sweep").err
    simulator.sweep(**keys, out="whole")
    assert_same_rows(Path("run"), Path("whole"))


def test_who_learns_and_what_is_said_of_those_who_do_not(monkeypatch):
    both = play(Path("both"), *CALM, "--bot=expert:learn=false", "--bot=greedy", command="sweep")
    bots = manifest(Path("both"))["variants"][0]["bots"]
    assert [bool(bot["unlearnt"]) for bot in bots] == [True, False, False]
    assert "The bots learnt these rules" in both.err and "--learn" not in both.err
    assert "Only expert:learn=false kept the shipped weights" in both.err
    assert "Estimated" in (dry := schokoly("sweep", *CALM, "--seed=2", "--dry-run")).out
    assert "is for the bots to learn 1 set of rules" in dry.err
    assert "to learn" not in schokoly("sweep", *CALM, "--dry-run").err  # it is in the cache

    forbid_learning(monkeypatch)
    err = play(Path("naive"), *CALM, "--no-learn", command="sweep").err
    assert "The weights of expert were not fitted for these rules" in err and "--learn" in err
    assert "kept apart" in schokoly("leaderboard", "both", "naive").err
    assert (
        "learn"
        not in play(Path("usual"), *CALM[:3], "--set=rules.handicap=[3,0]", command="sweep").err
    )
    refused(schokoly("run", *CALM, "--set=learn=maybe"), 'learn must be true, false or "auto"')
    refused(schokoly("run", "--resume", "--out=naive", "--learn"), "learn is false in the run")


def test_learning_says_when_it_has_not_settled(monkeypatch):
    monkeypatch.setattr(fitting, "_SETTLED_WITHIN", -1)
    assert "Learning had not settled" in play(Path("run"), *CALM, command="sweep").err


def test_tune_learns_only_what_it_keeps_racing_and_its_winner(monkeypatch):
    sweep = {"house_rules.calm_finish.turns": [1, 2, 3, 4, 5, 6]}
    keys = KEYS | {"rules": {"house_rules": ["calm_finish"]}, "sweep": sweep, "games": 120}
    tuned = simulator.tune(**keys, workers=0, out="tune")
    search, screening, confirmation = (
        manifest(Path("tune", name))["variants"] for name in ("", "screening", "confirmation")
    )
    assert [bool(v["fit"]) for v in search] == [v["deal_count"] > 0 for v in search]
    assert sum(bool(variant["fit"]) for variant in search) == 3
    assert all(variant["deal_count"] and not variant["fit"] for variant in screening)
    winner = tuned.winner.number
    assert confirmation[winner]["weights"] == search[winner]["weights"] is not None
    forbid_learning(monkeypatch)
    assert simulator.tune(resume=True, workers=0, out="tune").table.equals(tuned.table)


def test_a_rule_that_fails_while_it_is_learnt_stops_the_run():
    rule = rule_in(Path(), "def points(table, side): return 1 // (table.turn - 20)")
    with pytest.raises(HouseRuleError, match=r"turn 20: ZeroDivisionError.* to learn it"):
        simulator.run(**KEYS, rules={"house_rules": [rule]}, workers=0, out="run")
