"""Self-play that shows what each feature is worth.

A bot only ever compares the moves of one position, so that is what is fitted. At each turn,
several *siblings* (good moves, some with a smartie or a tile changed as well) are each played a few
turns on with the same hidden tiles, and valued there by the weights so far. The differences in
value are then regressed on the differences in features. Regressing across positions instead
mistakes the reasons for which a smartie was spent for its worth.
"""

import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import placements, samples, scoring, state, streams, tiles, turns
from simulator.engine.core.state import COLOUR, OVER, PLACE, SECURE, World
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import reading
from simulator.engine.kit.mind import Mind
from simulator.engine.native.compiler import EntryPoint, kernel
from simulator.engine.native.structs import Row, clear, scratch
from simulator.game.notation import settings_of
from simulator.game.rules import Rules
from simulator.learning.evaluation import EXPERT, full, planning, quick, weights
from simulator.learning.evaluation import features as f

SIBLINGS = 8
SHORTLIST = 32
HORIZON = 6  # turns, and on to the seat's next
#: The last so many turns show the most, and are the cheapest to study. Of the rest, one in so many.
_LATE, _ONE_EARLY_IN = 12, 3
#: Of a mind's worlds: the game itself, and a sibling's.
_GAME, _SIBLING = range(2)

_this_thread = threading.local()


@kernel
def _meddle(world: World, mind: Mind, now_weights: f.Weights) -> None:
    """Now and then, change what no placement can: anyone's smarties, or a tile kept."""
    table, now, kind = world.table, world.table.now, reading.draw(mind, 12)
    hand, seat = world.hands[now.seat], reading.draw(mind, table.rules.players)
    if kind < 2 and not table.rules.gives_points:  # its points would not follow
        change = max(1 - 2 * kind, -now.smarties[seat])
        if table.rules.forbids:  # it may count on there being no more than at the start
            change = min(change, table.rules.smarties[seat] - now.smarties[seat])
        for other in range(table.rules.players):
            partners = table.rules.side_of[other] == table.rules.side_of[seat]
            pooled = partners and table.rules.shared_smarties
            now.smarties[other] += change * (other == seat or pooled)
    elif kind <= 2 and now.smarties[now.seat] > 0:
        spot = full.worth_now(table, hand, mind, now_weights, True)[1].spot
        if spot != NONE:
            turns.secure_tile(table, reading.turn_under(table, spot, reading.draw(mind, 4)))
    elif 2 < kind < 5 and hand.tiles.size and world.drawn < table.rules.turns:
        kept, at = reading.draw_bit(mind, hand.tiles.types), table.rules.turns - 1
        tiles.take(hand.tiles, kept)
        tiles.put(hand.tiles, world.pile[at])
        world.pile[at] = kept


@kernel
def _try_sibling(mind: Mind, placement: int, row: Row[int]) -> None:
    """Fill a row with the features after a placement, and then its value."""
    world, seat = mind.worlds[_SIBLING], mind.worlds[_GAME].table.now.seat
    samples.copy_game(world, mind.worlds[_GAME])
    table, hand, side = world.table, world.hands[seat], world.table.rules.side_of[seat]
    now_weights, outlook = f.weights_for(mind.weights, table), full.outlook_for(table, hand)
    tiles.take(hand.tiles, tiles.tile_of(placements.face_in(placement)))
    turns.play_tile(table, placement)
    table.now.phase = SECURE
    _meddle(world, mind, now_weights)
    clear(row)
    full.describe(row, table, hand, mind, now_weights, outlook, NONE, True)
    at_face_value, horizon = f.house_lead(table, side), table.now.turn + HORIZON
    while horizon < table.rules.turns and table.rules.seat_on[horizon] != seat:
        horizon += 1
    planning.play_until(world, mind, mind.weights, NONE, horizon)
    if table.now.phase == OVER:
        row[f.COUNT] = scoring.lead_now(table, side) * f.POINT - at_face_value
    else:
        best = scratch()
        planning.rank(table, hand, mind, f.weights_for(mind.weights, table), True, best, 1)
        row[f.COUNT] = quick.worth_in(best[0]) - at_face_value


def _play_game(
    mind: Mind, rules: state.Settings, seed: int, deal: int, seen: NDArray[np.int64]
) -> None:
    """Write a row for each sibling of each turn."""
    game, table = mind.worlds[_GAME], mind.worlds[_GAME].table
    mind.stream.state = streams.branched(seed, deal)
    turns.shuffle_deck(game, rules, seed, deal)
    turns.start_game(game, rules)
    listed, row = scratch(), scratch()
    while table.now.phase != OVER:
        hand, now_weights = game.hands[table.now.asked], f.weights_for(mind.weights, table)
        choice, turn = NONE, table.now.turn
        if table.now.phase == COLOUR:
            choice = planning.best_colour(table, hand, mind, now_weights, True)
        elif table.now.phase == PLACE:
            choice = planning.best_placement(table, hand, mind, now_weights, True, 4)
        studied = rules.turns - turn <= _LATE or (turn + deal) % _ONE_EARLY_IN == 0
        if table.now.phase == PLACE and turn >= 2 and studied:
            count = quick.shortlist(table, hand, mind, now_weights, True, listed, SHORTLIST)
            for sibling in range(SIBLINGS):
                near_the_top = listed[reading.draw(mind, 1 + reading.draw(mind, count))]
                _try_sibling(mind, quick.choice_in(near_the_top) if sibling else choice, row)
                for i in range(f.COUNT + 1):
                    seen[(turn * SIBLINGS + sibling) * (f.COUNT + 1) + i] = row[i]
        turns.answer(game, choice)


play_game = EntryPoint(
    _play_game, nogil=True, key=EXPERT.digest + Path(__file__).read_text("utf-8")
)


def practise(rules: Rules, fit: weights.Fit, seed: int, deals: range) -> NDArray[np.int64]:
    """By turns left, the sums of products of the siblings' features and values, less their mean.

    Each difference is SIBLINGS times its true size, and so whole: the sums are exact, and the same
    however the deals are shared out.
    """
    mind = vars(_this_thread).setdefault("mind", Mind.allocate())
    flat = weights.flattened(fit)
    np.ctypeslib.as_array(mind.weights)[: len(flat)] = flat
    seen = np.zeros((len(deals), rules.turns, SIBLINGS, f.COUNT + 1), np.int64)
    for deal, rows in zip(deals, seen, strict=True):
        play_game(mind, settings_of(rules), seed, deal, rows.ravel())
    apart = SIBLINGS * seen - seen.sum(axis=2, keepdims=True)
    by_turn = apart.transpose(1, 0, 2, 3).reshape(rules.turns, -1, f.COUNT + 1)[::-1]
    sums: NDArray[np.int64] = np.einsum("tri,trj->tij", by_turn[..., :-1], by_turn)
    return sums
