"""The entries that `Game`, `View` and the other Python classes call.

An argument named `state` seeds a random stream for that one call.
"""

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import placements, referee, samples, scoring, turns
from simulator.engine.core.areas import rank_areas
from simulator.engine.core.placements import random_placement
from simulator.engine.core.state import OVER, PLACE, Hand, Table, World
from simulator.engine.core.streams import Stream
from simulator.engine.core.table import copy_table
from simulator.engine.core.tiles import NONE
from simulator.engine.core.turns import default_choice
from simulator.engine.native.compiler import Compiled, entry
from simulator.engine.native.lanes import bits_of, lane, load, spread
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import copy_struct
from simulator.engine.preview.fans import fan_of
from simulator.engine.preview.greedy import Best, greedy_placement
from simulator.engine.preview.previews import survey
from simulator.engine.preview.scores import masked_scores_after
from simulator.engine.preview.shores import Shore
from simulator.engine.preview.sites import Site

STACKED = 1 << 32  # a flag, above the bits of any placement

shuffle_deck = entry(turns.shuffle_deck)
start_game = entry(turns.start_game)
answer = entry(turns.answer)
rule_broken = entry(referee.rule_broken)
score = entry(scoring.score)
winners = entry(scoring.winners)
copy_game = entry(samples.copy_game)


@entry
def copy_view(target: Table, target_hand: Hand, source: Table, hand: Hand) -> None:
    """Copy a table and one hand."""
    copy_table(target, source)
    copy_struct(target_hand, hand)


@entry
def copy_ranked(target: Table, source: Table) -> None:
    """Copy a table, and rank its areas even if no house rule in force reads them."""
    copy_table(target, source)
    rank_areas(target)


@entry
def sample(game: World, table: Table, hand: Hand, state: int) -> None:
    stream = Stream()
    stream.state = state
    samples.sample(game, table, hand, stream)


@entry
def choose_by_default(table: Table, hand: Hand, state: int) -> int:
    stream = Stream()
    stream.state = state
    return default_choice(table, hand, stream)


@entry
def list_placements(table: Table, hand: Hand, out: NDArray[np.int64]) -> None:
    """Write the legal placements into `out`, with STACKED added to each stack."""
    faces, count = load(hand.faces, 0), 0
    for index in range(placements.open_spot_count(table, hand.seat)):
        legal = bits_of(placements.legal_faces(table, index, faces, hand.waived))
        while legal:
            face = hand.faces[lowest_bit(legal)]
            out[count] = placements.placement_of(placements.open_spot(table, index), face)
            out[count] += STACKED * (index >= table.now.lay_count)
            legal &= legal - 1
            count += 1


@entry
def score_placements(
    table: Table, hand: Hand, chosen: NDArray[np.int64], out: NDArray[np.int64]
) -> int:
    """Write each side's score after each placement in `chosen` into `out`.

    Returns NONE, or stops at the first illegal placement and returns its index.
    """
    site, fan, sides = Site(), fan_of(table, load(hand.faces, 0)), table.rules.sides
    spot, scores = NONE, (spread(0), spread(0), spread(0))
    for i in range(len(chosen)):
        if referee.rule_broken(table, hand, chosen[i]) != referee.LEGAL:
            return i
        if placements.spot_in(chosen[i]) != spot:
            spot = placements.spot_in(chosen[i])
            survey(site, table, spot, False)
            legal = placements.legal_faces_at(table, hand, spot)
            scores = masked_scores_after(table, site, fan, legal)
        at = lowest_bit(bits_of(fan.faces == placements.face_in(chosen[i])))
        out[i * sides], out[i * sides + 1] = lane(scores[0], at), lane(scores[1], at)
        if sides == 3:
            out[i * sides + 2] = lane(scores[2], at)
    return NONE


@entry
def play_out(game: World, state: int, greedy: int) -> None:
    """Play to the end, at random or greedily, without securing or trading."""
    stream, site, shore, best, now = Stream(), Site(), Shore(), Best(), game.table.now
    stream.state = state
    while now.phase != OVER:
        hand = game.hands[now.asked]
        if now.phase == PLACE and greedy:
            choice = greedy_placement(game.table, hand, stream, site, shore, best, 0)
        elif now.phase == PLACE:
            choice = random_placement(game.table, hand, stream)
        else:
            choice = default_choice(game.table, hand, stream)
        turns.answer(game, choice)


#: Every entry above, so that a caller can load them all in advance.
ALL = [function for function in list(globals().values()) if isinstance(function, Compiled)]
