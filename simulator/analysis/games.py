"""Some parts' games as arrays with a row a game, which is what a metric is written against."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from simulator.analysis.formulas import Formula
from simulator.analysis.intervals import Array, group_of
from simulator.analysis.runs import PartBatch
from simulator.game.faces import COLOURS, FACES
from simulator.game.rules import Rules

#: Parts that agree in these rules have arrays of one shape, and can be read together.
ALIKE = ("players", "deck", "unplayed_tiles", "hand_size")
#: What a metric may read from `moves`. Null reads as 0 or false.
MOVE_COLUMNS = {
    "face": pl.col("face").cast(pl.Enum(FACES)).to_physical().fill_null(0),
    "legal": pl.col("legal").cast(pl.Int32),
    "waived": pl.col("waived"),
    "stacked": pl.col("stacked"),
    "secured": pl.col("secured").is_not_null(),
    "offered": pl.col("trade_done").is_not_null(),
    "traded": pl.col("trade_done").fill_null(False),
    **{f"score_{side}": pl.col(f"score_{side}").fill_null(0) for side in range(3)},
}


@dataclass(frozen=True)
class Games:
    """The games that one lineup played to the end, in the order of their deals."""

    variant: int
    rules: Rules
    lineup: str
    bots: tuple[str, ...]  # the distinct ones, sorted
    ladder: Sequence[str]  # the run's bots, strongest first
    per_deal: int  # how many games a deal has if none is forfeited
    repeats: int
    forfeits: int
    game_id: Array
    deal: Array
    group: Array
    bot: Array  # [game, side], indices into `bots`
    columns: dict[str, Array]
    #: By formula, for each game that it counts: its `total`, `among` how many rows, and `group`.
    worked_out: dict[str, dict[str, Array]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.deal)

    def __getitem__(self, name: str) -> Array:
        """A column of `scores` as `[game, seat]`, or one of `MOVE_COLUMNS` as `[game, turn]`."""
        return self.columns[name]

    def by_side(self, name: str) -> Array:
        return self[name][:, : self.rules.sides]

    @cached_property
    def result(self) -> Array:
        return self.by_side("result")

    @cached_property
    def decided(self) -> Array:
        """[game]: whether one side won alone."""
        return np.asarray((self.result == 1).any(axis=1))

    @cached_property
    def margin(self) -> Array:
        """[game, side]: the side's score less the best other's."""
        return np.column_stack(_leads(list(self.by_side("score").T)))

    @property
    def rounds(self) -> range:
        """The full rounds, counted from 1."""
        return range(1, self.rules.turns // self.rules.players + 1)

    @cached_property
    def running(self) -> list[Array]:
        """[side][game, round]: the side's score after each full round."""
        players = self.rules.players
        scores = (self[f"score_{side}"] for side in range(self.rules.sides))
        return [np.ascontiguousarray(score[:, players - 1 :: players]) for score in scores]

    @cached_property
    def leads(self) -> list[Array]:
        """[side][game, round]: the side's score less the best other's, after each full round."""
        return _leads(self.running)

    @cached_property
    def winners_lead(self) -> Array:
        """[game, round]: the sole winner's lead, and 0 in a drawn game."""
        won = self.result == 1
        return np.asarray(sum(lead * won[:, [side]] for side, lead in enumerate(self.leads)))


def _leads(scores: list[Array]) -> list[Array]:
    return [
        own - np.maximum(scores[side - 1], scores[(side + 1) % len(scores)])
        for side, own in enumerate(scores)
    ]


def read_games(
    batch: PartBatch,
    reads: Collection[str],
    ladder: Sequence[str] = (),
    formulas: Sequence[Formula] = (),
    least_seed: int = 0,
) -> Iterator[Games]:
    """The games of each variant and lineup in parts that are `ALIKE`, with the columns `reads`."""
    names = sorted({bot.name for holding in batch.holdings.values() for bot in holding.entry.bots})
    lineups, games, by_seat, by_turn = _read(batch, reads, names, least_seed)
    played, move_row = games["played"], games["played"].cumsum() - 1
    sums = {formula: _worked_out(batch, formula, games) for formula in formulas}
    for variant, holding in batch.holdings.items():
        rules, rows = holding.entry.parsed_rules(), np.flatnonzero(games["variant"] == variant)
        bot = by_seat["bot"][:, : rules.sides]
        # A lineup is known by the bots that hold its sides; its name may be ambiguous.
        code = np.sort(bot[rows], axis=1) @ len(names) ** np.arange(rules.sides)
        for lineup in np.unique(code[: holding.entry.games_per_deal]):
            own = rows[(code == lineup) & ~games["doubled"][rows]]
            if not len(own):
                continue
            kept, seated = own[played[own]], np.unique(bot[own[0]])
            seats, turns = _index(kept), _index(move_row[kept])
            yield Games(
                variant=holding.pool.number,
                rules=rules,
                lineup=lineups[int(own[0]) * rules.players],
                bots=tuple(names[number] for number in seated),
                ladder=ladder,
                per_deal=int((games["deal"][own] == games["deal"][own[0]]).sum()),
                repeats=int(games["repeat"][own].max()) + 1,
                forfeits=len(own) - len(kept),
                game_id=games["game_id"][seats],
                deal=games["deal"][seats],
                group=games["group"][seats],
                bot=np.searchsorted(seated, bot[seats]),
                columns={name: _at(column, seats) for name, column in by_seat.items()}
                | {name: _at(column, turns) for name, column in by_turn.items()},
                worked_out={
                    formula.name: {
                        name: column[own if formula.counts_forfeits else seats]
                        for name, column in columns.items()
                    }
                    for formula, columns in sums.items()
                },
            )


