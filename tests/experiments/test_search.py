"""`tune --trials`: a search of a grid that is too large to play."""

import itertools
import shutil
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import simulator
from simulator.analysis.evidence.search import Search, influences
from simulator.analysis.runs import Runs
from simulator.config.loading import Overrides, load_config
from simulator.config.variants import SpecMaker
from simulator.experiments.tuning.proposals import Played, proposals
from simulator.game.decks import DECKS
from simulator.records.manifest import VariantEntry
from simulator.tournament import backlog
from simulator.tournament.grid import Grid
from simulator.tournament.tournament import Tournament
from tests.analysis.printed import csv_rows
from tests.commands import manifest, refused, rows, schokoly, snapshot
from tests.test_manual import blocks_of, run_small

HERE = {"workers": 0, "progress": False}
EVEN = ["tiles = 48", "dark_pieces = milk_pieces", "milk_pieces = white_pieces"]
FACES = {f"rules.deck.{face}": {"from": 0, "to": 8} for face in DECKS["standard"]}
RULE = "def points(table, side, bonus=1):\n    return bonus if side == 0 else 0\n"
CONFIG = """
games = 600
seed = 1
bots = ["thrifty"]
record = "scores"
require = ["tiles = 48", "dark_pieces = milk_pieces", "house_rules.mine"]
[sweep]
"rules.house_rules.mine" = [false, "./mine.py"]
"house_rules.mine.bonus" = { from = -30, to = 30 }
"rules.deck.DDDM" = { from = 2, to = 6 }
"rules.deck.MMMD" = { from = 2, to = 6 }
"rules.deck.DDMM" = { from = 0, to = 8 }
"rules.trading" = [true, false]
"bots.Thrifty.price" = [6, 7, 9]
[target]
first_seat_result = 0.5
mean_score = [0, 60]
"""


def project(folder):
    (folder / "mine.py").write_text(RULE)
    (folder / "search.toml").write_text(CONFIG)
    return folder / "search.toml"


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    return simulator.tune(project(folder), trials=30, out=folder / "out", **HERE)


def test_it_plays_so_many_variants_that_meet_require_and_finds_a_fair_one(searched):
    tried = searched.trials.variants.collect()
    assert len(tried) == len(tried.drop("variant", "name", "label").unique()) == 30
    met = (pl.col("tiles") == 48) & (pl.col("dark_pieces") == pl.col("milk_pieces"))
    assert tried.filter(met, "house_rules.mine")["variant"].to_list() == list(range(1, 30))
    assert 2 <= searched.changes["house_rules.mine.bonus"] <= 8
    assert searched.games <= 30 * 600 / 3
    # The base lacks the house rule, so it only plays for comparison.
    assert 0 not in [candidate.variant for candidate in searched.ranking]


def test_each_stage_has_deals_of_its_own_and_is_an_ordinary_run(searched):
    stages = searched.trials, searched.search, searched.confirmation
    deals = [set(rows(stage.path, "scores")["deal"]) for stage in stages]
    assert all(one.isdisjoint(other) for one, other in itertools.combinations(deals, 2))
    for stage in stages:
        assert manifest(stage.path)["status"] == "complete"
        assert schokoly("verify", stage.path, "--trust", "--workers=0").status == 0
    quoted = searched.confirmation.balance("first_seat_result")["value"].item()
    assert searched.table["value"][0] == pytest.approx(quoted)


def test_the_winners_config_plays_the_winner_wherever_it_is_moved(searched, tmp_path):
    shutil.copy(searched.config_file, tmp_path)
    shutil.copytree(searched.config_file.with_suffix(""), tmp_path / "winner")
    assert "seed" not in tomllib.loads(searched.config_file.read_text())
    again = simulator.sweep(tmp_path / "winner.toml", games=2, out=False, **HERE)
    [played], won = (manifest(run.path)["variants"] for run in (again, searched.search))
    for entry in (played, won := won[searched.winner.number]):
        entry["bots"] = [(bot["name"], bot["identity"]) for bot in entry["bots"]]
    assert (played["rules"], played["bots"]) == (won["rules"], won["bots"])


