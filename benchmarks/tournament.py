"""`schokoly run` and `sweep` on Ray with every move written, beside the C baseline.

Start-up is left out: each pool has played before it is timed. A ratio is taken within a round,
and a figure is the median of the rounds.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from benchmarks import baseline
from benchmarks.analysis import schokoly
from benchmarks.footprint import THREE
from simulator.config.loading import Overrides, load_config
from simulator.paths import location
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import resolve_variants
from simulator.workers.pool import Workers

ROUNDS = 21
RANDOM = "random:secure=0"  # as the baseline plays it
GAMES = {RANDOM: 100_000, "greedy": 40_000}
BASELINE_GAMES = {RANDOM: 30_000, "greedy": 2_500}
#: A handicap changes nothing about the cost of a game.
THOUSAND_VARIANTS = f"sweep.rules.handicap={[[points, 0] for points in range(1000)]}"


def run_rate(pool, bot, games, *settings, out=None):
    """Games a second, from making the folder to closing it."""
    given = Overrides(bots=[bot], games=games, seed=1, settings=settings)
    config = load_config(None, given, default_schedule="self-play")
    variants = resolve_variants(config)
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        path = location(out or folder)
        with Tournament.begin(pool, path, config, variants, command="sweep") as tournament:
            tournament.play()
        return tournament.games_held / (time.perf_counter() - began)


def baseline_rate(bot, processes=1):
    name = bot.partition(":")[0]
    with ThreadPoolExecutor(processes) as threads:
        rates = [
            threads.submit(baseline.rate, name, name, BASELINE_GAMES[bot]) for _ in range(processes)
        ]
    return sum(rate.result() for rate in rates)


def one_round(one, two, bot):
    """Our rate and the baseline's on one core, and what each gains from a second."""
    before = baseline_rate(bot)
    ours = run_rate(one, bot, GAMES[bot])
    theirs = (before + baseline_rate(bot)) / 2
    before = baseline_rate(bot, processes=2)
    gain = run_rate(two, bot, 2 * GAMES[bot]) / ours
    their_gain = (before + baseline_rate(bot, processes=2)) / 2 / theirs
    return ours, theirs, ours / theirs, gain, their_gain, gain / their_gain


def sweep_round(pool):
    before = run_rate(pool, RANDOM, GAMES[RANDOM])
    swept = run_rate(pool, RANDOM, 1000, THOUSAND_VARIANTS)
    return swept, 2 * swept / (before + run_rate(pool, RANDOM, GAMES[RANDOM]))


def small_run_seconds():
    with tempfile.TemporaryDirectory() as folder:
        return schokoly("run", *THREE, "--games", 100, "--out", folder)[0]


def main():
    with Workers(1) as one, Workers(2) as two:
        for pool in (one, two):
            for bot, games in GAMES.items():
                run_rate(pool, bot, games // 2)
        for bot, goal in ((RANDOM, 2.1), ("greedy", 9)):
            rounds = [one_round(one, two, bot) for _ in range(ROUNDS)]
            ours, theirs, ratio, gain, their_gain, share = map(median, zip(*rounds, strict=True))
            low, _, high = quantiles(figures[-1] for figures in rounds)
            print(
                f"run, one Ray worker, {bot}: {ours:,.0f} games/s, "
                f"{ratio:.2f} × the baseline's {theirs:,.0f} (goal {goal} ×)\n"
                f"two workers against one, {bot}: {gain:.2f} ×, {share:.0%} of the baseline's "
                f"{their_gain:.2f} × (goal 90%); quartiles {low:.0%} and {high:.0%}"
            )
        swept, share = map(median, zip(*(sweep_round(one) for _ in range(3)), strict=True))
    print(
        f"1,000 variants of 1,000 games, {RANDOM}: {swept:,.0f} games/s, "
        f"{share:.2f} of one variant's rate (goal 0.8)"
    )
    seconds = median(small_run_seconds() for _ in range(5))
    print(f"a run of 100 games, leaderboard included: {seconds:.2f} s (goal 3 s)")


if __name__ == "__main__":
    main()
