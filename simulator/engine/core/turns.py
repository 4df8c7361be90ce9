"""The course of a game: each phase asks one seat for one whole number.

OFFER    an offer, or NONE          PLACE   a placement
COUNTER  a tile, or NONE            COLOUR  a kind
ACCEPT   1 or 0                     SECURE  the turn of a tile, or NONE
"""

from simulator.engine.core.house import after_placing, award_points
from simulator.engine.core.limits import NO_SCORE
from simulator.engine.core.placements import count_placements, face_in, spot_in
from simulator.engine.core.scoring import score
from simulator.engine.core.state import (
    ACCEPT,
    COLOUR,
    COUNTER,
    MAX_SEATS,
    OFFER,
    OVER,
    PLACE,
    SECURE,
    Settings,
    Table,
    World,
)
from simulator.engine.core.streams import Stream, below, branched
from simulator.engine.core.table import clear_table, pick_colour, place, put_smartie
from simulator.engine.core.tiles import NONE, TILE_TYPES, put, take, tile_of
from simulator.engine.core.trades import announcement, exchange, recipient_in, saw_leave, tile_in
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.structs import clear


@inline
def shuffle(game: World, start: int, end: int, stream: Stream) -> None:
    for i in range(end - 1, start, -1):
        j = start + below(stream, i + 1 - start)
        game.pile[i], game.pile[j] = game.pile[j], game.pile[i]


@kernel
def shuffle_deck(game: World, rules: Settings, seed: int, deal: int) -> None:
    """Fill the pile in an order that depends on the seed, the deal and the deck alone."""
    count = 0
    for tile in range(TILE_TYPES):
        for _ in range(rules.deck.copies[tile]):
            game.pile[count] = tile
            count += 1
    stream = Stream()
    stream.state = branched(branched(seed, deal), NONE)
    shuffle(game, 0, count, stream)


@kernel
def start_game(game: World, rules: Settings) -> None:
    """Deal from the pile as it lies."""
    clear_table(game.table, rules)
    clear(game.hands)
    game.drawn = 0
    for seat in range(rules.players):
        game.hands[seat].seat = seat
        for _ in range(rules.hand_size):
            put(game.hands[seat].tiles, game.pile[game.drawn])
            game.drawn += 1
    _start_turn(game)


@kernel
def answer(game: World, choice: int) -> None:
    """Apply a legal choice, and go on to the next decision."""
    phase = game.table.now.phase
    if phase < PLACE:
        _trade(game, choice)
        return
    if phase == PLACE:
        _place(game, choice)
    elif phase == COLOUR:
        take_colour(game.table, choice)
    elif choice != NONE:
        secure_tile(game.table, choice)
    if phase == PLACE and game.table.now.turn < 2:
        game.table.now.phase = COLOUR
    elif phase != SECURE and _may_secure(game.table):
        game.table.now.phase = SECURE
    else:
        _end_turn(game)


@inline
def _turns_to_come(table: Table) -> int:
    """For the seat on turn, after this one."""
    return table.rules.turns_after[MAX_SEATS * table.now.turn + table.now.seat]


@inline
def _start_turn(game: World) -> None:
    table, now, turn = game.table, game.table.now, game.table.now.turn
    history = table.history
    history.secured[turn] = history.trade_with[turn] = history.trade_done[turn] = NONE
    history.offer_count[turn] = history.counter_count[turn] = NONE
    game.secrets.trade_offered[turn] = game.secrets.trade_counter[turn] = NONE
    now.asked = now.seat = table.rules.seat_on[turn]
    # A seat holds a tile for as long as it has a turn to come.
    if table.rules.trading and 2 <= turn < table.rules.turns - 1 - _turns_to_come(table):
        now.phase = OFFER
    else:
        start_placing(game)


