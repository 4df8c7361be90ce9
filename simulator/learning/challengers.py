"""The simple ways to play that a fit must not lose to.

Learning takes small steps, so it can miss a wholly different plan. Each challenger is the fit with
one such plan forced on it. Being weights too, a challenger that wins is where learning goes on.
"""

import numpy as np

from simulator.game.rules import Rules
from simulator.learning.evaluation import weights
from simulator.learning.regression import Floats, named, to_array, to_fit

#: In points: no stack is worth a smartie of this price.
_PROHIBITIVE = 40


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
    if any(rule.file and "points" in rule.file.takes for rule in rules.house_rules):
        # These weights are added to the points' face value.
        found["counts house points in full"] = changed(("house_lead",), 0)
        found["ignores house points"] = changed(("house_lead",), -1)
    fits = {name: to_fit(each) for name, each in found.items()}
    return {name: each for name, each in fits.items() if each != fit}
