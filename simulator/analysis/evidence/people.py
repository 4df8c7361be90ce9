"""People's games beside the bots' games of the same rules.

People play few games, so their figures get exact intervals, and not those of the balance table.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

import polars as pl
from scipy.special import betainc, betaincinv

from simulator.analysis.evidence.claims import LEVELS, POWER
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.analysis.intervals import TAIL, t_quantile
from simulator.analysis.metrics import METRICS
from simulator.analysis.pools import Pool
from simulator.records.manifest import HUMAN, VariantEntry

#: People's seats "differ" from every bot's by a test, "may differ" if every bot has a seat whose
#: interval lies apart from theirs, and otherwise "agree" with some bot's.
Agreement = Literal["agree", "may differ", "differ"]

#: The games needed are those for the bots' edge, or for this one if the bots show less.
_MIN_EDGE = 0.05


class BotFigures(NamedTuple):
    """A bot that played itself, under the rules that people played."""

    name: str
    seats: list[Figure]  # by side
    score: float  # a side's mean
    has_like_seats: bool  # each one's interval overlaps people's


class Playtest(NamedTuple):
    """The finished games that people played among themselves in one variant."""

    entry: VariantEntry
    games: int
    seats: list[Figure]  # by side
    score: Figure  # a side's mean; one game gives no interval
    bots: list[BotFigures]  # the nearest to people's score first
    agreement: Agreement | None  # None without bots
    edge: float  # from the fair share
    games_needed: int  # to show that edge


class Match(NamedTuple):
    """The finished games that people played against one bot in one variant."""

    entry: VariantEntry
    opponent: str
    games: int
    share: Figure  # of the wins, for a person's side
    margin: Figure  # over the best other side
    #: The mean margins of the bots that met the same opponent, the nearest to people's first.
    bots: dict[str, float]


def playtests(evidence: Evidence) -> Iterator[Playtest]:
    """Yield a playtest for each variant in which people played each other."""
    seated = ((pool.number, _peoples_sides(pool)) for pool in evidence.runs.pools)
    among = ((number, rows.filter(opponent=HUMAN)) for number, rows in seated if len(rows))
    played = {number: rows for number, rows in among if len(rows)}
    for number, rows in played.items():
        entry = evidence.runs.entries[number]
        games, sides = rows["game"].n_unique(), entry.parsed_rules().sides
        wins = [float(rows.filter(side=side)["result"].sum()) for side in range(sides)]
        seats = [_exact_share(won, games) for won in wins]
        score = _mean(rows, "score")
        bots = [bot for own in _of_bots(evidence, entry) for bot in _bots(*own, seats)]
        bots.sort(key=lambda bot: abs(bot.score - score.value))

        agreement: Agreement | None = None
        if bots:
            level = LEVELS["people"] / len(played) / (1 if sides == 2 else sides)
            differs = all(_least_p_value(wins, games, bot) <= level for bot in bots)
            agrees = any(bot.has_like_seats for bot in bots)
            agreement = "agree" if agrees else "differ" if differs else "may differ"
        edges = (abs(seat.value - 1 / sides) for bot in bots for seat in bot.seats)
        edge = max([_MIN_EDGE, *edges])
        errors = NormalDist().inv_cdf(1 - TAIL) + NormalDist().inv_cdf(POWER)
        needed = math.ceil((errors / edge) ** 2 * (sides - 1) / sides**2)
        yield Playtest(entry, games, seats, score, bots, agreement, edge, needed)


def matches(evidence: Evidence) -> Iterator[Match]:
    """Yield people's games against each bot, in each variant."""
    for pool in evidence.runs.pools:
        entry, sides = evidence.runs.entries[pool.number], _peoples_sides(pool)
        opponents = sides["opponent"].drop_nulls().unique(maintain_order=True) if len(sides) else ()
        for opponent in (opponent for opponent in opponents if opponent != HUMAN):
            rows = sides.filter(opponent=opponent)
            results = rows.group_by("game").agg(pl.mean("result"))["result"]
            share, margin = _exact_share(float(results.sum()), len(results)), _mean(rows, "margin")
            bots = [bot for own in _of_bots(evidence, entry) for bot in _margins(*own, opponent)]
            bots.sort(key=lambda bot: abs(bot[1] - margin.value))
            yield Match(entry, opponent, len(results), share, margin, dict(bots))


