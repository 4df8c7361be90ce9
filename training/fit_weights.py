"""Refit strategies/weights.json, as a run with `learn` would but for four times as long.

    python -m training.fit_weights [PROFILE...]

It fits the given profiles, such as "3 players", or else all of them. Each fit starts from the
weights now in the file, so running it again gives other weights, and changes the games of `casual`,
`expert`, `mcts` and `master`.
"""

import json
import re
import sys
from typing import Any

from simulator.game.rules import Rules
from simulator.learning.evaluation import weights
from simulator.learning.fitting import fit_weights
from simulator.shipped_files import SHIPPED_WEIGHTS, STRATEGIES
from simulator.tournament.learning import run_fits
from simulator.workers.pool import Workers

SEED = 20_261_225  # Strength is measured on other seeds.
EFFORT = 4
PROFILES: dict[str, dict[str, Any]] = {
    "2 players": {},
    "3 players": {"players": 3},
    "4 players": {"players": 4},
    "no neutral scoring": {"neutral_scoring": False},
}


def main() -> None:
    fits = dict(weights.shipped_fits())
    fittings = {
        profile: fit_weights(Rules(**PROFILES[profile]), SEED, EFFORT)
        for profile in sys.argv[1:] or PROFILES
    }
    with Workers() as workers:
        for profile, learnt in run_fits(workers, fittings):
            fits[profile] = learnt.weights
            print(profile, learnt.model_dump(exclude={"weights"}), flush=True)
    # Put each list of weights on one line.
    text = re.sub(r"\s+(?=[-\d\]])", " ", json.dumps(fits, indent=1))
    (STRATEGIES / SHIPPED_WEIGHTS).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
