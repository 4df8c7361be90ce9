"""What the house rules do to a table: give points and smarties, end the game and set the order."""

from simulator.engine.core.areas import rank_areas
from simulator.engine.core.house import (
    FAILED,
    GAME_OVER,
    POINTS,
    SMARTIES_GAINED,
    STARTING_SEAT,
    call_rule,
    house_at,
)
from simulator.engine.core.limits import MAX_HOUSE_RULES, MAX_SMARTIES
from simulator.engine.core.state import MAX_SEATS, Question, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, lane, load, mask_of, spread, store
from simulator.engine.native.primitives import unlikely


@kernel
def ask_rules(table: Table, question: Question, which: int) -> None:
    """Put a question to every rule that has this function, and add up their `totals`.

    If the question shows another turn than the true one, a rule that fails adds nothing. A rule
    that sets `wanted_kind` ends the asking.
    """
    house = house_at(table.rules.house)
    turn, asked = table.now.placed - 1 + question.is_preview, mask_of(question.asked)
    for side in range(3):
        store(question.totals, WIDTH * side, spread(0))
    for i in range(house.count[which]):
        function = house.functions[MAX_HOUSE_RULES * which + i]
        for side in range(3):
            store(question.given, WIDTH * side, spread(0))
        outcome = call_rule(table, function, question, question, turn, question.turn == turn)
        if question.wanted_kind:
            return
        for side in range(3 if outcome != FAILED else 0):
            given = load(question.given, WIDTH * side) & asked
            store(question.totals, WIDTH * side, load(question.totals, WIDTH * side) + given)
            if which == POINTS and question.turn == turn and not question.is_preview:
                table.now.house_scored[side] |= int(lane(given, 0) != 0) << function.rule


@inline
def _ask_about_table(table: Table, which: int, turn: int) -> int:
    """Ask about the table as it is, shown as on `turn`, and return the first total."""
    question = table.question
    question.asked, question.turn, question.is_preview = 1, turn, False
    ask_rules(table, question, which)
    return question.totals[0]


@kernel
def final_house_points(table: Table) -> tuple[int, int, int]:
    """Return the house points that sides 0, 1 and 2 would have if the game ended like this.

    The rules are asked as if the latest tile were the game's last, so a bonus that is only paid at
    the end counts. A rule that fails on such a table gives nothing.
    """
    now, totals = table.now, table.question.totals
    if table.rules.gives_points and now.placed and house_at(table.rules.house).reads_turn:
        _ask_about_table(table, POINTS, table.rules.turns - 1)
        return totals[0], totals[WIDTH], totals[2 * WIDTH]
    return now.house_points[0], now.house_points[1], now.house_points[2]


@inline
def update_house_points(table: Table) -> None:
    """Recompute the house points. Call this after any change to the table."""
    if unlikely(table.rules.gives_points) and table.now.placed:
        _ask_about_table(table, POINTS, table.now.placed - 1)
        for side in range(3):
            table.now.house_points[side] = table.question.totals[WIDTH * side]


@inline
def uses_current_smarties(table: Table, seat: int) -> bool:
    """Return whether a seat is on turn, or shares its smarties with the seat on turn."""
    rules, on_turn = table.rules, table.now.seat
    partners = rules.side_of[seat] == rules.side_of[on_turn]
    return (seat == on_turn) | (partners & rules.shared_smarties)


@inline
def add_smarties(table: Table, count: int) -> None:
    """Give smarties to the seat on turn, or take them if `count` is negative."""
    for seat in range(MAX_SEATS):
        table.now.smarties[seat] += count * uses_current_smarties(table, seat)


@inline
def update_after_placing(table: Table) -> None:
    """Apply the house rules to a tile that has just been placed and paid for."""
    now = table.now
    if unlikely(table.rules.ranks_areas):
        rank_areas(table)
    if unlikely(table.rules.gives_smarties) and now.placed > 1:
        gained = _ask_about_table(table, SMARTIES_GAINED, now.placed - 1)
        gained = min(gained, MAX_SMARTIES - now.smarties[now.seat])
        table.history.gained[now.placed - 1] = gained
        add_smarties(table, gained)
    update_house_points(table)


@inline
def would_end(table: Table) -> bool:
    """Return whether a house rule would end the game, if the latest tile's turn ended like this."""
    if unlikely(table.rules.ends_game) and table.now.placed > 1 and table.now.picked > 1:
        return _ask_about_table(table, GAME_OVER, table.now.placed - 1) > 0
    return False


@inline
def end_of_round(table: Table, turn: int) -> int:
    """Return the last turn of the round that a turn is in."""
    return turn + table.rules.players - 1 - turn % table.rules.players


@kernel
def next_starter(table: Table) -> int:
    """Return the seat that would begin the next round, if the latest tile's round ended like this.

    A house rule decides that. Without one, or after the last round, the order of play does.
    """
    rules, now = table.rules, table.now
    last = min(end_of_round(table, max(now.placed - 1, 0)), rules.turns - 1)
    if rules.sets_order and now.picked > 1 and now.placed > 0 and last < rules.turns - 1:
        return _ask_about_table(table, STARTING_SEAT, last)
    return rules.seat_on[last + 1]


@kernel
def begin_round(table: Table) -> None:
    """Let the seat that a house rule names begin this round, and for now all later ones."""
    rules, first = table.rules, table.now.turn
    seat = next_starter(table)
    if seat == rules.seat_on[first]:
        return
    for turn in range(first, rules.turns + 1):
        rules.seat_on[turn] = seat
        seat = seat + 1 if seat + 1 < rules.players else 0
    for turn in range(rules.turns - 2, first - 1, -1):
        for seat in range(rules.players):
            later = rules.turns_after[MAX_SEATS * (turn + 1) + seat]
            rules.turns_after[MAX_SEATS * turn + seat] = later + (rules.seat_on[turn + 1] == seat)
