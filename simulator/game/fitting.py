"""Which rules play alike for a bot with fitted weights."""

from dataclasses import replace

from simulator.game.rules import Rules


def lesson_of(rules: Rules) -> Rules:
    """The rules without what cannot change a fit, so that variants which differ in that share one.

    Practice never trades, and aims at the margin, which two sides' handicap only shifts.
    """
    idle = ["trading", "tie_break"]
    idle += ["handicap"] * (rules.sides == 2) + ["neutral_scoring"] * (rules.sides == 3)
    idle += ["shared_smarties"] * (rules.players != 4)
    idle += ["neutral_contacts", "neutral_ties"] * (rules.sides == 3 or not rules.neutral_scoring)
    idle += ["stack_min_tiles", "stack_match"] * (not rules.stacking)
    idle += ["stack_and_secure"] * (not (rules.stacking and rules.securing))
    return replace(rules, **{name: getattr(Rules, name) for name in idle})


def is_as_fitted(rules: Rules) -> bool:
    """Whether the shipped weights were fitted for these very rules."""
    usual = Rules(players=rules.players, neutral_scoring=rules.neutral_scoring or rules.players > 2)
    return lesson_of(rules) == usual
