"""Fit the shipped weights of `master` and `casual`, as a run with `learn` would but for longer.

    python -m training.fit_master [PROFILE...]

It rewrites strategies/master_weights.json, for the given profiles, such as "3 players", or for all.
It begins with the weights of `expert`, which never change, so that its games do not.
"""

import json
import re
import sys
from typing import Any

from simulator.game.rules import Rules
from simulator.learning.course import course
from simulator.learning.evaluation import weights
from simulator.shipped_files import SHIPPED_WEIGHTS, STRATEGIES
from simulator.tournament.teaching import learn_all
from simulator.workers.pool import Workers

SEED = 20_261_225  # strength is measured on other seeds
EFFORT = 4
PROFILES: dict[str, dict[str, Any]] = {
    "2 players": {},
    "3 players": {"players": 3},
    "4 players": {"players": 4},
    "no neutral scoring": {"neutral_scoring": False},
}


def main() -> None:
    fits = dict(weights.load(SHIPPED_WEIGHTS))
    courses = {
        profile: course(Rules(**PROFILES[profile]), SEED, EFFORT)
        for profile in sys.argv[1:] or PROFILES
    }
    with Workers() as workers:
        for profile, learnt in learn_all(workers, courses):
            fits[profile] = learnt.weights
            print(profile, learnt.model_dump(exclude={"weights"}), flush=True)
    text = re.sub(r"\s+(?=[-\d\]])", " ", json.dumps(fits, indent=1))
    (STRATEGIES / SHIPPED_WEIGHTS).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
