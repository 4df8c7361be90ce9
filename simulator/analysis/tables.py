"""The tables `scores`, `moves` and `games`, read from a batch of parts at a time."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from simulator.analysis.pools import Origin
from simulator.game.faces import FACES, tile_of
from simulator.game.rules import Rules
from simulator.records.folder import no_rows
from simulator.records.parts import Part

TABLES = ("scores", "moves", "games", "variants")


class Piece(NamedTuple):
    """Some rows of a table, and if known a range that holds their games' ids."""

    rows: pl.LazyFrame
    game_ids: range | None = None


class Compiled(NamedTuple):
    """An expression over a table's rows, in SQL or polars, that is ready to be evaluated."""

    columns: list[str]  # those that it reads
    uncompared: set[str]  # those that it somewhere takes for an amount, or for true or false
    dtype: pl.DataType
    #: Gives each row's `game_id` and `value`, a float that is NaN after an error or an overflow.
    evaluate: Callable[[pl.LazyFrame], pl.LazyFrame]


class PartBatch:
    """Some parts of one run, to be read together. Each is given with its origin."""

    def __init__(self, parts: Sequence[tuple[Origin, Part]]) -> None:
        self.run = parts[0][0].run
        self.parts = [part for _, part in parts]
        #: By the run's own number for the variant.
        self.origins = {part.variant: origin for origin, part in parts}

    @cached_property
    def rules(self) -> Rules:
        """The rules of the first part."""
        return self._first.entry.parsed_rules()

    @property
    def game_ids(self) -> range:
        """A range that holds the ids of all its games, numbered as in the combined runs."""
        ends = []
        for part in self.parts:
            origin = self.origins[part.variant]
            ids = origin.entry.game_ids(part.deals)
            ends += [ids.start + origin.id_shift, ids.stop + origin.id_shift]
        return range(min(ends), max(ends))

    @cached_property
    def is_duplicate(self) -> pl.Expr | None:
        """For a stored row of `scores`, whether its game counts in another run. None if none do."""
        conditions = [
            (pl.col("variant") == variant) & origin.is_duplicate
            for variant, origin in self.origins.items()
            if origin.is_duplicate is not None
        ]
        return pl.any_horizontal(conditions) if conditions else None

    def stored_scores(self) -> pl.LazyFrame:
        """The rows of `scores` without duplicates, with the run's own ids, variants and deals."""
        scores = self.run.scan_scores(self.parts)
        return scores if self.is_duplicate is None else scores.filter(~self.is_duplicate)

    def table(self, name: str) -> pl.LazyFrame:
        """The rows of `scores`, `moves` or `games`, numbered as in the combined runs."""
        scores = self.stored_scores()
        rows = _table(name, scores, lambda: self.run.scan_moves(self.parts), self.rules)
        if name == "moves" and self.is_duplicate is not None:
            rows = rows.drop_nulls("bot")  # a duplicate's moves found no scores to join
        return self._renumbered(rows).with_columns(run=pl.lit(self._first.run_name))

    @property
    def _first(self) -> Origin:
        return self.origins[self.parts[0].variant]

    def _renumbered(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        origins = self.origins.items()
        if not any(o.id_shift or o.deal_shift or o.pool.number != own for own, o in origins):
            return rows
        id_shifts = {own: origin.id_shift for own, origin in origins}
        numbers = {own: origin.pool.number for own, origin in origins}
        variant = pl.col("variant")
        return rows.with_columns(
            pl.col("game_id") + variant.replace_strict(id_shifts, return_dtype=pl.Int64),
            variant.replace_strict(numbers, return_dtype=pl.Int32),
            # As a pattern, the name may be missing, as it is from `moves`.
            pl.col("^deal$") + self._first.deal_shift,
        )


def empty_table(name: str) -> pl.LazyFrame:
    """The columns of `scores`, `moves` or `games`, without rows."""
    rows = _table(name, no_rows("scores"), lambda: no_rows("moves"), Rules())
    return rows.with_columns(run=pl.lit(""))


def widened(table: pl.LazyFrame) -> pl.LazyFrame:
    """The table with 64-bit integers, since users' arithmetic soon overflows the stored 16 bits."""
    return table.with_columns((cs.integer() - cs.by_dtype(pl.Int64)).cast(pl.Int64))


def tables_in(query: str) -> list[str]:
    """The tables that a SQL query may read. The others need not be opened and checked."""
    without_aliases = re.sub(r"\bas\s+\w+", "", query.lower())
    words = re.findall(r"\w+", without_aliases)
    return [name for name in TABLES if name in words]


def _table(
    name: str, scores: pl.LazyFrame, moves: Callable[[], pl.LazyFrame], rules: Rules
) -> pl.LazyFrame:
    """Derive a table from the records of games that all have the players and deck of `rules`."""
    if name == "moves":
        return _moves(scores, moves(), rules)
    return _games(scores, rules) if name == "games" else scores


def _moves(scores: pl.LazyFrame, moves: pl.LazyFrame, rules: Rules) -> pl.LazyFrame:
    in_deck = {tile_of(tile): tile for tile in rules.tiles}  # each tile as the deck spells it
    tiles = {face: in_deck[tile_of(face)] for face in FACES if tile_of(face) in in_deck}
    seats = scores.select("game_id", "seat", "bot")
    joined = moves.join(seats, on=("game_id", "seat"), how="left", maintain_order="left")
    return joined.with_columns(
        side=pl.col("seat").replace(dict(enumerate(rules.side_by_seat))),
        tile=pl.col("face").replace(tiles),
    )


def _games(scores: pl.LazyFrame, rules: Rules) -> pl.LazyFrame:
    players, sides = rules.players, rules.sides

    def for_side(name: str, side: int) -> pl.Expr:
        column = pl.col(name).gather_every(players, min(side, sides - 1))
        return pl.when(side < sides).then(column).alias(f"{name}_{side}")

    def for_winner(by_side: Iterable[pl.Expr]) -> pl.Expr:
        won = (pl.col(f"result_{side}") == 1 for side in range(3))
        return pl.coalesce(pl.when(w).then(v) for w, v in zip(won, by_side, strict=True))

    points = [pl.col(f"score_{side}") for side in range(sides)]
    best, worst = pl.max_horizontal(points), pl.min_horizontal(points)
    second = worst if sides == 2 else points[0] + points[1] + points[2] - best - worst
    return scores.select(
        pl.col("game_id", "variant", "deal", "repeat", "lineup").gather_every(players),
        *(for_side(name, side) for name in ("bot", "score", "result") for side in range(3)),
        fit=pl.max_horizontal(pl.col("fit").gather_every(players, seat) for seat in range(players)),
    ).with_columns(
        winner=for_winner(pl.col(f"bot_{side}") for side in range(3)),
        winner_side=for_winner(pl.lit(side, pl.Int16) for side in range(3)),
        margin=best - second,
        forfeited=pl.col("score_0").is_null(),
    )