@pytest.mark.slow
def test_a_search_that_is_stopped_again_and_again_comes_to_the_same(
    searched, tmp_path, monkeypatch
):
    monkeypatch.setattr(backlog, "MAX_PART_GAMES", 70)
    commit, stops = Tournament._commit, {("trials", 5), ("trials", 20), ("out", 2)}

    def commit_and_stop(tournament, outcome):
        part = commit(tournament, outcome)
        if (stop := (tournament.path.name, part.variant)) in stops:
            stops.remove(stop)
            raise KeyboardInterrupt
        return part

    monkeypatch.setattr(Tournament, "_commit", commit_and_stop)
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        simulator.tune(project(tmp_path), trials=30, out=out, **HERE)
    assert manifest(out)["status"] == manifest(out / "trials")["status"] == "interrupted"
    (tmp_path / "mine.py").write_text("edited, and no longer Python")
    while stops:
        with pytest.raises(KeyboardInterrupt):
            simulator.tune(out=out, resume=True, **HERE)
    resumed = simulator.tune(out=out, resume=True, **HERE)
    for stage in ("trials", "", "confirmation"):
        assert rows(out / stage, "scores").equals(rows(searched.search.path / stage, "scores"))
    assert resumed.conclusion == searched.conclusion

    resumed.config_file.write_text("# mine now")
    before = snapshot(out / "trials/scores")
    assert schokoly("tune", "--resume", "--out", out, "--workers=0").status == 0
    assert (snapshot(out / "trials/scores"), resumed.config_file.read_text()) == (
        before,
        "# mine now",
    )
    refused(schokoly("tune", "--resume", "--out", out, "--trials=31"), "it is 30 in the run")
    refused(schokoly("tune", "--resume", "--out", out / "trials"), "is a part of a tune")


def test_the_report_has_the_trade_off_and_the_key_that_mattered(searched):
    search = Search.of(Runs.open(searched.search.path))
    first = search.influences(0)[0]
    assert first.key == "house_rules.mine.bonus" and first.share > 0.8
    page = searched.search.report().html
    assert "The trade-off between first_seat_result and mean_score" in page
    assert "The best variant for each target" in page and "Which keys mattered" in page
    assert str(searched.search.path.parent) not in page


def test_a_small_grid_is_played_whole_without_its_impossible_and_equal_variants(tmp_path):
    sweep = ["sweep.rules.players=[2,3]", "sweep.rules.handicap=['none',[4,0]]"]
    words = [word for setting in sweep for word in ("--set", setting)]
    done = schokoly("tune", "--bot=greedy", "--games=60", "--trials=1k", *words, "--out", tmp_path)
    assert done.status == 0 and "Impossible variants are skipped" in done.err
    assert "Best so far" in done.err
    names = {entry["name"] for entry in manifest(tmp_path / "trials")["variants"]}
    assert names == {"base", "handicap=[4,0]", "players=3"}


def test_what_only_python_can_give_is_left_out_of_the_winners_config(tmp_path):
    def first_move(view, moves, rng):
        return moves[0]

    keys = {"metrics": {"wide": pl.col("margin") > 3}, "target": {"wide": "max"}, "games": 2}
    keys |= {"bots": [first_move, "random"], "sweep": {"rules.hand_size": [1]}}
    tuned = simulator.tune(keys, out=tmp_path, **HERE)
    again = simulator.sweep(tuned.config_file, out=False, **HERE)
    assert again.leaderboard()["bot"].to_list() == ["random"]


