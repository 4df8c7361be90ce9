"""`require` keeps the points of a grid that the same SQL keeps of the table `variants`."""

import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

import simulator
from simulator import BadInputError
from simulator.api import Rules
from simulator.config.loading import Overrides, load_config
from simulator.config.variants import SpecMaker
from simulator.game.decks import DECKS
from simulator.tournament.grid import Grid
from simulator.tournament.variants import resolve_variants
from tests.commands import schokoly

EVEN = ["tiles = 48", "dark_pieces = milk_pieces", "milk_pieces = white_pieces"]
MIXED = {
    "rules.players, rules.smarties": [[2, 12], [3, 12], [2, [7, 5]]],
    "rules.deck": ["standard", "two-kind"],
    "rules.deck.MMDD": [0, 5],
    "rules.unplayed_tiles": [0, 1],
    "rules.turn_order": ["clockwise", "snake"],
    "rules.house_rules.target_score": [False, True],
    "house_rules.target_score.target": [30, 50],
    "bots.thrifty.price": [4, 6.0],
}


def config_of(**keys):
    return load_config({"bots": ["thrifty"], **keys}, Overrides(), default_schedule="self-play")


def faces(*counts):
    return {f"rules.deck.{face}": list(counts) for face in DECKS["standard"]}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    keys = {"games": 1, "record": "scores", "workers": 0, "progress": False}
    return simulator.sweep(bots=["thrifty"], sweep=MIXED, out=out, **keys)


@pytest.mark.parametrize(
    "conditions",
    [
        ["tiles = 49", "turns % 2 = 0"],
        ["dark_pieces > white_pieces", "white_pieces < 70"],
        ["last_seat = 1"],
        ["last_seat IS NULL AND players = 3"],
        ["smarties[1] > smarties[2] OR len(handicap) = 3", "len(turn_order) > players"],
        ["\"deck.MMDD\" = 5 AND deck LIKE '%DMMD%'", "hand_size = 4"],
        ['"house_rules.target_score.target" > 40', '"bots.thrifty.price" < 5'],
        ["NOT \"house_rules.target_score\" OR house_rules LIKE '%=30'"],
    ],
    ids=str,
)
def test_it_keeps_what_a_query_of_the_whole_sweep_keeps(whole, conditions):
    where = " AND ".join(f"({condition})" for condition in conditions)
    wanted = whole.sql(f"SELECT name FROM variants WHERE variant > 0 AND {where}")["name"]
    base, *kept = resolve_variants(config_of(sweep=MIXED, require=conditions))
    assert base.rules == Rules()
    assert 0 < len(kept) < 250 and [variant.name for variant in kept] == wanted.to_list()


def test_the_limit_counts_what_remains():
    with pytest.raises(BadInputError, match=r"531,441 variants, .* `tune --trials N`"):
        resolve_variants(config_of(sweep=faces(3, 4, 5)))
    steps = np.indices([3] * 12).reshape(12, -1).T + 3
    pieces = steps @ [[face.count(kind) for kind in "DMW"] for face in DECKS["standard"]]
    wanted = steps[(pieces == 64).all(axis=1)] - 3
    grid = Grid(SpecMaker(config_of(sweep=faces(3, 4, 5), require=EVEN)))
    assert grid.points() == list(map(tuple, wanted.tolist())) and grid.size == len(wanted)


def test_a_grid_of_billions_is_counted_and_drawn_from():
    require = [*EVEN, "deck.DDDM = deck.MMMW"]
    maker = SpecMaker(config_of(sweep=faces(*range(7)), require=require))
    grid = Grid(maker)
    decks = np.zeros((65, 65, 65), int)  # how many have so many pieces of each kind
    decks[0, 0, 0] = 1
    for part in {"DDDMMMMW", *DECKS["standard"]} - {"DDDM", "MMMW"}:
        added = ([copies * part.count(kind) for kind in "DMW"] for copies in range(7))
        decks = sum(np.pad(decks, [(n, 0) for n in each])[:65, :65, :65] for each in added)
    assert grid.size == decks[64, 64, 64] > 100_000
    for point in grid.draw([np.ones(7)] * 12, 20, np.random.default_rng(1)):
        tiles = maker.spec(maker.changes_at(point)).rules.tiles
        assert Counter("".join(tiles)) == dict.fromkeys("DMW", 64)
        assert tiles.count("DDDM") == tiles.count("MMMW")


