"""What turn orders and house rules cost, on one core: medians of interleaved rounds."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import baseline
from benchmarks.engine import BASELINE_GAMES, ROUNDS, self_play_rate
from simulator.authoring.starters import write_starter
from simulator.game.rules import Rules
from tests.engine.helpers import built_in

GAMES = {"random": 600, "greedy": 100, "expert": 8}
BY_FACE = "def allowed(table, move):\n    return move.pieces[0] != 1 or move.x % 4 > 0\n"
COMPILE = """
import sys, time
from simulator.api import Rules
from simulator.game.house import house_of
for parameters in ("", ":bonus=1"):
    began = time.perf_counter()
    house_of(Rules(house_rules=[sys.argv[1] + parameters]).house_rules)
    print(time.perf_counter() - began)
"""


def shares(label, rules):
    figures = []
    for name, games in GAMES.items():
        bot = built_in(name)
        self_play_rate(bot, 1, rules)
        share = median(
            self_play_rate(bot, games, rules, seed) / self_play_rate(bot, games, seed=seed)
            for seed in range(ROUNDS // 2)
        )
        figures.append(f"{name} {share:.2f}")
    against_c = median(
        self_play_rate(built_in("greedy"), GAMES["greedy"], rules, seed)
        / baseline.rate("greedy", "greedy", BASELINE_GAMES["greedy"])
        for seed in range(9)
    )
    print(
        f"{label}: {', '.join(figures)} of their usual rates; greedy {against_c:.2f} × the baseline"
    )


def main():
    shares("snake", Rules(turn_order="snake"))
    for rule in ("calm_finish", "stack_cooldown", "small_table", "smartie_bonus", "more_areas"):
        shares(rule, Rules(house_rules=[rule]))
    with tempfile.TemporaryDirectory() as folder:
        (by_face := Path(folder, "by_face.py")).write_text(BY_FACE)
        shares("a rule that forbids by the pieces", Rules(house_rules=[by_face]))
        starter, _ = write_starter(f"{folder}/starter", "house rule")  # its text names the folder
        printed = subprocess.check_output([sys.executable, "-c", COMPILE, starter], text=True)
    first, again = map(float, printed.split())
    print(
        f"a new rule with both functions compiles in {first:.1f} s; another value in {again:.4f} s"
    )


if __name__ == "__main__":
    main()
