"""Call the house rules from the engine.

A house rule is a user's file with a function `allowed`, a function `points`, or both. Each function
is compiled by itself, inside a wrapper from `kit/house_rules.py`, and called by address. The engine
passes it a *query*, which holds the question and receives the answer.

No answer is cached, so these functions work on any table, a draft's included. The rules always
judge a placement as the next one on that table, made by the seat that plays that turn.
"""

import threading
from ctypes import c_double, c_int8, c_int16, c_uint32
from typing import Annotated

from simulator.engine.core.areas import rank_areas
from simulator.engine.core.grid import spot_at
from simulator.engine.core.limits import MAX_HOUSE_RULES, MAX_PARAMETERS
from simulator.engine.core.state import BySide, Ranking, Table
from simulator.engine.core.table import coordinates
from simulator.engine.core.tiles import FACE_BY_NUMBER
from simulator.engine.native.calls import call_c_function, try_call_at
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, mask_of, spread, store
from simulator.engine.native.primitives import lowest_bit, unlikely
from simulator.engine.native.structs import Row, Struct, at_address, struct

# What a `RuleFunction` returns. Only `allowed` can return FORBADE.
FAILED, ANSWERED, FORBADE = range(3)


@struct
class RuleFunction(Struct):
    """One rule's `allowed` or `points`, with the values of its parameters."""

    compiled: int  # the address of the compiled function, or 0
    plain: int  # the address of the function in Python, called if the compiled one fails
    rule: int  # the rule's index among the rules in force
    parameters: Annotated[Row[float], c_double * MAX_PARAMETERS]


@struct
class RuleActivity(Struct):
    """Which rule is running. A supervisor in another process reads this to detect a hang."""

    working: int  # 1 during a call
    rule: int
    turn: int
    calls: int


@struct
class House(Struct):
    """The house rules in force."""

    activity: int  # the address of a `RuleActivity`
    by_face: bool  # whether any `allowed` looks at the pieces, and not at the spot alone
    by_placement: bool  # whether any `points` can tell one lay, or one stack, from another
    forbidding: int  # how many functions `allowed` holds
    scoring: int  # how many functions `points` holds
    allowed: Annotated[Row[RuleFunction], RuleFunction * MAX_HOUSE_RULES]
    points: Annotated[Row[RuleFunction], RuleFunction * MAX_HOUSE_RULES]


@struct
class AllowedQuery(Struct):
    """The placements that `allowed` is asked about: up to 32 spots, with up to 32 faces each."""

    count: int  # of spots
    ahead: int  # 0 to ask about the next turn, 1 for the turn after it, and so on
    faces: Annotated[Row[int], c_int16 * WIDTH]
    x: Annotated[Row[int], c_int16 * WIDTH]
    y: Annotated[Row[int], c_int16 * WIDTH]
    stacked: Annotated[Row[int], c_int8 * WIDTH]
    asked: Annotated[Row[int], c_uint32 * WIDTH]  # for each spot, a bit for each face to judge
    kept: Annotated[Row[int], c_uint32 * WIDTH]  # the bits that no rule has forbidden so far


@struct
class PointsQuery(Struct):
    """A placement for `points` to treat as made, if there is one, and the rules' answers."""

    face: int  # 0 to ask about the table as it is
    x: int
    y: int
    stacked: bool
    final: bool  # whether to ask as if this were the game's last turn
    given: BySide  # the answer of the rule that was called last
    points: BySide  # the sum over the rules before it
    scored: BySide  # a bit for each rule that gave the side any points
    ranking: Ranking  # the areas as they would be after the placement


#: Its attribute `failure` is the exception of the last house rule that failed in this thread.
this_thread = threading.local()


class _RuleFailedError(Exception):
    """Raising this class raises `this_thread.failure` instead.

    Compiled code cannot raise an existing exception, only a class that it was compiled with.
    """

    def __new__(cls) -> "_RuleFailedError":
        return this_thread.failure  # type: ignore[no-any-return]


house_at, _activity_at = at_address(House), at_address(RuleActivity)


@inline
def _call_rule(
    table: Table, function: RuleFunction, query: AllowedQuery | PointsQuery, turn: int, real: bool
) -> int:
    """Call one rule's function. If it fails compiled, run it in Python to find out why.

    A rule may well fail on a table that is not `real`. The result is then FAILED, and no error.
    """
    activity = _activity_at(house_at(table.rules.house).activity)
    rule, calls = function.rule, activity.calls + 1
    activity.working, activity.rule, activity.turn, activity.calls = 1, rule, turn, calls
    compiled = function.compiled
    outcome: int = try_call_at(compiled, table, function, query) if compiled else FAILED
    if unlikely(outcome == FAILED) and (real or not compiled):
        outcome = call_c_function(function.plain, table, function, query)
    activity.working = 0
    if unlikely(outcome == FAILED) and real:
        raise _RuleFailedError
    return outcome


