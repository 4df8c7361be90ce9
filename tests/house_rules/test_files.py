"""What a house rule's file may hold, and the errors for what it may not."""

import random
import re

import pytest

from simulator import BadInputError
from simulator.api import Game, HouseRuleError, Rules
from simulator.engine.native import compiler
from tests.engine.helpers import built_in, columns_of, plain, play
from tests.house_rules.helpers import rule_in

POINTS = "def points(table, side):\n    "
ALLOWED = "def allowed(table, move):\n    "


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        (POINTS + "return (1", 2, "was never closed"),
        ("import os\n" + POINTS + "return 0", 1, "can import nothing but math"),
        (POINTS + "return len(open('x').read())", 2, "open cannot be used in a rule"),
        (POINTS + "return bonus", 2, "bonus is not defined"),
        (POINTS + "table.turn = 3", 2, "can read the table but not change it"),
        (POINTS + "return table._seen.now.turn", 2, "_seen is private"),
        ("n = 0\n" + POINTS + "global n", 3, "remembers nothing"),
        (POINTS + "return 0\ndef allow(table, move): pass", 3, "did you mean allowed"),
        (POINTS + "return 0\n" + POINTS + "return 1", 3, "must be defined once"),
        ("def points(table): return 0", 1, "points must take (table, side)"),
        ("def points(table, side, bonus): return 0", 1, "bonus needs a plain number"),
        ("def points(t, s, n=1): return 0\ndef allowed(t, m, n=2): return 1", 1, "another default"),
        ("N = 1", None, "it has none of allowed(table, move), points(table, side)"),
        (POINTS + "return 0\ndef bonus(table): return 1", 3, "bonus would never be called"),
        ("def game_over(): return True", 1, "game_over must take (table)"),
        ("N = 1 // 0\n" + POINTS + "return N", 1, "ZeroDivisionError"),
        (POINTS + "x = 1\n    return table.trun", 3, "of the table 'trun'; did you mean 'turn'?"),
        (ALLOWED + "return table.hand", 2, "of the table 'hand'; choose from area, area_count"),
        (ALLOWED + "return move.face", 2, "of the move 'face'; choose from pieces, seat"),
        (POINTS + "return table.smarties + 1", 2, "smarties is a function, so it needs brackets"),
        (POINTS + "return table.turn()", 2, "calls something that is not a function"),
        (POINTS + "return table.kind_at(1)", 2, "the wrong arguments"),
        (POINTS + "return side + 'a'", 2, "there is no add(int, str)"),
        (ALLOWED + "move.pieces[0] = 1\n    return True", 2, "a tuple cannot be changed"),
        ("A = {1: 2}\ndef f(n):\n    return A[n]\n" + POINTS + "return f(side)", 3, "use a tuple"),
        (POINTS + "if n := table.area(1): return n\n    return 0", 2, "uses :="),
        (POINTS + "return len(f'{side:3d}')", 2, "compiled code cannot do this"),
    ],
)
def test_a_rule_that_cannot_be_compiled_gets_its_line_and_a_reason(tmp_path, text, line, reason):
    path = rule_in(tmp_path, text)
    with pytest.raises(BadInputError) as refused:
        Game(Rules(house_rules=[path]))
    message = str(refused.value)
    assert message.startswith(f"house rule {path}{f', line {line}' if line else ''}: ")
    assert reason in message
    assert not re.search(r"\n|(?i:numba|nopython)", message.replace(path, ""))


ORDINARY = """
import math

WORTHS = [[0, 1], [2, 3]]
LIMIT = 3

def many(move, kind):
    return move.pieces.count(kind) > 2

def allowed(table, move, *, limit=LIMIT, reach=7.5, strict=False):
    if any(many(move, kind) for kind in (1, 2)) and math.sqrt(move.x**2 + move.y**2) > reach:
        return False
    return sum(kind == 3 for kind in move.pieces) < limit or not strict

def points(table, side, kinds=(1, 2)):
    return WORTHS[side][table.turn % 2] + max([table.area(kind) for kind in kinds]) // 2 * 1.0

if __name__ == "__main__":
    import os
"""


def test_ordinary_python_compiles_and_another_value_compiles_nothing(tmp_path, monkeypatch):
    path = rule_in(tmp_path, ORDINARY)
    first = play([built_in("greedy")], 2, Rules(house_rules=[f"{path}:reach=3,strict=yes"]))
    monkeypatch.setattr(compiler.Compiled, "load", None)
    monkeypatch.setattr("simulator.bots.match.play.prepare_engine", lambda: None)
    second = play([built_in("greedy")], 2, Rules(house_rules=[f"{path}:reach=99"]))
    assert first.seats.house_forbade.all() and not second.seats.house_forbade.any()
    monkeypatch.setenv("SCHOKOLY_UNCOMPILED_RULES", "1")
    again = play([built_in("greedy")], 2, Rules(house_rules=[f"{path}:reach=3,strict=yes"]))
    assert columns_of(again) == columns_of(first)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rule_is_the_same_however_it_was_saved(tmp_path, encoding):
    text = '"""Für zwei Flächen."""\n' + POINTS + "return 1\n"
    usual = Rules(house_rules=[rule_in(tmp_path, text)])
    (tmp_path / "mine.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert Rules(house_rules=[tmp_path / "mine.py"]) == usual


FAILING = """
def allowed(table, move, how=0):
    if table.turn == 9 and how == 1:
        return 1 // (table.turn - 9) > 0
    if table.turn == 9 and how == 2:
        return table.smarties(7) > 0
    if table.turn == 9 and how == 3:
        return 2
    if table.turn != 9 or how != 4:
        return True

def points(table, side, how=0):
    if table.turn == 9 and 5 <= how <= 7:
        return (0.5, 1001.0, 1e300 * 1e300)[how - 5]
    if how == 8 and table.turn == 9 and table.stacked(9):
        raise KeyError("no")
    return 0
"""


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        (1, r"ZeroDivisionError: .*mine.py, line 4\)"),
        (2, r"table.smarties takes a seat .*line 6\)"),
        (3, "allowed returned 2, and must return True or False"),
        (4, "allowed returned None"),
        (5, "points returned 0.5, and must return a whole number"),
        (6, "points returned 1001.0, .* within ±1,000"),
        (7, "points returned inf"),
    ],
)
def test_a_failing_rule_stops_the_run_and_no_bot_forfeits(tmp_path, how, cause):
    rules = Rules(house_rules=[f"{rule_in(tmp_path, FAILING)}:how={how}"])
    for bot in ("random", "expert"):
        with pytest.raises(HouseRuleError, match=f"mine:how={how} .* turn 9 of game 0: .*{cause}"):
            play([built_in(bot)], 3, rules)
    with pytest.raises(HouseRuleError, match=cause):
        Game(rules).play_out(random.Random(1))


def test_a_bot_cannot_hide_a_rules_failure(tmp_path):
    def choose(view, moves, rng):
        try:
            view.scores_after(moves)
        except Exception:
            return moves[0]
        return moves[0]

    rules = Rules(house_rules=[f"{rule_in(tmp_path, FAILING)}:how=8"])
    with pytest.raises(HouseRuleError, match="turn 9 of game 0: KeyError"):
        play([plain(choose=choose)], 1, rules)
