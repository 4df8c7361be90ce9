"""Whether findings hold for the rules and not for a lucky fit. Name parts to run only those."""

import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

import simulator
from simulator.analysis.metrics import HEADLINE, METRICS
from simulator.game.house_rules import SHIPPED_DIGESTS
from simulator.game.rules import Rules
from simulator.learning.challengers import challengers_of
from simulator.learning.fitting import estimate_seconds, fit_weights
from simulator.records.fits import fits_of
from simulator.tournament import fits as run_fits
from tests.analysis.made_up import measured
from tests.engine.helpers import built_in, play
from tests.learning.payoffs import PAYOFFS, wordings
from tests.strategies.duels import SEED, duel

RULE = "calm_finish"
POOL, GAMES_PER_FIT = 32, 4000
SWEEPS, SWEEP_GAMES = 24, 3000
PLACEBO = "def allowed(table, move):\n    return True\n"
SWING = (
    "def points(table, side):\n    return 1000 if table.area(table.colour(side)) % 2 else -1000\n"
)


def in_parallel(function, items):
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(function, items))


def timed_fit(rules, number, effort=1):
    estimate_seconds(rules, effort)  # compiling is no part of a fit
    began = time.process_time()
    return fit_weights(rules, number, effort), time.process_time() - began


def expert_with(weights, name="learnt"):
    return built_in("expert")._replace(name=name, learnt=weights)


def first_seat(fit, games, rules=None, seed=SEED):
    rules = rules or Rules(house_rules=[RULE])
    return play([expert_with(fit.weights)], games, rules, seed).seats.result[:: rules.players]


def with_results(number, effort=1):
    fit, seconds = timed_fit(Rules(house_rules=[RULE]), number, effort)
    return fit, seconds, first_seat(fit, GAMES_PER_FIT, seed=SEED + number)


def run_with(fits, out, house_rules, games, seed):
    """An ordinary run, which finds these fits as if in the cache."""
    with mock.patch.object(run_fits, "known_fit", lambda rules, number: fits[number]):
        keys = {"bots": ["expert"], "rules": {"house_rules": house_rules}, "progress": False}
        return simulator.run(**keys, games=games, seed=seed, workers=0, out=out)


def placebo_sweep(pool, number):
    """The p-values and stars of a rule that changes nothing, on other fits and other deals."""
    fits = [pool[index] for index in np.random.default_rng(number).permutation(len(pool))]
    with tempfile.TemporaryDirectory() as name:
        (placebo := Path(name, "placebo.py")).write_text(PLACEBO, encoding="utf-8")
        base, other = Path(name, "base"), Path(name, "other")
        run_with(fits[:8], base, [RULE], SWEEP_GAMES, 2 * number)
        run_with(fits[8:], other, [RULE, str(placebo)], SWEEP_GAMES, 2 * number + 1)
        table = simulator.open_run(base, other).balance(HEADLINE).filter(variant=1)
    return table.select("p_value", "significant", sweep=pl.lit(number))


def coverage(results, games, trials=1000):
    """How often the interval holds the pool's mean, with fits and games drawn from the pool."""
    rng, fits, covered = np.random.default_rng(games), fits_of(np.arange(games), None), 0
    for _ in range(trials):
        chosen = rng.integers(len(results), size=fits.max() + 1)[fits]
        first = results[chosen, rng.integers(results.shape[1], size=games)]
        sums = measured([METRICS["first_seat_result"]], np.c_[first, 1 - first][:, None], fits=fits)
        _, low, high = sums.figures()["first_seat_result"].interval()
        covered += low[0] <= results.mean() <= high[0]
    return covered / trials


