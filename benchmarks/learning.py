"""What learning gains at its whole budget, and what it costs, against `expert:learn=false`."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor

from simulator.game.fitting import rules_for_fitting
from simulator.game.house_rules import SHIPPED_DIGESTS
from simulator.game.rules import Rules
from simulator.learning.fitting import estimate_seconds, fit_weights
from simulator.learning.self_play import play_game
from simulator.tournament.learning import run_fits
from simulator.workers.pool import Workers
from tests.engine.helpers import built_in, play
from tests.strategies.duels import SEED, duel

FOUR = {"stack_match": "beneath", "stack_min_tiles": 4, "hand_size": 2, "half_offsets": False}
CALM = {"house_rules": ["calm_finish"]}
#: The settings, the effort, and the games of each measurement.
GOALS = [
    (CALM, 1, 8000),
    (CALM, 4, 8000),
    ({"house_rules": ["calm_finish:turns=8"]}, 1, 2000),
    (FOUR, 1, 2000),
]
SHIPPED_RULES = [
    (each | {"players": players}, 1, 600)
    for players in (2, 3, 4)
    for each in ({"turn_order": "snake"}, *({"house_rules": [rule]} for rule in SHIPPED_DIGESTS))
]


def line(row):
    settings, effort, games = row
    rules, expert = Rules(**settings), built_in("expert")
    play_game.load()
    estimate_seconds(rules)  # compiling is no part of a fit
    began = time.process_time()
    with Workers(0) as here:
        _, learnt = next(run_fits(here, {0: fit_weights(rules_for_fitting(rules), 1, effort)}))
    seconds, taught = time.process_time() - began, expert._replace(learnt=learnt.weights)
    outcome = duel(taught, expert, games, rules)
    firsts = play([taught], games, rules, SEED).seats.result[:: rules.players]
    return (
        f"{settings}, effort {effort}: {seconds:.0f} CPU-s, {'' if learnt.settled else 'not '}"
        f"settled; {outcome.result:.3f} ± {outcome.error:.3f}; the first seat then has "
        f"{firsts.mean():.3f} ± {1.96 * firsts.std() / games**0.5:.3f}"
    )


def main():
    rows = GOALS if sys.argv[1:] == ["goals"] else GOALS + SHIPPED_RULES
    with ProcessPoolExecutor() as pool:
        for text in pool.map(line, rows):
            print(text, flush=True)


if __name__ == "__main__":
    main()
