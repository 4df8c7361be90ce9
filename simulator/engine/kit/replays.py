"""Play recorded actions again on the true deals, checking each against the rules."""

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
from simulator.engine.native.compiler import inline, long_entry

_NONSENSE = -2


@long_entry
def replay_on(batch: Batch, recorded: Columns) -> int:
    """Replay games into the batch's columns, up to the next that breaks a rule: return which."""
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
                told = recorded.end[recorded.games * batch.rules.players + seat]
                if told != PLAYED and told != WALKOVER:
                    end, at_fault = told, seat
            broken = NOT_A_CHOICE if end == PLAYED else LEGAL
        record(batch.columns, game, ILLEGAL if broken else end, at_fault)
        recorded.games += 1
        recorded.moves += turns
        if broken:
            return broken
    return LEGAL


@inline
def recorded_choice(game: World, recorded: Columns) -> int:
    now = game.table.now
    row = recorded.moves + now.turn
    if now.phase == OFFER:
        seat, tile = recorded.trade_with[row], _tile(recorded.trade_offered[row])
        return NONE if seat == NONE else offer_of(seat, tile) if tile >= 0 else _NONSENSE
    if now.phase == COUNTER:
        return _tile(recorded.trade_counter[row])
    if now.phase == ACCEPT:
        return recorded.trade_done[row]
    if now.phase == PLACE:
        x, y, number = recorded.x[row], recorded.y[row], recorded.face[row]
        if _tile(number) < 0 or not now.left - 2 <= x <= now.right + 1 or abs(y) > 2 * MAX_TILES:
            return _NONSENSE
        return placement_of(spot_at(x, y), FACE_BY_NUMBER[number])
    if now.phase == COLOUR:
        return recorded.colour[recorded.games * game.table.rules.players + now.seat] + 1
    return recorded.secured[row]


@inline
def _tile(number: int) -> int:
    return TILE_BY_NUMBER[number] if 0 <= number < 81 else NONE if number == NONE else _NONSENSE