@inline
def may_forbid(table: Table) -> bool:
    """Return whether the house rules may forbid the next placement."""
    now = table.now
    return unlikely(table.rules.forbids) and now.house_waived_on < now.placed < table.rules.turns


@inline
def add_spot(query: AllowedQuery, table: Table, spot: int, faces: int) -> None:
    """Add a spot to a query. `faces` has a bit for each of the query's faces to judge there."""
    at = query.count
    query.x[at], query.y[at] = coordinates(table, spot)
    query.stacked[at] = table.cells[spot] != 0
    query.asked[at] = query.kept[at] = faces
    query.count = at + 1


@kernel
def ask_allowed(table: Table, query: AllowedQuery) -> int:
    """Reduce `query.kept` to what all rules allow. Return a bit for each rule that forbade any."""
    house, forbade = house_at(table.rules.house), 0
    for i in range(house.forbidding):
        outcome = _call_rule(table, house.allowed[i], query, table.now.placed + query.ahead, True)
        forbade |= int(outcome == FORBADE) << house.allowed[i].rule
    return forbade


@kernel
def _ask_about_spot(table: Table, spot: int, faces: Lanes, fitting: int) -> tuple[int, int]:
    """Return the bits of `fitting` that all rules allow, and a bit for each that forbade any."""
    query = AllowedQuery()
    store(query.faces, 0, faces)
    add_spot(query, table, spot, fitting)
    forbade = ask_allowed(table, query)
    return query.kept[0], forbade


@inline
def allowed_faces(table: Table, spot: int, faces: Lanes, fitting: Lanes) -> Lanes:
    """Reduce `fitting`, a mask of faces, to those that the house rules allow in this spot."""
    if may_forbid(table):
        return mask_of(_ask_about_spot(table, spot, faces, bits_of(fitting))[0])
    return fitting


@inline
def rules_against(table: Table, spot: int, face: int) -> int:
    """Return a bit for each house rule that forbids a placement."""
    return _ask_about_spot(table, spot, spread(face), 1)[1] if may_forbid(table) else 0


@kernel
def allowed_lays(table: Table, start: int, face: int, spots: int) -> int:
    """Reduce a set of lay spots to those where the house rules allow a face.

    Bit i of `spots` stands for the lay spot with the index `start + i`.
    """
    query, left = AllowedQuery(), spots
    query.faces[0] = face
    while left:
        add_spot(query, table, table.lays[start + lowest_bit(left)], 1)
        left &= left - 1
    if ask_allowed(table, query):
        left = spots
        for at in range(query.count):
            spots ^= (1 - query.kept[at]) << lowest_bit(left)
            left &= left - 1
    return spots


@kernel
def allows_a_stack(table: Table, turn: int) -> bool:
    """Estimate whether the house rules would allow a stack on a later turn.

    It asks them about the latest tile's face in up to three spots, on the table as it is now.
    """
    now, query = table.now, AllowedQuery()
    query.ahead, latest = turn - now.placed, now.placed - 1
    query.faces[0] = FACE_BY_NUMBER[table.history.face[latest]]
    add_spot(query, table, spot_at(table.history.x[latest], table.history.y[latest]), 1)
    for i in range(min(now.stack_count, 2)):
        add_spot(query, table, table.stacks[i], 1)
    ask_allowed(table, query)
    return query.kept[0] + query.kept[1] + query.kept[2] > 0


@inline
def ask_points(table: Table, query: PointsQuery) -> None:
    """Ask every rule that gives points, and add up each side's total in `query.points`."""
    house, turn = house_at(table.rules.house), table.now.placed - (query.face == 0)
    for side in range(3):
        query.points[side] = 0
    for i in range(house.scoring):
        if _call_rule(table, house.points[i], query, turn, not query.final) == FAILED:
            continue
        for side in range(3):
            query.points[side] += query.given[side]
            query.scored[side] |= int(query.given[side] != 0) << house.points[i].rule


@kernel
def final_house_points(table: Table) -> tuple[int, int, int]:
    """Return the house points that sides 0, 1 and 2 would have if the game ended like this.

    The rules are asked as if the latest tile were the game's last, so a bonus that is only paid at
    the end counts. A rule that fails on such a table gives nothing.
    """
    query = PointsQuery()
    query.final = True
    if table.rules.gives_points and table.now.placed:
        ask_points(table, query)
    return query.points[0], query.points[1], query.points[2]


@kernel
def _recount_house_points(table: Table) -> None:
    now, query = table.now, PointsQuery()
    ask_points(table, query)
    for side in range(3):
        now.house_points[side] = query.points[side]
        now.house_scored[side] |= query.scored[side]


@inline
def update_house_points(table: Table) -> None:
    """Recompute the house points. Call this after any change to the table."""
    if unlikely(table.rules.gives_points) and table.now.placed:
        _recount_house_points(table)


@inline
def update_after_placing(table: Table) -> None:
    """Update what depends on the house rules, after a tile has been placed."""
    if unlikely(table.rules.ranks_areas):
        rank_areas(table)
    update_house_points(table)
