"""The course of a game: dealing, the phases of each turn, and drawing.

A game is a series of decisions. `table.now.phase` says which is due, and `table.now.asked` whose it
is. `answer` applies the seat's *choice*, which is always one integer:

    OFFER    an offer, or NONE          PLACE   a placement
    COUNTER  a tile, or NONE            COLOUR  a kind
    ACCEPT   1 or 0                     SECURE  the turn of a tile, or NONE
"""

from simulator.engine.core.areas import label_range
from simulator.engine.core.effects import (
    add_smarties,
    begin_round,
    update_after_placing,
    update_house_points,
    would_end,
)
from simulator.engine.core.limits import NO_SCORE
from simulator.engine.core.placements import (
    count_placements,
    face_in,
    nth_bit,
    spot_in,
)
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
    Hand,
    Settings,
    Table,
    World,
)
from simulator.engine.core.streams import Stream, derive_state, random_below
from simulator.engine.core.table import clear_table, colour_is_free, pick_colour, place, put_smartie
from simulator.engine.core.tiles import (
    NONE,
    TILE_TYPES,
    corners_showing,
    face_of,
    put,
    take,
    tile_of,
)
from simulator.engine.core.trades import (
    announcement,
    exchange,
    forget_known_tile,
    recipient_in,
    tile_in,
)
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.primitives import count_bits, unlikely
from simulator.engine.native.structs import clear


@inline
def shuffle(game: World, start: int, end: int, stream: Stream) -> None:
    """Shuffle `game.pile[start:end]`."""
    for i in range(end - 1, start, -1):
        j = start + random_below(stream, i + 1 - start)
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
    stream.state = derive_state(derive_state(seed, deal), NONE)
    shuffle(game, 0, count, stream)


@kernel
def start_game(game: World, rules: Settings) -> None:
    """Clear the table, deal the hands from the pile in its present order, and start turn 0."""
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
    """Apply a choice, which must be legal, and go on to the next decision."""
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
    """Return how many turns the seat on turn has after this one."""
    return table.rules.turns_after[MAX_SEATS * table.now.turn + table.now.seat]


@inline
def _start_turn(game: World) -> None:
    table, now, turn = game.table, game.table.now, game.table.now.turn
    history = table.history
    history.secured[turn] = history.trade_with[turn] = history.trade_done[turn] = NONE
    history.offer_count[turn] = history.counter_count[turn] = NONE
    game.secrets.trade_offered[turn] = game.secrets.trade_counter[turn] = NONE
    now.asked = now.seat = table.rules.seat_on[turn]
    # A trade needs another seat with a tile, and a seat has one as long as it has a turn to come.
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
        game.secrets.trade_offered[turn] = table.rules.deck_face[hand.offered]
        now.phase, now.asked = COUNTER, recipient_in(choice)
    elif now.phase == COUNTER and choice != NONE:
        hand.offered = choice
        history.counter_count[turn] = announcement(table, choice, now.seat)
        game.secrets.trade_counter[turn] = table.rules.deck_face[choice]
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
            forget_known_tile(game.hands[other], seat, tile)
    play_tile(table, placement)


@inline
def play_tile(table: Table, placement: int) -> None:
    """Make a placement for the seat on turn, in all that is public. No hand is changed."""
    now = table.now
    take(now.unplaced, tile_of(face_in(placement)))
    now.held[now.seat] -= 1
    if table.cells[spot_in(placement)]:
        add_smarties(table, -1)
    place(table, spot_in(placement), face_in(placement))
    update_after_placing(table)


@inline
def take_colour(table: Table, kind: int) -> None:
    """Give a kind to the next side, and update the house points."""
    pick_colour(table, kind)
    update_house_points(table)


@inline
def _may_secure(table: Table) -> bool:
    rules, now = table.rules, table.now
    free_to = rules.stack_and_secure | (table.history.stacked[now.turn] == 0)
    return rules.securing & (now.smarties[now.seat] > 0) & free_to


@inline
def secure_tile(table: Table, turn: int) -> None:
    """Spend a smartie of the seat on turn to secure the tile that was placed on `turn`."""
    table.history.secured[table.now.turn] = turn
    add_smarties(table, -1)
    put_smartie(table, turn)
    update_house_points(table)


@inline
def _end_turn(game: World) -> None:
    table, rules, now, turn = game.table, game.table.rules, game.table.now, game.table.now.turn
    game.secrets.drawn[turn] = NONE
    if _turns_to_come(table) > now.held[now.seat]:
        tile = game.pile[game.drawn]
        game.drawn += 1
        put(game.hands[now.seat].tiles, tile)
        now.held[now.seat] += 1
        game.secrets.drawn[turn] = rules.deck_face[tile]
    table.history.score_0[turn] = score(table, 0) if turn else NO_SCORE
    table.history.score_1[turn] = score(table, 1) if turn else NO_SCORE
    table.history.score_2[turn] = score(table, 2) if turn and rules.sides == 3 else NO_SCORE
    now.turn += 1
    if now.turn == rules.turns or would_end(table):
        now.phase = OVER
        return
    if unlikely(rules.sets_order) and now.turn % rules.players == 0:
        begin_round(table)
    _start_turn(game)


@kernel
def commonest_colour(table: Table, hand: Hand, stream: Stream) -> int:
    """Return the free kind with most pieces on the table and in the hand. Ties are random."""
    most, kinds = -1, 0
    for kind in range(1, 4):
        pieces, (first, end) = 0, label_range(table, kind)
        for area in range(first, end):
            pieces += table.size[area]
        for tile in range(TILE_TYPES):
            pieces += hand.tiles.copies[tile] * count_bits(corners_showing(face_of(tile), kind))
        if colour_is_free(table, kind) and pieces >= most:
            kinds = 1 << kind | (kinds if pieces == most else 0)
            most = pieces
    return nth_bit(kinds, random_below(stream, count_bits(kinds)))


@inline
def default_choice(table: Table, hand: Hand, stream: Stream) -> int:
    """Answer any phase but PLACE for a bot that only places tiles: it never secures or trades."""
    if table.now.phase == COLOUR:
        return commonest_colour(table, hand, stream)
    return 0 if table.now.phase == ACCEPT else NONE
