"""How strong the built-in bots are, from every seat, on a seed that no fitting or tuning saw."""

from concurrent.futures import ProcessPoolExecutor

from simulator.game.rules import Rules
from tests.engine.helpers import built_in
from tests.strategies.duels import duel

DEFAULT = built_in("mcts").strategy.parameters["iterations"]
#: The bot, its parameters, its rivals, the rules, the games and the goal.
DUELS = [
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
    outcome = duel(built_in(name, **parameters), built_in(rivals), games, Rules(**settings))
    details = "".join(f", {key} = {value}" for key, value in (parameters | settings).items())
    figure = f"{outcome.result:.3f} ± {outcome.error:.3f}, margin {outcome.margin:+.1f}"
    return (
        f"{name} against {rivals}{details}: {figure}, {games:,} games"
        + f" (goal {goal})" * bool(goal)
    )


def main():
    with ProcessPoolExecutor() as pool:
        for text in pool.map(line, DUELS):
            print(text, flush=True)


if __name__ == "__main__":
    main()
