"""Call the house rules from the engine, and ask them which placements are allowed.

A house rule is a user's file with some of the functions in `FUNCTIONS`. Each function is compiled
by itself, inside a wrapper from `kit/house_rules.py`, and called by address. `allowed` is passed an
`AllowedQuery`. The others, which `effects.py` asks, are passed a `Question`.

No answer is cached, so these functions work on any table, a draft's included. The rules always
judge a placement as the next one on that table, made by the seat that plays that turn.
"""

import threading
from ctypes import c_double, c_int8, c_int16, c_int64, c_uint32
from typing import Annotated

from simulator.engine.core.grid import spot_at
from simulator.engine.core.limits import MAX_HOUSE_RULES, MAX_PARAMETERS
from simulator.engine.core.state import BySide, Question, Table
from simulator.engine.core.table import coordinates
from simulator.engine.core.tiles import FACE_BY_NUMBER
from simulator.engine.native.calls import call_c_function, try_call_at
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, Lanes, bits_of, mask_of, spread, store
from simulator.engine.native.primitives import lowest_bit, unlikely
from simulator.engine.native.structs import Row, Struct, at_address, struct

# What a `RuleFunction` returns. Only `allowed` can return FORBADE, and only Python INTERRUPTED.
FAILED, ANSWERED, FORBADE, INTERRUPTED = range(4)
FUNCTIONS = ("allowed", "points", "smarties_gained", "game_over", "starting_seat")
ALLOWED, POINTS, SMARTIES_GAINED, GAME_OVER, STARTING_SEAT = range(len(FUNCTIONS))


@struct
class RuleFunction(Struct):
    """One function of one rule, with the values of its parameters."""

    compiled: int  # the address of the compiled function, or 0
    plain: int  # the address of the function in Python, called if the compiled one fails
    rule: int  # the rule's index among the rules in force
    fails_if_imagined: bool  # whether Python too has failed on a table that cannot come to be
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
    #: For each of FUNCTIONS, how many rules define it, and those at `MAX_HOUSE_RULES * which + i`.
    count: Annotated[Row[int], c_int64 * len(FUNCTIONS)]
    functions: Annotated[Row[RuleFunction], RuleFunction * (len(FUNCTIONS) * MAX_HOUSE_RULES)]
    # What the rules' texts mention. The engine works out only that.
    allows_by_face: bool  # whether an `allowed` can tell one face from another in the same spot
    # The rest are about the other functions.
    by_face: bool
    by_spot: bool  # whether they can tell one lay, or one stack, of a face from another
    reads_cells: bool
    reads_scores: bool
    reads_turn: bool
    #: For each side's colour, and the neutral kind, the most areas that a rule has asked for.
    depth: BySide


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
def call_rule(
    table: Table,
    function: RuleFunction,
    query: AllowedQuery | Question,
    question: Question,
    turn: int,
    real: bool,
) -> int:
    """Call one rule's function. If it fails compiled, Python gives the answer or the error.

    The result is FAILED, and no error, if the table is not `real` or the rule wants more areas.
    """
    activity = _activity_at(house_at(table.rules.house).activity)
    rule, calls = function.rule, activity.calls + 1
    activity.working, activity.rule, activity.turn, activity.calls = 1, rule, turn, calls
    compiled, question.wanted_kind = function.compiled, 0
    outcome: int = try_call_at(compiled, table, function, query) if compiled else FAILED
    if unlikely(outcome == FAILED):
        is_hopeless = compiled != 0 and function.fails_if_imagined and not real
        if not (question.wanted_kind or is_hopeless):
            outcome = call_c_function(function.plain, table, function, query)
        has_failed = outcome == FAILED and not question.wanted_kind
        if outcome == INTERRUPTED or (has_failed and real):
            activity.working = 0
            raise _RuleFailedError
        function.fails_if_imagined |= has_failed
    activity.working = 0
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
    for i in range(house.count[ALLOWED]):
        function = house.functions[MAX_HOUSE_RULES * ALLOWED + i]
        outcome = call_rule(
            table, function, query, table.question, table.now.placed + query.ahead, True
        )
        forbade |= int(outcome == FORBADE) << function.rule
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
