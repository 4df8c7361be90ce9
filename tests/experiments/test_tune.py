import tomllib

import pytest

from simulator import Workers
from tests.analysis.printed import csv_rows
from tests.commands import manifest, refused, rows, schokoly
from tests.experiments.grids import tune_against_sweep

CONFIG = """
games = 1500
seed = 1
bots = ["greedy"]
[rules]
hand_size = 3
[sweep]
"rules.handicap" = [[4, 0], [14, 0], [0, 10], [24, 0]]
"""


@pytest.fixture
def tune(tmp_path):
    (tmp_path / "tune.toml").write_text(CONFIG)
    return "tune", tmp_path / "tune.toml", "--workers", 0, "--out", tmp_path / "run"


@pytest.mark.parametrize("seed", [1, 2])
def test_it_finds_the_grids_handicap_with_a_third_of_the_games(tmp_path, seed):
    with Workers(0) as pool:
        ((grid, tuned, share),) = tune_against_sweep(
            pool, tmp_path, seed, range(0, 25, 4), [7], games=2000
        )
    assert grid == tuned == "handicap=[4,0]"
    assert share <= 1 / 3


def test_the_winner_is_confirmed_on_fresh_deals_and_its_rules_can_be_pasted(tune, tmp_path):
    shown = schokoly(*tune)
    assert tomllib.loads(shown.out[shown.out.index("[rules]") :]) == {
        "rules": {"hand_size": 3, "handicap": [4, 0]}
    }
    search, confirmation = tmp_path / "run", tmp_path / "run" / "confirmation"
    assert rows(search, "scores")["deal"].max() < 1500 <= rows(confirmation, "scores")["deal"].min()
    for run in (search, confirmation):
        assert manifest(run)["status"] == "complete"
        assert schokoly("verify", run, "--workers", 0).status == 0
        assert csv_rows("leaderboard", run)
    (gap,) = csv_rows("balance", confirmation, "--metric", "seat_gap")
    assert f"{float(gap['value']):.3f}  {float(gap['low']):.3f} to" in shown.out.splitlines()[3]


def test_it_says_so_if_nothing_reaches_the_target(tune):
    shown = schokoly(*tune, "--set", "sweep.rules.handicap=[[0, 10], [20, 0]]")
    assert (shown.status, "Nothing reaches the target" in shown.err) == (0, True)


def test_a_bots_parameter_and_several_targets(tune):
    settings = ("sweep.rules.handicap=[[0, 0]]", "sweep.bots.random.secure=[0, 0.5]")
    settings += ("target.secures=[0, 1]", "target.seat_result=0.5")
    words = [word for setting in settings for word in ("--set", setting)]
    first, second, *_ = csv_rows(*tune, "--bot", "random", *words)
    assert (first["stage"], first["settings"]) == ("confirmation", "bots.random.secure=0")
    assert (first["metric"], first["met"], second["metric"]) == ("secures", "true", "seat_result")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--set", "target.seatgap=0"), "did you mean 'seat_gap'"),
        (("--set", "target.stacks=3", "--record", "scores"), "needs the moves"),
        (("--set", "target.skill=0.9"), 'schedule = "all"'),
        (("--set", "sweep.rules.handicap=[[0, 0]]"), "nothing to tune"),
        (("--budget", 2), "--budget"),
    ],
)
def test_bad_input_writes_nothing(tune, tmp_path, words, cause):
    refused(schokoly(*tune, *words), cause)
    assert not (tmp_path / "run").exists()