def test_a_dry_run_gives_the_size_and_the_cost_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("simulator.experiments.estimates._SAMPLE_SECONDS", 0.05)
    words = "tune", project(tmp_path), "--trials=30", "--dry-run"
    shown = schokoly(*words).out
    assert f"has {2 * 61 * 5 * 5 * 9 * 6:,} variants, of which {61 * 5 * 6:,} meet" in shown
    assert "Estimated time" in shown
    stages = csv_rows(*words)
    assert [row["stage"] for row in stages] == ["trials", "race", "confirmation"]
    assert sum(int(row["games"]) for row in stages) == 30 * 600 // 3
    assert {path.name for path in Path().iterdir()} == {"mine.py", "search.toml"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--trials=1"], "--trials must be from 2 to 10,000"),
        (["--trials=many"], "--trials must be a whole number"),
        (["--trials=2", "--set=variants.a.rules.hand_size=2"], "--trials must be at least 3"),
        (["--trials=9", "--set=sweep.house_rules.mine.bonsu=[1]"], "did you mean 'bonus'?"),
        (["--trials=9", "--set=sweep.house_rules.yours.bonus=[1]"], "unknown house rule 'yours'"),
        (["--trials=9", "--set=sweep.bots.thrifty.prise=[1]"], "did you mean 'price'?"),
        (["--trials=9", "--set=require=tiles=99"], "no variant of the grid meets 'tiles=99'"),
        (["--trials=9", "--set=sweep.rules.hand_size=[9]"], "hand_size must be"),
        (["--trials=9", "--set=sweep.rules.house_rules.other=[./mine.py]"], "path of other.py"),
        (["--set=require=[]"], "`tune --trials N`"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, words, cause):
    refused(schokoly("tune", project(tmp_path), *words, "--out", tmp_path / "out"), cause)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_proposals_meet_tight_conditions_and_close_in_on_the_best():
    keys = {"bots": ["greedy"], "sweep": FACES, "require": EVEN}
    maker = SpecMaker(load_config(keys, Overrides(), default_schedule="self-play"))
    grid, rng = Grid(maker), np.random.default_rng(1)
    best = np.array(next(grid.shuffled(rng)))

    def distance(point):
        return float(np.square(point - best).sum())

    points = []
    for count in (16, *[8] * 8):
        ranked = enumerate(sorted(points, key=distance))
        played = [Played(point, rank, [distance(point)]) for rank, point in ranked]
        for choices in itertools.islice(proposals(grid, maker.axes, played, rng), count):
            points.append(next(point for point in choices if point not in points))
    assert {sum(point) for point in points} == {48}
    by_chance = sorted(map(distance, itertools.islice(grid.shuffled(rng), 2000)))
    assert min(map(distance, points)) < by_chance[4]  # which takes 400 draws, and not 80


def test_a_key_that_only_moves_with_one_that_matters_is_not_named():
    rng = np.random.default_rng(1)
    cause = rng.integers(0, 9, 150)
    follower, choice = cause + rng.integers(-2, 3, 150), rng.choice(["a", "b", "c"], 150)
    columns = {"follower": follower, "cause": cause, "choice": choice, "fixed": cause * 0}
    entries = [
        VariantEntry.model_construct(swept=swept) for swept in pl.DataFrame(columns).to_dicts()
    ]
    figures = (cause - 3) ** 2 + 8 * (choice == "b") + rng.normal(0, 2, 150)
    first, second = influences(entries, figures)
    assert (first.key, first.lowest.swept["cause"], first.highest.swept["cause"]) == ("cause", 3, 8)
    assert (second.key, second.highest.swept["choice"]) == ("choice", "b")
    [parity] = influences(entries, cause % 2 + rng.normal(0, 0.3, 150))
    assert parity.key == "cause"
    assert (first.difference, second.difference) == pytest.approx((25, 8), abs=1.2)
    assert sum(bool(list(influences(entries, rng.normal(size=150)))) for _ in range(100)) <= 4


@pytest.mark.slow
def test_the_page_on_tuning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (_, config), (_, commands) = blocks_of("docs/tuning.md")
    Path("search.toml").write_text(config)
    assert all(map(run_small, commands.splitlines()))
