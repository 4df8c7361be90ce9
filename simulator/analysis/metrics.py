"""The built-in balance metrics. To add one, write a function here and a row in docs/metrics.md.

A metric's function turns some games of one lineup into numbers to be summed, and its docstring is
its definition. Intervals, paired differences, `--metric` and `[target]` all follow from that.
"""

import itertools
from collections.abc import Callable

import numpy as np

from simulator.analysis.games import Games, distinct_tiles
from simulator.analysis.intervals import Array, Floats, Kind, ratio
from simulator.analysis.measures import Measure, Metric
from simulator.game.faces import COLOURS, FACES, KINDS, rotations

METRICS: dict[str, Metric] = {}
#: The metrics that `balance` shows by default.
HEADLINE = (
    "first_seat_result",
    "seat_gap",
    "draw_rate",
    "mean_margin",
    "mean_legal",
    "lead_changes",
)

#: The fair value of these depends on the number of sides, so two sides and three do not compare.
MEAN_RESULTS = (
    "first_seat_result",
    "seat_result",
    "colour_result",
    "leader_result",
    "lucky_result",
    "opening_result",
)

_SEVERAL_BOTS = 'games between different bots, as with schedule = "all"'
#: What a run must have, for each metric that not every run gives.
REQUIREMENTS = {
    "luck": "repeats = 2 or more, and results that vary",
    "colour_result": "games in which each seat has had the colour, as it compares within a seat",
    "neutral_share": "two or four players",
    **dict.fromkeys(("skill", "skill_margin", "bot_result", "bot_margin"), _SEVERAL_BOTS),
    **dict.fromkeys(("trades_offered", "trades_done"), "three players"),
    **dict.fromkeys(("house_points", "smarties_gained"), "a house rule"),
    "house_waived": "a house rule, and the moves if one can end the game",
    "game_length": "the moves, as a house rule can end the game",
}
LUCK_SOURCES = ("deal", "seating", "rest")

_RUNNING_SCORE = ("score_0", "score_1", "score_2")
#: [colour, face]: the face's pieces of that colour.
_PIECES = np.array([[face.count(kind) for face in FACES] for kind in KINDS], np.int8)


def metric(
    kind: Kind, *reads: str, key: str = ""
) -> Callable[[Callable[[Games], Measure | None]], None]:
    """Register a metric. `reads` names the columns that it needs beyond `result` and `score`."""

    def register(measure: Callable[[Games], Measure | None]) -> None:
        summary = (measure.__doc__ or "").splitlines()[0]
        METRICS[measure.__name__] = Metric(measure.__name__, summary, kind, key, reads, measure)

    return register


def _by_column(values: Array) -> Measure:
    """The mean of each column of `values`, keyed by its number."""
    return Measure(values, keys=range(values.shape[1]))


def _by_turn(games: Games, name: str) -> Measure:
    """The mean of a column of `moves` on each turn, over the games that had that turn."""
    return Measure(games[name], games.in_turn, range(games.rules.turns))


def _by_round(games: Games, values: Array, counted: Array | None = None) -> Measure:
    """The mean of `values[game, round]` over the `counted` games that reached each round."""
    if (reached := games.in_round) is None:
        return Measure(values, counted, games.rounds)
    if counted is not None:
        reached = reached & counted.reshape(len(games), -1)
    return Measure(values * reached, reached, games.rounds)


def _per_turn(games: Games, totals: Array) -> Measure:
    """The mean over all turns, given each game's total."""
    weights = games.turns / games.rules.turns if games.may_end_early else None
    return Measure(totals / games.rules.turns, weights)


def _count(values: Array) -> Array:
    """Sum the flags or small numbers in each row. `sum` is far slower on such short rows."""
    return np.asarray(np.einsum("ij->i", values, dtype=np.int16))


