"""The bots of a run that stand on the ladder of skill, from `casual` to `master`."""

from simulator.analysis.evidence import Family
from simulator.analysis.evidence.axes import bot_of, changes
from simulator.records.manifest import VariantEntry

#: With fewer, there is no range of skill to speak of.
_MIN_RUNGS = 3


def rungs_of(family: Family) -> list[str]:
    """Those that play themselves, the weakest first; none if they are too few."""
    bots = (bot for bot in family.base.bots if family.self_play and bot.name in family.lineups)
    rungs = [name for _, name in sorted((bot.rung, bot.name) for bot in bots if bot.rung)]
    return rungs if len(rungs) >= _MIN_RUNGS else []


def with_the_same_bots(family: Family, entry: VariantEntry) -> bool:
    return not any(map(bot_of, changes(entry, family.base)))