@kernel
def start_placing(game: World) -> None:
    now, hand = game.table.now, game.hands[game.table.now.seat]
    now.phase, now.asked = PLACE, now.seat
    count_placements(game.table, hand)
    game.secrets.legal[now.turn] = hand.legal
    game.secrets.waived[now.turn] = hand.waived & (now.turn > 0)


@kernel
def _trade(game: World, choice: int) -> None:
    table, now, turn = game.table, game.table.now, game.table.now.turn
    history, hand = table.history, game.hands[now.asked]
    if now.phase == OFFER and choice != NONE:
        hand.offered = tile_in(choice)
        history.trade_with[turn], history.trade_done[turn] = recipient_in(choice), 0
        history.offer_count[turn] = announcement(table, hand.offered, recipient_in(choice))
        game.secrets.trade_offered[turn] = table.rules.spelling[hand.offered]
        now.phase, now.asked = COUNTER, recipient_in(choice)
    elif now.phase == COUNTER and choice != NONE:
        hand.offered = choice
        history.counter_count[turn] = announcement(table, choice, now.seat)
        game.secrets.trade_counter[turn] = table.rules.spelling[choice]
        now.phase, now.asked = ACCEPT, now.seat
    else:
        if now.phase == ACCEPT and choice:
            history.trade_done[turn] = 1
            exchange(game)
        start_placing(game)


@inline
def _place(game: World, placement: int) -> None:
    table, seat, tile = game.table, game.table.now.seat, tile_of(face_in(placement))
    take(game.hands[seat].tiles, tile)
    if table.rules.trading:
        for other in range(3):
            saw_leave(game.hands[other], seat, tile)
    play_tile(table, placement)


@inline
def play_tile(table: Table, placement: int) -> None:
    """The public side of a placement by the seat on turn."""
    now = table.now
    take(now.unplaced, tile_of(face_in(placement)))
    now.held[now.seat] -= 1
    if table.cells[spot_in(placement)]:
        _spend_smartie(table)
    place(table, spot_in(placement), face_in(placement))
    after_placing(table)


@inline
def take_colour(table: Table, kind: int) -> None:
    pick_colour(table, kind)
    award_points(table)


@inline
def spends_with(table: Table, seat: int) -> bool:
    """Whether a seat has the same smarties as the one on turn: it is that one, or shares them."""
    rules, on_turn = table.rules, table.now.seat
    partners = rules.side_of[seat] == rules.side_of[on_turn]
    return (seat == on_turn) | (partners & rules.shared_smarties)


@inline
def _spend_smartie(table: Table) -> None:
    for seat in range(MAX_SEATS):
        table.now.smarties[seat] -= spends_with(table, seat)


@inline
def _may_secure(table: Table) -> bool:
    rules, now = table.rules, table.now
    free_to = rules.stack_and_secure | (table.history.stacked[now.turn] == 0)
    return rules.securing & (now.smarties[now.seat] > 0) & free_to


@inline
def secure_tile(table: Table, turn: int) -> None:
    table.history.secured[table.now.turn] = turn
    _spend_smartie(table)
    put_smartie(table, turn)
    award_points(table)


@inline
def _end_turn(game: World) -> None:
    table, rules, now, turn = game.table, game.table.rules, game.table.now, game.table.now.turn
    game.secrets.drawn[turn] = NONE
    if _turns_to_come(table) > now.held[now.seat]:
        tile = game.pile[game.drawn]
        game.drawn += 1
        put(game.hands[now.seat].tiles, tile)
        now.held[now.seat] += 1
        game.secrets.drawn[turn] = rules.spelling[tile]
    table.history.score_0[turn] = score(table, 0) if turn else NO_SCORE
    table.history.score_1[turn] = score(table, 1) if turn else NO_SCORE
    table.history.score_2[turn] = score(table, 2) if turn and rules.sides == 3 else NO_SCORE
    now.turn += 1
    if now.turn == rules.turns:
        now.phase = OVER
    else:
        _start_turn(game)
