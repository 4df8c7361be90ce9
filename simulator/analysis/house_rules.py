"""What the house rules did in a run's games, from the records alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from simulator.analysis.runs import Runs
from simulator.analysis.variants import Label, variants_called
from simulator.game.house_rules import HouseRule
from simulator.records.manifest import RuleEntry

_GAMES_AT_ONCE = 250_000
_MAX_TOLD = 5
_IDLE = {"allowed": "never forbade anything", "points": "never gave a point"}


@dataclass
class Activity:
    """Over a variant's finished games. The first two have a bit for each house rule."""

    allowed: int = 0
    points: int = 0
    waived: int = 0
    turns: int = 0


def described(runs: Runs, rule: HouseRule) -> RuleEntry:
    known = (folder.manifest.house_rules.get(rule.version) for folder in runs.folders)
    return next(filter(None, known), RuleEntry(path=None, summary="", functions=[]))


def on_house_rules(runs: Runs, variants: Iterable[int], label: Label = str) -> Iterator[str]:
    """Which rules did nothing, and how often the rules that forbid had to be waived."""
    ruled = [v for v in variants if runs.entries[v].rules["house_rules"] and runs.pools[v].games]
    idle: dict[str, list[int]] = defaultdict(list)
    waived: dict[int, Activity] = {}
    for variant, did in _activities(runs, ruled).items():
        for number, rule in enumerate(runs.entries[variant].parsed_rules().house_rules):
            for function in described(runs, rule).functions:
                if function == "allowed":
                    waived[variant] = did
                if function in _IDLE and not getattr(did, function) >> number & 1:
                    idle[f"The house rule {rule.label} {_IDLE[function]}"].append(variant)

    def where(some: Iterable[int]) -> str:
        return f" in {variants_called(some, label)}" * (len(runs.entries) > 1)

    yield from [f"{what}{where(some)}." for what, some in idle.items()][:_MAX_TOLD]
    if len(idle) > _MAX_TOLD:
        yield f"{len(idle) - _MAX_TOLD:,} more house rules, or values of theirs, did nothing."
    shares = Counter({v: did.waived / did.turns for v, did in waived.items() if did.waived})
    for variant, share in shares.most_common(_MAX_TOLD):
        yield (
            f"The house rules left no placement{where([variant])}, and so were waived, on "
            f"{waived[variant].waived:,} of {waived[variant].turns:,} turns ({100 * share:.2g}%)."
        )
    if rarer := [variant for variant, _ in shares.most_common()[_MAX_TOLD:]]:
        yield f"They were waived less often{where(sorted(rarer))}; the metric house_waived has all."
    if never := [variant for variant in waived if variant not in shares]:
        yield f"The house rules never had to be waived{where(never)}."


def _activities(runs: Runs, variants: list[int]) -> dict[int, Activity]:
    found: dict[int, Activity] = defaultdict(Activity)
    for batch in runs.batches(variants, games=_GAMES_AT_ONCE):
        finished = batch.stored_scores().drop_nulls("score").group_by("variant")
        with batch.run.reading():
            sums = finished.agg(
                pl.col("house_forbade", "house_scored").bitwise_or(),
                pl.sum("house_waived"),
                (pl.col("seat") == 0).sum(),
            ).collect()
        for own, forbade, scored, waived, games in sums.rows():
            holding = batch.holdings[own]
            did = found[holding.pool.number]
            did.allowed, did.points = did.allowed | forbade, did.points | scored
            did.waived += waived
            did.turns += games * holding.entry.parsed_rules().turns
    return dict(sorted(found.items()))
