"""How the engine asks the house rules. Each is compiled by itself, and called by address.

Nothing is remembered of their answers, so they hold for any table, a draft's included. A placement
is always put to them as the next one on that table, for the seat that plays that turn.
"""

import threading
from ctypes import c_double, c_int8, c_int16, c_uint32
from typing import Annotated

from simulator.engine.core.grid import spot_at
from simulator.engine.core.limits import MAX_HOUSE_RULES, MAX_PARAMETERS
from simulator.engine.core.ranking import rank_areas
from simulator.engine.core.state import BySide, Ranking, Table
from simulator.engine.core.table import coordinates
from simulator.engine.core.tiles import FACE_BY_NUMBER
from simulator.engine.native.calls import call_back, try_at
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, mask_of, spread, store
from simulator.engine.native.primitives import lowest_bit, rarely
from simulator.engine.native.structs import Row, Struct, at_address, struct

# What a `RuleFunction` returns. One that gives points never says FORBADE.
FAILED, ANSWERED, FORBADE = range(3)


@struct
class RuleFunction(Struct):
    """One rule's `allowed` or `points`, wrapped as in kit/rule_calls.py."""

    compiled: int  # its address, or 0
    plain: int  # the address of the same in Python, which is asked if that one fails
    rule: int  # its place among the rules in force
    parameters: Annotated[Row[float], c_double * MAX_PARAMETERS]


@struct
class Pulse(Struct):
    """Which rule is at work, for a supervisor in another process to see."""

    working: int
    rule: int
    turn: int
    calls: int


@struct
class House(Struct):
    """The house rules in force."""

    pulse: int  # an address
    by_face: bool  # whether any `allowed` looks at the pieces, and not at the spot alone
    forbidding: int
    scoring: int
    allowed: Annotated[Row[RuleFunction], RuleFunction * MAX_HOUSE_RULES]
    points: Annotated[Row[RuleFunction], RuleFunction * MAX_HOUSE_RULES]


@struct
class Proposals(Struct):
    """Placements for `allowed`: up to 32 spots, each with a bit for some of 32 faces."""

    count: int
    ahead: int  # how many turns after the next they are meant for
    faces: Annotated[Row[int], c_int16 * WIDTH]
    x: Annotated[Row[int], c_int16 * WIDTH]
    y: Annotated[Row[int], c_int16 * WIDTH]
    stacked: Annotated[Row[int], c_int8 * WIDTH]
    asked: Annotated[Row[int], c_uint32 * WIDTH]
    kept: Annotated[Row[int], c_uint32 * WIDTH]


@struct
class Reckoning(Struct):
    """What `points` is asked about: the table, and any placement that is previewed on it."""

    face: int  # or 0
    x: int
    y: int
    stacked: bool
    given: BySide  # by the rule that was asked last
    points: BySide  # by those before it
    scored: BySide  # a bit for each of those that gave any
    ranking: Ranking  # with the face placed


#: `failure` is what the last rule in this thread to fail has raised.
this_thread = threading.local()


class _PassedOnError(Exception):
    """Compiled code can raise only a class that it knows. Raising this one raises the failure."""

    def __new__(cls) -> "_PassedOnError":
        return this_thread.failure  # type: ignore[no-any-return]


house_at, _pulse_at = at_address(House), at_address(Pulse)


@inline
def _ask(table: Table, function: RuleFunction, about: Proposals | Reckoning, turn: int) -> int:
    pulse = _pulse_at(house_at(table.rules.house).pulse)
    pulse.working, pulse.rule, pulse.turn, pulse.calls = 1, function.rule, turn, pulse.calls + 1
    outcome: int = try_at(function.compiled, table, function, about) if function.compiled else 0
    if rarely(outcome == FAILED):
        outcome = call_back(function.plain, table, function, about)
    pulse.working = 0
    if rarely(outcome == FAILED):
        raise _PassedOnError
    return outcome


@inline
def may_forbid(table: Table) -> bool:
    """Whether the house rules have a say in the next placement."""
    now = table.now
    return rarely(table.rules.forbids) and now.house_waived_on < now.placed < table.rules.turns


