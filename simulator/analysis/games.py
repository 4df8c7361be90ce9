"""A part's games as arrays with a row a game, which is what a metric is written against."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from simulator.analysis.intervals import Array, group_of
from simulator.errors import SchokolyError
from simulator.game.faces import COLOURS
from simulator.game.rules import Rules
from simulator.records.folder import RunFolder
from simulator.records.parts import Part

#: What a metric may read from `moves`. Null reads as 0 or false.
MOVE_COLUMNS = {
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
    def leads(self) -> list[Array]:
        """[side][game, round]: the side's score less the best other's, after each full round."""
        players = self.rules.players
        scores = (self[f"score_{side}"] for side in range(self.rules.sides))
        return _leads([np.ascontiguousarray(score[:, players - 1 :: players]) for score in scores])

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
    run: RunFolder, part: Part, rules: Rules, reads: Collection[str], ladder: Sequence[str]
) -> Iterator[Games]:
    """Each lineup's games in a part, with the columns that `reads` names."""
    names = sorted(bot.name for bot in run.manifest.variants[part.variant].bots)
    of_moves = [name for name in reads if name in MOVE_COLUMNS and name != f"score_{rules.sides}"]
    of_scores = {"result", "score", *reads} - MOVE_COLUMNS.keys()
    with run.reading():
        scores = run.scan_scores([part]).select(
            "game_id",
            "deal",
            "repeat",
            "lineup",
            _coded(pl.col("bot"), names),
            *(_score_column(name, rules) for name in of_scores),
            played=pl.col("score").is_not_null(),
            group=group_of(pl.col("deal")),
        )
        seats = scores.collect()
        if len(seats) % rules.players:
            raise _incomplete(run, part)
        games = seats[:: rules.players]
        played = games["played"].to_numpy()
        turns = pl.DataFrame()
        if of_moves:
            moves = run.scan_moves([part])
            if not played.all():
                moves = moves.filter(
                    pl.col("game_id").is_in(games["game_id"].filter(played).implode())
                )
            turns = moves.select(MOVE_COLUMNS[name].alias(name) for name in of_moves).collect()
            if len(turns) != played.sum() * rules.turns:
                raise _incomplete(run, part)

    bot = _rows(seats["bot"], rules.players)[:, : rules.sides]
    by_seat = {name: _rows(seats[name], rules.players) for name in of_scores}
    by_turn = {name: _rows(turns[name], rules.turns) for name in of_moves}
    deal, group, repeat = (games[name].to_numpy() for name in ("deal", "group", "repeat"))
    # A lineup is known by how many sides each bot holds; its name may be ambiguous.
    code = np.sort(bot, axis=1) @ len(names) ** np.arange(rules.sides)
    for lineup, first in zip(*np.unique(code, return_index=True), strict=True):
        own = code == lineup
        rows, move_rows = _chosen(own & played), _chosen(own[played])
        seated = np.unique(bot[first])
        yield Games(
            rules=rules,
            lineup=games["lineup"][int(first)],
            bots=tuple(names[number] for number in seated),
            ladder=ladder,
            per_deal=int(own.sum()) // len(part.deals),
            repeats=int(repeat.max()) + 1,
            forfeits=int((own & ~played).sum()),
            game_id=games["game_id"].to_numpy()[rows],
            deal=deal[rows],
            group=group[rows],
            bot=np.searchsorted(seated, bot[rows]),
            columns={name: column[rows] for name, column in by_seat.items()}
            | {name: column[move_rows] for name, column in by_turn.items()},
        )


def distinct_tiles(rules: Rules) -> list[str]:
    return list(dict.fromkeys(rules.tiles))


def _score_column(name: str, rules: Rules) -> pl.Expr:
    """Colours and tiles become their indices. What is null after a forfeit becomes 0."""
    if name == "start_hand":
        tiles = pl.List(pl.Enum(distinct_tiles(rules)))
        return pl.col(name).cast(tiles).to_physical().list.to_array(rules.hand_size)
    return (_coded(pl.col(name), COLOURS) if name == "colour" else pl.col(name)).fill_null(0)


def _coded(column: pl.Expr, names: Sequence[str]) -> pl.Expr:
    return column.cast(pl.Enum(list(names))).to_physical().cast(pl.Int64)


def _rows(column: pl.Series, width: int) -> Array:
    values = column.to_numpy()
    return values.reshape(-1, width, *values.shape[1:])


def _chosen(rows: Array) -> Array | slice:
    """An index for these rows that copies nothing if they are all."""
    return slice(None) if rows.all() else np.flatnonzero(rows)


def _incomplete(run: RunFolder, part: Part) -> SchokolyError:
    return SchokolyError(
        f"{run.path}: the games of {part.scores.name} lack rows or have too many; "
        "`schokoly verify` tells which"
    )
