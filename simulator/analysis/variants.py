"""The variants of runs that are read as one: their entries, their names and how they differ."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from simulator.analysis.pools import Pool
from simulator.config.variants import BASE
from simulator.errors import unknown
from simulator.game.rules import Rules
from simulator.records.manifest import BotEntry, VariantEntry
from simulator.records.variants import variants_table
from simulator.words import listed

#: Maps a variant's number to what a remark calls it.
Label = Callable[[int], str]


def find_variant(entries: Sequence[VariantEntry], wanted: int | str) -> VariantEntry:
    """The variant with this number, or else with this name. BadInputError if there is none."""
    if type(wanted) is int and 0 <= wanted < len(entries):  # quick, for a caller that asks for all
        return entries[wanted]
    by_number = {str(entry.variant): entry for entry in entries}
    by_label = {entry.name: entry for entry in entries} | by_number
    if entry := by_label.get(str(wanted)) or by_label.get(str(wanted).strip()):
        return entry
    numbers = by_number if len(entries) < 10 else [f"0 to {len(entries) - 1}"]
    raise unknown("variant", wanted, numbers if str(wanted).isdigit() else by_label)


def swept_values(entries: Sequence[VariantEntry]) -> pl.DataFrame:
    """A table of `variant`; with several variants, also `variant_name` and each swept key."""
    table = variants_table(entries, [entry.name for entry in entries]).cast({"variant": pl.Int64})
    if len(entries) == 1:
        return table.select("variant")
    swept = (key.removeprefix("rules.") for entry in entries for key in entry.swept)
    return table.select("variant", pl.col("name").alias("variant_name"), *dict.fromkeys(swept))


def differing_rules(entries: Sequence[VariantEntry]) -> list[str]:
    first = entries[0].rules
    return [rule for rule in first if any(e.rules.get(rule) != first[rule] for e in entries)]


def name_variants(variants: Iterable[int], label: Label = str) -> str:
    """Name some variants in a sentence, as in `variants 1 and 2`."""
    labels = [label(variant) for variant in variants]
    return f"{'variants' if len(labels) > 1 else 'variant'} {listed(labels)}"


def default_base(pools: Sequence[Pool]) -> int:
    """The number of the variant that the others are compared with, unless the user picks one.

    One run has its own. Of several, it is the first with the default rules, or else with those
    for its number of players, or else the first run's own.
    """
    if not _are_of_several_runs(pools):
        return 0
    played = [(pool.number, unusual_rules(pool.origins[0].entry)) for pool in pools if pool.games]
    usual = ((len(unusual), number) for number, unusual in played if unusual.keys() <= {"players"})
    return min(usual, default=(0, 0))[1]


def unusual_rules(entry: VariantEntry) -> dict[str, Any]:
    """The rules of a variant that are not the defaults, or those for its number of players."""
    rules = entry.parsed_rules()
    defaults = Rules(players=rules.players).settings() | {"players": Rules().players}
    values = entry.rules | {"house_rules": [rule.label for rule in rules.house_rules]}
    return {rule: value for rule, value in values.items() if value != defaults[rule]}


def pooled_entries(pools: Sequence[Pool], base: int) -> list[VariantEntry]:
    """An entry for each pool, as if one sweep had played them all.

    The names are unique, only `base` may be named so, and all entries have the same swept keys.
    """
    entries = [_merged_entry(pool) for pool in pools]
    several = _are_of_several_runs(pools)
    taken: set[str] = set()
    for pool in sorted(pools, key=lambda pool: pool.number != base):
        entry = entries[pool.number]
        if several and entry.name == BASE and pool.number != base:
            entry.name = next((o.entry.name for o in pool.origins if o.entry.name != BASE), BASE)
        if entry.name in taken or (several and entry.name == BASE and pool.number != base):
            first = pool.origins[0]
            name = first.run.manifest.config.get("title") or first.run_name
            if len(first.run.manifest.variants) > 1:
                name += f": {entry.name}"
            entry.name = f"{name} ({pool.number})" if name in taken else name
        taken.add(entry.name)

    keys = dict.fromkeys(key for entry in entries for key in entry.swept)
    if several:
        keys |= dict.fromkeys(_differing_keys(entries))
    for key in keys:
        if any(key not in entry.swept for entry in entries):
            for entry, value in zip(entries, _values(entries, key), strict=True):
                entry.swept[key] = value
    return entries


def _are_of_several_runs(pools: Sequence[Pool]) -> bool:
    return len({id(origin.run) for pool in pools for origin in pool.origins}) > 1


def _merged_entry(pool: Pool) -> VariantEntry:
    """A copy of the pool's first entry, with the bots, timings, fits and swept keys of all."""
    bots: dict[str, BotEntry] = {}
    swept: dict[str, Any] = {}
    for origin in pool.origins:
        for bot in origin.entry.bots:
            if bot.name in bots:
                seconds = (bot.seconds_per_move or 0) * bot.timed_moves
                bots[bot.name].add_timing(seconds, bot.timed_moves)
            else:
                bots[bot.name] = bot.model_copy()
        for key, value in origin.entry.swept.items():
            swept.setdefault(key, value)
    learning = [origin.entry for origin in pool.origins if origin.entry.learns]
    changes = {
        "variant": pool.number,
        "bots": list(bots.values()),
        "swept": swept,
        "learns": bool(learning),
        "fit_count": max((each.fit_count for each in learning), key=lambda n: n != 1, default=None),
        "fits": {number: name for each in learning for number, name in each.fits.items()},
        "beaten_by": next(filter(None, (each.beaten_by for each in learning)), None),
    }
    return pool.origins[0].entry.model_copy(update=changes)


def _differing_keys(entries: Sequence[VariantEntry]) -> list[str]:
    """The config keys of the rules and parameters that differ, unless all variants sweep them."""
    rules = (f"rules.{rule}" for rule in entries[0].rules)
    bots = (bot for entry in entries for bot in entry.bots)
    keys = [*rules, *dict.fromkeys(f"bots.{b.name}.{name}" for b in bots for name in b.parameters)]
    return [
        key
        for key in keys
        if not all(any(swept.startswith(key) for swept in entry.swept) for entry in entries)
        and len({json.dumps(v) for v in _values(entries, key) if v is not None}) > 1
    ]


def _values(entries: Sequence[VariantEntry], key: str) -> list[Any]:
    """Each variant's value for a config key such as `rules.smarties`, or None if it has none."""
    section, _, name = key.partition(".")
    if section == "bots":
        bot, _, name = name.rpartition(".")
        given = [next((b.parameters for b in e.bots if b.name == bot), {}) for e in entries]
        return [e.swept.get(key, own.get(name)) for e, own in zip(entries, given, strict=True)]
    values: list[Any] = [entry.rules.get(name, entry.swept.get(key)) for entry in entries]
    if name == "smarties" and all(len(set(by_seat)) == 1 for by_seat in values):
        return [sum(by_seat) for by_seat in values]  # a total, which a chart can put on an axis
    return values