@inline
def propose(proposals: Proposals, table: Table, spot: int, faces: int) -> None:
    at = proposals.count
    proposals.x[at], proposals.y[at] = coordinates(table, spot)
    proposals.stacked[at] = table.cells[spot] != 0
    proposals.asked[at] = proposals.kept[at] = faces
    proposals.count = at + 1


@kernel
def sift(table: Table, proposals: Proposals) -> int:
    """Keep the placements that every rule allows. Return a bit for each rule that forbade any."""
    house, forbade = house_at(table.rules.house), 0
    for i in range(house.forbidding):
        outcome = _ask(table, house.allowed[i], proposals, table.now.placed + proposals.ahead)
        forbade |= int(outcome == FORBADE) << house.allowed[i].rule
    return forbade


@kernel
def _sift_spot(table: Table, spot: int, faces: Lanes, fitting: int) -> tuple[int, int]:
    proposals = Proposals()
    store(proposals.faces, 0, faces)
    propose(proposals, table, spot, fitting)
    forbade = sift(table, proposals)
    return proposals.kept[0], forbade


@inline
def allowed_faces(table: Table, spot: int, faces: Lanes, fitting: Lanes) -> Lanes:
    """Of a mask of faces that fit a spot, those that the house rules allow."""
    if may_forbid(table):
        return mask_of(_sift_spot(table, spot, faces, bits_of(fitting))[0])
    return fitting


@inline
def rules_against(table: Table, spot: int, face: int) -> int:
    """A bit for each house rule that forbids a placement."""
    return _sift_spot(table, spot, spread(face), 1)[1] if may_forbid(table) else 0


@kernel
def allowed_lays(table: Table, start: int, face: int, spots: int) -> int:
    """Of bits for the 32 lay spots from `start` on, those where the house rules allow a face."""
    proposals, left = Proposals(), spots
    proposals.faces[0] = face
    while left:
        propose(proposals, table, table.lays[start + lowest_bit(left)], 1)
        left &= left - 1
    if sift(table, proposals):
        left = spots
        for at in range(proposals.count):
            spots ^= (1 - proposals.kept[at]) << lowest_bit(left)
            left &= left - 1
    return spots


@kernel
def allows_a_stack(table: Table, turn: int) -> bool:
    """On a later turn, were the table as it is. It tries the latest tile's face in a few spots."""
    now, proposals = table.now, Proposals()
    proposals.ahead, latest = turn - now.placed, now.placed - 1
    proposals.faces[0] = FACE_BY_NUMBER[table.history.face[latest]]
    propose(proposals, table, spot_at(table.history.x[latest], table.history.y[latest]), 1)
    for i in range(min(now.stack_count, 2)):
        propose(proposals, table, table.stacks[i], 1)
    sift(table, proposals)
    return proposals.kept[0] + proposals.kept[1] + proposals.kept[2] > 0


@inline
def reckon(table: Table, reckoning: Reckoning) -> None:
    """Add up each side's house points."""
    house, turn = house_at(table.rules.house), table.now.placed - (reckoning.face == 0)
    for side in range(3):
        reckoning.points[side] = 0
    for i in range(house.scoring):
        _ask(table, house.points[i], reckoning, turn)
        for side in range(3):
            reckoning.points[side] += reckoning.given[side]
            reckoning.scored[side] |= int(reckoning.given[side] != 0) << house.points[i].rule


@kernel
def _award(table: Table) -> None:
    now, reckoning = table.now, Reckoning()
    reckon(table, reckoning)
    for side in range(3):
        now.house_points[side] = reckoning.points[side]
        now.house_scored[side] |= reckoning.scored[side]


@inline
def award_points(table: Table) -> None:
    """Bring the house points up to date, after any change to the table."""
    if rarely(table.rules.gives_points) and table.now.placed:
        _award(table)


@inline
def after_placing(table: Table) -> None:
    if rarely(table.rules.ranks_areas):
        rank_areas(table)
    award_points(table)
