"""Learn the fits that are shipped for the default rules, exactly as a run would.

    python -m training.fit_weights

Run it after any change to what a fit learns: the evaluation, the starting weights or the method.
It also writes the fits' checksum into weights.json, which gives the bots new identities.
"""

import json
import re

from simulator.game.fitting import rules_for_fitting
from simulator.game.rules import Rules
from simulator.learning.known_fits import shipped_file
from simulator.records.fits import digest_of
from simulator.shipped_files import SHIPPED_WEIGHTS, STRATEGIES
from simulator.tournament.fits import FitKey, learn
from simulator.workers.pool import Workers

FITS = 20  # for each number of players
PLAYERS = (2, 3, 4)


def checksum() -> str:
    return digest_of(b"".join(shipped_file(players).read_bytes() for players in PLAYERS))


def main() -> None:
    rules = {players: rules_for_fitting(Rules(players=players)) for players in PLAYERS}
    with Workers() as workers:
        fits = dict(learn(workers, [FitKey(r, n) for r in rules.values() for n in range(FITS)]))
    for players, each in rules.items():
        lines = (f"{fits[FitKey(each, number)].model_dump_json()}\n" for number in range(FITS))
        shipped_file(players).write_text("".join(lines), encoding="utf-8")
    path = STRATEGIES / SHIPPED_WEIGHTS
    stored = json.loads(path.read_bytes()) | {"shipped fits": checksum()}
    text = re.sub(r"\s+(?=[-\d\]])", " ", json.dumps(stored, indent=1))  # a list on one line
    path.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
