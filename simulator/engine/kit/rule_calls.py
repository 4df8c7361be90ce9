"""What the engine calls in place of a house rule's own functions: in Python, and compiled.

Each is given that function as one that takes its parameters in a row.
"""

from collections.abc import Callable

from simulator.engine.core.house import (
    ANSWERED,
    FAILED,
    FORBADE,
    Proposals,
    Reckoning,
    RuleFunction,
)
from simulator.engine.core.limits import MAX_HOUSE_POINTS
from simulator.engine.core.state import Table
from simulator.engine.kit.rule_views import RuleMove, RuleTable
from simulator.engine.native.facades import first_bit, whole_number
from simulator.engine.native.structs import Row

Allowed = Callable[[RuleTable, RuleMove, Row[float]], object]
Points = Callable[[RuleTable, int, Row[float]], object]


def sifting(allowed: Allowed, by_face: bool) -> Callable[[Table, RuleFunction, Proposals], int]:
    """Unless it looks at the pieces, one answer holds for all the faces in a spot."""

    def sift(seen: Table, function: RuleFunction, proposals: Proposals) -> int:
        turn, outcome = seen.now.placed + proposals.ahead, ANSWERED
        seat = seen.rules.seat_on[turn]
        side = seen.rules.side_of[seat]
        # A bot may have tried out the colour that it will pick only after this placement.
        picked = seen.now.picked if turn > 1 else min(seen.now.picked, turn)
        table = RuleTable(turn, seen, seen.ranking, picked, RuleMove(0, 0, 0, 0, False, 0))
        for at in range(proposals.count):
            x, y, stacked = proposals.x[at], proposals.y[at], proposals.stacked[at] != 0
            left = proposals.asked[at]
            while left:
                face = proposals.faces[first_bit(left)]
                judged = left & -left if by_face else left
                move = RuleMove(seat, side, x, y, stacked, face)
                verdict = whole_number(allowed(table, move, function.parameters))
                if verdict == 0:
                    proposals.kept[at] &= ~judged
                    outcome = FORBADE
                elif verdict != 1:
                    return FAILED
                left ^= judged
        return outcome

    return sift


def reckoning(points: Points) -> Callable[[Table, RuleFunction, Reckoning], int]:
    def reckon(seen: Table, function: RuleFunction, about: Reckoning) -> int:
        turn = seen.now.placed - int(about.face == 0)
        seat = seen.rules.seat_on[turn]
        move = RuleMove(seat, seen.rules.side_of[seat], about.x, about.y, about.stacked, about.face)
        ranking = about.ranking if about.face else seen.ranking
        table = RuleTable(turn, seen, ranking, seen.now.picked, move)
        for side in range(seen.now.picked):
            given = whole_number(points(table, side, function.parameters))
            if max(abs(given), abs(given + about.points[side])) > MAX_HOUSE_POINTS:
                return FAILED
            about.given[side] = given
        return ANSWERED

    return reckon
