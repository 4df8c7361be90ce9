"""`master` against itself as a release had it. Give a commit, by default that of 0.1.0."""

import hashlib
import importlib
import io
import re
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

from simulator.api import Rules
from simulator.bots.match.strategy import Player, Strategy
from simulator.engine.native import checks
from simulator.learning.known_fits import known_fit
from tests.engine.helpers import built_in
from tests.strategies.duels import SEED, duel

RELEASE = "c3032f0"
FITS, GAMES_PER_FIT = 8, 200


def released(name, commit=RELEASE, **parameters):
    """A built-in bot from this repository's history, compiled without checks as today's are."""
    archive = subprocess.check_output(
        ["git", "archive", commit, "strategies"], cwd=Path(__file__).parents[1]
    )
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        package = Path(folder, f"strategies_{commit}")
        package.mkdir()
        for member in (member for member in tar if member.isfile()):
            text = tar.extractfile(member).read().decode()
            text = re.sub(r"(?m)^from strategies\b", f"from {package.name}", text)
            (package / Path(member.name).name).write_text(text, encoding="utf-8")
        with (
            mock.patch.object(sys, "path", [folder, *sys.path]),
            mock.patch.object(checks, "STRATEGIES", package),
        ):
            module = importlib.import_module(f"{package.name}.{name}")
            strategy = Strategy(module, hashlib.sha256(archive).hexdigest())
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