def _of_bots(evidence: Evidence, entry: VariantEntry) -> list[tuple[VariantGroup, VariantEntry]]:
    """Return at most one measured variant with the same rules: this one itself, if it is measured.

    People's games are kept apart from a sweep's if their opponent was another bot of the same name.
    """
    same = [(g, each) for g in evidence.groups for each in g.entries if each.rules == entry.rules]
    return sorted(same, key=lambda pair: pair[1] is not entry)[:1]


def _peoples_sides(pool: Pool) -> pl.DataFrame:
    """Return a row for each finished game and side that a person held.

    Its `opponent` is the game's one bot, `HUMAN` if it had none, or null if it had several.
    """
    bots, score = pl.col("bot").filter(pl.col("bot") != HUMAN), pl.col("score")
    opponent = pl.when(bots.n_unique() < 2).then(bots.first().fill_null(HUMAN))
    best_other = pl.when(score == score.max()).then(score.top_k(2).min()).otherwise(score.max())
    frames = []
    for origin in (origin for origin in pool.origins if origin.entry.seating and origin.parts):
        rows = origin.run.scan_scores(origin.parts).drop_nulls("score")
        if origin.is_duplicate is not None:
            rows = rows.filter(~origin.is_duplicate)
        sides = (
            rows.with_columns(opponent=opponent.over("game_id"))
            .filter(pl.col("seat") == pl.col("side"))
            .with_columns(margin=score - best_other.over("game_id"))
            .filter(bot=HUMAN)
            .select("side", "opponent", "result", score, "margin", game=pl.col("game_id"))
        )
        with origin.run.reading():
            frames.append(sides.with_columns(pl.col("game") + origin.id_shift).collect())
    return pl.concat(frames) if frames else pl.DataFrame()


def _margins(
    group: VariantGroup, entry: VariantEntry, opponent: str
) -> Iterator[tuple[str, float]]:
    """Yield each bot that met this opponent, itself included, with its mean margin."""
    if own := group.get_all(entry, opponent, "seat_margin"):
        yield opponent, fmean(seat.value for seat in own)
    for lineup in group.mixed:
        margins = {m.key or "": m.value for m in group.get_all(entry, lineup, "bot_margin")}
        if len(margins) == 2 and opponent in margins:
            yield from ((bot, m) for bot, m in margins.items() if bot not in (opponent, HUMAN))


def _bots(group: VariantGroup, entry: VariantEntry, people: list[Figure]) -> Iterator[BotFigures]:
    for bot in group.lineups if group.self_play else ():
        seats: list[Figure] = [*group.seats(entry, bot)]
        scores = group.get_all(entry, bot, "mean_score")[: group.sides]
        if bot != HUMAN and seats and scores:
            mean = fmean(side.value for side in scores)
            like_seats = all(
                own.low <= theirs.high and theirs.low <= own.high
                for own, theirs in zip(seats, people, strict=True)
            )
            yield BotFigures(bot, seats, mean, like_seats)


def _exact_share(wins: float, games: int) -> Figure:
    """Return the share of the wins with Clopper and Pearson's interval, which needs no minimum."""
    low = betaincinv(wins, games - wins + 1, TAIL) if wins > 0 else 0
    high = betaincinv(wins + 1, games - wins, 1 - TAIL) if wins < games else 1
    return Figure(METRICS["seat_result"], wins / games, float(low), float(high))


def _least_p_value(wins: list[float], games: int, bot: BotFigures) -> float:
    """Test each side's wins against the nearer end of the bot's interval, by the binomial test."""
    tails = []
    for won, seat in zip(wins, bot.seats, strict=True):
        tails.append(betainc(won, games - won + 1, seat.high) if won > 0 else 1)
        tails.append(1 - betainc(won + 1, games - won, seat.low) if won < games else 1)
    return 2 * float(min(tails))


def _mean(rows: pl.DataFrame, column: str) -> Figure:
    """Return the mean of a column of `_peoples_sides`. One game gives no finite interval."""
    by_game = rows.group_by("game").agg(pl.mean(column))[column].to_numpy()
    games, mean = len(by_game), float(by_game.mean())
    # A few games may agree by luck, so the error is at least that of as many independent sides.
    errors = [
        x.std(ddof=1) / len(x) ** 0.5 for x in (by_game, rows[column].to_numpy()) if games > 1
    ]
    margin = t_quantile(games) * max(errors, default=0) or math.inf
    return Figure(METRICS["mean_score"], mean, mean - margin, mean + margin)