def _by_holder(values: Array, holder: Array, keys: tuple[str, ...]) -> Measure:
    """The mean of `values[game, side]` over the sides whose `holder` is each key's index."""
    cell = (np.arange(len(holder))[:, None] * len(keys) + holder).ravel()
    totals, sides = (
        np.bincount(cell, weights, len(holder) * len(keys)).reshape(-1, len(keys))
        for weights in (values.ravel(), np.ones(values.size))
    )
    return Measure(totals, sides, keys)


def _over_strata(figures: Floats, sizes: Floats) -> Floats:
    """The mean of `figures[any, stratum, key]`, with the same weights for every key."""
    return ratio(np.where(sizes > 0.5, figures * sizes, 0).sum(axis=1), sizes.sum(axis=1))


def _deviation(total: Floats, count: Floats, squares: Floats) -> Floats:
    return np.sqrt(np.maximum(ratio(squares, count) - ratio(total, count) ** 2, 0))


def _standardised(total: Floats, count: Floats, squares: Floats) -> Floats:
    return ratio(ratio(total, count), _deviation(total, count, squares))


def _mean_of_ratios(totals: Floats, weights: Floats) -> Floats:
    return np.asarray(ratio(totals, weights).mean(axis=1, keepdims=True))


# Fairness


@metric("share")
def first_seat_result(games: Games) -> Measure:
    """Seat 0's mean result. Fair is 1/2, or 1/3 with three players."""
    return Measure(games.result[:, 0])


@metric("gap")
def seat_gap(games: Games) -> Measure:
    """The best side's mean result less the worst side's. Fair is 0."""
    pairs = itertools.permutations(games.result.T, 2)
    return Measure(np.column_stack([one - other for one, other in pairs]))


@metric("share", key="seat")
def seat_result(games: Games) -> Measure:
    """Each seat's mean result."""
    return _by_column(games["result"])


@metric("signed", key="seat")
def seat_margin(games: Games) -> Measure:
    """Each seat's score less the best other side's: its advantage in points."""
    return _by_column(games.margin[:, games.rules.side_by_seat])


@metric("share", "colour", key="colour")
def colour_result(games: Games) -> Measure:
    """The mean result of the side that has each colour, taken within each seat and bot."""

    def within(won: Floats, held: Floats) -> Floats:
        won, held = (sums.reshape(len(sums), -1, len(COLOURS)) for sums in (won, held))
        return _over_strata(ratio(won, held), held.sum(axis=2, keepdims=True))

    # Seats and bots pick colours differently, and a colour must not inherit their advantage.
    sides, bots = games.rules.sides, len(games.bots)
    column = (np.arange(sides) * bots + games.bot) * len(COLOURS) + games.by_side("colour")
    won, held = np.zeros((2, len(games), sides * bots * len(COLOURS)))
    np.put_along_axis(won, column, games.result, axis=1)
    np.put_along_axis(held, column, 1, axis=1)
    return Measure(won, held, COLOURS, figure=within)


@metric("share")
def draw_rate(games: Games) -> Measure:
    """The share of games whose win is shared."""
    return Measure(~games.decided)


@metric("amount")
def mean_margin(games: Games) -> Measure:
    """The winner's score less the runner-up's."""
    return Measure(games.margin.max(axis=1))


@metric("amount")
def relative_margin(games: Games) -> Measure:
    """The mean margin as a share of the winner's mean score: a margin on any scale of scores."""
    return Measure(games.margin.max(axis=1), np.abs(games.by_side("score").max(axis=1)))


@metric("signed", key="seat")
def mean_score(games: Games) -> Measure:
    """Each seat's final score, with any handicap."""
    return _by_column(games["score"])


@metric("signed", "house_points", key="seat")
def house_points(games: Games) -> Measure | None:
    """The part of each seat's final score that the house rules give."""
    return _by_column(games["house_points"]) if games.rules.house_rules else None


@metric("amount")
def score_spread(games: Games) -> Measure:
    """The standard deviation of the sides' final scores."""
    scores = games.by_side("score").astype(float)
    return Measure(scores.mean(axis=1), extra=((scores**2).mean(axis=1),), figure=_deviation)


