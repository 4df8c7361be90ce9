"""What comes of some answers, when a guest plays on in worlds that fit what a seat knows."""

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
    table: Table,
    hand: Hand,
    answers: NDArray[np.int64],
    state: int,
    horizon: int,
    worths: NDArray[np.int64],
    scores: NDArray[np.int64],
) -> None:
    """Fill in, for each world, the seat's lead in POINTs, and in `scores` each side's in turn.

    `guest` plays every seat. At the seat's first placement from the turn `horizon` on, its
    evaluation of the lead stands for the rest. The same `state` gives the same worlds, so that
    luck cancels out between two sets of answers.
    """
    stream, side, sides = Stream(), table.rules.side_of[hand.seat], table.rules.sides
    for world in range(len(worths)):
        stream.state = branched(state, world)
        samples.sample(guest.seen, table, hand, stream)
        for answer in answers:
            turns.answer(guest.seen, answer)
        while guest.seen.table.now.phase != OVER:
            now, choice = guest.seen.table.now, decide(guest, stream)
            if now.phase == PLACE and now.turn >= horizon and now.asked == hand.seat:
                worths[world] = worth_to(guest, choice)
                break
            turns.answer(guest.seen, choice)
        else:
            worths[world] = POINT * scoring.lead_now(guest.seen.table, side)
        for each in range(sides):
            scores[world * sides + each] = scoring.score(guest.seen.table, each)
