"""`expert` and `master` against themselves in a commit that you give, by default that of 0.1.0."""

import hashlib
import importlib
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest import mock

import numpy as np

from benchmarks.release import RELEASE, source_of
from simulator.api import Rules
from simulator.bots.match.strategy import Player, Strategy
from simulator.engine.native import checks
from simulator.game.fitting import rules_for_fitting
from simulator.learning.known_fits import known_fit
from tests.engine.helpers import built_in
from tests.strategies.duels import SEED, duel

FITS = 8
#: Each bot, the number of players, and the games for each fit.
DUELS = [("expert", 2, 1000), ("expert", 3, 999), ("expert", 4, 1000), ("master", 2, 200)]


def released(name, commit=RELEASE, **parameters):
    """A built-in bot from this repository's history, compiled without checks as today's are."""
    with source_of(commit) as folder:
        package = (folder / "strategies").rename(folder / f"strategies_{commit}")
        digest = hashlib.sha256()
        for file in sorted(package.iterdir()):
            text = re.sub(
                r"(?m)^from strategies\b", f"from {package.name}", file.read_text("utf-8")
            )
            file.write_text(text, encoding="utf-8")
            digest.update(text.encode())
        with (
            mock.patch.object(sys, "path", [*sys.path, str(folder)]),
            mock.patch.object(checks, "STRATEGIES", package),
        ):
            module = importlib.import_module(f"{package.name}.{name}")
            strategy = Strategy(module, digest.hexdigest())
            strategy.prepare()
    return Player(name, strategy, parameters)


def one_fit(name, players, games, number):
    rules = Rules(players=players)
    today = built_in(name)._replace(learnt=known_fit(rules_for_fitting(rules), number).weights)
    return duel(today, released(name, *sys.argv[1:2]), games, rules, seed=SEED + number)


def main():
    print("Goals: master takes 0.55 at equal time, and expert is no weaker.")
    for name, players, games in DUELS:
        with ProcessPoolExecutor() as pool:  # a process can import only one of the release's bots
            outcomes = list(pool.map(partial(one_fit, name, players, games), range(FITS)))
        result, error, margin, _, time_share = np.transpose(outcomes)
        print(
            f"{name} against the release's, {players} players: {result.mean():.3f} ± "
            f"{np.hypot.reduce(error) / FITS:.3f}, margin {margin.mean():+.1f}, "
            f"{FITS * games:,} games, {time_share.mean():.2f} × its time",
            flush=True,
        )


if __name__ == "__main__":
    main()
