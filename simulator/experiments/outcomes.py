"""What `compare` and `tune` found, in the terminal."""

from typing import Any

import polars as pl

from simulator.analysis.sequential import SequentialTest
from simulator.analysis.variants import listed
from simulator.config import Variant
from simulator.config.variants import changed_rules
from simulator.experiments.targets import TargetReading
from simulator.experiments.tune import Tuned, changes_of
from simulator.report.balance_table import places
from simulator.report.tables import Format, print_frame, print_remarks, print_table, printable
from simulator.report.wording import from_to, number
from simulator.typed_values import as_toml, as_word

RUNNERS_UP = 4


def print_comparison(outcome: dict[str, Any], test: SequentialTest, form: Format) -> None:
    if form == "table":
        row = {
            "verdict": outcome["verdict"],
            "games": number(outcome["games"], 0),
            "result": number(outcome["result"], 3),
            "elo": number(outcome["elo"], 1, "+"),
            "interval": from_to(outcome["elo_low"], outcome["elo_high"], 1, "+"),
            "llr": number(outcome["llr"], 2, "+"),
            "bounds": from_to(*test.bounds, 2, "+"),
        }
        print_table(pl.DataFrame([row]), right=list(row)[1:])
    else:
        print_frame(pl.DataFrame([outcome]), form)
    new, old = outcome["new"], outcome["old"]
    meanings = {
        "stronger": f"{new} leads {old} by more than {test.elo0:g} Elo.",
        "not stronger": f"{new} does not lead {old} by {test.elo1:g} Elo or more.",
        "undecided": "The games ran out before a verdict; a larger --max-games would go on.",
    }
    print_remarks([meanings[outcome["verdict"]]])


def print_tuned(tuned: Tuned, form: Format) -> None:
    """The winner on fresh deals, then the search's best, then the winner's rules."""
    stages = [(1, tuned.winner, "confirmation", tuned.confirmed)] + [
        (rank, tuned.variants[variant], "search", standing)
        for rank, (variant, standing) in enumerate(tuned.places[: RUNNERS_UP + 1], 1)
    ]
    rows = [
        {"rank": rank, "variant": variant.number, "variant_name": variant.name, "stage": stage}
        | {"games": standing.games, "metric": reading.target.metric.name}
        | {name: value for name, value in reading._asdict().items() if name != "target"}
        | {"settings": " ".join(_settings(tuned, variant))}
        for rank, variant, stage, standing in stages
        for reading in standing.readings
    ]
    table = pl.DataFrame(rows, schema_overrides={"key": pl.String}).fill_nan(None)
    if form == "table":
        _print_stage(table.filter(stage="confirmation"), "The winner, on fresh deals")
        _print_stage(table.filter(stage="search"), "The search, which flatters its best")
        print("\n".join(map(printable, _to_paste(tuned))))
    else:
        print_frame(table, form)
    whole = tuned.config.games * len(tuned.variants)
    cost = f"This took {tuned.games:,} games, {tuned.games / whole:.0%} of the whole sweep's."
    print_remarks([_conclusion(tuned), cost])


def _print_stage(table: pl.DataFrame, title: str) -> None:
    rows = [
        {
            "rank": row["rank"],
            "variant": row["variant_name"],
            "metric": row["metric"] + f" {row['key']}" * (row["key"] is not None),
            "value": number(row["value"], places(row["metric"])),
            "interval": from_to(row["low"], row["high"], places(row["metric"])),
            "games": number(row["games"], 0),
            "worst bot": row["lineup"],
        }
        for row in table.iter_rows(named=True)
    ]
    print_table(pl.DataFrame(rows), title=title, keys=3, right=("value", "interval", "games"))
    print()


def _settings(tuned: Tuned, variant: Variant) -> list[str]:
    """What `--set` takes to turn the base into this variant."""
    changes = changes_of(variant, tuned.variants[0])
    return [f"{key}={as_word(value)}" for key, value in changes.items()]


def _to_paste(tuned: Tuned) -> list[str]:
    changes = changes_of(tuned.winner, tuned.variants[0])
    rules = changed_rules(tuned.config.rules, changes)
    return [
        "[rules]",
        *(f"{rule} = {as_toml(value)}" for rule, value in rules.items()),
        *(
            f"# with --set {word}"
            for word in _settings(tuned, tuned.winner)
            if word.startswith("bots.")
        ),
        *(["# the base variant: nothing needs to change"] * (not changes)),
    ]


def _conclusion(tuned: Tuned) -> str:
    def missed(reading: TargetReading) -> str:
        value = number(reading.value, places(reading.target.metric.name))
        return f"{value} with {reading.lineup}, against {reading.target}"

    winner = tuned.winner.name
    if tuned.confirmed.met:
        return f"{winner} meets {listed(tuned.targets)}, as far as its intervals can tell."
    misses = listed(missed(reading) for reading in tuned.confirmed.readings if not reading.met)
    others = listed(tuned.variants[v].name for v, standing in tuned.places[1:] if standing.met)
    doubt = f" The search had too few games to rule out {others}; --games or --budget adds more."
    return f"Nothing reaches the target: the best, {winner}, has {misses}.{doubt * bool(others)}"