def test_points_are_drawn_by_their_weights():
    sweep = {"rules.hand_size": [1, 2, 3], "rules.unplayed_tiles": [1, 2, 3]}
    grid = Grid(SpecMaker(config_of(sweep=sweep, require="hand_size >= unplayed_tiles")))
    drawn = Counter(grid.draw([np.ones(3), np.array([1, 1, 5])], 4000, np.random.default_rng(1)))
    shares = {point: count / 4000 for point, count in drawn.items()}
    assert shares == pytest.approx(dict.fromkeys(grid.points(), 0.1) | {(2, 2): 0.5}, abs=0.025)


@pytest.mark.parametrize(
    ("require", "message"),
    [
        (["tile = 48"], "require: 'tile = 48': unknown column 'tile'; did you mean 'tiles'?"),
        (["deck.DDDD > 0"], "unknown column 'deck.DDDD'"),
        (["tiles > 40", "tiles = 61"], "no variant of the grid meets 'tiles = 61'"),
        (["players = 3"], "no variant of the grid meets 'players = 3'"),
        (["tiles = 48", "turns = 47"], "meets 'tiles = 48' and 'turns = 47' together"),
        (["tiles"], "it must be true or false"),
        (["tiles ="], "require: 'tiles =': "),
        (["random() < 0.5"], "nothing random"),
        (["tiles IN (FROM read_csv('config.toml'))"], "no subquery and no file"),
        (["true; COPY (SELECT 1) TO 'written.csv'"], "require: "),
        (["deck = 'standard'"], "deck has too many values"),
        ([48], "require must be a list of up to 100 conditions"),
    ],
)
def test_a_bad_condition_is_refused_by_name(tmp_path, monkeypatch, require, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInputError, match=re.escape(message)):
        simulator.sweep(bots=["greedy"], sweep=faces(3, 4, 5), require=require, workers=0)
    assert not list(tmp_path.iterdir())


def test_a_house_rule_is_turned_on_and_off_and_may_leave_the_last_seat_open(tmp_path):
    (tmp_path / "Early-End.py").write_text("def game_over(table):\n    return table.turn > 9\n")
    (tmp_path / "config.toml").write_text("""
        bots = ["greedy"]
        require = "last_seat IS NOT NULL OR house_rules.calm_finish"
        rules.house_rules = ["calm_finish:turns=3"]
        [sweep]
        "rules.house_rules.early_end" = [false, "./Early-End.py"]
        "rules.house_rules.calm_finish" = ["off", true]
    """)
    done = schokoly("sweep", tmp_path / "config.toml", "--games=2", "--out", tmp_path / "run")
    assert done.status == 0, done.err
    variants = pl.read_parquet(tmp_path / "run/variants.parquet")
    rules = variants["house_rules"].str.replace(r"@\w+", "").to_list()
    assert rules == ["calm_finish:turns=3", "none", "Early-End calm_finish:turns=3"]
    assert variants["house_rules.early_end"].to_list() == [False, False, True]
    assert variants["last_seat"].to_list() == [1, 1, None]
    assert schokoly("verify", tmp_path / "run", "--workers=0", "--trust").status == 0
    wider = schokoly("sweep", "--resume", "--out", tmp_path / "run", "--set=require=[]")
    assert wider.status == 0, wider.err
    assert simulator.open_run(tmp_path / "run").variants.collect()["last_seat"].null_count() == 2
