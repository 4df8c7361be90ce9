"""The rows of `scores` and `moves` as NumPy columns, between the engine and Parquet."""

from dataclasses import dataclass

import numpy as np

from simulator.game.played import Array, MoveColumns, PlayedGames, SeatColumns
from simulator.game.rules import Rules

#: Columns by name, held as `played.COLUMNS` says. `start_hand` has a second axis for its tiles.
Rows = dict[str, Array]


@dataclass(frozen=True)
class ScheduledGames:
    """What the schedule says of some games of one variant. Each array has a row for each game."""

    variant: int
    rules: Rules
    ids: range
    deals: Array
    repeats: Array
    bots: tuple[str, ...]
    seatings: Array  # indices into `bots`, with a column for each side, or else for each seat
    lineup_names: tuple[str, ...]
    lineups: Array  # indices into `lineup_names`
    fits: Array  # like `seatings`: the fit by which each plays, or -1 if it has no weights

    @property
    def id_array(self) -> Array:
        return np.arange(self.ids.start, self.ids.stop)

    @property
    def words(self) -> dict[str, tuple[str, ...]]:
        """The texts that the indices in the columns `bot` and `lineup` stand for."""
        return {"bot": self.bots, "lineup": self.lineup_names}


def scheduled_rows(games: ScheduledGames) -> Rows:
    """Return the columns of `scores` that are known before the games are played."""
    players, count = games.rules.players, len(games.ids)
    seats = np.arange(players, dtype=np.int16)
    return {
        "game_id": games.id_array.repeat(players),
        "variant": np.full(count * players, games.variant, np.int32),
        "deal": games.deals.repeat(players),
        "repeat": games.repeats.repeat(players),
        "seat": np.tile(seats, count),
        "side": np.tile(np.array(games.rules.side_by_seat, np.int16), count),
        "bot": games.seatings[:, seats % games.seatings.shape[1]].ravel(),
        "lineup": games.lineups.repeat(players),
        "fit": games.fits[:, seats % games.fits.shape[1]].ravel(),
    }


def seat_rows(rules: Rules, played: PlayedGames) -> Rows:
    """Return the columns of `scores` that the engine fills."""
    hands = played.seats.start_hand.reshape(-1, rules.hand_size)
    return played.seats._asdict() | {"start_hand": hands}


def move_rows(variant: int, ids: Array, played: PlayedGames) -> Rows:
    """Return all the columns of `moves`, for games with these ids."""
    game_ids = ids.repeat(played.turns)
    variants = np.broadcast_to(np.int32(variant), len(game_ids))
    return {"game_id": game_ids, "variant": variants} | played.moves._asdict()


def played_from_rows(turns: Array, scores: Rows, moves: Rows) -> PlayedGames:
    """Pick the engine's columns out of both tables. `turns` counts each game's moves."""
    seats = SeatColumns(*(scores[name].ravel() for name in SeatColumns._fields))
    return PlayedGames(turns, seats, MoveColumns(*(moves[name] for name in MoveColumns._fields)))
