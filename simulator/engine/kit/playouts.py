"""What comes of some answers, when guests play on in worlds that fit what a seat knows."""

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import samples, scoring, turns
from simulator.engine.core.state import OVER, PLACE, Hand, Table
from simulator.engine.core.streams import Stream, branched
from simulator.engine.kit.guests import POINT, Guest, decide, worth_to
from simulator.engine.native.compiler import long_entry


@long_entry
def play_worlds(
    guest: Guest,
    finisher: Guest,
    table: Table,
    hand: Hand,
    answers: NDArray[np.int64],
    state: int,
    handover: int,
    horizon: int,
    worths: NDArray[np.int64],
    scores: NDArray[np.int64],
) -> None:
    """Fill in, for each world, the seat's lead in POINTs, and in `scores` each side's in turn.

    `guest` plays every seat until the turn `handover`, and `finisher` from then on. At the seat's
    first placement from the turn `horizon` on, an evaluation of the lead stands for the rest.
    The same `state` gives the same worlds, so that luck cancels out between two sets of answers.
    """
    stream, side, sides = Stream(), table.rules.side_of[hand.seat], table.rules.sides
    for world in range(len(worths)):
        stream.state, player = branched(state, world), guest
        samples.sample(player.seen, table, hand, stream)
        for answer in answers:
            turns.answer(player.seen, answer)
        handed_over = False
        while player.seen.table.now.phase != OVER:
            now = player.seen.table.now
            if now.phase == PLACE and now.turn >= handover and not handed_over:
                samples.copy_game(finisher.seen, guest.seen)
                player, handed_over = finisher, True
            choice = decide(player, stream)
            if now.phase == PLACE and now.turn >= horizon and now.asked == hand.seat:
                worths[world] = worth_to(player, choice)
                break
            turns.answer(player.seen, choice)
        else:
            worths[world] = POINT * scoring.lead_now(player.seen.table, side)
        for each in range(sides):
            scores[world * sides + each] = scoring.score(player.seen.table, each)
