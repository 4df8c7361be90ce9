"""Replays recorded games in the compiled engine, to verify them or to make training data."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.engine.core.columns import Columns
from simulator.engine.kit.encoding import ACTIONS, OBSERVATION_SIZE
from simulator.engine.kit.replays import LABELS, WriteCursor, replay_batch, write_positions
from simulator.errors import HouseRuleError, SchokolyError
from simulator.game.batches import as_int64, batch_for, blank_columns, point_at, trim_columns
from simulator.game.choices import explain_refusal
from simulator.game.played import Array, Fault, MoveColumns, PlayedGames, SeatColumns
from simulator.game.rules import Rules

Positions = dict[str, Array]


def replay_games(rules: Rules, seed: int, deals: ArrayLike, recorded: PlayedGames) -> PlayedGames:
    """Play the recorded actions on the true deals, and return what the engine records.

    A correct record comes back equal in every column, forfeits included. A game that breaks a
    rule, or stops early with nobody at fault, ends there as illegal and gets a `Fault`.
    """
    deals = as_int64(deals)
    replayed = blank_columns(rules, len(deals))
    recorded = _with_layout_of(replayed, recorded)
    source, faults = Columns(), []
    with batch_for(rules, seed, deals) as batch:
        point_at(batch.columns, replayed)
        point_at(source, recorded)
        now = batch.game.table.now
        try:
            while broken_rule := replay_batch(batch, source):
                detail = explain_refusal(broken_rule, rules)
                faults.append(Fault(source.games - 1, now.asked, now.turn, "illegal", detail))
        except HouseRuleError as error:
            raise error.in_game(source.games) from None
        return trim_columns(replayed, batch.columns, faults)


class CompleteGames(NamedTuple):
    """Recorded games that were played to the end, and which of their positions are wanted."""

    rules: Rules
    seed: int
    ids: NDArray[np.int64]
    deals: NDArray[np.int64]
    recorded: PlayedGames
    wanted: NDArray[np.int8]  # for each game and seat, a bit for each phase


def positions_in(parts: Iterable[CompleteGames], size: int) -> Iterator[Positions]:
    """Yield the wanted positions in batches of `size`. The last batch may be smaller."""
    cursor, out = WriteCursor(), _blank_positions(size)
    labels = np.zeros((size, len(LABELS)), np.int64)
    for rules, seed, ids, deals, recorded, wanted in parts:
        if not rules.rules_with("game_over") and (recorded.turns != rules.turns).any():
            raise SchokolyError(
                f"a game from {ids[0]} on lacks moves; `schokoly verify` tells which"
            )
        recorded = _with_layout_of(blank_columns(rules, len(ids)), recorded)
        deals, source = as_int64(deals), Columns()
        point_at(source, recorded)
        with batch_for(rules, seed, deals) as batch:
            while source.games < len(ids):
                first = cursor.written
                observations, masks = out["observation"].ravel(), out["action_mask"].ravel()
                try:
                    broken_rule = write_positions(
                        batch, source, wanted, cursor, observations, masks, labels.ravel()
                    )
                except HouseRuleError as error:
                    raise error.in_game(ids[source.games]) from None
                if broken_rule:
                    raise SchokolyError(
                        f"game {ids[source.games]} breaks the rules on turn "
                        f"{batch.game.table.now.turn}: {explain_refusal(broken_rule, rules)}"
                    )
                new = slice(first, cursor.written)
                seat_rows, out["turn"][new], out["phase"][new], out["action"][new] = labels[new].T
                games, out["seat"][new] = divmod(seat_rows, rules.players)
                out["game_id"][new] = ids[games]
                out["result"][new] = recorded.seats.result[seat_rows]
                if cursor.written == size:
                    yield out
                    cursor.written, out = 0, _blank_positions(size)
    if cursor.written:
        yield {name: column[: cursor.written] for name, column in out.items()}


def _blank_positions(size: int) -> Positions:
    return {
        "observation": np.zeros((size, OBSERVATION_SIZE), np.int16),
        "action_mask": np.zeros((size, ACTIONS), np.int8),
        "action": np.zeros(size, np.int64),
        "result": np.zeros(size, np.float64),
        **{name: np.zeros(size, np.int64) for name in ("game_id", "turn", "seat", "phase")},
    }


def _with_layout_of(blank: PlayedGames, recorded: PlayedGames) -> PlayedGames:
    """Give the recorded columns the types of the blank ones, and check their lengths.

    The compiled replay checks neither.
    """

    def converted(columns: Iterable[Array], models: Iterable[Array]) -> list[Array]:
        pairs = zip(columns, models, strict=True)
        return [np.ascontiguousarray(column, model.dtype).ravel() for column, model in pairs]

    turns = np.ascontiguousarray(recorded.turns, blank.turns.dtype)
    seats, moves = converted(recorded.seats, blank.seats), converted(recorded.moves, blank.moves)
    lengths_agree = (
        turns.shape == blank.turns.shape
        and (turns >= 0).all()
        and [len(column) for column in seats] == [len(column) for column in blank.seats]
        and {len(column) for column in moves} == {turns.sum(dtype=np.int64)}
    )
    if not lengths_agree:
        raise ValueError("the recorded columns do not have one row for each seat and turn")
    return PlayedGames(turns, SeatColumns(*seats), MoveColumns(*moves))
