"""`import`: people's final scores, as they keep them in a spreadsheet."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import simulator
from tests.commands import refused, rows, schokoly

BY_PLAYER = """Evening games;;;;
Date;Game;Seat;Player;Score
12.12.2026;1;1;A;31
12.12.2026;1;2;B;38
12.12.2026;2;1;B;35
12.12.2026;2;2;A;35
;;;;
19.12.2026;3;1;C;42
19.12.2026;3;2;A;27
"""
SCORES = [31, 38, 35, 35, 42, 27]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(text, encoding="utf-8", out="people", **keys):
    Path("sheet.csv").write_text(text, encoding)
    return simulator.import_games("sheet.csv", out=out, progress=False, **keys)


@pytest.mark.parametrize(
    "text",
    [
        BY_PLAYER,
        "game,seat,score\n1,1,38\n1,0,31\n2,0,35\n2,1,35\n3,0,42\n3,1,27\n",
        "Spiel\tSitzplatz\tPunkte\n1\t1\t31,00\n\t2\t38\n2\t1\t35\n\t2\t35\n3\t1\t42\n\t2\t27\nSumme\t\t208",
        "Date,Game,Turn order,Area points,Total\nMay,1,1st,9,31\n,1,2nd,9,38\n,2,1st,9,35\n"
        ",2,2nd,9,35\nJune,1,first,9,42\n,1,second,9,27\n",
        "First,Second\n31,38\n35,35\n42,27\n",
        "Seat 0,Seat 1\n31,38\n35,35\n42,27\n",
        "#,Second player,First player,Notes\n1,38,31,close\n2,35,35,\n3,27,42,\n4,,,\n"
        "Average,33.3,36,",
        "Game,Player 1,Score 1,Player 2,Score 2\n1,A,31,B,38\n2,B,35,A,35\n3,C,42,A,27\n",
        "sep=;\nName;Score;Name;Score\nA;31;B;38\nB;35;A;35\nName;Score;Name;Score\nC;42;A;27\n",
        "31,38\n35,35\n42,27\n",
    ],
)
def test_each_layout_gives_the_same_games(text):
    scores = imported(text, "utf-16").scores.collect()
    assert scores["score"].to_list() == SCORES
    assert scores["result"].to_list() == [0, 1, 0.5, 0.5, 1, 0]
    assert set(scores["bot"]) == {"human"} and scores["smarties_left"].is_null().all()


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        (BY_PLAYER.replace(";38", ";3B"), [], "row 4: the score '3B' is not a whole number"),
        (BY_PLAYER.replace(";38", ";38,5"), [], "row 4: the score '38,5'"),
        (BY_PLAYER.replace(";38", ";"), [], "row 4: it has no score"),
        (BY_PLAYER.replace(";38", ";380"), [], "row 4: a score of 380 is impossible"),
        (BY_PLAYER.replace("1;2;B", "1;1;B"), [], "row 4: row 3 has seat 1 of this game too"),
        (BY_PLAYER.replace("1;2;B", "1;3;B"), [], "row 4: there is no seat 3"),
        (BY_PLAYER.replace("1;2;B", "1;0;B"), [], "row 6: there is no seat 2, as the sheet counts"),
        (BY_PLAYER.replace("1;2;B", "1;;B"), [], "row 4: it has a score and no seat"),
        (BY_PLAYER, ["--players", 3], "row 3: this game of 3 players has no score for seat 3"),
        (BY_PLAYER, ["--set", "rules.tie_break=next-area"], "row 5: with tie_break = next-area"),
        (BY_PLAYER.replace("Game", "Evening"), [], "row 2: no column says which game"),
        (BY_PLAYER.replace("Player", "Points"), [], "row 2: 'Points' and 'Score' could each"),
        (BY_PLAYER.replace("Seat", "Place"), [], "has no headings that say whose score is which"),
        ("1st,2nd\n38,31\n35,35\n", [], "row 1: 1st and 2nd may be the finishing order"),
        ("Game,A,B\n1,31,38\n", [], "has no headings"),
        ("Winner's score,Loser's score\n38,31\n", [], "has no headings"),
        ("1,31,38\n2,35,35\n", [], "has no headings"),
        ("1,31,38\n2,35,35\n", ["--players", 3], "has no headings"),
        ("Seat 1,Seat 2\n31,38\n35,35\n66,73\n", [], "row 4: it is the sum of the rows above"),
        ("Seat 1,Seat 2\n31,\n", [], "row 2: this game of 2 players has no score for seat 2"),
        ("P1,P2,P3,P4\n31,38,30,38\n", ["--players", 4], "row 2: partners share one score"),
        ("Seat 1,Seat 2\n", [], "has no game below its headings"),
    ],
)
def test_a_wrong_or_unclear_row_is_named_and_nothing_is_written(text, words, cause):
    Path("sheet.csv").write_text(text)
    refused(schokoly("import", "sheet.csv", *words), cause)
    assert not Path("results").exists()


@pytest.mark.parametrize("text", ["Team 1,Team 2\n31,38\n", "P1,P2,P3,P4\n31,38,31,38\n"])
def test_partners_may_have_one_score_or_two(text):
    scores = imported(text, players=4).scores.select("side", "score", "result").collect()
    assert scores.rows() == [(0, 31, 0), (1, 38, 1)] * 2


def test_an_import_is_an_ordinary_run_with_the_rules_of_a_variant():
    Path("idea.py").write_text(
        '"""No stacks."""\ndef allowed(table, move): return not move.stacked'
    )
    config = {"variants": {"flat": {"rules.house_rules": ["./idea.py"]}}}
    run = imported(BY_PLAYER, config=config, variant="flat")
    assert run.variants.collect()["house_rules"].item().startswith("idea@")
    assert simulator.runs("people").select("title", "command", "games", "status").rows() == [
        ("Evening games", "import", 3, "complete")
    ]
    assert "Verified 3 games" in schokoly("verify", "people").out
    refused(schokoly("replay", "people", 0), "scores")
    refused(schokoly("run", "--resume", "--out", "people"), "people played its games")
    refused(schokoly("import", "sheet.csv", "--out", "people"), "already holds a run")


def test_people_stand_beside_the_bots_and_take_nothing_from_them():
    bots = simulator.run(bots="greedy", games=40, seed=1, out="bots", workers=0, progress=False)
    imported(BY_PLAYER)
    imported(BY_PLAYER.replace(";", ","), out="again")
    both = simulator.open_run("bots", "people", "again")
    assert "3 games were given twice, and count once." in both.remarks
    table = both.balance()
    assert_frame_equal(table.filter(lineup="greedy"), bots.balance())
    people = table.filter(lineup="human")
    assert people.filter(metric="first_seat_result")["value"].item() == 0.5
    assert {"smarties_left", "colour_result", "stacks", "neutral_share"}.isdisjoint(
        people["metric"]
    )
    assert len(next(both.positions(8))["action"]) == 8
    assert len(pl.concat([rows(Path(name), "scores") for name in ("bots", "people")])) == 86
