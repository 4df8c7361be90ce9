"""Names, bots and made-up variants for the runs that the tests of pages read."""

import numpy as np

from simulator.api import Rules
from tests.analysis.made_up import COLOURS, MadeUp, luce_results, self_play

BOT_NAMES = ("</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>")
VARIANT_NAMES = ("'+alert(3)+'\"]}<!--", "__proto__", "</svg>{{ 7*7 }} [red]\u202e&amp;")

QUITTER = """
games = 0

def choose(view, moves, rng):
    global games
    games += view.turn == 0
    if (games, view.turn) in ((1, 0), (2, 6)):
        raise RuntimeError("enough")
    return rng.choice(moves)
"""


def variant(rng, shares, deals=2000, **rest):
    """Make up self-play games. `shares` has each bot's true share of the wins, by side."""
    sides = len(next(iter(shares.values())))
    rules = rest.pop("rules", Rules(players=sides))
    results = luce_results(rng, np.log(list(shares.values())), deals, luck=0.3)
    picks = rng.random((deals, len(shares), 3)).argsort(axis=2)
    colours = np.array(COLOURS)[picks[:, :, np.arange(rules.players) % sides]]
    seatings = self_play(shares, sides)
    return MadeUp(seatings, results, rules=rules, seats={"colour": colours}, **rest)


def handicap(rng, points, shares, deals=2000):
    name = f"handicap=[{points},0]" if points else "base"
    rules = Rules(handicap=[points, 0])
    return variant(
        rng, shares, deals, rules=rules, name=name, swept={"rules.handicap": [points, 0]}
    )
