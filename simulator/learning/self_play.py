"""Self-play, which collects the data for the regression.

A bot only ever compares the moves of one position, so those comparisons are what is fitted. In each
sampled position several *siblings* (good moves, some with a smartie or a tile changed as well) are
played a few turns on with the same hidden tiles, and valued there by the current weights. The
differences in value are then regressed on the differences in features. A regression across
positions would confuse what a smartie is worth with the reasons for which it was spent.
"""

import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import (
    effects,
    placements,
    samples,
    scoring,
    state,
    streams,
    tiles,
    turns,
)
from simulator.engine.core.state import COLOUR, OVER, PLACE, SECURE, World
from simulator.engine.core.tiles import NONE
from simulator.engine.kit.mind import Mind, draw, draw_bit
from simulator.engine.kit.queries import turn_under
from simulator.engine.native.compiler import EntryPoint, kernel
from simulator.engine.native.structs import Row, clear, scratch
from simulator.game.notation import settings_of
from simulator.game.rules import Rules
from simulator.learning.evaluation import EXPERT, decisions, full, house, quick, weights
from simulator.learning.evaluation import features as f

SIBLINGS = 8  # the moves compared in each position
SHORTLIST = 32  # the best placements that they are drawn from
HORIZON = 6  # A sibling is valued on the seat's first turn that is at least this far ahead.
#: Every one of the last 12 turns is sampled, as they tell most and cost least; earlier, one in 3.
_LATE_TURNS, _EARLY_STRIDE = 12, 3
#: Indices into the mind's worlds.
_GAME, _SIBLING = range(2)

_this_thread = threading.local()


@kernel
def _perturb(world: World, mind: Mind, turn_weights: f.Weights) -> None:
    """At random, vary what placements cannot: a seat's smarties, a securing, or a tile kept."""
    table, now, kind = world.table, world.table.now, draw(mind, 12)
    hand, seat = world.hands[now.seat], draw(mind, table.rules.players)
    # Of 12 kinds, 0 adds a smartie and 1 takes one, 2 secures a threatened tile, 3 and 4 swap a
    # tile with the pile, and the rest change nothing.
    if kind < 2:
        change = max(1 - 2 * kind, -now.smarties[seat])
        # A house rule may assume that smarties never exceed those dealt.
        change = min(change, max(table.rules.smarties[seat] - now.smarties[seat], 0))
        for other in range(table.rules.players):
            partners = table.rules.side_of[other] == table.rules.side_of[seat]
            pooled = partners and table.rules.shared_smarties
            if other == seat or pooled:
                now.smarties[other] += change
        effects.update_house_points(table)
    elif kind == 2 and now.smarties[now.seat] > 0:
        spot = full.worth_now(table, hand, mind, turn_weights, True)[1].spot
        if spot != NONE:
            turns.secure_tile(table, turn_under(table, spot, draw(mind, 4)))
    elif 2 < kind < 5 and hand.tiles.size and world.drawn < table.rules.turns:
        kept, at = draw_bit(mind, hand.tiles.types), table.rules.turns - 1
        tiles.take(hand.tiles, kept)
        tiles.put(hand.tiles, world.pile[at])
        world.pile[at] = kept


@kernel
def _try_sibling(mind: Mind, placement: int, row: Row[int]) -> None:
    """Fill `row` with the features after a placement, followed by the value that it leads to."""
    world, seat = mind.worlds[_SIBLING], mind.worlds[_GAME].table.now.seat
    samples.copy_game(world, mind.worlds[_GAME])
    table, hand, side = world.table, world.hands[seat], world.table.rules.side_of[seat]
    turn_weights, next_tiles = f.weights_for(mind.weights, table), full.next_tiles_for(table, hand)
    tiles.take(hand.tiles, tiles.tile_of(placements.face_in(placement)))
    turns.play_tile(table, placement)
    table.now.phase = SECURE
    _perturb(world, mind, turn_weights)
    clear(row)
    full.describe(row, table, hand, mind, turn_weights, next_tiles, NONE, True, full.NO_GAINS)
    face_worth = house.face_worth(row, table, side)
    decisions.play_until(world, mind, mind.weights, NONE, seat, table.now.turn + HORIZON)
    if table.now.phase == OVER:
        ending = house.ENDING * house.sign_of_result(table, side) * table.rules.ends_game
        row[f.COUNT] = scoring.lead_now(table, side) * f.POINT + ending - face_worth
    else:
        best = scratch()
        decisions.rank(table, hand, mind, f.weights_for(mind.weights, table), True, best, 1)
        row[f.COUNT] = quick.worth_in(best[0]) - face_worth


def _play_game(
    mind: Mind, rules: state.Settings, seed: int, deal: int, rows_out: NDArray[np.int64]
) -> None:
    """Play one game, and write a row to `rows_out` for each sibling of each sampled turn."""
    game, table = mind.worlds[_GAME], mind.worlds[_GAME].table
    mind.stream.state = streams.derive_state(seed, deal)
    turns.shuffle_deck(game, rules, seed, deal)
    turns.start_game(game, rules)
    listed, row = scratch(), scratch()
    while table.now.phase != OVER:
        hand, turn_weights = game.hands[table.now.asked], f.weights_for(mind.weights, table)
        choice, turn = NONE, table.now.turn
        if table.now.phase == COLOUR:
            choice = decisions.best_colour(table, hand, mind, turn_weights, True)
        elif table.now.phase == PLACE:
            choice = decisions.best_placement(table, hand, mind, turn_weights, True, 4)
        is_sampled = rules.turns - turn <= _LATE_TURNS or (turn + deal) % _EARLY_STRIDE == 0
        if table.now.phase == PLACE and turn >= 2 and is_sampled:
            count = quick.shortlist(table, hand, mind, turn_weights, True, listed, SHORTLIST)
            for sibling in range(SIBLINGS):
                near_the_top = listed[draw(mind, 1 + draw(mind, count))]
                _try_sibling(mind, quick.choice_in(near_the_top) if sibling else choice, row)
                for i in range(f.COUNT + 1):
                    rows_out[(turn * SIBLINGS + sibling) * (f.COUNT + 1) + i] = row[i]
        turns.answer(game, choice)


play_game = EntryPoint(
    _play_game, nogil=True, key=EXPERT.digest + Path(__file__).read_text("utf-8")
)


def self_play(rules: Rules, fit: weights.Fit, seed: int, deals: range) -> NDArray[np.int64]:
    """Play these deals, and return the regression's sums of products.

    The result is indexed by [turns left, feature, feature or value]. Rows are centred on their
    siblings' mean and multiplied by SIBLINGS, which keeps them whole, and so the sums exact.
    """
    mind = vars(_this_thread).setdefault("mind", Mind.allocate())
    flat = weights.interpolate(fit).ravel()
    np.ctypeslib.as_array(mind.weights)[: len(flat)] = flat
    sums = np.zeros((rules.turns, f.COUNT, f.COUNT + 1), np.int64)
    for deal in deals:
        rows = np.zeros((rules.turns, SIBLINGS, f.COUNT + 1), np.int64)
        play_game(mind, settings_of(rules), seed, deal, rows.ravel())
        sampled = rows.any(axis=(1, 2))
        centred = SIBLINGS * rows[sampled] - rows[sampled].sum(axis=1, keepdims=True)
        sums[sampled] += centred[..., :-1].transpose(0, 2, 1) @ centred
    return sums[::-1]
