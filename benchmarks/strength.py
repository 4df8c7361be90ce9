"""How strong the built-in bots are, from every seat, on a seed that no fitting or tuning saw."""

import sys
from concurrent.futures import ProcessPoolExecutor

from simulator.game.rules import Rules
from tests.engine.helpers import built_in
from tests.strategies.duels import duel

DEFAULT = built_in("mcts").strategy.description.defaults["iterations"]
#: The bot, its parameters, its rivals, the rules, the games and the goal.
DUELS = [
    ("master", {}, "mcts", {}, 600, 0.75),
    ("master", {}, "mcts", {"players": 4}, 300, 0.65),
    ("master", {}, "mcts", {"players": 3}, 240, 0.42),
    ("master", {"effort": 1}, "expert", {}, 3000, 0.65),
    ("master", {"effort": 10}, "expert", {}, 1000, None),
    ("master", {}, "expert", {}, 500, None),
    ("casual", {"level": 1}, "random", {}, 4000, None),
    ("casual", {"level": 1}, "greedy", {}, 4000, None),
    *(("casual", {"level": n + 1}, ("casual", n), {}, 4000, None) for n in range(1, 5)),
    ("casual", {"level": 5}, "expert", {}, 4000, None),
    ("mcts", {}, "expert", {}, 800, 0.85),
    *(
        ("mcts", {"iterations": round(DEFAULT / part)}, "expert", {}, 1000, None)
        for part in (4, 16, 64)
    ),
    ("mcts", {}, "expert", {"players": 3}, 120, None),
    ("mcts", {}, "expert", {"players": 4}, 120, None),
    ("expert", {}, "thrifty", {}, 6000, 0.97),
    ("expert", {}, "thrifty", {"players": 4}, 2000, 0.9),
    ("expert", {}, "thrifty", {"deck": "two-kind"}, 2000, 0.9),
    ("expert", {}, "thrifty", {"deck": "three-kind"}, 2000, 0.9),
    ("expert", {}, "thrifty", {"deck": "standard-36"}, 2000, 0.9),
    ("expert", {}, "thrifty", {"unplayed_tiles": 1}, 2000, 0.9),
    ("expert", {}, "thrifty", {"neutral_scoring": False}, 2000, None),
    ("expert", {}, "thrifty", {"players": 3}, 2400, 0.7),
    ("expert", {"width": 16}, "expert", {}, 2000, None),
]


def line(row):
    name, parameters, rivals, settings, games, goal = row
    rival = built_in(rivals) if isinstance(rivals, str) else built_in(rivals[0], level=rivals[1])
    outcome = duel(built_in(name, **parameters), rival, games, Rules(**settings))
    details = "".join(f", {key} = {value}" for key, value in (parameters | settings).items())
    figure = f"{outcome.result:.3f} ± {outcome.error:.3f}, margin {outcome.margin:+.1f}"
    return (
        f"{name} against {rivals}{details}: {figure}, {games:,} games, "
        f"{outcome.time_share:.3g} × the rival's time" + f" (goal {goal})" * bool(goal)
    )


def main():
    wanted = sys.argv[1:]  # the bots to measure; by default all
    with ProcessPoolExecutor() as pool:
        for text in pool.map(line, (row for row in DUELS if not wanted or row[0] in wanted)):
            print(text, flush=True)


if __name__ == "__main__":
    main()
