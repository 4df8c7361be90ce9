"""`variants.parquet`: the variants of `run.json` as a table, for readers without this package."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from simulator.game.faces import KIND_OF
from simulator.game.rules import Rules, seats_in_order
from simulator.records.manifest import VariantEntry

VARIANTS = "variants.parquet"

_TYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    str: pl.String(),
    list: pl.List(pl.Int64),
}
#: What follows from a variant's rules, without playing.
DERIVED = ("tiles", "turns", "last_seat", *(f"{colour}_pieces" for colour in KIND_OF))


def variants_table(variants: Sequence[VariantEntry], labels: Sequence[str]) -> pl.DataFrame:
    """Return a row for each variant: its number and names, its rules, and every swept key."""
    columns = [
        pl.Series("variant", [entry.variant for entry in variants], pl.Int32),
        pl.Series("name", [entry.name for entry in variants], pl.String),
    ]
    rows = [_as_cells(entry.rules) for entry in variants]
    for rule, default in _as_cells(Rules().settings()).items():
        columns.append(pl.Series(rule, [row[rule] for row in rows], _TYPES[type(default)]))
    for key in dict.fromkeys(key for entry in variants for key in entry.swept):
        if not key.startswith("rules."):
            columns.append(_parameter_column(key, [entry.swept.get(key) for entry in variants]))
    derived = [_derived(entry.parsed_rules()) for entry in variants]
    table = pl.DataFrame(derived, dict.fromkeys(DERIVED, pl.Int64), orient="row")
    return pl.DataFrame([*columns, *table, pl.Series("label", labels, pl.String)])


def _derived(rules: Rules) -> list[int]:
    pieces = "".join(rules.tiles)
    counts = [pieces.count(kind) for kind in KIND_OF.values()]
    return [len(rules.tiles), rules.turns, rules.seat_on(rules.turns - 1), *counts]


def _as_cells(settings: dict[str, Any]) -> dict[str, Any]:
    """Convert the rules whose values can have several types, since a column has only one."""
    order = list(seats_in_order(settings["turn_order"], settings["players"]))
    return settings | {
        "turn_order": order,
        "house_rules": " ".join(settings["house_rules"]) or "none",
    }


def _parameter_column(key: str, values: list[Any]) -> pl.Series:
    """Make the column for a swept parameter. Numbers are floats, so 4 and 4.5 can share one."""
    types = {type(value) for value in values if value is not None}
    if types == {bool}:
        return pl.Series(key, values, pl.Boolean)
    if types <= {int, float} and all(type(v) is not int or abs(v) < 2**127 for v in values):
        return pl.Series(key, values, pl.Float64)
    texts = [value if isinstance(value, str | None) else json.dumps(value) for value in values]
    return pl.Series(key, texts, pl.String)
