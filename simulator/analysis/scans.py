"""The lazy tables that are derived from a run's records."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from simulator.errors import BadInputError, unknown
from simulator.game.faces import FACES, tile_of
from simulator.game.rules import Rules
from simulator.records.folder import no_rows


def without_rows(table: str) -> pl.LazyFrame:
    """The columns of `scores`, `moves` or `games`."""
    return derived(table, no_rows("scores"), lambda: no_rows("moves"), Rules())


def derived(
    table: str, scores: pl.LazyFrame, moves: Callable[[], pl.LazyFrame], rules: Rules
) -> pl.LazyFrame:
    """One of those three, from the records of games that have these rules' players and deck."""
    if table == "moves":
        return _moves(scores, moves(), rules)
    return _games(scores, rules) if table == "games" else scores


def refusal(error: BaseException, columns: Iterable[str], opening: str = "") -> BadInputError:
    """What polars said of a query or an expression over these columns, in one line."""
    cause = str(error).strip().partition("\n")[0]
    if found := re.search(r'unable to find column "(.*?)"', cause):
        return unknown("column", found[1], columns)
    return BadInputError(opening + cause)


def _moves(scores: pl.LazyFrame, moves: pl.LazyFrame, rules: Rules) -> pl.LazyFrame:
    spelt = {tile_of(tile): tile for tile in rules.tiles}
    tiles = {face: spelt[tile_of(face)] for face in FACES if tile_of(face) in spelt}
    seats = scores.select("game_id", "seat", "bot")
    return moves.join(
        seats, on=("game_id", "seat"), how="left", maintain_order="left"
    ).with_columns(
        side=pl.col("seat").replace(dict(enumerate(rules.side_by_seat))),
        tile=pl.col("face").replace(tiles),
    )


def _games(scores: pl.LazyFrame, rules: Rules) -> pl.LazyFrame:
    players, sides = rules.players, rules.sides

    def of_side(name: str, side: int) -> pl.Expr:
        column = pl.col(name).gather_every(players, min(side, sides - 1))
        return pl.when(side < sides).then(column).alias(f"{name}_{side}")

    def of_winner(values: Iterable[pl.Expr]) -> pl.Expr:
        won = (pl.col(f"result_{side}") == 1 for side in range(3))
        return pl.coalesce(pl.when(w).then(v) for w, v in zip(won, values, strict=True))

    points = [pl.col(f"score_{side}") for side in range(sides)]
    best, worst = pl.max_horizontal(points), pl.min_horizontal(points)
    second = worst if sides == 2 else points[0] + points[1] + points[2] - best - worst
    return scores.select(
        pl.col("game_id", "variant", "deal", "repeat", "lineup").gather_every(players),
        *(of_side(name, side) for name in ("bot", "score", "result") for side in range(3)),
    ).with_columns(
        winner=of_winner(pl.col(f"bot_{side}") for side in range(3)),
        winner_side=of_winner(pl.lit(side, pl.Int16) for side in range(3)),
        margin=best - second,
        forfeited=pl.col("score_0").is_null(),
    )