# Tension


@metric("amount", *_RUNNING_SCORE)
def lead_changes(games: Games) -> Measure:
    """How often a game's sole leader differs from its previous one, after full rounds."""
    # A sole leader is coded as 4 * round + side + 1, and a tie as 0. So the running maximum has
    # the latest sole leader in its two lowest bits.
    rounds = 4 * np.array(games.rounds, np.int16)
    coded = sum((lead > 0) * (rounds + side + 1) for side, lead in enumerate(games.leads))
    leader = np.maximum.accumulate(coded, axis=1) & 3
    return Measure(_count((leader[:, 1:] != leader[:, :-1]) & (leader[:, :-1] > 0)))


@metric("share", *_RUNNING_SCORE)
def comeback_rate(games: Games) -> Measure:
    """The share of sole winners who were behind after half of the rounds."""
    rounds = games.turns // games.rules.players
    halfway = games.winners_lead[np.arange(len(games)), np.maximum(rounds // 2 - 1, 0)]
    return Measure(halfway < 0, games.decided)


@metric("amount", *_RUNNING_SCORE)
def mean_comeback(games: Games) -> Measure:
    """The most points by which a sole winner was behind after any round."""
    return Measure(-games.winners_lead.min(axis=1, initial=0), games.decided)


@metric("amount", *_RUNNING_SCORE)
def decisive_round(games: Games) -> Measure:
    """The round from which a sole winner stays ahead; one past the last if it never does."""
    in_doubt = games.winners_lead <= 0
    if games.in_round is not None:
        in_doubt &= games.in_round
    last_in_doubt = (in_doubt * np.array(games.rounds, np.int16)).max(axis=1)
    return Measure((last_in_doubt + 1) * games.decided, games.decided)


@metric("share", *_RUNNING_SCORE, key="round")
def leader_result(games: Games) -> Measure:
    """The final result of the sole leader after each round: how well that lead predicts."""
    ahead = [lead > 0 for lead in games.leads]
    won = sum(leading * games.result[:, [side]] for side, leading in enumerate(ahead))
    return _by_round(games, np.asarray(won), np.logical_or.reduce(ahead))


@metric("signed", *_RUNNING_SCORE, key="round")
def first_seat_lead(games: Games) -> Measure:
    """Seat 0's score less the best other side's, after each round."""
    return _by_round(games, games.leads[0])


@metric("signed", *_RUNNING_SCORE, key="round")
def first_seat_edge(games: Games) -> Measure:
    """Seat 0's score less the other sides' mean, after each round. Level is 0 with three too."""
    own, *others = games.running
    return _by_round(games, own - sum(others) / len(others))


@metric("signed", *_RUNNING_SCORE, key="round")
def winner_lead(games: Games) -> Measure:
    """A sole winner's score less the best other side's, after each round."""
    return _by_round(games, games.winners_lead, games.decided)


@metric("amount")
def game_length(games: Games) -> Measure | None:
    """The turns that a game lasts."""
    return Measure(games.turns) if games.turns.all() else None


# Choice


@metric("amount", "legal")
def mean_legal(games: Games) -> Measure:
    """Legal placements a turn."""
    return _per_turn(games, games["legal"].sum(axis=1))


@metric("amount", "legal", key="turn")
def legal_by_turn(games: Games) -> Measure:
    """Legal placements on each turn."""
    return _by_turn(games, "legal")


@metric("share", "waived")
def waived_rate(games: Games) -> Measure:
    """The share of turns on which the match was waived."""
    return _per_turn(games, _count(games["waived"]))


@metric("share", "house_waived")
def house_waived(games: Games) -> Measure | None:
    """The share of turns on which the house rules left no placement, and were waived."""
    if not (games.rules.house_rules and games.turns.all()):
        return None
    return _per_turn(games, games["house_waived"].sum(axis=1))


@metric("amount", "stacked")
def stacks(games: Games) -> Measure:
    """Tiles stacked in a game."""
    return Measure(_count(games["stacked"]))


@metric("share", "stacked", key="turn")
def stacks_by_turn(games: Games) -> Measure:
    """The share of games with a stack on each turn."""
    return _by_turn(games, "stacked")


@metric("amount", "secured")
def secures(games: Games) -> Measure:
    """Tiles secured in a game."""
    return Measure(_count(games["secured"]))


@metric("share", "secured", key="turn")
def secures_by_turn(games: Games) -> Measure:
    """The share of games in which a tile is secured on each turn."""
    return _by_turn(games, "secured")


@metric("share", "stacked", "secured")
def late_smarties(games: Games) -> Measure:
    """Of the smarties that are spent, the share spent in the last quarter of the turns."""
    spent = games["stacked"].astype(np.int8) + games["secured"]
    is_late = np.arange(games.rules.turns) >= 3 * games.turns[:, None] // 4
    return Measure(_count(spent * is_late), _count(spent))


@metric("amount", "gained")
def smarties_gained(games: Games) -> Measure | None:
    """The smarties that the house rules give in a game."""
    return Measure(games["gained"].sum(axis=1)) if games.rules.house_rules else None


@metric("amount", "smarties_left", key="seat")
def smarties_left(games: Games) -> Measure:
    """The smarties that each seat has left at the end."""
    return _by_column(games["smarties_left"])


@metric("amount", "offered")
def trades_offered(games: Games) -> Measure | None:
    """Trades offered in a game of three players."""
    return Measure(_count(games["offered"])) if games.rules.players == 3 else None


@metric("amount", "traded")
def trades_done(games: Games) -> Measure | None:
    """Trades completed in a game of three players."""
    return Measure(_count(games["traded"])) if games.rules.players == 3 else None


@metric("share", "largest_area", "neutral_points")
def neutral_share(games: Games) -> Measure | None:
    """Of the points for largest and neutral areas, the neutral ones' share, with two sides."""
    neutral, own = (games.by_side(name).sum(axis=1) for name in ("neutral_points", "largest_area"))
    return Measure(neutral, neutral + own) if games.rules.sides == 2 else None


# Tiles, luck and skill


@metric("signed", "start_hand", key="tile")
def tile_effect(games: Games) -> Measure:
    """A seat's mean result when it is dealt each tile at the start, less that when it is not."""
    tiles, results = distinct_tiles(games.rules), games["result"]
    players = games.rules.players

    def effect(won: Floats, held: Floats, all_won: Floats, played: Floats) -> Floats:
        won, held = (sums.reshape(len(sums), players, len(tiles)) for sums in (won, held))
        without = ratio(all_won[:, :, None] - won, played[:, :, None] - held)
        return np.asarray((ratio(won, held) - without).mean(axis=1))

    holds = np.zeros((*results.shape, len(tiles)))
    np.put_along_axis(holds, games["start_hand"], 1, axis=2)
    won, held = (x.reshape(-1, players * len(tiles)) for x in (results[:, :, None] * holds, holds))
    return Measure(won, held, tiles, (results, np.ones(len(games))), effect)


@metric("share", "face", key="tile")
def opening_result(games: Games) -> Measure:
    """Seat 0's mean result when it opens with each tile."""
    tiles = distinct_tiles(games.rules)
    index = {face: number for number, tile in enumerate(tiles) for face in rotations(tile)}
    opened = np.array([index.get(face, 0) for face in FACES])[games["face"][:, :1]]
    return _by_holder(games.result[:, :1], opened, tuple(tiles))


@metric("portion", key="source")
def luck(games: Games) -> Measure | None:
    """The shares of the variance in results due to the `deal`, the `seating`, and the `rest`."""
    if games.repeats < 2:
        return None
    repeats, seatings, sides = games.repeats, games.per_deal // games.repeats, games.rules.sides
    _, first, count = np.unique(games.deal, return_index=True, return_counts=True)
    first = first[count == games.per_deal]  # a forfeit leaves its whole deal out
    rows = first[:, None] + np.arange(games.per_deal)
    results = games.result[rows].reshape(len(first), repeats, seatings, sides)

    # A nested analysis of variance: each level's variance includes some of the level below's.
    by_seating, by_deal = results.mean(axis=1), results.mean(axis=(1, 2))
    rest = results.var(axis=1, ddof=1).mean(axis=1).sum(axis=1)
    seating = by_seating.var(axis=1).sum(axis=1) - (1 - 1 / seatings) * rest / repeats
    deal = (by_deal**2).sum(axis=1) - rest / games.per_deal
    terms = np.zeros((len(games), 5 + sides))
    terms[first] = np.c_[
        deal, seating, rest, np.ones(len(first)), (by_deal**2).sum(axis=1), by_deal
    ]

    def shares(sums: Floats, deals: Floats, squares: Floats, means: Floats) -> Floats:
        parts = ratio(sums, deals)
        # The square of the true mean, from products of different deals' means.
        parts[:, :1] -= ratio((means**2).sum(axis=1, keepdims=True) - squares, deals * (deals - 1))
        return ratio(parts, parts.sum(axis=1, keepdims=True))

    return Measure(terms[:, :3], terms[:, 3], LUCK_SOURCES, (terms[:, 4], terms[:, 5:]), shares)


@metric("share", "face", "mover", "colour")
def lucky_result(games: Games) -> Measure:
    """The mean result of the side whose tiles had the most of its own colour, within each seat."""
    sides, colour = games.rules.sides, games.by_side("colour")
    side_on = games["mover"] % sides if games.rules.players > sides else games["mover"]
    richness = np.zeros((len(games), sides))
    for side in range(sides):
        own = side_on == side if games.in_turn is None else (side_on == side) & games.in_turn
        pieces = _PIECES.take(colour[:, [side]].astype(np.int16) * len(FACES) + games["face"])
        richness[:, side] = _count(pieces * own) / np.maximum(_count(own), 1)
    richest = richness == richness.max(axis=1, keepdims=True)
    is_lucky = richest & (richest.sum(axis=1, keepdims=True) == 1)
    return Measure(games.result * is_lucky, is_lucky, figure=_mean_of_ratios)


@metric("share", key="bot")
def skill(games: Games) -> Measure:
    """Each bot's result against the next weaker one. A lottery gives 1/2."""
    pairs = [pair for pair in itertools.pairwise(games.ranking) if set(pair) <= set(games.bots)]
    mean = _by_holder(games.result, games.bot, games.bots)
    by_bot = np.asarray(mean.values / np.asarray(mean.weights))
    better, worse = (by_bot[:, [games.bots.index(pair[end]) for pair in pairs]] for end in (0, 1))
    return Measure(better, better + worse, [bot for bot, _ in pairs])


@metric("signed", key="bot")
def skill_margin(games: Games) -> Measure | None:
    """Each bot's mean lead over its best opponent, in standard deviations: it has no ceiling."""
    if len(games.bots) == 1:
        return None
    # A bot may hold two of three sides, and its lead over itself says nothing of its skill.
    scores, is_opponent = games.by_side("score"), games.bot[:, :, None] != games.bot[:, None]
    leads = scores - np.where(is_opponent, scores[:, None], -np.inf).max(axis=2)
    margins, squares = (_by_holder(leads**power, games.bot, games.bots) for power in (1, 2))
    return Measure(margins.values, margins.weights, games.bots, (squares.values,), _standardised)


@metric("share", key="bot")
def bot_result(games: Games) -> Measure | None:
    """Each bot's mean result for a side that it holds, in a lineup of several."""
    return _by_holder(games.result, games.bot, games.bots) if len(games.bots) > 1 else None


@metric("signed", key="bot")
def bot_margin(games: Games) -> Measure | None:
    """Each bot's score less the best other side's, in a lineup of several."""
    return _by_holder(games.margin, games.bot, games.bots) if len(games.bots) > 1 else None
