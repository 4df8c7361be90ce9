"""A compiled house rule means what its Python means, or is refused by its line."""

import os
import random
import signal
import threading

import pytest

from simulator import BadInputError
from simulator.api import Game, HouseRuleError, Rules
from simulator.game import house
from tests.house_rules.helpers import rule_in

#: Each is a value that Numba alone would get wrong for some of n = 0 to 5, or a neighbour of one.
EXPRESSIONS = """
(n + 2) ** 30 % 997
pow(n + 7, 40) % 991
2 ** (n - 3) * 8
(-8.0 * n) ** 0.5 == 0
(BIG + n + BIG) % 983
(-BIG - n - BIG) % 977
BIG * n % 971
(-BIG - BIG) // (n - 1) % 967
abs(-BIG - BIG + n) % 953
-(-BIG - BIG + n) % 947
sum([BIG, BIG, n]) % 941
sum([0.1] * (n + 6)) == 1.0
(1 << 61 + n) % 937
(n << n - 2) + (1000 >> 62 + n) + (n >> 4 - n)
(BIG + 1) / (BIG - 1023 + n) == 1.0
(BIG + n if n > 1 else 0.5) % 7 > 2
~(n > 2) + -(n > 1) + abs(n > 0) + ((n > 1) + (n > 0))
int(1e19 * n) % 929
round(n + 0.5) + round(1e19 * n) % 919
math.floor(1e19 * n) % 911 + math.ceil(n / 2)
root(n - 2) > 1
math.log(n) < 0
math.exp(200 * n) > 1
divmod(-7, n - 2)[0] + divmod(7.5, n - 7)[1] * 2
[1, 2, 3][n] + (1, 2, 3)[n - 4]
max([k for k in range(n)])
(n + 0.5) in (1, 2)
min(math.inf, n) + 1.1**n // 1
""".strip().splitlines()
STATEMENTS = [
    "if n % 2:\n    bonus = 5\nreturn bonus",
    "for k in range(n - 1):\n    pass\nreturn k",
    "if n > 1:\n    total = 1\ntotal += 1\nreturn total",
    "if n > 2:\n    late = 3\nreturn sum(late for _ in range(2))",
    "if n > 2:\n    best = 3\nreturn 1 if n > 2 and best > 2 else 0",
    "grown = 3\nfor _ in range(n + 3):\n    grown *= grown\nreturn grown % 907",
    "rows, at = [[BIG], [1]], [1, 0]\nrows[at.pop()][0] *= n\nreturn rows[0][0] % 887 + len(at)",
    "ks = [1, 2]\nreturn (n + 0.5) in ks",
    "seen = set([n])\nseen.add(2)\nreturn len(seen) + (3 in seen) + sorted(seen)[0]",
]


def outcome(path, case, n):
    """Return the points that a case gives, or its error."""
    game = Game(Rules(house_rules=[f"{path}:case={case},n={n}"]))
    try:
        game.play(game.moves()[0])
    except HouseRuleError as error:
        return error.cause
    return game.house_points[0]


@pytest.mark.slow
def test_values_and_errors_are_pythons(tmp_path, monkeypatch):
    bodies = [f"return {each}" for each in EXPRESSIONS] + STATEMENTS
    text = "import math\nfrom math import sqrt as root\nBIG = 2**62\n"
    for case, body in enumerate(bodies):
        text += f"def case_{case}(n):\n    {body.replace(chr(10), chr(10) + '    ')}\n"
    text += "def points(table, side, case=0, n=0):\n"
    text += "".join(f"    if case == {i}: return case_{i}(n)\n" for i in range(len(bodies)))
    path = rule_in(tmp_path, text)
    cases = [(case, n) for case in range(len(bodies)) for n in range(6)]
    compiled = {(bodies[case], n): outcome(path, case, n) for case, n in cases}
    monkeypatch.setenv("SCHOKOLY_UNCOMPILED_RULES", "1")
    assert compiled == {(bodies[case], n): outcome(path, case, n) for case, n in cases}
    assert compiled["return (n + 2) ** 30 % 997", 5] == 7**30 % 997
    assert "UnboundLocalError" in compiled[STATEMENTS[0], 2]


def test_ordinary_arithmetic_needs_no_python(tmp_path, monkeypatch):
    text = """
import math
def points(table, side):
    best = math.inf
    for k in range(table.turn + 1):
        best = min(best, abs(k - 9) ** 2 // 3 + (k << 2) % 5 + round(math.sqrt(k) / 2))
    return int(best) - k + sum(table.stacked(turn) for turn in range(k))
"""
    monkeypatch.setattr(house, "_call_in_python", lambda *arguments: pytest.fail("it was slow"))
    game = Game(Rules(house_rules=[rule_in(tmp_path, text)]))
    game.play_out(random.Random(1), greedy=True)
    assert game.over and game.house_points[0] < 0


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("for k in range(side / 2): return k\n    return 0", "cut a fraction off"),
        ("sums = [0, 0]; sums[side] += 0.5\n    return sums[0] > 0", "cut a fraction off"),
        ("seen = [False]; seen[0] = side + 2\n    return seen[0]", "cut a fraction off"),
        ("for k in {side, 9, 17}: return k\n    return 0", "set has another order"),
        ("return list({side, 9, 17})[0]", "set has another order"),
        ("return {side, 9, 17}.pop()", "set has another order"),
        ("return (side, 1) == PAIR", "cannot tell the lists at the top from tuples"),
        ("return (side, 1) in (PAIR, PAIR)", "cannot tell the lists at the top from tuples"),
        ("ks = (k for k in range(3))\n    return sum(ks) + sum(ks)", "a generator can only"),
        ("return round(side + 0.675, 2) > 0.675", "rounds to digits"),
        ("return len(str(side / 3))", "cannot do this with text"),
        ("return side is True", "use =="),
        ("return side < 18446744073709551615", "within ±2**63"),
        ("try: return 2**side\n    except Exception: return 0", "uses try"),
    ],
)
def test_what_would_differ_is_refused_by_its_line(tmp_path, body, reason):
    path = rule_in(tmp_path, f"PAIR = [0, 1]\ndef points(table, side):\n    {body}")
    with pytest.raises(BadInputError) as refused:
        Game(Rules(house_rules=[path]))
    assert f"{path}, line 3: " in str(refused.value) and reason in str(refused.value)


def test_a_function_may_not_call_itself(tmp_path):
    text = "def f(n): return g(n)\ndef g(n): return f(n)\ndef points(table, side): return f(side)"
    with pytest.raises(BadInputError, match="line 1: f calls itself"):
        Game(Rules(house_rules=[rule_in(tmp_path, text)]))


def test_ctrl_c_stops_a_rule_that_loops(tmp_path):
    text = "def points(table, side):\n    while side == 0:\n        pass\n    return 0"
    game = Game(Rules(house_rules=[rule_in(tmp_path, text)]))
    move, usual = game.moves()[0], signal.signal(signal.SIGINT, signal.default_int_handler)
    Game().play(move)  # so that nothing is left to compile
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            game.play(move)
    finally:
        signal.signal(signal.SIGINT, usual)
