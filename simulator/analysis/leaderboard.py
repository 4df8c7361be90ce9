"""Who is the stronger: ratings, results against each opponent, and results by seat."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis.intervals import (
    FEW_DEALS,
    GROUPS,
    MIN_DEALS,
    TAIL,
    Array,
    Estimate,
    Floats,
    are_enough,
    quantile,
    ratio,
)
from simulator.analysis.pools import Pool
from simulator.analysis.ratings import fit_ratings, reachable
from simulator.analysis.runs import Readable, Runs
from simulator.analysis.tallies import tally_of
from simulator.analysis.variants import swept_values
from simulator.errors import BadInputError, unknown
from simulator.records.manifest import VariantEntry
from simulator.words import listed

Row = dict[str, Any]

_RESULT = dict.fromkeys(("result", "result_low", "result_high"), float)
_RATINGS = {
    "rank": int,
    "bot": str,
    **dict.fromkeys(("games", "wins", "draws", "losses"), int),
    **_RESULT,
    **dict.fromkeys(("mean_score", "elo", "elo_low", "elo_high"), float),
    "stronger_than_next": float,
    "seconds_per_move": float,
    "forfeits": int,
    "league": int,
}
_HEAD_TO_HEAD = {"bot": str, "opponent": str, "games": int, **_RESULT}
_HEAD_TO_HEAD |= {"wins": float, "opponent_wins": float}
_BY_SEAT = {"bot": str, "seat": int, "games": int, **_RESULT}


class Leaderboard:
    """The tables of some runs. Each begins with `variant`, and holds the strongest bot first."""

    def __init__(
        self,
        runs: Readable,
        *,
        anchor: str | None = None,
        variant: int | str | None = None,
    ) -> None:
        self._runs = Runs.of(runs)
        pools, entries = self._runs.pools_of(variant), self._runs.entries
        #: `variant`, and with several, `variant_name` and what sets them apart.
        self.variants = swept_values(entries)
        names = sorted({name for pool in pools for name in pool.identities})
        anchor, level = _anchored(anchor, names)
        tallies = ((pool, tally_of(self._runs, pool)) for pool in pools)
        self._standings = {
            pool.number: _standings(_Tally(pool, sums), entries[pool.number], anchor, level)
            for pool, sums in tallies
            if len(sums)
        }

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """A row a bot. Ratings compare only within a `league`: the bots that games link."""
        return self._frame("ratings", _RATINGS)

    @cached_property
    def head_to_head(self) -> pl.DataFrame:
        """A row for each bot and opponent: the bot's share of the wins that the two took."""
        return self._frame("head_to_head", _HEAD_TO_HEAD)

    @cached_property
    def by_seat(self) -> pl.DataFrame:
        """A row for each bot and seat. Partners count under the first one's seat."""
        return self._frame("by_seat", _BY_SEAT)

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader must know, in sentences."""
        return [*self._runs.remarks, *self.on_standings]

    @cached_property
    def on_standings(self) -> list[str]:
        """Those of the remarks that are not about the runs as such."""
        where = defaultdict(list)
        for number, standings in self._standings.items():
            for remark in standings.remarks:
                where[remark].append(number)
        return [
            remark
            if len(numbers) == len(self._standings)
            else f"Variant{'s' * (len(numbers) > 1)} {listed(numbers)}: {remark}"
            for remark, numbers in where.items()
        ]

    def _frame(self, table: str, schema: dict[str, Any]) -> pl.DataFrame:
        rows = [
            {"variant": number} | row
            for number, standings in self._standings.items()
            for row in getattr(standings, table)
        ]
        frame = pl.DataFrame(rows, schema={"variant": pl.Int32} | schema).fill_nan(None)
        return frame.join(self.variants, on="variant", maintain_order="left")


@dataclass(frozen=True)
class _Standings:
    ratings: list[Row]
    head_to_head: list[Row]
    by_seat: list[Row]
    remarks: list[str]


class _Tally:
    """A pool's sums as arrays `[row, side]`, or `[row, 1]` where the sides share a number."""

    def __init__(self, pool: Pool, sums: pl.DataFrame) -> None:
        def by_side(name: str) -> Array:
            return np.column_stack([sums[c].to_numpy() for c in sums.columns if c[:-2] == name])

        self.names, self.deals = pool.bots, pool.deals
        self.bot, self.result = by_side("bot").astype(np.int64), by_side("result")
        self.score = by_side("score")
        self.group, self.games, self.forfeited = (
            sums[name].to_numpy()[:, None] for name in ("group", "games", "forfeited")
        )
        self.used = np.bincount(self.group[:, 0], minlength=GROUPS) > 0
        self.sides = self.bot.shape[1]
        self.mixed = (self.bot != self.bot[:, :1]).any(axis=1, keepdims=True)
        #: [bot]: whether it met another. If so, its games against itself say nothing of it.
        self.met = self.by_bot(self.mixed) > 0
        self.counted = self.games * (self.mixed | ~self.met[self.bot])
        #: How many sides of its game a side's bot holds.
        self.held = (self.bot[:, :, None] == self.bot[:, None, :]).sum(axis=2)

    def by_bot(self, amounts: Array) -> Floats:
        return _sum_by(self.bot, amounts, len(self.names))

    def shares(self, key: Array, won: Array, staked: Array, games: Array) -> dict[int, Row]:
        """For each key that has games: how many, and the share `won` of `staked`."""
        keys, key = np.unique(key, return_inverse=True)
        cell, cells = self.group.astype(np.int64) * len(keys) + key, GROUPS * len(keys)
        sums = [_sum_by(cell, x, cells).reshape(GROUPS, -1) for x in (won, staked)]
        estimate = Estimate.of(
            lambda both: ratio(*np.hsplit(both, 2)), np.hstack(sums), self.used, are_enough(sums[1])
        )
        figures = zip(*estimate.share_interval(self.deals), strict=True)
        totals = _sum_by(key, games, len(keys))
        return {
            int(key): {"games": round(total), **dict(zip(_RESULT, figure, strict=True))}
            for key, total, figure in zip(keys, totals, figures, strict=True)
            if total
        }


