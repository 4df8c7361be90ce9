"""Games as NumPy arrays with a row for each game, which is what a metric is computed from."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from simulator.analysis.formulas import Formula
from simulator.analysis.intervals import GROUPS, Array, deal_group
from simulator.analysis.tables import PartBatch
from simulator.game.faces import COLOURS, FACES
from simulator.game.rules import Rules

#: Variants that agree in these rules have arrays of one shape, and can be read in one batch.
SHAPE_RULES = ("players", "deck", "unplayed_tiles", "hand_size")
#: The columns that a metric may read from `moves`. Null reads as 0 or false.
MOVE_COLUMNS = {
    "face": pl.col("face").cast(pl.Enum(FACES)).to_physical().fill_null(0),
    "mover": pl.col("seat"),
    "legal": pl.col("legal").cast(pl.Int32),
    "waived": pl.col("waived"),
    "stacked": pl.col("stacked"),
    "secured": pl.col("secured").is_not_null(),
    "offered": pl.col("trade_done").is_not_null(),
    "traded": pl.col("trade_done").fill_null(False),
    "gained": pl.col("gained"),
    **{f"score_{side}": pl.col(f"score_{side}").fill_null(0) for side in range(3)},
}


class FormulaSums(NamedTuple):
    """For each game that a formula counts: its values' sum, their number, and its group."""

    total: Array
    rows: Array
    group: Array

    def take(self, games: Array | slice) -> "FormulaSums":
        return FormulaSums(*(column[games] for column in self))


@dataclass(frozen=True)
class Games:
    """Games that one lineup played to the end in one variant, in the order of their deals."""

    variant: int
    rules: Rules
    lineup: str
    bots: tuple[str, ...]  # the lineup's distinct bots, sorted
    ranking: Sequence[str]  # all bots of the run, strongest first
    per_deal: int  # how many games a deal has if none is forfeited
    repeats: int
    forfeits: int  # how many games were left out
    game_id: Array
    deal: Array
    #: The deal's group. If a bot of the lineup learns, `GROUPS` times (1 + the fit) is added.
    group: Array
    bot: Array  # [game, side], indices into `bots`
    may_end_early: bool  # by a house rule
    turns: Array  # [game]: its length; 0 if it may have ended early, and no moves are recorded
    columns: dict[str, Array]
    formula_sums: dict[str, FormulaSums] = field(default_factory=dict)  # by the metric's name

    def __len__(self) -> int:
        return len(self.deal)

    def __getitem__(self, name: str) -> Array:
        """A column of `scores` as `[game, seat]`, or one of `MOVE_COLUMNS` as `[game, turn]`.

        After a game's end, the running scores stay as they are and the other columns hold 0.
        """
        return self.columns[name]

    def by_side(self, name: str) -> Array:
        """A column of `scores` as `[game, side]`."""
        return np.asfortranarray(self[name][:, : self.rules.sides])  # quicker to reduce by game

    @cached_property
    def result(self) -> Array:
        return self.by_side("result")

    @cached_property
    def decided(self) -> Array:
        """[game]: whether one side won alone."""
        return np.asarray((self.result == 1).any(axis=1))

    @cached_property
    def margin(self) -> Array:
        """[game, side]: the side's score minus the best other side's."""
        return np.array(_leads(list(self.by_side("score").T))).T

    @property
    def rounds(self) -> range:
        return full_rounds(self.rules)

    @cached_property
    def in_turn(self) -> Array | None:
        """[game, turn]: whether the game had that turn. None if the rules end no game early."""
        return np.arange(self.rules.turns) < self.turns[:, None] if self.may_end_early else None

    @cached_property
    def in_round(self) -> Array | None:
        """[game, round]: the same for whether it reached that round."""
        players = self.rules.players
        return None if self.in_turn is None else self.in_turn[:, ::players][:, : len(self.rounds)]

    @cached_property
    def running(self) -> list[Array]:
        """[side][game, round]: the side's score after each full round, or at an early end."""
        players = self.rules.players
        scores = (self[f"score_{side}"] for side in range(self.rules.sides))
        return [np.ascontiguousarray(score[:, players - 1 :: players]) for score in scores]

    @cached_property
    def leads(self) -> list[Array]:
        """[side][game, round]: the side's score minus the best other side's, after each round."""
        return _leads(self.running)

    @cached_property
    def winners_lead(self) -> Array:
        """[game, round]: the sole winner's lead, and 0 in a drawn game."""
        won = self.result == 1
        return np.asarray(sum(lead * won[:, [side]] for side, lead in enumerate(self.leads)))


