"""The leaderboard: each bot's rating, its results against each opponent, and those in each seat."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtrit

from simulator.analysis.fit_spread import FitRows, has_one_fit
from simulator.analysis.intervals import (
    DEALS_PER_FIT,
    FEW_DEALS,
    GROUPS,
    MIN_DEALS,
    TAIL,
    Array,
    Estimate,
    Floats,
    deal_group,
    degrees_of_freedom,
    has_enough_deals,
    jackknife,
    ratio,
    t_quantile,
)
from simulator.analysis.learning import doubt_remarks, spread_remarks
from simulator.analysis.pools import Pool
from simulator.analysis.ratings import fit_ratings, reachable
from simulator.analysis.runs import Runs
from simulator.analysis.tables import PartBatch
from simulator.analysis.variants import name_variants, swept_values
from simulator.errors import BadInputError, unknown
from simulator.records.manifest import DEALS_PER_SEED
from simulator.words import capital, counted, listed

Row = dict[str, Any]

_RESULT = dict.fromkeys(("result", "result_low", "result_high"), float)
_ELO = dict.fromkeys(("elo", "elo_low", "elo_high"), float)
_RATINGS = {
    "rank": int,
    "bot": str,
    **dict.fromkeys(("games", "wins", "draws", "losses"), int),
    **_RESULT,
    "mean_score": float,
    **_ELO,
    "stronger_than_next": float,
    "seconds_per_move": float,
    "forfeits": int,
    "league": int,
}
_HEAD_TO_HEAD = {"bot": str, "opponent": str, "games": int, **_RESULT}
_HEAD_TO_HEAD |= {"wins": float, "opponent_wins": float}
_BY_SEAT = {"bot": str, "seat": int, "games": int, **_RESULT}


class Leaderboard:
    """The leaderboard of one variant or all. Its tables list the strongest bot first.

    `anchor` is `BOT` to put that bot's rating at 0, or `BOT=ELO`.
    """

    def __init__(
        self, runs: Runs, *, anchor: str | None = None, variant: int | str | None = None
    ) -> None:
        self._runs = runs
        pools = runs.pools_of(variant)
        #: `variant`, and with several, `variant_name` and the swept values.
        self.variants = swept_values(runs.entries)
        bot, elo = _parse_anchor(anchor, sorted({name for pool in pools for name in pool.bots}))
        self._boards = {
            pool.number: _variant_board(runs, pool, bot, elo) for pool in pools if pool.games
        }

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """A row for each bot. Ratings compare only within a `league`: bots that games link."""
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
        """What a reader of the tables must know, in sentences."""
        entries = self._runs.entries
        return [
            *doubt_remarks(entries, self._boards),
            *self._runs.remarks,
            *self.rating_remarks,
            *spread_remarks(entries, self._boards),
        ]

    @cached_property
    def rating_remarks(self) -> list[str]:
        """The remarks about the ratings alone. One that holds for only some variants names them."""
        variants = defaultdict(list)
        for number, board in self._boards.items():
            for remark in board.remarks:
                variants[remark].append(number)
        return [
            remark
            if len(numbers) == len(self._boards)
            else f"{capital(name_variants(numbers))}: {remark}"
            for remark, numbers in variants.items()
        ]

    def _frame(self, table: str, schema: dict[str, Any]) -> pl.DataFrame:
        rows = [
            {"variant": number} | row
            for number, board in self._boards.items()
            for row in getattr(board, table)
        ]
        frame = pl.DataFrame(rows, schema={"variant": int} | schema).fill_nan(None)
        return frame.join(self.variants, on="variant", maintain_order="left")


def _parse_anchor(anchor: str | None, names: list[str]) -> tuple[str | None, float]:
    """The anchor's bot, and its rating."""
    if anchor is None or anchor in names:  # a bot's own name may hold an `=`
        return anchor, 0
    bot, _, elo = (part.strip() for part in anchor.rpartition("="))
    is_number = re.fullmatch(r"[+-]?\d{1,6}(\.\d*)?", elo)
    if bot not in names:
        raise unknown("bot", bot if is_number and ":" not in bot else anchor, names)
    if not is_number:
        raise BadInputError(f"an anchor's rating is a number, as in {bot}=1500, not {elo!r}")
    return bot, float(elo)


