"""The two kinds of loser. With three players, one who cannot win often decides who does.

A built-in bot plays on for its margin, or with `give_up=true` at random.
"""

from collections.abc import Collection

from simulator.records.manifest import BotEntry, VariantEntry


def loser_pairs(entry: VariantEntry, playing: Collection[str]) -> list[tuple[str, str]]:
    """Among these bots, the pairs that differ only in that the second gives up."""

    def others(bot: BotEntry) -> object:
        return bot.rung, {key: value for key, value in bot.parameters.items() if key != "give_up"}

    bots = _with_weights(entry, playing)
    return [
        (fighter.name, quitter.name)
        for fighter in bots
        for quitter in bots
        if quitter.parameters.get("give_up")
        and not fighter.parameters.get("give_up")
        and others(fighter) == others(quitter)
    ]


def untested_loser(entry: VariantEntry, playing: Collection[str]) -> str | None:
    """Say how to try both kinds of loser, if these bots of three players did not."""
    if not _with_weights(entry, playing) or loser_pairs(entry, playing):
        return None
    return (
        "With three players, one who cannot win often decides who does, and these bots are one "
        "kind of loser. To see whether a finding survives both kinds, play a bot with and without "
        "give_up=true, such as expert and expert:give_up=true."
    )


def _with_weights(entry: VariantEntry, playing: Collection[str]) -> list[BotEntry]:
    bots = entry.bots if entry.rules["players"] == 3 else []
    return [bot for bot in bots if bot.shipped_weights and bot.name in playing]
