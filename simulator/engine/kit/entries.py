"""The kernels that the Python face calls."""

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import placements, ranking, referee, samples, scoring, table, turns
from simulator.engine.core.choosing import any_placement, default_choice
from simulator.engine.core.state import OVER, PLACE, Hand, Table, World
from simulator.engine.core.streams import Stream
from simulator.engine.core.tiles import NONE
from simulator.engine.native.compiler import Compiled, entry
from simulator.engine.native.lanes import bits_of, lane, load, spread
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import copy_struct
from simulator.engine.preview.fans import fan_of
from simulator.engine.preview.greedy import Best, greedy_placement
from simulator.engine.preview.leads import scores_of_some
from simulator.engine.preview.shores import Shore
from simulator.engine.preview.sites import Site
from simulator.engine.preview.surveys import survey

STACKED = 1 << 32  # above any placement

shuffle_deck = entry(turns.shuffle_deck)
start_game = entry(turns.start_game)
answer = entry(turns.answer)
rule_broken = entry(referee.rule_broken)
score = entry(scoring.score)
winners = entry(scoring.winners)
copy_game = entry(samples.copy_game)


@entry
def copy_view(target: Table, target_hand: Hand, source: Table, hand: Hand) -> None:
    table.copy_table(target, source)
    copy_struct(target_hand, hand)


@entry
def copy_ranked(target: Table, source: Table) -> None:
    table.copy_table(target, source)
    ranking.rank_areas(target)


@entry
def sample(game: World, seen: Table, hand: Hand, state: int) -> None:
    stream = Stream()
    stream.state = state
    samples.sample(game, seen, hand, stream)


@entry
def choose_by_default(seen: Table, hand: Hand, state: int) -> int:
    stream = Stream()
    stream.state = state
    return default_choice(seen, hand, stream)


@entry
def list_placements(seen: Table, hand: Hand, out: NDArray[np.int64]) -> None:
    """Write out the legal placements, with STACKED added to each stack."""
    faces, count = load(hand.faces, 0), 0
    for index in range(placements.open_spots(seen, hand.seat)):
        legal = bits_of(placements.legal_faces(seen, index, faces, hand.waived))
        while legal:
            face = hand.faces[lowest_bit(legal)]
            out[count] = placements.placement_of(placements.open_spot(seen, index), face)
            out[count] += STACKED * (index >= seen.now.lay_count)
            legal &= legal - 1
            count += 1


@entry
def score_placements(
    seen: Table, hand: Hand, chosen: NDArray[np.int64], out: NDArray[np.int64]
) -> int:
    """Write each side's score after each placement. Return an illegal one's index, if any."""
    site, fan, sides = Site(), fan_of(seen, load(hand.faces, 0)), seen.rules.sides
    spot, scores = NONE, (spread(0), spread(0), spread(0))
    for i in range(len(chosen)):
        if referee.rule_broken(seen, hand, chosen[i]) != referee.LEGAL:
            return i
        if placements.spot_in(chosen[i]) != spot:
            spot = placements.spot_in(chosen[i])
            survey(site, seen, spot, False)
            scores = scores_of_some(seen, site, fan, placements.legal_in(seen, hand, spot))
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
            choice = any_placement(game.table, hand, stream)
        else:
            choice = default_choice(game.table, hand, stream)
        turns.answer(game, choice)


ALL = [function for function in list(globals().values()) if isinstance(function, Compiled)]
