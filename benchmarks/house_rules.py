"""What turn orders and house rules cost, on one core: medians of interleaved rounds.

Goals: `greedy` keeps 0.25 of its rate under every shipped rule, and `expert` under the square.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.engine import ROUNDS
from simulator.authoring.starters import write_starter
from simulator.game.house_rules import SHIPPED_DIGESTS
from simulator.game.rules import Rules
from simulator.learning.challengers import challengers_of
from simulator.learning.evaluation import weights
from tests.engine.helpers import built_in, play
from tests.strategies.duels import duel

GAMES = {"random": 600, "greedy": 100, "expert": 8}
BY_FACE = "def allowed(table, move):\n    return move.pieces[0] != 1 or move.x % 4 > 0\n"
#: A rule that looks at every cell: six points for a solid square of nine pieces.
BAR = """
def is_solid(table, kind, left, top):
    for y in range(top, top + 3):
        for x in range(left, left + 3):
            if table.kind_at(x, y) != kind:
                return False
    return True

def points(table, side):
    for y in range(table.top, table.bottom + 1):
        for x in range(table.left, table.right + 1):
            if is_solid(table, table.colour(side), x, y):
                return 6
    return 0
"""
COMPILE = """
import sys, time
from simulator.api import Rules
from simulator.game.house import house_of
for parameters in ("", ":bonus=1"):
    began = time.perf_counter()
    house_of(Rules(house_rules=[sys.argv[1] + parameters]).house_rules)
    print(time.perf_counter() - began)
"""


def turns_a_second(bot, games, rules, seed):
    """Turns are counted, and not games, since a rule may shorten those."""
    began = time.thread_time()
    turns = len(play([bot], games, rules, seed).moves.turn)
    return turns / (time.thread_time() - began)


def shares(label, rules):
    figures = []
    for name, games in GAMES.items():
        bot = built_in(name)
        turns_a_second(bot, 1, rules, 0)
        share = median(
            turns_a_second(bot, games, rules, seed) / turns_a_second(bot, games, Rules(), seed)
            for seed in range(ROUNDS // 2)
        )
        figures.append(f"{name} {share:.2f}")
    print(f"{label}: {', '.join(figures)} of their usual rates", flush=True)


def cost_of_sparing(rules):
    """How `expert` does against a copy that asks the rule about every placement."""
    fit = weights.starting_fit(rules)
    thorough = challengers_of(fit, rules)["asks the rules about every placement"]
    met = duel(
        built_in("expert"), built_in("expert")._replace(name="all", learnt=thorough), 3000, rules
    )
    print(f"expert against one that asks everywhere: {met.result:.3f} ± {met.error:.3f}")


def main():
    shares("snake", Rules(turn_order="snake"))
    for rule in SHIPPED_DIGESTS:
        shares(rule, Rules(house_rules=[rule]))
    with tempfile.TemporaryDirectory() as folder:
        (by_face := Path(folder, "by_face.py")).write_text(BY_FACE)
        shares("a rule that forbids by the pieces", Rules(house_rules=[by_face]))
        (bar := Path(folder, "bar.py")).write_text(BAR)
        shares("a bonus for a solid square", Rules(house_rules=[bar]))
        cost_of_sparing(Rules(house_rules=[bar]))
        bar.write_text(BAR.replace("top + 3", "top + 2"))
        print("the same for a bar of 3 × 2, which is earned far more often:")
        cost_of_sparing(Rules(house_rules=[bar]))
        starter, _ = write_starter(f"{folder}/starter", "house rule")  # its text names the folder
        printed = subprocess.check_output([sys.executable, "-c", COMPILE, starter], text=True)
    first, again = map(float, printed.split())
    print(
        f"a new rule with both functions compiles in {first:.1f} s; another value in {again:.4f} s"
    )


if __name__ == "__main__":
    main()
