"""`master` against itself as a release had it. Give a commit, by default that of 0.1.0."""

import hashlib
import importlib
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np

from benchmarks.release import RELEASE, source_of
from simulator.api import Rules
from simulator.bots.match.strategy import Player, Strategy
from simulator.engine.native import checks
from simulator.learning.known_fits import known_fit
from tests.engine.helpers import built_in
from tests.strategies.duels import SEED, duel

FITS, GAMES_PER_FIT = 8, 200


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


def one_fit(number):
    today = built_in("master")._replace(learnt=known_fit(Rules(), number).weights)
    return duel(today, released("master", *sys.argv[1:2]), GAMES_PER_FIT, seed=SEED + number)


def main():
    with ProcessPoolExecutor() as pool:
        result, error, margin, _, time_share = np.transpose(list(pool.map(one_fit, range(FITS))))
    print(
        f"master against the release's: {result.mean():.3f} ± {np.hypot.reduce(error) / FITS:.3f}, "
        f"margin {margin.mean():+.1f}, {FITS * GAMES_PER_FIT:,} games, "
        f"{time_share.mean():.2f} × its time (goal 0.55 at equal time)"
    )


if __name__ == "__main__":
    main()
