"""A pool's games summed for its leaderboard, in flat memory."""

import polars as pl

from simulator.analysis.intervals import group_of
from simulator.analysis.pools import Pool
from simulator.analysis.runs import PartBatch, Runs

_GAMES_AT_ONCE = 250_000


def tally_of(runs: Runs, pool: Pool) -> pl.DataFrame:
    """Each game once, summed by group of deals, seating and outcome.

    The columns are `group`, `forfeited`, `games`, and for each side N `bot_N` (an index into the
    pool's `bots`), `result_N` (of one game) and `score_N` (summed).
    """
    total, games = pl.DataFrame(), 0
    for batch in runs.batches([pool.number], games=_GAMES_AT_ONCE):
        with batch.run.reading():
            sums = _summed(_by_game(batch, pool.bots)).collect()
        total = _summed(pl.concat([total, sums]).lazy()).collect() if len(total) else sums
        games += int(sums["games"].sum())
    if games != pool.games:
        raise pool.holdings[0].run.misdescribed()
    return total.sort(total.columns) if len(total) else total


def _by_game(batch: PartBatch, bots: list[str]) -> pl.LazyFrame:
    def of_seat(name: str, seat: int) -> pl.Expr:
        return pl.col(name).gather_every(batch.rules.players, seat)

    sides = range(batch.rules.sides)
    games = batch.stored_scores().select(
        of_seat("deal", 0),
        *(of_seat(name, n).alias(f"{name}_{n}") for name in ("bot", "result") for n in sides),
        *(of_seat("score", side).cast(pl.Int64).alias(f"score_{side}") for side in sides),
    )
    return games.with_columns(
        pl.col(r"^bot_\d$").cast(pl.Enum(bots)).to_physical(),
        group=group_of(pl.col("deal"), batch.run.manifest.seed),
        forfeited=pl.col("score_0").is_null(),
        games=pl.lit(1, pl.Int64),
    )


def _summed(games: pl.LazyFrame) -> pl.LazyFrame:
    keys = pl.col("group", "forfeited", r"^(bot|result)_\d$")
    return games.group_by(keys).agg(pl.col("games", r"^score_\d$").sum())
