"""A config's `require`: conditions in SQL, judged on many points of the grid at once.

No variant is built for a point. A count, such as `tiles`, is a sum over the point's steps. Any
other column depends on few axes, and is worked out once for each combination of their steps.
"""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from simulator.config.keys import (
    FACE_PREFIX,
    HOUSE_RULE_PREFIX,
    RULE_PREFIX,
    SWITCH_PREFIX,
    normalise_word,
    split_parameter_key,
)
from simulator.config.model import MAX_VARIANTS
from simulator.config.variants import Changes, SpecMaker, VariantSpec
from simulator.engine.core.limits import MAX_TILES
from simulator.errors import BadInputError
from simulator.game.decks import tiles_of
from simulator.game.faces import tile_of
from simulator.game.rules import RULE_NAMES, Rules
from simulator.records.variants import (
    COUNTS,
    SEAT_ON_LAST_TURN,
    column_of,
    rules_table,
    tile_counts,
)
from simulator.typed_values import without_spelling

Mask = NDArray[np.bool_]
#: For each count, what each step of an axis adds to it.
Counts = dict[str, NDArray[np.int32]]

_BY_PLAYERS = ("smarties", "handicap", "turn_order")
#: Text in quotes, or else a name with dots that is no function's.
_DOTTED = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])([^\W\d]\w*+(?:\.\w++)++)(?!\s*\()""")


class _Lookup(NamedTuple):
    """A column's value for each combination of steps on some axes."""

    axes: list[int]
    shape: list[int]
    values: pl.Series

    def at(self, points: pl.DataFrame) -> pl.Series:
        rows = np.zeros(len(points), np.int64)
        for axis, length in zip(self.axes, self.shape, strict=True):
            rows = rows * length + points[str(axis)].to_numpy()
        return self.values.gather(rows)


class Condition:
    """One condition. Creating it raises BadInputError if it is bad."""

    def __init__(self, text: str, maker: SpecMaker) -> None:
        from simulator.analysis.sql import compile_expression  # DuckDB is slow to import

        self.text, self._maker = text, maker
        self._keys = {key.removeprefix(RULE_PREFIX).lower(): key for key in maker.axis_of}
        example = rules_table([Rules()], [{}]).clear()
        for name, key in self._keys.items():
            if name not in RULE_NAMES:
                values = [self._plain(key, step) for step in maker.axes[maker.axis_of[key]]]
                example = example.with_columns(column_of(name, values).clear())
        # In SQL, deck.DDMM would be the column DDMM of a table `deck`.
        sql = _DOTTED.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
        try:
            self._compiled = compile_expression(sql, _for_sql(example))
            if self._compiled.dtype != pl.Boolean:
                raise BadInputError("it must be true or false, as tiles = 48 is")
        except BadInputError as error:
            raise BadInputError(f"require: {text!r}: {error}") from None

        self._columns = list(self._compiled.columns)
        self._columns += ["turns", "turn_order"] if "last_seat" in self._columns else []
        #: The counts that it reads.
        self.counts = [name for name in COUNTS if name in self._columns]

    @property
    def axes(self) -> set[int]:
        """The axes whose steps it reads."""
        return {axis for lookup in self._lookups.values() for axis in lookup.axes}

    @cached_property
    def _lookups(self) -> dict[str, _Lookup]:
        return {name: self._lookup(name) for name in self._columns if name not in COUNTS}

    def met_at(self, points: pl.DataFrame) -> Mask:
        """Judge points that have a column for each of `counts`, and of `axes` by its number."""
        columns = {name: lookup.at(points) for name, lookup in self._lookups.items()}
        table = points.with_columns(**columns)
        if "last_seat" in columns:  # so far it only tells whether the house rules leave it known
            is_known = pl.col("last_seat").is_not_null()
            table = table.with_columns(last_seat=pl.when(is_known).then(SEAT_ON_LAST_TURN))
        return self.met_in(table)

    def met_in(self, variants: pl.DataFrame) -> Mask:
        """Judge rows of `variants`. Null, and an error, count as false."""
        value = self._compiled.evaluate(_for_sql(variants).lazy()).collect()["value"]
        return (value == 1).fill_null(False).to_numpy()

    def _lookup(self, name: str) -> _Lookup:
        maker, key = self._maker, self._keys.get(name, RULE_PREFIX + name)
        settings, keys = _sources(key, maker.axis_of)
        axes = sorted({maker.axis_of[each] for each in keys if each in maker.axis_of})
        shape = [len(maker.axes[axis]) for axis in axes]
        if math.prod(shape) > MAX_VARIANTS:
            raise BadInputError(
                f"require: {self.text!r}: {name} has too many values in this grid; "
                "name the swept keys instead"
            )
        changes = [
            {each: value for step in steps for each, value in step.items() if each in keys}
            for steps in product(*(maker.axes[axis] for axis in axes))
        ]
        if not settings:
            return _Lookup(axes, shape, column_of(name, [self._plain(key, c) for c in changes]))
        parts: list[VariantSpec] = []
        rows: list[int | None] = [None] * len(changes)  # an impossible combination has no value
        for number, each in enumerate(changes):
            with suppress(BadInputError):
                parts.append(maker.part(settings, each))
                rows[number] = len(parts) - 1
        parts.append(maker.part(settings, {}))  # so that the table is never empty
        swept = [{key: part.swept.get(key)} if name in self._keys else {} for part in parts]
        table = _for_sql(rules_table([part.rules for part in parts], swept))
        return _Lookup(axes, shape, table[name].gather(pl.Series(rows, dtype=pl.Int64)))

    def _plain(self, key: str, changes: Changes) -> Any:
        """Return the value of a key whose column repeats it as it stands."""
        if key not in changes:
            rule = key.removeprefix(RULE_PREFIX)
            return self._maker.config.rules.get(rule, getattr(Rules, rule))
        value = without_spelling(changes[key])
        return bool(value) if key.startswith(SWITCH_PREFIX) else value


def counts_by_step(maker: SpecMaker) -> tuple[dict[str, int], list[Counts]]:
    """Return the part of each count that no axis changes, and what each axis's steps add to it."""
    swept = {tile_of(key.removeprefix(FACE_PREFIX)) for key in maker.axis_of if _is_face(key)}

    def counts(changes: Changes) -> dict[str, int]:
        deck = tiles_of(changes["rules.deck"]) if "rules.deck" in changes else ()
        tiles = [face for face in deck if tile_of(face) not in swept]
        for key in filter(_is_face, changes):
            tiles += [key.removeprefix(FACE_PREFIX)] * min(changes[key], MAX_TILES + 1)
        return tile_counts(tiles, min(max(changes.get("rules.unplayed_tiles", 0), -1), MAX_TILES))

    base = maker.spec({}).rules
    fixed = {"rules.deck": base.deck, "rules.unplayed_tiles": base.unplayed_tiles}
    tables = (pl.DataFrame(list(map(counts, steps))).cast(pl.Int32) for steps in maker.axes)
    by_axis = [{name: table[name].to_numpy() for name in COUNTS} for table in tables]
    return counts({key: value for key, value in fixed.items() if key not in maker.axis_of}), by_axis


def _sources(key: str, swept: Collection[str]) -> tuple[Sequence[str], list[str]]:
    """Return the settings from which a key's column is worked out, and the keys that change it."""
    rule = key.removeprefix(RULE_PREFIX)
    if rule in _BY_PLAYERS:
        return [rule, "players"], [key, "rules.players"]
    if rule == "deck":
        return [rule], [key, *filter(_is_face, swept)]
    in_force = ["rules.house_rules", *(each for each in swept if each.startswith(SWITCH_PREFIX))]
    if rule == "last_seat":
        return ["house_rules"], in_force
    if rule == "house_rules":
        return [rule], in_force + [each for each in swept if each.startswith(HOUSE_RULE_PREFIX)]
    if key.startswith(HOUSE_RULE_PREFIX):
        switch = SWITCH_PREFIX + normalise_word(split_parameter_key(key)[0])
        return ["house_rules"], [key, "rules.house_rules", switch]
    return [], [key]


def _is_face(key: str) -> bool:
    return key.startswith(FACE_PREFIX)


def _for_sql(table: pl.DataFrame) -> pl.DataFrame:
    """`compile_expression` knows columns by their names in lower case, and rows by `game_id`."""
    columns = {column.name.lower(): column for column in table}
    return pl.DataFrame(columns).with_row_index("game_id")