def _read(
    batch: PartBatch, reads: Collection[str], bots: Sequence[str], least_seed: int
) -> tuple[pl.Series, dict[str, Array], dict[str, Array], dict[str, Array]]:
    """The `lineup` column; and arrays by game, by game and seat, and by played game and turn."""
    run, parts, rules = batch.run, batch.parts, batch.rules
    holdings = [batch.holdings[part.variant] for part in parts]
    of_game = {name: pl.col(name) for name in ("game_id", "deal", "repeat")} | {
        "played": pl.col("score").is_not_null(),
        "group": group_of(pl.col("deal"), run.manifest.seed - least_seed),
        "doubled": pl.any_horizontal(False, *batch.doubled),
    }
    of_seat = {
        name: _score_column(name, rules, bots)
        for name in {"bot", "result", "score", *reads} - MOVE_COLUMNS.keys()
    }
    of_turn = {name: MOVE_COLUMNS[name] for name in reads if name in MOVE_COLUMNS}
    of_turn.pop(f"score_{rules.sides}", None)
    with run.reading():
        seats = run.scan_scores(parts).select("lineup", **of_game, **of_seat).collect()
        sizes = [
            len(p.deals) * h.entry.games_per_deal for p, h in zip(parts, holdings, strict=True)
        ]
        if len(seats) != sum(sizes) * rules.players:
            raise run.misdescribed()
        games = {name: seats[name].to_numpy()[:: rules.players] for name in of_game}
        games["variant"] = np.repeat([part.variant for part in parts], sizes)
        by_turn = {}
        if of_turn:
            moves = run.scan_moves(parts)
            if len(forfeited := games["game_id"][~games["played"]]):
                moves = moves.filter(~pl.col("game_id").is_in(forfeited.tolist()))
            turns = moves.select(**of_turn).collect()
            if len(turns) != (sum(sizes) - len(forfeited)) * rules.turns:
                raise run.misdescribed()
            by_turn = {name: _rows(turns[name], rules.turns) for name in of_turn}
    games["game_id"] = games["game_id"] + np.repeat([h.id_shift for h in holdings], sizes)
    by_seat = {name: _rows(seats[name], rules.players) for name in of_seat}
    return seats["lineup"], games, by_seat, by_turn


def _worked_out(batch: PartBatch, formula: Formula, games: dict[str, Array]) -> dict[str, Array]:
    rows = batch.table(formula.table)
    ids = pl.DataFrame({"game_id": games["game_id"]})
    sums = ids.join(formula.by_game(rows), "game_id", "left", maintain_order="left").fill_null(0)
    among = np.ones(len(ids)) if formula.table == "moves" else sums["among"].to_numpy()
    return {"total": sums["total"].to_numpy(), "among": among, "group": games["group"]}


def distinct_tiles(rules: Rules) -> list[str]:
    return list(dict.fromkeys(rules.tiles))


def _score_column(name: str, rules: Rules, bots: Sequence[str]) -> pl.Expr:
    """Bots, colours and tiles become their indices. What is null after a forfeit becomes 0."""
    column = pl.col(name)
    if name == "start_hand":
        tiles = pl.List(pl.Enum(distinct_tiles(rules)))
        return column.cast(tiles).to_physical().list.to_array(rules.hand_size)
    if texts := {"bot": bots, "colour": COLOURS}.get(name):
        column = column.cast(pl.Enum(texts)).to_physical().cast(pl.Int64)
    return column.fill_null(0)


def _rows(column: pl.Series, width: int) -> Array:
    values = column.to_numpy()
    return values.reshape(-1, width, *values.shape[1:])


def _index(rows: Array) -> Array | slice:
    """An index for these rising rows, which copies nothing if they have no gaps."""
    whole = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return slice(rows[0], rows[-1] + 1) if whole else rows


def _at(column: Array, index: Array | slice) -> Array:
    """`take` copies whole rows, which is several times quicker than indexing."""
    return column[index] if isinstance(index, slice) else column.take(index, axis=0)