def _sum_by(key: Array, amounts: Array, keys: int) -> Floats:
    weights = np.broadcast_to(amounts, key.shape).ravel()
    return np.asarray(np.bincount(key.ravel(), weights, keys), float)


def _anchored(anchor: str | None, names: list[str]) -> tuple[str | None, float]:
    """The bot and its rating, from `BOT` or `BOT=ELO`. A bot's own name may hold an `=`."""
    if anchor is None or anchor in names:
        return anchor, 0
    bot, _, level = (part.strip() for part in anchor.rpartition("="))
    is_number = re.fullmatch(r"[+-]?\d{1,6}(\.\d*)?", level)
    if bot not in names:
        raise unknown("bot", bot if is_number and ":" not in bot else anchor, names)
    if not is_number:
        raise BadInputError(f"an anchor's rating is a number, as in {bot}=1500, not {level!r}")
    return bot, float(level)


def _standings(tally: _Tally, entry: VariantEntry, anchor: str | None, level: float) -> _Standings:
    names, counted, bots = tally.names, tally.counted, len(tally.names)
    fit = fit_ratings(bots, tally.bot, tally.result * tally.games, tally.group[:, 0])
    elo = fit.interval(names.index(anchor) if anchor in names else None, level)
    won, games = tally.result * counted, counted / tally.held
    overall = tally.shares(tally.bot, won, counted, games)
    order = sorted(overall, key=lambda bot: (fit.league[bot], -elo.value[bot].round(6)))
    leagues = [list(league) for _, league in itertools.groupby(order, lambda bot: fit.league[bot])]

    wins, losses = (tally.by_bot(counted * (tally.result == result)) for result in (1, 0))
    counts = {
        "wins": wins,
        "draws": tally.by_bot(counted) - wins - losses,
        "losses": losses,
        "forfeits": tally.by_bot(tally.games * tally.forfeited * (tally.result == 0)),
    }
    scores = ratio(
        tally.by_bot(tally.score * (counted > 0)), tally.by_bot(counted * ~tally.forfeited)
    )
    seconds = {bot.name: bot.seconds_per_move for bot in entry.bots}
    ratings = [
        overall[bot]
        | {name: round(count[bot]) for name, count in counts.items()}
        | dict(zip(("elo", "elo_low", "elo_high"), (ends[bot] for ends in elo), strict=True))
        | {
            "rank": rank,
            "bot": names[bot],
            "mean_score": scores[bot],
            "stronger_than_next": fit.superiority(bot, league[rank]) if league[rank:] else None,
            "seconds_per_move": seconds[names[bot]],
            "league": number,
        }
        for number, league in enumerate(leagues)
        for rank, bot in enumerate(league, 1)
    ]

    seats = tally.shares(tally.bot * tally.sides + np.arange(tally.sides), won, counted, counted)
    by_seat = [
        {"bot": names[bot], "seat": seat} | row
        for bot, seat in itertools.product(order, range(tally.sides))
        if (row := seats.get(bot * tally.sides + seat))
    ]
    pairs = _pairs(tally)
    head_to_head = [
        {"bot": names[bot], "opponent": names[other]} | row
        for bot, other in itertools.product(order, order)
        if (row := pairs.get(bot * bots + other))
    ]

    remarks = [*_on_the_games(tally), *_on_the_deals(tally, ratings), *_on_circles(names, pairs)]
    if fit.padded:
        remarks.append(_on_padding(ratings))
    if len(leagues) > 1 and tally.met.any():
        apart = "; ".join(listed(names[bot] for bot in league) for league in leagues)
        remarks.append(f"These groups never met, so their ratings do not compare: {apart}.")
    if anchor is not None and anchor not in names:
        remarks.append(f"{anchor} did not play, so the ratings average 0.")
    return _Standings(ratings, head_to_head, by_seat, remarks)


