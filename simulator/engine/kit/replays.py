"""Replay recorded games on their original deals, and check each choice against the rules.

`replay_batch` records the games again, so that the two records can be compared. `write_positions`
writes out each decision as an example for training.

In both, `recorded.games` and `recorded.moves` say how far the replay has got.
"""

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.columns import ILLEGAL, PLAYED, WALKOVER, Columns, record
from simulator.engine.core.grid import spot_at
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.placements import placement_of
from simulator.engine.core.referee import LEGAL, NOT_A_CHOICE, rule_broken
from simulator.engine.core.state import ACCEPT, COLOUR, COUNTER, OFFER, OVER, PLACE, World
from simulator.engine.core.tiles import FACE_BY_NUMBER, NONE, TILE_BY_NUMBER
from simulator.engine.core.trades import offer_of
from simulator.engine.core.turns import answer, shuffle_deck, start_game
from simulator.engine.kit.batch import Batch
from simulator.engine.kit.encoding import (
    ACTIONS,
    INVALID,
    NEXT_PAGE,
    OBSERVATION_SIZE,
    Mask,
    Observation,
    action_for,
    write_position,
)
from simulator.engine.native.compiler import inline, nogil_entry
from simulator.engine.native.structs import Struct, struct


@nogil_entry
def replay_batch(batch: Batch, recorded: Columns) -> int:
    """Replay games into the batch's columns, and return LEGAL once all are done.

    After a game that breaks a rule, it returns that rule's code. Call it again to go on.
    """
    game, now = batch.game, batch.game.table.now
    while recorded.games < batch.games:
        shuffle_deck(game, batch.rules, batch.seed, batch.deals[recorded.games])
        start_game(game, batch.rules)
        broken, turns = LEGAL, recorded.turns[recorded.games]
        while now.phase != OVER and now.turn < turns and broken == LEGAL:
            choice = recorded_choice(game, recorded)
            broken = rule_broken(game.table, game.hands[now.asked], choice)
            if broken == LEGAL:
                answer(game, choice)
        end, at_fault = PLAYED, now.asked
        if broken == LEGAL and now.phase != OVER:
            for seat in range(batch.rules.players):
                recorded_end = recorded.end[recorded.games * batch.rules.players + seat]
                if recorded_end != PLAYED and recorded_end != WALKOVER:
                    end, at_fault = recorded_end, seat
            broken = NOT_A_CHOICE if end == PLAYED else LEGAL
        record(batch.columns, game, ILLEGAL if broken else end, at_fault)
        recorded.games += 1
        recorded.moves += turns
        if broken:
            return broken
    return LEGAL


@inline
def recorded_choice(game: World, recorded: Columns) -> int:
    """Return the recorded choice for the decision that is due. A damaged one may be INVALID."""
    now = game.table.now
    row = recorded.moves + now.turn
    if now.phase == OFFER:
        seat, tile = recorded.trade_with[row], _tile(recorded.trade_offered[row])
        return NONE if seat == NONE else offer_of(seat, tile) if tile >= 0 else INVALID
    if now.phase == COUNTER:
        return _tile(recorded.trade_counter[row])
    if now.phase == ACCEPT:
        return recorded.trade_done[row]
    if now.phase == PLACE:
        x, y, number = recorded.x[row], recorded.y[row], recorded.face[row]
        if _tile(number) < 0 or not now.left - 2 <= x <= now.right + 1 or abs(y) > 2 * MAX_TILES:
            return INVALID
        return placement_of(spot_at(x, y), FACE_BY_NUMBER[number])
    if now.phase == COLOUR:
        return recorded.colour[recorded.games * game.table.rules.players + now.seat] + 1
    return recorded.secured[row]


@inline
def _tile(number: int) -> int:
    return TILE_BY_NUMBER[number] if 0 <= number < 81 else NONE if number == NONE else INVALID


#: What is written to `labels` for each position. "row" is the seat's row in the recorded columns.
LABELS = ("row", "turn", "phase", "action")
_LABELS = len(LABELS)


@struct
class WriteCursor(Struct):
    """How many positions the arrays hold, and which page of the current decision comes next."""

    written: int
    page: int


@nogil_entry
def write_positions(
    batch: Batch,
    recorded: Columns,
    wanted: NDArray[np.int8],
    cursor: WriteCursor,
    observations: Observation,
    masks: Mask,
    labels: NDArray[np.int64],
) -> int:
    """Replay finished games, and write an observation, a mask and labels for each decision.

    `wanted` has a bit for each phase to write, for each game and seat. Returns LEGAL when the
    arrays are full or the games are over, or else the code of a rule that a record breaks.
    """
    game, table, now = batch.game, batch.game.table, batch.game.table.now
    while recorded.games < batch.games and cursor.written * _LABELS < len(labels):
        if now.phase == OVER:
            shuffle_deck(game, batch.rules, batch.seed, batch.deals[recorded.games])
            start_game(game, batch.rules)
        if now.turn == recorded.turns[recorded.games]:
            return NOT_A_CHOICE  # the record stops before the game does
        hand, choice = game.hands[now.asked], recorded_choice(game, recorded)
        broken = rule_broken(table, hand, choice)
        if broken != LEGAL:
            return broken
        row = recorded.games * batch.rules.players + now.asked
        if wanted[row] >> now.phase & 1:
            at, action = cursor.written, action_for(table, hand, cursor.page, choice)
            observation, mask = observations[at * OBSERVATION_SIZE :], masks[at * ACTIONS :]
            write_position(table, hand, cursor.page, observation, mask)
            labels[_LABELS * at], labels[_LABELS * at + 1] = row, now.turn
            labels[_LABELS * at + 2], labels[_LABELS * at + 3] = now.phase, action
            cursor.written += 1
            cursor.page = cursor.page + 1 if action == NEXT_PAGE else 0
        if cursor.page == 0:
            answer(game, choice)
        if now.phase == OVER:
            recorded.moves += recorded.turns[recorded.games]
            recorded.games += 1
    return LEGAL