def spread():
    fits, seconds, results = zip(*in_parallel(with_results, range(POOL)), strict=True)
    results, means = np.array(results), np.mean(results, axis=1)
    beyond_noise = np.sqrt(max(means.var(ddof=1) - results.var() / GAMES_PER_FIT, 0))
    print(f"{RULE}, {POOL} fits: first seat {means.mean():.3f}, deviation {beyond_noise:.4f}")
    print(f"8 fits take {8 * np.mean(seconds):.0f} CPU-s (goal 60)")
    with tempfile.TemporaryDirectory() as out:
        row = run_with(fits, out, [RULE], 20_000, 1).balance("first_seat_result").row(0, named=True)
    arm = max(row["high"] - row["value"], row["value"] - row["low"])
    print(f"at 20,000 games: {row['value']:.3f} ± {arm:.3f} (goal ± 0.02)")
    sizes = (6000, 100_000)
    for games, share in zip(sizes, in_parallel(partial(coverage, results), sizes), strict=True):
        print(f"coverage at {games:,} games: {share:.1%} (goal 93%)", flush=True)

    table = pl.concat(in_parallel(partial(placebo_sweep, fits), range(SWEEPS)))
    starred, small = table.filter("significant")["sweep"].n_unique(), table["p_value"] < 0.05
    print(f"sweeps with a false star: {starred} of {SWEEPS} (goal 5%)")
    print(f"p-values under 0.05: {small.sum()} of {len(small)}", flush=True)

    longer = in_parallel(partial(with_results, effort=4), range(POOL, POOL + 10))
    long_means = np.array([each.mean() for _, _, each in longer])
    error = 2.2 * np.hypot(*(m.std(ddof=1) / len(m) ** 0.5 for m in (means, long_means)))
    shift = long_means.mean() - means.mean()
    print(f"fits four times as long: {shift:+.3f} ± {error:.3f} (goal under 0.01)")


def best_challenger(fit, rules):
    """The challenger that does best on fresh deals. Only the close ones get many games."""
    challengers = {
        name: expert_with(w, name) for name, w in challengers_of(fit.weights, rules).items()
    }
    challengers |= {
        "stack=false,secure=false": built_in("expert", stack=False, secure=False)._replace(
            learnt=fit.weights
        ),
        "stack=false,secure=false,learn=false": built_in("expert", stack=False, secure=False),
        "secure=false": built_in("expert", secure=False)._replace(learnt=fit.weights),
        "learn=false": built_in("expert"),
        "thrifty": built_in("thrifty"),
    }
    champion = expert_with(fit.weights)
    close = [
        name for name, bot in challengers.items() if duel(bot, champion, 80, rules, 1).result > 0.36
    ]
    results = {name: duel(challengers[name], champion, 1000, rules) for name in close}
    best = max(results, key=lambda name: results[name].result, default=None)
    return (
        f"{best} {results[best].result:.3f} ± {results[best].error:.3f}"
        if best
        else "none is close"
    )


def examined(name):
    with tempfile.TemporaryDirectory() as folder:
        if name in SHIPPED_DIGESTS:
            both = [Rules(house_rules=[name])]
        elif name in PAYOFFS:
            both = wordings(Path(folder), name)
        else:
            (path := Path(folder, "swing.py")).write_text(SWING, encoding="utf-8")
            both = [Rules(house_rules=[str(path)], unplayed_tiles=36)]
    # Fits with one number would be the very same for both wordings, so each has its own.
    fits, seconds = zip(*map(timed_fit, both, range(2)), strict=True)
    text = (
        f"{name}: {seconds[0]:.0f} CPU-s a fit; best challenger {best_challenger(fits[0], both[0])}"
    )
    if len(both) == 2:
        met = duel(*(expert_with(fit.weights, str(n)) for n, fit in enumerate(fits)), 1000, both[0])
        seats = (f"{first_seat(f, 1000, r).mean():.3f}" for f, r in zip(fits, both, strict=True))
        text += f"; wordings {met.result:.3f} ± {met.error:.3f}, first seats {' and '.join(seats)}"
    return text


def challengers():
    print("Goals: no challenger above 0.55, and two wordings from 0.45 to 0.55.")
    print(*in_parallel(examined, [*PAYOFFS, *SHIPPED_DIGESTS, "swing"]), sep="\n")


def mastered(rule_and_players):
    name, players = rule_and_players
    rules = Rules(house_rules=[name], players=players)
    fit, seconds = timed_fit(rules, 0)
    master = built_in("master")._replace(learnt=fit.weights)
    met = duel(master, expert_with(fit.weights), 120, rules)
    best = max(fit.challengers, key=fit.challengers.get)
    return (
        f"{name}, {players} players: {seconds:.0f} CPU-s; beaten by {fit.beaten_by}; the best "
        f"challenger {fit.challengers[best]:.2f}, {best}; master {met.result:.2f} ± {met.error:.2f}"
    )


def effects():
    print("Goals: no fit is beaten, and master beats expert.")
    names = [
        "leader_begins",
        "leader_begins:rounds=1",
        "target_score",
        "smartie_back",
        "upper_level",
    ]
    print(*in_parallel(mastered, [(name, n) for n in (2, 3, 4) for name in names]), sep="\n")


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would count as the fits' time
    for part in (spread, challengers, effects):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()


if __name__ == "__main__":
    main()
