"""The lazy tables that are derived from a run's records."""

from collections.abc import Iterable

import polars as pl

from simulator.analysis.variants import batches
from simulator.game.faces import FACES, tile_of
from simulator.records.folder import RunFolder
from simulator.records.manifest import VariantEntry
from simulator.records.parts import Part

#: A join or pivot is planned for so many games at a time, so that a query can run in flat memory.
_GAMES_AT_ONCE = 200_000


def scan_moves(run: RunFolder) -> pl.LazyFrame:
    return pl.concat((_moves(run, *batch) for batch in _batches(run)), parallel=False)


def scan_games(run: RunFolder) -> pl.LazyFrame:
    return pl.concat((_games(run, *batch) for batch in _batches(run)), parallel=False)


def _batches(run: RunFolder) -> list[tuple[VariantEntry, list[Part]]]:
    """At least one, each with a variant that stands for all of its parts."""
    entries = run.manifest.variants
    found = batches(run, run.parts, games=_GAMES_AT_ONCE, alike=("players", "deck"))
    return [(entries[parts[0].variant], parts) for parts in found] or [(entries[0], [])]


def _moves(run: RunFolder, entry: VariantEntry, parts: list[Part]) -> pl.LazyFrame:
    rules = entry.parsed_rules()
    spelt = {tile_of(tile): tile for tile in rules.tiles}
    tiles = {face: spelt[tile_of(face)] for face in FACES if tile_of(face) in spelt}
    seats = run.scan_scores(parts).select("game_id", "seat", "bot")
    return (
        run.scan_moves(parts)
        .join(seats, on=("game_id", "seat"), how="left", maintain_order="left")
        .with_columns(side=pl.col("seat") % rules.sides, tile=pl.col("face").replace(tiles))
    )


def _games(run: RunFolder, entry: VariantEntry, parts: list[Part]) -> pl.LazyFrame:
    players, sides = entry.rules["players"], entry.parsed_rules().sides

    def of_side(name: str, side: int) -> pl.Expr:
        column = pl.col(name).gather_every(players, side % sides)
        return pl.when(side < sides).then(column).alias(f"{name}_{side}")

    def of_winner(values: Iterable[pl.Expr]) -> pl.Expr:
        won = (pl.col(f"result_{side}") == 1 for side in range(3))
        return pl.coalesce(pl.when(w).then(v) for w, v in zip(won, values, strict=True))

    scores = [pl.col(f"score_{side}") for side in range(sides)]
    best, worst = pl.max_horizontal(scores), pl.min_horizontal(scores)
    second = worst if sides == 2 else scores[0] + scores[1] + scores[2] - best - worst
    return (
        run.scan_scores(parts)
        .select(
            pl.col("game_id", "variant", "deal", "repeat", "lineup").gather_every(players),
            *(of_side(name, side) for name in ("bot", "score", "result") for side in range(3)),
        )
        .with_columns(
            winner=of_winner(pl.col(f"bot_{side}") for side in range(3)),
            winner_side=of_winner(pl.lit(side, pl.Int16) for side in range(3)),
            margin=best - second,
            forfeited=pl.col("score_0").is_null(),
        )
    )
