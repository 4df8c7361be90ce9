"""Runs of made-up games whose true figures are known, for tests and benchmarks."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from simulator.analysis.games import Games
from simulator.analysis.intervals import GROUPS, deal_group
from simulator.analysis.measures import LineupSums, SumRows
from simulator.api import Rules
from simulator.records.manifest import Manifest
from simulator.records.parts import Span
from simulator.records.writer import RunWriter
from tests.records.made_up import tables, variant_entry

COLOURS = ("dark", "milk", "white")
#: The Elo points in one unit of strength, as `luce_results` takes it.
ELO = 400 / math.log(10)
RULES = {2: Rules(), 3: Rules(players=3)}
GROUP = pl.select(deal_group(pl.int_range(100_000))).to_series().to_numpy()


def self_play(bots, sides=2):
    return [(bot,) * sides for bot in bots]


def round_robin(bots, sides=2):
    if len(bots) >= sides:
        return list(itertools.permutations(bots, sides))
    return [seating for seating in itertools.product(bots, repeat=sides) if len(set(seating)) > 1]


def luce_results(rng, strengths, deals, luck=0.0):
    """Results `[deal, seating, side]`: a side wins in proportion to exp(strengths[seating, side]).

    In a share `luck` of the deals all games use one throw of the dice, which ties them together
    and leaves each game's chances as they are.
    """
    dice = rng.gumbel(size=(deals, *np.shape(strengths)))
    lucky = rng.random(deals) < luck
    dice[lucky] = dice[lucky][:, :1]
    return np.eye(dice.shape[2])[(strengths + dice).argmax(axis=2)]


@dataclass
class MadeUp:
    """One variant. The arrays are `[deal, game of the deal, side]`; `seatings` name the games."""

    seatings: list
    results: np.ndarray
    scores: np.ndarray | None = None
    rules: Rules = field(default_factory=Rules)
    name: str | None = None
    swept: dict = field(default_factory=dict)
    repeats: int = 1
    first_deal: int = 0
    #: Other columns, `[deal, game, seat]`; and of moves, `[deal, game, turn]`.
    seats: dict = field(default_factory=dict)
    moves: dict | None = None
    #: Games as (deal, game, seat at fault), which keep their first three moves.
    forfeits: tuple = ()
    #: The bots that learn, and further fields of the entry, such as `fit_count` or `beaten_by`.
    learners: tuple = ()
    learning: dict = field(default_factory=dict)

    def entry(self, number):
        entry = variant_entry(
            number,
            bots=sorted({bot for seating in self.seatings for bot in seating}),
            rules=self.rules,
            name=self.name,
            swept=self.swept,
            first_deal=self.first_deal,
            deal_count=len(self.results),
            games_per_deal=len(self.seatings) * self.repeats,
            learns=bool(self.learners),
            **self.learning,
        )
        entry.fits = dict.fromkeys(map(str, entry.fits_in(entry.deals)), "0" * 16)
        for bot in (bot for bot in entry.bots if bot.name in self.learners):
            bot.shipped_weights, bot.unlearnt = "master", "before"
            bot.parameters = {"give_up": True} if "give_up" in bot.name else {}
        return entry

    def frames(self, entry):
        players, sides = self.rules.players, self.rules.sides
        results = np.array(self.results, float)
        scores = (20 + 6 * results if self.scores is None else np.array(self.scores)).astype(float)
        for deal, game, seat in self.forfeits:
            results[deal, game] = (np.arange(sides) != seat % sides) / (sides - 1)
            scores[deal, game] = np.nan
        deal, game, seat = np.indices((*results.shape[:2], players)).reshape(3, -1)
        side, seating = seat % sides, game % len(self.seatings)
        lineups = [s[0] if len(set(s)) == 1 else " v ".join(sorted(s)) for s in self.seatings]
        first_id = entry.game_ids(entry.deals).start
        score = pl.Series(scores[deal, game, side]).fill_nan(None).cast(pl.Int16)
        hand = list(self.rules.tiles[: self.rules.hand_size])
        frames = {
            "scores": pl.DataFrame(
                {
                    "game_id": first_id + deal * entry.games_per_deal + game,
                    "deal": deal + self.first_deal,
                    "repeat": game // len(self.seatings),
                    "seat": seat,
                    "side": side,
                    "bot": pl.Series(sum(self.seatings, ())).gather(seating * sides + side),
                    "lineup": pl.Series(lineups).gather(seating),
                    "colour": pl.Series(COLOURS).gather(side),
                    "largest_area": score,
                    "neutral_points": score * 0,
                    "score": score,
                    "result": results[deal, game, side],
                }
            )
            .with_columns(variant=entry.variant, start_hand=hand, smarties_left=0)
            .with_columns(_column(name, values) for name, values in self.seats.items())
            .with_columns(fit=entry.fits_of(deal + self.first_deal))
            .with_columns(pl.when(pl.col("bot").is_in(list(self.learners))).then("fit"))
        }
        if self.moves is not None:
            turns = self.rules.turns
            game, turn = np.indices((entry.games, turns)).reshape(2, -1)
            cut = [deal * entry.games_per_deal + game for deal, game, _ in self.forfeits]
            frames["moves"] = (
                pl.DataFrame({"game_id": first_id + game, "turn": turn, "seat": turn % players})
                .with_columns(variant=entry.variant, stacked=False, waived=False, legal=100)
                .with_columns(_column(name, values) for name, values in self.moves.items())
                .filter(~np.isin(game, cut) | (turn < 3))
            )
        return frames


def _column(name, values):
    values = np.asarray(values)
    column = pl.Series(name, values.reshape(-1, *values.shape[3:]).tolist())
    return column.fill_nan(None) if column.dtype.is_float() else column


def write_run(path, *variants, seed=1, part_deals=10**9, identities=None, manifest=None, **config):
    entries = [variant.entry(number) for number, variant in enumerate(variants)]
    for bot in (bot for entry in entries for bot in entry.bots):
        bot.identity = (identities or {}).get(bot.name, bot.identity)
    config["record"] = "scores" if variants[0].moves is None else "all"
    stored = Manifest(seed=seed, status="complete", config=config, variants=entries)
    with RunWriter.create(path, stored.model_copy(update=manifest)) as writer:
        for variant, entry in zip(variants, entries, strict=True):
            frames = variant.frames(entry)
            for start in range(0, entry.deal_count, part_deals):
                deals = entry.deals[start : start + part_deals]
                ids = entry.game_ids(deals)
                inside = pl.col("game_id").is_between(ids.start, ids.stop, closed="left")
                rows = {name: frame.filter(inside) for name, frame in frames.items()}
                writer.commit_tables(Span(entry.variant, deals), tables(**rows))
    return path


def random_moves(rng, shape, rules):
    """Moves for `shape = (deals, games of a deal)`, in which the running scores wander."""
    shape = (*shape, rules.turns)
    offered = np.where(rng.random(shape) < 0.2, rng.random(shape) < 0.5, None)
    return {
        "face": rng.choice(rules.tiles, shape),
        "legal": rng.integers(1, 400, shape),
        "waived": rng.random(shape) < 0.05,
        "stacked": rng.random(shape) < 0.2,
        "secured": np.where(rng.random(shape) < 0.1, 0, np.nan),
        "trade_done": offered if rules.players == 3 else np.full(shape, None),
    } | {f"score_{side}": rng.integers(0, 3, shape).cumsum(axis=2) for side in range(rules.sides)}


def measured(metrics, results, repeats=1, fits=None):
    """Self-play with `results[deal, game of the deal, side]`, measured without any file.

    `fits` has the fit of each deal, if the bot learns.
    """
    deals, per_deal, sides = results.shape
    deal = np.repeat(np.arange(deals), per_deal)
    games = Games(
        variant=0,
        rules=RULES[sides],
        lineup="a",
        bots=("a",),
        ranking=(),
        per_deal=per_deal,
        repeats=repeats,
        forfeits=0,
        game_id=np.arange(len(deal)),
        deal=deal,
        group=GROUP[deal] + (0 if fits is None else GROUPS * (1 + fits[deal])),
        bot=np.zeros((len(deal), sides), int),
        may_end_early=False,
        turns=np.full(len(deal), RULES[sides].turns),
        columns={"result": results.reshape(-1, sides)},
    )
    rows = SumRows(np.arange(GROUPS), 0 if fits is None else fits.max() + 1)
    return LineupSums.from_games(games, metrics, rows)
