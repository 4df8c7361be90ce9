"""The wrappers through which the engine calls a house rule.

The engine asks with an `AllowedQuery` or a `Question`. A rule's functions take a `RuleTable`, and
some a `RuleMove` or a side. The wrappers translate, both compiled and as plain Python.
"""

from collections.abc import Callable
from typing import Any

from simulator.engine.core.grid import ORIGIN, STRIDE
from simulator.engine.core.house import (
    ANSWERED,
    FAILED,
    FORBADE,
    GAME_OVER,
    POINTS,
    SMARTIES_GAINED,
    AllowedQuery,
    RuleFunction,
)
from simulator.engine.core.limits import MAX_HOUSE_POINTS, MAX_SMARTIES
from simulator.engine.core.state import Question, Table
from simulator.engine.kit.rule_table import RuleMove, RuleTable
from simulator.engine.native.lanes import WIDTH
from simulator.engine.native.plain import as_whole_number, first_bit
from simulator.engine.native.structs import Row

#: A rule's function, adapted to take a table, a move, a side, and its parameters as one row.
Adapted = Callable[[RuleTable, RuleMove, int, Row[float]], object]


def wrap_allowed(allowed: Adapted, by_face: bool) -> Callable[[Table, RuleFunction, Any], int]:
    """Return a function that answers an `AllowedQuery` by calling a rule's `allowed`.

    `by_face` says whether the rule reads `move.pieces`. If not, one call settles a whole spot.
    """

    def answer(seen: Table, function: RuleFunction, query: AllowedQuery) -> int:
        turn, outcome = seen.now.placed + query.ahead, ANSWERED
        seat = seen.rules.seat_on[turn]
        side = seen.rules.side_of[seat]
        # On a draft a bot may pick its colour before its first tile. The rule must not see that.
        picked = seen.now.picked if turn > 1 else min(seen.now.picked, turn)
        table = RuleTable(
            turn, seen, picked, turn, False, RuleMove(0, 0, 0, 0, False, 0), seen.question, 0
        )
        seen.question.flooded = 0
        for at in range(query.count):
            x, y, stacked = query.x[at], query.y[at], query.stacked[at] != 0
            left = query.asked[at]
            while left:
                face = query.faces[first_bit(left)]
                judged = left & -left if by_face else left
                move = RuleMove(seat, side, x, y, stacked, face)
                verdict = as_whole_number(allowed(table, move, side, function.parameters))
                if verdict == 0:
                    query.kept[at] &= ~judged
                    outcome = FORBADE
                elif verdict != 1:
                    return FAILED
                left ^= judged
        return outcome

    return answer


def wrap_effect(effect: Adapted, which: int) -> Callable[[Table, RuleFunction, Any], int]:
    """Return a function that answers a `Question` by calling another of a rule's functions."""

    def answer(seen: Table, function: RuleFunction, question: Question) -> int:
        now, rules, left = seen.now, seen.rules, question.asked
        turn = now.placed - 1 + int(question.is_preview)
        seat = rules.seat_on[turn]
        # A gain comes before the pick of a colour, which a bot may have made early on a draft.
        picked = min(now.picked, 1) if which == SMARTIES_GAINED and turn == 1 else now.picked
        # What is the same in all lanes is read once, since a rule's call may seem to change it.
        side_on_turn, shown, is_preview = rules.side_of[seat], question.turn, question.is_preview
        only_spot, start = question.spot if is_preview else 0, question.start
        stacked = seen.cells[only_spot] != 0
        while left:
            lane = first_bit(left)
            left &= left - 1
            spot = only_spot or seen.lays[start + lane] if is_preview else 0
            y = (spot - ORIGIN - now.left + 2) // STRIDE
            face = question.faces[lane] if is_preview else 0
            move = RuleMove(seat, side_on_turn, spot - ORIGIN - y * STRIDE, y, stacked, face)
            table = RuleTable(shown, seen, picked, shown + 1, is_preview, move, question, lane)
            question.flooded = 0
            for side in range(picked if which == POINTS else 1):
                given = as_whole_number(effect(table, move, side, function.parameters))
                if which == POINTS:
                    total = given + question.totals[WIDTH * side + lane]
                    is_valid = max(abs(given), abs(total)) <= MAX_HOUSE_POINTS
                elif which == SMARTIES_GAINED:
                    is_valid, given = given >= 0, min(given, MAX_SMARTIES)
                else:
                    is_valid = 0 <= given < (2 if which == GAME_OVER else rules.players)
                if not is_valid:
                    return FAILED
                question.given[WIDTH * side + lane] = given
        return ANSWERED

    return answer
