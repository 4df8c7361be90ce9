"""The simple ways to play that a fit must not lose to.

Learning takes small steps, so it can miss a wholly different plan. Each challenger is the fit with
one such plan forced on it. Being weights too, a challenger that wins is where learning goes on.
"""

import numpy as np

from simulator.game.house import house_of
from simulator.game.rules import Rules
from simulator.learning.evaluation import weights
from simulator.learning.regression import KNOTS, Floats, named, to_array, to_fit

#: In points: no stack is worth a smartie of this price.
_PROHIBITIVE = 40
#: The points that a bot which holds back gives up for the last word.
_LAST_WORD = 9


def challengers_of(fit: weights.Fit, rules: Rules) -> dict[str, weights.Fit]:
    """Return the challengers, each under words that follow "a bot that"."""
    table = to_array(fit)

    def changed(prefixes: tuple[str, ...], value: float, base: Floats = table) -> Floats:
        return np.where(named(prefixes), value, base)

    unpriced = changed(("own_smarties", "own_last", "own_held", "own_hoard", "our_stack"), 0)
    no_foresight = table.copy()
    no_foresight[:, 1] = table[:, 0]
    found = {
        "plays only for the score as it stands": np.broadcast_to(table[0], table.shape),
        "ignores what the next tiles could gain": no_foresight,
    }
    if any(rules.smarties) and (rules.stacking or rules.securing):
        found["never spends a smartie"] = changed(("own_hoard",), _PROHIBITIVE, unpriced)
        found["spends a smartie for any gain"] = unpriced
        found["spends its smarties at once"] = changed(("own_hoard",), -_PROHIBITIVE, unpriced)
    if rules.rules_with("points"):
        # These weights are added to the points' face value.
        found["counts house points in full"] = changed(("house_lead",), 0)
        found["ignores house points"] = changed(("house_lead",), -1)
    turns_left = np.array(KNOTS)[:, None, None]
    if rules.rules_with("game_over"):
        found["plays as if the game were nearly over"] = table[np.minimum(range(len(KNOTS)), 6)]
        if any(rules.smarties) and rules.securing:  # an early end makes smarties look too cheap
            found["never secures"] = changed(("never_secures",), 1)
    if rules.rules_with("starting_seat"):
        # Who has the very last word is settled in the round before the last.
        is_late = (rules.players <= turns_left) & (turns_left < 2 * rules.players)
        held_back = changed(("last_word",), _LAST_WORD)
        found["holds back points to get the last word"] = np.where(is_late, held_back, table)
        found["holds back points all game long"] = changed(("last_word",), _LAST_WORD / 3)
        found["ignores who has the last word"] = changed(("last_word",), 0)
    if house_of(rules.house_rules).reads_cells:
        found["asks the rules about every placement"] = changed(("asks_everywhere",), 1)
    fits = {name: to_fit(each) for name, each in found.items()}
    return {name: each for name, each in fits.items() if each != fit}