class _Outcomes:
    """A pool's games, with a row for each group of deals, fit, seating and outcome.

    The arrays are `[row, side]`, or `[row, 1]` where all sides share a value.
    """

    def __init__(self, runs: Runs, pool: Pool) -> None:
        self.names, self.deals, self._error_factor = pool.bots, pool.deals, pool.error_factor
        self.sides = runs.entries[pool.number].parsed_rules().sides
        bots, results, scores = (
            [f"{name}_{side}" for side in range(self.sides)] for name in ("bot", "result", "score")
        )

        def rows(batch: PartBatch) -> pl.LazyFrame:
            return batch.table("games").select(
                pl.col(bots).cast(pl.Enum(self.names)).to_physical(),
                pl.col(scores).cast(pl.Int64),
                *results,
                "forfeited",
                pl.col("fit").fill_null(0).cast(pl.Int64),
                group=deal_group(pl.col("deal") % DEALS_PER_SEED, batch.run.manifest.seed),
                games=pl.lit(1, pl.Int64),
            )

        sums = runs.totals([pool.number], rows, by=["group", "fit", "forfeited", *bots, *results])
        if sums["games"].sum() != pool.games:
            raise pool.origins[0].run.misdescribed()

        def array(*columns: str) -> Array:
            return np.column_stack([sums[column].to_numpy() for column in columns])

        self.group, self.games, self.forfeited = array("group"), array("games"), array("forfeited")
        self.bot = array(*bots).astype(np.int64)  # indices into `names`
        learners = {bot.name for bot in runs.entries[pool.number].bots if bot.learns}
        learns = np.array([name in learners for name in self.names])[self.bot]
        #: The fit that a side's bot played by, or -1 if it does not learn. None if no bot does.
        self.fit = np.where(learns, array("fit"), -1) if learners else None
        self.result = array(*results)  # of one game
        self.score = array(*scores)  # summed over the row's games
        self.is_mixed = (self.bot != self.bot[:, :1]).any(axis=1, keepdims=True)
        #: [bot]: whether it ever met another bot.
        self.met_others = self.sum_by_bot(self.is_mixed) > 0
        #: The games that count for a side's bot. Self-play counts only if it met no other bot.
        self.counted = self.games * (self.is_mixed | ~self.met_others[self.bot])
        #: How many sides of the game this side's bot holds.
        self.sides_held = (self.bot[:, :, None] == self.bot[:, None, :]).sum(axis=2)

    def sum_by_bot(self, amounts: Array) -> Floats:
        return _sum_by(self.bot, amounts, len(self.names))

    def shares(self, key: Array, won: Array, at_stake: Array, games: Array) -> dict[int, Row]:
        """For each `key` that has games: their number, and the share `won` of those `at_stake`."""
        keys, index = np.unique(key, return_inverse=True)
        cell, cells = self.group.astype(np.int64) * len(keys) + index, GROUPS * len(keys)
        by_group = [_sum_by(cell, x, cells).reshape(GROUPS, -1) for x in (won, at_stake)]
        estimate = jackknife(
            lambda totals: ratio(*np.hsplit(totals, 2)),
            np.hstack(by_group),
            used=np.bincount(self.group[:, 0], minlength=GROUPS) > 0,
            enough=has_enough_deals(by_group[1]),
        )
        if self.fit is not None:
            estimate = self._allow_for_fits(estimate, index.reshape(key.shape), won, at_stake)
        intervals = zip(*estimate.times(self._error_factor).share_interval(self.deals), strict=True)
        totals = _sum_by(index, games, len(keys))
        return {
            int(key): {"games": round(total), **dict(zip(_RESULT, interval, strict=True))}
            for key, total, interval in zip(keys, totals, intervals, strict=True)
            if total
        }

    def _allow_for_fits(
        self, shares: Estimate, key: Array, won: Array, at_stake: Array
    ) -> Estimate:
        """Stretch the shares' deviations until their intervals allow for the fits too."""
        assert self.fit is not None
        keys, fit = len(shares.value), self.fit.max(axis=1)
        errors = ratio(won - shares.value[key] * at_stake, _sum_by(key, at_stake, keys)[key])
        seating = np.unique(
            self.bot @ len(self.names) ** np.arange(self.sides), return_inverse=True
        )
        rows = FitRows(self.group[:, 0], fit, seating[1], self.games[:, 0])
        sums = rows.sums(key, np.nan_to_num(errors), keys)
        variance, freedom = sums.widen(shares.error**2, degrees_of_freedom(shares.groups))
        is_single = has_one_fit(np.where(at_stake > 0, fit[:, None], -1), key, keys)
        variance = variance + is_single * shares.value * (1 - shares.value) / DEALS_PER_FIT
        half_width = stdtrit(freedom, 1 - TAIL) * np.sqrt(variance)
        stretch = ratio(half_width, t_quantile(shares.groups) * shares.error)
        return replace(shares, deviations=shares.deviations * np.nan_to_num(stretch, nan=1))


