import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import simulator
from simulator import BadInputError
from simulator.api import Rules
from tests.analysis.made_up import MadeUp, random_moves, write_run
from tests.analysis.printed import csv_rows
from tests.commands import bots, play, schokoly


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Variants of 4 and of 3 players, whose decks spell one tile differently."""
    rng = np.random.default_rng(0)
    four, three = Rules(players=4, deck={"DDMM": 48}), Rules(players=3, deck={"MMDD": 48})
    turned = {"face": np.full((3, 1, 48), "MDMD")}
    return write_run(
        tmp_path_factory.mktemp("a [run]") / "é",
        MadeUp(
            [("a", "b")],
            [[(1, 0)], [(0.5, 0.5)], [(1, 0)]],
            [[(30, 21)], [(25, 25)], [(9, 9)]],
            four,
            moves=random_moves(rng, (3, 1), four) | turned,
            forfeits=[(2, 0, 2)],
        ),
        MadeUp(
            [("b", "a", "c")],
            [[(0, 0, 1)]] * 3,
            [[(10, 14, 20)]] * 3,
            three,
            moves=random_moves(rng, (3, 1), three) | turned,
        ),
        part_deals=2,
    )


def test_games(path):
    games = simulator.open_run(path).games
    columns = ("bot_0", "bot_2", "score_1", "winner", "winner_side", "margin", "forfeited")
    assert games.select(columns).collect().rows()[:4] == [
        ("a", None, 21, "a", 0, 9, False),
        ("a", None, 25, None, None, 0, False),
        ("a", None, None, "b", 1, None, True),
        ("b", "c", 14, "c", 2, 6, False),
    ]
    # A filter must not reach the rows before they are gathered into games.
    assert games.filter(deal=1, bot_1="a").collect()["game_id"].to_list() == [10**10 + 1]
    assert games.select(pl.len()).collect().item() == 6


def test_moves_gain_bot_side_and_tile(path):
    moves = simulator.open_run(path).moves
    assert moves.select(pl.len()).collect().item() == 5 * 48 + 3
    opening = moves.filter(pl.col("turn") < 4, pl.col("game_id") % 10**10 == 0).collect()
    assert "".join(opening["bot"]) == "abab" + "bacb"
    assert opening["side"].to_list() == [0, 1, 0, 1, 0, 1, 2, 0]
    assert opening["tile"].to_list() == ["DDMM"] * 4 + ["MMDD"] * 4


def test_the_tables_are_those_of_the_commands(path):
    run = simulator.open_run(str(path))
    for command, frame in (("leaderboard", run.leaderboard()), ("balance", run.balance())):
        assert json.loads(schokoly(command, path, "--format", "json").out) == frame.to_dicts()


def test_a_run_of_scores_only_has_no_moves(tmp_path):
    run = simulator.open_run(write_run(tmp_path, MadeUp([("a", "b")], [[(1, 0)]])))
    assert run.moves.select("tile", "bot").collect().is_empty()
    assert "scores only" in schokoly("sql", tmp_path, "SELECT * FROM moves").err
    with pytest.raises(BadInputError, match="no moves of game 0"):
        run.game(0)


def test_sql_joins_the_tables(path):
    query = """SELECT players, COUNT(*) AS n, MAX(margin) AS most
               FROM games JOIN variants USING (variant) GROUP BY players ORDER BY players;"""
    assert schokoly("sql", path, query, "--format", "csv").out == "players,n,most\n3,3,6\n4,3,9\n"
    nothing = schokoly("sql", path, "SELECT bot FROM moves WHERE turn > 99", "--format", "csv")
    assert nothing.out == "bot\n"


def test_a_long_answer_is_whole(path):
    query = "SELECT a.turn FROM moves a CROSS JOIN moves b"
    assert len(csv_rows("sql", path, query)) == 243**2
    assert len(json.loads(schokoly("sql", path, query, "--format", "json").out)) == 243**2


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT scor FROM scores", "did you mean 'score'"),
        ("SELECT s.scor FROM scores s", "did you mean 'score'"),
        ("SELECT * FROM game", "did you mean 'games'"),
        ("SELEKT 1", "syntax error"),
        ("", "gives no table"),
        ("SELECT game_id * game_id * game_id * game_id FROM games", "Overflow"),
        ("SELECT '\udcff'", "cannot run the query"),
        ("SELECT bot + 1 FROM scores", "+(VARCHAR"),
        ("SELECT CAST(bot AS INT) FROM scores", "Conversion"),
    ],
)
def test_a_bad_query_gets_one_line(path, query, cause):
    shown = schokoly("sql", path, query, "--format", "json")
    assert (shown.status, shown.out, shown.err.count("\n")) == (2, "", 1)
    assert cause in shown.err


def test_importing_the_package_loads_no_analysis():
    check = "import sys, simulator.cli; assert not {'polars', 'scipy', 'duckdb'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_real_games_views_are_what_its_bots_saw(tmp_path):
    play(tmp_path, *bots("random", "greedy"), "--players", 3, "--games", 6, "--seed", 1)
    run = simulator.open_run(tmp_path)
    game = run.game(4)
    for move in run.moves.filter(game_id=4).collect().iter_rows(named=True):
        view = game.view(move["turn"])
        assert (view.turn, view.side) == (move["turn"], move["side"])
        assert move["tile"] in view.hand