def _leads(scores: list[Array]) -> list[Array]:
    """Each side's score minus the best other's. With two or three sides those are neighbours."""
    return [
        own - np.maximum(scores[side - 1], scores[(side + 1) % len(scores)])
        for side, own in enumerate(scores)
    ]


def full_rounds(rules: Rules) -> range:
    """The rounds in which every player has a turn, counted from 1."""
    return range(1, rules.turns // rules.players + 1)


def distinct_tiles(rules: Rules) -> list[str]:
    return list(dict.fromkeys(rules.tiles))


class _Arrays(NamedTuple):
    """All the games of a batch, including forfeited ones and duplicates."""

    lineup: pl.Series  # a row for each game and seat
    by_game: dict[str, Array]
    by_seat: dict[str, Array]  # [game, seat]
    by_turn: dict[str, Array]  # [game that was played to the end, turn]


def read_games(
    batch: PartBatch,
    columns: Collection[str],
    ranking: Sequence[str] = (),
    formulas: Sequence[Formula] = (),
    seed_offset: int = 0,
) -> Iterator[Games]:
    """Yield the games of each variant and lineup in a batch that agrees in `SHAPE_RULES`.

    They have `bot`, `result`, `score` and these `columns`. Deals are grouped by the run's seed
    minus `seed_offset`.
    """
    bots = sorted({bot.name for origin in batch.origins.values() for bot in origin.entry.bots})
    if any(origin.entry.learns for origin in batch.origins.values()):
        columns = {*columns, "fit"}
    lineups, games, by_seat, by_turn = _read_arrays(batch, columns, bots, seed_offset)
    played = games["played"]
    row_in_turns = played.cumsum() - 1
    sums = {formula: _formula_sums(batch, formula, games) for formula in formulas}
    for variant, origin in batch.origins.items():
        rules = origin.entry.parsed_rules()
        bot = by_seat["bot"][:, : rules.sides]
        in_variant = np.flatnonzero(games["variant"] == variant)
        if origin.may_end_early and not batch.run.has_moves:
            games["turns"][in_variant] = 0
        if learners := [bots.index(each.name) for each in origin.entry.bots if each.learns]:
            fitted = in_variant[np.isin(bot[in_variant], learners).any(axis=1)]
            games["group"][fitted] += GROUPS * (1 + by_seat["fit"][fitted].max(axis=1).astype(int))
        # A lineup is identified by the bots on its sides, since its name may be ambiguous.
        codes = np.sort(bot[in_variant], axis=1) @ len(bots) ** np.arange(rules.sides)
        for code in np.unique(codes[: origin.entry.games_per_deal]):
            rows = in_variant[(codes == code) & ~games["duplicate"][in_variant]]
            if not len(rows):
                continue
            finished, seated = rows[played[rows]], np.unique(bot[rows[0]])
            kept, kept_turns = _index(finished), _index(row_in_turns[finished])
            yield Games(
                variant=origin.pool.number,
                rules=rules,
                lineup=lineups[int(rows[0]) * rules.players],
                bots=tuple(bots[number] for number in seated),
                ranking=ranking,
                per_deal=int((games["deal"][rows] == games["deal"][rows[0]]).sum()),
                repeats=int(games["repeat"][rows].max()) + 1,
                forfeits=len(rows) - len(finished),
                game_id=games["game_id"][kept],
                deal=games["deal"][kept],
                group=games["group"][kept],
                bot=np.searchsorted(seated, bot[kept]),
                may_end_early=origin.may_end_early,
                turns=games["turns"][kept],
                columns={name: _take(column, kept) for name, column in by_seat.items()}
                | {name: _take(column, kept_turns) for name, column in by_turn.items()},
                formula_sums={
                    formula.name: sums[formula].take(rows if formula.counts_forfeits else kept)
                    for formula in formulas
                },
            )


def _read_arrays(
    batch: PartBatch, columns: Collection[str], bots: Sequence[str], seed_offset: int
) -> _Arrays:
    run, parts, rules = batch.run, batch.parts, batch.rules
    origins = [batch.origins[part.variant] for part in parts]
    sizes = [origin.games_in([part]) for origin, part in zip(origins, parts, strict=True)]
    may_end_early = any(origin.may_end_early for origin in batch.origins.values())
    game_columns = {name: pl.col(name) for name in ("game_id", "deal", "repeat")} | {
        "played": pl.col("score").is_not_null(),
        "group": deal_group(pl.col("deal"), run.manifest.seed - seed_offset),
        "duplicate": pl.lit(False) if batch.is_duplicate is None else batch.is_duplicate,
    }
    seat_columns = {
        name: _score_column(name, rules, bots)
        for name in {"bot", "result", "score", *columns} - MOVE_COLUMNS.keys()
    }
    turn_columns = {name: MOVE_COLUMNS[name] for name in columns if name in MOVE_COLUMNS}
    turn_columns.pop(f"score_{rules.sides}", None)  # with two sides there is no score_2

    with run.reading():
        seats = run.scan_scores(parts).select("lineup", **game_columns, **seat_columns).collect()
        if len(seats) != sum(sizes) * rules.players:
            raise run.misdescribed()
        by_game = {name: seats[name].to_numpy()[:: rules.players] for name in game_columns}
        turns, played = pl.DataFrame(), by_game["played"]
        if turn_columns or (may_end_early and run.has_moves):
            moves = run.scan_moves(parts)
            if len(forfeited := by_game["game_id"][~played]):
                moves = moves.filter(~pl.col("game_id").is_in(forfeited.tolist()))
            turns = moves.select(*["turn"] * may_end_early, **turn_columns).collect()
        lengths = np.full(played.sum(), rules.turns)
        if "turn" in turns:
            lengths = np.diff(np.flatnonzero(turns["turn"] == 0), append=len(turns))
        fits = len(lengths) == played.sum() and (lengths <= rules.turns).all()
        if turns.width and not (fits and len(turns) == lengths.sum()):
            raise run.misdescribed()

    by_game["turns"] = np.zeros(len(played), np.int64)
    by_game["turns"][played] = lengths
    by_game["group"] = by_game["group"].astype(np.int64)
    by_game["variant"] = np.repeat([part.variant for part in parts], sizes)
    by_game["game_id"] = by_game["game_id"] + np.repeat([o.id_shift for o in origins], sizes)
    by_seat = {name: _reshaped(seats[name], rules.players) for name in seat_columns}
    by_turn = {name: _by_turn(turns[name], lengths, rules.turns) for name in turn_columns}
    return _Arrays(seats["lineup"], by_game, by_seat, by_turn)


def _by_turn(column: pl.Series, lengths: Array, turns: int) -> Array:
    """A column of `moves` as `[game, turn]`, with the short games padded as `Games` says."""
    if len(column) == len(lengths) * turns:
        return _reshaped(column, turns)
    ends = lengths.cumsum()[:, None]
    rows = ends - lengths[:, None] + np.arange(turns)
    values: Array = column.to_numpy()[np.minimum(rows, ends - 1)]
    return values if column.name.startswith("score_") else values * (rows < ends)


def _formula_sums(batch: PartBatch, formula: Formula, games: dict[str, Array]) -> FormulaSums:
    found = formula.sum_by_game(batch.table(formula.table))
    ids = pl.DataFrame({"game_id": games["game_id"]})
    sums = ids.join(found, "game_id", "left", maintain_order="left").fill_null(0)
    # Over moves, a game's sum is one observation. Over the other tables, each row is one.
    rows = np.ones(len(ids)) if formula.table == "moves" else sums["count"].to_numpy()
    return FormulaSums(sums["total"].to_numpy(), rows, games["group"])


def _score_column(name: str, rules: Rules, bots: Sequence[str]) -> pl.Expr:
    """A column of `scores` as numbers: names become indices, and a forfeit's nulls become 0."""
    column = pl.col(name)
    if name == "start_hand":
        tiles = pl.List(pl.Enum(distinct_tiles(rules)))
        return column.cast(tiles).to_physical().list.to_array(rules.hand_size)
    if names := {"bot": bots, "colour": COLOURS}.get(name):
        column = column.cast(pl.Enum(names)).to_physical().cast(pl.Int64)
    return column.fill_null(0)


def _reshaped(column: pl.Series, rows_per_game: int) -> Array:
    values = column.to_numpy()
    return values.reshape(-1, rows_per_game, *values.shape[1:])


def _index(rows: Array) -> Array | slice:
    """An index for these ascending rows. If they have no gaps it is a slice, to save a copy."""
    contiguous = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return slice(rows[0], rows[-1] + 1) if contiguous else rows


def _take(column: Array, index: Array | slice) -> Array:
    # `take` copies whole rows, which is several times quicker than indexing.
    return column[index] if isinstance(index, slice) else column.take(index, axis=0)
