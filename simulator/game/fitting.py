"""Which rules can share the fits of the built-in bots' weights."""

from dataclasses import replace

from simulator.game.rules import Rules

MAX_FITS = 256  # for one variant


def rules_for_fitting(rules: Rules) -> Rules:
    """Reset every setting that the bots' weights cannot reflect to its default.

    Variants for which this gives equal rules share their fits.
    """
    irrelevant = ["tie_break"]  # the evaluation aims at the margin
    if rules.sides == 2:
        irrelevant += ["trading", "handicap"]  # a handicap only shifts that margin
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