def _sum_by(key: Array, amounts: Array, keys: int) -> Floats:
    weights = np.broadcast_to(amounts, key.shape).ravel()
    return np.asarray(np.bincount(key.ravel(), weights, keys), float)


class _Board(NamedTuple):
    """The rows and remarks of one variant."""

    ratings: list[Row]
    head_to_head: list[Row]
    by_seat: list[Row]
    remarks: list[str]


def _variant_board(runs: Runs, pool: Pool, anchor: str | None, anchor_elo: float) -> _Board:
    outcomes = _Outcomes(runs, pool)
    names = outcomes.names
    summed_results = outcomes.result * outcomes.games
    fit = fit_ratings(len(names), outcomes.bot, summed_results, outcomes.group[:, 0], outcomes.fit)
    fit = replace(fit, error_factor=pool.error_factor)
    elo = fit.interval(names.index(anchor) if anchor in names else None, anchor_elo)
    results = _results_by_bot(outcomes)
    order = sorted(results, key=lambda bot: (fit.league[bot], -elo.value[bot].round(6)))
    leagues = [list(league) for _, league in itertools.groupby(order, lambda bot: fit.league[bot])]

    seconds = {bot.name: bot.seconds_per_move for bot in runs.entries[pool.number].bots}
    ratings = [
        results[bot]
        | {column: values[bot] for column, values in zip(_ELO, elo, strict=True)}
        | {
            "rank": rank,
            "bot": names[bot],
            "stronger_than_next": fit.superiority(bot, league[rank]) if league[rank:] else None,
            "seconds_per_move": seconds[names[bot]],
            "league": number,
        }
        for number, league in enumerate(leagues)
        for rank, bot in enumerate(league, 1)
    ]
    seats = _results_by_seat(outcomes)
    by_seat = [
        {"bot": names[bot], "seat": seat} | seats[bot, seat]
        for bot, seat in itertools.product(order, range(outcomes.sides))
        if (bot, seat) in seats
    ]
    pairs = _results_by_pair(outcomes)
    head_to_head = [
        {"bot": names[bot], "opponent": names[other]} | pairs[bot, other]
        for bot, other in itertools.product(order, order)
        if (bot, other) in pairs
    ]

    remarks = [
        *_counting_remarks(outcomes),
        *_few_deals_remarks(outcomes, ratings),
        *_circle_remarks(names, pairs),
    ]
    if fit.padded:
        remarks.append(
            "No finite ratings fit best, as some bots or seats always beat the others: one drawn "
            "game was added to each lineup. The true gaps may be far wider."
        )
    if len(leagues) > 1 and outcomes.met_others.any():
        groups = "; ".join(listed(names[bot] for bot in league) for league in leagues)
        remarks.append(f"These groups never met, so their ratings do not compare: {groups}.")
    if anchor is not None and anchor not in names:
        remarks.append(f"{anchor} did not play, so the ratings average 0.")
    return _Board(ratings, head_to_head, by_seat, remarks)


