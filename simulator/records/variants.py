"""`variants.parquet`: the variants of `run.json` as a table, for readers without this package."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from simulator.game.faces import KIND_OF
from simulator.game.rules import RULE_NAMES, Rules
from simulator.records.manifest import RuleEntry, VariantEntry

VARIANTS = "variants.parquet"

_TYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    str: pl.String(),
    list: pl.List(pl.Int64),
}
#: What follows from a variant's rules, without playing.
COUNTS = ("tiles", "turns", *(f"{colour}_pieces" for colour in KIND_OF))
DERIVED = (*COUNTS[:2], "last_seat", *COUNTS[2:])
_ORDER = pl.col("turn_order").list
SEAT_ON_LAST_TURN = _ORDER.get((pl.col("turns") - 1) % _ORDER.len())


def variants_table(
    variants: Sequence[VariantEntry],
    labels: Sequence[str],
    house_rules: Mapping[str, RuleEntry] = {},
) -> pl.DataFrame:
    """Return a row for each variant: its number and names, its rules, and every swept key.

    `house_rules` has each rule's entry, by its version.
    """
    names = [
        pl.Series("variant", [entry.variant for entry in variants], pl.Int32),
        pl.Series("name", [entry.name for entry in variants], pl.String),
    ]
    rules = [entry.parsed_rules() for entry in variants]
    table = rules_table(rules, [entry.swept for entry in variants], house_rules)
    return pl.DataFrame([*names, *table, pl.Series("label", labels, pl.String)])


def rules_table(
    rules: Sequence[Rules],
    swept: Sequence[Mapping[str, Any]],
    house_rules: Mapping[str, RuleEntry] = {},
) -> pl.DataFrame:
    """Return the columns of `variants` that follow from the rules and the swept values."""
    rows = [_as_cells(each) for each in rules]
    columns = [column_of(rule, [row[rule] for row in rows]) for rule in RULE_NAMES]
    for key in dict.fromkeys(key for values in swept for key in values):
        if key.removeprefix("rules.") not in RULE_NAMES:
            columns.append(column_of(key.removeprefix("rules."), [each.get(key) for each in swept]))
    counts = [tile_counts(each.tiles, each.unplayed_tiles) for each in rules]
    table = pl.DataFrame(columns).hstack(pl.DataFrame(counts, dict.fromkeys(COUNTS, pl.Int64)))
    is_known = pl.Series([_has_known_end(each, house_rules) for each in rules], dtype=pl.Boolean)
    table = table.with_columns(last_seat=pl.when(is_known).then(SEAT_ON_LAST_TURN))
    return table.select(*(column.name for column in columns), *DERIVED)


def tile_counts(tiles: Sequence[str], unplayed: int) -> dict[str, int]:
    """Return the columns that add up over the parts of a deck."""
    pieces = ("".join(tiles).count(kind) for kind in KIND_OF.values())
    return dict(zip(COUNTS, (len(tiles), len(tiles) - unplayed, *pieces), strict=True))


def column_of(name: str, values: list[Any]) -> pl.Series:
    """Make the column of a rule or of a swept key. A value of another type is null."""
    if name in RULE_NAMES or name.startswith("deck."):
        default = _as_cells(Rules()).get(name, 0)
        return pl.Series(name, values, _TYPES[type(default)], strict=False)
    return _parameter_column(name, values)


def _has_known_end(rules: Rules, entries: Mapping[str, RuleEntry]) -> bool:
    """Whether no house rule chooses the order, or may end the game early."""
    deciding = {"starting_seat", "game_over"}
    if any(map(rules.rules_with, deciding)):
        return False
    stored = (entries[rule.version] for rule in rules.house_rules if rule.version in entries)
    return all(deciding.isdisjoint(entry.functions) for entry in stored)


def _as_cells(rules: Rules) -> dict[str, Any]:
    """Convert the rules whose values can have several types, since a column has only one."""
    house_rules = " ".join(map(str, rules.house_rules)) or "none"
    return rules.settings() | {"turn_order": list(rules.order), "house_rules": house_rules}


def _parameter_column(key: str, values: list[Any]) -> pl.Series:
    """Make the column for a swept parameter. Numbers are floats, so 4 and 4.5 can share one."""
    types = {type(value) for value in values if value is not None}
    if types == {bool}:
        return pl.Series(key, values, pl.Boolean)
    if types <= {int, float} and all(type(v) is not int or abs(v) < 2**127 for v in values):
        return pl.Series(key, values, pl.Float64)
    texts = [value if isinstance(value, str | None) else json.dumps(value) for value in values]
    return pl.Series(key, texts, pl.String)