def _pairs(tally: _Tally) -> dict[int, Row]:
    own, other = (list(s) for s in zip(*itertools.permutations(range(tally.sides), 2), strict=True))
    games = tally.games * (tally.bot[:, own] != tally.bot[:, other])
    bots = len(tally.names)
    pair = tally.bot[:, own] * bots + tally.bot[:, other]
    wins = _sum_by(pair, games * tally.result[:, own] / tally.held[:, other], bots * bots)
    shares = tally.shares(
        pair,
        games * tally.result[:, own],
        games * (tally.result[:, own] + tally.result[:, other]),
        games / (tally.held[:, own] * tally.held[:, other]),
    )
    return {
        key: row | {"wins": wins[key], "opponent_wins": wins[key % bots * bots + key // bots]}
        for key, row in shares.items()
    }


def _on_the_games(tally: _Tally) -> Iterator[str]:
    if not tally.met.any():
        yield (
            "Self-play alone rates nobody, and each game is a win and a loss for its bot. "
            "`schokoly balance` shows what such games can tell."
        )
    elif (tally.counted == 0).any():
        yield "A bot's games against itself count only towards its forfeits."
    if (tally.mixed & (tally.held > 1)).any():
        yield "A bot that holds two sides of a game has a win, draw or loss for each."
    if tally.met.any() and not (tally.counted * (tally.result == 1)).any():
        yield "Every game was drawn."


def _on_the_deals(tally: _Tally, ratings: list[Row]) -> Iterator[str]:
    deals = f"With only {tally.deals} deal{'s' * (tally.deals > 1)}"
    if tally.deals < MIN_DEALS:
        yield f"{deals}, there are no intervals: they need {MIN_DEALS}, however many repeats."
    elif any(np.isnan(row["elo_low"] + row["result_low"]) for row in ratings):
        yield f"Intervals are left out where most of the games are on under {MIN_DEALS} deals."
    elif tally.met.any() and tally.deals < FEW_DEALS:
        yield f"{deals}, the intervals are a rough guide."


def _on_padding(ratings: list[Row]) -> str:
    causes = [
        f"{listed(names)} {did} every game"
        for did, result in (("won", 1), ("lost", 0))
        if (names := [row["bot"] for row in ratings if row["result"] == result])
    ]
    return (
        f"No finite ratings fit best, as {listed(causes) or 'some games all went one way'}: one "
        "drawn game was added to each lineup. The true gaps may be far wider."
    )


def _on_circles(names: list[str], pairs: dict[int, Row]) -> Iterator[str]:
    beats = np.zeros((len(names), len(names)), bool)
    # Among many equals some pairs always look uneven, so the intervals must hold all at once.
    widening = quantile(GROUPS, TAIL / max(len(pairs) / 2, 1)) / quantile(GROUPS)
    for pair, row in pairs.items():
        if row["result"] - widening * (row["result"] - row["result_low"]) > 0.5:
            beats.flat[pair] = True
    reach = reachable(beats)
    for circle in np.unique(reach & reach.T, axis=0):
        if circle.sum() > 2:
            yield (
                f"{listed(itertools.compress(names, circle))} beat each other in a circle, so one "
                "scale cannot rank them; see --head-to-head."
            )