def _results_by_bot(outcomes: _Outcomes) -> dict[int, Row]:
    """For each bot that has games, the columns of its row that do not depend on the ratings."""
    games, result, by_bot = outcomes.counted, outcomes.result, outcomes.sum_by_bot
    shares = outcomes.shares(outcomes.bot, result * games, games, games / outcomes.sides_held)
    wins, losses = by_bot(games * (result == 1)), by_bot(games * (result == 0))
    counts = {
        "wins": wins,
        "draws": by_bot(games) - wins - losses,
        "losses": losses,
        "forfeits": by_bot(outcomes.games * outcomes.forfeited * (result == 0)),
    }
    mean_score = ratio(by_bot(outcomes.score * (games > 0)), by_bot(games * ~outcomes.forfeited))
    return {
        bot: row
        | {name: round(count[bot]) for name, count in counts.items()}
        | {"mean_score": mean_score[bot]}
        for bot, row in shares.items()
    }


def _results_by_seat(outcomes: _Outcomes) -> dict[tuple[int, int], Row]:
    """By bot and seat, the games and the mean result."""
    sides, games = outcomes.sides, outcomes.counted
    key = outcomes.bot * sides + np.arange(sides)
    shares = outcomes.shares(key, outcomes.result * games, games, games)
    return {divmod(key, sides): row for key, row in shares.items()}


def _results_by_pair(outcomes: _Outcomes) -> dict[tuple[int, int], Row]:
    """By bot and opponent, the games, both bots' wins, and the first one's share of those."""
    bots = len(outcomes.names)
    bot, result, held = outcomes.bot, outcomes.result, outcomes.sides_held
    own, other = np.array(list(itertools.permutations(range(outcomes.sides), 2))).T
    games = outcomes.games * (bot[:, own] != bot[:, other])
    key = bot[:, own] * bots + bot[:, other]
    won = games * result[:, own]
    at_stake = games * (result[:, own] + result[:, other])
    shares = outcomes.shares(key, won, at_stake, games / (held[:, own] * held[:, other]))
    wins = _sum_by(key, won / held[:, other], bots * bots).reshape(bots, bots)
    rows = {divmod(key, bots): row for key, row in shares.items()}
    return {
        (a, b): row | {"wins": wins[a, b], "opponent_wins": wins[b, a]}
        for (a, b), row in rows.items()
    }


def _counting_remarks(outcomes: _Outcomes) -> Iterator[str]:
    if not outcomes.met_others.any():
        yield (
            "Self-play alone rates nobody, and each game is a win and a loss for its bot. "
            "`schokoly balance` shows what such games can tell."
        )
    elif (outcomes.counted == 0).any():
        yield "A bot's games against itself count only towards its forfeits."
    if (outcomes.is_mixed & (outcomes.sides_held > 1)).any():
        yield "A bot that holds two sides of a game has a win, draw or loss for each."


def _few_deals_remarks(outcomes: _Outcomes, ratings: list[Row]) -> Iterator[str]:
    with_only = f"With only {counted(outcomes.deals, 'deal')}"
    if outcomes.deals < MIN_DEALS:
        yield f"{with_only}, there are no intervals: they need {MIN_DEALS}, however many repeats."
    elif any(np.isnan(row["elo_low"] + row["result_low"]) for row in ratings):
        yield f"Intervals are left out where most of the games are on under {MIN_DEALS} deals."
    elif outcomes.met_others.any() and outcomes.deals < FEW_DEALS:
        yield f"{with_only}, the intervals are a rough guide."


def _circle_remarks(names: list[str], pairs: dict[tuple[int, int], Row]) -> Iterator[str]:
    beats = np.zeros((len(names), len(names)), bool)
    # Among many equals some pairs always look uneven, so the intervals must hold all at once.
    widening = t_quantile(GROUPS, TAIL / max(len(pairs) / 2, 1)) / t_quantile(GROUPS)
    for pair, row in pairs.items():
        beats[pair] = row["result"] - widening * (row["result"] - row["result_low"]) > 0.5
    paths = reachable(beats)
    for circle in np.unique(paths & paths.T, axis=0):
        if circle.sum() > 2:
            yield (
                f"{listed(itertools.compress(names, circle))} beat each other in a circle, so one "
                "scale cannot rank them; see --head-to-head."
            )
