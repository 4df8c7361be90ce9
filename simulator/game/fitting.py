"""Which rules can share one fit of the built-in bots' weights."""

from dataclasses import replace

from simulator.game.rules import Rules


def rules_for_fitting(rules: Rules) -> Rules:
    """Reset every setting that cannot change a fit to its default.

    Variants for which this gives equal rules share one fit.
    """
    irrelevant = ["trading", "tie_break"]  # practice games never trade, and aim at the margin
    if rules.sides == 2:
        irrelevant.append("handicap")  # it only shifts the margin
    else:
        irrelevant.append("neutral_scoring")
    if rules.sides == 3 or not rules.neutral_scoring:
        irrelevant += ["neutral_contacts", "neutral_ties"]
    if rules.players != 4:
        irrelevant.append("shared_smarties")
    if not rules.stacking:
        irrelevant += ["stack_min_tiles", "stack_match"]
    if not (rules.stacking and rules.securing):
        irrelevant.append("stack_and_secure")
    return replace(rules, **{name: getattr(Rules, name) for name in irrelevant})


def has_shipped_weights(rules: Rules) -> bool:
    """Return whether the shipped weights were fitted for these rules.

    They cover the default rules for any number of players, and two players without neutral scoring.
    """
    neutral_scoring = rules.neutral_scoring or rules.players > 2
    return rules_for_fitting(rules) == Rules(players=rules.players, neutral_scoring=neutral_scoring)
