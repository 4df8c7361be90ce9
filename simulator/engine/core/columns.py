"""Write a finished or forfeited game into the columns of a batch, from which Arrow reads them.

docs/records.md describes each column.
"""

from ctypes import POINTER, c_double, c_int8, c_int16, c_int32
from typing import Annotated

from simulator.engine.core.effects import uses_current_smarties
from simulator.engine.core.limits import NO_SCORE
from simulator.engine.core.scoring import score, winners
from simulator.engine.core.state import OVER, PLACE, World
from simulator.engine.core.tiles import NONE
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.primitives import count_bits
from simulator.engine.native.structs import Row, Struct, copy_items, struct

# How a game ended for a seat. WALKOVER means that another seat forfeited it.
PLAYED, CRASH, TIMEOUT, ILLEGAL, WALKOVER = range(5)

Bytes = Annotated[Row[int], POINTER(c_int8)]
Shorts = Annotated[Row[int], POINTER(c_int16)]
Ints = Annotated[Row[int], POINTER(c_int32)]


@struct
class Columns(Struct):
    """Pointers to the arrays that hold a batch's records."""

    games: int  # how many have been written
    moves: int  # how many turns those had in all
    # A row for each game.
    turns: Bytes
    # A row for each game and seat.
    colour: Bytes
    start_hand: Bytes
    largest_area: Shorts
    neutral_points: Shorts
    score: Shorts
    result: Annotated[Row[float], POINTER(c_double)]
    smarties_left: Bytes
    end: Bytes
    house_points: Shorts
    house_scored: Ints
    house_forbade: Ints
    house_waived: Shorts
    # A row for each turn.
    turn: Bytes
    seat: Bytes
    face: Bytes
    x: Shorts
    y: Shorts
    stacked: Bytes
    secured: Bytes
    drawn: Bytes
    legal: Ints
    waived: Bytes
    score_0: Shorts
    score_1: Shorts
    score_2: Shorts
    trade_with: Bytes
    trade_offered: Bytes
    trade_counter: Bytes
    trade_done: Bytes
    gained: Bytes


@kernel
def record(columns: Columns, game: World, end: int, at_fault: int) -> None:
    """Append a game to the columns.

    Unless `end` is PLAYED, the seat `at_fault` has forfeited, and the unfinished turn is left out.
    """
    table, rules, now = game.table, game.table.rules, game.table.now
    everyone = (1 << rules.sides) - 1
    winning = winners(table) if end == PLAYED else everyone ^ 1 << rules.side_of[at_fault]
    refund = 0
    if end != PLAYED and PLACE < now.phase < OVER:
        refund = table.history.stacked[now.turn] - table.history.gained[now.turn]
    for seat in range(rules.players):
        row, side = columns.games * rules.players + seat, rules.side_of[seat]
        for i in range(rules.hand_size):
            tile = game.pile[seat * rules.hand_size + i]
            columns.start_hand[row * rules.hand_size + i] = rules.deck_face[tile]
        columns.colour[row] = now.colour[side] - 1 if now.turn > min(side, 1) else NONE
        columns.result[row] = (winning >> side & 1) / count_bits(winning)
        own_refund = refund * uses_current_smarties(table, seat)
        columns.smarties_left[row] = now.smarties[seat] + own_refund
        if end == PLAYED:
            columns.end[row] = PLAYED
            columns.largest_area[row] = now.largest[now.colour[side]]
            columns.neutral_points[row] = now.neutral_points[side]
            columns.score[row] = score(table, side)
            columns.house_points[row] = now.house_points[side]
            columns.house_scored[row] = now.house_scored[side]
            columns.house_forbade[row] = game.hands[seat].house_forbade
            columns.house_waived[row] = game.hands[seat].house_waived
        else:
            columns.end[row] = end if seat == at_fault else WALKOVER
            columns.largest_area[row] = columns.neutral_points[row] = columns.score[row] = NO_SCORE
            columns.house_points[row] = columns.house_scored[row] = NO_SCORE
            columns.house_forbade[row] = columns.house_waived[row] = NO_SCORE
    _record_moves(columns, game)
    columns.turns[columns.games] = now.turn
    columns.games += 1


@inline
def _record_moves(columns: Columns, game: World) -> None:
    history, secrets = game.table.history, game.secrets
    at, turns = columns.moves, game.table.now.turn
    for turn in range(turns):
        columns.turn[at + turn] = turn
    copy_items(columns.seat, at, game.table.rules.seat_on, 0, turns)
    copy_items(columns.face, at, history.face, 0, turns)
    copy_items(columns.x, at, history.x, 0, turns)
    copy_items(columns.y, at, history.y, 0, turns)
    copy_items(columns.stacked, at, history.stacked, 0, turns)
    copy_items(columns.secured, at, history.secured, 0, turns)
    copy_items(columns.drawn, at, secrets.drawn, 0, turns)
    copy_items(columns.legal, at, secrets.legal, 0, turns)
    copy_items(columns.waived, at, secrets.waived, 0, turns)
    copy_items(columns.score_0, at, history.score_0, 0, turns)
    copy_items(columns.score_1, at, history.score_1, 0, turns)
    copy_items(columns.score_2, at, history.score_2, 0, turns)
    copy_items(columns.trade_with, at, history.trade_with, 0, turns)
    copy_items(columns.trade_offered, at, secrets.trade_offered, 0, turns)
    copy_items(columns.trade_counter, at, secrets.trade_counter, 0, turns)
    copy_items(columns.trade_done, at, history.trade_done, 0, turns)
    copy_items(columns.gained, at, history.gained, 0, turns)
    columns.moves += turns
